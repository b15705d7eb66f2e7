"""The statistics that the verdicts are derived from."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from credloci._utils.types import Floats
from credloci.data.variant_sets import VariantSets
from credloci.epistasis.assessment.multiplicity import Multiplicity
from credloci.epistasis.assessment.posteriors import SubsetPosteriors


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelStatistics:
    """Each array has a value for each model. The p-values of a single SNP's interaction are 1."""

    # Indices of the data set's SNPs.
    models: VariantSets
    posteriors: SubsetPosteriors
    # The minimum distance between two SNPs on one chromosome, or -1.
    distances: NDArray[Any]
    # None if there are too few permutations to reach the significance level.
    p_fwer: Floats | None
    # Adjusted for multiplicity; the best over the scales.
    p_interaction: Floats
    # By the name of each scale of the null model: the conservative p-value of the interaction.
    conservative_p_by_scale: dict[str, Floats]
    # The same, adjusted for multiplicity as `p_interaction` is.
    adjusted_p_by_scale: dict[str, Floats]
    multiplicity: Multiplicity
