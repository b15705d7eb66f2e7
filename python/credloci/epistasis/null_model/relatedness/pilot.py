"""The relationships among a few hundred samples, which show the noise and the structure.

Each relationship is estimated on three segments of the genome. Noise is independent between the
segments, whatever the LD within them. Shared descent is what they agree on.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from credloci._utils.types import Floats, Indices
from credloci.data.dataset import Dataset
from credloci.epistasis.null_model.relatedness.markers import (
    Markers,
    Relationships,
    compute_matrices,
)

MIN_SAMPLE_COUNT = 20
# The pilot has an eighth of the samples, within these bounds.
_SAMPLE_COUNT_BOUNDS = (200, 512)
_MIN_COVARIANCE_Z = 5
_MIN_SKEWNESS_Z = 4

_MAX_ANCESTRY_COMPONENTS = 12
# Continental ancestry stays below this. Inbred lines and the families of a cross exceed it.
_MAX_ANCESTRY_VARIANCE = 0.3

# The calls are those of a few loci if this many components explain this much of their variance,
_FEW_COMPONENTS = 30
_FEW_COMPONENTS_VARIANCE = 0.75
# or if the relationships vary as much as those from this many independent SNPs.
_FEW_LOCI = 8


@dataclass(frozen=True, eq=False)
class Pilot:
    """The relationship of each pair of the pilot's samples, less any ancestry."""

    markers: Markers
    # Shape (segments, pairs), and each segment's fraction of the markers.
    segment_values: Relationships
    segment_weights: Floats
    # Whether the SNPs may all be linked, so that similar samples need not be relatives.
    may_be_one_locus: bool = False

    @classmethod
    def run(cls, data: Dataset, samples: Indices) -> Self | None:
        """Draws the pilot from `samples`. Returns None if there are too few samples or SNPs."""
        if len(samples) < MIN_SAMPLE_COUNT:
            return None
        lower_bound, upper_bound = _SAMPLE_COUNT_BOUNDS
        subset = draw_subset(samples, min(max(len(samples) // 8, lower_bound), upper_bound))
        if (markers := Markers.select(data, subset)) is None:
            return None
        pilot = cls._compare_samples(markers, subset)
        if not pilot.shared_variance:
            return pilot

        calls = markers.read_centred_calls(subset)
        gram = (calls.T @ calls).astype(np.float64)
        eigenvalues, eigenvectors = np.linalg.eigh(gram)
        variance_fractions = eigenvalues[::-1] / eigenvalues.sum()
        leading_variance = variance_fractions[: min(_FEW_COMPONENTS, len(subset) // 6)].sum()
        has_few_loci = (
            leading_variance > _FEW_COMPONENTS_VARIANCE or pilot.values.var() > 1 / _FEW_LOCI
        )
        may_be_one_locus = bool(has_few_loci) and not markers.has_unlinked_segments
        if count := _count_ancestry_components(variance_fractions, markers):
            markers = markers.with_components((calls @ eigenvectors[:, -count:]).T)
            pilot = cls._compare_samples(markers, subset)
        return cls(markers, pilot.segment_values, pilot.segment_weights, may_be_one_locus)

    @classmethod
    def _compare_samples(cls, markers: Markers, samples: Indices) -> Self:
        rows = np.arange(len(samples))[None, :]
        is_pair = np.tri(len(samples), k=-1, dtype=bool)
        segments = markers.list_segments()
        panels = [markers.build_panel(samples, segment) for segment in segments]
        values = np.array([compute_matrices(panel, rows, 1)[0][is_pair] for panel in panels])
        return cls(markers, values, np.array(list(map(len, segments))) / len(markers.snps))

    @cached_property
    def values(self) -> Floats:
        """Each pair's relationship over all segments."""
        return np.asarray(self.segment_weights @ self.segment_values)

    @cached_property
    def shared_variance(self) -> float:
        """The variance of the true relationships; 0 unless it is significant."""
        deviations = self._deviations.astype(np.float64)
        pair_count = deviations.shape[1]
        covariances = deviations @ deviations.T / pair_count
        variances = covariances.diagonal()
        standard_errors = np.sqrt(np.outer(variances, variances) / pair_count)
        if (covariances <= _MIN_COVARIANCE_Z * standard_errors).any():
            return 0.0
        return float(covariances[np.triu_indices(len(variances), 1)].min())

    @property
    def is_skewed(self) -> bool:
        """Whether the true relationships have a positive third moment, which a cross lacks."""
        products = self._deviations.prod(axis=0, dtype=np.float64)
        return bool(products.mean() > _MIN_SKEWNESS_Z * products.std() / math.sqrt(len(products)))

    @property
    def _deviations(self) -> Relationships:
        return np.asarray(self.segment_values - self.segment_values.mean(axis=1, keepdims=True))


def draw_subset(samples: Indices, max_count: int) -> Indices:
    """Returns at most `max_count` of `samples`, in ascending order, and the same in every run."""
    if len(samples) <= max_count:
        return samples
    return np.sort(np.random.default_rng(0).choice(samples, max_count, replace=False))


def _count_ancestry_components(variance_fractions: Floats, markers: Markers) -> int:
    """Returns the number of leading components that the deficit of heterozygotes accounts for.

    Large families give principal components too, but no such deficit.
    """
    if markers.excess_variance > _MAX_ANCESTRY_VARIANCE:
        return 0
    # A segment must keep most of its dimensions.
    leading = variance_fractions[: min(_MAX_ANCESTRY_COMPONENTS, len(markers.snps) // 24)]
    # Each fraction includes about this much noise.
    signals = leading - 1 / len(variance_fractions) - 1 / len(markers.snps)
    return int(np.count_nonzero(signals.cumsum() - signals / 2 < markers.excess_variance))
