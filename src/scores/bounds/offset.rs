//! The part of a binary trait's bound that does not depend on the rows of the table.

use std::f64::consts::LN_2;

use super::log_product::MAX_LOG2_ERROR;
use super::rounding::bound_rounding_error;
use crate::scores::{Criterion, Strata, count_genotype_rows};
use crate::simd::Simd;

/// Rounding `y − ρx` causes an error of about 1e-7 √(D (x + y)) in the KL divergence `D`. This and
/// the divergence bound's relative margin cover it for up to 2^24 samples.
const ABSOLUTE_MARGIN: f64 = 0.02;

/// The constant terms, the penalty and the error margins that are added to the sum over rows.
pub(super) struct BoundOffset {
    pub class_totals: [f32; 2],
    constant: f32,
    penalty_slope: f32,
}

impl BoundOffset {
    /// `constants` has, for each stratum, the sum of its terms that are the same for every table.
    pub fn new(
        criterion: Criterion,
        strata: &Strata,
        order: usize,
        mut constants: Vec<f64>,
    ) -> Self {
        let part_count = strata.part_count();
        constants.push(-criterion.compute_penalty(strata, order, strata.sample_count().into()));
        let constant = if criterion.is_logarithmic() {
            let relative_error = bound_rounding_error(part_count);
            let sum: f64 = constants.iter().map(|term| term + relative_error * term.abs()).sum();
            sum + ABSOLUTE_MARGIN * (part_count as f64).sqrt() + MAX_LOG2_ERROR * LN_2 / 2.0
        } else {
            bound_rounding_error(part_count * count_genotype_rows(order))
        };
        Self {
            class_totals: strata.class_totals().map(|total| total as f32),
            constant: constant as f32,
            penalty_slope: criterion.compute_max_penalty_slope(strata, order) as f32,
        }
    }

    /// As [`super::BinaryBound::compute_candidate_mask`], for tables whose row terms sum to at most
    /// `fit`.
    #[inline(always)]
    pub fn compute_candidate_mask<S: Simd>(
        &self,
        s: S,
        fit: S::Floats,
        called_counts: Option<[S::Floats; 2]>,
        cutoff: S::Floats,
    ) -> u32 {
        let mut upper_bound = s.add(fit, s.splat(self.constant));
        let mut single_class_mask = 0;
        if let Some([controls, cases]) = called_counts {
            // Missing calls reduce the penalty. For a call rate f, ln(1 / f) ≤ (1 / f − f) / 2.
            let call_rate = s.mul(
                s.add(controls, cases),
                s.splat(1.0 / (self.class_totals[0] + self.class_totals[1])),
            );
            let twice_log = s.sub(s.mul(s.reciprocal(call_rate), s.splat(1.0005)), call_rate);
            upper_bound = s.mul_add(twice_log, s.splat(self.penalty_slope / 2.0), upper_bound);
            single_class_mask = s.less_than_mask(s.min(controls, cases), s.splat(0.5));
        }
        (!s.less_than_mask(upper_bound, cutoff) | single_class_mask) & ((1 << S::LANES) - 1)
    }
}
