"""The effect plot, the QQ plot and the inflation factor."""

import pickle

import credloci as cl
import numpy as np
import pytest
from click.testing import CliRunner
from credloci.cli import main
from credloci.plot.figure import render_png
from scipy import stats
from test_groups import simulate_cross, with_sites
from test_plots import ParsedHtml, extract_figure_text


def get_intervals(axes):
    """Return each line's intervals, as shape (lines, points, 2)."""
    return np.array([bars.get_segments() for bars in axes.collections])[..., 1]


def simulate_null_cohort(ancestry_effect=0):
    """Return two populations that differ in allele frequencies and in the trait's variance."""
    rng = np.random.default_rng(2)
    is_minority = rng.random(400) < 0.2
    frequencies = np.where(is_minority[:, None], 0.2 + 0.3 * bool(ancestry_effect), [0.2] * 80)
    trait = ancestry_effect * is_minority + rng.normal(size=400)
    return cl.Dataset.from_numpy(rng.binomial(2, frequencies), trait)


def test_effect_plot_shows_case_fractions_with_wilson_intervals(data):
    axes = cl.plot.effect(data, ["snp1", "snp4"], min_cell_size=1).axes[0]
    for first, second, cases, controls in cl.table(data, ["snp1", "snp4"]).rows():
        test = stats.binomtest(cases, cases + controls)
        assert axes.lines[second].get_ydata()[first] == pytest.approx(test.statistic)
        expected = test.proportion_ci(method="wilson")
        np.testing.assert_allclose(get_intervals(axes)[second, first], expected, atol=1e-12)


def test_effect_plot_of_inbred_lines_shows_means_with_t_intervals():
    data = simulate_cross()
    alleles = {"effect_alleles": ["G"] * len(data.snps), "other_alleles": ["A"] * len(data.snps)}
    snps = ["m8", "m31", "m50"]
    figure = cl.plot.effect(with_sites(data, **alleles), snps)
    assert [axes.get_title() for axes in figure.axes] == ["m50: AA", "m50: GG"]
    axes = figure.axes[1]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["AA", "GG"]
    values = data.phenotype_column.numbers[(data.to_numpy(snps) == [2, 0, 2]).all(axis=1)]
    assert axes.lines[0].get_ydata()[1] == pytest.approx(values.mean())
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    np.testing.assert_allclose(get_intervals(axes)[0, 1], expected)


def test_effect_plot_does_not_depend_on_a_hidden_trait():
    genotypes = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [10, 10, 10, 2], axis=0)
    first, second = (
        cl.plot.effect(cl.Dataset.from_numpy(genotypes, [*range(31), value]), ["snp0", "snp1"])
        for value in (-7, 500)
    )
    assert [len(line.get_xdata()) for line in first.axes[0].lines] == [2, 1]
    assert render_png(first, 20) == render_png(second, 20)


def test_effect_plot_renders_names_literally(study):
    names = ["$x$", r"$\frac$", "_$y$"]
    data = cl.Dataset.from_numpy(study[0][:, :3], study[1], names)
    text = extract_figure_text(cl.plot.effect(data, names))
    assert all(name in text for name in names)


@pytest.mark.parametrize(
    ("snps", "message"),
    [("snp1", "2 or 3"), (["snp1", "snp1"], "snp1"), (["snp1", "absent"], "unknown SNP")],
)
def test_effect_plot_rejects_invalid_snps(data, snps, message):
    with pytest.raises(cl.InputError, match=message):
        cl.plot.effect(data, snps)


def test_inflation_is_near_one_without_structure():
    inflation = cl.compute_inflation(cl.scan(simulate_null_cohort(), top=1))
    assert len(inflation.chi2) == 80 * 79 // 2
    assert inflation.factor == pytest.approx(1, abs=0.1)


def test_inflation_detects_unmodelled_structure():
    hits = cl.scan(simulate_null_cohort(ancestry_effect=3), top=1, kinship="none")
    assert cl.compute_inflation(hits).factor > 1.2


def test_inflation_uses_only_searched_pairs():
    data = simulate_null_cohort()
    hits = cl.scan(data, between=(data.snps[:3], data.snps[2:6]))
    assert len(cl.compute_inflation(hits).chi2) == hits.searched[2] == 11
    with pytest.raises(cl.InputError, match="no pair"):
        cl.compute_inflation(cl.scan(data, orders=1, snps="snp0"))
    with pytest.raises(cl.InputError, match="holds no genotypes"):
        cl.plot.qq(pickle.loads(pickle.dumps(hits)))


def test_qq_plot_shows_p_values_against_uniform_quantiles():
    chi2 = np.array([0.2, 2_000, 3.0])
    axes = cl.plot.qq(cl.Inflation(chi2)).axes[0]
    expected, observed = axes.lines[0].get_data()
    np.testing.assert_allclose(10**-expected, stats.beta.median([1, 2, 3], [3, 2, 1]))
    np.testing.assert_allclose(10 ** -observed[1:], stats.chi2.sf([3.0, 0.2], 1))
    assert observed[0] == pytest.approx(436.04, abs=0.01)
    assert axes.get_title() == "λ = 6.59"


def test_report_leads_with_groups_and_effect_plot(monkeypatch, tmp_path):
    monkeypatch.setattr("credloci.plot.figure.render_png", lambda *_: b"")
    hits = cl.assess(cl.scan(simulate_cross(), top=20), permutations=0)
    cl.write_report(hits, tmp_path / "a.html")
    text = ParsedHtml((tmp_path / "a.html").read_text("utf-8")).text
    expected_parts = [
        "m8 + m31 at 1:16.0 cM + 2:22.0 cM",
        cl.compute_inflation(hits).describe(),
        "Interactions grouped by loci",
        "The loci of the leading groups",
        "95% confidence intervals",
        "random pairs",
        "Models, by evidence",
    ]
    offsets = [text.index(part) for part in expected_parts]
    assert offsets == sorted(offsets)


def test_command_prints_inflation_with_findings(tmp_path):
    path = tmp_path / "study.bed"
    cl.simulate(snps=20).write(path)
    expected = cl.compute_inflation(cl.scan(cl.read_genotypes(path))).describe()
    assert CliRunner().invoke(main, ["scan", str(path)]).stderr.endswith(f"{expected}.\n")
