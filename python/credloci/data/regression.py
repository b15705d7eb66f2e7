"""Design matrices of covariates, and the null model that is regressed out of genotypes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.logging import format_count, format_truncated_list
from credloci._utils.types import Floats, Indices
from credloci._utils.validation import Names, as_name_list
from credloci.data import covariate_checks
from credloci.data.covariates import Covariate, describe_covariate_types
from credloci.data.dataset import Dataset
from credloci.errors import InputError, TooLargeError

_MIN_RESIDUAL_DF = 3
# Under separation the log odds diverge, and a probability of exactly 1 would have no weight.
_MAX_LOG_ODDS = 30
# Covariates that leave less of a trait's standard deviation leave only its rounding errors.
_MIN_RESIDUAL_FRACTION = 0.005
_NO_VARIATION = "the trait does not vary once its covariates are known; is it one of them?"


def resolve_covariates(data: Dataset, covariates: Names | None) -> list[str]:
    """Return the names in `covariates` or, if it is None, the data set's covariates."""
    return data.covariates if covariates is None else as_name_list("covariates", covariates)


@dataclass(frozen=True, eq=False)
class Design:
    """The design matrix (`columns`, without an intercept) of the complete cases (`samples`)."""

    samples: Indices
    columns: Floats
    notes: list[str]
    # The covariate of each column. The strata's indicators have no entry.
    column_names: tuple[str, ...] = ()

    @classmethod
    def from_dataset(
        cls,
        data: Dataset,
        names: Sequence[str],
        is_eligible: NDArray[np.bool_],
        trait: Floats | None,
    ) -> Design:
        """Encode and validate the named covariates. They must not determine `trait`, if given."""
        samples = np.flatnonzero(is_eligible)
        covariates = [Covariate.from_dataset(data, name).take(samples) for name in names]
        if not covariates or not len(samples):
            return cls(samples, np.zeros((len(samples), 0)), [])
        is_binary = data.phenotype is not None
        for covariate in covariates:
            covariate_checks.require_values(covariate)
        covariate_checks.reject_sparse_constants(covariates)
        if trait is not None and is_binary:
            covariate_checks.require_both_classes(covariates, trait[samples] == 1)

        is_missing = np.isnan(np.stack([covariate.values for covariate in covariates])).any(axis=0)
        covariates = [covariate.take(np.flatnonzero(~is_missing)) for covariate in covariates]
        for covariate in covariates:
            covariate_checks.require_few_levels(covariate)
        notes = [describe_covariate_types(covariates)]
        if excluded_count := int(is_missing.sum()):
            excluded = format_count(excluded_count, "sample")
            notes.append(f"left out {excluded} with a missing covariate")
        blocks = [covariate.encode_columns() for covariate in covariates]
        column_names = tuple(
            name for name, block in zip(names, blocks, strict=True) for _ in block.T
        )
        design = cls(samples[~is_missing], np.hstack(blocks), notes, column_names)
        if trait is not None:
            design._reject_perfect_prediction(covariates, trait[design.samples], is_binary)
        return design

    def _reject_perfect_prediction(
        self, covariates: list[Covariate], y: Floats, is_binary: bool
    ) -> None:
        if len(y) < covariate_checks.MIN_CHECKED_SAMPLE_COUNT or np.ptp(y) == 0:
            return
        for covariate in covariates:
            covariate_checks.reject_trait_copy(covariate, y, is_binary)
        if self._determines(y, is_binary):
            names = [
                covariate.name
                for covariate in covariates
                if replace(self, columns=covariate.encode_columns())._determines(y, is_binary)
            ]
            raise covariate_checks.build_prediction_error(
                names[:1] or [covariate.name for covariate in covariates]
            )

    def _determines(self, y: Floats, is_binary: bool) -> bool:
        """Return whether a regression on the columns leaves nothing of `y` to explain."""
        if is_binary:
            return _is_separated(_native.fit_null_logistic(y, self.standardise_columns()), y)
        y = centre_and_scale(y)
        return bool(self.compute_residuals(y).std() < _MIN_RESIDUAL_FRACTION * y.std())

    def filter_samples(self, is_kept: NDArray[np.bool_]) -> Design:
        return replace(self, samples=self.samples[is_kept], columns=self.columns[is_kept])

    def with_strata(self, strata: NDArray[np.int64]) -> Design:
        """Return the design with an indicator column for each stratum but the first."""
        sample_strata = strata[self.samples]
        if len(levels := np.unique(sample_strata)) > covariate_checks.MAX_LEVEL_COUNT:
            raise TooLargeError(
                f"`given` makes {len(levels):,} strata; it is meant for SNPs and columns with a "
                "few levels, and measurements such as age belong in `covariates` (--covar-name)"
            )
        indicators = np.equal.outer(sample_strata, levels[1:])
        columns = np.hstack([self.columns, indicators])
        return replace(self, columns=columns)

    def standardise_columns(self) -> Floats:
        """Return the non-constant columns as z-scores, so that units do not affect the rank."""
        varying = self.columns[:, np.ptp(self.columns, axis=0) > 0]
        means: Floats = varying.mean(axis=0)
        deviations: Floats = varying.std(axis=0)
        centred: Floats = varying - means
        return centred / deviations

    def compute_basis(self, purpose: str, min_residual_df: int) -> Floats:
        """Return orthonormal rows, of shape (rank, samples), for the intercept and `columns`."""
        self.require_samples(purpose, 1)
        basis = _orthonormalise(
            np.hstack([np.ones((len(self.samples), 1)), self.standardise_columns()])
        )
        self.require_samples(purpose, len(basis) + min_residual_df)
        return basis

    def compute_residuals(self, y: Floats) -> Floats:
        """Return least-squares residuals. Identical samples get identical ones, and so tie."""
        columns = np.hstack([np.ones((len(y), 1)), self.standardise_columns()])
        slopes, _, rank, _ = np.linalg.lstsq(columns, y, rcond=1e-9)
        self.require_samples("a regression", int(rank) + _MIN_RESIDUAL_DF)
        return np.asarray(y - (columns * slopes).sum(axis=1))

    def require_samples(self, purpose: str, min_samples: int) -> None:
        if len(self.samples) < min_samples:
            covariate_count = self.columns.shape[1]
            qualifier = (
                f" with {format_count(covariate_count, 'covariate')}" if covariate_count else ""
            )
            raise InputError(
                f"{format_count(len(self.samples), 'complete sample')} cannot give "
                f"{purpose}{qualifier}"
            )


@dataclass(frozen=True, eq=False)
class Regression:
    # The indices of the samples with the trait and every covariate.
    samples: Indices
    # Orthonormal rows that span the intercept and the covariates, weighted by `scales`.
    basis: Floats
    notes: list[str]
    # The trait's residuals on the covariates.
    residuals: Floats | None = None
    # For cases and controls: the square root of each sample's weight in the logistic model.
    scales: Floats | None = None

    @classmethod
    def from_dataset(
        cls, data: Dataset, covariates: Names | None, trait: Floats | None
    ) -> Regression:
        """`trait` is NaN where it is missing. By default, the covariates are the data set's."""
        names = resolve_covariates(data, covariates)
        has_trait = np.full(len(data.samples), True) if trait is None else ~np.isnan(trait)
        design = Design.from_dataset(data, names, has_trait, trait)
        notes = list(design.notes)
        if names:
            notes.insert(0, f"regressed the genotypes on {format_truncated_list(names, 30)}")
        if trait is None:
            return cls(design.samples, design.compute_basis("LD", 1), notes)

        basis = design.compute_basis("a regression", _MIN_RESIDUAL_DF)
        y = trait[design.samples]
        scales = None
        if data.phenotype is not None:
            probabilities = _fit_logistic(design, y)
            scales = np.sqrt(probabilities * (1 - probabilities))
            y = (y - probabilities) / scales
            basis = _orthonormalise((basis * scales).T)
        residuals = y - (basis @ y) @ basis
        require_variation(trait[design.samples], residuals, np.std(y) if scales is None else 1)
        return cls(design.samples, basis, notes, residuals, scales)


def centre_and_scale(values: Floats) -> Floats:
    """Divide by the largest magnitude, so that no square overflows, and subtract the mean."""
    values = values / max(np.nanmax(np.abs(values)), np.finfo(float).tiny)
    return np.asarray(values - np.nanmean(values))


def require_variation(trait: Floats, residuals: Floats, scale: float | np.floating) -> None:
    if np.ptp(trait) == 0 or np.linalg.norm(residuals) <= 1e-4 * scale:
        raise InputError(_NO_VARIATION)


def _orthonormalise(columns: Floats) -> Floats:
    vectors, singular_values, _ = np.linalg.svd(columns, full_matrices=False)
    is_nonzero = singular_values > 1e-9 * singular_values[0]
    basis = vectors[:, is_nonzero]
    return np.ascontiguousarray(basis.T)


def _is_separated(log_odds: Floats, y: Floats) -> bool:
    """Under complete separation no estimate exists, though the deviance can converge to 0."""
    return np.array_equal(np.sign(log_odds), 2 * y - 1)


def _fit_logistic(design: Design, y: Floats) -> Floats:
    """Return each sample's fitted probability of being a case, given its covariates."""
    log_odds = _native.fit_null_logistic(y, design.standardise_columns())
    if _is_separated(log_odds, y):
        raise InputError(_NO_VARIATION)
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS))))
