"""Time scans that rank by interaction, against PLINK 2 and against ranking by gain.

Prints tables of docs/speed.md, for one thread. The exit status is 1 if a target is missed.
"""

import logging
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import credloci as cl
import numpy as np
from cohorts import (
    Cohort,
    dichotomise,
    draw_family_trait,
    draw_genotypes,
    draw_noise,
    draw_polygenic_term,
    draw_sibships,
    standardise,
)
from harness import (
    Targets,
    make_timer,
    measure_min_seconds,
    print_columns,
    print_markdown,
    report_targets_and_exit,
    run_command,
)

COVARIATE_COUNT = 10
# (snp_count, sample_count)
PLINK_SHAPES = [(3_000, 2_000), (1_000, 10_000), (5_000, 500)]
# For each trait: PLINK's command, and the minimum speedup of `cl.scan` over it.
PLINK_JOBS = {"quantitative": ("--epistasis", 30), "cases and controls": ("--epistasis-boost", 5)}
SPEEDUP_ROW = "**PLINK 2 / `cl.scan`**"

SAMPLE_COUNT = 2_000
SNP_COUNT_BY_ORDER = {2: 8_000, 3: 500, 4: 100}
# The maximum time of ranking by interaction, as a multiple of that of ranking by gain.
MAX_QUANTITATIVE_RATIO = 2
MAX_BINARY_RATIO = 4 / 3


def simulate_with_covariates(snp_count: int, sample_count: int) -> Cohort:
    rng = np.random.default_rng(0)
    covariates = rng.normal(size=(sample_count, COVARIATE_COUNT))
    trait = draw_noise(rng, sample_count) + 0.15 * covariates.sum(axis=1)
    return Cohort(draw_genotypes(rng, sample_count, snp_count, 0.05), trait, covariates)


def measure_against_plink(
    plink: str, plink_flag: str, cohort: Cohort, directory: Path, repeat_count: int
) -> dict[str, float]:
    """Return each program's seconds, and the speedups."""
    paths = cohort.write_files(directory)
    options = ["--pheno", paths["pheno"], "--covar", paths["covar"], "--threads", 1]
    options += ["--out", directory / "out"]
    command = [sys.executable, "-m", "credloci", "scan", paths["path"], "--orders", 2]
    plink_command = [plink, "--bfile", paths["path"].with_suffix(""), plink_flag, "--memory", 2000]
    timers = {
        "`cl.scan`": make_timer(
            partial(cl.scan, cl.read_genotypes(**paths), 2, threads=1, progress=False)
        ),
        "`credloci scan`": make_timer(partial(run_command, *command, *options)),
        "PLINK 2": make_timer(partial(run_command, *plink_command, *options)),
    }
    seconds = measure_min_seconds(timers, repeat_count)
    return seconds | {
        SPEEDUP_ROW: seconds["PLINK 2"] / seconds["`cl.scan`"],
        "PLINK 2 / `credloci scan`": seconds["PLINK 2"] / seconds["`credloci scan`"],
    }


def report_plink(plink: str, scale: float, directory: Path, repeat_count: int) -> Targets:
    targets = Targets()
    for trait_type, (plink_flag, min_speedup) in PLINK_JOBS.items():
        columns = {}
        for snp_count, sample_count in PLINK_SHAPES:
            cohort = simulate_with_covariates(round(scale * snp_count), sample_count)
            if trait_type != "quantitative":
                cohort = replace(cohort, trait=dichotomise(cohort.trait))
            label = f"{cohort.genotypes.shape[1]:,} \N{MULTIPLICATION SIGN} {sample_count:,}"
            columns[label] = measure_against_plink(
                plink, plink_flag, cohort, directory, repeat_count
            )
            is_met = columns[label][SPEEDUP_ROW] >= min_speedup
            targets[f"{min_speedup} times as fast as {plink_flag}, {label}"] = is_met
        print_columns(f"seconds: {trait_type}, `{plink_flag}`", columns)
    return targets


def iter_ranking_cases(scale: float) -> Iterator[tuple[str, int, Cohort, float | None]]:
    """Yield a label, an order, a cohort, and the maximum ratio of the two rankings' times."""
    rng = np.random.default_rng(1)
    snp_counts = {
        order: max(round(scale * count), 10) for order, count in SNP_COUNT_BY_ORDER.items()
    }
    cohort = simulate_with_covariates(snp_counts[2], SAMPLE_COUNT)
    traits = {
        "plain": cohort.trait,
        "five strong main effects": cohort.trait
        + draw_polygenic_term(rng, cohort.genotypes, 0.5, 5),
        "skewed": np.exp(cohort.trait),
    }
    for label, trait in traits.items():
        label = f"quantitative, {COVARIATE_COUNT} covariates, {label}"
        yield label, 2, replace(cohort, trait=trait), MAX_QUANTITATIVE_RATIO

    for order, snp_count in snp_counts.items():
        genotypes = cohort.genotypes[:, :snp_count]
        for label, effect in {"plain": 0, "a strong main effect": 0.5}.items():
            liability = effect * standardise(genotypes[:, 0]) + draw_noise(rng, SAMPLE_COUNT)
            binary_cohort = Cohort(genotypes, dichotomise(liability))
            yield f"cases and controls, {label}", order, binary_cohort, MAX_BINARY_RATIO

    genotypes = draw_sibships(rng, SAMPLE_COUNT // 4, 4, snp_counts[2])
    trait = draw_family_trait(rng, genotypes, 4)
    yield "quantitative, sibships of 4", 2, Cohort(genotypes, trait), None
    yield "cases and controls, sibships of 4", 2, Cohort(genotypes, dichotomise(trait)), None


def report_rankings(scale: float, directory: Path, repeat_count: int) -> Targets:
    targets = Targets()
    rows = []
    for label, order, cohort, max_ratio in iter_ranking_cases(scale):
        scan = partial(cl.scan, cohort.build_dataset(directory), order, threads=1, progress=False)
        timers = {
            "interaction": make_timer(partial(scan, rank_by="interaction")),
            "gain": make_timer(partial(scan, rank_by="gain", kinship="none")),
        }
        seconds = measure_min_seconds(timers, repeat_count)
        ratio = seconds["interaction"] / seconds["gain"]
        figures = [f"{value:.3g}" for value in (*seconds.values(), ratio)]
        rows.append([label, f"{order}: {cohort.genotypes.shape[1]:,}", *figures])
        if max_ratio is not None:
            targets[f"at most {max_ratio:.3g} times gain's time: {label}, order {order}"] = (
                ratio <= max_ratio
            )
    header = [
        f"seconds, {SAMPLE_COUNT:,} samples",
        "order: SNPs",
        "by interaction",
        "by gain",
        "ratio",
    ]
    print_markdown(header, rows)
    return targets


@click.command(help=__doc__)
@click.option("--plink2", "plink", help="A PLINK 2 executable that has --epistasis-boost.")
@click.option("--repeats", "repeat_count", type=click.IntRange(1), default=2, show_default=True)
@click.option(
    "--scale",
    type=click.FloatRange(0.01),
    default=1,
    show_default=True,
    help="A factor for the numbers of SNPs.",
)
def main(plink: str | None, repeat_count: int, scale: float) -> None:
    logging.disable()
    targets = Targets()
    with tempfile.TemporaryDirectory() as directory:
        if plink is None:
            click.echo("PLINK 2 is not timed without --plink2.", err=True)
        else:
            targets |= report_plink(plink, scale, Path(directory), repeat_count)
        targets |= report_rankings(scale, Path(directory), repeat_count)
    report_targets_and_exit(targets)


if __name__ == "__main__":
    main()
