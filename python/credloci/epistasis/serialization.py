"""Reading a scan's result, or a shard of one, from Parquet."""

from os import PathLike

import polars as pl

from credloci._utils.forking import require_parquet_support
from credloci._utils.validation import as_path, require_regular_file
from credloci.data.dataset import Dataset
from credloci.epistasis.header import (
    CHECKSUM_KEY,
    HEADER_KEY,
    ScanHeader,
    compute_checksum,
    parse_header,
)
from credloci.epistasis.ranking import INTERACTION_COLUMNS
from credloci.epistasis.result import ScanResult, require_scan_result
from credloci.errors import InputError
from credloci.output.headers import translate_read_errors

_PARQUET_MAGIC = b"PAR1"
# The columns that `ScanResult.to_frame` adds to those of the two lists.
_DERIVED_COLUMNS = ("list", "chromosome", "position", "exhaustive")


def read_scan(path: str | PathLike[str], data: Dataset | None = None) -> ScanResult:
    """Read a result or a shard that `hits.write` or `--out` saved as .parquet.

    Args:
        path: The .parquet file.
        data: The data set that was scanned. The file holds no genotypes, so `assess`,
            `finemap_interactions` and reports need it.

    Returns:
        The result as it was saved, with its assessment if it had one.

    Raises:
        InputError: The file cannot be read, is corrupt, is not a saved scan or has a newer format
            version, or `data` is not the data set that was scanned.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> import credloci as cl
    >>> hits = cl.scan(cl.example_cohort(), snps=["left", "right"], top=1)
    >>> with TemporaryDirectory() as directory:
    ...     hits.write(Path(directory, "hits.parquet"))
    ...     cl.read_scan(Path(directory, "hits.parquet")).models.equals(hits.models)
    True
    """
    path = as_path("path", path)
    require_parquet_support(f"read {path}")
    require_regular_file(path, "Parquet is read from its end")
    with translate_read_errors(path, "copy it or make it again"), path.open("rb") as file:
        # A prefix of the magic number is a truncated Parquet file, which polars then reports.
        is_parquet = _PARQUET_MAGIC.startswith(file.read(len(_PARQUET_MAGIC)))
        metadata = pl.read_parquet_metadata(file) if is_parquet else {}
        if HEADER_KEY not in metadata:
            raise InputError(
                f"{path} is not a saved scan: only an unmodified .parquet file that a scan wrote "
                "holds its settings"
            )
        stored_header = parse_header(metadata[HEADER_KEY], path)
        file.seek(0)
        table = pl.read_parquet(file)
        if compute_checksum(metadata[HEADER_KEY], table) != metadata[CHECKSUM_KEY]:
            raise ValueError("its checksum does not match")
        hits = _build_result(ScanHeader.from_json(stored_header), table)
    try:
        return require_scan_result(hits, data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _build_result(header: ScanHeader, table: pl.DataFrame) -> ScanResult:
    lists = table.drop(_DERIVED_COLUMNS, strict=False)
    # Only `assess` gives `models` its effect sizes.
    absent_columns = INTERACTION_COLUMNS if header.assessment is None else ("interaction_score",)
    return ScanResult(
        models=lists.drop(absent_columns, strict=False).filter(table["list"] == "models").rechunk(),
        interactions=lists.filter(table["list"] == "interactions").rechunk(),
        exhaustive=header.exhaustive,
        searched=header.searched,
        unscored=header.unscored,
        notes=header.notes,
        _sites=header.sites,
        _snp_indices=header.snp_indices,
        _search=header.search,
        _assessment=header.assessment,
        _covariate_digest=header.covariate_digest,
        _shard_state=header.shard_state,
        _stored_ld_partners=header.ld_partners,
    )
