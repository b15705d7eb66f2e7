"""The interaction plot: the trait by one SNP's genotype, with a line for each of another's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from credloci._utils.logging import format_truncated_list
from credloci._utils.types import Floats
from credloci._utils.validation import Names, as_name_list, validate_positive_int
from credloci.data.dataset import Dataset, require_dataset
from credloci.epistasis.scoring import require_distinct_variables
from credloci.errors import InputError
from credloci.output.disclosure import DEFAULT_MIN_CELL_SIZE
from credloci.plot.figure import Plot
from credloci.plot.style import (
    COLOURS,
    LITERAL_TEXT,
    MARKERS,
    add_legend,
    format_genotype_labels,
    format_label,
    hide_top_right_spines,
)
from credloci.plot.suppression import Margin, find_hidden_cells

MAX_EFFECT_ORDER = 3
_UPPER_QUANTILE = 0.975
# The horizontal shift between lines, which keeps their intervals from overlapping.
_LINE_OFFSET = 0.05


@dataclass(frozen=True)
class _Estimates:
    """Arrays with an axis for the genotypes of each SNP, padded to three axes."""

    is_observed: NDArray[np.bool_]
    # NaN in an empty or a hidden cell.
    means: Floats
    # The bounds of the 95% confidence interval.
    lower: Floats
    upper: Floats

    @classmethod
    def from_dataset(
        cls, data: Dataset, snps: list[str], min_cell_size: int, margins: Iterable[Margin]
    ) -> Self:
        calls, trait = data.to_numpy(snps), data.phenotype_column.numbers
        is_complete = (calls >= 0).all(axis=1) & ~np.isnan(trait)
        if not is_complete.any():
            raise InputError(f"no sample is called at all of {format_truncated_list(snps)}")
        cells = calls[is_complete] @ 3 ** np.arange(len(snps))[::-1]
        values = trait[is_complete]
        counts = np.bincount(cells, minlength=3 ** len(snps))
        is_visible = (counts > 0) & ~find_hidden_cells(counts, snps, min_cell_size, margins)
        sizes = np.where(is_visible, counts, np.nan)
        means = np.bincount(cells, values, len(counts)) / sizes
        if data.phenotype is None:
            squares = np.bincount(cells, (values - means[cells]) ** 2, len(counts))
            lower, upper = _compute_t_interval(means, squares, sizes)
        else:
            lower, upper = _compute_wilson_interval(means, sizes)
        shape = (3, 3, -1)
        is_observed = counts.reshape(shape) > 0
        return cls(is_observed, means.reshape(shape), lower.reshape(shape), upper.reshape(shape))

    def find_genotypes(self, axis: int) -> list[int]:
        """Return the genotypes of one SNP that occur. Inbred lines have no heterozygotes."""
        return list(np.unique(np.nonzero(self.is_observed)[axis]).tolist())


def _compute_t_interval(means: Floats, squares: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """`squares` are the sums of squared deviations. A cell of one sample has no interval."""
    from scipy.special import stdtrit

    degrees_of_freedom = np.where(sizes > 1, sizes - 1, np.nan)
    standard_errors = np.sqrt(squares / degrees_of_freedom / sizes)
    half_widths = stdtrit(degrees_of_freedom, _UPPER_QUANTILE) * standard_errors
    return means - half_widths, means + half_widths


def _compute_wilson_interval(proportions: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    from scipy.special import ndtri

    weights = ndtri(_UPPER_QUANTILE) ** 2 / sizes
    centres = (proportions + weights / 2) / (1 + weights)
    variances = weights * (proportions * (1 - proportions) + weights / 4)
    half_widths = np.sqrt(variances) / (1 + weights)
    return centres - half_widths, centres + half_widths


def effect(data: Dataset, snps: Names, *, min_cell_size: int = DEFAULT_MIN_CELL_SIZE) -> Figure:
    """Plot the proportion of cases, or the trait's mean, by genotype, with 95% intervals.

    Lines that are not parallel show an interaction on the plotted scale. The trait is not adjusted,
    and the intervals (Wilson's, or Student's t) assume unrelated samples.

    Args:
        data: The genotypes and the phenotype.
        snps: Two or three SNPs. The first is on the horizontal axis, and each genotype of the
            second has a line. Each genotype of a third has a panel.
        min_cell_size: A combination of genotypes with fewer samples is not drawn, as in
            `risk_grid`.

    Returns:
        A figure whose axes are the panels.

    Raises:
        InputError: `snps` does not have two or three distinct known names, `data` has no
            phenotype, or no sample is called at all of `snps`.

    >>> import credloci as cl
    >>> cl.plot.effect(cl.example_cohort(), ["left", "right"]).axes[0].get_ylabel()
    'proportion of cases'
    """
    require_dataset(data)
    snp_names = as_name_list("snps", snps)
    min_cell_size = validate_positive_int("min_cell_size", min_cell_size)
    require_distinct_variables(snp_names)
    if not 2 <= len(snp_names) <= MAX_EFFECT_ORDER:
        raise InputError(
            f"an effect plot takes 2 or 3 `snps`, not {len(snp_names)}; use risk_grid for others"
        )
    return draw_effect(data, snp_names, min_cell_size=min_cell_size)


def draw_effect(
    data: Dataset, snps: list[str], *, min_cell_size: int, published_margins: Iterable[Margin] = ()
) -> Figure:
    """Draw `effect` for a page that also gives the totals of `published_margins`."""
    estimates = _Estimates.from_dataset(data, snps, min_cell_size, published_margins)
    labels = format_genotype_labels(data, snps)
    x_genotypes, line_genotypes, panel_genotypes = map(estimates.find_genotypes, range(3))

    figure = Plot(2 + 3 * len(panel_genotypes), 4)
    panels = figure.subplots(1, len(panel_genotypes), sharey=True, squeeze=False)[0]
    for axes, panel_genotype in zip(panels, panel_genotypes, strict=True):
        lines = [
            _draw_line(axes, estimates, genotype, panel_genotype) for genotype in line_genotypes
        ]
        axes.set_xticks(x_genotypes, [labels[0][genotype] for genotype in x_genotypes])
        axes.set_xlim(x_genotypes[0] - 0.4, x_genotypes[-1] + 0.4)
        axes.set_xlabel(format_label(snps[0]), **LITERAL_TEXT)
        if len(snps) > 2:
            title = f"{format_label(snps[2])}: {labels[2][panel_genotype]}"
            axes.set_title(title, size=10, **LITERAL_TEXT)
        hide_top_right_spines(axes)
    panels[0].set_ylabel(_format_trait_label(data), **LITERAL_TEXT)
    line_labels = [labels[1][genotype] for genotype in line_genotypes]
    add_legend(
        figure, zip(lines, line_labels, strict=True), title=f"lines: {format_label(snps[1])}"
    )
    return figure


def _draw_line(axes: Axes, estimates: _Estimates, genotype: int, panel_genotype: int) -> Line2D:
    means, lower, upper = (
        values[:, genotype, panel_genotype]
        for values in (estimates.means, estimates.lower, estimates.upper)
    )
    visible_indices = np.flatnonzero(~np.isnan(means))
    x = visible_indices + _LINE_OFFSET * (genotype - 1)
    axes.vlines(
        x, lower[visible_indices], upper[visible_indices], color=COLOURS[genotype], linewidth=1
    )
    return axes.plot(x, means[visible_indices], color=COLOURS[genotype], marker=MARKERS[genotype])[
        0
    ]


def _format_trait_label(data: Dataset) -> str:
    if data.phenotype is not None:
        return "proportion of cases"
    return f"mean of {format_label(data.phenotype_column.column or 'the trait')}"
