"""The scan's null model: main effects, residuals, scales and inflation."""

import math
from statistics import NormalDist

import credloci as cl
import numpy as np
import pytest
from credloci.epistasis.null_model.calibration import draw_random_pairs
from credloci.epistasis.options import ScanOptions
from credloci.epistasis.preparation import prepare_scan
from credloci.epistasis.search import Search


def fit_null_model(genotypes, trait, attributes=None, **options):
    data = cl.Dataset.from_numpy(genotypes, trait, attributes=attributes)
    options = ScanOptions.from_arguments(**{"kinship": None} | options)
    return Search.from_prepared(prepare_scan(data, options)).null_model


def draw_genotypes(rng, sample_count, snp_count):
    return rng.binomial(2, rng.uniform(0.2, 0.5, snp_count), (sample_count, snp_count))


def regress_out(values, *columns):
    design = np.column_stack([np.ones(len(values)), *columns])
    return values - design @ np.linalg.lstsq(design, values)[0]


def impute_means(genotypes):
    calls = np.where(genotypes < 0, np.nan, genotypes)
    return np.where(genotypes < 0, np.nanmean(calls, axis=0), calls)


def select_forward(calls, trait, covariate):
    threshold = NormalDist().inv_cdf(0.025 / calls.shape[1]) ** 2
    selected = []
    while True:
        squares = [
            np.sum(regress_out(trait, covariate, calls[:, [*selected, snp]]) ** 2)
            for snp in range(calls.shape[1])
        ]
        ratio = np.sum(regress_out(trait, covariate, calls[:, selected]) ** 2) / min(squares)
        if (len(trait) - len(selected) - 3.5) * math.log(ratio) < threshold:
            return selected
        selected.append(int(np.argmin(squares)))


def compute_product_chi2(first, second, residuals):
    term = regress_out(first * second, first, second)
    return (term @ residuals) ** 2 / (term @ term) / residuals.var()


@pytest.mark.parametrize("sample_count", [1, 64, 700])
def test_sums_by_genotype_equal_masked_sums(sample_count):
    rng = np.random.default_rng(0)
    calls = rng.integers(-1, 3, (sample_count, 1030))
    values = rng.integers(-(2**31), 2**31, sample_count).astype(np.int32)
    is_included = rng.random(sample_count) < 0.9
    snps = np.arange(1029, 1, -1, dtype=np.uintp)
    packed = cl.Dataset.from_numpy(calls).packed_genotypes
    counts, sums = packed.sum_by_genotype(snps, values, is_included, 2)
    is_member = calls[is_included][:, snps, None] == [0, 1, 2, -1]
    assert counts.tolist() == is_member.sum(axis=0).ravel().tolist()
    expected_sums = np.tensordot(values[is_included].astype(np.int64), is_member, 1)
    assert sums.tolist() == expected_sums.ravel().tolist()


def test_main_effects_equal_plain_forward_selection():
    rng = np.random.default_rng(1)
    genotypes = draw_genotypes(rng, 600, 24)
    genotypes[:, 1] = np.where(rng.random(600) < 0.8, genotypes[:, 0], genotypes[:, 1])
    age = rng.normal(size=600) + genotypes[:, 5]
    trait = genotypes[:, [0, 3, 9, 20]] @ [0.7, -0.5, 0.4, 0.35] + age + rng.normal(size=600)
    genotypes[rng.random(genotypes.shape) < 0.03] = -1
    model = fit_null_model(genotypes, trait, {"age": age}, covariates="age", quantitative="values")
    (fit,) = model.scales
    calls = impute_means(genotypes)
    expected_snps = select_forward(calls, trait, age)
    assert fit.main_effect_snps.tolist() == expected_snps
    assert sorted(expected_snps) == [0, 3, 9, 20]
    expected_residuals = regress_out(trait, age, calls[:, expected_snps])
    np.testing.assert_allclose(
        fit.residuals / fit.residuals.std(),
        expected_residuals / expected_residuals.std(),
        atol=1e-5,
    )
    np.testing.assert_allclose(fit.baseline, trait - regress_out(trait, age))
    assert not fit.is_scored_trait
    assert model.notes == [
        "the null model of the interactions has 1 covariate and 4 main effects "
        "('snp0', 'snp3', 'snp20' and 1 more)"
    ]


def test_causal_snp_is_selected_instead_of_its_two_tags():
    rng = np.random.default_rng(2)
    haplotypes = rng.random((2, 2000, 10)) < 0.45
    haplotypes[:, :, 5] = haplotypes[:, :, 0] & haplotypes[:, :, 9]
    genotypes = haplotypes.sum(axis=0)
    fit = fit_null_model(genotypes, genotypes[:, 5] + rng.normal(size=2000)).scales[0]
    assert fit.main_effect_snps.tolist() == [5]
    assert compute_product_chi2(genotypes[:, 0], genotypes[:, 9], fit.trait) > 30
    assert compute_product_chi2(genotypes[:, 0], genotypes[:, 9], fit.residuals) < 7


def test_proxies_of_a_strong_snp_do_not_hide_a_weak_one():
    rng = np.random.default_rng(3)
    genotypes = draw_genotypes(rng, 500, 2).repeat([700, 1], axis=1)
    is_redrawn = rng.random((500, 699)) < 0.1
    genotypes[:, 1:700][is_redrawn] = rng.integers(0, 3, is_redrawn.sum())
    trait = genotypes[:, [0, 700]] @ [2, 0.5] + rng.normal(size=500)
    assert fit_null_model(genotypes, trait).scales[0].main_effect_snps.tolist() == [0, 700]


def test_only_searched_snps_are_selected():
    rng = np.random.default_rng(4)
    genotypes = draw_genotypes(rng, 400, 5)
    trait = genotypes[:, :3].sum(axis=1) + rng.normal(size=400)
    fit = fit_null_model(genotypes, trait, between=(["snp2", "snp4"], ["snp1"])).scales[0]
    assert sorted(fit.main_effect_snps) == [1, 2]


def test_null_trait_is_searched_as_it_is_scored():
    rng = np.random.default_rng(5)
    model = fit_null_model(draw_genotypes(rng, 300, 20), rng.normal(size=300))
    ranks, values = model.scales
    assert ranks.is_scored_trait
    assert ranks.residuals.tolist() == ranks.trait.tolist()
    assert (ranks.genetic_scores.shape, ranks.inflation) == ((300, 0), 1)
    assert (values.name, values.is_searched, model.notes) == ("values", False, [])


def test_case_control_residuals_have_one_variance_at_a_strong_snp():
    rng = np.random.default_rng(6)
    genotypes = rng.binomial(2, 0.5, (6000, 6))
    age = rng.normal(size=6000)
    status = rng.logistic(size=6000) < 1.2 * genotypes[:, 0] + 0.3 * age - 3
    (fit,) = fit_null_model(genotypes, status, {"age": age}, covariates="age").scales
    assert (fit.main_effect_snps.tolist(), fit.is_scored_trait) == ([0], False)
    variances = [fit.residuals[genotypes[:, 0] == call].var() for call in range(3)]
    assert max(variances) < 1.25 * min(variances)
    assert status[genotypes[:, 0] == 2].var() > 4 * status[genotypes[:, 0] == 0].var()
    assert fit_null_model(genotypes, status).scales[0].is_scored_trait


@pytest.mark.parametrize("outlier", [40, 1e9])
def test_outliers_are_winsorised_on_the_second_scale(outlier):
    rng = np.random.default_rng(7)
    trait = rng.normal(size=300)
    trait[:3] = outlier
    _, values = fit_null_model(draw_genotypes(rng, 300, 5), trait).scales
    np.testing.assert_allclose(values.trait[:3], trait[3:].max())
    assert values.trait[3:].tolist() == trait[3:].tolist()
    assert not values.is_searched


def test_bimodal_trait_keeps_its_shape_and_is_searched_on_both_scales():
    rng = np.random.default_rng(8)
    genotypes = 2 * rng.integers(0, 2, (200, 8))
    trait = 2 * genotypes[:, 0] * genotypes[:, 1] + rng.normal(size=200)
    ranks, values = fit_null_model(genotypes, trait).scales
    assert values.trait.tolist() == trait.tolist()
    assert (ranks.is_searched, values.is_searched) == (True, True)


def test_replicated_lines_get_no_false_main_effects_and_calibrated_statistics():
    rng = np.random.default_rng(11)
    genotypes = draw_genotypes(rng, 100, 60).repeat(4, axis=0)
    trait = rng.normal(size=100).repeat(4) + 0.4 * rng.normal(size=400) + genotypes[:, 7]
    assert fit_null_model(genotypes, trait).scales[0].main_effect_snps.size > 2
    fit = fit_null_model(genotypes, trait, kinship=np.kron(np.eye(100), np.ones((4, 4)))).scales[0]
    assert fit.main_effect_snps.tolist() == [7]
    statistics = [
        compute_product_chi2(*genotypes[:, pair].T, fit.residuals)
        for pair in draw_random_pairs(np.arange(60), 1000)
    ]
    assert fit.inflation < 0.5
    assert np.mean(statistics) / fit.inflation == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("kind", ["sum", "threshold", "one case", "one outlier"])
def test_degenerate_trait_has_finite_residuals(kind):
    genotypes = draw_genotypes(np.random.default_rng(10), 300, 5)
    genotypes[:, 3:] = [1, -1]
    total = genotypes[:, 0] + genotypes[:, 1]
    trait = {
        "sum": total + 0.5,
        "threshold": total > 1,
        "one case": np.arange(300) == 0,
        "one outlier": np.r_[7.5, 9.5, np.full(298, 0.5)],
    }[kind]
    for options in [{}, {"quantitative": "values"}] if trait.dtype.kind == "f" else [{}]:
        for fit in fit_null_model(genotypes, trait, **options).scales:
            assert np.isfinite(fit.residuals).all()
            assert fit.residuals.std() > 1e-4


def test_random_pairs_are_distinct_and_complete():
    assert draw_random_pairs(np.array([2, 5, 7]), 10).tolist() == [[2, 5], [2, 7], [5, 7]]
    assert draw_random_pairs(np.array([2]), 10).shape == (0, 2)
    pairs = draw_random_pairs(np.arange(2_000_000), 500)
    assert len(np.unique(pairs, axis=0)) == 500
    assert (pairs[:, 0] >= 0).all()
    assert (pairs[:, 0] < pairs[:, 1]).all()
