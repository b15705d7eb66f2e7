"""Regressions of one trait on listed models, through the core or through the dense path."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from credloci import _native
from credloci._utils.progress import progress_bar
from credloci._utils.types import Floats, Indices
from credloci.data.dataset import Dataset
from credloci.data.regression import Design
from credloci.data.variant_sets import VariantSets
from credloci.epistasis.assessment.dense import DenseTest, ModelTest, Whitener
from credloci.epistasis.assessment.genotype_terms import get_test_dosages, iter_model_genotypes
from credloci.epistasis.assessment.glm import IDENTITY, LOGIT
from credloci.epistasis.null_model.model import NullModel, ScaleFit


class ModelTests(NamedTuple):
    """The fields of `ModelTest`, as arrays with a value for each model."""

    p: Floats
    p_product: Floats
    conservative_p: Floats
    degrees_of_freedom: Floats
    beta: Floats
    se: Floats

    @classmethod
    def from_untested(cls, model_count: int) -> Self:
        return cls(*np.full((model_count, len(cls._fields)), ModelTest()).T)

    def assign(self, rows: Indices, tests: ModelTests) -> None:
        """Overwrite `rows` with `tests`."""
        for column, values in zip(self, tests, strict=True):
            column[rows] = values


@dataclass(frozen=True, eq=False, kw_only=True)
class TraitRegression:
    """A trait and its regressors. Row i of an array is the sample `samples[i]` of `data`."""

    data: Dataset
    samples: Indices
    trait: Floats
    is_binary: bool
    # Shape (samples, p), without an intercept.
    regressors: Floats
    correlation: Whitener | None
    is_association_test: bool = False

    @classmethod
    def from_null_model(cls, data: Dataset, null_model: NullModel, scale: ScaleFit) -> Self:
        return cls(
            data=data,
            samples=null_model.samples,
            trait=scale.trait,
            is_binary=null_model.is_binary,
            regressors=np.hstack([null_model.covariates, scale.genetic_scores]),
            correlation=scale.correlation,
        )

    @property
    def is_dense(self) -> bool:
        """Whether dosages or relatives rule out the genotype tables of the core."""
        return self.correlation is not None or get_test_dosages(self.data) is not None

    def run_tests(
        self, models: VariantSets, threads: int | None, progress: bool | None
    ) -> ModelTests:
        if not models:
            return ModelTests.from_untested(0)
        with progress_bar("Testing", progress) as on_progress:
            if self.is_dense:
                rows = []
                test = self._build_dense_test()
                for genotypes in iter_model_genotypes(self.data, models, self.samples):
                    rows.append(test.run(genotypes))
                    if on_progress is not None:
                        on_progress(len(rows), len(models))
                values = np.array(rows, float)
            else:
                values = _native.test_interactions(
                    self.data.packed_genotypes,
                    self._build_native_regressors(),
                    models.to_lists(),
                    threads,
                    on_progress,
                )
        tests = ModelTests(*values.reshape(len(models), -1).T)
        return tests._replace(beta=tests.beta * self._trait_unit, se=tests.se * self._trait_unit)

    def estimate_effects(self, models: VariantSets, threads: int | None) -> tuple[Floats, Floats]:
        """Return the `beta` and `se` of `run_tests`, at less cost where the core can."""
        if self.is_dense or not models:
            tests = self.run_tests(models, threads, progress=False)
            return tests.beta, tests.se
        values = _native.estimate_product_effects(
            self.data.packed_genotypes, self._build_native_regressors(), models.to_lists(), threads
        )
        beta, se = values.reshape(-1, 2).T * self._trait_unit
        return beta, se

    @cached_property
    def _trait_unit(self) -> float:
        """The divisor of the trait, which keeps its squares and the core's tolerances in range."""
        if self.is_binary:
            return 1.0
        magnitude = float(np.abs(self.trait).max()) or 1.0
        return magnitude * float((self.trait / magnitude).std()) or 1.0

    def _standardise_trait(self) -> Floats:
        if self.is_binary:
            return self.trait
        trait = self.trait / self._trait_unit
        return np.asarray(trait - trait.mean())

    def _standardise_regressors(self) -> Floats:
        return Design(self.samples, self.regressors, []).standardise_columns()

    def _build_dense_test(self) -> DenseTest:
        return DenseTest(
            self._standardise_trait(),
            self._standardise_regressors(),
            LOGIT if self.is_binary else IDENTITY,
            self.correlation,
            self.is_association_test,
        )

    def _build_native_regressors(self) -> _native.Regressors:
        values = np.full(len(self.data.samples), np.nan)
        values[self.samples] = self._standardise_trait()
        return {
            "is_logistic": self.is_binary,
            "is_association_test": self.is_association_test,
            "values": values,
            "covariates": self._standardise_regressors(),
        }
