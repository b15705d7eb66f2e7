"""Reconciliation of the z-scores that different columns of one table give.

The first estimate of each row is its z. A later one fills a gap, replaces a value that rounding
has blurred, or shows that the row contradicts itself.
"""

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats, Indices
from credloci.errors import InputError
from credloci.sumstats.calibration import Calibration, fit_calibration
from credloci.sumstats.estimate import Estimate
from credloci.sumstats.rows import RowLog, Rows

# Two z-scores that differ by less than this agree, whatever their rounding.
_NEGLIGIBLE_DIFFERENCE = 0.02
# An estimate replaces another if its rounding error is smaller by this factor.
_MIN_PRECISION_RATIO = 3
# Beyond rounding, valid tests differ by up to the absolute tolerance plus a fraction of |z|.
_ABSOLUTE_TOLERANCE = 0.5
_RELATIVE_TOLERANCE = 0.1
# Wald's test of a large effect is weaker than a likelihood-ratio or score test (Hauck and Donner).
_RELATIVE_TOLERANCE_BELOW_TEST = 0.3
# In a table whose columns agree only loosely, the tolerance is this many standard deviations.
_TOLERANCE_SD_COUNT = 6
# A table is refused if this fraction of the rows with a |z| above the minimum are contradictory.
_MAX_CONTRADICTORY_FRACTION = 1 / 3
_MIN_INFORMATIVE_Z = 2
_MIN_CONTRADICTORY_ROWS = 3
# With a smaller |z|, an effect that was rounded to 0 can stand for z.
_MAX_UNSIGNED_Z = 1


def reconcile_estimates(
    estimates: list[Estimate], signs: Floats, rows: Rows, log: RowLog
) -> Floats:
    """Return each row's z. `estimates` are in descending priority; `signs` are the effects'."""
    estimates = [estimate for estimate in estimates if not np.isnan(estimate.z).all()]
    if not estimates:
        return np.full(len(rows), np.nan)
    p_estimate = next((estimate for estimate in estimates if estimate.kind == "p"), None)
    has_corrected_p = p_estimate is not None and rows.roles.layout.has_corrected_p
    first_estimate, *later_estimates = estimates
    if has_corrected_p:
        later_estimates.sort(key=lambda estimate: estimate is not p_estimate)

    reconciler = _Reconciler(first_estimate, signs, rows, log)
    for estimate in later_estimates:
        calibration = fit_calibration(first_estimate, estimate)
        # The uncorrected statistics differ from a corrected test, and from a back-computed se.
        if not has_corrected_p or estimate is p_estimate:
            reconciler.compare(estimate, calibration, is_authoritative=has_corrected_p)
        reconciler.fill_gaps(estimate, calibration)
    if p_estimate is not None:
        reconciler.reject_bounded_rows(p_estimate)
    return reconciler.finish()


class _Reconciler:
    def __init__(self, first_estimate: Estimate, signs: Floats, rows: Rows, log: RowLog) -> None:
        self._first = first_estimate
        self._signs = signs
        self._rows = rows
        self._log = log
        self._z = np.full(len(rows), np.nan)
        # Whether z is still the first estimate's.
        self._is_original = _find_usable_rows(first_estimate)
        self._is_contradictory = np.full(len(rows), False)
        if first_estimate.is_signed:
            self._z[:] = first_estimate.z
        else:
            self._assign(first_estimate, Calibration(), np.flatnonzero(self._is_original))

    def compare(self, estimate: Estimate, calibration: Calibration, is_authoritative: bool) -> None:
        """Compare the rows of the first estimate. An authoritative one wins a contradiction."""
        is_signed = estimate.is_signed and self._first.is_signed
        other_z = np.copysign(calibration.apply(np.abs(estimate.z)), estimate.z if is_signed else 1)
        own_z = self._z if is_signed else np.abs(self._z)
        differences = abs(own_z - other_z)
        is_comparable = self._is_original & _find_usable_rows(estimate) & np.isfinite(differences)
        row_indices = np.flatnonzero(is_comparable & (differences > _NEGLIGIBLE_DIFFERENCE))
        if not len(row_indices):
            return

        errors = self._first.compute_errors(row_indices)
        other_errors = estimate.compute_errors(row_indices)
        excess = differences[row_indices] - errors - other_errors
        tolerances = self._compute_tolerances(estimate, other_z, row_indices)
        is_informative = is_comparable & (np.fmax(abs(self._z), abs(other_z)) > _MIN_INFORMATIVE_Z)
        self._require_agreement(estimate, row_indices[excess > tolerances], is_informative)

        tolerances = np.maximum(tolerances, _TOLERANCE_SD_COUNT * calibration.residual_sd)
        contradictory_indices = row_indices[excess > tolerances]
        other_errors = np.maximum(other_errors, calibration.residual_sd)
        is_blurred = (
            (excess <= _NEGLIGIBLE_DIFFERENCE)
            & (errors > _MIN_PRECISION_RATIO * other_errors)
            & (differences[row_indices] > other_errors)
        )
        self._replace(estimate, calibration, row_indices[is_blurred], "is rounded")
        if is_authoritative:
            self._replace(estimate, calibration, contradictory_indices, "disagrees with it")
            return
        self._is_contradictory[contradictory_indices] = True
        self._is_original[contradictory_indices] = False
        self._log.add_rows(
            f"excluded {{rows}} in which {self._first.label} contradicts {estimate.label}",
            self._rows,
            self._sort_by_strength(contradictory_indices),
        )

    def fill_gaps(self, estimate: Estimate, calibration: Calibration) -> None:
        is_fillable = ~np.isfinite(self._z) & np.isfinite(estimate.z) & _find_usable_rows(estimate)
        if not estimate.is_signed:
            # A p of 1 with no standard error marks a test that failed.
            is_fillable &= np.isfinite(self._signs) & (estimate.z > 0)
        self._replace(estimate, calibration, np.flatnonzero(is_fillable), "is missing")

    def reject_bounded_rows(self, p_estimate: Estimate) -> None:
        """Refuse a row whose only statistic is a bound, because it is the strongest of all."""
        is_unresolved = np.isnan(self._z) & np.isfinite(self._signs) & (self._signs != 0)
        row_indices = np.flatnonzero(is_unresolved & p_estimate.is_bound)
        if not len(row_indices):
            return
        index = int(row_indices[0])
        cause = "was rounded to 0"
        if np.isfinite(p_estimate.z[index]):
            cause = "is at the file's floor, which stands for any smaller p"
        name = self._rows.get_cell("variant", index) if "variant" in self._rows else ""
        raise InputError(
            f"{self._rows.source}: p in row {self._rows.row_numbers[index]} "
            f"{f'({name}) ' if name else ''}{cause}, so its z cannot be computed; give standard "
            "errors, z, or the log of p"
        )

    def finish(self) -> Floats:
        self._z[self._is_contradictory] = np.nan
        return self._z

    def _compute_tolerances(
        self, estimate: Estimate, other_z: Floats, row_indices: Indices
    ) -> Floats:
        abs_z = np.abs(self._z[row_indices])
        other_abs_z = np.abs(other_z[row_indices])
        is_below_test = (abs_z < other_abs_z) & (estimate.kind in ("p", "chi_square", "score"))
        fractions = np.where(is_below_test, _RELATIVE_TOLERANCE_BELOW_TEST, _RELATIVE_TOLERANCE)
        tolerances: Floats = _ABSOLUTE_TOLERANCE + fractions * np.minimum(abs_z, other_abs_z)
        return tolerances

    def _require_agreement(
        self, estimate: Estimate, contradictory_indices: Indices, is_informative: NDArray[np.bool_]
    ) -> None:
        informative_count = np.count_nonzero(is_informative)
        contradictory_count = np.count_nonzero(is_informative[contradictory_indices])
        min_count = max(_MIN_CONTRADICTORY_ROWS, _MAX_CONTRADICTORY_FRACTION * informative_count)
        # A few corrupt rows can be most of the informative ones in a table with no signal.
        if contradictory_count < min_count or len(contradictory_indices) < len(self._z) / 50:
            return
        index = self._sort_by_strength(contradictory_indices)[0]
        raise InputError(
            f"{self._rows.source} contradicts itself: {self._first.label} disagrees with "
            f"{estimate.label} in {contradictory_count:,} of the {informative_count:,} rows with "
            f"|z| > {_MIN_INFORMATIVE_Z}. For {self._rows.label_row(index)} they give z = "
            f"{self._z[index]:.3g} and {'' if estimate.is_signed else '|z| = '}"
            f"{estimate.z[index]:.3g}. Name the right columns with `columns` (--columns "
            "beta=NAME,se=NAME, or beta=NAME,p=NAME)"
        )

    def _sort_by_strength(self, row_indices: Indices) -> Indices:
        order = np.argsort(-np.abs(self._z[row_indices]), kind="stable")
        sorted_indices: Indices = row_indices.take(order)
        return sorted_indices

    def _replace(
        self, estimate: Estimate, calibration: Calibration, row_indices: Indices, cause: str
    ) -> None:
        self._is_original[row_indices] = False
        self._assign(estimate, calibration, row_indices)
        new_z = self._z[row_indices]
        replaced_indices = row_indices[np.isfinite(new_z)]
        self._log.add_rows(
            f"took z from {estimate.label} in {{rows}} where {self._first.label} {cause}",
            self._rows,
            replaced_indices,
        )

    def _assign(self, estimate: Estimate, calibration: Calibration, row_indices: Indices) -> None:
        z = estimate.get_z(row_indices)
        signs = np.sign(z) if estimate.is_signed else self._signs[row_indices]
        if not estimate.is_signed:
            previous_z = self._z[row_indices]
            previous_signs = np.sign(previous_z)
            signs = np.where(np.isnan(signs), previous_signs, signs)
        abs_z = calibration.apply(np.abs(z))
        has_no_sign = (signs == 0) & (abs_z > _MAX_UNSIGNED_Z)
        self._z[row_indices] = np.where(has_no_sign, np.nan, signs * abs_z)
        self._log.add_rows(
            "excluded {rows} whose effect is rounded to 0, so that z has no sign",
            self._rows,
            row_indices[has_no_sign],
        )


def _find_usable_rows(estimate: Estimate) -> NDArray[np.bool_]:
    is_usable = ~np.isnan(estimate.z)
    return is_usable if estimate.is_bound is None else is_usable & ~estimate.is_bound
