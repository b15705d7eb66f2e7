//! Collects configurations for the cache from all that are evaluated, not only those sampled.

use rustc_hash::FxHashSet;

use super::cache::{ConfigurationCache, hash_variants};
use crate::finemap::configuration::WeightedConfiguration;
use crate::finemap::likelihood::extensions::Extensions;
use crate::finemap::likelihood::factor::{Basis, Factor};
use crate::runtime::top_k::TopList;
use crate::simd::Doubles;

pub(super) struct ConfigurationCollector<'a> {
    pub cache: &'a ConfigurationCache,
    top_list: TopList<WeightedConfiguration>,
    /// The configurations whose extensions have been collected.
    base_hashes: FxHashSet<u64>,
    /// The configurations that have been passed to `top_list`.
    collected_hashes: FxHashSet<u64>,
}

impl<'a> ConfigurationCollector<'a> {
    pub fn new(cache: &'a ConfigurationCache) -> Self {
        Self {
            cache,
            top_list: TopList::new(|entry| entry.log_weight, cache.capacity, cache.cutoff()),
            base_hashes: FxHashSet::default(),
            collected_hashes: FxHashSet::default(),
        }
    }

    /// Collects the configuration of `factor` and its `extensions`, if they are new and qualify.
    /// `log_scale` is the result of [`Extensions::compute_scaled_weights`].
    #[inline(always)]
    pub fn collect_extensions<D: Doubles>(
        &mut self,
        factor: &Factor<D, impl Basis>,
        extensions: &Extensions,
        log_scale: f64,
    ) {
        let members = factor.members();
        let factor_log_weight = factor.compute_log_weight(1.0);
        let base_log_weight = factor_log_weight + factor.prior.log_size_terms[members.len()];
        let absolute_log_scale = factor_log_weight + log_scale;
        let weight_cutoff = (self.top_list.cutoff() - absolute_log_scale).exp();
        if extensions.max_weight <= weight_cutoff && base_log_weight <= self.top_list.cutoff() {
            return;
        }
        let base_hash = hash_variants(members.iter().map(|member| member.variant));
        if !self.base_hashes.insert(base_hash) {
            return;
        }
        let mut mark_if_new =
            |hash: u64| !self.cache.contains(hash) && self.collected_hashes.insert(hash);
        if mark_if_new(base_hash) {
            self.top_list.try_insert(WeightedConfiguration::new(members, None, base_log_weight));
        }
        for (variant, &weight) in extensions.weights().iter().enumerate() {
            if weight > weight_cutoff
                && mark_if_new(base_hash.wrapping_add(hash_variants([variant])))
            {
                self.top_list.try_insert(WeightedConfiguration::new(
                    members,
                    Some(variant),
                    absolute_log_scale + weight.ln(),
                ));
            }
        }
    }

    pub fn into_configurations(self) -> Vec<WeightedConfiguration> {
        self.top_list.into_sorted_vec()
    }
}
