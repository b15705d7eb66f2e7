//! A model's posterior among its subsets, and the LD between its SNPs.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::models::{map_models, score_distinct_models};
use crate::runtime::threads;
use crate::scan::{Cohort, DirectScorer, MAX_ORDER, check_model};
use crate::stats::posterior::log_sum_exp;
use crate::{Genotypes, JobMonitor, Result};

/// Limits the memory that the subsets' scores use.
pub(super) const MAX_SUBSETS_PER_BATCH: usize = 1 << 18;

/// A summary of the posterior distribution over the subsets of one model.
#[derive(Clone, Debug, PartialEq)]
pub struct SubsetPosterior {
    /// The model's Bayes factor times its prior, normalised over all of its subsets.
    pub posterior: f64,
    /// The posterior of the empty model.
    pub null_posterior: f64,
    /// The non-empty subset with the highest posterior, which may be the model itself.
    pub best_subset: Vec<usize>,
    /// The largest r² between two of the model's SNPs; 0 for a single SNP.
    pub max_r2: f64,
}

/// Computes the posterior of each of `models` among its subsets.
///
/// The score of `cohort` must be a log Bayes factor. `log_priors` is indexed by order, from 0.
pub fn compute_subset_posteriors(
    genotypes: &Genotypes,
    cohort: &Cohort,
    models: &[Vec<usize>],
    log_priors: [f64; MAX_ORDER + 1],
    thread_count: Option<usize>,
    monitor: &JobMonitor,
) -> Result<Vec<SubsetPosterior>> {
    cohort.check_sample_count(genotypes)?;
    models.iter().try_for_each(|snps| check_model(genotypes, snps))?;
    monitor.add_total_work(models.len() as u64);
    let max_order = models.iter().map(Vec::len).max().unwrap_or(0);
    let sample_mask = cohort.build_sample_mask();
    threads::build_requested_pool(thread_count)?.install(|| {
        let scorer = DirectScorer::new(cohort, max_order).with_lookup_tables();
        let mut posteriors = Vec::with_capacity(models.len());
        for batch in models.chunks(MAX_SUBSETS_PER_BATCH >> max_order) {
            let subsets = batch.iter().flat_map(|snps| list_non_empty_subsets(snps));
            let scores = score_distinct_models(&scorer, genotypes, subsets, monitor)?;
            monitor.add_completed_work(batch.len() as u64);
            posteriors.extend(map_models(genotypes, batch, monitor, |snps| {
                let max_r2 = compute_max_r2(genotypes, snps, &sample_mask);
                Ok(SubsetPosterior::from_scores(snps, &scores, &log_priors, max_r2))
            })?);
        }
        Ok(posteriors)
    })
}

impl SubsetPosterior {
    fn from_scores(
        snps: &[usize],
        subset_scores: &FxHashMap<Vec<usize>, f64>,
        log_priors: &[f64],
        max_r2: f64,
    ) -> Self {
        let subsets = list_non_empty_subsets(snps);
        let log_weights = subsets
            .iter()
            .map(|subset| subset_scores[subset] + log_priors[subset.len()])
            .collect_vec();
        let null_log_weight = log_priors[0];
        let log_total = log_sum_exp(log_weights.iter().copied().chain([null_log_weight]));
        // Unlike `position_max_by`, this breaks ties in favour of the first, smallest subset.
        let best_index = log_weights.iter().position_min_by(|a, b| b.total_cmp(a));
        Self {
            posterior: (log_weights.last().unwrap_or(&null_log_weight) - log_total).exp(),
            null_posterior: (null_log_weight - log_total).exp(),
            best_subset: best_index.map(|index| subsets[index].clone()).unwrap_or_default(),
            max_r2,
        }
    }
}

/// The subsets are in order of size, so the last is `snps` itself.
fn list_non_empty_subsets(snps: &[usize]) -> Vec<Vec<usize>> {
    snps.iter().copied().powerset().skip(1).collect()
}

fn compute_max_r2(genotypes: &Genotypes, snps: &[usize], sample_mask: &[u64]) -> f64 {
    let pairs = snps.iter().copied().array_combinations();
    pairs.map(|pair| genotypes.compute_correlation(pair, sample_mask).0.powi(2)).fold(0.0, f64::max)
}
