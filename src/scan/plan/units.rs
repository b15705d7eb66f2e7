//! The units of a scan, and their numbering.
//!
//! Checkpoints and shards store unit numbers, so changing which models a number denotes changes
//! their file format.

use std::mem::take;
use std::ops::Range;

use itertools::Itertools;

use super::{Plan, split_into_blocks};

/// The number of SNPs in a unit of order 1.
const SINGLE_SNPS_PER_UNIT: usize = 1 << 14;
/// The number of prefixes in a unit of order 2.
const PREFIXES_PER_PAIR_UNIT: usize = 256;

/// The smallest schedulable part of a scan. It depends only on the data and the settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub(crate) order: usize,
    /// The tile's first lane.
    pub(crate) tile_start: usize,
    pub(crate) conditioning_snps: Vec<usize>,
    /// Empty below order 3.
    pub(crate) a_block: Range<usize>,
    /// At order 1, the SNPs to score.
    pub(crate) b_block: Range<usize>,
    pub(crate) model_count: u64,
}

impl Unit {
    /// The number of models in the unit.
    pub fn model_count(&self) -> u64 {
        self.model_count
    }
}

/// Each plan's range of unit numbers. The ranges are consecutive from 0.
pub(crate) struct UnitNumbering(Vec<Range<u64>>);

impl UnitNumbering {
    pub fn new(plans: &[Plan]) -> Self {
        let mut ranges = Vec::new();
        let mut start = 0;
        for plan in plans {
            let end = start + plan.unit_count();
            ranges.push(start..end);
            start = end;
        }
        Self(ranges)
    }

    pub fn unit_count(&self) -> u64 {
        self.0.last().map_or(0, |numbers| numbers.end)
    }

    /// Yields the index of each plan that overlaps `numbers`, and the overlap numbered from the
    /// plan's first unit.
    pub fn split_by_plan(
        &self,
        numbers: Range<u64>,
    ) -> impl Iterator<Item = (usize, Range<u64>)> + Send {
        let to_plan_units = move |range: &Range<u64>| {
            let [start, end] =
                [numbers.start, numbers.end].map(|n| n.clamp(range.start, range.end));
            start - range.start..end - range.start
        };
        self.0.iter().map(to_plan_units).enumerate().filter(|(_, units)| !units.is_empty())
    }
}

type BoxedIterator<'a, T = Unit> = Box<dyn Iterator<Item = T> + Send + 'a>;

impl Plan {
    pub fn unit_count(&self) -> u64 {
        match self.order {
            1 => self.snp_ranges.prefixes.end.div_ceil(SINGLE_SNPS_PER_UNIT) as u64,
            _ => self.tile_starts().map(|tile_start| self.count_tile_units(tile_start)).sum(),
        }
    }

    pub fn iter_unit_range(&self, numbers: Range<u64>) -> impl Iterator<Item = Unit> + Send {
        self.iter_units_from(numbers.start).zip(numbers).map(|(unit, _)| unit)
    }

    /// Skips entire tiles, conditioning sets and blocks by count, so any shard starts quickly.
    pub fn iter_units_from(&self, skip_count: u64) -> BoxedIterator<'_> {
        let order = self.order;
        let end = self.snp_ranges.prefixes.end;
        if order == 1 {
            return Box::new(
                split_into_blocks(0..end, SINGLE_SNPS_PER_UNIT).skip(skip_count as usize).map(
                    move |b_block| Unit {
                        order,
                        tile_start: 0,
                        conditioning_snps: Vec::new(),
                        a_block: 0..0,
                        model_count: b_block.len() as u64,
                        b_block,
                    },
                ),
            );
        }
        let tile_starts = skip_units(self.tile_starts(), skip_count, |&tile_start| {
            self.count_tile_units(tile_start)
        });
        Box::new(tile_starts.flat_map(move |(tile_start, skip_count)| {
            let start = self.get_first_prefix(tile_start);
            let get_prefix_range = move |conditioning_snps: &[usize]| {
                start..conditioning_snps.first().copied().unwrap_or(end)
            };
            let conditioning_sets =
                (start + self.prefix_snp_count..end).combinations(self.conditioning_snp_count());
            let count_units = move |conditioning_snps: &Vec<usize>| {
                self.count_block_pairs(get_prefix_range(conditioning_snps))
            };
            skip_units(conditioning_sets, skip_count, count_units).flat_map(
                move |(conditioning_snps, skip_count)| {
                    self.iter_block_pairs(get_prefix_range(&conditioning_snps), skip_count).map(
                        move |(a_block, b_block)| {
                            let model_count =
                                self.count_unit_models(tile_start, &a_block, &b_block);
                            Unit {
                                order,
                                tile_start,
                                conditioning_snps: conditioning_snps.clone(),
                                a_block,
                                b_block,
                                model_count,
                            }
                        },
                    )
                },
            )
        }))
    }

    fn tile_starts(&self) -> impl Iterator<Item = usize> + Send {
        let snp_end = self.snp_ranges.prefixes.end.saturating_sub(self.order - self.lane_snp_count);
        (0..self.count_lanes_before(snp_end)).step_by(self.lanes_per_tile())
    }

    fn get_first_prefix(&self, tile_start: usize) -> usize {
        (self.get_lane_snps(tile_start)[1] + 1).max(self.snp_ranges.prefixes.start)
    }

    fn count_tile_units(&self, tile_start: usize) -> u64 {
        let (start, end) = (self.get_first_prefix(tile_start), self.snp_ranges.prefixes.end);
        if self.conditioning_snp_count() == 0 {
            return self.count_block_pairs(start..end);
        }
        let count_conditioning_sets =
            |snp: usize| (end - snp - 1).pow(self.conditioning_snp_count() as u32 - 1) as u64;
        let first_snps = start + self.prefix_snp_count..end;
        first_snps
            .map(|snp| count_conditioning_sets(snp) * self.count_block_pairs(start..snp))
            .sum()
    }

    /// Returns the number of items of [`Self::iter_block_pairs`].
    fn count_block_pairs(&self, prefixes: Range<usize>) -> u64 {
        let (snp_count, batch_size) = (prefixes.len() as u64, self.batch_size as u64);
        if self.order == 2 {
            return snp_count.div_ceil(PREFIXES_PER_PAIR_UNIT as u64);
        }
        // A block is paired with each later one, and with itself if it has at least two SNPs.
        let block_count = snp_count.div_ceil(batch_size);
        let singleton_count =
            if batch_size == 1 { block_count } else { u64::from(snp_count % batch_size == 1) };
        block_count * (block_count + 1) / 2 - singleton_count
    }

    /// Yields the `(a_block, b_block)` of each unit, after the first `skip_count`.
    fn iter_block_pairs(
        &self,
        prefixes: Range<usize>,
        skip_count: u64,
    ) -> BoxedIterator<'_, (Range<usize>, Range<usize>)> {
        if self.order == 2 {
            let b_blocks =
                split_into_blocks(prefixes, PREFIXES_PER_PAIR_UNIT).skip(skip_count as usize);
            return Box::new(b_blocks.map(|b_block| (0..0, b_block)));
        }
        let end = prefixes.end;
        let count_units = move |a_block: &Range<usize>| {
            self.count_block_pairs(a_block.start..end) - self.count_block_pairs(a_block.end..end)
        };
        Box::new(
            skip_units(split_into_blocks(prefixes, self.batch_size), skip_count, count_units)
                .flat_map(move |(a_block, skip_count)| {
                    let pairs = split_into_blocks(a_block.start..end, self.batch_size)
                        .map(move |b_block| (a_block.clone(), b_block));
                    pairs
                        .filter(|(a_block, b_block)| a_block.start + 1 < b_block.end)
                        .skip(skip_count as usize)
                }),
        )
    }

    fn count_unit_models(
        &self,
        tile_start: usize,
        a_block: &Range<usize>,
        b_block: &Range<usize>,
    ) -> u64 {
        let count_lanes = |snp| self.count_tile_lanes(tile_start, snp) as u64;
        let count_partners = |a: usize| (b_block.start.max(a + 1)..b_block.end).len() as u64;
        match self.order {
            2 => b_block.clone().map(count_lanes).sum(),
            _ => a_block.clone().map(|a| count_lanes(a) * count_partners(a)).sum(),
        }
    }
}

/// Drops the groups that lie within the first `skip_count` units, and yields each remaining group
/// with the number of its units still to skip.
fn skip_units<T>(
    groups: impl Iterator<Item = T>,
    mut skip_count: u64,
    count_units: impl Fn(&T) -> u64,
) -> impl Iterator<Item = (T, u64)> {
    groups.filter_map(move |group| {
        if skip_count > 0
            && let Some(remainder) = skip_count.checked_sub(count_units(&group))
        {
            skip_count = remainder;
            return None;
        }
        Some((group, take(&mut skip_count)))
    })
}
