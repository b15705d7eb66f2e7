"""Computation of the columns that `assess` adds."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.frames import mask_as_null
from credloci._utils.progress import progress_bar
from credloci._utils.types import Floats
from credloci.data.sites import Sites
from credloci.data.variant_sets import VariantSets
from credloci.epistasis.assessment.columns import can_reach_significance, compute_p_fwer
from credloci.epistasis.assessment.explanations.classification import compute_verdict_columns
from credloci.epistasis.assessment.explanations.statistics import ModelStatistics
from credloci.epistasis.assessment.interaction import InteractionTest
from credloci.epistasis.assessment.multiplicity import Multiplicity
from credloci.epistasis.assessment.posteriors import SubsetPosteriors, count_models_by_order
from credloci.epistasis.assessment.trait_regression import ModelTests
from credloci.epistasis.loci.coordinates import Coordinates
from credloci.epistasis.options import AssessmentOptions
from credloci.epistasis.result import ScanResult
from credloci.epistasis.verdicts import SIGNIFICANCE_LEVEL

# Removes the rounding error of a difference in centimorgans.
_DISTANCE_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class ModelAssessor:
    """Computes the p-values, posteriors and verdicts of the models in `hits`."""

    hits: ScanResult
    test: InteractionTest
    # The maximum evidence of each permutation.
    permutation_maxima: Floats
    multiplicity: Multiplicity
    options: AssessmentOptions

    def compute_columns(self, listed_models: VariantSets, evidence: Floats) -> list[pl.Series]:
        """Return columns with a row for each of `listed_models`, which index `hits._sites`."""
        models = listed_models.reindex(self.hits._snp_indices)
        posteriors = self._compute_subset_posteriors(models)
        distances = _compute_min_distances(listed_models, self.hits._sites)
        p_fwer = compute_p_fwer(evidence, self.permutation_maxima)

        is_tested = models.sizes > 1
        tests_by_scale, p_interaction = self._test_interactions(models)
        tests = tests_by_scale[self.test.null_model.scales[0].name]
        conservative_p_by_scale = {
            name: scale_tests.conservative_p for name, scale_tests in tests_by_scale.items()
        }
        statistics = ModelStatistics(
            models=models,
            posteriors=posteriors,
            distances=distances,
            p_fwer=p_fwer if can_reach_significance(len(self.permutation_maxima)) else None,
            p_interaction=p_interaction,
            multiplicity=self.multiplicity,
            conservative_p_by_scale=conservative_p_by_scale,
            adjusted_p_by_scale={
                name: self._adjust_p_values(p) for name, p in conservative_p_by_scale.items()
            },
        )

        # A shard's permutation maxima are partial, so its `p_fwer` is null until it is merged.
        has_p_fwer = len(self.permutation_maxima) > 0 and self.hits.shard is None
        snp_names = pl.Series("best_subset", self.test.data.snps, pl.String)
        return [
            pl.Series("beta", tests.beta, nan_to_null=True),
            pl.Series("se", tests.se, nan_to_null=True),
            mask_as_null(np.full(len(models), has_p_fwer), pl.Series("p_fwer", p_fwer)),
            mask_as_null(is_tested, pl.Series("p_interaction_raw", tests.p)),
            mask_as_null(is_tested, pl.Series("p_interaction", p_interaction)),
            mask_as_null(is_tested, pl.Series("df", tests.degrees_of_freedom.astype(np.int64))),
            pl.Series("posterior", posteriors.full_model),
            posteriors.best_subset.to_names(snp_names),
            mask_as_null(distances >= 0, pl.Series("distance", distances)),
            mask_as_null(is_tested, pl.Series("r2", posteriors.max_r2)),
            *compute_verdict_columns(self.hits, self.test, self.options, statistics),
        ]

    def _compute_subset_posteriors(self, models: VariantSets) -> SubsetPosteriors:
        test = self.test
        log_priors = [-math.log(count) for count in count_models_by_order(self.hits._search)]
        with progress_bar("Computing posteriors", test.progress) as on_progress:
            rows = _native.compute_subset_posteriors(
                test.data.packed_genotypes,
                test.cohort.native,
                models.to_lists(),
                log_priors,
                test.threads,
                on_progress,
            )
        return SubsetPosteriors.from_native(rows)

    def _test_interactions(self, models: VariantSets) -> tuple[dict[str, ModelTests], Floats]:
        """Return the tests on each scale, and the adjusted p-values of the best searched scale.

        Only the verdicts need a scale that was not searched, so it is tested only for the
        significant models. The others get p-values of 1.
        """
        scales = self.test.null_model.scales
        tests = {
            scale.name: self.test.test_scale(scale, models) for scale in scales if scale.is_searched
        }
        best_p = np.min([scale_tests.conservative_p for scale_tests in tests.values()], axis=0)
        p_interaction = np.where(models.sizes > 1, self._adjust_p_values(best_p), 1)
        significant_indices = np.flatnonzero(p_interaction <= SIGNIFICANCE_LEVEL)
        for scale in scales:
            if not scale.is_searched:
                significant_tests = self.test.test_scale(scale, models[significant_indices])
                tests[scale.name] = ModelTests.from_untested(len(models))
                tests[scale.name].assign(significant_indices, significant_tests)
        return tests, p_interaction

    def _adjust_p_values(self, p_values: Floats) -> Floats:
        return self.multiplicity.adjust_p_values(self.test.adjust_for_scales(p_values))


def _compute_min_distances(models: VariantSets, sites: Sites) -> NDArray[Any]:
    """Return each model's minimum distance between SNPs on one chromosome, or -1.

    The distances have the unit and the dtype of the positions.
    """
    coordinates = Coordinates.from_sites(sites)
    min_distances = np.full(len(models), -1.0)
    # Both have the shape (maximum order, models). The padding index -1 selects the appended code.
    chromosomes = np.append(coordinates.chromosome_codes, -1)[models.table.T]
    positions = coordinates.positions[models.table.T]
    for i, j in combinations(range(len(chromosomes)), 2):
        distances = np.abs(positions[i] - positions[j]).round(_DISTANCE_DECIMALS)
        is_same_chromosome = (chromosomes[i] == chromosomes[j]) & (chromosomes[i] >= 0)
        is_smaller = (min_distances < 0) | (distances < min_distances)
        min_distances = np.where(is_same_chromosome & is_smaller, distances, min_distances)
    return min_distances if sites.is_in_centimorgans else min_distances.astype(np.int64)
