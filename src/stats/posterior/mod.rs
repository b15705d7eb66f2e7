//! Posterior summaries: normalisation of log weights, and credible sets.

mod credible_set;

pub use credible_set::{CredibleSet, CredibleSetThresholds, build_credible_sets};

/// Returns `ln(Σ exp(term))` in one pass and without overflow. It is -∞ if there are no terms.
pub fn log_sum_exp(terms: impl IntoIterator<Item = f64>) -> f64 {
    let mut max_term = f64::NEG_INFINITY;
    let mut scaled_sum = 0.0;
    for term in terms.into_iter().filter(|&term| term > f64::NEG_INFINITY) {
        if term > max_term {
            scaled_sum = scaled_sum * (max_term - term).exp() + 1.0;
            max_term = term;
        } else {
            scaled_sum += (term - max_term).exp();
        }
    }
    max_term + scaled_sum.ln()
}
