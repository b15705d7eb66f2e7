"""Conversion of the core's arrays to the tables and notes of a `FinemapResult`."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from credloci import _native
from credloci._utils.frames import build_list_column
from credloci._utils.logging import format_count, format_truncated_list, log_notes
from credloci._utils.types import Floats
from credloci.finemapping.inputs import Locus
from credloci.finemapping.result import FinemapResult, group_excluded_variants


def build_result(
    locus: Locus,
    native_fit: _native.Fit,
    *,
    native_locus: _native.Locus,
    priors: _native.Priors,
    request: _native.FinemapRequest,
    notes: tuple[str, ...],
) -> FinemapResult:
    """Build the result. Notes on the fit are logged, and appended to the already logged `notes`.

    The core's signs are for the LD's counted alleles, and the tables' for the effect alleles of z.
    """
    names = pl.Series("variants", locus.names, pl.String)
    exclusion_reasons = [
        variant.exclusion_reason or core_reason
        for variant, core_reason in zip(
            locus.alignment.variants, native_fit["excluded"], strict=True
        )
    ]
    max_pip_error = float(np.nanmax(native_fit["estimates"]["pip_error"]))
    _, configuration_columns = native_fit["configurations"]
    size_posteriors = native_fit["sizes"]
    ld_inflation, ld_noise = native_fit["noise"]
    fit_notes = [
        *_describe_exclusions(locus.names, exclusion_reasons),
        *_describe_fit(native_fit, max_pip_error),
    ]
    return FinemapResult(
        variants=_build_variant_table(locus, names, native_fit, exclusion_reasons),
        credible_sets=_build_credible_set_table(names, native_fit),
        configurations=_build_configuration_table(names, native_fit),
        sizes=pl.DataFrame({"size": np.arange(len(size_posteriors)), "posterior": size_posteriors}),
        diagnostics=_build_diagnostic_table(locus, names, native_fit),
        method="exact" if native_fit["sampled"] is None else "sampled",
        error=max_pip_error,
        coverage=request["coverage"],
        posterior_held=min(float(configuration_columns["posterior"].sum()), 1.0),
        prior_variance=tuple(native_fit["prior_variance"]),
        ld_inflation=ld_inflation,
        ld_noise=ld_noise,
        ld_repair=native_fit["ld_repair"],
        notes=notes + log_notes(fit_notes),
        _sites=locus.sites,
        _lead_r2=_compute_lead_r2(native_locus, native_fit),
        _settings=_build_settings(native_locus["n"], priors, request),
    )


def _build_variant_table(
    locus: Locus, names: pl.Series, native_fit: _native.Fit, exclusion_reasons: list[str | None]
) -> pl.DataFrame:
    credible_sets, _ = native_fit["credible_sets"]
    set_sizes = credible_sets["sizes"]
    set_numbers = np.arange(1, len(set_sizes) + 1)
    set_number_by_variant = np.full(len(names), None, object)
    set_number_by_variant[credible_sets["members"]] = np.repeat(set_numbers, set_sizes).tolist()

    estimates = native_fit["estimates"]
    columns = [
        names.alias("variant"),
        _build_float_column("z", locus.z),
        _build_float_column("pip", estimates["pip"]),
        pl.Series("credible_set", set_number_by_variant.tolist(), pl.Int64),
        pl.Series("excluded", exclusion_reasons, pl.String),
        _build_float_column("pip_error", estimates["pip_error"]),
        _build_float_column("effect_mean", estimates["effect_mean"] * locus.alignment.signs),
        _build_float_column("effect_sd", estimates["effect_sd"]),
        *locus.sites.to_columns(),
    ]
    if locus.alignment.has_alleles:
        columns.append(locus.build_alignment_column())
    return pl.DataFrame(columns)


def _build_credible_set_table(names: pl.Series, native_fit: _native.Fit) -> pl.DataFrame:
    credible_sets, columns = native_fit["credible_sets"]
    return pl.DataFrame(
        {
            "credible_set": np.arange(1, len(credible_sets["sizes"]) + 1),
            "variants": build_list_column(names, credible_sets["members"], credible_sets["sizes"]),
            "coverage": columns["coverage"],
            "min_abs_r": columns["min_abs_r"],
        }
    )


def _build_configuration_table(names: pl.Series, native_fit: _native.Fit) -> pl.DataFrame:
    configurations, columns = native_fit["configurations"]
    sizes = configurations["sizes"]
    return pl.DataFrame(
        {
            "variants": build_list_column(names, configurations["members"], sizes),
            "size": sizes,
            "log_bf": columns["log_bf"],
            "posterior": columns["posterior"],
        }
    )


def _build_diagnostic_table(
    locus: Locus, names: pl.Series, native_fit: _native.Fit
) -> pl.DataFrame:
    """Return a row for each variant, or no rows if the LD was not checked."""
    partner_indices = native_fit["partners"]
    row_count = len(partner_indices)
    partner_names = [None if index is None else locus.names[index] for index in partner_indices]
    signs = locus.alignment.signs[:row_count]
    # Without a partner, r is NaN and any sign serves.
    partner_signs = locus.alignment.signs[[index or 0 for index in partner_indices]]
    diagnostics = native_fit["diagnostics"]
    return pl.DataFrame(
        [
            names.head(row_count).alias("variant"),
            pl.Series("partner", partner_names, pl.String),
            _build_float_column("r", diagnostics["r"] * signs * partner_signs),
            _build_float_column("z", diagnostics["z"] * signs),
            _build_float_column("expected_z", diagnostics["expected_z"] * signs),
            _build_float_column("residual", diagnostics["residual"] * signs),
            _build_float_column("flip_log_lr", diagnostics["flip_log_lr"]),
        ]
    )


def _build_float_column(name: str, values: Floats) -> pl.Series:
    return pl.Series(name, values, nan_to_null=True)


def _build_settings(
    n: float | None, priors: _native.Priors, request: _native.FinemapRequest
) -> dict[str, object]:
    """Return the settings that a report shows. Locus checkpoints store these keys."""
    return {
        "n": n,
        "max_causal": priors["max_causal"],
        "n_causal": priors["n_causal"],
        "max_abs_r": priors["max_abs_r"],
        "prior_sizes": priors["prior_sizes"],
        "prior_weights": "given" if priors["prior_weights"] else None,
        "prior_configurations": "given" if priors["prior_configurations"] else None,
        "check_ld": request["check_ld"],
        "coverage": request["coverage"],
        "min_abs_r": request["min_abs_r"],
        "top": request["top"],
        "tolerance": request["tolerance"],
        "seed": request["seed"],
    }


def _compute_lead_r2(native_locus: _native.Locus, native_fit: _native.Fit) -> Floats:
    credible_sets, _ = native_fit["credible_sets"]
    set_sizes = credible_sets["sizes"]
    set_offsets = (np.cumsum(set_sizes) - set_sizes).astype(np.intp)
    lead_indices = credible_sets["members"][set_offsets].astype(np.intp)
    if not len(lead_indices):
        lead_indices = np.nanargmax(native_fit["estimates"]["pip"], keepdims=True)
    ld_rows = np.array(native_locus["rows"])
    r = np.nan_to_num(native_locus["ld"][np.ix_(ld_rows[lead_indices], ld_rows)]).clip(-1, 1)
    return np.asarray((r**2).max(axis=0), np.float64)


def _describe_exclusions(names: list[str], exclusion_reasons: list[str | None]) -> Iterator[str]:
    for reason, excluded_names in group_excluded_variants(names, exclusion_reasons).items():
        yield (
            f"excluded {format_count(len(excluded_names), 'variant')} ({reason}): "
            f"{format_truncated_list(excluded_names, 5)}"
        )


def _describe_fit(native_fit: _native.Fit, max_pip_error: float) -> Iterator[str]:
    ld_inflation, ld_noise = native_fit["noise"]
    if ld_noise:
        yield (
            "z scatters more than the LD allows, as it does with a reference panel or rounding, so "
            f"its covariance was taken as {ld_inflation:.3g} (R + {ld_noise:.2g} I)"
        )
    if ld_repair := native_fit["ld_repair"]:
        yield f"added {ld_repair:.2g} to the diagonal of the LD, which is not positive semidefinite"
    if native_fit["sampled"] is not None:
        sweep_count, has_converged = native_fit["sampled"]
        if not has_converged:
            yield (
                f"the sampler stopped after {format_count(sweep_count, 'sweep')} with an error of "
                f"{max_pip_error:.2g}; see `pip_error`"
            )
