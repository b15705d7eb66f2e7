"""The score and the contingency table of one set of SNPs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.logging import format_truncated_list, log_notes
from credloci._utils.validation import Names, as_name_list, require_unique, suffix_duplicates
from credloci.data.dataset import Dataset, require_dataset
from credloci.data.phenotype.quantitative import Trait
from credloci.epistasis.cohort import Cohort
from credloci.epistasis.options import ScanOptions
from credloci.epistasis.validation import require_large_strata_for_model
from credloci.errors import InputError


@dataclass(frozen=True, eq=False)
class Model:
    """One set of SNPs, with the data set and the cohort in which it is evaluated."""

    data: Dataset
    cohort: Cohort
    snp_names: list[str]
    snp_indices: Sequence[int]

    @classmethod
    def from_arguments(
        cls,
        data: Dataset,
        snps: Names,
        *,
        given: Names,
        score: str,
        alpha: float,
        trait: Trait | None = None,
    ) -> Self:
        """Validate the arguments of a public function, and log the cohort's notes."""
        require_dataset(data)
        snp_names = as_name_list("snps", snps)
        given = as_name_list("given", given)
        snp_indices = data.get_snp_indices("snps", snp_names)
        require_distinct_variables(snp_names + given)
        cohort = Cohort.from_dataset(data, given, score, alpha, trait)
        log_notes(cohort.notes)
        return cls(data, cohort, snp_names, snp_indices)

    def compute_score(self) -> float | None:
        """Return the score, or None if the phenotype is constant in the called samples."""
        return _native.score_model(self.data.packed_genotypes, self.cohort.native, self.snp_indices)

    def build_count_table(self, *extra_columns: pl.Series) -> pl.DataFrame:
        """Return the contingency table of a binary trait, with `extra_columns` appended."""
        control_counts, case_counts = self._count_cells().T
        counts = [pl.Series("cases", case_counts), pl.Series("controls", control_counts)]
        return self._add_key_columns([*counts, *extra_columns])

    def build_mean_table(self) -> pl.DataFrame:
        """Return the sample count and the mean of a quantitative trait in each cell."""
        # Count first, because the core rejects a model that is too large.
        cell_sizes = self._count_cells()[:, 0]
        keys = np.column_stack([self.cohort.native.strata, self.data.to_numpy(self.snp_names)])
        is_complete = (keys >= 0).all(axis=1)
        cell_indices = keys[is_complete] @ 3 ** np.arange(len(self.snp_names), -1, -1)
        values = self.data.phenotype_column.numbers[is_complete]
        means = np.bincount(cell_indices, values / cell_sizes[cell_indices], len(cell_sizes))
        mean_column = pl.Series("mean", np.where(cell_sizes > 0, means, np.nan), nan_to_null=True)
        return self._add_key_columns([pl.Series("n", cell_sizes), mean_column])

    def _count_cells(self) -> NDArray[np.int64]:
        """Return (controls, cases) for each cell. A quantitative trait counts in the first."""
        counts = _native.count_table(
            self.data.packed_genotypes, self.cohort.native, self.snp_indices
        )
        return counts.reshape(-1, 2).astype(np.int64)

    def _add_key_columns(self, value_columns: list[pl.Series]) -> pl.DataFrame:
        """Return a frame of each cell's levels of `given`, its genotypes and `value_columns`."""
        # One sample of each stratum.
        sample_indices = self.cohort.native.representatives
        shape = (len(sample_indices), *[3] * len(self.snp_names))
        strata, *genotypes = np.unravel_index(np.arange(len(value_columns[0])), shape)
        levels = [
            np.array(variable.labels, object)[variable.codes[sample_indices][strata]].tolist()
            for variable in self.cohort.given.values()
        ]
        keys = [*levels, *(column.astype(np.int8) for column in genotypes)]
        # If a SNP is named like a value column ("cases", "risk"), the SNP gets the suffix.
        value_names = [column.name for column in value_columns]
        unique_names = suffix_duplicates([*value_names, *self.cohort.given, *self.snp_names])
        key_columns = map(pl.Series, unique_names[len(value_names) :], keys, strict=True)
        return pl.DataFrame([*key_columns, *value_columns])


def score(
    data: Dataset,
    snps: Names,
    score: str = ScanOptions.score,
    alpha: float = ScanOptions.alpha,
    given: Names = ScanOptions.given,
    *,
    covariates: Names | None = ScanOptions.covariates,
    quantitative: str | None = ScanOptions.quantitative,
) -> float:
    """Score one model against the empty one, on the samples that are called at all its SNPs.

    Args:
        data: Genotypes with a case-control phenotype or a quantitative trait.
        snps: The names of the model's SNPs.
        score: As for `scan`.
        alpha: As for `scan`.
        given: As for `scan`.
        covariates: As for `scan`, but only for a quantitative trait.
        quantitative: As for `scan`.

    Returns:
        The `score` that `scan` would list. For a Bayesian score, it is a natural-log Bayes factor.

    Raises:
        InputError: An argument is invalid, the strata of `given` are too small, or the phenotype
            is constant in the called samples.

    >>> import credloci as cl
    >>> cl.score(cl.example_cohort(), ["left", "right"]) > 10
    True
    """
    require_dataset(data)
    trait = Trait.from_arguments(data, quantitative, covariates)
    if trait.scale is None and as_name_list("covariates", covariates):
        raise InputError("a score of cases and controls adjusts only for `given`, not `covariates`")
    model = Model.from_arguments(data, snps, given=given, score=score, alpha=alpha, trait=trait)
    value = model.compute_score()
    if model.snp_names:
        require_large_strata_for_model(model.cohort, len(model.snp_names))
    if value is None:
        if trait.scale:
            reason = "the trait does not vary among those called at every SNP"
        else:
            reason = "no case or no control is called at every SNP"
        raise InputError(f"{format_truncated_list(model.snp_names)} has no score: {reason}")
    return value


def table(data: Dataset, snps: Names, given: Names = ScanOptions.given) -> pl.DataFrame:
    """Build a model's contingency table.

    Args:
        data: Genotypes with a case-control phenotype or a quantitative trait.
        snps: The names of the model's SNPs.
        given: As for `scan`.

    Returns:
        A row for each stratum and combination of genotypes, with a column for each variable in
        `given` (String) and each SNP (Int8: 0, 1 or 2), then the counts `cases` and `controls`. A
        quantitative trait has the count `n` and its untransformed `mean` instead, which is null
        where `n` is 0.

    Raises:
        InputError: A name is unknown or repeated, there are too many SNPs or strata, or `data` has
            no phenotype.

    >>> import credloci as cl
    >>> cl.table(cl.example_cohort(), ["left", "right"]).columns
    ['left', 'right', 'cases', 'controls']
    """
    require_dataset(data)
    if data.phenotype is None:
        model = Model.from_arguments(
            data, snps, given=given, score="bde", alpha=1, trait=Trait("values")
        )
        return model.build_mean_table()
    # Any score except `bde` keeps the strata that have only cases or only controls.
    return Model.from_arguments(data, snps, given=given, score="k2", alpha=1).build_count_table()


def require_distinct_variables(names: Sequence[str]) -> None:
    """Raise if a name occurs twice among a model's SNPs and the variables in `given`."""
    require_unique(names, "a model's SNPs and those in `given`")
