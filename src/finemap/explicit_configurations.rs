//! Computes the posterior over the configurations of `Settings::prior_configurations`.

use itertools::iproduct;

use super::accumulator::PosteriorAccumulator;
use super::configuration::WeightedConfiguration;
use super::likelihood::model::Effect;
use super::search::{Posterior, Search};
use crate::Result;
use crate::stats::posterior::log_sum_exp;

/// The weights in `priors` are log priors. The result's `top_configurations` has all of them.
pub(super) fn compute_posterior(
    search: &Search,
    priors: &[WeightedConfiguration],
) -> Result<Posterior> {
    let model = &search.model;
    let mut configurations = priors.to_vec();
    for configuration in &mut configurations {
        search.monitor.check_cancelled()?;
        configuration.log_weight += model.compute_log_bayes_factor(&configuration.variants)?;
    }
    let log_evidence =
        log_sum_exp(configurations.iter().map(|configuration| configuration.log_weight));
    let log_scale = log_evidence + (model.prior_variances.len() as f64).ln();

    let max_size = priors.iter().map(|prior| prior.variants.len()).max().unwrap_or(0);
    let mut accumulator = PosteriorAccumulator::new(model.variant_count(), max_size);
    for (prior, &prior_variance) in iproduct!(priors, &model.prior_variances) {
        search.monitor.check_cancelled()?;
        let solution = model.solve(&prior.variants, prior_variance)?;
        let weight = (prior.log_weight + solution.log_bf - log_scale).exp();
        accumulator.size_weights[prior.variants.len()] += weight;
        for (member_index, &variant) in prior.variants.iter().enumerate() {
            let variant = variant as usize;
            let Effect { mean, variance } = solution.compute_effect(member_index);
            accumulator.inclusion_weights[variant] += weight;
            accumulator.effect_sums[variant] += weight * mean;
            accumulator.squared_effect_sums[variant] += weight * (mean * mean + variance);
        }
    }
    Ok(Posterior {
        accumulator,
        log_evidence,
        top_configurations: WeightedConfiguration::select_top(configurations, usize::MAX),
        sampling: None,
    })
}

/// Returns the posterior probability that the last of `members` is causal and no other one is.
pub(super) fn compute_added_coverage(posterior: &Posterior, members: &[usize]) -> f64 {
    let (&last_member, other_members) = members.split_last().expect("`members` is not empty");
    posterior
        .top_configurations
        .iter()
        .filter(|configuration| configuration.contains(last_member))
        .filter(|configuration| !other_members.iter().any(|&j| configuration.contains(j)))
        .map(|configuration| (configuration.log_weight - posterior.log_evidence).exp())
        .sum()
}
