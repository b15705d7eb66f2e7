//! Discards the tables of a subtile whose upper bound is below the cutoff.

use super::subtile::{Subtile, TableVisitor};
use super::table_buffer::{BufferedLane, TableBuffer};
use crate::Result;
use crate::genotypes::iter_set_bits;
use crate::scan::plan::Plan;
use crate::scan::ranking::scoring::{BoundedScorer, PanelScoring};
use crate::scores::{
    BinaryBound, LaneTables, PrefilterBound, QuantitativeBound, count_genotype_rows,
};
use crate::simd::{CacheLine, LINE_LANES, Simd};

/// The score that each lane must reach: the minimum of `score` and of `gain` plus the lane's best
/// known subset score, which is the maximum of `shared_subset_score` and its two `subset_scores`.
pub(crate) struct LaneCutoffs<'a> {
    pub score: f32,
    pub gain: f32,
    pub shared_subset_score: f32,
    pub subset_scores: [&'a [CacheLine]; 2],
}

/// A lane whose upper bound reaches its cutoff.
pub(crate) struct Candidate<'a> {
    /// The index within the subtile.
    pub lane: usize,
    /// A lower bound on the score of its best subset.
    pub subset_score: f32,
    pub table: BufferedLane<'a>,
}

type OnCandidate<'a> = &'a mut dyn FnMut(Candidate) -> Result<()>;

pub(crate) struct BoundFilter<'a> {
    plan: &'a Plan,
    scoring: &'a PanelScoring,
    buffer: TableBuffer,
    /// For each subtile: the first lane for which it was computed, and each lane's sum of squares
    /// over the samples with a missing call at its SNPs.
    missing_squares: Vec<(Option<usize>, Vec<CacheLine>)>,
    /// By order.
    backoffs: Vec<Backoff>,
}

impl<'a> BoundFilter<'a> {
    pub fn new(plan: &'a Plan, scoring: &'a PanelScoring) -> Self {
        let missing_squares =
            (None, vec![CacheLine::default(); plan.lanes_per_subtile() / LINE_LANES]);
        Self {
            plan,
            scoring,
            buffer: TableBuffer::new(plan.part_count, plan.order),
            missing_squares: vec![missing_squares; plan.subtile_count],
            backoffs: vec![Backoff::default(); plan.order + 1],
        }
    }

    /// Estimates the memory of this filter and of the one for interactions.
    pub fn estimate_bytes(plan: &Plan) -> usize {
        3 * plan.table_row_count() * size_of::<[CacheLine; 2]>()
    }

    /// Calls `on_candidate` for each lane that may reach its cutoff.
    pub fn filter_subtile<S: Simd>(
        &mut self,
        simd: S,
        subtile: &Subtile,
        cutoffs: &LaneCutoffs,
        on_candidate: OnCandidate,
    ) -> Result<()> {
        let Self { plan, scoring, buffer, missing_squares, backoffs } = self;
        let order = subtile.order();
        buffer.rows_per_part = count_genotype_rows(order);
        let bound = match &*scoring.bounded_scorer {
            BoundedScorer::Binary(_, bounds, prefilter) => {
                let (prefilter, backoff) = (prefilter[order].as_ref(), &mut backoffs[order]);
                let bound = PrefilteredBound { prefilter, backoff, bound: &bounds[order] };
                return subtile.visit_tables(
                    simd,
                    &mut FilterVisitor { simd, buffer, bound, cutoffs, on_candidate },
                );
            }
            BoundedScorer::Quantitative(_, bounds) => &bounds[order],
        };
        let sum_missing_squares =
            |snps: &[usize]| snps.iter().map(|&snp| scoring.missing_squares[snp]).sum::<f32>();
        let (cached_first_lane, lane_squares) = &mut missing_squares[subtile.index];
        if plan.has_missing
            && cached_first_lane.replace(subtile.first_lane) != Some(subtile.first_lane)
        {
            for lane in 0..plan
                .count_tile_lanes(subtile.first_lane, usize::MAX)
                .min(plan.lanes_per_subtile())
            {
                let snps = plan.get_lane_snps(subtile.first_lane + lane);
                *get_lane_mut(lane_squares, lane) =
                    sum_missing_squares(&snps[..plan.lane_snp_count]).to_bits();
            }
        }
        let bound = MissingAdjustedBound {
            bound,
            lane_squares,
            shared_squares: sum_missing_squares(subtile.conditioning_snps)
                + sum_missing_squares(subtile.prefix),
        };
        subtile
            .visit_tables(simd, &mut FilterVisitor { simd, buffer, bound, cutoffs, on_candidate })
    }
}

pub(crate) fn get_lane_mut(lines: &mut [CacheLine], lane: usize) -> &mut u32 {
    &mut lines[lane / LINE_LANES].0[lane % LINE_LANES]
}

/// An upper bound on the scores of any vector of one subtile.
trait SubtileBound {
    fn compute_candidate_mask<S: Simd>(
        &mut self,
        s: S,
        vector: usize,
        tables: &impl LaneTables<S>,
        cutoff: S::Floats,
    ) -> u32;
}

/// Tries the cheap prefilter first, with exponential backoff while it fails to reject a vector.
/// The backoff does not affect results.
struct PrefilteredBound<'a> {
    prefilter: Option<&'a PrefilterBound>,
    backoff: &'a mut Backoff,
    bound: &'a BinaryBound,
}

/// Both fields count vectors.
#[derive(Clone, Default)]
struct Backoff {
    skip_count: u8,
    retry_interval: u8,
}

impl SubtileBound for PrefilteredBound<'_> {
    #[inline(always)]
    fn compute_candidate_mask<S: Simd>(
        &mut self,
        s: S,
        _: usize,
        tables: &impl LaneTables<S>,
        cutoff: S::Floats,
    ) -> u32 {
        let Backoff { skip_count, retry_interval } = self.backoff;
        if *skip_count > 0 {
            *skip_count -= 1;
        } else if let Some(prefilter) = self.prefilter {
            if prefilter.compute_candidate_mask(s, tables, cutoff) == 0 {
                *retry_interval /= 2;
                return 0;
            }
            *skip_count = *retry_interval / 2;
            *retry_interval = (2 * *retry_interval + 1).min(127);
        }
        self.bound.compute_candidate_mask(s, tables, cutoff)
    }
}

/// The quantitative bound, adjusted for the sum of squares that missing calls remove.
struct MissingAdjustedBound<'a> {
    bound: &'a QuantitativeBound,
    lane_squares: &'a [CacheLine],
    shared_squares: f32,
}

impl SubtileBound for MissingAdjustedBound<'_> {
    #[inline(always)]
    fn compute_candidate_mask<S: Simd>(
        &mut self,
        s: S,
        vector: usize,
        tables: &impl LaneTables<S>,
        cutoff: S::Floats,
    ) -> u32 {
        let missing_squares = s.add(
            self.lane_squares[vector / S::PARTS_PER_LINE].get(vector % S::PARTS_PER_LINE),
            s.splat(self.shared_squares),
        );
        self.bound.compute_candidate_mask(
            s,
            tables,
            tables.called_counts().and(Some(missing_squares)),
            cutoff,
        )
    }
}

struct FilterVisitor<'a, S, B> {
    simd: S,
    buffer: &'a mut TableBuffer,
    bound: B,
    cutoffs: &'a LaneCutoffs<'a>,
    on_candidate: OnCandidate<'a>,
}

impl<S: Simd, B: SubtileBound> TableVisitor<S> for FilterVisitor<'_, S, B> {
    #[inline(always)]
    fn visit(&mut self, vector: usize, tables: &impl LaneTables<S>, lane_mask: u32) -> Result<()> {
        let (s, cutoffs) = (self.simd, self.cutoffs);
        let (line, line_part) = (vector / S::PARTS_PER_LINE, vector % S::PARTS_PER_LINE);
        let [a_scores, b_scores] = cutoffs.subset_scores;
        let subset_score = s.max(
            s.max(a_scores[line].get(line_part), b_scores[line].get(line_part)),
            s.splat(cutoffs.shared_subset_score),
        );
        let cutoff = s.min(s.splat(cutoffs.score), s.add(subset_score, s.splat(cutoffs.gain)));
        let lane_mask = self.bound.compute_candidate_mask(s, vector, tables, cutoff) & lane_mask;
        if lane_mask == 0 {
            return Ok(());
        }
        self.buffer.fill::<S>(tables);
        let mut subset_scores = CacheLine::default();
        subset_scores.set(0, subset_score);
        for lane in iter_set_bits(lane_mask) {
            (self.on_candidate)(Candidate {
                lane: vector * S::LANES + lane,
                subset_score: f32::from_bits(subset_scores.0[lane]),
                table: self.buffer.get_lane_table::<S>(lane),
            })?;
        }
        Ok(())
    }
}
