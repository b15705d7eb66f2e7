"""The scores and effect sizes of the models that a scan lists by interaction score."""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from credloci import _native
from credloci._utils.frames import take_rows
from credloci.data.variant_sets import VariantSets
from credloci.epistasis.assessment.effects import estimate_product_effects
from credloci.epistasis.cohort import Cohort
from credloci.epistasis.result import ScanResult


def complete_interactions(
    hits: ScanResult, order_results: list[_native.OrderResult], cohort: Cohort
) -> ScanResult:
    """Add the columns of `models`, `beta` and `se`. Drop the models that have no score."""
    search, frame = hits._search, hits.interactions
    genotypes = search.require_data().packed_genotypes
    models = _list_models(order_results)
    sample_counts = np.zeros(len(models), np.int64)
    scores, gains, penalties = np.zeros((3, len(models)))
    for order in np.unique(models.sizes).tolist():
        rows = np.flatnonzero(models.sizes == order)
        snps = models.table[rows, :order].astype(np.uint32).ravel()
        top_list, has_score = _native.compute_gains(
            genotypes, cohort.native, snps, order, search.request["threads"]
        )
        rows = rows[has_score]
        sample_counts[rows] = top_list["n"]
        scores[rows] = top_list["score"]
        gains[rows] = top_list["gain"]
        if search.size_prior:
            penalties[rows] = math.log(search.model_counts[order])

    beta, se = estimate_product_effects(search, models)
    columns = [
        frame["snps"],
        frame["order"],
        pl.Series("n", sample_counts),
        pl.Series("score", scores),
        pl.Series("evidence", scores - penalties),
        pl.Series("gain", gains),
        frame["interaction_score"],
        pl.Series("beta", beta, nan_to_null=True),
        pl.Series("se", se, nan_to_null=True),
    ]
    interactions = pl.DataFrame(columns)
    if not sample_counts.all():
        interactions = take_rows(interactions, np.flatnonzero(sample_counts))
    return replace(hits, interactions=interactions)


def _list_models(order_results: list[_native.OrderResult]) -> VariantSets:
    """Return the models in the order of the frame's rows.

    Looking up the frame's names would start polars' thread pool, which a fork server must not have.
    """
    top_lists = [result["by_interaction"] for result in order_results]
    scores = np.concatenate([top_list["interaction_score"] for top_list in top_lists])
    orders = [result["order"] for result in order_results]
    sizes = np.repeat(orders, [len(top_list["interaction_score"]) for top_list in top_lists])
    members = np.concatenate([top_list["snps"] for top_list in top_lists])
    return VariantSets.from_members(members, sizes)[np.argsort(-scores, kind="stable")]
