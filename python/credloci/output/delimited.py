"""A frame as delimited text, identical to the output of Python's `csv` module.

polars' own writer is not fork-safe, and `csv` takes several times as long as this.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from credloci._utils.frames import flatten_lists

_BLOCK_ROW_COUNT = 10_000
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


def iter_text_blocks(frame: pl.DataFrame, separator: str) -> Iterator[str]:
    """Yield the header, and then blocks of rows. A list becomes one comma-separated cell."""
    yield _join_rows([_quote_cells([name], separator) for name in frame.columns], separator)
    for start in range(0, frame.height, _BLOCK_ROW_COUNT):
        block = frame.slice(start, _BLOCK_ROW_COUNT)
        yield _join_rows(
            [_format_cells(column.rechunk(), separator) for column in block], separator
        )


def _join_rows(columns: list[list[str]], separator: str) -> str:
    if len(columns) == 1:
        # Readers skip a blank line.
        columns = [[cell or '""' for cell in columns[0]]]
    return "\n".join(map(separator.join, zip(*columns, strict=True))) + "\n"


def _format_cells(column: pl.Series, separator: str) -> list[str]:
    if column.dtype.is_numeric():
        return _cast_to_text(column).to_list()
    if isinstance(column.dtype, pl.Array):
        column = column.cast(pl.List(column.dtype.inner))
    cells = _join_lists(column) if column.dtype == pl.List else _cast_to_text(column).to_list()
    # A spreadsheet would run a name such as "=1+1" as a formula.
    if any(map("".join(cells).__contains__, _FORMULA_PREFIXES)):
        cells = [f"'{cell}" if cell.startswith(_FORMULA_PREFIXES) else cell for cell in cells]
    return _quote_cells(cells, separator)


def _quote_cells(cells: list[str], separator: str) -> list[str]:
    if not any(map("".join(cells).__contains__, f'{separator}"\n\r')):
        return cells
    return [
        '"' + cell.replace('"', '""') + '"'
        if separator in cell or '"' in cell or "\n" in cell or "\r" in cell
        else cell
        for cell in cells
    ]


def _join_lists(lists: pl.Series) -> list[str]:
    members, sizes = flatten_lists(lists)
    elements = _cast_to_text(members)
    text: str = elements.str.join(",").item() + ","
    ends = np.cumulative_sum(elements.str.len_chars().to_numpy() + 1, include_initial=True)
    offsets = ends[np.cumulative_sum(sizes, include_initial=True)].tolist()
    return [text[start:end][:-1] for start, end in pairwise(offsets)]


def _cast_to_text(column: pl.Series) -> pl.Series:
    """Format each value as `str` does, and a null as ""."""
    if column.dtype.is_float():
        column = column.cast(pl.Float64)
        values = column.to_numpy()
        text = column.cast(pl.String)
        # polars writes 1e-7, 0.00001 and NaN, for Python's 1e-07, 1e-05 and nan.
        differs = np.isnan(values) | ((np.abs(values) >= 1e-9) & (np.abs(values) < 1e-4))
        rows = np.flatnonzero(differs & column.is_not_null().to_numpy())
        text.scatter(rows, pl.Series(list(map(repr, values[rows].tolist())), dtype=pl.String))
    elif column.dtype.is_integer() or column.dtype == pl.String:
        text = column.cast(pl.String)
    else:
        cells = [None if value is None else str(value) for value in column.to_list()]
        text = pl.Series(cells, dtype=pl.String)
    return text.scatter(np.flatnonzero(text.is_null()), "") if text.has_nulls() else text
