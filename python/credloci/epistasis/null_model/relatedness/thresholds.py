"""The relationship above which two samples are taken as relatives, given the noise."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats
from credloci.epistasis.null_model.relatedness.kinship import MIN_REPLICATE_RELATIONSHIP
from credloci.epistasis.null_model.relatedness.markers import Relationships
from credloci.epistasis.null_model.relatedness.pilot import Pilot

# Between the second degree (0.25) and the third (0.125). A pair inflates a test of interaction
# in proportion to the cube of its relationship, so distant pairs matter only in great numbers.
MIN_RELATIONSHIP = 0.177

_STEP = 0.01
_THRESHOLDS = MIN_RELATIONSHIP + _STEP * np.arange(82)
# The false pairs that are tolerated, as a fraction of all found pairs and of all families.
_FALSE_FRACTION = 0.05
# The same for one found pair. For k pairs it is k times this, up to `_FALSE_FRACTION`.
_SINGLE_PAIR_FALSE_FRACTION = 1e-4
# Relationships this noisy may come from one region, all of which a few unrelated pairs share.
_MIN_REGION_DEVIATION = 0.07
_MIN_REGION_PAIRS_PER_SAMPLE = 0.02


@dataclass(frozen=True, eq=False)
class NoiseDistribution:
    """The probability that an unrelated pair reaches each of `_THRESHOLDS`."""

    tail_probabilities: Floats
    min_threshold: float
    # The fewest pairs that count as relatives, for each sample.
    min_pairs_per_sample: float

    @classmethod
    def from_pilot(cls, pilot: Pilot) -> Self:
        tails = np.maximum(_convolve_segments(pilot), _reflect_lower_tail(pilot.values))
        min_threshold = MIN_REPLICATE_RELATIONSHIP if pilot.may_be_one_locus else MIN_RELATIONSHIP
        may_be_one_region = (
            not pilot.markers.has_unlinked_segments and pilot.values.std() > _MIN_REGION_DEVIATION
        )
        return cls(tails, min_threshold, _MIN_REGION_PAIRS_PER_SAMPLE * may_be_one_region)

    def find_lowest_threshold(self, sample_count: int) -> float | None:
        """Returns a lower bound on `choose_threshold`, or None if that can only be None."""
        is_allowed = self._count_false_pairs(sample_count) <= _FALSE_FRACTION * sample_count
        return self._get_first_threshold(is_allowed)

    def choose_threshold(self, relationships: Relationships, sample_count: int) -> float | None:
        """Returns the lowest threshold at which few pairs are false, or None.

        Args:
            relationships: Those of all pairs that reach `find_lowest_threshold`.
            sample_count: The number of samples that were compared.
        """
        pair_counts = len(relationships) - np.searchsorted(np.sort(relationships), _THRESHOLDS)
        false_fractions = np.minimum(_SINGLE_PAIR_FALSE_FRACTION * pair_counts, _FALSE_FRACTION)
        # False pairs must also be too few to merge the families.
        family_counts = sample_count / (1 + 2 * pair_counts / sample_count)
        limits = np.minimum(false_fractions * pair_counts, _FALSE_FRACTION * family_counts)
        has_min_pair_count = pair_counts >= self.min_pairs_per_sample * sample_count
        has_few_false_pairs = self._count_false_pairs(sample_count) < limits
        return self._get_first_threshold(has_min_pair_count & has_few_false_pairs)

    def _count_false_pairs(self, sample_count: int) -> Floats:
        return self.tail_probabilities * math.comb(sample_count, 2)

    def _get_first_threshold(self, is_allowed: NDArray[np.bool_]) -> float | None:
        allowed = _THRESHOLDS[is_allowed & (self.min_threshold <= _THRESHOLDS)]
        return float(allowed[0]) if len(allowed) else None


def _convolve_segments(pilot: Pilot) -> Floats:
    """Returns the tail of the sum of independent segments, which keeps the skew that LD gives."""
    distribution = np.ones(1)
    lowest_bin = 0
    for values, weight in zip(pilot.segment_values, pilot.segment_weights, strict=True):
        terms = weight * values
        # Selecting on the other segments excludes relatives, and leaves this one's noise unbiased.
        other_terms = pilot.values - terms
        bins = np.rint(terms[other_terms <= other_terms.mean() + 1e-6] / _STEP).astype(np.intp)
        distribution = np.convolve(distribution, np.bincount(bins - bins.min()) / len(bins))
        lowest_bin += int(bins.min())
    tails = np.append(np.cumsum(distribution[::-1])[::-1], 0)
    indices = np.rint(_THRESHOLDS / _STEP).astype(np.intp) - lowest_bin
    return np.asarray(tails[indices.clip(0, len(distribution))])


def _reflect_lower_tail(values: Floats) -> Floats:
    """Returns the tail of a normal distribution of Fisher's z, fitted below the median.

    It extends past the pilot's own range, and holds in a cross whose markers are not in order.
    """
    z = np.arctanh(values.clip(-0.999, 0.999))
    median = np.median(z)
    deviation = max(math.sqrt(np.mean(np.square(z[z <= median] - median))), 1e-6)
    scores = (np.arctanh(_THRESHOLDS) - median) / deviation
    return np.array([math.erfc(score / math.sqrt(2)) / 2 for score in scores])
