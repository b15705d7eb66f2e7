"""Fine-mapping of interactions: a credible set of LD partners for each SNP of a model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from credloci import _native
from credloci._utils.frames import build_frame, take_rows
from credloci._utils.logging import format_count, log_notes
from credloci._utils.progress import progress_bar
from credloci._utils.validation import (
    Names,
    as_name_list,
    validate_float,
    validate_positive_int,
    validate_threads,
)
from credloci.data.dataset import Dataset
from credloci.data.sites import Sites
from credloci.data.variant_lists import add_coordinate_columns
from credloci.epistasis.assessment.api import ensure_assessed
from credloci.epistasis.options import ScanOptions
from credloci.epistasis.result import ScanResult, require_merged, require_scan_result
from credloci.epistasis.scoring import require_distinct_variables
from credloci.epistasis.search_space import SearchSpace
from credloci.epistasis.verdicts import SIGNIFICANCE_LEVEL
from credloci.errors import InputError
from credloci.output.display import (
    DisplayMixin,
    DisplayTable,
    format_model_name,
    format_table_title,
)
from credloci.output.multi_table import MultiTableMixin

# A group gets a note if its omitted partners may have more of a side's posterior than this.
_MAX_OMITTED_POSTERIOR = 0.005

_STRING_LIST = pl.List(pl.String)
_CREDIBLE_SET_SCHEMA = {
    "group": int,
    "side": int,
    "variants": _STRING_LIST,
    "coverage": float,
    "min_abs_r": float,
}
_VARIANT_SCHEMA = {
    "group": int,
    "side": int,
    "variant": str,
    "r2": float,
    "pip": float,
    "in_credible_set": bool,
}
_COMBINATION_SCHEMA = {"group": int, "snps": _STRING_LIST, "log_bf": float, "posterior": float}
_GROUP_SCHEMA = {
    "group": int,
    "snps": _STRING_LIST,
    "p_interaction": float,
    "verdict": str,
    "hits": int,
    "combinations": int,
}
_MEMBER_SCHEMA = {"group": int, "snps": _STRING_LIST}

type _Row = tuple[object, ...]


class _Hit(NamedTuple):
    """A model to fine-map, with its assessment if it has one."""

    snps: list[str]
    p_interaction: float | None = None
    verdict: str | None = None

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> Self:
        return cls(row["snps"], row.get("p_interaction"), row.get("verdict"))


@dataclass(frozen=True, eq=False, repr=False)
class InteractionMap(MultiTableMixin, DisplayMixin):
    """The candidate causal variants of each interaction.

    A group is a set of hits that differ only by LD partners. A side is one SNP of the group's
    model, with its partners. Both are numbered from 1.

    Attributes:
        credible_sets: A row for each `group` and `side`: `variants`, `coverage` and `min_abs_r`.
        variants: Each side's candidates, by descending PIP: `group`, `side`, `variant`, `r2` (with
            the side's SNP in the best combination), `pip` and `in_credible_set`.
        combinations: The top combinations of each `group`: `snps` (one for each side), `log_bf`
            and `posterior`.
        groups: A row for each `group`: the `snps`, `p_interaction` and `verdict` of its best hit,
            its number of `hits`, and the number of `combinations` that were scored.
        members: The `group` and `snps` of each hit.
        notes: Notes on groups in which LD partners were omitted.
    """

    credible_sets: pl.DataFrame
    variants: pl.DataFrame
    combinations: pl.DataFrame
    groups: pl.DataFrame
    members: pl.DataFrame
    notes: tuple[str, ...]
    _sites: Sites

    _TABLES = ("credible_sets", "variants", "combinations", "groups", "members")

    def _get_table(self, name: str) -> pl.DataFrame:
        return add_coordinate_columns(super()._get_table(name), self._sites)

    def describe(self) -> str:
        """Summarise the result.

        Returns:
            One line with the numbers of hits and groups.

        >>> import credloci as cl
        >>> hits = cl.scan(cl.example_cohort(), snps=["left", "right"], top=1)
        >>> cl.finemap_interactions(hits).describe()
        'Fine-mapped 1 hit in 1 group'
        """
        if not self.groups.height:
            return "No interaction to fine-map"
        hits = format_count(self.members.height, "hit")
        return f"Fine-mapped {hits} in {format_count(self.groups.height, 'group')}"

    def _iter_display_tables(self, rows: int | None) -> Iterator[DisplayTable]:
        if not self.groups.height:
            return
        yield DisplayTable.from_frame(
            "Interactions, with their LD partners grouped", self.groups, rows
        )
        cells = [
            (group, side, tuple(variants), len(variants), coverage, min_abs_r)
            for group, side, variants, coverage, min_abs_r in self.credible_sets.rows()
            if rows is None or group <= rows
        ]
        yield DisplayTable.from_rows(
            format_table_title("Credible sets of each side", len(cells), self.credible_sets.height),
            ["group", "side", "variants", "size", "coverage", "min_abs_r"],
            cells,
        )


def finemap_interactions(
    hits: ScanResult,
    snps: Names | None = None,
    *,
    coverage: float = 0.95,
    min_r2: float = 0.1,
    top: int = 1_000,
    data: Dataset | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> InteractionMap:
    """Group the hits that differ only by LD partners, and compute a credible set for each side.

    Args:
        hits: The result of `scan`, `beam_search` or `assess`. Its models with a `p_interaction` of
            at most 0.05 are fine-mapped.
        snps: The SNPs of one model to fine-map instead.
        coverage: The posterior probability that a credible set must reach.
        min_r2: The minimum r² of an LD partner. Any SNP of the data set can be a partner, whether
            or not it was searched.
        top: The number of combinations to keep for each group.
        data: As for `assess`.
        threads: As for `assess`.
        progress: As for `scan`.

    Returns:
        The groups, with their credible sets and PIPs. Its frames are empty if no model qualifies.

    Raises:
        InputError: An argument is invalid, `hits` is only one shard, or the genotypes are absent or
            not those that were scanned.

    >>> import credloci as cl
    >>> interaction_map = cl.finemap_interactions(cl.scan(cl.example_cohort()))
    >>> interaction_map.credible_sets["variants"].to_list()
    [['left'], ['right']]
    """
    hits = require_merged(require_scan_result(hits, data))
    search = hits._search
    data = search.require_data()
    selected_hits = _select_significant_hits(hits) if snps is None else [_find_hit(hits, snps)]
    partner_options = ScanOptions(given=tuple(search.given), sex_chromosomes=search.sex_chromosomes)
    request: _native.InteractionFinemapRequest = {
        "snps": SearchSpace.from_options(data, partner_options).snps,
        "min_r2": validate_float("min_r2", min_r2),
        "coverage": validate_float("coverage", coverage),
        "top": validate_positive_int("top", top),
        "threads": validate_threads(threads) or search.request["threads"],
    }
    models = [list(data.get_snp_indices("snps", hit.snps)) for hit in selected_hits]
    cohort = search.ensure_bayesian_cohort(search.build_cohort())
    with progress_bar("Fine-mapping", progress) as on_progress:
        groups = _native.finemap_interactions(
            data.packed_genotypes, cohort.native, models, request, on_progress
        )
    return _build_result(data, selected_hits, groups)


def _select_significant_hits(hits: ScanResult) -> list[_Hit]:
    models = ensure_assessed(hits)._get_unique_models()
    row_indices = np.flatnonzero(models["p_interaction"].to_numpy() <= SIGNIFICANCE_LEVEL)
    return [_Hit.from_row(row) for row in take_rows(models, row_indices).to_dicts()]


def _find_hit(hits: ScanResult, snps: Names) -> _Hit:
    """Return the model of `snps`, in that order, with its assessment if `hits` lists it."""
    names = as_name_list("snps", snps)
    require_distinct_variables(names + hits._search.given)
    if len(names) < 2:
        raise InputError("an interaction has at least two SNPs")
    for row in hits._get_unique_models().to_dicts():
        if set(row["snps"]) == set(names):
            return _Hit.from_row(row)._replace(snps=names)
    return _Hit(names)


def _build_result(data: Dataset, hits: list[_Hit], groups: list[_native.Group]) -> InteractionMap:
    snp_names = data.snps
    credible_set_rows: list[_Row] = []
    variant_rows: list[_Row] = []
    combination_rows: list[_Row] = []
    group_rows: list[_Row] = []
    member_rows: list[_Row] = []
    notes = []
    used_indices = set(data.get_snp_indices("snps", [name for hit in hits for name in hit.snps]))
    for group_number, group in enumerate(groups, 1):
        members = [hits[index] for index in group["members"]]
        lead = members[0]
        group_rows.append(
            (
                group_number,
                lead.snps,
                lead.p_interaction,
                lead.verdict,
                len(members),
                group["scored"],
            )
        )
        member_rows += [(group_number, member.snps) for member in members]

        for snp_indices, log_bf, posterior in group["combinations"]:
            names = [snp_names[index] for index in snp_indices]
            combination_rows.append((group_number, names, log_bf, posterior))
            used_indices.update(snp_indices)

        for side_number, side in enumerate(group["sides"], 1):
            key = (group_number, side_number)
            names = [snp_names[index] for index in side["snps"]]
            credible_set = [names[index] for index in side["members"]]
            credible_set_rows.append((*key, credible_set, side["coverage"], side["min_abs_r"]))
            member_indices = set(side["members"])
            variant_rows += [
                (*key, names[i], side["r2"][i], side["pips"][i], i in member_indices)
                for i in np.argsort(-np.array(side["pips"]), kind="stable").tolist()
            ]
            used_indices.update(side["snps"])

        if group["omitted_posterior"] > _MAX_OMITTED_POSTERIOR:
            notes.append(
                f"{format_model_name(lead.snps)} has too many partners to combine, and those left "
                f"out may hold {group['omitted_posterior']:.0%} of a side's posterior, so its "
                "sets may be small"
            )
    return InteractionMap(
        credible_sets=build_frame(credible_set_rows, _CREDIBLE_SET_SCHEMA),
        variants=build_frame(variant_rows, _VARIANT_SCHEMA),
        combinations=build_frame(combination_rows, _COMBINATION_SCHEMA),
        groups=build_frame(group_rows, _GROUP_SCHEMA),
        members=build_frame(member_rows, _MEMBER_SCHEMA),
        notes=log_notes(notes),
        _sites=data.variant_sites.take(np.array(sorted(used_indices), np.intp)),
    )
