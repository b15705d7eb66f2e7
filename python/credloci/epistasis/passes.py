"""A scan's passes over all models: one for the scores, and one for each set of residuals."""

from functools import partial

from credloci import _native
from credloci.epistasis.cohort import Cohort
from credloci.epistasis.jobs import ScanJob
from credloci.epistasis.null_model.model import NullModel, ScaleFit
from credloci.epistasis.options import ScanOptions
from credloci.epistasis.search import Search


def uses_null_model(search: Search) -> bool:
    return search.rank_by == "interaction" and max(search.request["orders"], default=0) > 1


def plan_passes(search: Search, cohort: Cohort) -> list[ScanJob]:
    """Return the jobs whose merged results are the lists of `search`. The first has the scores."""
    rankings: _native.RankingRequest = {
        "by_score": True,
        "by_gain": search.rank_by == "gain",
        "interaction": None,
    }
    if not uses_null_model(search):
        return [ScanJob(cohort.build_native, search.request, rankings)]

    # An invalid or oversized search fails before the null model is fitted.
    data = search.require_data()
    _native.validate_scan(data.packed_genotypes, cohort.native, search.request)
    null_model = search.null_model
    sample_count = len(data.samples)
    residual_jobs = []
    for scale in null_model.scales:
        if scale.is_scored_trait:
            adjusted_residuals = None
            if len(scale.main_effect_snps):
                adjusted_residuals = null_model.expand_to_dataset(scale.residuals, sample_count)
            rankings["interaction"] = {"inflation": 1, "adjusted_residuals": adjusted_residuals}
        elif scale.is_searched:
            residual_jobs.append(_build_residual_job(search, null_model, scale, sample_count))
    return [ScanJob(cohort.build_native, search.request, rankings), *residual_jobs]


def _build_residual_job(
    search: Search, null_model: NullModel, scale: ScaleFit, sample_count: int
) -> ScanJob:
    residuals = null_model.expand_to_dataset(scale.residuals, sample_count)
    # The strata are in the null model, and this pass computes no score.
    build_cohort = partial(_native.Cohort, residuals, None, ScanOptions.score, ScanOptions.alpha)
    orders = [order for order in search.request["orders"] if order > 1]
    rankings: _native.RankingRequest = {
        "by_score": False,
        "by_gain": False,
        "interaction": {"inflation": scale.inflation, "adjusted_residuals": None},
    }
    return ScanJob(build_cohort, {**search.request, "orders": orders}, rankings, scale.name)
