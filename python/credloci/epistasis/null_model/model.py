"""The fitted null model. It holds individual-level data, so it is never stored or pickled."""

from dataclasses import dataclass

import numpy as np

from credloci._utils.types import Floats, Indices
from credloci.epistasis.null_model.loco import LocoPredictions
from credloci.epistasis.null_model.relatedness.correlation import Correlation
from credloci.epistasis.null_model.relatedness.kinship import Kinship


@dataclass(frozen=True, eq=False, kw_only=True)
class ScaleFit:
    """The null model of the trait on one scale. Row i of an array is `NullModel.samples[i]`."""

    # "status", "ranks" or "values".
    name: str
    # 0 or 1, normal scores, or the trait's own units, which are winsorised on a second scale.
    trait: Floats
    # Shape (samples, 0 to 2): the score of `main_effect_snps` and the LOCO prediction, as z-scores.
    genetic_scores: Floats
    main_effect_snps: Indices
    # The linear predictor from the intercept, the covariates and the strata alone.
    baseline: Floats
    # Of the relatives' residuals. None without a kinship, or if its heritability is 0.
    correlation: Correlation | None
    # What the search ranks: the trait less its fit, times the inverse of `correlation`.
    residuals: Floats
    # The divisor of the chi-squared statistics of `residuals`.
    inflation: float
    # False for a second scale that is nearly the same as the first.
    is_searched: bool
    # Whether the trait of the scores can replace `residuals`, so that one pass ranks both lists.
    is_scored_trait: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class NullModel:
    """Covariates, strata, main effects and relatedness. Row i of an array is `samples[i]`."""

    # Those with the trait, a stratum, every covariate, and an entry in any kinship or LOCO file.
    samples: Indices
    is_binary: bool
    # Standardised covariate columns, then stratum indicators. There is no intercept.
    covariates: Floats
    # The covariate of each column that is not a stratum indicator.
    covariate_names: list[str]
    # None if there are no relatives and no matrix was passed.
    kinship: Kinship | None
    loco: LocoPredictions | None
    # The first is the scale of the scores.
    scales: tuple[ScaleFit, ...]
    # Not logged yet.
    notes: list[str]

    def expand_to_dataset(self, values: Floats, sample_count: int) -> Floats:
        """Return `values` for all `sample_count` samples of the data set: NaN if excluded."""
        expanded = np.full(sample_count, np.nan)
        expanded[self.samples] = values
        return expanded
