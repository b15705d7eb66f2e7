"""The verdicts of models with no significant interaction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats
from credloci.data.variant_sets import VariantSets
from credloci.epistasis import verdicts
from credloci.epistasis.assessment.explanations.association import AssociationTest, detect_halving
from credloci.epistasis.assessment.explanations.statistics import ModelStatistics
from credloci.epistasis.assessment.posteriors import count_models_by_order
from credloci.epistasis.search import Search
from credloci.epistasis.verdicts import SIGNIFICANCE_LEVEL, Verdict


def classify_by_score(statistics: ModelStatistics) -> NDArray[np.object_]:
    """Return each model's verdict from its posteriors and `p_fwer` alone."""
    models, posteriors = statistics.models, statistics.posteriors
    is_full_model_best = posteriors.best_subset.sizes == models.sizes
    null_probability = posteriors.empty_model
    if statistics.p_fwer is not None:
        null_probability = np.where(is_full_model_best, statistics.p_fwer, null_probability)

    verdict = np.array([verdicts.PASSENGERS] * len(models), object)
    verdict[is_full_model_best] = verdicts.JOINT_EFFECT
    verdict[is_full_model_best & (models.sizes == 1)] = verdicts.MAIN_EFFECT
    verdict[~(null_probability <= SIGNIFICANCE_LEVEL)] = verdicts.NOT_SIGNIFICANT
    return verdict


@dataclass(frozen=True, eq=False)
class EffectCheck:
    """Requires an effect that a score shows to be significant in the adjusted association test."""

    search: Search
    association: AssociationTest

    def check_subsets(self, subsets: VariantSets) -> list[Verdict | None]:
        """Return the verdict that replaces the score's for each of `subsets`, or None."""
        if not len(subsets) or not self.association.has_confounder:
            return [None] * len(subsets)
        first_indices, inverse_indices = subsets.find_unique()
        unique_subsets = subsets[first_indices]
        results = self._check_tables(unique_subsets)

        # One SNP with a real effect makes the table of any set that holds it significant.
        is_passed = np.array([result is None for result in results])
        joint_indices = np.flatnonzero(is_passed & (unique_subsets.sizes > 1))
        joint_subsets = unique_subsets[joint_indices].to_lists()
        snps = sorted({snp for subset in joint_subsets for snp in subset})
        single_snps = VariantSets.from_lists([[snp] for snp in snps])
        result_by_snp = dict(zip(snps, self._check_members(single_snps), strict=True))
        for index, subset in zip(joint_indices, joint_subsets, strict=True):
            results[index] = next(filter(None, map(result_by_snp.get, subset)), None)
        return [results[index] for index in inverse_indices.tolist()]

    def _check_tables(self, subsets: VariantSets) -> list[Verdict | None]:
        association, test = self.association, self.association.test
        thresholds = self._compute_thresholds(subsets)
        p_values = association.test_adjusted(subsets)
        if self.search.given and (is_failed := p_values > thresholds).any():
            stratified_p = association.test_by_stratum(subsets[is_failed])
            p_values[is_failed] = np.minimum(p_values[is_failed], stratified_p)

        failed_indices = np.flatnonzero(p_values > thresholds)
        failed_subsets = subsets[failed_indices]
        confounded = self._detect_confounding(failed_subsets, p_values[failed_indices], max_p=1)
        # If a test fails only because samples lack a covariate, the score of them all stands.
        is_refuted = np.full(len(failed_indices), True)
        if len(test.null_model.samples) < test.cohort.sample_count:
            is_refuted = association.detect_dependence(failed_subsets)

        results: list[Verdict | None] = [None] * len(subsets)
        for index, verdict, is_nonsignificant in zip(
            failed_indices, confounded, is_refuted, strict=True
        ):
            results[index] = verdict or (
                Verdict(verdicts.NOT_SIGNIFICANT) if is_nonsignificant else None
            )
        return results

    def _check_members(self, snps: VariantSets) -> list[Verdict | None]:
        """Return a verdict for each SNP whose own effect is significant until it is adjusted."""
        if not len(snps):
            return []
        threshold = float(self._compute_thresholds(snps)[0])
        p_values = self.association.test_adjusted(snps)
        # A p-value of 0 is never halved.
        remaining_p = np.where(p_values > threshold, p_values, 0)
        return self._detect_confounding(snps, remaining_p, max_p=threshold)

    def _detect_confounding(
        self, subsets: VariantSets, remaining_p: Floats, max_p: float
    ) -> list[Verdict | None]:
        """Return a verdict where adjusting halves -log of a p-value that was at most `max_p`."""
        results: list[Verdict | None] = [None] * len(subsets)
        if not remaining_p.any():
            return results
        unadjusted_p = self.association.test_unadjusted(subsets)
        is_confounded = detect_halving(unadjusted_p, remaining_p) & (unadjusted_p <= max_p)
        if len(indices := np.flatnonzero(is_confounded)):
            names = self.association.name_confounders(subsets[indices], unadjusted_p[indices])
            for index, name in zip(indices, names, strict=True):
                results[index] = Verdict(verdicts.CONFOUNDED, name)
        return results

    def _compute_thresholds(self, subsets: VariantSets) -> Floats:
        """Return Bonferroni's thresholds, with the level shared equally among the orders."""
        model_counts = np.array(count_models_by_order(self.search), float)
        level = SIGNIFICANCE_LEVEL / len(self.search.model_counts)
        thresholds: Floats = level / model_counts[subsets.sizes]
        return thresholds
