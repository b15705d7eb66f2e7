"""Score tests against a fitted regression, which decide cheaply what is worth an exact test.

A set of terms has the shape (terms, samples).
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from credloci._utils.types import Floats
from credloci.data.regression import centre_and_scale
from credloci.epistasis.assessment.glm import LOGIT, factorise_gram, fit_binomial
from credloci.epistasis.null_model.relatedness.correlation import Correlation

# A term is redundant if the model leaves at most this fraction of its sum of squares.
_RANK_TOLERANCE = 1e-9


def orthonormalise_terms(terms: Floats) -> Floats:
    """Return an orthonormal basis of `terms`, by Gram-Schmidt."""
    independent_terms, rows = factorise_gram(terms @ terms.T)
    inverse = np.linalg.inv(rows[:, independent_terms].T)
    basis: Floats = inverse @ terms[independent_terms]
    return basis


def build_design(*regressors: Floats) -> Floats:
    """Return the terms of an intercept and of `regressors`, each of shape (samples, p)."""
    columns = np.hstack(regressors)
    centred = columns - columns.mean(axis=0)
    return np.vstack([np.ones(len(columns)), centred.T])


@dataclass(frozen=True, eq=False, kw_only=True)
class WorkingModel:
    """A linear or logistic fit, as the least squares problem of its last IRLS iteration."""

    predictors: Floats
    deviance: float
    is_binary: bool
    # The square roots of the weights.
    scales: Floats
    # Orthonormal terms that span the weighted and whitened design.
    basis: Floats
    # Weighted and whitened, and with unit variance.
    residuals: Floats
    correlation: Correlation | None = None

    @classmethod
    def from_design(
        cls,
        design: Floats,
        trait: Floats,
        *,
        is_binary: bool,
        initial_predictors: Floats | None = None,
    ) -> Self:
        """Fit `trait`. A logistic fit starts at `initial_predictors`, which `design` must span."""
        basis = orthonormalise_terms(design)
        if is_binary:
            start = np.zeros(len(trait)) if initial_predictors is None else initial_predictors
            fit = fit_binomial(basis, trait, LOGIT, start)
            return cls(
                predictors=fit.predictors,
                deviance=fit.deviance,
                is_binary=True,
                scales=fit.scales,
                basis=orthonormalise_terms(basis * fit.scales),
                residuals=fit.pearson_residuals,
            )
        scaled_trait = centre_and_scale(trait)
        predictors = (basis @ scaled_trait) @ basis
        residuals = scaled_trait - predictors
        return cls(
            predictors=predictors,
            deviance=float(residuals @ residuals),
            is_binary=False,
            scales=np.ones(len(trait)),
            basis=basis,
            residuals=_scale_to_unit_variance(residuals, len(basis)),
        )

    def with_correlation(self, correlation: Correlation | None) -> Self:
        """Return the generalised least squares version of a fit that has no correlation."""
        if correlation is None:
            return self
        basis = orthonormalise_terms(_whiten_terms(self.basis, correlation))
        residuals = correlation.whiten(self.residuals)
        residuals = residuals - (basis @ residuals) @ basis
        if not self.is_binary:
            residuals = _scale_to_unit_variance(residuals, len(basis))
        return replace(self, basis=basis, residuals=residuals, correlation=correlation)

    def residualise_terms(self, terms: Floats) -> Floats:
        """Return the weighted `terms` less their fit by the model; 0 for a redundant term."""
        weighted = _whiten_terms(terms * self.scales, self.correlation)
        remainders: Floats = weighted - (weighted @ self.basis.T) @ self.basis
        tolerances = _RANK_TOLERANCE * np.vecdot(weighted, weighted)
        remainders[np.vecdot(remainders, remainders) <= tolerances] = 0
        return remainders

    def compute_basis(self, terms: Floats) -> Floats:
        """Return orthonormal terms for what `terms` add to the model."""
        return orthonormalise_terms(self.residualise_terms(terms)) if len(terms) else terms

    def compute_scores(self, terms: Floats) -> Floats:
        """Return independent z-scores of `terms`, one for each degree of freedom."""
        return np.asarray(self.compute_basis(terms) @ self.residuals)

    def fit_terms(self, terms: Floats) -> Floats:
        """Return the part of `residuals` that `terms` explain."""
        basis = self.compute_basis(terms)
        return np.asarray((basis @ self.residuals) @ basis)


def _scale_to_unit_variance(residuals: Floats, rank: int) -> Floats:
    variance = float(residuals @ residuals) / max(len(residuals) - rank, 1)
    return residuals / math.sqrt(variance) if variance else residuals


def _whiten_terms(terms: Floats, correlation: Correlation | None) -> Floats:
    return terms if correlation is None else correlation.whiten(terms.T).T
