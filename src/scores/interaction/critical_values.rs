//! The statistics that a model needs to reach a cutoff on its interaction score.

use itertools::Itertools;

use super::{PRODUCT_WEIGHT, Split};
use crate::stats::chi_squared::bound_critical_value;

/// Lowers the cutoff, to cover the rounding of scores.
const CUTOFF_MARGIN: f64 = 1e-6;

/// Lower bounds on the statistics whose score reaches `cutoff`.
pub(crate) struct CriticalValues {
    pub cutoff: f64,
    pub product: f64,
    /// The degrees of freedom that a table can have, each with its critical value.
    table: Vec<(usize, f64)>,
}

impl CriticalValues {
    pub fn new(cutoff: f64, splits: &[Split]) -> Self {
        let compute_value =
            |weight: f64, df| bound_critical_value(libm::log(weight) - cutoff + CUTOFF_MARGIN, df);
        let possible_dfs = match splits {
            // Empty cells lower the degrees of freedom of a pair.
            [split] => (1..=split.count_degrees_of_freedom()).collect_vec(),
            _ => splits.iter().map(Split::count_degrees_of_freedom).dedup().collect_vec(),
        };
        let table = possible_dfs.iter().map(|&df| (df, compute_value(1.0 - PRODUCT_WEIGHT, df)));
        Self { cutoff, product: compute_value(PRODUCT_WEIGHT, 1), table: table.collect() }
    }

    /// Returns infinity for a `df` of 0.
    pub fn get_table_value(&self, df: usize) -> f64 {
        let entry = self.table.iter().find(|&&(table_df, _)| table_df == df);
        entry.map_or(f64::INFINITY, |&(_, value)| value)
    }
}
