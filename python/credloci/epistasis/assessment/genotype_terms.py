"""The dosages of a model's SNPs, and the regression terms that are built from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats, Indices
from credloci.data.dataset import Dataset
from credloci.data.dosages import MAX_CACHED_DOSAGE_COUNT, Dosages, decode_dosages
from credloci.data.variant_sets import VariantSets


def get_test_dosages(data: Dataset) -> Dosages | None:
    """Return the dosages that the tests use, or None if they use the calls."""
    dosages = data.dosage_source
    return dosages if dosages is not None and dosages.is_readable else None


def read_model_genotypes(
    data: Dataset, snp_indices: Sequence[int] | Indices, samples: Indices
) -> Floats:
    """Return dosages if `data` has any, or else calls, of shape (samples, SNPs); NaN if missing.

    `samples` must be in ascending order.
    """
    return _decode_genotypes(_read_encoded(data, np.asarray(snp_indices, np.intp), samples)).T


def iter_model_genotypes(data: Dataset, models: VariantSets, samples: Indices) -> Iterator[Floats]:
    """Yield `read_model_genotypes` of each model, with one read for each block of models."""
    max_snp_count = MAX_CACHED_DOSAGE_COUNT // max(len(samples), 1)
    for block, snps in _split_models(models.to_lists(), max_snp_count):
        encoded = _read_encoded(data, snps, samples)
        for model in block:
            yield _decode_genotypes(encoded[np.searchsorted(snps, model)]).T


def _split_models(
    models: list[list[int]], max_snp_count: int
) -> Iterator[tuple[list[list[int]], Indices]]:
    """Yield runs of models that have about `max_snp_count` distinct SNPs, and those SNPs."""
    start = 0
    snps: set[int] = set()
    for end, model in enumerate(models, 1):
        snps.update(model)
        if len(snps) >= max_snp_count or end == len(models):
            yield models[start:end], np.array(sorted(snps), np.intp)
            start, snps = end, set()


def _read_encoded(data: Dataset, snps: Indices, samples: Indices) -> NDArray[np.integer]:
    """Return encoded dosages (uint16) or calls (int8), of shape (SNPs, samples)."""
    if len(snps) and (dosages := get_test_dosages(data)) is not None:
        return dosages.take(samples, snps).read_cached()
    calls = np.empty((len(snps), len(data.samples)), np.int8)
    data.packed_genotypes.unpack(snps.tolist(), calls)
    return calls.take(samples, axis=1)


def _decode_genotypes(encoded: NDArray[np.integer]) -> Floats:
    if encoded.dtype == np.uint16:
        return decode_dosages(encoded)
    return np.where(encoded < 0, np.nan, encoded)


@dataclass(frozen=True, eq=False)
class GenotypeTerms:
    """Every product of the SNPs' own terms, which on calls span the genotype table.

    A SNP's own terms are its dosage d and the heterozygote term 1 - |d - 1|.
    """

    # Shape (terms, samples): the intercept, the other null terms, then the tested terms. In a test
    # of interaction, the first tested term is the product of the dosages.
    values: Floats
    null_count: int

    @classmethod
    def from_genotypes(cls, genotypes: Floats, *, is_association_test: bool) -> Self:
        """Build the terms. Samples with a missing call get a level of their own in the null."""
        sample_count, order = genotypes.shape
        is_missing = np.isnan(genotypes.sum(axis=1))
        values = np.ones((1, sample_count))
        for dosages in np.where(is_missing, 0, genotypes.T):
            # A shift leaves the product's coefficient as it is, and improves the conditioning.
            shifted_dosages = dosages - round(float(dosages.mean()))
            heterozygosity = 1 - np.abs(dosages - 1)
            values = np.concatenate([values, values * shifted_dosages, values * heterozygosity])
        values = values[_sort_terms(order)]
        null_count = 1 if is_association_test else 3**order - 2**order
        if not is_missing.any():
            return cls(values, null_count)
        values[1:, is_missing] = 0
        return cls(np.insert(values, 1, is_missing, axis=0), null_count + 1)


@cache
def _sort_terms(order: int) -> Indices:
    """Return the indices of the 3^order terms by number of SNPs, stably."""
    snp_counts = [order - digits.count(0) for digits in product(range(3), repeat=order)]
    return np.argsort(snp_counts, kind="stable")
