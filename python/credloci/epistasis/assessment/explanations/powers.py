"""Interactions in a quantitative trait that a power transformation removes.

Ranks undo a transformation only if the trait is normal on its additive scale. Large effects make
it a mixture, so such a trait can show an interaction on both its ranks and its values.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credloci._utils.types import Floats
from credloci.epistasis.assessment.explanations.hit import Hit
from credloci.epistasis.verdicts import RANKS_ONLY

# Twelfths, so that square, cube and fourth roots are among them. The power 0 is the logarithm.
_POWERS = np.arange(-12, 25) / 12
_CONVENTIONAL_POWERS = (1, 0, 0.5, -1)
# Skewed noise biases the estimated power, so those within this of it are plausible too.
_MAX_POWER_ERROR = 0.26
# With heavier tails, a test on the transformed values could fail for lack of power alone.
_MAX_KURTOSIS = 5
# A power is tested if it leaves less than this fraction of the chi-squared.
_MAX_REMAINING_FRACTION = 0.65
# Bounds the logarithms, so that no square of a power overflows.
_MAX_ABS_LOG = 50


@dataclass(frozen=True, eq=False)
class PowerCheck:
    """Tries Box-Cox transformations.

    The power is the one that makes the residuals most nearly normal with equal variances. It is
    not chosen freely to remove the interaction, because one could remove most products of two
    main effects.
    """

    # The trait as it was measured, for the samples of the null model.
    values: Floats

    def explain_hit(self, hit: Hit) -> str | None:
        """Return the description of a scale on which `hit` has no interaction, if there is one."""
        traits, basis = self._transformed_traits, hit.lower_order_model.basis
        coordinates = traits @ basis.T
        sums_of_squares = self._total_sums_of_squares - np.vecdot(coordinates, coordinates)
        best_power = _POWERS[sums_of_squares.argmin()]
        errors: Floats = np.abs(_POWERS - best_power)
        indices = np.flatnonzero(errors < _MAX_POWER_ERROR)
        scores = traits[indices] @ hit.interaction_basis.T
        variances = sums_of_squares[indices].clip(min=np.finfo(float).eps) / traits.shape[1]
        chi2 = np.vecdot(scores, scores) / variances

        is_tried = np.isin(_POWERS[indices], _CONVENTIONAL_POWERS)
        is_promising = chi2 < _MAX_REMAINING_FRACTION * hit.chi2
        for position in dict.fromkeys([*np.flatnonzero(is_tried).tolist(), int(chi2.argmin())]):
            index = indices[position]
            if (
                is_promising[position]
                and _has_light_tails(traits[index] - coordinates[index] @ basis)
                and hit.is_additive(hit.retest(trait=traits[index]))
            ):
                return _describe_power(float(_POWERS[index]))
        return None

    @cached_property
    def _transformed_traits(self) -> Floats:
        """Shape (powers, samples). Each has a Jacobian of 1, so sums of squares are comparable."""
        log_values = np.log(_shift_above_zero(self.values))
        log_values = (log_values - log_values.mean()).clip(-_MAX_ABS_LOG, _MAX_ABS_LOG)
        traits = np.empty((len(_POWERS), len(log_values)))
        for trait, power in zip(traits, _POWERS, strict=True):
            trait[:] = np.expm1(power * log_values) / power if power else log_values
            trait -= trait.mean()
        return traits

    @cached_property
    def _total_sums_of_squares(self) -> Floats:
        return np.asarray(np.vecdot(self._transformed_traits, self._transformed_traits))


def _shift_above_zero(values: Floats) -> Floats:
    """Return positive `values` as they are. Shift others to just above 0."""
    if values.min() > 0:
        return values
    excesses = values - values.min()
    small_excess = float(np.quantile(excesses[excesses > 0], 0.01))
    shifted_values: Floats = excesses + small_excess / 2
    return shifted_values


def _has_light_tails(residuals: Floats) -> bool:
    squares = residuals**2
    return bool((squares**2).mean() <= _MAX_KURTOSIS * squares.mean() ** 2)


def _describe_power(power: float) -> str:
    if power == 1:
        return RANKS_ONLY
    return f"additive on the {'log' if power == 0 else f'power {power:.2g}'} scale"
