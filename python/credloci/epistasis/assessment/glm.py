"""Link functions, least squares and binomial regression on explicit design matrices.

A design has the shape (terms, samples), so that each term is contiguous.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from credloci._utils.types import Floats, Indices
from credloci.epistasis.null_model.glm import compute_expit

# A term is redundant if the preceding terms leave at most this fraction of its sum of squares.
_RANK_TOLERANCE = 1e-9
_MAX_ITERATIONS = 200
# The fit stops when the predicted decrease in deviance is below this.
_CONVERGENCE_TOLERANCE = 1e-10
# Near the optimum, the rounding error of the deviance exceeds its true decrease.
_DEVIANCE_ROUNDING_TOLERANCE = 1e-12
_MIN_PROBABILITY = 1e-15
# Keeps the information matrix non-singular under separation.
_RELATIVE_RIDGE = 1e-14
# The largest change in a linear predictor in iteration 0; it grows by 1 with each iteration.
_MAX_INITIAL_CHANGE = 4
# Under separation each Newton decrement is about 1/e of the previous one, and a longer step is
# tried to save iterations.
_SEPARATION_DECREMENT_RATIOS = (0.33, 0.41)
_SEPARATION_STEP_LENGTH = 8.0


@dataclass(frozen=True)
class Link:
    """The inverse of a link function and its derivative, as functions of the linear predictor."""

    name: str
    compute_mean: Callable[[Floats], Floats]
    compute_derivative: Callable[[Floats], Floats]
    # If set, the trait is 0 or 1. Otherwise the fit is by least squares.
    is_binomial: bool = True
    # The constant linear predictor at which a fit starts. Its mean must lie in (0, 1).
    initial_predictor: float = 0.0


def _compute_logistic_derivative(log_odds: Floats) -> Floats:
    odds = np.exp(-np.abs(log_odds))
    return odds / (1 + odds) ** 2


IDENTITY = Link("identity", np.asarray, np.ones_like, is_binomial=False)
LOGIT = Link("logit", compute_expit, _compute_logistic_derivative)


def factorise_gram(gram: Floats) -> tuple[Indices, Floats]:
    """Return the terms that are independent of those before them, and their Cholesky rows.

    Row i holds each term's coordinate on the i-th vector of the Gram-Schmidt basis.
    """
    rows = np.zeros_like(gram)
    independent_terms: list[int] = []
    for term, gram_row in enumerate(gram):
        rank = len(independent_terms)
        remainder = gram_row - rows[:rank, term] @ rows[:rank]
        if remainder[term] > _RANK_TOLERANCE * gram_row[term]:
            rows[rank, term:] = remainder[term:] / remainder[term] ** 0.5
            independent_terms.append(term)
    return np.array(independent_terms, np.intp), rows[: len(independent_terms)]


@dataclass(frozen=True, eq=False)
class BinomialFit:
    """The likelihood at one value of the linear predictors. Each array has a value per sample."""

    predictors: Floats
    deviances: Floats
    # The square roots of the IRLS weights.
    scales: Floats
    pearson_residuals: Floats

    @classmethod
    def from_predictors(cls, predictors: Floats, status: Floats, link: Link) -> Self:
        means = link.compute_mean(predictors).clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
        deviations = np.sqrt(means * (1 - means))
        deviances = -2 * np.log(np.abs(1 - status - means))
        scales = link.compute_derivative(predictors) / deviations
        return cls(predictors, deviances, scales, (status - means) / deviations)

    @property
    def deviance(self) -> float:
        return float(self.deviances.sum())

    def compute_information(self, design: Floats) -> Floats:
        """Return the Fisher information of the terms of `design`, with a small ridge."""
        weighted = design * self.scales
        information: Floats = weighted @ weighted.T
        diagonal = information.diagonal() * _RELATIVE_RIDGE + _MIN_PROBABILITY
        return information + np.diag(diagonal)


def fit_binomial(design: Floats, status: Floats, link: Link, predictors: Floats) -> BinomialFit:
    """Minimise the deviance by Fisher scoring, from `predictors` that `design` can attain.

    `design` must have full rank. Under separation, the deviance approaches its infimum.
    """
    fit = BinomialFit.from_predictors(predictors, status, link)
    previous_decrement = np.inf
    min_ratio, max_ratio = _SEPARATION_DECREMENT_RATIOS
    for iteration in range(_MAX_ITERATIONS):
        gradient = design @ (fit.scales * fit.pearson_residuals)
        step = np.linalg.solve(fit.compute_information(design), gradient)
        decrement = float(step @ gradient)
        if not decrement >= _CONVERGENCE_TOLERANCE:
            break
        changes = step @ design
        is_separating = min_ratio < decrement / previous_decrement < max_ratio
        length = min(
            _SEPARATION_STEP_LENGTH if is_separating else 1.0,
            (_MAX_INITIAL_CHANGE + iteration) / float(np.abs(changes).max()),
        )
        max_deviance = fit.deviance * (1 + _DEVIANCE_ROUNDING_TOLERANCE)
        while True:
            trial = BinomialFit.from_predictors(fit.predictors + length * changes, status, link)
            if trial.deviance <= max_deviance:
                break
            length /= 2
            if length * decrement < _CONVERGENCE_TOLERANCE:
                return fit
        fit, previous_decrement = trial, decrement
    return fit
