//! The score of a model's interaction, from each cell's count and sum of residuals.
//!
//! A *split* divides a model's SNPs into two disjoint subsets, and its null hypothesis is that
//! their effects add. A pair has one split. docs/scores.md has the formulas.

mod additive_fit;
mod critical_values;
mod split;

pub(crate) use additive_fit::AdditiveFit;
pub use additive_fit::InteractionStatistics;
pub(crate) use critical_values::CriticalValues;
pub(crate) use split::Split;

use crate::stats::chi_squared::compute_log_survival;

/// The share of the significance level that the product term gets. The full table gets the rest.
pub const PRODUCT_WEIGHT: f64 = 2.0 / 3.0;
/// Added to the variance of the product, which is 0 if a SNP is constant.
pub(crate) const MIN_PRODUCT_VARIANCE: f64 = 1e-9;
/// Scores are rounded to multiples of this, so that tables tie whatever the order of their axes.
const SCORE_RESOLUTION: f64 = 1.0 / (1u64 << 27) as f64;

/// One genotype combination, pooled over the strata.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cell {
    pub sample_count: f64,
    /// The sum of residuals that have variance 1 under the null hypothesis.
    pub sum: f64,
    /// The product of the SNPs' centred allele counts.
    pub product: f64,
}

/// Scores the tables of one order.
pub(crate) struct InteractionScorer {
    pub splits: Vec<Split>,
    fit: AdditiveFit,
}

impl InteractionScorer {
    pub fn new(order: usize) -> Self {
        Self { splits: Split::list_all(order), fit: AdditiveFit::default() }
    }

    /// Returns minus the log of the weighted p-value against the split that fits `cells` best.
    pub fn score(&mut self, cells: &[Cell], pseudocount: f64) -> f64 {
        let statistics = self.iter_split_statistics(cells, pseudocount);
        let score = statistics.map(score_statistics).fold(f64::INFINITY, f64::min);
        (score / SCORE_RESOLUTION).round() * SCORE_RESOLUTION
    }

    /// Returns whether the score can reach the cutoff of `critical_values`, if the cells' sums are
    /// those of residuals with errors whose Euclidean norm is at most `error_norm`.
    pub fn may_reach(
        &mut self,
        cells: &[Cell],
        pseudocount: f64,
        error_norm: f64,
        critical_values: &CriticalValues,
    ) -> bool {
        let add_error = |statistic: f64| (statistic.sqrt() + error_norm).powi(2);
        self.iter_split_statistics(cells, pseudocount).all(|statistics| {
            add_error(statistics.product) >= critical_values.product
                || add_error(statistics.table) >= critical_values.get_table_value(statistics.df)
        })
    }

    fn iter_split_statistics(
        &mut self,
        cells: &[Cell],
        pseudocount: f64,
    ) -> impl Iterator<Item = InteractionStatistics> {
        let Self { splits, fit } = self;
        let higher_order_terms =
            (splits.len() > 1).then(|| compute_higher_order_terms(cells, pseudocount));
        splits.iter().map(move |split| {
            let statistics = fit.compute_statistics(cells, split, pseudocount);
            match higher_order_terms {
                None => statistics,
                Some((product, sparsity_term)) => InteractionStatistics {
                    product: product.min(statistics.table),
                    table: statistics.table + sparsity_term,
                    df: split.count_degrees_of_freedom(),
                },
            }
        })
    }
}

/// Above order 2, returns the two terms that are the same for every split, and so can be bounded
/// with no solve: the unadjusted statistic of the product, and the amount by which empty and
/// shrunken cells lower the expectation of a table's statistic.
fn compute_higher_order_terms(cells: &[Cell], pseudocount: f64) -> (f64, f64) {
    let (mut covariance, mut variance, mut sparsity_term) = (0.0, 0.0, 0.0);
    for cell in cells {
        let shrinkage = cell.sample_count / (cell.sample_count + pseudocount);
        covariance += cell.product * shrinkage * cell.sum;
        variance += cell.product * cell.product * shrinkage * cell.sample_count;
        sparsity_term += 1.0 - shrinkage;
    }
    (covariance * covariance / (variance + MIN_PRODUCT_VARIANCE), sparsity_term)
}

fn score_statistics(statistics: InteractionStatistics) -> f64 {
    let InteractionStatistics { product, table, df } = statistics;
    let product_score = libm::log(PRODUCT_WEIGHT) - compute_log_survival(product, 1);
    let table_score = libm::log(1.0 - PRODUCT_WEIGHT) - compute_log_survival(table, df);
    product_score.max(table_score)
}
