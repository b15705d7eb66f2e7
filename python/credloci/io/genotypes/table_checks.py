"""Checks for rows and columns of a genotype table that are neither samples nor SNPs."""

import re
from collections.abc import Callable, Sequence
from itertools import filterfalse
from typing import Any

import numpy as np

from credloci import _native
from credloci._utils.columns import as_text_column
from credloci._utils.logging import format_truncated_list
from credloci.data.column_names import is_snp_name
from credloci.data.dosage_calls import MEAN_TOLERANCE, read_sparse_fractions
from credloci.data.packing import count_genotypes
from credloci.data.phenotype.categories import Values
from credloci.errors import InputError
from credloci.io.genotypes.cross_codes import MISSING_MARK, clear_marks
from credloci.io.genotypes.genotype_data import GenotypeData

# Min and max are absent, because they are also the names of people and of a gene.
_SUMMARY_LABEL = re.compile(
    r"^[^\w\n]*(?:(?:grand|sub|row|col|column|overall)[ _.]?)?"
    r"(?:means?|averages?|avg|medians?|totals?|sums?|counts?|sd|std|stdev|variance|minimum|maximum"
    r"|maf|(?:allele[ _.]?)?freq(?:uency)?|(?:n[ _.]?)?missing|call[ _.]?rate)"
    r"(?: ?\([^)\n]*\))?[^\w\n]*$",
    re.IGNORECASE | re.MULTILINE,
)
_ANNOTATION_LABEL = re.compile(r"\W*(units?|chr|chrom|chromosome|position|alleles?)\W*", re.I)
_DIGIT = re.compile(r"\d")
_SERIAL_NUMBER = re.compile(r"\d{3}")
_MAX_INSPECTED_NAMES = 100
_MAX_FOOTER_LENGTH = 8
# In a smaller table, Min and Max are taken to be names.
_MIN_SAMPLE_COUNT = 10


def is_summary_label(name: str) -> bool:
    """Return whether `name` is that of a statistic, such as Mean or Total."""
    return _SUMMARY_LABEL.fullmatch(name) is not None


def find_summary_labels(labels: Sequence[object]) -> list[str]:
    """Return the elements of `labels` that satisfy `is_summary_label`."""
    matches = _SUMMARY_LABEL.findall("\n".join(map(str, labels)))
    return list(filter(labels.__contains__, matches))


def reject_non_samples(
    data: GenotypeData, first_column: Values, locate_sample: Callable[[int], str]
) -> None:
    """Raise `InputError` if a sample is a statistic of the others, or describes the columns.

    `first_column` has the leftmost cell of each sample, unless that is a genotype.
    `locate_sample` formats a sample's index as its location in the input, such as "line 7".
    """
    source = data.samples.source
    if _is_first_sample_annotation(data, first_column):
        raise InputError(
            f"{source}: {locate_sample(0)} seems to describe the columns, as units, chromosomes "
            "or alleles do, and is not a sample; delete it"
        )
    footer_start = data.samples.length - _MAX_FOOTER_LENGTH
    # Above the footer, a label that is not an ID can be a rare category, such as the state SD.
    for labels, start in ((data.samples.individuals or [], 0), (list(first_column), footer_start)):
        summary_labels = find_summary_labels(labels) + _find_range_labels(labels)
        # A repeated label is a category, as in low, average and high.
        for label in dict.fromkeys(summary_labels):
            if labels.count(label) == 1 and labels.index(label) >= start:
                raise InputError(
                    f"{source}: {locate_sample(labels.index(label))} is labelled {label!r}, so it "
                    "is a summary and not a sample; delete it, or rename the sample"
                )
    if (mean_index := _find_mean_sample(data)) is not None:
        raise InputError(
            f"{source}: {locate_sample(mean_index)} has the mean of each SNP, so it is a summary "
            "and not a sample; delete it"
        )


def _find_range_labels(labels: Sequence[Any]) -> list[str]:
    """Return the labels Min and Max, if the footer has both."""
    footer = labels[-_MAX_FOOTER_LENGTH:]
    range_labels = [label for label in footer if str(label).casefold() in ("min", "max")]
    return range_labels if len(range_labels) == 2 and len(labels) >= _MIN_SAMPLE_COUNT else []


def _is_first_sample_annotation(data: GenotypeData, first_column: Values) -> bool:
    """Return whether the first sample is labelled so, or has no calls and words among numbers."""
    samples = data.samples
    if samples.length < 2 or not len(data.sites):
        return False
    for labels in (samples.individuals or [], list(first_column)):
        if labels and _ANNOTATION_LABEL.fullmatch(str(labels[0])) and labels.count(labels[0]) == 1:
            return True
    previews = (
        clear_marks(values[: _native.PREVIEW_ROW_COUNT], [MISSING_MARK])
        for values in samples.attributes.values()
    )
    has_unit = any(as_text_column(cells).numbers()[1] == [0] for cells in previews)
    return has_unit and not count_genotypes(data.genotypes, np.array([0]))[:, :3].any()


def _find_mean_sample(data: GenotypeData) -> int | None:
    """Return the index of the only sample with fractions, if they are the means of the others."""
    if data.dosages is None:
        return None
    values = read_sparse_fractions(data.dosages, data.call_stats["has_dosages"])
    if values is None:
        return None
    sample_indices = np.flatnonzero((values % 1 > 0).any(axis=0))
    if len(sample_indices) != 1:
        return None
    index = int(sample_indices[0])
    # The mean of the others is also the mean with this sample.
    differences = values[:, index] - np.nanmean(values, axis=1)
    return None if (np.abs(differences) > MEAN_TOLERANCE).any() else index


def describe_atypical_names(names: list[str], mapped_names: set[str]) -> list[str]:
    """Return a note on unmapped SNPs whose names lack the form of most: they may be covariates."""
    inspected_names = names[:_MAX_INSPECTED_NAMES]
    if 2 * sum(map(is_snp_name, inspected_names)) > len(inspected_names):
        atypical_names = list(filterfalse(is_snp_name, filterfalse(_SERIAL_NUMBER.search, names)))
    else:
        atypical_names = list(filterfalse(_DIGIT.search, names))
    atypical_names = list(filterfalse(mapped_names.__contains__, atypical_names))
    if not 0 < len(atypical_names) < len(names) / 2:
        return []
    return [
        f"read {format_truncated_list(atypical_names, 5)} as "
        f"{'a SNP' if len(atypical_names) == 1 else 'SNPs'}, though the other SNPs have names of "
        "another form; name whatever is not a SNP in `attributes` (--attributes)"
    ]
