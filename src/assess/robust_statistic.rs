//! Deflation factors that keep a test of interaction valid in its far tail.
//!
//! The far tail of the likelihood ratio is anti-conservative in sparse tables, with many
//! covariates, and for skewed or heteroscedastic traits. A factor is the ratio of two statistics of
//! the interaction contrasts of the rows' residuals: with a sandwich variance, and with the model's
//! variance. No contrast's variance is taken to be below the model's.

use faer::{Col, Side};
use itertools::{Itertools, izip};

use super::contrasts::CompactTable;
use super::design::sum_observations;
use super::regression::{Fit, scale_rows};
use crate::stats::linalg::orthonormalise;

/// The variance estimate of a row of n samples includes c / (n + c) of its squared mean residual,
/// where c is this pseudocount.
const MEAN_PSEUDOCOUNT: f64 = 5.0;
/// The variance of one sample at even odds. Fitting removes about that much from each small row.
const MAX_BERNOULLI_VARIANCE: f64 = 0.25;

/// The factors, in [0, 1], of the statistics of the product term and of the full table.
pub(super) struct Deflations {
    pub product: f64,
    pub table: f64,
}

/// The sums over one table row, at the fit of the null model.
#[derive(Clone, Default)]
struct RowSums {
    weight: f64,
    residual: f64,
    /// Defined for a linear model only.
    squared_residual: f64,
}

/// Returns the factors of the score statistics at `null_fit`, which has `null_rank` parameters.
pub(super) fn compute_logistic_deflations(
    table: &CompactTable,
    null_fit: &Fit,
    null_rank: usize,
) -> Deflations {
    let (sample_count, case_count) = sum_observations(&table.observations);
    let effective_sample_size = 4.0 * case_count * (sample_count - case_count) / sample_count;
    let rank_factor = (1.0 - null_rank as f64 / effective_sample_size).max(0.0);
    let deflations =
        compute_deflations(table, null_fit, |row| 1.0 + MAX_BERNOULLI_VARIANCE / row.weight);
    Deflations { product: deflations.product * rank_factor, table: deflations.table * rank_factor }
}

/// Returns the factors of the F statistics. `pooled_variance` is that of the full table.
///
/// A small row's variance includes part of its squared mean, so that a few outliers cannot produce
/// a significant interaction.
pub(super) fn compute_linear_deflations(
    table: &CompactTable,
    null_fit: &Fit,
    pooled_variance: f64,
) -> Deflations {
    compute_deflations(table, null_fit, |row| {
        let n = row.weight;
        let mean = row.residual / n;
        (row.squared_residual / n - mean * mean * n / (n + MEAN_PSEUDOCOUNT)) / pooled_variance
    })
}

/// `compute_variance` returns the ratio of a row's variance to the one that the model assumes.
fn compute_deflations(
    table: &CompactTable,
    null_fit: &Fit,
    compute_variance: impl Fn(&RowSums) -> f64,
) -> Deflations {
    let rows = sum_rows(table, null_fit);
    let row_scales = rows.iter().map(|row| row.weight.sqrt().recip()).collect_vec();
    let basis = orthonormalise(scale_rows(table.contrasts.as_ref(), &row_scales));
    let variances = rows.iter().map(compute_variance).collect_vec();
    let covariance = basis.transpose() * scale_rows(basis.as_ref(), &variances);

    let product =
        basis.transpose() * Col::from_fn(rows.len(), |i| table.products[i] / row_scales[i]);
    let product_variance = product.transpose() * &covariance * &product / product.squared_norm_l2();

    let Ok(eigendecomposition) = covariance.self_adjoint_eigen(Side::Lower) else {
        // The covariance is not finite, which happens if the trait is constant.
        return Deflations { product: 0.0, table: 0.0 };
    };
    let scores = basis.transpose() * Col::from_fn(rows.len(), |i| rows[i].residual * row_scales[i]);
    let rotated_scores = eigendecomposition.U().transpose() * &scores;
    let robust_statistic: f64 =
        izip!(rotated_scores.iter(), eigendecomposition.S().column_vector().iter())
            .map(|(score, variance)| score * score / variance.max(1.0))
            .sum();
    Deflations {
        product: product_variance.max(1.0).recip(),
        table: robust_statistic / scores.squared_norm_l2().max(f64::MIN_POSITIVE),
    }
}

fn sum_rows(table: &CompactTable, null_fit: &Fit) -> Vec<RowSums> {
    let mut rows = vec![RowSums::default(); table.row_count()];
    for (observation, terms) in table.observations.iter().zip(&null_fit.terms) {
        let row = &mut rows[observation.row_index as usize];
        row.weight += terms.weight;
        row.residual += terms.gradient;
        // The deviance omits the trait's sum of squares.
        row.squared_residual += observation.sum_of_squares + terms.deviance;
    }
    rows
}
