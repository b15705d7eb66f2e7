"""Inferring the allele that an LD matrix counts for each variant, from its source genotypes."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credloci._utils.logging import format_count, log_notes
from credloci._utils.types import Floats, Indices
from credloci.data.dataset import Dataset
from credloci.data.regression import Regression
from credloci.data.sites import Sites
from credloci.errors import InputError
from credloci.ld.compute import compute_correlations

_BLOCK_ROW_COUNT = 256
# The similarity is between the two matrices' off-diagonal entries, after the alleles are aligned.
_MIN_COSINE_SIMILARITY = 0.8
_ROUNDING_TOLERANCE = 1e-3


class LdMismatchError(InputError):
    """An LD matrix does not match the variants or genotypes that were given for it."""


def infer_counted_alleles(
    matrix: NDArray[Any], panel: Dataset, snp_indices: Indices, sources: str
) -> Sites:
    """Return the panel's sites, with the alleles swapped where `matrix` counts the other one.

    `sources` names the matrix's file and the panel's in messages.
    """
    regression = Regression.from_dataset(panel, [], None)
    correlations = compute_correlations(panel, snp_indices, regression)
    frequencies = correlations.frequencies
    # After the multiplication, an entry is positive if the matrices agree on the relative coding of
    # its two variants, and its magnitude is the strength of that evidence.
    products = correlations.matrix
    norm_product = _multiply_off_diagonal(products, matrix, sources)
    signs, agreement = _optimise_signs(products, frequencies)
    if agreement < _MIN_COSINE_SIMILARITY * norm_product - _ROUNDING_TOLERANCE:
        raise LdMismatchError(
            f"{sources} do not agree, whichever alleles are counted; the matrix must have been "
            "computed from these genotypes, and be in their order"
        )

    if swap_count := int((signs < 0).sum()):
        variants = format_count(swap_count, "variant")
        log_notes([f"{sources} show that the matrix counts the other allele of {variants}"])
    sites = replace(panel.variant_sites.take(snp_indices), frequencies=frequencies)
    return swap_alleles(sites, signs < 0)


def swap_alleles(sites: Sites, is_swapped: NDArray[np.bool_]) -> Sites:
    """Return `sites` with the other allele as the effect allele where `is_swapped`."""
    effect_alleles = []
    other_alleles = []
    for site, is_site_swapped in zip(sites, is_swapped, strict=True):
        effect_alleles.append(site.other_allele if is_site_swapped else site.effect_allele)
        other_alleles.append(site.effect_allele if is_site_swapped else site.other_allele)
    if not any(effect_alleles):
        return sites
    frequencies = sites.frequencies
    if frequencies is not None:
        frequencies = np.where(is_swapped, 1 - frequencies, frequencies)
    return replace(
        sites, effect_alleles=effect_alleles, other_alleles=other_alleles, frequencies=frequencies
    )


def _multiply_off_diagonal(
    panel_matrix: NDArray[np.float32], file_matrix: NDArray[Any], sources: str
) -> np.float64:
    """Multiply `panel_matrix` in place by `file_matrix`, with the diagonal and NaNs set to 0.

    Return the product of the two factors' Frobenius norms. Raise `InputError` if `file_matrix`
    holds r squared.
    """
    sums_of_squares = np.zeros(2)
    for start in range(0, len(panel_matrix), _BLOCK_ROW_COUNT):
        rows = slice(start, start + _BLOCK_ROW_COUNT)
        panel_block, file_block = panel_matrix[rows], file_matrix[rows]
        panel_block, file_block = np.nan_to_num(panel_block), np.nan_to_num(file_block)
        blocks = (panel_block, file_block)
        for block in blocks:
            np.fill_diagonal(block[:, start:], 0)
        if _is_r_squared(file_block, panel_block):
            raise InputError(f"{sources} show that the matrix holds r squared; it must hold r")
        sums_of_squares += [np.square(block).sum(dtype=np.float64) for block in blocks]
        panel_matrix[rows] = panel_block * file_block
    return np.float64(np.sqrt(sums_of_squares.prod()))


def _is_r_squared(values: NDArray[Any], r: NDArray[np.float32]) -> bool:
    """Return whether `values` are non-negative, and closer to r squared than to |r|."""
    if (values < 0).any():
        return False
    squares, magnitudes = np.square(r), np.abs(r)
    square_errors, magnitude_errors = values - squares, values - magnitudes
    square_error = float(abs(square_errors).sum())
    return square_error < float(abs(magnitude_errors).sum())


def _optimise_signs(
    products: NDArray[np.float32], frequencies: Floats
) -> tuple[NDArray[np.float32], np.float32]:
    """Return the signs s that locally maximise `s @ products @ s`, and that maximum.

    A matrix counts either the listed alleles or the minor ones, so the better of those is the
    starting point. Greedy flips then correct variants whose minor allele differs in the subset of
    samples that the matrix was computed from.
    """
    listed_allele_signs = np.ones(len(products), np.float32)
    minor_allele_signs = np.where(frequencies > 0.5, -1, 1).astype(np.float32)
    signs = max(listed_allele_signs, minor_allele_signs, key=lambda s: s @ products @ s)
    gradient = products @ signs
    while (signs * gradient).min() < -_ROUNDING_TOLERANCE:
        flip_index = int((signs * gradient).argmin())
        signs[flip_index] *= -1
        gradient += 2 * signs[flip_index] * products[flip_index]
    return signs, np.float32(signs @ gradient)
