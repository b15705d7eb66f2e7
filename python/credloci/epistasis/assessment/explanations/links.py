"""Interactions in cases and controls that are due to the logit link."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from credloci._utils.types import Floats
from credloci.epistasis.assessment.explanations.hit import Hit
from credloci.epistasis.assessment.explanations.working_model import orthonormalise_terms
from credloci.epistasis.assessment.glm import Link, fit_binomial

# The prevalences that are tried beside the sample's own, if they are lower.
_PREVALENCES = (0.2, 0.05, 0.01, 0.001)
# A bound on the second derivative of the log odds in another link's predictor, at a slope of 1.
# For small effects it is 1 under each of these links.
_MAX_CURVATURE = 2.0
# The links are fitted if some curvature leaves less than this fraction of the chi-squared.
_MAX_REMAINING_FRACTION = 0.65
# A risk within this of 0 or 1 is at its limit, where the derivative is 0.
_RISK_MARGIN = 1e-9

# Maps a prevalence and linear predictors to the risks in the population and their derivatives.
type _RiskFunction = Callable[[float, Floats], tuple[Floats, Floats]]


def explain_by_link(hit: Hit) -> str | None:
    """Return the description of a link under which `hit` has no interaction, if there is one."""
    if not _is_explicable_by_curvature(hit):
        return None
    status = hit.scale.fit.trait
    design = orthonormalise_terms(hit.lower_order_design)
    links = list(_iter_links(float(status.mean())))
    start = np.zeros(len(status))
    deviances = [fit_binomial(design, status, link, start).deviance for link in links]
    # The link must gain much of what the interaction gains, or else it merely fits badly.
    max_deviance = hit.lower_order_model.deviance - (1 - _MAX_REMAINING_FRACTION) * hit.chi2
    for index in np.argsort(deviances).tolist():
        if deviances[index] < max_deviance and hit.is_additive(hit.retest(link=links[index])):
            return f"additive on the {links[index].name} scale"
    return None


def _is_explicable_by_curvature(hit: Hit) -> bool:
    """Return whether a bounded square of the linear predictor resembles the interaction."""
    model = hit.lower_order_model
    half_squares: Floats = model.predictors**2 / 2
    square_scores = hit.interaction_basis @ (model.scales * half_squares)
    information = max(float(square_scores @ square_scores), np.finfo(float).eps)
    curvature = square_scores @ hit.interaction_scores / information
    bounded_curvature = np.clip(curvature, -_MAX_CURVATURE, _MAX_CURVATURE)
    remainders = hit.interaction_scores - bounded_curvature * square_scores
    return bool(remainders @ remainders < _MAX_REMAINING_FRACTION * hit.chi2)


def _iter_links(case_fraction: float) -> Iterator[Link]:
    """Yield the links. Under each, a linear predictor of 0 gives `case_fraction`."""
    lower_prevalences = [prevalence for prevalence in _PREVALENCES if prevalence < case_fraction]
    for prevalence in (case_fraction, *lower_prevalences):
        yield _build_link("liability", _compute_liability_risks, prevalence, case_fraction)
    # Additive and multiplicative risks change little with the prevalence once it is low, and the
    # latter then equal the logit link.
    for prevalence in (case_fraction, *lower_prevalences[-1:]):
        yield _build_link("risk", _compute_additive_risks, prevalence, case_fraction)
    yield _build_link("log risk", _compute_multiplicative_risks, case_fraction, case_fraction)


def _build_link(
    name: str,
    compute_risks: _RiskFunction,
    prevalence: float,
    case_fraction: float,
) -> Link:
    """Return the link of a sample in which cases are enriched to `case_fraction`."""
    enrichment = case_fraction / (1 - case_fraction) * (1 - prevalence) / prevalence

    def compute_mean(predictors: Floats) -> Floats:
        risks, _ = compute_risks(prevalence, predictors)
        totals: Floats = 1 + (enrichment - 1) * risks
        return enrichment * risks / totals

    def compute_derivative(predictors: Floats) -> Floats:
        risks, derivatives = compute_risks(prevalence, predictors)
        is_interior = (risks > _RISK_MARGIN) & (risks < 1 - _RISK_MARGIN)
        totals: Floats = 1 + (enrichment - 1) * risks
        slopes: Floats = enrichment / totals**2
        return np.where(is_interior, slopes * derivatives, 0)

    return Link(name, compute_mean, compute_derivative)


def _compute_liability_risks(prevalence: float, predictors: Floats) -> tuple[Floats, Floats]:
    from scipy import special

    liabilities = predictors + special.ndtri(prevalence)
    exponents: Floats = -0.5 * liabilities**2
    densities: Floats = np.exp(exponents) / math.sqrt(math.tau)
    return special.ndtr(liabilities), densities


def _compute_additive_risks(prevalence: float, predictors: Floats) -> tuple[Floats, Floats]:
    risks = prevalence * (1 + predictors)
    return risks.clip(0, 1), np.full(len(risks), prevalence)


def _compute_multiplicative_risks(prevalence: float, predictors: Floats) -> tuple[Floats, Floats]:
    risks = np.exp((predictors + math.log(prevalence)).clip(max=0))
    return risks, risks
