"""The tables in which a scan's result is printed."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from credloci.epistasis import verdicts
from credloci.epistasis.loci.coordinates import format_loci, format_position
from credloci.output.display import DisplayTable, format_model_name, format_table_title

_RANKING_LABELS = {"interaction": "by interaction score", "gain": "by gain"}
# The columns of each table. Those that a frame lacks, or that are all null, are hidden.
_ASSESSED_MODEL_COLUMNS = (
    "snps",
    "n",
    "evidence",
    "gain",
    "p_fwer",
    "p_interaction",
    "posterior",
    "verdict",
)
_INTERACTION_COLUMNS = {
    "interaction": ("n", "interaction_score", "beta", "se", "p_interaction", "verdict"),
    "gain": _ASSESSED_MODEL_COLUMNS[1:],
}


def build_model_table(models: pl.DataFrame, max_rows: int | None, exhaustive: bool) -> DisplayTable:
    qualifier = "" if exhaustive else ", from a search that is not exhaustive"
    columns = _ASSESSED_MODEL_COLUMNS if "verdict" in models else models.columns
    return _build_table(f"Models{qualifier}, by evidence", models, columns, max_rows)


def build_interaction_table(
    interactions: pl.DataFrame, max_rows: int | None, rank_by: str
) -> DisplayTable:
    columns = ["snps", *_INTERACTION_COLUMNS[rank_by]]
    title = f"Interactions, {_RANKING_LABELS[rank_by]}"
    return _build_table(title, interactions, columns, max_rows)


def build_group_table(groups: pl.DataFrame, max_rows: int | None, rank_by: str) -> DisplayTable:
    """Return the table of `ScanResult.groups`."""
    is_grouped = bool((groups["model_count"].to_numpy() > 1).any())
    columns = [*["model_count"] * is_grouped, *_INTERACTION_COLUMNS[rank_by]]
    # Markers' names can be long, so they come last if coordinates identify the row.
    columns = ["loci", *columns, "snps"] if "position" in groups else ["snps", *columns]
    subject = "Interactions grouped by loci" if is_grouped else "Interactions"
    return _build_table(f"{subject}, {_RANKING_LABELS[rank_by]}", groups, columns, max_rows)


def build_span_table(groups: pl.DataFrame, max_rows: int) -> DisplayTable:
    """Return a row for each side of the first of `groups`, which must have coordinates."""
    rows = []
    for number, group in enumerate(groups.head(max_rows).iter_rows(named=True), 1):
        sides = (group[name] for name in ("snps", "chromosome", "position", "start", "end"))
        for snp, chromosome, *positions in zip(*sides, strict=True):
            labels = [None if value is None else format_position(value) for value in positions]
            rows.append((number, chromosome, *labels, snp))
    header = ["group", "chromosome", "position", "start", "end", "snp"]
    return DisplayTable.from_rows("The loci of the leading groups", header, rows)


def _build_table(
    title: str, frame: pl.DataFrame, columns: Sequence[str], max_rows: int | None
) -> DisplayTable:
    rows = (frame if max_rows is None else frame.head(max_rows)).to_dicts()
    header = [name for name in columns if name == "loci" or _has_values(frame, name)]
    cells = [[_get_cell(row, name) for name in header] for row in rows]
    return DisplayTable.from_rows(format_table_title(title, len(rows), frame.height), header, cells)


def _has_values(frame: pl.DataFrame, name: str) -> bool:
    """Return whether the column exists and is not all null. An empty frame shows every column."""
    return name in frame and frame[name].null_count() < max(frame.height, 1)


def _get_cell(row: dict[str, Any], name: str) -> object:
    if name == "loci":
        return format_loci(row["chromosome"], row["position"])
    if name == "verdict" and row[name] == verdicts.PASSENGERS:
        return f"{row[name]} of {format_model_name(row['best_subset'])}"
    if name == "verdict" and row.get("explanation"):
        return f"{row[name]} ({row['explanation']})"
    return row[name]
