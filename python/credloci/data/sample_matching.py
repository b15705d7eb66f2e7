"""Matching the samples of two tables by family ID (FID) and individual ID (IID)."""

from collections.abc import Hashable, Sequence
from itertools import repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.logging import format_count, format_truncated_list
from credloci._utils.types import Indices
from credloci.data.phenotype.categories import Categories
from credloci.data.samples import SampleTable
from credloci.data.sites import take
from credloci.errors import InputError

_ABSENT_FIDS = frozenset({"0", *_native.MISSING_TOKENS})


def find_indices(keys: Sequence[Hashable], table_keys: Sequence[Hashable]) -> Indices:
    """Return the index in `table_keys` of each of `keys`, or -1."""
    index_by_key = dict(zip(table_keys, range(len(table_keys)), strict=True))
    return np.fromiter(map(index_by_key.get, keys, repeat(-1)), np.intp, len(keys))


def match_samples(samples: SampleTable, table: SampleTable) -> Indices:
    """Return the row of `table` for each of `samples`, or -1.

    An FID that is absent, 0 or equal to the IID is a placeholder, which matches any FID.

    Raises:
        InputError: The tables give one IID different FIDs, or only a missing FID could tell two
            samples apart.
    """
    sample_ids, row_ids = _SampleIds(samples), _SampleIds(table)
    if not (samples.duplicate_ids or table.duplicate_ids):
        row_indices = find_indices(samples.individuals or [], table.individuals or [])
        if samples.families and table.families:
            _require_same_families(sample_ids, row_ids, row_indices)
        return row_indices

    # IIDs are unique only within a family, so the same IID with another FID is another sample.
    row_indices = find_indices(sample_ids.list_pairs(), row_ids.list_pairs())
    free_samples = np.flatnonzero(row_indices < 0)
    free_rows = np.setdiff1d(np.arange(table.length), row_indices)
    for ids, other_ids, indices, other_indices in (
        (row_ids, sample_ids, free_rows, free_samples),
        (sample_ids, row_ids, free_samples, free_rows),
    ):
        _reject_ambiguous_ids(ids, indices, other_ids, other_indices)

    free_samples = free_samples[~sample_ids.is_repeated(free_samples)]
    free_rows = free_rows[~row_ids.is_repeated(free_rows)]
    matches = find_indices(sample_ids.iids[free_samples].tolist(), row_ids.iids[free_rows].tolist())
    free_samples, free_rows = free_samples[matches >= 0], free_rows[matches[matches >= 0]]
    is_match = sample_ids.has_placeholder(free_samples) | row_ids.has_placeholder(free_rows)
    row_indices[free_samples[is_match]] = free_rows[is_match]
    return row_indices


def check_join(
    sample_ids: list[str], row_ids: list[str], row_indices: Indices, path: Path, source: object
) -> list[str]:
    """Validate the join of the file `path` to the genotypes in `source`, and return its notes.

    `row_indices` has the index in `row_ids` of each of `sample_ids`, or -1.
    """
    match_count = int((row_indices >= 0).sum())
    if not match_count:
        raise InputError(
            f"no sample ID in {path} ({format_truncated_list(row_ids, 3)}) is in {source} "
            f"({format_truncated_list(sample_ids, 3)})"
        )
    _reject_reformatted_ids(sample_ids, row_ids, row_indices, path)
    notes = []
    if missing_count := len(sample_ids) - match_count:
        notes.append(f"{path.name} has no row for {format_count(missing_count, 'sample')}")
    if extra_count := len(row_ids) - match_count:
        notes.append(f"ignored {format_count(extra_count, 'row')} of {path.name} with no genotypes")
    return notes


def _reject_reformatted_ids(
    sample_ids: list[str], row_ids: list[str], row_indices: Indices, source: object
) -> None:
    """Raise `InputError` if most unmatched samples have a row but for leading zeros or case."""
    unmatched_ids = take(sample_ids, np.flatnonzero(row_indices < 0))
    if len(unmatched_ids) < 2:
        return
    unused_ids = take(row_ids, np.delete(np.arange(len(row_ids)), row_indices[row_indices >= 0]))
    matches = find_indices(_normalise_ids(unmatched_ids), _normalise_ids(unused_ids))
    if 2 * (match_count := int((matches >= 0).sum())) > len(matches):
        index = int(np.argmax(matches >= 0))
        raise InputError(
            f"{source} spells the IDs of {format_count(match_count, 'sample')} differently from "
            f"the genotypes, such as {unused_ids[matches[index]]!r} for {unmatched_ids[index]!r}; "
            "IDs are text, so restore their leading zeros or letter case"
        )


def _normalise_ids(ids: list[str]) -> list[str]:
    return list(map(str.lstrip, map(str.casefold, ids), repeat("0"), strict=False))


class _SampleIds:
    """A table's IDs as arrays. Without an FID column, every FID is "0"."""

    def __init__(self, table: SampleTable) -> None:
        self.source = table.source
        self._duplicate_iids = table.duplicate_ids
        self.iids = np.array(table.individuals, object)
        self.fids = np.array(table.families or ["0"] * table.length, object)

    def list_pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.fids.tolist(), self.iids.tolist(), strict=True))

    def is_repeated(self, indices: Indices) -> NDArray[np.bool_]:
        return find_indices(self.iids[indices].tolist(), self._duplicate_iids) >= 0

    def has_absent_fid(self, indices: Indices) -> NDArray[np.bool_]:
        fids = map(str.casefold, self.fids[indices].tolist())
        return np.fromiter(map(_ABSENT_FIDS.__contains__, fids), bool, len(indices))

    def has_placeholder(self, indices: Indices) -> NDArray[np.bool_]:
        fids, iids = self.fids.take(indices), self.iids.take(indices)
        is_same: NDArray[np.bool_] = fids == iids
        return is_same | self.has_absent_fid(indices)


def _require_same_families(samples: _SampleIds, rows: _SampleIds, row_indices: Indices) -> None:
    sample_indices = np.flatnonzero((row_indices >= 0) & (samples.fids != rows.fids[row_indices]))
    row_indices = row_indices[sample_indices]
    is_conflict = ~(samples.has_placeholder(sample_indices) | rows.has_placeholder(row_indices))
    # A spreadsheet writes 1 as 1.0, and a site's name is typed in any letter case.
    conflicts = np.flatnonzero(is_conflict)
    conflicting_samples = sample_indices.take(conflicts)
    conflicting_rows = row_indices.take(conflicts)
    sample_fids = samples.fids.take(conflicting_samples)
    row_fids = rows.fids.take(conflicting_rows)
    fids = np.concatenate([sample_fids, row_fids])
    sample_codes, row_codes = np.split(Categories.from_values(fids).codes, 2)
    is_conflict[conflicts] = sample_codes != row_codes
    if is_conflict.any():
        sample_index, row_index = sample_indices[is_conflict][0], row_indices[is_conflict][0]
        raise InputError(
            f"the FIDs differ for {format_count(int(is_conflict.sum()), 'sample')}: the IID "
            f"{samples.iids[sample_index]!r} has the FID {rows.fids[row_index]!r} in "
            f"{rows.source}, but {samples.fids[sample_index]!r} in {samples.source}; if they are "
            "the same samples, correct the FIDs or remove that column"
        )


def _reject_ambiguous_ids(
    ids: _SampleIds, indices: Indices, other_ids: _SampleIds, other_indices: Indices
) -> None:
    """Raise if an unmatched sample has no FID, and several families in `other_ids` have its IID."""
    # Among numbered families, an FID equals an IID by chance.
    if not ids.has_placeholder(np.arange(len(ids.iids))).all():
        indices = indices[ids.has_absent_fid(indices)]
    repeated_indices = other_indices[other_ids.is_repeated(other_indices)]
    repeated_iids = other_ids.iids.take(repeated_indices)
    if ambiguous_iids := set(ids.iids[indices].tolist()).intersection(repeated_iids.tolist()):
        raise InputError(
            f"{ids.source} needs an FID column with each sample's family, because IIDs repeat in "
            f"{other_ids.source}, such as {min(ambiguous_iids)!r}"
        )
