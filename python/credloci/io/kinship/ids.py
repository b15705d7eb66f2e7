"""The sample IDs of a kinship, and the .id files of PLINK and GCTA."""

import re
from pathlib import Path

from credloci import _native
from credloci.data.samples import SampleTable
from credloci.errors import InputError

_DATA_SUFFIX = re.compile(r"(\.(bin|sp))?(\.(gz|zst))?$", re.IGNORECASE)


def get_id_path(path: Path) -> Path:
    """Return the path of the IDs of a matrix, such as x.grm.id for x.grm.bin."""
    return path.parent / (_DATA_SUFFIX.sub("", path.name, count=1) + ".id")


def read_optional_ids(path: Path) -> SampleTable | None:
    """Read the IDs of the matrix at `path`, if it has an .id file."""
    return read_ids(path) if get_id_path(path).exists() else None


def read_ids(path: Path) -> SampleTable:
    """Read the IDs of the matrix at `path`: FID and IID, or IID alone, with or without a header."""
    id_path = get_id_path(path)
    rows = [cells for line in _native.read_text(id_path).splitlines() if (cells := line.split())]
    has_families = bool(rows) and len(rows[0]) > 1
    if rows and rows[0][0].upper() in ("#FID", "#IID", "FID", "IID"):
        has_families = rows.pop(0)[0].upper().endswith("FID")
    if not rows or any(len(row) != len(rows[0]) or len(row) <= has_families for row in rows):
        raise InputError(f"{id_path} must have a line for each sample, with its FID and IID")
    families = [row[0] for row in rows] if has_families else None
    return SampleTable.from_ids(str(id_path), [row[has_families] for row in rows], families)
