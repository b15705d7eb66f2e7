"""The result of fine-mapping one locus."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from credloci._utils.frames import build_frame
from credloci._utils.logging import format_count, log_notes
from credloci._utils.types import Floats
from credloci._utils.validation import validate_float
from credloci.data.sites import Sites
from credloci.data.variant_lists import add_coordinate_columns
from credloci.errors import InputError
from credloci.output.display import (
    DisplayMixin,
    DisplayTable,
    escape_nonprintable,
    format_table_title,
)
from credloci.output.multi_table import MultiTableMixin
from credloci.output.tables import iter_tsv

# The columns that each table always has. Coordinates and alleles follow them, if they are known.
TABLE_SCHEMAS: dict[str, dict[str, Any]] = {
    "variants": {
        "variant": pl.String,
        "z": pl.Float64,
        "pip": pl.Float64,
        "credible_set": pl.Int64,
        "excluded": pl.String,
        "pip_error": pl.Float64,
        "effect_mean": pl.Float64,
        "effect_sd": pl.Float64,
    },
    "credible_sets": {
        "credible_set": pl.Int64,
        "variants": pl.List(pl.String),
        "coverage": pl.Float64,
        "min_abs_r": pl.Float64,
    },
    "configurations": {
        "variants": pl.List(pl.String),
        "size": pl.Int64,
        "log_bf": pl.Float64,
        "posterior": pl.Float64,
    },
    "sizes": {"size": pl.Int64, "posterior": pl.Float64},
    "diagnostics": {
        "variant": pl.String,
        "partner": pl.String,
        "r": pl.Float64,
        "z": pl.Float64,
        "expected_z": pl.Float64,
        "residual": pl.Float64,
        "flip_log_lr": pl.Float64,
    },
    "summary": {
        "method": pl.String,
        "error": pl.Float64,
        "coverage": pl.Float64,
        "posterior_held": pl.Float64,
        "ld_inflation": pl.Float64,
        "ld_noise": pl.Float64,
        "ld_repair": pl.Float64,
        "prior_variance": pl.String,
        "notes": pl.String,
    },
}

_MIN_DISPLAYED_POSTERIOR = 0.0005


def count_to_level(cumulative_probabilities: Floats, level: float) -> int:
    """Return the length of the shortest prefix that reaches `level`, allowing for rounding.

    If none does, it is the full length plus 1.
    """
    return int(np.searchsorted(cumulative_probabilities, level - 1e-9)) + 1


def group_excluded_variants(
    names: Iterable[str], exclusion_reasons: Iterable[str | None]
) -> dict[str, list[str]]:
    """Return the names of the excluded variants by reason, both in input order."""
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in zip(names, exclusion_reasons, strict=True):
        if reason is not None:
            names_by_reason.setdefault(reason, []).append(name)
    return names_by_reason


@dataclass(frozen=True, eq=False, repr=False)
class FinemapResult(MultiTableMixin, DisplayMixin):
    """The posterior of one locus.

    Attributes:
        variants: A row for each input variant, in input order: `variant`, `z`, `pip`,
            `credible_set`, `excluded`, `pip_error`, `effect_mean` and `effect_sd`. An excluded
            variant has the reason in `excluded`, and nulls for its results. Coordinates, alleles
            and their `alignment` with the LD follow, if they are known.
        credible_sets: A row for each signal: `credible_set` (from 1), `variants` (a list of
            names), `coverage` and `min_abs_r`.
        configurations: The `top` most probable configurations, in descending order: `variants`,
            `size`, `log_bf` (natural log) and `posterior`.
        sizes: The posterior of the number of causal variants: `size` and `posterior`.
        diagnostics: Each variant's z and the value that the LD predicts: `variant`, `partner`,
            `r`, `z`, `expected_z`, `residual` and `flip_log_lr`. Empty without the LD check.
        method: "exact" or "sampled".
        error: The largest Monte Carlo standard error of a PIP, which is 0 if they are exact.
        coverage: The posterior probability that a credible set had to reach.
        posterior_held: The sum of the posteriors in `configurations`.
        prior_variance: The values of W that were used.
        ld_inflation: The covariance of z was modelled as `ld_inflation` (R + `ld_noise` I).
        ld_noise: 0, with an `ld_inflation` of 1, unless z is overdispersed relative to the LD.
        ld_repair: The value added to the diagonal of a matrix that is not positive semidefinite.
        notes: What was excluded, assumed or adjusted.
    """

    variants: pl.DataFrame
    credible_sets: pl.DataFrame
    configurations: pl.DataFrame
    sizes: pl.DataFrame
    diagnostics: pl.DataFrame
    method: str
    error: float
    coverage: float
    posterior_held: float
    prior_variance: tuple[float, ...]
    ld_inflation: float
    ld_noise: float
    ld_repair: float
    notes: tuple[str, ...]
    _sites: Sites
    # Each variant's largest r² with the lead variant of a credible set or, if there is no set,
    # with the variant of highest PIP.
    _lead_r2: Floats
    _settings: dict[str, object]

    _TABLES = (
        "variants",
        "credible_sets",
        "configurations",
        "credible_configurations",
        "sizes",
        "diagnostics",
        "summary",
    )

    def credible_configurations(self, level: float | None = None) -> pl.DataFrame:
        """Select the fewest configurations whose posteriors sum to `level`.

        Args:
            level: A probability above 0 and at most 1. By default, `coverage`.

        Returns:
            The first rows of `configurations`, with the columns `cumulative` (Float64) and
            `complete` (Boolean). If the `top` configurations do not reach `level`, it has them
            all, `complete` is false, and a note is logged.

        Raises:
            InputError: If `level` is not a number in that range.

        >>> import credloci as cl
        >>> fit = cl.finemap([7.5, 5.1], [[1, 0.7], [0.7, 1]], variants=["a", "b"])
        >>> fit.credible_configurations(0.95)["variants"].to_list()
        [['a'], ['a', 'b']]
        """
        level = self.coverage if level is None else validate_float("level", level)
        if not 0 < level <= 1:
            raise InputError(f"level must be above 0 and at most 1, such as 0.95, not {level}")
        configurations = self._select_configurations(level)
        if not configurations["complete"][0]:
            note = (
                f"the {level:g} credible set is not complete: the "
                f"{format_count(configurations.height, 'configuration')} kept hold "
                f"{self.posterior_held:.3g} of the posterior; raise `top`"
            )
            log_notes([note])
        return configurations

    def _select_configurations(self, level: float) -> pl.DataFrame:
        cumulative = np.cumsum(self.configurations["posterior"].to_numpy()).clip(max=1)
        required_count = count_to_level(cumulative, level)
        row_count = min(required_count, len(cumulative))
        return self.configurations.head(row_count).hstack(
            [
                pl.Series("cumulative", cumulative[:row_count]),
                pl.Series("complete", np.full(row_count, row_count == required_count)),
            ]
        )

    @property
    def summary(self) -> pl.DataFrame:
        """The attributes that are not tables, as one row; tuples are joined into strings."""
        row = (
            self.method,
            self.error,
            self.coverage,
            self.posterior_held,
            self.ld_inflation,
            self.ld_noise,
            self.ld_repair,
            ",".join(map(str, self.prior_variance)),
            "; ".join(self.notes),
        )
        return build_frame([row], TABLE_SCHEMAS["summary"])

    def _get_table(self, name: str) -> pl.DataFrame:
        if name == "credible_configurations":
            frame = self._select_configurations(self.coverage)
        else:
            frame = super()._get_table(name)
        return add_coordinate_columns(frame, self._sites)

    def iter_tsv(self) -> Iterator[str]:
        """Format `variants` as tab-separated text.

        Returns:
            An iterator over chunks of the text, starting with the header.

        >>> import credloci as cl
        >>> fit = cl.finemap([7.5, 5.1], [[1, 0.7], [0.7, 1]], variants=["a", "b"])
        >>> "".join(fit.iter_tsv()).split()[:3]
        ['variant', 'z', 'pip']
        """
        return iter_tsv(self.variants)

    def describe(self) -> str:
        """Summarise the fit.

        Returns:
            One line with the number of variants, the method and the number of credible sets.

        >>> import credloci as cl
        >>> fit = cl.finemap([7.5, 5.1], [[1, 0.7], [0.7, 1]], variants=["a", "b"])
        >>> fit.describe()
        'Fine-mapped 2 variants exactly: 1 credible set'
        """
        if self.method == "exact":
            method_text = "exactly"
        else:
            method_text = f"by sampling (PIP error {self.error:.2g})"
        return (
            f"Fine-mapped {format_count(self.variants.height, 'variant')} {method_text}: "
            f"{format_count(self.credible_sets.height, 'credible set')}"
        )

    def findings(self) -> list[str]:
        """Describe the signals in words.

        Returns:
            A sentence for each credible set, or one sentence that says that there is none.

        >>> import credloci as cl
        >>> fit = cl.finemap([7.5, 5.1], [[1, 0.7], [0.7, 1]], variants=["a", "b"])
        >>> fit.findings()
        ['Signal 1: a (PIP 1.00) is causal with probability 1.000.']
        """
        pip_by_variant = dict(zip(self.variants["variant"], self.variants["pip"], strict=True))
        sentences = []
        for set_number, members, coverage, _ in self.credible_sets.rows():
            lead_variant = members[0]
            subject = (
                f"{escape_nonprintable(lead_variant)} (PIP {pip_by_variant[lead_variant]:.2f})"
            )
            if len(members) > 1:
                subject = f"one of {len(members):,} variants, led by {subject},"
            sentences.append(
                f"Signal {set_number}: {subject} is causal with probability {coverage:.3f}."
            )
        return sentences or [
            f"No signal is strong and narrow enough for a {self.coverage:.0%} credible set."
        ]

    def _iter_display_tables(self, rows: int | None) -> Iterator[DisplayTable]:
        set_rows = [
            (tuple(members), set_number, len(members), coverage, min_abs_r)
            for set_number, members, coverage, min_abs_r in self.credible_sets.rows()
        ]
        if set_rows:
            set_columns = ["variants", "set", "size", "coverage", "min_abs_r"]
            yield DisplayTable.from_rows("Credible sets", set_columns, set_rows)

        variant_columns = ["variant", "z", "pip", "credible_set", "effect_mean", "effect_sd"]
        variant_rows = [
            row for row in self.variants.iter_rows(named=True) if row["pip"] is not None
        ]
        top_rows = sorted(variant_rows, key=lambda row: -row["pip"])[:rows]
        yield DisplayTable.from_rows(
            format_table_title("Variants, by PIP", len(top_rows), self.variants.height),
            variant_columns,
            [[row[column] for column in variant_columns] for row in top_rows],
        )

        yield DisplayTable.from_frame("Leading configurations", self.configurations, rows)

        size_rows = [
            (size, posterior)
            for size, posterior in self.sizes.iter_rows()
            if posterior >= _MIN_DISPLAYED_POSTERIOR
        ]
        yield DisplayTable.from_rows("Number of causal variants", self.sizes.columns, size_rows)
