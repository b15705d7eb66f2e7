"""The predictions that step 1 of REGENIE writes: a .loco file, or the _pred.list that names some.

A .loco file has the header FID_IID and an ID for each sample, then a row for each chromosome. A
list has a trait and a path on each line.
"""

from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from credloci import _native
from credloci._utils.logging import format_count, format_truncated_list
from credloci._utils.types import Floats
from credloci._utils.validation import is_regular_file, require_unique
from credloci.data.column_names import match_name
from credloci.errors import InputError

_HEADER_START = "FID_IID"
_LOCO_SUFFIXES = (".loco", ".loco.gz")


@dataclass(frozen=True, eq=False, kw_only=True)
class LocoTable:
    path: Path
    # Each is FID_IID.
    sample_ids: list[str]
    chromosomes: list[str]
    # Shape (chromosomes, samples), with NaN for a missing prediction.
    offsets: Floats
    notes: list[str]


def read_loco(path: Path, trait_name: str | None) -> LocoTable:
    """Read a .loco file, or the one that the list in `path` gives for `trait_name`."""
    lines = _read_lines(path)
    if _has_header(lines) or path.name.endswith(_LOCO_SUFFIXES):
        return _parse_predictions(path, lines)
    path_by_trait = _parse_list(path, lines)
    name = match_name(trait_name, path_by_trait) if trait_name else None
    notes = []
    if name is None:
        if len(path_by_trait) > 1:
            raise InputError(
                f"{path} lists the traits {format_truncated_list(path_by_trait)}, but "
                + (f"not {trait_name!r}" if trait_name else "the phenotype has no name")
                + "; give the trait's .loco file as `loco` (--loco)"
            )
        (name,) = path_by_trait
        notes.append(f"took the LOCO predictions of {name!r}, the only trait in {path.name}")
    loco_path = path_by_trait[name]
    if not loco_path.exists():
        raise InputError(f"{path} names {loco_path} for {name!r}, but that file does not exist")
    return replace(_parse_predictions(loco_path, _read_lines(loco_path)), notes=notes)


def list_prediction_files(path: Path) -> list[Path]:
    """Return the existing files that `path` names, if it is a _pred.list, and otherwise none."""
    if path.suffix != ".list" or not is_regular_file(path):
        return []
    try:
        return list(filter(is_regular_file, _parse_list(path, _read_lines(path)).values()))
    except InputError:
        return []


def _read_lines(path: Path) -> list[tuple[int, str]]:
    """Return the lines that are not blank, each with its number."""
    numbered_lines = enumerate(_native.read_text(path).splitlines(), 1)
    if not (lines := [(number, line) for number, line in numbered_lines if line.strip()]):
        raise InputError(f"{path} is empty")
    return lines


def _has_header(lines: list[tuple[int, str]]) -> bool:
    return lines[0][1].split(maxsplit=1)[0].upper() == _HEADER_START


def _parse_list(path: Path, lines: list[tuple[int, str]]) -> dict[str, Path]:
    rows = [line.strip().split(maxsplit=1) for _, line in lines]
    for (number, _), row in zip(lines, rows, strict=True):
        if len(row) != 2 or ".loco" not in row[1]:
            raise InputError(
                f"{path} is not from step 1 of REGENIE: it does not start with {_HEADER_START}, as "
                f"a .loco file does, and line {number} is not a trait and a .loco file, as in a "
                "_pred.list"
            )
    require_unique([trait for trait, _ in rows], f"{path}: the traits")
    return {trait: _locate_file(name, path) for trait, name in rows}


def _locate_file(name: str, list_path: Path) -> Path:
    """REGENIE lists absolute paths, so a file that was moved is looked for beside the list."""
    # A Windows path splits at both kinds of separator.
    candidates = [
        Path(name),
        list_path.parent / name,
        list_path.parent / PureWindowsPath(name).name,
    ]
    return next(filter(is_regular_file, candidates), candidates[0])


def _parse_predictions(path: Path, lines: list[tuple[int, str]]) -> LocoTable:
    if not _has_header(lines):
        raise InputError(
            f"{path} must start with {_HEADER_START} and the sample IDs, separated by spaces, as "
            f"REGENIE writes it; it starts with {lines[0][1][:30]!r}"
        )
    sample_ids = lines[0][1].split()[1:]
    require_unique(sample_ids, f"{path}: the sample IDs")
    if len(lines) < 3:
        raise InputError(
            f"{path} has {format_count(len(lines) - 1, 'row')} of predictions, but a .loco file "
            "has one for each chromosome"
        )
    chromosomes = []
    offsets = np.empty((len(lines) - 1, len(sample_ids)))
    for row_index, (number, line) in enumerate(lines[1:]):
        label, *cells = line.split()
        if len(cells) != len(sample_ids):
            raise InputError(
                f"{path}: line {number} has {format_count(len(cells), 'prediction')}, but the "
                f"header has {format_count(len(sample_ids), 'sample')}"
            )
        values, text_indices = _native.Column(cells).numbers()
        if invalid_indices := text_indices or np.flatnonzero(np.isinf(values)).tolist():
            index = invalid_indices[0]
            raise InputError(
                f"{path}: line {number} has {cells[index]!r} for {sample_ids[index]!r}, which is "
                "neither a finite number nor NA"
            )
        chromosomes.append(_native.parse_chromosome_name(label))
        offsets[row_index] = values
    require_unique(chromosomes, f"{path}: the chromosomes")
    return LocoTable(
        path=path, sample_ids=sample_ids, chromosomes=chromosomes, offsets=offsets, notes=[]
    )
