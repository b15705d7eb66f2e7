"""The power curves of a study."""

import math
from itertools import cycle
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from credloci._utils.logging import format_truncated_list
from credloci._utils.validation import Names, validate_criteria
from credloci.errors import InputError
from credloci.plot.figure import Plot
from credloci.plot.style import (
    COLOURS,
    LEGEND_COLUMN_COUNT,
    MARKERS,
    LegendEntry,
    add_legend,
    format_label,
    hide_top_right_spines,
)
from credloci.plot.validation import require_result
from credloci.simulation.result import StudyResult

_DEFAULT_CRITERION_COUNT = 4
_MAX_PANELS_PER_ROW = 4
_MAX_PANEL_COUNT = 24


class _PowerEstimate(NamedTuple):
    sample_size: int
    power: float
    lower_error: float
    upper_error: float


type _CurvesByCriterion = dict[str, list[_PowerEstimate]]


def power(study: StudyResult, criteria: Names | None = None) -> Figure:
    """Plot power against sample size, with 95% confidence intervals.

    Args:
        study: The result of `study`.
        criteria: The criteria to plot. By default, the four that were correct most often.

    Returns:
        A figure with a panel for each nominal heritability, in increasing order.

    Raises:
        InputError: `study` is not a `StudyResult`, lacks one of `criteria`, or has more than 24
            heritabilities.

    >>> import credloci as cl
    >>> study = cl.study(cl.pure_models([0.1], [0.4], each=1), replicates=5)
    >>> cl.plot.power(study, ["bdeu15", "mdr"]).axes[0].get_title()
    'heritability 0.1'
    """
    study = require_result(study, StudyResult, "study")
    criterion_names = _select_criteria(study, criteria)
    curves = _group_curves_by_heritability(study)
    panel_count = len(curves)
    if panel_count > _MAX_PANEL_COUNT:
        raise InputError(
            f"the study has {panel_count} heritabilities, and at most {_MAX_PANEL_COUNT} fit a plot"
        )
    sample_sizes = sorted(set(study.power["n"]))

    row_count = math.ceil(panel_count / _MAX_PANELS_PER_ROW)
    column_count = math.ceil(panel_count / row_count)
    legend_height = 0.2 * (len(criterion_names) // LEGEND_COLUMN_COUNT)
    figure = Plot(max(0.6 + 2.4 * column_count, 5), 1 + 2.2 * row_count + legend_height)
    for index, heritability in enumerate(sorted(curves)):
        axes = figure.add_subplot(row_count, column_count, index + 1)
        # Every panel gives the same legend entries.
        legend_entries = _draw_curves(axes, curves[heritability], criterion_names)
        _format_panel(axes, heritability, sample_sizes)
        if index % column_count == 0:
            axes.set_ylabel("power")
        has_panel_below = index + column_count < panel_count
        if not has_panel_below:
            axes.set_xlabel("samples")
    add_legend(figure, legend_entries)
    return figure


def _select_criteria(study: StudyResult, criteria: Names | None) -> list[str]:
    ranked_names = list(dict.fromkeys(study.summary["criterion"]))
    if criteria is None:
        return ranked_names[:_DEFAULT_CRITERION_COUNT]
    names = validate_criteria(criteria)
    if missing_names := [name for name in names if name not in ranked_names]:
        raise InputError(
            f"the study has no {format_truncated_list(missing_names)}; "
            f"it has {format_truncated_list(ranked_names, 30)}"
        )
    return names


def _group_curves_by_heritability(study: StudyResult) -> dict[float, _CurvesByCriterion]:
    curves: dict[float, _CurvesByCriterion] = {}
    for row in study.power.iter_rows(named=True):
        estimate = _PowerEstimate(
            sample_size=row["n"],
            power=row["power"],
            lower_error=row["power"] - row["low"],
            upper_error=row["high"] - row["power"],
        )
        curves.setdefault(row["heritability"], {}).setdefault(row["criterion"], []).append(estimate)
    return curves


def _draw_curves(axes: Axes, curves: _CurvesByCriterion, criteria: list[str]) -> list[LegendEntry]:
    legend_entries: list[LegendEntry] = []
    for criterion, colour, marker in zip(criteria, cycle(COLOURS), cycle(MARKERS)):
        sizes, powers, lower_errors, upper_errors = zip(*sorted(curves[criterion]), strict=True)
        error_bars = axes.errorbar(
            sizes,
            powers,
            yerr=[lower_errors, upper_errors],
            color=colour,
            marker=marker,
            markersize=4,
            linewidth=1.2,
            elinewidth=0.7,
        )
        legend_entries.append((error_bars.lines[0], format_label(criterion)))
    return legend_entries


def _format_panel(axes: Axes, heritability: float, sample_sizes: list[int]) -> None:
    axes.set(title=f"heritability {heritability:g}", xscale="log", ylim=(-0.04, 1.04))
    rotation = 45 if len(sample_sizes) > 4 else 0
    axes.set_xticks(sample_sizes, [f"{size:,}" for size in sample_sizes], rotation=rotation)
    axes.minorticks_off()
    axes.grid(axis="y", linewidth=0.4)
    hide_top_right_spines(axes)
