//! Computes the weights of all one-variant extensions of a configuration, with SIMD.

use bytemuck::{cast_slice, pod_read_unaligned};
use itertools::izip;

use super::factor::{Basis, Factor};
use crate::finemap::accumulator::PosteriorAccumulator;
use crate::simd::{AlignedVec, Doubles, MAX_DOUBLES};
use crate::{Error, Result};

/// Adding a window of this table to the last vector of exponents masks its padding lanes.
const TAIL_MASKS: [[f64; MAX_DOUBLES]; 2] = [[0.0; MAX_DOUBLES], [f64::NEG_INFINITY; MAX_DOUBLES]];
/// Below every weight whose exponent was clamped: the smallest W divides a weight by only 1e6.
const MAX_SAFE_WEIGHT: f64 = 1e200;

#[derive(Clone)]
pub(crate) struct Extensions {
    weights: AlignedVec,
    /// The posterior variance of each variant's effect, if it were added.
    effect_variances: AlignedVec,
    /// The number of valid entries in both vectors.
    len: usize,
    pub total_weight: f64,
    pub max_weight: f64,
}

impl Extensions {
    pub fn new(variant_count: usize) -> Self {
        Self {
            weights: AlignedVec::from_value(variant_count, 0.0),
            effect_variances: AlignedVec::from_value(variant_count, 0.0),
            len: 0,
            total_weight: 0.0,
            max_weight: 0.0,
        }
    }

    /// Sets the weight of each variant in `0..len` to `exp(log_offset + log_gain)`, where
    /// `log_gain` is as in [`Factor::compute_log_gain`].
    #[inline(always)]
    pub fn compute_weights<D: Doubles>(
        &mut self,
        factor: &Factor<D, impl Basis>,
        len: usize,
        inverse_temperature: f64,
        log_offset: f64,
    ) -> Result<()> {
        let simd = factor.simd;
        let conditional = factor.conditional();
        let log_offset = simd.splat(log_offset - factor.log_prior_sd());
        let half_inverse_temperature = simd.splat(0.5 * inverse_temperature);
        let padding_count = len.next_multiple_of(D::LANES) - len;
        let tail_mask =
            &TAIL_MASKS.as_flattened()[MAX_DOUBLES - D::LANES + padding_count..][..D::LANES];

        // Two short loops pipeline better than one long one. The first leaves exponents in
        // `weights` and standard deviations in `effect_variances`.
        let mut min_variance = simd.splat(f64::INFINITY);
        let exponents = self.weights.vectors_mut::<D>(len);
        for (exponent, effect_sd, &residual, &variance, &log_odds) in izip!(
            &mut *exponents,
            self.effect_variances.vectors_mut::<D>(len),
            conditional.residuals.vectors::<D>(len),
            conditional.variances.vectors::<D>(len),
            factor.candidates.log_odds.vectors::<D>(len),
        ) {
            min_variance = simd.min(min_variance, variance);
            *effect_sd = simd.inverse_sqrt(variance);
            let whitened_z = simd.mul(residual, *effect_sd);
            *exponent = simd.mul_add(
                simd.mul(whitened_z, half_inverse_temperature),
                whitened_z,
                simd.add(log_odds, log_offset),
            );
        }
        if simd.reduce_min(min_variance) <= factor.min_conditional_variance() {
            return Err(Error::Indefinite);
        }
        if let Some(last_vector) = exponents.last_mut() {
            *last_vector = simd.add(*last_vector, pod_read_unaligned(cast_slice(tail_mask)));
        }

        let mut total_weight = simd.splat(0.0);
        let mut max_weight = simd.splat(0.0);
        for (weight, effect_sd) in izip!(exponents, self.effect_variances.vectors_mut::<D>(len)) {
            *weight = simd.mul(simd.exp(*weight), *effect_sd);
            *effect_sd = simd.mul(*effect_sd, *effect_sd);
            total_weight = simd.add(total_weight, *weight);
            max_weight = simd.max(max_weight, *weight);
        }
        self.len = len;
        self.total_weight = simd.reduce_sum(total_weight);
        self.max_weight = simd.reduce_max(max_weight);
        Ok(())
    }

    /// Returns the largest log gain if the exponent of some weight may have been clamped.
    #[inline(always)]
    pub fn detect_overflow<D: Doubles>(
        &self,
        factor: &Factor<D, impl Basis>,
        inverse_temperature: f64,
    ) -> Option<f64> {
        if self.max_weight > MAX_SAFE_WEIGHT {
            let (_, log_gain) = factor.find_best_candidate(self.len, inverse_temperature)?;
            Some(log_gain)
        } else {
            None
        }
    }

    /// Sets the weights to `exp(log_size_term + log_gain - log_scale)` and returns `log_scale`,
    /// which is `initial_log_scale` unless a weight would overflow.
    #[inline(always)]
    pub fn compute_scaled_weights<D: Doubles>(
        &mut self,
        factor: &Factor<D, impl Basis>,
        len: usize,
        inverse_temperature: f64,
        log_size_term: f64,
        initial_log_scale: f64,
    ) -> Result<f64> {
        let mut log_scale = initial_log_scale;
        loop {
            self.compute_weights(factor, len, inverse_temperature, log_size_term - log_scale)?;
            let Some(log_gain) = self.detect_overflow(factor, inverse_temperature) else {
                return Ok(log_scale);
            };
            // Rounding can absorb part of a huge gain, so the scale rises by a minimum step.
            log_scale = (log_size_term + log_gain).max(log_scale + MAX_SAFE_WEIGHT.ln());
        }
    }

    pub fn weights(&self) -> &[f64] {
        &self.weights[..self.len]
    }

    /// Returns the first variant at which the cumulative weight exceeds `target`.
    #[inline(always)]
    pub fn search_cumulative_weight<D: Doubles>(&self, simd: D, mut target: f64) -> Option<usize> {
        const BLOCK_LEN: usize = 64;
        let blocks = self.weights.vectors::<D>(self.len).chunks(BLOCK_LEN / D::LANES);
        for (block_start, block) in (0..).step_by(BLOCK_LEN).zip(blocks) {
            let mut block_sum = block[0];
            for &weights in &block[1..] {
                block_sum = simd.add(block_sum, weights);
            }
            if target >= simd.reduce_sum(block_sum) {
                target -= simd.reduce_sum(block_sum);
                continue;
            }
            for variant in block_start..self.len {
                target -= self.weights[variant];
                if target < 0.0 {
                    return Some(variant);
                }
            }
        }
        // Rounding made `target` exceed the total.
        self.weights().iter().rposition(|&weight| weight > 0.0)
    }

    /// Adds each extension, with its weight times `multiplier`, to the sums of the added variant.
    /// Passes each SIMD vector of weighted effects and weighted squared effects to `on_vector`.
    #[inline(always)]
    pub fn accumulate_effects<D: Doubles>(
        &self,
        factor: &Factor<D, impl Basis>,
        multiplier: f64,
        accumulator: &mut PosteriorAccumulator,
        mut on_vector: impl FnMut(D::Vector, D::Vector),
    ) {
        let simd = factor.simd;
        let len = self.len;
        let multiplier = simd.splat(multiplier);
        for (&weight, &variance, &residual, weight_sum, effect_sum, squared_effect_sum) in izip!(
            self.weights.vectors::<D>(len),
            self.effect_variances.vectors::<D>(len),
            factor.conditional().residuals.vectors::<D>(len),
            accumulator.inclusion_weights.vectors_mut::<D>(len),
            accumulator.effect_sums.vectors_mut::<D>(len),
            accumulator.squared_effect_sums.vectors_mut::<D>(len),
        ) {
            let weight = simd.mul(weight, multiplier);
            let mean = simd.mul(residual, variance);
            let effect = simd.mul(weight, mean);
            let squared_effect = simd.mul(weight, simd.mul_add(mean, mean, variance));
            *weight_sum = simd.add(*weight_sum, weight);
            *effect_sum = simd.add(*effect_sum, effect);
            *squared_effect_sum = simd.add(*squared_effect_sum, squared_effect);
            on_vector(effect, squared_effect);
        }
    }
}
