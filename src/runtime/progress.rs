//! Progress reporting and cooperative cancellation.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

/// Shared state through which another thread reads a job's progress and cancels it.
#[derive(Debug, Default)]
pub struct JobMonitor {
    is_cancelled: AtomicBool,
    completed_work: AtomicU64,
    total_work: AtomicU64,
}

impl JobMonitor {
    /// Makes the job return [`Error::Cancelled`] at its next cancellation check.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// The completed work and the total work, in the job's units. Both are 0 until the job has
    /// computed its size.
    pub fn progress(&self) -> (u64, u64) {
        (self.completed_work.load(Relaxed), self.total_work.load(Relaxed))
    }

    #[inline]
    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn add_total_work(&self, work: u64) {
        self.total_work.fetch_add(work, Relaxed);
    }

    pub(crate) fn add_completed_work(&self, work: u64) {
        self.completed_work.fetch_add(work, Relaxed);
    }
}
