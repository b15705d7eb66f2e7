"""The product term's effect in the models that a search lists, before any assessment."""

import math

import numpy as np

from credloci._utils.types import Floats
from credloci.data.variant_sets import VariantSets
from credloci.epistasis.assessment.trait_regression import TraitRegression
from credloci.epistasis.search import Search

# A search leaves the effects to `assess` if each model needs a fit over single samples, and it can
# list more models than the first limit and more models times samples than the second.
_MAX_ESTIMATED_MODEL_COUNT = 1_000
_MAX_ESTIMATED_VALUE_COUNT = 50_000_000


def estimate_product_effects(search: Search, models: VariantSets) -> tuple[Floats, Floats]:
    """Return the `beta` and `se` that `assess` gives `models`, which index the data set's SNPs.

    They are NaN where the product term is not estimable, and throughout if the search lists so
    many models that fitting them would take far longer than the search.
    """
    if not models:
        return np.zeros(0), np.zeros(0)
    null_model = search.null_model
    regression = TraitRegression.from_null_model(
        search.require_data(), null_model, null_model.scales[0]
    )
    # The limit depends on the settings alone, so that every shard decides alike.
    snp_count = len(search.request["snps"]) + len(search.request["partners"] or ())
    model_count = sum(math.comb(snp_count, order) for order in search.request["orders"])
    listed_count = min(search.request["top"] or model_count, model_count)
    if (
        (regression.is_dense or regression.regressors.size)
        and listed_count > _MAX_ESTIMATED_MODEL_COUNT
        and listed_count * len(null_model.samples) > _MAX_ESTIMATED_VALUE_COUNT
    ):
        return np.full(len(models), np.nan), np.full(len(models), np.nan)
    return regression.estimate_effects(models, search.request["threads"])
