//! Groups the models that differ only by LD partners, and fine-maps each group.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::averaged_scorer::AveragedScorer;
use super::combination_posterior::{Candidates, CombinationPosterior};
use super::models::replace_snp;
use super::partners::PartnerSearch;
use crate::error::AnalysisError;
use crate::runtime::threads;
use crate::scan::{Cohort, check_model};
use crate::{Genotypes, JobMonitor, Result};

/// The settings of [`finemap_interactions`].
#[derive(Clone, Debug)]
pub struct InteractionFinemapSettings {
    /// The indices of the SNPs that may be LD partners.
    pub eligible_snps: Vec<usize>,
    /// The minimum r² between a partner and a SNP of the model, in (0, 1].
    pub min_r2: f64,
    /// The target coverage of each credible set, in (0, 1].
    pub coverage: f64,
    /// The maximum number of combinations that are reported for each group.
    pub top: usize,
    /// The number of threads, or `None` for the default.
    pub thread_count: Option<usize>,
}

/// Models that tag the same interaction.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// The indices of the group's models in the input.
    pub model_indices: Vec<usize>,
    /// The posterior over the combinations of the group's SNPs.
    pub posterior: CombinationPosterior,
}

/// A model whose weight no swap of a SNP for an LD partner increases.
struct LocalOptimum {
    lead: Vec<usize>,
    log_weight: f64,
    /// The SNPs of every model on the path to `lead`, and their partners.
    candidate_snps: BTreeSet<usize>,
}

impl LocalOptimum {
    fn contains_model(&self, snps: &[usize]) -> bool {
        snps.len() == self.lead.len() && snps.iter().all(|snp| self.candidate_snps.contains(snp))
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.contains_model(&other.lead) || other.contains_model(&self.lead)
    }

    /// Keeps the lead with the higher weight, and the candidates of both.
    fn merge(&mut self, mut other: Self) {
        if other.log_weight > self.log_weight {
            self.lead = other.lead;
            self.log_weight = other.log_weight;
        }
        self.candidate_snps.append(&mut other.candidate_snps);
    }
}

/// A group whose posterior is not yet computed.
struct PendingGroup {
    model_indices: Vec<usize>,
    optimum: LocalOptimum,
}

/// Groups `models` by LD, and computes each group's posterior over combinations of SNPs.
///
/// In input order, each model joins the first group whose candidates include all of its SNPs or
/// those of its local optimum, or starts a group. The score of `cohort` must be a log Bayes factor.
pub fn finemap_interactions(
    genotypes: &Genotypes,
    cohort: &Cohort,
    models: &[Vec<usize>],
    settings: &InteractionFinemapSettings,
    monitor: &JobMonitor,
) -> Result<Vec<Group>> {
    cohort.check_sample_count(genotypes)?;
    genotypes.check_snp_indices(&settings.eligible_snps)?;
    models.iter().try_for_each(|snps| check_model(genotypes, snps))?;
    settings.validate()?;
    // Each model counts once for grouping and once for its group's posterior.
    monitor.add_total_work(2 * models.len() as u64);
    threads::build_requested_pool(settings.thread_count)?.install(|| {
        let max_order = models.iter().map(Vec::len).max().unwrap_or(0);
        let scorer = AveragedScorer::new(cohort, max_order, monitor);
        let sample_mask = &cohort.build_sample_mask();
        let search = PartnerSearch {
            genotypes,
            sample_mask,
            eligible_snps: &settings.eligible_snps,
            min_r2: settings.min_r2,
        };
        let mut groups = Vec::new();
        for PendingGroup { model_indices, optimum } in group_models(models, search, &scorer)? {
            let LocalOptimum { lead, candidate_snps, .. } = optimum;
            let partners = candidate_snps.into_iter().filter(|snp| !lead.contains(snp));
            let candidates = Candidates::new(genotypes, sample_mask, &lead, partners, monitor)?;
            let posterior =
                candidates.compute_posterior(&scorer, settings.coverage, settings.top)?;
            monitor.add_completed_work(model_indices.len() as u64);
            groups.push(Group { model_indices, posterior });
        }
        Ok(groups)
    })
}

impl InteractionFinemapSettings {
    fn validate(&self) -> Result<()> {
        let is_valid = |value: f64| value > 0.0 && value <= 1.0;
        if !is_valid(self.min_r2) {
            return Err(AnalysisError::InvalidMinR2 { min_r2: self.min_r2 }.into());
        }
        if !is_valid(self.coverage) {
            return Err(AnalysisError::InvalidCoverage { coverage: self.coverage }.into());
        }
        Ok(())
    }
}

fn group_models(
    models: &[Vec<usize>],
    search: PartnerSearch,
    scorer: &AveragedScorer,
) -> Result<Vec<PendingGroup>> {
    let mut groups: Vec<PendingGroup> = Vec::new();
    for (model_index, snps) in models.iter().enumerate() {
        scorer.monitor.add_completed_work(1);
        if let Some(group) = groups.iter_mut().find(|group| group.optimum.contains_model(snps)) {
            group.model_indices.push(model_index);
            continue;
        }
        let optimum = find_local_optimum(snps, search, scorer)?;
        if let Some(group) = groups.iter_mut().find(|group| group.optimum.overlaps(&optimum)) {
            group.model_indices.push(model_index);
            group.optimum.merge(optimum);
        } else {
            groups.push(PendingGroup { model_indices: vec![model_index], optimum });
        }
    }
    Ok(groups)
}

/// Greedily applies the best swap of any SNP for any partner, while that increases the weight.
///
/// A SNP that tags both sides of an interaction produces hits itself, and the search leads from
/// those to the two sides.
fn find_local_optimum(
    initial_model: &[usize],
    search: PartnerSearch,
    scorer: &AveragedScorer,
) -> Result<LocalOptimum> {
    let mut lead = initial_model.to_vec();
    let mut candidate_snps = BTreeSet::new();
    loop {
        let partners = search.find_partners(&lead);
        let neighbours = partners
            .iter()
            .cartesian_product(0..lead.len())
            .map(|(&snp, side_index)| replace_snp(&lead, side_index, snp));
        let mut models = [lead.clone()].into_iter().chain(neighbours).collect_vec();
        let weights = scorer.compute_log_weights(search.genotypes, &models)?;
        candidate_snps.extend(partners.iter().chain(&lead));
        // Unlike `position_max_by`, this breaks ties in favour of the lead, so the search ends.
        match weights.iter().position_min_by(|a, b| b.log_weight.total_cmp(&a.log_weight)) {
            Some(best_index @ 1..) => lead = models.swap_remove(best_index),
            _ => {
                let log_weight = weights[0].log_weight;
                return Ok(LocalOptimum { lead, log_weight, candidate_snps });
            }
        }
    }
}
