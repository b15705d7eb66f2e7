"""Tables formatted for display, as aligned text or as HTML."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape

import polars as pl

_MAX_DISPLAYED_NAMES = 5
DEFAULT_ROWS = 10


@dataclass(frozen=True)
class DisplayTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    # For each column. Text is left-aligned, and numbers are right-aligned.
    is_text: list[bool]

    @classmethod
    def from_rows(
        cls, title: str, header: list[str], rows: Iterable[Sequence[object]]
    ) -> DisplayTable:
        """Format the cells. A list is a model (a + b), and a tuple is a set of alternatives."""
        values = list(rows)
        is_text = [
            any(isinstance(row[column], str | list | tuple) for row in values)
            for column in range(len(header))
        ]
        cells = [list(map(_format_cell, row, header, strict=True)) for row in values]
        return cls(
            escape_nonprintable(title), list(map(escape_nonprintable, header)), cells, is_text
        )

    @classmethod
    def from_frame(cls, title: str, frame: pl.DataFrame, rows: int | None = None) -> DisplayTable:
        head = frame if rows is None else frame.head(rows)
        return cls.from_rows(
            format_table_title(title, head.height, frame.height), frame.columns, head.iter_rows()
        )

    def to_text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        pads = [str.ljust if is_text else str.rjust for is_text in self.is_text]
        padded = (
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, line, widths, strict=True))
            for line in lines
        )
        return "\n".join([self.title, *map(str.rstrip, padded)])

    def to_html(self) -> str:
        def format_row(tag: str, cells: list[str]) -> str:
            alignments = ("left" if is_text else "right" for is_text in self.is_text)
            elements = (
                f'<{tag} style="text-align:{alignment}">{escape(cell)}</{tag}>'
                for cell, alignment in zip(cells, alignments, strict=True)
            )
            return f"<tr>{''.join(elements)}</tr>"

        return (
            '<table><caption style="caption-side:top;text-align:left">'
            f"{escape(self.title)}</caption>"
            f"<thead>{format_row('th', self.header)}</thead>"
            f"<tbody>{''.join(format_row('td', cells) for cells in self.rows)}</tbody></table>"
        )


class DisplayMixin:
    """Text and HTML display for a result that has a one-line summary and some tables."""

    def describe(self) -> str:
        raise NotImplementedError

    def _iter_display_tables(self, rows: int | None) -> Iterator[DisplayTable]:
        raise NotImplementedError

    def to_text(self, rows: int | None = DEFAULT_ROWS) -> str:
        """Format the main tables as aligned text.

        Args:
            rows: The maximum number of rows of each long table, or None for all.

        Returns:
            The tables, each under its title, separated by blank lines.

        >>> import credloci as cl
        >>> print(cl.scan(cl.example_cohort(), orders=1).to_text(rows=1))
        Models, by evidence (first 1 of 100)
        snps    order     n    score  evidence     gain
        strong      1  2000  128.024   119.507  128.024
        """
        return "\n\n".join(table.to_text() for table in self._iter_display_tables(rows))

    def __repr__(self) -> str:
        return f"{self.describe()}\n\n{self.to_text()}".rstrip()

    def _repr_html_(self) -> str:
        tables = "".join(table.to_html() for table in self._iter_display_tables(DEFAULT_ROWS))
        # MathJax would read a name such as "$x$" as a formula, but never across elements.
        return f"<p>{escape(self.describe())}</p>{tables}".replace("$", "<span>$</span>")


def format_table(frame: pl.DataFrame, title: str, rows: int | None = DEFAULT_ROWS) -> str:
    """Format a frame as aligned text, in the style of the results.

    Args:
        frame: The table.
        title: The line above it, to which the row count is added.
        rows: The maximum number of rows, or None for all.

    Returns:
        The title, the header and the rows, with no trailing newline.

    >>> print(format_table(pl.DataFrame({"snps": [["a", "b"]], "score": [1.5]}), "Best"))
    Best (1)
    snps   score
    a + b  1.500
    """
    return DisplayTable.from_frame(title, frame, rows).to_text()


def format_table_title(title: str, displayed_count: int, total_count: int) -> str:
    if displayed_count < total_count:
        return f"{title} (first {displayed_count:,} of {total_count:,})"
    return f"{title} ({total_count:,})"


def escape_nonprintable(text: str) -> str:
    """Escape control characters, so that a name cannot send commands to a terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def format_model_name(snps: Iterable[str]) -> str:
    return escape_nonprintable(" + ".join(snps)) or "(none)"


def format_first_names(names: Sequence[str]) -> str:
    text = escape_nonprintable(", ".join(names[:_MAX_DISPLAYED_NAMES]))
    if len(names) > _MAX_DISPLAYED_NAMES:
        text += f" and {len(names) - _MAX_DISPLAYED_NAMES:,} more"
    return text


def format_p_value(p: float) -> str:
    return f"{p:.2g}" if p > 1e-300 else "<1e-300"


def _format_cell(value: object, column: str) -> str:
    if isinstance(value, float):
        return format_p_value(value) if column == "p" or column.startswith("p_") else f"{value:.3f}"
    if isinstance(value, list):
        return format_model_name(map(str, value))
    if isinstance(value, tuple):
        return format_first_names(value)
    return "" if value is None else escape_nonprintable(str(value))
