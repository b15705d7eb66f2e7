"""Per-variant sample sizes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats
from credloci.sumstats.statistics import SummaryStatistics

# As a fraction of the median sample size.
_MIN_RELATIVE_SIZE = 0.5
# Relative deviations up to this, as from a few missing calls, need no correction.
_RELATIVE_SIZE_TOLERANCE = 0.03


@dataclass(frozen=True, eq=False)
class SampleSizes:
    # For each variant, whether its sample size is below `_MIN_RELATIVE_SIZE` of the median.
    has_low_n: NDArray[np.bool_]
    median_size: float | None = None
    # Each variant's sample size divided by the median; None if all are within the tolerance of 1.
    relative_sizes: Floats | None = None

    @classmethod
    def from_statistics(cls, statistics: SummaryStatistics) -> SampleSizes:
        n = statistics.n
        has_z = ~np.isnan(statistics.z)
        if n is None or not (is_valid := has_z & np.isfinite(n) & (n > 2)).any():
            return cls(np.full(len(has_z), False))
        median_size = float(np.quantile(n[is_valid], 0.5, method="higher"))
        has_low_n = has_z & (n < _MIN_RELATIVE_SIZE * median_size)
        relative_sizes = np.where(is_valid & ~has_low_n, n / median_size, 1)
        if np.abs(relative_sizes - 1).max() > _RELATIVE_SIZE_TOLERANCE:
            return cls(has_low_n, median_size, relative_sizes)
        return cls(has_low_n, median_size)
