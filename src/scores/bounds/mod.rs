//! Upper bounds on the scores of many tables at once, one table per SIMD lane.
//!
//! A scan computes the exact score only where the bound reaches its cutoff. The bounds use `f32`
//! and approximate reciprocals, so each has margins that keep it above the exact score.

mod binary;
mod empty_model;
mod interaction;
mod kl_divergence;
mod lane_tables;
mod log_product;
mod offset;
mod prefilter;
mod quantitative;
mod rounding;
mod stirling;

pub use binary::BinaryBound;
pub(crate) use interaction::{InteractionBound, ProductFactors};
pub use lane_tables::LaneTables;
pub use prefilter::PrefilterBound;
pub use quantitative::{Quantisation, QuantitativeBound};
pub(crate) use rounding::{bound_rounding_error, round_down};
