//! The predicted risk of each row of a model's table.

use super::criterion::Fit;
use super::{Criterion, Strata, sum_rows};

/// The prediction for one genotype combination.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Risk {
    /// The probability of being a case, at the study's case-control ratio.
    pub probability: f64,
    /// Whether the row's risk is at least the table's case fraction.
    pub is_high: bool,
}

/// MDR's classification rule: whether the case-control ratio of `row` is at least that of
/// `class_totals`. An empty row is high-risk.
#[inline(always)]
pub(crate) fn is_high_risk(row: [u32; 2], class_totals: [u32; 2]) -> bool {
    u64::from(row[1]) * u64::from(class_totals[0]) >= u64::from(row[0]) * u64::from(class_totals[1])
}

/// Returns the risk of each row of `table`. Its probability is
///
/// - under a Dirichlet criterion, the posterior mean;
/// - under a likelihood criterion, the row's case fraction, or the table's if the row is empty;
/// - under MDR, the pooled case fraction of the rows in the same risk group.
pub fn compute_risks(criterion: Criterion, strata: &Strata, table: &[[u32; 2]]) -> Vec<Risk> {
    let class_totals = sum_rows(table.iter().copied());
    let rows_per_stratum = table.len() / strata.class_counts.len();
    let row_count = strata.level_count * rows_per_stratum as f64;
    let table_fraction = compute_case_fraction(class_totals.map(f64::from));
    let group_totals = [false, true].map(|is_high| {
        sum_rows(table.iter().copied().filter(|&row| is_high_risk(row, class_totals) == is_high))
    });
    let compute_risk = |(row_index, &row): (usize, &[u32; 2])| {
        let stratum = row_index / rows_per_stratum;
        if let Some(prior_counts) = criterion.compute_prior_counts(strata, stratum, row_count) {
            let posterior_counts = [0, 1].map(|class| prior_counts[class] + f64::from(row[class]));
            let probability = compute_case_fraction(posterior_counts);
            // The tolerance keeps rounding error from breaking a tie, such as an empty row's.
            return Risk { probability, is_high: probability >= table_fraction * (1.0 - 1e-14) };
        }
        let is_high = is_high_risk(row, class_totals);
        let counts =
            if criterion.fit == Fit::Likelihood { row } else { group_totals[usize::from(is_high)] };
        let probability = if counts == [0; 2] {
            table_fraction
        } else {
            compute_case_fraction(counts.map(f64::from))
        };
        Risk { probability, is_high }
    };
    table.iter().enumerate().map(compute_risk).collect()
}

fn compute_case_fraction([controls, cases]: [f64; 2]) -> f64 {
    cases / (controls + cases)
}
