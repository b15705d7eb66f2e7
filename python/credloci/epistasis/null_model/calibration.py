"""The inflation of the search's statistics, which take the residuals as independent."""

import math

import numpy as np

from credloci import _native
from credloci._utils.types import Floats, Indices
from credloci.epistasis.null_model.genotypes import SearchedGenotypes
from credloci.epistasis.null_model.glm import GlmFit, predict_least_squares
from credloci.epistasis.null_model.relatedness.correlation import Correlation

_OBSERVED_PAIR_COUNT = 4_096
# A pair's expected statistic varies far less than its observed one.
_EXPECTED_PAIR_COUNT = 64
_CHI2_MEDIAN = 0.4549
# A statistic above this multiple of the inflation is taken as a true interaction.
_MAX_NULL_CHI2 = 20
# The weight, in pairs, of the prior inflation of 1.
_PRIOR_PAIR_COUNT = 20
_DECIMALS = 4


def draw_random_pairs(snps: Indices, max_count: int, seed: int = 0) -> Indices:
    """Return `max_count` distinct pairs of `snps`, or all pairs if there are no more.

    The shape is (pairs, 2), and a pair is in the order of `snps`.
    """
    pair_count = math.comb(len(snps), 2)
    generator = np.random.default_rng(seed)
    numbers = np.sort(generator.choice(pair_count, min(max_count, pair_count), replace=False))
    # The pair (i, j) with i < j has the number j (j - 1) / 2 + i.
    second = ((1 + np.sqrt(1 + 8 * numbers)) / 2).astype(np.intp)
    first = numbers - second * (second - 1) // 2
    return np.column_stack([snps[first], snps[second]])


def compute_expected_inflation(
    genotypes: SearchedGenotypes, fit: GlmFit, correlation: Correlation, multipliers: Floats
) -> float:
    """Return the null expectation of the product term's chi-squared, averaged over random pairs.

    The search is of the decorrelated residuals of `fit` times `multipliers`. This is the
    GRAMMAR-gamma factor, for a product of SNPs.
    """
    pairs = draw_random_pairs(genotypes.snps, _EXPECTED_PAIR_COUNT)
    terms = [term for pair in pairs if (term := _build_product_term(genotypes, pair)) is not None]
    if not terms:
        return 1.0
    design = correlation.whiten(fit.weighted_design)
    whitened = correlation.whiten(np.column_stack([fit.residuals, *(terms * multipliers)]))
    whitened -= predict_least_squares(design, whitened)
    squares = (whitened**2).sum(axis=0)
    variance = squares[0] / max(len(design) - design.shape[1], 1)
    searched_variance = np.var(multipliers * correlation.whiten(whitened[:, 0]))
    if searched_variance == 0:
        return 1.0
    return round(float(variance * squares[1:].mean() / searched_variance), _DECIMALS) or 1.0


def estimate_inflation(genotypes: SearchedGenotypes, residuals: Floats) -> float:
    """Return the mean of the product term's chi-squared over random pairs, less any true hits."""
    values = np.full(genotypes.packed.shape[0], np.nan)
    values[genotypes.samples] = residuals
    pairs = draw_random_pairs(genotypes.snps, _OBSERVED_PAIR_COUNT).tolist()
    statistics, _, _ = _native.compute_interaction_statistics(
        genotypes.packed, values, pairs, genotypes.threads
    )
    # A pair with no product term, such as one with a constant SNP, has no positive statistic.
    statistics = statistics[statistics > 0]
    if not len(statistics):
        return 1.0
    robust_inflation = max(float(np.median(statistics)) / _CHI2_MEDIAN, 1)
    statistics = statistics[statistics < _MAX_NULL_CHI2 * robust_inflation]
    mean = (statistics.sum() + _PRIOR_PAIR_COUNT) / (len(statistics) + _PRIOR_PAIR_COUNT)
    return round(float(mean), _DECIMALS)


def _build_product_term(genotypes: SearchedGenotypes, pair: Indices) -> Floats | None:
    """Return the product of two SNPs given each, with norm 1; None if nothing is left of it."""
    first, second = genotypes.read_centred(pair)
    product = first * second
    design = np.column_stack([np.ones(len(product)), first, second])
    term = product - predict_least_squares(design, product)
    norm = np.linalg.norm(term)
    return term / norm if norm > 1e-6 * np.linalg.norm(product) else None
