"""Merging the shards of a scan into one result."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from credloci import _native
from credloci._utils.frames import concat_frames, concat_frames_diagonally
from credloci._utils.logging import format_count, format_truncated_list, log_notes
from credloci._utils.types import Indices
from credloci._utils.validation import ensure_list
from credloci.data.dataset import Dataset
from credloci.data.fingerprint import describe_differences
from credloci.data.sites import Sites
from credloci.data.variant_sets import VariantSets
from credloci.epistasis.assessment.columns import update_p_fwer
from credloci.epistasis.header import ShardState
from credloci.epistasis.loci.partners import LdPartners
from credloci.epistasis.ranking import (
    extract_interaction_list,
    extract_top_list,
    make_empty_interaction_list,
)
from credloci.epistasis.result import ScanResult, require_scan_result
from credloci.epistasis.serialization import read_scan
from credloci.errors import InputError

# The settings that every assessment has since format version 2.
_MULTIPLICITY_KEYS = ("multiplicity", "effective tests")


def merge(
    shards: Iterable[str | os.PathLike[str] | ScanResult], data: Dataset | None = None
) -> ScanResult:
    """Merge all the shards of a scan, in any order.

    Args:
        shards: The shards' .parquet files, or the results that `scan` or `assess` returned.
        data: As for `read_scan`. Merging itself needs no genotypes.

    Returns:
        The result that an unsharded run would have returned. If the shards were assessed with
        permutations, `p_fwer` and the verdicts are computed from all of them together.

    Raises:
        InputError: A shard is missing, repeated, unreadable or from another run, only some shards
            were assessed, or `data` is not the data set that was scanned.

    >>> import credloci as cl
    >>> data = cl.simulate().data
    >>> merged = cl.merge(cl.scan(data, shard=(number, 3)) for number in (1, 2, 3))
    >>> merged.models.equals(cl.scan(data).models)
    True
    """
    merged = None
    # The label of each shard in messages, by shard number, in the order of `shards`.
    labels: dict[int, str] = {}
    version_1_labels = []
    for result_number, source in enumerate(ensure_list(shards), 1):
        hits, label = _load_shard(source, result_number)
        if merged is not None:
            _require_same_run(hits, label, merged, next(iter(labels.values())))
        shard = _get_shard_state(hits).shard
        if shard.number in labels:
            raise InputError(f"shard {shard} is given twice: {labels[shard.number]} and {label}")
        labels[shard.number] = label
        if _has_version_1_assessment(hits):
            version_1_labels.append(label)
        merged = hits if merged is None else _merge_pair(merged, hits)
    if merged is None:
        raise InputError("there are no shards to merge")

    state = _get_shard_state(merged)
    _require_all_shards(labels, state.shard.shards)
    if 0 < len(version_1_labels) < len(labels):
        note = (
            f"the rows of {format_truncated_list(version_1_labels)} keep the tests of an earlier "
            "release; `assess` with the data set tests all rows alike"
        )
        merged = replace(merged, notes=merged.notes + log_notes([note]))
    if len(state.permutation_maxima):
        merged = replace(
            merged,
            models=update_p_fwer(merged.models, state.permutation_maxima),
            interactions=update_p_fwer(merged.interactions, state.permutation_maxima),
        )
    return require_scan_result(replace(merged, _shard_state=None)._add_unscored_note(), data)


def _load_shard(source: object, result_number: int) -> tuple[ScanResult, str]:
    """Return the shard that `source` is or names, and a label for it in messages."""
    if isinstance(source, str | os.PathLike):
        label = str(source)
        hits = read_scan(label)
    else:
        label = f"result {result_number}"
        hits = require_scan_result(source)
    if hits._shard_state is None:
        raise InputError(f"{label} is a whole scan, not a shard")
    return hits, label


def _get_shard_state(hits: ScanResult) -> ShardState:
    assert hits._shard_state is not None
    return hits._shard_state


def _require_same_run(
    hits: ScanResult, label: str, reference: ScanResult, reference_label: str
) -> None:
    if hits.is_assessed and not reference.is_assessed:
        raise InputError(f"{reference_label} was not assessed, as {label} was; run it again")
    if reference.is_assessed and not hits.is_assessed:
        raise InputError(f"{label} was not assessed, as {reference_label} was; run it again")
    headers = [_build_run_header(hits), _build_run_header(reference)]
    if _has_version_1_assessment(hits) or _has_version_1_assessment(reference):
        for header, key in product(headers, _MULTIPLICITY_KEYS):
            header["settings"].pop(key, None)
    if mismatch := describe_differences(*headers):
        raise InputError(f"{label} and {reference_label} are shards of different runs: {mismatch}")


def _has_version_1_assessment(hits: ScanResult) -> bool:
    return hits._assessment is not None and _MULTIPLICITY_KEYS[0] not in hits._assessment


def _build_run_header(hits: ScanResult) -> dict[str, Any]:
    """Return the digests and settings that must be equal in all the shards of a run."""
    search = hits._search
    return {
        "data": {**search.fingerprint, "the covariates of the tests": hits._covariate_digest},
        "settings": {
            **search.to_settings(),
            "shards": _get_shard_state(hits).shard.shards,
            **(hits._assessment or {}),
        },
    }


def _require_all_shards(shard_numbers: Collection[int], shard_count: int) -> None:
    missing_numbers = [
        number for number in range(1, shard_count + 1) if number not in shard_numbers
    ]
    if not missing_numbers:
        return
    if len(missing_numbers) == 1:
        problem = f"shard {missing_numbers[0]} of {shard_count} is missing"
    else:
        numbers = format_truncated_list(missing_numbers, 20)
        problem = f"shards {numbers} of {shard_count} are missing"
    raise InputError(f"{problem}; got {format_count(len(shard_numbers), 'shard')}")


def _merge_pair(first: ScanResult, second: ScanResult) -> ScanResult:
    """Merge two partial results. The merged one keeps the shard number of `first`."""
    snp_indices, site_indices = np.unique(
        np.r_[first._snp_indices, second._snp_indices], return_index=True
    )
    sites = _concat_sites(first._sites, second._sites).take(site_indices)
    request = first._search.request
    order_results = _native.merge_results(
        [_to_order_results(first, sites.names), _to_order_results(second, sites.names)],
        request["top"],
        request["threshold"],
    )
    first_state = _get_shard_state(first)
    maxima = np.maximum(first_state.permutation_maxima, _get_shard_state(second).permutation_maxima)
    merged = ScanResult._from_native(
        order_results,
        first._search,
        first.notes,
        exhaustive=True,
        shard_state=ShardState(first_state.shard, maxima),
        sites=sites,
        snp_indices=snp_indices,
    )
    partner_rows = site_indices[np.searchsorted(snp_indices, merged._snp_indices)]
    # A shard that was assessed in version 1 has fewer columns and settings.
    newer, older = (second, first) if _has_version_1_assessment(first) else (first, second)
    models = concat_frames_diagonally([newer.models, older.models])
    interactions = concat_frames_diagonally([newer.interactions, older.interactions])
    return replace(
        merged,
        models=_copy_missing_columns(merged.models, models, sites.names),
        interactions=_copy_missing_columns(merged.interactions, interactions, sites.names),
        _stored_ld_partners=_merge_ld_partners(first, second, partner_rows),
        _assessment=newer._assessment,
        _covariate_digest=first._covariate_digest,
    )


def _copy_missing_columns(
    frame: pl.DataFrame, source: pl.DataFrame, snp_names: list[str]
) -> pl.DataFrame:
    """Return `frame` with all columns of `source`, which has a row for each of its models."""
    snp_lists = concat_frames(table["snps"].to_frame() for table in (source, frame))["snps"]
    first_indices, inverse_indices = VariantSets.from_names(snp_lists, snp_names).find_unique()
    source_indices = first_indices[inverse_indices[source.height :]]
    return pl.DataFrame(
        [
            frame[column.name] if column.name in frame else column[source_indices]
            for column in source
        ]
    )


def _merge_ld_partners(
    first: ScanResult, second: ScanResult, row_indices: Indices
) -> LdPartners | None:
    """Return these rows of both results' records, or None if they are to be computed or absent."""
    if first._search.data is not None or first._ld_partners is None or second._ld_partners is None:
        return None
    return first._ld_partners.concat(second._ld_partners).take(row_indices)


def _concat_sites(first: Sites, second: Sites) -> Sites:
    positions: Indices | None = None
    if first.positions is not None and second.positions is not None:
        positions = np.r_[first.positions, second.positions]
    chromosomes = None
    if first.chromosomes is not None and second.chromosomes is not None:
        chromosomes = first.chromosomes + second.chromosomes
    genetic_positions = None
    if first.genetic_positions is not None and second.genetic_positions is not None:
        genetic_positions = np.r_[first.genetic_positions, second.genetic_positions]
    names = first.names + second.names
    return Sites(names, chromosomes, positions, genetic_positions=genetic_positions)


def _to_order_results(hits: ScanResult, snp_names: list[str]) -> list[_native.OrderResult]:
    is_by_gain = hits._search.rank_by == "gain"
    gain_list = hits.interactions if is_by_gain else hits.models.clear()
    return [
        {
            "order": order,
            "searched": searched_count,
            "unscored": hits.unscored[order],
            "by_score": extract_top_list(hits.models, order, snp_names),
            "by_gain": extract_top_list(gain_list, order, snp_names),
            "by_interaction": make_empty_interaction_list()
            if is_by_gain
            else extract_interaction_list(hits.interactions, order, snp_names),
        }
        for order, searched_count in hits.searched.items()
    ]
