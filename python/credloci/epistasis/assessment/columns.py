"""Adding the columns of `assess` to a result's lists, and updating them after a merge."""

from dataclasses import replace

import numpy as np
import polars as pl

from credloci._utils.frames import flatten_lists, mask_as_null
from credloci._utils.types import Floats, Indices
from credloci.epistasis import verdicts
from credloci.epistasis.ranking import build_result_frame
from credloci.epistasis.result import ScanResult

# The verdicts that depend on `p_fwer`, if the best subset is the full model.
_EFFECT_VERDICTS = (verdicts.MAIN_EFFECT, verdicts.JOINT_EFFECT, verdicts.CONFOUNDED)
# A permutation whose maximum equals a model's evidence, up to rounding error, counts against it.
_TIE_TOLERANCE = 1e-9


def add_assessment_columns(
    hits: ScanResult, columns: list[pl.Series], row_indices: Indices
) -> ScanResult:
    """Return a copy of `hits` with `columns` added to both lists.

    `row_indices` has an index into `columns` for each row of `models`, then of `interactions`.
    """
    model_indices, interaction_indices = np.split(row_indices, [hits.models.height])
    return replace(
        hits,
        models=_set_columns(hits.models, [column[model_indices] for column in columns]),
        interactions=_set_columns(
            hits.interactions, [column[interaction_indices] for column in columns]
        ),
    )


def compute_p_fwer(evidence: Floats, permutation_maxima: Floats) -> Floats:
    """Return max-T p-values: (b + 1) / (N + 1), where b of N maxima reach a model's evidence."""
    lower_counts = np.searchsorted(np.sort(permutation_maxima), evidence - _TIE_TOLERANCE)
    return np.asarray(1 - lower_counts / (1 + len(permutation_maxima))).round(12)


def can_reach_significance(permutation_count: int) -> bool:
    """Return whether the smallest possible `p_fwer` is at most the significance level."""
    return (1 + permutation_count) * verdicts.SIGNIFICANCE_LEVEL >= 1


def update_p_fwer(frame: pl.DataFrame, permutation_maxima: Floats) -> pl.DataFrame:
    """Recompute `p_fwer` from the maxima of all shards, and revise the verdicts that depend on it.

    A shard's maxima cover only its units, so its verdicts can only be too liberal.
    """
    p_fwer = compute_p_fwer(frame["evidence"].to_numpy(), permutation_maxima)
    verdict = frame["verdict"].to_numpy()
    is_revised = np.full(frame.height, False)
    if can_reach_significance(len(permutation_maxima)):
        _, subset_sizes = flatten_lists(frame["best_subset"])
        is_full_model_best = subset_sizes == frame["order"].to_numpy()
        depends_on_p_fwer = is_full_model_best & np.isin(verdict, _EFFECT_VERDICTS)
        is_revised = depends_on_p_fwer & (p_fwer > verdicts.SIGNIFICANCE_LEVEL)
    verdict[is_revised] = verdicts.NOT_SIGNIFICANT
    columns = [pl.Series("p_fwer", p_fwer), pl.Series("verdict", verdict.tolist(), pl.String)]
    # A result of format version 1 has no such column.
    if "explanation" in frame:
        columns.append(mask_as_null(~is_revised, frame["explanation"]))
    return _set_columns(frame, columns)


def _set_columns(frame: pl.DataFrame, columns: list[pl.Series]) -> pl.DataFrame:
    """Return a copy of `frame` in which `columns` replace those of their name or are appended."""
    return build_result_frame({column.name: column for column in [*frame, *columns]}.values())
