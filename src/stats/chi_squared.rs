//! The upper tail of the chi-squared distribution on the log scale, where it cannot underflow.

use super::normal::compute_log_tail_and_hazard;

/// The relative width of the interval at which the search for a critical value stops.
const CRITICAL_VALUE_TOLERANCE: f64 = 1e-4;

/// Returns `ln P(X ≥ statistic)` for `df` degrees of freedom, or 0 if `df` is 0.
pub fn compute_log_survival(statistic: f64, df: usize) -> f64 {
    // Far below the mean, the probability is 1 to machine precision and the series could overflow.
    if df == 0 || statistic <= 0.0 || (df > 100 && statistic < df as f64 / 8.0) {
        return 0.0;
    }
    let log_normal_tail = || compute_log_tail_and_hazard(statistic.sqrt()).0;
    if df == 1 {
        return log_normal_tail();
    }
    // The sum of exp(−x) x^j / Γ(j + 1) for j = df / 2 − 1, df / 2 − 2, ..., relative to its first
    // term. For an odd `df`, the tail of one degree of freedom is added.
    let x = statistic / 2.0;
    let first_power = df as f64 / 2.0 - 1.0;
    let log_first_term = first_power * libm::log(x) - x - libm::lgamma(first_power + 1.0);
    let (mut term, mut sum) = (1.0, 0.0);
    for index in 0..df / 2 {
        sum += term;
        term *= (first_power - index as f64) / x;
    }
    if df % 2 == 1 {
        sum += libm::exp(log_normal_tail() - log_first_term);
    }
    let log_survival = log_first_term + libm::log(sum);
    // The sum overflows only if `statistic` is so small that the probability is 1.
    if log_survival < 0.0 { log_survival } else { 0.0 }
}

/// Returns a tight lower bound on the statistics whose log survival is at most `log_p`.
pub fn bound_critical_value(log_p: f64, df: usize) -> f64 {
    if log_p >= 0.0 {
        return 0.0;
    }
    if log_p == f64::NEG_INFINITY {
        return f64::INFINITY;
    }
    // The upper limit follows from the tail bound of Laurent and Massart (2000).
    let (mut low, mut high) = (0.0, (2.0 * df as f64 - 3.0 * log_p).min(f64::MAX));
    while high - low > CRITICAL_VALUE_TOLERANCE * high.max(1.0) {
        let middle = low / 2.0 + high / 2.0;
        if compute_log_survival(middle, df) > log_p { low = middle } else { high = middle }
    }
    low
}
