"""Hard calls as standardised numbers, in blocks of bounded size."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats, Indices
from credloci.data.dataset import Dataset
from credloci.data.packing import count_genotypes, subset_genotypes

type Singles = NDArray[np.float32]

_MAX_BLOCK_CALL_COUNT = 4_000_000
_ALLELE_COUNTS = np.arange(3.0)


def iter_standardised_calls(
    data: Dataset, snps: Indices, samples: Indices
) -> Iterator[tuple[slice, Singles]]:
    """Yield slices of `snps` and their z-scores, of shape (SNPs, samples); 0 if missing."""
    block_size = max(_MAX_BLOCK_CALL_COUNT // max(len(samples), 1), 1)
    for start in range(0, len(snps), block_size):
        block = slice(start, start + block_size)
        genotypes = subset_genotypes(data.packed_genotypes, samples, snps[block])
        calls = np.empty((len(snps[block]), len(samples)), np.int8)
        genotypes.unpack(range(len(calls)), calls)
        counts = count_genotypes(genotypes, np.arange(len(samples)))[:, :3].astype(float)
        means = counts @ _ALLELE_COUNTS / counts.sum(axis=1).clip(min=1)
        squares: Floats = (_ALLELE_COUNTS - means[:, None]) ** 2
        variances = np.vecdot(counts, squares) / len(samples)
        values = calls - means[:, None].astype(np.float32)
        values *= calls >= 0
        variances[variances == 0] = 1
        values /= np.sqrt(variances).astype(np.float32)[:, None]
        yield block, values


def read_standardised_calls(data: Dataset, snps: Indices, samples: Indices) -> Singles:
    """Return all the blocks of `iter_standardised_calls` as one array."""
    values = np.empty((len(snps), len(samples)), np.float32)
    for block, block_values in iter_standardised_calls(data, snps, samples):
        values[block] = block_values
    return values
