"""The `verdict` and `explanation` columns."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from credloci._utils.progress import progress_bar
from credloci.epistasis import verdicts
from credloci.epistasis.assessment.explanations.ancestry import AncestryCheck
from credloci.epistasis.assessment.explanations.association import AssociationTest
from credloci.epistasis.assessment.explanations.components import AncestryComponents
from credloci.epistasis.assessment.explanations.effects import EffectCheck, classify_by_score
from credloci.epistasis.assessment.explanations.interactions import InteractionCheck
from credloci.epistasis.assessment.explanations.statistics import ModelStatistics
from credloci.epistasis.assessment.interaction import InteractionTest
from credloci.epistasis.options import AssessmentOptions
from credloci.epistasis.result import ScanResult
from credloci.epistasis.verdicts import SIGNIFICANCE_LEVEL


def compute_verdict_columns(
    hits: ScanResult, test: InteractionTest, options: AssessmentOptions, statistics: ModelStatistics
) -> list[pl.Series]:
    """Return the columns, with a row for each of `statistics.models`."""
    search, data, null_model = hits._search, test.data, test.null_model
    components = AncestryComponents(data, null_model)
    verdict = classify_by_score(statistics)
    explanation = np.full(len(verdict), None, object)
    is_significant = statistics.p_interaction <= SIGNIFICANCE_LEVEL

    effect_indices = np.flatnonzero(~is_significant & (verdict != verdicts.NOT_SIGNIFICANT))
    effect_check = EffectCheck(search, AssociationTest(test, components))
    results = effect_check.check_subsets(statistics.posteriors.best_subset[effect_indices])
    for index, result in zip(effect_indices, results, strict=True):
        if result is not None:
            verdict[index], explanation[index] = result

    if len(hit_indices := np.flatnonzero(is_significant)):
        ancestry_check = AncestryCheck(null_model, search.given, components)
        check = InteractionCheck(data, statistics, ancestry_check, test.threads)
        hit_verdicts = check.iter_verdicts(
            hit_indices, _find_close_models(hits, options, statistics)
        )
        with progress_bar("Checking hits", test.progress) as on_progress:
            for done_count, index in enumerate(hit_indices, 1):
                verdict[index], explanation[index] = next(hit_verdicts)
                if on_progress is not None:
                    on_progress(done_count, len(hit_indices))
    return [
        pl.Series("verdict", verdict.tolist(), pl.String),
        pl.Series("explanation", explanation.tolist(), pl.String),
    ]


def _find_close_models(
    hits: ScanResult, options: AssessmentOptions, statistics: ModelStatistics
) -> NDArray[np.bool_]:
    """Return which models have two SNPs that are near each other or in LD."""
    min_distance = options.resolve_min_distance(hits._sites.is_in_centimorgans)
    is_near = (statistics.distances >= 0) & (statistics.distances < min_distance)
    return np.asarray(is_near | (statistics.posteriors.max_r2 > options.max_r2))
