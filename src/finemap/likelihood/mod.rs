//! Bayes factors of causal configurations, computed directly and incrementally.

pub(super) mod candidates;
pub(super) mod extensions;
pub(super) mod factor;
pub(super) mod information;
pub(super) mod model;
