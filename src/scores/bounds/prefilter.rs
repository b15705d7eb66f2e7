//! A looser upper bound under a Dirichlet prior, at half the cost of [`super::BinaryBound`]. In a
//! large search it rejects nearly all models.
//!
//! In the notation of [`super::kl_divergence`] and [`super::stirling`], let `d = y + x g₀ / g₁`, so
//! that `D ≤ (y − ρx)² / (g₁d)`. A row's term is bounded by a slightly larger multiple of that,
//! minus `½ ln d`, plus a constant. The deficit that the constant must cover decreases as a row is
//! scaled up: `D` minus its bound is negative and proportional to the scale, `d / v` is invariant,
//! and the Stirling remainder decreases. So the maximum deficit is in a single-class row, and a
//! grid search over those rows finds it.

use std::f64::consts::LN_2;

use super::LaneTables;
use super::empty_model::EmptyModel;
use super::kl_divergence::{RELATIVE_MARGIN, compute_chord};
use super::log_product::LogProduct;
use super::offset::BoundOffset;
use super::rounding::bound_rounding_error;
use super::stirling::{MIN_PRIOR_COUNT, compute_stirling_constant};
use crate::scores::{Criterion, Strata, count_genotype_rows};
use crate::simd::Simd;

/// Multiplies the bound on `D`. A larger factor reduces the constant that large single-class rows
/// need.
const INFLATION_FACTOR: f64 = 1.08;
/// The grid's spacing, in log counts.
const GRID_STEP: f64 = 0.05;
/// Covers the gaps between grid points, for prior counts up to [`MAX_PRIOR_COUNT`].
const GRID_MARGIN: f64 = 0.01;
/// The deficit's peaks narrow as the smaller prior count grows, so the grid needs this limit.
const MAX_PRIOR_COUNT: f64 = 4.0;

/// A cheap upper bound that runs before [`super::BinaryBound`], for the models of one order.
pub struct PrefilterBound {
    /// Indexed by part.
    coefficients: Vec<StratumCoefficients>,
    offset: BoundOffset,
}

#[derive(Clone, Copy)]
struct StratumCoefficients {
    prior_counts: [f32; 2],
    odds: f32,
    /// `g₀ / g₁`.
    pole: f32,
    /// The factor that converts a sum of `(y − ρx)² / d` to the bound.
    scale: f32,
}

impl StratumCoefficients {
    /// Also returns the sum of the stratum's terms that are the same for every table.
    fn new(
        criterion: Criterion,
        strata: &Strata,
        stratum: usize,
        order: usize,
    ) -> Option<(Self, f64)> {
        let prior_counts =
            criterion.compute_prior_counts(strata, stratum, strata.count_rows(order))?;
        if !prior_counts.iter().all(|count| (MIN_PRIOR_COUNT..=MAX_PRIOR_COUNT).contains(count)) {
            return None;
        }
        let empty_model = EmptyModel::new(criterion, strata, stratum);
        let rho = f64::from(empty_model.odds);
        let (g0, g1) = compute_chord(rho);
        let compute_deficit = |[x, y]: [f64; 2]| {
            let d = y + x * g0 / g1;
            d.ln() / 2.0
                - INFLATION_FACTOR * (y - rho * x).powi(2) / (g1 * d)
                - compute_stirling_constant([x, y], rho)
        };
        let single_class_rows = (0..2).flat_map(|class| {
            let log_range =
                (f64::from(strata.class_counts[stratum][class]) / prior_counts[class]).ln_1p();
            (0..=(log_range / GRID_STEP).ceil() as i32).map(move |step| {
                let mut row = prior_counts;
                row[class] *= (f64::from(step) * GRID_STEP).exp();
                row
            })
        });
        let max_deficit = single_class_rows.map(compute_deficit).fold(f64::MIN, f64::max);
        let row_count = strata.anchor_level_count * count_genotype_rows(order);
        let row_constant = compute_stirling_constant(prior_counts, rho) + max_deficit + GRID_MARGIN;
        let row_margin = bound_rounding_error(row_count) * row_constant.abs();
        let coefficients = Self {
            prior_counts: prior_counts.map(|count| count as f32),
            odds: empty_model.odds,
            pole: (g0 / g1) as f32,
            scale: (RELATIVE_MARGIN * INFLATION_FACTOR / g1) as f32,
        };
        Some((coefficients, row_count as f64 * (row_constant + row_margin) - empty_model.min_term))
    }
}

impl PrefilterBound {
    /// Returns `None` unless the criterion has a Dirichlet prior whose counts are all from
    /// `MIN_PRIOR_COUNT` to `MAX_PRIOR_COUNT`.
    pub fn new(criterion: Criterion, strata: &Strata, order: usize) -> Option<Self> {
        let (coefficients, constants): (Vec<_>, _) = (0..strata.class_counts.len())
            .map(|stratum| StratumCoefficients::new(criterion, strata, stratum, order))
            .collect::<Option<_>>()?;
        Some(Self {
            coefficients: strata.repeat_per_part(&coefficients),
            offset: BoundOffset::new(criterion, strata, order, constants),
        })
    }

    /// As [`super::BinaryBound::compute_candidate_mask`].
    #[inline(always)]
    pub fn compute_candidate_mask<S: Simd>(
        &self,
        s: S,
        tables: &impl LaneTables<S>,
        cutoff: S::Floats,
    ) -> u32 {
        let (mut total, mut product) = (s.splat(0.0), LogProduct::new(s));
        for (part, coefficients) in self.coefficients.iter().enumerate() {
            let StratumCoefficients { prior_counts: [a, b], odds, pole, scale } = *coefficients;
            let mut sum = s.splat(0.0);
            tables.for_each_triple(
                part,
                #[inline(always)]
                |_, rows| {
                    let mut denominators = [s.splat(0.0); 3];
                    for (d, [controls, cases]) in denominators.iter_mut().zip(rows) {
                        let (x, y) = (s.add(controls, s.splat(a)), s.add(cases, s.splat(b)));
                        let residual = s.mul_add(x, s.splat(-odds), y);
                        *d = s.mul_add(x, s.splat(pole), y);
                        sum = s.mul_add(s.mul(residual, residual), s.reciprocal(*d), sum);
                    }
                    product.multiply(denominators);
                },
            );
            total = s.mul_add(sum, s.splat(scale), total);
        }
        let fit = s.mul_add(product.log2(), s.splat(-0.5 * LN_2 as f32), total);
        self.offset.compute_candidate_mask(s, fit, tables.called_counts(), cutoff)
    }
}
