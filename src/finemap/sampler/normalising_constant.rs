//! Estimates the normalising constant of a posterior so diffuse that no configuration recurs.

use super::cache::ConfigurationCache;
use super::chain::Chain;
use super::tempering::TemperedChains;
use crate::finemap::accumulator::PosteriorAccumulator;
use crate::finemap::configuration::WeightedConfiguration;
use crate::runtime::random::SeededRng;
use crate::simd::Doubles;
use crate::{JobMonitor, Result};

const SWEEPS_PER_RUN: usize = 300;
const BURN_IN_SWEEPS: usize = SWEEPS_PER_RUN / 10;
/// The smallest probability that one run estimates with enough precision.
const MIN_ESTIMABLE_PROBABILITY: f64 = 0.1;

/// Returns the log weight of `configuration` minus its estimated log posterior (Chib's method).
///
/// That posterior is the product of each member's PIP conditional on the earlier members, and of
/// the probability of no further member. The first factor comes from `main_run`, and the others
/// from short runs with the earlier members fixed.
pub(super) fn estimate_log_evidence<D: Doubles>(
    mut chain: Chain<D>,
    configuration: &WeightedConfiguration,
    main_run: &PosteriorAccumulator,
    seed_rng: &mut SeededRng,
    monitor: &JobMonitor,
) -> Result<f64> {
    let empty_cache = ConfigurationCache::new(1);
    let mut variants = configuration.variants.clone();
    let mut accumulator = main_run.clone();
    let mut log_posterior = 0.0;
    let mut fixed_count = 0;
    let mut slot_count = chain.factor.prior.max_size();
    while fixed_count < slot_count {
        if fixed_count < variants.len() {
            let get_weight = |variant: u32| accumulator.inclusion_weights[variant as usize];
            variants[fixed_count..].sort_by(|&a, &b| get_weight(b).total_cmp(&get_weight(a)));
            log_posterior += (get_weight(variants[fixed_count]) / accumulator.total_weight()).ln();
            fixed_count += 1;
        } else {
            // The probability of no further member may be small, so slots are removed in stages.
            let size_posteriors = accumulator.compute_size_posteriors();
            let compute_size_cdf = |size: usize| size_posteriors[..=size].iter().sum::<f64>();
            slot_count = (fixed_count..slot_count)
                .find(|&size| compute_size_cdf(size) >= MIN_ESTIMABLE_PROBABILITY)
                .unwrap_or(slot_count - 1);
            log_posterior += compute_size_cdf(slot_count).ln();
        }
        if fixed_count < slot_count {
            chain.set_configuration(&variants)?;
            chain.restrict_slots(fixed_count..slot_count);
            // With `max_z_squared` of 0 there is only the cold chain.
            let mut chains = TemperedChains::new(&chain, 0.0, seed_rng);
            chains.run_batch(BURN_IN_SWEEPS, &empty_cache, monitor)?;
            let (batch, _) = chains.run_batch(SWEEPS_PER_RUN, &empty_cache, monitor)?;
            accumulator = batch.accumulator;
        }
    }
    Ok(configuration.log_weight - log_posterior)
}
