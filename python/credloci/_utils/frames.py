"""Frame operations that are safe in a forked child, where polars' thread pools hang.

The package builds and reshapes frames only through these functions and through numpy. They work
on one column at a time, and return a single chunk, because pickling several chunks uses the pool.
An expression of one column and no other operand is safe. `fill_null`, `list.join`, sorting,
row-oriented construction and polars' readers and writers are not.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from credloci._utils.types import Indices


def build_frame(rows: Sequence[Sequence[object]], schema: Mapping[str, Any]) -> pl.DataFrame:
    """Return a frame of `rows`, whose cells are in the order of `schema`."""
    columns = [
        pl.Series(name, [row[column_index] for row in rows], dtype)
        for column_index, (name, dtype) in enumerate(schema.items())
    ]
    return pl.DataFrame(columns)


def build_list_column(
    values: pl.Series, members: NDArray[np.uint32], sizes: NDArray[Any]
) -> pl.Series:
    """Return a column of lists of `values`. List i takes the next `sizes[i]` of `members`."""
    dtype = pl.List(values.dtype)
    lists = pl.Series(values.name, [], dtype)
    offsets = np.cumsum(sizes) - sizes
    # Reshaping is safe, so lists of one size are built together and put in order afterwards.
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        starts = offsets[sizes == size]
        if size == 0:
            lists.append(pl.Series([[]] * len(starts), dtype=dtype))
        else:
            indices = members[(starts[:, None] + np.arange(size)).ravel()]
            lists.append(values[indices].reshape((-1, size)).cast(dtype))
    if (np.diff(sizes) < 0).any():
        return lists[np.argsort(np.argsort(sizes, kind="stable"))]
    return lists.rechunk()


def flatten_lists(lists: pl.Series) -> tuple[pl.Series, Indices]:
    """Return the concatenated elements of a list column, and each list's length."""
    sizes = np.nan_to_num(lists.list.len().to_numpy()).astype(np.intp)
    return lists.explode(empty_as_null=False, keep_nulls=False), sizes


def mask_as_null(is_valid: NDArray[np.bool_], column: pl.Series) -> pl.Series:
    """Return a copy of `column` that is null wherever `is_valid` is false."""
    return column.clone().scatter(np.flatnonzero(~is_valid), None)


def concat_frames(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate frames of one schema vertically."""
    return pl.DataFrame([column.rechunk() for column in reduce(pl.DataFrame.vstack, frames)])


def concat_frames_diagonally(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate frames vertically, with nulls where a frame lacks a column."""
    dtypes = {name: dtype for frame in frames for name, dtype in frame.schema.items()}
    columns = []
    for name, dtype in dtypes.items():
        column = pl.Series(name, [], dtype)
        for frame in frames:
            if name in frame:
                column.append(frame[name])
            else:
                column.append(pl.Series(name, [None], dtype).new_from_index(0, frame.height))
        columns.append(column.rechunk())
    return pl.DataFrame(columns)


def take_rows(frame: pl.DataFrame, rows: NDArray[Any]) -> pl.DataFrame:
    """Return the rows at these indices. Indexing has a quarter of the overhead of `gather`."""
    return pl.DataFrame([column[rows] for column in frame])
