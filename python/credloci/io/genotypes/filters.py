"""Filters on variants and samples that do not depend on their genotypes."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from credloci import _native
from credloci._utils.logging import format_count, format_truncated_list
from credloci._utils.types import Indices
from credloci._utils.validation import as_name_list, as_path
from credloci.data.samples import SampleTable
from credloci.data.sites import Site, Sites
from credloci.data.variant_keys import find_rsids
from credloci.errors import InputError
from credloci.io.genotypes.genotype_data import GenotypeData
from credloci.io.genotypes.keep_list import select_kept_samples
from credloci.io.lists import read_names, read_tokenised_lines

NamesOrPath = str | os.PathLike[str] | Iterable[str]


@dataclass(frozen=True)
class ReadFilter:
    """The `region`, `extract`, `exclude`, `matching` and `keep` arguments of `read_genotypes`."""

    region: _native.Region | None = None
    extract: set[str] | None = None
    exclude: set[str] | None = None
    # The names and positions of the summary statistics.
    matching: set[str | int] | None = None
    # The tokens of each line.
    keep: list[list[str]] | None = None
    # The names in `extract` and `exclude` that `accepts_site` has matched to a site.
    _matched_names: set[str] = field(default_factory=set)

    @classmethod
    def from_arguments(
        cls,
        *,
        extract: NamesOrPath | None,
        exclude: NamesOrPath | None,
        matching: set[str | int] | None,
        keep: NamesOrPath | None,
    ) -> ReadFilter:
        keep_lines = None
        if isinstance(keep, str | os.PathLike):
            keep_lines = read_tokenised_lines(as_path("keep", keep))
        elif keep is not None:
            keep_lines = [[name] for name in as_name_list("keep", keep)]
        return cls(
            extract=_load_name_set("extract", extract),
            exclude=_load_name_set("exclude", exclude),
            matching=matching,
            keep=keep_lines,
        )

    @property
    def has_site_filter(self) -> bool:
        site_filters = (self.region, self.extract, self.exclude, self.matching)
        return any(site_filter is not None for site_filter in site_filters)

    def accepts_site(self, site: Site) -> bool:
        """Apply every site filter but `region`. Lists can name a site by ID or coordinate ID."""
        if self.matching is not None and self.matching.isdisjoint((site.name, site.position)):
            is_compound_id = "rs" in site.name and not site.name.isalnum()
            if not is_compound_id or self.matching.isdisjoint(find_rsids([site.name])):
                return False
        if self.extract is None and self.exclude is None:
            return True
        aliases = {site.name, site.format_coordinate_id(), *site.name.split(";")}
        for names in (self.extract, self.exclude):
            if names:
                self._matched_names.update(aliases & names)
        is_extracted = self.extract is None or not self.extract.isdisjoint(aliases)
        return is_extracted and (self.exclude is None or self.exclude.isdisjoint(aliases))

    def select_snps(self, sites: Sites, source: object) -> Indices | None:
        """Return the indices of the sites that pass, or None if there is no site filter."""
        if not self.has_site_filter:
            return None
        region = self.region
        if region is not None and len(sites) and not sites.has_coordinates:
            raise InputError(f"{source} has no chromosomes and positions to select a region by")
        indices = np.arange(len(sites)) if region is None else sites.find_in_region(region)
        return indices[np.fromiter(map(self.accepts_site, sites.take(indices)), bool)]

    def select_samples(self, samples: SampleTable) -> Indices:
        """Return the indices of the samples in `keep`."""
        if self.keep is None:
            return np.arange(samples.length)
        return select_kept_samples(samples, self.keep)

    def apply(self, data: GenotypeData) -> GenotypeData:
        """Filter the contents of a format that must be read in full."""
        sample_indices = self.select_samples(data.samples)
        snp_indices = self.select_snps(data.sites, data.samples.source)
        subset = data.take(sample_indices, snp_indices)
        return self.report_selection(subset, data.samples.length, len(data.sites))

    def report_selection(
        self, subset: GenotypeData, total_sample_count: int, total_snp_count: int | None
    ) -> GenotypeData:
        """Return `subset` with notes on the filters. Raise `InputError` if they left no SNP.

        The totals are those of the file; `total_snp_count` is None if its SNPs were not counted.
        """
        notes = []
        if self.has_site_filter:
            criteria = self._describe_site_filters()
            snp_count = len(subset.sites)
            if not snp_count:
                raise InputError(
                    f"{subset.samples.source}: no SNP is left after filtering by {criteria}"
                )
            if snp_count != total_snp_count:
                total = "" if total_snp_count is None else f" of {total_snp_count:,}"
                notes.append(f"kept {format_count(snp_count, 'SNP')}{total}, by {criteria}")
        for argument, names in (("extract", self.extract), ("exclude", self.exclude)):
            if unmatched_names := sorted((names or set()) - self._matched_names):
                notes.append(
                    f"did not find {format_count(len(unmatched_names), 'name')} of `{argument}`: "
                    f"{format_truncated_list(unmatched_names, 3)}"
                )
        if self.keep is not None:
            notes.append(
                f"kept {format_count(subset.samples.length, 'sample')} of {total_sample_count:,}, "
                f"by the {format_count(len(self.keep), 'ID')} in `keep`"
            )
        return subset.with_notes(*notes)

    def _describe_site_filters(self) -> str:
        site_filters = {
            f"the region {self.region}": self.region,
            "`extract`": self.extract,
            "`exclude`": self.exclude,
            "the summary statistics": self.matching,
        }
        return " and ".join(label for label, value in site_filters.items() if value is not None)


def _load_name_set(argument: str, names: NamesOrPath | None) -> set[str] | None:
    if isinstance(names, str | os.PathLike):
        return set(read_names(names, allow_empty=argument == "exclude"))
    return None if names is None else set(as_name_list(argument, names))
