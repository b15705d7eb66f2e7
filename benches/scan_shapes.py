"""Time scans of many data shapes, in Python and on the command line.

Prints tables of docs/speed.md. Each row changes one parameter of a baseline study of random
genotypes. NAMES select the rows whose labels start with them.
"""

import logging
import math
import sys
import tempfile
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import credloci as cl
import numpy as np
from bed_reader import to_bed
from harness import make_timer, measure_min_seconds, print_markdown, run_command
from numpy.typing import NDArray

BED_READER_MISSING_CODE = -127


@dataclass(frozen=True)
class Shape:
    order: int
    snp_count: int
    sample_count: int = 2_000
    maf_range: tuple[float, float] = (0.05, 0.5)
    case_fraction: float = 0.5
    missing_rate: float = 0
    # The per-allele effect of the first SNP, in standard deviations of the trait or its liability.
    main_effect: float = 0
    stratum_count: int = 1
    is_quantitative: bool = False
    # Real genotypes, samples by SNPs. Independent resamples are concatenated up to `snp_count`.
    panel_path: Path | None = None
    scan_options: dict[str, Any] = field(default_factory=dict)

    def simulate_genotypes(self, rng: np.random.Generator) -> NDArray[np.int8]:
        if self.panel_path:
            panel = np.load(self.panel_path)
            panel = np.rint(panel - panel.min(axis=0)).astype(np.int8)
            block_count = math.ceil(self.snp_count / panel.shape[1])
            blocks = [rng.choice(panel, self.sample_count) for _ in range(block_count)]
            genotypes = np.hstack(blocks)[:, : self.snp_count]
        else:
            mafs = rng.uniform(*self.maf_range, self.snp_count).astype(np.float32)
            draw_uniform = partial(rng.random, (self.sample_count, self.snp_count), np.float32)
            genotypes = (draw_uniform() < mafs).astype(np.int8) + (draw_uniform() < mafs)
        return np.ascontiguousarray(genotypes)

    def write_study(self, bed_path: Path, phenotype_path: Path) -> None:
        """Write the genotypes, and a phenotype file with the columns `trait` and `site`."""
        rng = np.random.default_rng(0)
        genotypes = self.simulate_genotypes(rng)
        trait = self.main_effect * genotypes[:, 0] + rng.normal(size=self.sample_count)
        if not self.is_quantitative:
            trait = np.where(trait > np.quantile(trait, 1 - self.case_fraction), 2.0, 1.0)
        if self.missing_rate:
            is_missing = rng.random(genotypes.shape, np.float32) < self.missing_rate
            genotypes[is_missing] = BED_READER_MISSING_CODE
        sample_ids = [f"id{i}" for i in range(self.sample_count)]
        to_bed(bed_path, genotypes, {"iid": sample_ids, "chromosome": ["1"] * self.snp_count})
        strata = rng.integers(self.stratum_count, size=self.sample_count)
        lines = [
            f"{sample_id}\t{value:g}\tsite{stratum}\n"
            for sample_id, value, stratum in zip(sample_ids, trait, strata, strict=True)
        ]
        phenotype_path.write_text("".join(["IID\ttrait\tsite\n", *lines]))


BASELINE_SHAPES = {"pairs": Shape(2, 8_000), "triples": Shape(3, 500), "order 4": Shape(4, 100)}
EXTREME_SHAPES = {
    "20 SNPs, pairs": Shape(2, 20),
    "20 SNPs, order 6": Shape(6, 20),
    "500,000 SNPs, one at a time": Shape(1, 500_000),
    "200,000 samples, pairs": Shape(2, 1_500, 200_000),
    "200,000 samples, triples": Shape(3, 120, 200_000),
    "200,000 samples, 20 SNPs": Shape(2, 20, 200_000),
    "order 5": Shape(5, 50),
    "order 6": Shape(6, 30),
}


def build_variations(baseline: Shape, panel_path: Path | None) -> dict[str, Shape]:
    shapes = {"plain": baseline, "200 samples": replace(baseline, sample_count=200)}
    if panel_path:
        shapes["real LD"] = replace(baseline, panel_path=panel_path)
        shapes["real LD, a strong main effect"] = replace(shapes["real LD"], main_effect=1)
    quantitative_baseline = replace(baseline, is_quantitative=True)
    shapes |= {
        "rare alleles, 0.1% to 2%": replace(baseline, maf_range=(0.001, 0.02)),
        "5% cases": replace(baseline, case_fraction=0.05),
        "10% missing calls": replace(baseline, missing_rate=0.1),
        "a strong main effect": replace(baseline, main_effect=1),
        "`top` of 100,000": replace(baseline, scan_options={"top": 100_000}),
        "`given` 2 strata": replace(baseline, stratum_count=2),
        "`given` 10 strata": replace(baseline, stratum_count=10),
        "quantitative": quantitative_baseline,
        "quantitative, 10% missing": replace(quantitative_baseline, missing_rate=0.1),
        "quantitative, a strong main effect": replace(quantitative_baseline, main_effect=1),
    }
    # The first score and the first back end are the defaults.
    for score in cl.scores()[1:]:
        shapes[f"score {score}"] = replace(baseline, scan_options={"score": score})
    for backend in cl.backends()[1:]:
        shapes[f"back end {backend}"] = replace(baseline, scan_options={"backend": backend})
    return shapes


def measure_shape(shape: Shape, repeat_count: int, include_cli: bool) -> list[float]:
    """Return the seconds of `cl.scan` and, if `include_cli`, of `credloci scan`."""
    options = {"orders": shape.order, "threads": 1, **shape.scan_options}
    if shape.stratum_count > 1:
        options["given"] = "site"
    with tempfile.TemporaryDirectory() as directory:
        bed_path = Path(directory, "study.bed")
        phenotype_path = Path(directory, "pheno.tsv")
        shape.write_study(bed_path, phenotype_path)
        data = cl.read_genotypes(bed_path, phenotype_path, "trait")
        timers = {"python": make_timer(partial(cl.scan, data, progress=False, **options))}
        if include_cli:
            command = [sys.executable, "-m", "credloci", "scan", bed_path]
            command += ["--pheno", phenotype_path, "--pheno-name", "trait"]
            command += [f"--{name}={value}" for name, value in options.items()]
            command += ["--out", Path(directory, "hits.tsv")]
            timers["command"] = make_timer(partial(run_command, *command))
        return list(measure_min_seconds(timers, repeat_count).values())


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option(
    "--panel",
    "panel_path",
    type=click.Path(exists=True, path_type=Path),
    help="Genotypes, as .npy.",
)
@click.option("--command/--no-command", "include_cli", default=True, help="Time the command too.")
@click.option("--repeats", "repeat_count", default=2, show_default=True)
def main(
    names: tuple[str, ...], panel_path: Path | None, include_cli: bool, repeat_count: int
) -> None:
    logging.getLogger("credloci").setLevel(logging.ERROR)

    def is_selected(label: str) -> bool:
        return not names or label.startswith(names)

    def measure_cell(shape: Shape) -> str:
        timings = measure_shape(shape, repeat_count, include_cli)
        return " / ".join(f"{seconds:.3g}" for seconds in timings)

    columns = [build_variations(baseline, panel_path) for baseline in BASELINE_SHAPES.values()]
    header = [f"{name} of {baseline.snp_count:,}" for name, baseline in BASELINE_SHAPES.items()]
    rows = [
        [label, *(measure_cell(column[label]) for column in columns)]
        for label in columns[0]
        if is_selected(label)
    ]
    print_markdown(["seconds: Python / command", *header], rows)

    rows = []
    for label, shape in EXTREME_SHAPES.items():
        if is_selected(label):
            dimensions = f"{shape.snp_count:,} \N{MULTIPLICATION SIGN} {shape.sample_count:,}"
            rows.append([label, dimensions, measure_cell(shape)])
    print_markdown(["size", "SNPs and samples", "seconds: Python / command"], rows)


if __name__ == "__main__":
    main()
