//! Decides which models enter the top lists by score and by gain, and passes their tables on
//! to the list by interaction score.

use std::ops::Range;

use super::scoring::{CandidateScorer, PanelScoring};
use super::top_lists::{Hit, TopLists};
use crate::scan::cpu::filter::{BoundFilter, Candidate, LaneCutoffs, get_lane_mut};
use crate::scan::cpu::panel::Panel;
use crate::scan::cpu::subtile::Subtile;
use crate::scan::cpu::worker::{TableConsumer, count_marginal_entries};
use crate::scan::interaction::ranker::InteractionRanker;
use crate::scan::interaction::scoring::InteractionScoring;
use crate::scan::plan::Plan;
use crate::scan::plan::units::Unit;
use crate::scores::round_down;
use crate::simd::{CacheLine, LINE_LANES, Simd};
use crate::{JobMonitor, Result};

pub(crate) struct Ranker<'a> {
    plan: &'a Plan,
    scoring: &'a PanelScoring,
    filter: BoundFilter<'a>,
    /// For each lane of each subtile, a lower bound on the best score of any subset of the
    /// conditioning SNPs and the lane.
    subset_scores: Vec<Vec<CacheLine>>,
    /// The same with one SNP of the prefix added, by marginal index.
    marginal_subset_scores: Vec<Vec<CacheLine>>,
    sink: CandidateSink<'a>,
    interaction_ranker: Option<InteractionRanker<'a>>,
}

impl<'a> Ranker<'a> {
    pub fn new(
        panel: &'a Panel,
        plan: &'a Plan,
        scoring: &'a PanelScoring,
        top_lists: &'a TopLists,
        monitor: &'a JobMonitor,
    ) -> Self {
        let candidate_scorer = CandidateScorer::new(panel, scoring, plan.order);
        let zero_scores = vec![CacheLine::default(); plan.lanes_per_subtile() / LINE_LANES];
        Self {
            plan,
            scoring,
            filter: BoundFilter::new(plan, scoring),
            subset_scores: vec![zero_scores.clone(); plan.subtile_count],
            marginal_subset_scores: vec![zero_scores; count_marginal_entries(plan)],
            sink: CandidateSink { panel, top_lists, monitor, candidate_scorer },
            interaction_ranker: None,
        }
    }

    /// Also fills the list by interaction score, if there is a `scoring`.
    pub fn with_interactions(self, scoring: Option<&'a InteractionScoring>) -> Self {
        let CandidateSink { panel, top_lists, monitor, .. } = self.sink;
        let interaction_ranker = scoring.filter(|_| self.plan.order > 1).map(|scoring| {
            InteractionRanker::new(panel, self.plan, scoring, &top_lists.by_interaction, monitor)
        });
        Self { interaction_ranker, ..self }
    }
}

impl TableConsumer for Ranker<'_> {
    fn consume_single_snps<S: Simd>(&mut self, _: S, snps: Range<usize>) -> Result<()> {
        let CandidateSink { panel, top_lists, .. } = self.sink;
        for snp in snps {
            match self.scoring.single_snp_scores[snp] {
                Some(model_score) => top_lists.by_score.try_insert(Hit::new(
                    panel.build_model([snp]),
                    model_score,
                    model_score.score,
                ))?,
                None => top_lists.add_unscored(1),
            }
        }
        Ok(())
    }

    fn begin_tile(&mut self, unit: &Unit) {
        if let Some(ranker) = &mut self.interaction_ranker {
            ranker.begin_tile(unit);
        }
        let Self { plan, scoring, subset_scores, .. } = self;
        let conditioning_score = scoring.bound_single_snp_scores(&unit.conditioning_snps);
        for lane in 0..plan.count_tile_lanes(unit.tile_start, usize::MAX) {
            let lane_snps = plan.get_lane_snps(unit.tile_start + lane);
            let score = scoring.bound_single_snp_scores(&lane_snps).max(conditioning_score);
            let lines = &mut subset_scores[lane / plan.lanes_per_subtile()];
            *get_lane_mut(lines, lane % plan.lanes_per_subtile()) = score.to_bits();
        }
    }

    /// Scores the subset that one prefix SNP forms with each lane.
    fn consume_prefix_snp<S: Simd>(
        &mut self,
        simd: S,
        subtile: &Subtile,
        marginal_index: usize,
    ) -> Result<()> {
        let CandidateSink { top_lists, candidate_scorer, .. } = &mut self.sink;
        if top_lists.by_gain.cutoff() == f64::INFINITY {
            return Ok(());
        }
        let lane_scores = &self.subset_scores[subtile.index];
        let subset_scores = &mut self.marginal_subset_scores[marginal_index];
        let shared_subset_score = self.scoring.bound_single_snp_scores(subtile.prefix);
        for (target, source) in subset_scores.iter_mut().zip(lane_scores) {
            target.0 = source.0.map(|bits| f32::from_bits(bits).max(shared_subset_score).to_bits());
        }
        // A subset matters only if it exceeds the lane's best subset score: a gain cutoff of 0.
        let cutoffs = LaneCutoffs {
            score: f32::INFINITY,
            gain: 0.0,
            shared_subset_score,
            subset_scores: [lane_scores; 2],
        };
        self.filter.filter_subtile(simd, subtile, &cutoffs, &mut |candidate| {
            if let Some(model_score) = candidate_scorer.score_candidate(subtile, &candidate) {
                let subset_score = round_down(model_score.score).max(candidate.subset_score);
                *get_lane_mut(subset_scores, candidate.lane) = subset_score.to_bits();
            }
            Ok(())
        })
    }

    fn consume_models<S: Simd>(
        &mut self,
        simd: S,
        subtile: &Subtile,
        marginal_indices: Option<[usize; 2]>,
    ) -> Result<()> {
        if let Some(ranker) = &mut self.interaction_ranker {
            ranker.consume_models(simd, subtile)?;
        }
        let Self { scoring, filter, subset_scores, marginal_subset_scores, sink, .. } = self;
        let TopLists { by_score, by_gain, is_scored, .. } = sink.top_lists;
        if !is_scored {
            return Ok(());
        }
        let (shared_subset_score, subset_scores) = match marginal_indices {
            Some(indices) => {
                (0.0, indices.map(|marginal_index| &marginal_subset_scores[marginal_index][..]))
            }
            None => (
                scoring.bound_single_snp_scores(subtile.prefix),
                [&subset_scores[subtile.index][..]; 2],
            ),
        };
        let [score, gain] = [by_score, by_gain].map(|list| round_down(list.cutoff()));
        let cutoffs = LaneCutoffs { score, gain, shared_subset_score, subset_scores };
        filter.filter_subtile(simd, subtile, &cutoffs, &mut |candidate| {
            sink.submit_candidate(subtile, &candidate)
        })
    }
}

/// Scores candidates exactly, and inserts those that qualify into the top lists.
struct CandidateSink<'a> {
    panel: &'a Panel,
    top_lists: &'a TopLists,
    monitor: &'a JobMonitor,
    candidate_scorer: CandidateScorer<'a>,
}

impl CandidateSink<'_> {
    fn submit_candidate(&mut self, subtile: &Subtile, candidate: &Candidate) -> Result<()> {
        let top_lists = self.top_lists;
        self.monitor.check_cancelled()?;
        let Some(model_score) = self.candidate_scorer.score_candidate(subtile, candidate) else {
            top_lists.add_unscored(1);
            return Ok(());
        };
        // A subset that scores above this keeps the model out of both lists.
        let early_exit_score = if model_score.score >= top_lists.by_score.cutoff() {
            f64::INFINITY
        } else {
            model_score.score - top_lists.by_gain.cutoff() + 1e-6
        };
        if f64::from(candidate.subset_score) > early_exit_score {
            return Ok(());
        }
        let subset_score =
            self.candidate_scorer.find_best_subset_score(subtile, candidate, early_exit_score);
        if subset_score <= early_exit_score {
            let hit = Hit::new(
                self.panel.build_model(subtile.iter_model_snps(candidate.lane)),
                model_score,
                model_score.score - subset_score,
            );
            top_lists.by_score.try_insert(hit)?;
            top_lists.by_gain.try_insert(hit)?;
        }
        Ok(())
    }
}
