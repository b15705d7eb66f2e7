"""Compare sampled PIPs with exact PIPs, and between two seeds, on windows of real LD.

GENOTYPES is as for validate_finemap.py. The exit status is 1 if a target is missed.
"""

import logging
import sys
from pathlib import Path
from typing import Any

import click
import credloci as cl
import numpy as np
from harness import print_markdown, report_targets_and_exit
from validate_finemap import FloatArray, load_genotypes, standardise_columns

WINDOW_SIZE = 250
MAX_CAUSAL = 4
# The range of the causal variants' expected z. In a "hard" locus, two have |r| of 0.5 to 0.95.
Z_RANGES = {"weak": (4, 9), "strong": (30, 60), "hard": (4, 30)}


def simulate_locus(
    genotypes: FloatArray, scenario: str, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Return z and the in-sample LD of a random window of `genotypes`."""
    start_index = rng.integers(genotypes.shape[1] - WINDOW_SIZE + 1)
    window = standardise_columns(genotypes[:, start_index : start_index + WINDOW_SIZE])
    ld = window.T @ window
    min_causal = 2 if scenario == "hard" else 1
    causal_count = int(rng.integers(min_causal, MAX_CAUSAL + 1))
    causal_indices = rng.choice(WINDOW_SIZE, causal_count, replace=False)
    if scenario == "hard":
        causal_indices[:2] = rng.choice(np.argwhere((np.abs(ld) > 0.5) & (np.abs(ld) < 0.95)))
    effects = rng.uniform(*Z_RANGES[scenario], causal_count) * rng.choice([-1, 1], causal_count)
    trait = window[:, causal_indices] @ effects + rng.normal(size=len(window))
    return window.T @ trait, ld


def measure_pip_errors(z: FloatArray, ld: FloatArray) -> tuple[float, float]:
    """Return the maximum PIP difference of sampled from exact, and of two seeds by default."""

    def compute_pips(**options: Any) -> FloatArray:
        return cl.finemap(z, ld, progress=False, **options).variants["pip"].to_numpy()

    exact_pips = compute_pips(max_causal=MAX_CAUSAL, method="exact")
    sampled_pips = compute_pips(max_causal=MAX_CAUSAL, method="sampled")
    seed_differences = compute_pips(seed=1) - compute_pips(seed=2)
    return np.nanmax(np.abs(sampled_pips - exact_pips)), np.nanmax(np.abs(seed_differences))


@click.command(help=__doc__)
@click.argument("genotype_path", metavar="GENOTYPES", type=click.Path(exists=True, path_type=Path))
@click.option("--loci", "locus_count", default=200, show_default=True, help="For each scenario.")
@click.option("--seed", default=0, show_default=True)
def main(genotype_path: Path, locus_count: int, seed: int) -> None:
    logging.getLogger("credloci").setLevel(logging.ERROR)
    genotypes = load_genotypes(genotype_path)
    rng = np.random.default_rng(seed)
    rows = []
    scenario_errors = []
    for scenario in Z_RANGES:
        with click.progressbar(range(locus_count), label=scenario, file=sys.stderr) as indices:
            errors = np.array(
                [measure_pip_errors(*simulate_locus(genotypes, scenario, rng)) for _ in indices]
            )
        scenario_errors.append(errors)
        accurate_count = (errors[:, 0] <= 0.01).sum()
        max_errors = [f"{error:.4f}" for error in errors.max(axis=0)]
        rows.append([scenario, f"{accurate_count} of {locus_count}", *max_errors])
    print_markdown(
        ["loci", "within 0.01 of exact", "maximum error", "maximum difference between seeds"], rows
    )
    sampling_errors, seed_differences = np.concatenate(scenario_errors).T
    report_targets_and_exit(
        {
            "99% within 0.01 of exact": (sampling_errors <= 0.01).mean() >= 0.99,
            "all within 0.03 of exact": sampling_errors.max() <= 0.03,
            "two seeds within 0.02": seed_differences.max() <= 0.02,
        }
    )


if __name__ == "__main__":
    main()
