"""Interactions that are due to a SNP's effect varying with ancestry or with another covariate.

Covariates adjust a product of SNPs only if their own products with the SNPs are in the model
(Keller 2014, Biological Psychiatry 75:18).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credloci._utils.types import Floats
from credloci.epistasis.assessment.explanations.components import AncestryComponents
from credloci.epistasis.assessment.explanations.hit import Hit
from credloci.epistasis.assessment.explanations.selection import (
    build_main_effect_terms,
    explain_by_terms,
)
from credloci.epistasis.null_model.model import NullModel


@dataclass(frozen=True, eq=False)
class AncestryCheck:
    """Tries each hit's SNP x covariate terms, with strata and components as covariates."""

    null_model: NullModel
    # The variables that define the strata.
    given: Sequence[str]
    components: AncestryComponents

    def explain_hit(self, hit: Hit) -> str | None:
        """Return the names of the covariates or components that explain `hit`, if any."""
        covariate_names, covariates = self._covariate_terms
        component_names, scores = self.components.compute_scores_without(hit.snps)
        names = covariate_names + component_names
        if not names:
            return None
        modifiers = np.vstack([covariates, scores])
        main_effect_terms = np.vstack(
            [build_main_effect_terms(dosages) for dosages in hit.genotypes.T]
        )
        products = (main_effect_terms[:, None] * modifiers).reshape(-1, modifiers.shape[1])
        terms = np.vstack([scores, products])
        return explain_by_terms(hit, terms, component_names + names * len(main_effect_terms))

    @cached_property
    def _covariate_terms(self) -> tuple[list[str], Floats]:
        """Each term's name, and the terms. Categories have one for the reference level too."""
        columns = self.null_model.covariates.T
        names = list(self.null_model.covariate_names)
        names += [", ".join(self.given)] * (len(columns) - len(names))
        categorical_names = [name for name in dict.fromkeys(names) if names.count(name) > 1]
        name_array = np.array(names, object)
        references = [(columns[name_array == name] <= 0).all(axis=0) for name in categorical_names]
        return names + categorical_names, np.vstack([columns, *references])
