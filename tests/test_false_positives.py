"""False positive rates on cohorts simulated under the null hypothesis."""

import credloci as cl
import numpy as np
import pytest


def simulate_null_cohort(rng, is_binary):
    genotypes = rng.binomial(2, rng.uniform(0.02, 0.5, 8), (200, 8))
    genotypes[rng.random(genotypes.shape) < 0.03] = -1
    y = rng.permutation(200) < 40 if is_binary else rng.lognormal(size=200)
    return cl.Dataset.from_numpy(genotypes, y)


@pytest.mark.parametrize("is_binary", [True, False])
def test_p_fwer_has_nominal_family_wise_error_rate(is_binary):
    rng = np.random.default_rng(1)
    scans = (
        cl.scan(simulate_null_cohort(rng, is_binary), [1, 2], top=1, threads=1) for _ in range(1000)
    )
    p = np.array([cl.assess(hits, 19, seed).models["p_fwer"][0] for seed, hits in enumerate(scans)])
    assert 0.03 < (p <= 0.05).mean() < 0.07
    assert 0.45 < (p <= 0.5).mean() < 0.55


@pytest.mark.parametrize("is_binary", [True, False])
def test_stratification_removes_confounding(is_binary):
    rng = np.random.default_rng(2)
    site = rng.integers(0, 2, 2000)
    genotypes = rng.binomial(2, np.where(site, 0.45, 0.15)[:, None], (2000, 10))
    y = rng.random(2000) < 0.15 + 0.5 * site if is_binary else rng.normal(site)
    data = cl.Dataset.from_numpy(genotypes, y, attributes={"site": site})
    assert cl.assess(cl.scan(data), 99).models["p_fwer"][0] == 0.01
    covariate_verdicts = cl.assess(cl.scan(data), 0, covariates="site").to_frame()["verdict"]
    assert "confounded" in covariate_verdicts
    assert set(covariate_verdicts) <= {"confounded", "may be chance"}
    stratified_hits = cl.assess(cl.scan(data, given="site"), 99)
    assert stratified_hits.models["p_fwer"][0] > 0.05
    assert set(stratified_hits.models["verdict"]) == {"may be chance"}


@pytest.mark.parametrize(
    ("sample_count", "snp_count", "order", "simulate_trait", "settings"),
    [
        (400, 12, 4, lambda rng, genotypes: rng.integers(0, 2, 400), {}),
        (
            100,
            50,
            2,
            lambda rng, genotypes: rng.integers(0, 2, 100),
            {"covariates": list("abcdefghij")},
        ),
        (
            1000,
            200,
            2,
            lambda rng, genotypes: rng.lognormal(size=1000) * (rng.random(1000) < 0.05),
            {},
        ),
        (1000, 200, 2, lambda rng, genotypes: rng.lognormal(size=1000), {"quantitative": "values"}),
        (1000, 200, 2, lambda rng, genotypes: rng.normal(0, 1 + genotypes[:, 0]), {}),
    ],
    ids=["sparse", "many covariates", "mostly zeros", "skewed", "unequal variances"],
)
def test_interaction_false_positive_rate_under_violated_assumptions(
    sample_count, snp_count, order, simulate_trait, settings
):
    rng = np.random.default_rng(0)
    min_frequency = 0.4 if snp_count < 99 else 0.1
    false_positive_count = 0
    for _ in range(20):
        genotypes = rng.binomial(
            2, rng.uniform(min_frequency, 0.5, snp_count), (sample_count, snp_count)
        )
        covariates = {name: rng.normal(size=sample_count) for name in "abcdefghij"}
        data = cl.Dataset.from_numpy(
            genotypes, simulate_trait(rng, genotypes), attributes=covariates
        )
        hits = cl.assess(cl.scan(data, range(1, order + 1), top=30, **settings), 0)
        if hits.to_frame()["p_interaction"].min() <= 0.05:
            false_positive_count += 1
    assert false_positive_count <= 2


def test_covariate_adjustment_of_tied_trait_creates_no_association():
    rng = np.random.default_rng(0)
    pc = rng.normal(size=3000)
    y = rng.lognormal(size=3000)
    y[rng.random(3000) >= 0.5] = 0
    genotypes = rng.binomial(2, 1 / (1 + np.exp(1 - 0.7 * pc)))[:, None]
    data = cl.Dataset.from_numpy(genotypes, y, attributes={"pc": pc})
    assert cl.score(data, "snp0", covariates="pc") < 0


def test_covariate_with_high_missingness_does_not_give_confounded_verdict():
    rng = np.random.default_rng(0)
    genotypes = rng.binomial(2, 0.4, (1500, 100))
    age = np.where(np.arange(1500) % 4, np.nan, rng.random(1500))
    y = rng.random(1500) < 0.3 + 0.11 * genotypes[:, 0]
    hits = cl.scan(
        cl.Dataset.from_numpy(genotypes, y, attributes={"age": age}), 1, covariates="age"
    )
    assert cl.assess(hits, 0).models["verdict"][0] == "main effect"
