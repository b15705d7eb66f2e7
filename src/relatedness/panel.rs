//! The samples' calls at a set of SNPs, and the relationship of any two samples.

use bytemuck::cast_slice;

use super::signs::{multiply_planes, transpose_signs};
use crate::error::InputError;
use crate::runtime::threads::run_workers;
use crate::simd::{Backend, Simd, SimdJob};
use crate::{Genotypes, JobMonitor, Result};

/// The number of matrix entries that one task computes, unless a row has more.
const ENTRIES_PER_TASK: usize = 1 << 14;
/// A sample with a smaller residual sum of squares has only rounding errors left.
const MIN_SUM_OF_SQUARES: f32 = 0.01;

/// Calls in sample-major order.
///
/// The relationship of two samples is the cosine between their signs, after a subspace is
/// projected out. That subspace spans the mean signs, and any principal components of ancestry.
pub struct RelationshipPanel {
    /// The number of words in one plane.
    pub(super) word_count: usize,
    planes: Vec<u64>,
    /// The dimension of the subspace.
    pub(super) rank: usize,
    /// Each sample's `rank` coordinates in the subspace.
    coordinates: Vec<f32>,
    /// The reciprocal of the norm of each sample's residual, or 0.
    pub(super) inverse_norms: Vec<f32>,
    pub(super) backend: Backend,
}

impl RelationshipPanel {
    /// `basis` has concatenated orthonormal vectors, each with a value for every SNP of `calls`.
    /// `seed` determines the imputation of missing calls.
    pub fn new(
        calls: Genotypes,
        basis: &[f32],
        seed: u64,
        backend: Backend,
        monitor: &JobMonitor,
    ) -> Result<Self> {
        backend.run(PanelJob { calls, basis, seed, backend, monitor })
    }

    /// The number of samples.
    pub fn sample_count(&self) -> usize {
        self.inverse_norms.len()
    }

    /// Returns the relationship matrix of each `size` consecutive `samples`, in row-major order.
    ///
    /// # Panics
    ///
    /// If `size` is 0, or does not divide the length of `samples`.
    pub fn compute_matrices(
        &self,
        samples: &[usize],
        size: usize,
        thread_count: usize,
        monitor: &JobMonitor,
    ) -> Result<Vec<f32>> {
        assert!(size > 0 && samples.len().is_multiple_of(size), "`size` must divide `samples`");
        let sample_count = self.sample_count();
        if let Some(&sample_index) = samples.iter().find(|&&sample| sample >= sample_count) {
            return Err(InputError::InvalidSampleIndex { sample_index, sample_count }.into());
        }
        let mut matrices = vec![0.0; samples.len() * size];
        let rows_per_task = ENTRIES_PER_TASK.div_ceil(size);
        let tasks = matrices.chunks_mut(rows_per_task * size).enumerate();
        run_workers(thread_count, tasks, |tasks| {
            for (task_index, rows) in tasks {
                monitor.check_cancelled()?;
                let first_row = task_index * rows_per_task;
                self.backend.run(RowsJob { panel: self, samples, size, first_row, rows });
            }
            Ok(())
        })?;
        for matrix in matrices.chunks_exact_mut(size * size) {
            for i in 0..size {
                monitor.check_cancelled()?;
                for j in i + 1..size {
                    matrix[i * size + j] = matrix[j * size + i];
                }
            }
        }
        Ok(matrices)
    }

    /// The positive and then the negative plane of `sample`.
    #[inline(always)]
    pub(super) fn get_planes(&self, sample: usize) -> &[u64] {
        &self.planes[2 * self.word_count * sample..][..2 * self.word_count]
    }

    #[inline(always)]
    pub(super) fn get_coordinates(&self, sample: usize) -> &[f32] {
        &self.coordinates[self.rank * sample..][..self.rank]
    }

    #[inline(always)]
    pub(super) fn compute_relationship(&self, first: usize, second: usize) -> f32 {
        let scale = self.inverse_norms[first] * self.inverse_norms[second];
        self.multiply_residuals(first, second) * scale
    }

    #[inline(always)]
    fn multiply_residuals(&self, first: usize, second: usize) -> f32 {
        let mut product = multiply_planes(self.get_planes(first), self.get_planes(second)) as f32;
        for (a, b) in self.get_coordinates(first).iter().zip(self.get_coordinates(second)) {
            product -= a * b;
        }
        product
    }
}

struct PanelJob<'a> {
    calls: Genotypes,
    basis: &'a [f32],
    seed: u64,
    backend: Backend,
    monitor: &'a JobMonitor,
}

impl SimdJob for PanelJob<'_> {
    type Output = Result<RelationshipPanel>;

    fn run<S: Simd>(self, simd: S) -> Self::Output {
        simd.run(
            #[inline(always)]
            || self.build_panel(simd),
        )
    }
}

impl PanelJob<'_> {
    #[inline(always)]
    fn build_panel<S: Simd>(self, simd: S) -> Result<RelationshipPanel> {
        let Self { calls, basis, seed, backend, monitor } = self;
        let (sample_count, snp_count) = (calls.sample_count(), calls.snp_count());
        let word_count = snp_count.div_ceil(64);
        let padded_basis: Vec<_> = basis
            .chunks_exact(snp_count.max(1))
            .map(|vector| [vector, &vec![0.0; 64 * word_count - snp_count]].concat())
            .collect();
        let mut panel = RelationshipPanel {
            word_count,
            planes: transpose_signs(simd, calls, seed, monitor)?,
            rank: padded_basis.len(),
            coordinates: Vec::with_capacity(sample_count * padded_basis.len()),
            inverse_norms: Vec::with_capacity(sample_count),
            backend,
        };
        for sample in 0..sample_count {
            monitor.check_cancelled()?;
            for vector in &padded_basis {
                let coordinate = project_signs(panel.get_planes(sample), vector);
                panel.coordinates.push(coordinate);
            }
            let sum_of_squares = panel.multiply_residuals(sample, sample);
            let has_residual = sum_of_squares > MIN_SUM_OF_SQUARES;
            panel.inverse_norms.push(if has_residual {
                sum_of_squares.sqrt().recip()
            } else {
                0.0
            });
        }
        Ok(panel)
    }
}

/// Returns the inner product of a sample's signs with `vector`, rounded alike on every back end.
#[inline(always)]
fn project_signs(planes: &[u64], vector: &[f32]) -> f32 {
    let (positive, negative) = cast_slice::<_, u32>(planes).split_at(planes.len());
    let mut sums = [0.0; 32];
    for ((positive, negative), values) in positive.iter().zip(negative).zip(vector.as_chunks().0) {
        let values: &[f32; 32] = values;
        for i in 0..32 {
            let sign = (positive >> i & 1) as i32 - (negative >> i & 1) as i32;
            sums[i] += sign as f32 * values[i];
        }
    }
    sums.iter().sum()
}

/// Fills the lower triangle and the diagonal, in consecutive rows of the stacked matrices.
struct RowsJob<'a> {
    panel: &'a RelationshipPanel,
    samples: &'a [usize],
    size: usize,
    first_row: usize,
    rows: &'a mut [f32],
}

impl SimdJob for RowsJob<'_> {
    type Output = ();

    fn run<S: Simd>(self, simd: S) {
        let Self { panel, samples, size, first_row, rows } = self;
        simd.run(
            #[inline(always)]
            || {
                for (row_index, row) in (first_row..).zip(rows.chunks_exact_mut(size)) {
                    let diagonal_index = row_index % size;
                    let others = &samples[row_index - diagonal_index..row_index];
                    for (entry, &other) in row.iter_mut().zip(others) {
                        *entry = panel.compute_relationship(samples[row_index], other);
                    }
                    row[diagonal_index] = 1.0;
                }
            },
        );
    }
}
