"""Assembling the null model: its samples, its covariates, its scales and its notes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from credloci import _native
from credloci._utils.logging import format_count, format_truncated_list
from credloci._utils.types import Floats, Indices
from credloci.data.dataset import Dataset
from credloci.data.phenotype.quantitative import Trait
from credloci.data.regression import Design, centre_and_scale
from credloci.epistasis.cohort import Cohort
from credloci.epistasis.null_model.genotypes import SearchedGenotypes
from credloci.epistasis.null_model.inputs import NullModelInputs
from credloci.epistasis.null_model.loco import LocoPredictions
from credloci.epistasis.null_model.model import NullModel, ScaleFit
from credloci.epistasis.null_model.relatedness.resolution import resolve_kinship
from credloci.epistasis.null_model.scales import ScaleFitter
from credloci.errors import InputError

_MAX_LISTED_SNP_COUNT = 3
# Main effects that leave this much of the variance lower a statistic too little to cost a
# significant model its rank, so their residuals only cap the scores and need no pass of their own.
_MIN_SHARED_VARIANCE = 0.9


def fit_null_model(
    data: Dataset,
    cohort: Cohort,
    trait: Trait,
    *,
    covariates: Sequence[str],
    inputs: NullModelInputs,
    request: _native.SearchRequest,
) -> NullModel:
    """Fit the null model of the search `request`, whose scores are of `trait` in `cohort`."""
    inputs.require_data()
    design = cohort.build_test_design(data, covariates)
    notes = [note for note in design.notes if note not in cohort.notes]
    if inputs.loco is not None:
        design, exclusion_notes = _restrict_to_predicted(design, inputs.loco)
        notes += inputs.loco.notes + exclusion_notes
    has_loco = inputs.loco is not None
    design, kinship, kinship_notes = resolve_kinship(
        data, design, inputs.kinship_option, request["threads"], cohort.trait_values, has_loco
    )
    samples = design.samples
    loco = None if inputs.loco is None else inputs.loco.take(samples)
    values = data.phenotype_column.numbers[samples]
    if np.ptp(values) == 0:
        raise InputError(
            f"the trait does not vary among the {format_count(len(samples), 'sample')} with every "
            "covariate" + ("" if loco is None else " and a LOCO prediction")
        )
    columns, covariate_names = _standardise_covariates(design)
    fitter = ScaleFitter(
        genotypes=SearchedGenotypes(
            packed=data.packed_genotypes,
            samples=samples,
            snps=_list_searched_snps(request),
            threads=request["threads"],
        ),
        is_binary=cohort.trait_values is None,
        covariates=columns,
        kinship=kinship,
        predictions=_standardise_predictions(loco, len(samples)),
    )

    if cohort.trait_values is None:
        first = fitter.fit_scale("status", values)
    elif trait.scale == "ranks":
        first = fitter.fit_scale("ranks", cohort.trait_values[samples])
    else:
        first = fitter.fit_scale("values", values)
    has_scored_design = len(samples) == cohort.sample_count and (
        not covariate_names if fitter.is_binary else tuple(covariates) == trait.covariates
    )
    if has_scored_design and loco is None and first.correlation is None:
        first = _reuse_scored_trait(first, cohort, samples)
    scales = [first]
    if trait.scale == "ranks":
        scales.append(fitter.fit_second_scale(values, first))

    model = NullModel(
        samples=samples,
        is_binary=fitter.is_binary,
        covariates=columns,
        covariate_names=covariate_names,
        kinship=kinship,
        loco=loco,
        scales=tuple(scales),
        notes=[],
    )
    return replace(model, notes=notes + kinship_notes + _describe_model(model, data))


def _list_searched_snps(request: _native.SearchRequest) -> Indices:
    snps = np.array(request["snps"], np.intp)
    partners = request["partners"]
    return snps if partners is None else np.union1d(snps, np.array(partners, np.intp))


def _restrict_to_predicted(design: Design, loco: LocoPredictions) -> tuple[Design, list[str]]:
    """Drop the samples that have no prediction, and return a note if there are any."""
    is_predicted = ~np.isnan(loco.whole_genome[design.samples])
    if not is_predicted.any():
        raise InputError(f"{loco.source} has no prediction for any sample that has the trait")
    design = design.filter_samples(is_predicted)
    if is_predicted.all():
        return design, []
    excluded = format_count(int((~is_predicted).sum()), "sample")
    return design, [f"the null model left out {excluded} with no prediction in {loco.source.name}"]


def _standardise_covariates(design: Design) -> tuple[Floats, list[str]]:
    """Return the columns that vary, and the names of those that are not stratum indicators."""
    is_varying = np.ptp(design.columns, axis=0) > 0
    names = [name for index, name in enumerate(design.column_names) if is_varying[index]]
    columns = design.standardise_columns()
    columns[:, len(names) :] = columns[:, len(names) :] > 0
    return columns, names


def _standardise_predictions(loco: LocoPredictions | None, sample_count: int) -> Floats:
    if loco is None:
        return np.zeros((sample_count, 0))
    if np.ptp(loco.whole_genome) == 0:
        raise InputError(f"{loco.source} has the same prediction for every sample")
    centred = centre_and_scale(loco.whole_genome)
    return np.asarray(centred / centred.std())[:, None]


def _reuse_scored_trait(fit: ScaleFit, cohort: Cohort, samples: Indices) -> ScaleFit:
    """Mark a fit with no other terms than the scores have, if it needs no search of its own."""
    if cohort.trait_values is None:
        return replace(fit, is_scored_trait=True)
    scored_trait = cohort.trait_values[samples]
    if not len(fit.main_effect_snps):
        return replace(fit, residuals=scored_trait, is_scored_trait=True)
    shared_variance = np.corrcoef(scored_trait, fit.residuals)[0, 1] ** 2
    return replace(fit, is_scored_trait=bool(shared_variance >= _MIN_SHARED_VARIANCE))


def _describe_model(model: NullModel, data: Dataset) -> list[str]:
    first, *others = model.scales
    terms = []
    if model.covariate_names:
        terms.append(format_count(len(set(model.covariate_names)), "covariate"))
    if snps := [data.snps[index] for index in first.main_effect_snps]:
        names = format_truncated_list(snps, _MAX_LISTED_SNP_COUNT)
        terms.append(f"{format_count(len(snps), 'main effect')} ({names})")
    if model.loco is not None:
        terms.append(f"the predictions in {model.loco.source.name}")
    if first.correlation is not None:
        terms.append(f"relatedness ({first.correlation.heritability:.0%} of the residual variance)")
    notes = []
    if terms:
        listed = f"{', '.join(terms[:-1])} and {terms[-1]}" if terms[1:] else terms[0]
        notes.append(f"the null model of the interactions has {listed}")
    if any(scale.is_searched for scale in others):
        notes.append(
            "the trait's values differ from the normal scores of its ranks, so both are tested"
        )
    return notes
