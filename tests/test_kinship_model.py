"""The block-diagonal mixed model against a dense reference."""

import numpy as np
import pytest
from credloci.epistasis.null_model.relatedness import eigenbasis
from credloci.epistasis.null_model.relatedness.kinship import Kinship

SAMPLE_COUNT = 90


def draw_blocks(rng):
    """Returns families of several sizes on shuffled rows, and the dense relationship matrix."""
    sizes = [2, 2, 2, 3, 3, 1, 8, 8, 40]
    blocks, dense = [], np.eye(SAMPLE_COUNT)
    for rows in np.split(rng.permutation(SAMPLE_COUNT), np.cumsum(sizes))[:-1]:
        factors = rng.normal(size=(len(rows), 12)) + rng.normal(size=12)
        factors /= np.linalg.norm(factors, axis=1, keepdims=True)
        dense[np.ix_(rows, rows)] = factors @ factors.T
        blocks.append((rows, 0.5 * factors @ factors.T))
    return blocks, dense


def draw_trait(rng, dense, heritability):
    covariance = heritability * dense + (1 - heritability) * np.eye(len(dense))
    return np.linalg.cholesky(covariance) @ rng.normal(size=len(dense))


def compute_dense_deviance(trait, design, dense, heritability):
    covariance = heritability * dense + (1 - heritability) * np.eye(len(dense))
    contrasts = np.linalg.svd(design)[0][:, design.shape[1] :]
    reduced, values = contrasts.T @ covariance @ contrasts, contrasts.T @ trait
    sum_of_squares = values @ np.linalg.solve(reduced, values)
    return np.linalg.slogdet(reduced)[1] + len(values) * np.log(sum_of_squares)


@pytest.mark.parametrize("heritability", [0.0, 0.3, 0.7, 0.995])
def test_heritability_maximises_the_dense_restricted_likelihood(heritability):
    rng = np.random.default_rng(1)
    blocks, dense = draw_blocks(rng)
    design = np.column_stack([np.ones(SAMPLE_COUNT), rng.normal(size=(SAMPLE_COUNT, 2))])
    trait = draw_trait(rng, dense, heritability) + design @ [3, 1, -2]
    deviances = [compute_dense_deviance(trait, design, dense, h / 100) for h in range(100)]
    kinship = Kinship.from_blocks(SAMPLE_COUNT, blocks)
    collinear = np.column_stack([design, design.sum(axis=1), np.zeros(SAMPLE_COUNT)])
    assert kinship.fit_correlation(trait, collinear).heritability == np.argmin(deviances) / 100


@pytest.mark.parametrize("max_batched_size", [2000, 4])
def test_correlation_equals_the_dense_matrix(monkeypatch, max_batched_size):
    monkeypatch.setattr(eigenbasis, "_MAX_BATCHED_SIZE", max_batched_size)
    rng = np.random.default_rng(2)
    blocks, dense = draw_blocks(rng)
    kinship = Kinship.from_blocks(SAMPLE_COUNT, blocks)
    correlation = kinship.fit_correlation(draw_trait(rng, dense, 0.6), np.ones((SAMPLE_COUNT, 1)))
    assert correlation.heritability > 0.2
    expected = np.eye(SAMPLE_COUNT) + correlation.heritability * (dense - np.eye(SAMPLE_COUNT))
    values = rng.normal(size=(SAMPLE_COUNT, 3))
    solution = np.linalg.solve(expected, values)
    whitened = correlation.whiten(values)
    np.testing.assert_allclose(correlation.solve(values), solution, atol=1e-10)
    np.testing.assert_allclose(correlation.solve(values[:, 0]), solution[:, 0], atol=1e-10)
    np.testing.assert_allclose(whitened.T @ whitened, values.T @ solution, atol=1e-10)
    np.testing.assert_allclose(correlation.correlate(whitened), values, atol=1e-10)
    rebuilt = np.eye(SAMPLE_COUNT)
    for rows, factor in correlation.blocks:
        rebuilt[np.ix_(rows, rows)] = factor @ factor.T
    np.testing.assert_allclose(rebuilt, expected, atol=1e-10)
    assert kinship.family_sizes == [2, 2, 2, 3, 3, 8, 8, 40]


def test_indefinite_block_is_made_positive_semidefinite():
    matrix = np.array([[1, 0.9, 0.9], [0.9, 1, 0], [0.9, 0, 1]])
    kinship = Kinship.from_blocks(4, [(np.arange(3), matrix)])
    assert kinship.basis.eigenvalues.min() == 0


def test_trait_that_the_design_explains_has_no_heritability():
    kinship = Kinship.from_blocks(4, [(np.arange(2), np.ones((2, 2)))])
    assert kinship.fit_correlation(np.full(4, 2.0), np.ones((4, 1))).heritability == 0
