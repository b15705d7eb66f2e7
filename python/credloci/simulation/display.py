"""Display tables of a study's result."""

from collections.abc import Iterator
from itertools import groupby

import polars as pl

from credloci.output.display import DisplayTable

_MAX_COMPARISON_ROWS = 6


def build_totals_table(title: str, summary: pl.DataFrame, column: str) -> DisplayTable:
    """Pivot `column` to a row for each criterion and a column for each sample size."""
    values_by_criterion: dict[str, list[float]] = {}
    for criterion, value in zip(summary["criterion"], summary[column], strict=True):
        values_by_criterion.setdefault(criterion, []).append(value)
    ranking = sorted(values_by_criterion.items(), key=lambda item: -sum(item[1]))
    rows = [[criterion, *map(round, values), round(sum(values))] for criterion, values in ranking]
    header = ["criterion", *_format_size_headers(summary), "total"]
    return DisplayTable.from_rows(title, header, rows)


def iter_comparison_table(comparisons: pl.DataFrame, subset: str) -> Iterator[DisplayTable]:
    """Yield the table of McNemar's tests on `subset`, or nothing if there is only one criterion."""
    tests = [row for row in comparisons.iter_rows(named=True) if row["models"] == subset]
    if not tests:
        return
    best_criterion = tests[0]["best"]
    header = ["criterion", f"only {best_criterion}", "only it", "p"]
    rows = [
        (test["criterion"], test["only_best"], test["only_criterion"], test["p"])
        for test in tests[:_MAX_COMPARISON_ROWS]
    ]
    yield DisplayTable.from_rows(f"McNemar's test against {best_criterion}", header, rows)


def build_power_table(criterion: str, power: pl.DataFrame) -> DisplayTable:
    """Pivot a criterion's power to a row for each heritability and a column for each size."""
    estimates = [row for row in power.iter_rows(named=True) if row["criterion"] == criterion]
    rows = []
    for heritability, group in groupby(estimates, key=lambda row: row["heritability"]):
        cells = [f"{row['power']:.2f} ({row['low']:.2f}-{row['high']:.2f})" for row in group]
        rows.append([f"{heritability:g}", *cells])
    header = ["heritability", *_format_size_headers(power)]
    return DisplayTable.from_rows(f"Power of {criterion} (95% interval)", header, rows)


def _format_size_headers(frame: pl.DataFrame) -> list[str]:
    return [f"n={size}" for size in dict.fromkeys(frame["n"])]
