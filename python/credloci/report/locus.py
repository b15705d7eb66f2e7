"""The content of a fine-mapped locus's report."""

from collections.abc import Iterator

from credloci.finemapping.result import FinemapResult, group_excluded_variants
from credloci.output.display import DisplayTable
from credloci.report.page import MAX_TABLE_ROWS, Content, render_figure


def build_locus_content(fit: FinemapResult) -> Content:
    tables = list(fit._iter_display_tables(MAX_TABLE_ROWS))
    # The table of credible sets comes first, if there are any, and goes with the findings.
    finding_tables = [tables.pop(0)] if fit.credible_sets.height else []
    settings = fit._settings | fit.summary.row(0, named=True)
    # The notes have their own section.
    settings["notes"] = None
    settings["prior_variance"] = fit.prior_variance
    return Content(
        title=fit.describe(),
        notes=list(fit.notes),
        findings=fit.findings(),
        finding_tables=finding_tables,
        figures=list(_render_locus_figures(fit)),
        tables=tables,
        settings=settings,
        exclusion_tables=_build_exclusion_tables(fit),
    )


def _render_locus_figures(fit: FinemapResult) -> Iterator[str]:
    from credloci import plot

    caption = "The strength of association, and the probability of being causal (PIP)."
    yield render_figure(plot.locus(fit), caption)
    if fit.diagnostics.height:
        caption = "Variants far from the diagonal are causal, or contradict the LD."
        yield render_figure(plot.expected_z(fit), caption)


def _build_exclusion_tables(fit: FinemapResult) -> list[DisplayTable]:
    """Return one table of the excluded variants by reason, or no table if there are none."""
    names_by_reason = group_excluded_variants(fit.variants["variant"], fit.variants["excluded"])
    if not names_by_reason:
        return []
    rows = [(reason, len(names), ", ".join(names)) for reason, names in names_by_reason.items()]
    return [DisplayTable.from_rows("Excluded variants", ["reason", "count", "variants"], rows)]
