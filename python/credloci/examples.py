"""A simulated cohort and a simulated locus, for the demo and the documentation."""

import numpy as np
import polars as pl

from credloci._utils.types import Floats
from credloci.data.dataset import Dataset
from credloci.ld.matrix import LdMatrix
from credloci.simulation.cohorts import simulate
from credloci.simulation.models import PenetranceModel

_COHORT_CAUSAL_INDICES = {"strong": 700, "left": 1_900, "right": 4_200}

_LOCUS_SAMPLE_COUNT = 4_000
_LOCUS_VARIANT_COUNT = 500
_LOCUS_CAUSAL_INDICES = {"causal1": 140, "causal2": 330}
# Per standard deviation of the genotype, in units of the residual standard deviation.
_LOCUS_EFFECT_SIZES = [0.15, -0.11]
_LOCUS_FLIPPED_INDEX = _LOCUS_CAUSAL_INDICES["causal1"] + 8


def example_cohort(seed: int = 0) -> Dataset:
    """Simulate a case-control cohort with one main effect and one interaction.

    `strong` has a large main effect. `left` and `right` have none, but risk rises when exactly one
    of them is heterozygous.

    Args:
        seed: The random seed.

    Returns:
        1,000 cases and 1,000 controls at 5,000 independent SNPs.

    Raises:
        InputError: `seed` is not an integer from 0 to 2**64 - 1.

    >>> example_cohort().snps[699:702]
    ['snp699', 'strong', 'snp701']
    """
    strong, left, right = np.indices((3, 3, 3))
    log_odds = 1.2 * (strong - 1) + 0.65 * np.where((left == 1) != (right == 1), 1, -1)
    model = PenetranceModel(1 / (1 + np.exp(-log_odds)), maf=0.5, snps=_COHORT_CAUSAL_INDICES)
    simulation = simulate(
        model,
        cases=1_000,
        controls=1_000,
        snps=5_000,
        seed=seed,
        places=_COHORT_CAUSAL_INDICES.values(),
    )
    return simulation.data


def example_locus(seed: int = 0) -> tuple[pl.DataFrame, LdMatrix]:
    """Simulate the z-scores and LD of a locus, from 4,000 samples at 500 variants.

    `causal1` and `causal2` affect the trait. The z-score of `flipped`, an LD partner of `causal1`,
    has the wrong sign, as when a study and a reference panel count different alleles.

    Args:
        seed: The random seed.

    Returns:
        A frame of 500 rows with the columns `variant` and `z`, and the 500 by 500 in-sample LD
        matrix.

    >>> z, ld = example_locus()
    >>> z.columns, ld.values.shape
    (['variant', 'z'], (500, 500))
    """
    n = _LOCUS_SAMPLE_COUNT
    rng = np.random.default_rng(seed)
    genotypes = _simulate_standardised_genotypes(rng, n, _LOCUS_VARIANT_COUNT)
    causal_genotypes = genotypes[:, list(_LOCUS_CAUSAL_INDICES.values())]
    trait = causal_genotypes @ _LOCUS_EFFECT_SIZES + rng.normal(size=n)
    r = genotypes.T @ trait / (n * trait.std())
    z = r * np.sqrt((n - 2) / (1 - r**2))
    z[_LOCUS_FLIPPED_INDEX] *= -1

    names = [f"snp{index}" for index in range(_LOCUS_VARIANT_COUNT)]
    for name, index in _LOCUS_CAUSAL_INDICES.items():
        names[index] = name
    names[_LOCUS_FLIPPED_INDEX] = "flipped"
    ld = LdMatrix(genotypes.T @ genotypes / n, names)
    return pl.DataFrame({"variant": names, "z": z}), ld


def _simulate_standardised_genotypes(
    rng: np.random.Generator, sample_count: int, variant_count: int
) -> Floats:
    """Return an array of shape (sample_count, variant_count), with LD between nearby variants."""
    # A haplotype is a Markov chain: the allele changes between neighbours with a small probability.
    switch_rates = np.minimum(rng.exponential(0.02, variant_count), 0.5)
    is_switch = rng.random((2, sample_count, variant_count), np.float32) < switch_rates
    is_switch[:, :, 0] = rng.random((2, sample_count)) < 0.5
    # Recoding half of the variants gives correlations of both signs.
    is_recoded = rng.random(variant_count) < 0.5
    haplotypes = np.logical_xor.accumulate(is_switch, axis=2) ^ is_recoded
    genotypes = haplotypes.sum(axis=0)
    means: Floats = genotypes.mean(axis=0)
    deviations: Floats = genotypes.std(axis=0)
    centred: Floats = genotypes - means
    return centred / deviations
