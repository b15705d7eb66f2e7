"""The correction of interaction p-values for the size of the search."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from credloci._utils.logging import format_count
from credloci._utils.progress import progress_bar
from credloci._utils.types import Floats, Indices
from credloci.epistasis.assessment.linkage.effective_tests import estimate_effective_test_count
from credloci.epistasis.assessment.linkage.markers import Markers
from credloci.epistasis.result import ScanResult
from credloci.epistasis.verdicts import SIGNIFICANCE_LEVEL

# In fewer samples, unlinked SNPs are often strongly correlated by chance.
_MIN_RESAMPLED_SAMPLE_COUNT = 30
# Rounding keeps the stored setting equal in shards that ran on different machines.
_SIGNIFICANT_DIGITS = 2
_NOTE_PREFIX = "`p_interaction` "


@dataclass(frozen=True, kw_only=True)
class Multiplicity:
    """Converts the p-value of one model to a family-wise p-value."""

    # The number of models of order 2 and above in the search space.
    model_count: int
    # The number of independent tests with the same threshold. None for Bonferroni's bound.
    effective_test_count: int | None = None

    @classmethod
    def from_scan(
        cls, hits: ScanResult, samples: Indices, seed: int, progress: bool | None
    ) -> Self:
        """Resample an exhaustive search of pairs if its SNPs are strongly linked in `samples`."""
        search = hits._search
        counts = {order: count for order, count in search.model_counts.items() if order > 1}
        model_count = sum(counts.values())
        # Higher orders far outnumber the pairs, so resampling those would gain nothing.
        is_pair_scan = hits.exhaustive and list(counts) == [2]
        if not is_pair_scan or model_count == 1 or len(samples) < _MIN_RESAMPLED_SAMPLE_COUNT:
            return cls(model_count=model_count)

        data = search.require_data()
        first, second = (
            None
            if snps is None
            else Markers.from_snps(data.packed_genotypes, samples, snps, data.variant_sites)
            for snps in (search.request["snps"], search.request["partners"])
        )
        assert first is not None
        if not any(markers.is_strongly_linked() for markers in (first, second) if markers):
            return cls(model_count=model_count)
        with progress_bar("Resampling", progress) as on_progress:
            estimate = estimate_effective_test_count(first, second, seed, on_progress)
        effective_test_count = min(_round_up(estimate), model_count)
        return cls(model_count=model_count, effective_test_count=effective_test_count)

    def adjust_p_values(self, p_values: Floats) -> Floats:
        """Return, for each p-value, a bound on the chance that a null search has one as small."""
        test_counts = np.full(len(p_values), float(self.model_count))
        if self.effective_test_count is not None:
            # Beyond the threshold, linked tests are less dependent: the number of independent
            # tests along each of a pair's two SNPs grows at most in proportion to -ln p.
            log_threshold = math.log(SIGNIFICANCE_LEVEL / self.effective_test_count)
            log_p_ratios = np.log(p_values.clip(min=np.finfo(float).tiny)) / log_threshold
            growth = log_p_ratios.clip(min=1) ** 2
            test_counts = np.minimum(test_counts, self.effective_test_count * growth)
        return np.asarray(np.minimum(p_values * test_counts, 1))

    def to_settings(self) -> dict[str, object]:
        """Return the keys that a result stores."""
        return {
            "multiplicity": "bonferroni" if self.effective_test_count is None else "resampling",
            "effective tests": self.effective_test_count or self.model_count,
        }

    def describe(self) -> list[str]:
        """Return a note on the method, unless no interaction was searched for."""
        if not self.model_count:
            return []
        tests = format_count(self.model_count, "test")
        if self.effective_test_count is None:
            return [f"{_NOTE_PREFIX}is Bonferroni's bound for {tests}"]
        return [
            f"{_NOTE_PREFIX}comes from resampling: the {tests} of linked SNPs count as "
            f"{format_count(self.effective_test_count, 'independent test')}"
        ]


def drop_multiplicity_notes(notes: tuple[str, ...]) -> tuple[str, ...]:
    """Return `notes` without that of `Multiplicity.describe` from an earlier assessment."""
    return tuple(note for note in notes if not note.startswith(_NOTE_PREFIX))


def _round_up(count: float) -> int:
    step = 10 ** max(len(str(int(count))) - _SIGNIFICANT_DIGITS, 0)
    return int(step * math.ceil(count / step))
