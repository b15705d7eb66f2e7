"""The FINEMAP-compatible interface, checked against brute-force enumeration of its model."""

from itertools import combinations
from math import comb
from pathlib import Path

import credloci as cl
import numpy as np
import pandas as pd
import pytest
from writers import write_rows

HEADER = "z;ld;snp;config;cred;log;k;n_samples\n"
SAMPLE_COUNT = 5000
VARIANT_COUNT = 12


def format_master_row(output_stem):
    outputs = ";".join(f"{output_stem}.{suffix}" for suffix in ("snp", "config", "cred", "log"))
    return f"a.z;a.ld;{outputs};a.k;{SAMPLE_COUNT}\n"


@pytest.fixture
def locus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ld = 0.8 ** np.abs(np.subtract.outer(range(VARIANT_COUNT), range(VARIANT_COUNT)))
    noise = np.linalg.cholesky(ld) @ np.random.default_rng(3).normal(size=VARIANT_COUNT)
    z = 5 * ld[2] - 4 * ld[9] + noise
    prior_weights = np.arange(1, VARIANT_COUNT + 1) / 78
    rows = [
        [f"rs{j}", "01", 100 + j, "A", "T", 0.2, z[j] * 0.1, 0.1, prior_weights[j]]
        for j in range(VARIANT_COUNT)
    ]
    write_rows(
        tmp_path / "a.z", [["rsid chromosome position allele1 allele2 maf beta se prob"], *rows]
    )
    np.savetxt("a.ld", ld)
    Path("a.k").write_text("0.5 0.3 0.2\n")
    Path("master").write_text(HEADER + format_master_row("a") + format_master_row("b"))
    return z, ld, prior_weights


def enumerate_configurations(z, ld, size_priors, prior_weights, prior_sd, max_abs_r):
    """Map each configuration's variant indices to (prior * Bayes factor, Bayes factor)."""
    configurations = {}
    variance = SAMPLE_COUNT * prior_sd**2
    for size, size_prior in enumerate(size_priors, 1):
        subsets = list(map(list, combinations(range(VARIANT_COUNT), size)))
        total_weight = sum(prior_weights[indices].prod() for indices in subsets)
        for indices in subsets:
            r = ld[np.ix_(indices, indices)]
            quadratic_form = z[indices] @ np.linalg.solve(np.eye(size) / variance + r, z[indices])
            bayes_factor = (
                np.exp(quadratic_form / 2) / np.linalg.det(np.eye(size) + variance * r) ** 0.5
            )
            if np.abs(np.tril(r, -1)).max() <= max_abs_r:
                prior = size_prior / sum(size_priors) * prior_weights[indices].prod() / total_weight
                configurations[tuple(indices)] = (prior * bayes_factor, bayes_factor)
    return configurations


def read_output_table(path):
    return pd.read_csv(path, sep=" ", comment="#", dtype={"chromosome": str})


def read_log_value(label):
    (line,) = (line for line in Path("a.log_sss").read_text().splitlines() if label in line)
    return float(line.split(" : ")[1].split()[0])


@pytest.mark.parametrize(
    ("flags", "size_priors", "prior_sd", "max_abs_r"),
    [
        ("", [comb(VARIANT_COUNT, k) / (VARIANT_COUNT - 1) ** k for k in range(1, 6)], 0.05, 0.95),
        ("--n-causal-snps 2 --prior-std 0.1 --n-iter 5", [12, 6], 0.1, 0.95),
        ("--prior-k --prior-snps --corr-config 0.7 --n-threads 1", [0.5, 0.3, 0.2], 0.05, 0.7),
    ],
)
def test_output_files_match_brute_force_posterior(
    run_cli, locus, flags, size_priors, prior_sd, max_abs_r
):
    run_cli("finemap", "--sss", "--in-files", "master", "--dataset", "1", "--log", *flags.split())
    z, ld, prior_weights = locus
    if "--prior-snps" not in flags:
        prior_weights = np.ones(VARIANT_COUNT)
    configurations = enumerate_configurations(
        z, ld, size_priors, prior_weights, prior_sd, max_abs_r
    )
    total_weight = sum(weight for weight, _ in configurations.values())
    snp_table = read_output_table("a.snp")
    assert " ".join(snp_table) == (
        "index rsid chromosome position allele1 allele2 maf beta se z prob log10bf mean sd "
        "mean_incl sd_incl"
    )
    assert snp_table["prob"].is_monotonic_decreasing
    pips = [
        sum(weight for indices, (weight, _) in configurations.items() if j in indices)
        / total_weight
        for j in range(VARIANT_COUNT)
    ]
    assert snp_table.sort_values("index")["prob"].tolist() == pytest.approx(pips, rel=1e-4)
    assert read_log_value("Log10-BF") == pytest.approx(np.log10(total_weight), abs=1e-5)
    assert read_log_value("Post-expected") == pytest.approx(sum(pips), abs=1e-5)

    best_configuration = max(configurations, key=lambda indices: configurations[indices][0])
    config_row = read_output_table("a.config").iloc[0]
    indices = list(best_configuration)
    assert config_row["config"] == ",".join(f"rs{j}" for j in best_configuration)
    assert config_row["log10bf"] == pytest.approx(
        np.log10(configurations[best_configuration][1]), abs=1e-4
    )
    covariance = np.linalg.inv(
        np.eye(len(indices)) / (SAMPLE_COUNT * prior_sd**2) + ld[np.ix_(indices, indices)]
    )
    draws = np.random.default_rng(0).multivariate_normal(covariance @ z[indices], covariance, 10**5)
    h2 = ((draws @ ld[np.ix_(indices, indices)]) * draws).sum(axis=1) / SAMPLE_COUNT
    for name, expected in {
        "mean": draws.mean(axis=0) / np.sqrt(SAMPLE_COUNT * 0.32),
        "sd": draws.std(axis=0) / np.sqrt(SAMPLE_COUNT * 0.32),
        "h2": [h2.mean()],
        "h2_0.95CI": np.quantile(h2, [0.025, 0.975]),
    }.items():
        assert list(map(float, str(config_row[name]).split(","))) == pytest.approx(
            expected, rel=0.08
        )

    cred_table = read_output_table(f"a.cred{len(best_configuration)}")
    lead_index = int(cred_table["cred1"][0][2:])
    fixed_indices = {*best_configuration} - {lead_index}
    candidate_weights = {
        ({*indices} - fixed_indices).pop(): weight
        for indices, (weight, _) in configurations.items()
        if fixed_indices < {*indices} and len(indices) == len(best_configuration)
    }
    probabilities = [
        candidate_weights[int(name[2:])] / sum(candidate_weights.values())
        for name in cred_table["cred1"].dropna()
    ]
    assert cred_table["prob1"].dropna().tolist() == pytest.approx(probabilities, rel=1e-4)
    assert sum(probabilities[:-1]) < 0.95 <= sum(probabilities)
    assert not Path("b.snp").exists()


def test_output_layout_is_compatible_with_finemap_parsers(run_cli, locus):
    Path("a.cred9").write_text("# Post-Pr(# of causal SNPs is 9) = 1\n")
    run_cli(
        "finemap",
        "--in-files",
        "master",
        "--log",
        "a.log",
        "--n-configs-top",
        "3",
        "--prob-cred-set",
        "0.9999",
    )
    lines = Path("b.cred2").read_text().splitlines()
    first_fields = ["#", "#log10bf", "#min(|ld|)", "#mean(|ld|)", "#median(|ld|)", "index", "1"]
    assert [line.split()[0] for line in lines[:7]] == first_fields
    assert lines[0].startswith("# Post-Pr(# of causal SNPs is 2) = 0.")
    assert {len(line.split(" ")) for line in lines[1:]} == {5}
    assert len(read_output_table("a.config")) == 3
    size_posterior_lines = (
        Path("a.log_sss").read_text().split("- Post-Pr(# of causal SNPs is k)")[1].splitlines()
    )
    assert size_posterior_lines[1] == "  (0 -> 0)"
    assert sum(float(line.split(" -> ")[1]) for line in size_posterior_lines[2:7]) == pytest.approx(
        1, abs=1e-5
    )
    assert not Path("a.cred9").exists()


@pytest.mark.parametrize("flag", ["--cond", "--flip-beta", "--prior-k0 0.1", "--n 5", "--config"])
def test_unsupported_flag_is_rejected_by_name(run_cli, locus, flag):
    process = run_cli("finemap", "--sss", "--in-files", "master", *flag.split(), expected_status=2)
    assert f"{flag.split()[0]} is not supported" in process.stderr


@pytest.mark.parametrize(
    ("old_text", "new_text", "message"),
    [
        ("z;ld", "z;bcor", "'bcor' is not supported"),
        ("n_samples", "log", "repeated: 'log'"),
        (f";{SAMPLE_COUNT}", ";many", "not a sample size"),
        ("a.snp", "a.z", "input a.z overwritten"),
        ("a.snp", "b.snp", "for two outputs"),
        ("a.snp", "absent/a.snp", "cannot write absent"),
        (
            "a.z;a.ld;a",
            "a.k;a.ld;a",
            "(?s)dataset 1: a.k needs the column 'rsid'.*other 1 finished",
        ),
    ],
)
def test_invalid_master_file_raises_input_error(locus, old_text, new_text, message):
    Path("master").write_text(Path("master").read_text().replace(old_text, new_text))
    with pytest.raises(cl.InputError, match=message):
        cl.run_master_file("master")
    assert not Path("a.config").exists()


def test_locus_with_one_valid_snp_and_one_missing_ld(locus):
    header = "rsid chromosome position allele1 allele2 maf beta se\n"
    Path("a.z").write_text(header + "a 1 1 nan nan nan 0 nan\nb 1 2 nan nan nan 4 1\n")
    Path("a.ld").write_text("nan nan\nnan 1\n")
    cl.run_master_file("master", [1])
    assert read_output_table("a.snp")[["rsid", "prob"]].to_numpy().tolist() == [["b", 1], ["a", 0]]
    assert read_output_table("a.cred1")["cred1"].tolist() == ["b"]


def test_unencodable_file_name_is_escaped_in_stdout(locus, run_cli, monkeypatch):
    Path("master").write_text(HEADER + format_master_row("遺"), "utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "\\u907a.snp" in run_cli("finemap", "--sss", "--in-files", "master").stdout


def test_output_hard_linked_to_input_is_rejected(locus):
    Path("a.snp").hardlink_to("a.z")
    with pytest.raises(cl.InputError, match=r"input a\.snp overwritten"):
        cl.run_master_file("master")
