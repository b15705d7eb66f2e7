"""The LD partners of a result's SNPs, which let it be grouped without the genotypes.

A SNP's record depends only on that SNP and on the search, so the shards of a scan agree on it.
"""

import base64
import zlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats, Indices
from credloci.data.dataset import Dataset
from credloci.data.packing import subset_genotypes
from credloci.epistasis.loci.coordinates import Coordinates
from credloci.epistasis.search import Search

_MIN_R2 = 0.1
# In a small sample the minimum rises to this chi-squared over n, which chance rarely reaches.
_MIN_CHI2 = 16
_MAX_R2_THRESHOLD = 0.8
_MAX_SAMPLE_COUNT = 1_000
# Centred calls are rounded to multiples of 1/32. Their sums of products are then exact in
# float32, so they do not depend on the shape of a matrix product or on its threads.
_CALL_SCALE = 32

# These two are part of the file format. A SNP is compared with the searched SNPs in its own block
# of the map order and in the next blocks, up to this many blocks in all.
_BLOCK_SIZE = 1_024
_WINDOW_BLOCK_COUNT = 4
_WINDOW_SIZE = _WINDOW_BLOCK_COUNT * _BLOCK_SIZE


@dataclass(frozen=True, eq=False)
class LdPartners:
    """A row for each listed SNP."""

    # The SNP's index in the map order of the searched SNPs.
    ranks: Indices
    # Shape (SNPs, _WINDOW_SIZE / 8). Bit i is for the i-th rank from the start of the SNP's block.
    bits: NDArray[np.uint8]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        bits = np.frombuffer(zlib.decompress(base64.b64decode(stored["bits"])), np.uint8)
        ranks = np.array(stored["ranks"], np.intp)
        return cls(ranks, bits.reshape(len(ranks), _WINDOW_SIZE // 8))

    def to_json(self) -> dict[str, Any]:
        bits = base64.b64encode(zlib.compress(self.bits.tobytes())).decode()
        return {"ranks": self.ranks.tolist(), "bits": bits}

    def concat(self, other: LdPartners) -> LdPartners:
        return LdPartners(np.r_[self.ranks, other.ranks], np.r_[self.bits, other.bits])

    def take(self, row_indices: Indices) -> LdPartners:
        return LdPartners(self.ranks[row_indices], self.bits[row_indices])


class PartnerIndex:
    """Looks up the partners of a listed SNP among the other listed SNPs."""

    def __init__(self, partners: LdPartners) -> None:
        self._partners = partners
        self._rank_order = np.argsort(partners.ranks)
        self._sorted_ranks = partners.ranks[self._rank_order]
        self._window_starts = partners.ranks - partners.ranks % _BLOCK_SIZE

    def find_partners(self, row_index: int) -> Indices:
        rank = self._partners.ranks[row_index]
        window_start = self._window_starts[row_index]
        bounds = (window_start + _BLOCK_SIZE - _WINDOW_SIZE, rank, window_start + _WINDOW_SIZE)
        start, middle, end = np.searchsorted(self._sorted_ranks, bounds)
        # Of two SNPs, the one with the lower rank records the pair.
        earlier, later = self._rank_order[start:middle], self._rank_order[middle:end]
        is_earlier_partner = self._test_bits(earlier, rank - self._window_starts[earlier])
        is_later_partner = self._test_bits(row_index, self._sorted_ranks[middle:end] - window_start)
        return np.concatenate([earlier[is_earlier_partner], later[is_later_partner]])

    def _test_bits(self, row_indices: Indices | int, offsets: Indices) -> NDArray[np.bool_]:
        byte_values = self._partners.bits[row_indices, offsets >> 3]
        return np.asarray(byte_values >> (offsets & 7) & 1, np.bool_)


def compute_ld_partners(search: Search, snp_indices: Indices) -> LdPartners:
    """Find the partners of the SNPs at these indices of the search's data set."""
    data = search.require_data()
    searched = np.union1d(search.request["snps"], search.request["partners"] or []).astype(np.intp)
    map_order = Coordinates.from_sites(data.variant_sites.take(searched)).map_order
    ranks = np.argsort(map_order)[np.searchsorted(searched, snp_indices)]

    samples = _choose_samples(data)
    min_r2 = np.clip(_MIN_CHI2 / len(samples), _MIN_R2, _MAX_R2_THRESHOLD)
    bits = np.zeros((len(ranks), _WINDOW_BLOCK_COUNT, _BLOCK_SIZE // 8), np.uint8)
    for block_index, start in enumerate(range(0, len(searched), _BLOCK_SIZE)):
        block_offsets = block_index - ranks // _BLOCK_SIZE
        rows = np.flatnonzero((block_offsets >= 0) & (block_offsets < _WINDOW_BLOCK_COUNT))
        if not len(rows):
            continue
        block_snps = searched[map_order[start : start + _BLOCK_SIZE]]
        r2 = _compute_r2(
            _read_centred_calls(data, snp_indices[rows], samples),
            _read_centred_calls(data, block_snps, samples),
        )
        block_bits = np.packbits(r2 >= min_r2, axis=1, bitorder="little")
        bits[rows, block_offsets[rows], : block_bits.shape[1]] = block_bits
    return LdPartners(ranks, bits.reshape(len(ranks), _WINDOW_SIZE // 8))


def _choose_samples(data: Dataset) -> Indices:
    """Return evenly spaced sample indices."""
    sample_count = min(len(data.samples), _MAX_SAMPLE_COUNT)
    return np.arange(sample_count) * len(data.samples) // sample_count


def _read_centred_calls(data: Dataset, snps: Indices, samples: Indices) -> NDArray[np.float32]:
    """Return integers of shape (SNPs, samples). A missing call is 0, which is the mean."""
    calls = np.empty((len(snps), len(samples)), np.int8)
    subset_genotypes(data.packed_genotypes, samples, snps).unpack(range(len(snps)), calls)
    is_called = calls >= 0
    means = (calls * is_called).sum(axis=1) / is_called.sum(axis=1).clip(1)
    scaled_means = np.rint(_CALL_SCALE * means).astype(np.int8)
    centred = (_CALL_SCALE * calls - scaled_means[:, None]) * is_called
    return np.asarray(centred, np.float32)


def _compute_r2(first: NDArray[np.float32], second: NDArray[np.float32]) -> Floats:
    """Return the squared correlation of each row of `first` with each of `second`."""
    first_squares = np.vecdot(first, first).astype(np.float64).clip(1)
    second_squares = np.vecdot(second, second).astype(np.float64).clip(1)
    products = (first @ second.T).astype(np.float64)
    return np.asarray(products**2 / np.outer(first_squares, second_squares))
