"""Fitting the null model of the trait on each of its scales."""

import math
from dataclasses import dataclass, replace

import numpy as np

from credloci._utils.types import Floats, Indices
from credloci.epistasis.null_model.calibration import compute_expected_inflation, estimate_inflation
from credloci.epistasis.null_model.genotypes import SearchedGenotypes
from credloci.epistasis.null_model.glm import GlmFit, compute_expit, round_to_grid
from credloci.epistasis.null_model.main_effects import (
    MainEffects,
    SnpRegression,
    select_main_effects,
)
from credloci.epistasis.null_model.model import ScaleFit
from credloci.epistasis.null_model.relatedness.correlation import Correlation
from credloci.epistasis.null_model.relatedness.kinship import Kinship
from credloci.epistasis.null_model.second_scale import differs_from_ranks, winsorise_outliers
from credloci.errors import CredlociError

# In log odds. It limits the weight of the samples whose class the main effects nearly determine.
_MAX_STABILISING_SCORE = 5
# A logistic fit with no larger residual has separated the classes.
_MIN_PEARSON_RESIDUAL = 0.1


@dataclass(frozen=True, eq=False, kw_only=True)
class ScaleFitter:
    """The parts of the null model that all scales share."""

    genotypes: SearchedGenotypes
    is_binary: bool
    covariates: Floats
    kinship: Kinship | None
    # Shape (samples, 0 or 1): the standardised whole-genome LOCO prediction.
    predictions: Floats

    def fit_scale(self, name: str, trait: Floats, snps: Indices | None = None) -> ScaleFit:
        """Fit `trait` with the main effects of `snps`, which by default are selected."""
        unit = _compute_unit(trait)
        y = trait / unit
        baseline = GlmFit.from_trait(y, self.covariates, is_binary=self.is_binary)
        fit = self._fit_scores(y, self.predictions) if self.predictions.size else baseline
        correlation = self._fit_correlation(fit)
        regression = SnpRegression.from_fit(self.genotypes, fit, correlation)
        if snps is not None:
            main_effects = regression.fit_snps(snps)
        else:
            fraction = 2 * min(y.mean(), 1 - y.mean()) if self.is_binary else 1
            main_effects = select_main_effects(regression, fraction)

        full_fit = self._fit_main_effects(y, main_effects)
        if self.is_binary and full_fit is not None:
            main_effects = self._refit_log_odds(regression, full_fit, main_effects.snps)
            full_fit = self._fit_main_effects(y, main_effects)
        if full_fit is None:
            main_effects = MainEffects.from_no_snps(len(y))
        else:
            fit, correlation = full_fit, self._fit_correlation(full_fit)

        multipliers = fit.root_weights / self._compute_stabiliser(y, main_effects.score)
        residuals = round_to_grid(multipliers * fit.decorrelate_residuals(correlation))
        inflation = 1.0
        if correlation is not None:
            inflation = compute_expected_inflation(self.genotypes, fit, correlation, multipliers)
        elif self.predictions.size:
            inflation = estimate_inflation(self.genotypes, residuals)
        return ScaleFit(
            name=name,
            trait=trait,
            genetic_scores=self._stack_scores(main_effects),
            main_effect_snps=main_effects.snps,
            baseline=baseline.predictor * unit,
            correlation=correlation,
            residuals=residuals,
            inflation=inflation,
            is_searched=True,
            is_scored_trait=False,
        )

    def fit_second_scale(self, values: Floats, ranks: ScaleFit) -> ScaleFit:
        """Fit the winsorised `values`. They share the main effects of `ranks` unless searched."""
        unit = _compute_unit(values)
        intercept = np.ones(len(values))
        design = np.column_stack([intercept, self.covariates, ranks.genetic_scores])
        winsorised = unit * winsorise_outliers(values / unit, design)
        y = winsorised / _compute_unit(winsorised)
        residuals = GlmFit.from_trait(y, self.covariates, is_binary=False).residuals
        if residuals.std() <= 1e-9 * np.abs(y).max():
            # Only the outliers vary, so the values have nothing to add.
            return replace(ranks, name="values", is_searched=False, is_scored_trait=False)

        rank_residuals = ranks.trait - ranks.baseline
        genetic_residuals = GlmFit.from_trait(ranks.trait, design[:, 1:], is_binary=False).residuals
        if differs_from_ranks(residuals, rank_residuals, rank_residuals - genetic_residuals):
            return self.fit_scale("values", winsorised)
        fit = self.fit_scale("values", winsorised, ranks.main_effect_snps)
        return replace(fit, is_searched=False)

    def _fit_scores(self, y: Floats, scores: Floats) -> GlmFit:
        regressors = np.column_stack([self.covariates, scores])
        return GlmFit.from_trait(y, regressors, is_binary=self.is_binary)

    def _fit_correlation(self, fit: GlmFit) -> Correlation | None:
        if self.kinship is None:
            return None
        correlation = self.kinship.fit_correlation(fit.residuals, fit.weighted_design)
        return correlation if correlation.heritability > 0 else None

    def _fit_main_effects(self, y: Floats, main_effects: MainEffects) -> GlmFit | None:
        """Return None if there is no score, or if it separates the classes: no estimate exists."""
        if not main_effects.score.any():
            return None
        try:
            fit = self._fit_scores(y, self._stack_scores(main_effects))
        except CredlociError:
            return None
        return (
            None if self.is_binary and np.abs(fit.residuals).max() < _MIN_PEARSON_RESIDUAL else fit
        )

    def _stack_scores(self, main_effects: MainEffects) -> Floats:
        if not main_effects.score.any():
            return self.predictions
        score = main_effects.score / main_effects.score.std()
        return np.column_stack([score, self.predictions])

    def _refit_log_odds(self, regression: SnpRegression, fit: GlmFit, snps: Indices) -> MainEffects:
        """Take a second Newton step from `fit`, because the first misjudges large effects."""
        design = np.column_stack([np.ones(len(fit.design)), self.covariates, self.predictions])
        reweighted = replace(
            regression,
            root_weights=fit.root_weights,
            design=design * fit.root_weights[:, None],
            response=fit.root_weights * fit.predictor + fit.residuals,
        )
        return reweighted.fit_snps(snps)

    def _compute_stabiliser(self, status: Floats, score: Floats) -> Floats | float:
        """Return the standard deviation of `status` that the main effects' `score` implies.

        The search assumes one variance in all cells, so a strong SNP would inflate its own pairs.
        """
        if not self.is_binary:
            return 1.0
        case_fraction = status.mean()
        shifts = score.clip(-_MAX_STABILISING_SCORE, _MAX_STABILISING_SCORE)
        risks = compute_expit(math.log(case_fraction / (1 - case_fraction)) + shifts)
        return np.sqrt(risks * (1 - risks))


def _compute_unit(values: Floats) -> float:
    """Return a power of two near the largest magnitude, so that no square overflows."""
    _, exponent = np.frexp(np.abs(values).max())
    return 2.0 ** (int(exponent) - 1)
