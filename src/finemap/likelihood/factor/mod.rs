//! The incremental Cholesky factor that enumeration, MCMC and the LD check share.

mod stack;
mod swapping;

pub(crate) use stack::StackBasis;
pub(crate) use swapping::SwapBasis;

use super::candidates::Candidates;
use super::model::Model;
use crate::finemap::prior::Prior;
use crate::simd::{AlignedVec, Doubles};

/// The residual z of every variant and its variance, conditional on a set of members.
#[derive(Clone)]
pub(crate) struct ConditionalZ {
    pub residuals: AlignedVec,
    pub variances: AlignedVec,
}

impl ConditionalZ {
    fn new(variant_count: usize) -> Self {
        Self {
            residuals: AlignedVec::from_value(variant_count, 0.0),
            // The padding lanes keep this value, and must never have the minimum variance.
            variances: AlignedVec::from_value(variant_count, 1e30),
        }
    }
}

/// A variant of the configuration, conditional on the earlier members.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub variant: usize,
    /// Its conditional standard deviation: the diagonal entry of the Cholesky factor.
    pub pivot: f64,
    /// Its residual divided by `pivot`.
    pub whitened_z: f64,
}

/// The Cholesky factor of a configuration under one W, with every variant's z conditional on it.
///
/// A member's column is treated as that of a variant in perfect LD with it, so it needs no special
/// case.
#[derive(Clone)]
pub(crate) struct Factor<'a, D, B> {
    pub simd: D,
    pub model: &'a Model<'a>,
    pub prior: &'a Prior,
    pub candidates: Candidates<'a>,
    prior_variance: f64,
    log_prior_sd: f64,
    min_conditional_variance: f64,
    members: Vec<Member>,
    basis: B,
}

/// The data that a factor stores about its members in order to update its [`ConditionalZ`].
pub(crate) trait Basis {
    fn new(variant_count: usize, max_size: usize) -> Self;

    fn conditional(&self, member_count: usize) -> &ConditionalZ;

    /// Removes all members, and returns the buffer to fill with the unconditional values.
    fn clear(&mut self) -> &mut ConditionalZ;
}

impl<'a, D: Doubles, B: Basis> Factor<'a, D, B> {
    pub fn new(simd: D, model: &'a Model<'a>, prior: &'a Prior, prior_variance: f64) -> Self {
        let mut factor = Self {
            simd,
            model,
            prior,
            candidates: Candidates::new(prior),
            prior_variance,
            log_prior_sd: 0.0,
            min_conditional_variance: 0.0,
            members: Vec::with_capacity(prior.max_size()),
            basis: B::new(model.variant_count(), prior.max_size()),
        };
        factor.reset(prior_variance);
        factor
    }

    /// Removes all members, which also discards the accumulated rounding error.
    pub fn reset(&mut self, prior_variance: f64) {
        while !self.members.is_empty() {
            self.drop_member(self.members.len() - 1);
        }
        self.prior_variance = prior_variance;
        self.log_prior_sd = 0.5 * prior_variance.ln();
        self.min_conditional_variance = self.model.min_conditional_variance(prior_variance);
        let diagonal_loading = self.model.diagonal_loading(prior_variance);
        let unconditional = self.basis.clear();
        unconditional.residuals.copy_from_slice(&self.model.z);
        for (variance, diagonal) in unconditional.variances.iter_mut().zip(&self.model.diagonal) {
            *variance = diagonal + diagonal_loading;
        }
    }

    pub fn prior_variance(&self) -> f64 {
        self.prior_variance
    }

    /// `ln(W) / 2`.
    pub fn log_prior_sd(&self) -> f64 {
        self.log_prior_sd
    }

    pub fn min_conditional_variance(&self) -> f64 {
        self.min_conditional_variance
    }

    pub fn members(&self) -> &[Member] {
        &self.members
    }

    #[inline(always)]
    pub fn conditional(&self) -> &ConditionalZ {
        self.basis.conditional(self.members.len())
    }

    #[inline(always)]
    fn drop_member(&mut self, member_index: usize) {
        self.candidates.remove_member(member_index, self.members.len());
        self.members.remove(member_index);
    }

    /// The term `z' (I/W + R)⁻¹ z / 2` of the log Bayes factor.
    pub fn quadratic_term(&self) -> f64 {
        0.5 * self.members.iter().map(|member| member.whitened_z.powi(2)).sum::<f64>()
    }

    /// Returns the log of the members' prior odds times their Bayes factor, with the quadratic
    /// term multiplied by `inverse_temperature`. The prior's size term is not included.
    pub fn compute_log_weight(&self, inverse_temperature: f64) -> f64 {
        let mut log_prior_terms = 0.0;
        let mut pivot_product = 1.0;
        for member in &self.members {
            log_prior_terms += self.prior.log_odds[member.variant] - self.log_prior_sd;
            pivot_product *= member.pivot;
        }
        log_prior_terms + inverse_temperature * self.quadratic_term() - pivot_product.ln()
    }

    /// Returns the change in [`Self::compute_log_weight`] from adding `variant`.
    pub fn compute_log_gain(&self, variant: usize, inverse_temperature: f64) -> f64 {
        let conditional = self.conditional();
        let residual = conditional.residuals[variant];
        let variance = conditional.variances[variant];
        let tempered_chi_squared = inverse_temperature * residual * residual / variance;
        self.candidates.log_odds[variant]
            + 0.5 * (tempered_chi_squared - (self.prior_variance * variance).ln())
    }

    /// Returns the first eligible variant in `0..len` with the largest log gain, and that gain.
    pub fn find_best_candidate(
        &self,
        len: usize,
        inverse_temperature: f64,
    ) -> Option<(usize, f64)> {
        let variances = &self.conditional().variances;
        (0..len)
            .rev()
            .filter(|&j| variances[j] > self.min_conditional_variance)
            .map(|j| (j, self.compute_log_gain(j, inverse_temperature)))
            .filter(|(_, log_gain)| log_gain.is_finite())
            .max_by(|(_, a), (_, b)| a.total_cmp(b))
    }
}
