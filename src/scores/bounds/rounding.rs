//! Allowances for `f32` rounding error, which keep the bounds conservative.

/// Returns the maximum relative error of an `f32` sum of `term_count` terms, each computed in a few
/// operations.
pub(crate) fn bound_rounding_error(term_count: usize) -> f64 {
    1e-7 * (8 + term_count) as f64
}

/// Converts `value` to an `f32` that is low enough for the rounded sum of two results to be below
/// the exact sum.
pub(crate) fn round_down(value: f64) -> f32 {
    (value * (1.0 - 1e-6f64.copysign(value))) as f32
}
