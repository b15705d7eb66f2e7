//! An upper bound on a quantitative trait's log Bayes factor, from tables of the quantised trait.
//!
//! The square root of a model's explained sum of squares is the Euclidean norm of a shrunken
//! projection of the trait. By the triangle inequality, quantisation changes it by at most the norm
//! of the quantisation errors, and centring the trait on the model's called samples by at most the
//! norm of their stratum means.

use std::f64::consts::LN_2;

use super::LaneTables;
use super::log_product::LogProduct;
use super::rounding::bound_rounding_error;
use crate::scores::Strata;
use crate::simd::Simd;

/// A factor that covers the error of an approximate reciprocal.
const RECIPROCAL_MARGIN: f32 = 1.001;

/// The rounding to integers of a trait that has variance 1, and mean 0 in each stratum.
#[derive(Clone, Copy, Debug)]
pub struct Quantisation {
    /// The difference in trait value between consecutive integers.
    pub step: f64,
    /// The Euclidean norm of the quantisation errors.
    pub error_norm: f64,
}

/// An upper bound on [`crate::scores::QuantitativeScorer`]'s scores, for the models of one order.
/// A row of its tables is `[sample count, sum of the quantised trait]`.
pub struct QuantitativeBound {
    stratum_count: usize,
    sample_count: f32,
    /// `1 / τ`, the prior's equivalent sample size per row.
    prior_count: f32,
    step: f32,
    error_norm: f32,
    constant: f32,
}

impl QuantitativeBound {
    /// Creates the bound for models of `order` SNPs, with the equivalent sample size `alpha`.
    pub fn new(strata: &Strata, alpha: f64, quantisation: Quantisation, order: usize) -> Self {
        let row_count = strata.count_rows(order);
        let sample_count = f64::from(strata.sample_count());
        let tau = row_count / alpha;
        let relative_error = bound_rounding_error(row_count as usize);
        let compute_empty_model_term =
            |counts: &[u32; 2]| (strata.level_count / alpha * f64::from(counts[0])).ln_1p();
        let log_sum = strata.class_counts.iter().map(compute_empty_model_term).sum::<f64>()
            - row_count * tau.ln();
        let absolute_error =
            1e-6 * (log_sum.abs() + row_count * (1.0 + tau.ln().abs() + sample_count.ln()));
        Self {
            stratum_count: strata.class_counts.len(),
            sample_count: sample_count as f32,
            prior_count: tau.recip() as f32,
            step: (quantisation.step * (1.0 + relative_error)) as f32 * RECIPROCAL_MARGIN,
            error_norm: quantisation.error_norm as f32 * RECIPROCAL_MARGIN,
            constant: (log_sum / 2.0 + absolute_error + 1e-3) as f32,
        }
    }

    /// Returns a bit mask of the lanes whose score may reach `cutoff` or may be undefined.
    /// `missing_squares` is an upper bound on the sum of squares of each lane's samples with
    /// missing calls, or `None` if there are none.
    #[inline(always)]
    pub fn compute_candidate_mask<S: Simd>(
        &self,
        s: S,
        tables: &impl LaneTables<S>,
        missing_squares: Option<S::Floats>,
        cutoff: S::Floats,
    ) -> u32 {
        let (zero, one) = (s.splat(0.0), s.splat(1.0));
        let mut explained_squares = zero;
        let mut stratum_mean_squares = zero;
        let mut called_count = zero;
        let mut product = LogProduct::new(s);
        for stratum in 0..self.stratum_count {
            let (mut stratum_size, mut stratum_sum) = (zero, zero);
            tables.for_each_triple(
                stratum,
                #[inline(always)]
                |_, rows| {
                    let mut denominators = [zero; 3];
                    for (denominator, [row_size, sum]) in denominators.iter_mut().zip(rows) {
                        *denominator = s.add(row_size, s.splat(self.prior_count));
                        explained_squares = s.mul_add(
                            s.mul(sum, sum),
                            s.reciprocal(*denominator),
                            explained_squares,
                        );
                        if missing_squares.is_some() {
                            stratum_size = s.add(stratum_size, row_size);
                            stratum_sum = s.add(stratum_sum, sum);
                        }
                    }
                    product.multiply(denominators);
                },
            );
            stratum_mean_squares = s.mul_add(
                s.mul(stratum_sum, stratum_sum),
                s.reciprocal(s.max(stratum_size, one)),
                stratum_mean_squares,
            );
            called_count = s.add(called_count, stratum_size);
        }
        let step = s.splat(self.step);
        // At variance 1, this is also the total sum of squares.
        let sample_count = s.splat(self.sample_count);
        let (norm_margin, called_count, min_total_squares) = match missing_squares {
            None => (s.splat(self.error_norm), sample_count, sample_count),
            Some(missing_squares) => {
                let norm_margin =
                    s.mul_add(s.sqrt(stratum_mean_squares), step, s.splat(self.error_norm));
                let removed_squares = s.mul(
                    s.mul_add(norm_margin, norm_margin, missing_squares),
                    s.splat(RECIPROCAL_MARGIN),
                );
                (
                    norm_margin,
                    s.max(called_count, one),
                    s.max(s.sub(sample_count, removed_squares), zero),
                )
            }
        };
        let explained_norm = s.mul_add(s.sqrt(explained_squares), step, norm_margin);
        // −ln(1 − r2) ≤ r2 (1 − r2 / 2) / (1 − r2) only for r2 < 1, so a lane with r2 ≥ 0.99 is
        // always a candidate.
        let r2 = s.mul(
            s.mul(explained_norm, explained_norm),
            s.mul(s.reciprocal(min_total_squares), s.splat(RECIPROCAL_MARGIN)),
        );
        let numerator = s.mul_add(s.mul(r2, r2), s.splat(-0.5), r2);
        let fit = s.mul(s.mul(numerator, called_count), s.reciprocal(s.sub(one, r2)));
        let penalty =
            s.mul_add(product.log2(), s.splat(-0.5 * LN_2 as f32), s.splat(self.constant));
        let upper_bound = s.mul_add(fit, s.splat(0.5 * RECIPROCAL_MARGIN), penalty);
        !(s.less_than_mask(upper_bound, cutoff) & s.less_than_mask(r2, s.splat(0.99)))
            & ((1 << S::LANES) - 1)
    }
}
