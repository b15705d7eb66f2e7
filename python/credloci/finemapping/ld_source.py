"""One interface to the two sources of LD: a matrix, and a panel of genotypes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats, Indices
from credloci._utils.validation import as_name_list
from credloci.data.dataset import Dataset
from credloci.data.packing import compute_allele_frequencies, count_genotypes, subset_genotypes
from credloci.data.regression import Regression
from credloci.data.sites import Sites
from credloci.errors import InputError
from credloci.finemapping.options import FinemapOptions
from credloci.ld.compute import compute_correlations
from credloci.ld.matrix import LdMatrix


@dataclass(frozen=True)
class LdSource:
    source: LdMatrix | Dataset
    options: FinemapOptions

    @property
    def sites(self) -> Sites | None:
        return self.source.variant_sites

    @property
    def dimension(self) -> int:
        return len(self.source.snps if isinstance(self.source, Dataset) else self.source.values)

    @property
    def sample_count(self) -> int | None:
        return len(self.source.samples) if isinstance(self.source, Dataset) else None

    @property
    def notes(self) -> list[str]:
        """Notes on the samples and covariates of a panel."""
        return [] if self._regression is None else list(self._regression.notes)

    def get_frequencies(self, rows: Indices) -> Floats:
        """Return the counted allele's frequency at `rows`, or NaN if unknown or a row is -1."""
        frequencies = np.full(len(rows), np.nan)
        is_known = rows >= 0
        if isinstance(self.source, Dataset):
            samples = np.arange(len(self.source.samples))
            genotypes = subset_genotypes(self.source.packed_genotypes, samples, rows[is_known])
            frequencies[is_known] = compute_allele_frequencies(count_genotypes(genotypes, samples))
        elif self.sites is not None and self.sites.frequencies is not None:
            frequencies[is_known] = self.sites.frequencies[rows[is_known]]
        return frequencies

    def compute_matrix(self, rows: Indices, progress: bool | None) -> tuple[NDArray[Any], Indices]:
        """Return a matrix that covers `rows`, and their indices in it."""
        if not isinstance(self.source, Dataset):
            if as_name_list("covariates", self.options.covariates):
                raise InputError(
                    "a matrix cannot be adjusted for covariates; give the genotypes as LD"
                )
            return self.source.values, rows
        assert self._regression is not None
        snp_indices, matrix_rows = np.unique(rows, return_inverse=True)
        correlations = compute_correlations(
            self.source, snp_indices, self._regression, self.options.threads, progress
        )
        return correlations.matrix, matrix_rows

    def compute_submatrix(self, rows: Indices) -> NDArray[Any]:
        matrix, matrix_rows = self.compute_matrix(rows, progress=False)
        grid = np.ix_(matrix_rows, matrix_rows)
        return matrix[grid]

    @cached_property
    def _regression(self) -> Regression | None:
        if not isinstance(self.source, Dataset):
            return None
        return Regression.from_dataset(self.source, self.options.covariates, None)
