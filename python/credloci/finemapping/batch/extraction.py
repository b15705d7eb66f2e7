"""Extraction of each locus's rows of genome-wide summary statistics, and its SNPs of a panel."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.frames import take_rows
from credloci._utils.types import Indices
from credloci._utils.validation import check_variant_limit
from credloci.data.dataset import Dataset, extract_ld_panel
from credloci.data.dosage_calls import store_dosages
from credloci.data.sites import Sites
from credloci.data.variant_keys import iter_inner_rsids
from credloci.errors import InputError
from credloci.finemapping.batch.coordinates import PositionIndex, get_positions
from credloci.sumstats.builds import NameOverlap, list_names

# Each pass over a file reads the dosages of as many loci as fit in about this size.
_DOSAGE_BATCH_BYTES = 200e6
_BYTES_PER_DOSAGE = 2


@dataclass(frozen=True, eq=False)
class LocusIndices:
    # Into the summary statistics.
    row_indices: Indices
    # Into the panel.
    snp_indices: Indices


class LocusExtractor:
    """Extracts the summary statistics and the LD panel of each region."""

    def __init__(self, statistics: pl.DataFrame, panel: Dataset, *, has_covariates: bool) -> None:
        sites = panel.variant_sites
        if sites.chromosomes is None or sites.positions is None or not sites.has_coordinates:
            raise InputError(
                "the panel has no chromosomes and positions in base pairs to choose regions by"
            )
        self._statistics = statistics
        self._panel = panel
        self._has_covariates = has_covariates
        self._statistics_index = PositionIndex.from_frame(statistics)
        self._panel_index = PositionIndex.from_coordinates(
            sites.chromosomes, sites.positions, sites.chromosome_codes
        )

    def find_indices(self, region: _native.Region) -> LocusIndices:
        """Raise `InputError` if `region` is empty in either input, or has too many variants."""
        row_indices = self._statistics_index.find_rows(region)
        snp_indices = self._panel_index.find_rows(region)
        if rows_by_name := self._rows_without_position:
            names = self._extract_sites(snp_indices).get_aliases()
            row_indices = np.union1d(row_indices, _find_indices_by_name(rows_by_name, names))
        if not len(row_indices):
            raise InputError(f"the summary statistics have no variant in the region {region}")
        snp_indices = self._find_displaced_snps(row_indices, snp_indices)
        if not len(snp_indices):
            raise InputError(f"the panel has no variant in the region {region}")
        check_variant_limit(len(row_indices), "the region")
        return LocusIndices(row_indices, snp_indices)

    def iter_inputs(
        self, loci: Mapping[str, LocusIndices]
    ) -> Iterator[tuple[str, pl.DataFrame, Dataset]]:
        """Lazily yield each locus's name, summary statistics and panel, in order."""
        panels = self._iter_panels([locus.snp_indices for locus in loci.values()])
        for (name, locus), panel in zip(loci.items(), panels, strict=True):
            yield name, take_rows(self._statistics, locus.row_indices), panel

    def _find_displaced_snps(self, row_indices: Indices, snp_indices: Indices) -> Indices:
        """Return the SNPs that the rows name if the builds differ, and otherwise `snp_indices`."""
        statistics = take_rows(self._statistics, row_indices)
        sites = self._panel.variant_sites
        overlap = NameOverlap.from_frame(statistics, sites.take(snp_indices))
        if len(snp_indices) and not overlap.needs_name_lookup:
            return snp_indices
        names = Sites(list_names(statistics)).get_aliases()
        named_indices = _find_indices_by_name(self._snps_by_name, names)
        overlap = NameOverlap.from_frame(statistics, sites.take(named_indices))
        return named_indices if overlap.has_build_mismatch else snp_indices

    @cached_property
    def _snps_by_name(self) -> dict[str, list[int]]:
        sites = self._panel.variant_sites
        return _index_by_name(sites.ids or sites.names, range(len(sites)))

    @cached_property
    def _rows_without_position(self) -> dict[str, list[int]]:
        """The rows of the statistics that only the panel can locate, by variant name."""
        statistics = self._statistics
        if "variant" not in statistics:
            return {}
        if "position" in statistics:
            rows = np.flatnonzero(get_positions(statistics) < 1)
        else:
            rows = np.arange(statistics.height)
        names = [name or "" for name in statistics["variant"][rows].to_list()]
        return _index_by_name(names, rows.tolist())

    def _extract_sites(self, snp_indices: Indices) -> Sites:
        """Make IDs unique within the locus, so that a duplicate in another locus has no effect."""
        sites = self._panel.variant_sites.take(snp_indices)
        unique_sites, _ = replace(sites, names=sites.ids or sites.names).with_unique_names()
        return unique_sites

    def _iter_panels(self, snp_index_arrays: list[Indices]) -> Iterator[Dataset]:
        dosage_source = self._panel.dosage_source
        if dosage_source is None:
            yield from map(self._extract_panel, snp_index_arrays)
            return
        sample_indices = np.arange(len(self._panel.samples))
        bytes_per_snp = _BYTES_PER_DOSAGE * len(sample_indices)
        cumulative_bytes = np.cumsum([bytes_per_snp * len(indices) for indices in snp_index_arrays])
        batch_numbers = cumulative_bytes // _DOSAGE_BATCH_BYTES
        for batch_number in np.unique(batch_numbers):
            locus_indices = np.flatnonzero(batch_numbers == batch_number)
            batch = [snp_index_arrays[locus_index] for locus_index in locus_indices]
            batch_snp_indices = np.unique(np.concatenate(batch))
            dosages = dosage_source.take(sample_indices, batch_snp_indices).read()
            for snp_indices in batch:
                dosage_rows = np.searchsorted(batch_snp_indices, snp_indices)
                yield self._extract_panel(snp_indices, dosages[dosage_rows])

    def _extract_panel(
        self, snp_indices: Indices, dosages: NDArray[np.uint16] | None = None
    ) -> Dataset:
        """Return only what computing the LD needs, because it may be sent to a worker."""
        dosage_source = None if dosages is None else store_dosages(dosages)
        sites = self._extract_sites(snp_indices)
        return extract_ld_panel(
            self._panel, snp_indices, sites, dosage_source, self._has_covariates
        )


def _index_by_name(names: list[str], indices: Sequence[int]) -> dict[str, list[int]]:
    """Group `indices` by their `names`, and by each rsID within those."""
    indices_by_name: dict[str, list[int]] = {}
    for offset, name in chain(enumerate(names), iter_inner_rsids(names)):
        if name:
            indices_by_name.setdefault(name, []).append(indices[offset])
    return indices_by_name


def _find_indices_by_name(indices_by_name: dict[str, list[int]], names: set[str]) -> Indices:
    indices = [index for name in names for index in indices_by_name.get(name, ())]
    return np.unique(np.array(indices, np.intp))
