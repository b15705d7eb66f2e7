//! The unnormalised posterior weight of a SNP combination as the cause of an interaction.

use itertools::Itertools;

use super::models::{map_models, score_distinct_models, score_model};
use crate::scan::{Cohort, DirectScorer};
use crate::stats::posterior::log_sum_exp;
use crate::{Genotypes, JobMonitor, Result};

/// Bayes factors are averaged over these multiples of α, because a prior that overestimates the
/// effect size makes the credible sets too small.
const ALPHA_FACTORS: [f64; 3] = [1.0, 4.0, 16.0];

/// Both fields are negative infinity for a model that has no score.
#[derive(Clone, Copy)]
pub(super) struct ModelLogWeight {
    pub log_bf: f64,
    pub log_weight: f64,
}

/// Scores models by their Bayes factors, averaged over `ALPHA_FACTORS`.
pub(super) struct AveragedScorer<'a> {
    scorer: DirectScorer<'a>,
    pub monitor: &'a JobMonitor,
}

impl<'a> AveragedScorer<'a> {
    /// Builds the lookup tables on the current thread pool.
    pub fn new(cohort: &'a Cohort, max_order: usize, monitor: &'a JobMonitor) -> Self {
        let scorer = DirectScorer::with_alpha_factors(cohort, max_order, &ALPHA_FACTORS)
            .with_lookup_tables();
        Self { scorer, monitor }
    }

    /// A model's weight is its Bayes factor times its posterior against its subsets of one SNP
    /// fewer. The second factor penalises a main effect that is paired with a null SNP.
    pub fn compute_log_weights(
        &self,
        genotypes: &Genotypes,
        models: &[Vec<usize>],
    ) -> Result<Vec<ModelLogWeight>> {
        let subsets = models.iter().flat_map(|snps| iter_leave_one_out_subsets(snps));
        let subset_scores = score_distinct_models(&self.scorer, genotypes, subsets, self.monitor)?;
        map_models(genotypes, models, self.monitor, |snps| {
            let log_bf = score_model(&self.scorer, genotypes, snps)?;
            let scores = iter_leave_one_out_subsets(snps).map(|subset| subset_scores[&subset]);
            // `f64::MIN` keeps the total finite if no model has a score.
            let log_total = log_sum_exp(scores.chain([log_bf, f64::MIN]));
            Ok(ModelLogWeight { log_bf, log_weight: 2.0 * log_bf - log_total })
        })
    }
}

fn iter_leave_one_out_subsets(snps: &[usize]) -> impl Iterator<Item = Vec<usize>> + Clone {
    snps.iter().copied().sorted().combinations(snps.len().saturating_sub(1))
}
