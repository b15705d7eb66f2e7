"""Output of a simulated cohort, as a PLINK fileset or a delimited table."""

import re
from collections.abc import Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from credloci._utils.validation import as_path
from credloci.data.dataset import Dataset
from credloci.data.packing import subset_genotypes
from credloci.errors import InputError
from credloci.output.files import Writer, write_files
from credloci.output.tables import make_table_writer, make_text_writer
from credloci.simulation.overwriting import require_replaceable

_FILE_NAME_PATTERN = re.compile(
    r"(?P<stem>.+)\.(?:(?P<bed>bed)|(?:tsv|csv|txt)(?:\.gz)?)", re.IGNORECASE
)
# Genotypes are formatted in blocks of about this many calls, to bound memory use.
_CALLS_IN_BLOCK = 1 << 24
_MIN_SAMPLES_IN_BLOCK = 64


def make_output_paths(path: str | PathLike[str]) -> list[Path]:
    """Return the paths of the cohort's files, then the path of the model's file."""
    path = as_path("path", path)
    match = _FILE_NAME_PATTERN.fullmatch(path.name)
    if match is None:
        raise InputError(f"cannot write {path}: choose .bed, or .tsv, .csv or .txt for a table")
    stem = match["stem"]
    if match["bed"]:
        data_paths = [path.with_name(f"{stem}.{extension}") for extension in ("bed", "bim", "fam")]
    else:
        data_paths = [path]
    return [*data_paths, path.with_name(f"{stem}.model.tsv")]


def write_simulation(data: Dataset, model: pl.DataFrame, path: str | PathLike[str]) -> None:
    paths = make_output_paths(path)
    require_replaceable(paths)
    *data_paths, model_path = paths
    writers: dict[Path, Writer] = {}
    if len(data_paths) == 1:
        (table_path,) = data_paths
        iter_blocks = partial(iter_table_blocks, data)
        writers[table_path] = make_text_writer(iter_blocks, table_path.name.lower())
    else:
        bed_path, bim_path, fam_path = data_paths
        writers[bed_path] = partial(_write_bed, data)
        writers[bim_path] = partial(_write_bim, data)
        writers[fam_path] = partial(_write_fam, data)
    writers[model_path] = make_table_writer(model, model_path)
    write_files(writers)


def iter_table_blocks(data: Dataset, separator: str) -> Iterator[str]:
    """Yield the header, then blocks of rows that hold a sample's ID, genotypes and status."""
    yield separator.join(["id", *data.snps, "Class"]) + "\n"
    status = data.phenotype_column.require()
    snp_count = len(data.snps)
    snp_indices = np.arange(snp_count)
    block_size = max(_CALLS_IN_BLOCK // snp_count, _MIN_SAMPLES_IN_BLOCK)
    for start in range(0, len(status), block_size):
        stop = min(start + block_size, len(status))
        sample_indices = np.arange(start, stop)
        calls = np.empty((snp_count, len(sample_indices)), np.int8)
        block = subset_genotypes(data.packed_genotypes, sample_indices, snp_indices)
        block.unpack(range(snp_count), calls)

        # Each row holds a separator and a digit for each call and for the status, then a newline.
        characters = np.full((len(sample_indices), 2 * snp_count + 3), ord(separator), np.int8)
        digits = characters[:, 1:-2:2]
        np.add(calls.T, ord("0"), out=digits)
        characters[:, -2] = status[sample_indices] + ord("0")
        characters[:, -1] = ord("\n")
        # A missing call, -1, has become "/", which precedes "0" in ASCII.
        lines = characters.tobytes().replace(b"/", b"NA").decode().splitlines(keepends=True)
        yield "".join(map(str.__add__, data.samples[start:stop], lines, strict=True))


def _write_bed(data: Dataset, file: IO[bytes]) -> None:
    block_size = 1 + _CALLS_IN_BLOCK // len(data.samples)
    for start in range(0, len(data.snps), block_size):
        file.write(data.packed_genotypes.to_bed(start, start + block_size))


def _write_bim(data: Dataset, file: IO[bytes]) -> None:
    """The SNPs are unlinked, so their chromosome and position are 0. A is the minor allele."""
    file.write("".join(f"0\t{snp}\t0\t0\tA\tG\n" for snp in data.snps).encode())


def _write_fam(data: Dataset, file: IO[bytes]) -> None:
    # PLINK codes a control as 1 and a case as 2.
    status_codes = (data.phenotype_column.require() + 1).tolist()
    lines = (
        f"{sample_id} {sample_id} 0 0 0 {code}\n"
        for sample_id, code in zip(data.samples, status_codes, strict=True)
    )
    file.write("".join(lines).encode())
