"""Computing LD from genotypes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.logging import log_notes
from credloci._utils.progress import progress_bar
from credloci._utils.types import Floats, Indices
from credloci._utils.validation import Names, check_variant_limit, validate_threads
from credloci.data.dataset import Dataset, require_dataset
from credloci.data.packing import subset_genotypes
from credloci.data.regression import Regression
from credloci.ld.matrix import LdMatrix


class Correlations(NamedTuple):
    matrix: NDArray[np.float32]
    # Each SNP's correlation with the trait's residuals.
    trait_correlations: Floats
    # The frequency of each SNP's counted allele.
    frequencies: Floats


def compute_ld(
    data: Dataset,
    snps: Names | None = None,
    covariates: Names | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> LdMatrix:
    """Compute the Pearson correlations between SNPs.

    Dosages are used if the data set has any, and a missing call is imputed with its SNP's mean.

    Args:
        data: A reference panel, or the study itself.
        snps: The SNPs to include, in this order. By default, all.
        covariates: Attributes to regress the genotypes on. By default, `data.covariates`.
        threads: The number of threads. By default, every core that the process may use.
        progress: Whether to show a progress bar. By default, only in a terminal or a notebook.

    Returns:
        The matrix, with the SNPs' names, positions and alleles. Its `values` are float32, of shape
        (SNPs, SNPs), and NaN for a monomorphic SNP.

    Raises:
        InputError: An argument is invalid, a SNP or covariate is not in `data`, or the file of
            dosages has changed since it was read.
        TooLargeError: There are more SNPs than the limit for one locus.

    >>> import credloci as cl
    >>> cl.compute_ld(cl.Dataset.from_numpy([[0, 2], [1, 1], [2, 0]])).values.tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    require_dataset(data)
    snp_indices = np.array(data.get_snp_indices("snps", snps), np.intp)
    regression = Regression.from_dataset(data, covariates, None)
    log_notes(regression.notes)
    correlations = compute_correlations(data, snp_indices, regression, threads, progress)
    sites = replace(data.variant_sites.take(snp_indices), frequencies=correlations.frequencies)
    return LdMatrix._from_sites(correlations.matrix, sites)


def compute_correlations(
    data: Dataset,
    snp_indices: Indices,
    regression: Regression,
    threads: int | None = None,
    progress: bool | None = None,
) -> Correlations:
    """Compute partial correlations, given the covariates and on the samples of `regression`."""
    snp_count = len(snp_indices)
    check_variant_limit(snp_count, "the LD")
    genotypes: _native.Genotypes | NDArray[np.uint16]
    if data.dosage_source is None or not snp_count:
        genotypes = subset_genotypes(data.packed_genotypes, regression.samples, snp_indices)
    else:
        genotypes = data.dosage_source.take(regression.samples, snp_indices).read()
    residuals = regression.residuals
    unit_residuals = None if residuals is None else residuals / np.linalg.norm(residuals)
    with progress_bar("Computing LD", progress) as report_progress:
        matrix, trait_correlations, frequencies = _native.compute_correlations(
            genotypes,
            regression.basis,
            regression.scales,
            unit_residuals,
            validate_threads(threads),
            report_progress,
        )
    return Correlations(matrix.reshape(snp_count, snp_count), trait_correlations, frequencies)
