"""The null distribution from which the core draws permutations of a non-exchangeable trait.

docs/significance.md has the method.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.types import Floats
from credloci.epistasis.null_model.model import NullModel

if TYPE_CHECKING:
    from credloci._native import LatentModel

_MAX_LOG_ODDS = 30
# Samples with equal covariates must tie, whatever the rounding errors.
_LOG_ODDS_DECIMALS = 8
# Limits the Newton steps for samples whose class the covariates predict almost surely.
_MIN_WEIGHT = 1e-4
# In units of the scored trait, whose variance is 1.
_MIN_RESIDUAL_DEVIATION = 1e-3
_RANK_TOLERANCE = 1e-9
# Keeps a repaired correlation matrix positive definite.
_MIN_EIGENVALUE = 1e-6
_TETRACHORIC_GRID_SIZE = 257


def build_latent_model(
    null_model: NullModel, scored_trait: Floats | None, score_variables: Collection[str]
) -> LatentModel | None:
    """Return None if the trait is exchangeable within the strata, so that shuffles are valid.

    `scored_trait` has a value for each sample of the data set, and is None for cases and controls.
    `score_variables` are the strata and covariates that the scores adjust for.
    """
    scale = null_model.scales[0]
    blocks = [] if scale.correlation is None else scale.correlation.blocks
    has_extra_covariates = not set(null_model.covariate_names) <= set(score_variables)
    if not blocks and not has_extra_covariates and null_model.loco is None:
        return None

    # The SNPs' main effects are left out, because `p_fwer` tests them.
    regressors = null_model.covariates
    if null_model.loco is not None:
        regressors = np.column_stack([regressors, null_model.loco.whole_genome])
    if scored_trait is None:
        regressors = np.column_stack([regressors, _build_risk_terms(scale.trait, regressors)])
    design = _orthonormalise(np.column_stack([np.ones(len(regressors)), regressors]))
    threshold_model = None
    if scored_trait is None:
        baseline = _fit_log_odds(scale.trait, regressors)
        weights = (0.25 / np.cosh(baseline / 2) ** 2).clip(min=_MIN_WEIGHT)
        threshold_model = _ThresholdModel.from_variance(float(weights.mean()))
    else:
        trait = scored_trait[null_model.samples]
        fit = design @ (trait @ design)
        deviation = max(float(np.std(trait - fit)), _MIN_RESIDUAL_DEVIATION)
        baseline = fit / deviation
        weights = np.full(len(trait), deviation)

    root_weights = np.sqrt(weights)[:, None]
    basis = _orthonormalise(design * root_weights) / root_weights
    return {
        "samples": null_model.samples.astype(np.uintp),
        "baseline": baseline,
        "covariate_basis": list(np.ascontiguousarray(basis.T)),
        "families": [
            (rows.tolist(), _compute_family_factor(root, threshold_model)) for rows, root in blocks
        ],
    }


def _fit_log_odds(status: Floats, regressors: Floats) -> Floats:
    log_odds = _native.fit_null_logistic(status, np.ascontiguousarray(regressors))
    return log_odds.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)


def _build_risk_terms(status: Floats, regressors: Floats) -> Floats:
    """Return a cubic polynomial in the rank of each sample's fitted risk, without its constant.

    Risk is a step function of a principal component that separates populations. A linear fit
    leaves part of that confounding, which the unadjusted scores would show.
    """
    log_odds = _fit_log_odds(status, regressors).round(_LOG_ODDS_DECIMALS)
    _, tie_indices, tie_sizes = np.unique(log_odds, return_inverse=True, return_counts=True)
    centred_ranks = (2 * np.cumsum(tie_sizes) - tie_sizes) / len(status) - 1
    return np.asarray(centred_ranks[tie_indices, None] ** np.arange(1, 4))


@dataclass(frozen=True, eq=False)
class _ThresholdModel:
    """A table of the correlation of two binary variables by that of their normal liabilities."""

    observed_correlations: Floats
    latent_correlations: Floats

    @classmethod
    def from_variance(cls, variance: float) -> Self:
        """`variance` is p(1 - p), for the probability p of being a case."""
        probability = 0.5 - math.sqrt(max(0.25 - variance, 0))
        threshold = NormalDist().inv_cdf(probability)
        # The covariance is the integral of the bivariate density over the correlation, sin(angle).
        angles = np.linspace(0, math.pi / 2, _TETRACHORIC_GRID_SIZE)
        midpoints = (angles[1:] + angles[:-1]) / 2
        integrals = np.cumsum(np.exp(-(threshold**2) / (1 + np.sin(midpoints))))
        return cls(np.r_[0, integrals / integrals[-1]], np.sin(angles))

    def convert_to_latent(self, correlations: Floats) -> Floats:
        """Return tetrachoric correlations. Negative ones, which are small, mirror positive ones."""
        sizes = np.interp(
            np.abs(correlations), self.observed_correlations, self.latent_correlations
        )
        return np.copysign(sizes, correlations)


def _compute_family_factor(
    root: Floats, threshold_model: _ThresholdModel | None
) -> NDArray[np.float32]:
    """Return the packed Cholesky factor of the latent correlation, for the covariance root rootᵀ.

    That factor is unique, so shards on different machines draw the same permutations.
    """
    correlations = _compute_row_cosines(root)
    if threshold_model is not None:
        for row in correlations:
            row[:] = threshold_model.convert_to_latent(row)
    try:
        factor = np.linalg.cholesky(correlations)
    except np.linalg.LinAlgError:
        eigenvalues, eigenvectors = np.linalg.eigh(correlations)
        eigenvectors *= np.sqrt(eigenvalues.clip(min=_MIN_EIGENVALUE))
        factor = np.linalg.cholesky(_compute_row_cosines(eigenvectors))
    return factor[np.tri(len(factor), dtype=bool)].astype(np.float32)


def _compute_row_cosines(rows: Floats) -> Floats:
    products = rows @ rows.T
    norms = np.sqrt(products.diagonal())
    products /= norms
    products /= norms[:, None]
    return np.asarray(products)


def _orthonormalise(columns: Floats) -> Floats:
    vectors, singular_values, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(vectors[:, singular_values > _RANK_TOLERANCE * singular_values[0]])
