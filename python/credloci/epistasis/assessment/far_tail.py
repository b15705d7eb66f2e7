"""Deflation factors that keep a test of interaction valid in its far tail.

This is the per-sample form of src/assess/robust_statistic.rs, which has the reasons. A sample's
leverage in the genotype terms stands for the reciprocal of its cell's size.
"""

import numpy as np

from credloci._utils.types import Floats
from credloci.epistasis.assessment.glm import factorise_gram

_MEAN_PSEUDOCOUNT = 5.0
_MAX_BERNOULLI_VARIANCE = 0.25


def compute_linear_deflations(
    terms: Floats, null_count: int, residuals: Floats, pooled_variance: float
) -> Floats:
    """Return the factors of the product term and of the table, from the null fit's residuals."""
    tested_basis, leverages = _build_tested_basis(terms, null_count)
    scores = tested_basis @ residuals
    means = scores @ tested_basis
    mean_fractions = 1 - 1 / (1 + _MEAN_PSEUDOCOUNT * leverages)
    variances = (residuals - means) ** 2 + mean_fractions * means**2
    return _compute_deflations(tested_basis, scores, variances / pooled_variance)


def compute_binomial_deflations(
    terms: Floats, null_count: int, pearson_residuals: Floats, scales: Floats
) -> Floats:
    """As `compute_linear_deflations`. `scales` are the square roots of the IRLS weights."""
    tested_basis, leverages = _build_tested_basis(terms * scales, null_count)
    bernoulli_variances = (pearson_residuals / (1 + pearson_residuals**2)) ** 2
    variances = 1 + _MAX_BERNOULLI_VARIANCE * leverages / bernoulli_variances
    return _compute_deflations(tested_basis, tested_basis @ pearson_residuals, variances)


def _build_tested_basis(terms: Floats, null_count: int) -> tuple[Floats, Floats]:
    """Return orthonormal rows for the tested terms given the null ones, and all the leverages."""
    independent_terms, rows = factorise_gram(terms @ terms.T)
    basis = np.linalg.inv(rows[:, independent_terms]).T @ terms[independent_terms]
    return basis[independent_terms >= null_count], np.einsum("ij,ij->j", basis, basis)


def _compute_deflations(basis: Floats, scores: Floats, variances: Floats) -> Floats:
    """Return the ratios of sandwich to model-based statistics, with no variance below 1."""
    if not scores.any():
        return np.ones(2)
    covariance = (basis * variances) @ basis.T
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    squared_scores = (scores @ eigenvectors) ** 2
    table_deflation = squared_scores @ (1 / eigenvalues.clip(min=1)) / squared_scores.sum()
    return np.array([1 / max(covariance[0, 0], 1), table_deflation])
