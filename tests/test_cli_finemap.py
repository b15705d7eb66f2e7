import credloci as cl
import numpy as np
import polars as pl
import pytest


@pytest.fixture
def locus_inputs(tmp_path, monkeypatch, locus):
    """The z and LD of 40 variants of the example locus, also written to the working directory."""
    monkeypatch.chdir(tmp_path)
    sumstats, ld_matrix = locus
    z = sumstats[120:160]
    ld = ld_matrix.values[120:160, 120:160]
    z.with_columns(weight=np.arange(40.0)).write_csv("z.tsv", separator="\t")
    np.savetxt("ld.txt", ld)
    (tmp_path / "listed.tsv").write_text("variants\tprior\ncausal1\t1\nsnp139,snp150\t2\n")
    return z, ld


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [
        ("", {}),
        (
            "--n 4e3 --prior-variance 25,100 --max-causal 2",
            {"n": 4000, "prior_variance": [25, 100], "max_causal": 2},
        ),
        (
            "--n-causal 2 --max-abs-r 0.9 --no-check-ld",
            {"n_causal": 2, "max_abs_r": 0.9, "check_ld": False},
        ),
        (
            "--prior-sizes 1,2,3 --prior-weights weight",
            {"prior_sizes": [1, 2, 3], "prior_weights": np.arange(40)},
        ),
        (
            "--prior-configurations listed.tsv",
            {"prior_configurations": {"causal1": 1, ("snp139", "snp150"): 2}},
        ),
        (
            "--method sampled --seed 3 --tolerance 0.1",
            {"method": "sampled", "seed": 3, "tolerance": 0.1},
        ),
        ("--coverage 0.9999 --min-abs-r 0.1 --threads 1", {"coverage": 0.9999, "min_abs_r": 0.1}),
    ],
)
def test_finemap_options_match_python_api(run_cli, locus_inputs, arguments, settings):
    stdout = run_cli("finemap", "z.tsv", "--ld", "ld.txt", *arguments.split()).stdout
    assert stdout == "".join(cl.finemap(*locus_inputs, **settings).iter_tsv())


def test_log_bf_option_matches_log_bayes_factor(run_cli, locus_inputs):
    stdout = run_cli("finemap", "z.tsv", "--ld", "ld.txt", "--log-bf", "causal1,snp150").stdout
    assert float(stdout) == cl.log_bayes_factor(*locus_inputs, ["causal1", "snp150"])


def test_out_option_writes_every_table(run_cli, locus_inputs):
    process = run_cli(
        "finemap", "z.tsv", "--ld", "ld.txt", "--top", "1", "--out", "chr1.locus.parquet"
    )
    assert (process.stdout, "flipped allele" in process.stderr) == ("", True)
    fit = cl.finemap(*locus_inputs, top=1)
    for table_name in (
        "variants",
        "credible_sets",
        "configurations",
        "sizes",
        "diagnostics",
        "summary",
    ):
        assert pl.read_parquet(f"chr1.locus.{table_name}.parquet").equals(getattr(fit, table_name))
    credible_configurations = pl.read_parquet("chr1.locus.credible_configurations.parquet")
    assert credible_configurations["complete"].to_list() == [False]
    run_cli("finemap", "z.tsv", "--ld", "ld.txt", "--out", "plain")
    assert pl.read_csv("plain.credible_configurations.tsv", separator="\t")["complete"].all()


@pytest.mark.parametrize(
    ("arguments", "exit_code", "message"),
    [
        ("--ld absent.npy", 1, "absent.npy: cannot be read"),
        ("--ld z.tsv", 1, "z.tsv"),
        ("--ld ld.txt --prior-variance 0", 1, "must be positive"),
        ("--ld ld.txt --prior-variance big", 2, "not a number"),
        ("--ld ld.txt --prior-weights absent", 1, "no column 'absent'"),
        ("--ld ld.txt --out results/", 1, "is a directory"),
        ("--ld ld.txt --out a.xlsx", 1, "choose .tsv"),
        ("--ld a.variants.tsv --out a", 2, "overwrite the input"),
    ],
)
def test_errors_set_exit_code_and_write_only_to_stderr(
    run_cli, locus_inputs, tmp_path, arguments, exit_code, message
):
    (tmp_path / "a.variants.tsv").touch()
    process = run_cli("finemap", "z.tsv", *arguments.split(), expected_status=exit_code)
    assert (process.stdout, message in process.stderr) == ("", True)
