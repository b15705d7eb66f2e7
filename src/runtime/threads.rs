//! Thread counts and thread pools.

use std::num::NonZero;
use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::InputError;
use crate::{Error, Result};

const MAX_THREADS: usize = 1024;
/// The variables in which SLURM, SGE, PBS and LSF give a job's core count, which they may not
/// enforce.
const CORE_COUNT_ENV_VARS: [&str; 6] = [
    "SLURM_CPUS_PER_TASK",
    "SLURM_CPUS_ON_NODE",
    "NSLOTS",
    "NCPUS",
    "PBS_NUM_PPN",
    "LSB_DJOB_NUMPROC",
];

/// Validates `requested_count` or, if it is `None`, returns the number of cores that this process
/// may use.
pub fn resolve_thread_count(requested_count: Option<usize>) -> Result<usize> {
    match requested_count {
        None => Ok(count_available_cores()),
        Some(thread_count @ 1..=MAX_THREADS) => Ok(thread_count),
        Some(thread_count) => Err(Error::Input(InputError::InvalidThreadCount {
            thread_count,
            max_thread_count: MAX_THREADS,
        })),
    }
}

fn count_available_cores() -> usize {
    // This respects the affinity mask and a container's CPU quota.
    let core_count = std::thread::available_parallelism().map_or(1, NonZero::get);
    let read_limit = |name| std::env::var(name).ok()?.trim().parse().ok();
    let limits = CORE_COUNT_ENV_VARS.into_iter().filter_map(read_limit).map(NonZero::get);
    limits.fold(core_count, usize::min)
}

/// Builds a pool for one call, because rayon's global pool deadlocks in a forked child.
pub(crate) fn build_pool(thread_count: usize) -> Result<ThreadPool> {
    ThreadPoolBuilder::new()
        .num_threads(thread_count)
        .build()
        .map_err(|cause| InputError::ThreadSpawnFailed { thread_count, cause }.into())
}

/// Builds a pool whose size is given by [`resolve_thread_count`].
pub(crate) fn build_requested_pool(requested_count: Option<usize>) -> Result<ThreadPool> {
    build_pool(resolve_thread_count(requested_count)?)
}

/// Calls `run_worker` once on each thread of a new pool. The workers share `items` as a queue,
/// which ends early if any worker fails.
pub(crate) fn run_workers<T>(
    thread_count: usize,
    items: impl Iterator<Item = T> + Send,
    run_worker: impl Fn(&mut dyn Iterator<Item = T>) -> Result<()> + Sync,
) -> Result<()> {
    let queue = Mutex::new(Some(items));
    let lock_queue = || queue.lock().expect("no thread panics while holding the lock");
    let results = build_pool(thread_count)?.broadcast(|_| {
        let mut items = std::iter::from_fn(|| lock_queue().as_mut()?.next());
        run_worker(&mut items).inspect_err(|_| *lock_queue() = None)
    });
    results.into_iter().collect()
}
