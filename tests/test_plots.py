"""Plots, HTML reports and notebook display."""

import base64
import io
import subprocess
import sys
from html.parser import HTMLParser

import credloci as cl
import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

MARKUP_NAMES = [
    "<b>",
    "$x$",
    "=1+1",
    "_a",
    r"$\frac$",
    '"><script>alert(1)</script>',
    "基因\x1b",
    "a&amp;b",
]


@pytest.fixture(scope="module")
def markup_dataset(study):
    return cl.Dataset.from_numpy(
        *study, snps=MARKUP_NAMES, attributes={"$s$": np.resize(["$1$", "<i>"], 301)}
    )


@pytest.fixture(scope="module")
def fit(locus):
    z, ld = locus
    markup_names = {"snp139": "$x$", "causal1": "<b>", "causal2": r"$\frac$", "flipped": "=1+1"}
    return cl.finemap(
        z["z"].to_numpy(),
        ld.values,
        variants=[markup_names.get(name, name) for name in ld.variants],
    )


class ParsedHtml(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags = set()
        self.sources = []
        self.text = ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def extract_figure_text(figure):
    """Return the text of `figure` rendered as SVG. Text parsed as mathtext is split into glyphs."""
    assert isinstance(figure, Figure)
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    return ParsedHtml(svg.getvalue()).text


@pytest.mark.filterwarnings("ignore:Glyph")
def test_plots_render_markup_in_names_literally(markup_dataset, fit):
    grid_text = extract_figure_text(
        cl.plot.risk_grid(markup_dataset, MARKUP_NAMES[:3], given="$s$")
    )
    assert all(name in grid_text for name in [*MARKUP_NAMES[:3], "$s$", "$1$", "<i>"])
    network_text = extract_figure_text(cl.plot.network(cl.scan(markup_dataset, [1, 2, 3])))
    assert all(name in network_text for name in [*MARKUP_NAMES[:6], "interaction", "passengers"])
    assert all(
        name in extract_figure_text(cl.plot.locus(fit)) for name in ("$x$", r"$\frac$", "excluded")
    )
    assert "=1+1" in extract_figure_text(cl.plot.expected_z(fit))


def test_risk_grid_cell_labels_match_table_counts(data):
    labels = {
        (round(label.get_position()[1]), label.get_position()[0]): label.get_text()
        for label in cl.plot.risk_grid(data, ["snp1", "snp4", "snp2"], min_cell_size=1)
        .axes[0]
        .texts
    }
    rows = cl.table(data, ["snp1", "snp4", "snp2"]).rows()
    assert labels == {
        (a, 3 * b + c): f"{case_count} | {control_count}"
        for a, b, c, case_count, control_count in rows
        if case_count + control_count > 0
    }


def test_locus_plot_shows_positions_pips_and_ld(panel, tmp_path):
    panel_data = cl.read_genotypes(panel.write(tmp_path, "bed"))
    fit = cl.finemap(panel.sumstats, panel_data)
    scatter = cl.plot.locus(fit).axes[1].collections[0]
    sort_indices = np.argsort(scatter.get_offsets()[:, 0])
    np.testing.assert_allclose(
        scatter.get_offsets()[sort_indices], fit.variants.select(pl.col("position") / 1e6, "pip")
    )
    lead_indices = [panel_data.snps.index(members[0]) for members in fit.credible_sets["variants"]]
    r2 = cl.compute_ld(panel_data).values[lead_indices] ** 2
    np.testing.assert_allclose(scatter.get_array()[sort_indices], r2.max(axis=0), atol=1e-4)


def test_power_curves_match_study_result():
    study = cl.study(cl.pure_models([0.02, 0.2], [0.4], each=1), replicates=5)
    for axes, heritability in zip(cl.plot.power(study, "k2").axes, [0.02, 0.2], strict=True):
        expected = study.power.filter(criterion="k2", heritability=heritability)["n", "power"]
        np.testing.assert_allclose(axes.lines[0].get_xydata(), expected)
    assert cl.plot.power(study)._repr_png_().startswith(b"\x89PNG")


def test_report_is_self_contained_with_findings_first_and_escaped_names(
    markup_dataset, fit, tmp_path
):
    for result, expected_finding, image_count in (
        (cl.scan(markup_dataset), r"shown for $x$ + $\frac$", 3),
        (fit, "led by $x$", 2),
    ):
        cl.write_report(result, tmp_path / "a.html", inputs={"file": "<u>"}, notes="dropped <s>")
        page = ParsedHtml((tmp_path / "a.html").read_text("utf-8"))
        text_offsets = [
            page.text.index(text)
            for text in ("Findings", expected_finding, "Plots", "Settings", "<u>", "Dropped <s>")
        ]
        assert text_offsets == sorted(text_offsets)
        assert "<b>" in page.text
        assert "=1+1" in page.text
        assert "\x1b" not in page.text
        assert not page.tags & {"b", "u", "s", "script", "link"}
        images = [
            base64.b64decode(source.removeprefix("data:image/png;base64,"))
            for source in page.sources
        ]
        assert [image[:4] for image in images] == [b"\x89PNG"] * image_count


def test_repr_html_has_tables_with_escaped_names(markup_dataset, fit):
    hits = cl.assess(cl.scan(markup_dataset), 9)
    for result in (
        hits,
        fit,
        cl.finemap_interactions(hits),
        cl.mdr(markup_dataset),
        cl.two_stage(markup_dataset),
    ):
        html = result._repr_html_()
        assert "$x$" in ParsedHtml(html).text
        assert "$x$" not in html
        assert "$x$" in repr(result)
        assert "table" in ParsedHtml(html).tags
        assert not ParsedHtml(html).tags & {"b", "script"}


def test_cli_report_contains_all_notes_without_duplicates(run_cli, write_bed, write_file, tmp_path):
    covar = write_file("IID age\n" + "".join(f"id{i} {i % 7}\n" for i in range(3, 305)))
    path = write_bed()
    report_path = tmp_path / "a.html"
    for subcommand in ("scan", "beam", "finemap"):
        process = run_cli(
            subcommand,
            path,
            "--exclude",
            "snp7",
            "--maf",
            0.39,
            "--covar",
            covar,
            "--report",
            report_path,
        )
        text = ParsedHtml(report_path.read_text("utf-8")).text
        # Skip the first letter of each note, which the report capitalises.
        notes = [
            line[len("Note: ") + 1 :]
            for line in process.stderr.splitlines()
            if line.startswith("Note: ")
        ]
        assert [text.count(note) for note in notes] == [1] * max(len(notes), 1)
        assert "study.bed" in text
        assert str(tmp_path) not in text
        assert "--maf0.39" in text


@pytest.mark.parametrize(
    ("name", "message"), [("a.pdf", "must end in .html"), ("absent/a.html", "No such file")]
)
def test_invalid_report_path_is_rejected_before_reading_input(
    run_cli, write_bed, tmp_path, name, message
):
    process = run_cli("scan", write_bed(), "--report", tmp_path / name, expected_status=1)
    assert message in process.stderr
    assert "Read" not in process.stderr


def test_missing_matplotlib_error_has_install_command():
    code = "import sys; sys.modules['matplotlib'] = None; import credloci as cl; cl.plot"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.stderr.endswith(": pip install matplotlib\n")


def test_plots_and_report_reject_unsupported_results(data, locus, tmp_path):
    for plot in (cl.plot.network, cl.plot.locus, cl.plot.expected_z, cl.plot.power):
        with pytest.raises(cl.InputError, match="not Dataset"):
            plot(data)
    with pytest.raises(cl.InputError, match="not of Dataset"):
        cl.write_report(data, tmp_path / "a.html")
    with pytest.raises(cl.InputError, match="check_ld"):
        cl.plot.expected_z(cl.finemap(*locus, check_ld=False))
