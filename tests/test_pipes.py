"""An input or an output that is a pipe works, or is refused without blocking."""

import os
import subprocess
import sys
from pathlib import Path

import credloci as cl
import numpy as np
import pytest
from click.testing import CliRunner
from credloci.cli import main

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes")

VCF_TEXT = (
    "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tann\tbo\n"
    "1\t9\trs1\tA\tG\t.\t.\t.\tGT\t0/1\t1/1\n"
)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch, write_bed):
    monkeypatch.chdir(tmp_path)
    write_bed()
    Path("z.tsv").write_text("SNP CHR BP Z\nsnp1 9 9 8\nsnp2 9 5 0.1\n")
    np.savetxt("ld.txt", np.eye(2))


@pytest.fixture
def make_pipe():
    """Function that returns the path of a pipe with `text`, as process substitution does."""
    read_descriptors = []

    def make_pipe(text):
        read_descriptor, write_descriptor = os.pipe()
        read_descriptors.append(read_descriptor)
        os.write(write_descriptor, text.encode())
        os.close(write_descriptor)
        return f"/dev/fd/{read_descriptor}"

    yield make_pipe
    for descriptor in read_descriptors:
        os.close(descriptor)


def invoke(command_line):
    return CliRunner().invoke(main, command_line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("command_line", "text"),
    [
        ("scan study.bed --snps {}", "snp1\nsnp4\n"),
        ("scan {}", "rs1,rs2,status\n" + "0,1,0\n1,2,1\n2,0,1\n0,0,0\n" * 9),
        ("finemap z.tsv --ld {}", "1 0.1\n0.1 1\n"),
        ("finemap z.tsv --ld ld.txt --ld-variants {}", "SNP CHR BP\nsnp2 1 5\nsnp1 1 9\n"),
    ],
)
def test_text_from_pipe_gives_result_of_file(make_pipe, command_line, text):
    Path("input.txt").write_text(text)
    expected = invoke(command_line.format("input.txt")).stdout
    result = invoke(command_line.format(make_pipe(text)))
    assert (result.exit_code, result.stdout) == (0, expected)


@pytest.mark.parametrize(
    ("command_line", "text"),
    [
        ("scan {}", VCF_TEXT),
        ("finemap z.tsv --ld study.bed --regions {}", "#chrom\tstart\tend\n9\t5\t9\n"),
        ("finemap z.tsv --ld ld.txt --ld-variants {}", "snp1\nsnp2\n"),
        ("finemap z.tsv --ld study.bed --region 9 --keep {}", "id0\nid1\n"),
        ("scan study.bed --pheno {0} --covar {0}", "IID age\nid0 1\n"),
    ],
)
def test_pipe_that_cannot_be_read_is_refused(make_pipe, command_line, text):
    assert "regular file" in invoke(command_line.format(make_pipe(text))).stderr


@pytest.mark.parametrize("name", ["pipe.npy", "pipe.npz", "pipe.bin", "pipe.vcf"])
def test_binary_pipe_is_refused_without_being_opened(name):
    os.mkfifo(name)
    for read in (cl.read_ld, cl.read_scan):
        with pytest.raises(cl.InputError, match="regular file"):
            read(name)


def test_parquet_pipe_is_refused_without_being_opened():
    os.mkfifo("pipe.parquet")
    with pytest.raises(cl.InputError, match="regular file"):
        cl.read_sumstats("pipe.parquet")


@pytest.mark.parametrize("text", ["2:5-9\n", "chr\tstart\tend\n2\t5\t9\n", "2 5 9\n"])
def test_regions_from_pipe_are_one_based(make_pipe, text):
    assert cl.read_regions(make_pipe(text))["region"].to_list() == ["2:5-9"]


def test_pipe_is_not_a_prefix():
    os.mkfifo("pipe")
    assert "several tables" in invoke("mdr study.bed --out pipe").stderr


def test_closed_pipe_ends_command_silently_after_other_files_are_written(cli_path):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    process = subprocess.run(
        [cli_path, "scan", "study.bed", "--finemap", "a"],
        stdout=write_descriptor,
        stderr=subprocess.PIPE,
        text=True,
        timeout=60,
    )
    os.close(write_descriptor)
    *_, search_line, note = process.stderr.splitlines()
    assert search_line.startswith("Searched")
    assert note.startswith("Note: `p_interaction`")
    assert all(path.exists() for path in cl.InteractionMap.paths("a"))


def test_truncated_unbuffered_output_is_an_error(cli_path):
    process = subprocess.run(
        ["sh", "-c", 'ulimit -f 1; exec "$0" simulate --snps 3 > cohort.tsv', cli_path],
        env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    expected_stderr = "Error: cannot write the results: File too large\n"
    assert (process.returncode, process.stderr) == (1, expected_stderr)
