"""Detecting a genotype format from its file name, and dispatching to its reader."""

import os
from pathlib import Path

from credloci._utils.validation import as_path
from credloci.errors import InputError
from credloci.io.genotypes import plink
from credloci.io.genotypes.bgen import BgenReader
from credloci.io.genotypes.filters import ReadFilter
from credloci.io.genotypes.genotype_data import GenotypeData
from credloci.io.genotypes.pgen import PgenReader
from credloci.io.genotypes.qtl2 import QTL2_SUFFIXES, read_qtl2
from credloci.io.genotypes.stream import read_stream
from credloci.io.genotypes.table_options import TableOptions
from credloci.io.genotypes.text_tables import read_text_table
from credloci.io.genotypes.vcf import VcfReader

# For each format, the accepted suffixes of each of its files.
_FILESETS = {
    ".bed": [[".bed"], [".bim"], [".fam"]],
    ".pgen": [[".pgen"], [".pvar", ".pvar.zst", ".bim"], [".psam", ".fam"]],
    ".ped": [[".ped", ".ped.gz"], [".map", ".map.gz"]],
    ".tped": [[".tped", ".tped.gz"], [".tfam", ".tfam.gz"]],
    ".vcf": [[".vcf", ".vcf.gz", ".vcf.bgz", ".bcf"]],
    ".bgen": [[".bgen"]],
}
_PLINK_TABLE_SUFFIXES = (".raw", ".raw.gz", ".traw", ".traw.gz")
_UNSUPPORTED_SUFFIXES = (".gen", ".gen.gz", ".haps", ".haps.gz", ".gds")


def is_genotype_file(path: str | os.PathLike[str]) -> bool:
    """Return whether a file's name identifies a genotype format.

    Args:
        path: A file, which is not opened, or the prefix of an existing fileset.

    Returns:
        True for a PLINK, VCF, BCF or BGEN name. False for a generic table such as a .csv, even if
        it holds genotypes.

    Raises:
        InputError: `path` is not a string or a path.

    >>> is_genotype_file("panel.vcf.gz"), is_genotype_file("ld.txt")
    (True, False)
    """
    path = as_path("path", path)
    return _find_fileset(path) is not None or path.name.lower().endswith(_PLINK_TABLE_SUFFIXES)


def read_file(
    path: Path, read_filter: ReadFilter, options: TableOptions, sample_path: Path | None
) -> GenotypeData:
    """Read `path` in the format that its name identifies, and otherwise as a text table."""
    file_format, files = _find_fileset(path) or ("", [])
    if sample_path is not None and file_format != ".bgen":
        raise InputError(f"`sample` (--sample) names the samples of a .bgen, which {path} is not")
    for file in files:
        if not file.is_file():
            required_suffixes = ", ".join(suffixes[0] for suffixes in _FILESETS[file_format])
            hint = f"; the fileset needs its {required_suffixes}" if len(files) > 1 else ""
            problem = "is not a regular file" if file.exists() else "was not found"
            raise InputError(f"{file} {problem}{hint}")
    threshold = options.hard_call_threshold
    match file_format, files:
        case ".bed", [bed, bim, fam]:
            return plink.read_bed(bed, bim, fam, read_filter)
        case ".ped", [ped, map_file]:
            return plink.read_ped(ped, map_file, read_filter)
        case ".tped", [tped, tfam]:
            return plink.read_tped(tped, tfam, read_filter)
        case ".pgen", [pgen, pvar, psam]:
            return read_stream(PgenReader(pgen, pvar, psam), read_filter, threshold)
        case ".vcf", [file]:
            reader = VcfReader(file, threshold, options.reads_probabilities)
            return read_stream(reader, read_filter, threshold)
        case ".bgen", [file]:
            return read_stream(BgenReader(file, sample_path), read_filter, threshold)
    if path.name.lower().endswith(_UNSUPPORTED_SUFFIXES):
        raise InputError(f"{path}: this format cannot be read; convert it to .pgen, VCF or BGEN")
    if path.name.lower().endswith(QTL2_SUFFIXES):
        return read_filter.apply(read_qtl2(path))
    return read_filter.apply(read_text_table(path, options))


def _find_fileset(path: Path) -> tuple[str, list[Path]] | None:
    """Return the format and its files, if `path` is one of them or their common prefix."""
    name = str(path)
    for file_format, members in _FILESETS.items():
        for member_index, suffixes in enumerate(members):
            if suffix := next(filter(name.lower().endswith, suffixes), None):
                files = _resolve_members(name[: -len(suffix)], members)
                files[member_index] = path
                return file_format, files
    for file_format, members in _FILESETS.items():
        files = _resolve_members(name, members)
        if files[0].is_file() and not path.is_file():
            return file_format, files
    return None


def _resolve_members(prefix: str, members: list[list[str]]) -> list[Path]:
    """Return each member's path, with the first suffix that exists or else its first suffix."""
    files = []
    for suffixes in members:
        candidates = [Path(prefix + suffix) for suffix in suffixes]
        files.append(next(filter(Path.is_file, candidates), candidates[0]))
    return files
