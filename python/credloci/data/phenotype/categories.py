"""Categorical columns, such as a phenotype or a study site."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.validation import as_text
from credloci.errors import InputError

Values = Sequence[Any] | NDArray[Any]

_MISSING_LABELS = frozenset(_native.MISSING_TOKENS)
_INTEGER_AS_FLOAT = re.compile(r"(-?\d+)(?:[.,]0+|(?:[.,]0+)?[eE]\+0+)")


@dataclass(frozen=True)
class Categories:
    """Sorted labels, and each sample's index into them; -1 is missing. Letter case is ignored."""

    labels: list[str]
    codes: NDArray[np.int64]

    @classmethod
    def from_values(cls, values: Values) -> Categories:
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
            unique_array, inverse = np.unique(values, return_inverse=True)
            unique_values = unique_array.tolist()
        else:
            try:
                index_by_value = {value: i for i, value in enumerate(dict.fromkeys(values))}
            except TypeError as error:
                raise InputError(f"a column of labels must hold text or numbers: {error}") from None
            unique_values = list(index_by_value)
            inverse = np.fromiter(map(index_by_value.__getitem__, values), np.intp, len(values))
        labels = [normalise_label(value) for value in unique_values]
        keys = list(map(str.casefold, labels))
        first_label_by_key = dict(zip(reversed(keys), reversed(labels), strict=True))
        levels = sorted(filter(None, first_label_by_key))
        code_by_key = dict(zip(levels, range(len(levels)), strict=True))
        codes = np.fromiter(map(code_by_key.get, keys, repeat(-1)), np.int64)
        return cls(list(map(first_label_by_key.__getitem__, levels)), codes[inverse])


def normalise_label(value: object) -> str:
    """Return the canonical label: "1" for 1, 1.0 and "1", and "" for any missing value."""
    text = "" if value is None else " ".join(normalize("NFKC", as_text(value)).split())
    if match := _INTEGER_AS_FLOAT.fullmatch(text):
        text = match[1]
    return "" if text.casefold() in _MISSING_LABELS else text
