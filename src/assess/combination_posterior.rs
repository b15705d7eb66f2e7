//! The posterior over the combinations of one SNP from each side of an interaction.
//!
//! A side is one position in the lead model, with the SNPs that may be causal at that position.

use itertools::Itertools;

use super::averaged_scorer::{AveragedScorer, ModelLogWeight};
use super::models::{map_models, replace_snp};
use crate::error::AnalysisError;
use crate::genotypes::{MISSING, SnpMajorBuilder};
use crate::stats::posterior::{
    CredibleSet, CredibleSetThresholds, build_credible_sets, log_sum_exp,
};
use crate::{Genotypes, JobMonitor, Result};

/// The budget of one group, in combinations times samples. It takes about a second.
const COST_BUDGET: usize = 300_000_000;
/// The cost, in samples, of evaluating one assignment of a combination's SNPs to the sides.
const COST_PER_ASSIGNMENT: usize = 50;
/// The range to which the number of combinations that `COST_BUDGET` allows is clamped.
const MIN_COMBINATION_LIMIT: usize = 4_000;
const MAX_COMBINATION_LIMIT: usize = 250_000;
/// A partner is listed on a side only if its PIP exceeds this.
const MIN_REPORTED_PIP: f64 = 1e-9;

/// The fine-mapping result of one group of models.
#[derive(Clone, Debug, PartialEq)]
pub struct CombinationPosterior {
    /// A side for each SNP of the lead model.
    pub sides: Vec<Side>,
    /// The top combinations, in descending order of posterior.
    pub combinations: Vec<Combination>,
    /// The number of combinations that were scored.
    pub scored_count: usize,
    /// An estimate of the largest posterior mass that any side had in the partners that were
    /// dropped to limit the number of combinations.
    pub omitted_mass: f64,
}

/// The marginal posterior of the causal SNP at one position of the lead model.
#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    /// The indices of the candidate SNPs, starting with the lead SNP.
    pub snps: Vec<usize>,
    /// Each candidate's r² with the lead SNP.
    pub r2: Vec<f64>,
    /// Each candidate's posterior inclusion probability.
    pub pips: Vec<f64>,
    /// The credible set, whose variants are indices into `snps`.
    pub credible_set: CredibleSet,
}

/// A model with one SNP from each side.
#[derive(Clone, Debug, PartialEq)]
pub struct Combination {
    /// The SNP index for each side.
    pub snps: Vec<usize>,
    /// The log Bayes factor, averaged over multiples of α.
    pub log_bf: f64,
    /// The posterior probability among the scored combinations.
    pub posterior: f64,
}

/// The candidate SNPs of a group: the lead's SNPs at indices `0..order`, then their partners.
///
/// Scores from different samples are not comparable. So every candidate is called in exactly the
/// samples that are called at all lead SNPs, and its missing calls there are imputed from the lead
/// SNP with which its r² is highest.
pub(super) struct Candidates<'a> {
    genotypes: Genotypes,
    sample_mask: &'a [u64],
    order: usize,
    snps: Vec<CandidateSnp>,
}

struct CandidateSnp {
    /// The SNP's index in the data set.
    source_index: usize,
    /// Its r² with each lead SNP.
    lead_r2: Vec<f64>,
}

/// The lead model with the SNP of one side replaced by a partner.
struct Swap {
    side_index: usize,
    snp: usize,
    /// Normalised over the lead and all swaps on the same side.
    log_posterior: f64,
}

impl<'a> Candidates<'a> {
    pub fn new(
        genotypes: &Genotypes,
        sample_mask: &'a [u64],
        lead: &[usize],
        partners: impl Iterator<Item = usize>,
        monitor: &JobMonitor,
    ) -> Result<Self> {
        let sample_count = genotypes.sample_count();
        let lead_calls = unpack_complete_calls(genotypes, lead, monitor)?;
        let mut builder = SnpMajorBuilder::new(sample_count);
        let mut calls = vec![0; sample_count];
        let mut snps = Vec::new();
        for snp in lead.iter().copied().chain(partners) {
            let lead_r2 = lead
                .iter()
                .map(|&lead_snp| {
                    genotypes.compute_correlation([snp, lead_snp], sample_mask).0.powi(2)
                })
                .collect_vec();
            let side_index = lead_r2.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0);
            genotypes.unpack(&[snp], &mut calls, monitor)?;
            impute_calls(&mut calls, &lead_calls[side_index * sample_count..][..sample_count]);
            builder.push(&calls)?;
            snps.push(CandidateSnp { source_index: snp, lead_r2 });
        }
        Ok(Self { genotypes: builder.finish(), sample_mask, order: lead.len(), snps })
    }

    /// Scores each unordered set of candidates once, and reports the best `top`.
    pub fn compute_posterior(
        &self,
        scorer: &AveragedScorer,
        coverage: f64,
        top: usize,
    ) -> Result<CombinationPosterior> {
        let combination_limit = self.compute_combination_limit();
        let all_sets = (0..self.snps.len()).combinations(self.order);
        let (snp_sets, omitted_mass) = if all_sets.size_hint().0 <= combination_limit {
            (all_sets.collect_vec(), 0.0)
        } else {
            self.select_snp_sets(scorer, combination_limit)?
        };
        let models = map_models(&self.genotypes, &snp_sets, scorer.monitor, |snps| {
            Ok(self.assign_sides(snps))
        })?;
        let weights = scorer.compute_log_weights(&self.genotypes, &models)?;
        let log_posteriors = normalise_log_weights(&weights)?;

        let mut pips_by_side = vec![vec![0.0; self.snps.len()]; self.order];
        for (model, log_posterior) in models.iter().zip(&log_posteriors) {
            for (pips, &snp) in pips_by_side.iter_mut().zip(model) {
                pips[snp] += log_posterior.exp();
            }
        }
        let sides = pips_by_side
            .iter()
            .enumerate()
            .map(|(side_index, pips)| self.build_side(side_index, pips, coverage))
            .collect::<Result<_>>()?;

        let top_indices = (0..models.len()).k_smallest_by(top, |&a, &b| {
            log_posteriors[b].total_cmp(&log_posteriors[a]).then(a.cmp(&b))
        });
        let combinations = top_indices
            .map(|index| Combination {
                snps: models[index].iter().map(|&snp| self.snps[snp].source_index).collect(),
                log_bf: weights[index].log_bf,
                posterior: log_posteriors[index].exp(),
            })
            .collect();
        Ok(CombinationPosterior { sides, combinations, scored_count: models.len(), omitted_mass })
    }

    fn compute_combination_limit(&self) -> usize {
        let assignment_count: usize = (1..=self.order).product();
        let cost = self.genotypes.sample_count() + COST_PER_ASSIGNMENT * assignment_count;
        (COST_BUDGET / cost).clamp(MIN_COMBINATION_LIMIT, MAX_COMBINATION_LIMIT)
    }

    /// Returns the first permutation of `snps` with the highest total r² with the lead's SNPs.
    fn assign_sides(&self, snps: &[usize]) -> Vec<usize> {
        let sum_r2 = |model: &[usize]| -> f64 {
            let sides = model.iter().enumerate();
            sides.map(|(side_index, &snp)| self.snps[snp].lead_r2[side_index]).sum()
        };
        let permutations = snps.iter().copied().permutations(self.order);
        permutations.min_by(|a, b| sum_r2(b).total_cmp(&sum_r2(a))).unwrap_or_default()
    }

    /// Returns at most `combination_limit` sets, formed from the partners with the best single
    /// swaps, and the largest total posterior of the omitted swaps on any side.
    fn select_snp_sets(
        &self,
        scorer: &AveragedScorer,
        combination_limit: usize,
    ) -> Result<(Vec<Vec<usize>>, f64)> {
        let mut snps_by_side = (0..self.order).map(|lead_snp| vec![lead_snp]).collect_vec();
        let mut omitted_masses = vec![0.0; self.order];
        for Swap { side_index, snp, log_posterior } in self.rank_swaps(scorer)? {
            snps_by_side[side_index].push(snp);
            if snps_by_side.iter().map(Vec::len).product::<usize>() > combination_limit {
                snps_by_side[side_index].pop();
                omitted_masses[side_index] += log_posterior.exp();
            }
        }
        let snp_sets = snps_by_side
            .into_iter()
            .multi_cartesian_product()
            .update(|snps| snps.sort_unstable())
            .filter(|snps| snps.iter().all_unique())
            .unique()
            .collect();
        Ok((snp_sets, omitted_masses.into_iter().fold(0.0, f64::max)))
    }

    /// Returns every swap of a lead SNP for a partner, in descending order of posterior.
    fn rank_swaps(&self, scorer: &AveragedScorer) -> Result<Vec<Swap>> {
        let lead = (0..self.order).collect_vec();
        let partners = self.order..self.snps.len();
        let mut swaps = Vec::new();
        for side_index in 0..self.order {
            let neighbours = partners.clone().map(|snp| replace_snp(&lead, side_index, snp));
            let models = [lead.clone()].into_iter().chain(neighbours).collect_vec();
            let weights = scorer.compute_log_weights(&self.genotypes, &models)?;
            let log_posteriors = normalise_log_weights(&weights)?;
            for (snp, &log_posterior) in partners.clone().zip(&log_posteriors[1..]) {
                swaps.push(Swap { side_index, snp, log_posterior });
            }
        }
        swaps.sort_by(|a, b| b.log_posterior.total_cmp(&a.log_posterior));
        Ok(swaps)
    }

    fn build_side(&self, side_index: usize, candidate_pips: &[f64], coverage: f64) -> Result<Side> {
        let lead_snp = side_index;
        let other_snps = (0..candidate_pips.len())
            .filter(|&snp| snp != lead_snp && candidate_pips[snp] > MIN_REPORTED_PIP);
        let snps = [lead_snp].into_iter().chain(other_snps).collect_vec();
        let pips = snps.iter().map(|&snp| candidate_pips[snp].min(1.0)).collect_vec();
        let compute_abs_r = |a: usize, b: usize| {
            self.genotypes.compute_correlation([snps[a], snps[b]], self.sample_mask).0.abs()
        };
        // Exactly one SNP of a side is causal, so a set's coverage is the sum of its PIPs. Rounding
        // can leave their total just below 1, so the target is capped at that total.
        let thresholds =
            CredibleSetThresholds { coverage: coverage.min(pips.iter().sum()), min_abs_r: 0.0 };
        let credible_sets = build_credible_sets(&pips, thresholds, compute_abs_r, |members| {
            Ok(pips[members[members.len() - 1]])
        })?;
        let credible_set = credible_sets
            .into_iter()
            .next()
            .expect("the set of all candidates reaches the coverage");
        Ok(Side {
            r2: snps.iter().map(|&snp| self.snps[snp].lead_r2[side_index]).collect(),
            snps: snps.iter().map(|&snp| self.snps[snp].source_index).collect(),
            pips,
            credible_set,
        })
    }
}

/// Returns the log posteriors that are proportional to `weights`.
fn normalise_log_weights(weights: &[ModelLogWeight]) -> Result<Vec<f64>> {
    let log_total = log_sum_exp(weights.iter().map(|weight| weight.log_weight));
    if !log_total.is_finite() {
        return Err(AnalysisError::ConstantTrait.into());
    }
    Ok(weights.iter().map(|weight| weight.log_weight - log_total).collect())
}

/// Returns the SNP-major calls of `snps`. A sample that is missing at any is missing at all.
fn unpack_complete_calls(
    genotypes: &Genotypes,
    snps: &[usize],
    monitor: &JobMonitor,
) -> Result<Vec<i8>> {
    let sample_count = genotypes.sample_count();
    let mut calls = vec![0; sample_count * snps.len()];
    genotypes.unpack(snps, &mut calls, monitor)?;
    genotypes.for_each_row(snps, 0..sample_count, |sample_index, row_index| {
        if row_index.is_none() {
            for call in calls[sample_index..].iter_mut().step_by(sample_count) {
                *call = MISSING;
            }
        }
    });
    Ok(calls)
}

/// Makes `calls` missing exactly where `lead_calls` is. Any other missing call is imputed as the
/// mode of `calls` among the samples with the same lead genotype.
fn impute_calls(calls: &mut [i8], lead_calls: &[i8]) {
    let mut joint_counts = [[0; 3]; 3];
    for (&call, &lead_call) in calls.iter().zip(lead_calls) {
        if call >= 0 && lead_call >= 0 {
            joint_counts[lead_call as usize][call as usize] += 1;
        }
    }
    let modes = joint_counts.map(|counts| counts.iter().position_max().unwrap_or(0) as i8);
    for (call, &lead_call) in calls.iter_mut().zip(lead_calls) {
        if lead_call == MISSING {
            *call = MISSING;
        } else if *call == MISSING {
            *call = modes[lead_call as usize];
        }
    }
}
