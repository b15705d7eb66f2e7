//! Counts of combinations.

/// The binomial coefficient C(n, k), as an `f64` because it can exceed `u64`. It is 0 if `k > n`.
pub(crate) fn count_combinations(n: usize, k: usize) -> f64 {
    (0..k).fold(1.0, |count, i| count * n.saturating_sub(i) as f64 / (i + 1) as f64)
}
