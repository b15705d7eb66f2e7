"""Check the type I error of `assess` and the coverage of `finemap_interactions` by simulation.

Prints the tables of docs/assess.md. GENOTYPES is one region with real LD, in any genotype format.
The exit status is 1 if a target is missed. validate_scans.py has confounding, relatives and power.
"""

import logging
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import click
import credloci as cl
import numpy as np
from harness import Targets, print_markdown, report_targets_and_exit
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]
# Maps the minor allele counts at two SNPs to each sample's genetic effect.
InteractionModel = Callable[[Array, Array], Array]

SAMPLE_COUNT = 1_500
CASE_FRACTION = 0.2
MISSING_RATE = 0.02
ALPHA = 0.05
MIN_COVERAGE = 0.93
BINARY_TRAIT = "cases and controls"
TRAIT_TYPES = [BINARY_TRAIT, "quantitative"]


class Scenario(NamedTuple):
    """A null simulation, and its minimum rejection rate. The maximum is ALPHA."""

    # Takes `rng` and `is_binary`, simulates one cohort, and returns whether p <= ALPHA.
    run_trial: Callable[[Generator, bool], bool]
    min_rate: float = 0


def simulate_genotypes(rng: Generator, snp_count: int, min_maf: float = 0.01) -> Array:
    draws = rng.random((2, SAMPLE_COUNT, snp_count), np.float32)
    alleles = draws < rng.uniform(min_maf, 0.5, snp_count)
    return np.asarray(alleles.sum(axis=0, dtype=np.int8))


def simulate_trait(
    rng: Generator, effect: Array, is_binary: bool, case_fraction: float = CASE_FRACTION
) -> Array:
    """`effect` is in log odds or, for a quantitative trait, units of about half a residual SD."""
    liability = rng.logistic(effect - effect.mean())
    if is_binary:
        return np.asarray(liability > math.log((1 - case_fraction) / case_fraction))
    return np.asarray(liability)


def build_dataset(
    rng: Generator, genotypes: Array, trait: Array, **attributes: Array
) -> cl.Dataset:
    """Build a data set in which each call is missing with probability `MISSING_RATE`."""
    calls = np.where(rng.random(genotypes.shape, np.float32) < MISSING_RATE, -1, genotypes)
    return cl.Dataset.from_numpy(calls, trait, attributes=attributes)


def is_fwer_significant(rng: Generator, data: cl.Dataset, given: list[str]) -> bool:
    hits = cl.scan(data, [1, 2, 3], top=1, given=given)
    hits = cl.assess(hits, permutations=19, seed=int(rng.integers(2**32)))
    return bool(hits.models["p_fwer"][0] <= ALPHA)


def run_global_null_trial(rng: Generator, is_binary: bool) -> bool:
    trait = simulate_trait(rng, np.zeros(SAMPLE_COUNT), is_binary)
    data = build_dataset(rng, simulate_genotypes(rng, 20), trait)
    return is_fwer_significant(rng, data, [])


def run_stratification_trial(rng: Generator, is_binary: bool) -> bool:
    site = rng.integers(0, 3, SAMPLE_COUNT)
    frequencies: Array = rng.uniform(0.01, 0.5, (3, 20))
    genotypes: Array = rng.binomial(2, frequencies[site])
    trait = simulate_trait(rng, site.astype(float), is_binary)
    return is_fwer_significant(rng, build_dataset(rng, genotypes, trait, site=site), ["site"])


def run_main_effects_trial(latent_r: float, rng: Generator, is_binary: bool) -> bool:
    latent = rng.multivariate_normal([0, 0], [[1, latent_r], [latent_r, 1]], (2, SAMPLE_COUNT))
    genotypes = (latent > rng.uniform(0, 1.64, 2)).sum(axis=0)
    covariate = rng.normal(size=SAMPLE_COUNT)
    additive_counts, dominant_counts = genotypes.T
    effect = 0.5 * additive_counts + 0.6 * (dominant_counts > 0)
    effect += 0.5 * covariate
    data = build_dataset(rng, genotypes, simulate_trait(rng, effect, is_binary), pc=covariate)
    hits = cl.assess(cl.scan(data, 2, covariates="pc"), permutations=0)
    return bool(hits.models["p_interaction_raw"][0] <= ALPHA)


def run_multiple_testing_trial(
    snp_count: int, max_order: int, rng: Generator, is_binary: bool
) -> bool:
    """Scan two main effects among null SNPs, and test every reported model."""
    genotypes = np.c_[simulate_genotypes(rng, 2, 0.1), simulate_genotypes(rng, snp_count - 2)]
    trait = simulate_trait(rng, genotypes[:, :2] @ [0.8, 0.5], is_binary)
    data = build_dataset(rng, genotypes, trait)
    hits = cl.assess(cl.scan(data, range(1, max_order + 1), top=30), permutations=0)
    return bool((hits.to_frame()["p_interaction"] <= ALPHA).any())


SCENARIOS = {
    "`p_fwer`: noise": Scenario(run_global_null_trial, ALPHA),
    "`p_fwer`: three sites that differ, with `given`": Scenario(run_stratification_trial, ALPHA),
    "`p_interaction_raw`: two main effects": Scenario(partial(run_main_effects_trial, 0), ALPHA),
    "`p_interaction_raw`: the same in LD": Scenario(partial(run_main_effects_trial, 0.8), ALPHA),
    "any `p_interaction`: two main effects in 1,000 SNPs": Scenario(
        partial(run_multiple_testing_trial, 1_000, 2)
    ),
    "any `p_interaction`: 100 SNPs, orders 1 to 3": Scenario(
        partial(run_multiple_testing_trial, 100, 3)
    ),
    "any `p_interaction`: 12 SNPs, orders 1 to 4": Scenario(
        partial(run_multiple_testing_trial, 12, 4)
    ),
}
INTERACTION_MODELS: dict[str, InteractionModel] = {
    "exactly one is heterozygous, weak": lambda a, b: 1.2 * ((a == 1) ^ (b == 1)),
    "exactly one is heterozygous, strong": lambda a, b: 2.5 * ((a == 1) ^ (b == 1)),
    "both carry a minor allele": lambda a, b: 3.0 * (a * b > 0),
    "additive by additive": lambda a, b: 1.5 * (a - a.mean()) * (b - b.mean()),
}


def iter_credible_sets(
    rng: Generator, genotypes: Array, is_binary: bool, model: InteractionModel
) -> Iterator[tuple[bool, int]]:
    """Simulate one interaction. Yield (contains a causal SNP, size) for each credible set."""
    frequencies = genotypes.clip(0).mean(axis=0) / 2
    is_eligible = (np.abs(frequencies - 0.5) < 0.35) & (genotypes >= 0).all(axis=0)
    eligible_indices = np.flatnonzero(is_eligible)
    causal_indices = rng.choice(eligible_indices, 2, replace=False)
    while np.corrcoef(genotypes[:, causal_indices].T)[0, 1] ** 2 > 0.1:
        causal_indices = rng.choice(eligible_indices, 2, replace=False)
    allele_counts = genotypes[:, causal_indices]
    minor_counts = np.where(frequencies[causal_indices] > 0.5, 2 - allele_counts, allele_counts)
    trait = simulate_trait(rng, model(*minor_counts.T), is_binary, case_fraction=0.5)
    data = cl.Dataset.from_numpy(genotypes, trait)
    causal_names = {data.snps[index] for index in causal_indices}
    for members in cl.finemap_interactions(cl.scan(data, 2)).credible_sets["variants"]:
        yield not causal_names.isdisjoint(members), len(members)


def make_rng(label: str, trait_type: str) -> Generator:
    """Seed from a table cell's labels. Rewording a label therefore changes that cell's result."""
    return np.random.default_rng(list(f"{label} {trait_type}".encode()))


def estimate_rejection_rate(cohort_count: int, label: str, trait_type: str) -> float:
    rng = make_rng(label, trait_type)
    is_binary = trait_type == BINARY_TRAIT
    return float(np.mean([SCENARIOS[label].run_trial(rng, is_binary) for _ in range(cohort_count)]))


def simulate_credible_sets(path: str, replicate_count: int, label: str, trait_type: str) -> Array:
    """Return a row (contains a causal SNP, size) for each credible set of each replicate."""
    rng = make_rng(label, trait_type)
    genotypes = cl.read_genotypes(path).to_numpy()
    is_binary = trait_type == BINARY_TRAIT
    rows: list[tuple[bool, int]] = []
    for _ in range(replicate_count):
        rows.extend(iter_credible_sets(rng, genotypes, is_binary, INTERACTION_MODELS[label]))
    return np.array(rows).reshape(-1, 2)


def report_rejection_rates(rates: dict[tuple[str, str], float], cohort_count: int) -> Targets:
    targets = Targets()
    rows = []
    tolerance = 3 * math.sqrt(ALPHA * (1 - ALPHA) / cohort_count)
    for label, scenario in SCENARIOS.items():
        scenario_rates = [rates[label, trait_type] for trait_type in TRAIT_TYPES]
        rows.append([label, *(f"{rate:.3f}" for rate in scenario_rates)])
        targets[label] = all(
            scenario.min_rate - tolerance <= rate <= ALPHA + tolerance for rate in scenario_rates
        )
    print_markdown([f"rejection rate at {ALPHA}", *TRAIT_TYPES], rows)
    return targets


def report_coverage(credible_sets: dict[tuple[str, str], Array]) -> Targets:
    targets = Targets()
    rows = []
    for label in INTERACTION_MODELS:
        row = [label]
        for trait_type in TRAIT_TYPES:
            has_causal_snp, sizes = credible_sets[label, trait_type].T
            coverage = 0.0
            if len(sizes):
                coverage = has_causal_snp.mean()
                row.append(f"{coverage:.3f} of {len(sizes)}; {np.median(sizes):.0f}")
            else:
                row.append("no sets")
            targets[f"coverage of {MIN_COVERAGE}: {label}, {trait_type}"] = coverage >= MIN_COVERAGE
        rows.append(row)
    print_markdown(["coverage; median size", *TRAIT_TYPES], rows)
    return targets


@click.command(help=__doc__)
@click.argument("genotype_path", metavar="GENOTYPES", type=click.Path(exists=True))
@click.option("--cohorts", "cohort_count", default=1_000, show_default=True)
@click.option("--plantings", "replicate_count", default=120, show_default=True)
def main(genotype_path: str, cohort_count: int, replicate_count: int) -> None:
    with ProcessPoolExecutor(initializer=logging.disable) as pool:
        set_futures = {
            key: pool.submit(simulate_credible_sets, genotype_path, replicate_count, *key)
            for key in product(INTERACTION_MODELS, TRAIT_TYPES)
        }
        rate_futures = {
            key: pool.submit(estimate_rejection_rate, cohort_count, *key)
            for key in product(SCENARIOS, TRAIT_TYPES)
        }
    rates = {key: future.result() for key, future in rate_futures.items()}
    targets = report_rejection_rates(rates, cohort_count)
    targets |= report_coverage({key: future.result() for key, future in set_futures.items()})
    report_targets_and_exit(targets)


if __name__ == "__main__":
    main()
