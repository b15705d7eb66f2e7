//! Linkage disequilibrium (LD) matrices, and their computation from genotypes or dosages.

mod compute;
mod matrix;

pub use compute::{Correlations, Regression, Variants, compute_correlations};
pub use matrix::{Entries, Ld};

/// The maximum dimension of an LD matrix.
pub const MAX_VARIANTS: usize = 100_000;
