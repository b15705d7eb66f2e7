//! Quantiles of the standard normal distribution, accurate in the extreme tail.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

const MAX_NEWTON_STEPS: usize = 50;
/// From this z, `erfc` is close to underflow, and an asymptotic series replaces it.
const MIN_ASYMPTOTIC_Z: f64 = 35.0;

/// Returns the |z| whose two-sided p-value has the natural log `log_p`. The p-value may be far
/// below 1e-308.
pub fn convert_log_p_to_z(log_p: f64) -> f64 {
    // The log tail probability is concave and this initial value is an upper bound, so Newton's
    // method decreases z monotonically.
    let mut z = (-2.0 * log_p).sqrt();
    for _ in 0..MAX_NEWTON_STEPS {
        let (log_tail, hazard) = compute_log_tail_and_hazard(z);
        let step = (log_p - log_tail) / hazard;
        if step.is_nan() || step <= 1e-14 * z {
            break;
        }
        z -= step;
    }
    z.abs()
}

/// Returns `ln P(|Z| > z)` and its negated derivative, the hazard function.
pub(super) fn compute_log_tail_and_hazard(z: f64) -> (f64, f64) {
    let log_density = 0.5 * ((2.0 / PI).ln() - z * z);
    if z < MIN_ASYMPTOTIC_Z {
        let log_tail = libm::log(libm::erfc(z * FRAC_1_SQRT_2));
        return (log_tail, (log_density - log_tail).exp());
    }
    let x = (z * z).recip();
    let hazard = z / (1.0 - x * (1.0 - 3.0 * x * (1.0 - 5.0 * x * (1.0 - 7.0 * x))));
    (log_density - hazard.ln(), hazard)
}
