"""The product term and the table test, in the core and on the dense path, against references."""

import math
import pickle
from dataclasses import dataclass, replace
from itertools import combinations, product

import credloci as cl
import numpy as np
import pytest
import statsmodels.api as sm
from credloci.data.variant_sets import VariantSets
from credloci.epistasis.assessment import effects, genotype_terms
from credloci.epistasis.assessment.dense import IDENTITY, LOGIT, Link, run_dense_test
from credloci.epistasis.assessment.interaction import InteractionTest
from credloci.epistasis.assessment.trait_regression import TraitRegression
from scipy import linalg, special, stats

PROBIT = Link("probit", special.ndtr, stats.norm.pdf)


def build_designs(genotypes, covariates):
    """Return the design matrices of the null model, the product model and the full table."""
    main_effect_terms = [(dosages, 1 - abs(dosages - 1)) for dosages in genotypes.T]
    terms_by_order = [
        [
            math.prod(factors, start=np.ones(len(genotypes)))
            for snps in combinations(main_effect_terms, order)
            for factors in product(*snps)
        ]
        for order in range(len(main_effect_terms) + 1)
    ]
    *lower_orders, highest_order = map(np.column_stack, terms_by_order)
    null_design = np.hstack([covariates, *lower_orders])
    return null_design, np.c_[null_design, highest_order[:, 0]], np.c_[null_design, highest_order]


def simulate_model(seed, is_binary, order=2, sample_count=600):
    rng = np.random.default_rng(seed)
    genotypes = rng.binomial(2, 0.5, (sample_count, order)).astype(float)
    covariates = rng.normal(size=(sample_count, 2)) + 0.3 * genotypes[:, :1]
    trait = 0.3 * (genotypes - 1).prod(axis=1) + 0.5 * covariates[:, 0]
    trait += rng.logistic(size=sample_count)
    return genotypes, (trait > 0) * 1.0 if is_binary else 50 * trait + 1000, covariates


def build_regression(genotypes, trait, covariates, is_binary):
    return TraitRegression(
        data=cl.Dataset.from_numpy(genotypes),
        samples=np.arange(len(trait)),
        trait=trait,
        is_binary=is_binary,
        regressors=covariates,
        correlation=None,
    )


def run_core_test(regression):
    models = VariantSets.from_lists([range(len(regression.data.snps))])
    return np.ravel(regression.run_tests(models, 1, False))


def compute_expected(genotypes, trait, covariates, family):
    """Return p, p_product, beta and se from statsmodels; by least squares if `family` is None."""
    designs = build_designs(genotypes, covariates)
    if family is None:
        null_fit, product_fit, table_fit = (sm.OLS(trait, design).fit() for design in designs)
        p_values = [fit.compare_f_test(null_fit)[1] for fit in (table_fit, product_fit)]
    else:
        null_fit, product_fit, table_fit = (
            sm.GLM(trait, design, family).fit(tol=1e-12) for design in designs
        )
        p_values = [
            stats.chi2.sf(null_fit.deviance - fit.deviance, fit.df_model - null_fit.df_model)
            for fit in (table_fit, product_fit)
        ]
    return (*p_values, product_fit.params[-1], product_fit.bse[-1])


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize("is_binary", [True, False])
def test_core_matches_statsmodels(is_binary, order):
    genotypes, trait, covariates = simulate_model(order, is_binary, order)
    family = sm.families.Binomial() if is_binary else None
    expected = compute_expected(genotypes[20:], trait[20:], covariates[20:], family)
    genotypes[:20, 0] = np.nan
    p, p_product, _, df, beta, se = run_core_test(
        build_regression(genotypes, trait, covariates, is_binary)
    )
    assert (p, p_product, beta, se) == pytest.approx(expected, rel=1e-4)
    assert df == 2**order


@pytest.mark.parametrize(
    ("link", "family"),
    [
        (IDENTITY, None),
        (LOGIT, sm.families.Binomial()),
        (PROBIT, sm.families.Binomial(sm.families.links.Probit())),
    ],
)
def test_dense_path_matches_statsmodels_on_dosages(link, family):
    calls, trait, covariates = simulate_model(4, link.is_binomial)
    dosages = (calls + np.random.default_rng(0).normal(0, 0.2, calls.shape)).clip(0, 2)
    result = run_dense_test(dosages, trait, covariates, link=link)
    expected = compute_expected(dosages, trait, covariates, family)
    assert (result.p, result.p_product, result.beta, result.se) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("is_binary", [True, False])
def test_paths_agree_in_sparse_tables(is_binary):
    """The tables have empty cells, separation, constant SNPs and redundant covariates."""
    rng = np.random.default_rng(5)
    for _ in range(60):
        sample_count, order = rng.choice([20, 80, 400]), rng.choice([2, 2, 3])
        frequencies = rng.choice([0.01, 0.1, 0.5, 0.5, 0.9], order)
        genotypes = rng.binomial(2, frequencies, (sample_count, order)).astype(float)
        covariates = np.c_[genotypes[:, 0], rng.normal(size=sample_count)][:, : rng.integers(3)]
        trait = rng.exponential(1 + genotypes.prod(axis=1))
        trait = (trait > 1.5) * 1.0 if is_binary else trait
        genotypes[rng.random(genotypes.shape) < 0.03] = np.nan
        regression = build_regression(genotypes, trait, covariates, is_binary)
        link = LOGIT if is_binary else IDENTITY
        expected = run_dense_test(genotypes, trait, covariates, link=link)
        tolerance = {"rel": 1e-3, "abs": 1e-4, "nan_ok": True}
        assert run_core_test(regression) == pytest.approx(expected, **tolerance)
        effect = regression.estimate_effects(VariantSets.from_lists([range(order)]), 1)
        assert np.ravel(effect) == pytest.approx([expected.beta, expected.se], **tolerance)
        association = run_dense_test(
            genotypes, trait, covariates, link=link, is_association_test=True
        )
        assert run_core_test(replace(regression, is_association_test=True)) == pytest.approx(
            association, **tolerance
        )


@dataclass
class DenseCorrelation:
    matrix: np.ndarray

    def whiten(self, values):
        return linalg.solve_triangular(np.linalg.cholesky(self.matrix), values, lower=True)


SIBSHIP_CORRELATION = np.kron(np.eye(50), 0.4 + 0.6 * np.eye(4))


def test_mixed_model_matches_generalised_least_squares():
    genotypes, trait, covariates = simulate_model(6, False, sample_count=200)
    null_fit, product_fit, table_fit = (
        sm.GLS(trait, design, SIBSHIP_CORRELATION).fit()
        for design in build_designs(genotypes, covariates)
    )
    result = run_dense_test(
        genotypes,
        trait,
        covariates,
        link=IDENTITY,
        correlation=DenseCorrelation(SIBSHIP_CORRELATION),
    )
    assert result.p == pytest.approx(table_fit.compare_f_test(null_fit)[1])
    assert result.p_product == pytest.approx(product_fit.pvalues[-1])
    assert (result.beta, result.se) == pytest.approx((product_fit.params[-1], product_fit.bse[-1]))


def test_related_cases_and_controls_get_the_gee_score_test():
    genotypes, status, covariates = simulate_model(7, True, sample_count=200)
    null_design, product_design, _ = build_designs(genotypes, covariates)
    means = sm.GLM(status, null_design, sm.families.Binomial()).fit(tol=1e-12).fittedvalues
    deviations = np.sqrt(means * (1 - means))
    weighted_design = product_design * deviations[:, None]
    fit = sm.GLS((status - means) / deviations, weighted_design, SIBSHIP_CORRELATION).fit()
    residuals = (status - means) / deviations
    null_fit = sm.GLS(residuals, null_design * deviations[:, None], SIBSHIP_CORRELATION).fit()
    dispersion = max(null_fit.ssr / (residuals @ residuals), 1)
    beta, se = fit.params[-1], math.sqrt(dispersion * fit.normalized_cov_params[-1, -1])
    result = run_dense_test(
        genotypes, status, covariates, link=LOGIT, correlation=DenseCorrelation(SIBSHIP_CORRELATION)
    )
    expected = (beta, se, stats.chi2.sf((beta / se) ** 2, 1))
    assert (result.beta, result.se, result.p_product) == pytest.approx(expected, rel=1e-4)


def test_correlation_that_a_covariate_absorbs_does_not_inflate_the_gee_test():
    genotypes, status, _ = simulate_model(7, True, sample_count=200)
    population = np.repeat([0.0, 1.0], 100)[:, None]
    correlation = DenseCorrelation(0.2 * np.eye(200) + 0.8 * (population == population.T))
    independent, correlated = (
        run_dense_test(genotypes, status, population, link=LOGIT, correlation=matrix)
        for matrix in (DenseCorrelation(np.eye(200)), correlation)
    )
    assert correlated.se == pytest.approx(independent.se, rel=0.02)


def test_missing_calls_of_relatives_do_not_turn_main_effects_into_an_interaction():
    rng = np.random.default_rng(8)
    genotypes = np.repeat(rng.binomial(2, 0.3, (50, 2)), 4, axis=0).astype(float)
    noise = np.linalg.cholesky(SIBSHIP_CORRELATION) @ rng.normal(size=200)
    trait = 5 * genotypes.sum(axis=1) + noise
    genotypes[rng.random(genotypes.shape) < 0.15] = np.nan
    correlation = DenseCorrelation(SIBSHIP_CORRELATION)
    result = run_dense_test(
        genotypes, trait, np.zeros((200, 0)), link=IDENTITY, correlation=correlation
    )
    assert result.conservative_p > 0.05


@pytest.mark.parametrize("is_inbred", [True, False])
def test_product_term_has_two_thirds_of_the_significance_level(is_inbred):
    cells = [0, 2] if is_inbred else [0, 1, 2]
    genotypes = np.repeat(list(product(cells, cells)), 100, axis=0).astype(float)
    trait = 0.2 * genotypes.prod(axis=1) + np.resize([-1, 1], len(genotypes))
    regression = build_regression(genotypes, trait, np.zeros((len(trait), 0)), False)
    _, p_product, conservative_p, df, beta, _ = run_core_test(regression)
    assert (df, beta) == (1 if is_inbred else 4, pytest.approx(0.2))
    assert conservative_p / p_product == pytest.approx(1 if is_inbred else 1.5)


def test_outliers_in_a_small_cell_are_not_significant():
    genotypes, trait, covariates = simulate_model(9, False)
    genotypes[(genotypes == 2).all(axis=1)] = 0
    genotypes[:3], trait[:3] = 2, 3000
    p, _, conservative_p, *_ = run_core_test(build_regression(genotypes, trait, covariates, False))
    assert p < 1e-50
    assert conservative_p > 1e-4


@pytest.mark.parametrize("is_binary", [True, False])
def test_scan_and_assess_report_the_effect_per_allele(is_binary):
    genotypes, trait, covariates = simulate_model(10, is_binary)
    attributes = {"age": covariates[:, 0], "bmi": covariates[:, 1]}
    data = cl.Dataset.from_numpy(genotypes, trait, attributes=attributes)
    hits = cl.scan(data, covariates=["age", "bmi"], quantitative=None if is_binary else "values")
    family = sm.families.Binomial() if is_binary else None
    expected = pytest.approx(compute_expected(genotypes, trait, covariates, family)[2:], rel=1e-4)
    assert hits.interactions["beta", "se"].row(0) == expected
    models = cl.assess(hits, 0).models
    effect_by_order = {
        order: (beta, se) for order, beta, se in models["order", "beta", "se"].rows()
    }
    assert effect_by_order == {1: (None, None), 2: expected}


def test_long_list_with_covariates_leaves_the_effects_to_assess(monkeypatch, data):
    monkeypatch.setattr(effects, "_MAX_ESTIMATED_MODEL_COUNT", 5)
    monkeypatch.setattr(effects, "_MAX_ESTIMATED_VALUE_COUNT", 1)
    hits = cl.scan(data, top=6, covariates="site")
    assert hits.interactions["beta"].null_count() == 6
    for other_hits in (cl.assess(hits, 0), cl.scan(data, top=5, covariates="site"), cl.scan(data)):
        assert other_hits.interactions["beta"].null_count() == 0


def test_two_scales_cost_as_much_as_they_differ():
    rng = np.random.default_rng(11)
    data = cl.Dataset.from_numpy(rng.binomial(2, 0.5, (500, 2)), rng.exponential(size=500))
    search = cl.scan(data)._search
    test = InteractionTest.from_search(
        search, search.build_cohort(), covariates=[], threads=1, progress=False
    )
    correlation = np.corrcoef([scale.residuals for scale in test.null_model.scales])[0, 1]
    p = 1e-7
    # The probability that either of two correlated 1-df statistics reaches the quantile of p.
    slope = math.sqrt((1 - correlation) / (1 + correlation))
    expected = p + 4 * special.owens_t(stats.norm.isf(p / 2), slope)
    adjusted_p = test.adjust_for_scales(np.array([p]))[0]
    assert expected <= adjusted_p <= 1.03 * expected < 2 * p


@pytest.fixture
def dosage_study(tmp_path):
    calls, trait, _ = simulate_model(12, False, order=4, sample_count=100)
    dosages = (calls + np.random.default_rng(0).integers(-3, 4, calls.shape) / 8).clip(0, 2)
    path = tmp_path / "dosages.csv"
    np.savetxt(path, np.c_[dosages, trait], "%.6f", ",", header="a,b,c,d,trait", comments="")
    return cl.read_genotypes(path, pheno_name="trait"), dosages, trait


def test_assess_tests_dosages_in_one_pass_over_the_file(dosage_study):
    data, dosages, trait = dosage_study
    source, reads = data.dosage_source, []
    data._dosages = replace(source, reader=lambda *rows: reads.append(1) or source.reader(*rows))
    hits = cl.assess(cl.scan(data, quantitative="values"), 0)
    assert len(reads) == 1
    for snps, p, beta in hits.interactions["snps", "p_interaction_raw", "beta"].rows():
        pair = dosages[:, ["abcd".index(snp) for snp in snps]]
        expected_p, _, expected_beta, _ = compute_expected(pair, trait, np.zeros((100, 0)), None)
        assert (p, beta) == pytest.approx((expected_p, expected_beta), rel=1e-4)
    assert len(pickle.dumps(source)) == len(pickle.dumps(pickle.loads(pickle.dumps(source))))


def test_blocks_of_dosages_do_not_change_the_genotypes(monkeypatch, dosage_study):
    data, dosages, _ = dosage_study
    monkeypatch.setattr(genotype_terms, "MAX_CACHED_DOSAGE_COUNT", 100)
    monkeypatch.setattr("credloci.data.dosages.MAX_CACHED_DOSAGE_COUNT", 150)
    models = [[3, 0], [0, 1], [1, 2, 3], [2]]
    for samples in (np.arange(0, 100, 2), np.arange(1, 100, 2)):
        arrays = genotype_terms.iter_model_genotypes(data, VariantSets.from_lists(models), samples)
        for model, array in zip(models, arrays, strict=True):
            assert np.array_equal(array, dosages[samples][:, model])


def test_deleted_file_of_dosages_gives_tests_of_the_calls(dosage_study):
    data, _, trait = dosage_study
    data.dosage_source.path.unlink()
    hits = cl.assess(cl.scan(data), 0)
    expected = cl.assess(cl.scan(cl.Dataset.from_numpy(data.to_numpy(), trait)), 0)
    assert hits.interactions["beta"].to_list() == pytest.approx(expected.interactions["beta"])
    assert any("the tests use best-guess calls" in note for note in hits.notes)
