//! Estimates of a search's cost, for progress reports and for the limit on run time.

use super::Cohort;
use crate::Result;
use crate::error::{ScanError, Workload};
use crate::scores::count_genotype_rows;

/// A search is rejected if its estimated time on one fast core exceeds this.
const MAX_CORE_YEARS: f64 = 1.0;
const SECONDS_PER_YEAR: f64 = 365.25 * 86_400.0;
/// The times to bound one table row and to count one sample, measured with AVX-512.
const SECONDS_PER_ROW: f64 = 0.2e-9;
const SECONDS_PER_SAMPLE: f64 = 0.7e-12;

/// Estimates the cost of one model of `order` relative to other orders, in units of progress.
pub(super) fn estimate_relative_cost(order: usize) -> u64 {
    count_genotype_rows(order - 1) as u64
}

/// Estimates the time for one model. `table_count` is the number of times that the rows of one
/// part are bounded.
pub(super) fn estimate_model_seconds(order: usize, table_count: usize, cohort: &Cohort) -> f64 {
    let row_count = (table_count * count_genotype_rows(order)) as f64;
    let sample_count = f64::from(cohort.strata().sample_count());
    let counting_factor = if cohort.is_quantitative() { 2.5 } else { 1.0 };
    SECONDS_PER_ROW * row_count + SECONDS_PER_SAMPLE * counting_factor * sample_count
}

/// Fails if `seconds`, the estimated time of `workload` on one core, exceeds the limit.
pub(crate) fn check_run_time(seconds: f64, workload: Workload) -> Result<()> {
    let core_years = seconds / SECONDS_PER_YEAR;
    if core_years > MAX_CORE_YEARS {
        return Err(ScanError::RunTimeTooLong {
            workload,
            core_years,
            max_core_years: MAX_CORE_YEARS,
        }
        .into());
    }
    Ok(())
}
