"""Signal handling, fork safety and peak memory. Timeouts detect deadlocks, not slowness."""

import multiprocessing
import signal
import subprocess
import sys

import credloci as cl
import numpy as np
import polars as pl
import pytest


@pytest.mark.parametrize(
    "job", ["scan", "permute", "mdr", "two-stage", "study", "exact", "sampled"]
)
def test_sigint_cancels_job_after_progress_is_reported(cli_path, write_bed, locus, tmp_path, job):
    bed_path = write_bed(np.random.default_rng(0).integers(0, 3, (301, 3000)))
    locus[0].write_csv(tmp_path / "z.csv")
    np.save(tmp_path / "ld.npy", locus[1])
    finemap_arguments = [
        "finemap",
        tmp_path / "z.csv",
        "--ld",
        tmp_path / "ld.npy",
        "--method",
        job,
    ]
    arguments = {
        "scan": ["scan", bed_path, "--orders", "4"],
        "permute": ["scan", bed_path, "--permutations", "100000"],
        "mdr": ["mdr", bed_path, "--orders", "4"],
        "two-stage": ["two-stage", bed_path, "--best", "3000"],
        "study": ["study", "--replicates", "5000"],
        "exact": [*finemap_arguments, "--max-causal", "5"],
        "sampled": [
            *finemap_arguments,
            "--tolerance",
            "1e-9",
            "--prior-variance",
            ",".join(["25"] * 32),
        ],
    }[job]
    arguments = [cli_path, *arguments, "--progress", "--out", tmp_path / "a.tsv"]
    process = subprocess.Popen(
        arguments,
        stderr=subprocess.PIPE,
        # A background process inherits SIG_IGN for SIGINT from the shell.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        stderr = b""
        while b" left" not in stderr and process.poll() is None:
            stderr += process.stderr.read1()
        process.send_signal(signal.SIGINT)
        stderr += process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert process.returncode == 130
    assert stderr.endswith(b"Interrupted.\n")
    # An interrupt during the permutations still writes the completed scan.
    assert bool(list(tmp_path.glob("a.*"))) == (job == "permute")


def start_polars_thread_pool():
    pl.DataFrame({"value": np.arange(10**5)}).sort(pl.all(), descending=True)


def read_scan_and_write(path):
    hits = cl.scan(cl.read_genotypes(path), orders=[1, 2, 3], top=5000, threads=2)
    hits.write(path.with_suffix(".tsv"))
    frame = pl.DataFrame({"rs1": [0, None, 2] * 100, "town": ["Leeds"] * 300})
    return path.with_suffix(".tsv").read_text(), repr(hits), cl.Dataset.from_polars(frame).snps


@pytest.mark.filterwarnings("ignore:.*fork")
def test_scan_is_fork_safe(write_bed):
    path = write_bed(np.random.default_rng(0).integers(0, 3, (301, 60)))
    expected = read_scan_and_write(path)
    start_polars_thread_pool()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(read_scan_and_write, [path]).get(timeout=60) == expected
        with pytest.raises(cl.InputError, match="Parquet in a forked child"):
            pool.apply_async(cl.check_output, [path.with_suffix(".parquet")]).get(timeout=60)


def finemap_and_write(prefix):
    fit = cl.finemap(*cl.example_locus(), top=100_000, threads=2)
    fit.write(prefix)
    return [path.read_text() for path in fit.paths(prefix)], repr(fit)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_finemap_is_fork_safe(tmp_path):
    expected = finemap_and_write(tmp_path / "a")
    start_polars_thread_pool()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(finemap_and_write, [tmp_path / "a"]).get(timeout=60) == expected


def simulate_and_search(output_directory):
    output_directory.mkdir()
    simulation = cl.simulate(snps=40, missing=0.01)
    data, truth = simulation
    simulation.write(output_directory / "sim.bed")
    results = {
        "mdr": cl.mdr(data, [1, 2, 3]),
        "stages": cl.two_stage(data, truth.snps[0], 20, scores=["bde", "k2"], genes={"snp1": "G"}),
        "scan": cl.assess(cl.scan(data, [1, 2, 3]), 9),
        "sides": cl.finemap_interactions(cl.scan(data)),
        "locus": cl.finemap(*cl.example_locus()),
        "beams": cl.beam_search(data),
        "study": cl.study(cl.read_models(output_directory / "sim.model.tsv"), 2),
    }
    for name, result in results.items():
        result.write(output_directory / name)
    cl.write_table(results["mdr"].predict(data), output_directory / "risks")
    results["frame"] = results["scan"].to_frame()
    return (
        {path.name: path.read_bytes() for path in output_directory.iterdir()},
        repr(results),
        results,
    )


@pytest.mark.filterwarnings("ignore:.*fork")
def test_simulation_and_searches_are_fork_safe(tmp_path):
    expected_files, expected_repr, _ = simulate_and_search(tmp_path / "a")
    start_polars_thread_pool()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        task = pool.apply_async(simulate_and_search, [tmp_path / "b"])
        child_files, child_repr, child_results = task.get(timeout=60)
    assert child_files == expected_files
    assert child_repr == expected_repr
    assert repr(child_results) == expected_repr


def test_fork_is_detected_when_parent_only_imported_package(tmp_path):
    code = (
        "import os, credloci as cl\n"
        f"os.wait() if os.fork() else cl.check_output({str(tmp_path / 'a.parquet')!r})"
    )
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=60
    )
    assert "Parquet in a forked child" in process.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("order", "snp_count", "sample_count"),
    [(2, 20_000, 500), (3, 700, 500), (4, 150, 500), (6, 30, 500), (3, 24, 10**6)],
)
def test_peak_memory_is_bounded_by_bed_size(write_bed, order, snp_count, sample_count):
    path = write_bed(np.random.default_rng(0).integers(-1, 3, (sample_count, snp_count), np.int8))
    code = (
        f"import credloci as cl; cl.scan(cl.read_genotypes({str(path)!r}), {order}, threads=32);"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    peak_bytes = 1024 * int(subprocess.check_output([sys.executable, "-c", code]))
    assert peak_bytes < 3 * path.stat().st_size + 500e6
