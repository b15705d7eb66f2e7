//! Splits an enumeration into work units that do not depend on the thread count.

use std::ops::Range;

use crate::stats::combinatorics::count_combinations;

/// The cost of pushing and popping one member, relative to evaluating one configuration.
const INTERNAL_NODE_COST: f64 = 100.0;
const MAX_UNIT_COST: f64 = 4e6;

/// The configurations of `prefix`, one of `next_variants`, and any variants with lower indices.
///
/// All one-variant extensions of `prefix` are evaluated together, by the unit whose
/// `next_variants` starts at 0.
#[derive(Clone, Debug)]
pub(super) struct Unit {
    pub prefix: Vec<usize>,
    pub next_variants: Range<usize>,
    /// The variants that may extend the prefix are `0..end`.
    pub end: usize,
}

impl Unit {
    /// Creates the unit of all extensions of `prefix` by variants in `0..end`.
    pub fn from_prefix(prefix: Vec<usize>, end: usize) -> Self {
        Self { prefix, next_variants: 0..end, end }
    }

    /// Estimates the run time, relative to evaluating one configuration.
    pub fn estimate_cost(&self, max_size: usize) -> f64 {
        let Range { start, end } = self.next_variants;
        let max_depth = max_size - self.prefix.len();
        let estimate_level_cost = |depth: usize| {
            let node_count = count_combinations(end, depth) - count_combinations(start, depth);
            let node_cost = if depth < max_depth { INTERNAL_NODE_COST } else { 1.0 };
            node_count * node_cost
        };
        (1..=max_depth).map(estimate_level_cost).sum()
    }

    /// Splits the unit in two, or returns `None` if its cost is at most `MAX_UNIT_COST`.
    pub fn split(&self, max_size: usize) -> Option<[Self; 2]> {
        if self.estimate_cost(max_size) <= MAX_UNIT_COST {
            return None;
        }
        let Range { start, end } = self.next_variants;
        if end - start == 1 {
            let longer_prefix = [&self.prefix[..], &[start]].concat();
            return Self::from_prefix(longer_prefix, start).split(max_size);
        }
        let middle = start.midpoint(end);
        let halves = [start..middle, middle..end];
        Some(halves.map(|next_variants| Self { next_variants, ..self.clone() }))
    }
}
