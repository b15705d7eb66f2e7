"""Forward selection of the strong main effects, and their joint score.

Each round screens all SNPs against the current residuals, and then selects among the best of them
by the exact conditional test. The proxies of a selected SNP fail the next screen.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from credloci import _native
from credloci._utils.types import Floats, Indices
from credloci.epistasis.null_model.genotypes import SearchedGenotypes
from credloci.epistasis.null_model.glm import (
    GlmFit,
    invert_gram,
    predict_least_squares,
    round_to_grid,
)
from credloci.epistasis.null_model.relatedness.correlation import Correlation

_SIGNIFICANCE_LEVEL = 0.05
_MAX_SNP_COUNT = 1_000
_MIN_SAMPLES_PER_SNP = 20
# With fewer minor alleles, the test's distribution is far from chi-squared.
_MIN_MINOR_ALLELE_COUNT = 10
_MAX_ROUND_COUNT = 8
_MIN_CANDIDATE_COUNT = 16
_MAX_CANDIDATE_COUNT = 512
# Whitening needs whole columns, so with relatives this limits their number.
_MAX_WHITENED_VALUE_COUNT = 1 << 24
# Selection must leave this fraction of the variance, both of a SNP and of the trait.
_MIN_VARIANCE_FRACTION = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class MainEffects:
    # Indices into the data set, in the order of selection.
    snps: Indices
    # The sum of their centred calls times their jointly fitted effects.
    score: Floats

    @classmethod
    def from_no_snps(cls, sample_count: int) -> Self:
        return cls(snps=np.zeros(0, np.intp), score=np.zeros(sample_count))


@dataclass(frozen=True, eq=False, kw_only=True)
class SnpRegression:
    """Weighted, generalised least squares of a working response on covariates and SNPs."""

    genotypes: SearchedGenotypes
    root_weights: Floats
    # Both are multiplied by `root_weights`. The design has the intercept.
    design: Floats
    response: Floats
    correlation: Correlation | None

    @classmethod
    def from_fit(
        cls, genotypes: SearchedGenotypes, fit: GlmFit, correlation: Correlation | None
    ) -> Self:
        return cls(
            genotypes=genotypes,
            root_weights=fit.root_weights,
            design=fit.weighted_design,
            response=fit.residuals,
            correlation=correlation,
        )

    def compute_gram(self, snps: Indices) -> tuple[Floats, Floats]:
        """Return the inner products of `snps` and, last, the response, given the design.

        The second result is their sums of squares before the design is regressed out.
        """
        design_width = self.design.shape[1]
        size = design_width + len(snps) + 1
        gram = np.zeros((size, size))
        blocks = self.genotypes.iter_centred_blocks(snps, is_split=self.correlation is None)
        for rows, calls in blocks:
            calls *= self.root_weights[rows]
            columns = self._whiten(np.vstack([self.design[rows].T, calls, self.response[rows]]).T)
            gram += columns.T @ columns
        head, tail = slice(design_width), slice(design_width, None)
        explained = gram[tail, head] @ invert_gram(gram[head, head]) @ gram[head, tail]
        return gram[tail, tail] - explained, gram.diagonal()[tail]

    def fit_snps(self, snps: Indices, gram: Floats | None = None) -> MainEffects:
        """Fit `snps` jointly. `gram` is the first result of `compute_gram`, if it is known."""
        if not len(snps):
            return MainEffects.from_no_snps(len(self.response))
        if gram is None:
            gram, _ = self.compute_gram(snps)
        effects = invert_gram(gram[:-1, :-1]) @ gram[:-1, -1]
        if gram[-1, -1] - effects @ gram[:-1, -1] < _MIN_VARIANCE_FRACTION * gram[-1, -1]:
            # An exact fit would leave only rounding errors to be searched and tested.
            return MainEffects.from_no_snps(len(self.response))
        # Rounding the score instead would make it a non-additive function of the genotypes.
        score = self.genotypes.compute_score(snps, round_to_grid(effects))
        return MainEffects(snps=snps, score=score)

    def compute_whitened_residuals(self, score: Floats) -> Floats:
        whitened = self._whiten(self.response - self.root_weights * score)
        return whitened - predict_least_squares(self._whiten(self.design), whitened)

    def compute_screen_statistics(self, score: Floats, min_allele_count: float) -> Floats:
        """Return each SNP's approximate chi-squared given `score`; 0 if it is too rare.

        The variance of a SNP is not adjusted for the covariates, other SNPs or relatedness.
        """
        residuals = self.compute_whitened_residuals(score)
        values = self.root_weights * self._whiten(residuals)
        marginal = self.genotypes.compute_marginal_statistics(values)
        variances = marginal.sums_of_squares * np.mean(self.root_weights**2) * residuals.var()
        is_tested = (marginal.minor_allele_counts >= min_allele_count) & (variances > 0)
        statistics = np.zeros(len(variances))
        return np.divide(marginal.inner_products**2, variances, statistics, where=is_tested)

    def _whiten(self, values: Floats) -> Floats:
        return values if self.correlation is None else self.correlation.whiten(values)


def select_main_effects(regression: SnpRegression, information_fraction: float) -> MainEffects:
    """Select the SNPs whose conditional test passes Bonferroni's threshold.

    `information_fraction` is twice the fraction of the rarer class, or 1 for a quantitative trait.
    """
    genotypes = regression.genotypes
    sample_count, design_width = regression.design.shape
    selected = MainEffects.from_no_snps(sample_count)
    degrees_of_freedom = sample_count - design_width
    max_column_count = _MAX_SNP_COUNT + _MAX_CANDIDATE_COUNT
    if regression.correlation is not None:
        max_column_count = max(_MAX_WHITENED_VALUE_COUNT // sample_count, 2 * _MIN_CANDIDATE_COUNT)
    max_snp_count = min(
        _MAX_SNP_COUNT,
        max_column_count - _MIN_CANDIDATE_COUNT,
        int(degrees_of_freedom * information_fraction / _MIN_SAMPLES_PER_SNP),
    )
    if max_snp_count < 1 or not len(genotypes.snps):
        return selected
    threshold = _compute_threshold(len(genotypes.snps))

    for _ in range(_MAX_ROUND_COUNT):
        statistics = regression.compute_screen_statistics(
            selected.score, _MIN_MINOR_ALLELE_COUNT / information_fraction
        )
        statistics[np.searchsorted(genotypes.snps, selected.snps)] = 0
        candidate_count = min(_MAX_CANDIDATE_COUNT, max_column_count - len(selected.snps))
        # Half the threshold allows for the variance that conditioning removes from a SNP.
        candidates = _find_candidates(statistics, threshold / 2, candidate_count)
        snps = np.concatenate([selected.snps, genotypes.snps[candidates]])
        gram, sums_of_squares = regression.compute_gram(snps)
        steps = _ForwardSelection(gram, sums_of_squares, degrees_of_freedom)
        for column in range(len(selected.snps)):
            steps.add_column(column)
        while len(steps.columns) < max_snp_count and steps.add_best_column(threshold):
            pass
        if len(steps.columns) == len(selected.snps):
            break
        kept = [*steps.columns, -1]
        selected = regression.fit_snps(snps[steps.columns], gram[np.ix_(kept, kept)])
        if len(selected.snps) == max_snp_count:
            break
    return selected


class _ForwardSelection:
    """A pivoted Cholesky factorisation of a Gram matrix whose last column is the response."""

    def __init__(self, gram: Floats, sums_of_squares: Floats, degrees_of_freedom: int) -> None:
        self.columns: list[int] = []
        self._gram = gram
        self._factor = np.zeros(gram.shape)
        self._min_squares = _MIN_VARIANCE_FRACTION * sums_of_squares
        self._degrees_of_freedom = degrees_of_freedom
        # Given `columns`: each column's sum of squares, and its inner product with the response.
        self._squares = gram.diagonal().copy()
        self._products = gram[-1].copy()

    def add_column(self, column: int) -> None:
        factor = self._factor[: len(self.columns)]
        row = (self._gram[column] - factor[:, column] @ factor) / math.sqrt(self._squares[column])
        self._factor[len(self.columns)] = row
        self._squares -= row**2
        self._products -= row * row[-1]
        self.columns.append(column)

    def add_best_column(self, threshold: float) -> bool:
        """Add the best column if its chi-squared reaches `threshold`, and return whether it did."""
        is_independent = self._squares > self._min_squares
        is_independent[-1] = False
        if not is_independent.any():
            return False
        gains = np.zeros(len(self._squares))
        np.divide(self._products**2, self._squares, gains, where=is_independent)
        column = int(np.argmax(_round_for_ties(gains)))
        remaining = self._squares[-1] - gains[column]
        if remaining <= self._min_squares[-1]:
            return False
        # This transform of Student's t is very nearly chi-squared, even in a small sample.
        residual_df = self._degrees_of_freedom - len(self.columns) - 1
        if (residual_df - 0.5) * math.log(self._squares[-1] / remaining) < threshold:
            return False
        self.add_column(column)
        return True


def _compute_threshold(snp_count: int) -> float:
    log_p = math.log(_SIGNIFICANCE_LEVEL / snp_count)
    return float(_native.convert_log_p_to_z(np.array([log_p]))[0] ** 2)


def _find_candidates(statistics: Floats, min_statistic: float, max_count: int) -> Indices:
    """Return the ascending indices of up to `max_count` SNPs that deserve the exact test."""
    rounded = _round_for_ties(statistics)
    if len(rounded) > _MIN_CANDIDATE_COUNT:
        # The best few always qualify, because relatedness can deflate the screen severalfold.
        cutoff = np.partition(rounded, -_MIN_CANDIDATE_COUNT)[-_MIN_CANDIDATE_COUNT]
        min_statistic = min(min_statistic, cutoff)
    else:
        min_statistic = 0
    indices = np.flatnonzero((rounded >= min_statistic) & (rounded > 0))
    if len(indices) <= max_count:
        return indices
    # The best of each run of neighbours, so that one locus's proxies cannot fill the list.
    return np.array([run[np.argmax(rounded[run])] for run in np.array_split(indices, max_count)])


def _round_for_ties(values: Floats) -> Floats:
    """Make SNPs in perfect LD tie, whatever the rounding errors, so that the first one wins."""
    return values.astype(np.float32).astype(np.float64)
