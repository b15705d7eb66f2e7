//! What FINEMAP's files report beyond the posterior: the joint effects within a configuration, and
//! the variants that could replace each member of the best configuration of each size.

use itertools::Itertools;

use super::configuration::WeightedConfiguration;
use super::search::{Posterior, Search};
use crate::Result;
use crate::stats::posterior::log_sum_exp;

/// Signals are reported only for sizes with at least this posterior probability.
const MIN_SIZE_POSTERIOR: f64 = 0.001;

/// The additional results of FINEMAP's files. Effects are on the scale of z, under the first W.
#[derive(Clone, Debug, PartialEq)]
pub struct Details {
    /// The log of the sum, over all configurations, of the prior times the Bayes factor.
    pub log_evidence: f64,
    /// One entry for each of the top configurations.
    pub joint_effects: Vec<JointEffects>,
    /// For each size with a posterior probability of at least 0.001, one signal for each member of
    /// the best configuration of that size.
    pub signals: Vec<Vec<Signal>>,
}

/// The posterior of the effects, given one configuration.
#[derive(Clone, Debug, PartialEq)]
pub struct JointEffects {
    /// The mean and standard deviation of each member's effect.
    pub member_effects: Vec<(f64, f64)>,
    /// The mean and variance of `β' R β`.
    pub explained_variance: (f64, f64),
}

/// The posterior of one causal variant, conditional on the other members of a configuration.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    /// The log Bayes factor for one causal variant in addition to the other members.
    pub log_bf: f64,
    /// For each analysed variant, the probability that it is the additional one.
    pub probabilities: Vec<f64>,
}

impl Details {
    pub(super) fn new(search: &Search, posterior: &Posterior, inflation: f64) -> Result<Self> {
        let top_configurations = &posterior.top_configurations;
        let joint_effects = top_configurations
            .iter()
            .take(search.settings.top)
            .map(|configuration| compute_joint_effects(search, &configuration.variants, inflation))
            .try_collect()?;

        let size_posteriors = posterior.accumulator.compute_size_posteriors();
        let signals = (1..size_posteriors.len())
            .filter(|&size| size_posteriors[size] >= MIN_SIZE_POSTERIOR)
            .map(|size| compute_signals(search, top_configurations, size))
            .try_collect()?;
        Ok(Self { log_evidence: posterior.log_evidence, joint_effects, signals })
    }
}

fn compute_joint_effects(
    search: &Search,
    variants: &[u32],
    inflation: f64,
) -> Result<JointEffects> {
    search.monitor.check_cancelled()?;
    let model = &search.model;
    let size = variants.len();
    let build_matrix = |entry: &dyn Fn(usize, usize) -> f64| {
        (0..size).map(|i| (0..size).map(|j| entry(i, j)).collect_vec()).collect_vec()
    };
    let sum_terms = |term: &dyn Fn(usize) -> f64| (0..size).map(term).sum::<f64>();

    let solution = model.solve(variants, model.prior_variances[0])?;
    let means = (0..size).map(|i| solution.compute_effect(i).mean * inflation.sqrt()).collect_vec();
    let covariance = build_matrix(&|i, j| solution.compute_covariance(i, j) * inflation);
    let r =
        build_matrix(&|i, j| model.correlations.get(variants[i] as usize, variants[j] as usize));
    let r_covariance = build_matrix(&|i, j| sum_terms(&|k| r[i][k] * covariance[k][j]));
    let r_means = (0..size).map(|i| sum_terms(&|j| r[i][j] * means[j])).collect_vec();

    // The moments of a quadratic form in a normal vector.
    let mean = sum_terms(&|i| means[i] * r_means[i] + r_covariance[i][i]);
    let variance = sum_terms(&|i| {
        sum_terms(&|j| {
            2.0 * r_covariance[i][j] * r_covariance[j][i]
                + 4.0 * r_means[i] * covariance[i][j] * r_means[j]
        })
    });
    Ok(JointEffects {
        member_effects: (0..size).map(|i| (means[i], covariance[i][i].sqrt())).collect(),
        explained_variance: (mean.max(0.0), variance.max(0.0)),
    })
}

/// Returns one signal for each member of the best configuration of `size` variants.
fn compute_signals(
    search: &Search,
    top_configurations: &[WeightedConfiguration],
    size: usize,
) -> Result<Vec<Signal>> {
    // `max_by_key` returns the last of equal elements, which after `rev` has the largest weight.
    let mut members = top_configurations
        .iter()
        .rev()
        .filter(|configuration| configuration.variants.len() <= size)
        .max_by_key(|configuration| configuration.variants.len())
        .map_or_else(Vec::new, |configuration| configuration.variants.clone());
    // A size with a diffuse posterior may have no top configuration, so extend one greedily.
    while members.len() < size {
        let probabilities = compute_signal(search, &members)?.probabilities;
        let best_variant = probabilities.iter().position_max_by(|a, b| a.total_cmp(b));
        members.push(best_variant.unwrap_or(0) as u32);
    }
    (0..size)
        .map(|i| compute_signal(search, &[&members[..i], &members[i + 1..]].concat()))
        .collect()
}

fn compute_signal(search: &Search, other_members: &[u32]) -> Result<Signal> {
    search.monitor.check_cancelled()?;
    let Search { model, prior, .. } = search;
    let compute_log_weight = |variant: usize| {
        let is_ineligible = other_members.iter().any(|&member| {
            let member = member as usize;
            member == variant || prior.is_forbidden_pair(&model.correlations, member, variant)
        });
        if is_ineligible {
            return f64::NEG_INFINITY;
        }
        model
            .compute_log_bayes_factor(&[other_members, &[variant as u32]].concat())
            .map_or(f64::NEG_INFINITY, |log_bf| log_bf + prior.log_odds[variant])
    };
    let log_weights = (0..model.variant_count()).map(compute_log_weight).collect_vec();
    let log_total = log_sum_exp(log_weights.iter().copied()).max(f64::MIN);
    let log_baseline = model.compute_log_bayes_factor(other_members)?
        + log_sum_exp(prior.log_odds.iter().copied());
    Ok(Signal {
        log_bf: log_total - log_baseline,
        probabilities: log_weights.iter().map(|weight| (weight - log_total).exp()).collect(),
    })
}
