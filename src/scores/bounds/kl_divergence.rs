//! An upper bound on a row's Kullback-Leibler (KL) divergence that needs no logarithm.
//!
//! For `x` controls, `y` cases and reference odds `ρ`, let
//! `D = (x + y) KL(y / (x + y) ‖ ρ / (1 + ρ))`. Then `G = (y − ρx)² / D` is smooth and concave. A
//! lower bound on it is `g₀x + g₁y + b·xy / (y + γx)`, which is exact for a single-class row; `b`
//! is the largest value that keeps it below `G` on a fine grid. Partial fractions then give
//!
//! `D ≤ (y − ρx)² (w₀ / (y + p₀x) + w₁ / (y + p₁x))`.

use crate::simd::Simd;

/// The grid's spacing, in log odds.
const GRID_STEP: f64 = 0.1;
/// The distance, in log odds, by which the grid extends beyond both 0 and `ln ρ`.
const GRID_PADDING: f64 = 8.0;
/// A factor that covers the gaps between grid points, approximate reciprocals and `f32` rounding.
pub(super) const RELATIVE_MARGIN: f64 = 1.003;

/// The coefficients of the bound for one value of `ρ`.
#[derive(Clone, Copy, Debug)]
pub(super) struct DivergenceBound {
    negated_odds: f32,
    /// `p₀` and `p₁`.
    poles: [f32; 2],
    /// `w₁ / w₀`.
    weight_ratio: f32,
    /// The factor that converts a sum of [`Self::add_row`]'s terms to the bound.
    pub scale: f32,
}

/// Returns the exact `D`. `x` and `y` must be positive.
pub(super) fn compute_kl_divergence([x, y]: [f64; 2], odds: f64) -> f64 {
    y * (y / x / odds).ln() - (x + y) * ((y / x).ln_1p() - odds.ln_1p())
}

/// Returns `g₀` and `g₁`, the coefficients of the chord of `G` between the single-class rows.
pub(super) fn compute_chord(odds: f64) -> (f64, f64) {
    (odds * odds / odds.ln_1p(), 1.0 / odds.recip().ln_1p())
}

impl DivergenceBound {
    pub fn new(odds: f32) -> Self {
        let rho = f64::from(odds);
        let (g0, g1) = compute_chord(rho);
        let compute_grid_index = |log_odds: f64| ((log_odds - rho.ln()) / GRID_STEP) as i32;
        let first_index = compute_grid_index(rho.ln().min(0.0) - GRID_PADDING);
        let last_index = compute_grid_index(rho.ln().max(0.0) + GRID_PADDING);
        // Pairs of y and the gap G − (g₀ + g₁y), at x = 1. The grid avoids y = ρ, where G is 0 / 0.
        let grid: Vec<(f64, f64)> = (first_index..=last_index)
            .map(|i| rho * ((f64::from(i) + 0.5) * GRID_STEP).exp())
            .map(|y| (y, (y - rho).powi(2) / compute_kl_divergence([1.0, y], rho) - g0 - g1 * y))
            .collect();
        let compute_max_b = |gamma: f64| {
            grid.iter().map(|(y, gap)| gap * (y + gamma) / y).fold(f64::INFINITY, f64::min)
        };
        // Most rows are near the reference odds, so γ is chosen to make the bound tightest there.
        let (gamma, b) = (0..=16)
            .map(|i| rho.powf(f64::from(i) / 16.0))
            .map(|gamma| (gamma, compute_max_b(gamma)))
            .max_by(|p, q| (p.1 / (rho + p.0)).total_cmp(&(q.1 / (rho + q.0))))
            .expect("the range is not empty");

        // The poles are the roots of p² − sum·p + product.
        let (sum, product) = (gamma + (g0 + b) / g1, gamma * g0 / g1);
        let p1 = (sum + (sum * sum - 4.0 * product).sqrt()) / 2.0;
        let p0 = product / p1;
        let weights = [gamma - p0, p1 - gamma].map(|weight| weight / (p1 - p0) / g1);
        Self {
            negated_odds: -odds,
            poles: [p0 as f32, p1 as f32],
            weight_ratio: (weights[1] / weights[0]) as f32,
            scale: (RELATIVE_MARGIN * weights[0]) as f32,
        }
    }

    /// Adds one row's term to `sum`. `x` must be positive.
    #[inline(always)]
    pub fn add_row<S: Simd>(&self, s: S, sum: S::Floats, [x, y]: [S::Floats; 2]) -> S::Floats {
        let residual = s.mul_add(x, s.splat(self.negated_odds), y);
        let first_term = s.reciprocal(s.mul_add(x, s.splat(self.poles[0]), y));
        let second_term = s.reciprocal(s.mul_add(x, s.splat(self.poles[1]), y));
        s.mul_add(
            s.mul(residual, residual),
            s.mul_add(second_term, s.splat(self.weight_ratio), first_term),
            sum,
        )
    }
}
