//! The device-independent layout of one order's models for counting.
//!
//! A model's SNPs, in ascending order, have the three roles that [`crate::scan`] defines:
//!
//! | order | lane SNPs | prefix | conditioning SNPs |
//! |---|---|---|---|
//! | 2 | 1 | `b` | |
//! | 3 | 1 | `a`, `b` | |
//! | 4 to 6 | 2 | `a`, `b` | 0 to 2 |
//!
//! Lanes hold pairs from order 4 on, where panels are too small to fill vectors with single SNPs.
//! A beam search has a lane and a prefix of one SNP each at any order.

pub(super) mod units;

use std::ops::Range;

use crate::scores::count_genotype_rows;
use crate::simd::{Counters, LINE_LANES, MAX_ROWS, SLOTS};
use crate::stats::combinatorics::count_combinations;

/// The memory limit for one thread's counts, unless a single prefix needs more.
const MAX_COUNTS_BYTES: usize = 4 << 20;

/// The size of one sample list's counts: its counters and its sample count, padded to a cache line.
/// It determines `subtile_count` and `batch_size`, and so the stored unit numbering.
pub(crate) const LIST_COUNTS_BYTES: usize =
    (size_of::<Counters>() + size_of::<i32>()).next_multiple_of(align_of::<Counters>());

/// The dimensions of a scan's data. A plan depends on these, and not on the device that counts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PanelShape {
    pub snp_count: usize,
    pub sample_count: usize,
    /// The number of strata times the number of anchor levels or folds.
    pub part_count: usize,
    /// Whether a table can hold fewer samples than the strata do.
    pub has_missing: bool,
    pub is_quantitative: bool,
}

/// The panel SNPs that are eligible for each role: all of them, except between two lists.
#[derive(Clone, Debug)]
pub(crate) struct SnpRanges {
    /// Lanes take their SNPs from `0..lane_end`.
    pub lane_end: usize,
    pub prefixes: Range<usize>,
}

impl SnpRanges {
    pub fn from_snp_count(snp_count: usize) -> Self {
        Self { lane_end: snp_count, prefixes: 0..snp_count }
    }

    /// Returns the number of models of `order`, exact up to 2^53.
    pub fn count_models(&self, order: usize) -> f64 {
        let snp_count = self.prefixes.end;
        // Between two lists, subtract the pairs whose SNPs are both in only one of them.
        (count_combinations(snp_count, order)
            - count_combinations(self.prefixes.start, order)
            - count_combinations(snp_count - self.lane_end, order))
        .round()
    }
}

/// The roles and block sizes for one order.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub order: usize,
    pub snp_ranges: SnpRanges,
    pub lane_snp_count: usize,
    pub prefix_snp_count: usize,
    /// Whether any call in the panel is missing.
    pub has_missing: bool,
    pub part_count: usize,
    /// The number of subtiles in a tile.
    pub subtile_count: usize,
    /// The number of prefixes counted together; from order 3, the size of an `a` or `b` block.
    pub batch_size: usize,
}

impl Plan {
    pub fn new(order: usize, snp_ranges: SnpRanges, shape: PanelShape) -> Self {
        let lane_snp_count = if order < 4 { 1 } else { 2 };
        Self::with_roles(order, snp_ranges, shape, lane_snp_count, (order - 1).min(2))
    }

    /// A plan for adding each SNP to given models. It has no numbered units.
    pub fn for_beam_extension(order: usize, shape: PanelShape) -> Self {
        Self::with_roles(order, SnpRanges::from_snp_count(shape.snp_count), shape, 1, 1)
    }

    fn with_roles(
        order: usize,
        snp_ranges: SnpRanges,
        shape: PanelShape,
        lane_snp_count: usize,
        prefix_snp_count: usize,
    ) -> Self {
        let batch_size =
            snp_ranges.prefixes.len().min(if prefix_snp_count == 1 { 128 } else { 32 });
        // A quantitative trait has many sample lists. More subtiles amortise the cost of building
        // them, provided that all fit in the cache.
        let max_subtile_count =
            if shape.is_quantitative && shape.sample_count <= MAX_ROWS * 2 / 3 { 6 } else { 2 };
        let mut plan = Self {
            order,
            snp_ranges,
            lane_snp_count,
            prefix_snp_count,
            has_missing: shape.has_missing,
            part_count: shape.part_count,
            subtile_count: max_subtile_count,
            batch_size,
        };
        let lane_count = plan.count_lanes_before(usize::MAX);
        plan.subtile_count =
            lane_count.div_ceil(plan.lanes_per_subtile()).clamp(1, max_subtile_count);
        while plan.counts_bytes() > MAX_COUNTS_BYTES && plan.batch_size > 1 {
            if plan.subtile_count > 1 { plan.subtile_count /= 2 } else { plan.batch_size /= 2 }
        }
        plan
    }

    pub fn conditioning_snp_count(&self) -> usize {
        self.order - self.lane_snp_count - self.prefix_snp_count
    }

    pub fn conditioning_row_count(&self) -> usize {
        count_genotype_rows(self.conditioning_snp_count())
    }

    /// A subgroup is a part, a row of the conditioning SNPs and a class, indexed in that order.
    pub fn subgroup_count(&self) -> usize {
        2 * self.part_count * self.conditioning_row_count()
    }

    /// The number of rows of a table, over all parts.
    pub fn table_row_count(&self) -> usize {
        self.part_count * count_genotype_rows(self.order)
    }

    /// One counter slot for each of a lane's rows, except one that the others determine.
    pub fn slots_per_lane(&self) -> usize {
        count_genotype_rows(self.lane_snp_count) - usize::from(!self.has_missing)
    }

    pub fn lanes_per_subtile(&self) -> usize {
        SLOTS / self.slots_per_lane() * LINE_LANES
    }

    pub fn lanes_per_tile(&self) -> usize {
        self.subtile_count * self.lanes_per_subtile()
    }

    /// Returns the number of sample lists per subgroup for a prefix of `prefix_snp_count` SNPs.
    pub fn count_sample_lists(&self, prefix_snp_count: usize) -> usize {
        (2 + usize::from(self.has_missing)).pow(prefix_snp_count as u32)
    }

    /// The memory for one thread's counts.
    pub fn counts_bytes(&self) -> usize {
        let lists_per_prefix = if self.prefix_snp_count == 2 {
            2 * self.count_sample_lists(1) + self.count_sample_lists(2)
        } else {
            self.count_sample_lists(1)
        };
        (1 + self.batch_size * lists_per_prefix)
            * self.subtile_count
            * self.subgroup_count()
            * LIST_COUNTS_BYTES
    }

    /// Counts the lanes whose SNPs are all below `snp_end`. They are the first lanes.
    pub fn count_lanes_before(&self, snp_end: usize) -> usize {
        let snp_count = snp_end.min(self.snp_ranges.lane_end);
        if self.lane_snp_count == 1 {
            snp_count
        } else {
            snp_count * snp_count.saturating_sub(1) / 2
        }
    }

    /// Counts the lanes of the tile at `tile_start` whose SNPs are all below `snp_end`.
    pub fn count_tile_lanes(&self, tile_start: usize, snp_end: usize) -> usize {
        self.count_lanes_before(snp_end).saturating_sub(tile_start).min(self.lanes_per_tile())
    }

    /// Returns a lane's SNPs in ascending order; a single SNP is repeated.
    pub fn get_lane_snps(&self, lane: usize) -> [usize; 2] {
        if self.lane_snp_count == 1 {
            return [lane; 2];
        }
        let second_snp = (8 * lane + 1).isqrt().div_ceil(2);
        [lane - second_snp * (second_snp - 1) / 2, second_snp]
    }
}

pub(crate) fn split_into_blocks(
    range: Range<usize>,
    block_size: usize,
) -> impl Iterator<Item = Range<usize>> + Clone {
    let end = range.end;
    range.step_by(block_size).map(move |start| start..end.min(start + block_size))
}
