import itertools

import credloci as cl
import numpy as np
import pytest
from scipy.special import logsumexp, softmax


def simulate_ld_block(rng, sample_count, snp_count):
    """Return genotypes of SNPs that copy the first SNP's alleles with up to 2% of them flipped."""
    alleles = rng.random((2, sample_count, 1)) < 0.4
    return (
        alleles ^ (rng.random((2, sample_count, snp_count)) < np.linspace(0, 0.02, snp_count))
    ).sum(axis=0)


def simulate_cohort(seed=0, missing_rate=0.0, is_binary=True, block_count=4):
    """Return a data set in which LD blocks 0 and 1 interact, as do blocks 2 and 3."""
    rng = np.random.default_rng(seed)
    genotypes = np.hstack([simulate_ld_block(rng, 1500, 6) for _ in range(block_count)])
    is_het = genotypes[:, ::6] == 1
    effect = 0.9 * (is_het[:, ::2] ^ is_het[:, 1::2]).sum(axis=1) - 0.9
    y = rng.logistic(effect)
    genotypes[rng.random(len(y)) < missing_rate, 0] = -1
    return cl.Dataset.from_numpy(genotypes, y > 0 if is_binary else y)


def compute_log_weight(data, pair):
    def compute_log_bf(snps):
        return logsumexp([cl.score(data, snps, alpha=alpha) for alpha in (15, 60, 240)], b=1 / 3)

    single_snp_log_bfs = list(map(compute_log_bf, pair))
    return 2 * compute_log_bf(pair) - logsumexp([compute_log_bf(pair), *single_snp_log_bfs])


@pytest.mark.parametrize("is_binary", [True, False])
def test_group_posteriors_and_credible_sets_match_brute_force(is_binary):
    data = simulate_cohort(is_binary=is_binary)
    hits = cl.assess(cl.scan(data), 0)
    result = cl.finemap_interactions(hits)
    significant_models = {
        tuple(snps)
        for snps, p in hits.to_frame()["snps", "p_interaction"].rows()
        if p is not None and p <= 0.05
    }
    assert {tuple(snps) for snps in result.members["snps"]} == significant_models
    assert result.groups["hits"].sum() == len(significant_models) > 10
    assert result.groups["combinations"].to_list() == [66, 66]
    for group, lead_snps in result.groups["group", "snps"].rows():
        candidate_snps = []
        for lead_snp in lead_snps:
            block_start = 6 * (data.snps.index(lead_snp) // 6)
            candidate_snps += data.snps[block_start : block_start + 6]
        pairs = list(itertools.combinations(candidate_snps, 2))
        expected_posteriors = dict(
            zip(pairs, softmax([compute_log_weight(data, pair) for pair in pairs]), strict=True)
        )
        posterior_rows = result.combinations.filter(group=group)["snps", "posterior"].rows()
        assert {
            tuple(sorted(snps, key=candidate_snps.index)): p for snps, p in posterior_rows
        } == pytest.approx(expected_posteriors)
        for side, names in enumerate([candidate_snps[:6], candidate_snps[6:]], 1):
            expected_pips = {
                name: sum(p for pair, p in expected_posteriors.items() if name in pair)
                for name in names
            }
            reported_pips = dict(
                result.variants.filter(group=group, side=side)["variant", "pip"].rows()
            )
            assert {name: reported_pips.get(name, 0) for name in names} == pytest.approx(
                expected_pips, abs=1e-8
            )
            members, coverage = result.credible_sets.filter(group=group, side=side).row(0)[2:4]
            assert (
                members
                == sorted(expected_pips, key=expected_pips.get, reverse=True)[: len(members)]
            )
            assert coverage - expected_pips[members[-1]] < 0.95 <= coverage
            assert coverage == pytest.approx(sum(map(expected_pips.get, members)))


def test_causal_snp_with_missing_calls_stays_in_credible_set():
    results = (
        cl.finemap_interactions(cl.scan(simulate_cohort(seed, 0.2, block_count=2)))
        for seed in range(40)
    )
    assert sum("snp0" in result.credible_sets["variants"][0] for result in results) >= 37


def test_ld_proxies_include_unscanned_snps():
    result = cl.finemap_interactions(cl.scan(simulate_cohort(), snps=["snp5", "snp11"]))
    assert set(result.variants["variant"]) > {f"snp{i}" for i in range(6)}


def test_identical_snps_share_credible_set_of_explicit_model(study):
    data = cl.Dataset.from_numpy(study[0][:, [1, 1, 4, 2]], study[1])
    result = cl.finemap_interactions(cl.scan(data, 1), ["snp2", "snp1"], coverage=0.4)
    assert result.credible_sets["variants"].to_list() == [["snp2"], ["snp1", "snp0"]]


def test_excess_combinations_are_truncated_with_note(study):
    data = cl.Dataset.from_numpy(np.repeat(study[0][:, [1, 4, 2]], 80, axis=1), study[1])
    result = cl.finemap_interactions(cl.scan(data, 1), ["snp0", "snp80", "snp160"], top=3)
    assert (result.combinations.height, "too many partners" in result.notes[0]) == (3, True)
    assert result.groups["combinations"][0] <= 250_000


def test_null_data_gives_empty_tables(study, tmp_path):
    result = cl.finemap_interactions(cl.scan(cl.Dataset.from_numpy(study[0], study[1][::-1])))
    result.write(tmp_path / "a")
    assert repr(result) == "No interaction to fine-map"
    assert all(path.read_text().count("\n") == 1 for path in result.paths(tmp_path / "a"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"snps": "snp1"}, "at least two"),
        ({"snps": ["snp1", "snp1"]}, "repeated"),
        ({"snps": ["snp1", "rs9"]}, "unknown SNP"),
        ({"coverage": 95}, "coverage must be"),
        ({"min_r2": 0}, "min_r2 must be"),
    ],
)
def test_invalid_settings_raise_input_error(data, settings, message):
    with pytest.raises(cl.InputError, match=message):
        cl.finemap_interactions(cl.scan(data), **settings)


def test_cli_writes_credible_sets_with_positions(run_cli, write_bed, study, tmp_path):
    # A weak LD proxy appears in `combinations`, but its PIP is too low for `variants`.
    weak_proxy = np.where(np.arange(301) % 2, study[0][:, 1], study[0][:, 2])
    path = write_bed(np.c_[study[0], weak_proxy], bp_position=np.arange(1, 10))
    run_cli("scan", path, "--finemap", tmp_path / "a", "--top", 1)
    credible_sets, variants, combinations = (
        output_path.read_text() for output_path in cl.InteractionMap.paths(tmp_path / "a")[:3]
    )
    rows = [row.split("\t") for row in credible_sets.splitlines()[1:]]
    assert [(row[2], row[-1]) for row in rows] == [("snp1", "2"), ("snp4", "5")]
    assert ("snp8" in variants, "snp8" in combinations) == (False, True)
    conflicting_options = ["--finemap", tmp_path / "a", "--out", tmp_path / "a.groups.tsv"]
    assert (
        "would overwrite" in run_cli("scan", path, *conflicting_options, expected_status=2).stderr
    )
