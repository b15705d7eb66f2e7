"""Importance sampling of the family-wise error rate of a search of pairs.

The probability that any test rejects is the sum of the tests' levels times the mean of 1/S, where
S is the number of tests that reject a null trait which is drawn given that a random test rejects
(Owen, Maximov and Chertkov 2019). S is counted among the neighbours of that test's pair alone, so
the estimate errs upwards, and its cost does not depend on the size of the search.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from credloci._utils.progress import ProgressCallback
from credloci._utils.types import Floats, Indices
from credloci.epistasis.assessment.linkage.markers import (
    Markers,
    Neighbourhood,
    read_calls,
    select_evenly,
)
from credloci.epistasis.assessment.linkage.pair_tests import PairGrid, draw_rejected_trait
from credloci.epistasis.verdicts import SIGNIFICANCE_LEVEL

_ANCHOR_COUNT = 256
_MAX_SAMPLE_COUNT = 1_000
# A subsample misrepresents the tests of a SNP with fewer calls outside its commonest genotype.
_MIN_SUBSAMPLE_CARRIER_COUNT = 70
_PILOT_DRAW_COUNT = 25
# The main run has this many draws for each doubling of the pilot's gain over Bonferroni's bound.
_DRAWS_PER_DOUBLING = 100
_MAX_DRAW_COUNT = 600


def estimate_effective_test_count(
    first: Markers, second: Markers | None, seed: int, on_progress: ProgressCallback | None
) -> float:
    """Return the number of independent tests that has the search's threshold of significance.

    The search is of the pairs within `first` or, if `second` is given, between the two. The result
    is one standard error above the estimate.
    """
    first_side = _Side.from_markers(first)
    second_side = first_side if second is None else _Side.from_markers(second)
    sampler = _Sampler(first_side, second_side, np.random.default_rng(seed))
    pair_count = len(first_side.markers.snps) * len(second_side.markers.snps)
    if second is None:
        pair_count = max(pair_count // 2, 1)

    pilot_counts = sampler.draw_test_counts(_PILOT_DRAW_COUNT, pair_count, None)
    pilot_count = float(pilot_counts.mean()) or pair_count
    doubling_count = max(math.log2(pair_count / pilot_count), 1)
    draw_count = min(round(_DRAWS_PER_DOUBLING * doubling_count), _MAX_DRAW_COUNT)
    counts = sampler.draw_test_counts(draw_count, pilot_count, on_progress)
    # If no drawn pair can be tested, the draws say nothing about those that can.
    return float(counts.mean() + counts.std() / math.sqrt(draw_count)) or pair_count


@dataclass(frozen=True, eq=False)
class _Side:
    """One list of distinct SNPs, with a systematic sample of them as anchors."""

    markers: Markers
    anchors: list[Neighbourhood]
    # Isolated SNPs contribute most of the independent tests, so they are drawn most often.
    probabilities: Floats
    # For each SNP of the data set.
    is_member: NDArray[np.bool_]

    @classmethod
    def from_markers(cls, markers: Markers) -> Self:
        markers = markers.drop_duplicates()
        indices = select_evenly(np.arange(len(markers.snps)), _ANCHOR_COUNT)
        anchors = [markers.find_neighbourhood(index) for index in indices.tolist()]
        weights = np.array([1 / anchor.clump_size for anchor in anchors])
        is_member = np.zeros(markers.genotypes.shape[1], bool)
        is_member[markers.snps] = True
        return cls(markers, anchors, weights / weights.sum(), is_member)

    def draw_anchor(self, rng: np.random.Generator) -> tuple[Indices, float]:
        """Return an anchor's neighbourhood, and its importance weight in SNPs."""
        index = rng.choice(len(self.anchors), p=self.probabilities)
        weight = len(self.markers.snps) / len(self.anchors) / self.probabilities[index]
        return self.anchors[index].snps, float(weight)


@dataclass(frozen=True, eq=False)
class _Sampler:
    """Draws from the ordered pairs of `first` and `second`. A pair may occur in both orders."""

    first: _Side
    second: _Side
    rng: np.random.Generator

    def draw_test_counts(
        self, draw_count: int, assumed_test_count: float, on_progress: ProgressCallback | None
    ) -> Floats:
        """Return estimates of the effective number of tests at an assumed number's threshold."""
        level = SIGNIFICANCE_LEVEL / max(assumed_test_count, 1)
        counts = np.zeros(draw_count)
        for index in range(draw_count):
            first_snps, first_weight = self.first.draw_anchor(self.rng)
            second_snps, second_weight = self.second.draw_anchor(self.rng)
            # S depends mostly on the anchor's p-value, so that is stratified.
            quantile = (index + 1 - self.rng.random()) / draw_count
            rejection_count = self._count_rejections(first_snps, second_snps, level, quantile)
            counts[index] = first_weight * second_weight / rejection_count
            if on_progress is not None:
                on_progress(index + 1, draw_count)
        return counts

    def _count_rejections(
        self, first_snps: Indices, second_snps: Indices, level: float, quantile: float
    ) -> float:
        """Return S for one trait, or infinity if the anchors do not have the drawn test."""
        markers = self.first.markers
        samples = select_evenly(markers.samples, _MAX_SAMPLE_COUNT)
        first_calls = read_calls(markers.genotypes, samples, first_snps)
        second_calls = read_calls(markers.genotypes, samples, second_snps)
        anchor_calls = np.array([first_calls[0], second_calls[0]])
        # A pair also stands for its reverse, if that is searched and is not in the grid.
        has_reverse = np.outer(self.second.is_member[first_snps], self.first.is_member[second_snps])
        is_reverse_in_grid = np.outer(
            np.isin(first_snps, second_snps), np.isin(second_snps, first_snps)
        )
        multiplicities = 1 + (has_reverse & ~is_reverse_in_grid)
        anchor_multiplicity = 1 + int(has_reverse[0, 0])

        is_subsample = len(samples) < len(markers.samples)
        if is_subsample and min(map(_count_carriers, anchor_calls)) < _MIN_SUBSAMPLE_CARRIER_COUNT:
            return anchor_multiplicity
        trait = draw_rejected_trait(anchor_calls, level, quantile, self.rng)
        if trait is None:
            return math.inf
        rejections = PairGrid.from_calls(first_calls, second_calls, trait).count_rejections(level)
        return max(int((rejections * multiplicities).sum()), anchor_multiplicity)


def _count_carriers(calls: NDArray[np.int8]) -> int:
    """Return the number of calls that are not the commonest genotype."""
    genotype_counts = np.bincount(calls[calls >= 0], minlength=3)
    return int(genotype_counts.sum() - genotype_counts.max())
