"""The genomic inflation factor of the interaction test, from random pairs."""

from dataclasses import dataclass

import numpy as np

from credloci import _native
from credloci._utils.logging import format_count
from credloci._utils.types import Floats, Indices
from credloci._utils.validation import validate_positive_int, validate_seed
from credloci.data.dataset import Dataset
from credloci.epistasis.null_model.calibration import draw_random_pairs
from credloci.epistasis.result import ScanResult, require_scan_result
from credloci.errors import InputError

_DEFAULT_PAIR_COUNT = 5_000
# With fewer pairs, the factor's standard error exceeds 0.2.
_MIN_REPORTED_PAIR_COUNT = 100
_MEDIAN_OF_CHI2_1DF = 0.454936423119572


@dataclass(frozen=True, eq=False, repr=False)
class Inflation:
    """The product term's test in random pairs of the searched SNPs.

    Attributes:
        chi2: Each pair's chi-squared statistic, with one degree of freedom.
    """

    chi2: Floats

    @property
    def factor(self) -> float:
        """Lambda: the median of `chi2` over its value under the null hypothesis."""
        return float(np.median(self.chi2)) / _MEDIAN_OF_CHI2_1DF

    def describe(self) -> str:
        """Summarise the result.

        Returns:
            One line with the factor and the number of pairs.

        >>> Inflation(np.array([0.1, 0.5, 2.0])).describe()
        'The inflation factor (lambda) of the interaction test is 1.10, in 3 pairs'
        """
        return (
            f"The inflation factor (lambda) of the interaction test is {self.factor:.2f}, "
            f"in {format_count(len(self.chi2), 'pair')}"
        )

    def __repr__(self) -> str:
        return self.describe()


def compute_inflation(
    hits: ScanResult,
    pair_count: int = _DEFAULT_PAIR_COUNT,
    *,
    seed: int = 0,
    data: Dataset | None = None,
) -> Inflation:
    """Test the product term of random searched pairs, under the scan's null model.

    Most pairs do not interact, so a factor well above 1 shows structure that the null model lacks.

    Args:
        hits: The result of `scan`, `beam_search` or `assess`.
        pair_count: The number of pairs to draw. A pair with no interaction term, such as one with
            a constant SNP, is then dropped.
        seed: The random seed.
        data: As for `assess`.

    Returns:
        The statistics, on the scale of the scores, and their inflation factor.

    Raises:
        InputError: An argument is invalid, the genotypes are absent or not those that were
            scanned, or no pair can be tested.

    >>> import credloci as cl
    >>> round(cl.compute_inflation(cl.scan(cl.example_cohort())).factor, 1)
    1.0
    """
    hits = require_scan_result(hits, data)
    chi2 = _test_random_pairs(
        hits, validate_positive_int("pair_count", pair_count), validate_seed(seed)
    )
    if not len(chi2):
        raise InputError("there is no inflation factor: no pair of the searched SNPs can be tested")
    return Inflation(chi2)


def compute_reported_inflation(hits: ScanResult) -> Inflation | None:
    """Return the default of `compute_inflation`, or None if it is irrelevant or too imprecise.

    It is also None for a loaded result that lacks an input of its null model.
    """
    search = hits._search
    has_inputs = search.data is not None and not search.null_inputs.missing_options
    if not (hits._has_searched_interactions() and has_inputs):
        return None
    chi2 = _test_random_pairs(hits, _DEFAULT_PAIR_COUNT, seed=0)
    return Inflation(chi2) if len(chi2) >= _MIN_REPORTED_PAIR_COUNT else None


def _test_random_pairs(hits: ScanResult, pair_count: int, seed: int) -> Floats:
    search = hits._search
    data = search.require_data()
    null_model = search.null_model
    scale = null_model.scales[0]
    chi2, _, degrees_of_freedom = _native.compute_interaction_statistics(
        data.packed_genotypes,
        null_model.expand_to_dataset(scale.residuals, len(data.samples)),
        _draw_searched_pairs(search.request, pair_count, seed).tolist(),
        search.request["threads"],
    )
    return chi2[degrees_of_freedom > 0] / scale.inflation


def _draw_searched_pairs(request: _native.SearchRequest, max_count: int, seed: int) -> Indices:
    snps = np.array(request["snps"], np.intp)
    if request["partners"] is None:
        return draw_random_pairs(snps, max_count, seed)
    partners = np.array(request["partners"], np.intp)
    pair_count = len(snps) * len(partners)
    generator = np.random.default_rng(seed)
    numbers = generator.choice(pair_count, min(max_count, pair_count), replace=False)
    pairs = np.column_stack([snps[numbers // len(partners)], partners[numbers % len(partners)]])
    # The two lists may overlap.
    is_distinct = pairs[:, 0] != pairs[:, 1]
    pairs = pairs[is_distinct]
    pairs.sort()
    return np.unique(pairs, axis=0)
