"""The set of SNPs that a search covers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.logging import format_count, format_truncated_list
from credloci._utils.validation import resolve_backend
from credloci.data.column_names import match_name
from credloci.data.dataset import Dataset
from credloci.data.phenotype.categories import Categories
from credloci.data.phenotype.quantitative import Trait
from credloci.data.sex_chromosomes import is_sex_linked
from credloci.epistasis.options import ScanOptions


@dataclass(frozen=True)
class SearchSpace:
    """The SNPs to search, as ascending indices into the data set's SNPs."""

    snps: list[int]
    # The second list of `between`, if there is one.
    partners: list[int] | None
    # The option `given`, with sex appended if SNPs on X, Y or MT are searched.
    given: list[str]
    notes: list[str]

    @classmethod
    def from_options(cls, data: Dataset, options: ScanOptions, trait: Trait | None = None) -> Self:
        """Apply the options `snps`, `between`, `given` and `sex_chromosomes` to `data`."""
        if options.between is None:
            masks = [_build_snp_mask(data, "snps", options.snps)]
        else:
            masks = [_build_snp_mask(data, "between", names) for names in options.between]

        given = list(options.given)
        is_eligible = ~_build_snp_mask(data, "given", filter(data.is_snp, given))
        is_selected = is_eligible & np.logical_or.reduce(masks)
        is_non_autosomal = is_sex_linked(data.variant_sites) & is_selected
        notes = []
        if non_autosomal_count := int(is_non_autosomal.sum()):
            description = (
                f"{format_count(non_autosomal_count, 'SNP')} on X, Y or MT, whose genotypes stand "
                "in for sex"
            )
            if not options.sex_chromosomes:
                is_eligible &= ~is_non_autosomal
                notes.append(
                    f"left out {description}; `sex_chromosomes` (--sex-chromosomes) searches them"
                )
            elif (sex := _find_sex_attribute(data)) is None:
                notes.append(f"no sample's sex is known, so nothing adjusts the {description}")
            elif not match_name(sex, given):
                given.append(sex)
                notes.append(f"added {sex!r} to `given`, for the {description}")

        has_null_model = trait is not None and options.rank_by == "interaction"
        trait = trait or Trait(None, tuple(data.covariates))
        unused_covariates = [name for name in trait.covariates if not match_name(name, given)]
        if unused_covariates and trait.scale is None:
            subject = "the score in `models`" if has_null_model else "a score of cases and controls"
            notes.append(
                f"{subject} adjusts only for `given` (--given), so not for "
                + format_truncated_list(unused_covariates)
            )

        index_lists = [np.flatnonzero(mask & is_eligible).tolist() for mask in masks]
        partners = None if options.between is None else index_lists[1]
        return cls(index_lists[0], partners, given, notes)

    def build_request(self, options: ScanOptions) -> _native.SearchRequest:
        """Return the core's description of a search of these SNPs."""
        return {
            "snps": self.snps,
            "partners": self.partners,
            "orders": list(options.resolved_orders),
            "top": options.resolved_top,
            "threshold": options.threshold,
            "threads": options.threads,
            "backend": resolve_backend(options.backend),
        }


def _build_snp_mask(data: Dataset, argument: str, names: Iterable[str] | None) -> NDArray[np.bool_]:
    """Return a mask over the SNPs of `data` that selects `names`, or all of them for None."""
    mask = np.full(len(data.snps), names is None)
    if names is not None:
        mask[list(data.get_snp_indices(argument, names))] = True
    return mask


def _find_sex_attribute(data: Dataset) -> str | None:
    """Return the name of the attribute that holds sex, unless all its values are missing."""
    name = match_name("sex", data.attributes)
    return name if name and Categories.from_values(data.attributes[name]).labels else None
