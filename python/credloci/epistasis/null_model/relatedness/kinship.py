"""A block-diagonal relationship matrix, and the REML fit of a trait's heritability."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats, Indices
from credloci.epistasis.null_model.relatedness.correlation import Correlation
from credloci.epistasis.null_model.relatedness.eigenbasis import Eigenbasis, decompose_batch

# The heritability is a whole percentage, so that rounding errors do not change it. It is below
# 100, because the relationship matrix of identical samples is singular.
_MAX_PERCENTAGE = 99
_COARSE_PERCENTAGES = (*range(0, _MAX_PERCENTAGE, 10), _MAX_PERCENTAGE)
_RANK_TOLERANCE = 1e-10
# Deviances that differ by less than this, for each sample, are equal up to rounding errors.
_DEVIANCE_TOLERANCE = 1e-9

# Samples at least this related are replicates. It allows for missing calls and genotyping errors.
MIN_REPLICATE_RELATIONSHIP = 0.85
# A block of this size, with this fraction of replicates, may need an effect for each line.
_MIN_PANEL_SIZE = 50
_MIN_REPLICATE_FRACTION = 0.05
# Nine in ten replicates differ by less than this many standard deviations at a heritability of 99%.
_MAX_COPY_DIFFERENCE = 0.23


@dataclass(frozen=True, eq=False)
class Kinship:
    """The relationships among samples: a dense block for each family, and a unit diagonal."""

    basis: Eigenbasis
    # The same with half of the variance given to an independent effect of each line, if a large
    # block has replicates. What they share beyond the additive model is not in its low rank.
    line_effect_basis: Eigenbasis | None
    # For each sample, the first row that is genetically identical to it.
    first_replicates: Indices

    @classmethod
    def from_blocks(cls, sample_count: int, blocks: Iterable[tuple[Indices, NDArray[Any]]]) -> Self:
        """Creates a kinship from each family's rows and symmetric matrix.

        A matrix may be on any scale, with a positive diagonal. It is made positive semidefinite.
        """
        first_replicates = np.arange(sample_count)
        batches, line_effect_batches = [], []
        for rows, matrices in _stack_blocks(blocks):
            first_columns = (matrices >= MIN_REPLICATE_RELATIONSHIP).argmax(axis=2)
            first_replicates[rows] = lines = np.take_along_axis(rows, first_columns, axis=1)
            line_effect_batch = None
            if (
                rows.shape[1] >= _MIN_PANEL_SIZE
                and (lines != rows).mean() > _MIN_REPLICATE_FRACTION
            ):
                is_same_line = lines[:, :, None] == lines[:, None, :]
                weights = np.where(is_same_line, np.float32(1), np.float32(0.5))
                line_effect_batch = decompose_batch(rows, matrices * weights)
            batches.append(decompose_batch(rows, matrices))
            line_effect_batches.append(line_effect_batch or batches[-1])
        line_effect_basis = None
        if line_effect_batches != batches:
            line_effect_basis = Eigenbasis.from_batches(sample_count, line_effect_batches)
        basis = Eigenbasis.from_batches(sample_count, batches)
        return cls(basis, line_effect_basis, first_replicates)

    @property
    def family_sizes(self) -> list[int]:
        """The number of samples in each block of two or more, in ascending order."""
        return [len(rows) for batch in self.basis.batches for rows in batch.rows]

    def find_redundant_replicates(self, trait: Floats) -> NDArray[np.bool_]:
        """Marks all but the first of each line, if replicates repeat a quantitative `trait`.

        Such copies add no information, and would be counted as degrees of freedom.
        """
        is_replicate = self.first_replicates != np.arange(len(trait))
        if not is_replicate.any():
            return is_replicate
        differences = np.abs(trait - trait[self.first_replicates])[is_replicate]
        are_copies = np.quantile(differences, 0.9) < _MAX_COPY_DIFFERENCE * trait.std()
        return np.asarray(is_replicate & are_copies)

    def fit_correlation(self, residuals: Floats, design: Floats) -> Correlation:
        """Fits the heritability by restricted maximum likelihood (REML).

        Args:
            residuals: The trait or its (Pearson) residuals, of shape (samples,).
            design: The fixed effects, of shape (samples, p), with the intercept. Columns may be
                collinear.
        """
        columns = _orthonormalise_columns(design)
        projected = residuals - columns @ (columns.T @ residuals)
        if projected @ projected <= _RANK_TOLERANCE**2 * (residuals @ residuals):
            return Correlation(self.basis, 0.0)
        terms = np.column_stack([columns, projected])
        bases = filter(None, [self.basis, self.line_effect_basis])
        _, correlation = min(
            (_fit_heritability(basis, terms) for basis in bases), key=itemgetter(0)
        )
        return correlation


def _stack_blocks(
    blocks: Iterable[tuple[Indices, NDArray[Any]]],
) -> Iterator[tuple[Indices, Floats]]:
    """Yields the rows and the matrices of each size above 1, scaled to a unit diagonal."""
    blocks_by_size = defaultdict(list)
    for block in blocks:
        blocks_by_size[len(block[0])].append(block)
    for size in sorted(blocks_by_size.keys() - {1}):
        rows = np.array([block[0] for block in blocks_by_size[size]], np.intp)
        matrices = np.array([block[1] for block in blocks_by_size.pop(size)], np.float64)
        scales = np.sqrt(np.diagonal(matrices, axis1=1, axis2=2))
        matrices /= scales[:, :, None]
        matrices /= scales[:, None, :]
        yield rows, matrices


def _fit_heritability(basis: Eigenbasis, terms: Floats) -> tuple[float, Correlation]:
    """Returns the lowest deviance and its correlation. The trait is the last column of `terms`."""
    rotated = basis.rotate(terms)

    @cache
    def compute_deviance(percentage: int) -> float:
        return _compute_deviance(rotated, Correlation(basis, percentage / 100).eigenvalues)

    best = min(_COARSE_PERCENTAGES, key=compute_deviance)
    for step in (5, 2, 1, 1):
        neighbours = (best, max(best - step, 0), min(best + step, _MAX_PERCENTAGE))
        best = min(neighbours, key=compute_deviance)
    # The likelihood is flat if the fixed effects span the kinship, as indicators of its blocks do.
    if compute_deviance(0) - compute_deviance(best) < _DEVIANCE_TOLERANCE * len(terms):
        best = 0
    return compute_deviance(best), Correlation(basis, best / 100)


def _orthonormalise_columns(design: Floats) -> Floats:
    """Returns an orthonormal basis of the column space of `design`."""
    norms = np.linalg.norm(design, axis=0)
    scaled = design[:, norms > 0] / norms[norms > 0]
    eigenvalues, eigenvectors = np.linalg.eigh(scaled.T @ scaled)
    is_kept = eigenvalues > _RANK_TOLERANCE
    columns: Floats = scaled @ (eigenvectors[:, is_kept] / np.sqrt(eigenvalues[is_kept]))
    return columns


def _compute_deviance(rotated: Floats, variances: Floats) -> float:
    """Returns -2 times the restricted log likelihood, up to a constant, with the scale profiled.

    Args:
        rotated: The independent fixed effects and then the trait, in the eigenbasis.
        variances: The eigenvalues of the correlation.
    """
    whitened = rotated / np.sqrt(variances)[:, None]
    # The last squared pivot is the residual sum of squares; the others multiply to |X' R^-1 X|.
    pivots = np.linalg.cholesky(whitened.T @ whitened).diagonal()
    log_squares = 2 * np.log(pivots)
    degrees_of_freedom = len(rotated) - (len(pivots) - 1)
    log_determinant = np.log(variances).sum() + log_squares[:-1].sum()
    return float(log_determinant + degrees_of_freedom * log_squares[-1])
