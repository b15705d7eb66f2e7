"""Opens a kinship in any format."""

from pathlib import Path
from typing import Any

from credloci import _native
from credloci._utils.columns import is_frame
from credloci.errors import InputError
from credloci.io.kinship import dense, sparse
from credloci.io.tables import read_named_columns

type KinshipTable = dense.KinshipMatrix | sparse.KinshipPairs


def open_kinship(kinship: Any) -> KinshipTable:
    """Open a file, a frame, an array or a sparse matrix. Its values are not validated."""
    table = _open_file(kinship) if isinstance(kinship, Path) else _convert_object(kinship)
    if table.ids is not None and table.ids.length != table.dimension:
        raise InputError(
            f"{table.source} has {table.dimension:,} rows, but {table.ids.source} has "
            f"{table.ids.length:,} samples"
        )
    return table


def _open_file(path: Path) -> KinshipTable:
    name = path.name.lower()
    if name.endswith((".id", ".n.bin")):
        raise InputError(f"{path} has no relationships; pass the matrix that it belongs to")
    if name.endswith(".npy"):
        return dense.open_npy(path)
    if name.endswith(".bin"):
        return dense.open_binary(path)
    if name.removesuffix(".gz").endswith(".grm.sp") or name.endswith(".grm.gz"):
        return sparse.read_gcta_entries(path)
    table = _native.TextTable(path)
    if sparse.is_pair_list(table.names):
        columns = zip(table.names, table.read_columns(), strict=True)
        return sparse.parse_pair_list(str(path), list(columns))
    return dense.open_text(path, table)


def _convert_object(kinship: Any) -> KinshipTable:
    source = "`kinship`"
    if hasattr(kinship, "tocoo"):
        return sparse.convert_sparse_matrix(kinship, source)
    if is_frame(kinship) and sparse.is_pair_list(kinship.columns):
        return sparse.parse_pair_list(source, read_named_columns("kinship", kinship)[1])
    return dense.convert_matrix(kinship, source)
