"""The searched SNPs in map order, and their neighbours in linkage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.types import Floats, Indices
from credloci.data.sites import Sites

# Correlations only select SNPs, so a few samples suffice.
_CORRELATION_SAMPLE_COUNT = 500
# SNPs are strongly linked if half of these probes have such an r² within that many SNPs.
_PROBE_COUNT = 32
_PROBE_RADIUS = 4
_MIN_LINKED_R2 = 0.5
# A SNP's neighbours. Those that are left out can only raise the effective number of tests.
_NEIGHBOUR_RADIUS = 128
_MIN_NEIGHBOUR_R2 = 0.3
_MAX_NEIGHBOUR_COUNT = 64
# Two SNPs exceed a search's threshold together about as often as their r² to this power.
_CLUMP_EXPONENT = 6
_BLOCK_CALL_COUNT = 1 << 24
_BED_HEADER_SIZE = 3


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    # Indices into the data set: a SNP, then the SNPs that are most correlated with it.
    snps: Indices
    # Roughly how many of them are significant if the first is.
    clump_size: float


@dataclass(frozen=True, eq=False)
class Markers:
    """One list of searched SNPs, in the samples that are tested."""

    genotypes: _native.Genotypes
    samples: Indices
    # Indices into the data set, in map order if there is a map.
    snps: Indices

    @classmethod
    def from_snps(
        cls, genotypes: _native.Genotypes, samples: Indices, snps: Sequence[int], sites: Sites
    ) -> Self:
        indices = np.array(snps, np.intp)
        positions = sites.genetic_positions if sites.is_in_centimorgans else sites.positions
        if sites.chromosomes is not None and positions is not None:
            _, chromosomes = np.unique(np.array(sites.chromosomes)[indices], return_inverse=True)
            indices = indices[np.lexsort([positions[indices], chromosomes])]
        return cls(genotypes, samples, indices)

    def is_strongly_linked(self) -> bool:
        probes = select_evenly(np.arange(len(self.snps)), _PROBE_COUNT)
        linked_count = 0
        for index in probes.tolist():
            _, r2 = self._compute_r2(index, _PROBE_RADIUS)
            linked_count += bool((r2 >= _MIN_LINKED_R2).any())
        return 2 * linked_count >= len(probes)

    def drop_duplicates(self) -> Self:
        """Drop each SNP that has the calls of the one before it, and thus the same tests."""
        samples, snps = self.samples.astype(np.uintp), self.snps.astype(np.uintp)
        block_size = 1 + _BLOCK_CALL_COUNT // len(samples)
        is_distinct = np.full(len(snps), True)
        for start in range(1, len(snps), block_size):
            block = snps[start - 1 : start + block_size]
            bed = self.genotypes.select(samples, block).to_bed(0, len(block))
            records = np.frombuffer(bed, np.uint8, offset=_BED_HEADER_SIZE).reshape(len(block), -1)
            is_distinct[start : start + block_size] = (records[1:] != records[:-1]).any(axis=1)
        return replace(self, snps=self.snps[is_distinct])

    def find_neighbourhood(self, index: int) -> Neighbourhood:
        """Return the neighbourhood of `snps[index]`."""
        snps, r2 = self._compute_r2(index, _NEIGHBOUR_RADIUS)
        ranks = np.argsort(-r2, kind="stable")[:_MAX_NEIGHBOUR_COUNT]
        ranks = ranks[r2[ranks] >= _MIN_NEIGHBOUR_R2]
        clump_size = 1 + float(np.sum(r2[ranks] ** _CLUMP_EXPONENT))
        return Neighbourhood(np.r_[self.snps[index], snps[ranks]], clump_size)

    def _compute_r2(self, index: int, radius: int) -> tuple[Indices, Floats]:
        """Return the other SNPs within `radius` of `snps[index]`, and their r² with it."""
        before = self.snps[max(index - radius, 0) : index]
        snps = np.r_[self.snps[index], before, self.snps[index + 1 : index + 1 + radius]]
        samples = select_evenly(self.samples, _CORRELATION_SAMPLE_COUNT)
        calls = read_calls(self.genotypes, samples, snps)
        is_called = calls >= 0
        means = calls.sum(axis=1, where=is_called) / is_called.sum(axis=1).clip(min=1)
        centred = (calls - means[:, None]) * is_called
        squares = np.einsum("ij,ij->i", centred, centred)
        r2 = (centred[1:] @ centred[0]) ** 2 / (squares[1:] * squares[0]).clip(min=1e-9)
        # Rounding makes ties independent of the order of summation.
        return snps[1:], r2.round(9)


def read_calls(genotypes: _native.Genotypes, samples: Indices, snps: Indices) -> NDArray[np.int8]:
    """Return calls of shape (SNPs, samples), with -1 if missing."""
    subset = genotypes.select(samples.astype(np.uintp), snps.astype(np.uintp))
    calls = np.empty((len(snps), len(samples)), np.int8)
    subset.unpack(range(len(snps)), calls)
    return calls


def select_evenly(indices: Indices, max_count: int) -> Indices:
    """Return at most `max_count` evenly spaced elements of `indices`."""
    count = min(len(indices), max_count)
    return indices[(2 * np.arange(count) + 1) * len(indices) // (2 * count)]
