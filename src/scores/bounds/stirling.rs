//! The Stirling series of a row's log marginal likelihood under a Dirichlet prior.
//!
//! Let `x` and `y` be the row's controls and cases, including the prior counts. Apart from terms
//! that are linear in the counts, the row contributes `D − ½ ln v + R + C`, where
//!
//! - `D` is its KL divergence from the reference odds, as in [`super::kl_divergence`];
//! - `v = xy / (x + y)` is its binomial variance;
//! - `R` is the remainder of the series. It is positive and, in a non-empty row, below
//!   `½ ln(1 + 0.181 / v)`;
//! - `C` depends only on the prior counts and the reference odds.

use std::f64::consts::TAU;

/// The constant in the upper bound on `R`.
pub(super) const REMAINDER_COEFFICIENT: f32 = 0.181;
/// With a smaller prior count, the `f32` product of three rows' `v` could underflow.
pub(super) const MIN_PRIOR_COUNT: f64 = 1e-11;

/// Returns `v`.
pub(super) fn compute_binomial_variance([x, y]: [f64; 2]) -> f64 {
    x * y / (x + y)
}

/// Returns `C` for the prior counts `a` and `b`.
pub(super) fn compute_stirling_constant([a, b]: [f64; 2], odds: f64) -> f64 {
    let ln_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
    TAU.ln() / 2.0 + b * odds.ln() - (a + b) * odds.ln_1p() - ln_beta
}
