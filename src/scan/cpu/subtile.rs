//! The counted models that share a prefix, conditioning SNPs and a subtile of lanes.

use super::counter::Prefix;
use super::counts::{PrefixCounts, Tables};
use crate::Result;
use crate::scan::MAX_ORDER;
use crate::scan::plan::Plan;
use crate::scores::LaneTables;
use crate::simd::Simd;

pub(crate) struct Subtile<'a> {
    plan: &'a Plan,
    prefix_counts: PrefixCounts<'a>,
    pub conditioning_snps: &'a [usize],
    pub prefix: &'a [usize],
    /// The index of the subtile within its tile.
    pub index: usize,
    pub first_lane: usize,
    lane_count: usize,
}

/// Receives a subtile's tables, one vector of lanes at a time. `visit` must be
/// `#[inline(always)]`, to be compiled with the back end's target features.
pub(crate) trait TableVisitor<S: Simd> {
    /// `lane_mask` has a bit set for each lane of the vector that holds a model.
    fn visit(&mut self, vector: usize, tables: &impl LaneTables<S>, lane_mask: u32) -> Result<()>;
}

impl<'a> Subtile<'a> {
    pub fn new<const N: usize>(
        plan: &'a Plan,
        tile_start: usize,
        conditioning_snps: &'a [usize],
        prefix: &'a Prefix<N>,
        index: usize,
        prefix_counts: PrefixCounts<'a>,
    ) -> Self {
        let lane_offset = index * plan.lanes_per_subtile();
        let lane_count = plan.lanes_per_subtile().min(prefix.lane_count - lane_offset);
        Self {
            plan,
            prefix_counts,
            conditioning_snps,
            prefix: &prefix.snps,
            index,
            first_lane: tile_start + lane_offset,
            lane_count,
        }
    }

    pub fn order(&self) -> usize {
        self.conditioning_snps.len() + self.plan.lane_snp_count + self.prefix.len()
    }

    /// Yields the SNPs of a lane's model, in the order of its table's axes.
    pub fn iter_model_snps(&self, lane: usize) -> impl Iterator<Item = usize> + Clone {
        let lane_snps = self
            .plan
            .get_lane_snps(self.first_lane + lane)
            .into_iter()
            .take(self.plan.lane_snp_count);
        self.conditioning_snps.iter().copied().chain(lane_snps).chain(self.prefix.iter().copied())
    }

    /// Returns [`Self::iter_model_snps`], padded with zeros.
    pub fn collect_model_snps(&self, lane: usize) -> [usize; MAX_ORDER] {
        let mut snps = [0; MAX_ORDER];
        for (target, snp) in snps.iter_mut().zip(self.iter_model_snps(lane)) {
            *target = snp;
        }
        snps
    }

    pub fn visit_tables<S: Simd, V: TableVisitor<S>>(
        &self,
        simd: S,
        visitor: &mut V,
    ) -> Result<()> {
        // The constants are `PREFIX`, `ROWS` and `CODES` of `Tables`.
        let visit =
            match (self.prefix.len() == 2, self.plan.lane_snp_count == 2, self.plan.has_missing) {
                (false, false, false) => Self::visit_shape::<S, V, 1, 3, 2>,
                (false, false, true) => Self::visit_shape::<S, V, 1, 3, 3>,
                (false, true, false) => Self::visit_shape::<S, V, 1, 9, 2>,
                (false, true, true) => Self::visit_shape::<S, V, 1, 9, 3>,
                (true, false, false) => Self::visit_shape::<S, V, 2, 3, 2>,
                (true, false, true) => Self::visit_shape::<S, V, 2, 3, 3>,
                (true, true, false) => Self::visit_shape::<S, V, 2, 9, 2>,
                (true, true, true) => Self::visit_shape::<S, V, 2, 9, 3>,
            };
        visit(self, simd, visitor)
    }

    fn visit_shape<
        S: Simd,
        V: TableVisitor<S>,
        const PREFIX: usize,
        const ROWS: usize,
        const CODES: usize,
    >(
        &self,
        simd: S,
        visitor: &mut V,
    ) -> Result<()> {
        let Self { prefix_counts, lane_count, .. } = *self;
        let conditioning_row_count =
            if (PREFIX, ROWS) == (2, 3) { 1 } else { self.plan.conditioning_row_count() };
        simd.run(
            #[inline(always)]
            || {
                let mut tables = Tables::<S, PREFIX, ROWS, CODES>::new(
                    simd,
                    prefix_counts,
                    conditioning_row_count,
                );
                for vector in 0..lane_count.div_ceil(S::LANES) {
                    tables.select_vector(vector);
                    let lane_mask =
                        u32::MAX >> (32 - (lane_count - vector * S::LANES).min(S::LANES));
                    visitor.visit(vector, &tables, lane_mask)?;
                }
                Ok(())
            },
        )
    }
}
