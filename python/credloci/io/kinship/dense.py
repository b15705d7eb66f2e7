"""Dense kinship matrices: square or triangular, as text or binary."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from credloci import _native
from credloci._utils.parsing import as_float_array
from credloci._utils.types import Indices
from credloci._utils.validation import require_regular_file
from credloci.data.samples import SampleTable
from credloci.errors import InputError, TooLargeError
from credloci.io.errors import build_read_error
from credloci.io.kinship.ids import read_ids, read_optional_ids
from credloci.io.ld.matrices import Matrix, mirror_triangle
from credloci.io.ld.npy import read_npy
from credloci.ld.matrix import reconcile_labels, require_square, split_labelled_frame

# The diagonal that PLINK's triangular .king leaves out.
_SELF_KINSHIP = 0.5
# A first line with one number.
_TRIANGLE_START = re.compile(r"\s*[-+.\deE]+[ \t]*\r?\n")


@dataclass(frozen=True)
class KinshipMatrix:
    """An opened kinship matrix, on any scale."""

    source: str
    dimension: int
    # Returns a new symmetric array, with the rows and columns at the indices, in their order.
    read: Callable[[Indices], Matrix]
    ids: SampleTable | None


def convert_matrix(matrix: object, source: str) -> KinshipMatrix:
    """Open an array, or a frame whose labels are sample IDs."""
    labels = None
    if getattr(matrix, "columns", None) is not None:
        matrix, labels = split_labelled_frame(matrix, source)
    values = as_float_array(source, matrix, "'auto', 'none', a path, or a square matrix of numbers")
    return _open_square(values, source, SampleTable.from_ids(source, labels) if labels else None)


def open_npy(path: Path) -> KinshipMatrix:
    values = read_npy(path, memory_map=True)
    if values.dtype.kind not in "biuf":
        raise InputError(f"{path} must hold numbers, not {values.dtype}")
    return _open_square(values, str(path), read_optional_ids(path))


def open_text(path: Path, table: _native.TextTable) -> KinshipMatrix:
    ids = read_optional_ids(path)
    try:
        values, header, row_labels = table.read_matrix()
    except InputError as error:
        is_readable = table.is_regular_file and not isinstance(error, TooLargeError)
        text = _native.read_text(path) if is_readable else ""
        if not _TRIANGLE_START.match(text):
            raise
        return _parse_triangle(text, path, ids)
    if labels := reconcile_labels(header, row_labels, str(path)):
        ids = SampleTable.from_ids(str(path), labels)
    dimension = math.isqrt(len(values))
    return _open_square(values.reshape(dimension, dimension), str(path), ids)


def open_binary(path: Path) -> KinshipMatrix:
    """Open headerless float32 or float64. The number of IDs tells the type and the shape."""
    require_regular_file(path, "a binary matrix needs random access")
    ids = read_ids(path)
    dimension = ids.length
    triangle_size = math.comb(dimension + (not _is_king(path)), 2)
    try:
        byte_count = path.stat().st_size
        for item_size in (4, 8):
            if byte_count and byte_count / item_size in (dimension**2, triangle_size):
                entries = np.memmap(path, f"<f{item_size}", "r")
                if len(entries) == triangle_size:
                    return _open_triangle(entries, dimension, path, ids)
                return _open_square(entries.reshape(dimension, dimension), str(path), ids)
    except OSError as error:
        raise build_read_error(path, error) from None
    raise InputError(
        f"{path} has {byte_count:,} bytes, which are no square or triangular matrix of the "
        f"{dimension:,} samples in {ids.source}; is it truncated?"
    )


def _is_king(path: Path) -> bool:
    return ".king" in map(str.lower, path.suffixes)


def _parse_triangle(text: str, path: Path, ids: SampleTable | None) -> KinshipMatrix:
    rows: list[Matrix] = []
    for line_number, line in enumerate(text.splitlines(), 1):
        if not (cells := line.split()):
            continue
        try:
            if len(cells) != len(rows) + 1:
                raise ValueError(f"its length is {len(cells):,}, not {len(rows) + 1:,}")
            rows.append(np.array(cells, np.float64))
        except ValueError as error:
            raise InputError(
                f"{path} is neither a square nor a lower triangular matrix: line {line_number}: "
                f"{error}"
            ) from None
    return _open_triangle(np.concatenate(rows), len(rows) + _is_king(path), path, ids)


def _open_triangle(
    entries: Matrix, dimension: int, path: Path, ids: SampleTable | None
) -> KinshipMatrix:
    """Open the concatenated rows of a lower triangle, which has no diagonal in a .king file."""
    has_diagonal = not _is_king(path)

    def read_submatrix(indices: Indices) -> Matrix:
        values = np.empty((len(indices), len(indices)), entries.dtype)
        for row, index in zip(values, indices, strict=True):
            larger, smaller = np.maximum(indices, index), np.minimum(indices, index)
            row_offsets = larger * (larger + (1 if has_diagonal else -1)) // 2
            row[:] = entries.take(row_offsets + smaller, mode="clip")
        if not has_diagonal:
            np.fill_diagonal(values, _SELF_KINSHIP)
        return values

    return KinshipMatrix(str(path), dimension, read_submatrix, ids)


def _open_square(values: Matrix, source: str, ids: SampleTable | None) -> KinshipMatrix:
    require_square(values, source)

    def read_submatrix(indices: Indices) -> Matrix:
        # A matrix with one empty triangle stays triangular only in its own order.
        ascending, ranks = np.unique(indices, return_inverse=True)
        submatrix = values[np.ix_(ascending, ascending)]
        submatrix = submatrix.astype(np.result_type(submatrix, np.float32), copy=False)
        mirror_triangle(submatrix)
        return submatrix if (ascending == indices).all() else submatrix[np.ix_(ranks, ranks)]

    return KinshipMatrix(source, len(values), read_submatrix, ids)
