"""The record of a search that a result keeps, so that it can be assessed, stored and merged."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from credloci import _native
from credloci._utils.validation import resolve_backend
from credloci.data import fingerprint
from credloci.data.dataset import Dataset, require_dataset
from credloci.data.migration import select_digested_calls
from credloci.data.phenotype.quantitative import Trait, reinterpret_as_quantitative
from credloci.epistasis.cohort import Cohort
from credloci.epistasis.null_model.fitting import fit_null_model
from credloci.epistasis.null_model.inputs import NullModelInputs
from credloci.epistasis.null_model.model import NullModel
from credloci.epistasis.options import validate_kinship, validate_loco
from credloci.epistasis.preparation import PreparedSearch
from credloci.epistasis.validation import require_large_strata
from credloci.errors import InputError

# For posteriors, when the search's score is not a Bayes factor.
_FALLBACK_BAYESIAN_SCORE = "bde"


@dataclass(frozen=True, eq=False, kw_only=True)
class Search:
    """The resolved settings of a search, and its data set or that data set's fingerprint."""

    request: _native.SearchRequest
    given: list[str]
    score: str
    alpha: float
    trait: Trait
    sex_chromosomes: bool
    # Whether evidence is the score minus the log of the number of models of its order.
    size_prior: bool
    # "interaction" or "gain".
    rank_by: str
    null_inputs: NullModelInputs
    # The number of models of each order in the search space, whether or not they were scored.
    model_counts: dict[int, int]
    # None after loading or unpickling.
    data: Dataset | None
    # The fingerprint of the data set, if it is already known.
    _fingerprint: dict[str, str] | None = None
    # The cohort of the scores, if it is already built.
    _cohort: Cohort | None = None
    # The fitted null models, by their covariates. Copies of the same search share them.
    _null_models: dict[tuple[str, ...], NullModel] = field(default_factory=dict)

    @classmethod
    def from_prepared(cls, prepared: PreparedSearch) -> Self:
        """Return the record of `prepared`, with `model_counts` empty."""
        options = prepared.options
        return cls(
            request=prepared.request,
            given=prepared.given,
            score=options.score,
            alpha=options.alpha,
            trait=prepared.trait,
            sex_chromosomes=options.sex_chromosomes,
            size_prior=prepared.has_size_prior,
            rank_by=options.rank_by,
            null_inputs=NullModelInputs.from_options(prepared.data, options.kinship, options.loco),
            model_counts={},
            data=prepared.data,
            _cohort=prepared.cohort,
        )

    @classmethod
    def from_settings(
        cls,
        settings: dict[str, Any],
        data_fingerprint: dict[str, str],
        model_counts: dict[int, int],
    ) -> Self:
        """Restore a search from the stored output of `to_settings`."""
        partners = settings["partners"]
        return cls(
            request={
                "snps": _decode_ranges(settings["snps"]),
                "partners": None if partners is None else _decode_ranges(partners),
                "orders": settings["orders"],
                "top": settings["top"],
                "threshold": settings["threshold"],
                "threads": None,
                "backend": resolve_backend(None),
            },
            given=settings["given"],
            score=settings["score"],
            alpha=settings["alpha"],
            trait=Trait(settings["quantitative"], tuple(settings["covariates"])),
            sex_chromosomes=settings["sex_chromosomes"],
            size_prior=settings["size_prior"],
            rank_by=settings.get("rank_by", "gain"),
            null_inputs=NullModelInputs.from_settings(settings, data_fingerprint),
            model_counts=model_counts,
            data=None,
            _fingerprint=data_fingerprint,
        )

    def to_settings(self) -> dict[str, Any]:
        """Return, as JSON values, the settings that determine the result. The keys are stored."""
        request = self.request
        partners = request["partners"]
        has_null_settings = self.rank_by == "interaction" or not self.null_inputs.is_default
        return {
            "orders": sorted(set(request["orders"])),
            "score": str(self.score),
            "alpha": float(self.alpha),
            "top": request["top"],
            "threshold": request["threshold"],
            "given": self.given,
            "size_prior": self.size_prior,
            "quantitative": self.trait.scale,
            "covariates": list(self.trait.covariates),
            "sex_chromosomes": self.sex_chromosomes,
            "snps": _encode_ranges(request["snps"]),
            "partners": None if partners is None else _encode_ranges(partners),
            "rank_by": self.rank_by,
            **(self.null_inputs.to_settings() if has_null_settings else {}),
        }

    @property
    def score_covariates(self) -> tuple[str, ...]:
        """The covariates that the scores adjust for: none for a binary trait."""
        return self.trait.covariates if self.trait.scale else ()

    @cached_property
    def fingerprint(self) -> dict[str, str]:
        """Digests of the parts of the data set that the lists depend on. The keys are stored."""
        if self._fingerprint is not None:
            return self._fingerprint
        data = self.require_data()
        covariates = self.score_covariates if self.rank_by == "gain" else self.trait.covariates
        return fingerprint.digest_genotypes(data) | {
            "the phenotype": fingerprint.compute_digest(data.phenotype_column.numbers),
            "the values of `given`": fingerprint.digest_attributes(data, self.given),
            "the covariates": fingerprint.digest_covariates(data, covariates),
            **self.null_inputs.digests,
        }

    @property
    def null_model(self) -> NullModel:
        """The null model with the search's own covariates. It is fitted once."""
        return self.fit_null_model(self.trait.covariates)

    def fit_null_model(self, covariates: Sequence[str]) -> NullModel:
        """Return the null model with these covariates, which is fitted on the first call."""
        key = tuple(covariates)
        if key not in self._null_models:
            self._null_models[key] = fit_null_model(
                self.require_data(),
                self._cohort or self.build_cohort(),
                self.trait,
                covariates=key,
                inputs=self.null_inputs,
                request=self.request,
            )
        return self._null_models[key]

    def build_header(self) -> dict[str, Any]:
        """Return the `data` and `settings` keys that identify this search in a checkpoint."""
        return {"data": self.fingerprint, "settings": self.to_settings()}

    def with_model_counts(self, model_counts: dict[int, int]) -> Self:
        # Hashing the genotypes is slow, so the copy inherits the cached fingerprint, if any.
        cached_fingerprint = self.__dict__.get("fingerprint")
        return replace(self, model_counts=model_counts, _fingerprint=cached_fingerprint)

    def with_data(self, data: Dataset) -> Self:
        """Return a copy that holds `data`, which must match the fingerprint."""
        require_dataset(data)
        data = select_digested_calls(data, self.fingerprint)
        search = replace(self, data=data, _fingerprint=None, _cohort=None, _null_models={})
        mismatch = fingerprint.describe_differences(
            {"data": self.fingerprint, "settings": {}}, {"data": search.fingerprint, "settings": {}}
        )
        if mismatch:
            raise InputError(f"`data` is not the data set that was scanned: {mismatch}")
        return search

    def with_null_options(self, kinship: object, loco: object) -> Self:
        """Return a search with these options of `assess`. None keeps the search's own."""
        if kinship is None and loco is None:
            return self
        inputs = self.null_inputs
        if kinship is not None:
            inputs = inputs.with_kinship(validate_kinship(kinship))
        if loco is not None:
            inputs = inputs.with_loco(self.require_data(), validate_loco(loco))
        return replace(self, null_inputs=inputs, _fingerprint=None, _null_models={})

    def __getstate__(self) -> dict[str, Any]:
        """Omit all individual-level data from a pickled result."""
        return self.__dict__ | {
            "data": None,
            "null_inputs": self.null_inputs.without_data(),
            "_fingerprint": self.fingerprint,
            "_cohort": None,
            "_null_models": {},
        }

    def require_data(self) -> Dataset:
        """Return the data set, with its phenotype interpreted as the search did."""
        if self.data is None:
            raise InputError(
                "a result that was saved or pickled holds no genotypes; pass the data set that "
                "was scanned as `data`, to read_scan or assess"
            )
        require_dataset(self.data)
        return reinterpret_as_quantitative(self.data, self.trait.scale)

    def build_cohort(self) -> Cohort:
        data = self.require_data()
        return Cohort.from_dataset(data, self.given, self.score, self.alpha, self.trait)

    def ensure_bayesian_cohort(self, scan_cohort: Cohort) -> Cohort:
        """Return `scan_cohort` if its score is a Bayes factor, or else a cohort under `bde`."""
        if scan_cohort.native.is_bayesian:
            return scan_cohort
        data = self.require_data()
        cohort = Cohort.from_dataset(data, self.given, _FALLBACK_BAYESIAN_SCORE, self.alpha)
        require_large_strata(cohort, self.request)
        return cohort


def _encode_ranges(indices: Sequence[int]) -> list[list[int]]:
    """Return the runs of consecutive ascending `indices` as half-open [start, end] pairs."""
    if isinstance(indices, range):
        return [[indices.start, indices.stop]]
    array = np.array(indices, np.int64)
    starts = array[np.diff(array, prepend=-2) != 1]
    ends = array[np.diff(array, append=-2) != 1] + 1
    return list(np.c_[starts, ends].tolist())


def _decode_ranges(ranges: list[list[int]]) -> Sequence[int]:
    if len(ranges) == 1:
        return range(*ranges[0])
    return [index for start, end in ranges for index in range(start, end)]
