"""Lists of related pairs: those of KING and PLINK, and GCTA's sparse and text matrices."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from credloci import _native
from credloci._utils.columns import Column
from credloci._utils.logging import format_truncated_list
from credloci._utils.types import Floats, Indices
from credloci.data.samples import SampleTable
from credloci.errors import InputError
from credloci.io.kinship.ids import read_ids

_ID_COLUMNS = (("IID1", "IID2"), ("ID1", "ID2"))
# The value of a sample with itself, in each column of values.
_DIAGONAL_BY_COLUMN = {"KINSHIP": 0.5, "KIN": 0.5, "PIHAT": 1.0, "RELATIONSHIP": 1.0}


@dataclass(frozen=True)
class KinshipPairs:
    """The nonzero entries of a symmetric matrix. An entry may be in either triangle, or both."""

    source: str
    dimension: int
    pairs: Indices  # (entries, 2)
    values: Floats
    ids: SampleTable | None
    # The diagonal of a list of relatives, from which a sample with none is absent. None for a
    # matrix, which has every sample and its diagonal.
    implicit_diagonal: float | None = None


def convert_sparse_matrix(matrix: Any, source: str) -> KinshipPairs:
    """Open a SciPy sparse matrix."""
    entries = matrix.tocoo()
    if entries.shape != (entries.shape[0],) * 2:
        raise InputError(f"{source} must be square, not of shape {entries.shape}")
    pairs = np.column_stack([entries.row, entries.col]).astype(np.intp)
    return KinshipPairs(source, entries.shape[0], pairs, entries.data.astype(np.float64), None)


def read_gcta_entries(path: Path) -> KinshipPairs:
    """Read .grm.sp (row, column and value, from 0) or .grm.gz (also a SNP count, and from 1)."""
    text = _native.read_text(path)
    ids = read_ids(path)
    if not text.strip():
        raise InputError(f"{path} is empty")
    try:
        entries = np.loadtxt(io.StringIO(text), ndmin=2)
    except ValueError as error:
        raise InputError(f"{path} is not GCTA's list of indices and values: {error}") from None
    indices = entries[:, :2] - (entries.shape[1] == 4)
    if entries.shape[1] not in (3, 4) or not np.isin(indices, np.arange(ids.length)).all():
        raise InputError(
            f"each line of {path} must have two indices of the {ids.length:,} samples in "
            f"{ids.source}, and then their relationship"
        )
    return KinshipPairs(str(path), ids.length, indices.astype(np.intp), entries[:, -1], ids)


def is_pair_list(column_names: Sequence[object]) -> bool:
    """Whether a header has two columns of IDs. A matrix's own IDs may be ID1, ID2, ID3 ..."""
    names = set(map(_normalise_name, column_names))
    return any(names.issuperset(pair) for pair in _ID_COLUMNS) and not names & {"ID3", "IID3"}


def parse_pair_list(source: str, named_columns: list[tuple[str, Column]]) -> KinshipPairs:
    """Parse KING's .kin and .kin0, PLINK's .kin0 and .genome, or a table like them."""
    columns = {_normalise_name(name): column for name, column in named_columns}
    value_name = next((name for name in _DIAGONAL_BY_COLUMN if name in columns), None)
    if value_name is None:
        raise InputError(
            f"{source} lists pairs of samples, but has no column KINSHIP, PI_HAT or RELATIONSHIP "
            f"among {format_truncated_list([name for name, _ in named_columns])}"
        )
    first_name, second_name = next(pair for pair in _ID_COLUMNS if columns.keys() >= set(pair))
    individuals = columns[first_name].to_list() + columns[second_name].to_list()
    family_names = ("FID1", "FID2") if columns.keys() >= {"FID1", "FID2"} else ("FID", "FID")
    families = ["0"] * len(individuals)
    if family_names[0] in columns:
        families = [family for name in family_names for family in columns[name].to_list()]

    index_by_id: dict[tuple[str, str], int] = {}
    indices = [
        index_by_id.setdefault(key, len(index_by_id))
        for key in zip(families, individuals, strict=True)
    ]
    ids = SampleTable.from_ids(
        source, [iid for _, iid in index_by_id], [fid for fid, _ in index_by_id]
    )
    values, _ = columns[value_name].numbers()
    pairs = np.array(indices, np.intp).reshape(2, -1).T
    return KinshipPairs(source, ids.length, pairs, values, ids, _DIAGONAL_BY_COLUMN[value_name])


def _normalise_name(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)).upper()
