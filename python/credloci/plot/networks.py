"""The network of the SNPs in a scan's top models."""

import math
from collections import Counter
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from credloci._utils.types import Floats
from credloci._utils.validation import validate_positive_int
from credloci.epistasis import verdicts
from credloci.epistasis.assessment.api import ensure_assessed
from credloci.epistasis.result import ScanResult, require_merged, require_scan_result
from credloci.errors import InputError, TooLargeError
from credloci.plot.figure import Plot
from credloci.plot.style import COLOURS, GREY, LITERAL_TEXT, LegendEntry, add_legend, format_label

_MAX_TOP = 100
_NOT_ASSESSED = "not assessed"
# In drawing order, so that the most important verdicts are on top.
_EDGE_STYLES: dict[str, dict[str, Any]] = {
    _NOT_ASSESSED: {"color": GREY, "linewidth": 1.5},
    verdicts.NOT_SIGNIFICANT: {"color": GREY, "linewidth": 0.8, "linestyle": ":"},
    verdicts.CONFOUNDED: {"color": GREY, "linewidth": 0.8, "linestyle": "--"},
    verdicts.PASSENGERS: {"color": GREY, "linewidth": 0.8},
    verdicts.JOINT_EFFECT: {"color": COLOURS[2], "linewidth": 1.5},
    verdicts.ANCESTRY: {"color": COLOURS[5], "linewidth": 2, "linestyle": ":"},
    verdicts.NEARBY_VARIANT: {"color": COLOURS[4], "linewidth": 2, "linestyle": ":"},
    verdicts.SCALE_DEPENDENT: {"color": COLOURS[3], "linewidth": 2, "linestyle": "--"},
    verdicts.CLOSE_SNPS: {"color": COLOURS[4], "linewidth": 2, "linestyle": "--"},
    verdicts.INTERACTION: {"color": COLOURS[0], "linewidth": 3},
}
_NODE_STYLE: dict[str, Any] = {"marker": "o", "linestyle": "", "markersize": 8, "color": COLOURS[1]}

type _Model = tuple[str, ...]


def network(hits: ScanResult, top: int = 10) -> Figure:
    """Plot a scan's top models as a network of SNPs.

    A pair is an edge, and a larger model is a small square joined to each of its SNPs. Edges are
    coloured by verdict, and a SNP with a main effect is filled.

    Args:
        hits: The result of a search. If it has its genotypes but no verdicts, it is assessed
            first, with no permutations.
        top: The number of models to take from `hits.models` and from `hits.interactions`.

    Returns:
        A figure with the SNPs on a circle.

    Raises:
        InputError: `hits` is not a `ScanResult`, is an unmerged shard or has no models, or `top`
            is not a positive integer.
        TooLargeError: `top` is above 100.

    >>> import credloci as cl
    >>> figure = cl.plot.network(cl.scan(cl.example_cohort()), top=1)
    >>> sorted(text.get_text() for text in figure.axes[0].texts)
    ['left', 'right', 'strong']
    """
    hits = require_merged(require_scan_result(hits))
    # A result that was read from a file has no genotypes, so it cannot be assessed here.
    if hits._search.data is not None:
        hits = ensure_assessed(hits)
    if validate_positive_int("top", top) > _MAX_TOP:
        raise TooLargeError(f"a network shows at most {_MAX_TOP} models of each list, not {top}")
    verdict_by_model = _select_top_models(hits, top)
    if not verdict_by_model:
        raise InputError("the scan kept no model to draw")
    snps = _order_snps(list(verdict_by_model))
    # Clockwise from the top of the unit circle.
    angles = np.pi / 2 - 2 * np.pi * (np.arange(len(snps)) + 0.5) / len(snps)
    coordinates = dict(zip(snps, np.c_[np.cos(angles), np.sin(angles)], strict=True))

    # Both are in inches. The margin holds the labels.
    radius = max(1.7, 0.03 * len(snps))
    margin = 0.25 + 0.085 * max(len(format_label(snp)) for snp in snps)
    diameter = 2 * (radius + margin)
    figure = Plot(max(diameter, 5.6), diameter + 0.4)
    axes = figure.subplots()
    legend_entries = _draw_edges(axes, verdict_by_model, coordinates)
    legend_entries += _draw_nodes(axes, coordinates, _find_main_effect_snps(hits))
    _label_nodes(axes, coordinates, angles, radius)
    limit = 1 + margin / radius
    axes.set(xlim=(-limit, limit), ylim=(-limit, limit), aspect="equal")
    axes.set_axis_off()
    add_legend(figure, reversed(legend_entries))
    return figure


def _select_top_models(hits: ScanResult, top: int) -> dict[_Model, str]:
    """Return the verdict of each of the first `top` models of both lists."""
    return {
        tuple(row["snps"]): row.get("verdict", _NOT_ASSESSED)
        for frame in (hits.interactions, hits.models)
        for row in frame.head(top).iter_rows(named=True)
    }


def _find_main_effect_snps(hits: ScanResult) -> set[str]:
    if not hits.is_assessed:
        return set()
    return {
        subset[0]
        for frame in hits._get_top_lists()
        for subset, verdict in zip(frame["best_subset"].to_list(), frame["verdict"], strict=True)
        if len(subset) == 1 and verdict in (verdicts.MAIN_EFFECT, verdicts.PASSENGERS)
    }


def _order_snps(models: list[_Model]) -> list[str]:
    """Order the SNPs so that those in a model are close, with a hub amid its neighbours."""
    ordered_snps: list[str] = []
    for hub, _ in Counter(chain.from_iterable(models)).most_common():
        neighbours = dict.fromkeys(chain.from_iterable(model for model in models if hub in model))
        new_snps = [snp for snp in neighbours if snp not in ordered_snps and snp != hub]
        if hub not in ordered_snps:
            new_snps.insert(math.ceil(len(new_snps) / 2), hub)
        ordered_snps += new_snps
    return ordered_snps


def _draw_edges(
    axes: Axes, verdict_by_model: dict[_Model, str], coordinates: dict[str, Floats]
) -> list[LegendEntry]:
    legend_entries: list[LegendEntry] = []
    for verdict, style in _EDGE_STYLES.items():
        models = [
            model
            for model, model_verdict in verdict_by_model.items()
            if model_verdict == verdict and len(model) > 1
        ]
        for model in models:
            endpoints = np.array([coordinates[snp] for snp in model])
            if len(model) == 2:
                axes.plot(*_compute_arc(endpoints).T, **style)
            else:
                axes.plot(*_compute_spokes(endpoints).T, **style)
                axes.plot(*_compute_junction(endpoints), "s", color=style["color"], markersize=4)
        if models:
            legend_entries.append((Line2D([], [], **style), verdict))
    return legend_entries


def _compute_junction(endpoints: Floats) -> Floats:
    """Return the centroid of `endpoints`, moved towards the centre of the circle."""
    return np.asarray(0.6 * endpoints.mean(axis=0))


def _compute_spokes(endpoints: Floats) -> Floats:
    """Return a segment from the junction to each endpoint. A row of NaN separates the segments."""
    junction = _compute_junction(endpoints)
    separator = [np.nan, np.nan]
    return np.array([point for endpoint in endpoints for point in (junction, endpoint, separator)])


def _compute_arc(endpoints: Floats) -> Floats:
    """Return a quadratic Bézier curve between two endpoints that bends towards the centre."""
    start, end = endpoints
    junction = _compute_junction(endpoints)
    t = np.linspace(0, 1, 30)[:, None]
    return np.asarray((1 - t) ** 2 * start + 2 * t * (1 - t) * 0.6 * junction + t**2 * end)


def _draw_nodes(
    axes: Axes, coordinates: dict[str, Floats], main_effect_snps: set[str]
) -> list[LegendEntry]:
    for snp, point in coordinates.items():
        fill_colour = None if snp in main_effect_snps else "white"
        axes.plot(*point, **_NODE_STYLE, markerfacecolor=fill_colour)
    if main_effect_snps.isdisjoint(coordinates):
        return []
    return [(Line2D([], [], **_NODE_STYLE), verdicts.MAIN_EFFECT)]


def _label_nodes(axes: Axes, coordinates: dict[str, Floats], angles: Floats, radius: float) -> None:
    """Write the names radially outside the circle, flipped on its left half to stay upright."""
    for (snp, point), degrees in zip(coordinates.items(), np.degrees(angles), strict=True):
        is_on_left = point[0] < 0
        x, y = point * (1 + 0.12 / radius)
        axes.text(
            x,
            y,
            format_label(snp),
            ha="right" if is_on_left else "left",
            va="center",
            size=9,
            rotation=degrees + 180 if is_on_left else degrees,
            rotation_mode="anchor",
            **LITERAL_TEXT,
        )
