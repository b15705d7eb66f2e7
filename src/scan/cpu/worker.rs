//! Counts units of order 2 and above, on one thread.

use std::ops::Range;

use super::Engine;
use super::counter::{Prefix, TableCounter};
use super::counts::{CountsBuffer, PrefixCounts};
use super::filter::BoundFilter;
use super::panel::Panel;
use super::subtile::Subtile;
use super::tile::Tile;
use crate::scan::plan::units::Unit;
use crate::scan::plan::{Plan, split_into_blocks};
use crate::scores::Moments;
use crate::simd::Simd;
use crate::{JobMonitor, Result};

/// Consumes the contingency tables that the engine counts for one model order.
///
/// From order 3, a prefix has two SNPs, and each is first counted alone. These *marginal* counts
/// have an index for each subtile, below [`count_marginal_entries`], that is valid while in use.
pub(crate) trait TableConsumer {
    /// Receives the models of order 1, which the consumer counts itself.
    fn consume_single_snps<S: Simd>(&mut self, simd: S, snps: Range<usize>) -> Result<()>;

    /// Signals that the following units have the tile and the conditioning SNPs of this one.
    fn begin_tile(&mut self, _unit: &Unit) {}

    /// Receives the tables with only one SNP of the prefix.
    fn consume_prefix_snp<S: Simd>(
        &mut self,
        _simd: S,
        _subtile: &Subtile,
        _marginal_index: usize,
    ) -> Result<()> {
        Ok(())
    }

    /// Receives the tables of full order, with the marginal indices of `a` and `b` from order 3.
    fn consume_models<S: Simd>(
        &mut self,
        simd: S,
        subtile: &Subtile,
        marginal_indices: Option<[usize; 2]>,
    ) -> Result<()>;
}

/// One entry for each subtile of each SNP in a block of `a` and a block of `b`.
pub(crate) fn count_marginal_entries(plan: &Plan) -> usize {
    if plan.prefix_snp_count == 2 { 2 * plan.batch_size * plan.subtile_count } else { 0 }
}

pub(crate) struct Worker<'a, S, C> {
    simd: S,
    plan: &'a Plan,
    counter: TableCounter<'a>,
    consumer: C,
    /// The first lane and the conditioning SNPs for which the counts are valid.
    current_tile: Option<(usize, Vec<usize>)>,
    /// By subtile.
    empty_prefix: CountsBuffer,
    /// By marginal index.
    marginals: CountsBuffer,
    /// The first SNP of each half of `marginals`, once it is counted.
    block_starts: [Option<usize>; 2],
    scratch: CountsBuffer,
}

impl<'a, S: Simd, C: TableConsumer> Worker<'a, S, C> {
    pub fn new(
        simd: S,
        engine: &'a Engine,
        plan: &'a Plan,
        consumer: C,
        monitor: &'a JobMonitor,
    ) -> Self {
        let counter = TableCounter::new(&engine.panel, plan, engine.cache_budget_bytes, monitor);
        Self {
            simd,
            plan,
            consumer,
            current_tile: None,
            empty_prefix: counter.allocate_counts(0, 1),
            marginals: counter
                .allocate_counts(1, count_marginal_entries(plan) / plan.subtile_count),
            block_starts: [None; 2],
            scratch: counter.allocate_scratch(),
            counter,
        }
    }

    pub fn order(&self) -> usize {
        self.plan.order
    }

    pub fn run_unit(&mut self, unit: &Unit) -> Result<()> {
        if self.current_tile.as_ref().is_none_or(|(tile_start, conditioning_snps)| {
            (*tile_start, conditioning_snps) != (unit.tile_start, &unit.conditioning_snps)
        }) {
            self.counter.select_tile(
                self.simd,
                unit.tile_start,
                &unit.conditioning_snps,
                &mut self.empty_prefix,
            )?;
            self.consumer.begin_tile(unit);
            self.block_starts = [None; 2];
            self.current_tile = Some((unit.tile_start, unit.conditioning_snps.clone()));
        }
        if unit.order == 2 {
            self.run_one_snp_prefixes(unit)
        } else {
            self.run_two_snp_prefixes(unit)
        }
    }

    fn run_one_snp_prefixes(&mut self, unit: &Unit) -> Result<()> {
        let Self { simd, plan, counter, consumer, empty_prefix, scratch, .. } = self;
        for batch in split_into_blocks(unit.b_block.clone(), plan.batch_size) {
            let prefixes = build_single_prefixes(plan, unit.tile_start, batch);
            counter.count_and_visit(
                *simd,
                &prefixes,
                scratch,
                |prefix, subtile_index, counts| {
                    let prefix_counts = PrefixCounts {
                        empty_prefix: &empty_prefix[subtile_index],
                        b: counts,
                        a_and_ab: None,
                    };
                    consumer.consume_models(
                        *simd,
                        &Subtile::new(
                            plan,
                            unit.tile_start,
                            &unit.conditioning_snps,
                            prefix,
                            subtile_index,
                            prefix_counts,
                        ),
                        None,
                    )
                },
            )?;
        }
        Ok(())
    }

    fn run_two_snp_prefixes(&mut self, unit: &Unit) -> Result<()> {
        let a_start = self.count_marginals(0, unit, &unit.a_block)?;
        let b_start =
            self.count_marginals(usize::from(unit.b_block != unit.a_block), unit, &unit.b_block)?;
        let Self { simd, plan, counter, consumer, empty_prefix, marginals, scratch, .. } = self;
        let mut prefixes = Vec::new();
        for b in unit.b_block.clone() {
            let a_snps = unit.a_block.start..unit.a_block.end.min(b);
            prefixes.clear();
            prefixes.extend(a_snps.map(|a| Prefix {
                snps: [a, b],
                lane_count: plan.count_tile_lanes(unit.tile_start, a),
            }));
            counter.count_and_visit(
                *simd,
                &prefixes,
                scratch,
                |prefix, subtile_index, counts| {
                    let a_index = a_start
                        + (prefix.snps[0] - unit.a_block.start) * plan.subtile_count
                        + subtile_index;
                    let b_index =
                        b_start + (b - unit.b_block.start) * plan.subtile_count + subtile_index;
                    let a_and_ab = Some((&marginals[a_index], counts));
                    let prefix_counts = PrefixCounts {
                        empty_prefix: &empty_prefix[subtile_index],
                        b: &marginals[b_index],
                        a_and_ab,
                    };
                    let subtile = Subtile::new(
                        plan,
                        unit.tile_start,
                        &unit.conditioning_snps,
                        prefix,
                        subtile_index,
                        prefix_counts,
                    );
                    consumer.consume_models(*simd, &subtile, Some([a_index, b_index]))
                },
            )?;
        }
        Ok(())
    }

    /// Counts a block of single SNPs into one half of `marginals`, and returns its first index.
    fn count_marginals(&mut self, half: usize, unit: &Unit, block: &Range<usize>) -> Result<usize> {
        let Self { simd, plan, counter, consumer, empty_prefix, marginals, block_starts, .. } =
            self;
        let first_index = half * count_marginal_entries(plan) / 2;
        if block_starts[half].replace(block.start) == Some(block.start) {
            return Ok(first_index);
        }
        let prefixes = build_single_prefixes(plan, unit.tile_start, block.clone());
        counter.count_prefixes(*simd, &prefixes, marginals, first_index)?;
        for (index, prefix) in prefixes.iter().enumerate() {
            for subtile_index in 0..prefix.lane_count.div_ceil(plan.lanes_per_subtile()) {
                let marginal_index = first_index + index * plan.subtile_count + subtile_index;
                let prefix_counts = PrefixCounts {
                    empty_prefix: &empty_prefix[subtile_index],
                    b: &marginals[marginal_index],
                    a_and_ab: None,
                };
                consumer.consume_prefix_snp(
                    *simd,
                    &Subtile::new(
                        plan,
                        unit.tile_start,
                        &unit.conditioning_snps,
                        prefix,
                        subtile_index,
                        prefix_counts,
                    ),
                    marginal_index,
                )?;
            }
        }
        Ok(first_index)
    }
}

/// Returns the minimum memory of a worker and its consumer.
pub(crate) fn compute_min_bytes(plan: &Plan, panel: &Panel) -> usize {
    if plan.order == 1 {
        return 0;
    }
    let (cell_bytes, mask_count) = match &panel.sorted_trait {
        None => (size_of::<[u32; 2]>(), 1),
        Some(sorted_trait) => (size_of::<Moments>(), sorted_trait.fine_masks.len() + 2),
    };
    let subset_bytes = plan.part_count * 4usize.pow(plan.order as u32) * 2 * cell_bytes;
    let segment_bytes =
        plan.conditioning_row_count() * mask_count * panel.genotypes.sample_count() / 7;
    plan.counts_bytes()
        + Tile::compute_min_bytes(plan)
        + BoundFilter::estimate_bytes(plan)
        + subset_bytes
        + segment_bytes
}

fn build_single_prefixes(plan: &Plan, tile_start: usize, snps: Range<usize>) -> Vec<Prefix<1>> {
    snps.map(|snp| Prefix { snps: [snp], lane_count: plan.count_tile_lanes(tile_start, snp) })
        .collect()
}
