"""The stored form of a `FinemapResult`: a zip archive of Parquet tables and a JSON header.

The member names and header keys are part of the file format.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl

from credloci.data.sites import Sites
from credloci.execution.checkpoint import require_same_run
from credloci.finemapping.result import FinemapResult
from credloci.output import headers
from credloci.output.files import write_files
from credloci.output.tables import make_table_writer

_FILE_KIND = "locus checkpoint"


def write_fit(path: Path, header: headers.Header, fit: FinemapResult) -> None:
    """Write `fit` atomically, with the `header` that identifies its inputs."""
    attributes = {
        "method": fit.method,
        "error": fit.error,
        "coverage": fit.coverage,
        "posterior_held": fit.posterior_held,
        "prior_variance": fit.prior_variance,
        "ld_inflation": fit.ld_inflation,
        "ld_noise": fit.ld_noise,
        "ld_repair": fit.ld_repair,
        "notes": fit.notes,
        "_settings": fit._settings,
    }
    tables = {
        "variants.parquet": fit.variants,
        "credible_sets.parquet": fit.credible_sets,
        "configurations.parquet": fit.configurations,
        "sizes.parquet": fit.sizes,
        "diagnostics.parquet": fit.diagnostics,
        "r2.parquet": pl.DataFrame({"r2": fit._lead_r2}),
    }
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr("header.json", headers.dumps(_FILE_KIND, header | {"fit": attributes}))
        for member_name, table in tables.items():
            with archive.open(member_name, "w") as member:
                make_table_writer(table, member_name)(member)
    write_files({path: lambda file: file.write(buffer.getbuffer())})


def read_digests(path: Path) -> dict[str, str]:
    """Return the digests of the data that a stored fit was made from."""
    with _open_archive(path) as (_, header):
        return dict(header["data"])


def read_fit(path: Path, valid_headers: list[headers.Header]) -> FinemapResult:
    """Read a fit. Raise `InputError` if the file is corrupt or has none of `valid_headers`."""
    with _open_archive(path) as (archive, header):
        matching_headers = (other for other in valid_headers if other["data"] == header["data"])
        require_same_run(path, header, next(matching_headers, valid_headers[0]))
        attributes = header["fit"]
        variants = _read_table(archive, "variants.parquet")
        return FinemapResult(
            variants=variants,
            credible_sets=_read_table(archive, "credible_sets.parquet"),
            configurations=_read_table(archive, "configurations.parquet"),
            sizes=_read_table(archive, "sizes.parquet"),
            diagnostics=_read_table(archive, "diagnostics.parquet"),
            method=attributes["method"],
            error=attributes["error"],
            coverage=attributes["coverage"],
            posterior_held=attributes["posterior_held"],
            prior_variance=tuple(attributes["prior_variance"]),
            ld_inflation=attributes["ld_inflation"],
            ld_noise=attributes["ld_noise"],
            ld_repair=attributes["ld_repair"],
            notes=tuple(attributes["notes"]),
            _sites=_restore_sites(variants),
            _lead_r2=_read_table(archive, "r2.parquet")["r2"].to_numpy(),
            _settings=attributes["_settings"],
        )


@contextmanager
def _open_archive(path: Path) -> Iterator[tuple[ZipFile, headers.Header]]:
    with (
        headers.translate_read_errors(path, "delete it to redo its locus"),
        ZipFile(path) as archive,
    ):
        yield archive, headers.loads(archive.read("header.json"), _FILE_KIND, path)


def _read_table(archive: ZipFile, member_name: str) -> pl.DataFrame:
    return pl.read_parquet(archive.read(member_name)).rechunk()


def _restore_sites(variants: pl.DataFrame) -> Sites:
    names = variants["variant"].to_list()
    if "position" not in variants:
        return Sites(names)
    chromosomes = variants["chromosome"].fill_null("").to_list()
    if variants["position"].dtype.is_float():
        return Sites(names, chromosomes, genetic_positions=variants["position"].to_numpy())
    return Sites(names, chromosomes, variants["position"].fill_null(0).to_numpy().astype(np.int64))
