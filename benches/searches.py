"""Time the simulator, MDR, the two-stage search and beam search, and check their targets."""

import logging
import math
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import credloci as cl
import numpy as np
from harness import (
    Targets,
    make_timer,
    measure_min_seconds,
    print_columns,
    print_markdown,
    report_targets_and_exit,
    run_command,
)
from mdr import MDRClassifier

EXECUTABLE = Path(sys.executable).with_name("credloci")
# The size of the Alzheimer's study in Jiang et al. (2011), and the scores of its Table 6.
SNP_COUNT = 312_316
CASE_COUNT = 861
CONTROL_COUNT = 550
SECOND_STAGE_MODEL_COUNT = 4_254_726
SCORES = "bdeu3,bdeu12,bdeu21,bdeu54,bdeu162,bdeu1000,k2,mml1,mdln,suz1,epi2,mdr"
# (order, snp_count, sample_count)
MDR_SHAPES = [(2, 3_000, 1_600), (2, 1_500, 16_384), (3, 200, 1_600), (4, 60, 1_600)]
# (max_order, snp_count, sample_count, start_count); a `start_count` of None starts from every SNP.
BEAM_SHAPES = [(6, 5_000, 2_000, None), (4, SNP_COUNT, 1_400, 1_000)]


def write_alzheimers_study(directory: Path) -> list[object]:
    """Simulate the study, and return the command-line arguments that read it.

    Carriers of `e4` have a higher risk, and the SNP `causal` has an effect only in carriers.
    """
    e4_counts, causal_counts = np.indices((3, 3))
    odds = 0.1 * np.where(e4_counts > 0, 8 * 0.3**causal_counts, 1)
    model = cl.PenetranceModel(odds / (1 + odds), [0.2, 0.3], snps=["e4", "causal"])
    simulation = cl.simulate(model, CASE_COUNT, CONTROL_COUNT, SNP_COUNT + 1)
    simulation.write(directory / "all.bed")

    # The anchor is the binary carrier status, so `e4` moves from the SNPs to the covariates.
    carrier_flags = (simulation.data.to_numpy("e4")[:, 0] > 0).tolist()
    lines = [
        f"{sample} {sample} {is_carrier:d}\n"
        for sample, is_carrier in zip(simulation.data.samples, carrier_flags, strict=True)
    ]
    covariate_path = directory / "apoe.txt"
    covariate_path.write_text("".join(["FID IID APOE\n", *lines]))
    bed_path = directory / "study.bed"
    cl.Simulation(cl.read_genotypes(directory / "all.bed", exclude=["e4"]), model).write(bed_path)
    genes_path = directory / "genes.txt"
    genes_path.write_text("snp gene\ncausal GENE\n")
    return [bed_path, "--covar", covariate_path, "--genes", genes_path]


def benchmark_two_stage(directory: Path, repeat_count: int) -> Targets:
    search_command = [EXECUTABLE, "two-stage", *write_alzheimers_study(directory)]
    search_command += ["--anchor", "APOE", "--out", directory / "result"]
    simulate_command = [EXECUTABLE, "simulate", "--snps", SNP_COUNT, "--cases", CASE_COUNT]
    simulate_command += ["--controls", CONTROL_COUNT, "--out", directory / "simulated.bed"]

    def run_search() -> cl.TwoStageResult:
        data = cl.read_genotypes(directory / "study.bed", covar=directory / "apoe.txt")
        return cl.two_stage(data, "APOE")

    jobs: dict[str, Callable[[], object]] = {
        "`cl.simulate`": partial(cl.simulate, None, CASE_COUNT, CONTROL_COUNT, SNP_COUNT),
        "`credloci simulate`, to a .bed": partial(run_command, *simulate_command),
        "`cl.read_genotypes` and `cl.two_stage`": run_search,
        "`credloci two-stage`": partial(run_command, *search_command),
        "the same with 12 scores": partial(run_command, *search_command, "--scores", SCORES),
    }
    timers = {name: make_timer(job) for name, job in jobs.items()}
    seconds = measure_min_seconds(timers, repeat_count)
    title = f"{SNP_COUNT:,} SNPs, {CASE_COUNT + CONTROL_COUNT:,} samples"
    print_columns(title, {"seconds": seconds})
    result = run_search()
    click.echo(f"{result}\n")
    has_expected_count = sum(result.searched.values()) == SECOND_STAGE_MODEL_COUNT
    return {
        f"the second stage has {SECOND_STAGE_MODEL_COUNT:,} models": has_expected_count,
        "the causal pair ranks first": result.models["snps"][0].to_list() == ["APOE", "causal"],
        "the command takes under 3 seconds": seconds["`credloci two-stage`"] < 3,
    }


def benchmark_mdr(repeat_count: int) -> Targets:
    rates = {}
    for order, snp_count, sample_count in MDR_SHAPES:
        data = cl.simulate(None, sample_count // 2, sample_count // 2, snp_count).data
        run_mdr = partial(cl.mdr, data, order)
        timers = {
            f"`cl.mdr`, {backend}": make_timer(partial(run_mdr, threads=1, backend=backend))
            for backend in cl.backends()
        }
        timers["two threads"] = make_timer(partial(run_mdr, threads=2))
        rates[f"{order}: {snp_count:,} \N{MULTIPLICATION SIGN} {sample_count:,}"] = {
            name: math.comb(snp_count, order) / seconds / 1e6
            for name, seconds in measure_min_seconds(timers, repeat_count).items()
        }
    print_columns("10 folds, millions of combinations a second", rates)

    data = cl.simulate(None, 800, 800, 2).data
    timer = make_timer(partial(MDRClassifier().fit, data.to_numpy(), data.phenotype))
    rate = 1 / measure_min_seconds({"fit": timer}, 20 * repeat_count)["fit"]
    click.echo(f"scikit-mdr, with no folds, fits {rate:.0f} pairs a second in 1,600 samples.\n")
    pair_rates = next(iter(rates.values()))
    return {"MDR scores 1,000,000 pairs a second on every back end": min(pair_rates.values()) >= 1}


def benchmark_beam_search(repeat_count: int) -> None:
    rows = []
    for max_order, snp_count, sample_count, start_count in BEAM_SHAPES:
        data = cl.simulate(None, sample_count // 2, sample_count // 2, snp_count).data
        run_search = partial(cl.beam_search, data, max_order, starts=start_count)
        seconds = measure_min_seconds({"beam": make_timer(run_search)}, repeat_count)["beam"]
        model_count = sum(run_search().searched.values())
        counts = (snp_count, sample_count, max_order, start_count or snp_count, model_count)
        rows.append([*(f"{count:,}" for count in counts), f"{seconds:.2g}"])
    print_markdown(["SNPs", "samples", "`max_order`", "starts", "models scored", "seconds"], rows)


@click.command(help=__doc__)
@click.option("--repeats", "repeat_count", default=3, show_default=True)
def main(repeat_count: int) -> None:
    logging.getLogger("credloci").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as directory:
        targets = benchmark_two_stage(Path(directory), repeat_count)
    targets |= benchmark_mdr(repeat_count)
    benchmark_beam_search(repeat_count)
    report_targets_and_exit(targets)


if __name__ == "__main__":
    main()
