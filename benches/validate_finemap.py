"""Simulate loci on real LD, and compare credloci's credible sets and PIPs with pysusie's.

Each of GENOTYPES is a PLINK .bed, or a samples-by-variants array in a .npy or .npz file, from one
region in at least 500 samples. The exit status is 1 if a target is missed.
"""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import click
import credloci as cl
import numpy as np
from harness import print_markdown, report_targets_and_exit
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]

WINDOW_SIZE = 400
PANEL_SAMPLE_COUNT = 300
MAX_CAUSAL = 5
# The range of a causal variant's expected z, excluding LD with the other causal variants.
Z_RANGES = {"weak": (4, 9), "medium": (9, 25), "strong": (25, 60)}
PIP_BIN_EDGES = [0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1.0001]


@dataclass(frozen=True)
class Locus:
    z: FloatArray
    ld: FloatArray
    causal_indices: set[int]


class Fit(NamedTuple):
    # NaN for an excluded variant.
    pips: FloatArray
    credible_sets: list[set[int]]


class CalibrationBin(NamedTuple):
    label: str
    variant_count: int
    mean_pip: float
    causal_fraction: float

    def is_calibrated(self) -> bool:
        standard_error = np.sqrt(self.mean_pip * (1 - self.mean_pip) / self.variant_count)
        return bool(abs(self.causal_fraction - self.mean_pip) <= 0.02 + 3 * standard_error)

    def format_cells(self) -> list[str]:
        fractions = [f"{self.mean_pip:.3f}", f"{self.causal_fraction:.3f}"]
        return [self.label, f"{self.variant_count:,}", *fractions]


@dataclass
class Metrics:
    """The accuracy of one method, accumulated over loci."""

    locus_count: int = 0
    rejected_locus_count: int = 0
    set_count: int = 0
    false_set_count: int = 0
    causal_count: int = 0
    detected_causal_count: int = 0
    excluded_causal_count: int = 0
    pips: list[FloatArray] = field(default_factory=list)
    causal_masks: list[NDArray[np.bool_]] = field(default_factory=list)

    def add_fit(self, locus: Locus, fit: Fit | None) -> None:
        """`fit` is None if the method rejected the locus."""
        causal_indices = locus.causal_indices
        self.locus_count += 1
        self.causal_count += len(causal_indices)
        if fit is None:
            self.rejected_locus_count += 1
            return
        pips, credible_sets = fit
        is_causal = np.isin(np.arange(len(pips)), list(causal_indices))
        self.set_count += len(credible_sets)
        self.false_set_count += sum(members.isdisjoint(causal_indices) for members in credible_sets)
        self.detected_causal_count += len(causal_indices & set().union(*credible_sets))
        self.excluded_causal_count += int(np.isnan(pips[is_causal]).sum())
        self.pips.append(pips)
        self.causal_masks.append(is_causal)

    @property
    def coverage(self) -> float:
        return 1 - self.false_set_count / max(self.set_count, 1)

    @property
    def power(self) -> float:
        return self.detected_causal_count / max(self.causal_count, 1)

    def iter_calibration_bins(self) -> Iterator[CalibrationBin]:
        pips = np.concatenate(self.pips)
        is_causal = np.concatenate(self.causal_masks)
        for lower_edge, upper_edge in pairwise(PIP_BIN_EDGES):
            is_in_bin = (pips >= lower_edge) & (pips < upper_edge)
            if is_in_bin.any():
                yield CalibrationBin(
                    label=f"{lower_edge} to {min(upper_edge, 1)}",
                    variant_count=int(is_in_bin.sum()),
                    mean_pip=pips[is_in_bin].mean(),
                    causal_fraction=is_causal[is_in_bin].mean(),
                )

    def format_cells(self) -> list[str]:
        counts = (self.locus_count, self.rejected_locus_count, self.set_count, self.false_set_count)
        return [
            *(f"{count:,}" for count in counts),
            f"{self.coverage:.3f}",
            f"{self.power:.3f}",
            f"{self.excluded_causal_count} of {self.causal_count:,}",
        ]


def load_genotypes(path: Path) -> FloatArray:
    """Return a samples-by-variants array. The missing calls of a .bed are mean-imputed."""
    if path.suffix == ".bed":
        calls = cl.read_genotypes(path).to_numpy()
        is_called = calls >= 0
        means = calls.mean(axis=0, where=is_called)
        return np.where(is_called, calls, means)
    contents = np.load(path)
    arrays = [contents] if path.suffix == ".npy" else contents.values()
    return np.asarray(next(array for array in arrays if array.ndim == 2), np.float64)


def standardise_columns(genotypes: FloatArray) -> FloatArray:
    """Centre each column and scale it to unit norm."""
    means: FloatArray = genotypes.mean(axis=0)
    deviations: FloatArray = genotypes - means
    norms: FloatArray = np.linalg.norm(deviations, axis=0)
    return deviations / norms


def simulate_locus(
    genotypes: FloatArray, scenario: str, is_in_sample: bool, rng: np.random.Generator
) -> Locus:
    """Draw z ~ N(R β, R), where R is the study's LD, in a random window of `genotypes`."""
    start_index = rng.integers(max(genotypes.shape[1] - WINDOW_SIZE, 0) + 1)
    window = rng.permutation(genotypes[:, start_index : start_index + WINDOW_SIZE])
    study = window if is_in_sample else window[PANEL_SAMPLE_COUNT:]
    panel = window if is_in_sample else window[:PANEL_SAMPLE_COUNT]
    is_polymorphic = (study.std(axis=0) > 1e-6) & (panel.std(axis=0) > 1e-6)
    study = standardise_columns(study[:, is_polymorphic])
    panel = standardise_columns(panel[:, is_polymorphic])
    causal_count = int(rng.integers(MAX_CAUSAL + 1))
    causal_indices = rng.choice(study.shape[1], causal_count, replace=False)
    effects = rng.uniform(*Z_RANGES[scenario], causal_count) * rng.choice([-1, 1], causal_count)
    trait = study[:, causal_indices] @ effects + rng.normal(size=len(study))
    return Locus(study.T @ trait, panel.T @ panel, set(causal_indices.tolist()))


def run_credloci(locus: Locus) -> Fit | None:
    names = map(str, range(len(locus.z)))
    try:
        result = cl.finemap(locus.z, locus.ld, variants=names, progress=False)
    except cl.InputError:
        return None
    credible_sets = result.credible_sets["variants"].to_list()
    pips = result.variants["pip"].to_numpy()
    return Fit(pips, [set(map(int, members)) for members in credible_sets])


def run_pysusie(locus: Locus) -> Fit | None:
    import pysusie

    try:
        result = pysusie.susie_rss(z=locus.z, R=locus.ld, L=10, check_prior=False)
    except ValueError, RuntimeError:
        return None
    credible_sets = result["sets"]["cs"] or []
    if isinstance(credible_sets, dict):
        credible_sets = credible_sets.values()
    return Fit(result["pip"], [set(map(int, members)) for members in credible_sets])


METHODS: dict[str, Callable[[Locus], Fit | None]] = {
    "credloci": run_credloci,
    "pysusie": run_pysusie,
}


def compare_methods(
    regions: list[FloatArray], locus_count: int, is_in_sample: bool, seed: int
) -> dict[tuple[str, str], Metrics]:
    """Print and return the metrics by (scenario, method). The scenario "all" pools the others."""
    scenarios = list(Z_RANGES)
    metrics = {(scenario, name): Metrics() for scenario in [*scenarios, "all"] for name in METHODS}
    with click.progressbar(range(locus_count), label="Simulating", file=sys.stderr) as indices:
        for index in indices:
            rng = np.random.default_rng([seed, index])
            scenario = scenarios[index % len(scenarios)]
            locus = simulate_locus(regions[rng.integers(len(regions))], scenario, is_in_sample, rng)
            for name, run_method in METHODS.items():
                fit = run_method(locus)
                metrics[scenario, name].add_fit(locus, fit)
                metrics["all", name].add_fit(locus, fit)
    title = "in-sample LD" if is_in_sample else f"LD from a panel of {PANEL_SAMPLE_COUNT}"
    header = ["loci", "rejected", "sets", "false sets", "coverage", "power", "causal excluded"]
    rows = [[", ".join(key), *metrics[key].format_cells()] for key in metrics]
    print_markdown([title, *header], rows)
    return metrics


@click.command(help=__doc__)
@click.argument("genotypes", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--loci", "locus_count", default=600, show_default=True, help="For each LD source.")
@click.option("--seed", default=0, show_default=True)
def main(genotypes: tuple[Path, ...], locus_count: int, seed: int) -> None:
    logging.getLogger("credloci").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="pysusie")
    regions = list(map(load_genotypes, genotypes))

    metrics = compare_methods(regions, locus_count, is_in_sample=True, seed=seed)
    credloci_metrics = metrics["all", "credloci"]
    pysusie_metrics = metrics["all", "pysusie"]
    pip_bins = list(credloci_metrics.iter_calibration_bins())
    print_markdown(
        ["PIP", "variants", "mean PIP", "fraction causal"],
        [pip_bin.format_cells() for pip_bin in pip_bins],
    )
    targets = {
        "coverage of at least 0.95": credloci_metrics.coverage >= 0.95,
        "power within 0.02 of pysusie's": credloci_metrics.power >= pysusie_metrics.power - 0.02,
        "under 0.5% of causal variants excluded": (
            credloci_metrics.excluded_causal_count < 0.005 * credloci_metrics.causal_count
        ),
        "each PIP bin calibrated to within 0.02 plus three standard errors": all(
            pip_bin.is_calibrated() for pip_bin in pip_bins
        ),
    }

    metrics = compare_methods(regions, locus_count, is_in_sample=False, seed=seed)
    targets["with a panel, at most a quarter of pysusie's false sets"] = (
        4 * metrics["all", "credloci"].false_set_count <= metrics["all", "pysusie"].false_set_count
    )
    targets["with a panel, power on weak loci within 0.05 of pysusie's"] = (
        metrics["weak", "credloci"].power >= metrics["weak", "pysusie"].power - 0.05
    )
    report_targets_and_exit(targets)


if __name__ == "__main__":
    main()
