"""Sample sizes from a table's columns, checked against its standard errors and z-scores.

For one trait, n x 2f(1 - f) x se^2 is about the same for every variant, where f is the frequency.
"""

import numpy as np

from credloci._utils.types import Floats, Indices
from credloci.sumstats.calibration import MAD_TO_SD
from credloci.sumstats.programs import SINGLE_COHORT_PROGRAMS
from credloci.sumstats.rows import RowLog, Rows
from credloci.sumstats.sites import discard_if_all_nan
from credloci.sumstats.z_scores import ZScores

_FACTOR_BY_ROLE = {"n": 1, "half_n": 2, "allele_number": 0.5}
# A smaller median counts studies or missing calls, and not samples.
_MIN_SAMPLE_SIZE = 20
# Above this z^2 / n, one variant explains over 95% of the trait's variance.
_MAX_Z2_PER_SAMPLE = 19
_MAX_STUDY_COUNT = 200
_MIN_CHECKED_ROWS = 10
_MAX_SAMPLED_ROWS = 2000
# The standard errors of rarer variants follow the formula poorly, and so does a rounded frequency.
_MIN_MAF = 0.01
# The formula holds in a table if its log has at most this standard deviation.
_MAX_LOG_SD = 0.2
# A row's standard error must imply at least this fraction of the sample that the others' do.
_MIN_IMPLIED_FRACTION = 0.2


def parse_sample_sizes(rows: Rows) -> tuple[Floats | None, str]:
    """Return each row's sample size, and the name of its column."""
    for role, factor in _FACTOR_BY_ROLE.items():
        if role in rows and (n := discard_if_all_nan(rows.parse_sample_sizes(role))) is not None:
            return factor * n, rows.roles.get_name(role)
    if "cases" not in rows or "controls" not in rows:
        return None, ""
    n = rows.parse_sample_sizes("cases")
    control_counts = rows.parse_sample_sizes("controls")
    # For a quantitative trait, REGENIE counts every sample as a case.
    if not np.isnan(control_counts).all():
        n += control_counts
    return discard_if_all_nan(n), rows.roles.get_name("cases")


def check_sample_sizes(rows: Rows, z_scores: ZScores, log: RowLog) -> tuple[Floats | None, Indices]:
    """Return the sample sizes, if they are plausible, and the rows that contradict them."""
    n, name = parse_sample_sizes(rows)
    no_rows = np.zeros(0, np.intp)
    with np.errstate(all="ignore"):
        if n is not None and _is_too_small(n, z_scores.z):
            log.add_note(f"ignored {name}, which is too small to be the sample size")
            n = None
        log_variances = _compute_log_trait_variances(rows, z_scores)
        if log_variances is None or z_scores.standard_errors is None:
            return n, no_rows
        row_indices = np.flatnonzero(np.isfinite(log_variances))
        if len(row_indices) < _MIN_CHECKED_ROWS:
            return n, no_rows
        sample = row_indices[:: len(row_indices) // _MAX_SAMPLED_ROWS + 1]

        spread = _measure_spread(log_variances[sample])
        if n is not None:
            log_n = np.log(np.maximum(n, 1))
            spread_with_n = _measure_spread(log_variances[sample] + log_n[sample])
            if spread < _MAX_LOG_SD / 2 and spread_with_n > 2 * _MAX_LOG_SD:
                log.add_note(f"ignored {name}: the standard errors show that it is not n")
                n = None
            else:
                log_variances += log_n
                spread = spread_with_n
        # In one cohort, a large standard error means that the covariates explain the genotype.
        if rows.roles.layout.program in SINGLE_COHORT_PROGRAMS:
            return n, no_rows
        # A placeholder for the frequencies explains none of the standard errors' variation.
        se_spread = _measure_spread(2 * np.log(z_scores.standard_errors[sample]))
        if not spread < min(_MAX_LOG_SD, se_spread / 2):
            return n, no_rows
        sampled_log_variances = log_variances[sample]
        median = np.nanmedian(sampled_log_variances)
        excess = log_variances - median
        row_indices = np.flatnonzero(excess > -np.log(_MIN_IMPLIED_FRACTION))
    log.add_rows(
        f"excluded {{rows}} whose standard error implies under {_MIN_IMPLIED_FRACTION:.0%} of "
        f"{'the sample size of the others' if n is None else name}",
        rows,
        row_indices,
    )
    return n, row_indices


def _is_too_small(n: Floats, z: Floats) -> bool:
    sizes = n[np.isfinite(n)]
    median_size = np.median(sizes[:: len(sizes) // _MAX_SAMPLED_ROWS + 1])
    if median_size < _MIN_SAMPLE_SIZE:
        return True
    max_z2 = np.nanmax(z**2, initial=0)
    return bool(median_size < _MAX_STUDY_COUNT and max_z2 > _MAX_Z2_PER_SAMPLE * median_size)


def _compute_log_trait_variances(rows: Rows, z_scores: ZScores) -> Floats | None:
    """Return the log of 2f(1 - f) x info x se^2, which is the residual variance divided by n."""
    roles = ("effect_allele_frequency", "other_allele_frequency", "maf")
    role = next((role for role in roles if role in rows), None)
    if role is None or z_scores.standard_errors is None:
        return None
    frequencies, _ = rows.columns[role].numbers()
    variances = 2 * frequencies * (1 - frequencies)
    variances[(np.abs(frequencies - 0.5) > 0.5 - _MIN_MAF) | np.isnan(z_scores.z)] = np.nan
    if "info" in rows:
        variances *= np.fmin(rows.columns["info"].numbers()[0], 1)
    return np.log(variances * z_scores.standard_errors**2)


def _measure_spread(values: Floats) -> float:
    """Return a standard deviation that outliers do not affect."""
    values = values[np.isfinite(values)]
    if not len(values):
        return np.nan
    return MAD_TO_SD * float(np.median(np.abs(values - np.median(values))))
