//! An upper bound on the scores of a binary trait.
//!
//! Each stratum's odds of being a case are the reference for all its rows. Terms that are linear in
//! the counts then cancel against the empty model, and each row contributes
//!
//! - under a likelihood criterion, its KL divergence `D` (see [`super::kl_divergence`]);
//! - under a Dirichlet prior, the Stirling series `D − ½ ln v + R + C` (see [`super::stirling`]),
//!   which is corrected to 0 for an empty row.
//!
//! A lower bound on the empty model's term is subtracted.

use std::f64::consts::LN_2;

use super::LaneTables;
use super::empty_model::EmptyModel;
use super::kl_divergence::{DivergenceBound, compute_kl_divergence};
use super::log_product::LogProduct;
use super::offset::BoundOffset;
use super::rounding::bound_rounding_error;
use super::stirling::{
    MIN_PRIOR_COUNT, REMAINDER_COEFFICIENT, compute_binomial_variance, compute_stirling_constant,
};
use crate::scores::criterion::Fit;
use crate::scores::{Criterion, Strata, count_genotype_rows};
use crate::simd::Simd;

/// The margin per row: twice the error that an approximate reciprocal in `v` can cause.
const RECIPROCAL_MARGIN: f64 = 1e-3;
/// Added to the controls under a likelihood criterion, to avoid 0 / 0 in an empty row.
const ZERO_GUARD: f32 = 1e-9;

/// An upper bound on [`crate::scores::BinaryScorer`]'s scores, for the models of one order.
pub struct BinaryBound {
    fit: Fit,
    /// Indexed by part.
    coefficients: Vec<StratumCoefficients>,
    offset: BoundOffset,
}

#[derive(Clone, Copy)]
struct StratumCoefficients {
    divergence: DivergenceBound,
    prior_counts: [f32; 2],
    /// The formula's value for an empty row, whose exact term is 0.
    empty_row_term: f32,
}

impl StratumCoefficients {
    /// Also returns the sum of the stratum's terms that are the same for every table.
    fn new(criterion: Criterion, strata: &Strata, stratum: usize, order: usize) -> (Self, f64) {
        let empty_model = EmptyModel::new(criterion, strata, stratum);
        let divergence = DivergenceBound::new(empty_model.odds);
        let Some(prior_counts) =
            criterion.compute_prior_counts(strata, stratum, strata.count_rows(order))
        else {
            return (Self { divergence, prior_counts: [0.0; 2], empty_row_term: 0.0 }, 0.0);
        };

        let odds = f64::from(empty_model.odds);
        let row_count = strata.anchor_level_count * count_genotype_rows(order);
        let v = compute_binomial_variance(prior_counts);
        let c = compute_stirling_constant(prior_counts, odds);
        let empty_row_term = compute_kl_divergence(prior_counts, odds)
            + ((v + f64::from(REMAINDER_COEFFICIENT)) / (v * v)).ln() / 2.0
            + c;
        // `bound_marginal_likelihood` adds `empty_row_term * min(x + y, 1 + a + b)`. Subtracting
        // this leaves 0 for a non-empty row, and `-empty_row_term` for an empty one.
        let nonempty_row_correction = empty_row_term * (1.0 + prior_counts[0] + prior_counts[1]);
        let row_margin = RECIPROCAL_MARGIN
            + bound_rounding_error(row_count) * nonempty_row_correction.abs()
            + bound_rounding_error(strata.part_count()) * c.abs();
        let constant = if prior_counts[0].min(prior_counts[1]) < MIN_PRIOR_COUNT {
            f64::INFINITY
        } else {
            row_count as f64 * (c - nonempty_row_correction + row_margin) - empty_model.min_term
        };
        let coefficients = Self {
            divergence,
            prior_counts: prior_counts.map(|count| count as f32),
            empty_row_term: empty_row_term as f32,
        };
        (coefficients, constant)
    }
}

impl BinaryBound {
    /// Creates the bound for models of `order` SNPs.
    pub fn new(criterion: Criterion, strata: &Strata, order: usize) -> Self {
        let (coefficients, constants): (Vec<_>, _) = (0..strata.class_counts.len())
            .map(|stratum| StratumCoefficients::new(criterion, strata, stratum, order))
            .unzip();
        let offset = BoundOffset::new(criterion, strata, order, constants);
        Self { fit: criterion.fit, coefficients: strata.repeat_per_part(&coefficients), offset }
    }

    /// Builds a bound for each order in `0..=max_order`.
    pub(crate) fn build_per_order(
        criterion: Criterion,
        strata: &Strata,
        max_order: usize,
    ) -> Vec<Self> {
        (0..=max_order).map(|order| Self::new(criterion, strata, order)).collect()
    }

    /// Returns a bit mask of the lanes whose score may reach `cutoff` or is undefined.
    #[inline(always)]
    pub fn compute_candidate_mask<S: Simd>(
        &self,
        s: S,
        tables: &impl LaneTables<S>,
        cutoff: S::Floats,
    ) -> u32 {
        let called_counts = tables.called_counts();
        let fit = match self.fit {
            Fit::Dirichlet(_) => self.bound_marginal_likelihood(s, tables),
            Fit::Likelihood => self.bound_likelihood(s, tables),
            Fit::BalancedAccuracy => {
                let class_totals =
                    [s.splat(self.offset.class_totals[0]), s.splat(self.offset.class_totals[1])];
                self.bound_balanced_accuracy(s, tables, called_counts.unwrap_or(class_totals))
            }
        };
        self.offset.compute_candidate_mask(s, fit, called_counts, cutoff)
    }

    #[inline(always)]
    fn bound_likelihood<S: Simd>(&self, s: S, tables: &impl LaneTables<S>) -> S::Floats {
        let mut total = s.splat(0.0);
        for (part, stratum) in self.coefficients.iter().enumerate() {
            let mut sum = s.splat(0.0);
            tables.for_each_triple(
                part,
                #[inline(always)]
                |_, rows| {
                    for [controls, cases] in rows {
                        let x = s.add(controls, s.splat(ZERO_GUARD));
                        sum = stratum.divergence.add_row(s, sum, [x, cases]);
                    }
                },
            );
            total = s.mul_add(sum, s.splat(stratum.divergence.scale), total);
        }
        total
    }

    #[inline(always)]
    fn bound_marginal_likelihood<S: Simd>(&self, s: S, tables: &impl LaneTables<S>) -> S::Floats {
        let mut total = s.splat(0.0);
        // −½ ln v + R ≤ ½ ln(v + REMAINDER_COEFFICIENT) − ln v.
        let (mut variance_product, mut shifted_product) = (LogProduct::new(s), LogProduct::new(s));
        for (part, stratum) in self.coefficients.iter().enumerate() {
            let (mut sum, mut occupancy) = (s.splat(0.0), s.splat(0.0));
            let [a, b] = stratum.prior_counts;
            tables.for_each_triple(
                part,
                #[inline(always)]
                |_, rows| {
                    let mut v = [s.splat(0.0); 3];
                    for (v, [controls, cases]) in v.iter_mut().zip(rows) {
                        let (x, y) = (s.add(controls, s.splat(a)), s.add(cases, s.splat(b)));
                        let row_total = s.add(x, y);
                        sum = stratum.divergence.add_row(s, sum, [x, y]);
                        occupancy = s.add(occupancy, s.min(row_total, s.splat(1.0 + a + b)));
                        *v = s.mul(s.mul(x, y), s.reciprocal(row_total));
                    }
                    let shift = s.splat(REMAINDER_COEFFICIENT);
                    variance_product.multiply(v);
                    shifted_product.multiply([
                        s.add(v[0], shift),
                        s.add(v[1], shift),
                        s.add(v[2], shift),
                    ]);
                },
            );
            total = s.mul_add(sum, s.splat(stratum.divergence.scale), total);
            total = s.mul_add(occupancy, s.splat(stratum.empty_row_term), total);
        }
        let log2 = s.mul_add(shifted_product.log2(), s.splat(-0.5), variance_product.log2());
        s.mul_add(log2, s.splat(-LN_2 as f32), total)
    }

    #[inline(always)]
    fn bound_balanced_accuracy<S: Simd>(
        &self,
        s: S,
        tables: &impl LaneTables<S>,
        [control_count, case_count]: [S::Floats; 2],
    ) -> S::Floats {
        let mut numerator = s.splat(0.0);
        for part in 0..self.coefficients.len() {
            tables.for_each_triple(
                part,
                #[inline(always)]
                |_, rows| {
                    for [controls, cases] in rows {
                        let weighted_majority =
                            s.max(s.mul(controls, case_count), s.mul(cases, control_count));
                        numerator = s.add(numerator, weighted_majority);
                    }
                },
            );
        }
        // Balanced accuracies differ little, so one Newton-Raphson step refines the reciprocal.
        let product = s.mul(control_count, case_count);
        let estimate = s.reciprocal(product);
        let half_reciprocal =
            s.mul(estimate, s.mul_add(s.mul(product, estimate), s.splat(-0.5), s.splat(1.0)));
        s.mul(numerator, half_reciprocal)
    }
}
