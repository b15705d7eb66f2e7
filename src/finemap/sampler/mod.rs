//! MCMC over the configurations of a locus that is too large to enumerate.

mod batch;
mod cache;
mod chain;
mod collector;
mod normalising_constant;
mod pairs;
mod tempering;

use batch::{Batch, compute_pip_errors};
use cache::ConfigurationCache;
use chain::Chain;
use itertools::Itertools;
use rand::SeedableRng;
use rayon::prelude::*;
use tempering::TemperedChains;

use super::SamplingSummary;
use super::configuration::WeightedConfiguration;
use super::likelihood::factor::Factor;
use super::likelihood::model::compute_max_z_squared;
use super::search::{Posterior, Search};
use crate::Result;
use crate::error::FinemapError;
use crate::runtime::random::SeededRng;
use crate::simd::{Doubles, Simd, SimdJob};

/// The number of independent sets of tempered chains. It is fixed, so that the result does not
/// depend on the thread count.
const REPLICATE_COUNT: usize = 4;
const INITIAL_SWEEPS_PER_BATCH: usize = 64;
/// The rounds before convergence is first tested. At twice this number, adjacent rounds are merged.
const MIN_ROUND_COUNT: usize = 8;
const MIN_CACHE_CAPACITY: usize = 5_000;
/// With fewer hits, the hit rate is too imprecise an estimate of the cache's posterior probability.
const MIN_CACHE_HIT_COUNT: usize = 200;
/// A gain in the best log weight above this invalidates the earlier sweeps.
const RESTART_LOG_GAIN: f64 = 5.0;
const MAX_SWEEP_COUNT: usize = 1 << 19;
/// With the default tolerance, the limit on the sweep count times the variant count.
const MAX_DEFAULT_WORK: usize = 2_000_000_000;

/// One batch from each replicate.
type Round = Vec<Batch>;

pub(super) struct SamplingResult {
    pub summary: SamplingSummary,
    /// The Monte Carlo standard error of each PIP.
    pub pip_errors: Vec<f64>,
    /// For each variant, the ascending indices of the sweeps that ended with it included.
    sweeps_by_variant: Vec<Vec<u32>>,
}

impl SamplingResult {
    /// Returns the posterior probability that the last of `members` is causal and no other one is.
    pub fn compute_added_coverage(&self, pips: &[f64], members: &[usize]) -> f64 {
        let (&last_member, other_members) = members.split_last().expect("`members` is not empty");
        let has_other_member = |sweep_index: &&u32| {
            other_members
                .iter()
                .any(|&member| self.sweeps_by_variant[member].binary_search(sweep_index).is_ok())
        };
        let overlap_count =
            self.sweeps_by_variant[last_member].iter().filter(has_other_member).count();
        (pips[last_member] - overlap_count as f64 / self.summary.sweep_count as f64).max(0.0)
    }
}

pub(super) fn sample_posterior(search: &Search) -> Result<Posterior> {
    if search.prior.has_size_gap() {
        return Err(FinemapError::SizePriorGap.into());
    }
    search.settings.backend.run(search)
}

impl SimdJob for &Search<'_> {
    type Output = Result<Posterior>;

    fn run<S: Simd>(self, simd: S) -> Result<Posterior> {
        let mut sampler = Sampler::new(simd.unrolled_doubles(), self)?;
        let samples = sampler.run_to_convergence()?;
        sampler.into_posterior(samples)
    }
}

struct Sampler<'a, D> {
    search: &'a Search<'a>,
    initial_chain: Chain<'a, D>,
    /// Seeds the generator of each set of tempered chains.
    seed_rng: SeededRng,
    replicates: Vec<TemperedChains<'a, D>>,
    cache: ConfigurationCache,
    /// The log weight of the configuration from which the last pair search started.
    mode_log_weight: f64,
}

/// The output of all replicates after burn-in.
struct Samples {
    pooled_batch: Batch,
    pip_errors: Vec<f64>,
    has_converged: bool,
}

impl<'a, D: Doubles> Sampler<'a, D> {
    fn new(simd: D, search: &'a Search) -> Result<Self> {
        let Search { model, prior, settings, .. } = search;
        let factor = Factor::from_forward_selection(simd, model, prior, model.prior_variances[0])?;
        if factor.members().len() < prior.min_size() {
            return Err(FinemapError::NoFeasibleConfiguration { min_size: prior.min_size() }.into());
        }
        let initial_chain = Chain::new(&factor)?;
        let mut seed_rng = SeededRng::seed_from_u64(settings.seed);
        let max_z_squared = compute_max_z_squared(&model.z);
        let replicates = (0..REPLICATE_COUNT)
            .map(|_| TemperedChains::new(&initial_chain, max_z_squared, &mut seed_rng))
            .collect();
        Ok(Self {
            search,
            initial_chain,
            seed_rng,
            replicates,
            cache: ConfigurationCache::new(settings.top.max(MIN_CACHE_CAPACITY)),
            mode_log_weight: f64::NEG_INFINITY,
        })
    }

    /// Runs a batch on each replicate in parallel, then updates the cache.
    fn run_round(&mut self, sweeps_per_batch: usize) -> Result<Round> {
        let (batches, new_configurations): (_, Vec<_>) = self
            .replicates
            .par_iter_mut()
            .map(|chains| chains.run_batch(sweeps_per_batch, &self.cache, self.search.monitor))
            .collect::<Result<_>>()?;
        self.cache.insert_all(new_configurations.into_iter().flatten(), self.search)?;
        Ok(batches)
    }

    /// If the best log weight has risen by more than `RESTART_LOG_GAIN`, runs the pair search,
    /// moves the cold chains to configurations drawn from the cache, and returns true.
    fn restart_at_new_mode(&mut self) -> Result<bool> {
        let previous_log_weight = self.mode_log_weight;
        while self.cache.best().log_weight > self.mode_log_weight + RESTART_LOG_GAIN {
            self.mode_log_weight = self.cache.best().log_weight;
            let simd = self.initial_chain.factor.simd;
            let new_configurations = pairs::search_pairs(simd, self.search, &self.cache)?;
            self.cache.insert_all(new_configurations, self.search)?;
        }
        let has_new_mode = self.mode_log_weight > previous_log_weight;
        if has_new_mode {
            for chains in &mut self.replicates {
                chains.jump_cold_chain(&self.cache)?;
            }
        }
        Ok(has_new_mode)
    }

    /// Runs rounds until every standard error is within the tolerance, or the limit on sweeps is
    /// reached. The first round is discarded as burn-in.
    fn run_to_convergence(&mut self) -> Result<Samples> {
        let Search { model, settings, monitor, .. } = self.search;
        // The cost of a sweep grows with the variant count, and so does the default tolerance.
        let (tolerance, max_sweep_count) = match settings.tolerance {
            Some(tolerance) => (tolerance, MAX_SWEEP_COUNT),
            None => (
                (3e-6 * model.variant_count() as f64).clamp(0.0025, 0.01),
                MAX_SWEEP_COUNT.min(MAX_DEFAULT_WORK / model.variant_count()),
            ),
        };
        let mut rounds = Vec::new();
        let mut sweeps_per_batch = INITIAL_SWEEPS_PER_BATCH;
        let mut reported_total_work = 0;
        loop {
            let round = self.run_round(sweeps_per_batch)?;
            if self.restart_at_new_mode()? {
                rounds.clear();
                continue;
            }
            rounds.push(round);
            monitor.add_completed_work((sweeps_per_batch * REPLICATE_COUNT) as u64);
            if rounds.len() == 2 * MIN_ROUND_COUNT {
                rounds = rounds.into_iter().tuples().map(merge_rounds).collect();
                sweeps_per_batch *= 2;
            }
            if rounds.len() < MIN_ROUND_COUNT {
                continue;
            }

            let pip_errors = compute_pip_errors(&rounds[1..].iter().flatten().collect_vec());
            let error_ratio = pip_errors.iter().copied().fold(0.0, f64::max) / tolerance;
            let has_converged = error_ratio <= 1.0;
            let sweep_count = rounds.len() * sweeps_per_batch * REPLICATE_COUNT;
            if has_converged || sweep_count >= max_sweep_count {
                let batches = rounds.into_iter().skip(1).flatten();
                let pooled_batch = batches.reduce(Batch::merge).expect("there are several rounds");
                return Ok(Samples { pooled_batch, pip_errors, has_converged });
            }
            let projected_sweep_count =
                max_sweep_count.min((sweep_count as f64 * error_ratio * error_ratio) as usize);
            if projected_sweep_count > reported_total_work {
                monitor.add_total_work((projected_sweep_count - reported_total_work) as u64);
                reported_total_work = projected_sweep_count;
            }
        }
    }

    fn into_posterior(mut self, samples: Samples) -> Result<Posterior> {
        let Samples { pooled_batch, pip_errors, has_converged } = samples;
        let log_evidence = if pooled_batch.cache_hit_count >= MIN_CACHE_HIT_COUNT {
            pooled_batch.estimate_log_evidence()
        } else {
            normalising_constant::estimate_log_evidence(
                self.initial_chain,
                self.cache.best(),
                &pooled_batch.accumulator,
                &mut self.seed_rng,
                self.search.monitor,
            )?
        };
        let sampling = SamplingResult {
            summary: SamplingSummary { sweep_count: pooled_batch.sweep_count, has_converged },
            pip_errors,
            sweeps_by_variant: pooled_batch.group_sweeps_by_variant(),
        };
        Ok(Posterior {
            accumulator: pooled_batch.accumulator,
            log_evidence: log_evidence.max(self.cache.log_total_weight()),
            top_configurations: WeightedConfiguration::select_top(
                self.cache.entries,
                self.search.settings.top,
            ),
            sampling: Some(sampling),
        })
    }
}

fn merge_rounds((earlier_round, later_round): (Round, Round)) -> Round {
    earlier_round.into_iter().zip(later_round).map(|(a, b)| a.merge(b)).collect()
}
