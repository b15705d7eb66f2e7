"""The result of a power study, and the statistics in its tables."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from credloci._utils.frames import build_frame
from credloci._utils.logging import format_count
from credloci._utils.types import Floats
from credloci.output.display import DisplayMixin, DisplayTable
from credloci.output.multi_table import MultiTableMixin
from credloci.simulation.display import (
    build_power_table,
    build_totals_table,
    iter_comparison_table,
)
from credloci.simulation.models import PenetranceModel

# Heritabilities within this factor of the lowest are tied with it, because those computed from
# rounded penetrance tables vary.
_HERITABILITY_TIE_RATIO = 1.1
_Z_95 = NormalDist().inv_cdf(0.975)
_COMPARISON_SCHEMA = {
    "models": str,
    "best": str,
    "criterion": str,
    "only_best": int,
    "only_criterion": int,
    "p": float,
}


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult(MultiTableMixin, DisplayMixin):
    """How often each criterion selected the true model.

    A criterion is *correct* on a data set if the true model scored highest. Its *recall* is the
    proportion of the true SNPs that are in the highest-scoring model.

    Attributes:
        summary: `criterion`, `n` (the sample size), and `correct` and `recall` summed over data
            sets. The criterion that was correct most often comes first.
        hardest: The same for the models of lowest heritability and, among those, lowest MAF.
        comparisons: McNemar's test of the best criterion against each other, on "all" `models` and
            on the "hardest": `best`, `criterion`, `only_best`, `only_criterion` and `p`.
        power: The proportion correct, for each `criterion`, `heritability` and `n`: `data_sets`,
            `correct`, `power`, and the 95% Wilson score interval `low` to `high`.
        by_model: `summary` for each `model`.
        models: `model`, `order`, `maf`, `h2` (nominal), `heritability`, `prevalence` and `hardest`.
        replicates: The number of data sets for each model and sample size.
    """

    summary: pl.DataFrame
    hardest: pl.DataFrame
    comparisons: pl.DataFrame
    power: pl.DataFrame
    by_model: pl.DataFrame
    models: pl.DataFrame
    replicates: int

    _TABLES = ("summary", "hardest", "comparisons", "power", "by_model", "models")

    @classmethod
    def _from_outcomes(
        cls,
        *,
        models: list[PenetranceModel],
        sizes: list[int],
        criteria: list[str],
        true_snp_counts: NDArray[np.uint8],
        selected_orders: NDArray[np.uint8],
    ) -> StudyResult:
        """Aggregate the number of true SNPs in each selected model, and that model's order.

        Both arrays have the shape (models, sizes, replicates, criteria).
        """
        model_table = _build_model_table(models)
        replicate_count = true_snp_counts.shape[2]
        true_orders = model_table["order"].to_numpy().astype(np.uint8).reshape(-1, 1, 1, 1)
        is_correct = (true_snp_counts == true_orders) & (selected_orders == true_orders)
        # These two have the shape (models, criteria, sizes).
        correct_counts = is_correct.sum(axis=2).swapaxes(1, 2)
        recall_sums = true_snp_counts.sum(axis=2).swapaxes(1, 2) / true_orders[..., 0]

        masks = {"all": np.full(len(models), True), "hardest": model_table["hardest"].to_numpy()}
        summaries = {}
        comparison_rows = []
        for subset, mask in masks.items():
            correct_totals = correct_counts[mask].sum(axis=0)
            recall_totals = recall_sums[mask].sum(axis=0)
            ranking = np.argsort(-correct_totals.sum(axis=1), kind="stable")
            ranked_criteria = [criteria[index] for index in ranking]
            summaries[subset] = _build_long_frame(
                {"criterion": ranked_criteria, "n": sizes},
                {"correct": correct_totals[ranking], "recall": recall_totals[ranking]},
            )
            comparison_rows += _compute_mcnemar_tests(
                subset, ranked_criteria, is_correct[mask][..., ranking]
            )

        return cls(
            summary=summaries["all"],
            hardest=summaries["hardest"],
            comparisons=build_frame(comparison_rows, _COMPARISON_SCHEMA),
            power=_estimate_power(
                correct_counts,
                heritabilities=model_table["h2"].to_numpy(),
                criteria=criteria,
                sizes=sizes,
                replicate_count=replicate_count,
            ),
            by_model=_build_long_frame(
                {"model": model_table["model"].to_list(), "criterion": criteria, "n": sizes},
                {"correct": correct_counts, "recall": recall_sums},
            ),
            models=model_table,
            replicates=replicate_count,
        )

    def describe(self) -> str:
        """Describe the study's size.

        Returns:
            One line with the numbers of data sets, models, sample sizes and replicates.

        >>> import credloci as cl
        >>> cl.study(cl.PenetranceModel.pure(), replicates=2, sizes=200).describe()
        'Studied 2 data sets: 1 model, 1 sample size and 2 replicates'
        """
        model_count = self.models.height
        size_count = len(set(self.summary["n"]))
        return (
            f"Studied {format_count(model_count * size_count * self.replicates, 'data set')}: "
            f"{format_count(model_count, 'model')}, {format_count(size_count, 'sample size')} and "
            f"{format_count(self.replicates, 'replicate')}"
        )

    def _iter_display_tables(self, rows: int | None) -> Iterator[DisplayTable]:
        model_count = self.models.height
        hardest_count = sum(self.models["hardest"])

        def format_title(quantity: str, subset_size: int) -> str:
            return f"{quantity}, of {subset_size * self.replicates:,} in each column"

        yield build_totals_table(format_title("Correct", model_count), self.summary, "correct")
        yield from iter_comparison_table(self.comparisons, "all")
        yield build_totals_table(format_title("Recall", model_count), self.summary, "recall")
        if hardest_count < model_count:
            title = format_title("Correct on the hardest models", hardest_count)
            yield build_totals_table(title, self.hardest, "correct")
            yield from iter_comparison_table(self.comparisons, "hardest")
        yield build_power_table(self.summary["criterion"][0], self.power)


def _build_model_table(models: list[PenetranceModel]) -> pl.DataFrame:
    tie_cutoff = _HERITABILITY_TIE_RATIO * min(model.nominal_heritability for model in models)
    # The hardest models have the smallest key: the lowest heritability, then the lowest MAF.
    sort_keys = [(model.nominal_heritability > tie_cutoff, min(model.maf)) for model in models]
    hardest_key = min(sort_keys)
    return pl.DataFrame(
        {
            "model": [model.name or str(index) for index, model in enumerate(models)],
            "order": [model.order for model in models],
            "maf": [list(model.maf) for model in models],
            "h2": [model.nominal_heritability for model in models],
            "heritability": [model.heritability for model in models],
            "prevalence": [model.prevalence for model in models],
            "hardest": [key == hardest_key for key in sort_keys],
        }
    )


def _build_long_frame(
    axis_labels: dict[str, list[Any]], arrays: dict[str, NDArray[Any]]
) -> pl.DataFrame:
    """Return a row for each element of `arrays`, with a column of labels for each of their axes."""
    shape = tuple(map(len, axis_labels.values()))
    axis_indices = np.indices(shape).reshape(len(shape), -1)
    label_columns = {
        name: np.array(labels, object)[indices].tolist()
        for (name, labels), indices in zip(axis_labels.items(), axis_indices, strict=True)
    }
    value_columns = {name: np.broadcast_to(array, shape).ravel() for name, array in arrays.items()}
    return pl.DataFrame({**label_columns, **value_columns})


def _compute_mcnemar_tests(
    subset: str, ranked_criteria: list[str], is_correct: NDArray[np.bool_]
) -> list[tuple[str, str, str, int, int, float]]:
    """Test the first criterion against each other one, by chi-square with continuity correction.

    The last axis of `is_correct` follows `ranked_criteria`. The rows follow `_COMPARISON_SCHEMA`.
    """
    best_criterion = ranked_criteria[0]
    is_best_correct = is_correct[..., 0]
    rows = []
    for index, criterion in enumerate(ranked_criteria[1:], 1):
        is_other_correct = is_correct[..., index]
        only_best_count = int((is_best_correct & ~is_other_correct).sum())
        only_other_count = int((is_other_correct & ~is_best_correct).sum())
        discordant_count = only_best_count + only_other_count
        chi_square = max(only_best_count - only_other_count - 1, 0) ** 2 / max(discordant_count, 1)
        p = math.erfc(math.sqrt(chi_square / 2))
        rows.append((subset, best_criterion, criterion, only_best_count, only_other_count, p))
    return rows


def _estimate_power(
    correct_counts: NDArray[np.int64],
    *,
    heritabilities: Floats,
    criteria: list[str],
    sizes: list[int],
    replicate_count: int,
) -> pl.DataFrame:
    """Pool the models of each heritability, and compute the power with its Wilson score interval.

    `correct_counts` has the shape (models, criteria, sizes), and `heritabilities` (models,).
    """
    levels, model_counts = np.unique(heritabilities, return_counts=True)
    successes = np.stack(
        [correct_counts[heritabilities == level].sum(axis=0) for level in levels], axis=1
    )
    trials = replicate_count * model_counts[:, None]
    z = _Z_95
    centre = (successes + z**2 / 2) / (trials + z**2)
    margin = z * np.sqrt(successes * (trials - successes) / trials + z**2 / 4) / (trials + z**2)
    power = successes / trials
    return _build_long_frame(
        {"criterion": criteria, "heritability": levels.tolist(), "n": sizes},
        {
            "data_sets": trials,
            "correct": successes,
            "power": power,
            "low": np.clip(centre - margin, 0, power),
            "high": np.clip(centre + margin, power, 1),
        },
    )
