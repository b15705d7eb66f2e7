//! Genomic relationships between samples, from bit planes in sample-major order.
//!
//! A call is coded as its sign: -1, 0 or 1 for the calls 0, 1 and 2. The inner product of two
//! samples then takes two popcounts for 64 SNPs.

mod pairs;
mod panel;
mod pruning;
mod signs;

pub use pairs::{MAX_SCREENING_SNPS, PairSearch, RelatedPair};
pub use panel::RelationshipPanel;
pub use pruning::prune_snps;
