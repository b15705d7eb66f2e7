"""Ancestry components, for cohorts whose covariates lack them.

Linkage also gives principal components with large eigenvalues, as in any cross. Ancestry differs
in that it shows throughout the genome. So the components are computed from each half of the
genome, and only the directions on which the halves agree are kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from credloci._utils.types import Floats, Indices
from credloci.data.dataset import Dataset
from credloci.data.packing import compute_allele_frequencies, count_genotypes, subset_genotypes
from credloci.epistasis.assessment.explanations.calls import (
    Singles,
    iter_standardised_calls,
    read_standardised_calls,
)
from credloci.epistasis.assessment.explanations.working_model import (
    build_design,
    orthonormalise_terms,
)
from credloci.epistasis.loci.coordinates import Coordinates
from credloci.epistasis.null_model.model import NullModel

_MIN_SNP_COUNT = 40
_MAX_SNP_COUNT = 2_000
# The number of SNPs that are checked against `_MIN_MAF`.
_MAX_CANDIDATE_COUNT = 20_000
_MIN_MAF = 0.05
# The loadings are fitted to at most this many samples, and applied to all.
_MAX_TRAINING_SAMPLE_COUNT = 2_000
_MAX_COMPONENT_COUNT = 10
_MIN_SAMPLES_PER_COMPONENT = 40
_POWER_ITERATION_COUNT = 6
# The halves' canonical correlation must reach this, and this multiple of its bound under noise.
_MIN_CANONICAL_CORRELATION = 0.5
_NOISE_MARGIN = 1.5
# A component is dropped if the covariates account for this fraction of its variance.
_MAX_COVARIATE_R2 = 0.8
# A SNP's region reaches this far, by `Sites.is_in_centimorgans`, and to any linked SNP in LD.
_REGION_RADII = {False: 5e6, True: 25.0}
_MIN_LINKED_R2 = 0.1
# A component is linkage if, without a model's regions, it has a lower r² with itself.
_MIN_RETAINED_R2 = 0.8


@dataclass(frozen=True, eq=False, kw_only=True)
class _Components:
    names: list[str]
    snps: Indices
    # Shape (components, SNPs).
    loadings: Floats
    # Shape (components, samples).
    scores: Floats
    # The indices into `NullModel.samples` of the training samples, and their standardised calls.
    training_samples: Indices
    training_calls: Singles


class AncestryComponents:
    """The components that the covariates lack. They are computed on first use."""

    def __init__(self, data: Dataset, null_model: NullModel) -> None:
        self._data = data
        self._null_model = null_model
        self._is_in_region_by_snp: dict[int, NDArray[np.bool_]] = {}

    @cached_property
    def coordinates(self) -> Coordinates:
        return Coordinates.from_sites(self._data.variant_sites)

    @property
    def scores(self) -> Floats:
        """The scores from all the regions, of shape (components, samples)."""
        if self._components is None:
            return np.zeros((0, len(self._null_model.samples)))
        return self._components.scores

    def compute_scores_without(self, snps: Sequence[int]) -> tuple[list[str], Floats]:
        """Return the components' names, and their scores without the regions of `snps`."""
        components = self._components
        if components is None:
            return [], self.scores
        is_excluded = np.any([self._find_region(components, snp) for snp in snps], axis=0)
        scores = components.scores - self._project_samples(
            components.snps[is_excluded], components.loadings[:, is_excluded]
        )
        covariances = np.vecdot(scores, components.scores)
        variances = np.vecdot(scores, scores) * np.vecdot(components.scores, components.scores)
        indices = np.flatnonzero(covariances**2 > _MIN_RETAINED_R2 * variances)
        if is_excluded.all():
            indices = indices[:0]
        return [components.names[index] for index in indices], scores[indices]

    @cached_property
    def _components(self) -> _Components | None:
        samples = self._null_model.samples
        if len(self._data.snps) < _MIN_SNP_COUNT or len(samples) < _MIN_SAMPLES_PER_COMPONENT:
            return None
        training_samples = _thin_evenly(np.arange(len(samples)), _MAX_TRAINING_SAMPLE_COUNT)
        snps = self._select_snps(samples[training_samples])
        if len(snps) < _MIN_SNP_COUNT:
            return None
        calls = read_standardised_calls(self._data, snps, samples[training_samples])
        loadings = _fit_shared_loadings(calls, _find_split(self.coordinates.chromosome_codes[snps]))

        training_scores = (loadings.astype(np.float32) @ calls).astype(float)
        basis = orthonormalise_terms(build_design(self._null_model.covariates[training_samples]))
        explained = ((training_scores @ basis.T) ** 2).sum(axis=1)
        totals = np.vecdot(training_scores, training_scores)
        indices = np.flatnonzero(explained < _MAX_COVARIATE_R2 * totals)
        if not len(indices):
            return None
        return _Components(
            names=[f"genotype PC{index + 1}" for index in indices],
            snps=snps,
            loadings=loadings[indices],
            scores=self._project_samples(snps, loadings[indices]),
            training_samples=training_samples,
            training_calls=calls,
        )

    def _select_snps(self, samples: Indices) -> Indices:
        """Return common SNPs that are spread over the genome, in map order."""
        snps = _thin_evenly(self.coordinates.map_order, _MAX_CANDIDATE_COUNT)
        genotypes = subset_genotypes(self._data.packed_genotypes, samples, snps)
        counts = count_genotypes(genotypes, np.arange(len(samples)))
        is_common = np.abs(compute_allele_frequencies(counts) - 0.5) <= 0.5 - _MIN_MAF
        return _thin_evenly(snps[is_common], _MAX_SNP_COUNT)

    def _project_samples(self, snps: Indices, loadings: Floats) -> Floats:
        samples = self._null_model.samples
        scores = np.zeros((len(loadings), len(samples)))
        for block, calls in iter_standardised_calls(self._data, snps, samples):
            scores += loadings[:, block].astype(np.float32) @ calls
        return scores

    def _find_region(self, components: _Components, snp: int) -> NDArray[np.bool_]:
        """Return which of `components.snps` are in the region of `snp`."""
        if snp not in self._is_in_region_by_snp:
            samples = self._null_model.samples[components.training_samples]
            (calls,) = read_standardised_calls(self._data, np.array([snp]), samples)
            r2 = (components.training_calls @ calls / len(samples)) ** 2
            codes, positions = self.coordinates.chromosome_codes, self.coordinates.positions
            other_codes = codes[components.snps]
            may_be_linked = (other_codes == codes[snp]) | (other_codes < 0) | (codes[snp] < 0)
            radius = _REGION_RADII[self._data.variant_sites.is_in_centimorgans]
            is_near = np.abs(positions[components.snps] - positions[snp]) <= radius
            self._is_in_region_by_snp[snp] = may_be_linked & (is_near | (r2 > _MIN_LINKED_R2))
        return self._is_in_region_by_snp[snp]


def _thin_evenly(indices: Indices, max_count: int) -> Indices:
    count = min(len(indices), max_count)
    return indices[np.arange(count) * len(indices) // max(count, 1)]


def _find_split(chromosome_codes: Indices) -> int:
    """Return the index of the second half: a chromosome's start, if one is near the middle."""
    middle = len(chromosome_codes) // 2
    starts = np.flatnonzero(np.diff(chromosome_codes)) + 1
    central_starts = starts[np.abs(starts - middle) <= middle // 2].tolist()
    return int(min(central_starts, key=lambda start: abs(start - middle), default=middle))


def _fit_shared_loadings(calls: Singles, split: int) -> Floats:
    """Return the loadings of the canonical variates of the leading components of two halves."""
    sample_count = calls.shape[1]
    count = min(_MAX_COMPONENT_COUNT, sample_count // _MIN_SAMPLES_PER_COMPONENT)
    first_loadings, first_scores = _fit_leading_subspace(calls[:split], count)
    second_loadings, second_scores = _fit_leading_subspace(calls[split:], count)
    first_rotation, correlations, second_rotation = np.linalg.svd(
        first_scores @ second_scores.T, full_matrices=False
    )
    noise_bound = 2 * np.sqrt(count / sample_count)
    is_shared = correlations >= max(_MIN_CANONICAL_CORRELATION, _NOISE_MARGIN * noise_bound)
    loadings = np.hstack([first_rotation.T @ first_loadings, second_rotation @ second_loadings])
    return loadings[is_shared]


def _fit_leading_subspace(calls: Singles, count: int) -> tuple[Floats, Floats]:
    """Return up to `count` loadings and their orthonormal scores, by power iteration."""
    scores = np.random.default_rng(0).standard_normal((count, calls.shape[1]), np.float32)
    for _ in range(_POWER_ITERATION_COUNT):
        loadings = np.linalg.qr(calls @ scores.T).Q.T
        scores = loadings @ calls
    vectors, lengths, unit_scores = np.linalg.svd(scores.astype(float), full_matrices=False)
    # Shorter vectors are rounding errors of single precision.
    is_kept = lengths > 1e-4 * lengths[0]
    rotation = (vectors[:, is_kept] / lengths[is_kept]).T
    return rotation @ loadings, unit_scores[is_kept]
