//! The table consumer of an exhaustive scan: bounds every table, scores the candidates exactly,
//! and keeps the best.

pub(super) mod ranker;
pub(super) mod scoring;
mod subsets;
pub(super) mod top_lists;
