# The extension module that python/native builds. Each TypedDict mirrors the struct of its name.

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Literal, Self, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "DEFAULT_COVERAGE",
    "DEFAULT_MAX_CAUSAL",
    "DEFAULT_MIN_ABS_R",
    "DEFAULT_TOP_CONFIGURATIONS",
    "MAX_CAUSAL",
    "MAX_ORDER",
    "MAX_SCREENING_SNPS",
    "MAX_VARIANTS",
    "MISSING_TOKENS",
    "PREVIEW_ROW_COUNT",
    "PRODUCT_WEIGHT",
    "SEPARATORS",
    "VERSION",
    "Cohort",
    "Column",
    "Genotypes",
    "Packer",
    "Penetrance",
    "Permutations",
    "Region",
    "RelationshipPanel",
    "Scan",
    "SnpCaller",
    "TextTable",
    "beam_search",
    "compute_correlations",
    "compute_gains",
    "compute_hardy_weinberg_p",
    "compute_interaction_statistics",
    "compute_log_bayes_factor",
    "compute_risks",
    "compute_subset_posteriors",
    "compute_test_p_values",
    "convert_log_p_to_z",
    "count_table",
    "encode_dosages",
    "estimate_product_effects",
    "finemap",
    "finemap_interactions",
    "fit_null_logistic",
    "list_backends",
    "list_criteria",
    "mdr",
    "merge_results",
    "normalise_chromosome",
    "parse_chromosome_name",
    "parse_id_coordinates",
    "prune_snps",
    "rank_interactions",
    "read_bed",
    "read_ped",
    "read_text",
    "read_tped",
    "resolve_thread_count",
    "run_study",
    "scan",
    "score_model",
    "simulate",
    "test_interactions",
    "validate_finemap_settings",
    "validate_scan",
]

DEFAULT_COVERAGE: float
DEFAULT_MAX_CAUSAL: int
DEFAULT_MIN_ABS_R: float
DEFAULT_TOP_CONFIGURATIONS: int
MAX_CAUSAL: int
MAX_ORDER: int
MAX_SCREENING_SNPS: int
MAX_VARIANTS: int
PREVIEW_ROW_COUNT: int
PRODUCT_WEIGHT: float
MISSING_TOKENS: list[str]
SEPARATORS: str
VERSION: str

@final
class Genotypes:
    def __new__(cls, samples: int, snps: int, bytes: bytes) -> Self: ...
    def __getnewargs__(self) -> tuple[int, int, bytes]: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    def unpack(self, snps: Sequence[int], out: NDArray[np.int8]) -> None: ...
    def select(self, samples: NDArray[np.uintp], snps: NDArray[np.uintp]) -> Genotypes: ...
    def counts(self, samples: NDArray[np.uintp]) -> NDArray[np.uint32]: ...
    def sum_by_genotype(
        self,
        snps: NDArray[np.uintp],
        values: NDArray[np.int32],
        is_included: NDArray[np.bool_],
        threads: int | None,
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
    def to_bed(self, start: int, end: int) -> bytes: ...

@final
class Packer:
    def __new__(cls, columns: int, is_snp_major: bool) -> Self: ...
    def push(self, block: NDArray[np.int8]) -> tuple[int, int] | None: ...
    def finish(self) -> Genotypes: ...

@final
class Column:
    def __new__(cls, cells: Sequence[str]) -> Self: ...
    def __len__(self) -> int: ...
    def to_list(self) -> list[str]: ...
    def find(self, text: str) -> list[int]: ...
    def take(self, rows: NDArray[np.intp]) -> Column: ...
    def extract_vcf_field(self, format: Column, key: str) -> Column: ...
    def numbers(self) -> tuple[NDArray[np.float64], list[int]]: ...

@final
class Region:
    def __new__(cls, texts: Sequence[str]) -> Self: ...
    def __getnewargs__(self) -> tuple[list[str]]: ...
    @property
    def span(self) -> tuple[int, int]: ...
    @property
    def intervals(self) -> list[tuple[str, int, int]]: ...
    def get_chromosome_intervals(self, name: str) -> list[tuple[int, int]]: ...
    def contains(self, chromosome: str, position: int) -> bool: ...
    def find_variant_ids(self, variant_ids: Sequence[str | None]) -> list[int]: ...

@type_check_only
class GenotypeTableDict(TypedDict):
    genotypes: Genotypes
    coding: Literal["counts", "letters", "cross", "nucleotides"]
    alleles: tuple[Column, Column] | None
    has_third_allele: NDArray[np.bool_]
    has_dosages: NDArray[np.bool_]
    uncertain: NDArray[np.uint32]
    half_calls: NDArray[np.uint32]
    columns: list[Column | None]
    attribute_rows: list[tuple[int, str, Column]]
    row_lines: NDArray[np.uint64]

@type_check_only
class CodeMatrixDict(TypedDict):
    leading_columns: list[Column]
    row_lines: NDArray[np.uint64]
    codes: list[str]
    code_indices: NDArray[np.uint8]
    text_rows: list[Column]

@final
class SnpCaller:
    def __new__(cls, samples: int, hard_call_threshold: float, previews: list[Column]) -> Self: ...
    @property
    def has_letter_coding(self) -> bool: ...
    def push_dosages(self, dosages: NDArray[np.float32]) -> int | None: ...
    def push_cells(self, column: Column) -> int | None: ...
    def describe_invalid_cell(self, column: Column, cell: str) -> str | None: ...
    def finish(self) -> GenotypeTableDict: ...

# Either (region, chromosome column, position column), or (ID column, region for IDs that hold
# coordinates, IDs to keep).
type _RowFilter = tuple[Region, int, int] | tuple[int, Region | None, set[str]]

@final
class TextTable:
    def __new__(
        cls, path: PathLike[str], plink_column_counts: Sequence[int] | None = None
    ) -> Self: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def chromosomes(self) -> set[str]: ...
    @property
    def is_regular_file(self) -> bool: ...
    def preview(self, column: int) -> list[str]: ...
    def preview_row(self, row_index: int) -> list[str]: ...
    def is_attribute_column(self, column_index: int) -> bool: ...
    def read_columns(self) -> list[Column]: ...
    def select(
        self, columns: list[int], rows: _RowFilter | None, max_row_count: int | None = None
    ) -> tuple[list[Column], NDArray[np.uintp], int]: ...
    def read_matrix(self) -> tuple[NDArray[np.float64], list[str] | None, list[str] | None]: ...
    def read_samples(
        self, attributes: list[bool], hard_call_threshold: float
    ) -> GenotypeTableDict: ...
    def read_snps(
        self,
        leading_and_name: tuple[int, int],
        is_attribute: Callable[[str], bool],
        hard_call_threshold: float,
    ) -> GenotypeTableDict: ...
    def read_codes(
        self,
        leading_column_count: int,
        skipped_row_count: int = 0,
        key_column_index: int | None = None,
    ) -> CodeMatrixDict: ...
    def read_dosages(self, rows: list[int], columns: list[int]) -> NDArray[np.uint16]: ...

@final
class Cohort:
    def __new__(
        cls,
        phenotype: NDArray[np.int8] | NDArray[np.float64],
        given: tuple[NDArray[np.int64], float] | None,
        score: str,
        alpha: float,
    ) -> Self: ...
    def with_anchor(self, values: NDArray[np.int64], levels: int) -> Cohort: ...
    @property
    def is_logarithmic(self) -> bool: ...
    @property
    def is_bayesian(self) -> bool: ...
    @property
    def class_totals(self) -> tuple[int, int]: ...
    @property
    def strata(self) -> NDArray[np.int64]: ...
    @property
    def representatives(self) -> list[int]: ...

@type_check_only
class SearchRequest(TypedDict):
    snps: Sequence[int]
    partners: Sequence[int] | None
    orders: Sequence[int]
    top: int | None
    threshold: float | None
    threads: int | None
    backend: str

@type_check_only
class Hits(TypedDict):
    # The SNP indices of all models, concatenated. The other arrays have a value for each model.
    snps: NDArray[np.uint32]
    n: NDArray[np.uint32]
    score: NDArray[np.float64]
    gain: NDArray[np.float64]

@type_check_only
class InteractionHits(TypedDict):
    snps: NDArray[np.uint32]
    interaction_score: NDArray[np.float64]

@type_check_only
class OrderResult(TypedDict):
    order: int
    searched: int
    unscored: int
    by_score: Hits
    by_gain: Hits
    by_interaction: InteractionHits

@type_check_only
class InteractionRequest(TypedDict):
    inflation: float
    adjusted_residuals: NDArray[np.float64] | None

@type_check_only
class RankingRequest(TypedDict):
    by_score: bool
    by_gain: bool
    interaction: InteractionRequest | None

def validate_scan(genotypes: Genotypes, cohort: Cohort, request: SearchRequest) -> None: ...
def rank_interactions(
    genotypes: Genotypes,
    residuals: NDArray[np.float64],
    request: SearchRequest,
    on_progress: Callable[[int, int], None] | None,
) -> list[OrderResult]: ...
def compute_interaction_statistics(
    genotypes: Genotypes,
    residuals: NDArray[np.float64],
    pairs: Sequence[Sequence[int]],
    threads: int | None,
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]: ...
def compute_gains(
    genotypes: Genotypes,
    cohort: Cohort,
    snps: NDArray[np.uint32],
    order: int,
    threads: int | None,
) -> tuple[Hits, NDArray[np.bool_]]: ...

@final
class Scan:
    def __new__(
        cls, genotypes: Genotypes, cohort: Cohort, request: SearchRequest, rankings: RankingRequest
    ) -> Self: ...
    @property
    def unit_count(self) -> int: ...
    @property
    def thread_count(self) -> int: ...
    @property
    def memory_bytes(self) -> int: ...
    def run_time_slice(
        self,
        units: Sequence[tuple[int, int]],
        seconds: float,
        cutoffs: Sequence[tuple[float, float]],
        on_progress: Callable[[int, int], None] | None,
    ) -> tuple[int, list[OrderResult]]: ...

@type_check_only
class LatentModel(TypedDict):
    samples: NDArray[np.uintp]
    baseline: NDArray[np.float64]
    covariate_basis: list[NDArray[np.float64]]
    families: list[tuple[list[int], NDArray[np.float32]]]

@final
class Permutations:
    def __new__(
        cls,
        genotypes: Genotypes,
        cohort: Cohort,
        request: SearchRequest,
        permutations: int,
        seed: int,
        size_prior: bool,
        latent_model: LatentModel | None = None,
    ) -> Self: ...
    @property
    def unit_count(self) -> int: ...
    def run_time_slice(
        self,
        units: Sequence[tuple[int, int]],
        seconds: float,
        on_progress: Callable[[int, int], None] | None,
    ) -> tuple[int, NDArray[np.float64]]: ...

def merge_results(
    parts: list[list[OrderResult]], top: int | None, threshold: float | None
) -> list[OrderResult]: ...
def resolve_thread_count(requested: int | None) -> int: ...

@type_check_only
class CrossValidationResult(TypedDict):
    snps: list[int]
    consistency: int
    training: float
    test: float | None
    is_best: bool
    # Each fold's index, best model, training accuracy and test accuracy.
    winners: list[tuple[int, list[int], float, float | None]]

@final
class RelationshipPanel:
    def __new__(
        cls,
        genotypes: Genotypes,
        samples: NDArray[np.uintp],
        snps: NDArray[np.uintp],
        basis: NDArray[np.float32],
        backend: str | None = None,
    ) -> Self: ...
    def compute_matrices(
        self, samples: NDArray[np.uintp], threads: int | None
    ) -> NDArray[np.float32]: ...
    def find_pairs(
        self,
        screening_panel: RelationshipPanel,
        thresholds: tuple[float, float],
        max_pair_count: int,
        threads: int | None,
        on_progress: Callable[[int, int], None] | None,
    ) -> tuple[NDArray[np.uint32], NDArray[np.float32]] | None: ...

def prune_snps(genotypes: Genotypes) -> tuple[NDArray[np.uintp], NDArray[np.uint32]]: ...

@final
class Penetrance:
    def __new__(cls, table: Sequence[float], mafs: Sequence[float]) -> Self: ...
    def __getnewargs__(self) -> tuple[list[float], list[float]]: ...
    @staticmethod
    def pure(
        mafs: Sequence[float], heritability: float, prevalence: float | None, seed: int
    ) -> list[float]: ...
    @property
    def prevalence(self) -> float: ...
    @property
    def heritability(self) -> float: ...

@type_check_only
class Design(TypedDict):
    cases: int
    controls: int
    snps: int
    noise_maf: tuple[float, float]
    missing: float
    causal_snps: list[int] | None

@type_check_only
class Study(TypedDict):
    designs: list[Design]
    replicates: int
    criteria: list[str]
    max_order: int
    folds: int
    seed: int
    threads: int | None
    backend: str

@type_check_only
class Locus(TypedDict):
    names: list[str]
    z: NDArray[np.float64]
    ld: NDArray[np.float64] | NDArray[np.float32]
    # The index of each variant's row in `ld`.
    rows: list[int]
    n: float | None
    prior_variance: list[float] | None
    relative_sample_sizes: list[float] | None

@type_check_only
class Priors(TypedDict):
    max_causal: int
    n_causal: int | None
    prior_sizes: list[float] | None
    prior_weights: list[float] | None
    max_abs_r: float | None
    prior_configurations: list[tuple[list[int], float]] | None

@type_check_only
class FinemapRequest(TypedDict):
    method: str
    check_ld: bool
    coverage: float
    min_abs_r: float
    top: int
    details: bool
    tolerance: float | None
    seed: int
    threads: int | None
    backend: str

@type_check_only
class Sets(TypedDict):
    # The variant indices of all sets, concatenated.
    members: NDArray[np.uint32]
    sizes: NDArray[np.int64]

@type_check_only
class Details(TypedDict):
    log_evidence: float
    # For each top configuration, the mean and standard deviation of each member's effect.
    effects: list[list[tuple[float, float]]]
    # For each top configuration, the mean and variance of β' R β.
    explained: list[tuple[float, float]]
    # For each reported size, the log Bayes factor and the probabilities of each signal.
    signals: list[list[tuple[float, NDArray[np.float64]]]]

@type_check_only
class Fit(TypedDict):
    excluded: list[str | None]
    estimates: dict[str, NDArray[np.float64]]
    configurations: tuple[Sets, dict[str, NDArray[np.float64]]]
    credible_sets: tuple[Sets, dict[str, NDArray[np.float64]]]
    partners: list[int | None]
    diagnostics: dict[str, NDArray[np.float64]]
    # The posterior of 0, 1, 2 ... causal variants.
    sizes: list[float]
    # The sweep count and whether the sampler converged, or None after enumeration.
    sampled: tuple[int, bool] | None
    prior_variance: list[float]
    adjusted_z: bool
    # `ld_inflation` and `ld_noise`.
    noise: tuple[float, float]
    ld_repair: float
    details: Details | None

def finemap(
    locus: Locus,
    priors: Priors,
    request: FinemapRequest,
    on_progress: Callable[[int, int], None] | None,
) -> Fit: ...
def compute_log_bayes_factor(locus: Locus, variants: list[int]) -> float: ...
def read_text(path: PathLike[str]) -> str: ...
def validate_finemap_settings(
    priors: Priors, request: FinemapRequest, n: float | None, prior_variance: list[float] | None
) -> None: ...
def fit_null_logistic(
    values: NDArray[np.float64], covariates: NDArray[np.float64]
) -> NDArray[np.float64]: ...
def normalise_chromosome(name: str) -> str: ...
def parse_chromosome_name(label: str) -> str: ...
def parse_id_coordinates(name: str) -> tuple[str, int] | None: ...
def encode_dosages(dosages: NDArray[np.float32]) -> NDArray[np.uint16]: ...
def compute_correlations(
    source: Genotypes | NDArray[np.uint16],
    basis: NDArray[np.float64],
    scales: NDArray[np.float64] | None,
    residual_trait: NDArray[np.float64] | None,
    threads: int | None,
    on_progress: Callable[[int, int], None] | None,
) -> tuple[NDArray[np.float32], NDArray[np.float64], NDArray[np.float64]]: ...
def compute_hardy_weinberg_p(counts: NDArray[np.uint32]) -> NDArray[np.float64]: ...
def convert_log_p_to_z(log_p: NDArray[np.float64]) -> NDArray[np.float64]: ...
def list_backends() -> list[str]: ...
def read_bed(
    path: PathLike[str], shape: tuple[int, int], samples: NDArray[np.uintp], snps: NDArray[np.uintp]
) -> Genotypes: ...
def read_ped(path: PathLike[str], snps: int) -> GenotypeTableDict: ...
def read_tped(path: PathLike[str], samples: int) -> GenotypeTableDict: ...
def scan(
    genotypes: Genotypes,
    cohort: Cohort,
    request: SearchRequest,
    on_progress: Callable[[int, int], None] | None,
) -> list[OrderResult]: ...
def score_model(genotypes: Genotypes, cohort: Cohort, snps: Sequence[int]) -> float | None: ...
def list_criteria() -> list[str]: ...
def count_table(
    genotypes: Genotypes, cohort: Cohort, snps: Sequence[int]
) -> NDArray[np.uint32]: ...
def compute_risks(
    genotypes: Genotypes, cohort: Cohort, snps: Sequence[int]
) -> tuple[list[float], list[bool]]: ...
def beam_search(
    genotypes: Genotypes,
    cohort: Cohort,
    starts: Sequence[int],
    request: SearchRequest,
    on_progress: Callable[[int, int], None] | None,
) -> list[OrderResult]: ...
def mdr(
    genotypes: Genotypes,
    cohort: Cohort,
    folds_and_seed: tuple[int, int],
    request: SearchRequest,
    on_progress: Callable[[int, int], None] | None,
) -> tuple[list[CrossValidationResult], NDArray[np.int64]]: ...
def simulate(
    model: Penetrance, design: Design, seed: int
) -> tuple[Genotypes, NDArray[np.bool_], list[int]]: ...
def run_study(
    models: Sequence[Penetrance], request: Study, on_progress: Callable[[int, int], None] | None
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]: ...

# For each model: its posterior, that of the empty model, its best subset and its largest r².
def compute_subset_posteriors(
    genotypes: Genotypes,
    cohort: Cohort,
    models: list[list[int]],
    log_priors: list[float],
    threads: int | None,
    on_progress: Callable[[int, int], None] | None,
) -> list[tuple[float, float, list[int], float]]: ...

@type_check_only
class Regressors(TypedDict):
    is_logistic: bool
    is_association_test: bool
    values: NDArray[np.float64]
    covariates: NDArray[np.float64]

# For each model, flattened: the fields of `ModelTest`.
def test_interactions(
    genotypes: Genotypes,
    regressors: Regressors,
    models: list[list[int]],
    threads: int | None,
    on_progress: Callable[[int, int], None] | None,
) -> NDArray[np.float64]: ...

# For each model, flattened: the product term's coefficient and standard error.
def estimate_product_effects(
    genotypes: Genotypes, regressors: Regressors, models: list[list[int]], threads: int | None
) -> NDArray[np.float64]: ...

# From each test's statistic, robust statistic and residual degrees of freedom: the p-values of
# the table and of the product term, and their conservative combination.
def compute_test_p_values(
    product: tuple[float, float, float], table: tuple[float, float, float], df: int
) -> tuple[float, float, float]: ...

@type_check_only
class InteractionFinemapRequest(TypedDict):
    snps: list[int]
    min_r2: float
    coverage: float
    top: int
    threads: int | None

@type_check_only
class Side(TypedDict):
    snps: list[int]
    r2: list[float]
    pips: list[float]
    # The credible set, as indices into `snps`.
    members: list[int]
    coverage: float
    min_abs_r: float

@type_check_only
class Group(TypedDict):
    # Indices into the argument `models`.
    members: list[int]
    sides: list[Side]
    # The SNP indices, log Bayes factor and posterior of each top combination.
    combinations: list[tuple[list[int], float, float]]
    scored: int
    omitted_posterior: float

def finemap_interactions(
    genotypes: Genotypes,
    cohort: Cohort,
    models: list[list[int]],
    request: InteractionFinemapRequest,
    on_progress: Callable[[int, int], None] | None,
) -> list[Group]: ...
