"""A file or frame of genotypes with its filters, which can be called in more than one way."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci._utils.columns import is_frame
from credloci._utils.validation import Regions, as_path, as_region
from credloci.data.calls import Calls
from credloci.data.dosage_calls import are_imputed_means, describe_imputed_means
from credloci.errors import InputError
from credloci.io.genotypes.cross_codes import (
    MISSING_MARK,
    clear_attribute_marks,
    reject_mostly_partial_calls,
)
from credloci.io.genotypes.filters import ReadFilter
from credloci.io.genotypes.formats import is_genotype_file, read_file
from credloci.io.genotypes.frames import read_frame
from credloci.io.genotypes.genetic_regions import select_genetic_regions
from credloci.io.genotypes.genotype_data import GenotypeData
from credloci.io.genotypes.marker_map import MarkerMap
from credloci.io.genotypes.qc import QcFilter
from credloci.io.genotypes.table_options import TableOptions

_V1_HARD_CALL_THRESHOLD = 0.1


@dataclass(frozen=True, kw_only=True)
class GenotypeSource:
    # A path or a frame.
    content: Any
    sample_path: Path | None
    marker_map: MarkerMap | None
    # It has no region, whose unit is not known until the coordinates are.
    read_filter: ReadFilter
    region: Regions | None
    options: TableOptions

    @property
    def is_table(self) -> bool:
        return is_frame(self.content) or not is_genotype_file(self.content)

    def read(self) -> GenotypeData:
        """Return the filtered genotypes, with unique names and the notes on calling."""
        data = self._read_filtered()
        has_dosages = data.call_stats.get("has_dosages", np.zeros(0, bool))
        if not self.options.has_explicit_threshold and are_imputed_means(data.dosages, has_dosages):
            # A best guess would put every sample that lacks a genotype in the same class.
            data = self._with_options(hard_call_threshold=0)._read_filtered()
            missing_count = int(data.call_stats["uncertain_count"].sum())
            data = replace(data, dosages=None, has_imputed_means=True)
            data = data.with_notes(describe_imputed_means(missing_count))

        data = data.without_third_alleles()
        if not len(data.sites):
            raise InputError("; ".join([f"{data.samples.source} has no SNPs", *data.notes]))
        sites, renaming_notes = data.sites.with_unique_names()
        call_notes = data.describe_calls(self.options.hard_call_threshold)
        return replace(data, sites=sites).with_notes(*call_notes, *renaming_notes)

    def with_absolute_paths(self) -> GenotypeSource:
        content = self.content
        if not is_frame(content):
            content = as_path("path", content).absolute()
        sample_path = self.sample_path and self.sample_path.absolute()
        return replace(self, content=content, sample_path=sample_path)

    def read_v1_calls(self, qc_filter: QcFilter, phenotype: NDArray[np.int8] | None) -> Calls:
        """Read the genotypes again, as the digests of format version 1 have them by default."""
        source = self._with_options(
            hard_call_threshold=_V1_HARD_CALL_THRESHOLD,
            has_explicit_threshold=True,
            reads_probabilities=False,
        )
        data = qc_filter.apply(source.read(), phenotype)
        return Calls(data.genotypes, data.sites, data.dosages)

    def _with_options(self, **changes: Any) -> GenotypeSource:
        return replace(self, options=replace(self.options, **changes))

    def _read_filtered(self) -> GenotypeData:
        if not self.is_table and self.marker_map is None:
            return self._read_file(replace(self.read_filter, region=as_region(self.region)))
        if is_frame(self.content):
            data = read_frame(self.content, self.options)
        else:
            data = self._read_file(ReadFilter())
        if data.is_cross:
            reject_mostly_partial_calls(data)
            data = replace(data, samples=clear_attribute_marks(data.samples, [MISSING_MARK]))
        if self.marker_map is not None:
            data = self.marker_map.apply(data)
        if self.region is not None and data.sites.is_in_centimorgans:
            return self.read_filter.apply(select_genetic_regions(data, self.region))
        return replace(self.read_filter, region=as_region(self.region)).apply(data)

    def _read_file(self, read_filter: ReadFilter) -> GenotypeData:
        path = as_path("path", self.content)
        return read_file(path, read_filter, self.options, self.sample_path)
