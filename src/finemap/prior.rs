//! The prior over causal configurations.

use crate::Result;
use crate::error::FinemapError;
use crate::ld::Ld;
use crate::stats::posterior::log_sum_exp;

/// The prior on the number of causal variants.
#[derive(Clone, Debug)]
pub enum SizePrior {
    /// Each of m variants is causal with probability 1/m, truncated at this number.
    UpTo(usize),
    /// Exactly this number of variants is causal.
    Exactly(usize),
    /// The relative probability of each number, from 0.
    Weighted(Vec<f64>),
}

impl SizePrior {
    /// The largest number with a positive prior.
    pub(super) fn max_size(&self) -> usize {
        match self {
            Self::UpTo(size) | Self::Exactly(size) => *size,
            Self::Weighted(probabilities) => {
                probabilities.iter().rposition(|&probability| probability > 0.0).unwrap_or(0)
            }
        }
    }
}

/// A configuration's prior is proportional to the term of its size times the odds of its members.
#[derive(Clone)]
pub(super) struct Prior {
    pub log_odds: Vec<f64>,
    /// From size 0 to the largest allowed size; -inf for a size that is not allowed.
    pub log_size_terms: Vec<f64>,
    /// Two variants whose |r| exceeds this are never causal together.
    pub max_abs_r: Option<f64>,
}

impl Prior {
    /// `weights` has a factor on the prior odds of each variant.
    pub fn new(size_prior: &SizePrior, weights: &[f64], max_abs_r: Option<f64>) -> Result<Self> {
        let base_odds = 1.0 / (weights.len().max(2) - 1) as f64;
        let log_odds: Vec<_> = weights.iter().map(|weight| weight.ln() + base_odds.ln()).collect();
        let candidate_count = weights.iter().filter(|&&weight| weight > 0.0).count();
        let mut log_size_terms: Vec<_> = match size_prior {
            SizePrior::UpTo(max_size) => vec![0.0; candidate_count.min(*max_size) + 1],
            SizePrior::Exactly(size) => {
                (0..=*size).map(|k| if k == *size { 0.0 } else { f64::NEG_INFINITY }).collect()
            }
            SizePrior::Weighted(probabilities) => {
                let max_size = candidate_count.min(probabilities.len() - 1);
                probabilities
                    .iter()
                    .zip(compute_log_total_odds(&log_odds, max_size))
                    .map(|(probability, log_total)| probability.ln() - log_total)
                    .collect()
            }
        };
        log_size_terms.truncate(candidate_count + 1);
        let max_size = log_size_terms.iter().rposition(|term| term.is_finite()).unwrap_or(0);
        if max_size == 0 {
            return Err(FinemapError::TooFewCandidates { candidate_count }.into());
        }
        log_size_terms.truncate(max_size + 1);
        Ok(Self { log_odds, log_size_terms, max_abs_r })
    }

    pub fn min_size(&self) -> usize {
        self.log_size_terms.iter().take_while(|term| !term.is_finite()).count()
    }

    pub fn max_size(&self) -> usize {
        self.log_size_terms.len() - 1
    }

    /// Whether a size between `min_size` and `max_size` has a prior of 0.
    pub fn has_size_gap(&self) -> bool {
        self.log_size_terms[self.min_size()..].iter().any(|term| !term.is_finite())
    }

    /// Whether the |r| of variants `a` and `b` exceeds `max_abs_r`.
    pub fn is_forbidden_pair(&self, ld: &Ld, a: usize, b: usize) -> bool {
        self.max_abs_r.is_some_and(|max_abs_r| ld.get(a, b).abs() > max_abs_r)
    }

    /// Returns the unnormalised log prior of a configuration that satisfies `max_abs_r`.
    pub fn compute_log_weight(&self, variants: &[u32]) -> f64 {
        self.log_size_terms[variants.len()] + self.sum_log_odds(variants)
    }

    pub fn sum_log_odds(&self, variants: &[u32]) -> f64 {
        variants.iter().map(|&j| self.log_odds[j as usize]).sum()
    }
}

/// Returns the log of the elementary symmetric polynomials of the odds: for each size up to
/// `max_size`, the sum of the odds of all configurations of that size.
fn compute_log_total_odds(log_odds: &[f64], max_size: usize) -> Vec<f64> {
    let mut log_totals = vec![f64::NEG_INFINITY; max_size + 1];
    log_totals[0] = 0.0;
    for variant_log_odds in log_odds {
        for size in (1..=max_size).rev() {
            log_totals[size] =
                log_sum_exp([log_totals[size], log_totals[size - 1] + variant_log_odds]);
        }
    }
    log_totals
}
