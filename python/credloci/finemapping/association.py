"""Fine-mapping from individual-level genotypes and a trait."""

from dataclasses import replace
from typing import Any

import numpy as np

from credloci._utils.logging import format_count
from credloci._utils.types import Floats
from credloci._utils.validation import Names
from credloci.data.call_checks import check_missing_calls
from credloci.data.dataset import Dataset, require_dataset
from credloci.data.phenotype.quantitative import (
    Trait,
    describe_reinterpretation,
    reinterpret_as_quantitative,
)
from credloci.data.regression import Regression
from credloci.errors import InputError
from credloci.finemapping.fitting import fit_statistics
from credloci.finemapping.options import FinemapOptions
from credloci.finemapping.result import FinemapResult
from credloci.ld.compute import compute_correlations
from credloci.ld.matrix import LdMatrix
from credloci.sumstats.statistics import SummaryStatistics

# A public value of the column `excluded`.
_MONOMORPHIC = "does not vary"
# The approximate z² from which a variant can form a credible set.
_MIN_SIGNAL_CHI_SQUARE = 20


def finemap_genotypes(
    data: Dataset,
    covariates: Names | None = FinemapOptions.covariates,
    *,
    quantitative: str | None = None,
    **settings: Any,
) -> FinemapResult:
    """Fine-map all SNPs of a data set against its phenotype, with in-sample z-scores and LD.

    z is the t statistic of a linear regression for a quantitative trait, and the score statistic
    of a logistic regression for a case-control trait.

    Args:
        data: The genotypes of one locus, with a phenotype.
        covariates: The attributes to adjust for. By default, `data.covariates`.
        quantitative: "values" or "ranks" declares the phenotype a quantity, even if it is 0, 1 and
            2. "ranks" rank-normalises it as `scan` does. By default, its values are used.
        **settings: The other keywords of `finemap`, except `n`.

    Returns:
        As for `finemap`, with a row of `variants` for each SNP of `data`.

    Raises:
        InputError: If `data` has no phenotype or too few samples, a covariate is unusable, `n` is
            given, or a setting is invalid.
        TooLargeError: As for `finemap`.

    >>> import credloci as cl
    >>> data = cl.simulate(cl.PenetranceModel([0.1, 0.2, 0.4], maf=0.3, snps="causal")).data
    >>> cl.finemap_genotypes(data).credible_sets["variants"].to_list()
    [['causal']]
    """
    require_dataset(data)
    if settings.get("n") is not None:
        raise InputError("the genotypes give the sample size, so leave out `n` (--n)")
    # `covariates` is not an option of the fit, because z and the LD are already adjusted for them.
    options = FinemapOptions(**settings)
    data, trait, trait_notes = _prepare_trait(data, quantitative, covariates)
    call_notes = check_missing_calls(data)
    regression = Regression.from_dataset(data, covariates, trait)
    sample_count = len(regression.samples)
    correlations = compute_correlations(
        data, np.arange(len(data.snps)), regression, options.threads, options.progress
    )

    r = correlations.trait_correlations
    notes = list(dict.fromkeys(trait_notes + regression.notes + call_notes))
    if data.phenotype is None:
        trait_kind = "quantitative"
        n = sample_count - len(regression.basis) + 1
        z = r * np.sqrt((n - 2) / np.maximum(1 - r**2, 1e-4))
        options = replace(options, n=n)
    else:
        trait_kind = "case-control"
        score_z = r * np.linalg.norm(np.asarray(regression.residuals))
        case_fraction = trait[regression.samples].mean()
        max_abs_z = _compute_max_abs_z(
            score_z, 2 * sample_count, correlations.frequencies, case_fraction
        )
        z = score_z.clip(-max_abs_z, max_abs_z)
        if clipped_count := int((np.abs(score_z) > max_abs_z).sum()):
            notes.append(
                f"shrank the z of {format_count(clipped_count, 'variant')} too rare to support it"
            )

    trait_label = f"{trait_kind} trait"
    if data.phenotype_column.column:
        trait_label += f" {data.phenotype_column.column!r}"
    statistics = SummaryStatistics(
        z,
        data.variant_sites,
        has_names=True,
        notes=(f"tested the {trait_label} in {format_count(sample_count, 'sample')}", *notes),
        excluded=dict.fromkeys(np.flatnonzero(np.isnan(r)).tolist(), _MONOMORPHIC),
        is_harmonised=True,
    )
    return fit_statistics(statistics, LdMatrix(correlations.matrix), options)


def _prepare_trait(
    data: Dataset, scale: str | None, covariates: Names | None
) -> tuple[Dataset, Floats, list[str]]:
    """Return the data set with its phenotype on `scale`, the values to test, and notes."""
    if scale is None:
        return data, data.phenotype_column.numbers, []
    trait = Trait.from_arguments(data, scale, covariates)
    notes = describe_reinterpretation(data, scale)
    data = reinterpret_as_quantitative(data, scale)
    values, trait_notes = trait.prepare(data, np.zeros(len(data.samples), np.int64))
    return data, values, notes + trait_notes


def _compute_max_abs_z(
    z: Floats, allele_count: int, frequencies: Floats, case_fraction: float
) -> Floats:
    """Bound each score statistic by the binomial deviance of its minor allele's split.

    A few copies of an allele that happen to fall in the smaller class give an inflated score
    statistic, but a small likelihood ratio. The bound is relaxed for a strong signal, whose z
    must stay linear in the LD.
    """
    minor_counts = allele_count * np.minimum(frequencies, 1 - frequencies)
    minor_z = np.where(frequencies <= 0.5, z, -z)
    excess_in_cases = minor_z * np.sqrt(minor_counts * case_fraction * (1 - case_fraction))
    case_counts = np.clip(minor_counts * case_fraction + excess_in_cases, 0, minor_counts)
    control_counts = minor_counts - case_counts
    case_term = _compute_deviance_term(case_counts, minor_counts * case_fraction)
    control_term = _compute_deviance_term(control_counts, minor_counts * (1 - case_fraction))
    deviance = 2 * (case_term + control_term)
    relaxation = 2 * np.maximum(deviance - _MIN_SIGNAL_CHI_SQUARE, 0)
    return np.asarray(np.sqrt(deviance + 2 + relaxation))


def _compute_deviance_term(observed: Floats, expected: Floats) -> Floats:
    with np.errstate(all="ignore"):
        ratios = observed / expected
        log_ratios: Floats = np.log(ratios)
        terms = observed * log_ratios
        return np.nan_to_num(terms)
