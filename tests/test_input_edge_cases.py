"""Infinite z-scores and zero-valued options."""

import math

import credloci as cl
import pytest
from click.testing import CliRunner
from credloci.cli import main


@pytest.mark.parametrize(
    ("text", "expected_z"),
    [("inf\n1\n", [math.inf, 1]), ("rs1 -Inf\nrs2 2\n", [-math.inf, 2])],
)
def test_infinite_z_on_first_line_is_not_a_header(tmp_path, text, expected_z):
    path = tmp_path / "z.txt"
    path.write_text(text)
    assert cl.read_sumstats(path)["z"].to_list() == expected_z


def run_finemap_with_matrix(directory, *options):
    z_path = directory / "z.txt"
    z_path.write_text("rs1 7.5\nrs2 5.1\n")
    ld_path = directory / "ld.txt"
    ld_path.write_text("1 0.7\n0.7 1\n")
    return CliRunner().invoke(main, ["finemap", str(z_path), "--ld", str(ld_path), *options])


def test_zero_missing_rate_is_rejected_with_ld_matrix(tmp_path):
    result = run_finemap_with_matrix(tmp_path, "--geno", "0")
    assert result.exit_code == 2
    assert "--geno needs genotypes" in result.stderr


@pytest.mark.parametrize("options", [["--maf", "0"], ["--hwe", "0"], ["--samples-in-rows"]])
def test_options_without_effect_are_accepted_with_ld_matrix(tmp_path, options):
    result = run_finemap_with_matrix(tmp_path, *options)
    assert result.exit_code == 0
    assert result.stdout == run_finemap_with_matrix(tmp_path).stdout


def test_dir_lists_version():
    assert "__version__" in dir(cl)
