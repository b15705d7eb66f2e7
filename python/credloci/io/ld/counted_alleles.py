"""Deciding which allele of each variant a matrix counts, where its genotypes are not given."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci._utils.logging import format_count, log_notes
from credloci.data.sites import Sites
from credloci.errors import InputError
from credloci.io.ld.matrices import MatrixSource
from credloci.io.ld.variant_tables import VariantTable
from credloci.ld.allele_inference import swap_alleles
from credloci.ld.frequency_coding import compute_coding_fit


def describe_unknown_plink2_coding(matrix_path: Path) -> str:
    return (
        f"PLINK 2 counts each variant's major allele in {matrix_path}, and does not record which "
        "that is. Give its genotypes, or their allele frequencies (the .afreq of `--freq`), as "
        "`variants` (--ld-variants). If the matrix was written with `ref-based`, or is known to "
        "count the listed effect alleles, set `keep_allele_order` (--keep-allele-order)"
    )


def resolve_counted_alleles(
    matrix: MatrixSource, values: NDArray[Any], sites: Sites, table: VariantTable
) -> Sites:
    """Return `sites`, the rows of `table` that `values` has, with the counted alleles first."""
    has_panel_frequencies = sites.frequencies is not None and not table.has_statistics
    if table.is_frequency_report or (matrix.is_from_plink2 and has_panel_frequencies):
        return _resolve_by_frequencies(matrix, values, sites, table.path)
    if matrix.is_from_plink2:
        raise InputError(
            f"{table.path} has no allele frequencies of the matrix's samples. "
            + describe_unknown_plink2_coding(matrix.path)
        )
    if table.allele_column is not None:
        column = f"the column {table.allele_column!r} of {table.path.name}"
        log_notes([f"took {matrix.path.name} to count the alleles in {column}"])
    return sites


def _resolve_by_frequencies(
    matrix: MatrixSource, values: NDArray[Any], sites: Sites, table_path: Path
) -> Sites:
    """Choose between the minor and the listed alleles, by the matrix's program and its signs.

    Counting every major allele gives the same matrix as counting every minor one.
    """
    frequencies = np.asarray(sites.frequencies)
    # At exactly 0.5, both versions of PLINK take the listed allele as the minor one.
    is_major = frequencies > 0.5
    other_frequencies = 1 - frequencies
    minor_frequencies = np.minimum(frequencies, other_frequencies)
    minor_fit = compute_coding_fit(values, minor_frequencies)
    listed_fit = compute_coding_fit(values, frequencies)
    if matrix.is_from_plink2 or matrix.plink1_prefix is not None:
        counts_minor = not listed_fit.is_clearly_better(minor_fit)
    else:
        counts_minor = minor_fit.is_clearly_better(listed_fit)
    if (fit := minor_fit if counts_minor else listed_fit).is_refuted:
        raise InputError(
            f"{fit.conflict_count:,} correlations of {matrix.path} cannot occur with "
            f"the allele frequencies in {table_path}, whether the minor or the listed alleles are "
            "counted; give the matrix's genotypes as `variants` (--ld-variants)"
        )
    if not counts_minor:
        log_notes([f"took {matrix.path.name} to count ALT or A1 of {table_path.name}"])
        return sites
    log_notes(
        [
            f"took {matrix.path.name} to be coded by allele frequency, as by PLINK's default; that "
            f"swaps the alleles of {format_count(int(is_major.sum()), 'variant')} of "
            f"{table_path.name}"
        ]
    )
    return swap_alleles(sites, is_major)
