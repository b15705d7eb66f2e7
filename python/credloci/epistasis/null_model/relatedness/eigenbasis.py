"""The eigendecomposition of a block-diagonal relationship matrix."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from credloci._utils.types import Floats, Indices

# Larger blocks are decomposed in place, with half the memory of `numpy.linalg.eigh`.
_MAX_BATCHED_SIZE = 2000


@dataclass(frozen=True, eq=False)
class BlockBatch:
    """Blocks of one size, stacked so that one matrix product serves all of them."""

    rows: Indices  # (blocks, size)
    eigenvalues: Floats  # (blocks, size), none negative
    eigenvectors: Floats  # (blocks, size, size), in columns


@dataclass(frozen=True, eq=False)
class Eigenbasis:
    """An orthogonal basis in which the matrix is diagonal.

    A block's eigenvectors take the indices of its rows. A row in no block is its own
    eigenvector, with the eigenvalue 1.
    """

    batches: tuple[BlockBatch, ...]
    eigenvalues: Floats  # (samples,)

    @classmethod
    def from_batches(cls, sample_count: int, batches: Iterable[BlockBatch]) -> Self:
        batches = tuple(batches)
        eigenvalues = np.ones(sample_count)
        for batch in batches:
            eigenvalues[batch.rows] = batch.eigenvalues
        return cls(batches, eigenvalues)

    def rotate(self, values: Floats) -> Floats:
        """Returns U.T @ values, for `values` of shape (samples, k)."""
        rotated = np.array(values, dtype=np.float64)
        for batch in self.batches:
            rotated[batch.rows] = batch.eigenvectors.mT @ rotated[batch.rows]
        return rotated

    def multiply(self, eigenvalues: Floats, values: Floats) -> Floats:
        """Returns U @ diag(eigenvalues) @ U.T @ values, in the shape of `values`."""
        columns = values[:, None] if values.ndim == 1 else values
        product = self.rotate(columns)
        product *= eigenvalues[:, None]
        for batch in self.batches:
            product[batch.rows] = batch.eigenvectors @ product[batch.rows]
        return product.reshape(values.shape)


def decompose_batch(rows: Indices, matrices: Floats) -> BlockBatch:
    """Decomposes stacked symmetric `matrices`, which it may overwrite. Clips eigenvalues at 0."""
    if rows.shape[1] <= _MAX_BATCHED_SIZE:
        eigenvalues, eigenvectors = np.linalg.eigh(matrices)
        return BlockBatch(rows, np.maximum(eigenvalues, 0), eigenvectors)

    from scipy.linalg import eigh

    eigenvalues = np.empty(rows.shape)
    for index, matrix in enumerate(matrices):
        # The transpose is in Fortran order, which LAPACK overwrites without a copy.
        eigenvalues[index], matrices[index] = eigh(matrix.T, overwrite_a=True, check_finite=False)
    return BlockBatch(rows, np.maximum(eigenvalues, 0), matrices)
