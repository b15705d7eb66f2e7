//! The basis for MCMC, in which any member may be removed.
//!
//! It stores only the members' rows of R, unmodified. Adding and removing a member are then
//! rank-one updates by the same linear combination of those rows, and one pass applies two updates.

use itertools::izip;

use super::{Basis, ConditionalZ, Factor, Member};
use crate::finemap::MAX_CAUSAL;
use crate::finemap::likelihood::model::get_diagonal_term;
use crate::simd::{AlignedVec, Doubles};
use crate::stats::linalg::Cholesky;
use crate::{Error, Result};

const ADDITION_SIGN: f64 = -1.0;
const REMOVAL_SIGN: f64 = 1.0;

#[derive(Clone)]
pub struct SwapBasis {
    conditional: ConditionalZ,
    /// The row of each member, followed by unused buffers.
    rows: Vec<CachedRow>,
    /// The factor of the members' submatrix.
    cholesky: Cholesky,
    /// An update that has not yet been applied to `conditional`.
    pending_update: Option<RankOneUpdate>,
}

/// A row of R, tagged so that adding the variant that was just removed needs no copy.
#[derive(Clone)]
struct CachedRow {
    variant: Option<usize>,
    values: AlignedVec,
}

#[derive(Clone)]
struct RankOneUpdate {
    /// The linear combination of the rows that gives each variant's covariance with the member's
    /// whitened z.
    coefficients: [f64; MAX_CAUSAL],
    whitened_z: f64,
    /// `ADDITION_SIGN` or `REMOVAL_SIGN`.
    sign: f64,
}

impl Basis for SwapBasis {
    fn new(variant_count: usize, max_size: usize) -> Self {
        let row = CachedRow { variant: None, values: AlignedVec::from_value(variant_count, 0.0) };
        Self {
            conditional: ConditionalZ::new(variant_count),
            rows: vec![row; max_size],
            cholesky: Cholesky::default(),
            pending_update: None,
        }
    }

    #[inline(always)]
    fn conditional(&self, _: usize) -> &ConditionalZ {
        debug_assert!(self.pending_update.is_none(), "the pending update must be applied first");
        &self.conditional
    }

    fn clear(&mut self) -> &mut ConditionalZ {
        self.cholesky.truncate(0);
        self.pending_update = None;
        &mut self.conditional
    }
}

impl<D: Doubles> Factor<'_, D, SwapBasis> {
    /// Adds a member. [`Self::conditional`] may be stale until [`Self::apply_pending_update`] or
    /// [`Self::remove`] is called.
    #[inline(always)]
    pub fn add(&mut self, variant: usize) -> Result<()> {
        let size = self.members.len();
        let variant_count = self.model.variant_count();
        let row = &mut self.basis.rows[size];
        if row.variant.replace(variant) != Some(variant) {
            self.model.ld.copy_row(variant, 0..variant_count, &mut row.values);
        }
        self.candidates.add_member(size, variant, &self.model.correlations, variant_count);
        self.members.push(Member { variant, pivot: 0.0, whitened_z: 0.0 });
        let update = self.refactorise_from(size, ADDITION_SIGN)?;
        match self.basis.pending_update.take() {
            Some(pending_update) => self.apply_updates([pending_update, update]),
            None => self.basis.pending_update = Some(update),
        }
        Ok(())
    }

    #[inline(always)]
    pub fn remove(&mut self, variant: usize) -> Result<()> {
        let member_index = self.members.iter().position(|member| member.variant == variant);
        let member_index = member_index.expect("`variant` is a member");
        let size = self.members.len();
        self.members[member_index..].rotate_left(1);
        self.basis.rows[member_index..size].rotate_left(1);
        let update = self.refactorise_from(member_index, REMOVAL_SIGN)?;
        match self.basis.pending_update.take() {
            Some(mut pending_update) => {
                pending_update.coefficients[member_index..size].rotate_left(1);
                self.apply_updates([pending_update, update]);
            }
            None => self.apply_updates([update]),
        }
        self.candidates.remove_member(member_index, size);
        self.members.pop();
        self.basis.cholesky.truncate(size - 1);
        Ok(())
    }

    #[inline(always)]
    pub fn apply_pending_update(&mut self) {
        if let Some(update) = self.basis.pending_update.take() {
            self.apply_updates([update]);
        }
    }

    /// Recomputes the Cholesky rows from `first_index` on, and returns the last member's update.
    fn refactorise_from(&mut self, first_index: usize, sign: f64) -> Result<RankOneUpdate> {
        let SwapBasis { rows, cholesky, .. } = &mut self.basis;
        let members = &mut self.members;
        let diagonal_loading = self.model.diagonal_loading(self.prior_variance);
        cholesky.truncate(first_index);
        for i in first_index..members.len() {
            let variant = members[i].variant;
            // Rounding may make R asymmetric, and an entry must not depend on the members' order.
            let get_entry = |j: usize| {
                (rows[i].values[members[j].variant] + rows[j].values[variant]) / 2.0
                    + get_diagonal_term(i, j, diagonal_loading)
            };
            let cholesky_row =
                cholesky.push(self.min_conditional_variance, get_entry).ok_or(Error::Indefinite)?;
            let predicted_z: f64 = izip!(cholesky_row, &members[..i])
                .map(|(loading, member)| loading * member.whitened_z)
                .sum();
            let pivot = cholesky_row[i];
            let residual = self.model.z[variant] - predicted_z;
            members[i] = Member { variant, pivot, whitened_z: residual / pivot };
        }
        let mut coefficients = [0.0; MAX_CAUSAL];
        cholesky.compute_last_inverse_row(&mut coefficients);
        Ok(RankOneUpdate { coefficients, whitened_z: members[members.len() - 1].whitened_z, sign })
    }

    #[inline(always)]
    fn apply_updates<const N: usize>(&mut self, updates: [RankOneUpdate; N]) {
        let simd = self.simd;
        let SwapBasis { conditional, rows, .. } = &mut self.basis;
        let len = conditional.residuals.len();
        let size = self.members.len();
        let mut row_vectors: [&[D::Vector]; MAX_CAUSAL] = [&[]; MAX_CAUSAL];
        for (vectors, row) in row_vectors.iter_mut().zip(&rows[..size]) {
            *vectors = row.values.vectors::<D>(len);
        }
        let ConditionalZ { residuals, variances } = conditional;
        for (vector_index, residual, variance) in
            izip!(0.., residuals.vectors_mut::<D>(len), variances.vectors_mut::<D>(len))
        {
            let mut loadings = [simd.splat(0.0); N];
            for member_index in 0..size {
                let correlation = row_vectors[member_index][vector_index];
                for (loading, update) in loadings.iter_mut().zip(&updates) {
                    let coefficient = simd.splat(update.coefficients[member_index]);
                    *loading = simd.mul_add(correlation, coefficient, *loading);
                }
            }
            for (&loading, update) in loadings.iter().zip(&updates) {
                let signed_loading = simd.mul(loading, simd.splat(update.sign));
                *residual = simd.mul_add(signed_loading, simd.splat(update.whitened_z), *residual);
                *variance = simd.mul_add(signed_loading, loading, *variance);
            }
        }
    }
}
