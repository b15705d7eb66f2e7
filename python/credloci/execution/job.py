"""The interface of a resumable job, which runs in numbered units."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from credloci import _native
from credloci._utils.progress import ProgressCallback
from credloci.execution.units import UnitRange

if TYPE_CHECKING:
    from credloci._native import SearchRequest

# For each order, the lowest values that can still enter the list by score and the other list.
Cutoffs = list[tuple[float, float]]

DEFAULT_ROUND_COUNT = 256


@dataclass(frozen=True, eq=False)
class Job[ResultT](ABC):
    """Work whose partial results, of type `ResultT`, merge in any order.

    A job holds no genotypes, so it is cheap to send to a worker.
    """

    build_cohort: Callable[[], _native.Cohort]
    request: SearchRequest

    @property
    @abstractmethod
    def name(self) -> str:
        """The stem of the checkpoint's file name."""

    @property
    @abstractmethod
    def label(self) -> str:
        """The label of the progress bar."""

    @abstractmethod
    def prepare(self, genotypes: _native.Genotypes, /) -> Any:
        """Build the native job for `run_time_slice`. It must have the attribute `unit_count`."""

    @abstractmethod
    def run_time_slice(
        self,
        native_job: Any,
        unit_ranges: Sequence[UnitRange],
        time_limit_seconds: float,
        cutoffs: Cutoffs,
        on_progress: ProgressCallback | None,
        /,
    ) -> tuple[int, ResultT]:
        """Run `unit_ranges` in order until the time limit.

        Return the number of completed units, and their result.
        """

    @abstractmethod
    def merge(self, first: ResultT, second: ResultT, /) -> ResultT:
        """Combine the results of two disjoint sets of units."""

    @abstractmethod
    def to_arrays(self, result: ResultT, /) -> dict[str, NDArray[Any]]:
        """Convert `result` to the named arrays that a checkpoint stores."""

    @abstractmethod
    def from_arrays(self, arrays: Mapping[str, NDArray[Any]], /) -> ResultT:
        """Restore a result from the output of `to_arrays`."""

    def get_cutoffs(self, result: ResultT, /) -> Cutoffs:
        """Return the cutoffs below which later units cannot change `result`."""
        return []

    def count_rounds(self, shard_count: int, /) -> int:
        """Return the `round_count` for `Shard.assign_units`."""
        return DEFAULT_ROUND_COUNT

    def get_settings(self) -> dict[str, object]:
        """Return the settings that this job adds to those of the search in a checkpoint."""
        return {}

    def get_version_2_settings(self) -> dict[str, object]:
        """Return those of `get_settings` that a checkpoint of format version 1 was run without."""
        return {}
