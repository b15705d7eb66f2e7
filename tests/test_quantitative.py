import credloci as cl
import numpy as np
import pytest
from scipy import stats


@pytest.fixture(scope="module")
def study_arrays(study):
    """Genotypes, a skewed quantitative trait, and the attributes that it depends on."""
    rng = np.random.default_rng(0)
    age = rng.uniform(20, 80, 301)
    site = np.resize(["north", "south", "east"], 301)
    y = np.exp(rng.normal(1.5 * study[1]) / 2) + age / 20 + (site == "south")
    return study[0], y, {"age": age, "site": site}


@pytest.fixture(scope="module")
def quantitative_data(study_arrays):
    genotypes, y, attributes = study_arrays
    return cl.Dataset.from_numpy(genotypes, y, attributes=attributes)


def compute_reference_score(genotypes, y, alpha=15):
    is_complete = (genotypes >= 0).all(axis=1)
    cell_indices = genotypes[is_complete] @ 3 ** np.arange(genotypes.shape[1])
    y = y[is_complete] - y[is_complete].mean()
    tau = 3 ** genotypes.shape[1] / alpha
    n = len(y)
    variance_factors = 1 + tau * np.bincount(cell_indices)
    cell_sums = np.bincount(cell_indices, y)
    explained_fraction = (tau * cell_sums**2 / variance_factors).sum() / (y**2).sum()
    return (
        np.log1p(n / alpha)
        - np.log(variance_factors).sum()
        - (n - 1) * np.log1p(-explained_fraction)
    ) / 2


def compute_normal_scores(y):
    return stats.norm.ppf((stats.rankdata(y) - 0.5) / len(y))


@pytest.mark.parametrize("covariates", [[], ["age", "site"]])
@pytest.mark.parametrize("scale", [None, "values"])
def test_trait_is_residualised_before_rank_normalisation(
    study_arrays, quantitative_data, covariates, scale
):
    genotypes, y, attributes = study_arrays
    design = np.c_[attributes["age"], attributes["site"][:, None] == ["north", "south", "east"]]
    if covariates:
        y = y - design @ np.linalg.lstsq(design, y)[0]
    expected = compute_reference_score(
        genotypes[:, [1, 4]], y if scale else compute_normal_scores(y), 5
    )
    settings = {"alpha": 5, "covariates": covariates, "quantitative": scale}
    assert cl.score(quantitative_data, ["snp1", "snp4"], **settings) == pytest.approx(
        expected, abs=1e-8
    )
    for hits in (
        cl.scan(quantitative_data, **settings),
        cl.beam_search(quantitative_data, 2, **settings),
    ):
        for snps, score in hits.models["snps", "score"].rows():
            assert score == cl.score(quantitative_data, snps, **settings)


def test_tied_values_get_average_rank(study_arrays):
    genotypes, y, _ = study_arrays
    y = y.round()
    score = cl.score(cl.Dataset.from_numpy(genotypes, y), "snp1", quantitative="ranks")
    assert score == pytest.approx(
        compute_reference_score(genotypes[:, [1]], compute_normal_scores(y))
    )


@pytest.mark.parametrize(("factor", "shift"), [(1e-200, 0), (1e300, 0), (-3, 0), (1, 1e6)])
@pytest.mark.parametrize("scale", ["ranks", "values"])
def test_results_are_invariant_to_affine_transform_of_trait(
    study_arrays, quantitative_data, factor, shift, scale
):
    genotypes, y, _ = study_arrays
    transformed_data = cl.Dataset.from_numpy(genotypes, factor * y + shift)
    actual, expected = (
        cl.assess(cl.scan(dataset, quantitative=scale), 9).models
        for dataset in (transformed_data, quantitative_data)
    )
    for column in ("score", "p_interaction_raw", "p_fwer"):
        np.testing.assert_allclose(actual[column].to_numpy(), expected[column].to_numpy(), 1e-5)


def test_outlier_causes_false_positive_only_without_rank_normalisation():
    rng = np.random.default_rng(1)
    genotypes = rng.binomial(2, 0.15, (1000, 30))
    y = rng.normal(size=1000)
    genotypes[0, :2] = 2
    y[0] = 1e13
    data = cl.Dataset.from_numpy(genotypes, y)
    assert cl.scan(data, quantitative="values").models["evidence"][0] > 50
    assert cl.scan(data).models["evidence"][0] < 0
    assert cl.score(data, "snp3") == pytest.approx(
        compute_reference_score(genotypes[:, [3]], compute_normal_scores(y))
    )


def test_samples_with_missing_trait_or_covariate_are_excluded(study_arrays):
    genotypes, y, attributes = study_arrays
    y = y.copy()
    age = attributes["age"].copy()
    y[:3] = np.nan
    y[3] = -9
    age[4:6] = np.nan
    hits = cl.scan(cl.Dataset.from_numpy(genotypes, y, attributes={"age": age}), covariates="age")
    complete_data = cl.Dataset.from_numpy(genotypes[6:], y[6:], attributes={"age": age[6:]})
    np.testing.assert_allclose(
        hits.models["score"], cl.scan(complete_data, covariates="age").models["score"]
    )
    assert "4 samples with no phenotype" in hits.notes[0]
    assert "left out 2 samples with a missing covariate" in hits.notes


def test_table_has_cell_counts_and_means(study_arrays, quantitative_data):
    genotypes, y, attributes = study_arrays
    for site, a, b, n, mean in cl.table(quantitative_data, ["snp1", "snp4"], given="site").rows():
        cell_values = y[(attributes["site"] == site) & (genotypes[:, [1, 4]] == [a, b]).all(axis=1)]
        assert (n, mean) == (len(cell_values), pytest.approx(cell_values.mean()) if n else None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: cl.scan(data, score="k2"), "has one score"),
        (lambda data: cl.scan(data, quantitative="logs"), "'ranks' or 'values'"),
        (lambda data: cl.scan(data, given="age"), "strata|complete samples"),
        (lambda data: cl.mdr(data), "not cases and controls"),
        (lambda data: cl.two_stage(data), "not cases and controls"),
        (lambda data: cl.fit_model(data, "snp1"), "not cases and controls"),
    ],
)
def test_unsupported_options_and_methods_reject_quantitative_trait(
    quantitative_data, call, message
):
    with pytest.raises(cl.InputError, match=message):
        call(quantitative_data)


def test_ambiguous_traits_and_inapplicable_options_are_rejected(study_arrays, data):
    genotypes, y, _ = study_arrays
    with pytest.raises(cl.InputError, match=r"name the cases' label.*--quantitative"):
        cl.scan(cl.Dataset.from_numpy(genotypes, np.arange(301) % 4))
    with pytest.raises(cl.InputError, match="is it one of them"):
        cl.scan(cl.Dataset.from_numpy(genotypes, y, attributes={"same": y}), covariates="same")
    with pytest.raises(cl.InputError, match="two classes"):
        cl.scan(data, quantitative="ranks")
    with pytest.raises(cl.InputError, match="only for `given`"):
        cl.score(data, "snp1", covariates="site")


@pytest.mark.parametrize("sentinel", [-9, -999, 9999])
def test_probable_missing_value_sentinel_is_rejected(study_arrays, sentinel):
    genotypes, _, _ = study_arrays
    y = np.r_[[sentinel] * 6, 5 * np.sin(np.arange(295)) - 3]
    with pytest.raises(cl.InputError, match=f"has {sentinel},.*write NA"):
        cl.scan(cl.Dataset.from_numpy(genotypes, y))


def test_three_valued_trait_can_be_declared_quantitative(study_arrays):
    genotypes, _, _ = study_arrays
    y = np.arange(301) % 3 - 1
    hits = cl.assess(cl.scan(cl.Dataset.from_numpy(genotypes, y), quantitative="values"), 9)
    snps, score = hits.models["snps", "score"].row(0)
    snp_indices = [int(snp.removeprefix("snp")) for snp in snps]
    assert score == pytest.approx(compute_reference_score(genotypes[:, snp_indices], y))


def test_cli_scan_with_trait_and_covariates_matches_api(
    run_cli, write_bed, write_file, study_arrays, quantitative_data
):
    _, y, attributes = study_arrays
    rows = [
        f"id{i}\t{age}\t{site}\n"
        for i, (age, site) in enumerate(zip(*attributes.values(), strict=True))
    ]
    covar = write_file("IID\tage\tsite\n" + "".join(rows))
    process = run_cli("scan", write_bed(pheno=y.astype(str)), "--covar", covar)
    expected = cl.assess(cl.scan(quantitative_data, covariates=["age", "site"]), 0)
    assert process.stdout == "".join(expected.iter_tsv())
    assert "regressed on 'age', 'site' and rank-normalised" in process.stderr
