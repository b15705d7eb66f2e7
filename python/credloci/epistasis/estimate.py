"""Estimation of a scan's run time and memory, by timing a sample of its units."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from credloci._utils.logging import format_count, log_notes
from credloci.data.dataset import Dataset
from credloci.epistasis.jobs import ScanJob
from credloci.epistasis.options import AssessmentOptions, ScanOptions, validate_permutations
from credloci.epistasis.passes import plan_passes
from credloci.epistasis.permutation_job import PermutationJob
from credloci.epistasis.preparation import PreparedSearch, prepare_scan
from credloci.epistasis.search import Search
from credloci.errors import InputError
from credloci.execution.job import Cutoffs, Job
from credloci.execution.units import UnitRange, parse_shard
from credloci.output.display import DisplayMixin, DisplayTable

# The keywords of `scan` that have no effect on the estimate.
_IGNORED_KEYWORDS = ("progress", "checkpoint", "checkpoint_every", "client")

_WARM_UP_SECONDS = 0.4
_TRIAL_SECONDS = 1.5
# A stripe is a range of consecutive units. A scan that is large enough has at least this many.
_MIN_STRIPES = 256
_MAX_SAMPLED_STRIPES = 4096
# Stripes of this length amortise the cost of laying out their lanes.
_STRIPE_UNITS_PER_THREAD = 16

# Measured memory use of the interpreter with its libraries, and of the names that it holds.
_INTERPRETER_BYTES = 90e6
_BYTES_PER_SNP = 250
_BYTES_PER_SAMPLE = 170
# Memory use of a listed model during assessment.
_BYTES_PER_MODEL = 600


@dataclass(frozen=True, repr=False)
class Estimate(DisplayMixin):
    """The estimated cost of a scan on this machine.

    Attributes:
        combinations: The number of models of each order, in all shards together.
        units: The number of units of work in the scan.
        threads: The number of threads that the trial ran on.
        memory: The approximate peak, in bytes, for a process that holds nothing else.
        seconds: The approximate run time of the search and its permutations, or of one shard of
            them. It excludes reading the genotypes and assessing the models.
        permutations: The number of permutations that `seconds` includes.
        shards: The number of shards, or 1 without `shard`.
    """

    combinations: dict[int, int]
    units: int
    threads: int
    memory: int
    seconds: float
    permutations: int
    shards: int

    def describe(self) -> str:
        """Summarise the estimate.

        Returns:
            One line with the number of combinations, the run time and the memory.

        >>> import credloci as cl
        >>> cl.estimate_scan(cl.simulate().data).describe()  # doctest: +ELLIPSIS
        '5,050 combinations: about ... MB of memory'
        """
        workload = format_count(sum(self.combinations.values()), "combination")
        if self.permutations:
            workload += f" and {format_count(self.permutations, 'permutation')}"
        duration = _format_duration(self.seconds)
        if self.shards > 1:
            duration += f" for each of {self.shards:,} shards"
        return (
            f"{workload}: about {duration} on {format_count(self.threads, 'thread')}, "
            f"and {self.memory / 1e6:,.0f} MB of memory"
        )

    def _iter_display_tables(self, rows: int | None) -> Iterator[DisplayTable]:
        title = f"The search, in {format_count(self.units, 'unit')} of work"
        yield DisplayTable.from_rows(title, ["order", "combinations"], self.combinations.items())


@dataclass(frozen=True, kw_only=True)
class _ScanTrial:
    """Measurements of one pass of a scan."""

    model_counts: dict[int, int]
    unit_count: int
    thread_count: int
    native_bytes: int
    setup_seconds: float
    # Extrapolated to all units, without `setup_seconds`.
    run_seconds: float


def estimate_scan(data: Dataset, *settings: Any, permutations: int = 0, **named: Any) -> Estimate:
    """Run each pass of a scan for about two seconds, and extrapolate its run time and memory.

    The trial runs in this process and writes nothing, whatever `client` and `checkpoint` are.

    Args:
        data: As for `scan`.
        *settings: The other positional arguments of `scan`.
        permutations: The number of permutations that will be passed to `assess`.
        **named: The keyword arguments of `scan`.

    Returns:
        The size of the search, with its run time in seconds and its peak memory in bytes.

    Raises:
        InputError: `scan` has no such argument, or would reject its value.
        TooLargeError: The search or the number of permutations exceeds a size limit.

    >>> import credloci as cl
    >>> cl.estimate_scan(cl.example_cohort(), orders=[1]).combinations
    {1: 5000}
    """
    shard = named.pop("shard", None)
    options = _parse_scan_arguments(settings, named)
    permutations = validate_permutations(permutations)
    shard_count = 1 if shard is None else parse_shard(shard).shards
    prepared = prepare_scan(data, options)
    log_notes(prepared.notes)

    start_time = time.perf_counter()
    jobs = plan_passes(Search.from_prepared(prepared), prepared.cohort)
    null_model_seconds = time.perf_counter() - start_time
    trials = [_run_scan_trial(job, data) for job in jobs]
    trial = trials[0]
    setup_seconds = null_model_seconds + sum(trial.setup_seconds for trial in trials)
    run_seconds = sum(trial.run_seconds for trial in trials)
    top = options.resolved_top or 0
    if permutations:
        job = _build_permutation_job(prepared, permutations)
        run_seconds += _estimate_permutation_seconds(job, data, trial)
    return Estimate(
        combinations=trial.model_counts,
        units=sum(trial.unit_count for trial in trials),
        threads=trial.thread_count,
        memory=max(_estimate_peak_bytes(data, trial, top) for trial in trials),
        seconds=setup_seconds + run_seconds / shard_count,
        permutations=permutations,
        shards=shard_count,
    )


def check_permutations(data: Dataset, permutations: int, **settings: Any) -> None:
    """Check, before a long scan, that `assess` would accept this number of permutations of it.

    Args:
        data: As for `scan`.
        permutations: As for `assess`.
        **settings: The keyword arguments of `scan`.

    Raises:
        InputError: `permutations` is invalid or, unless it is 0, a setting is.
        TooLargeError: The permutations exceed a size limit.

    >>> import credloci as cl
    >>> check_permutations(cl.example_cohort(), 10**7)
    Traceback (most recent call last):
    credloci.errors.TooLargeError: 10000000 permutations are past the limit of 1000000
    """
    if permutations := validate_permutations(permutations):
        settings.pop("shard", None)
        prepared = prepare_scan(data, _parse_scan_arguments((), settings))
        _build_permutation_job(prepared, permutations).prepare(data.packed_genotypes)


def _build_permutation_job(prepared: PreparedSearch, permutation_count: int) -> PermutationJob:
    return PermutationJob(
        prepared.cohort.build_native,
        prepared.request,
        permutation_count=permutation_count,
        seed=AssessmentOptions.seed,
        size_prior=prepared.has_size_prior,
    )


def _parse_scan_arguments(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> ScanOptions:
    keywords = {name: value for name, value in keywords.items() if name not in _IGNORED_KEYWORDS}
    try:
        return ScanOptions.from_arguments(*arguments, **keywords)
    except TypeError as error:
        reason = str(error).removeprefix(f"{ScanOptions.from_arguments.__qualname__}() ")
        raise InputError(f"the arguments must be those of `scan`: {reason}") from None


def _run_scan_trial(job: ScanJob, data: Dataset) -> _ScanTrial:
    start_time = time.perf_counter()
    native_job = job.prepare(data.packed_genotypes)
    setup_seconds = time.perf_counter() - start_time
    stripes = _sample_stripes(native_job.unit_count, native_job.thread_count)
    # The warm-up also yields cutoffs, so that the trial prunes as the real scan would.
    _, order_results = job.run_time_slice(native_job, stripes[::-1], _WARM_UP_SECONDS, [], None)
    return _ScanTrial(
        run_seconds=_extrapolate_seconds(job, native_job, stripes, job.get_cutoffs(order_results)),
        setup_seconds=setup_seconds,
        model_counts={result["order"]: result["searched"] for result in order_results},
        unit_count=native_job.unit_count,
        thread_count=native_job.thread_count,
        native_bytes=native_job.memory_bytes,
    )


def _estimate_permutation_seconds(job: PermutationJob, data: Dataset, trial: _ScanTrial) -> float:
    # Preparing the job also checks the limits on permutations, so both branches need it.
    native_job = job.prepare(data.packed_genotypes)
    scan_seconds = trial.setup_seconds + trial.run_seconds
    # The first units of a slow permutation are a biased sample of it, so use the scan's time.
    if scan_seconds > _TRIAL_SECONDS / 4:
        return job.permutation_count * scan_seconds
    return _extrapolate_seconds(job, native_job, [(0, native_job.unit_count)], [])


def _estimate_peak_bytes(data: Dataset, trial: _ScanTrial, top: int) -> int:
    sample_count, snp_count = data.packed_genotypes.shape
    # Four genotypes are packed into a byte.
    dataset_bytes = (
        snp_count * (sample_count / 4 + _BYTES_PER_SNP) + sample_count * _BYTES_PER_SAMPLE
    )
    # Order 1 has one top list, and each higher order has two.
    listed_model_count = sum(
        min(order, 2) * min(model_count, top) for order, model_count in trial.model_counts.items()
    )
    model_bytes = listed_model_count * _BYTES_PER_MODEL
    return round(_INTERPRETER_BYTES + dataset_bytes + trial.native_bytes + model_bytes)


def _sample_stripes(unit_count: int, thread_count: int) -> list[UnitRange]:
    """Return ranges of units that are sampled uniformly from the scan, in random order."""
    length = min(max(unit_count // _MIN_STRIPES, 1), _STRIPE_UNITS_PER_THREAD * thread_count)
    starts = range(0, unit_count, length)
    sampled_starts = random.Random(0).sample(starts, min(len(starts), _MAX_SAMPLED_STRIPES))
    return [(start, min(start + length, unit_count)) for start in sampled_starts]


def _extrapolate_seconds(
    job: Job[Any], native_job: Any, unit_ranges: list[UnitRange], cutoffs: Cutoffs
) -> float:
    """Run `unit_ranges` for `_TRIAL_SECONDS`, and scale the elapsed time to all the job's units."""
    start_time = time.perf_counter()
    completed_count, _ = job.run_time_slice(native_job, unit_ranges, _TRIAL_SECONDS, cutoffs, None)
    return float((time.perf_counter() - start_time) * native_job.unit_count / completed_count)


def _format_duration(seconds: float) -> str:
    for unit, unit_seconds in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= 2 * unit_seconds:
            return f"{seconds / unit_seconds:,.1f} {unit}s"
    return format_count(max(round(seconds), 1), "second")
