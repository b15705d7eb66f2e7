"""Storage formats of a correlation matrix: dense, sparse and packed triangular."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.types import Indices
from credloci._utils.validation import check_variant_limit, require_regular_file
from credloci.errors import InputError
from credloci.io.errors import build_read_error
from credloci.io.ld.npy import read_npy, read_npz
from credloci.ld.matrix import as_ld, reconcile_labels, require_square

type Matrix = NDArray[Any]

_BLOCK_ROW_COUNT = 512
_PLINK1_MATRIX_PATH = re.compile(r"(?P<prefix>.+)\.ld(\.gz|\.bin)?")


@dataclass(frozen=True)
class MatrixSource:
    """An opened square matrix."""

    path: Path
    dimension: int
    # Returns the principal submatrix at ascending indices, or the full matrix for None.
    read: Callable[[Indices | None], Matrix]
    names: list[str] | None = None

    @property
    def is_from_plink2(self) -> bool:
        return ".vcor1" in self.path.name.lower()

    @property
    def plink1_prefix(self) -> str | None:
        """The path without its suffix, if that is one that PLINK 1.9 writes."""
        match = _PLINK1_MATRIX_PATH.fullmatch(str(self.path))
        return match and match["prefix"]


def open_matrix(path: Path, memory_map: bool) -> MatrixSource:
    """Open a matrix by its file name. `memory_map` suits reading only a part of a .npy file."""
    name = path.name.lower()
    if ".vcor2" in name:
        raise InputError(
            f"{path} holds r squared, which has no signs; run PLINK 2 with `--r-unphased`"
        )
    if name.endswith(".bcor"):
        raise InputError(
            f"{path}: .bcor cannot be read; convert it with LDstore's `--bcor-to-text`"
        )
    if name.endswith(".npy"):
        return _open_dense(read_npy(path, memory_map=memory_map), path)
    if name.endswith(".npz"):
        return _open_npz(path)
    if name.endswith(".bin"):
        return _open_plink_binary(path)
    return _open_text(path)


def _open_text(path: Path) -> MatrixSource:
    table = _native.TextTable(path)
    if {"SNP_A", "ID_A"} & set(table.names):
        has_r_squared = any(name.endswith("R2") for name in table.names)
        contents = "r squared" if has_r_squared else "only some pairs"
        raise InputError(
            f"{path} is PLINK's list of pairs, which holds {contents}; write a matrix with "
            "PLINK 1.9's `--r square`, or give the genotypes themselves"
        )
    values, header, row_labels = table.read_matrix()
    dimension = math.isqrt(len(values))
    return _open_dense(
        values.reshape(dimension, dimension), path, reconcile_labels(header, row_labels, str(path))
    )


def _open_dense(values: Matrix, path: Path, names: list[str] | None = None) -> MatrixSource:
    require_square(values, path)

    def read_submatrix(indices: Indices | None) -> Matrix:
        submatrix = values if indices is None else values[np.ix_(indices, indices)]
        if not submatrix.flags.writeable:
            submatrix = np.array(submatrix)
        return _fill_empty_triangle(as_ld(submatrix, str(path)).values)

    return MatrixSource(path, len(values), read_submatrix, names)


def _is_lower_triangular(matrix: Matrix) -> bool:
    """Return whether every entry above the diagonal is 0 or NaN."""
    return not any(np.nan_to_num(row[i + 1 :]).any() for i, row in enumerate(matrix))


def mirror_triangle(values: Matrix) -> bool:
    """Symmetrise a triangular matrix in place. Return False if `values` is not triangular."""
    if _is_lower_triangular(values):
        lower = values
    elif _is_lower_triangular(values.T):
        lower = values.T
    else:
        return False
    for start in range(0, len(lower), _BLOCK_ROW_COUNT):
        block = slice(start, start + _BLOCK_ROW_COUNT)
        tail = slice(start + _BLOCK_ROW_COUNT, None)
        lower[block, tail] = lower[tail, block].T
        lower[block, block] = np.tril(lower[block, block]) + np.tril(lower[block, block], -1).T
    return True


def _fill_empty_triangle(values: Matrix) -> Matrix:
    """Symmetrise, in place, a triangular matrix as PLINK's `square0` and PolyFun write it.

    PolyFun also halves the diagonal, so that R is the matrix plus its transpose.
    """
    if mirror_triangle(values):
        diagonal = values.diagonal()
        if np.allclose(diagonal[np.nan_to_num(diagonal) != 0], 0.5, atol=0.005):
            np.fill_diagonal(values, 2 * diagonal)
    return values


def _open_npz(path: Path) -> MatrixSource:
    arrays = read_npz(path)
    if "data" in arrays and "shape" in arrays:
        return _open_sparse(arrays, path)
    square_arrays = [
        array for array in arrays.values() if array.ndim == 2 and array.shape[0] == array.shape[1]
    ]
    if len(square_arrays) != 1:
        raise InputError(f"{path} must hold one square matrix, not {len(square_arrays)}")
    return _open_dense(square_arrays[0], path)


def _open_sparse(arrays: dict[str, Matrix], path: Path) -> MatrixSource:
    """Open the arrays of `scipy.sparse.save_npz`. By symmetry, CSC can be read as CSR."""
    coordinates: Matrix | tuple[Matrix, Matrix]
    try:
        dimension = int(arrays["shape"][0])
        entries = arrays["data"]
        if "indptr" in arrays:
            row_indices = np.repeat(np.arange(dimension), np.diff(arrays["indptr"]))
            coordinates = row_indices, arrays["indices"]
        elif "coords" in arrays:
            coordinates = arrays["coords"]
        else:
            coordinates = arrays["row"], arrays["col"]
        if (
            not all(axis.shape == entries.shape and axis.dtype.kind in "iu" for axis in coordinates)
            or arrays["shape"][1] != dimension
            or np.min(coordinates) < 0
            or np.max(coordinates) >= dimension
        ):
            raise ValueError("its indices, `data` and `shape` are inconsistent")
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a square COO, CSR or CSC matrix: {error}") from None

    def read_submatrix(indices: Indices | None) -> Matrix:
        indices = _resolve_indices(indices, dimension, path)
        size = len(indices)
        # Entries outside the submatrix are written to one extra row and column, then discarded.
        output_indices = np.full(dimension, size, np.int32)
        output_indices[indices] = np.arange(size)
        padded_size = size + 1 if size < dimension else size
        values = np.zeros((padded_size, padded_size), np.result_type(entries, np.float32))
        flat_indices = output_indices.take(coordinates[0]).astype(np.intp)
        flat_indices *= padded_size
        column_indices = output_indices.take(coordinates[1])
        flat_indices += column_indices
        # As in SciPy, entries with the same coordinates are summed.
        np.add.at(values.reshape(-1), flat_indices, entries.astype(values.dtype, copy=False))
        return _fill_empty_triangle(np.ascontiguousarray(values[:size, :size]))

    return MatrixSource(path, dimension, read_submatrix)


def _resolve_indices(indices: Indices | None, dimension: int, path: Path) -> Indices:
    """Return `indices` or, for None, every index of a matrix that is small enough to expand."""
    if indices is not None:
        return indices
    check_variant_limit(dimension, path)
    return np.arange(dimension)


def _open_plink_binary(path: Path) -> MatrixSource:
    """Open a headerless file of float64 or float32, which is square or lower triangular.

    Only the correct interpretation has a unit diagonal.
    """
    require_regular_file(path, "a binary matrix needs random access")
    try:
        byte_count = path.stat().st_size
        candidates = [
            np.memmap(path, f"<f{item_size}", "r")
            for item_size in (8, 4)
            if byte_count and byte_count % item_size == 0
        ]
    except OSError as error:
        raise build_read_error(path, error) from None
    for entries in candidates:
        dimension = math.isqrt(len(entries))
        if dimension**2 == len(entries) and _is_unit_diagonal(entries[:: dimension + 1]):
            return _open_dense(entries.reshape(dimension, dimension), path)
        row_lengths = np.arange(1, math.isqrt(2 * len(entries)) + 1)
        row_ends = np.cumsum(row_lengths)
        if row_ends[-1] == len(entries) and _is_unit_diagonal(entries[row_ends - 1]):
            return _open_packed_triangle(entries, row_ends - row_lengths, path)
    raise InputError(
        f"{path} is not a binary matrix of r: its {byte_count:,} bytes form no square or "
        "triangular matrix with 1s on its diagonal; is it truncated?"
    )


def _is_unit_diagonal(diagonal: Matrix) -> bool:
    """Return whether some entries are about 1, and the others (monomorphic variants) 0 or NaN."""
    with np.errstate(all="ignore"):
        is_one = np.abs(diagonal - 1) < 0.01
    return bool(is_one.any() and (is_one | np.isnan(diagonal) | (diagonal == 0)).all())


def _open_packed_triangle(entries: Matrix, row_offsets: Indices, path: Path) -> MatrixSource:
    def read_submatrix(indices: Indices | None) -> Matrix:
        indices = _resolve_indices(indices, len(row_offsets), path)
        values = np.zeros((len(indices), len(indices)), entries.dtype)
        for i, row_index in enumerate(indices):
            values[i, : i + 1] = entries[row_offsets[row_index] + indices[: i + 1]]
        return _fill_empty_triangle(values)

    return MatrixSource(path, len(row_offsets), read_submatrix)
