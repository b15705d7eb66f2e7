"""The correlation of the residuals of relatives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credloci._utils.types import Floats, Indices
from credloci.epistasis.null_model.relatedness.eigenbasis import Eigenbasis


@dataclass(frozen=True, eq=False)
class Correlation:
    """R = (1 - h) I + h K, for a relationship matrix K and the `heritability` h.

    Square roots of R are the symmetric ones. They do not depend on the signs of the
    eigenvectors, and row i of a whitened array still belongs to sample i.
    """

    basis: Eigenbasis
    heritability: float

    @cached_property
    def eigenvalues(self) -> Floats:
        """The eigenvalues of R, in the order of `basis`."""
        return 1 + self.heritability * (self.basis.eigenvalues - 1)

    def whiten(self, values: Floats) -> Floats:
        """Returns R^(-1/2) @ values, for `values` of shape (samples,) or (samples, k)."""
        return self.basis.multiply(self.eigenvalues**-0.5, values)

    def solve(self, values: Floats) -> Floats:
        """Returns R^-1 @ values, for `values` of shape (samples,) or (samples, k)."""
        return self.basis.multiply(1 / self.eigenvalues, values)

    def correlate(self, values: Floats) -> Floats:
        """Returns R^(1/2) @ values, which is the inverse of `whiten`."""
        return self.basis.multiply(self.eigenvalues**0.5, values)

    @cached_property
    def blocks(self) -> list[tuple[Indices, Floats]]:
        """Each family's rows, and the square root of its block of R. Singletons are left out."""
        blocks: list[tuple[Indices, Floats]] = []
        for batch in self.basis.batches:
            roots = np.sqrt(self.eigenvalues[batch.rows])
            factors = (batch.eigenvectors * roots[:, None, :]) @ batch.eigenvectors.mT
            blocks.extend(zip(batch.rows, factors, strict=True))
        return blocks
