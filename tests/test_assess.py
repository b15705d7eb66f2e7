import itertools
import math
import pickle
import warnings

import credloci as cl
import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from credloci.epistasis.assessment.dense import IDENTITY, LOGIT, run_dense_test
from polars.testing import assert_frame_equal
from scipy import stats
from scipy.special import expit

ASSESSMENT_COLUMNS = """p_fwer p_interaction_raw p_interaction df posterior best_subset distance r2
verdict explanation"""


def build_indicator_columns(genotypes, orders):
    """Return an indicator per genotype combination of each SNP subset with a size in `orders`."""
    columns = [
        (genotypes[:, list(subset)] == cell).all(axis=1)
        for order in orders
        for subset in itertools.combinations(range(genotypes.shape[1]), order)
        for cell in itertools.product([1, 2], repeat=order)
    ]
    return np.column_stack(columns).astype(float)


def compute_orthonormal_basis(design):
    vectors, singular_values, _ = np.linalg.svd(design, full_matrices=False)
    return vectors[:, singular_values > 1e-9 * singular_values[0]]


def compute_reference_test(genotypes, y, covariates, is_binary=True):
    """Return the interaction p-value and degrees of freedom that statsmodels computes."""
    is_included = (genotypes >= 0).all(axis=1) & ~np.isnan(covariates).any(axis=1)
    order = genotypes.shape[1]

    def fit_model(max_order):
        design = compute_orthonormal_basis(
            np.c_[
                covariates[is_included],
                build_indicator_columns(genotypes[is_included], range(max_order + 1)),
            ]
        )
        if not is_binary:
            return sm.OLS(y[is_included], design).fit()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return sm.GLM(y[is_included], design, sm.families.Binomial()).fit(tol=1e-12, maxiter=60)

    reduced_fit = fit_model(order - 1)
    if not is_binary:
        _, p, df = fit_model(order).compare_f_test(reduced_fit)
        return p, df
    is_included[is_included] = np.abs(reduced_fit.fittedvalues - y[is_included]) > 1e-8
    reduced_fit = fit_model(order - 1)
    full_fit = fit_model(order)
    df = len(full_fit.params) - len(reduced_fit.params)
    if df == 0:
        return 1, df
    return stats.chi2.sf(reduced_fit.deviance - full_fit.deviance, df), df


def assess_single_model(genotypes, y, attributes=None, **settings):
    data = cl.Dataset.from_numpy(genotypes, y, attributes=attributes)
    hits = cl.scan(data, genotypes.shape[1], **settings)
    return cl.assess(hits, 0).models.row(0, named=True)


@pytest.mark.parametrize("is_binary", [True, False])
@pytest.mark.parametrize("seed", range(24))
def test_interaction_test_matches_statsmodels(seed, is_binary):
    rng = np.random.default_rng(seed)
    order = 2 + seed % 3
    sample_count = int(rng.choice([300, 1500]))
    genotypes = rng.binomial(2, rng.choice([0.1, 0.3, 0.5], order), (sample_count, order))
    pcs = rng.normal(size=(sample_count, 2)) * [1, 1e4] + [0, 1e6]
    site = rng.integers(0, 3, sample_count)
    linear_predictor = (
        -1 + 0.4 * genotypes[:, 0] + 0.3 * genotypes.prod(axis=1) + 0.5 * pcs[:, 0] + 0.3 * site
    )
    if is_binary:
        y = (rng.random(sample_count) < expit(linear_predictor)).astype(int)
    else:
        y = linear_predictor + rng.normal(size=sample_count)
    genotypes[rng.random(genotypes.shape) < 0.02] = -1
    pcs[:5, 0] = np.nan
    attributes = {"pc1": pcs[:, 0], "pc2": pcs[:, 1], "twice": 2 * pcs[:, 0], "site": site}
    covariate_names = ["pc1", "pc2", "twice"] if seed % 2 else []
    stratum_names = ["site"] if seed % 4 > 1 else []
    settings = {
        "covariates": covariate_names,
        "given": stratum_names,
        "quantitative": None if is_binary else "values",
    }
    row = assess_single_model(genotypes, y, attributes, **settings)
    standardised_pcs = (pcs - [0, 1e6]) / [1, 1e4]
    site_indicators = np.eye(3)[site]
    covariates = np.c_[
        standardised_pcs[:, : len(covariate_names)], site_indicators[:, : 3 * len(stratum_names)]
    ]
    p, df = compute_reference_test(genotypes, y, covariates, is_binary)
    assert (row["p_interaction_raw"], row["df"]) == (pytest.approx(p, rel=1e-4), df)


def expand_cell_counts(cell_counts):
    """Return (genotypes, phenotype) from a map of genotypes to (case count, control count)."""
    rows = []
    for cell, (case_count, control_count) in cell_counts.items():
        rows += [(*cell, 1)] * case_count + [(*cell, 0)] * control_count
    table = np.array(rows)
    return table[:, :-1], table[:, -1]


def test_perfect_separation_uses_limiting_likelihood():
    row = assess_single_model(
        *expand_cell_counts({(0, 0): (20, 0), (1, 1): (20, 0), (0, 1): (0, 20), (1, 0): (0, 20)})
    )
    assert row["df"] == 1
    assert row["p_interaction_raw"] == pytest.approx(stats.chi2.sf(160 * math.log(2), 1), rel=1e-6)


def test_genotype_without_cases_adds_no_degrees_of_freedom():
    cell_counts = {(a, b): (20 + 9 * a * b, 30) for a in (0, 1) for b in (0, 1, 2)}
    row = assess_single_model(*expand_cell_counts(cell_counts | {(2, b): (0, 3) for b in range(3)}))
    expected = assess_single_model(*expand_cell_counts(cell_counts))
    assert row["df"] == expected["df"] == 2
    assert row["p_interaction_raw"] == pytest.approx(expected["p_interaction_raw"], rel=1e-6)


def test_untestable_model_has_zero_degrees_of_freedom(study):
    genotypes, y = study[0][:, [1, 4]], study[1]
    row = assess_single_model(genotypes[:, [0, 0]], y)
    assert (row["p_interaction_raw"], row["df"]) == (1, 0)
    with pytest.raises(cl.InputError, match="'copy' predicts the phenotype perfectly"):
        assess_single_model(
            genotypes, y, {"copy": y + 0.01 * np.sin(np.arange(301))}, covariates="copy"
        )


def test_f_test_keeps_precision_in_large_cohort():
    rng = np.random.default_rng(0)
    genotypes = rng.binomial(2, 0.4, (300_000, 2))
    y = rng.normal(size=300_000) + 0.02 * genotypes.prod(axis=1)
    p, _ = compute_reference_test(genotypes, y, np.zeros((300_000, 0)), is_binary=False)
    assert assess_single_model(genotypes, y, quantitative="values")[
        "p_interaction_raw"
    ] == pytest.approx(p, rel=1e-5)


@pytest.mark.parametrize("score", ["bde", "k2", "mdr"])
def test_assessment_columns_match_their_definitions(data, score):
    scan_result = cl.scan(data, [1, 2, 3], score, top=4)
    hits = cl.assess(scan_result, 0)
    for frame, scan_frame in (
        (hits.models, scan_result.models),
        (hits.interactions, scan_result.interactions),
    ):
        effect_columns = [*{"interaction_score"} & {*scan_frame.columns}, "beta", "se"]
        assert frame.columns == scan_frame.columns[:6] + ASSESSMENT_COLUMNS.split() + effect_columns
        assert_frame_equal(frame.select(scan_frame.columns), scan_frame, abs_tol=1e-4)
        for row in frame.iter_rows(named=True):
            weights = {
                subset: math.exp(cl.score(data, subset, "bde" if score == "mdr" else score))
                / math.comb(8, size)
                for size in range(1, row["order"] + 1)
                for subset in itertools.combinations(row["snps"], size)
            }
            assert row["posterior"] == pytest.approx(
                weights[tuple(row["snps"])] / (1 + sum(weights.values()))
            )
            assert tuple(row["best_subset"]) == max(weights, key=weights.get)
            if row["order"] == 1:
                assert row["p_interaction"] is row["r2"] is row["p_fwer"] is None
                continue
            p_product = 2 * stats.norm.sf(abs(row["beta"] / row["se"]))
            assert (
                min(1, min(row["p_interaction_raw"], p_product) * 84) <= row["p_interaction"] <= 1
            )
            pairs = map(data.to_numpy, itertools.combinations(row["snps"], 2))
            r = [np.corrcoef(pair[(pair >= 0).all(axis=1)].T)[0, 1] for pair in pairs]
            assert row["r2"] == pytest.approx(max(np.square(r)))


def test_permutations_depend_on_seed_but_not_thread_count(data):
    hits = cl.scan(data, [1, 2, 3], top=100)
    baseline = cl.assess(hits, 99, seed=5, threads=1)
    assert cl.assess(baseline, 99, seed=5, threads=3, backend="portable").models.equals(
        baseline.models
    )
    assert not cl.assess(hits, 99, seed=6).models.equals(baseline.models)
    p = baseline.models["p_fwer"].to_numpy()
    assert (p[0], p[-1], (np.diff(p) >= 0).all()) == (0.01, 1, True)


def test_adjusted_p_is_near_bonferroni_for_dense_table():
    rng = np.random.default_rng(0)
    genotypes = rng.binomial(2, 0.5, (20_000, 10))
    y = rng.logistic(0.2 * (genotypes[:, 0] - 1) * (genotypes[:, 1] - 1))
    for trait in (y, y > 0):
        hits = cl.assess(cl.scan(cl.Dataset.from_numpy(genotypes, trait), [1, 2, 3]), 0)
        adjusted_p = hits.interactions["p_interaction"][0]
        scale = hits._search.null_model.scales[0]
        link = LOGIT if scale.name == "status" else IDENTITY
        pair = genotypes[:, :2].astype(float)
        product_p = run_dense_test(pair, scale.trait, scale.genetic_scores, link=link).p_product
        assert 1 <= adjusted_p / (product_p * 1.5 * (45 + 120)) < 3


def test_main_effect_is_detected_with_covariates_and_few_permutations(study):
    y = np.random.default_rng(0).random(301) < 0.2 + 0.3 * study[0][:, 0]
    data = cl.Dataset.from_numpy(study[0], y, attributes={"age": np.arange(301)})
    hits = cl.assess(cl.scan(data), 9, covariates="age")
    assert hits.models["p_fwer", "verdict"].row(0) == (0.1, "main effect")


def test_verdict_distinguishes_passengers_from_interaction():
    hits = cl.assess(cl.scan(cl.example_cohort()), 0)
    verdicts = {tuple(snps): verdict for snps, verdict in hits.to_frame()["snps", "verdict"].rows()}
    assert (verdicts.pop(("left", "right")), verdicts.pop(("strong",))) == (
        "interaction",
        "main effect",
    )
    assert {verdict for snps, verdict in verdicts.items() if "strong" in snps} == {"passengers"}
    assert {verdict for snps, verdict in verdicts.items() if "strong" not in snps} == {
        "may be chance"
    }
    assert "left + right" in hits.findings()[0]
    assert "passengers of strong" in repr(hits)


@pytest.mark.parametrize(
    ("chromosomes", "spacing", "distance", "verdict"),
    [
        ("11", 5_000, 15_000, "close SNPs"),
        ("11", 10**6, 3 * 10**6, "interaction"),
        ("12", 5, None, "interaction"),
        ("00", 5, None, "interaction"),
    ],
)
def test_nearby_snps_get_close_snps_verdict(write_bed, chromosomes, spacing, distance, verdict):
    path = write_bed(
        chromosome=np.repeat(list(chromosomes), 4), bp_position=spacing * np.arange(1, 9)
    )
    hits = cl.scan(cl.read_genotypes(path))
    assert cl.assess(hits, 0).interactions["distance", "verdict"].row(0) == (distance, verdict)
    assert cl.assess(hits, 0, min_distance=0).interactions["verdict"][0] == "interaction"


def test_tags_of_untyped_variant_get_close_snps_verdict():
    rng = np.random.default_rng(3)
    haplotypes = rng.choice(4, (2, 20_000), p=[0.5, 0.125, 0.125, 0.25])
    genotypes = np.stack([(haplotypes & 1).sum(axis=0), (haplotypes >> 1).sum(axis=0)], axis=1)
    row = assess_single_model(genotypes, rng.normal((haplotypes == 3).sum(axis=0)))
    assert (row["p_interaction"] < 1e-10, row["verdict"]) == (True, "close SNPs")


def test_rank_transform_artefact_gets_scale_verdict():
    rng = np.random.default_rng(4)
    genotypes = rng.binomial(2, 0.2, (5000, 2))
    row = assess_single_model(genotypes, rng.normal(3 * genotypes.sum(axis=1)))
    assert (row["p_interaction"] < 1e-10, row["verdict"]) == (True, "depends on scale")


def test_beam_search_is_corrected_for_all_models_and_not_permuted(data):
    hits = cl.assess(cl.beam_search(data, 3))
    expected = cl.assess(cl.scan(data, [2, 3]), 0).interactions["p_interaction"][0]
    assert hits.interactions["p_interaction", "p_fwer"].row(0) == (expected, None)
    assert any("not permuted" in note for note in hits.notes)


def test_empty_result_can_be_assessed(data):
    hits = cl.assess(cl.scan(data, threshold=1e6), 9)
    assert (hits.models.shape, hits.findings()[-1]) == ((0, 18), "No model was kept.")
    assert hits.to_frame()["verdict"].dtype == pl.String


def test_unpickled_result_requires_original_dataset(data, study):
    hits = cl.scan(data, given="site")
    pickled = pickle.dumps(hits)
    assert b"Genotypes" not in pickled
    with pytest.raises(cl.InputError, match="holds no genotypes"):
        cl.assess(pickle.loads(pickled))
    assert cl.assess(pickle.loads(pickled), data=data).models.equals(cl.assess(hits).models)
    other_data = cl.Dataset.from_numpy(study[0][::-1], study[1], attributes=data.attributes)
    with pytest.raises(cl.InputError, match="not the data set that was scanned"):
        cl.assess(hits, data=other_data)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"permutations": -1}, "at least 0"),
        ({"permutations": 9.5}, "whole number"),
        ({"permutations": 10**30}, "past the limit"),
        ({"seed": -1}, "seed must be"),
        ({"covariates": "age"}, "age"),
        ({"max_r2": 2}, "max_r2 must be"),
        ({"min_distance": math.nan}, "min_distance must be"),
        ({"data": "study.bed"}, "expected a Dataset"),
    ],
)
def test_invalid_settings_raise_input_error(data, settings, message):
    with pytest.raises(cl.InputError, match=message):
        cl.assess(cl.scan(data), **settings)


def test_cli_runs_permutations_and_reports_findings(run_cli, write_bed, data):
    process = run_cli("scan", write_bed(), "--permutations", 49, "--seed", 3, "--max-r2", 0.5)
    assert process.stdout == "".join(cl.assess(cl.scan(data), 49, 3).iter_tsv())
    assert "An interaction is shown for snp1 + snp4" in process.stderr


def test_cli_rejects_invalid_covariates_before_the_search(run_cli, write_bed, write_file):
    covariate_path = write_file(
        "IID age\n" + "".join(f"id{i} {i or 'young'}\n" for i in range(301))
    )
    arguments = ["scan", write_bed(), "--covar", covariate_path]
    process = run_cli(*arguments, expected_status=1)
    assert (process.stdout, "but also 'young'" in process.stderr) == ("", True)
    assert "Searched" not in run_cli(*arguments, "--covar-name", "typo", expected_status=1).stderr
