"""The fits behind a dense test, with the samples taken as independent."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from credloci._utils.types import Floats, Indices
from credloci.epistasis.assessment import far_tail
from credloci.epistasis.assessment.genotype_terms import GenotypeTerms
from credloci.epistasis.assessment.glm import BinomialFit, Link, factorise_gram, fit_binomial

# A sample with at most this deviance is perfectly predicted.
_MAX_SEPARATED_DEVIANCE = 1e-7
# A larger standard error on the scale of the link means that the estimate diverges.
_MAX_STANDARD_ERROR = 1e3
# In a perfect fit, the computed residual sum of squares is only rounding error.
_MIN_RESIDUAL_FRACTION = 1e-10


@dataclass(frozen=True, eq=False)
class Projection:
    """The regression of residuals on the tested terms, given the null terms."""

    # The indices of the terms that are independent of those before them.
    independent_terms: Indices
    null_rank: int
    # The sums of squares that the product term and that all the tested terms explain.
    explained: Floats
    # What the null terms leave unexplained, and the total.
    null_sum_of_squares: float
    total_sum_of_squares: float
    # The product term's coefficient, and its standard error at a residual variance of 1.
    beta: float
    unit_se: float
    # The Cholesky rows of the null terms, with the residuals' coordinates as the last column.
    null_rows: Floats

    @classmethod
    def from_terms(cls, terms: Floats, null_count: int) -> Self:
        """The last row of `terms` holds the residuals."""
        gram = terms @ terms.T
        independent_terms, rows = factorise_gram(gram)
        independent_terms = independent_terms[independent_terms < len(terms) - 1]
        null_rank = int((independent_terms < null_count).sum())
        scores = rows[null_rank : len(independent_terms), -1]
        beta = unit_se = math.nan
        product_score = 0.0
        if null_count in independent_terms:
            product_score = scores[0]
            unit_se = 1 / rows[null_rank, null_count]
            beta = product_score * unit_se
        null_rows = rows[:null_rank, [*independent_terms[:null_rank], -1]]
        return cls(
            independent_terms,
            null_rank,
            np.array([product_score**2, scores @ scores]),
            gram[-1, -1] - null_rows[:, -1] @ null_rows[:, -1],
            gram[-1, -1],
            beta,
            unit_se,
            null_rows,
        )

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.independent_terms) - self.null_rank

    def compute_residual_dfs(self, sample_count: int) -> Floats:
        """Return the residual degrees of freedom of the product model and of the table."""
        return sample_count - self.null_rank - np.array([1.0, self.degrees_of_freedom])

    def compute_variances(self, sample_count: int) -> Floats:
        """Return the residual variances of the product model and of the table."""
        floor = max(_MIN_RESIDUAL_FRACTION * self.total_sum_of_squares, np.finfo(float).tiny)
        sums_of_squares = (self.null_sum_of_squares - self.explained).clip(min=floor)
        return sums_of_squares / self.compute_residual_dfs(sample_count)


@dataclass(frozen=True, eq=False)
class IndependentFit:
    """A model's tests with the samples taken as independent. Pairs are (product, table)."""

    # The weighted design of the null fit, then its residuals; 0 for separated samples.
    working_terms: Floats
    null_count: int
    degrees_of_freedom: int
    # Likelihood ratios, or F statistics times their degrees of freedom.
    statistics: Floats
    # Infinite for a binomial trait.
    residual_dfs: Floats
    # The score statistics of a binomial trait, or else `statistics`.
    score_statistics: Floats
    # The factors that make `score_statistics` valid in the far tail.
    deflations: Floats
    beta: float
    se: float


def fit_linear_models(design: Floats, terms: GenotypeTerms, trait: Floats) -> IndependentFit | None:
    """`design` has the regressors, and ends with `terms`. Return None if nothing can be tested."""
    null_count = len(design) - len(terms.values) + terms.null_count
    working_terms = np.vstack([design, trait - trait.mean()])
    projection = Projection.from_terms(working_terms, null_count)
    residual_dfs = projection.compute_residual_dfs(len(trait))
    if not projection.degrees_of_freedom or residual_dfs[1] < 1:
        return None
    variances = projection.compute_variances(len(trait))
    statistics = projection.explained / variances
    slopes = np.linalg.solve(projection.null_rows[:, :-1], projection.null_rows[:, -1])
    null_terms = design[projection.independent_terms[: projection.null_rank]]
    residuals = working_terms[-1] - slopes @ null_terms
    deflations = far_tail.compute_linear_deflations(
        terms.values, terms.null_count, residuals, variances[1]
    )
    return IndependentFit(
        working_terms,
        null_count,
        projection.degrees_of_freedom,
        statistics,
        residual_dfs,
        statistics,
        deflations,
        projection.beta,
        projection.unit_se * math.sqrt(variances[0]),
    )


def fit_binomial_models(
    design: Floats, terms: GenotypeTerms, status: Floats, link: Link, predictors: Floats
) -> IndependentFit | None:
    """As `fit_linear_models`. The fit of the null model starts at `predictors`."""
    null_count = len(design) - len(terms.values) + terms.null_count
    working_terms = np.zeros((len(design) + 1, len(status)))
    # Separated samples carry no information about the tested terms, so refit without them.
    samples = np.arange(len(status))
    while True:
        independent_terms, _ = factorise_gram(design @ design.T)
        null_rank = int((independent_terms < null_count).sum())
        if null_rank == len(independent_terms):
            return None
        full_design = design[independent_terms]
        null_fit = fit_binomial(full_design[:null_rank], status, link, predictors)
        is_informative = null_fit.deviances > _MAX_SEPARATED_DEVIANCE
        if is_informative.all():
            break
        samples, status = samples[is_informative], status[is_informative]
        design, predictors = design[:, is_informative], null_fit.predictors[is_informative]

    weighted_terms = np.vstack([design * null_fit.scales, null_fit.pearson_residuals])
    working_terms[:, samples] = weighted_terms
    projection = Projection.from_terms(weighted_terms, null_count)
    product_fit, beta, se = null_fit, math.nan, math.nan
    if null_count in independent_terms:
        product_design = full_design[: null_rank + 1]
        product_fit = fit_binomial(product_design, status, link, null_fit.predictors)
        beta, se = _estimate_last_term(product_design, product_fit)
        if not se < _MAX_STANDARD_ERROR:
            beta = se = math.nan
    table_fit = fit_binomial(full_design, status, link, product_fit.predictors)

    deflations = far_tail.compute_binomial_deflations(
        terms.values[:, samples], terms.null_count, null_fit.pearson_residuals, null_fit.scales
    )
    effective_sample_size = max(4 * float(status.var()) * len(status), 1)
    return IndependentFit(
        working_terms,
        null_count,
        len(independent_terms) - null_rank,
        null_fit.deviance - np.array([product_fit.deviance, table_fit.deviance]),
        np.full(2, np.inf),
        projection.explained,
        deflations * max(1 - null_rank / effective_sample_size, 0),
        beta,
        se,
    )


def _estimate_last_term(design: Floats, fit: BinomialFit) -> tuple[float, float]:
    """Return the coefficient of the last term of `design`, and its Wald standard error."""
    beta = np.linalg.solve(design @ design.T, design @ fit.predictors)[-1]
    variance = np.linalg.inv(fit.compute_information(design))[-1, -1]
    return float(beta), math.sqrt(abs(variance))
