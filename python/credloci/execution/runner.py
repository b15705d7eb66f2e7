"""The loop that runs a job or one shard of it, locally or on a cluster, with checkpoints."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from credloci._utils.logging import log_notes
from credloci._utils.progress import ProgressCallback, progress_bar
from credloci.data.dataset import Dataset
from credloci.errors import InputError
from credloci.execution.checkpoint import Checkpoint
from credloci.execution.dask import ClusterDispatcher, open_cluster
from credloci.execution.job import Job
from credloci.execution.options import ExecutionOptions
from credloci.execution.units import Shard, Units
from credloci.output.headers import Header


def run_job[ResultT](
    job: Job[ResultT], data: Dataset, build_header: Callable[[], Header], options: ExecutionOptions
) -> ResultT:
    """Run the units of `options.shard`, or all units, and return their merged result.

    `build_header` hashes the data, so it is called only if there is a checkpoint.
    """
    native_job = job.prepare(data.packed_genotypes)
    job_unit_count = native_job.unit_count
    # Running no units gives the identity element of `job.merge`.
    _, result = job.run_time_slice(native_job, [], 0, [], None)
    shard = options.shard or Shard(1, 1)
    shard_units = shard.assign_units(job_unit_count, job.count_rounds(shard.shards))
    remaining_units = shard_units

    checkpoint = None
    if options.checkpoint is not None:
        checkpoint = Checkpoint.from_job(
            options.checkpoint, job, build_header(), options.shard, job_unit_count
        )
        remaining_units, result = _resume_or_create(checkpoint, shard_units, result)
    if not remaining_units:
        return result

    run_unit_count = len(remaining_units)
    checkpoint_interval = math.inf if checkpoint is None else options.checkpoint_every
    with ExitStack() as stack:
        on_progress = stack.enter_context(progress_bar(job.label, options.progress))
        dispatcher = None
        if options.client is not None:
            cluster = stack.enter_context(open_cluster(options.client))
            dispatcher = stack.enter_context(ClusterDispatcher(cluster, job, data, run_unit_count))
            # Each worker builds its own, so free this one's memory.
            native_job = None

        next_checkpoint_time = time.monotonic() + checkpoint_interval
        while remaining_units:
            cutoffs = job.get_cutoffs(result)
            completed_count = run_unit_count - len(remaining_units)
            if dispatcher is None:
                on_slice_progress = on_progress and partial(
                    _report_slice_progress,
                    on_progress,
                    completed_count,
                    run_unit_count,
                    job_unit_count,
                )
                slice_unit_count, slice_result = job.run_time_slice(
                    native_job,
                    remaining_units.ranges,
                    checkpoint_interval,
                    cutoffs,
                    on_slice_progress,
                )
                completed_slices = [(remaining_units.take_first(slice_unit_count), slice_result)]
            else:
                completed_slices = dispatcher.dispatch_and_poll(
                    remaining_units, checkpoint_interval, cutoffs
                )
                if on_progress:
                    on_progress(completed_count, run_unit_count)

            for slice_units, slice_result in completed_slices:
                remaining_units -= slice_units
                result = job.merge(result, slice_result)
            is_checkpoint_due = time.monotonic() >= next_checkpoint_time
            if checkpoint and is_checkpoint_due and completed_slices and remaining_units:
                checkpoint.write(shard_units - remaining_units, result)
                next_checkpoint_time = time.monotonic() + checkpoint_interval

    if checkpoint is not None:
        try:
            checkpoint.write(shard_units, result)
        except InputError as error:
            log_notes([f"the search finished, but its final checkpoint was not written: {error}"])
    return result


def _resume_or_create[ResultT](
    checkpoint: Checkpoint[ResultT], shard_units: Units, empty_result: ResultT
) -> tuple[Units, ResultT]:
    """Return the units that remain to be run, and the result of the others."""
    stored_state = checkpoint.read()
    if stored_state is None:
        # An unwritable directory then fails before any work is done.
        checkpoint.write(Units(), empty_result)
        return shard_units, empty_result
    completed_units, result = stored_state
    remaining_units = shard_units - completed_units
    completed_count = len(shard_units) - len(remaining_units)
    completed_percent = 100 * completed_count // max(len(shard_units), 1)
    log_notes([f"resumed from {checkpoint.path}, with {completed_percent}% done"])
    return remaining_units, result


def _report_slice_progress(
    on_progress: ProgressCallback,
    completed_count: int,
    run_unit_count: int,
    job_unit_count: int,
    slice_work: int,
    job_work: int,
) -> None:
    """Convert the core's progress, `slice_work` of `job_work`, to units of this run."""
    slice_unit_count = job_unit_count * slice_work // max(job_work, 1)
    on_progress(min(completed_count + slice_unit_count, run_unit_count), run_unit_count)
