"""Time fine-mapping against other programs, on one thread. Prints tables of docs/speed.md.

Each of LOCI is an .npz file with z and X, a samples-by-variants array, or a directory with z.npy
and X.npy. If z has a column for each trait, the first is used.
"""

import logging
import math
import re
import sys
import tempfile
import warnings
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import credloci as cl
import numpy as np
from harness import Timer, make_timer, measure_min_seconds, print_columns, run_command
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]

# (variant_count, max_causal)
SHAPES = [(1_000, 3), (200, 3), (1_000, 2), (60, 5)]
SUSIER_SCRIPT = """
arguments <- commandArgs(TRUE)
m <- as.integer(arguments[2])
values <- readBin(arguments[1], "double", m * (m + 1))
z <- values[1:m]
R <- matrix(values[-(1:m)], m)
library(susieR)
cat(system.time(susie_rss(z, R, n = as.integer(arguments[3])))[["elapsed"]])
"""


def make_api_timer(z: FloatArray, ld: FloatArray, threads: int = 1, **options: Any) -> Timer:
    return make_timer(partial(cl.finemap, z, ld, threads=threads, progress=False, **options))


def make_cli_timer(z: FloatArray, ld: FloatArray, n: int, directory: Path) -> Timer:
    np.savetxt(directory / "z.txt", z)
    np.save(directory / "ld.npy", ld)
    command = [sys.executable, "-m", "credloci", "finemap", directory / "z.txt", "--threads", 1]
    command += ["--ld", directory / "ld.npy", "--n", n, "--out", directory / "fit"]
    return make_timer(partial(run_command, *command))


def make_susier_timer(
    rscript: str, z: FloatArray, ld: FloatArray, n: int, directory: Path
) -> Timer:
    locus_path = directory / "locus"
    np.concatenate([z, ld.ravel()]).tofile(locus_path)
    script_path = directory / "susie.R"
    script_path.write_text(SUSIER_SCRIPT)
    return lambda: float(run_command(rscript, script_path, locus_path, len(z), n))


def make_pysusie_timer(z: FloatArray, ld: FloatArray, n: int) -> Timer:
    from pysusie import susie_rss

    return make_timer(partial(susie_rss, z, ld, n))


def make_enumerator_timer(
    enumerator: str, variant_count: int, max_causal: int, configuration_count: int
) -> Timer:
    def time_enumerator() -> float:
        stdout = run_command(enumerator, variant_count, max_causal)
        rate_match = re.search(r"([\d.]+) M config", stdout)
        if rate_match is None:
            raise click.ClickException(f"{enumerator} printed no 'M configurations/s'")
        return configuration_count / float(rate_match[1]) / 1e6

    return time_enumerator


def measure_enumeration(
    variant_count: int, max_causal: int, enumerator: str | None, repeat_count: int
) -> dict[str, float]:
    """Return the millions of configurations per second of exact fine-mapping."""
    indices = np.arange(variant_count)
    offsets = np.subtract.outer(indices, indices)
    distances = np.abs(offsets)
    ld = 0.9**distances
    z = 6 * ld[variant_count // 4] + 5 * ld[variant_count // 2]
    configuration_count = sum(math.comb(variant_count, size) for size in range(1, max_causal + 1))
    make_exact_timer = partial(make_api_timer, z, ld, max_causal=max_causal, method="exact")
    timers = {
        f"`cl.finemap`, {backend}": make_exact_timer(backend=backend) for backend in cl.backends()
    }
    timers["two threads"] = make_exact_timer(threads=2)
    if enumerator:
        timers["reference enumerator"] = make_enumerator_timer(
            enumerator, variant_count, max_causal, configuration_count
        )
    return {
        name: configuration_count / seconds / 1e6
        for name, seconds in measure_min_seconds(timers, repeat_count).items()
    }


def measure_locus(path: Path, rscript: str | None, repeat_count: int) -> dict[str, float]:
    """Return each program's seconds to fine-map the locus in `path` with default options."""
    arrays = {key: np.load(path / f"{key}.npy") for key in "zX"} if path.is_dir() else np.load(path)
    z = np.asarray(arrays["z"].reshape(len(arrays["z"]), -1)[:, 0], np.float64)
    ld = np.corrcoef(arrays["X"].T)
    n = len(arrays["X"])
    with tempfile.TemporaryDirectory() as directory:
        timers = {
            f"`cl.finemap`, {backend}": make_api_timer(z, ld, n=n, backend=backend)
            for backend in cl.backends()
        }
        timers["two threads"] = make_api_timer(z, ld, n=n, threads=2)
        timers["`credloci finemap`"] = make_cli_timer(z, ld, n, Path(directory))
        if rscript:
            timers["susieR"] = make_susier_timer(rscript, z, ld, n, Path(directory))
        if find_spec("pysusie"):
            timers["pysusie"] = make_pysusie_timer(z, ld, n)
        return measure_min_seconds(timers, repeat_count)


@click.command(help=__doc__)
@click.argument("loci", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--rscript", help="An Rscript executable with susieR installed.")
@click.option("--enumerator", help="A program that takes VARIANTS CAUSAL and prints its rate.")
@click.option("--repeats", "repeat_count", default=5, show_default=True)
def main(
    loci: tuple[Path, ...], rscript: str | None, enumerator: str | None, repeat_count: int
) -> None:
    logging.getLogger("credloci").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="pysusie")
    rates = {}
    for variant_count, max_causal in SHAPES:
        label = f"{max_causal} of {variant_count:,}"
        rates[label] = measure_enumeration(variant_count, max_causal, enumerator, repeat_count)
    print_columns("millions of configurations a second", rates)
    if loci:
        timings = {str(path): measure_locus(path, rscript, repeat_count) for path in loci}
        print_columns("seconds", timings)


if __name__ == "__main__":
    main()
