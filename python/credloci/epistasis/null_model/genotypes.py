"""The searched SNPs as regressors: hard calls, centred, with a missing call at the mean."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.types import Floats, Indices
from credloci.data.packing import subset_genotypes

# The number of values that are unpacked at a time.
_BLOCK_VALUE_COUNT = 1 << 20
_MAX_FIXED_POINT = 2**30


@dataclass(frozen=True, eq=False, kw_only=True)
class MarginalStatistics:
    """Each array has a value for each searched SNP."""

    minor_allele_counts: Floats
    # Of the centred calls.
    sums_of_squares: Floats
    # Of the centred calls and the values.
    inner_products: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchedGenotypes:
    """The calls of the null model's samples at the searched SNPs."""

    packed: _native.Genotypes
    # Both are ascending indices into the data set.
    samples: Indices
    snps: Indices
    threads: int | None

    def compute_marginal_statistics(self, values: Floats) -> MarginalStatistics:
        """Make one pass over all the SNPs. `values` has an entry for each of `samples`."""
        step = max(np.abs(values).max(), np.finfo(float).tiny) / _MAX_FIXED_POINT
        fixed_point = np.zeros(self.packed.shape[0], np.int32)
        fixed_point[self.samples] = np.round(values / step)
        is_included = np.full(len(fixed_point), False)
        is_included[self.samples] = True
        flat_counts, flat_sums = self.packed.sum_by_genotype(
            self.snps.astype(np.uintp), fixed_point, is_included, self.threads
        )
        counts, sums = flat_counts.reshape(-1, 4).T, flat_sums.reshape(-1, 4).T
        call_counts = counts[0] + counts[1] + counts[2]
        allele_counts = counts[1] + 2.0 * counts[2]
        means = allele_counts / call_counts.clip(1)
        return MarginalStatistics(
            minor_allele_counts=np.minimum(allele_counts, 2 * call_counts - allele_counts),
            sums_of_squares=counts[1] + 4 * counts[2] - means * allele_counts,
            inner_products=step * (sums[1] + 2 * sums[2] - means * (sums[0] + sums[1] + sums[2])),
        )

    def iter_centred_blocks(
        self, snps: Indices, *, is_split: bool = True
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield a range of rows, and its centred calls with shape (SNPs, rows).

        `snps` are indices into the data set. Unless `is_split`, one block has all the rows.
        """
        sample_count = len(self.samples)
        subset = subset_genotypes(self.packed, self.samples, snps)
        counts = subset.counts(np.arange(sample_count, dtype=np.uintp)).reshape(-1, 4)
        means = (counts[:, 1] + 2.0 * counts[:, 2]) / counts[:, :3].sum(axis=1).clip(1)
        block_size = 1 + _BLOCK_VALUE_COUNT // max(len(snps), 1) if is_split else sample_count
        for start in range(0, sample_count, block_size):
            stop = min(start + block_size, sample_count)
            calls = _unpack_rows(subset, np.arange(start, stop))
            centred = calls - means[:, None]
            centred[calls < 0] = 0
            yield slice(start, stop), centred

    def read_centred(self, snps: Indices) -> Floats:
        """Return the centred calls of a few SNPs, with shape (SNPs, samples)."""
        _, centred = next(self.iter_centred_blocks(snps, is_split=False))
        return centred

    def compute_score(self, snps: Indices, effects: Floats) -> Floats:
        """Return each sample's sum of centred calls times `effects`."""
        return np.concatenate([effects @ block for _, block in self.iter_centred_blocks(snps)])


def _unpack_rows(genotypes: _native.Genotypes, rows: Indices) -> NDArray[np.int8]:
    snp_count = genotypes.shape[1]
    calls = np.empty((snp_count, len(rows)), np.int8)
    subset_genotypes(genotypes, rows, np.arange(snp_count)).unpack(range(snp_count), calls)
    return calls
