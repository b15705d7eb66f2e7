//! The Bayes factor of one configuration, computed directly.

use crate::ld::Ld;
use crate::stats::linalg::{Cholesky, dot};
use crate::stats::posterior::log_sum_exp;
use crate::{Error, Result};

const MIN_DEFAULT_PRIOR_VARIANCE: f64 = 25.0;

/// `z ~ N(M β, M)`, with `M = R + ridge I` and `β ~ N(0, W I)` on the causal variants.
#[derive(Clone)]
pub(crate) struct Model<'a> {
    pub z: Vec<f64>,
    /// R or, with a noise correction, the information matrix that replaces it.
    pub ld: Ld<'a>,
    /// Always R, for the thresholds on |r|.
    pub correlations: Ld<'a>,
    /// The diagonal of `ld`.
    pub diagonal: Vec<f64>,
    pub ridge: f64,
    /// The variance of each z in addition to R's, because its sample differs from that of the
    /// other variants. Only the LD check reads it.
    pub excess_variances: Vec<f64>,
    /// The values of W, which have equal prior probabilities.
    pub prior_variances: Vec<f64>,
}

/// A smaller W would shrink the strongest effect, and its LD partners would explain the remainder.
pub(crate) fn compute_default_prior_variance(z: &[f64]) -> f64 {
    compute_max_z_squared(z).max(MIN_DEFAULT_PRIOR_VARIANCE)
}

pub(crate) fn compute_max_z_squared(z: &[f64]) -> f64 {
    z.iter().map(|z| z * z).fold(0.0, f64::max)
}

/// Returns entry `(i, j)` of `value` times the identity matrix.
#[inline(always)]
pub(crate) fn get_diagonal_term(i: usize, j: usize, value: f64) -> f64 {
    if i == j { value } else { 0.0 }
}

impl<'a> Model<'a> {
    /// Creates a model with no ridge and no excess variances. `None` selects the default W.
    pub fn without_noise(z: Vec<f64>, ld: Ld<'a>, prior_variances: Option<&[f64]>) -> Self {
        Self {
            prior_variances: prior_variances
                .map_or_else(|| vec![compute_default_prior_variance(&z)], <[_]>::to_vec),
            diagonal: (0..z.len()).map(|j| ld.get(j, j)).collect(),
            excess_variances: vec![0.0; z.len()],
            ridge: 0.0,
            correlations: ld.clone(),
            ld,
            z,
        }
    }

    pub fn variant_count(&self) -> usize {
        self.z.len()
    }

    /// The term added to the diagonal of R in the posterior precision of the effects.
    pub fn diagonal_loading(&self, prior_variance: f64) -> f64 {
        self.ridge + 1.0 / prior_variance
    }

    /// The conditional variance at which R is treated as indefinite, because its errors would
    /// appear as a signal. If R is positive semidefinite, none is below the diagonal loading.
    pub fn min_conditional_variance(&self, prior_variance: f64) -> f64 {
        self.diagonal_loading(prior_variance) / 2.0
    }

    /// Returns the log of the Bayes factor of `variants`, averaged over the prior variances.
    pub fn compute_log_bayes_factor(&self, variants: &[u32]) -> Result<f64> {
        let solutions = self.prior_variances.iter().map(|&w| self.solve(variants, w));
        let log_sum = itertools::process_results(solutions, |solutions| {
            log_sum_exp(solutions.map(|solution| solution.log_bf))
        })?;
        Ok(log_sum - (self.prior_variances.len() as f64).ln())
    }

    pub fn solve(&self, variants: &[u32], prior_variance: f64) -> Result<Solution> {
        let size = variants.len();
        let loading = self.diagonal_loading(prior_variance);
        let cholesky =
            Cholesky::new(size, self.min_conditional_variance(prior_variance), |i, j| {
                self.ld.get(variants[i] as usize, variants[j] as usize)
                    + get_diagonal_term(i, j, loading)
            });
        let cholesky = cholesky.ok_or(Error::Indefinite)?;
        let whitened_z = cholesky.whiten(|i| self.z[variants[i] as usize]);
        let log_determinant = cholesky.log_determinant() + size as f64 * prior_variance.ln();
        let log_bf = 0.5 * (dot(&whitened_z, &whitened_z) - log_determinant);
        Ok(Solution { log_bf, cholesky, whitened_z })
    }
}

/// The posterior of the effects, given one configuration and one W.
pub(crate) struct Solution {
    pub log_bf: f64,
    /// The factor L of the posterior precision `I/W + R`.
    cholesky: Cholesky,
    /// `L⁻¹ z`.
    whitened_z: Vec<f64>,
}

/// The marginal posterior of one member's effect.
pub(crate) struct Effect {
    pub mean: f64,
    pub variance: f64,
}

impl Solution {
    /// The term `z' (I/W + R)⁻¹ z / 2` of the log Bayes factor.
    pub fn quadratic_term(&self) -> f64 {
        0.5 * dot(&self.whitened_z, &self.whitened_z)
    }

    /// Returns the covariance of the effects of the members with indices `a` and `b`.
    pub fn compute_covariance(&self, a: usize, b: usize) -> f64 {
        dot(&self.compute_inverse_column(a), &self.compute_inverse_column(b))
    }

    pub fn compute_effect(&self, member_index: usize) -> Effect {
        let column = self.compute_inverse_column(member_index);
        Effect { mean: dot(&column, &self.whitened_z), variance: dot(&column, &column) }
    }

    /// Returns one column of `L⁻¹`.
    fn compute_inverse_column(&self, member_index: usize) -> Vec<f64> {
        self.cholesky.whiten(|i| get_diagonal_term(i, member_index, 1.0))
    }
}
