//! Greedy construction of one credible set for each signal.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use crate::Result;

/// Two variants whose |r| and ratio of PIPs reach these values are statistically indistinguishable,
/// so a set includes both or neither.
const MIN_TIED_ABS_R: f64 = 0.9999;
const MIN_TIED_PIP_RATIO: f64 = 0.98;

/// A set of correlated variants that probably contains a causal variant.
#[derive(Clone, Debug, PartialEq)]
pub struct CredibleSet {
    /// The indices of the variants, with the highest PIP first.
    pub variants: Vec<usize>,
    /// The posterior probability that at least one of `variants` is causal.
    pub coverage: f64,
    /// The purity: the minimum |r| between two of `variants`.
    pub min_abs_r: f64,
}

/// The requirements on a credible set.
#[derive(Clone, Copy, Debug)]
pub struct CredibleSetThresholds {
    /// The minimum of [`CredibleSet::coverage`].
    pub coverage: f64,
    /// The minimum of [`CredibleSet::min_abs_r`].
    pub min_abs_r: f64,
}

impl CredibleSetThresholds {
    /// The conventional thresholds, which are also those of SuSiE.
    pub const DEFAULT: Self = Self { coverage: 0.95, min_abs_r: 0.5 };
}

/// Grows a set from each lead variant in descending order of PIP, and returns the disjoint sets
/// that reach `thresholds`.
///
/// `compute_added_coverage(members)` is the posterior probability of the configurations that
/// contain the last of `members` and none of the others.
pub fn build_credible_sets(
    pips: &[f64],
    thresholds: CredibleSetThresholds,
    get_abs_r: impl Fn(usize, usize) -> f64,
    mut compute_added_coverage: impl FnMut(&[usize]) -> Result<f64>,
) -> Result<Vec<CredibleSet>> {
    // PIPs are rounded to `f32`, so that variants in perfect LD tie and stay in input order.
    let get_sort_key = |&variant: &usize| Reverse((pips[variant] as f32).to_bits());
    let mut unassigned_variants =
        (0..pips.len()).filter(|&j| pips[j] > 0.0).sorted_by_key(get_sort_key).collect_vec();
    // The PIP of a set's lead is at least the set's coverage divided by its size.
    let min_lead_pip = thresholds.coverage / pips.len() as f64 / 2.0;
    let leads =
        unassigned_variants.iter().copied().take_while(|&j| pips[j] >= min_lead_pip).collect_vec();
    let is_sufficient = |coverage: f64| coverage >= thresholds.coverage - 1e-12;

    let mut sets = Vec::new();
    let mut is_visited = vec![false; pips.len()];
    for lead in leads {
        if is_visited[lead] {
            continue;
        }
        let mut set = CredibleSet { variants: Vec::new(), coverage: 0.0, min_abs_r: 1.0 };
        // A stack of variants, with the lead on top, each with its minimum |r| to the members.
        let other_variants = unassigned_variants.iter().rev().filter(|&&j| j != lead);
        let mut candidates = other_variants.chain([&lead]).map(|&j| (j, 1.0)).collect_vec();
        while let Some((variant, variant_min_abs_r)) = candidates.pop() {
            let is_tied_with = |&member: &usize| {
                get_abs_r(member, variant) >= MIN_TIED_ABS_R
                    && pips[variant] >= MIN_TIED_PIP_RATIO * pips[member]
            };
            if is_sufficient(set.coverage) && !set.variants.last().is_some_and(is_tied_with) {
                break;
            }
            candidates.retain_mut(|(j, min_abs_r)| {
                *min_abs_r = get_abs_r(variant, *j).min(*min_abs_r);
                *min_abs_r >= thresholds.min_abs_r
            });
            let candidate_pip_sum: f64 = candidates.iter().map(|&(j, _)| pips[j]).sum();
            if !is_sufficient(set.coverage + pips[variant] + candidate_pip_sum) {
                break;
            }
            is_visited[variant] = true;
            set.variants.push(variant);
            set.min_abs_r = set.min_abs_r.min(variant_min_abs_r);
            set.coverage += if set.variants.len() == 1 {
                pips[variant]
            } else {
                compute_added_coverage(&set.variants)?
            };
        }
        if is_sufficient(set.coverage) {
            let members: HashSet<_> = set.variants.iter().collect();
            unassigned_variants.retain(|j| !members.contains(j));
            sets.push(CredibleSet { coverage: set.coverage.min(1.0), ..set });
        }
    }
    Ok(sets)
}
