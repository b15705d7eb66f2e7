import math
from itertools import combinations

import credloci as cl
import numpy as np
import polars as pl
import pytest


def test_result_frames_have_documented_schema_and_order(data):
    hits = cl.scan(data, orders=[3, 1, 2], top=5)
    schema = {
        "snps": pl.List(pl.String),
        **dict.fromkeys(["order", "n"], pl.Int64),
        **dict.fromkeys(["score", "evidence", "gain"], pl.Float64),
    }
    interaction_schema = schema | dict.fromkeys(["interaction_score", "beta", "se"], pl.Float64)
    assert (hits.models.schema, hits.interactions.schema) == (schema, interaction_schema)
    assert sorted(hits.models["order"]) == [1] * 5 + [2] * 5 + [3] * 5
    assert sorted(hits.interactions["order"]) == [2] * 5 + [3] * 5
    assert hits.models["evidence"].is_sorted(descending=True)
    assert hits.interactions["interaction_score"].is_sorted(descending=True)
    assert hits.searched == {1: 8, 2: 28, 3: 56}
    assert cl.scan(data, orders=1).interactions.schema == interaction_schema


@pytest.mark.parametrize("given", [[], ["site"], ["site", "snp0"]])
def test_result_columns_are_consistent_with_score_and_table(data, given):
    hits = cl.scan(data, orders=[1, 2, 3], top=10**9, given=given)
    candidate_snps = [snp for snp in data.snps if snp not in given]
    assert hits.models.height == sum(math.comb(len(candidate_snps), k) for k in (1, 2, 3))
    for snps, order, n, score, evidence, gain in hits.to_frame()[:, :6].iter_rows():
        subsets = [subset for k in range(order) for subset in combinations(snps, k)]
        assert score == cl.score(data, snps, given=given)
        assert gain == score - max(cl.score(data, subset, given=given) for subset in subsets)
        assert evidence == pytest.approx(score - math.log(math.comb(len(candidate_snps), order)))
        assert n == cl.table(data, snps, given).select("cases", "controls").to_numpy().sum()


@pytest.mark.parametrize("settings", [{"size_prior": False}, {"score": "mdr"}])
def test_evidence_equals_score_without_size_prior(data, settings):
    models = cl.scan(data, **settings).models
    assert models["evidence"].to_list() == models["score"].to_list()


@pytest.mark.parametrize("rank_by", ["interaction", "gain"])
def test_weak_interaction_ranks_first_despite_strong_main_effect(rank_by):
    hits = cl.scan(cl.example_cohort(), rank_by=rank_by)
    assert all("strong" in snps for snps in hits.models.filter(order=2)["snps"])
    assert hits.interactions["snps"][0].to_list() == ["left", "right"]


@pytest.mark.parametrize("backend", cl.backends())
@pytest.mark.parametrize("thread_count", [1, 5])
def test_output_is_independent_of_backend_and_thread_count(backend, thread_count):
    rng = np.random.default_rng(0)
    data = cl.Dataset.from_numpy(np.tile(rng.integers(-1, 3, (200, 25)), 3), rng.random(200) < 0.3)
    hits = cl.scan(data, [1, 2, 3, 4], backend=backend, threads=thread_count)
    assert hits.to_frame().equals(cl.scan(data, [1, 2, 3, 4], threads=1).to_frame())


def test_ties_break_by_input_order(study):
    snp = np.abs(study[0][:, 1])
    data = cl.Dataset.from_numpy(np.c_[2 - snp, snp, snp], study[1], snps=["c", "b", "a"])
    hits = cl.scan(data, snps=["a", "b", "c"], top=2)
    assert hits.models.filter(order=1)["snps"].to_list() == [["c"], ["b"]]
    assert hits.interactions["snps"].to_list() == [["c", "b"], ["c", "a"]]


def test_between_deduplicates_pairs_of_overlapping_lists(data):
    models = cl.scan(data, between=(["snp4", "snp2"], ["snp1", "snp2", "snp4"])).models
    assert sorted(models["snps"].to_list()) == [
        ["snp1", "snp2"],
        ["snp1", "snp4"],
        ["snp2", "snp4"],
    ]
    assert models["evidence"].to_list() == pytest.approx(models["score"] - math.log(3))


def test_threshold_retains_all_qualifying_models_unless_top_is_set():
    data = cl.example_cohort()
    hits = cl.scan(data, threshold=20)
    assert hits.models.height == len(data.snps) + 1
    assert hits.interactions["snps"].to_list() == [["left", "right"]]
    assert cl.scan(data, threshold=20, top=10**7).models.equals(hits.models)
    assert cl.scan(data, threshold=20, top=3).models.height == 4
    with pytest.raises(cl.TooLargeError, match="reach the threshold"):
        cl.scan(data, threshold=-1000)
    with pytest.raises(cl.TooLargeError, match="top would keep"):
        cl.scan(data, top=10**7)


def test_given_removes_confounding_and_reports_excluded_samples():
    rng = np.random.default_rng(1)
    site = np.repeat([0.0, 1, 2, np.nan], [500, 500, 20, 5])
    genotypes = rng.binomial(2, np.where(site == 0, 0.1, 0.6)[:, None], (len(site), 6))
    is_case = rng.random(len(site)) < np.select([site == 0, site == 1], [0.1, 0.8], 0)
    data = cl.Dataset.from_numpy(genotypes, is_case, attributes={"site": site})
    adjusted_hits = cl.scan(data, given="site")
    assert cl.scan(data).models["score"].min() > 20 > 3 > adjusted_hits.models["score"].max()
    assert adjusted_hits.notes == (
        "left out 5 samples with no value for 'site'",
        "left out 20 samples in strata that have one class only",
    )


@pytest.mark.parametrize("set_size", [2, 4])
def test_matched_sets_are_rejected_as_too_small_strata(set_size):
    sample_indices = np.arange(400)
    genotypes = np.random.default_rng(3).binomial(2, 0.3, (400, 5))
    data = cl.Dataset.from_numpy(
        genotypes, sample_indices % set_size == 0, attributes={"set": sample_indices // set_size}
    )
    with pytest.raises(cl.InputError, match=r"'set'.*too small for order 2"):
        cl.score(data, ["snp0", "snp1"], given="set")
    with pytest.raises(cl.InputError, match=r"'set'.*too small"):
        cl.scan(data, given="set")


def test_sex_chromosomes_cause_no_false_positive(write_bed, study):
    genotypes, is_case = study
    is_male = np.random.default_rng(2).random(301) < np.where(is_case, 0.9, 0.1)
    genotypes = np.c_[genotypes, np.where(is_male, 2, 1), np.where(is_male, 0, 1)]
    data = cl.read_genotypes(
        write_bed(genotypes, chromosome=["1"] * 8 + ["chrX", "23"], sex=2 - is_male)
    )
    default_hits = cl.scan(data, 1)
    assert default_hits.searched == {1: 8}
    assert "left out 2 SNPs on X, Y or MT" in default_hits.notes[0]
    sex_chromosome_hits = cl.scan(data, 1, sex_chromosomes=True)
    assert sex_chromosome_hits.searched == {1: 10}
    assert sex_chromosome_hits.models["score"].max() < 3


def test_chromosome_23_is_autosomal_in_non_human_data(write_bed):
    data = cl.read_genotypes(write_bed(chromosome=["23"] * 7 + ["29"]))
    assert cl.scan(data, 1).searched == {1: 8}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"score": "bdx"}, "unknown score 'bdx'; choose from bde, bdeu"),
        ({"alpha": 0}, "alpha must be from"),
        ({"alpha": math.nan}, "alpha must be from"),
        ({"alpha": "15"}, "alpha must be a number"),
        ({"orders": []}, "no order"),
        ({"orders": [7]}, "from 1 to 6, not 7"),
        ({"orders": [0]}, "an order must be a whole number"),
        ({"orders": "2,3"}, "an order must be a whole number"),
        ({"orders": 3, "snps": ["snp1", "snp2"]}, r"fewer SNPs to search \(2\) than the order"),
        ({"top": 0}, "top must be a whole number"),
        ({"threads": -1}, "threads must be a whole number"),
        ({"threads": 10**30}, "threads must be from 1 to 1024"),
        ({"threshold": math.nan}, "not a number"),
        ({"snps": ["rs1"]}, "unknown SNP 'rs1'"),
        ({"snps": 3}, "snps must be a list of names"),
        ({"given": ["town"]}, "'town', which is neither a SNP nor an attribute.*'site'"),
        ({"between": ["snp1"]}, "two lists"),
        ({"between": (["snp1"], ["snp1"])}, "make no pair"),
        ({"between": (["snp1"], ["snp2"]), "orders": [3]}, "its only order is 2"),
        ({"between": (["snp1"], ["snp2"]), "snps": ["snp1"]}, "not both"),
        ({"backend": "neon"}, "no back end 'neon'"),
        ({"score": "k2", "given": [f"snp{i}" for i in range(6)]}, "729 strata, past the limit"),
    ],
)
def test_invalid_settings_are_rejected(data, settings, message):
    with pytest.raises(cl.InputError, match=message):
        cl.scan(data, **settings)


def test_environment_variable_selects_backend(data, monkeypatch):
    monkeypatch.setenv("CREDLOCI_BACKEND", "vax")
    with pytest.raises(cl.InputError, match="no back end 'vax'"):
        cl.scan(data)


def test_infeasible_search_raises_too_large_error():
    data = cl.Dataset.from_numpy(np.zeros((10, 100_000), np.int8), [0, 1] * 5)
    with pytest.raises(cl.TooLargeError, match=r"order 4 of 100000 SNPs has 4\.2e18 combinations"):
        cl.scan(data, orders=[2, 4])
