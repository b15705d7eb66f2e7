"""|z| from p-values, which can underflow, be rounded to 0 or stop at a floor."""

from decimal import Decimal, DecimalException
from functools import cache

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.types import Floats, Indices
from credloci.errors import InputError
from credloci.sumstats.estimate import Estimate
from credloci.sumstats.rounding import estimate_relative_errors
from credloci.sumstats.rows import RowLog, Rows

_MISSING_CODES = (-9, -1)
_MIN_NORMAL = float(np.finfo(float).tiny)
# The smallest normal and subnormal float64, which programs write for any smaller p.
_LOG_FLOAT_MINIMA = np.log([_MIN_NORMAL, 5e-324])
# R prints "< 2.2e-16", the machine epsilon.
_LOG_EPSILONS = np.log([2.2e-16, 2.22e-16, np.finfo(float).eps])
_LOG_FLOOR_TOLERANCE = 0.02
# A larger p that several rows share is a coincidence of rounding.
_MAX_LOG_FLOOR = np.log(1.0001e-4)
# Variants that share a true p, as perfect proxies do, have about the same effect.
_MAX_PROXY_EFFECT_RATIO = 1.05


def estimate_from_p(
    rows: Rows, abs_effects: Floats | None, has_other_z: bool, log: RowLog
) -> Estimate | None:
    """Return |z| from the table's p-values, if it has any.

    Unless other columns give z (`has_other_z`), an invalid p raises `InputError`.
    """
    roles = [role for role in ("log10_p", "ln_p", "p") if role in rows]
    if not roles:
        return None
    log_p = np.full(len(rows), np.nan)
    written_values = np.full(len(rows), np.nan)
    is_logarithm = np.full(len(rows), False)
    for role in roles:
        is_missing = ~np.isfinite(log_p)
        if not is_missing.any():
            break
        values, role_log_p = _parse_log_p(rows, role, not has_other_z, log)
        is_missing &= ~np.isnan(role_log_p)
        np.copyto(log_p, role_log_p, where=is_missing)
        np.copyto(written_values, values, where=is_missing)
        is_logarithm[is_missing] = role != "p"
    if np.isnan(log_p).all():
        return None
    z = _approximate_z(log_p)

    def compute_errors(row_indices: Indices) -> Floats:
        errors = estimate_relative_errors(written_values[row_indices])
        abs_log_p = -log_p[row_indices]
        has_logarithm = is_logarithm[row_indices]
        errors *= np.where(has_logarithm, abs_log_p, 1)
        # The slope of ln(p) in z is at least z, and at least 0.8.
        row_z = z[row_indices]
        slopes: Floats = np.maximum(row_z, 0.8)
        return 1.5 * errors / slopes

    return Estimate(
        "p",
        rows.roles.get_name(roles[0]),
        z,
        compute_errors,
        is_signed=False,
        compute_exact_z=lambda row_indices: _native.convert_log_p_to_z(log_p[row_indices]),
        is_bound=_find_floor(log_p, written_values, abs_effects, has_other_z),
    )


def _parse_log_p(rows: Rows, role: str, is_required: bool, log: RowLog) -> tuple[Floats, Floats]:
    """Return the column's values, and ln(p)."""
    values = rows.parse_numbers(role) if is_required else rows.columns[role].numbers()[0]
    if role != "p":
        # Some programs write the logarithm, and others its negative.
        return values, -np.abs(values) * (np.log(10) if role == "log10_p" else 1)
    invalid_indices = np.flatnonzero((values < 0) | (values > 1))
    unknown_indices = invalid_indices[~np.isin(values[invalid_indices], _MISSING_CODES)]
    if len(unknown_indices) and is_required:
        index = unknown_indices[0]
        raise InputError(
            f"{rows.source}: p in row {rows.row_numbers[index]} is {values[index]:g}, which is "
            "outside [0, 1]; if the column holds another statistic, give its role in `columns` "
            "(--columns)"
        )
    values[invalid_indices] = np.nan
    if len(unknown_indices):
        log.add_note(f"ignored {rows.roles.get_name(role)}, which has values outside [0, 1]")
        values[:] = np.nan
    log_p = np.log(values)
    underflow_indices = np.flatnonzero(values < _MIN_NORMAL)
    cells = rows.columns[role].take(underflow_indices).to_list()
    log_p[underflow_indices] = list(map(_parse_decimal_log, cells))
    return values, log_p


def _parse_decimal_log(cell: str) -> float:
    """Return the logarithm of a number that underflows float64."""
    if not cell.strip("0.,"):
        return -np.inf
    try:
        return float(Decimal(cell.replace(",", ".")).ln())
    except DecimalException:
        return -np.inf


@cache
def _build_z_table() -> tuple[Floats, Floats]:
    """Return sqrt(-2 ln p), in which |z| is nearly linear, and |z|."""
    roots = np.concatenate([[0], np.geomspace(0.05, 100, 240), [1e3, 1e8]])
    return roots, _native.convert_log_p_to_z(-(roots**2) / 2)


def _approximate_z(log_p: Floats) -> Floats:
    """Return |z| to within 0.001 up to 100, ten times as fast as the exact conversion."""
    z = np.interp(np.sqrt(-2 * log_p), *_build_z_table())
    z[np.isinf(log_p)] = np.inf
    return z


def _find_floor(
    log_p: Floats, written_values: Floats, abs_effects: Floats | None, has_other_z: bool
) -> NDArray[np.bool_]:
    """Return for each row whether its p is 0, or is a floor that stands for any smaller p."""
    is_zero = np.isneginf(log_p)
    min_log_p = float(np.min(log_p, where=np.isfinite(log_p), initial=0))
    if min_log_p > _MAX_LOG_FLOOR:
        return is_zero
    is_minimum = log_p == min_log_p
    tie_count = int(is_minimum.sum())
    has_one_digit = bool(estimate_relative_errors(written_values[is_minimum][:1])[0] > 0.05)
    is_epsilon = bool(np.isclose(min_log_p, _LOG_EPSILONS, rtol=0, atol=1e-4).any())
    if (np.abs(min_log_p - _LOG_FLOAT_MINIMA) < _LOG_FLOOR_TOLERANCE).any() or is_epsilon:
        is_floor = True
    elif has_other_z:
        # A false floor only spares its rows a comparison.
        is_floor = tie_count > 1 or (has_one_digit and min_log_p < -30)
    else:
        effects = np.ones(1) if abs_effects is None else abs_effects[is_minimum]
        are_proxies = effects.max() <= _MAX_PROXY_EFFECT_RATIO * effects.min()
        evidence_count = int(has_one_digit) + int(not are_proxies) + int(tie_count > 2)
        is_floor = (tie_count > 1 and evidence_count >= 2) or _is_power_of_ten_outlier(
            written_values[is_minimum][0], written_values
        )
    return is_zero | is_minimum if is_floor else is_zero


def _is_power_of_ten_outlier(value: float, all_values: Floats) -> bool:
    """Return whether `value` is a power of ten among values of four or more digits."""
    sample = all_values[:: len(all_values) // 100 + 1]
    is_precise = estimate_relative_errors(sample) < 5e-4
    return bool(np.log10(abs(value)) % 1 == 0 and len(sample) >= 10 and is_precise.mean() > 0.7)
