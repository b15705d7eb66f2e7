//! A bounded cache of the best configurations evaluated, with their exact weights.
//!
//! A chain whose state is cached may jump to any cached configuration, with probability
//! proportional to its weight. That move leaves the posterior invariant and connects distant modes.

use rand::{Rng, RngExt, SeedableRng};
use rustc_hash::FxHashSet;

use crate::Result;
use crate::finemap::configuration::WeightedConfiguration;
use crate::finemap::search::Search;
use crate::runtime::random::SeededRng;

/// Hashes a set of variants as the wrapping sum of their hashes, so adding one is cheap.
pub(super) fn hash_variants(variants: impl IntoIterator<Item = usize>) -> u64 {
    variants
        .into_iter()
        .map(|variant| SeededRng::seed_from_u64(variant as u64).next_u64())
        .fold(0, u64::wrapping_add)
}

fn hash_configuration(configuration: &WeightedConfiguration) -> u64 {
    hash_variants(configuration.variants.iter().map(|&variant| variant as usize))
}

/// `best`, `log_total_weight` and `draw_configuration` panic if the cache is empty.
pub(super) struct ConfigurationCache {
    pub capacity: usize,
    /// In descending order of weight.
    pub entries: Vec<WeightedConfiguration>,
    /// The cumulative weights of `entries`, relative to the first.
    cumulative_weights: Vec<f64>,
    hashes: FxHashSet<u64>,
}

impl ConfigurationCache {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            entries: Vec::new(),
            cumulative_weights: Vec::new(),
            hashes: FxHashSet::default(),
        }
    }

    /// Inserts the new ones of `configurations`, then evicts the entries of lowest weight.
    pub fn insert_all(
        &mut self,
        configurations: impl IntoIterator<Item = WeightedConfiguration>,
        Search { model, prior, .. }: &Search,
    ) -> Result<()> {
        for mut entry in configurations {
            if !self.hashes.insert(hash_configuration(&entry)) {
                continue;
            }
            // A chain computes weights under one W, and the cache needs the average over all.
            if model.prior_variances.len() > 1 {
                entry.log_weight = prior.compute_log_weight(&entry.variants)
                    + model.compute_log_bayes_factor(&entry.variants)?;
            }
            self.entries.push(entry);
        }
        self.entries.sort_by(|a, b| b.log_weight.total_cmp(&a.log_weight));
        for evicted_entry in self.entries.drain(self.capacity.min(self.entries.len())..) {
            self.hashes.remove(&hash_configuration(&evicted_entry));
        }

        self.cumulative_weights.clear();
        let mut cumulative_weight = 0.0;
        for entry in &self.entries {
            cumulative_weight += (entry.log_weight - self.entries[0].log_weight).exp();
            self.cumulative_weights.push(cumulative_weight);
        }
        Ok(())
    }

    pub fn contains(&self, hash: u64) -> bool {
        self.hashes.contains(&hash)
    }

    pub fn best(&self) -> &WeightedConfiguration {
        &self.entries[0]
    }

    /// The lowest log weight that can enter the cache.
    pub fn cutoff(&self) -> f64 {
        self.entries.get(self.capacity - 1).map_or(f64::MIN, |entry| entry.log_weight)
    }

    pub fn log_total_weight(&self) -> f64 {
        self.best().log_weight + self.cumulative_weights[self.entries.len() - 1].ln()
    }

    /// Draws a configuration with probability proportional to its weight.
    pub fn draw_configuration(&self, rng: &mut SeededRng) -> &[u32] {
        let target = rng.random::<f64>() * self.cumulative_weights[self.entries.len() - 1];
        let index = self.cumulative_weights.partition_point(|&weight| weight < target);
        &self.entries[index].variants
    }
}
