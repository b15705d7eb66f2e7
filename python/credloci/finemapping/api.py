"""Fine-mapping one locus, and the Bayes factor of one configuration."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl
from numpy.typing import ArrayLike

from credloci import _native
from credloci._utils.validation import Names
from credloci.data.dataset import Dataset
from credloci.errors import InputError
from credloci.finemapping.fitting import fit_statistics
from credloci.finemapping.inputs import Locus, Variants
from credloci.finemapping.options import FinemapOptions
from credloci.finemapping.result import FinemapResult
from credloci.sumstats.statistics import SummaryStatistics


def finemap(
    z: ArrayLike | pl.DataFrame | SummaryStatistics,
    ld: ArrayLike | Dataset,
    n: float | None = FinemapOptions.n,
    prior_variance: ArrayLike | None = FinemapOptions.prior_variance,
    max_causal: int = FinemapOptions.max_causal,
    n_causal: int | None = FinemapOptions.n_causal,
    prior_weights: ArrayLike | Mapping[str, float] | None = FinemapOptions.prior_weights,
    method: str = FinemapOptions.method,
    check_ld: bool = FinemapOptions.check_ld,
    seed: int = FinemapOptions.seed,
    threads: int | None = FinemapOptions.threads,
    *,
    variants: Iterable[str] | None = FinemapOptions.variants,
    covariates: Names | None = FinemapOptions.covariates,
    same_strand: bool = FinemapOptions.same_strand,
    prior_sizes: ArrayLike | Mapping[int, float] | None = FinemapOptions.prior_sizes,
    prior_configurations: Mapping[Any, float] | None = FinemapOptions.prior_configurations,
    max_abs_r: float | None = FinemapOptions.max_abs_r,
    coverage: float = FinemapOptions.coverage,
    min_abs_r: float = FinemapOptions.min_abs_r,
    top: int = FinemapOptions.top,
    tolerance: float | None = FinemapOptions.tolerance,
    backend: str | None = FinemapOptions.backend,
    progress: bool | None = FinemapOptions.progress,
) -> FinemapResult:
    """Compute the posterior over configurations of causal variants, from z-scores and LD.

    Args:
        z: The z-scores of m variants: an array of shape (m,), a dict or series by name, or a frame
            from `read_sumstats`. NaN is missing.
        ld: The variants' signed correlations r, as a square array or from `read_ld`; or a
            `Dataset` to compute them from. Variants and alleles are harmonised if both inputs have
            them. Otherwise its shape must be (m, m), in the order of `z`.
        n: The study's sample size. With it, z is adjusted for the variance that it explains,
            and effects are in standard deviations of the trait. By default, the median of the
            frame's sample sizes, if it has any.
        prior_variance: W, the prior variance of a causal effect on the scale of z, or several
            values to average over. By default the largest z², or 25 if that is larger.
        max_causal: The maximum number of causal variants. Each variant is causal with prior
            probability 1/m.
        n_causal: The exact number of causal variants, instead of `max_causal`.
        prior_weights: A factor on each variant's prior odds, in order or by name. Weights whose
            sum is at most 1 are treated as probabilities, and are scaled to a mean of 1. By
            default, the frame's column `prior_weight`, if it has one.
        method: "exact" (enumeration), "sampled" (MCMC), or "auto", which is exact if that is fast.
        check_ld: Whether to exclude variants whose z contradicts the LD, model a reference panel's
            noise, and reject a locus-wide mismatch of z and LD.
        seed: The sampler's random seed.
        threads: The number of threads. By default, every core that the process may use.
        variants: The variants' names. By default those of `z` or `ld`, or snp0, snp1 and so on.
        covariates: If `ld` is a `Dataset`, the attributes that the study adjusted for, which are
            regressed out of the genotypes. By default, those of its covariate file.
        same_strand: Whether both inputs are known to report alleles on the same strand, so that
            palindromic (A/T and C/G) variants need no further evidence.
        prior_sizes: The prior of 0, 1, 2 ... causal variants, as a list or a dict by size, instead
            of `max_causal`.
        prior_configurations: The only configurations to consider, as a dict from tuples of names
            or 0-based indices to their priors.
        max_abs_r: Two variants whose |r| is above this are never causal together.
        coverage: The posterior probability that a signal's credible set must reach.
        min_abs_r: The minimum |r| between any two variants of a credible set (its purity).
        top: The number of most probable configurations to keep.
        tolerance: Sample until no PIP's standard error is above this.
        backend: One of `credloci.backends()`. By default $CREDLOCI_BACKEND, or the fastest.
        progress: Whether to show a progress bar. By default, only in a terminal or a notebook.

    Returns:
        Each variant's posterior inclusion probability (PIP) and effect, a credible set for each
        signal, and the `top` configurations.

    Raises:
        InputError: If an argument is invalid, `z` and `ld` do not correspond, or every variant is
            excluded.
        TooLargeError: If the number of variants, the number of causal variants or `top` is past
            its limit, or "exact" would have too many configurations to enumerate.

    >>> import credloci as cl
    >>> fit = cl.finemap([7.5, 5.1, 0.3], [[1, 0.7, 0], [0.7, 1, 0], [0, 0, 1]])
    >>> fit.method, fit.credible_sets["variants"].to_list()
    ('exact', [['snp0']])
    """
    options = FinemapOptions(
        n=n,
        prior_variance=prior_variance,
        max_causal=max_causal,
        n_causal=n_causal,
        prior_weights=prior_weights,
        method=method,
        check_ld=check_ld,
        seed=seed,
        threads=threads,
        variants=variants,
        covariates=covariates,
        same_strand=same_strand,
        prior_sizes=prior_sizes,
        prior_configurations=prior_configurations,
        max_abs_r=max_abs_r,
        coverage=coverage,
        min_abs_r=min_abs_r,
        top=top,
        tolerance=tolerance,
        backend=backend,
        progress=progress,
    )
    return fit_statistics(z, ld, options)


def log_bayes_factor(
    z: ArrayLike | pl.DataFrame,
    ld: ArrayLike | Dataset,
    configuration: Variants,
    n: float | None = FinemapOptions.n,
    prior_variance: ArrayLike | None = FinemapOptions.prior_variance,
    *,
    variants: Iterable[str] | None = FinemapOptions.variants,
    covariates: Names | None = FinemapOptions.covariates,
    same_strand: bool = FinemapOptions.same_strand,
) -> float:
    """Compute one configuration's log Bayes factor against no causal variant, with no LD check.

    Args:
        z: As for `finemap`.
        ld: As for `finemap`.
        configuration: The causal variants: one or several names, or 0-based indices into `z`.
        n: As for `finemap`.
        prior_variance: As for `finemap`.
        variants: As for `finemap`.
        covariates: As for `finemap`.
        same_strand: As for `finemap`.

    Returns:
        The natural logarithm of the Bayes factor.

    Raises:
        InputError: If an argument is invalid, `z` and `ld` do not correspond, or a variant of
            `configuration` is unknown, repeated or excluded by harmonisation.

    >>> import credloci as cl
    >>> round(cl.log_bayes_factor([3, 2], [[1, 0.8], [0.8, 1]], [0, 1], prior_variance=0.2), 4)
    0.7938
    """
    options = FinemapOptions(
        n=n,
        prior_variance=prior_variance,
        variants=variants,
        covariates=covariates,
        same_strand=same_strand,
    )
    locus = Locus.from_arguments(z, ld, options)
    variant_indices = locus.resolve_configuration(configuration)
    for index in variant_indices:
        if reason := locus.alignment.variants[index].exclusion_reason:
            raise InputError(f"{locus.names[index]!r} has no Bayes factor: {reason}")
    native_locus, _ = locus.to_native(options)
    return _native.compute_log_bayes_factor(native_locus, variant_indices)
