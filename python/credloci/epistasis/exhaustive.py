"""The exhaustive scan of all SNP combinations."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

from credloci._utils.logging import log_notes
from credloci._utils.validation import Names
from credloci.data.dataset import Dataset
from credloci.epistasis.header import ShardState
from credloci.epistasis.interaction_columns import complete_interactions
from credloci.epistasis.migration import adopt_version_1_checkpoint
from credloci.epistasis.options import ScanOptions
from credloci.epistasis.passes import plan_passes, uses_null_model
from credloci.epistasis.preparation import prepare_scan
from credloci.epistasis.result import ScanResult
from credloci.epistasis.search import Search
from credloci.execution.options import ExecutionOptions
from credloci.execution.runner import run_job


def scan(
    data: Dataset,
    orders: int | Iterable[int] | None = ScanOptions.orders,
    score: str = ScanOptions.score,
    alpha: float = ScanOptions.alpha,
    top: int | None = ScanOptions.top,
    given: Names = ScanOptions.given,
    size_prior: bool = ScanOptions.size_prior,
    threads: int | None = ScanOptions.threads,
    *,
    snps: Names | None = ScanOptions.snps,
    between: tuple[Names, Names] | None = None,
    threshold: float | None = ScanOptions.threshold,
    covariates: Names | None = ScanOptions.covariates,
    quantitative: str | None = ScanOptions.quantitative,
    sex_chromosomes: bool = ScanOptions.sex_chromosomes,
    rank_by: str = ScanOptions.rank_by,
    kinship: Any = ScanOptions.kinship,
    loco: str | PathLike[str] | None = ScanOptions.loco,
    backend: str | None = ScanOptions.backend,
    progress: bool | None = ExecutionOptions.progress,
    checkpoint: str | PathLike[str] | None = ExecutionOptions.checkpoint,
    checkpoint_every: float = ExecutionOptions.checkpoint_every,
    shard: tuple[int, int] | str | None = ExecutionOptions.shard,
    client: Any = ExecutionOptions.client,
) -> ScanResult:
    """Score every combination of SNPs, and keep the best by score and by interaction.

    Args:
        data: Genotypes with a case-control phenotype or a quantitative trait.
        orders: The numbers of SNPs in a model, from 1 to 6. By default 1 and 2, or only 2 with
            `between`.
        score: One of `credloci.scores()`.
        alpha: The prior's equivalent sample size, for `bde` and `bdeu`.
        top: The number of models of each order to keep in each list. By default 100 or, with a
            `threshold`, all that reach it.
        given: SNPs or attributes to condition every model on, such as APOE status or study site.
            Their combinations of levels are the strata.
        size_prior: Whether `evidence` is penalised by the log of the number of models of its order.
            It has no effect under `mdr`, whose score is not on a log scale.
        threads: The number of threads. By default, one for every core that the process may use.
        snps: The names of the SNPs to search. By default, all.
        between: Two lists of SNP names. Only the pairs with one SNP from each are searched.
        threshold: The minimum score of a listed model, and the minimum `interaction_score` (or
            gain) of a listed interaction.
        covariates: Attributes or SNPs that a quantitative trait is regressed on, and that `assess`
            adjusts for. By default, those of the covariate file.
        quantitative: The scale on which to score a quantitative trait: "ranks" (rank-based inverse
            normal transformation) or "values". By default "ranks", because one outlier among the
            values can cause a false positive.
        sex_chromosomes: Whether to search X, Y and MT too. Sex is then added to `given`, if known.
        rank_by: What orders `interactions`: "interaction", the evidence of the interaction itself
            given the null model, or "gain", what a model's score adds to its best subset's.
        kinship: How relatives are modelled: "auto" detects them from the genotypes, and "none" or
            None takes the samples as unrelated. Or a kinship matrix: a file, a frame with sample
            IDs, or an array in the order of `data.samples`.
        loco: Leave-one-chromosome-out predictions of the trait: a .loco or _pred.list file from
            step 1 of REGENIE.
        backend: One of `credloci.backends()`. By default $CREDLOCI_BACKEND, or else the fastest.
        progress: Whether to show a progress bar. By default, only in a terminal or a notebook.
        checkpoint: A directory in which progress is saved. The same call resumes from it.
        checkpoint_every: The interval between two saves, in seconds.
        shard: The part of the scan to run, such as `(3, 16)` or "3/16", counted from 1. See
            `merge`.
        client: A Dask client, or a scheduler's address, whose workers run the search.

    Returns:
        The top models by score and the top interactions. With `shard`, a partial result for
        `merge`.

    Raises:
        InputError: An argument is invalid, the phenotype does not suit the score, the strata of
            `given` are too small, or the checkpoint is corrupt or belongs to another run.
        TooLargeError: The search, its lists or the number of strata exceed a size limit.
        CredlociError: The Dask cluster fails.

    >>> import credloci as cl
    >>> hits = cl.scan(cl.example_cohort(), orders=[1, 2], top=10)
    >>> hits.models["snps"][0].to_list(), hits.interactions["snps"][0].to_list()
    (['strong'], ['left', 'right'])
    """
    execution = ExecutionOptions.from_arguments(
        checkpoint=checkpoint,
        checkpoint_every=checkpoint_every,
        shard=shard,
        client=client,
        progress=progress,
    )
    options = ScanOptions.from_arguments(
        orders=orders,
        score=score,
        alpha=alpha,
        top=top,
        given=given,
        size_prior=size_prior,
        threads=threads,
        snps=snps,
        between=between,
        threshold=threshold,
        covariates=covariates,
        quantitative=quantitative,
        sex_chromosomes=sex_chromosomes,
        rank_by=rank_by,
        kinship=kinship,
        loco=loco,
        backend=backend,
    )
    data, options = adopt_version_1_checkpoint(data, options, execution)
    prepared = prepare_scan(data, options)
    notes = log_notes(prepared.notes)
    search = Search.from_prepared(prepared)
    score_job, *residual_jobs = plan_passes(search, prepared.cohort)
    if uses_null_model(search):
        notes += log_notes(note for note in search.null_model.notes if note not in notes)
    order_results = run_job(score_job, data, search.build_header, execution)
    for job in residual_jobs:
        residual_results = run_job(job, data, search.build_header, execution)
        order_results = score_job.merge(order_results, residual_results)
    model_counts = {result["order"]: result["searched"] for result in order_results}
    hits = ScanResult._from_native(
        order_results,
        search.with_model_counts(model_counts),
        notes,
        exhaustive=True,
        shard_state=None if execution.shard is None else ShardState(execution.shard),
    )
    if search.rank_by == "gain":
        return hits
    return complete_interactions(hits, order_results, prepared.cohort)
