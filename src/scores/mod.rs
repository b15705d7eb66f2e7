//! Scores of a model's contingency table: exact values, and SIMD upper bounds.
//!
//! A table has one row for each part and genotype combination, where a *part* is a stratum or one
//! anchor level within a stratum. A row holds `[controls, cases]` for a binary trait, and
//! [`Moments`] for a quantitative trait. docs/scores.md has the formulas.

mod binary;
mod bounds;
mod criterion;
pub(crate) mod interaction;
mod quantitative;
mod risk;
mod table;

pub use binary::BinaryScorer;
pub use bounds::{BinaryBound, LaneTables, PrefilterBound, Quantisation, QuantitativeBound};
pub(crate) use bounds::{InteractionBound, ProductFactors, bound_rounding_error, round_down};
pub use criterion::Criterion;
pub use interaction::{InteractionStatistics, PRODUCT_WEIGHT};
pub use quantitative::{Moments, QuantitativeScorer};
pub(crate) use risk::is_high_risk;
pub use risk::{Risk, compute_risks};
pub(crate) use table::sum_rows;
pub use table::{Strata, count_genotype_rows};

/// The exact score of one table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModelScore {
    /// The criterion's value. Higher is better.
    pub score: f64,
    /// The number of samples in the table.
    pub sample_count: u32,
}

/// Computes exact scores for the tables of one cohort.
pub trait TableScorer: Sync {
    /// The sufficient statistics of one row.
    type Cell: Copy + Default;

    /// Returns the statistics of the union of two disjoint rows.
    fn add(a: Self::Cell, b: Self::Cell) -> Self::Cell;

    /// Scores the table whose rows are `get_cell(part, row)`. Returns `None` if the score is
    /// undefined.
    fn score(
        &self,
        order: usize,
        get_cell: impl Fn(usize, usize) -> Self::Cell,
    ) -> Option<ModelScore>;
}

/// Builds a scorer with lookup tables, on the current thread pool, and an upper bound for each
/// order in `0..=max_order`.
pub(crate) fn build_scorer_and_bounds(
    criterion: Criterion,
    strata: &Strata,
    max_order: usize,
) -> (BinaryScorer, Vec<BinaryBound>) {
    let mut scorer = BinaryScorer::new(criterion, strata, max_order);
    scorer.build_lookup_tables();
    (scorer, BinaryBound::build_per_order(criterion, strata, max_order))
}
