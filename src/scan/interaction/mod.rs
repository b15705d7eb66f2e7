//! The top list by interaction score: the second consumer of a scan's tables.

mod filter;
mod products;
pub(super) mod ranker;
pub(super) mod residuals;
pub(super) mod scoring;

/// How the trait of a cohort is turned into interaction scores. The residuals are the trait less
/// its mean in each stratum, so a null model's residuals are searched as a quantitative trait.
#[derive(Clone, Debug)]
pub struct InteractionSettings {
    /// The factor by which the null expectation of a statistic exceeds its degrees of freedom, as
    /// it does among relatives. Every statistic is divided by it.
    pub inflation: f64,
    /// Each sample's residual under a fuller null model, or NaN. A model gets the lower of its two
    /// scores, which removes what that model explains at no cost in counting.
    pub adjusted_residuals: Option<Vec<f64>>,
}

impl Default for InteractionSettings {
    fn default() -> Self {
        Self { inflation: 1.0, adjusted_residuals: None }
    }
}
