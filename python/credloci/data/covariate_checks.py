"""Checks against covariates that would absorb every effect: near-IDs and copies of the trait."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from credloci._utils.logging import format_count, format_truncated_list
from credloci._utils.types import Floats
from credloci.data.covariates import Covariate
from credloci.errors import InputError

MAX_LEVEL_COUNT = 1_000
# In fewer samples, a covariate often predicts the trait by chance.
MIN_CHECKED_SAMPLE_COUNT = 10

# Up to this many levels are accepted in a cohort of any size.
_SMALL_LEVEL_COUNT = 10
_MIN_SAMPLES_PER_INFERRED_LEVEL = 4
_MIN_SAMPLES_PER_DECLARED_LEVEL = 2
# A copy of a binary trait may differ in this fraction of the size of the smaller class.
_MAX_COPY_ERROR_RATE = 0.05
# The squared rank correlations of a copy: with any errors, and if it is rounded or binned.
_MIN_COPY_R2 = 0.999
_MIN_MONOTONE_COPY_R2 = 0.95
# With fewer samples in all, or in one level, two levels can be adjacent intervals by chance.
_MIN_BINNED_SAMPLE_COUNT = 80
_MIN_BIN_SIZE = 8
# In standard deviations within a level. A normal trait that is split at its median has 0.5.
_MAX_BOUNDARY_WIDTH = 0.85
# A constant covariate needs a value for this fraction of the samples that the others have.
_MIN_CONSTANT_COVERAGE = 0.8
_SELECTION_HINT = "choose the covariates with `covariates` (--covar-name)"


def require_values(covariate: Covariate) -> None:
    """Raise `InputError` if the covariate is missing in every sample."""
    if not len(covariate.levels):
        raise InputError(
            f"the covariate {covariate.name!r} has no value for any sample that is analysed, which "
            f"leaves 0 complete samples; {_SELECTION_HINT}"
        )


def reject_sparse_constants(covariates: Sequence[Covariate]) -> None:
    """Raise `InputError` for a column such as remarks, whose only effect is to exclude samples."""
    value_counts = [int((~np.isnan(covariate.values)).sum()) for covariate in covariates]
    sample_count = max(value_counts) if covariates[1:] else len(covariates[0].values)
    for covariate, value_count in zip(covariates, value_counts, strict=True):
        if len(covariate.levels) == 1 and value_count < _MIN_CONSTANT_COVERAGE * sample_count:
            raise InputError(
                f"the covariate {covariate.name!r} has the same value in "
                f"{format_count(value_count, 'sample')} and none in the others, which it would "
                f"exclude; fill in its empty cells, or {_SELECTION_HINT}"
            )


def require_few_levels(covariate: Covariate) -> None:
    """Raise `InputError` if a categorical covariate is nearly a sample ID."""
    if covariate.labels is None:
        return
    level_count = len(covariate.levels)
    sample_count = len(covariate.values)
    examples = [covariate.labels[int(code)] for code in covariate.levels[:3]]
    description = (
        f"the covariate {covariate.name!r} has {level_count:,} labels "
        f"(such as {format_truncated_list(examples)}) in {format_count(sample_count, 'sample')}"
    )
    if level_count > MAX_LEVEL_COUNT:
        raise InputError(f"{description}, past the limit of {MAX_LEVEL_COUNT:,}; {_SELECTION_HINT}")
    if level_count <= _SMALL_LEVEL_COUNT:
        return
    if level_count * _MIN_SAMPLES_PER_DECLARED_LEVEL > sample_count:
        raise InputError(
            f"{description}, so it is nearly a sample ID and would absorb every effect; write it "
            f"as numbers, merge its labels, or {_SELECTION_HINT}"
        )
    if level_count * _MIN_SAMPLES_PER_INFERRED_LEVEL > sample_count and not covariate.is_declared:
        raise InputError(
            f"{description}, so it is nearly a sample ID; write it as numbers, confirm that it is "
            f"categories with `categorical` (--categorical), or {_SELECTION_HINT}"
        )


def require_both_classes(covariates: Sequence[Covariate], is_case: NDArray[np.bool_]) -> None:
    """Raise `InputError` if the missing covariates exclude every case or every control."""
    for class_name, is_member in (("case", is_case), ("control", ~is_case)):
        columns = [covariate.values[is_member] for covariate in covariates]
        values = np.stack(columns)
        is_missing = np.isnan(values)
        if is_member.any() and is_missing.any(axis=0).all():
            name = covariates[int(is_missing.sum(axis=1).argmax())].name
            raise InputError(
                f"no {class_name} has every covariate: {name!r} is missing in "
                f"{format_count(int(is_missing.sum(axis=1).max()), class_name)}; {_SELECTION_HINT}"
            )


def reject_trait_copy(covariate: Covariate, trait: Floats, is_binary: bool) -> None:
    """Raise `InputError` if the covariate is the trait in another coding. Neither has NaN."""
    if len(covariate.levels) < 2:
        return
    if is_binary:
        error_count = _count_classification_errors(covariate, trait)
        if error_count <= _MAX_COPY_ERROR_RATE * min(trait.sum(), (1 - trait).sum()):
            raise build_prediction_error([covariate.name], error_count)
    elif covariate.labels is None and _is_rank_copy(covariate, trait):
        raise build_prediction_error([covariate.name])
    elif _is_binned_copy(covariate, trait):
        raise InputError(
            f"the covariate {covariate.name!r} predicts the phenotype perfectly: each of its "
            f"{len(covariate.levels):,} levels is an interval of the trait's values, so it seems "
            f"to be derived from the trait; {_SELECTION_HINT}"
        )


def build_prediction_error(names: Sequence[str], error_count: int = 0) -> InputError:
    """Return the error for covariates that determine the trait, but for `error_count` samples."""
    listed_names = format_truncated_list(names, 30)
    subject = (
        f"the covariates {listed_names} together predict"
        if len(names) > 1
        else f"the covariate {listed_names} predicts"
    )
    exception = f" in all but {format_count(error_count, 'sample')}" if error_count else ""
    cause = "are they too many for the samples, or " if len(names) > 1 else ""
    return InputError(
        f"the trait does not vary once its covariates are known ({cause}is it one of them?): "
        f"{subject} the phenotype perfectly{exception}; {_SELECTION_HINT}"
    )


def _count_classification_errors(covariate: Covariate, is_case: Floats) -> int:
    """Count the errors of the best rule: a class for each category, or a threshold."""
    level_indices = np.searchsorted(covariate.levels, covariate.values)
    case_counts = np.bincount(level_indices, is_case)
    control_counts = np.bincount(level_indices, 1 - is_case)
    if covariate.labels is not None:
        return int(np.minimum(case_counts, control_counts).sum())
    # For each threshold: the cases at or below it, and the controls above it.
    error_counts = case_counts.cumsum() + control_counts.sum() - control_counts.cumsum()
    return int(np.minimum(error_counts, len(is_case) - error_counts).min())


def _is_rank_copy(covariate: Covariate, trait: Floats) -> bool:
    """Return whether a quantity orders the samples as `trait` does, as its log or z-score do."""
    value_ranks = _compute_ranks(covariate.values)
    r = np.corrcoef(value_ranks, _compute_ranks(trait))[0, 1]
    if r**2 >= _MIN_COPY_R2:
        return True
    # A few levels, such as doses, can order the samples without being a copy.
    if r**2 < _MIN_MONOTONE_COPY_R2 or len(covariate.levels) <= _SMALL_LEVEL_COUNT:
        return False
    oriented_ranks = np.sign(r) * value_ranks
    return bool((np.diff(oriented_ranks[np.lexsort((oriented_ranks, trait))]) >= 0).all())


def _is_binned_copy(covariate: Covariate, trait: Floats) -> bool:
    """Return whether the levels are adjacent intervals of `trait`, as obesity is of BMI.

    A real cause, as sex is of testosterone, separates the samples only if it leaves a gap.
    """
    trait = trait / np.abs(trait).max()
    level_indices = np.searchsorted(covariate.levels, covariate.values)
    level_means = (np.bincount(level_indices, trait) / np.bincount(level_indices))[level_indices]
    order = np.lexsort((level_means, trait))
    boundaries = np.flatnonzero(np.diff(level_indices[order])) + 1
    if len(boundaries) >= len(covariate.levels) or len(trait) < _MIN_BINNED_SAMPLE_COUNT:
        return False
    resolution = np.median(np.diff(np.unique(trait)))
    within_level_sd = (trait - level_means).std()
    bin_sizes = np.diff(boundaries, prepend=0, append=len(trait))
    nearest_counts = np.minimum(bin_sizes[:-1], bin_sizes[1:]) // _MIN_BIN_SIZE
    is_large = nearest_counts > 0
    boundaries, nearest_counts = boundaries[is_large], nearest_counts[is_large]
    # The range of the samples that are nearest to each boundary between two large bins.
    upper_values = trait[order[boundaries + nearest_counts - 1]]
    lower_values = trait[order[boundaries - nearest_counts]]
    widths = upper_values - lower_values - resolution
    return bool(len(widths) and np.median(widths) < _MAX_BOUNDARY_WIDTH * within_level_sd)


def _compute_ranks(values: Floats) -> Floats:
    """Return the ranks of `values`. Ties share their mean rank."""
    _, tie_indices, tie_sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(tie_sizes) - tie_sizes / 2)[tie_indices])
