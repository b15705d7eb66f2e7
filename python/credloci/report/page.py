"""The layout of a report as one HTML page."""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

from credloci import _native
from credloci.output.display import DisplayTable, escape_nonprintable

# `credloci.plot` is imported late, because matplotlib is optional and slow to import.
if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_TABLE_ROWS = 15
_IMAGE_DPI = 150
_CSS_PIXELS_PER_INCH = 100

# The content security policy blocks scripts and requests, whatever a name in the input contains.
_PAGE_TEMPLATE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }}
h2 {{ margin-top: 2.2rem; border-bottom: 1px solid #ccc }}
.findings {{ font-size: 1.1rem; background: #f2f6fa; border-left: 4px solid #0072b2; padding: .7rem 1rem .7rem 2rem }}
.table {{ overflow-x: auto; margin: 1.2rem 0 }}
table {{ border-collapse: collapse; font-size: .88rem; font-variant-numeric: tabular-nums }}
caption {{ font-weight: 600; font-size: 1rem; white-space: nowrap }}
th, td {{ padding: .15rem .7rem; border-bottom: 1px solid #e4e4e4; vertical-align: top }}
figure {{ margin: 1.5rem 0; break-inside: avoid }}
img {{ max-width: 100%; height: auto }}
figcaption, footer {{ color: #555; font-size: .9rem }}
footer {{ margin-top: 2rem }}
</style></head><body>
<h1>{title}</h1>
{body}
<footer>Made by credloci {version}.</footer>
</body></html>
"""  # noqa: E501


@dataclass(frozen=True, kw_only=True)
class Content:
    """The parts of a report that depend on the type of the result."""

    title: str
    findings: list[str]
    finding_tables: list[DisplayTable]
    # Each is a <figure> element.
    figures: list[str]
    tables: list[DisplayTable]
    settings: dict[str, object]
    notes: list[str]
    exclusion_tables: list[DisplayTable]


def render_page(
    content: Content, extra_settings: Mapping[str, object], extra_notes: list[str]
) -> str:
    unique_notes = dict.fromkeys([*extra_notes, *content.notes])
    note_sentences = [f"{note[:1].upper()}{note[1:]}." for note in unique_notes]
    elements = [
        "<h2>Findings</h2>",
        _render_list(content.findings, attributes=' class="findings"'),
        *map(_render_table, content.finding_tables),
        "<h2>Plots</h2>",
        *content.figures,
        "<h2>Tables</h2>",
        *map(_render_table, content.tables),
        "<h2>Settings</h2>",
        _render_table(_build_settings_table({**extra_settings, **content.settings})),
        "<h2>Exclusions and adjustments</h2>",
        _render_list(note_sentences or ["None."]),
        *map(_render_table, content.exclusion_tables),
    ]
    return _PAGE_TEMPLATE.format(
        title=escape(content.title), body="\n".join(elements), version=_native.VERSION
    )


def _build_settings_table(settings: Mapping[str, object]) -> DisplayTable:
    """Return a row for each setting that is neither None nor empty."""
    rows = [(name, text) for name, value in settings.items() if (text := _format_setting(value))]
    return DisplayTable.from_rows("", ["setting", "value"], rows)


def _format_setting(value: object) -> str:
    if isinstance(value, list | tuple):
        return "; ".join(map(_format_setting, value))
    if isinstance(value, float):
        return f"{value:,.0f}" if value.is_integer() else f"{value:.4g}"
    return "" if value is None else str(value)


def _render_list(sentences: Iterable[str], attributes: str = "") -> str:
    items = "".join(f"<li>{escape(escape_nonprintable(sentence))}</li>" for sentence in sentences)
    return f"<ul{attributes}>{items}</ul>"


def _render_table(table: DisplayTable) -> str:
    return f'<div class="table">{table.to_html()}</div>'


def render_figure(figure: Figure, caption: str) -> str:
    from credloci.plot.figure import render_png

    image = base64.b64encode(render_png(figure, _IMAGE_DPI)).decode()
    width = round(_CSS_PIXELS_PER_INCH * figure.get_figwidth())
    text = escape(caption)
    return (
        f'<figure><img src="data:image/png;base64,{image}" width="{width}" alt="{text}">'
        f"<figcaption>{text}</figcaption></figure>"
    )
