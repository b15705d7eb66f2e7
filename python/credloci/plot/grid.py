"""The heatmap of a model's contingency table."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

from credloci._utils.logging import format_truncated_list
from credloci._utils.types import Floats
from credloci._utils.validation import Names, as_name_list, validate_positive_int
from credloci.data.dataset import Dataset
from credloci.epistasis.scoring import table
from credloci.errors import InputError, TooLargeError
from credloci.output.disclosure import DEFAULT_MIN_CELL_SIZE
from credloci.plot.figure import Plot
from credloci.plot.style import LITERAL_TEXT, format_genotype_labels, format_label
from credloci.plot.suppression import Margin, find_hidden_cells

_MAX_CELL_COUNT = 729
# A cell with fewer samples is translucent, and does not affect the colour scale.
_MIN_OPAQUE_SAMPLE_COUNT = 10
_HIDDEN_CELL_RGBA = (0.8, 0.8, 0.8, 1.0)


@dataclass(frozen=True, kw_only=True)
class _Cells:
    """The contents of the cells, in row-major order.

    A hidden cell has the count and the value of an empty one, so that nothing that is drawn, not
    even the colour scale, depends on its trait.
    """

    is_binary: bool
    is_hidden: NDArray[np.bool_]
    sample_counts: NDArray[Any]
    # The proportion of cases, or the trait's mean. NaN in an empty cell.
    values: Floats
    count_labels: list[str]

    @classmethod
    def from_table(
        cls,
        frame: pl.DataFrame,
        snps: list[str],
        *,
        is_binary: bool,
        min_cell_size: int,
        published_margins: Iterable[Margin],
    ) -> Self:
        """Read the last two columns of the frame that `table` returns."""
        last_columns = [column.to_numpy() for column in frame.get_columns()[-2:]]
        if is_binary:
            case_counts, control_counts = last_columns
            sample_counts = case_counts + control_counts
            values = np.where(sample_counts > 0, case_counts / sample_counts.clip(1), np.nan)
            count_labels = [
                f"{case_count:,} | {control_count:,}"
                for case_count, control_count in zip(case_counts, control_counts, strict=True)
            ]
        else:
            sample_counts, values = last_columns
            count_labels = [f"n = {count:,}" for count in sample_counts]
        is_hidden = find_hidden_cells(sample_counts, snps, min_cell_size, published_margins)
        for index in np.flatnonzero(is_hidden).tolist():
            is_small = sample_counts[index] < min_cell_size
            count_labels[index] = f"n < {min_cell_size:,}" if is_small else "hidden"
        return cls(
            is_binary=is_binary,
            is_hidden=is_hidden,
            sample_counts=np.where(is_hidden, 0, sample_counts),
            values=np.where(is_hidden, np.nan, values),
            count_labels=count_labels,
        )

    @property
    def is_opaque(self) -> NDArray[np.bool_]:
        """The mask of opaque cells. It always includes the cell with the most samples."""
        min_count = min(_MIN_OPAQUE_SAMPLE_COUNT, self.sample_counts.max())
        return np.asarray(self.sample_counts >= min_count)


@dataclass(frozen=True, kw_only=True)
class _Layout:
    """The strata and the first half of the SNPs index the rows, and the other SNPs the columns."""

    stratum_names: list[str]
    row_snps: list[str]
    column_snps: list[str]
    row_labels: list[str]
    column_labels: list[str]

    @classmethod
    def from_table(cls, frame: pl.DataFrame, data: Dataset, snps: list[str]) -> Self:
        stratum_names = frame.columns[: -2 - len(snps)]
        strata = [row[: len(stratum_names)] for row in frame.rows()[:: 3 ** len(snps)]]
        row_snps = snps[: len(snps) // 2]
        column_snps = snps[len(snps) // 2 :]
        genotype_labels = _format_cell_labels(data, row_snps, "  ")
        return cls(
            stratum_names=stratum_names,
            row_snps=row_snps,
            column_snps=column_snps,
            row_labels=[
                " ".join([*map(format_label, stratum), label]).strip()
                for stratum in strata
                for label in genotype_labels
            ],
            column_labels=_format_cell_labels(data, column_snps, "\n"),
        )

    @property
    def row_count(self) -> int:
        return len(self.row_labels)

    @property
    def column_count(self) -> int:
        return len(self.column_labels)

    @property
    def has_tall_rows(self) -> bool:
        return self.row_count <= 3


@dataclass(frozen=True)
class _ColourScale:
    """A diverging scale from `centre - half_range` to `centre + half_range`."""

    centre: float
    half_range: float

    @classmethod
    def from_cells(cls, cells: _Cells) -> Self:
        if not cells.sample_counts.any():
            return cls(0, 1)
        weights = cells.sample_counts / cells.sample_counts.sum()
        centre = float(np.nansum(cells.values * weights))
        half_range = float(np.abs(cells.values - centre)[cells.is_opaque].max()) * 1.15
        if half_range == 0:
            half_range = abs(centre) / 10 or 1
        if cells.is_binary:
            # A minimum range keeps small differences in risk from getting saturated colours.
            half_range = max(half_range, min(centre, 1 - centre) / 2)
        return cls(centre, half_range)

    def to_mappable(self) -> ScalarMappable:
        low = self.centre - self.half_range
        high = self.centre + self.half_range
        return ScalarMappable(TwoSlopeNorm(self.centre, low, high), colormaps["RdBu_r"])


def risk_grid(
    data: Dataset, snps: Names, given: Names = (), *, min_cell_size: int = DEFAULT_MIN_CELL_SIZE
) -> Figure:
    """Plot the proportion of cases, or the trait's mean, for each combination of genotypes.

    Each cell shows its value and its sample counts. White is the value over all the cells that
    are shown. A cell with fewer than ten samples is pale, unless no cell has more than it.

    Args:
        data: The genotypes and the phenotype.
        snps: The model's SNPs. The first half index the rows, and the others the columns.
        given: SNPs or attributes to stratify by. Each stratum gets a block of rows.
        min_cell_size: A cell with fewer samples is grey, and shows neither its value nor its
            counts, because they could disclose one person's trait. With 1, every cell is shown.

    Returns:
        A figure whose axes are the grid and, unless every cell is hidden, its colour bar.

    Raises:
        InputError: `snps` is empty, a name is unknown, `data` has no phenotype, or no sample is
            called at all of `snps`.
        TooLargeError: The grid has more than 729 cells.

    >>> import credloci as cl
    >>> cl.plot.risk_grid(cl.example_cohort(), ["left", "right"]).axes[0].get_xlabel()
    'right'
    """
    snp_names = as_name_list("snps", snps)
    min_cell_size = validate_positive_int("min_cell_size", min_cell_size)
    if not snp_names:
        raise InputError("a grid needs at least one SNP")
    return draw_risk_grid(data, snp_names, given, min_cell_size=min_cell_size)


def draw_risk_grid(
    data: Dataset,
    snps: list[str],
    given: Names = (),
    *,
    min_cell_size: int,
    published_margins: Iterable[Margin] = (),
) -> Figure:
    """Draw `risk_grid` for a page that also gives the totals of `published_margins`."""
    frame = table(data, snps, given)
    if frame.height > _MAX_CELL_COUNT:
        raise TooLargeError(
            f"the grid has {frame.height:,} cells, which exceeds the limit of {_MAX_CELL_COUNT}"
        )
    cells = _Cells.from_table(
        frame,
        snps,
        is_binary=data.phenotype is not None,
        min_cell_size=min_cell_size,
        published_margins=published_margins,
    )
    if not (cells.sample_counts.any() or cells.is_hidden.any()):
        raise InputError(f"no sample is called at all of {format_truncated_list(snps)}")
    layout = _Layout.from_table(frame, data, snps)
    scale = _ColourScale.from_cells(cells)

    figure = _create_figure(cells, layout)
    axes = figure.subplots()
    _fill_cells(axes, cells, layout, scale)
    _label_cells(axes, cells, layout, scale)
    _draw_block_borders(axes, layout)
    _label_axes(axes, layout)
    if cells.sample_counts.any():
        _add_colour_bar(figure, axes, cells, layout, scale)
    return figure


def _format_cell_labels(data: Dataset, snps: list[str], separator: str) -> list[str]:
    """Label each combination of genotypes."""
    return list(map(separator.join, product(*format_genotype_labels(data, snps))))


def _create_figure(cells: _Cells, layout: _Layout) -> Plot:
    """Size the figure, in inches, to fit the cells and the labels."""
    min_cell_width = 0.95 if layout.column_count <= 3 else 0.7
    cell_width = max(min_cell_width, 0.085 * max(map(len, cells.count_labels)))
    cell_height = 0.95 if layout.has_tall_rows else 0.48
    width = 2.2 + 0.08 * max(map(len, layout.row_labels)) + cell_width * layout.column_count
    height = 0.8 + 0.2 * len(layout.column_snps) + cell_height * layout.row_count
    return Plot(width, max(height, 2.4))


def _fill_cells(axes: Axes, cells: _Cells, layout: _Layout, scale: _ColourScale) -> None:
    rgba = scale.to_mappable().to_rgba(np.nan_to_num(cells.values, nan=scale.centre))
    rgba[:, 3] = np.select([cells.sample_counts == 0, cells.is_opaque], [0, 1], default=0.3)
    rgba[cells.is_hidden] = _HIDDEN_CELL_RGBA
    image = rgba.reshape(layout.row_count, layout.column_count, 4)
    axes.imshow(image, aspect="auto", interpolation="nearest")


def _label_cells(axes: Axes, cells: _Cells, layout: _Layout, scale: _ColourScale) -> None:
    """Write each non-empty cell's value above its counts."""
    value_format = _choose_value_format(cells, scale)
    font_size = 11 if layout.has_tall_rows else 9
    is_dark = cells.is_opaque & (np.abs(cells.values - scale.centre) > 0.6 * scale.half_range)
    for index in np.flatnonzero(cells.sample_counts).tolist():
        y, x = divmod(index, layout.column_count)
        style: dict[str, Any] = {"ha": "center", "color": "white" if is_dark[index] else "black"}
        value_label = format(cells.values[index], value_format)
        axes.text(x, y, value_label, va="bottom", size=font_size, weight="bold", **style)
        axes.text(x, y + 0.08, cells.count_labels[index], va="top", size=8, **style)
    for index in np.flatnonzero(cells.is_hidden).tolist():
        y, x = divmod(index, layout.column_count)
        axes.text(x, y, cells.count_labels[index], ha="center", va="center", size=8)


def _choose_value_format(cells: _Cells, scale: _ColourScale) -> str:
    """Return a format specification that resolves about 1% of the colour scale."""
    if cells.is_binary:
        return ".2f"
    decimal_count = max(0, 2 - math.floor(math.log10(scale.half_range)))
    if decimal_count < 6 and scale.half_range < 1e7:
        return f".{decimal_count}f"
    return ".3g"


def _draw_block_borders(axes: Axes, layout: _Layout) -> None:
    """Separate the blocks of three genotypes of the innermost SNP on each axis."""
    for column in range(3, layout.column_count, 3):
        axes.axvline(column - 0.5, color="black", linewidth=0.8)
    if layout.row_snps:
        for row in range(3, layout.row_count, 3):
            axes.axhline(row - 0.5, color="black", linewidth=0.8)


def _label_axes(axes: Axes, layout: _Layout) -> None:
    axes.set_xticks(range(layout.column_count), layout.column_labels, **LITERAL_TEXT)
    axes.set_yticks(range(layout.row_count), layout.row_labels, **LITERAL_TEXT)
    axes.tick_params(length=0)
    axes.set_xlabel("\n".join(map(format_label, layout.column_snps)), **LITERAL_TEXT)
    row_variables = layout.stratum_names + layout.row_snps
    axes.set_ylabel(", ".join(map(format_label, row_variables)), **LITERAL_TEXT)


def _add_colour_bar(
    figure: Figure, axes: Axes, cells: _Cells, layout: _Layout, scale: _ColourScale
) -> None:
    colour_bar = figure.colorbar(scale.to_mappable(), ax=axes, aspect=max(12, 2 * layout.row_count))
    if cells.is_binary:
        colour_bar.set_label("proportion of cases\n(below it: cases | controls)", size=9)
        low = max(scale.centre - scale.half_range, 0)
        high = min(scale.centre + scale.half_range, 1)
        colour_bar.ax.set_ylim(low, high)
    else:
        colour_bar.set_label("mean of the trait", size=9)
