"""The null model's inputs that the data set does not hold: a kinship and LOCO predictions."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from credloci._utils.columns import as_text_column, get_columns, is_frame
from credloci.data.dataset import Dataset
from credloci.data.fingerprint import compute_digest
from credloci.epistasis.null_model.loco import LocoPredictions
from credloci.epistasis.options import KinshipOption
from credloci.errors import InputError
from credloci.io.input_files import list_input_files
from credloci.io.kinship.ids import get_id_path

# Keys of the stored fingerprint.
_KINSHIP_KEY = "the kinship matrix"
_LOCO_KEY = "the LOCO predictions"


@dataclass(frozen=True, eq=False, kw_only=True)
class NullModelInputs:
    """The options `kinship` and `loco`. A stored result keeps only their kinds and digests."""

    # "auto", "none" or "matrix".
    kinship_kind: str = "auto"
    has_loco: bool = False
    digests: dict[str, str] = field(default_factory=dict)
    # Both are None after loading or unpickling. The predictions are of all the data set's samples.
    kinship_matrix: KinshipOption = None
    loco: LocoPredictions | None = None

    @classmethod
    def from_options(cls, data: Dataset, kinship: KinshipOption, loco: Path | None) -> Self:
        return cls().with_kinship(kinship).with_loco(data, loco)

    @classmethod
    def from_settings(cls, settings: dict[str, Any], fingerprint: dict[str, str]) -> Self:
        return cls(
            kinship_kind=settings.get("kinship", "auto"),
            has_loco=settings.get("loco", False),
            digests={
                key: fingerprint[key] for key in (_KINSHIP_KEY, _LOCO_KEY) if key in fingerprint
            },
        )

    def to_settings(self) -> dict[str, Any]:
        """Return the stored keys."""
        return {"kinship": self.kinship_kind, "loco": self.has_loco}

    def describe_changes(self, scan_inputs: NullModelInputs) -> dict[str, Any]:
        """Return what an assessment stores of these inputs: nothing if they are the scan's."""
        identity = self.to_settings() | self.digests
        if identity == scan_inputs.to_settings() | scan_inputs.digests:
            return {}
        return {"null model of the tests": identity}

    @property
    def is_default(self) -> bool:
        return self.kinship_kind == "auto" and not self.has_loco

    def with_kinship(self, kinship: KinshipOption) -> Self:
        digests = self._copy_digests_without(_KINSHIP_KEY)
        if isinstance(kinship, str):
            return replace(self, kinship_kind=kinship, kinship_matrix=None, digests=digests)
        digests[_KINSHIP_KEY] = _digest_matrix(kinship)
        return replace(self, kinship_kind="matrix", kinship_matrix=kinship, digests=digests)

    def with_loco(self, data: Dataset, path: Path | None) -> Self:
        digests = self._copy_digests_without(_LOCO_KEY)
        if path is None:
            return replace(self, has_loco=False, loco=None, digests=digests)
        loco = LocoPredictions.from_file(path, data)
        digests[_LOCO_KEY] = compute_digest(loco.chromosomes, *loco.offsets)
        return replace(self, has_loco=True, loco=loco, digests=digests)

    def without_data(self) -> Self:
        return replace(self, kinship_matrix=None, loco=None)

    @property
    def missing_options(self) -> list[str]:
        """The options whose individual-level data were dropped by saving or pickling."""
        is_missing_by_option = {
            "kinship": self.kinship_kind == "matrix" and self.kinship_matrix is None,
            "loco": self.has_loco and self.loco is None,
        }
        return [option for option, is_missing in is_missing_by_option.items() if is_missing]

    def require_data(self) -> None:
        if options := [f"`{option}`" for option in self.missing_options]:
            raise InputError(
                f"the scan was run with {' and '.join(options)}, which a result that was saved or "
                f"pickled does not hold; pass the same {' and '.join(options)} to assess"
            )

    @property
    def kinship_option(self) -> KinshipOption:
        return self.kinship_matrix if self.kinship_kind == "matrix" else self.kinship_kind

    def _copy_digests_without(self, excluded_key: str) -> dict[str, str]:
        return {key: digest for key, digest in self.digests.items() if key != excluded_key}


def _digest_matrix(matrix: KinshipOption) -> str:
    """Digest a kinship's files, frame or array. Its reader reports one that is invalid."""
    if isinstance(matrix, Path):
        paths = list_input_files(matrix) + list_input_files(get_id_path(matrix))
        return compute_digest(list(map(_digest_file, paths)))
    if hasattr(matrix, "tocoo"):
        entries = matrix.tocoo()
        return compute_digest(entries.row, entries.col, entries.data)
    if is_frame(matrix):
        parts = (
            compute_digest(str(column.name), _read_cells(column)) for column in get_columns(matrix)
        )
        return compute_digest(list(parts))
    try:
        rows = np.atleast_2d(np.asarray(matrix))
        return compute_digest(*(rows if rows.dtype.kind in "biuf" else rows.astype(float)))
    except TypeError, ValueError:
        return ""


def _read_cells(column: Any) -> object:
    values = np.asarray(column)
    return values if values.dtype.kind in "biuf" else as_text_column(column).to_list()


def _digest_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
