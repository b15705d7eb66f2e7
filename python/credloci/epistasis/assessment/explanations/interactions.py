"""The verdicts of models with a significant interaction."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats, Indices
from credloci.data.dataset import Dataset
from credloci.epistasis import verdicts
from credloci.epistasis.assessment.explanations.ancestry import AncestryCheck
from credloci.epistasis.assessment.explanations.hit import Hit, ScaleModel
from credloci.epistasis.assessment.explanations.links import explain_by_link
from credloci.epistasis.assessment.explanations.nearby import NearbyVariantCheck
from credloci.epistasis.assessment.explanations.powers import PowerCheck
from credloci.epistasis.assessment.explanations.statistics import ModelStatistics
from credloci.epistasis.assessment.genotype_terms import iter_model_genotypes
from credloci.epistasis.verdicts import SIGNIFICANCE_LEVEL, Verdict


class InteractionCheck:
    """Tries the usual explanations of each hit. No verdict depends on the other hits."""

    def __init__(
        self,
        data: Dataset,
        statistics: ModelStatistics,
        ancestry_check: AncestryCheck,
        threads: int | None,
    ) -> None:
        self._data = data
        self._statistics = statistics
        self._ancestry_check = ancestry_check
        self._null_model = null_model = ancestry_check.null_model
        self._scales = [ScaleModel(null_model, fit) for fit in null_model.scales]
        coordinates = ancestry_check.components.coordinates
        self._nearby_checks = {
            scale: NearbyVariantCheck(data, scale, coordinates, threads) for scale in self._scales
        }

    def iter_verdicts(self, indices: Indices, is_close: NDArray[np.bool_]) -> Iterator[Verdict]:
        """Yield a verdict for each of `indices` into the models, which `is_close` also covers."""
        models = self._statistics.models[indices]
        all_genotypes = iter_model_genotypes(self._data, models, self._null_model.samples)
        for index, snps, genotypes in zip(indices, models.to_lists(), all_genotypes, strict=True):
            hits = self._build_hits(index, snps, genotypes)
            if verdict := self._explain_by_terms(hits):
                yield verdict
            elif is_close[index]:
                yield Verdict(verdicts.CLOSE_SNPS)
            elif explanation := self._explain_by_scale(index, hits[0]):
                yield Verdict(verdicts.SCALE_DEPENDENT, explanation)
            else:
                yield Verdict(verdicts.INTERACTION)

    def _build_hits(self, index: int, snps: list[int], genotypes: Floats) -> list[Hit]:
        """Return the model on each scale on which it is significant; there is at least one."""
        statistics = self._statistics
        return [
            Hit(
                snps=snps,
                genotypes=genotypes,
                scale=scale,
                p=float(statistics.conservative_p_by_scale[scale.fit.name][index]),
                multiplicity=statistics.multiplicity,
            )
            for scale in self._scales
            if statistics.adjusted_p_by_scale[scale.fit.name][index] <= SIGNIFICANCE_LEVEL
        ]

    def _explain_by_terms(self, hits: list[Hit]) -> Verdict | None:
        for hit in hits:
            if variants := self._nearby_checks[hit.scale].explain_hit(hit):
                return Verdict(verdicts.NEARBY_VARIANT, variants)
            if covariates := self._ancestry_check.explain_hit(hit):
                return Verdict(verdicts.ANCESTRY, covariates)
        return None

    def _explain_by_scale(self, index: int, hit: Hit) -> str | None:
        """`hit` is on the first scale on which the model is significant."""
        if self._null_model.is_binary:
            return explain_by_link(hit)
        if hit.scale is not self._scales[0]:
            return verdicts.VALUES_ONLY
        if self._statistics.conservative_p_by_scale["values"][index] > SIGNIFICANCE_LEVEL:
            return verdicts.RANKS_ONLY
        return self._power_check.explain_hit(hit)

    @cached_property
    def _power_check(self) -> PowerCheck:
        return PowerCheck(self._data.phenotype_column.numbers[self._null_model.samples])
