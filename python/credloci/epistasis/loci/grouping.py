"""Greedy clumping of models whose SNPs are at the same loci."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import permutations

import numpy as np
import polars as pl

from credloci._utils.frames import (
    build_list_column,
    concat_frames_diagonally,
    mask_as_null,
    take_rows,
)
from credloci._utils.types import Indices
from credloci.data.sites import Sites
from credloci.data.variant_lists import add_coordinate_columns
from credloci.data.variant_sets import VariantSets
from credloci.epistasis.loci.coordinates import Coordinates
from credloci.epistasis.loci.partners import LdPartners, PartnerIndex
from credloci.epistasis.verdicts import NOT_SIGNIFICANT, PASSENGERS, SIGNIFICANCE_LEVEL

# SNPs within this distance are at one locus whatever their LD, by `Sites.is_in_centimorgans`.
_MAX_DISTANCES = {False: 250_000, True: 1}
# For a result that has no record of LD.
_MAX_DISTANCES_WITHOUT_LD = {False: 1_000_000, True: 20}

type _LocusFinder = Callable[[int], frozenset[int]]


def group_models(models: pl.DataFrame, sites: Sites, partners: LdPartners | None) -> pl.DataFrame:
    """Return the first model of each group, with `model_count` and any coordinates.

    In order, with the significant ones first, each model joins the first group whose first model
    has a SNP at the locus of each of its own, or else starts a group. `partners` has a row for
    each of `sites`.
    """
    if "p_interaction" in models:
        is_significant = models["p_interaction"].to_numpy() <= SIGNIFICANCE_LEVEL
        models = take_rows(models, np.argsort(~is_significant, kind="stable"))
    coordinates = Coordinates.from_sites(sites)
    distances = _MAX_DISTANCES_WITHOUT_LD if partners is None else _MAX_DISTANCES
    find_locus = _make_locus_finder(coordinates, distances[sites.is_in_centimorgans], partners)
    snp_lists = VariantSets.from_names(models["snps"], sites.names).to_lists()
    group_indices, aligned_models = _assign_groups(snp_lists, find_locus)

    _, lead_indices, model_counts = np.unique(group_indices, return_index=True, return_counts=True)
    groups = take_rows(models, lead_indices)
    groups = groups.hstack([pl.Series("model_count", model_counts, pl.Int64)])
    if not sites.is_mapped:
        return groups
    spans = _build_span_columns(aligned_models, group_indices, lead_indices, coordinates, sites)
    return add_coordinate_columns(groups, sites).hstack(spans)


def select_findings(
    models: pl.DataFrame, sites: Sites, get_partners: Callable[[], LdPartners | None]
) -> pl.DataFrame:
    """Return the distinct assessed `models` with coordinates, and one for each group of findings.

    Those groups come first, and the other models follow by descending evidence.
    """
    first_indices, _ = VariantSets.from_names(models["snps"], sites.names).find_unique()
    models = take_rows(models, np.sort(first_indices))
    has_no_finding = np.isin(models["verdict"].to_numpy(), (PASSENGERS, NOT_SIGNIFICANT))
    is_grouped = (models["order"].to_numpy() > 1) & ~has_no_finding
    # Most scans have at most one such model, and then need no LD.
    partners = get_partners() if is_grouped.sum() > 1 else None
    groups = group_models(take_rows(models, np.flatnonzero(is_grouped)), sites, partners)
    evidence_order = np.argsort(-models["evidence"].to_numpy(), kind="stable")
    is_other = ~is_grouped.take(evidence_order)
    other_indices = evidence_order[is_other]
    others = take_rows(models, other_indices)
    return concat_frames_diagonally([groups, add_coordinate_columns(others, sites)])


def _make_locus_finder(
    coordinates: Coordinates, max_distance: float, partners: LdPartners | None
) -> _LocusFinder:
    """Return a function from a SNP to those at its locus, itself included."""
    windows = coordinates.find_windows(max_distance)
    partner_index = None if partners is None else PartnerIndex(partners)
    chromosomes = coordinates.chromosome_codes

    @cache
    def find_locus(snp: int) -> frozenset[int]:
        start, end = windows[snp]
        snps = [snp, *coordinates.map_order[start:end].tolist()]
        if partner_index is not None:
            linked = partner_index.find_partners(snp)
            if chromosomes[snp] >= 0:
                # LD between chromosomes is population structure, not linkage.
                linked = linked[
                    (chromosomes[linked] == chromosomes[snp]) | (chromosomes[linked] < 0)
                ]
            snps += linked.tolist()
        return frozenset(snps)

    return find_locus


def _assign_groups(
    models: list[list[int]], find_locus: _LocusFinder
) -> tuple[Indices, VariantSets]:
    """Return each model's group, and its SNPs in the order of that group's loci."""
    loci_by_group: list[list[frozenset[int]]] = []
    groups_by_snp: defaultdict[int, set[int]] = defaultdict(set)
    group_indices, aligned_models = [], []
    for model in models:
        for group_index in sorted(set.intersection(*(groups_by_snp[snp] for snp in model))):
            if aligned_model := _align_to_loci(model, loci_by_group[group_index]):
                break
        else:
            group_index, aligned_model = len(loci_by_group), model
            loci_by_group.append([find_locus(snp) for snp in model])
            for snp in frozenset.union(*loci_by_group[-1]):
                groups_by_snp[snp].add(group_index)
        group_indices.append(group_index)
        aligned_models.append(aligned_model)
    return np.array(group_indices, np.intp), VariantSets.from_lists(aligned_models)


def _align_to_loci(model: list[int], loci: list[frozenset[int]]) -> list[int] | None:
    """Return `model` in an order that puts one SNP in each of `loci`, if there is one."""
    if len(model) == len(loci):
        for snps in permutations(model):
            if all(snp in locus for snp, locus in zip(snps, loci, strict=True)):
                return list(snps)
    return None


def _build_span_columns(
    models: VariantSets,
    group_indices: Indices,
    lead_indices: Indices,
    coordinates: Coordinates,
    sites: Sites,
) -> list[pl.Series]:
    """Return `start` and `end`: for each side of each group, the range of its SNPs' positions."""
    leads = models[lead_indices]
    chromosomes = coordinates.chromosome_codes
    is_on_lead_chromosome = chromosomes[models.table] == chromosomes[leads.table[group_indices]]
    positions = np.where(is_on_lead_chromosome, coordinates.positions[models.table], np.nan)
    columns = []
    for name, extremum in (("start", np.fmin), ("end", np.fmax)):
        bounds = positions[lead_indices]
        extremum.at(bounds, group_indices, positions)
        values = bounds[leads.table >= 0]
        dtype = np.float64 if sites.is_in_centimorgans else np.int64
        column = pl.Series(name, np.nan_to_num(values).astype(dtype))
        members = np.arange(len(values), dtype=np.uint32)
        columns.append(
            build_list_column(mask_as_null(~np.isnan(values), column), members, leads.sizes)
        )
    return columns
