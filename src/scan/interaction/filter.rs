//! Pools a subtile's tables over the strata, and discards those whose interaction is too weak.

use super::products::TileProducts;
use super::scoring::InteractionScoring;
use crate::Result;
use crate::genotypes::iter_set_bits;
use crate::scan::cpu::panel::Panel;
use crate::scan::cpu::subtile::{Subtile, TableVisitor};
use crate::scan::cpu::table_buffer::{BufferedLane, TableBuffer};
use crate::scan::plan::Plan;
use crate::scores::interaction::Split;
use crate::scores::{InteractionBound, LaneTables};
use crate::simd::Simd;

/// A lane whose upper bound reaches the cutoff.
pub(super) struct Candidate<'a> {
    /// The index within the subtile.
    pub lane: usize,
    /// The table of each part, as it was counted.
    pub table: BufferedLane<'a>,
    /// The counts and approximate sums of residuals, as one part.
    pub pooled_table: BufferedLane<'a>,
}

type OnCandidate<'a> = &'a mut dyn FnMut(Candidate) -> Result<()>;

pub(super) struct InteractionFilter<'a> {
    pub bound: InteractionBound,
    pub products: TileProducts<'a>,
    pub splits: Vec<Split>,
    /// For each part: the count factor and the two sum factors.
    part_weights: Vec<[f32; 3]>,
    buffer: TableBuffer,
    pooled_buffer: TableBuffer,
}

impl<'a> InteractionFilter<'a> {
    pub fn new(panel: &'a Panel, plan: &'a Plan, scoring: &InteractionScoring) -> Self {
        let splits = Split::list_all(plan.order);
        let part_weights = scoring.part_weights.iter().map(|weights| {
            let [first, second] = weights.sum_factors;
            [weights.count_factor, first, second].map(|factor| factor as f32)
        });
        Self {
            bound: InteractionBound::new(&splits, scoring.pseudocount, scoring.error_norm),
            products: TileProducts::new(panel, plan),
            splits,
            part_weights: part_weights.collect(),
            buffer: TableBuffer::new(plan.part_count, plan.order),
            pooled_buffer: TableBuffer::new(1, plan.order),
        }
    }

    /// Calls `on_candidate` for each lane that may reach the cutoff of `self.bound`.
    pub fn filter_subtile<S: Simd>(
        &mut self,
        simd: S,
        subtile: &Subtile,
        on_candidate: OnCandidate,
    ) -> Result<()> {
        if subtile.order() > 2 {
            self.products.select_prefix(subtile.prefix);
        }
        subtile.visit_tables(simd, &mut FilterVisitor { simd, filter: self, subtile, on_candidate })
    }

    /// Tries the zero fit on pairs with one part, whose tables need not be stored for it.
    #[inline(always)]
    fn screen_pairs<S: Simd>(&self, s: S, tables: &impl LaneTables<S>, weights: [f32; 3]) -> u32 {
        let mut squares = [s.splat(0.0); 3];
        tables.for_each_triple(
            0,
            #[inline(always)]
            |_, rows| {
                for (squares, row) in squares.iter_mut().zip(rows) {
                    *squares = self.bound.add_square(s, convert_row(s, row, weights), *squares);
                }
            },
        );
        self.bound.screen_pairs(s, s.add(s.add(squares[0], squares[1]), squares[2]))
    }

    #[inline(always)]
    fn pool_parts<S: Simd>(&mut self, s: S, tables: &impl LaneTables<S>) {
        let cells = self.pooled_buffer.rows_mut::<S>();
        for (part, &weights) in self.part_weights.iter().enumerate() {
            tables.for_each_triple(
                part,
                #[inline(always)]
                |first_row, rows| {
                    for (cell, row) in cells[first_row..][..3].iter_mut().zip(rows) {
                        let [count, sum] = convert_row(s, row, weights);
                        *cell = match part {
                            0 => [count, sum],
                            _ => [s.add(cell[0], count), s.add(cell[1], sum)],
                        };
                    }
                },
            );
        }
    }

    /// Returns the lanes of `lane_mask` whose pooled table may reach the cutoff. It is not inlined,
    /// so that all table shapes share one copy.
    #[inline(never)]
    fn test_pooled_tables<S: Simd>(
        &mut self,
        s: S,
        subtile: &Subtile,
        vector: usize,
        lane_mask: u32,
    ) -> u32 {
        s.run(
            #[inline(always)]
            || {
                let cells = self.pooled_buffer.rows::<S>();
                if let [split] = &self.splits[..] {
                    return lane_mask & self.bound.test_pairs(s, cells, split);
                }
                let factors = self.products.get_factors::<S>(subtile, vector);
                self.bound.test_higher_orders(s, cells, &factors, &self.splits, lane_mask)
            },
        )
    }
}

/// Converts a row of one part's counted table to a count and a sum of residuals.
#[inline(always)]
fn convert_row<S: Simd>(
    s: S,
    [first, second]: [S::Floats; 2],
    [count_factor, first_factor, second_factor]: [f32; 3],
) -> [S::Floats; 2] {
    let first_term = s.mul(first, s.splat(first_factor));
    [
        s.mul_add(second, s.splat(count_factor), first),
        s.mul_add(second, s.splat(second_factor), first_term),
    ]
}

struct FilterVisitor<'a, 'b, S> {
    simd: S,
    filter: &'a mut InteractionFilter<'b>,
    subtile: &'a Subtile<'a>,
    on_candidate: OnCandidate<'a>,
}

impl<S: Simd> TableVisitor<S> for FilterVisitor<'_, '_, S> {
    #[inline(always)]
    fn visit(&mut self, vector: usize, tables: &impl LaneTables<S>, lane_mask: u32) -> Result<()> {
        let (s, filter) = (self.simd, &mut *self.filter);
        if tables.is_pair()
            && let [weights] = filter.part_weights[..]
            && filter.screen_pairs(s, tables, weights) & lane_mask == 0
        {
            return Ok(());
        }
        filter.pool_parts(s, tables);
        let lane_mask = filter.test_pooled_tables(s, self.subtile, vector, lane_mask);
        if lane_mask == 0 {
            return Ok(());
        }
        filter.buffer.fill::<S>(tables);
        for lane in iter_set_bits(lane_mask) {
            (self.on_candidate)(Candidate {
                lane: vector * S::LANES + lane,
                table: filter.buffer.get_lane_table::<S>(lane),
                pooled_table: filter.pooled_buffer.get_lane_table::<S>(lane),
            })?;
        }
        Ok(())
    }
}
