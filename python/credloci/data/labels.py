"""Distinguishing variant names from a frame's default row and column labels."""

import re
from collections.abc import Mapping
from typing import Any

from credloci._utils.validation import as_name_list
from credloci.errors import InputError

_FIRST_DEFAULT_LABEL = re.compile(r"(|V|X|col(umn)?_?)([01])")


def get_labels(values: Any) -> list[str] | None:
    """Return a mapping's keys or a pandas index; None for other input or a default index."""
    if isinstance(values, Mapping):
        return as_name_list("keys", values)
    if not hasattr(values, "iloc"):
        return None
    labels = as_name_list("index", values.index)
    return None if labels == list(map(str, range(len(labels)))) else labels


def are_variant_names(labels: list[str], ld_names: list[str] | None) -> bool:
    """Whether `labels` are names, and not row numbers left by filtering or sorting a frame."""
    if not all(map(str.isdigit, labels)):
        return True
    if ld_names is None or labels == ld_names or not set(labels) <= set(ld_names):
        return labels == ld_names
    if are_default_labels(ld_names) and len(labels) == len(ld_names):
        raise InputError(
            "the index of z is the LD matrix's in another order; pass z.sort_index() to pair them "
            "by index, or z.to_numpy() to pair them as they stand"
        )
    return True


def are_default_labels(names: list[str]) -> bool:
    """Whether `names` are the labels that R, pandas or polars give to unnamed columns."""
    if not names or not (match := _FIRST_DEFAULT_LABEL.fullmatch(names[0])):
        return False
    return all(name == f"{match[1]}{i}" for i, name in enumerate(names, int(match[3])))
