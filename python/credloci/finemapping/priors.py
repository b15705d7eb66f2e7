"""Conversion of the prior options to the core's form, for one locus."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from credloci import _native
from credloci._utils.logging import format_truncated_list
from credloci._utils.parsing import as_float_array
from credloci._utils.validation import require_unique, validate_float
from credloci.data.labels import get_labels
from credloci.errors import InputError
from credloci.finemapping.inputs import Locus
from credloci.finemapping.options import FinemapOptions

# Weights are probabilities if their sum is at most this, which allows for rounding.
_MAX_PROBABILITY_SUM = 1.01
# This bounds the length of the list that a dict of `prior_sizes` expands to.
_MAX_SIZE_DIGITS = 3


def build_native_priors(locus: Locus, options: FinemapOptions) -> tuple[_native.Priors, list[str]]:
    """Return the core's priors, and notes on how the weights were interpreted."""
    priors = options.to_native_priors()
    if options.prior_configurations is not None:
        priors["prior_configurations"] = _resolve_configurations(
            locus, options.prior_configurations
        )
        return priors, []
    priors["prior_weights"], notes = _choose_weights(locus, options.prior_weights)
    if options.prior_sizes is not None:
        priors["prior_sizes"] = _expand_size_priors(options.prior_sizes)
    return priors, notes


def _choose_weights(locus: Locus, prior_weights: object) -> tuple[list[float] | None, list[str]]:
    notes = []
    if prior_weights is not None:
        weights = _align_weights(locus, prior_weights)
    elif locus.prior_weights is not None:
        weights = locus.prior_weights.tolist()
        notes.append("took prior_weights from the column prior_weight")
    else:
        return None, notes
    # As factors on the prior odds, probabilities would nearly rule out every variant.
    if len(weights) > 1 and 0 < sum(weights) <= _MAX_PROBABILITY_SUM and min(weights) >= 0:
        weights = (np.array(weights) / np.mean(weights)).tolist()
        notes.append("prior_weights add up to 1 or less, so they were scaled to a mean of 1")
    return weights, notes


def _align_weights(locus: Locus, prior_weights: object) -> list[float]:
    """Return the weights in the locus's order, matched by name if they are labelled."""
    weights = _as_float_list("prior_weights", prior_weights)
    labels = get_labels(prior_weights)
    if labels is None or labels == locus.names:
        return weights
    weight_by_name = dict(zip(labels, weights, strict=False))
    if missing_names := [name for name in locus.names if name not in weight_by_name]:
        # A column of a filtered pandas frame is labelled with the original row numbers.
        if all(map(str.isdigit, labels)) and not isinstance(prior_weights, Mapping):
            return weights
        raise InputError(
            f"prior_weights has names, but none for {format_truncated_list(missing_names, 3)}"
        )
    require_unique(labels, "the names of prior_weights")
    return [weight_by_name[name] for name in locus.names]


def _expand_size_priors(prior_sizes: object) -> list[float]:
    """Return the priors of 0, 1, 2 ... causal variants. A size that a dict omits has 0."""
    priors = _as_float_list("prior_sizes", prior_sizes)
    labels = get_labels(prior_sizes)
    if labels is None:
        return priors
    if not all(label.isdecimal() and len(label) <= _MAX_SIZE_DIGITS for label in labels):
        raise InputError(
            f"the keys of prior_sizes must be sizes, not {format_truncated_list(labels, 3)}"
        )
    prior_by_size = dict(zip(map(int, labels), priors, strict=False))
    return [prior_by_size.get(size, 0) for size in range(max(prior_by_size, default=0) + 1)]


def _resolve_configurations(
    locus: Locus, prior_configurations: Mapping[Any, float]
) -> list[tuple[list[int], float]]:
    prior_by_indices: dict[tuple[int, ...], float] = {}
    for variants, prior in prior_configurations.items():
        indices = tuple(locus.resolve_configuration(variants))
        if indices in prior_by_indices:
            names = [locus.names[index] for index in indices]
            raise InputError(f"the configuration of {format_truncated_list(names)} is listed twice")
        prior_by_indices[indices] = validate_float("a configuration's prior", prior)
    return [(list(indices), prior) for indices, prior in prior_by_indices.items()]


def _as_float_list(name: str, values: object) -> list[float]:
    if isinstance(values, Mapping):
        values = list(values.values())
    return list(as_float_array(name, values, "a list of numbers").ravel().tolist())
