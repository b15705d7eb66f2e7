//! Interaction tests, subset posteriors and fine-mapping for the top models of a search.
//!
//! docs/assess.md explains the methods.

mod averaged_scorer;
mod combination_posterior;
mod contrasts;
mod design;
mod gains;
mod grouping;
mod interaction;
mod models;
mod null_model;
mod p_values;
mod partners;
mod product;
mod regression;
mod robust_statistic;
mod subsets;

pub use combination_posterior::{Combination, CombinationPosterior, Side};
pub use design::{Design, Family};
pub use gains::compute_gains;
pub use grouping::{Group, InteractionFinemapSettings, finemap_interactions};
pub use interaction::{NullHypothesis, TestResult, test_interactions};
pub use null_model::fit_null_logistic;
pub use p_values::{PValues, TestStatistic};
pub use product::{ProductEffect, estimate_product_effects};
pub use subsets::{SubsetPosterior, compute_subset_posteriors};
