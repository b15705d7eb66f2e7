"""Time `assess`, and quantitative scans against PLINK. Prints tables of docs/speed.md."""

import logging
import math
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import click
import credloci as cl
import numpy as np
from harness import (
    make_timer,
    measure_min_seconds,
    print_columns,
    report_targets_and_exit,
    run_command,
)

from scan import Study

# (snp_count, sample_count)
PLINK_SHAPES = [(2_000, 1_600), (8_000, 1_600), (4_000, 16_384)]
# (orders, snp_count, sample_count, permutation_count)
ASSESSMENT_SHAPES = [
    ([1, 2], 20, 1_600, 999),
    ([1, 2], 2_000, 1_600, 99),
    ([3], 200, 16_384, 19),
    ([6], 20, 1_600, 19),
]
SPEEDUP_ROW = "**`cl.scan` / PLINK**"


def measure_quantitative_scan(
    plink: str, snp_count: int, sample_count: int, directory: Path
) -> dict[str, float]:
    """Return each program's millions of pairs per second, and the speedup over PLINK."""
    prefix = Study.simulate(2, snp_count, sample_count, sample_count // 2).write_bed(directory)
    trait = np.random.default_rng(1).normal(size=sample_count)
    fam_lines = (f"f{i} s{i} 0 0 1 {value:.5f}\n" for i, value in enumerate(trait))
    prefix.with_suffix(".fam").write_text("".join(fam_lines))
    data = cl.read_genotypes(prefix)
    timers = {
        f"`cl.scan`, {backend}": make_timer(partial(cl.scan, data, 2, threads=1, backend=backend))
        for backend in cl.backends()
    }
    commands: dict[str, list[object]] = {
        "`credloci scan`": [sys.executable, "-m", "credloci", "scan", prefix, "--orders", 2],
        "PLINK 1.9": [plink, "--bfile", prefix, "--epistasis", "--memory", 2000],
    }
    common_options = ["--threads", 1, "--out", directory / "out"]
    for name, command in commands.items():
        timers[name] = make_timer(partial(run_command, *command, *common_options))
    rates = {
        name: math.comb(snp_count, 2) / seconds / 1e6
        for name, seconds in measure_min_seconds(timers, 5).items()
    }
    default_backend_rate = next(iter(rates.values()))
    return rates | {SPEEDUP_ROW: default_backend_rate / rates["PLINK 1.9"]}


def measure_assessment(
    orders: list[int], snp_count: int, sample_count: int, permutation_count: int
) -> dict[str, float]:
    """Return the milliseconds of a scan, of `assess` and of one permutation."""
    study = Study.simulate(2, snp_count, sample_count, sample_count // 3, missing_rate=0.01)
    rng = np.random.default_rng(1)
    covariates = {f"pc{i}": rng.normal(size=sample_count) for i in range(10)}
    traits = {"": study.is_case, ", quantitative": rng.normal(size=sample_count)}
    milliseconds: dict[str, float] = {}
    for suffix, trait in traits.items():
        data = cl.Dataset.from_numpy(study.genotypes, trait, attributes=covariates)
        run_scan = partial(cl.scan, data, orders)
        run_assess = partial(cl.assess, run_scan(), 0)
        timers = {
            "scan": make_timer(run_scan),
            "`assess`": make_timer(run_assess),
            "`assess`, 10 covariates": make_timer(partial(run_assess, covariates=list(covariates))),
            "a permutation": make_timer(partial(cl.assess, run_scan(top=1), permutation_count)),
        }
        min_seconds = measure_min_seconds(timers, 3)
        min_seconds["a permutation"] /= permutation_count
        milliseconds |= {name + suffix: 1e3 * seconds for name, seconds in min_seconds.items()}
    return milliseconds


@click.command(help=__doc__)
@click.option("--plink", default=shutil.which("plink1.9"), help="The PLINK 1.9 executable.")
def main(plink: str | None) -> None:
    logging.disable()
    timings = {}
    for orders, snp_count, sample_count, permutation_count in ASSESSMENT_SHAPES:
        label = f"{', '.join(map(str, orders))}: {snp_count:,} x {sample_count:,}"
        timings[label] = measure_assessment(orders, snp_count, sample_count, permutation_count)
    print_columns("milliseconds", timings)
    targets = {
        "a permutation takes no longer than a scan": all(
            column[f"a permutation{suffix}"] <= column[f"scan{suffix}"]
            for column in timings.values()
            for suffix in ("", ", quantitative")
        ),
        "`assess` takes under a second": all(
            milliseconds < 1e3
            for column in timings.values()
            for name, milliseconds in column.items()
            if "assess" in name
        ),
    }
    if plink is not None:
        rates = {}
        with tempfile.TemporaryDirectory() as directory:
            for snp_count, sample_count in PLINK_SHAPES:
                label = f"{snp_count:,} x {sample_count:,}"
                rates[label] = measure_quantitative_scan(
                    plink, snp_count, sample_count, Path(directory)
                )
                targets[f"100 times as fast as PLINK at {label}"] = rates[label][SPEEDUP_ROW] >= 100
        print_columns("millions of pairs a second", rates)
    report_targets_and_exit(targets)


if __name__ == "__main__":
    main()
