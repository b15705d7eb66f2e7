"""Phantom interactions: two SNPs that together tag a third variant better than each does alone.

The trait is fine-mapped around each SNP of a hit, among all the SNPs of the data set, and the hit
is tested again with the variants that are found.
"""

from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from credloci import _native
from credloci._utils.types import Floats, Indices
from credloci._utils.validation import resolve_backend
from credloci.data.dataset import Dataset
from credloci.data.regression import Regression
from credloci.epistasis.assessment.dense import read_model_genotypes
from credloci.epistasis.assessment.explanations.hit import Hit, ScaleModel
from credloci.epistasis.assessment.explanations.selection import (
    build_main_effect_terms,
    explain_by_terms,
)
from credloci.epistasis.assessment.explanations.working_model import WorkingModel, build_design
from credloci.epistasis.loci.coordinates import Coordinates
from credloci.epistasis.null_model.genotypes import SearchedGenotypes
from credloci.ld.compute import compute_correlations

# By `Sites.is_in_centimorgans`. A SNP's region is its own bin and those on either side, so that
# SNPs in LD share one fine-mapping.
_BIN_WIDTHS = {False: 5e6, True: 25.0}
_MIN_ABS_Z = 3.0
# The number of variants that a region's fine-mapping takes by each of the two z-scores.
_MAX_VARIANT_COUNT = 150
_MAX_CAUSAL_COUNT = 5
# Only the best configuration is used, so the sampler can stop early.
_PIP_TOLERANCE = 0.05
# The number of variants that are tried, beside the fine-mapped ones, by their residual z-scores.
_RESIDUAL_VARIANT_COUNT = 5
# With no map, a region is those of the most associated variants that are correlated with the SNP.
_MAX_UNMAPPED_VARIANT_COUNT = 1_000
_MAX_CACHE_BYTES = 100_000_000


class _Associations(NamedTuple):
    snps: Indices
    # Shape (2, SNPs): |z| given the covariates, and given the whole null model.
    abs_z: Floats

    def take_strongest(self, max_count: int) -> _Associations:
        """Keep the `max_count` best SNPs by each z-score, if they reach `_MIN_ABS_Z`."""
        best = np.argsort(-self.abs_z, axis=1, kind="stable")[:, :max_count]
        indices = np.unique(best[np.take_along_axis(self.abs_z, best, axis=1) >= _MIN_ABS_Z])
        return _Associations(self.snps[indices], self.abs_z[:, indices])

    def get_residual_snps(self) -> list[int]:
        """Return the SNPs with the strongest effects that the null model lacks."""
        abs_z: Floats = self.abs_z[1]
        best = np.argsort(-abs_z, kind="stable")[:_RESIDUAL_VARIANT_COUNT]
        is_strong = abs_z.take(best) >= _MIN_ABS_Z
        strong_indices = best[is_strong]
        snps = self.snps.take(strong_indices)
        return list(snps.tolist())


class NearbyVariantCheck:
    """Tries the variants near the SNPs of the hits on one scale."""

    def __init__(
        self, data: Dataset, scale: ScaleModel, coordinates: Coordinates, threads: int | None
    ) -> None:
        self._data = data
        self._scale = scale
        self._samples = scale.null_model.samples
        self._threads = threads
        self._chromosome_codes = coordinates.chromosome_codes
        self._bins = coordinates.positions // _BIN_WIDTHS[data.variant_sites.is_in_centimorgans]
        self._find_candidates = cache(self._compute_candidates)
        self._scan_bin = cache(self._compute_bin_associations)
        self._find_causal_variants = cache(self._finemap_variants)
        cache_size = max(_MAX_CACHE_BYTES // (16 * len(self._samples)), 32)
        self._get_variant_terms = lru_cache(cache_size)(self._read_variant_terms)

    def explain_hit(self, hit: Hit) -> str | None:
        """Return the names of the variants that explain `hit`, if any."""
        candidates = {variant for snp in hit.snps for variant in self._find_candidates(snp)}
        variants = sorted(candidates.difference(hit.snps))
        if not variants:
            return None
        terms = np.vstack([self._get_variant_terms(variant) for variant in variants])
        names = [self._data.snps[variant] for variant in variants for _ in range(2)]
        return explain_by_terms(hit, terms, names)

    def _compute_candidates(self, snp: int) -> list[int]:
        """Return the variants that have effects of their own in the region of `snp`."""
        if (code := int(self._chromosome_codes[snp])) >= 0:
            bins = [self._scan_bin(code, self._bins[snp] + offset) for offset in (-1, 0, 1)]
            snps, abs_z = (np.hstack(arrays) for arrays in zip(*bins, strict=True))
            region = _Associations(snps, abs_z)
            candidates = []
        else:
            region = self._find_correlated_variants(snp)
            # A variant can be correlated with a product of SNPs and with neither of them.
            candidates = self._genome_associations.get_residual_snps()
        region = region.take_strongest(_MAX_VARIANT_COUNT)
        candidates += region.get_residual_snps()
        return candidates + self._find_causal_variants(tuple(region.snps.tolist()))

    def _compute_bin_associations(self, chromosome_code: int, bin_index: float) -> _Associations:
        is_in_bin = (self._chromosome_codes == chromosome_code) & (self._bins == bin_index)
        return self._test_variants(np.flatnonzero(is_in_bin)).take_strongest(_MAX_VARIANT_COUNT)

    @cached_property
    def _genome_associations(self) -> _Associations:
        associations = self._test_variants(np.arange(len(self._data.snps)))
        return associations.take_strongest(_MAX_UNMAPPED_VARIANT_COUNT)

    def _find_correlated_variants(self, snp: int) -> _Associations:
        snps, abs_z = self._genome_associations
        calls = self._select_genotypes(snps).read_centred(np.array([snp]))
        is_correlated = self._compute_abs_z(snps, calls)[0] >= _MIN_ABS_Z
        return _Associations(snps[is_correlated], abs_z[:, is_correlated])

    @cached_property
    def _covariate_model(self) -> WorkingModel:
        null_model = self._scale.null_model
        return WorkingModel.from_design(
            build_design(null_model.covariates),
            self._scale.fit.trait,
            is_binary=null_model.is_binary,
        )

    def _test_variants(self, snps: Indices) -> _Associations:
        models = (self._covariate_model, self._scale.working_model)
        residuals = np.stack([model.residuals * model.scales for model in models])
        return _Associations(snps, self._compute_abs_z(snps, residuals))

    def _compute_abs_z(self, snps: Indices, values: Floats) -> Floats:
        """Return |r| times the root of the sample count, for each row of `values` and each SNP."""
        z = np.zeros((len(values), len(snps)))
        if not len(snps):
            return z
        genotypes = self._select_genotypes(snps)
        for row_z, row in zip(z, values, strict=True):
            statistics = genotypes.compute_marginal_statistics(row)
            mean_square = float(row @ row) / len(row)
            deviations = np.sqrt(statistics.sums_of_squares.clip(min=0) * mean_square)
            np.divide(statistics.inner_products, deviations, row_z, where=deviations > 0)
        # Rounding makes identical SNPs tie.
        return np.abs(z).round(3)

    def _select_genotypes(self, snps: Indices) -> SearchedGenotypes:
        return SearchedGenotypes(
            packed=self._data.packed_genotypes,
            samples=self._samples,
            snps=snps,
            threads=self._threads,
        )

    def _finemap_variants(self, snps: tuple[int, ...]) -> list[int]:
        """Return the most probable configuration of causal variants, or all of a few `snps`."""
        if len(snps) <= 2 * _MAX_CAUSAL_COUNT:
            return list(snps)
        model = self._covariate_model
        regression = Regression(self._samples, model.basis, [], model.residuals, model.scales)
        correlations = compute_correlations(
            self._data, np.array(snps), regression, self._threads, progress=False
        )
        z = correlations.trait_correlations * np.linalg.norm(model.residuals)
        if np.isnan(z).all():
            return []
        indices = _find_best_configuration(z, correlations.matrix, self._threads)
        return [snps[index] for index in indices]

    def _read_variant_terms(self, variant: int) -> Floats:
        return build_main_effect_terms(
            read_model_genotypes(self._data, [variant], self._samples)[:, 0]
        )


def _find_best_configuration(z: Floats, ld: NDArray[np.float32], threads: int | None) -> list[int]:
    locus: _native.Locus = {
        "names": list(map(str, range(len(z)))),
        "z": z,
        "ld": ld,
        "rows": list(range(len(z))),
        "n": None,
        "prior_variance": None,
        "relative_sample_sizes": None,
    }
    priors: _native.Priors = {
        "max_causal": _MAX_CAUSAL_COUNT,
        "n_causal": None,
        "prior_sizes": None,
        "prior_weights": None,
        "max_abs_r": None,
        "prior_configurations": None,
    }
    request: _native.FinemapRequest = {
        "method": "sampled",
        # The LD is from the same samples as z.
        "check_ld": False,
        "coverage": _native.DEFAULT_COVERAGE,
        "min_abs_r": _native.DEFAULT_MIN_ABS_R,
        "top": 1,
        "details": False,
        "tolerance": _PIP_TOLERANCE,
        "seed": 0,
        "threads": threads,
        "backend": resolve_backend(None),
    }
    configurations, _ = _native.finemap(locus, priors, request, None)["configurations"]
    return list(configurations["members"].tolist())
