//! Chooses between enumeration and MCMC, and repairs LD that is not positive semidefinite.

use super::accumulator::PosteriorAccumulator;
use super::configuration::WeightedConfiguration;
use super::likelihood::model::Model;
use super::prior::Prior;
use super::sampler::{self, SamplingResult};
use super::{Method, Settings, exact, explicit_configurations};
use crate::error::FinemapError;
use crate::stats::posterior::{CredibleSet, build_credible_sets};
use crate::{Error, JobMonitor, Result};

/// `Method::Auto` enumerates if the estimated time on one core is at most this.
const MAX_AUTO_EXACT_SECONDS: f64 = 0.4;
const MAX_CORE_DAYS: f64 = 7.0;
const SECONDS_PER_DAY: f64 = 86_400.0;
/// Rounding and pairwise-complete samples do not explain the need for a larger ridge.
const MAX_REPAIR_RIDGE: f64 = 0.25;

/// The inputs of a search. Here and in its results, indices refer to the analysed variants.
pub(super) struct Search<'a> {
    pub model: Model<'a>,
    pub prior: Prior,
    /// If set, the only allowed configurations, weighted by their priors.
    pub explicit_configurations: Option<Vec<WeightedConfiguration>>,
    pub settings: &'a Settings,
    pub monitor: &'a JobMonitor,
}

pub(super) struct Posterior {
    pub accumulator: PosteriorAccumulator,
    /// The log of the sum, over all configurations, of the prior times the Bayes factor.
    pub log_evidence: f64,
    /// In descending order of weight.
    pub top_configurations: Vec<WeightedConfiguration>,
    /// `None` if the posterior is exact.
    pub sampling: Option<SamplingResult>,
}

pub(super) struct SearchResult {
    pub posterior: Posterior,
    pub pips: Vec<f64>,
    pub credible_sets: Vec<CredibleSet>,
    /// One for each of the first `Settings::top` of the top configurations.
    pub log_bfs: Vec<f64>,
}

impl Search<'_> {
    /// Runs the search. Whenever an evaluated configuration proves R indefinite, it restarts with
    /// `model.ridge` doubled, so the final ridge is little more than the minimum that suffices.
    pub fn run_with_repair(&mut self) -> Result<SearchResult> {
        let max_prior_variance = self.model.prior_variances.iter().copied().fold(0.0, f64::max);
        let initial_ridge =
            (self.model.diagonal_loading(max_prior_variance) / 4.0).min(MAX_REPAIR_RIDGE);
        loop {
            match self.run_once() {
                Err(Error::Indefinite) if self.model.ridge < MAX_REPAIR_RIDGE => {
                    self.model.ridge =
                        (2.0 * self.model.ridge).clamp(initial_ridge, MAX_REPAIR_RIDGE);
                }
                result => return result,
            }
        }
    }

    fn run_once(&self) -> Result<SearchResult> {
        let posterior = match &self.explicit_configurations {
            Some(priors) => explicit_configurations::compute_posterior(self, priors)?,
            None if self.should_enumerate()? => exact::compute_posterior(self)?,
            None => sampler::sample_posterior(self)?,
        };
        let total_weight = posterior.accumulator.total_weight();
        let inclusion_weights = posterior.accumulator.inclusion_weights.iter();
        let pips: Vec<_> =
            inclusion_weights.map(|weight| (weight / total_weight).min(1.0)).collect();

        let credible_sets = build_credible_sets(
            &pips,
            self.settings.credible_set_thresholds,
            |a, b| self.model.correlations.get(a, b).abs(),
            |members| self.compute_added_coverage(&posterior, &pips, members),
        )?;
        let log_bfs = posterior
            .top_configurations
            .iter()
            .take(self.settings.top)
            .map(|configuration| self.model.compute_log_bayes_factor(&configuration.variants))
            .collect::<Result<_>>()?;
        Ok(SearchResult { posterior, pips, credible_sets, log_bfs })
    }

    /// Returns the posterior probability that the last of `members` is causal and no other one is.
    fn compute_added_coverage(
        &self,
        posterior: &Posterior,
        pips: &[f64],
        members: &[usize],
    ) -> Result<f64> {
        if self.explicit_configurations.is_some() {
            Ok(explicit_configurations::compute_added_coverage(posterior, members))
        } else if let Some(sampling) = &posterior.sampling {
            Ok(sampling.compute_added_coverage(pips, members))
        } else {
            exact::compute_added_coverage(self, posterior.log_evidence, members)
        }
    }

    fn should_enumerate(&self) -> Result<bool> {
        let core_seconds = exact::estimate_core_seconds(&self.model, &self.prior);
        let core_days = core_seconds / SECONDS_PER_DAY;
        let is_feasible = core_days <= MAX_CORE_DAYS;
        match self.settings.method {
            Method::Sampled => Ok(false),
            // The sampler does not support such a prior.
            Method::Auto if self.prior.has_size_gap() => Ok(is_feasible),
            Method::Auto => Ok(core_seconds <= MAX_AUTO_EXACT_SECONDS),
            Method::Exact if is_feasible => Ok(true),
            Method::Exact => Err(FinemapError::EnumerationTooLarge {
                max_size: self.prior.max_size(),
                variant_count: self.model.variant_count(),
                configuration_count: exact::count_configurations(&self.prior),
                core_days,
                max_core_days: MAX_CORE_DAYS,
            }
            .into()),
        }
    }
}
