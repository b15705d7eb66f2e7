//! Searches for pairs of variants that mask each other's effects, which single-slot Gibbs updates
//! rarely reach.

use itertools::Itertools;
use rayon::prelude::*;

use super::cache::ConfigurationCache;
use super::collector::ConfigurationCollector;
use crate::Result;
use crate::finemap::configuration::WeightedConfiguration;
use crate::finemap::likelihood::extensions::Extensions;
use crate::finemap::likelihood::factor::{Factor, StackBasis};
use crate::finemap::search::Search;
use crate::simd::Doubles;

const TASK_COUNT: usize = 16;

/// Evaluates every two-variant extension of the best cached configuration, without its weakest
/// members if the size limit requires it. Returns the configurations that qualify for the cache.
pub(super) fn search_pairs<D: Doubles>(
    simd: D,
    search: &Search,
    cache: &ConfigurationCache,
) -> Result<Vec<WeightedConfiguration>> {
    let Search { model, prior, monitor, .. } = search;
    let Some(max_base_size) = prior.max_size().checked_sub(2) else { return Ok(Vec::new()) };
    let mut base_variants = cache.best().variants.clone();
    while base_variants.len() > max_base_size {
        base_variants = remove_weakest_member(search, &base_variants)?;
    }

    let variant_count = model.variant_count();
    let log_size_term = prior.log_size_terms[base_variants.len() + 2];
    let mut base_factor =
        Factor::<D, StackBasis>::new(simd, model, prior, model.prior_variances[0]);
    for variant in base_variants {
        simd.run(
            #[inline(always)]
            || base_factor.push(variant as usize, variant_count),
        )?;
    }
    let task_results = (0..TASK_COUNT).into_par_iter().map(|task_index| {
        let mut factor = base_factor.clone();
        let mut collector = ConfigurationCollector::new(cache);
        let mut extensions = Extensions::new(variant_count);
        simd.run(
            #[inline(always)]
            || {
                for variant in (task_index..variant_count).step_by(TASK_COUNT) {
                    monitor.check_cancelled()?;
                    if factor.candidates.log_odds[variant].is_finite() {
                        factor.push(variant, variant)?;
                        let initial_log_scale =
                            cache.best().log_weight - factor.compute_log_weight(1.0);
                        let log_scale = extensions.compute_scaled_weights(
                            &factor,
                            variant,
                            1.0,
                            log_size_term,
                            initial_log_scale,
                        )?;
                        collector.collect_extensions(&factor, &extensions, log_scale);
                        factor.pop();
                    }
                }
                Ok(collector.into_configurations())
            },
        )
    });
    Ok(task_results.collect::<Result<Vec<_>>>()?.concat())
}

/// Returns the subset of all but one of `variants` that has the largest weight under the first W.
fn remove_weakest_member(
    Search { model, prior, .. }: &Search,
    variants: &[u32],
) -> Result<Vec<u32>> {
    let mut subsets = Vec::new();
    for subset in variants.iter().copied().combinations(variants.len() - 1) {
        let log_bf = model.solve(&subset, model.prior_variances[0])?.log_bf;
        let log_weight = prior.sum_log_odds(&subset) + log_bf;
        subsets.push(WeightedConfiguration { variants: subset, log_weight });
    }
    let best_subset = subsets.into_iter().max_by(|a, b| a.log_weight.total_cmp(&b.log_weight));
    Ok(best_subset.expect("`variants` is not empty").variants)
}
