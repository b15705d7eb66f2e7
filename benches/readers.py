"""Time reading genotypes, reading LD and computing LD against other programs.

Each job runs at its full size and at a tenth of it.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
import credloci as cl
import numpy as np
from bed_reader import open_bed, to_bed
from harness import (
    Targets,
    Timer,
    make_timer,
    measure_min_seconds,
    print_markdown,
    report_targets_and_exit,
    run_command,
)
from numpy.typing import NDArray

BED_SAMPLE_COUNT = 1_400
# Prints the MB that `statement` adds to the peak RSS. The lazy imports are resolved beforehand.
PEAK_MEMORY_SCRIPT = """
import credloci as cl
def get_peak_kib(): return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
cl.read_genotypes, cl.read_ld
initial_kib = get_peak_kib()
{statement}
print((get_peak_kib() - initial_kib) * 1024 / 1e6)
"""


class Benchmark(NamedTuple):
    label: str
    # The credloci call as source code, so that its memory can be measured in a new process.
    statement: str
    baseline_timer: Timer
    baseline_name: str
    min_speedup: float = 1


def simulate_genotypes(sample_count: int, snp_count: int) -> NDArray[np.int8]:
    rng = np.random.default_rng(0)
    thresholds = rng.integers(13, 128, (snp_count, 1), np.uint8)
    alleles = rng.integers(0, 256, (2, snp_count, sample_count), np.uint8) < thresholds
    return np.asarray(alleles.sum(axis=0, dtype=np.int8).T)


def write_bed(path: Path, snp_count: int) -> None:
    properties = {
        "pheno": np.resize(["1", "2"], BED_SAMPLE_COUNT),
        "chromosome": np.sort(np.resize(np.arange(1, 23), snp_count)).astype(str),
        "bp_position": 100 * np.arange(1, snp_count + 1),
    }
    to_bed(path, simulate_genotypes(BED_SAMPLE_COUNT, snp_count), properties)


def prepare_bed_benchmark(directory: Path, snp_count: int, thread_count: int) -> Benchmark:
    path = directory / "study.bed"
    write_bed(path, snp_count)
    return Benchmark(
        f".bed, {snp_count:,} SNPs",
        f"cl.read_genotypes({str(path)!r})",
        make_timer(lambda: open_bed(path).read(dtype="int8", num_threads=thread_count)),
        "bed-reader, as int8",
    )


def prepare_table_benchmark(directory: Path, snp_count: int) -> Benchmark:
    path = directory / "table.txt"
    header = "\t".join([*(f"rs{i}" for i in range(snp_count)), "Class"])
    cells = np.column_stack([simulate_genotypes(2_000, snp_count), np.resize([0, 1], 2_000)])
    np.savetxt(path, cells, "%d", "\t", header=header, comments="")
    return Benchmark(
        f"table, {snp_count:,} SNPs",
        f"cl.read_genotypes({str(path)!r})",
        make_timer(lambda: np.loadtxt(path, np.int8, delimiter="\t", skiprows=1)),
        "`numpy.loadtxt`, as int8",
    )


def prepare_read_ld_benchmark(directory: Path, variant_count: int) -> Benchmark:
    path = directory / "r.txt"
    np.savetxt(path, np.corrcoef(simulate_genotypes(500, variant_count).T), "%.6g", "\t")
    return Benchmark(
        f"text LD, {variant_count:,} variants",
        f"cl.read_ld({str(path)!r})",
        make_timer(lambda: np.loadtxt(path, delimiter="\t")),
        "`numpy.loadtxt`",
    )


def prepare_compute_ld_benchmark(
    directory: Path, variant_count: int, thread_count: int, plink: str
) -> Benchmark:
    path = directory / "panel.bed"
    write_bed(path, variant_count)
    ld_expression = f"cl.compute_ld(cl.read_genotypes({str(path)!r}), threads={thread_count})"
    options = ["--r", "square", "bin", "--threads", thread_count, "--out", directory / "plink"]
    return Benchmark(
        f"computing LD, {variant_count:,} variants",
        f"{ld_expression}.values.tofile({str(directory / 'r.bin')!r})",
        make_timer(lambda: run_command(plink, "--bfile", path.with_suffix(""), *options)),
        "PLINK 1.9 `--r square bin`",
        min_speedup=2,
    )


def iter_benchmarks(directory: Path, thread_count: int, plink: str | None) -> Iterator[Benchmark]:
    """Each benchmark overwrites earlier input files, so run it before requesting the next."""
    for snp_count in (300_000, 30_000):
        yield prepare_bed_benchmark(directory, snp_count, thread_count)
    for snp_count in (20_000, 2_000):
        yield prepare_table_benchmark(directory, snp_count)
    for variant_count in (5_000, 500):
        yield prepare_read_ld_benchmark(directory, variant_count)
    if plink:
        for variant_count in (5_000, 500):
            yield prepare_compute_ld_benchmark(directory, variant_count, thread_count, plink)


def run_benchmark(benchmark: Benchmark, repeat_count: int) -> tuple[list[str], float]:
    """Return the benchmark's table row, and credloci's speedup over the baseline."""
    timers = {
        "credloci": make_timer(lambda: exec(benchmark.statement, {"cl": cl})),
        "baseline": benchmark.baseline_timer,
    }
    seconds = measure_min_seconds(timers, repeat_count)
    speedup = seconds["baseline"] / seconds["credloci"]
    script = PEAK_MEMORY_SCRIPT.format(statement=benchmark.statement)
    megabytes = float(run_command(sys.executable, "-c", script))
    row = [
        benchmark.label,
        f"{seconds['credloci']:.3g}",
        f"{megabytes:.0f}",
        benchmark.baseline_name,
        f"{seconds['baseline']:.3g}",
        f"{speedup:.2f}",
    ]
    return row, speedup


@click.command(help=__doc__)
@click.option("--plink", default=shutil.which("plink1.9"), help="The PLINK 1.9 executable.")
@click.option(
    "--threads", "thread_count", default=2, help="For computing LD, and for threaded baselines."
)
@click.option("--repeats", "repeat_count", default=5)
def main(plink: str | None, thread_count: int, repeat_count: int) -> None:
    rows = []
    targets = Targets()
    with tempfile.TemporaryDirectory() as directory:
        for benchmark in iter_benchmarks(Path(directory), thread_count, plink):
            row, speedup = run_benchmark(benchmark, repeat_count)
            rows.append(row)
            requirement = f"speedup of {benchmark.min_speedup} over {benchmark.baseline_name}"
            targets[f"{benchmark.label}: {requirement}"] = speedup >= benchmark.min_speedup
    print_markdown(["job", "seconds", "added MB", "baseline", "baseline seconds", "speedup"], rows)
    report_targets_and_exit(targets)


if __name__ == "__main__":
    main()
