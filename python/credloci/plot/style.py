"""Colours, labels and legends that the plots share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from credloci.data.dataset import Dataset
from credloci.output.display import escape_nonprintable

# The Okabe-Ito palette, which is distinguishable with any common colour vision deficiency.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#9A9A9A"
MARKERS = "osD^vP"
# Properties for all text that contains a name from the input, so that "$x$" is not parsed as math.
LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
LEGEND_COLUMN_COUNT = 4

_MAX_LABEL_LENGTH = 32

type LegendEntry = tuple[Artist, str]


def format_label(name: str) -> str:
    """Escape `name`, and elide the middle of a long one: variant IDs differ at their ends."""
    text = escape_nonprintable(name)
    if len(text) <= _MAX_LABEL_LENGTH:
        return text
    head_length = _MAX_LABEL_LENGTH // 2
    tail_length = head_length - 1
    return f"{text[:head_length]}…{text[-tail_length:]}"


def format_genotype_labels(data: Dataset, snps: list[str]) -> list[list[str]]:
    """Label each SNP's three genotypes, by alleles if they are single letters, else by count."""
    labels_by_snp = []
    for site in data.variant_sites.take(np.array(data.get_snp_indices("snps", snps), np.intp)):
        other, counted = site.other_allele, site.effect_allele
        if len(other) == len(counted) == 1 and (other + counted).isalpha():
            labels_by_snp.append([other + other, other + counted, counted + counted])
        else:
            labels_by_snp.append(["0", "1", "2"])
    return labels_by_snp


def hide_top_right_spines(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)


def add_legend(figure: Figure, entries: Iterable[LegendEntry], title: str | None = None) -> None:
    """Add a legend below the axes, unless `entries` is empty."""
    entries = list(entries)
    if not entries:
        return
    # matplotlib drops a label that starts with "_", so the real labels are set afterwards.
    legend = figure.legend(
        [handle for handle, _ in entries],
        ["x"] * len(entries),
        loc="outside lower center",
        ncols=LEGEND_COLUMN_COUNT,
        frameon=False,
        fontsize=9,
        title=title,
    )
    legend.get_title().set(**LITERAL_TEXT)
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, **LITERAL_TEXT)
