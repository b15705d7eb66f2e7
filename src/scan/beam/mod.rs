//! Multiple beam search: forward selection from each starting SNP, then backward elimination.

mod extension;

use itertools::{Itertools, iproduct};
use rayon::prelude::*;

use super::cost::{check_run_time, estimate_model_seconds, estimate_relative_cost};
use super::cpu::Engine;
use super::model::DirectScorer;
use super::plan::{Plan, split_into_blocks};
use super::ranking::scoring::PanelScoring;
use super::ranking::top_lists::TopLists;
use super::{Cohort, Hit, Model, OrderResult, Settings};
use crate::error::{ScanError, Workload};
use crate::runtime::threads;
use crate::runtime::top_k::TopList;
use crate::scores::ModelScore;
use crate::{Genotypes, JobMonitor, Result};
use extension::ExtendBeamsJob;

const BEAMS_PER_UNIT: usize = 256;
/// A smaller increase in the score is attributed to rounding error.
const MIN_SCORE_INCREASE: f64 = 1e-9;

/// From each SNP in `starts`, adds the SNP that most increases the score until none does or the
/// model has the highest of `settings.orders`. Then removes SNPs in the same way, down to one.
///
/// Returns, for each order from 1, the best final models and the number of models scored.
pub fn beam_search(
    genotypes: &Genotypes,
    cohort: &Cohort,
    starts: &[usize],
    settings: &Settings,
    monitor: &JobMonitor,
) -> Result<Vec<(OrderResult, u64)>> {
    let (snps, starts) = validate_and_locate_starts(genotypes, cohort, starts, settings)?;
    let max_order = settings.max_order();
    let snp_count = snps.len();
    let (scoring, panel) = PanelScoring::new(genotypes, snps, cohort, settings, monitor)?;
    let plans =
        (2..=max_order).map(|order| Plan::for_beam_extension(order, panel.shape())).collect();
    let list_bytes = 4 * size_of::<Hit>() * starts.len();
    let engine = Engine::with_plans(panel, plans, list_bytes, settings)?;

    let start_beam =
        |&snp: &usize| Some(Hit::new(Model::new([snp]), scoring.single_snp_scores[snp]?, 0.0));
    let mut beams = starts.iter().filter_map(start_beam).collect_vec();
    let mut final_hits = Vec::new();
    let mut model_counts = vec![starts.len() as u64];
    let estimate_work =
        |beam_count: usize, order| (beam_count * snp_count) as u64 * estimate_relative_cost(order);
    monitor.add_total_work((2..=max_order).map(|order| estimate_work(starts.len(), order)).sum());
    for plan in &engine.plans {
        // Beams that have stopped or merged need no work at this order.
        monitor.add_completed_work(estimate_work(starts.len() - beams.len(), plan.order));
        model_counts.push((beams.len() * (snp_count + 1 - plan.order)) as u64);
        let extensions = find_best_extensions(&engine, plan, &scoring, &beams, settings, monitor)?;
        let mut extended_beams = Vec::new();
        for (beam, extension) in beams.iter().zip(extensions) {
            match extension.into_sorted_vec().pop() {
                Some(hit) => extended_beams.push(hit),
                None => final_hits.push(*beam),
            }
        }
        beams = deduplicate_hits(extended_beams);
    }
    final_hits.append(&mut beams);

    let pruner = Pruner { scorer: DirectScorer::new(cohort, max_order), genotypes, monitor };
    let final_hits: Vec<_> = threads::build_pool(engine.thread_count)?.install(|| {
        let prune_hit = |hit: &Hit| {
            pruner.prune_model(Hit { model: engine.panel.build_model(hit.model.indices()), ..*hit })
        };
        let pruned_hits = final_hits.par_iter().map(prune_hit).collect::<Result<_>>()?;
        let unique_hits = deduplicate_hits(pruned_hits);
        unique_hits.into_par_iter().map(|hit| pruner.with_gain(hit)).collect::<Result<_>>()
    })?;

    let mut results = Vec::new();
    for (order, model_count) in (1..).zip(model_counts) {
        let top_lists = TopLists::new(settings.list_limits, usize::MAX);
        for &hit in final_hits.iter().filter(|hit| hit.snps().len() == order) {
            top_lists.by_score.try_insert(hit)?;
            if order > 1 {
                top_lists.by_gain.try_insert(hit)?;
            }
        }
        results.push((top_lists.into_result(order), model_count));
    }
    Ok(results)
}

/// Returns the SNPs in panel order, and the distinct panel indices of `starts`.
fn validate_and_locate_starts(
    genotypes: &Genotypes,
    cohort: &Cohort,
    starts: &[usize],
    settings: &Settings,
) -> Result<(Vec<usize>, Vec<usize>)> {
    if settings.partners.is_some() {
        return Err(ScanError::BeamWithPartners.into());
    }
    let (snps, _) = settings.validate_inputs(genotypes, cohort)?;
    let start_indices: Option<Vec<_>> =
        starts.iter().sorted_unstable().dedup().map(|snp| snps.binary_search(snp).ok()).collect();
    let start_indices =
        start_indices.filter(|indices| !indices.is_empty()).ok_or(ScanError::InvalidBeamStarts)?;

    let (beam_count, snp_count) = (start_indices.len(), snps.len());
    let seconds_per_snp: f64 = (2..=settings.max_order())
        .map(|order| estimate_model_seconds(order, cohort.part_count(), cohort))
        .sum();
    let seconds = (beam_count * snp_count) as f64 * seconds_per_snp;
    check_run_time(seconds, Workload::BeamSearch { beam_count, snp_count })?;
    Ok((snps, start_indices))
}

/// Sorts `hits` by model and removes duplicates, so that beams that converge continue as one.
fn deduplicate_hits(mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_unstable_by_key(|hit| hit.model);
    hits.dedup_by_key(|hit| hit.model);
    hits
}

/// Returns, for each beam, a list of its best one-SNP extension; empty if none scores higher.
fn find_best_extensions(
    engine: &Engine,
    plan: &Plan,
    scoring: &PanelScoring,
    beams: &[Hit],
    settings: &Settings,
    monitor: &JobMonitor,
) -> Result<Vec<TopList<Hit>>> {
    let new_list =
        |beam: &Hit| TopList::new(|hit: &Hit| hit.score, 1, beam.score + MIN_SCORE_INCREASE);
    let best_extensions = beams.iter().map(new_list).collect_vec();
    let tile_starts = (0..plan.snp_ranges.lane_end).step_by(plan.lanes_per_tile());
    let units = iproduct!(tile_starts, split_into_blocks(0..beams.len(), BEAMS_PER_UNIT));
    threads::run_workers(engine.thread_count, units, |units| {
        settings.backend.run(ExtendBeamsJob {
            engine,
            plan,
            scoring,
            beams,
            best_extensions: &best_extensions,
            units,
            monitor,
        })
    })?;
    Ok(best_extensions)
}

/// Backward elimination. A final model has few subsets, so they are scored directly.
struct Pruner<'a> {
    scorer: DirectScorer<'a>,
    genotypes: &'a Genotypes,
    monitor: &'a JobMonitor,
}

impl Pruner<'_> {
    /// Returns the best subset of `model` with `order` SNPs. Ties go to the first.
    fn find_best_subset(&self, model: Model, order: usize) -> Result<Option<(Model, ModelScore)>> {
        let mut best: Option<(Model, ModelScore)> = None;
        for snps in model.indices().combinations(order) {
            self.monitor.check_cancelled()?;
            if let Some(model_score) = self.scorer.score(self.genotypes, &snps)?
                && best.is_none_or(|(_, best)| model_score.score > best.score)
            {
                best = Some((Model::new(snps), model_score));
            }
        }
        Ok(best)
    }

    fn prune_model(&self, mut hit: Hit) -> Result<Hit> {
        for order in (1..hit.snps().len()).rev() {
            match self.find_best_subset(hit.model, order)? {
                Some((model, model_score))
                    if model_score.score >= hit.score + MIN_SCORE_INCREASE =>
                {
                    hit = Hit::new(model, model_score, 0.0)
                }
                _ => break,
            }
        }
        Ok(hit)
    }

    fn with_gain(&self, hit: Hit) -> Result<Hit> {
        let mut best_subset_score = 0.0;
        for order in 1..hit.snps().len() {
            if let Some((_, model_score)) = self.find_best_subset(hit.model, order)? {
                best_subset_score = model_score.score.max(best_subset_score);
            }
        }
        Ok(Hit { gain: hit.score - best_subset_score, ..hit })
    }
}
