"""The options of `scan` and `assess`: their defaults, and the validation that needs no data.

The command line reads the defaults as class attributes, so this module must import neither numpy
nor polars.
"""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from credloci._utils.validation import (
    Names,
    as_name_list,
    as_path,
    ensure_list,
    validate_float,
    validate_int,
    validate_positive_int,
    validate_range,
    validate_seed,
    validate_threads,
)
from credloci.errors import InputError

# The values that `orders=None` and `top=None` resolve to, without `between` and `threshold`.
DEFAULT_ORDERS = (1, 2)
DEFAULT_TOP = 100
RANKINGS = ("interaction", "gain")
# Of `mdr` and `beam_search`.
DEFAULT_FOLDS = 10
DEFAULT_BEAM_MAX_ORDER = 4

# None selects the default: all SNPs, or the data set's covariates.
type _NameSelection = tuple[str, ...] | None
# "auto", "none", a `Path`, or a matrix or a frame, which the kinship's reader validates.
type KinshipOption = Any


class TwoStageDefaults:
    best = 100
    orders = (1, 2, 3, 4)
    top = 25


@dataclass(frozen=True, kw_only=True)
class ScanOptions:
    """The arguments of `scan` that define the search. See `scan` for their meaning.

    `score` and the range of `alpha` are validated by the core, and `quantitative` by `Trait`.
    """

    orders: tuple[int, ...] | None = None
    score: str = "bde"
    alpha: float = 15
    top: int | None = None
    given: tuple[str, ...] = ()
    size_prior: bool = True
    threads: int | None = None
    snps: _NameSelection = None
    between: tuple[_NameSelection, _NameSelection] | None = None
    threshold: float | None = None
    covariates: _NameSelection = None
    quantitative: str | None = None
    sex_chromosomes: bool = False
    rank_by: str = RANKINGS[0]
    kinship: KinshipOption = "auto"
    loco: Path | None = None
    backend: str | None = None

    @classmethod
    def from_arguments(
        cls,
        orders: int | Iterable[int] | None = orders,
        score: str = score,
        alpha: float = alpha,
        top: int | None = top,
        given: Names = given,
        size_prior: bool = size_prior,
        threads: int | None = threads,
        *,
        snps: Names | None = snps,
        between: object = between,
        threshold: float | None = threshold,
        covariates: Names | None = covariates,
        quantitative: str | None = quantitative,
        sex_chromosomes: bool = sex_chromosomes,
        rank_by: object = rank_by,
        kinship: object = kinship,
        loco: object = loco,
        backend: str | None = backend,
    ) -> Self:
        """Validate and convert the arguments of a public function.

        The positional parameters are those of `scan`, in its order, for `estimate_scan`.
        """
        if snps is not None and between is not None:
            raise InputError("give `snps` or `between`, not both")
        # Not converted to float, because a report prints `alpha` as it was passed.
        validate_float("alpha", alpha)
        return cls(
            orders=None if orders is None else validate_orders(orders),
            score=score,
            alpha=alpha,
            top=None if top is None else validate_positive_int("top", top),
            given=tuple(as_name_list("given", given)),
            size_prior=bool(size_prior),
            threads=validate_threads(threads),
            snps=_as_name_selection("snps", snps),
            between=None if between is None else _validate_between(between),
            threshold=None if threshold is None else validate_float("threshold", threshold),
            covariates=_as_name_selection("covariates", covariates),
            quantitative=quantitative,
            sex_chromosomes=bool(sex_chromosomes),
            rank_by=_validate_ranking(rank_by),
            kinship=validate_kinship(kinship),
            loco=validate_loco(loco),
            backend=backend,
        )

    @property
    def resolved_orders(self) -> tuple[int, ...]:
        """`orders`, or its default: only pairs with `between`."""
        if self.orders is not None:
            return self.orders
        return DEFAULT_ORDERS if self.between is None else (2,)

    @property
    def resolved_top(self) -> int | None:
        """`top`, or its default: no limit (None) with a `threshold`."""
        if self.top is None and self.threshold is None:
            return DEFAULT_TOP
        return self.top


@dataclass(frozen=True, kw_only=True)
class AssessmentOptions:
    """The arguments of `assess` that define its columns. See `assess` for their meaning."""

    permutations: int = 999
    seed: int = 0
    covariates: _NameSelection = None
    # In the unit of the positions. None is the default for that unit.
    min_distance: float | None = None
    max_r2: float = 0.1

    @classmethod
    def from_arguments(
        cls,
        *,
        permutations: object = permutations,
        seed: object = seed,
        covariates: Names | None = covariates,
        min_distance: object = min_distance,
        max_r2: object = max_r2,
    ) -> Self:
        """Validate and convert the keywords of a public function."""
        if min_distance is not None:
            min_distance = validate_range("min_distance", min_distance, math.inf)
        return cls(
            permutations=validate_permutations(permutations),
            seed=validate_seed(seed),
            covariates=_as_name_selection("covariates", covariates),
            min_distance=min_distance,
            max_r2=validate_range("max_r2", max_r2, 1),
        )

    def resolve_min_distance(self, is_in_centimorgans: bool) -> float:
        """Return `min_distance`, or by default 1 cM or 1 Mb."""
        if self.min_distance is not None:
            return self.min_distance
        return 1.0 if is_in_centimorgans else 1e6


def validate_orders(orders: object) -> tuple[int, ...]:
    """Return one order, or several, as a tuple. The core checks the upper limit."""
    return tuple(validate_positive_int("an order", order) for order in ensure_list(orders))


def validate_permutations(permutations: object) -> int:
    return validate_int("permutations", permutations, min_value=0)


def validate_kinship(kinship: object) -> KinshipOption:
    """Return "auto" or "none", a `Path` for any other text, or else `kinship` itself."""
    if kinship is None or isinstance(kinship, bool):
        return "auto" if kinship else "none"
    if isinstance(kinship, str) and kinship in ("auto", "none"):
        return kinship
    return as_path("kinship", kinship) if isinstance(kinship, str | os.PathLike) else kinship


def validate_loco(loco: object) -> Path | None:
    return None if loco is None or loco is False else as_path("loco", loco)


def _validate_ranking(rank_by: object) -> str:
    if not isinstance(rank_by, str) or rank_by not in RANKINGS:
        raise InputError(f"`rank_by` must be 'interaction' or 'gain', not {rank_by!r}")
    return rank_by


def _validate_between(between: object) -> tuple[_NameSelection, _NameSelection]:
    if isinstance(between, str) or not isinstance(between, Sequence) or len(between) != 2:
        raise InputError("`between` must be two lists of SNPs")
    first, second = between
    return _as_name_selection("between", first), _as_name_selection("between", second)


def _as_name_selection(argument: str, names: Names | None) -> _NameSelection:
    return None if names is None else tuple(as_name_list(argument, names))
