"""Quality control of SNPs, as with PLINK's --geno, --hwe and --maf."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.logging import format_count
from credloci._utils.validation import validate_range
from credloci.data.packing import compute_allele_frequencies, count_genotypes
from credloci.data.sex_chromosomes import is_sex_linked
from credloci.errors import InputError
from credloci.io.genotypes.genotype_data import GenotypeData

# A SNP that is exactly at a threshold must pass despite rounding error.
_TOLERANCE = 1e-12
# The column of `count_genotypes` that counts missing calls.
_MISSING_INDEX = 3


@dataclass(frozen=True)
class QcFilter:
    """The `geno`, `hwe` and `maf` thresholds of `read_genotypes`. None disables a filter."""

    geno: float | None
    hwe: float | None
    maf: float | None

    @classmethod
    def from_arguments(cls, *, geno: object, hwe: object, maf: object) -> QcFilter:
        return cls(
            geno=None if geno is None else validate_range("geno", geno, 1),
            hwe=None if hwe is None else validate_range("hwe", hwe, 1),
            maf=None if maf is None else validate_range("maf", maf, 0.5),
        )

    def apply(self, data: GenotypeData, phenotype: NDArray[np.int8] | None) -> GenotypeData:
        """Drop the SNPs that fail. The notes count each under the first filter that it fails."""
        failure_masks = self._find_failures(data, phenotype)
        if not failure_masks:
            return data
        is_passing = np.full(len(data.sites), True)
        notes = []
        for reason, is_failing in failure_masks.items():
            failure_count = int((is_failing & is_passing).sum())
            notes.append(f"left out {format_count(failure_count, 'SNP')} {reason}")
            is_passing &= ~is_failing
        if not is_passing.any():
            raise InputError(f"{data.samples.source}: no SNP is left: {'; '.join(notes)}")
        return data.take(None, np.flatnonzero(is_passing)).with_notes(*notes)

    def _find_failures(
        self, data: GenotypeData, phenotype: NDArray[np.int8] | None
    ) -> dict[str, NDArray[np.bool_]]:
        """Return the mask of the SNPs that fail each enabled filter, keyed by its description."""
        if self.geno is None and self.hwe is None and self.maf is None:
            return {}
        sample_count = data.samples.length
        genotype_counts = count_genotypes(data.genotypes, np.arange(sample_count))
        failure_masks = {}
        if self.geno is not None:
            reason = f"with over {self.geno:g} of the calls missing"
            missing_rates = genotype_counts[:, _MISSING_INDEX] / sample_count
            failure_masks[reason] = missing_rates > self.geno + _TOLERANCE
        if self.hwe is not None:
            reason = f"with a Hardy-Weinberg p below {self.hwe:g}"
            hwe_counts = genotype_counts
            # A true risk variant deviates from equilibrium in cases, so only controls are tested.
            if phenotype is not None and len(control_indices := np.flatnonzero(phenotype == 0)):
                hwe_counts = count_genotypes(data.genotypes, control_indices)
                reason += " in the controls"
            is_significant = _native.compute_hardy_weinberg_p(hwe_counts) < self.hwe
            failure_masks[reason] = is_significant & ~is_sex_linked(data.sites)
        if self.maf is not None:
            reason = f"with a minor allele frequency below {self.maf:g}"
            frequencies = np.nan_to_num(compute_allele_frequencies(genotype_counts))
            failure_masks[reason] = np.minimum(frequencies, 1 - frequencies) < self.maf - _TOLERANCE
        return failure_masks
