//! The basis for depth-first search, in which members are removed in last-in, first-out order.

use itertools::izip;

use super::{Basis, ConditionalZ, Factor, Member};
use crate::finemap::MAX_CAUSAL;
use crate::finemap::likelihood::model::Model;
use crate::finemap::prior::Prior;
use crate::simd::{AlignedVec, Doubles, MAX_DOUBLES};
use crate::{Error, Result};

#[derive(Clone)]
pub struct StackBasis {
    /// Each variant's covariance with each member's whitened z, indexed by SIMD vector of variants,
    /// then member, then lane.
    loadings: AlignedVec,
    /// Entry k is conditional on the first k members.
    levels: Vec<ConditionalZ>,
    /// A buffer for the LD row of the member that is being pushed.
    ld_row: AlignedVec,
}

impl Basis for StackBasis {
    fn new(variant_count: usize, max_size: usize) -> Self {
        let padded_count = variant_count.next_multiple_of(MAX_DOUBLES);
        Self {
            loadings: AlignedVec::from_value(padded_count * max_size, 0.0),
            levels: vec![ConditionalZ::new(variant_count)],
            ld_row: AlignedVec::from_value(variant_count, 0.0),
        }
    }

    #[inline(always)]
    fn conditional(&self, member_count: usize) -> &ConditionalZ {
        &self.levels[member_count]
    }

    fn clear(&mut self) -> &mut ConditionalZ {
        &mut self.levels[0]
    }
}

impl<'a, D: Doubles> Factor<'a, D, StackBasis> {
    /// Adds the best candidate repeatedly, for as long as the posterior probability increases.
    pub fn from_forward_selection(
        simd: D,
        model: &'a Model,
        prior: &'a Prior,
        prior_variance: f64,
    ) -> Result<Self> {
        let variant_count = model.variant_count();
        let mut factor = Self::new(simd, model, prior, prior_variance);
        while let [current_term, later_terms @ ..] = &prior.log_size_terms[factor.members.len()..]
            && let Some(next_term) = later_terms.iter().find(|term| term.is_finite())
            && let Some((variant, log_gain)) = factor.find_best_candidate(variant_count, 1.0)
            && log_gain + next_term > *current_term
        {
            factor.push(variant, variant_count)?;
        }
        Ok(factor)
    }

    #[inline(always)]
    pub fn loading(&self, member_index: usize, variant: usize) -> f64 {
        let vector_index = variant / D::LANES * self.prior.max_size() + member_index;
        self.basis.loadings[vector_index * D::LANES + variant % D::LANES]
    }

    /// One chunk for each SIMD vector of variants: its loadings on each member, then unused space.
    #[inline(always)]
    pub fn loading_chunks(&self) -> std::slice::ChunksExact<'_, D::Vector> {
        self.basis
            .loadings
            .vectors::<D>(self.basis.loadings.len())
            .chunks_exact(self.prior.max_size())
    }

    /// Adds a member. Only the variants in `0..len` are updated.
    #[inline(always)]
    pub fn push(&mut self, variant: usize, len: usize) -> Result<()> {
        let simd = self.simd;
        let size = self.members.len();
        let conditional = self.conditional();
        if conditional.variances[variant] <= self.min_conditional_variance() {
            return Err(Error::Indefinite);
        }
        let pivot = conditional.variances[variant].sqrt();
        let whitened_z = conditional.residuals[variant] / pivot;
        let mut cholesky_row = [0.0; MAX_CAUSAL];
        (0..size).for_each(|i| cholesky_row[i] = self.loading(i, variant));
        if self.basis.levels.len() == size + 1 {
            self.basis.levels.push(conditional.clone());
        }

        let padded_len = len.next_multiple_of(D::LANES).min(self.model.variant_count());
        self.model.ld.copy_row(variant, 0..padded_len, &mut self.basis.ld_row);
        self.candidates.add_member(size, variant, &self.model.correlations, len);
        self.members.push(Member { variant, pivot, whitened_z });

        let inverse_pivot = simd.splat(1.0 / pivot);
        let whitened_z = simd.splat(whitened_z);
        let [old_level, new_level] =
            self.basis.levels.get_disjoint_mut([size, size + 1]).expect("both levels exist");
        let loading_count = self.basis.loadings.len();
        for (&correlation, loadings, &residual, &variance, new_residual, new_variance) in izip!(
            self.basis.ld_row.vectors::<D>(len),
            self.basis
                .loadings
                .vectors_mut::<D>(loading_count)
                .chunks_exact_mut(self.prior.max_size()),
            old_level.residuals.vectors::<D>(len),
            old_level.variances.vectors::<D>(len),
            new_level.residuals.vectors_mut::<D>(len),
            new_level.variances.vectors_mut::<D>(len),
        ) {
            let mut covariance = correlation;
            for (&loading, &cholesky_entry) in loadings[..size].iter().zip(&cholesky_row) {
                covariance = simd.neg_mul_add(loading, simd.splat(cholesky_entry), covariance);
            }
            let loading = simd.mul(covariance, inverse_pivot);
            loadings[size] = loading;
            *new_residual = simd.neg_mul_add(loading, whitened_z, residual);
            *new_variance = simd.neg_mul_add(loading, loading, variance);
        }
        Ok(())
    }

    /// Undoes [`Self::push`].
    #[inline(always)]
    pub fn pop(&mut self) {
        self.drop_member(self.members.len() - 1);
    }
}
