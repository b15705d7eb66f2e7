"""The F tests of interaction on a grid of pairs, and null traits that one of them rejects."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from credloci._native import PRODUCT_WEIGHT
from credloci._utils.types import Floats
from credloci.epistasis.assessment.genotype_terms import GenotypeTerms
from credloci.epistasis.assessment.glm import factorise_gram

# Of a sum of squares of terms that are small integers.
_RANK_TOLERANCE = 1e-8
_DOSAGES = np.arange(3.0)
# The second SNP's two terms and the product term, by the first and the second genotype.
_CELL_TERMS = np.array(
    [np.outer([1, 1, 1], [0, 1, 0]), np.outer([1, 1, 1], [0, 0, 1]), np.outer(_DOSAGES, _DOSAGES)]
)


def draw_rejected_trait(
    pair_calls: NDArray[np.int8], level: float, quantile: float, rng: np.random.Generator
) -> Floats | None:
    """Draw a standard normal trait, given that one of a pair's tests rejects.

    A test is chosen in proportion to its share of `level`, and its p-value is `quantile` times that
    share. The result is None if the pair does not have that test.
    """
    from scipy import special

    trait: Floats = rng.standard_normal((pair_calls.shape[1],))
    is_called = (pair_calls >= 0).all(axis=0)
    if not is_called.any():
        return None
    genotypes = pair_calls[:, is_called].T.astype(float)
    terms = GenotypeTerms.from_genotypes(genotypes, is_association_test=False)
    independent_terms, rows = factorise_gram(terms.values @ terms.values.T)
    null_rank = int((independent_terms < terms.null_count).sum())
    df = len(independent_terms) - null_rank
    if not df or len(genotypes) <= len(independent_terms):
        return None
    if df > 1 and rng.random() < PRODUCT_WEIGHT:
        if terms.null_count not in independent_terms:
            return None
        df, level = 1, level * PRODUCT_WEIGHT
    elif df > 1:
        level *= 1 - PRODUCT_WEIGHT

    basis = np.linalg.solve(rows[:, independent_terms].T, terms.values[independent_terms])
    null_basis, tested_basis = basis[:null_rank], basis[null_rank : null_rank + df]
    null_fit = (null_basis @ trait[is_called]) @ null_basis
    effect = (tested_basis @ trait[is_called]) @ tested_basis
    residuals = trait[is_called] - null_fit - effect
    # The F statistic depends only on how this sum is split, which is independent of all else.
    sum_of_squares = effect @ effect + residuals @ residuals
    residual_df = len(genotypes) - null_rank - df
    residual_fraction = special.betaincinv(residual_df / 2, df / 2, quantile * level)
    effect *= np.sqrt((1 - residual_fraction) * sum_of_squares / (effect @ effect))
    residuals *= np.sqrt(residual_fraction * sum_of_squares / (residuals @ residuals))
    trait[is_called] = null_fit + effect + residuals
    return trait


@dataclass(frozen=True, eq=False)
class PairGrid:
    """The regressions of a trait on every pair from two lists, in arrays of (first, second)."""

    # The sums of squares that the product term and the table add to the SNPs' own terms.
    product_squares: Floats
    table_squares: Floats
    # What the SNPs' own terms leave unexplained, and its degrees of freedom.
    null_squares: Floats
    null_dfs: Floats
    table_dfs: Floats

    @classmethod
    def from_calls(
        cls, first_calls: NDArray[np.int8], second_calls: NDArray[np.int8], trait: Floats
    ) -> Self:
        first, second = (
            (calls == _DOSAGES[:, None, None]).astype(float)
            for calls in (first_calls, second_calls)
        )
        counts, sums = _sum_cells(first, second), _sum_cells(first * trait, second)
        total_squares = (first.sum(axis=0) * trait**2) @ second.sum(axis=0).T
        means = sums / counts.clip(min=1)
        within_squares = total_squares - (sums * means).sum(axis=(0, 1))

        # Centring within the first SNP's genotypes fits its terms. Gram-Schmidt fits the others.
        row_counts = counts.sum(axis=1, keepdims=True)
        weights, row_shares = np.sqrt(counts), counts / row_counts.clip(min=1)
        vectors = [
            weights * (values - (row_shares * values).sum(axis=1, keepdims=True))
            for values in (*_CELL_TERMS[..., None, None], means)
        ]
        null_ranks = (row_counts > 0).sum(axis=(0, 1))
        for _ in range(2):
            unit_vector = _normalise(vectors.pop(0))
            null_ranks += unit_vector.any(axis=(0, 1))
            vectors = [vector - unit_vector * _dot(unit_vector, vector) for vector in vectors]
        product_term, residuals = vectors
        table_squares = _dot(residuals, residuals)
        return cls(
            product_squares=_dot(_normalise(product_term), residuals) ** 2,
            table_squares=table_squares,
            null_squares=within_squares + table_squares,
            null_dfs=counts.sum(axis=(0, 1)) - null_ranks,
            table_dfs=np.sign(counts).sum(axis=(0, 1)) - null_ranks,
        )

    def count_rejections(self, level: float) -> NDArray[np.intp]:
        """Return the number of each pair's tests that reject at their share of `level`."""
        is_testable = (self.table_dfs > 0) & (self.null_dfs > self.table_dfs)
        has_two_tests = is_testable & (self.table_dfs > 1)
        table_levels = np.where(has_two_tests, level * (1 - PRODUCT_WEIGHT), level)
        table_p = self._compute_p_values(self.table_squares, self.table_dfs, is_testable)
        product_p = self._compute_p_values(self.product_squares, np.ones(1), has_two_tests)
        return (table_p <= table_levels).astype(np.intp) + (product_p <= level * PRODUCT_WEIGHT)

    def _compute_p_values(
        self, explained_squares: Floats, dfs: Floats, is_tested: NDArray[np.bool_]
    ) -> Floats:
        from scipy import special

        residual_fractions = 1 - explained_squares / self.null_squares.clip(min=_RANK_TOLERANCE)
        p_values = special.betainc(
            (self.null_dfs - dfs) / 2, dfs / 2, residual_fractions.clip(0, 1)
        )
        return np.asarray(np.where(is_tested, p_values, 1))


def _sum_cells(first: Floats, second: Floats) -> Floats:
    """Return the shape (3, 3, first SNPs, second SNPs), from two of (3, SNPs, samples)."""
    return np.asarray(first[:, None] @ second.mT[None])


def _dot(first: Floats, second: Floats) -> Floats:
    return np.asarray((first * second).sum(axis=(0, 1)))


def _normalise(vector: Floats) -> Floats:
    """Return a unit vector for each pair, or 0 if only rounding error is left."""
    squares = _dot(vector, vector)
    return vector / np.sqrt(np.where(squares > _RANK_TOLERANCE, squares, np.inf))
