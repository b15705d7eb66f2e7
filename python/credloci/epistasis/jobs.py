"""An exhaustive scan, as a resumable job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.progress import ProgressCallback
from credloci._utils.types import Floats
from credloci.epistasis.ranking import make_empty_interaction_list
from credloci.execution.job import Cutoffs, Job
from credloci.execution.units import UnitRange

if TYPE_CHECKING:
    from credloci._native import OrderResult, RankingRequest

SCAN_JOB_NAME = "scan"


@dataclass(frozen=True, eq=False)
class ScanJob(Job["list[OrderResult]"]):
    """One pass over all models. Its result has the top lists of each order."""

    rankings: RankingRequest
    # The scale of the null model whose residuals are searched; None for the pass with the scores.
    scale_name: str | None = None

    @property
    def name(self) -> str:
        return SCAN_JOB_NAME if self.scale_name is None else f"interactions-{self.scale_name}"

    @property
    def label(self) -> str:
        return "Scanning" if self.scale_name is None else f"Scanning residuals ({self.scale_name})"

    def prepare(self, genotypes: _native.Genotypes) -> _native.Scan:
        return _native.Scan(genotypes, self.build_cohort(), self.request, self.rankings)

    def run_time_slice(
        self,
        native_job: _native.Scan,
        unit_ranges: Sequence[UnitRange],
        time_limit_seconds: float,
        cutoffs: Cutoffs,
        on_progress: ProgressCallback | None,
    ) -> tuple[int, list[OrderResult]]:
        return native_job.run_time_slice(unit_ranges, time_limit_seconds, cutoffs, on_progress)

    def merge(self, first: list[OrderResult], second: list[OrderResult]) -> list[OrderResult]:
        return _native.merge_results(
            [first, second], self.request["top"], self.request["threshold"]
        )

    def get_cutoffs(self, result: list[OrderResult]) -> Cutoffs:
        def get_cutoff(sort_keys: Floats) -> float:
            is_full = len(sort_keys) == self.request["top"]
            return float(sort_keys[-1]) if is_full else -np.inf

        cutoffs = []
        for order_result in result:
            other_keys = order_result["by_interaction"]["interaction_score"]
            if self.rankings["by_gain"]:
                other_keys = order_result["by_gain"]["gain"]
            cutoffs.append((get_cutoff(order_result["by_score"]["score"]), get_cutoff(other_keys)))
        return cutoffs

    def to_arrays(self, result: list[OrderResult]) -> dict[str, NDArray[Any]]:
        counts = [
            [order_result["order"], order_result["searched"], order_result["unscored"]]
            for order_result in result
        ]
        arrays: dict[str, NDArray[Any]] = {"orders": np.array(counts, np.uint64)}
        for order_result in result:
            order = order_result["order"]
            arrays |= _encode_top_list(order_result["by_score"], f"{order}.by_score")
            arrays |= _encode_top_list(order_result["by_gain"], f"{order}.by_gain")
            if self.rankings["interaction"] is not None:
                interactions = order_result["by_interaction"]
                arrays[f"{order}.by_interaction.snps"] = interactions["snps"]
                arrays[f"{order}.by_interaction.score"] = interactions["interaction_score"]
        return arrays

    def from_arrays(self, arrays: Mapping[str, NDArray[Any]]) -> list[OrderResult]:
        return [
            {
                "order": order,
                "searched": searched_count,
                "unscored": unscored_count,
                "by_score": _decode_top_list(arrays, f"{order}.by_score"),
                "by_gain": _decode_top_list(arrays, f"{order}.by_gain"),
                "by_interaction": self._decode_interactions(arrays, order),
            }
            for order, searched_count, unscored_count in arrays["orders"].tolist()
        ]

    def _decode_interactions(
        self, arrays: Mapping[str, NDArray[Any]], order: int
    ) -> _native.InteractionHits:
        if self.rankings["interaction"] is None:
            return make_empty_interaction_list()
        return {
            "snps": arrays[f"{order}.by_interaction.snps"],
            "interaction_score": arrays[f"{order}.by_interaction.score"],
        }


def _encode_top_list(top_list: _native.Hits, prefix: str) -> dict[str, NDArray[Any]]:
    """Return the arrays of `top_list` under their names in a checkpoint."""
    return {
        f"{prefix}.snps": top_list["snps"],
        f"{prefix}.n": top_list["n"],
        f"{prefix}.score": top_list["score"],
        f"{prefix}.gain": top_list["gain"],
    }


def _decode_top_list(arrays: Mapping[str, NDArray[Any]], prefix: str) -> _native.Hits:
    return {
        "snps": arrays[f"{prefix}.snps"],
        "n": arrays[f"{prefix}.n"],
        "score": arrays[f"{prefix}.score"],
        "gain": arrays[f"{prefix}.gain"],
    }
