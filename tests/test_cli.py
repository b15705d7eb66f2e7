import os
import pty
import subprocess
import sys

import credloci as cl
import pytest


def format_expected_output(hits):
    return "".join(cl.assess(hits, 0).iter_tsv())


def test_version_option_prints_package_version(run_cli):
    assert run_cli("--version").stdout == f"credloci {cl.__version__}\n"


def test_cli_import_does_not_load_numpy_or_polars():
    code = "import sys, credloci.cli; print({'numpy', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_demo_recovers_simulated_effects(run_cli):
    stdout = run_cli("demo").stdout
    assert stdout.split("by interaction score")[1].splitlines()[2].startswith("left + right")
    first_set, second_set, next_line = stdout.split("Credible sets")[1].splitlines()[2:5]
    assert ("causal1" in first_set, "causal2" in second_set, next_line) == (True, True, "")


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [
        ("", {}),
        ("--orders 1,3-4 --top 3 --threads 2", {"orders": [1, 3, 4], "top": 3}),
        ("--score bdeu --alpha 54", {"score": "bdeu", "alpha": 54}),
        ("--no-size-prior --backend portable", {"size_prior": False}),
        ("--given snp0 --given snp2", {"given": ["snp0", "snp2"]}),
        ("--snps snp1,snp4 --snps snp5", {"snps": ["snp1", "snp4", "snp5"]}),
        ("--orders 1 --orders 3 --out -", {"orders": [1, 3]}),
        ("--between snp1 snp4,snp5", {"between": (["snp1"], ["snp4", "snp5"])}),
        ("--threshold -1.5", {"threshold": -1.5}),
    ],
)
def test_scan_options_match_python_api(run_cli, write_bed, data, arguments, settings):
    stdout = run_cli("scan", write_bed(), *arguments.split()).stdout
    assert stdout == format_expected_output(cl.scan(data, **settings))


def test_scan_accepts_phenotype_snp_list_and_output_files(run_cli, write_bed, data, tmp_path):
    phenotype_path = tmp_path / "pheno.csv"
    snp_list_path = tmp_path / "snps.txt"
    output_path = tmp_path / "hits.tsv"
    rows = [f"id{i},{['well', 'ill'][y]},0\n" for i, y in enumerate(data.phenotype)]
    phenotype_path.write_text("IID,health,other\nextra,ill,0\n" + "".join(reversed(rows)))
    snp_list_path.write_text("# chosen\r\nsnp4\r\nsnp1\r\n\r\n", "utf-8-sig")
    options = [
        "--pheno",
        phenotype_path,
        "--pheno-name",
        "health",
        "--case",
        "ill",
        "--snps",
        snp_list_path,
    ]
    process = run_cli("scan", write_bed(), *options, "--out", output_path)
    assert (process.stdout, "ignored 1 row" in process.stderr) == ("", True)
    assert output_path.read_text() == format_expected_output(cl.scan(data, snps=["snp1", "snp4"]))


def test_plink_1_flag_selects_zero_one_phenotype_coding(run_cli, write_bed, data):
    path = write_bed(pheno=data.phenotype.astype(str))
    assert "--1" in run_cli("scan", path, expected_status=1).stderr
    assert run_cli("scan", path, "--1").stdout == format_expected_output(cl.scan(data))


def test_terminal_output_has_both_tables_and_escapes_control_codes(cli_path, write_bed):
    master_fd, slave_fd = pty.openpty()
    path = write_bed(sid=[f"s\x1b[2J{i}" for i in range(8)])
    subprocess.run([cli_path, "scan", path, "--top", "2"], stdout=slave_fd, check=True)
    os.close(slave_fd)
    with open(master_fd, "rb", buffering=0) as terminal:  # noqa: PTH123
        output = b""
        while output.count(b"\n") < 12:
            output += terminal.read(4096)
    assert b"Models, by evidence (4)" in output
    assert b", by interaction score (" in output
    assert b"\x1b[2J" not in output


@pytest.mark.parametrize(
    ("arguments", "exit_code", "message"),
    [
        ("--score best", 1, "unknown score 'best'"),
        ("--snps rs9", 1, "unknown SNP 'rs9'"),
        ("--snps absent.txt", 2, "absent.txt was not found"),
        ("--orders two", 2, "not a list of orders"),
        ("--pheno absent.txt", 1, "absent.txt: cannot be read: No such file"),
        ("--out absent/hits.tsv", 1, "cannot write absent/hits.tsv: No such file"),
        ("--1 --case 2", 2, "disagree"),
    ],
)
def test_errors_set_exit_code_and_write_only_to_stderr(
    run_cli, write_bed, arguments, exit_code, message
):
    process = run_cli("scan", write_bed(), *arguments.split(), expected_status=exit_code)
    assert (process.stdout, message in process.stderr) == ("", True)


def test_output_path_equal_to_input_is_rejected(run_cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = tmp_path / "table.tsv"
    path.write_text("a\tb\tClass\n0\t1\t1\n1\t1\t0\n")
    assert (
        "overwrite the input"
        in run_cli("scan", path, "--out=~/table.tsv", expected_status=2).stderr
    )
    assert path.read_text().startswith("a\tb")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_result_falls_back_to_stdout_on_full_disk(run_cli, write_bed, data):
    process = run_cli("scan", write_bed(), "--out", "/dev/full", expected_status=1)
    assert process.stdout == format_expected_output(cl.scan(data))


def test_in_process_main_preserves_gc_thresholds_and_environment():
    code = (
        "import gc, os; from credloci.cli import main\n"
        "get_state = lambda: (gc.get_threshold(), dict(os.environ))\n"
        "initial_state = get_state()\n"
        "main(['--version'], standalone_mode=False)\n"
        "assert get_state() == initial_state"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
