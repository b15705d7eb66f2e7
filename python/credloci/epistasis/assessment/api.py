"""`assess`: permutation p-values, interaction tests, posteriors and verdicts for a scan."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from credloci import _native
from credloci._utils.frames import concat_frames_diagonally
from credloci._utils.logging import format_truncated_list, log_notes
from credloci._utils.validation import Names, resolve_backend, validate_threads
from credloci.data.dataset import Dataset
from credloci.data.fingerprint import digest_covariates
from credloci.data.variant_sets import VariantSets
from credloci.epistasis.assessment.assessor import ModelAssessor
from credloci.epistasis.assessment.columns import add_assessment_columns
from credloci.epistasis.assessment.interaction import InteractionTest
from credloci.epistasis.assessment.latent_model import build_latent_model
from credloci.epistasis.assessment.multiplicity import Multiplicity, drop_multiplicity_notes
from credloci.epistasis.header import ShardState
from credloci.epistasis.options import AssessmentOptions
from credloci.epistasis.permutation_job import PermutationJob
from credloci.epistasis.result import ScanResult, require_merged, require_scan_result
from credloci.execution.options import ExecutionOptions
from credloci.execution.runner import run_job


def assess(
    hits: ScanResult,
    permutations: int = AssessmentOptions.permutations,
    seed: int = AssessmentOptions.seed,
    *,
    covariates: Names | None = AssessmentOptions.covariates,
    kinship: Any = None,
    loco: str | PathLike[str] | bool | None = None,
    min_distance: float | None = AssessmentOptions.min_distance,
    max_r2: float = AssessmentOptions.max_r2,
    data: Dataset | None = None,
    threads: int | None = None,
    backend: str | None = None,
    progress: bool | None = ExecutionOptions.progress,
    checkpoint: str | PathLike[str] | None = ExecutionOptions.checkpoint,
    checkpoint_every: float = ExecutionOptions.checkpoint_every,
    client: Any = ExecutionOptions.client,
) -> ScanResult:
    """Test a scan's models for association and interaction, and give each one a verdict.

    A shard runs only its part of the permutations. `merge` then computes `p_fwer` and the final
    verdicts.

    Args:
        hits: The result of `scan` or `beam_search`.
        permutations: The number of times to repeat the whole search with the trait permuted. A
            permutation keeps the trait's dependence on the strata of `given`, the covariates and
            the LOCO predictions, and its correlation among relatives. With 0, or after a beam
            search, `p_fwer` is null.
        seed: The seed of the permutations, and of the resampling behind `p_interaction`.
        covariates: Attributes or SNPs that the tests adjust for. By default, the scan's.
        kinship: As for `scan`, for the tests. By default, the scan's; "none" or False ignores
            relatives. A result that was saved or pickled needs its matrix again.
        loco: Likewise, the predictions for the tests. False removes the scan's.
        min_distance: A model with two SNPs that are closer than this gets the verdict "close SNPs"
            instead of "interaction". By default 1,000,000 base pairs, or with a map in cM, 1 cM.
        max_r2: So does a model with two SNPs whose r² is above this.
        data: The data set that was scanned, if `hits` has been saved or pickled since.
        threads: The number of threads. By default, the scan's.
        backend: As for `scan`, for the permutations.
        progress: As for `scan`.
        checkpoint: As for `scan`, for the permutations.
        checkpoint_every: As for `scan`.
        client: As for `scan`, for the permutations.

    Returns:
        A copy of `hits` with these columns added to both frames: `p_fwer` (the permutation p-value
        that controls the family-wise error rate), `p_interaction_raw`, `p_interaction` (adjusted
        for the whole search: by resampling if the SNPs are strongly linked, and otherwise by
        Bonferroni's bound), `df`, `beta`, `se`, `posterior`, `best_subset`, `distance` (in the unit
        of the positions), `r2`, `verdict` and `explanation`. docs/assess.md defines them.

    Raises:
        InputError: An argument is invalid, the genotypes are absent or not those that were
            scanned, a covariate is unusable, too few samples have all the covariates, or the
            checkpoint is corrupt or belongs to another run.
        TooLargeError: The permutations exceed a size limit.
        CredlociError: The Dask cluster fails.

    >>> import credloci as cl
    >>> data = cl.example_cohort()
    >>> hits = cl.assess(cl.scan(data, snps=["strong", "left", "right", "snp1"]), permutations=19)
    >>> hits.interactions.select("snps", "p_fwer", "verdict").row(0)
    (['left', 'right'], 0.05, 'interaction')
    >>> hits.models["verdict"].head(2).to_list()
    ['main effect', 'passengers']
    """
    # An earlier assessment is replaced, so `data` need not match its covariates.
    hits = replace(require_scan_result(hits), _assessment=None)
    hits = require_scan_result(hits, data)
    execution = ExecutionOptions.from_arguments(
        checkpoint=checkpoint,
        checkpoint_every=checkpoint_every,
        shard=hits.shard,
        client=client,
        progress=progress,
    )
    options = AssessmentOptions.from_arguments(
        permutations=permutations,
        seed=seed,
        covariates=covariates,
        min_distance=min_distance,
        max_r2=max_r2,
    )
    scan_search = hits._search
    search = scan_search.with_null_options(kinship, loco)
    hits = replace(hits, _search=search)
    null_settings = search.null_inputs.describe_changes(scan_search.null_inputs)
    data = search.require_data()
    threads = validate_threads(threads) or search.request["threads"]
    covariates = search.trait.covariates if options.covariates is None else options.covariates
    scan_cohort = search.build_cohort()
    score_variables = [*search.given, *search.score_covariates]
    test = InteractionTest.from_search(
        search,
        search.ensure_bayesian_cohort(scan_cohort),
        covariates=covariates,
        threads=threads,
        progress=progress,
    )

    notes = []
    if covariates:
        notes.append(f"the tests adjust for {format_truncated_list(covariates, 30)}")
    notes += test.notes
    if options.permutations and not hits.exhaustive:
        notes.append("a beam search is not permuted, so `p_fwer` is null")
        options = replace(options, permutations=0)
    new_notes = log_notes(note for note in notes if note not in hits.notes)
    multiplicity = Multiplicity.from_scan(hits, test.null_model.samples, options.seed, progress)
    new_notes += log_notes(multiplicity.describe())

    covariate_digest = digest_covariates(data, covariates)
    permutation_maxima = np.zeros(0)
    permutation_settings: dict[str, object] = {}
    if options.permutations:
        request: _native.SearchRequest = {
            **search.request,
            "threads": threads,
            "backend": resolve_backend(backend),
        }
        job = PermutationJob(
            scan_cohort.build_native,
            request,
            permutation_count=options.permutations,
            seed=options.seed,
            size_prior=search.size_prior,
            latent_model=build_latent_model(
                test.null_model, scan_cohort.trait_values, score_variables
            ),
            covariate_digest=covariate_digest,
        )
        permutation_settings = job.get_version_2_settings()
        permutation_maxima = run_job(job, search.data or data, search.build_header, execution)

    shard_state = None
    if hits._shard_state is not None:
        shard_state = ShardState(hits._shard_state.shard, permutation_maxima)
    return replace(
        _assess_lists(ModelAssessor(hits, test, permutation_maxima, multiplicity, options)),
        notes=drop_multiplicity_notes(hits.notes) + new_notes,
        _search=scan_search if null_settings else search,
        _shard_state=shard_state,
        _covariate_digest=covariate_digest,
        # These keys are stored.
        _assessment={
            "permutations": options.permutations,
            "seed": options.seed,
            "covariates of the tests": covariates,
            "min_distance": options.resolve_min_distance(hits._sites.is_in_centimorgans),
            "max_r2": options.max_r2,
            **null_settings,
            **permutation_settings,
            **multiplicity.to_settings(),
        },
    )


def ensure_assessed(hits: ScanResult) -> ScanResult:
    """Return `hits` if it is assessed, or else its assessment with no permutations."""
    return hits if require_merged(hits).is_assessed else assess(hits, permutations=0)


def _assess_lists(assessor: ModelAssessor) -> ScanResult:
    """Add the assessor's columns to both lists. A model that is in both is assessed once."""
    hits = assessor.hits
    table = concat_frames_diagonally(hits._get_top_lists())
    models = VariantSets.from_names(table["snps"], hits._sites.names)
    first_indices, inverse_indices = models.find_unique()
    evidence = table["evidence"].to_numpy()
    columns = assessor.compute_columns(models[first_indices], evidence[first_indices])
    return add_assessment_columns(hits, columns, inverse_indices)
