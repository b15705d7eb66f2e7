//! Time-limited execution of a job's units.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::Result;
use crate::error::ScanError;

/// Units that run in order until a time limit, so the completed ones are always the first.
/// At least one unit runs, and a unit that has started is completed.
#[derive(Clone, Debug)]
pub struct TimeSlice {
    /// Ranges of unit numbers.
    pub units: Vec<Range<u64>>,
    /// The time after which no further unit starts.
    pub time_limit: Duration,
}

impl TimeSlice {
    /// Checks the ranges against the job's `unit_count`, and starts the timer.
    pub(super) fn start_budget(&self, unit_count: u64) -> Result<TimeBudget> {
        for &Range { start, end } in &self.units {
            if start > end || end > unit_count {
                return Err(ScanError::InvalidUnitRange { start, end, unit_count }.into());
            }
        }
        Ok(TimeBudget { deadline: Instant::now().checked_add(self.time_limit), reserved_count: 0 })
    }
}

/// The deadline of a running time slice, and the number of units that it has started.
pub(super) struct TimeBudget {
    deadline: Option<Instant>,
    pub reserved_count: u64,
}

impl TimeBudget {
    /// Adds `unit_count` to `reserved_count` and returns true, if `deadline` has not passed or no
    /// unit has been reserved yet.
    pub fn try_reserve_units(&mut self, unit_count: u64) -> bool {
        let has_time = self.reserved_count == 0
            || self.deadline.is_none_or(|deadline| Instant::now() < deadline);
        if has_time {
            self.reserved_count += unit_count;
        }
        has_time
    }
}
