"""The values of the `verdict` column, and a summary of them in sentences."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, SupportsInt

import numpy as np
import polars as pl

from credloci._utils.frames import flatten_lists
from credloci._utils.logging import format_count
from credloci._utils.types import Indices
from credloci.epistasis.loci.coordinates import format_located_model
from credloci.output.display import format_first_names, format_model_name, format_p_value

SIGNIFICANCE_LEVEL = 0.05
# If every interaction has a lower posterior, the summary recommends replication.
_MIN_SUPPORTING_POSTERIOR = 0.5

INTERACTION = "interaction"
NEARBY_VARIANT = "nearby variant"
ANCESTRY = "ancestry"
CLOSE_SNPS = "close SNPs"
SCALE_DEPENDENT = "depends on scale"
MAIN_EFFECT = "main effect"
JOINT_EFFECT = "joint effect"
PASSENGERS = "passengers"
CONFOUNDED = "confounded"
NOT_SIGNIFICANT = "may be chance"

# The explanations of `SCALE_DEPENDENT` that name the one scale that has the interaction. The
# others name a scale that lacks it.
RANKS_ONLY = "ranks only"
VALUES_ONLY = "values only"

# The summary lists the verdicts in this order.
DESCRIPTIONS = {
    INTERACTION: (
        f"p_interaction is at most {SIGNIFICANCE_LEVEL}, and no nearby variant, covariate or "
        "change of scale explains that."
    ),
    SCALE_DEPENDENT: "An interaction on one scale of the trait or the risk, but not on another.",
    NEARBY_VARIANT: "The test is passed, but the SNPs tag a variant whose own effect explains it.",
    ANCESTRY: (
        "The test is passed, but ancestry explains it, or a SNP's effect varies with a covariate."
    ),
    CLOSE_SNPS: (
        "The test is passed, but SNPs that are close or in LD could be tagging one variant."
    ),
    MAIN_EFFECT: "One SNP with an effect of its own.",
    JOINT_EFFECT: "All of the SNPs seem to matter, but no interaction of them all is shown.",
    PASSENGERS: "Fewer of the SNPs explain the trait better; the others ride along.",
    CONFOUNDED: "The score is high, but a covariate, ancestry or relatedness explains it.",
    NOT_SIGNIFICANT: "A search of this size could find as much in noise.",
}

_SUMMARY_TEMPLATES = {
    NEARBY_VARIANT: (
        "The test is passed by {models}, but the effect of a nearby variant explains that: {names}."
    ),
    ANCESTRY: "The test is passed by {models}, but ancestry or a covariate explains that: {names}.",
    CLOSE_SNPS: (
        "The test is passed by {models}, but close SNPs can be tagging one variant that is not "
        "in the data."
    ),
    JOINT_EFFECT: "The SNPs matter jointly in {models}.",
    CONFOUNDED: "Adjusting for {names} removes the effect of {models}.",
}
_SCALE_CLAUSES = {
    RANKS_ONLY: "it holds on the trait's ranks, and not on its values",
    VALUES_ONLY: "it holds on the trait's values, and is not significant on its ranks",
}


class Verdict(NamedTuple):
    """The values of the columns `verdict` and `explanation`."""

    name: str
    explanation: str | None = None


def summarise_verdicts(models: pl.DataFrame, has_searched_interactions: bool) -> Iterator[str]:
    """Yield sentences on `models`, as `select_findings` returns them."""
    rows_by_verdict = {
        verdict: np.flatnonzero(models["verdict"] == verdict) for verdict in DESCRIPTIONS
    }
    has_significant_test = any(
        len(rows_by_verdict[verdict])
        for verdict in (INTERACTION, SCALE_DEPENDENT, NEARBY_VARIANT, ANCESTRY, CLOSE_SNPS)
    )
    if has_searched_interactions and not has_significant_test:
        yield "No interaction is shown, once the size of the search is allowed for."

    for verdict, row_indices in rows_by_verdict.items():
        if not len(row_indices) or verdict == NOT_SIGNIFICANT:
            continue
        if verdict == INTERACTION:
            yield from _summarise_interactions(models, row_indices)
        elif verdict == SCALE_DEPENDENT:
            yield from _summarise_scale_dependence(models, row_indices)
        else:
            yield _summarise_verdict(models, verdict, row_indices)

    if not models.height:
        yield "No model was kept."
    elif len(rows_by_verdict[NOT_SIGNIFICANT]) == models.height:
        p_fwer = models["p_fwer"][0]
        p_text = "" if p_fwer is None else f" (permutation p {format_p_value(p_fwer)})"
        name = _format_model(models, 0)
        yield f"Nothing stands out from noise: even the best model, {name}, may be chance{p_text}."


def _summarise_interactions(models: pl.DataFrame, row_indices: Indices) -> Iterator[str]:
    yield f"An interaction is shown for {_format_hits(models, row_indices)}."
    if (models["posterior"].to_numpy()[row_indices] < _MIN_SUPPORTING_POSTERIOR).all():
        yield "That rests on the test alone: the posterior is low, so replicate it."


def _summarise_scale_dependence(models: pl.DataFrame, row_indices: Indices) -> Iterator[str]:
    """Yield a sentence for each explanation, the one with the most significant model first."""
    row_indices = _sort_by_p_interaction(models, row_indices)
    explanations = _get_explanations(models, row_indices, RANKS_ONLY)
    for explanation in dict.fromkeys(explanations):
        subject = _format_hits(models, row_indices[np.array(explanations) == explanation])
        clause = _SCALE_CLAUSES.get(explanation, f"the effects are {explanation}")
        yield f"An interaction that depends on the scale is shown for {subject}: {clause}."


def _summarise_verdict(models: pl.DataFrame, verdict: str, row_indices: Indices) -> str:
    if verdict == MAIN_EFFECT:
        snps, _ = flatten_lists(models["snps"].gather(row_indices))
        return f"An effect of its own is shown for {format_first_names(snps.to_list())}."
    if verdict == PASSENGERS:
        subset_counts = Counter(map(tuple, models["best_subset"].gather(row_indices).to_list()))
        names = [format_model_name(subset) for subset, _ in subset_counts.most_common()]
        return (
            f"In {format_count(len(row_indices), 'model')}, passengers merely ride along with "
            f"{format_first_names(names)}."
        )
    if verdict in (NEARBY_VARIANT, ANCESTRY, CLOSE_SNPS):
        row_indices = _sort_by_p_interaction(models, row_indices)
    subject = _format_model(models, row_indices[0])
    if len(row_indices) > 1:
        subject += f" and {_count_others(models, row_indices)}"
    explanations = _get_explanations(models, row_indices, "the covariates")
    names = list(dict.fromkeys(name for text in explanations for name in text.split(", ")))
    return _SUMMARY_TEMPLATES[verdict].format(models=subject, names=format_first_names(names))


def _get_explanations(models: pl.DataFrame, row_indices: Indices, default: str) -> list[str]:
    """`default` is for a null, and for a result of format version 1, which lacks the column."""
    if "explanation" not in models:
        return [default] * len(row_indices)
    return [text or default for text in models["explanation"].gather(row_indices)]


def _sort_by_p_interaction(models: pl.DataFrame, row_indices: Indices) -> Indices:
    p_values = models["p_interaction"].to_numpy().take(row_indices)
    order = np.argsort(p_values, kind="stable")
    sorted_indices: Indices = row_indices.take(order)
    return sorted_indices


def _format_hits(models: pl.DataFrame, row_indices: Indices) -> str:
    """Name the most significant model with its p-value, and count the others."""
    best_index = int(_sort_by_p_interaction(models, row_indices)[0])
    p_text = format_p_value(models["p_interaction"][best_index])
    subject = f"{_format_model(models, best_index)} (adjusted p {p_text})"
    if len(row_indices) > 1:
        subject += f", and {_count_others(models, row_indices)}"
    return subject


def _count_others(models: pl.DataFrame, row_indices: Indices) -> str:
    """Count all but one of the rows. One with several SNPs stands for a group of models."""
    orders = models["order"].to_numpy()[row_indices]
    if (orders == 1).any():
        return format_count(len(orders) - 1, "other model")
    noun = "other pair" if (orders == 2).all() else "other set"
    return f"{format_count(len(orders) - 1, noun)} of loci"


def _format_model(models: pl.DataFrame, row_index: SupportsInt) -> str:
    return format_located_model(models.row(int(row_index), named=True))
