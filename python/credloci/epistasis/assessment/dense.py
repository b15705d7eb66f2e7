"""Tests of interaction on explicit design matrices: dosages, relatives and any link function.

The core has a faster path for hard calls of unrelated samples. docs/assess.md has the methods.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from credloci import _native
from credloci._utils.types import Floats
from credloci.epistasis.assessment.genotype_terms import (
    GenotypeTerms,
    iter_model_genotypes,
    read_model_genotypes,
)
from credloci.epistasis.assessment.glm import (
    IDENTITY,
    LOGIT,
    Link,
    factorise_gram,
    fit_binomial,
)
from credloci.epistasis.assessment.independent_fit import (
    IndependentFit,
    Projection,
    fit_binomial_models,
    fit_linear_models,
)

__all__ = [
    "IDENTITY",
    "LOGIT",
    "DenseTest",
    "Link",
    "ModelTest",
    "iter_model_genotypes",
    "read_model_genotypes",
    "run_dense_test",
]


class Whitener(Protocol):
    """The correlation R of the residuals among relatives."""

    def whiten(self, x: Floats, /) -> Floats:
        """Return W x for `x` of shape (samples, k), where WᵀW is the inverse of R."""


class ModelTest(NamedTuple):
    """The tests of one model given its lower-order terms."""

    # The p-value of the full table.
    p: float = 1.0
    # The p-value of the product term.
    p_product: float = 1.0
    # Both tests combined, and valid in the far tail. In a test of association, it equals `p`.
    conservative_p: float = 1.0
    # Of the table. If it is 0, each p-value is 1.
    degrees_of_freedom: int = 0
    # The product term's coefficient and standard error; NaN if it is not estimable.
    beta: float = math.nan
    se: float = math.nan


def run_dense_test(
    genotypes: Floats,
    trait: Floats,
    regressors: Floats,
    *,
    link: Link,
    correlation: Whitener | None = None,
    is_association_test: bool = False,
) -> ModelTest:
    """Test one model. `DenseTest` has the arguments, and is faster for many models."""
    return DenseTest(trait, regressors, link, correlation, is_association_test).run(genotypes)


@dataclass(frozen=True, eq=False)
class DenseTest:
    """Tests of models against one trait, with the same regressors."""

    # Shape (samples,), with no NaN.
    trait: Floats
    # Shape (samples, p), without an intercept.
    regressors: Floats
    link: Link
    # With it, the test is by generalised least squares, or for a binomial trait a GEE score test.
    correlation: Whitener | None = None
    # If set, the null hypothesis has no genetic effect, and `beta` and `se` are NaN.
    is_association_test: bool = False

    def run(self, genotypes: Floats) -> ModelTest:
        """Test a model's `genotypes`, of shape (samples, SNPs), with NaN for missing calls."""
        fit = self._fit_independent(genotypes)
        if fit is None:
            return ModelTest()
        if self.correlation is not None:
            return self._test_correlated(fit, self.correlation)
        robust_statistics = fit.score_statistics * fit.deflations
        return self._summarise(fit, fit.statistics, robust_statistics, fit.beta, fit.se)

    @cached_property
    def _fixed_terms(self) -> Floats:
        """The intercept and the centred regressors, of shape (terms, samples)."""
        centred = self.regressors - self.regressors.mean(axis=0)
        return np.ascontiguousarray(np.vstack([np.ones(len(self.trait)), centred.T]))

    @cached_property
    def _initial_predictors(self) -> Floats:
        """The linear predictors of the binomial fit with no genotypes."""
        terms = self._fixed_terms
        independent_terms, _ = factorise_gram(terms @ terms.T)
        predictors = np.full(len(self.trait), self.link.initial_predictor)
        return fit_binomial(terms[independent_terms], self.trait, self.link, predictors).predictors

    @cached_property
    def _whitened_fixed_terms(self) -> Floats:
        assert self.correlation is not None
        return self.correlation.whiten(self._fixed_terms.T).T

    def _fit_independent(self, genotypes: Floats) -> IndependentFit | None:
        """Return None if nothing can be tested."""
        is_called = ~np.isnan(genotypes.sum(axis=1))
        if not is_called.any():
            return None
        # The correlation covers all the samples, so none can be left out.
        is_complete = self.correlation is not None or is_called.all()
        samples = slice(None) if is_complete else np.flatnonzero(is_called)
        terms = GenotypeTerms.from_genotypes(
            genotypes[samples], is_association_test=self.is_association_test
        )
        design = np.concatenate([self._fixed_terms[:, samples], terms.values[1:]])
        trait = self.trait[samples]
        if self.link.is_binomial:
            return fit_binomial_models(
                design, terms, trait, self.link, self._initial_predictors[samples]
            )
        return fit_linear_models(design, terms, trait)

    def _test_correlated(self, fit: IndependentFit, correlation: Whitener) -> ModelTest:
        if self.link.is_binomial:
            whitened = correlation.whiten(fit.working_terms.T).T
        else:
            model_terms = correlation.whiten(fit.working_terms[len(self._fixed_terms) :].T).T
            whitened = np.concatenate([self._whitened_fixed_terms, model_terms])
        projection = Projection.from_terms(whitened, fit.null_count)
        if self.link.is_binomial:
            # Whitening enlarges the residuals if the regressors absorb part of the correlation.
            pearson_residuals = fit.working_terms[-1]
            dispersion = projection.null_sum_of_squares / (pearson_residuals @ pearson_residuals)
            variances = np.full(2, max(dispersion, 1.0))
        else:
            variances = projection.compute_variances(len(self.trait))
        statistics = projection.explained / variances
        # The ratio of likelihood ratio to score statistic corrects the latter for skewness.
        skewness_factors = fit.statistics / fit.score_statistics.clip(min=np.finfo(float).eps)
        robust_statistics = statistics * np.minimum(skewness_factors, fit.deflations)
        se = projection.unit_se * math.sqrt(variances[0])
        return self._summarise(fit, statistics, robust_statistics, projection.beta, se)

    def _summarise(
        self,
        fit: IndependentFit,
        statistics: Floats,
        robust_statistics: Floats,
        beta: float,
        se: float,
    ) -> ModelTest:
        df = fit.degrees_of_freedom
        product, table = zip(statistics, robust_statistics, fit.residual_dfs, strict=True)
        p, p_product, conservative_p = _native.compute_test_p_values(product, table, df)
        if self.is_association_test:
            return ModelTest(p, p, p, df)
        return ModelTest(p, p_product, conservative_p, df, float(beta), float(se))
