"""Greedy beam search, for orders at which an exhaustive scan is infeasible."""

import math
from dataclasses import replace
from numbers import Integral
from os import PathLike
from typing import Any

from credloci import _native
from credloci._utils.logging import log_notes
from credloci._utils.progress import progress_bar
from credloci._utils.validation import Names, validate_positive_int
from credloci.data.dataset import Dataset, require_dataset
from credloci.data.phenotype.quantitative import Trait
from credloci.epistasis.options import DEFAULT_BEAM_MAX_ORDER, DEFAULT_TOP, ScanOptions
from credloci.epistasis.preparation import PreparedSearch, prepare_search
from credloci.epistasis.result import ScanResult
from credloci.epistasis.search import Search
from credloci.epistasis.search_space import SearchSpace

_NOT_EXHAUSTIVE_NOTE = "a beam search is not exhaustive, so better models may exist"


def beam_search(
    data: Dataset,
    max_order: int = DEFAULT_BEAM_MAX_ORDER,
    score: str = ScanOptions.score,
    alpha: float = ScanOptions.alpha,
    top: int = DEFAULT_TOP,
    given: Names = ScanOptions.given,
    size_prior: bool = ScanOptions.size_prior,
    threads: int | None = ScanOptions.threads,
    *,
    starts: int | Names | None = None,
    snps: Names | None = ScanOptions.snps,
    covariates: Names | None = ScanOptions.covariates,
    quantitative: str | None = ScanOptions.quantitative,
    sex_chromosomes: bool = ScanOptions.sex_chromosomes,
    kinship: Any = ScanOptions.kinship,
    loco: str | PathLike[str] | None = ScanOptions.loco,
    backend: str | None = ScanOptions.backend,
    progress: bool | None = None,
) -> ScanResult:
    """Grow a model greedily from each SNP, and rank the models at which these beams end.

    A beam adds the SNP that most raises its score until none does (forward selection), and then
    removes SNPs while that raises it (backward elimination). It cannot be relied on to find three
    or more SNPs of which no pair has an effect.

    Args:
        data: Genotypes with a case-control phenotype or a quantitative trait.
        max_order: The maximum number of SNPs in a model, up to 6.
        score: As for `scan`.
        alpha: As for `scan`.
        top: The number of models of each order to keep in each list.
        given: As for `scan`.
        size_prior: As for `scan`. The penalty counts all the models of an order, scored or not.
        threads: As for `scan`.
        starts: The names of the SNPs to start from, or a number of top-scoring single SNPs. By
            default, all SNPs.
        snps: As for `scan`.
        covariates: As for `scan`.
        quantitative: As for `scan`.
        sex_chromosomes: As for `scan`.
        kinship: As for `scan`, for the tests of `assess`.
        loco: As for `scan`, for the tests of `assess`.
        backend: As for `scan`.
        progress: As for `scan`.

    Returns:
        The final models of the beams, with `exhaustive` false.

    Raises:
        InputError: An argument is invalid, the phenotype does not suit the score, or the strata of
            `given` are too small.
        TooLargeError: The search or the number of strata exceeds a size limit.

    >>> import credloci as cl
    >>> hits = cl.beam_search(cl.example_cohort(), starts=["left"])
    >>> hits.models["snps"][0].to_list(), hits.exhaustive
    (['strong', 'left', 'right'], False)
    """
    require_dataset(data)
    max_order = validate_positive_int("max_order", max_order)
    options = ScanOptions.from_arguments(
        score=score,
        alpha=alpha,
        # Unlike `scan`, this function does not accept None.
        top=validate_positive_int("top", top),
        given=given,
        size_prior=size_prior,
        threads=threads,
        snps=snps,
        covariates=covariates,
        quantitative=quantitative,
        sex_chromosomes=sex_chromosomes,
        rank_by="gain",
        kinship=kinship,
        loco=loco,
        backend=backend,
    )
    prepared = _prepare_beam_search(data, options, max_order)
    # This reads the files of `kinship` and `loco`, so that a wrong path does not cost a search.
    search = Search.from_prepared(prepared)
    notes = log_notes([*prepared.notes, _NOT_EXHAUSTIVE_NOTE])
    start_indices = _select_start_snps(prepared, starts)
    request = prepared.request
    with progress_bar("Searching", progress) as on_progress:
        order_results = _native.beam_search(
            data.packed_genotypes, prepared.cohort.native, start_indices, request, on_progress
        )
    orders = range(1, max(request["orders"]) + 1)
    model_counts = {order: math.comb(len(request["snps"]), order) for order in orders}
    search = search.with_model_counts(model_counts)
    return ScanResult._from_native(order_results, search, notes, exhaustive=False)


def _prepare_beam_search(data: Dataset, options: ScanOptions, max_order: int) -> PreparedSearch:
    """Prepare a search whose only order is `max_order`, clamped to the number of SNPs."""
    trait = Trait.from_arguments(data, options.quantitative, options.covariates)
    space = SearchSpace.from_options(data, options, trait)
    max_order = min(max_order, max(len(space.snps), 1))
    prepared = prepare_search(data, replace(options, orders=(max_order,)), space, trait)
    # The call-rate filter may have dropped SNPs.
    max_order = min(max_order, max(len(prepared.request["snps"]), 1))
    return replace(prepared, request={**prepared.request, "orders": [max_order]})


def _select_start_snps(prepared: PreparedSearch, starts: int | Names | None) -> list[int]:
    if starts is None:
        return list(prepared.request["snps"])
    if isinstance(starts, Integral | int):
        start_count = validate_positive_int("starts", starts)
        top_snps = prepared.rank_single_snps(prepared.cohort, start_count)
        return list(top_snps["snps"].tolist())
    return list(prepared.data.get_snp_indices("starts", starts))
