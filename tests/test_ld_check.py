from itertools import product

import credloci as cl
import numpy as np
import pytest

CAUSAL_VARIANTS = {"snp60", "snp200"}
DISTANCES = np.abs(np.subtract.outer(np.arange(200), np.arange(200)))


def simulate_genotypes(sample_count, seed, variant_count=300):
    """Return standardised genotypes copied from 12 founder haplotypes in blocks of 30 variants."""
    founders = np.random.default_rng(0).random((12, variant_count)) < 0.4
    rng = np.random.default_rng(seed)
    founder_indices = rng.integers(12, size=(2, sample_count, variant_count // 30)).repeat(
        30, axis=2
    )
    alleles = founders[founder_indices, np.arange(variant_count)] ^ (
        rng.random(founder_indices.shape) < 0.01
    )
    # Each odd-indexed variant is in near-perfect LD with the preceding variant.
    alleles[..., 1::2] = alleles[..., ::2] ^ (rng.random(alleles[..., ::2].shape) < 0.003)
    centred = alleles.sum(axis=0) - alleles.sum(axis=0).mean(axis=0)
    return centred / np.linalg.norm(centred, axis=0)


def simulate_z_and_ld(causal_z, variant_count=300):
    genotypes = simulate_genotypes(2000, 1, variant_count)
    noise = np.random.default_rng(2).normal(size=2000)
    trait = genotypes[:, [60, 200]] @ [causal_z, -0.7 * causal_z] + noise
    return genotypes.T @ trait, genotypes.T @ genotypes


def assert_one_set_per_causal_variant(fit):
    assert sorted(
        len(CAUSAL_VARIANTS & set(members)) for members in fit.credible_sets["variants"]
    ) == [1, 1]


@pytest.mark.parametrize("causal_z", [10, 60])
def test_check_does_not_change_fit_with_in_sample_ld(causal_z):
    z, ld = simulate_z_and_ld(causal_z)
    checked_fit = cl.finemap(z, ld, check_ld=True)
    unchecked_fit = cl.finemap(z, ld, check_ld=False)
    assert checked_fit.variants.equals(unchecked_fit.variants)
    assert (
        checked_fit.notes,
        checked_fit.diagnostics.height,
        unchecked_fit.diagnostics.height,
    ) == ((), 300, 0)


@pytest.mark.parametrize("ld", [np.eye(3), np.eye(200), 0.9**DISTANCES])
def test_sampling_variation_gives_zero_ld_noise(ld):
    for seed in range(40):
        z = np.random.default_rng(seed).multivariate_normal(7 * ld[1], ld)
        assert cl.finemap(z, ld, max_causal=2).ld_noise == 0


def test_many_independent_signals_pass_ld_check():
    z = np.where(np.arange(100) < 15, 10, 0)
    assert cl.finemap(z, np.eye(100), max_causal=20).credible_sets.height == 15
    assert "at max_causal (10)" in cl.finemap(z, np.eye(100)).notes[0]


def test_score_statistic_is_not_adjusted_for_n():
    fit = cl.finemap(*simulate_z_and_ld(100), n=30_000)
    assert_one_set_per_causal_variant(fit)
    assert (fit.ld_noise, "score statistic" in fit.notes[0]) == (0, True)


@pytest.mark.parametrize(("variant_index", "outlier_z"), [(120, 9), (251, -7), (61, 0)])
def test_outlying_z_is_excluded(variant_index, outlier_z):
    z, ld = simulate_z_and_ld(12)
    z[variant_index] = outlier_z
    fit = cl.finemap(z, ld)
    assert_one_set_per_causal_variant(fit)
    assert fit.variants["excluded"][variant_index] == "z contradicts LD"


@pytest.mark.parametrize(("variant_count", "seed"), list(product([300, 1500], range(3, 11))))
def test_reference_panel_ld_gives_only_true_signals(variant_count, seed):
    z, _ = simulate_z_and_ld(40, variant_count)
    panel = simulate_genotypes(300, seed, variant_count)
    fit = cl.finemap(z, panel.T @ panel)
    assert all(CAUSAL_VARIANTS & set(members) for members in fit.credible_sets["variants"])
    # Each causal variant shares its PIP with the next variant, which is in near-perfect LD.
    assert min(fit.variants["pip"][start : start + 2].sum() for start in (60, 200)) > 0.5
    assert (fit.ld_inflation > 1, fit.ld_noise > 0, "panel" in fit.notes[-1]) == (True,) * 3
    assert fit.variants.equals(cl.finemap(z, panel.T @ panel, threads=1).variants)


def test_reference_panel_ld_gives_false_signals_without_check():
    z, _ = simulate_z_and_ld(40)
    panel = simulate_genotypes(300, 3)
    assert cl.finemap(z, panel.T @ panel, check_ld=False, tolerance=0.1).credible_sets.height > 4


def test_noise_model_matches_multivariate_normal_likelihood():
    z, _ = simulate_z_and_ld(40)
    panel = simulate_genotypes(300, 3)
    ld = panel.T @ panel
    fit = cl.finemap(z, ld, prior_variance=900, max_causal=2)
    null_covariance = fit.ld_inflation * (ld + fit.ld_noise * np.eye(300))

    def compute_log_density(covariance):
        return -0.5 * (np.linalg.slogdet(covariance)[1] + z @ np.linalg.solve(covariance, z))

    for names, _, log_bf, _ in fit.configurations.head(5).iter_rows():
        columns = ld[:, [int(name[3:]) for name in names]]
        expected = compute_log_density(
            null_covariance + 900 * columns @ columns.T
        ) - compute_log_density(null_covariance)
        assert log_bf == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("digits", [2, 3, 4])
def test_rounded_ld_gives_no_false_signal(digits):
    z, ld = simulate_z_and_ld(60)
    assert_one_set_per_causal_variant(cl.finemap(z, ld.round(digits)))


def test_repair_of_indefinite_ld_is_reported():
    ld = [[1, 0.99, 0.99], [0.99, 1, 0.9], [0.99, 0.9, 1]]
    fit = cl.finemap([20, 19.5, 19.5], ld, check_ld=False)
    assert -np.linalg.eigvalsh(ld)[0] / 2 < fit.ld_repair < 0.1
    assert "not positive semidefinite" in fit.notes[0]


@pytest.mark.parametrize(
    ("corrupt_inputs", "message"),
    [
        (lambda z, ld, rng: (rng.permutation(z), ld), "different order"),
        (lambda z, ld, rng: (np.roll(z, 1), ld), "different order"),
        (lambda z, ld, rng: (z * rng.choice([-1, 1], len(z)), ld), "different alleles"),
        (lambda z, ld, rng: (np.abs(z), ld), "z with its sign"),
        (lambda z, ld, rng: (z, ld**2), "r squared"),
        (lambda z, ld, rng: (z, np.abs(ld)), "r squared"),
    ],
)
@pytest.mark.parametrize("causal_z", [10, 60])
def test_mismatched_z_and_ld_are_rejected(corrupt_inputs, message, causal_z):
    with pytest.raises(cl.InputError, match=message):
        cl.finemap(*corrupt_inputs(*simulate_z_and_ld(causal_z), np.random.default_rng(4)))


@pytest.mark.parametrize("ld", [0.9**DISTANCES, 0.9 ** (DISTANCES**2 / 4)])
def test_nonnegative_ld_is_not_misdetected_as_r_squared(ld):
    fit = cl.finemap(9 * ld[60], ld)
    assert [members[0] for members in fit.credible_sets["variants"]] == ["snp60"]


def test_allele_flips_of_entire_ld_blocks_are_rejected():
    block_indices = np.arange(240) // 4
    ld = np.where(block_indices[:, None] == block_indices, 0.995, 0.9) + 0.005 * np.eye(240)
    z = 15 * ld[0] + np.linalg.cholesky(ld) @ np.random.default_rng(0).normal(size=240)
    assert cl.finemap(z, ld).credible_sets.height == 1
    with pytest.raises(cl.InputError, match="count different alleles"):
        cl.finemap(np.where(block_indices % 3 == 1, -z, z), ld)
