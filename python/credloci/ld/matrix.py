"""An LD matrix with the names of its variants."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from credloci._utils.logging import format_truncated_list
from credloci._utils.parsing import as_float_array
from credloci._utils.validation import as_name_list
from credloci.data.labels import are_default_labels
from credloci.data.sites import Sites
from credloci.errors import InputError

# R prefixes "X" to a column name that is a number.
_NUMERIC_COLUMN_NAME = re.compile(r"X?\d+")


@dataclass(frozen=True, eq=False)
class LdMatrix:
    """Correlations between variants, as `read_ld` and `compute_ld` return them.

    Attributes:
        values: The signed correlations r, as float32 or float64 of shape (variants, variants).
        variants: The name of each row, or None if the matrix has no names.
    """

    values: NDArray[Any]
    variants: list[str] | None = None
    _sites: Sites | None = field(default=None, repr=False)
    # The message that refuses fine-mapping, if the signs depend on alleles that are not known.
    _coding_error: str | None = field(default=None, repr=False)
    # Why the counted alleles of `_sites` may be wrong, so that z's signs must be tested.
    _sign_uncertainty: str | None = field(default=None, repr=False)

    @classmethod
    def _from_sites(cls, values: NDArray[Any], sites: Sites) -> LdMatrix:
        return cls(values, sites.names, sites)

    @property
    def variant_sites(self) -> Sites | None:
        """The rows' names, coordinates and alleles, in the package's internal representation."""
        return self._sites

    @property
    def sites(self) -> pl.DataFrame | None:
        """A frame of the rows' variants, or None if the matrix was not read with any.

        It has `variant` and, if they are known, `chromosome`, `position`, `effect_allele` and
        `other_allele`, as in `Dataset.variants`.
        """
        return None if self._sites is None else self._sites.to_frame()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)


def as_ld(ld: object, source: str = "the LD matrix") -> LdMatrix:
    """Validate an `LdMatrix`, a frame or an array, and return it C-contiguous and aligned.

    The core borrows float32 and float64 arrays, so a large matrix is not copied.
    """
    sites = None
    names = None
    if isinstance(ld, LdMatrix):
        if ld._coding_error is not None:
            raise InputError(ld._coding_error)
        if ld.variants is not None:
            names = as_name_list("variants", ld.variants)
        sites = ld.variant_sites
        ld = ld.values
    elif getattr(ld, "columns", None) is not None:
        ld, names = split_labelled_frame(ld, source)
    values = as_float_array(source, ld, "an array of correlations, or what read_ld returns")
    require_square(values, source)
    if names is not None and len(names) != len(values):
        raise InputError(f"{source} has {len(names):,} names for {len(values):,} rows")
    # The matrix must be symmetric, so transposing a Fortran-ordered one avoids a copy.
    values = np.require(values.T if values.flags.f_contiguous else values, None, ["C", "A"])
    if names is None:
        return LdMatrix(values)
    return LdMatrix._from_sites(values, replace(sites or Sites(names), names=names))


def split_labelled_frame(frame: Any, source: str) -> tuple[Any, list[str] | None]:
    """Return a frame's columns of values, and the names of its rows."""
    header = frame.columns
    row_labels = getattr(frame, "index", None)
    has_label_column = hasattr(frame, "shape") and frame.shape[1] == frame.shape[0] + 1
    if has_label_column:
        row_labels = frame[header[0]]
        header = list(header[1:])
        frame = frame[header]
    column_names = as_name_list("ld", header)
    row_names = None if row_labels is None else as_name_list("ld", row_labels)
    return frame, reconcile_labels(column_names, row_names, source)


def require_square(values: NDArray[Any], source: object) -> None:
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise InputError(f"{source} must be square, not of shape {values.shape}")


def reconcile_labels(
    header: list[str] | None, row_labels: list[str] | None, source: str
) -> list[str] | None:
    """Return the variant names of a matrix.

    Row labels take precedence unless they are row numbers, because R rewrites a column name such
    as "1:23" to "X1.23".
    """
    if row_labels is None:
        return header
    if header is None:
        return row_labels
    has_numeric_header = all(map(_NUMERIC_COLUMN_NAME.fullmatch, header))
    are_row_numbers = all(map(str.isdigit, row_labels)) and not has_numeric_header
    if are_row_numbers or are_default_labels(row_labels):
        return header
    if header != row_labels and sorted(header) == sorted(row_labels):
        raise InputError(
            f"{source} has its rows ({format_truncated_list(row_labels, 3)}) and its columns "
            f"({format_truncated_list(header, 3)}) in different orders"
        )
    return row_labels
