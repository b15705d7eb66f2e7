"""`p_interaction` among linked SNPs: the effective number of tests, and when it is used."""

import credloci as cl
import numpy as np
import pytest
from credloci._native import PRODUCT_WEIGHT
from credloci.epistasis.assessment.dense import IDENTITY, run_dense_test
from credloci.epistasis.assessment.linkage.effective_tests import estimate_effective_test_count
from credloci.epistasis.assessment.linkage.markers import Markers
from credloci.epistasis.assessment.linkage.pair_tests import PairGrid, draw_rejected_trait
from credloci.epistasis.assessment.multiplicity import Multiplicity


def simulate_gametes(rng, line_count, marker_count, recombination_rate):
    crossovers = rng.random((line_count, marker_count)) < recombination_rate
    return (rng.integers(0, 2, (line_count, 1)) + crossovers.cumsum(axis=1)) % 2


def build_markers(genotypes, snps=None):
    data = cl.Dataset.from_numpy(genotypes)
    snps = range(len(data.snps)) if snps is None else snps
    samples = np.arange(len(data.samples))
    return Markers.from_snps(data.packed_genotypes, samples, snps, data.variant_sites)


def compute_level(pair_calls, trait):
    """Return the smallest level at which either of the pair's exact tests rejects."""
    genotypes = np.where(pair_calls < 0, np.nan, pair_calls).T
    test = run_dense_test(genotypes, trait, np.zeros((len(trait), 0)), link=IDENTITY)
    if test.degrees_of_freedom < 2:
        return test.p
    return min(test.p_product / PRODUCT_WEIGHT, test.p / (1 - PRODUCT_WEIGHT))


@pytest.fixture(scope="module")
def calls():
    """Common, rare, inbred, duplicate, constant and uncalled SNPs, of shape (SNPs, samples)."""
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, np.array([0.5, 0.4, 0.3, 0.08, 0.5, 0.5, 0, 0])[:, None], (8, 90))
    calls[4] = 2 * (calls[4] > 1)
    calls[rng.random(calls.shape) < 0.05] = -1
    calls[5], calls[7] = calls[0], -1
    return calls.astype(np.int8)


@pytest.fixture(scope="module")
def cross():
    rng = np.random.default_rng(1)
    genotypes = 2 * simulate_gametes(rng, 120, 40, 0.03)
    trait = 0.5 * (genotypes[:, 2] - 1) * (genotypes[:, 37] - 1) + rng.normal(size=120)
    return cl.Dataset.from_numpy(genotypes, trait)


def test_grid_rejects_the_pairs_that_the_exact_tests_reject(calls):
    trait = np.random.default_rng(2).normal(size=calls.shape[1])
    levels = np.array([[compute_level(np.array([a, b]), trait) for b in calls] for a in calls])
    grid = PairGrid.from_calls(calls, calls, trait)
    for level in np.unique(levels[levels < 0.99]):
        for nearby_level in (level * 0.9999, level * 1.0001):
            is_rejected = grid.count_rejections(nearby_level) > 0
            np.testing.assert_array_equal(is_rejected, levels <= nearby_level)


@pytest.mark.parametrize("pair", [(0, 1), (2, 3), (3, 4)])
def test_drawn_trait_has_the_requested_p_value(calls, pair):
    pair_calls, rng = calls[list(pair)], np.random.default_rng(3)
    traits = [draw_rejected_trait(pair_calls, 1e-6, 0.5, rng) for _ in range(8)]
    # The other test of the pair can have a smaller p-value than the drawn one.
    assert max(compute_level(pair_calls, trait) for trait in traits) == pytest.approx(5e-7)


@pytest.mark.parametrize("snp", [5, 6, 7])
def test_no_trait_is_drawn_for_a_pair_with_no_test(calls, snp):
    assert draw_rejected_trait(calls[[0, snp]], 1e-6, 0.5, np.random.default_rng(0)) is None


def test_effective_test_count_matches_plain_resampling():
    from scipy import special

    rng = np.random.default_rng(4)
    genotypes = 2 * simulate_gametes(rng, 100, 24, 0.04)
    traits = rng.normal(size=(100, 4000))
    min_p_values = np.ones(traits.shape[1])
    for i, j in zip(*np.triu_indices(24, 1), strict=True):
        first, second = genotypes[:, i], genotypes[:, j]
        basis, factor = np.linalg.qr(np.c_[np.ones(100), first, second, first * second])
        if np.abs(factor.diagonal()).min() > 1e-6:
            squares = (basis.T @ traits) ** 2
            variances = (np.einsum("ij,ij->j", traits, traits) - squares.sum(axis=0)) / 96
            statistics = squares[3] / variances
            is_large = statistics > 8
            p_values = special.fdtrc(1, 96, statistics[is_large])
            min_p_values[is_large] = np.minimum(min_p_values[is_large], p_values)
    test_count = estimate_effective_test_count(build_markers(genotypes), None, 0, None)
    assert test_count < 0.6 * 276
    assert 0.035 < np.mean(min_p_values * test_count <= 0.05) < 0.06


@pytest.mark.parametrize(("partners", "expected"), [(None, 45), (range(15, 30), 25)])
def test_copies_of_a_snp_count_once(partners, expected):
    genotypes = np.repeat(np.random.default_rng(5).binomial(2, 0.5, (300, 10)), 3, axis=1)
    first = build_markers(genotypes, None if partners is None else range(15))
    second = None if partners is None else build_markers(genotypes, partners)
    # A pair's two tests often reject together, which saves about a tenth.
    assert 0.8 < estimate_effective_test_count(first, second, 0, None) / expected < 1.05


def test_rare_snps_in_a_large_cohort_get_no_discount():
    carriers = np.random.default_rng(6).random((3000, 6)) < 0.02
    genotypes = np.repeat(carriers, 2, axis=1).astype(int)
    genotypes[np.arange(12), np.arange(12)] = 2
    test_count = estimate_effective_test_count(build_markers(genotypes), None, 0, None)
    assert 66 <= test_count < 90


def test_linked_markers_are_resampled_alike_in_shards_and_threads(cross):
    hits = cl.assess(cl.scan(cross, top=3, threads=1), 0)
    test_count = hits._assessment["effective tests"]
    assert hits._assessment["multiplicity"] == "resampling"
    assert 100 < test_count < 400
    assert f"the 780 tests of linked SNPs count as {test_count} independent" in hits.notes[-1]
    assert hits.interactions["p_interaction"][0] < 0.05
    shards = [cl.scan(cross, top=3, threads=2, shard=(number, 2)) for number in (1, 2)]
    merged = cl.merge(cl.assess(shard, 0) for shard in shards)
    assert merged.interactions.equals(hits.interactions)


def test_bonferroni_applies_to_unlinked_snps_higher_orders_and_beams(data, cross):
    searches = [
        cl.scan(data, top=1),
        cl.scan(cross, [2, 3], top=1),
        cl.beam_search(cross, 2, top=1),
    ]
    for search, expected_count in zip(searches, [28, 780 + 9880, 780], strict=True):
        hits = cl.assess(cl.assess(search, 0), 0)
        assert hits._assessment["multiplicity"] == "bonferroni"
        assert [note for note in hits.notes if note.startswith("`p_interaction`")] == [
            f"`p_interaction` is Bonferroni's bound for {expected_count:,} tests"
        ]


def test_adjusted_p_value_approaches_bonferroni_in_the_tail():
    multiplicity = Multiplicity(model_count=5000, effective_test_count=500)
    adjusted = multiplicity.adjust_p_values(np.array([1, 1e-3, 1e-4, 1e-8, 1e-40, 0]))
    np.testing.assert_allclose(adjusted, [1, 0.5, 0.05, 4 * 500e-8, 5000e-40, 0])
