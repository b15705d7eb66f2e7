//! A causal configuration with its unnormalised posterior weight.

use super::likelihood::factor::Member;
use crate::runtime::top_k::{RankedEntry, TopList};

#[derive(Clone, Debug)]
pub(super) struct WeightedConfiguration {
    /// Indices of the causal variants, in ascending order.
    pub variants: Vec<u32>,
    /// The log of the prior times the Bayes factor.
    pub log_weight: f64,
}

impl WeightedConfiguration {
    /// Creates the configuration of `members` and, if it is set, `added_variant`.
    pub fn new(members: &[Member], added_variant: Option<usize>, log_weight: f64) -> Self {
        let indices = members.iter().map(|member| member.variant).chain(added_variant);
        let mut variants: Vec<_> = indices.map(|variant| variant as u32).collect();
        variants.sort_unstable();
        Self { variants, log_weight }
    }

    pub fn new_top_list(capacity: usize) -> TopList<Self> {
        TopList::new(|configuration| configuration.log_weight, capacity, f64::MIN)
    }

    /// Returns the `max_count` configurations of largest weight, in descending order.
    pub fn select_top(
        configurations: impl IntoIterator<Item = Self>,
        max_count: usize,
    ) -> Vec<Self> {
        let top_list = Self::new_top_list(max_count);
        for configuration in configurations {
            top_list.try_insert(configuration);
        }
        top_list.into_sorted_vec()
    }

    pub fn contains(&self, variant: usize) -> bool {
        self.variants.contains(&(variant as u32))
    }
}

impl RankedEntry for WeightedConfiguration {
    fn variants(&self) -> &[u32] {
        &self.variants
    }
}
