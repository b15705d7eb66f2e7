//! Parallel tempering: chains at increasing temperatures, of which adjacent ones swap states.

use rand::{RngExt, SeedableRng};

use super::batch::Batch;
use super::cache::{ConfigurationCache, hash_variants};
use super::chain::Chain;
use super::collector::ConfigurationCollector;
use crate::finemap::configuration::WeightedConfiguration;
use crate::finemap::likelihood::extensions::Extensions;
use crate::runtime::random::SeededRng;
use crate::simd::Doubles;
use crate::{JobMonitor, Result};

/// Chains are added, each at half the inverse temperature of the last, until
/// `inverse_temperature * max_z_squared` is at most this value.
const MAX_TEMPERED_Z_SQUARED: f64 = 20.0;
/// The sweeps between jumps of the cold chain within the cache.
const JUMP_INTERVAL: usize = 2;
/// The sweeps of the cold chain between sweeps of the other chains, with their swap moves.
const TEMPERING_INTERVAL: usize = 4;
/// The sweeps between rebuilds of a chain's factor, which discard its rounding error.
const REBUILD_INTERVAL: usize = 64;

pub(super) struct TemperedChains<'a, D> {
    /// By increasing temperature. The first is the cold chain, which samples the posterior.
    chains: Vec<Chain<'a, D>>,
    inverse_temperatures: Vec<f64>,
    extensions: Extensions,
    rng: SeededRng,
}

impl<'a, D: Doubles> TemperedChains<'a, D> {
    pub fn new(initial_chain: &Chain<'a, D>, max_z_squared: f64, seed_rng: &mut SeededRng) -> Self {
        let mut inverse_temperature = 1.0;
        let mut inverse_temperatures = vec![inverse_temperature];
        while inverse_temperature * max_z_squared > MAX_TEMPERED_Z_SQUARED {
            inverse_temperature /= 2.0;
            inverse_temperatures.push(inverse_temperature);
        }
        Self {
            chains: vec![initial_chain.clone(); inverse_temperatures.len()],
            inverse_temperatures,
            extensions: Extensions::new(initial_chain.factor.model.variant_count()),
            rng: SeededRng::from_rng(seed_rng),
        }
    }

    /// Moves the cold chain to a configuration drawn from `cache`.
    pub fn jump_cold_chain(&mut self, cache: &ConfigurationCache) -> Result<()> {
        let variants = cache.draw_configuration(&mut self.rng);
        self.chains[0].jump_to(variants, &mut self.rng)
    }

    /// Returns the statistics of `sweep_count` sweeps, and the new configurations for `cache`.
    pub fn run_batch(
        &mut self,
        sweep_count: usize,
        cache: &ConfigurationCache,
        monitor: &JobMonitor,
    ) -> Result<(Batch, Vec<WeightedConfiguration>)> {
        let simd = self.chains[0].factor.simd;
        let mut batch = Batch::new(self.chains[0].factor.prior);
        let mut collector = ConfigurationCollector::new(cache);
        for sweep_index in 0..sweep_count {
            monitor.check_cancelled()?;
            simd.run(
                #[inline(always)]
                || self.run_sweep(sweep_index, &mut batch, &mut collector),
            )?;
        }
        Ok((batch, collector.into_configurations()))
    }

    #[inline(always)]
    fn run_sweep(
        &mut self,
        sweep_index: usize,
        batch: &mut Batch,
        collector: &mut ConfigurationCollector,
    ) -> Result<()> {
        let Self { chains, inverse_temperatures, extensions, rng } = self;
        let active_count =
            if sweep_index.is_multiple_of(TEMPERING_INTERVAL) { chains.len() } else { 1 };
        for (temperature_index, chain) in chains[..active_count].iter_mut().enumerate() {
            let inverse_temperature = inverse_temperatures[temperature_index];
            if sweep_index.is_multiple_of(REBUILD_INTERVAL)
                || chain.factor.model.prior_variances.len() > 1
            {
                chain.resample_prior_variance(inverse_temperature, rng)?;
            }
            let recorders = (temperature_index == 0).then_some((&mut *batch, &mut *collector));
            chain.run_sweep(inverse_temperature, extensions, rng, recorders)?;
        }

        let cache = collector.cache;
        let is_cached = cache.contains(hash_variants(chains[0].variants()));
        batch.record_sweep(&chains[0], is_cached.then(|| cache.log_total_weight()));
        if is_cached && sweep_index.is_multiple_of(JUMP_INTERVAL) {
            chains[0].jump_to(cache.draw_configuration(rng), rng)?;
        }
        // Metropolis swap moves, from the highest temperature down.
        for i in (1..active_count).rev() {
            let quadratic_gain =
                chains[i].factor.quadratic_term() - chains[i - 1].factor.quadratic_term();
            let log_acceptance_ratio =
                (inverse_temperatures[i - 1] - inverse_temperatures[i]) * quadratic_gain;
            if rng.random::<f64>().ln() < log_acceptance_ratio {
                chains.swap(i - 1, i);
            }
        }
        Ok(())
    }
}
