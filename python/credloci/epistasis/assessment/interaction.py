"""The exact tests of listed models, given the search's null model."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from credloci._utils.types import Floats
from credloci.data.dataset import Dataset
from credloci.data.variant_sets import VariantSets
from credloci.epistasis.assessment.trait_regression import ModelTests, TraitRegression
from credloci.epistasis.cohort import Cohort
from credloci.epistasis.null_model.model import NullModel, ScaleFit
from credloci.epistasis.search import Search


@dataclass(frozen=True, eq=False, kw_only=True)
class InteractionTest:
    """Logistic or linear regressions of one trait, on the samples of `null_model`."""

    data: Dataset
    cohort: Cohort
    null_model: NullModel
    # Whether the tests adjust for a variable that the scores do not.
    has_extra_covariates: bool
    threads: int | None
    progress: bool | None

    @classmethod
    def from_search(
        cls,
        search: Search,
        cohort: Cohort,
        *,
        covariates: Sequence[str],
        threads: int | None,
        progress: bool | None,
    ) -> Self:
        return cls(
            data=search.require_data(),
            cohort=cohort,
            null_model=search.fit_null_model(covariates),
            has_extra_covariates=not set(covariates) <= {*search.given, *search.score_covariates},
            threads=threads,
            progress=progress,
        )

    @property
    def notes(self) -> list[str]:
        """The notes of the null model, and one if the dosages are no longer available."""
        dosages = self.data.dosage_source
        if dosages is None or dosages.is_from_pipe or dosages.is_readable:
            return self.null_model.notes
        note = f"{dosages.path} has changed since it was read, so the tests use best-guess calls"
        return [*self.null_model.notes, note]

    def test_scale(self, scale: ScaleFit, models: VariantSets) -> ModelTests:
        """Test each model against its lower-order terms. A single SNP gets p-values of 1."""
        regression = TraitRegression.from_null_model(self.data, self.null_model, scale)
        tested_indices = np.flatnonzero(models.sizes > 1)
        tests = ModelTests.from_untested(len(models))
        tests.assign(tested_indices, self._run_tests(regression, models[tested_indices]))
        return tests

    def test_association(self, models: VariantSets) -> ModelTests:
        """Test each full table against the null hypothesis of no genetic effect.

        The genetic scores can hold the model's own effects, so they are not regressors. The LOCO
        prediction without the model's chromosomes is.
        """
        null_model = self.null_model
        regression = replace(
            TraitRegression.from_null_model(self.data, null_model, null_model.scales[0]),
            regressors=null_model.covariates,
            is_association_test=True,
        )
        loco = null_model.loco
        if loco is None:
            return self._run_tests(regression, models)
        tests = ModelTests.from_untested(len(models))
        for chromosomes, rows in _group_by_chromosomes(self.data, models).items():
            omitted = sum(loco.whole_genome - loco.get_offsets(name) for name in chromosomes)
            regressors = np.column_stack([null_model.covariates, loco.whole_genome - omitted])
            indices = np.array(rows)
            loco_regression = replace(regression, regressors=regressors)
            tests.assign(indices, self._run_tests(loco_regression, models[indices]))
        return tests

    def without_covariates(self) -> Self:
        """Return a test on the same samples in which only the strata remain of the covariates."""
        null_model = self.null_model
        strata = null_model.covariates[:, len(null_model.covariate_names) :]
        return replace(self, null_model=replace(null_model, covariates=strata, covariate_names=[]))

    def adjust_for_scales(self, p_values: Floats) -> Floats:
        """Correct the p-values of one scale for the choice of the better searched scale.

        If a statistic reaches x on one of two scales with the correlation r, the probability that
        it does not on the other tends to erf(sqrt(x/2 (1 - r)/(1 + r))). At 2 degrees of freedom,
        between the product term's and the table's, x/2 is -log p.
        """
        residuals = [scale.residuals for scale in self.null_model.scales if scale.is_searched]
        if len(residuals) < 2:
            return p_values
        correlation = abs(float(np.corrcoef(residuals[0], residuals[1])[0, 1]))
        half_statistics = -np.log(p_values.clip(min=np.finfo(float).tiny))
        arguments = np.sqrt(half_statistics * (1 - correlation) / (1 + correlation))
        factors = 1 + np.fromiter(map(math.erf, arguments), float)
        adjusted: Floats = p_values * factors
        return adjusted.clip(max=1)

    def _run_tests(self, regression: TraitRegression, models: VariantSets) -> ModelTests:
        return regression.run_tests(models, self.threads, self.progress)


def _group_by_chromosomes(data: Dataset, models: VariantSets) -> dict[tuple[str, ...], list[int]]:
    """Return the row indices of the models that have each sorted set of chromosomes."""
    chromosomes = data.chromosomes or [""] * len(data.snps)
    groups = defaultdict(list)
    for row, snps in enumerate(models.to_lists()):
        groups[tuple(sorted({chromosomes[snp] for snp in snps}))].append(row)
    return groups
