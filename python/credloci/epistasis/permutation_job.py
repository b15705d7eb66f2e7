"""The permutation test of an exhaustive scan, as a resumable job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.progress import ProgressCallback
from credloci._utils.types import Floats
from credloci.execution.job import DEFAULT_ROUND_COUNT, Cutoffs, Job
from credloci.execution.units import UnitRange

if TYPE_CHECKING:
    from credloci._native import LatentModel


@dataclass(frozen=True, eq=False)
class PermutationJob(Job[Floats]):
    """A scan of each permutation of the trait. Its result is each one's maximum evidence."""

    name = "permutations"
    label = "Permuting"

    permutation_count: int
    seed: int
    size_prior: bool
    # If it is None, the trait is shuffled within the strata.
    latent_model: LatentModel | None = None
    # Identifies the covariates of `latent_model`, which the search's own header may not.
    covariate_digest: str | None = None

    def prepare(self, genotypes: _native.Genotypes) -> _native.Permutations:
        return _native.Permutations(
            genotypes,
            self.build_cohort(),
            self.request,
            self.permutation_count,
            self.seed,
            self.size_prior,
            self.latent_model,
        )

    def run_time_slice(
        self,
        native_job: _native.Permutations,
        unit_ranges: Sequence[UnitRange],
        time_limit_seconds: float,
        cutoffs: Cutoffs,
        on_progress: ProgressCallback | None,
    ) -> tuple[int, Floats]:
        return native_job.run_time_slice(unit_ranges, time_limit_seconds, on_progress)

    def merge(self, first: Floats, second: Floats) -> Floats:
        return np.maximum(first, second)

    def to_arrays(self, result: Floats) -> dict[str, NDArray[Any]]:
        return {"evidence": result}

    def from_arrays(self, arrays: Mapping[str, NDArray[Any]]) -> Floats:
        return arrays["evidence"]

    def count_rounds(self, shard_count: int) -> int:
        # A shard builds a genotype panel for every permutation in which it has units, and all
        # permutations cost the same. So with many permutations, few rounds suffice for balance.
        return min(1 + 32 * shard_count // self.permutation_count, DEFAULT_ROUND_COUNT)

    def get_settings(self) -> dict[str, object]:
        settings = {"permutations": self.permutation_count, "seed": self.seed}
        return settings | self.get_version_2_settings()

    def get_version_2_settings(self) -> dict[str, object]:
        if self.latent_model is None:
            return {}
        return {"permutation scheme": "latent model", "covariate digest": self.covariate_digest}
