"""Fine-mapping from genotypes and a trait."""

import credloci as cl
import numpy as np
import pytest
import statsmodels.api as sm
from writers import write_rows


@pytest.fixture(scope="module")
def covariates(panel):
    """Age and site, as data set attributes and as a design matrix."""
    age = 50 + 5 * panel.imputed[5] + np.random.default_rng(0).normal(size=403)
    site = np.resize(["a", "b", "c"], 403)
    return {"age": age, "site": site}, np.column_stack([age, *(site == label for label in "abc")])


def test_quantitative_z_matches_ols_t_statistic(panel, covariates):
    attributes, design = covariates
    trait = panel.trait + attributes["age"]
    data = cl.Dataset.from_numpy(panel.calls.T, trait, attributes=attributes)
    fit = cl.finemap_genotypes(data, ["age", "site"])
    t_statistics = [
        sm.OLS(trait, np.column_stack([x, design])).fit().tvalues[0] for x in panel.imputed
    ]
    assert fit.variants["z"].to_list() == pytest.approx(t_statistics, abs=1e-3)
    assert sorted(fit.credible_sets["variants"].to_list()) == [["snp20"], ["snp45"]]
    assert ["snp5"] in cl.finemap_genotypes(data).credible_sets["variants"].to_list()


def test_case_control_z_matches_logistic_score_test(panel, covariates):
    attributes, design = covariates
    is_case = panel.trait + 0.2 * attributes["age"] > 11
    data = cl.Dataset.from_numpy(panel.calls.T, is_case, attributes=attributes)
    fit = cl.finemap_genotypes(data, ["age", "site"])
    null_fit = sm.GLM(is_case, design, sm.families.Binomial()).fit(tol=1e-12)
    score_statistics = [null_fit.score_test(exog_extra=x[:, None])[0].item() for x in panel.imputed]
    assert (fit.variants["z"] ** 2).to_list() == pytest.approx(score_statistics, abs=1e-2)
    np.testing.assert_allclose(fit.variants["z"] ** 2, score_statistics, rtol=1e-4)
    assert fit.variants["z"][20] > 0 > fit.variants["z"][45]


def test_rare_allele_in_cases_yields_no_credible_set(panel):
    is_case = np.arange(403) < 12
    calls = panel.calls.T.copy()
    calls[:, 7] = np.arange(403) < 2
    calls[:, 8] = 0
    fit = cl.finemap_genotypes(cl.Dataset.from_numpy(calls, is_case))
    assert 3 < fit.variants["z"][7] < 4.5
    assert fit.variants["excluded"][7:9].to_list() == [None, "does not vary"]
    assert fit.credible_sets.is_empty()


def test_control_only_stratum_does_not_affect_z(panel):
    is_case = (panel.trait > 0) & (np.arange(403) < 300)
    site = np.where(np.arange(403) < 300, "a", "b")
    calls = panel.calls.T.clip(0)
    full_data = cl.Dataset.from_numpy(calls, is_case, attributes={"site": site})
    subset_fit = cl.finemap_genotypes(cl.Dataset.from_numpy(calls[:300], is_case[:300]))
    z = cl.finemap_genotypes(full_data, "site").variants["z"]
    assert z.to_list() == pytest.approx(subset_fit.variants["z"].to_list(), abs=1e-3)


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize(
    ("covariate_name", "message"),
    [
        ("copy", "does not vary once"),
        ("typo", "also '4O'"),
        ("none", "0 complete"),
        ("x", "no column 'x'"),
    ],
)
def test_invalid_covariates_raise_input_error(panel, is_binary, covariate_name, message):
    trait = (panel.trait > 0).astype(int) if is_binary else panel.trait
    attributes = {"copy": trait, "typo": ["4O", *["41"] * 402], "none": [None] * 403}
    with pytest.raises(cl.InputError, match=message):
        cl.finemap_genotypes(
            cl.Dataset.from_numpy(panel.calls.T, trait, attributes=attributes), covariate_name
        )


def test_covariate_that_separates_the_classes_is_rejected(panel, covariates):
    attributes, _ = covariates
    data = cl.Dataset.from_numpy(panel.calls.T, attributes["age"] > 55, attributes=attributes)
    with pytest.raises(cl.InputError, match="does not vary once its covariates"):
        cl.finemap_genotypes(data, "age")


def test_cli_joins_phenotype_and_covariate_files(run_cli, tmp_path, panel, covariates):
    attributes, _ = covariates
    age = attributes["age"]
    bed_path = panel.write(tmp_path, "bed")
    trait = np.where(np.arange(403) < 3, -9, panel.trait + age)
    phenotype_path = write_rows(
        tmp_path / "y.txt", [["IID", "height"], *zip(panel.ids, trait, strict=True)]
    )
    rows = [["IID", "age", "y"], *zip(panel.ids[:-2], age, trait, strict=False)]
    covariate_path = write_rows(tmp_path / "c.txt", rows)
    process = run_cli(
        "finemap",
        bed_path,
        "--pheno",
        phenotype_path,
        "--covar",
        covariate_path,
        "--covar-name",
        "age",
    )
    assert "quantitative trait 'height' in 398 samples" in process.stderr
    rows = [line.split("\t") for line in process.stdout.splitlines()[1:]]
    assert [row[0] for row in rows if row[3]] == ["rs20", "rs45"]
    assert "need --ld" in run_cli("finemap", phenotype_path, expected_status=2).stderr


def test_missing_value_sentinel_in_binary_trait_is_rejected(panel):
    with pytest.raises(cl.InputError, match="marks a missing value"):
        cl.finemap_genotypes(cl.Dataset.from_numpy(panel.calls.T, np.resize([0, 1, -999], 403)))
