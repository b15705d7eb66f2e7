"""The list by interaction score: its statistic, its passes, and their shards and checkpoints."""

import math
from itertools import combinations

import credloci as cl
import numpy as np
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

PLANTED_PAIR = ["snp3", "snp11"]


def simulate(kind, seed=0, sample_count=1500, snp_count=24):
    """The trait has a covariate, a strong main effect of SNP 0, and one interaction."""
    rng = np.random.default_rng(seed)
    genotypes = rng.binomial(2, rng.uniform(0.3, 0.5, snp_count), (sample_count, snp_count))
    centred = genotypes - genotypes.mean(axis=0)
    age = rng.normal(size=sample_count)
    trait = age + centred[:, 0] + 0.6 * centred[:, 3] * centred[:, 11]
    trait += rng.normal(size=sample_count)
    genotypes[rng.random(genotypes.shape) < 0.02] = -1
    phenotype = {"binary": trait > 0.5, "normal": trait, "skewed": np.exp(trait / 2)}[kind]
    return cl.Dataset.from_numpy(genotypes, phenotype, attributes={"age": age})


def compute_reference_score(first, second, residuals):
    """Minus the log of the weighted p-value, from weighted regressions of the cell means."""
    residuals = stats.zscore(residuals)
    pseudocount = 1 + 2 * max(stats.kurtosis(residuals), 0)
    is_called = (first >= 0) & (second >= 0)
    cells, inverse, counts = np.unique(
        np.c_[first, second][is_called], axis=0, return_inverse=True, return_counts=True
    )
    scales = counts / np.sqrt(counts + pseudocount)
    means = np.bincount(inverse, residuals[is_called]) / counts
    additive = np.c_[np.eye(3)[cells[:, 0]], np.eye(3)[cells[:, 1]]]

    def sum_squares(design):
        fitted = design @ np.linalg.lstsq(design * scales[:, None], means * scales)[0]
        return np.sum((scales * (means - fitted)) ** 2)

    table = sum_squares(additive)
    product = table - sum_squares(np.c_[additive, cells.prod(axis=1)])
    df = len(cells) - np.linalg.matrix_rank(additive)
    return -math.log(min(1.5 * stats.chi2.sf(product, 1), 3 * stats.chi2.sf(table, df)))


@pytest.mark.parametrize("kind", ["binary", "normal", "skewed"])
def test_list_equals_brute_force_on_the_residuals(kind):
    data = simulate(kind, snp_count=14)
    hits = cl.scan(data, top=8, covariates="age")
    scales = [scale for scale in hits._search.null_model.scales if scale.is_searched]
    assert len(scales) == (2 if kind == "skewed" else 1)
    calls = dict(zip(data.snps, data.to_numpy().T, strict=True))
    expected = {
        (a, b): max(compute_reference_score(calls[a], calls[b], s.residuals) for s in scales)
        for a, b in combinations(data.snps, 2)
    }
    best_pairs = sorted(expected, key=expected.get, reverse=True)[:8]
    assert hits.interactions["snps"].to_list() == [list(pair) for pair in best_pairs]
    assert hits.interactions["interaction_score"].to_list() == pytest.approx(
        [expected[pair] - math.log(len(expected)) for pair in best_pairs], abs=1e-5
    )
    assert list(best_pairs[0]) == PLANTED_PAIR


@pytest.mark.parametrize("covariates", [[], ["age"]])
@pytest.mark.parametrize("kind", ["binary", "skewed"])
def test_models_do_not_depend_on_the_ranking(kind, covariates):
    data = simulate(kind)
    hits, by_gain = (
        cl.scan(data, [1, 2, 3], top=9, covariates=covariates, rank_by=rank_by)
        for rank_by in ("interaction", "gain")
    )
    assert_frame_equal(hits.models, by_gain.models, check_exact=True)
    assert by_gain.interactions.columns == by_gain.models.columns
    assert by_gain.interactions["gain"].is_sorted(descending=True)


def test_triple_is_set_against_its_best_split():
    rng = np.random.default_rng(1)
    genotypes = rng.binomial(2, 0.5, (3000, 12))
    centred = genotypes - 1
    trait = centred[:, :2].prod(axis=1) + centred[:, 2] + 0.6 * centred[:, 5:8].prod(axis=1)
    hits = cl.scan(cl.Dataset.from_numpy(genotypes, trait + rng.normal(size=3000)), 3, top=5)
    assert hits.interactions["snps"][0].to_list() == ["snp5", "snp6", "snp7"]
    scores = hits.interactions["interaction_score"]
    assert scores[0] > 20 > 3 > scores[1]


def test_few_cases_in_rare_cells_do_not_outrank_an_interaction():
    rng = np.random.default_rng(2)
    frequencies = np.r_[0.4, 0.4, np.full(600, 0.03)]
    genotypes = rng.binomial(2, frequencies, (6000, len(frequencies)))
    log_odds = -4 + 0.9 * (genotypes[:, :2] - 0.8).prod(axis=1)
    hits = cl.scan(cl.Dataset.from_numpy(genotypes, rng.logistic(size=6000) < log_odds), top=3)
    assert hits.interactions["snps"][0].to_list() == ["snp0", "snp1"]


def test_threshold_applies_to_the_interaction_score():
    interactions = cl.scan(simulate("normal"), threshold=3).interactions
    assert interactions["snps"].to_list() == [PLANTED_PAIR]


@pytest.mark.parametrize("kind", ["binary", "skewed"])
def test_shards_and_checkpoints_of_several_passes_give_the_same_table(kind, tmp_path):
    data = simulate(kind, sample_count=400, snp_count=40)
    options = {"orders": [1, 2, 3], "top": 12, "covariates": "age"}
    expected = cl.scan(data, **options).to_frame()
    for number in (1, 2, 3):
        shard = cl.scan(data, **options, shard=(number, 3), checkpoint=tmp_path)
        shard.write(tmp_path / f"part{number}.parquet")
    merged = cl.merge(sorted(tmp_path.glob("part*.parquet")))
    assert_frame_equal(merged.to_frame(), expected, check_exact=True)

    resumed = [cl.scan(data, **options, shard=(n, 3), checkpoint=tmp_path) for n in (3, 1, 2)]
    assert_frame_equal(cl.merge(resumed).to_frame(), expected, check_exact=True)
    assert len(list(tmp_path.glob("interactions-*-1-of-3.npz"))) == (2 if kind == "skewed" else 1)
