"""The trait's own values, as a second scale beside its ranks."""

import numpy as np

from credloci._utils.types import Floats
from credloci.epistasis.null_model.glm import predict_least_squares

# At each end, this many of the values can be outliers.
_OUTLIER_FRACTION = 0.02
_MIN_OUTLIER_COUNT = 4
# An outlier is this fraction of the other values' range beyond them: 3.4 SD for a normal trait.
_FENCE_MARGIN = 1 / 3
_REFIT_COUNT = 3
_MAX_DISTINCT_CORRELATION = 0.98
_MAX_IGNORED_CHI2 = 5


def winsorise_outliers(values: Floats, design: Floats) -> Floats:
    """Return `values`, with each outlying residual on `design` reduced to the most extreme other.

    Carriers of a rare, large effect are not outliers. Clipping them would flatten the other SNPs'
    effects among them, which is an interaction.
    """
    # The first fit must not be distorted by the outliers.
    winsorised = _clip_to_inliers(values)
    for _ in range(_REFIT_COUNT):
        if np.ptp(winsorised) == 0:
            break
        fitted = predict_least_squares(design, winsorised)
        residuals = values - fitted
        clipped = _clip_to_inliers(residuals)
        winsorised = np.where(clipped == residuals, values, fitted + clipped)
    return winsorised


def differs_from_ranks(value_residuals: Floats, rank_residuals: Floats, score: Floats) -> bool:
    """Return whether a search of the values could find what a search of the ranks misses.

    The residuals are on the covariates, and `score` is that of the main effects on the ranks.
    """
    correlation = np.corrcoef(value_residuals, rank_residuals)[0, 1]
    # A slight curvature turns main effects that explain h1 and h2 of the variance into a product
    # term. Its share of the curvature is about 2 h1 h2, which matters in a large sample.
    curvature_chi2 = len(score) * (1 - correlation**2)
    product_chi2 = curvature_chi2 * (score.var() / rank_residuals.var()) ** 2 / 2
    return bool(correlation < _MAX_DISTINCT_CORRELATION or product_chi2 > _MAX_IGNORED_CHI2)


def _clip_to_inliers(values: Floats) -> Floats:
    sample_count = len(values)
    tail_count = max(_MIN_OUTLIER_COUNT, int(_OUTLIER_FRACTION * sample_count))
    tail_count = min(tail_count, sample_count // 10)
    ends = [tail_count, sample_count - 1 - tail_count]
    low, high = np.partition(values, ends)[ends]
    margin = _FENCE_MARGIN * (high - low)
    inliers = values[(values >= low - margin) & (values <= high + margin)]
    return np.asarray(values.clip(inliers.min(), inliers.max()))
