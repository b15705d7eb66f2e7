//! One step of forward selection: scores each beam extended by each SNP of the panel.

use std::ops::Range;

use itertools::Itertools;

use crate::runtime::top_k::TopList;
use crate::scan::cost::estimate_relative_cost;
use crate::scan::cpu::Engine;
use crate::scan::cpu::counter::{Prefix, TableCounter};
use crate::scan::cpu::counts::PrefixCounts;
use crate::scan::cpu::filter::{BoundFilter, LaneCutoffs};
use crate::scan::cpu::subtile::Subtile;
use crate::scan::plan::Plan;
use crate::scan::ranking::scoring::{CandidateScorer, PanelScoring};
use crate::scan::{Hit, Model};
use crate::scores::round_down;
use crate::simd::{CacheLine, LINE_LANES, Simd, SimdJob};
use crate::{JobMonitor, Result};

/// One thread's work. A beam's last SNP is the prefix, and its others are conditioning SNPs.
pub(super) struct ExtendBeamsJob<'a> {
    pub engine: &'a Engine,
    pub plan: &'a Plan,
    pub scoring: &'a PanelScoring,
    /// Sorted by model, in panel indices.
    pub beams: &'a [Hit],
    /// One single-entry list for each beam.
    pub best_extensions: &'a [TopList<Hit>],
    /// Each unit is a tile's first lane and a range of `beams`.
    pub units: &'a mut dyn Iterator<Item = (usize, Range<usize>)>,
    pub monitor: &'a JobMonitor,
}

impl SimdJob for ExtendBeamsJob<'_> {
    type Output = Result<()>;

    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Self { engine, plan, scoring, beams, best_extensions, units, monitor } = self;
        let mut counter =
            TableCounter::new(&engine.panel, plan, engine.cache_budget_bytes, monitor);
        let mut empty_prefix = counter.allocate_counts(0, 1);
        let mut scratch = counter.allocate_scratch();
        let mut filter = BoundFilter::new(plan, scoring);
        let mut candidate_scorer = CandidateScorer::new(&engine.panel, scoring, 1);
        let last_index = plan.order - 2;
        // Extensions are ranked by score alone, so no subset scores are needed.
        let zero_scores = vec![CacheLine::default(); plan.lanes_per_subtile() / LINE_LANES];
        for (tile_start, beam_range) in units {
            let lane_count = plan.count_tile_lanes(tile_start, usize::MAX);
            let mut batch_start = beam_range.start;
            let beam_groups =
                beams[beam_range].chunk_by(|a, b| a.snps()[..last_index] == b.snps()[..last_index]);
            for batch in beam_groups.flat_map(|group| group.chunks(plan.batch_size)) {
                let conditioning_snps = batch[0].model.indices().take(last_index).collect_vec();
                let to_prefix =
                    |beam: &Hit| Prefix { snps: [beam.snps()[last_index] as usize], lane_count };
                let prefixes = batch.iter().map(to_prefix).collect_vec();
                counter.select_tile(simd, tile_start, &conditioning_snps, &mut empty_prefix)?;
                counter.count_and_visit(
                    simd,
                    &prefixes,
                    &mut scratch,
                    |prefix, subtile_index, counts| {
                        let offset = prefixes.partition_point(|other| other.snps < prefix.snps);
                        let best_extension = &best_extensions[batch_start + offset];
                        let prefix_counts = PrefixCounts {
                            empty_prefix: &empty_prefix[subtile_index],
                            b: counts,
                            a_and_ab: None,
                        };
                        let subtile = Subtile::new(
                            plan,
                            tile_start,
                            &conditioning_snps,
                            prefix,
                            subtile_index,
                            prefix_counts,
                        );
                        let cutoffs = LaneCutoffs {
                            score: round_down(best_extension.cutoff()),
                            gain: f32::INFINITY,
                            shared_subset_score: 0.0,
                            subset_scores: [&zero_scores; 2],
                        };
                        filter.filter_subtile(simd, &subtile, &cutoffs, &mut |candidate| {
                            if let Some(model_score) =
                                candidate_scorer.score_candidate(&subtile, &candidate)
                                && model_score.score >= best_extension.cutoff()
                            {
                                let model = Model::new(subtile.iter_model_snps(candidate.lane));
                                // The lane's SNP may already be in the beam.
                                if model.snps().is_sorted_by(|a, b| a < b) {
                                    best_extension.try_insert(Hit::new(model, model_score, 0.0));
                                }
                            }
                            Ok(())
                        })
                    },
                )?;
                batch_start += batch.len();
                monitor.add_completed_work(
                    (batch.len() * lane_count) as u64 * estimate_relative_cost(plan.order),
                );
            }
        }
        Ok(())
    }
}
