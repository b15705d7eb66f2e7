"""The map coordinates of SNPs in either unit, and their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from credloci._utils.types import Floats, Indices
from credloci.data.sites import Sites
from credloci.output.display import format_model_name

_UNKNOWN_CHROMOSOMES = ("", "0")


@dataclass(frozen=True, eq=False)
class Coordinates:
    """An unmapped SNP has the chromosome code -1 and the position NaN."""

    chromosome_codes: Indices
    positions: Floats

    @classmethod
    def from_sites(cls, sites: Sites) -> Self:
        positions = np.full(len(sites), np.nan)
        if sites.chromosomes is None:
            return cls(np.full(len(sites), -1), positions)
        if sites.genetic_positions is not None:
            positions = sites.genetic_positions
        elif sites.positions is not None:
            positions = np.where(sites.positions > 0, sites.positions, np.nan)
        names, codes = np.unique(np.array(sites.chromosomes, str), return_inverse=True)
        is_unmapped = np.isin(names, _UNKNOWN_CHROMOSOMES)[codes] | np.isnan(positions)
        return cls(np.where(is_unmapped, -1, codes), np.where(is_unmapped, np.nan, positions))

    @cached_property
    def map_order(self) -> Indices:
        """The SNPs' indices by chromosome and position. Unmapped SNPs keep their input order."""
        return np.lexsort((np.nan_to_num(self.positions), self.chromosome_codes))

    def find_windows(self, max_distance: float) -> Indices:
        """Return shape (SNPs, 2): the slice of `map_order` within `max_distance` of each SNP."""
        windows = np.zeros((len(self.positions), 2), np.intp)
        codes = self.chromosome_codes[self.map_order]
        for code in np.unique(codes[codes >= 0]).tolist():
            start, end = np.searchsorted(codes, [code, code + 1])
            snps = self.map_order[start:end]
            positions = self.positions[snps]
            windows[snps, 0] = start + np.searchsorted(positions, positions - max_distance)
            windows[snps, 1] = start + np.searchsorted(positions, positions + max_distance, "right")
        return windows


def format_position(position: float) -> str:
    """Format base pairs, which are integers, or centimorgans."""
    return str(position) if isinstance(position, int) else f"{position:.1f} cM"


def format_loci(chromosomes: Sequence[str | None], positions: Sequence[float | None]) -> list[str]:
    """Return a label such as 2:136608646 or 7A:117.3 cM for each SNP."""
    return [
        "unmapped" if position is None else f"{chromosome or '?'}:{format_position(position)}"
        for chromosome, position in zip(chromosomes, positions, strict=True)
    ]


def format_located_model(row: Mapping[str, Any]) -> str:
    """Return a model's name, and its coordinates if `row` has any."""
    name = format_model_name(row["snps"])
    if all(position is None for position in row.get("position") or []):
        return name
    return f"{name} at {format_model_name(format_loci(row['chromosome'], row['position']))}"
