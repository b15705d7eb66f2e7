//! Exact enumeration: sums over every configuration, and stores only the top ones.

mod moments;
mod traversal;
mod unit;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use itertools::Itertools;
use traversal::PartialSums;
use unit::Unit;

use super::configuration::WeightedConfiguration;
use super::likelihood::factor::Factor;
use super::likelihood::model::Model;
use super::prior::Prior;
use super::search::{Posterior, Search};
use crate::error::FinemapError;
use crate::runtime::top_k::TopList;
use crate::simd::{Backend, Portable};
use crate::stats::combinatorics::count_combinations;
use crate::{Error, JobMonitor, Result};

/// Measured on one core with AVX-512.
const SECONDS_PER_CONFIGURATION: f64 = 1e-9;

/// The state that the threads of one enumeration share.
struct Enumeration<'a> {
    model: &'a Model<'a>,
    prior: &'a Prior,
    min_size: usize,
    /// The log prior probability of each value of W.
    log_variance_prior: f64,
    /// Weights are stored as `exp(log_weight - log_scale)`.
    log_scale: f64,
    /// `None` in a partial enumeration for a credible set, which also reports no progress.
    top_list: Option<&'a TopList<WeightedConfiguration>>,
    backend: Backend,
    monitor: &'a JobMonitor,
    has_failed: AtomicBool,
}

impl<'a> Enumeration<'a> {
    fn new(search: &'a Search, prior: &'a Prior, log_scale: f64) -> Self {
        Self {
            model: &search.model,
            prior,
            min_size: prior.min_size(),
            log_variance_prior: -(search.model.prior_variances.len() as f64).ln(),
            log_scale,
            top_list: None,
            backend: search.settings.backend,
            monitor: search.monitor,
            has_failed: AtomicBool::new(false),
        }
    }

    /// Sums over `unit` in parallel. The order of additions does not depend on the thread count.
    fn sum_unit(&self, unit: &Unit) -> Result<PartialSums> {
        let max_size = self.prior.max_size();
        if self.has_failed.load(Relaxed) {
            // A traversal fails only by cancellation or on an indefinite matrix.
            self.monitor.check_cancelled()?;
            return Err(Error::Indefinite);
        }
        if let Some([first_half, second_half]) = unit.split(max_size) {
            let (first_sums, second_sums) =
                rayon::join(|| self.sum_unit(&first_half), || self.sum_unit(&second_half));
            return Ok(first_sums?.merge(&second_sums?));
        }
        let sums = if self.is_extensible(&unit.prefix) {
            self.backend.run((self, unit))
        } else {
            Ok(PartialSums::new(self.model.variant_count(), max_size))
        };
        if self.top_list.is_some() {
            self.monitor.add_completed_work(unit.estimate_cost(max_size) as u64);
        }
        sums.inspect_err(|_| self.has_failed.store(true, Relaxed))
    }

    /// Whether the prior allows the variants of `prefix` together, and a larger size.
    fn is_extensible(&self, prefix: &[usize]) -> bool {
        let is_forbidden_pair = |[&a, &b]: [&usize; 2]| {
            a == b || self.prior.is_forbidden_pair(&self.model.correlations, a, b)
        };
        prefix.len() != self.prior.max_size()
            && prefix.iter().all(|&variant| self.prior.log_odds[variant].is_finite())
            && !prefix.iter().array_combinations().any(is_forbidden_pair)
    }
}

/// Returns the number of configurations that an enumeration evaluates.
pub(super) fn count_configurations(prior: &Prior) -> f64 {
    (0..=prior.max_size())
        .filter(|&size| prior.log_size_terms[size].is_finite())
        .map(|size| count_combinations(prior.log_odds.len(), size))
        .sum()
}

pub(super) fn estimate_core_seconds(model: &Model, prior: &Prior) -> f64 {
    let cost = Unit::from_prefix(Vec::new(), model.variant_count()).estimate_cost(prior.max_size());
    cost * model.prior_variances.len() as f64 * SECONDS_PER_CONFIGURATION
}

pub(super) fn compute_posterior(search: &Search) -> Result<Posterior> {
    let prior = &search.prior;
    let root_unit = Unit::from_prefix(Vec::new(), search.model.variant_count());
    let null_log_weight = prior.log_size_terms[0];
    let mut log_scale = compute_initial_log_scale(search)?;
    loop {
        search.monitor.add_total_work(root_unit.estimate_cost(prior.max_size()) as u64);
        let top_list = WeightedConfiguration::new_top_list(search.settings.top);
        top_list.try_insert(WeightedConfiguration::new(&[], None, null_log_weight));
        let enumeration =
            Enumeration { top_list: Some(&top_list), ..Enumeration::new(search, prior, log_scale) };
        let PartialSums { mut accumulator, overflow_log_weight } =
            enumeration.sum_unit(&root_unit)?;
        if overflow_log_weight > log_scale {
            log_scale = overflow_log_weight;
            continue;
        }
        accumulator.size_weights[0] = (null_log_weight - log_scale).exp();
        if accumulator.total_weight() == 0.0 {
            return Err(FinemapError::NoFeasibleConfiguration { min_size: prior.min_size() }.into());
        }
        return Ok(Posterior {
            log_evidence: log_scale + accumulator.total_weight().ln(),
            accumulator,
            top_configurations: top_list.into_sorted_vec(),
            sampling: None,
        });
    }
}

/// Returns a lower bound on the largest log weight, so that only negligible weights underflow.
fn compute_initial_log_scale(search: &Search) -> Result<f64> {
    let Search { model, prior, .. } = search;
    let prior_variance = model.prior_variances[0];
    let factor = Factor::from_forward_selection(Portable, model, prior, prior_variance)?;
    let greedy_log_weight =
        prior.log_size_terms[factor.members().len()] + factor.compute_log_weight(1.0);
    if greedy_log_weight.is_finite() {
        return Ok(greedy_log_weight.max(prior.log_size_terms[0]));
    }
    // `max_abs_r` stopped forward selection at a size that the prior does not allow.
    let finite_log_odds = prior.log_odds.iter().copied().filter(|log_odds| log_odds.is_finite());
    let min_log_gain = finite_log_odds.fold(0.0, f64::min) - 0.5 * (2.0 * prior_variance).ln_1p();
    Ok(prior.log_size_terms[prior.min_size()] + prior.min_size() as f64 * min_log_gain)
}

/// Returns the posterior probability that the last of `members` is causal and no other one is.
pub(super) fn compute_added_coverage(
    search: &Search,
    log_evidence: f64,
    members: &[usize],
) -> Result<f64> {
    let (&last_member, other_members) = members.split_last().expect("`members` is not empty");
    let mut prior = search.prior.clone();
    for &member in other_members {
        prior.log_odds[member] = f64::NEG_INFINITY;
    }
    let singleton = [last_member as u32];
    let singleton_log_weight =
        prior.compute_log_weight(&singleton) + search.model.compute_log_bayes_factor(&singleton)?;
    let supersets = Unit::from_prefix(vec![last_member], search.model.variant_count());
    let superset_sums = Enumeration::new(search, &prior, log_evidence).sum_unit(&supersets)?;
    Ok((singleton_log_weight - log_evidence).exp() + superset_sums.accumulator.total_weight())
}
