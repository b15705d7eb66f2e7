"""Check the false positives and the power of default scans, in the cohorts of scan_scenarios.py.

A null scenario counts the cohorts with the verdict `interaction`. A fwer scenario counts those with
a significant `p_fwer`, and those with the verdict `main effect`. A power scenario counts those in
which the planted pair is significant, beside a regression that is given the pair and its coding and
has the same Bonferroni factor. The exit status is 1 if a target is missed.
"""

import logging
import math
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click
import credloci as cl
import numpy as np
from cohorts import Array, Cohort
from harness import Targets, print_markdown, report_targets_and_exit
from scan_scenarios import FWER_SCENARIOS, NULL_SCENARIOS, PLANTED_PAIR, SCENARIOS
from scipy import stats

ALPHA = 0.05
# The fewest with which `p_fwer` can reach ALPHA.
PERMUTATION_COUNT = 19
# A count of false positives may be up to this quantile of its distribution at the rate ALPHA.
NULL_QUANTILE = 0.98
# The minimum power, as a fraction of the regression's. Knowing the coding is worth more against a
# table with 4 degrees of freedom than against a product with 1.
MIN_RELATIVE_POWER = 0.85
MIN_RELATIVE_XOR_POWER = 0.6


def is_detected_by_regression(cohort: Cohort, is_xor: bool) -> bool:
    first, second = cohort.genotypes[:, PLANTED_PAIR].T
    term = (first + second) % 2 if is_xor else first * second
    covariates = [] if cohort.covariates is None else [cohort.covariates]
    design: Array = np.column_stack([np.ones(len(term)), first, second, *covariates])
    responses: Array = np.column_stack([term, cohort.trait])
    coefficients: Array = np.linalg.lstsq(design, responses)[0]
    residuals = responses - design @ coefficients
    pair_count = math.comb(cohort.genotypes.shape[1], 2)
    return bool(stats.pearsonr(*residuals.T).pvalue * pair_count <= ALPHA)


def run_replicate(name: str, seed: int, replicate: int) -> dict[str, bool]:
    """Simulate and scan one cohort, and return whether each counted event occurred."""
    cohort = SCENARIOS[name](np.random.default_rng([seed, replicate]))
    permutation_count = PERMUTATION_COUNT if name in FWER_SCENARIOS else 0
    with tempfile.TemporaryDirectory() as directory:
        hits = cl.scan(cohort.build_dataset(Path(directory)), threads=1, progress=False)
        hits = cl.assess(hits, permutation_count, seed=replicate, threads=1, progress=False)
    verdicts = {*hits.models["verdict"], *hits.interactions["verdict"]}
    if name in NULL_SCENARIOS:
        return {"`interaction`": "interaction" in verdicts}
    if name in FWER_SCENARIOS:
        return {
            f"`p_fwer` of at most {ALPHA}": (hits.models["p_fwer"] <= ALPHA).any(),
            "`main effect`": "main effect" in verdicts,
        }
    significant_rows = hits.interactions.filter(hits.interactions["p_interaction"] <= ALPHA)
    return {
        "found": [f"rs{index}" for index in PLANTED_PAIR] in significant_rows["snps"].to_list(),
        "found by the regression": is_detected_by_regression(cohort, is_xor=name == "power_xor"),
    }


def is_target_met(name: str, counts: dict[str, int], replicate_count: int) -> bool:
    if name in NULL_SCENARIOS or name in FWER_SCENARIOS:
        return bool(max(counts.values()) <= stats.binom.ppf(NULL_QUANTILE, replicate_count, ALPHA))
    min_fraction = MIN_RELATIVE_XOR_POWER if name == "power_xor" else MIN_RELATIVE_POWER
    return counts["found"] >= math.floor(min_fraction * counts["found by the regression"])


@click.command(help=__doc__)
@click.argument("names", metavar="[SCENARIO]...", nargs=-1, type=click.Choice(list(SCENARIOS)))
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--replicates", "replicate_count", type=click.IntRange(1), default=100, show_default=True
)
def main(names: tuple[str, ...], seed: int, replicate_count: int) -> None:
    targets = Targets()
    rows = []
    with ProcessPoolExecutor(initializer=logging.disable) as pool:
        for name in names or SCENARIOS:
            outcomes = list(pool.map(partial(run_replicate, name, seed), range(replicate_count)))
            counts = {event: sum(outcome[event] for outcome in outcomes) for event in outcomes[0]}
            description = "; ".join(f"{event}: {count}" for event, count in counts.items())
            click.echo(f"{name}: {description}", err=True)
            rows.append([f"`{name}`", description])
            targets[name] = is_target_met(name, counts, replicate_count)
    print_markdown(["scenario", f"cohorts, of {replicate_count}"], rows)
    report_targets_and_exit(targets)


if __name__ == "__main__":
    main()
