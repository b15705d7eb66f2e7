"""The cohorts of validate_scans.py, each with a feature of real data that can mislead a scan."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from cohorts import (
    Array,
    Cohort,
    dichotomise,
    draw_family_trait,
    draw_genotypes,
    draw_noise,
    draw_polygenic_term,
    draw_sibships,
    standardise,
)
from numpy.random import Generator

Simulator = Callable[[Generator], Cohort]

PLANTED_PAIR = [7, 111]


def compute_product_term(genotypes: Array, variance: float) -> Array:
    first, second = standardise(genotypes[:, PLANTED_PAIR]).T
    return math.sqrt(variance) * standardise(first * second)


def draw_two_populations(
    rng: Generator, sample_count: int, snp_count: int
) -> tuple[Array, Array, Array]:
    """Return genotypes at an F_ST of 0.1, each sample's population, and four components."""
    ancestral: Array = rng.uniform(0.2, 0.8, snp_count)
    frequencies: Array = rng.beta(9 * ancestral, 9 - 9 * ancestral, (2, snp_count))
    populations = rng.integers(0, 2, sample_count)
    genotypes: Array = rng.binomial(2, frequencies[populations])
    components = np.linalg.svd(standardise(genotypes), full_matrices=False).U
    return genotypes, populations, components[:, :4]


def simulate_structure(rng: Generator) -> Cohort:
    genotypes, populations, components = draw_two_populations(rng, 2_000, 500)
    return Cohort(genotypes, dichotomise(populations + draw_noise(rng, 2_000)), components)


def simulate_batch(is_binary: bool, rng: Generator) -> Cohort:
    """The second batch has higher values, and a tenth of its SNPs lose half their heterozygotes."""
    genotypes = draw_genotypes(rng, 2_000, 500)
    batches = rng.integers(0, 2, (2_000, 1))
    affected = genotypes[:, ::10]
    is_dropped: Array = rng.random(affected.shape) < 0.5 * batches
    affected[is_dropped & (affected == 1)] = 0
    trait = batches[:, 0] + draw_noise(rng, 2_000)
    return Cohort(genotypes, dichotomise(trait) if is_binary else trait, batches)


def simulate_ancestry_tag(rng: Generator) -> Cohort:
    """SNP 0 is the causal variant in one population, and unlinked to it in the other."""
    genotypes, populations, components = draw_two_populations(rng, 4_000, 500)
    genotypes[:, 0], untyped = rng.binomial(2, 0.4, (2, 4_000))
    causal = np.where(populations == 0, genotypes[:, 0], untyped)
    return Cohort(genotypes, 0.6 * standardise(causal) + draw_noise(rng, 4_000), components)


def simulate_families(
    family_count: int, family_size: int, rng: Generator, heritability: float = 0.4
) -> Cohort:
    genotypes = draw_sibships(rng, family_count, family_size, 1_000)
    return Cohort(genotypes, draw_family_trait(rng, genotypes, family_size, heritability))


def simulate_replicated_lines(rng: Generator) -> Cohort:
    genotypes = draw_genotypes(rng, 300, 1_000).repeat(4, axis=0)
    return Cohort(genotypes, draw_family_trait(rng, genotypes, 4))


def simulate_phantom(rng: Generator) -> Cohort:
    """SNPs 0 and 30 are uncorrelated; the additive SNP 15 is on the haplotypes that have both."""
    frequencies: Array = rng.uniform(0.3, 0.5, 300)
    haplotypes: Array = rng.random((2, 5_000, 300)) < frequencies
    haplotypes[:, :, 15] = haplotypes[:, :, 0] & haplotypes[:, :, 30]
    genotypes = haplotypes.sum(axis=0)
    trait = 0.5 * standardise(genotypes[:, 15]) + draw_noise(rng, 5_000)
    return Cohort(genotypes, trait, chromosome_count=1)


def simulate_variance_qtl(rng: Generator) -> Cohort:
    genotypes = draw_genotypes(rng, 3_000, 500)
    log_deviations = 0.3 * genotypes[:, :5].sum(axis=1)
    return Cohort(genotypes, np.exp(log_deviations) * draw_noise(rng, 3_000))


def simulate_liability(rng: Generator) -> Cohort:
    """Two SNPs are additive in liability, so not in log odds. Cases are oversampled."""
    genotypes = draw_genotypes(rng, 300_000, 20, 0.3)
    genetic_values = math.sqrt(0.1) * standardise(genotypes[:, :2]).sum(axis=1)
    is_case = dichotomise(genetic_values + draw_noise(rng, 300_000, 0.8), 0.05)
    is_sampled = is_case | (rng.random(300_000) < 0.12)
    return Cohort(genotypes[is_sampled], is_case[is_sampled])


def simulate_pair_with_covariates(rng: Generator) -> Cohort:
    genotypes = draw_genotypes(rng, 4_000, 500)
    covariates = rng.normal(size=(4_000, 3))
    liability = compute_product_term(genotypes, 0.008) + draw_noise(rng, 4_000, 0.49)
    liability += math.sqrt(0.5 / 3) * covariates.sum(axis=1)
    return Cohort(genotypes, dichotomise(liability), covariates)


def simulate_pair_with_main_effects(is_binary: bool, rng: Generator) -> Cohort:
    genotypes = draw_genotypes(rng, 20_000, 300)
    trait = compute_product_term(genotypes, 0.004 if is_binary else 0.0025)
    trait += draw_polygenic_term(rng, genotypes, 0.5, 200)
    trait += draw_noise(rng, 20_000, 0.49)
    return Cohort(genotypes, dichotomise(trait) if is_binary else trait)


def simulate_xor_pair(rng: Generator) -> Cohort:
    genotypes = draw_genotypes(rng, 2_000, 500)
    genotypes[:, PLANTED_PAIR] = rng.binomial(2, 0.5, (2_000, 2))
    is_odd = genotypes[:, PLANTED_PAIR].sum(axis=1) % 2
    return Cohort(genotypes, dichotomise(0.35 * is_odd + draw_noise(rng, 2_000)))


def simulate_pair_with_dosages(rng: Generator) -> Cohort:
    """The dosages are posterior means, with an imputation r² of about 0.8."""
    frequencies: Array = rng.uniform(0.2, 0.5, 200)
    alleles: Array = rng.random((2, 3_000, 200)) < frequencies
    signals: Array = rng.normal(3 * alleles - 1.5)
    likelihood_ratios: Array = np.exp(3 * signals)
    odds: Array = likelihood_ratios * frequencies / (1 - frequencies)
    probabilities: Array = odds / (1 + odds)
    trait = compute_product_term(alleles.sum(axis=0), 0.022) + draw_noise(rng, 3_000)
    return Cohort(probabilities.sum(axis=0).round(3), trait)


def simulate_pair_in_sibships(rng: Generator) -> Cohort:
    cohort = simulate_families(400, 4, rng)
    return Cohort(cohort.genotypes, cohort.trait + compute_product_term(cohort.genotypes, 0.04))


# No SNPs interact.
NULL_SCENARIOS: dict[str, Simulator] = {
    "null_structure": simulate_structure,
    "null_ancestry_tag": simulate_ancestry_tag,
    "null_sibships": partial(simulate_families, 400, 4),
    "null_large_families": partial(simulate_families, 40, 30),
    "null_replicated_lines": simulate_replicated_lines,
    "null_phantom": simulate_phantom,
    "null_variance_qtl": simulate_variance_qtl,
    "null_liability": simulate_liability,
}
# No SNP has any effect.
FWER_SCENARIOS: dict[str, Simulator] = {
    "fwer_structure": simulate_structure,
    "fwer_batch": partial(simulate_batch, False),
    "fwer_batch_binary": partial(simulate_batch, True),
    "fwer_sibships": partial(simulate_families, 400, 4, heritability=0),
}
# `PLANTED_PAIR` interacts.
POWER_SCENARIOS: dict[str, Simulator] = {
    "power_covariates": simulate_pair_with_covariates,
    "power_polygenic": partial(simulate_pair_with_main_effects, False),
    "power_polygenic_binary": partial(simulate_pair_with_main_effects, True),
    "power_xor": simulate_xor_pair,
    "power_dosages": simulate_pair_with_dosages,
    "power_sibships": simulate_pair_in_sibships,
}
SCENARIOS = NULL_SCENARIOS | FWER_SCENARIOS | POWER_SCENARIOS
