"""Benchmark genome-wide scans, shards, checkpoints, Dask and many loci on the command line."""

import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
import credloci as cl
import numpy as np
import polars as pl
from bed_reader import to_bed
from harness import (
    Targets,
    make_timer,
    measure_min_seconds,
    print_markdown,
    report_targets_and_exit,
)

EXECUTABLE = Path(sys.executable).with_name("credloci")
# (snp_count, sample_count)
GENOME_SHAPE = (312_316, 1_411)
PARTIAL_GENOME_SHAPE = (120_000, 1_411)
BIOBANK_SHAPE = (5_000, 500_000)
SHARD_COUNT = 64
LOCUS_COUNT = 200
VARIANTS_PER_LOCUS = 1_000
PANEL_SAMPLE_COUNT = 2_000
# A child process inherits its parent's peak RSS, so this small process is the command's parent.
PEAK_MEMORY_SCRIPT = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Measurement(NamedTuple):
    seconds: float
    peak_megabytes: float
    first_stdout_line: str


def measure_command(*arguments: object) -> Measurement:
    """Run `credloci` with `arguments`."""
    command = [sys.executable, "-c", PEAK_MEMORY_SCRIPT, EXECUTABLE, *arguments]
    start_time = time.perf_counter()
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - start_time
    *stdout_lines, peak_kib = process.stdout.splitlines()
    return Measurement(seconds, int(peak_kib) * 1.024e-3, stdout_lines[0] if stdout_lines else "")


def measure_dask_command(worker_count: int, *arguments: object) -> Measurement:
    """Run `credloci` with `arguments` on a local cluster of single-threaded workers."""
    from distributed import LocalCluster

    with LocalCluster(  # type: ignore[no-untyped-call]
        n_workers=worker_count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        return measure_command(*arguments, "--scheduler", cluster.scheduler_address)


def get_or_simulate_bed(directory: Path, snp_count: int, sample_count: int) -> Path:
    bed_path = directory / f"{snp_count}x{sample_count}.bed"
    if not bed_path.exists():
        case_count = sample_count // 2
        simulation = cl.simulate(None, case_count, sample_count - case_count, snp_count)
        simulation.write(bed_path)
    return bed_path


def report_memory(label: str, measurement: Measurement, bed_path: Path) -> Targets:
    bed_megabytes = bed_path.stat().st_size / 1e6
    click.echo(
        f"{label}: {measurement.seconds:.1f} s, {measurement.peak_megabytes:,.0f} MB; "
        f".bed {bed_megabytes:,.0f} MB"
    )
    is_within_limit = measurement.peak_megabytes <= 3 * bed_megabytes + 500
    return {f"{label} within 3 times the .bed plus 500 MB": is_within_limit}


def benchmark_full_scans(directory: Path) -> Targets:
    targets = Targets()
    seconds = {}
    for snp_count, sample_count in (BIOBANK_SHAPE, GENOME_SHAPE):
        bed_path = get_or_simulate_bed(directory, snp_count, sample_count)
        click.echo(measure_command("scan", bed_path, "--dry-run").first_stdout_line)
        measurement = measure_command("scan", bed_path, "--out", bed_path.with_suffix(".tsv"))
        seconds[snp_count, sample_count] = measurement.seconds
        targets |= report_memory(f"{snp_count:,} x {sample_count:,}", measurement, bed_path)
    return targets | {"the genome's pairs in 5 minutes": seconds[GENOME_SHAPE] < 300}


def is_equal_to_unsharded_scan(bed_path: Path, merged_path: Path) -> bool:
    expected_path = bed_path.with_suffix(".tsv")
    if not expected_path.exists():
        measure_command("scan", bed_path, "--out", expected_path)
    return merged_path.read_bytes() == expected_path.read_bytes()


def benchmark_shards(directory: Path) -> Targets:
    bed_path = get_or_simulate_bed(directory, *GENOME_SHAPE)
    shard_paths = [directory / f"{index}.parquet" for index in range(SHARD_COUNT)]
    shard_seconds = []
    for number, shard_path in enumerate(shard_paths, 1):
        options = ["--shard", f"{number}/{SHARD_COUNT}", "--threads", 1, "--out", shard_path]
        shard_seconds.append(measure_command("scan", bed_path, *options).seconds)
    merged_path = directory / "merged.tsv"
    merge_seconds = measure_command("merge", *shard_paths, "--out", merged_path).seconds
    mean_seconds = float(np.mean(shard_seconds))
    imbalance = max(shard_seconds) / mean_seconds
    click.echo(f"shards: mean {mean_seconds:.2f} s, slowest {imbalance:.3f} times the mean")
    click.echo(f"merging: {merge_seconds:.2f} s")
    return {
        "the slowest shard within 1.2 times the mean": imbalance <= 1.2,
        "merged shards equal an unsharded scan": is_equal_to_unsharded_scan(bed_path, merged_path),
    }


def measure_checkpoint_overhead(directory: Path, data: cl.Dataset, **options: Any) -> float:
    """Return the seconds that a checkpoint after every unit adds to a scan."""

    def run_scan(has_checkpoint: bool) -> None:
        with tempfile.TemporaryDirectory(dir=directory) as checkpoint_directory:
            checkpoint = checkpoint_directory if has_checkpoint else None
            cl.scan(data, **options, checkpoint=checkpoint, checkpoint_every=0)

    timers = {
        "baseline": make_timer(partial(run_scan, has_checkpoint=False)),
        "checkpoint": make_timer(partial(run_scan, has_checkpoint=True)),
    }
    seconds = measure_min_seconds(timers, 3)
    return seconds["checkpoint"] - seconds["baseline"]


def benchmark_checkpoints(directory: Path) -> Targets:
    """Extrapolate from short scans, because the times of long ones vary by more than 2%."""
    data = cl.read_genotypes(get_or_simulate_bed(directory, *GENOME_SHAPE))
    fingerprint_seconds = measure_checkpoint_overhead(directory, data, snps=data.snps[:2])
    click.echo(f"the genome's fingerprint: {fingerprint_seconds:.2f} s")
    targets = Targets()
    for top in (100, 100_000):
        options: dict[str, Any] = {"snps": data.snps[:6_000], "top": top}
        write_seconds = (
            measure_checkpoint_overhead(directory, data, **options) - fingerprint_seconds
        )
        seconds_per_write = write_seconds / cl.estimate_scan(data, **options).units
        click.echo(f"a checkpoint write with top {top:,}: {1000 * seconds_per_write:.1f} ms")
        # A scan of 120 s writes 4 checkpoints at the default interval of 30 s.
        overhead = (fingerprint_seconds + 4 * seconds_per_write) / 120
        targets[f"checkpoint overhead under 2% of a two-minute scan, top {top:,}"] = overhead < 0.02
    return targets


def benchmark_dask(directory: Path) -> Targets:
    command = ["scan", get_or_simulate_bed(directory, *PARTIAL_GENOME_SHAPE), "--out"]
    one_worker_path = directory / "one.tsv"
    two_workers_path = directory / "two.tsv"
    local_path = directory / "threaded.tsv"
    timings = [
        [
            measure_dask_command(1, *command, one_worker_path).seconds,
            measure_dask_command(2, *command, two_workers_path).seconds,
            measure_command(*command, local_path, "--threads", 2).seconds,
        ]
        for _ in range(3)
    ]
    rows = [[f"{seconds:.1f}" for seconds in timing] for timing in timings]
    print_markdown(["one worker", "two workers", "two threads, no Dask"], rows)
    speedup = np.median([timing[0] / timing[1] for timing in timings])
    outputs = {path.read_bytes() for path in (one_worker_path, two_workers_path, local_path)}
    return {
        f"speedup of 1.7 on two workers ({speedup:.2f})": bool(speedup >= 1.7),
        "Dask equals a local scan": len(outputs) == 1,
    }


def write_loci(directory: Path) -> tuple[Path, Path, Path]:
    """Simulate loci, and return the paths of their statistics, panel and regions.

    Adjacent variants are in LD. Each locus has 1 to 3 causal variants, with expected z of 6 to 10.
    """
    rng = np.random.default_rng(0)
    genotype_blocks = []
    z_blocks = []
    for _ in range(LOCUS_COUNT):
        latent = rng.standard_normal((VARIANTS_PER_LOCUS, 2, PANEL_SAMPLE_COUNT), np.float32)
        correlations = rng.choice([0.5, 0.95, 0.995], VARIANTS_PER_LOCUS - 1, p=[0.03, 0.27, 0.7])
        for i, r in enumerate(correlations):
            previous, innovation = latent[i], latent[i + 1]
            innovation_scale = (1 - r * r) ** 0.5
            latent[i + 1] = r * previous + innovation_scale * innovation
        thresholds = rng.uniform(0, 1.5, (VARIANTS_PER_LOCUS, 1, 1))
        genotypes = (latent > thresholds).sum(axis=1, dtype=np.int8)
        genotype_blocks.append(genotypes)
        means = genotypes.mean(axis=1, keepdims=True)
        x = genotypes - means
        norms = np.linalg.norm(x, axis=1, keepdims=True)
        x /= norms
        causal_indices = rng.choice(VARIANTS_PER_LOCUS, rng.integers(1, 4), replace=False)
        effects = rng.uniform(6, 10, len(causal_indices))
        trait = effects @ x[causal_indices] + rng.normal(size=PANEL_SAMPLE_COUNT)
        z_blocks.append(x @ trait)

    # Each chromosome has 10 loci, 10 Mb apart.
    locus_chromosomes = 1 + np.arange(LOCUS_COUNT) // 10
    locus_starts = np.arange(LOCUS_COUNT) % 10 * 10**7
    variant_count = LOCUS_COUNT * VARIANTS_PER_LOCUS
    locus_indices, offsets = np.divmod(np.arange(variant_count), VARIANTS_PER_LOCUS)
    sites = {
        "sid": [f"rs{i}" for i in range(variant_count)],
        "chromosome": locus_chromosomes[locus_indices].astype(str),
        "bp_position": 1 + locus_starts[locus_indices] + offsets * 400,
        "allele_1": ["A"] * variant_count,
        "allele_2": ["G"] * variant_count,
    }
    panel_path = directory / "panel.bed"
    to_bed(panel_path, np.vstack(genotype_blocks).T, sites)
    sumstats_path = directory / "gwas.csv"
    columns = dict(zip(["snp", "chr", "pos", "a1", "a2"], sites.values(), strict=True))
    pl.DataFrame(columns | {"z": np.concatenate(z_blocks)}).write_csv(sumstats_path)
    regions_path = directory / "regions.txt"
    regions = zip(locus_chromosomes, locus_starts, strict=True)
    regions_path.write_text(
        "".join(f"{chromosome}:{start}-{start + 10**6}\n" for chromosome, start in regions)
    )
    return sumstats_path, panel_path, regions_path


def benchmark_loci(directory: Path) -> Targets:
    sumstats_path, panel_path, regions_path = write_loci(directory)
    command = ["finemap", sumstats_path, "--ld", panel_path, "--out", directory / "loci"]
    region_options = ["--regions", regions_path]
    targets = Targets()
    with tempfile.TemporaryDirectory(dir=directory) as checkpoint:
        scenarios: dict[str, list[object]] = {
            "listed loci": [*region_options],
            "listed loci, with a checkpoint": [*region_options, "--checkpoint", checkpoint],
            "listed loci, on one thread": [*region_options, "--threads", 1],
            "loci around hits": ["--around-hits"],
        }
        for label, options in scenarios.items():
            targets |= report_memory(label, measure_command(*command, *options), panel_path)
    return targets


def benchmark_core_scaling(directory: Path) -> Targets:
    """Compare threads with single-threaded Dask workers, at powers of 2 up to the core count."""
    sumstats_path, panel_path, regions_path = write_loci(directory)
    bed_path = get_or_simulate_bed(directory, *PARTIAL_GENOME_SHAPE)
    core_counts = [2**power for power in range(len(os.sched_getaffinity(0)).bit_length())]
    locus_inputs = [sumstats_path, "--ld", panel_path, "--regions", regions_path]
    commands = {
        "scan": ["scan", bed_path, "--out", directory / "cores.tsv"],
        "loci": ["finemap", *locus_inputs, "--out", directory / "cores"],
    }
    rows = []
    for name, command in commands.items():
        timings = {
            "threads": [measure_command(*command, "--threads", n).seconds for n in core_counts],
            "workers": [measure_dask_command(n, *command).seconds for n in core_counts],
        }
        for executor, timing in timings.items():
            rows.append([f"{name}, {executor}", *(f"{seconds:.1f}" for seconds in timing)])
    print_markdown(["seconds by core count", *map(str, core_counts)], rows)
    return {}


BENCHMARKS: dict[str, Callable[[Path], Targets]] = {
    "whole": benchmark_full_scans,
    "shards": benchmark_shards,
    "checkpoints": benchmark_checkpoints,
    "dask": benchmark_dask,
    "loci": benchmark_loci,
    "cores": benchmark_core_scaling,
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option(
    "--folder",
    "data_directory",
    type=click.Path(path_type=Path),
    help="A directory in which to keep the 1 GB of simulated data.",
)
def main(names: tuple[str, ...], data_directory: Path | None) -> None:
    # bed-reader's writer gives the root logger a handler, which would print all of Dask's log.
    logging.disable(logging.INFO)
    targets = Targets()
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = data_directory or Path(temporary_directory)
        directory.mkdir(parents=True, exist_ok=True)
        for name in names or BENCHMARKS:
            targets |= BENCHMARKS[name](directory)
    report_targets_and_exit(targets)


if __name__ == "__main__":
    main()
