"""Linear and logistic fits of the null model's fixed effects."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from credloci import _native
from credloci._utils.types import Floats
from credloci.epistasis.null_model.relatedness.correlation import Correlation

# Under separation the log odds diverge, and a probability of exactly 1 would have no weight.
_MAX_LOG_ODDS = 30
_RANK_TOLERANCE = 1e-10
_GRID_BITS = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class GlmFit:
    """A fit that takes the samples as independent. Each array has a row for each sample."""

    # The intercept, and then the regressors.
    design: Floats
    # The linear predictor.
    predictor: Floats
    # The square root of the working weight: 1 for a linear fit.
    root_weights: Floats
    # Pearson residuals.
    residuals: Floats

    @classmethod
    def from_trait(cls, trait: Floats, regressors: Floats, *, is_binary: bool) -> Self:
        """Regress `trait` on an intercept and `regressors`, whose variances are near 1."""
        design = np.column_stack([np.ones(len(trait)), regressors])
        if is_binary:
            predictor = _native.fit_null_logistic(trait, regressors)
            predictor = predictor.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
            fitted = compute_expit(predictor)
            root_weights = np.sqrt(fitted * (1 - fitted))
        else:
            predictor = fitted = predict_least_squares(design, trait)
            root_weights = np.ones(len(trait))
        residuals = (trait - fitted) / root_weights
        return cls(
            design=design, predictor=predictor, root_weights=root_weights, residuals=residuals
        )

    @property
    def weighted_design(self) -> Floats:
        return self.design * self.root_weights[:, None]

    def decorrelate_residuals(self, correlation: Correlation | None) -> Floats:
        """Return R^-1 times the residuals of the generalised least-squares fit."""
        if correlation is None:
            return self.residuals
        whitened = correlation.whiten(self.residuals)
        fitted = predict_least_squares(correlation.whiten(self.weighted_design), whitened)
        return correlation.whiten(whitened - fitted)


def compute_expit(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(min=-700))))


def invert_gram(gram: Floats) -> Floats:
    """Return a generalised inverse of X'X. The columns of X may be collinear, on any scale."""
    norms = np.sqrt(gram.diagonal().clip(np.finfo(float).tiny))
    scaled = gram / norms / norms[:, None]
    inverse: Floats = np.linalg.pinv(scaled, _RANK_TOLERANCE, hermitian=True)
    return inverse / norms / norms[:, None]


def predict_least_squares(design: Floats, values: Floats) -> Floats:
    """Return the projection of `values`, a vector or columns, on the columns of `design`."""
    coefficients = invert_gram(design.T @ design) @ (design.T @ values)
    return np.asarray(design @ coefficients)


def round_to_grid(values: Floats) -> Floats:
    """Discard the last digits, which depend on the number of BLAS threads."""
    _, exponent = np.frexp(np.sqrt(np.mean(values**2)))
    step = math.ldexp(1, int(exponent) - _GRID_BITS)
    multiples = np.round(values / step)
    return np.asarray(multiples * step)
