//! The empty model of one stratum, which is the reference for the bounds on its rows.

use super::stirling::{compute_binomial_variance, compute_stirling_constant};
use crate::scores::{Criterion, Strata};

pub(super) struct EmptyModel {
    /// The reference odds of being a case.
    pub odds: f32,
    /// A lower bound on the empty model's term: under a Dirichlet prior, its Stirling series with
    /// `D = R = 0` and no missing calls; otherwise 0.
    pub min_term: f64,
}

impl EmptyModel {
    pub fn new(criterion: Criterion, strata: &Strata, stratum: usize) -> Self {
        let class_counts = strata.class_counts[stratum];
        let prior_counts = criterion.compute_prior_counts(strata, stratum, strata.level_count);
        let posterior_counts = [0, 1].map(|class| {
            f64::from(class_counts[class]) + prior_counts.map_or(0.0, |counts| counts[class])
        });
        // Any odds give a valid bound, so those of a single-class stratum are clamped to be finite.
        let odds = (posterior_counts[1].max(0.01) / posterior_counts[0].max(0.01)) as f32;
        let min_term = prior_counts.map_or(0.0, |prior_counts| {
            compute_stirling_constant(prior_counts, odds.into())
                - compute_binomial_variance(posterior_counts).ln() / 2.0
        });
        Self { odds, min_term }
    }
}
