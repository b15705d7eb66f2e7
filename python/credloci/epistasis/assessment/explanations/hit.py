"""A significant model, and the rules by which something explains its interaction."""

import math
import sys
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credloci._utils.types import Floats
from credloci.data.regression import centre_and_scale
from credloci.epistasis.assessment.dense import IDENTITY, LOGIT, Link, run_dense_test
from credloci.epistasis.assessment.explanations.working_model import (
    WorkingModel,
    build_design,
)
from credloci.epistasis.assessment.genotype_terms import GenotypeTerms
from credloci.epistasis.assessment.multiplicity import Multiplicity
from credloci.epistasis.null_model.model import NullModel, ScaleFit
from credloci.epistasis.verdicts import SIGNIFICANCE_LEVEL

# An imperfect tag or component leaves a little of a strong signal, which can still be significant.
_NEGLIGIBLE_FRACTION = 0.25
# A change of scale fits no further term, so it must leave a p-value that noise could give.
_MIN_P_ON_ADDITIVE_SCALE = 1e-3


@dataclass(frozen=True, eq=False)
class ScaleModel:
    """What the hits on one scale of the null model share."""

    null_model: NullModel
    fit: ScaleFit

    @cached_property
    def regressors(self) -> Floats:
        return np.hstack([self.null_model.covariates, self.fit.genetic_scores])

    @cached_property
    def design(self) -> Floats:
        return build_design(self.regressors)

    @cached_property
    def working_model(self) -> WorkingModel:
        return WorkingModel.from_design(
            self.design, self.fit.trait, is_binary=self.null_model.is_binary
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Hit:
    """A model whose interaction is significant on `scale`."""

    snps: list[int]
    # Shape (samples, SNPs), with NaN for missing calls.
    genotypes: Floats
    scale: ScaleModel
    # Conservative, and not adjusted for multiplicity.
    p: float
    multiplicity: Multiplicity

    @cached_property
    def terms(self) -> GenotypeTerms:
        return GenotypeTerms.from_genotypes(self.genotypes, is_association_test=False)

    @cached_property
    def lower_order_design(self) -> Floats:
        return np.vstack([self.scale.design, self.terms.values[1 : self.terms.null_count]])

    @cached_property
    def lower_order_model(self) -> WorkingModel:
        """The fit without the interaction. It ignores relatedness, which `retest` allows for."""
        is_binary = self.scale.null_model.is_binary
        return WorkingModel.from_design(
            self.lower_order_design,
            self.scale.fit.trait,
            is_binary=is_binary,
            initial_predictors=self.scale.working_model.predictors if is_binary else None,
        )

    @cached_property
    def interaction_basis(self) -> Floats:
        """Orthonormal terms of the interaction, given `lower_order_model`."""
        tested_terms = self.terms.values[self.terms.null_count :]
        return self.lower_order_model.compute_basis(tested_terms)

    @cached_property
    def interaction_scores(self) -> Floats:
        """The z-scores of `interaction_basis`."""
        return np.asarray(self.interaction_basis @ self.lower_order_model.residuals)

    @property
    def chi2(self) -> float:
        """The score statistic of the full table."""
        return float(self.interaction_scores @ self.interaction_scores)

    def retest(
        self, *, terms: Floats | None = None, trait: Floats | None = None, link: Link | None = None
    ) -> float:
        """Return the p-value with further `terms`, another `trait` or another `link`."""
        scale, is_binary = self.scale, self.scale.null_model.is_binary
        trait = scale.fit.trait if trait is None else trait
        return run_dense_test(
            self.genotypes,
            trait if is_binary else centre_and_scale(trait),
            scale.regressors if terms is None else np.hstack([scale.regressors, terms.T]),
            link=link or (LOGIT if is_binary else IDENTITY),
            correlation=scale.fit.correlation,
        ).conservative_p

    def is_explained(self, remaining_p: float) -> bool:
        """Return whether an adjustment that leaves `remaining_p` removes most of the signal."""
        adjusted_p = self.multiplicity.adjust_p_values(np.array([remaining_p]))[0]
        max_fraction = 0.5 if adjusted_p > SIGNIFICANCE_LEVEL else _NEGLIGIBLE_FRACTION
        return _compute_log(remaining_p) > max_fraction * _compute_log(self.p)

    def is_additive(self, remaining_p: float) -> bool:
        """Return whether the interaction vanishes on a scale where it has `remaining_p`."""
        return remaining_p > _MIN_P_ON_ADDITIVE_SCALE and self.is_explained(remaining_p)


def _compute_log(p: float) -> float:
    return math.log(max(p, sys.float_info.min))
