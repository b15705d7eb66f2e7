"""Posterior probabilities among the subsets of a model, and the counts behind their priors."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from credloci import _native
from credloci._utils.types import Floats
from credloci.data.variant_sets import VariantSets
from credloci.epistasis.search import Search


@dataclass(frozen=True, eq=False, kw_only=True)
class SubsetPosteriors:
    """Posterior probabilities among the subsets of a model. Each field has a value per model."""

    full_model: Floats
    empty_model: Floats
    # The non-empty subset of highest posterior.
    best_subset: VariantSets
    # The largest r² between two of the model's SNPs.
    max_r2: Floats

    @classmethod
    def from_native(cls, rows: list[tuple[float, float, list[int], float]]) -> Self:
        return cls(
            full_model=np.array([posterior for posterior, _, _, _ in rows], float),
            empty_model=np.array([posterior for _, posterior, _, _ in rows], float),
            best_subset=VariantSets.from_lists([subset for _, _, subset, _ in rows]),
            max_r2=np.array([r2 for _, _, _, r2 in rows], float),
        )


def count_models_by_order(search: Search) -> list[int]:
    """Return the number of models (at least 1) of each order from 0, searched or not."""
    snp_count = len({*search.request["snps"], *(search.request["partners"] or ())})
    return [
        search.model_counts.get(order) or math.comb(snp_count, order) or 1
        for order in range(_native.MAX_ORDER + 1)
    ]
