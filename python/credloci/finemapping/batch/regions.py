"""Parsing of the `regions` argument: a list, a dict, a frame or a file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from credloci import _native
from credloci._utils.columns import get_columns, is_frame
from credloci._utils.validation import ensure_list, suffix_duplicates
from credloci.errors import InputError
from credloci.io.regions import read_regions


def parse_regions(regions: object) -> tuple[dict[str, _native.Region | None], dict[str, str]]:
    """Return each locus's region by name, and the error message of each whose region is None.

    Exact duplicates are dropped, and a repeated name gets a suffix. Raise `InputError` if no
    region is valid.
    """
    loci = list(
        dict.fromkeys(
            (str(name), text if isinstance(text, str) else None)
            for name, text in _list_named_regions(regions)
        )
    )
    unique_names = suffix_duplicates([name for name, _ in loci])
    region_by_name: dict[str, _native.Region | None] = {}
    errors: dict[str, str] = {}
    for unique_name, (name, text) in zip(unique_names, loci, strict=True):
        try:
            if text is None:
                raise InputError(f"{name!r} is not a region such as 2:1000000-1500000")
            region_by_name[unique_name] = _native.Region([text])
        except InputError as error:
            region_by_name[unique_name] = None
            errors[unique_name] = str(error)
    if not any(region_by_name.values()):
        raise InputError(next(iter(errors.values()), "the list of regions is empty"))
    return region_by_name, errors


def _list_named_regions(regions: Any) -> list[tuple[object, object]]:
    """Return (name, region) pairs. An unnamed region is its own name."""
    if isinstance(regions, os.PathLike) or (isinstance(regions, str) and _is_path(regions)):
        regions = read_regions(regions)
    if is_frame(regions):
        columns = {column.name: column.to_list() for column in get_columns(regions)}
        if "region" not in columns:
            raise InputError("a frame of loci needs the column region, and may have locus")
        return list(zip(columns.get("locus", columns["region"]), columns["region"], strict=True))
    if isinstance(regions, Mapping):
        return list(regions.items())
    return [(region, region) for region in ensure_list(regions)]


def _is_path(text: str) -> bool:
    """A region has no slash, so a Windows path is not mistaken for one because of its colon."""
    has_slash = "/" in text or "\\" in text
    return has_slash or Path(text).is_file() or (":" not in text and not text.isalnum())
