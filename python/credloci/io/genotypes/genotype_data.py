"""The common return type of the genotype readers."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.logging import format_count, format_truncated_list
from credloci._utils.types import Indices
from credloci.data.dosage_calls import describe_dosages
from credloci.data.dosages import Dosages
from credloci.data.packing import subset_genotypes
from credloci.data.samples import SampleTable
from credloci.data.sites import Sites


@dataclass(frozen=True)
class GenotypeData:
    genotypes: _native.Genotypes
    sites: Sites
    samples: SampleTable
    notes: list[str] = field(default_factory=list)
    dosages: Dosages | None = None
    # Per-SNP flags and counts from genotype calling. Empty for a .bed, which needs no calling.
    call_stats: dict[str, NDArray[Any]] = field(default_factory=dict)
    # Whether the calls count the alleles of one parent. Half calls are then codes such as "not A".
    is_cross: bool = False
    # Whether the fractions were the SNPs' means, and are now missing calls.
    has_imputed_means: bool = False

    @classmethod
    def from_calls(
        cls,
        calls: _native.GenotypeTableDict,
        sites: Sites,
        samples: SampleTable,
        dosages: Dosages | None = None,
    ) -> GenotypeData:
        """Wrap the output of the native caller. `dosages` are dropped if no SNP has any."""
        if calls["alleles"] is not None:
            effect_alleles, other_alleles = (column.to_list() for column in calls["alleles"])
            sites = replace(sites, effect_alleles=effect_alleles, other_alleles=other_alleles)
        return cls(
            calls["genotypes"],
            sites,
            samples,
            dosages=dosages if calls["has_dosages"].any() else None,
            call_stats={
                "has_third_allele": calls["has_third_allele"],
                "has_dosages": calls["has_dosages"],
                "uncertain_count": calls["uncertain"],
                "half_call_count": calls["half_calls"],
            },
            is_cross=calls["coding"] == "cross",
        )

    @property
    def can_be_called_again(self) -> bool:
        """Whether the input has fractions, and can be read a second time."""
        return self.has_imputed_means if self.dosages is None else not self.dosages.is_from_pipe

    def with_notes(self, *notes: str) -> GenotypeData:
        return replace(self, notes=[*self.notes, *notes])

    def take(self, sample_indices: Indices | None, snp_indices: Indices | None) -> GenotypeData:
        """Return a subset. Indices must be ascending, and None selects all."""
        sample_count, snp_count = self.genotypes.shape
        if sample_indices is None:
            sample_indices = np.arange(sample_count)
        if snp_indices is None:
            snp_indices = np.arange(snp_count)
        if len(sample_indices) == sample_count and len(snp_indices) == snp_count:
            return self
        return replace(
            self,
            genotypes=subset_genotypes(self.genotypes, sample_indices, snp_indices),
            sites=self.sites.take(snp_indices),
            samples=self.samples.take(sample_indices),
            dosages=self.dosages and self.dosages.take(sample_indices, snp_indices),
            call_stats={name: values[snp_indices] for name, values in self.call_stats.items()},
        )

    def without_third_alleles(self) -> GenotypeData:
        """Drop letter-coded multiallelic SNPs, which have no reference allele to split them by."""
        has_third_allele = self.call_stats.get("has_third_allele")
        if has_third_allele is None or not has_third_allele.any():
            return self
        names = self.sites.take(np.flatnonzero(has_third_allele)).names
        note = (
            f"left out {format_count(len(names), 'SNP')} with over two alleles: "
            f"{format_truncated_list(names, 5)}"
        )
        return self.take(None, np.flatnonzero(~has_third_allele)).with_notes(note)

    def describe_calls(self, hard_call_threshold: float) -> list[str]:
        """Return notes on the dosages and half calls."""
        totals = {name: int(values.sum()) for name, values in self.call_stats.items()}
        notes = []
        if self.dosages is not None and (snp_count := totals.get("has_dosages")):
            notes.append(describe_dosages(snp_count, self.dosages.is_from_pipe))
            if uncertain_count := totals["uncertain_count"]:
                notes.append(
                    f"only the dosages within {hard_call_threshold:g} of 0, 1 or 2 are calls, and "
                    f"{uncertain_count:,} are missing"
                )
        half_call_count = totals.get("half_call_count", 0)
        if self.is_cross:
            template = "took {} as missing, such as C (not A) and D (not B)"
            return describe_count(template, half_call_count, "partially informative call")
        return notes + describe_half_calls(half_call_count)


def describe_count(template: str, count: int, noun: str) -> list[str]:
    """Return a note of `template` filled with the count and noun, or no note if `count` is 0."""
    return [template.format(format_count(count, noun))] if count else []


def describe_half_calls(count: int) -> list[str]:
    return describe_count("took {} as missing", count, "half call")
