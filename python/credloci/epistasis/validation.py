"""Checks against searches in which null genotypes would get high scores."""

import math

import numpy as np

from credloci import _native
from credloci._utils.logging import format_count, format_truncated_list
from credloci.data.dataset import Dataset
from credloci.data.packing import count_genotypes, pack_genotypes
from credloci.epistasis.cohort import Cohort
from credloci.errors import InputError

_NULL_SNP_COUNT = 10
_NULL_ALLELE_FREQUENCY = 0.4
# Under the null hypothesis, a valid log Bayes factor exceeds this with probability below 1/20,000.
_MAX_NULL_EVIDENCE = 10
# If the mean stratum has more samples, the simulation under the null hypothesis is skipped.
_MAX_SMALL_STRATUM_SIZE = 1_000


def validate_and_filter_request(
    data: Dataset, cohort: Cohort, request: _native.SearchRequest
) -> tuple[_native.SearchRequest, list[str]]:
    """Reject strata that are too small and, under `mdr`, drop SNPs with a low call rate.

    Return the filtered request, and notes on what was dropped.
    """
    require_large_strata(cohort, request)
    if cohort.native.is_logarithmic:
        return request, []

    # Accuracy has no penalty for a small sample, so a null SNP with few calls would rank first.
    sample_indices = np.flatnonzero(cohort.native.strata >= 0)
    call_counts = count_genotypes(data.packed_genotypes, sample_indices)[:, :3].sum(axis=1)
    filtered_request = request.copy()
    dropped_snps: set[int] = set()
    for key in ("snps", "partners"):
        snps = np.array(request[key] or [], np.intp)
        if len(snps):
            has_low_call_rate = call_counts[snps] < np.median(call_counts[snps]) / 2
            filtered_request[key] = snps[~has_low_call_rate].tolist()
            dropped_snps.update(snps[has_low_call_rate].tolist())
    if not dropped_snps:
        return filtered_request, []
    note = (
        f"left out {format_count(len(dropped_snps), 'SNP')} with under half the median call count"
    )
    return filtered_request, [note]


def require_large_strata(cohort: Cohort, request: _native.SearchRequest) -> None:
    """Raise if random genotypes get decisive evidence at any order of `request`.

    The prior is divided among all strata. If they are very small, as matched pairs are, any SNP
    raises the score by splitting them into table rows of one sample.
    """
    if not _has_small_strata(cohort):
        return
    null_request: _native.SearchRequest = {
        **request,
        "snps": range(_NULL_SNP_COUNT),
        "partners": None,
        "top": 1,
        "threshold": None,
    }
    genotypes = _simulate_null_genotypes(cohort, _NULL_SNP_COUNT)
    for order_result in _native.scan(genotypes, cohort.native, null_request, None):
        evidence = order_result["by_score"]["score"][0] - math.log(order_result["searched"])
        _check_null_evidence(cohort, order_result["order"], evidence)


def require_large_strata_for_model(cohort: Cohort, order: int) -> None:
    """As `require_large_strata` for one model, without the cost of setting up a scan."""
    if _has_small_strata(cohort):
        genotypes = _simulate_null_genotypes(cohort, order)
        evidence = _native.score_model(genotypes, cohort.native, range(order))
        _check_null_evidence(cohort, order, evidence or 0)


def _has_small_strata(cohort: Cohort) -> bool:
    """Return whether a Bayesian score has several strata of a small mean size."""
    stratum_count = cohort.stratum_count
    return (
        cohort.native.is_bayesian
        and stratum_count != 1
        and cohort.sample_count <= _MAX_SMALL_STRATUM_SIZE * stratum_count
    )


def _simulate_null_genotypes(cohort: Cohort, snp_count: int) -> _native.Genotypes:
    shape = (len(cohort.native.strata), snp_count)
    return pack_genotypes(np.random.default_rng(0).binomial(2, _NULL_ALLELE_FREQUENCY, shape), [])


def _check_null_evidence(cohort: Cohort, order: int, evidence: float) -> None:
    if evidence > _MAX_NULL_EVIDENCE:
        raise InputError(
            f"`given` ({format_truncated_list(cohort.given)}) splits {cohort.sample_count:,} "
            f"samples into {cohort.stratum_count} strata, which are too small for order {order}: "
            f"random genotypes get an evidence of {evidence:.0f}; merge levels, or take fewer SNPs "
            "in a model"
        )
