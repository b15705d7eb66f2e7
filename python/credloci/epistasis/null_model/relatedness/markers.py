"""The SNPs from which relationships are estimated."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.types import Floats, Indices
from credloci.data.dataset import Dataset
from credloci.data.sex_chromosomes import is_sex_linked

type Relationships = NDArray[np.float32]

SEGMENT_COUNT = 3
_MIN_MARKER_COUNT = 24
# The marker count is half of the SNP count, within these bounds, so that it scales with the scan.
_MARKER_COUNT_BOUNDS = (1024, 4096)
_CANDIDATES_PER_MARKER = 4


@dataclass(frozen=True, eq=False)
class Markers:
    """Common autosomal SNPs, spread over the data set and pruned for LD."""

    genotypes: _native.Genotypes
    snps: Indices
    # Shape (k, SNPs): the mean of the calls less 1, then any principal components of ancestry.
    directions: Floats
    # The fraction of the variance of the calls that exceeds the heterozygosity. Ancestry and
    # inbreeding raise it above 0, and relatives do not.
    excess_variance: float
    # The indices of `snps` at which a segment starts, other than the first.
    segment_starts: list[int]
    # Whether the segments are on different chromosomes, and so are inherited independently.
    has_unlinked_segments: bool

    @classmethod
    def select(cls, data: Dataset, reference_samples: Indices) -> Self | None:
        """Selects markers by their calls in `reference_samples`; None if there are too few."""
        autosomal_snps = np.flatnonzero(~is_sex_linked(data.variant_sites))
        if len(autosomal_snps) < _MIN_MARKER_COUNT:
            return None
        lower_bound, upper_bound = _MARKER_COUNT_BOUNDS
        max_count = min(max(len(autosomal_snps) // 2, lower_bound), upper_bound)
        candidates = autosomal_snps[
            spread_indices(len(autosomal_snps), _CANDIDATES_PER_MARKER * max_count)
        ]
        calls = data.packed_genotypes.select(_as_native(reference_samples), _as_native(candidates))
        pruned_indices, flat_counts = _native.prune_snps(calls)
        if len(pruned_indices) < _MIN_MARKER_COUNT:
            return None
        kept = spread_indices(len(pruned_indices), max_count)
        snps = candidates[pruned_indices[kept]]
        counts = flat_counts.reshape(-1, 4)[kept, :3]
        called_counts = counts.sum(axis=1)
        zeros, ones, twos = counts.T / called_counts
        means = twos - zeros
        variances = (twos + zeros - means**2) * called_counts / (called_counts - 1)
        chromosome_starts = _find_segment_starts(data.chromosomes, snps)
        even_starts = [index * len(snps) // SEGMENT_COUNT for index in range(1, SEGMENT_COUNT)]
        return cls(
            genotypes=data.packed_genotypes,
            snps=snps,
            directions=means[None, :],
            excess_variance=float(1 - ones.sum() / variances.sum()),
            segment_starts=chromosome_starts or even_starts,
            has_unlinked_segments=chromosome_starts is not None,
        )

    def with_components(self, components: Floats) -> Self:
        """Returns markers that also project out `components`, of shape (k, SNPs)."""
        return replace(self, directions=np.concatenate([self.directions, components]))

    def without_components(self) -> Self:
        return replace(self, directions=self.directions[:1])

    def list_segments(self) -> list[Indices]:
        """Returns the indices of `snps` in each of `SEGMENT_COUNT` consecutive parts."""
        return np.split(np.arange(len(self.snps)), self.segment_starts)

    def build_panel(
        self, samples: Indices, marker_indices: Indices | None = None
    ) -> _native.RelationshipPanel:
        """Transposes the calls of the ascending `samples`, by default at all markers."""
        selection = slice(None) if marker_indices is None else marker_indices
        basis = np.linalg.qr(self.directions[:, selection].T).Q
        return _native.RelationshipPanel(
            self.genotypes,
            _as_native(samples),
            _as_native(self.snps[selection]),
            np.ascontiguousarray(basis.T, np.float32),
        )

    def read_centred_calls(self, samples: Indices) -> NDArray[np.float32]:
        """Returns the calls less their means, of shape (SNPs, samples), with 0 if missing."""
        calls = np.empty((len(self.snps), len(samples)), np.int8)
        subset = self.genotypes.select(_as_native(samples), _as_native(self.snps))
        subset.unpack(range(len(self.snps)), calls)
        means = (1 + self.directions[0]).astype(np.float32)
        return np.where(calls < 0, np.float32(0), calls - means[:, None])


def compute_matrices(
    panel: _native.RelationshipPanel, rows: Indices, threads: int | None
) -> Relationships:
    """Returns the relationships within each row of `rows`, in the shape (blocks, size, size)."""
    block_count, size = rows.shape
    return panel.compute_matrices(_as_native(rows), threads).reshape(block_count, size, size)


def spread_indices(length: int, max_count: int) -> Indices:
    """Returns at most `max_count` evenly spaced indices below `length`."""
    count = min(length, max_count)
    return np.arange(count) * length // count


def _find_segment_starts(chromosomes: list[str] | None, snps: Indices) -> list[int] | None:
    """Returns the chromosome boundaries that best split `snps` in three, if there are any."""
    if chromosomes is None:
        return None
    labels = np.array([chromosomes[snp] for snp in snps.tolist()], object)
    starts = 1 + np.flatnonzero(labels[1:] != labels[:-1])
    is_sorted = len(starts) + 1 == len(set(labels))
    if not (len(starts) and is_sorted):
        return None
    targets = np.arange(1, SEGMENT_COUNT) * len(snps) / SEGMENT_COUNT
    nearest = starts[np.abs(starts - targets[:, None]).argmin(axis=1)].tolist()
    smallest_size = np.diff([0, *nearest, len(snps)]).min()
    return nearest if smallest_size >= len(snps) / (2 * SEGMENT_COUNT) else None


def _as_native(indices: Indices) -> NDArray[np.uintp]:
    return np.ascontiguousarray(indices, np.uintp)
