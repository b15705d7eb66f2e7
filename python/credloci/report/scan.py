"""The content of a scan's report."""

from collections.abc import Iterator
from typing import Any

from credloci.data.variant_lists import add_coordinate_columns
from credloci.epistasis import verdicts
from credloci.epistasis.assessment.api import ensure_assessed
from credloci.epistasis.assessment.interaction_map import InteractionMap, finemap_interactions
from credloci.epistasis.display import build_span_table
from credloci.epistasis.inflation import Inflation, compute_reported_inflation
from credloci.epistasis.loci.coordinates import format_located_model
from credloci.epistasis.result import ScanResult
from credloci.output.display import DisplayTable, escape_nonprintable
from credloci.report.page import MAX_TABLE_ROWS, Content, render_figure

_MAX_PLOTTED_GROUPS = 3

type _Row = dict[str, Any]


def build_scan_content(
    hits: ScanResult, interaction_map: InteractionMap | None, min_cell_size: int
) -> Content:
    hits = ensure_assessed(hits)
    if interaction_map is None:
        interaction_map = finemap_interactions(hits)
    findings = hits.findings()
    inflation = compute_reported_inflation(hits)
    if inflation is not None:
        findings.append(f"{inflation.describe()}.")
    tables = list(hits._iter_display_tables(MAX_TABLE_ROWS))
    # The table of groups comes first, if interactions were searched, and goes with the findings.
    finding_tables = [tables.pop(0)] if hits._has_searched_interactions() else []
    if hits.groups.height and "position" in hits.groups:
        finding_tables.append(build_span_table(hits.groups, len(_select_leading_groups(hits))))
    tables += [*interaction_map._iter_display_tables(MAX_TABLE_ROWS), _build_verdict_table(hits)]
    return Content(
        title=hits.describe(),
        notes=[*hits._search.require_data().notes, *hits.notes, *interaction_map.notes],
        findings=findings,
        finding_tables=finding_tables,
        figures=list(_render_scan_figures(hits, inflation, min_cell_size)),
        tables=tables,
        settings=_collect_scan_settings(hits),
        exclusion_tables=[],
    )


def _build_verdict_table(hits: ScanResult) -> DisplayTable:
    present_verdicts = {*hits.models["verdict"], *hits.interactions["verdict"]}
    rows = [
        (verdict, meaning)
        for verdict, meaning in verdicts.DESCRIPTIONS.items()
        if verdict in present_verdicts
    ]
    return DisplayTable.from_rows("What the verdicts mean", ["verdict", "meaning"], rows)


def _render_scan_figures(
    hits: ScanResult, inflation: Inflation | None, min_cell_size: int
) -> Iterator[str]:
    """Yield the effect plots, the QQ plot, the risk grids and the network."""
    from credloci import plot
    from credloci.plot.effects import MAX_EFFECT_ORDER, draw_effect
    from credloci.plot.grid import draw_risk_grid

    data = hits._search.require_data()
    groups = _select_leading_groups(hits)
    best_models = add_coordinate_columns(hits._get_unique_models().head(1), hits._sites).to_dicts()
    effect_models = [group for group in groups if group["order"] <= MAX_EFFECT_ORDER]
    grid_models = {frozenset(model["snps"]): model for model in groups[:1] + best_models}

    def find_margins(snps: list[str]) -> list[set[str]]:
        # Another plot gives the totals by the SNPs that it shares, and the page those of cases.
        others = [{*model["snps"]} for model in groups + best_models]
        margins = [{*snps} & other for other in others if other != {*snps}]
        return margins if data.phenotype is None else [*margins, set()]

    for model in effect_models:
        snps = model["snps"]
        figure = draw_effect(
            data, snps, min_cell_size=min_cell_size, published_margins=find_margins(snps)
        )
        caption = f"{_describe_model(hits, model)} Bars are 95% confidence intervals."
        if min_cell_size > 1:
            caption += f" Points are omitted if {_describe_hidden_cells(min_cell_size)}."
        yield render_figure(figure, caption)
    if inflation is not None:
        caption = (
            "The product term's test in random pairs, under the null model. The band is a "
            "pointwise 95% interval for independent tests; linked markers leave it more often."
        )
        yield render_figure(plot.qq(inflation), caption)
    for model in grid_models.values():
        snps = model["snps"]
        figure = draw_risk_grid(
            data, snps, min_cell_size=min_cell_size, published_margins=find_margins(snps)
        )
        caption = (
            f"{_describe_model(hits, model)} White is the overall value. Pale cells have fewer "
            "than ten samples."
        )
        if min_cell_size > 1:
            caption += f" Grey cells hide the trait: {_describe_hidden_cells(min_cell_size)}."
        yield render_figure(figure, caption)
    if best_models and hits._has_searched_interactions():
        caption = "The first ten models of each list. A line is a pair; a square joins more SNPs."
        yield render_figure(plot.network(hits), caption)


def _select_leading_groups(hits: ScanResult) -> list[_Row]:
    """Return the first significant groups, or else the first group."""
    groups = hits.groups.head(_MAX_PLOTTED_GROUPS).to_dicts()
    significant_groups = [
        group for group in groups if group["p_interaction"] <= verdicts.SIGNIFICANCE_LEVEL
    ]
    return significant_groups or groups[:1]


def _describe_model(hits: ScanResult, model: _Row) -> str:
    text = f"{format_located_model(model)}: {model['verdict']}"
    if model.get("explanation"):
        text += f" ({escape_nonprintable(model['explanation'])})"
    return f"{text}. The strata of `given` are pooled here." if hits._search.given else f"{text}."


def _describe_hidden_cells(min_cell_size: int) -> str:
    return (
        f"they have fewer than {min_cell_size:,} samples, or would reveal such a cell by "
        "subtraction"
    )


def _collect_scan_settings(hits: ScanResult) -> dict[str, object]:
    search = hits._search
    request = search.request
    snp_lists = [request["snps"]]
    if request["partners"] is not None:
        snp_lists.append(request["partners"])
    return {
        "data": search.require_data().summary(),
        "SNPs searched": " against ".join(f"{len(snps):,}" for snps in snp_lists),
        "models scored": [f"{count:,} of order {order}" for order, count in hits.searched.items()],
        "score": search.score,
        "rank_by": search.rank_by,
        "alpha": search.alpha,
        "given": search.given,
        "quantitative": search.trait.scale,
        "covariates of the trait": search.trait.covariates if search.trait.scale else None,
        "size_prior": search.size_prior,
        "top": request["top"],
        "threshold": request["threshold"],
        **(hits._assessment or {}),
    }
