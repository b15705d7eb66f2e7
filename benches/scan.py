"""Time scans against other programs, on one thread. Prints tables of docs/speed.md."""

import math
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import credloci as cl
import numpy as np
from bed_reader import to_bed
from harness import Timer, make_timer, measure_min_seconds, print_columns, run_command
from numpy.typing import NDArray

# (order, snp_count, sample_count, case_count)
SHAPES = [
    (2, 8_000, 1_600, 800),
    (2, 4_000, 16_384, 8_192),
    (3, 500, 1_600, 800),
    (3, 300, 16_384, 8_192),
    (4, 101, 1_411, 861),
    (4, 80, 16_384, 8_192),
]


@dataclass(frozen=True)
class Study:
    order: int
    genotypes: NDArray[np.int8]
    is_case: NDArray[np.bool_]

    @classmethod
    def simulate(
        cls, order: int, snp_count: int, sample_count: int, case_count: int, missing_rate: float = 0
    ) -> Study:
        rng = np.random.default_rng(0)
        frequencies = rng.uniform(0.05, 0.5, snp_count)
        genotypes = rng.binomial(2, frequencies, (sample_count, snp_count)).astype(np.int8)
        genotypes[rng.random(genotypes.shape, np.float32) < missing_rate] = -1
        return cls(order, genotypes, rng.permutation(sample_count) < case_count)

    def write_bed(self, directory: Path) -> Path:
        """Write a PLINK fileset in `directory`, and return its prefix."""
        sample_count, snp_count = self.genotypes.shape
        properties: dict[str, Any] = {
            "pheno": (self.is_case + 1).astype(str),
            "sex": np.ones(sample_count, int),
            "chromosome": ["1"] * snp_count,
            "bp_position": np.arange(1, snp_count + 1),
        }
        to_bed(directory / "study.bed", self.genotypes, properties)
        return directory / "study"


def write_digit_table(
    path: Path, header: list[str], rows: NDArray[Any], row_prefixes: list[str], separator: str
) -> None:
    cells = np.full((*rows.shape, 2), ord(separator), np.uint8)
    cells[:, :, 0] = rows + ord("0")
    cells[:, -1, 1] = ord("\n")
    with path.open("wb") as file:
        file.write(f"{separator.join(header)}\n".encode())
        file.writelines(
            prefix.encode() + row.tobytes() for prefix, row in zip(row_prefixes, cells, strict=True)
        )


def make_api_timer(study: Study, threads: int = 1, **options: Any) -> Timer:
    data = cl.Dataset.from_numpy(study.genotypes, study.is_case)
    return make_timer(
        partial(cl.scan, data, study.order, threads=threads, progress=False, **options)
    )


def make_cli_timer(study: Study, directory: Path) -> Timer:
    command = [sys.executable, "-m", "credloci", "scan", study.write_bed(directory), "--threads", 1]
    command += ["--orders", study.order, "--out", directory / "hits.tsv"]
    return make_timer(partial(run_command, *command))


def make_plink_timer(plink: str, study: Study, directory: Path) -> Timer:
    command = [plink, "--bfile", study.write_bed(directory), "--fast-epistasis", "--threads", 1]
    command += ["--memory", 2000, "--out", directory / "plink"]
    return make_timer(partial(run_command, *command))


def make_bitepi_timer(python: str, study: Study, directory: Path) -> Timer:
    path = directory / "bitepi.csv"
    header = ["", *study.is_case.astype(int).astype(str)]
    row_prefixes = [f"s{i}," for i in range(study.genotypes.shape[1])]
    write_digit_table(path, header, study.genotypes.T, row_prefixes, ",")
    # Call the extension module without its pandas wrapper. With no threshold it writes no results.
    script = "import sys, bitepimodule; sys.exit(bitepimodule.bitepi('|', '|'.join(sys.argv)))"
    arguments = ["-i", path, "-o", directory / "bitepi", "-t", 1, f"-p{study.order}"]
    return make_timer(partial(run_command, python, "-c", script, *arguments))


def make_fiuncho_timer(fiuncho: str, study: Study, directory: Path) -> Timer:
    path = directory / "fiuncho.raw"
    sample_count, snp_count = study.genotypes.shape
    header = [*(f"N{i}" for i in range(snp_count)), "Class"]
    rows = np.c_[study.genotypes, study.is_case]
    write_digit_table(path, header, rows, [""] * sample_count, "\t")
    command = [fiuncho, "-o", study.order, "-t", 1, "-n", 100, path, directory / "fiuncho"]

    def time_fiuncho() -> float:
        time_match = re.search(r"Thread 0: ([\d.e-]+)s", run_command(*command))
        if time_match is None:
            raise click.ClickException(f"{fiuncho} printed no search time; use a Benchmark build")
        return float(time_match[1])

    return time_fiuncho


def measure_rates(study: Study, timers: dict[str, Timer], repeat_count: int) -> dict[str, float]:
    """Return each timer's maximum rate, in millions of combinations per second."""
    combination_count = math.comb(study.genotypes.shape[1], study.order)
    return {
        name: combination_count / seconds / 1e6
        for name, seconds in measure_min_seconds(timers, repeat_count).items()
    }


def measure_relative_rates(study: Study, repeat_count: int) -> dict[str, float]:
    """Return the rates of other scores, data and thread counts, divided by the default's."""
    sample_count, snp_count = study.genotypes.shape
    simulate_study = partial(Study.simulate, study.order, snp_count, sample_count)
    timers = {score: make_api_timer(study, score=score) for score in cl.scores()}
    timers["10% cases"] = make_api_timer(simulate_study(sample_count // 10))
    timers["1% missing calls"] = make_api_timer(
        simulate_study(int(study.is_case.sum()), missing_rate=0.01)
    )
    timers["two threads"] = make_api_timer(study, threads=2)
    rates = measure_rates(study, timers, repeat_count)
    default_rate = rates.pop("bde")
    min_score_rate = min(rates.pop(score) for score in cl.scores() if score != "bde")
    rates = {"slowest other score": min_score_rate} | rates
    return {name: rate / default_rate for name, rate in rates.items()}


@click.command(help=__doc__)
@click.option("--plink", default=shutil.which("plink1.9"), help="The PLINK 1.9 executable.")
@click.option("--bitepi", "bitepi_python", help="A Python interpreter with bitepi installed.")
@click.option("--fiuncho", help="The executable of Fiuncho's Benchmark build.")
@click.option("--repeats", "repeat_count", default=5, show_default=True)
def main(
    plink: str | None, bitepi_python: str | None, fiuncho: str | None, repeat_count: int
) -> None:
    if bitepi_python is None and find_spec("bitepimodule"):
        bitepi_python = sys.executable
    executables = {"Fiuncho": fiuncho, "PLINK 1.9": plink, "BitEpi": bitepi_python}
    if missing_names := [name for name, path in executables.items() if path is None]:
        click.echo(f"Not found, so not timed: {', '.join(missing_names)}. See --help.", err=True)

    absolute_rates = {}
    relative_rates = {}
    for order, snp_count, sample_count, case_count in SHAPES:
        click.echo(f"Timing order {order} of {snp_count} SNPs and {sample_count} samples", err=True)
        study = Study.simulate(order, snp_count, sample_count, case_count)
        with tempfile.TemporaryDirectory() as temporary_directory:
            directory = Path(temporary_directory)
            timers = {
                f"`cl.scan`, {backend}": make_api_timer(study, backend=backend)
                for backend in cl.backends()
            }
            timers["`credloci scan`"] = make_cli_timer(study, directory)
            if fiuncho:
                timers["Fiuncho"] = make_fiuncho_timer(fiuncho, study, directory)
            if plink and order == 2:
                timers["PLINK 1.9"] = make_plink_timer(plink, study, directory)
            if bitepi_python:
                timers["BitEpi"] = make_bitepi_timer(bitepi_python, study, directory)
            rates = measure_rates(study, timers, repeat_count)
        if fiuncho:
            default_backend_rate = next(iter(rates.values()))
            rates["**`cl.scan` / Fiuncho**"] = default_backend_rate / rates["Fiuncho"]
        label = f"{order}: {snp_count:,} \N{MULTIPLICATION SIGN} {sample_count:,}"
        absolute_rates[label] = rates
        relative_rates[label] = measure_relative_rates(study, repeat_count)

    print_columns("millions of combinations a second", absolute_rates)
    print_columns("speed, with the default as 1", relative_rates)


if __name__ == "__main__":
    main()
