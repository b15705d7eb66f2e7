"""The dosages in the field DS or GP of a VCF record, on the diploid scale of 0 to 2."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci.io.genotypes.stream import count_copies_by_genotype

# Sentinels in htslib's allele arrays. The second pads calls of lower ploidy.
MISSING_ALLELE = -1
VECTOR_END = -2
# This allows for rounding.
_MAX_HAPLOID_DOSAGE = 1.005
_PROBABILITY_TOLERANCE = 0.02


def has_probabilities(variant: Any) -> bool:
    """Return whether the site has GP as probabilities. Before VCF 4.3, it could be phred-scaled."""
    if "GP" not in variant.FORMAT:
        return False
    values = variant.format("GP")
    return values.dtype.kind == "f" and not (values > 1 + _PROBABILITY_TOLERANCE).any()


def read_dosage_field(variant: Any, allele_index: int) -> NDArray[np.float32]:
    """Return one allele's DS as written or, if there is none, its expected count under GP."""
    if "DS" not in variant.FORMAT:
        return _compute_expected_counts(variant, allele_index)
    values = variant.format("DS")
    alt_index = allele_index - 1
    if values.dtype.kind == "U":  # The header does not declare the field, so it is text.
        split_cells = (cell.split(",") for cell in values.tolist())
        cells = [parts[alt_index] if alt_index < len(parts) else "." for parts in split_cells]
        values = _native.Column(cells).numbers()[0]
    elif alt_index < values.shape[1]:
        values = values[:, alt_index]
    else:
        values = values[:, 0] * np.nan
    return np.ascontiguousarray(values, np.float32)


def _compute_expected_counts(variant: Any, allele_index: int) -> NDArray[np.float32]:
    probabilities = variant.format("GP")
    lengths = (probabilities >= 0).sum(axis=1)
    allele_count = len(variant.ALT) + 1
    dosages = np.full(len(probabilities), np.nan, np.float32)
    for ploidy in (1, 2):
        copy_counts = count_copies_by_genotype(allele_count, allele_index, ploidy)
        is_selected = lengths == len(copy_counts)
        if not is_selected.any():
            continue
        rows = probabilities[is_selected, : len(copy_counts)]
        totals = rows.sum(axis=1)
        # Programs write a missing genotype as zeros, or as equal probabilities.
        is_known = abs(totals - 1) <= _PROBABILITY_TOLERANCE
        is_known &= np.ptp(rows, axis=1) > _PROBABILITY_TOLERANCE
        dosages[is_selected] = rows @ copy_counts / np.where(is_known, totals, np.nan)
    return dosages


def fill_missing_calls(
    calls: NDArray[np.float32], dosages: NDArray[np.float32], is_uncalled: NDArray[np.bool_]
) -> None:
    """Copy the uncertain dosages into `calls`, where the writer's threshold left GT missing."""
    is_uncertain = (dosages > 0) & (dosages < 2) & (dosages != 1)
    np.copyto(calls, dosages, where=is_uncalled & is_uncertain)


def load_dosages_with_calls(variant: Any, allele_index: int) -> NDArray[np.float32]:
    """Return one allele's dosages at a site with GT, which gives the ploidy and any missing DS."""
    alleles = variant.genotype.array()[:, :-1]
    is_missing = (alleles == MISSING_ALLELE).any(axis=1)
    is_haploid = (alleles != VECTOR_END).sum(axis=1) == 1
    # A lone "." also stands for a missing diploid call.
    is_haploid &= (is_haploid & ~is_missing).any()
    calls = (alleles == allele_index).sum(axis=1) * np.where(is_haploid, 2, 1)
    dosages = double_haploid_dosages(read_dosage_field(variant, allele_index), is_haploid)
    return np.where(np.isnan(dosages) & ~is_missing, calls, dosages).astype(np.float32)


def find_haploid_samples(variant: Any) -> NDArray[np.bool_] | None:
    """Infer the ploidy from the length of HDS or GP, or return None if the site has neither."""
    alt_count = len(variant.ALT)
    # HDS has a value for each haplotype and ALT allele, and GP one for each genotype.
    for name, haploid_length in (("HDS", alt_count), ("GP", alt_count + 1)):
        if name in variant.FORMAT:
            values = variant.format(name)
            if values.dtype.kind == "U":
                lengths = np.where(values == ".", 0, np.strings.count(values, ",") + 1)
            else:
                lengths = (values >= 0).sum(axis=1)
            is_haploid: NDArray[np.bool_] = lengths == haploid_length
            return is_haploid
    return None


def double_haploid_dosages(
    dosages: NDArray[np.float32], is_haploid: NDArray[np.bool_]
) -> NDArray[np.float32]:
    """A haploid dosage above 1 shows that the file already has them on the diploid scale."""
    if not is_haploid.any() or (dosages[is_haploid] > _MAX_HAPLOID_DOSAGE).any():
        return dosages
    return np.where(is_haploid, np.minimum(2 * dosages, 2), dosages)
