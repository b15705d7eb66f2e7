"""Covariate adjustment and rank-based inverse normal transformation of a quantitative trait."""

from copy import copy
from dataclasses import dataclass, replace
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.logging import format_count, format_truncated_list
from credloci._utils.types import Floats
from credloci._utils.validation import Names
from credloci.data.column_names import require_column
from credloci.data.dataset import Dataset
from credloci.data.phenotype.column_types import ColumnType
from credloci.data.phenotype.measurements import MAX_CATEGORY_CODE_COUNT
from credloci.data.regression import Design, centre_and_scale, require_variation, resolve_covariates
from credloci.errors import InputError

SCALES = ("ranks", "values")
_MAX_TIE_PROBABILITY = 0.001


@dataclass(frozen=True)
class Trait:
    """How the phenotype is scored. `scale` is None for cases and controls."""

    scale: str | None = None
    covariates: tuple[str, ...] = ()

    @classmethod
    def from_arguments(
        cls, data: Dataset, quantitative: str | None, covariates: Names | None
    ) -> Trait:
        names = tuple(resolve_covariates(data, covariates))
        if quantitative is not None and quantitative not in SCALES:
            raise InputError(f"`quantitative` must be 'ranks' or 'values', not {quantitative!r}")
        for name in filterfalse(data.is_snp, names):
            require_column(name, data.attributes, "the data set")
        data = reinterpret_as_quantitative(data, quantitative)
        if data.phenotype is not None:
            if quantitative is not None:
                raise InputError(
                    "the phenotype has two classes, so leave out `quantitative` (--quantitative)"
                )
            return cls(None, names)
        values = data.phenotype_column.numbers
        levels = np.unique(values[~np.isnan(values)])
        is_declared = quantitative is not None or data.phenotype_column.column_type is not None
        if not is_declared and len(levels) <= MAX_CATEGORY_CODE_COUNT and not (levels % 1).any():
            raise InputError(
                f"{data.phenotype_column.problem}, or pass quantitative='ranks' "
                "(--quantitative ranks) if they are amounts"
            )
        return cls(quantitative or SCALES[0], names)

    def prepare(self, data: Dataset, strata: NDArray[np.int64]) -> tuple[Floats, list[str]]:
        """Return the residual trait, NaN for an excluded sample (such as stratum -1), and notes."""
        values = data.phenotype_column.numbers
        notes = []
        if missing_count := int(np.isnan(values).sum()):
            notes.append(f"left out {format_count(missing_count, 'sample')} with no phenotype")
        is_eligible = ~np.isnan(values) & (strata >= 0)
        design = Design.from_dataset(data, self.covariates, is_eligible, values)
        design = design.with_strata(strata)
        design.require_samples("a regression", 1)
        y = centre_and_scale(values[design.samples])
        sample_strata = strata[design.samples]

        # Regression breaks ties in the order of the covariates, and ranking the residuals would
        # turn that order into an effect. So a trait with ties is ranked before the regression.
        is_ranked_first = (
            self.scale == "ranks" and _compute_tie_probability(y) > _MAX_TIE_PROBABILITY
        )
        steps = []
        if is_ranked_first:
            y = _rank_normalise(y, sample_strata)
            steps.append("rank-normalised")
        residuals = design.compute_residuals(y)
        require_variation(y, residuals, np.std(y))
        if self.covariates:
            steps.append(f"regressed on {format_truncated_list(self.covariates, 30)}")
        prepared = np.full(len(values), np.nan)
        if self.scale == "ranks" and not is_ranked_first:
            prepared[design.samples] = _rank_normalise(residuals, sample_strata)
            steps.append("rank-normalised")
        else:
            prepared[design.samples] = residuals / residuals.std()
        if steps:
            notes.append(f"the trait was {' and '.join(steps)}")
        return prepared, notes + design.notes


def reinterpret_as_quantitative(data: Dataset, scale: str | None) -> Dataset:
    """If `scale` is set, treat 0, 1 and 2 as numbers, not as a missing code and two classes."""
    phenotype = data.phenotype_column
    is_categorical = phenotype.values is not None or phenotype.column_type is ColumnType.CATEGORICAL
    if scale is None or phenotype.labels is None or not is_categorical:
        return data
    data = copy(data)
    data._phenotype = replace(
        phenotype, values=None, problem="the phenotype is labels, not numbers", column_type=None
    )
    data.notes = tuple(note for note in data.notes if note not in phenotype.notes)
    return data


def describe_reinterpretation(data: Dataset, scale: str | None) -> list[str]:
    """Return a note if `scale` overrides the classes that the phenotype was read as."""
    if scale is None or data.phenotype is None:
        return []
    return ["with `quantitative`, every value of the phenotype is an amount, even 0"]


def _compute_tie_probability(values: Floats) -> float:
    tie_sizes = np.unique(values, return_counts=True)[1]
    return float(tie_sizes @ (tie_sizes - 1) / len(values) ** 2)


def _rank_normalise(values: Floats, strata: NDArray[np.int64]) -> Floats:
    """Return the normal quantile of (rank - 1/2) / n per stratum. Ties share their mean rank."""
    quantiles = np.empty(len(values))
    for stratum in np.unique(strata):
        is_member = strata == stratum
        _, tie_indices, tie_sizes = np.unique(
            values[is_member], return_inverse=True, return_counts=True
        )
        tie_quantiles = (np.cumsum(tie_sizes) - tie_sizes / 2) / len(tie_indices)
        quantiles[is_member] = tie_quantiles[tie_indices]
    tail_probabilities = np.minimum(quantiles, 1 - quantiles)
    log_p = np.log(2 * tail_probabilities)
    signs: Floats = np.sign(quantiles - 0.5)
    return signs * _native.convert_log_p_to_z(log_p)
