//! The statistics of a batch of consecutive sweeps of a cold chain.

use super::chain::{Chain, SlotConditional};
use crate::finemap::accumulator::PosteriorAccumulator;
use crate::finemap::likelihood::extensions::Extensions;
use crate::finemap::likelihood::factor::{Basis, Factor};
use crate::finemap::prior::Prior;
use crate::simd::Doubles;
use crate::stats::posterior::log_sum_exp;

pub(super) struct Batch {
    /// Rao-Blackwellised sums: the conditional probabilities of each Gibbs update, which have far
    /// less variance than its draws.
    pub accumulator: PosteriorAccumulator,
    pub sweep_count: usize,
    /// `(variant, sweep_index)` for each member at the end of each sweep.
    trace: Vec<(u32, u32)>,
    /// The number of sweeps that ended at a cached configuration.
    pub cache_hit_count: usize,
    /// The log of the sum, over those sweeps, of the reciprocal of the cache's total weight.
    log_reciprocal_sum: f64,
}

impl Batch {
    pub fn new(prior: &Prior) -> Self {
        Self {
            accumulator: PosteriorAccumulator::new(prior.log_odds.len(), prior.max_size()),
            sweep_count: 0,
            trace: Vec::new(),
            cache_hit_count: 0,
            log_reciprocal_sum: f64::NEG_INFINITY,
        }
    }

    /// Records `update_count` Gibbs updates that were drawn from the same `conditional`.
    #[inline(always)]
    pub fn record_updates<D: Doubles>(
        &mut self,
        factor: &Factor<D, impl Basis>,
        extensions: &Extensions,
        conditional: SlotConditional,
        update_count: usize,
        updates_per_sweep: usize,
    ) {
        let size = factor.members().len();
        let multiplier = update_count as f64 / conditional.total_weight;
        extensions.accumulate_effects(factor, multiplier, &mut self.accumulator, |_, _| {});
        self.accumulator.size_weights[size] +=
            multiplier * conditional.empty_weight / updates_per_sweep as f64;
        self.accumulator.size_weights[size + 1] +=
            multiplier * extensions.total_weight / updates_per_sweep as f64;
    }

    /// Records the state of `chain` after a sweep. `cache_log_weight` is the log of the cache's
    /// total weight if that state is cached, and otherwise `None`.
    pub fn record_sweep<D: Doubles>(&mut self, chain: &Chain<D>, cache_log_weight: Option<f64>) {
        let sweep_index = self.sweep_count as u32;
        self.trace.extend(chain.variants().map(|variant| (variant as u32, sweep_index)));
        self.sweep_count += 1;
        if let Some(log_weight) = cache_log_weight {
            self.cache_hit_count += 1;
            self.log_reciprocal_sum = log_sum_exp([self.log_reciprocal_sum, -log_weight]);
        }
    }

    /// Appends the sweeps of `other`.
    pub fn merge(mut self, other: Self) -> Self {
        let sweep_offset = self.sweep_count as u32;
        self.trace.extend(
            other.trace.iter().map(|&(variant, sweep_index)| (variant, sweep_index + sweep_offset)),
        );
        Self {
            accumulator: self.accumulator.merge(&other.accumulator),
            sweep_count: self.sweep_count + other.sweep_count,
            trace: self.trace,
            cache_hit_count: self.cache_hit_count + other.cache_hit_count,
            log_reciprocal_sum: log_sum_exp([self.log_reciprocal_sum, other.log_reciprocal_sum]),
        }
    }

    /// Estimates the log of the total weight of all configurations, as the cache's weight divided
    /// by its hit rate.
    pub fn estimate_log_evidence(&self) -> f64 {
        (self.sweep_count as f64).ln() - self.log_reciprocal_sum
    }

    /// Returns, for each variant, the ascending indices of the sweeps that ended with it included.
    pub fn group_sweeps_by_variant(&self) -> Vec<Vec<u32>> {
        let mut sweeps_by_variant = vec![Vec::new(); self.accumulator.inclusion_weights.len()];
        for &(variant, sweep_index) in &self.trace {
            sweeps_by_variant[variant as usize].push(sweep_index);
        }
        sweeps_by_variant
    }
}

/// Returns the batch-means standard error of each PIP. The batches must have equal lengths.
pub(super) fn compute_pip_errors(batches: &[&Batch]) -> Vec<f64> {
    let batch_count = batches.len() as f64;
    let compute_error = |variant: usize| {
        let pips = batches
            .iter()
            .map(|batch| batch.accumulator.inclusion_weights[variant] / batch.sweep_count as f64);
        let mean = pips.clone().sum::<f64>() / batch_count;
        let sum_of_squares = pips.map(|pip| (pip - mean).powi(2)).sum::<f64>();
        (sum_of_squares / (batch_count * (batch_count - 1.0))).sqrt()
    };
    (0..batches[0].accumulator.inclusion_weights.len()).map(compute_error).collect()
}
