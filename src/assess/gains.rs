//! The scores and gains of models that were listed by another statistic.

use itertools::Itertools;

use super::models::{map_models, score_distinct_models};
use super::subsets::MAX_SUBSETS_PER_BATCH;
use crate::runtime::threads;
use crate::scan::{Cohort, DirectScorer, Hit, Model};
use crate::{Genotypes, JobMonitor, Result};

/// Returns each of `models` with the score and gain that a scan gives it, or `None` if it has no
/// score.
pub fn compute_gains(
    genotypes: &Genotypes,
    cohort: &Cohort,
    models: &[Model],
    thread_count: Option<usize>,
    monitor: &JobMonitor,
) -> Result<Vec<Option<Hit>>> {
    let max_order = models.iter().map(|model| model.snps().len()).max().unwrap_or(0);
    let scorer = DirectScorer::new(cohort, max_order);
    threads::build_requested_pool(thread_count)?.install(|| {
        let mut hits = Vec::with_capacity(models.len());
        for batch in models.chunks(MAX_SUBSETS_PER_BATCH >> max_order) {
            let batch = batch.iter().map(|model| model.indices().collect_vec()).collect_vec();
            let subsets = batch.iter().flat_map(|snps| iter_proper_subsets(snps));
            let subset_scores = score_distinct_models(&scorer, genotypes, subsets, monitor)?;
            hits.extend(map_models(genotypes, &batch, monitor, |snps| {
                let best_subset_score = iter_proper_subsets(snps)
                    .fold(0.0, |best, subset| subset_scores[&subset].max(best));
                Ok(scorer.score(genotypes, snps)?.map(|model_score| {
                    let gain = model_score.score - best_subset_score;
                    Hit::new(Model::new(snps.iter().copied()), model_score, gain)
                }))
            })?);
        }
        Ok(hits)
    })
}

fn iter_proper_subsets(snps: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    snps.iter().copied().powerset().filter(|subset| (1..snps.len()).contains(&subset.len()))
}
