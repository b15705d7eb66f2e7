//! Unnormalised posterior sums over configurations.

use crate::simd::AlignedVec;

/// Sums over configurations, each weighted in proportion to its posterior probability.
///
/// The per-variant sums run over the configurations that contain the variant.
#[derive(Clone)]
pub(super) struct PosteriorAccumulator {
    /// The total weight of each configuration size, from 0.
    pub size_weights: Vec<f64>,
    pub inclusion_weights: AlignedVec,
    pub effect_sums: AlignedVec,
    pub squared_effect_sums: AlignedVec,
}

impl PosteriorAccumulator {
    pub fn new(variant_count: usize, max_size: usize) -> Self {
        Self {
            size_weights: vec![0.0; max_size + 1],
            inclusion_weights: AlignedVec::from_value(variant_count, 0.0),
            effect_sums: AlignedVec::from_value(variant_count, 0.0),
            squared_effect_sums: AlignedVec::from_value(variant_count, 0.0),
        }
    }

    pub fn total_weight(&self) -> f64 {
        self.size_weights.iter().sum()
    }

    /// Returns the posterior probability of each configuration size, from 0.
    pub fn compute_size_posteriors(&self) -> Vec<f64> {
        let total_weight = self.total_weight();
        self.size_weights.iter().map(|weight| weight / total_weight).collect()
    }

    pub fn merge(mut self, other: &Self) -> Self {
        add_elementwise(&mut self.size_weights, &other.size_weights);
        add_elementwise(&mut self.inclusion_weights, &other.inclusion_weights);
        add_elementwise(&mut self.effect_sums, &other.effect_sums);
        add_elementwise(&mut self.squared_effect_sums, &other.squared_effect_sums);
        self
    }
}

pub(super) fn add_elementwise(targets: &mut [f64], sources: &[f64]) {
    for (target, source) in targets.iter_mut().zip(sources) {
        *target += source;
    }
}
