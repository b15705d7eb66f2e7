"""Tests of whether SNPs have any effect, with and without what the scan's scores ignore."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats
from credloci.data.variant_sets import VariantSets
from credloci.epistasis.assessment.explanations.components import AncestryComponents
from credloci.epistasis.assessment.explanations.working_model import WorkingModel, build_design
from credloci.epistasis.assessment.genotype_terms import GenotypeTerms, iter_model_genotypes
from credloci.epistasis.assessment.interaction import InteractionTest
from credloci.epistasis.null_model.relatedness.correlation import Correlation

# Components are adjusted for if one has this |z| with the trait; p is 0.01.
_MIN_COMPONENT_ABS_Z = 2.58
# Genotypes depend on the covariates if a test of that has a lower p-value.
_MAX_DEPENDENCE_P = 0.01


@dataclass(frozen=True, eq=False)
class AssociationTest:
    """Tests the genotype tables of sets of SNPs, on the samples of the null model."""

    test: InteractionTest
    components: AncestryComponents

    @property
    def has_confounder(self) -> bool:
        """Whether there is anything to adjust for that the scores ignore."""
        return (
            self.test.has_extra_covariates
            or self.test.null_model.loco is not None
            or self._correlation is not None
            or self._is_stratified
        )

    def test_adjusted(self, subsets: VariantSets) -> Floats:
        """Return the p-values given covariates, components, LOCO predictions and relatedness."""
        return self._test_with_components(self._with_correlation(self._correlation), subsets)

    def test_unadjusted(self, subsets: VariantSets) -> Floats:
        """Return the p-values given the strata alone."""
        return self._independent_test.without_covariates().test_association(subsets).p

    def test_by_stratum(self, subsets: VariantSets) -> Floats:
        """As `test_adjusted`, with a separate table in each stratum, as the scores have."""
        null_model = self.test.null_model
        levels = np.vstack([np.ones(len(null_model.samples)), self._strata.T])
        regressors = np.hstack([null_model.covariates, null_model.scales[0].genetic_scores])
        model = self._fit_trait(regressors).with_correlation(self._correlation)
        p_values = []
        for snps, terms in zip(subsets.to_lists(), self._iter_terms(subsets), strict=True):
            products = (terms.values[1:, None] * levels).reshape(-1, levels.shape[1])
            _, scores = self._get_components(snps)
            null_terms = np.vstack([scores, products[: (terms.null_count - 1) * len(levels)]])
            null_z = model.compute_scores(null_terms)
            z = model.compute_scores(np.vstack([scores, products]))[len(null_z) :]
            p_values.append(_compute_chi2_p(float(z @ z), len(z)))
        return np.array(p_values)

    def name_confounders(self, subsets: VariantSets, unadjusted_p: Floats) -> list[str]:
        """Return what accounts for most of the association of each of `subsets`."""
        null_model = self.test.null_model
        genetic_name = "the LOCO predictions" if self._correlation is None else "relatedness"
        is_genetic = np.full(len(subsets), False)
        if self._correlation is not None or null_model.loco is not None:
            covariate_p = self._test_with_components(self._independent_test, subsets)
            is_genetic = ~detect_halving(unadjusted_p, covariate_p)
        arguments = zip(is_genetic, subsets.to_lists(), self._iter_terms(subsets), strict=True)
        return [
            genetic_name if is_due_to_genome else self._name_covariate(snps, terms)
            for is_due_to_genome, snps, terms in arguments
        ]

    def detect_dependence(self, subsets: VariantSets) -> NDArray[np.bool_]:
        """Return which subsets' fitted effects depend on something that could confound them."""
        if self._correlation is not None or self.test.null_model.loco is not None:
            return np.full(len(subsets), True)
        model = self._unadjusted_model
        basis = model.compute_basis(
            np.vstack([self.test.null_model.covariates.T, self.components.scores])
        )
        p_values = []
        for terms in self._iter_terms(subsets):
            effect = model.fit_terms(terms.values[terms.null_count :])
            overlaps = basis @ effect
            r2 = float(overlaps @ overlaps / max(effect @ effect, np.finfo(float).tiny))
            p_values.append(_compute_chi2_p(len(effect) * r2, len(basis)))
        return np.array(p_values) <= _MAX_DEPENDENCE_P

    def _name_covariate(self, snps: list[int], terms: GenotypeTerms) -> str:
        """Return the covariate or component that carries most of the unadjusted effect."""
        null_model, model = self.test.null_model, self._unadjusted_model
        component_names, scores = self._get_components(snps)
        names = null_model.covariate_names + component_names
        columns = null_model.covariates.T[: len(null_model.covariate_names)]
        confounders = model.residualise_terms(np.vstack([columns, scores]))
        effect = model.fit_terms(terms.values[terms.null_count :])
        covariances = (confounders @ effect) * (confounders @ model.residuals)
        variances = np.vecdot(confounders, confounders).clip(min=np.finfo(float).eps)
        return names[int((covariances / variances).argmax())]

    def _test_with_components(self, test: InteractionTest, subsets: VariantSets) -> Floats:
        if not self._is_stratified:
            return test.test_association(subsets).p
        p_values = np.ones(len(subsets))
        for index, snps in enumerate(subsets.to_lists()):
            _, scores = self._get_components(snps)
            covariates = np.hstack([test.null_model.covariates, scores.T])
            null_model = replace(test.null_model, covariates=covariates)
            subset_test = replace(test, null_model=null_model, threads=1, progress=False)
            p_values[index] = subset_test.test_association(VariantSets.from_lists([snps])).p[0]
        return p_values

    def _get_components(self, snps: list[int]) -> tuple[list[str], Floats]:
        if self._is_stratified:
            return self.components.compute_scores_without(snps)
        return [], self.components.scores[:0]

    def _iter_terms(self, subsets: VariantSets) -> Iterator[GenotypeTerms]:
        samples = self.test.null_model.samples
        for genotypes in iter_model_genotypes(self.test.data, subsets, samples):
            yield GenotypeTerms.from_genotypes(genotypes, is_association_test=True)

    def _with_correlation(self, correlation: Correlation | None) -> InteractionTest:
        null_model = self.test.null_model
        scale = replace(null_model.scales[0], correlation=correlation)
        return replace(self.test, null_model=replace(null_model, scales=(scale,)))

    def _fit_trait(self, regressors: Floats) -> WorkingModel:
        null_model = self.test.null_model
        return WorkingModel.from_design(
            build_design(regressors), null_model.scales[0].trait, is_binary=null_model.is_binary
        )

    @property
    def _strata(self) -> Floats:
        null_model = self.test.null_model
        return null_model.covariates[:, len(null_model.covariate_names) :]

    @cached_property
    def _independent_test(self) -> InteractionTest:
        """The test with neither relatedness nor LOCO predictions."""
        test = self._with_correlation(None)
        return replace(test, null_model=replace(test.null_model, loco=None))

    @cached_property
    def _unadjusted_model(self) -> WorkingModel:
        return self._fit_trait(self._strata)

    @cached_property
    def _covariate_model(self) -> WorkingModel:
        return self._fit_trait(self.test.null_model.covariates)

    @cached_property
    def _correlation(self) -> Correlation | None:
        """That of residuals which, unlike the null model's, still hold the main effects."""
        if (kinship := self.test.null_model.kinship) is None:
            return None
        model = self._covariate_model
        correlation: Correlation = kinship.fit_correlation(model.residuals, model.basis.T)
        return correlation if correlation.heritability else None

    @cached_property
    def _is_stratified(self) -> bool:
        """Whether the trait depends on ancestry that the covariates lack."""
        if not len(scores := self.components.scores):
            return False
        z = self._covariate_model.compute_scores(scores)
        return bool((np.abs(z) > _MIN_COMPONENT_ABS_Z).any())


def detect_halving(p_values: Floats, remaining_p_values: Floats) -> NDArray[np.bool_]:
    """Return where -log `remaining_p_values` is less than half of -log `p_values`."""
    return remaining_p_values**2 > p_values


def _compute_chi2_p(statistic: float, degrees_of_freedom: int) -> float:
    from scipy import special

    return float(special.chdtrc(degrees_of_freedom, statistic)) if degrees_of_freedom else 1.0
