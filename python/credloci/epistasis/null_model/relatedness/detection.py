"""Detects relatives, twins and replicated lines from the genotypes."""

import math
from dataclasses import dataclass

import numpy as np

from credloci import _native
from credloci._utils.progress import progress_bar
from credloci._utils.types import Indices
from credloci.data.dataset import Dataset
from credloci.epistasis.null_model.relatedness import families
from credloci.epistasis.null_model.relatedness.kinship import Kinship
from credloci.epistasis.null_model.relatedness.markers import (
    Markers,
    Relationships,
    compute_matrices,
    spread_indices,
)
from credloci.epistasis.null_model.relatedness.pilot import Pilot, draw_subset
from credloci.epistasis.null_model.relatedness.thresholds import NoiseDistribution

MAX_SAMPLE_COUNT = 500_000
_MAX_PAIR_COUNT = 10_000_000

# The screen compares this many pairs for each sample: more if the scan has many pairs of SNPs.
_SCREENED_PAIR_BOUNDS = (300, 2000)
_SNP_PAIRS_PER_SCREENED_PAIR = 10_000
# A pair is read at all markers if it comes this close to the threshold at the screening SNPs,
_SCREENING_MARGIN = 0.1
# and reaches this, which about 1% of unrelated pairs do.
_MIN_SCREENING_THRESHOLD = 0.15

# The standard deviation of the true relationships above which a cohort is one family. Past the
# size limit it must be larger, so that fine-scale ancestry does not stop the scan of a biobank.
_MIN_CONTINUOUS_DEVIATION = 0.015
_MIN_REFUSED_DEVIATION = 0.03
# A family of more than this many samples, and this fraction of all, is a part of a larger one.
_DOMINANT_FAMILY_SIZE = 50
_DOMINANT_FAMILY_FRACTION = 0.1
# Where all SNPs may be linked, replicated lines must be as diverse as this many equal groups.
_MIN_LINE_COUNT = 50


def detect_kinship(data: Dataset, samples: Indices, threads: int | None) -> Kinship | None:
    """Estimates the kinship of the ascending `samples`; None if there are no relatives.

    Raises:
        TooLargeError: There are relatives, and the cohort or a family is past its size limit.
    """
    if (pilot := Pilot.run(data, samples)) is None:
        return None
    finder = _FamilyFinder(pilot, NoiseDistribution.from_pilot(pilot), threads)
    labels = finder.label_cohort(samples, len(data.snps))
    if labels is None:
        is_one_family = _is_continuous(pilot, len(samples))
    else:
        _, representatives = np.unique(labels, return_index=True)
        is_one_family = not pilot.may_be_one_locus and (
            _has_dominant_family(labels)
            or _is_continuous(Pilot.run(data, samples[np.sort(representatives)]), len(samples))
        )
    if is_one_family:
        single_label = np.zeros(len(samples), np.intp)
        return _build_kinship(pilot.markers.without_components(), samples, single_label, threads)
    return None if labels is None else _build_kinship(pilot.markers, samples, labels, threads)


@dataclass(frozen=True)
class _FamilyFinder:
    pilot: Pilot
    noise: NoiseDistribution
    threads: int | None

    def label_cohort(self, samples: Indices, snp_count: int) -> Indices | None:
        """Compares all pairs if a random subset has relatives. Returns None if it has none."""
        subset = draw_subset(samples, _count_screened_samples(len(samples), snp_count))
        labels = self._label_samples(subset)
        if labels is None or len(subset) == len(samples):
            return labels
        if len(samples) > MAX_SAMPLE_COUNT:
            raise families.build_size_error(
                f"the {len(samples):,} samples include relatives, and are past the limit of "
                f"{MAX_SAMPLE_COUNT:,} for their detection"
            )
        families.check_family_size(families.get_largest_size(labels) * len(samples) // len(subset))
        return self._label_samples(samples)

    def _label_samples(self, samples: Indices) -> Indices | None:
        """Returns each sample's family index, or None if no pair is related."""
        lowest_threshold = self.noise.find_lowest_threshold(len(samples))
        if lowest_threshold is None:
            return None
        markers = self.pilot.markers
        screening_markers = spread_indices(len(markers.snps), _native.MAX_SCREENING_SNPS)
        screening_threshold = max(lowest_threshold - _SCREENING_MARGIN, _MIN_SCREENING_THRESHOLD)
        with progress_bar("Detecting relatives", None) as on_progress:
            result = markers.build_panel(samples).find_pairs(
                markers.build_panel(samples, screening_markers),
                (screening_threshold, lowest_threshold),
                _MAX_PAIR_COUNT,
                self.threads,
                on_progress,
            )
        if result is None:
            return None if self.pilot.may_be_one_locus else np.zeros(len(samples), np.intp)
        pairs, relationships = result
        threshold = self.noise.choose_threshold(relationships, len(samples))
        if threshold is None:
            return None
        labels = families.label_families(
            len(samples), pairs.reshape(-1, 2)[relationships >= threshold]
        )
        if self.pilot.may_be_one_locus and not _are_replicated_lines(self.pilot, labels, threshold):
            return None
        return labels


def _count_screened_samples(sample_count: int, snp_count: int) -> int:
    lower_bound, upper_bound = _SCREENED_PAIR_BOUNDS
    affordable_count = math.comb(snp_count, 2) // _SNP_PAIRS_PER_SCREENED_PAIR
    pairs_per_sample = min(max(affordable_count, lower_bound), upper_bound)
    return math.isqrt(2 * pairs_per_sample * sample_count)


def _are_replicated_lines(pilot: Pilot, labels: Indices, threshold: float) -> bool:
    """Whether groups of identical samples are lines of a cross, not the diplotypes of one locus.

    At one locus, many more pairs share one haplotype than both, which skews the relationships.
    """
    cubes = pilot.values**3
    is_identical = pilot.values >= threshold
    has_skew = cubes[~is_identical].sum() >= cubes[is_identical].sum()
    sizes = np.bincount(labels)
    replicated_sizes = sizes[sizes > 1]
    line_count = replicated_sizes.sum() ** 2 / np.square(replicated_sizes).sum()
    return bool(not has_skew and line_count >= _MIN_LINE_COUNT)


def _has_dominant_family(labels: Indices) -> bool:
    min_size = max(_DOMINANT_FAMILY_SIZE, _DOMINANT_FAMILY_FRACTION * len(labels))
    return len(labels) <= families.MAX_FAMILY_SIZE and families.get_largest_size(labels) > min_size


def _is_continuous(pilot: Pilot | None, sample_count: int) -> bool:
    """Whether samples that are not close relatives vary in relatedness, as in livestock."""
    if pilot is None or pilot.may_be_one_locus:
        return False
    is_affordable = sample_count <= families.MAX_FAMILY_SIZE
    min_deviation = _MIN_CONTINUOUS_DEVIATION if is_affordable else _MIN_REFUSED_DEVIATION
    # Without a map, the segments of a cross may share chromosomes, and so agree.
    is_identifiable = pilot.markers.has_unlinked_segments or pilot.is_skewed
    return pilot.shared_variance > min_deviation**2 and is_identifiable


def _build_kinship(
    markers: Markers, samples: Indices, labels: Indices, threads: int | None
) -> Kinship:
    families.check_family_size(families.get_largest_size(labels))
    panel = markers.build_panel(samples)
    blocks: list[tuple[Indices, Relationships]] = []
    for rows in families.group_families(labels):
        blocks += zip(rows, compute_matrices(panel, rows, threads), strict=True)
    return Kinship.from_blocks(len(samples), blocks)
