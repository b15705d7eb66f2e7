//! The likelihood of the effects when z has more variance than the LD explains.
//!
//! With `z ~ N(R β, Σ)` and `Σ = R + ridge I`, it is that of the base model with the score vector
//! `R Σ⁻¹ z` for z and the information matrix `R Σ⁻¹ R` for R. Adding the ridge to R instead would
//! also change the mean, which would distinguish a strong variant from those in perfect LD with it
//! and make each of them a separate signal.

use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Mat, Par, Side};
use rayon::prelude::*;

use super::model::get_diagonal_term;
use crate::ld::{Entries, Ld};
use crate::stats::linalg::{Gram, dot};
use crate::{JobMonitor, Result};

/// The limit on the z-scores in the likelihood, which keeps the time quadratic in the variants.
pub(crate) const MAX_OBSERVED_VARIANTS: usize = 1_000;
/// Fixed, so that the result does not depend on the thread count.
const VARIANTS_PER_TASK: usize = 256;

pub(crate) struct NoiseParameters<'a> {
    pub ridge: f64,
    /// The variance of each observed variant in addition to the ridge.
    pub excess_variances: &'a [f64],
    /// A smaller |r| is treated as 0 in the mean `R β`.
    pub min_abs_r: f64,
}

pub(crate) struct Information {
    pub scores: Vec<f64>,
    matrix: Vec<f32>,
    /// The requested ridge, or a larger one if R is too indefinite for it.
    pub ridge: f64,
}

impl Information {
    /// Any variant may be causal, but the data are the z of `observed_indices`, which is sorted.
    pub fn new(
        z: &[f64],
        ld: &Ld,
        observed_indices: &[usize],
        NoiseParameters { ridge, excess_variances, min_abs_r }: NoiseParameters,
        monitor: &JobMonitor,
    ) -> Result<Self> {
        let variant_count = z.len();
        let observed_count = observed_indices.len();
        let (cholesky, ridge) =
            factorise_covariance(&ld.select(observed_indices)?, ridge, excess_variances);
        let whiten_columns = |mut columns: Mat<f64>| {
            solve_lower_triangular_in_place(cholesky.as_ref(), columns.as_mut(), Par::Seq);
            columns
        };
        let whitened_z =
            whiten_columns(Mat::from_fn(observed_count, 1, |i, _| z[observed_indices[i]]));

        // Row j is the change in the whitened z from a unit effect of variant j.
        let mut loadings = vec![0f32; variant_count * observed_count];
        let mut scores = vec![0.0; variant_count];
        let tasks = loadings
            .par_chunks_mut(VARIANTS_PER_TASK * observed_count)
            .zip(scores.par_chunks_mut(VARIANTS_PER_TASK));
        tasks.enumerate().try_for_each(|(task_index, (loadings, scores))| {
            let get_thresholded_r = |i: usize, j: usize| {
                let r = ld.get(task_index * VARIANTS_PER_TASK + j, observed_indices[i]);
                if r.abs() < min_abs_r { 0.0 } else { r }
            };
            let columns =
                whiten_columns(Mat::from_fn(observed_count, scores.len(), get_thresholded_r));
            for (j, row) in loadings.chunks_mut(observed_count).enumerate() {
                let column = columns.col_as_slice(j);
                scores[j] = dot(column, whitened_z.col_as_slice(0));
                for (loading, &value) in row.iter_mut().zip(column) {
                    *loading = value as f32;
                }
            }
            monitor.check_cancelled()
        })?;

        let mut gram = Gram::new(variant_count)?;
        gram.add_block(&loadings, monitor)?;
        drop(loadings);
        let mut matrix = gram.finish(monitor)?;
        // An unobserved variant is treated as having no effect beyond what the observed ones show.
        let min_diagonal = (1.0 / (1.0 + ridge)) as f32;
        for j in (0..variant_count).filter(|j| observed_indices.binary_search(j).is_err()) {
            let diagonal = &mut matrix[j * variant_count + j];
            *diagonal = diagonal.max(min_diagonal);
        }
        Ok(Self { scores, matrix, ridge })
    }

    pub fn matrix(&self) -> Result<Ld<'_>> {
        Ld::new(Entries::F32(&self.matrix))
    }
}

/// Returns the Cholesky factor of `R + ridge I + diag(excess_variances)`, and the ridge. The ridge
/// is doubled until the matrix is positive definite with half of it.
fn factorise_covariance(ld: &Ld, mut ridge: f64, excess_variances: &[f64]) -> (Mat<f64>, f64) {
    let try_factorise = |ridge: f64| {
        let get_entry =
            |a: usize, b| ld.get(b, a) + get_diagonal_term(a, b, ridge + excess_variances[a]);
        Mat::from_fn(ld.variant_count(), ld.variant_count(), get_entry).llt(Side::Lower)
    };
    // The entries of R are bounded, so the loop terminates.
    loop {
        match try_factorise(ridge / 2.0).and_then(|_| try_factorise(ridge)) {
            Ok(cholesky) => return (cholesky.L().to_owned(), ridge),
            Err(_) => ridge *= 2.0,
        }
    }
}
