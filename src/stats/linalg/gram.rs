//! Accumulates the Gram matrix `X' X` in `f32`, from blocks of rows of `X`.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::error::InputError;
use crate::{JobMonitor, Result};

/// The number of rows of the result that one task computes. It is a constant so that rounding does
/// not depend on the thread count.
const BAND_ROWS: usize = 256;
/// The number of rows of the upper triangle that `finish` writes together, for cache locality.
const TILE_ROWS: usize = 16;

pub(crate) struct Gram {
    dimension: usize,
    /// Row-major. The pages of the upper triangle are not resident until `finish` writes them.
    matrix: Vec<f32>,
    /// Whether no block has been added.
    is_empty: bool,
}

impl Gram {
    pub fn new(dimension: usize) -> Result<Self> {
        let matrix = bytemuck::try_zeroed_vec(dimension * dimension)
            .map_err(|()| InputError::GramAllocationFailed { variant_count: dimension })?;
        Ok(Self { dimension, matrix, is_empty: true })
    }

    /// Adds `block' block` to the lower triangle. `block` is column-major, with `dimension`
    /// columns.
    pub fn add_block(&mut self, block: &[f32], monitor: &JobMonitor) -> Result<()> {
        let dimension = self.dimension;
        let block = MatRef::from_column_major_slice(block, block.len() / dimension, dimension);
        let accumulation = if self.is_empty { Accum::Replace } else { Accum::Add };
        self.is_empty = false;
        let bands = self.matrix.par_chunks_mut(BAND_ROWS * dimension).with_max_len(1);
        bands.enumerate().try_for_each(|(band_index, band)| {
            let start = band_index * BAND_ROWS;
            let row_count = band.len() / dimension;
            let end = start + row_count;
            let output = MatMut::from_column_major_slice_mut(band, dimension, row_count);
            let lhs = block.subcols(0, end).transpose();
            let rhs = block.subcols(start, row_count);
            matmul(output.subrows_mut(0, end), accumulation, lhs, rhs, 1.0, Par::Seq);
            monitor.check_cancelled()
        })
    }

    /// The rows of the lower triangle, including the diagonal.
    pub fn lower_rows_mut(&mut self) -> impl IndexedParallelIterator<Item = &mut [f32]> {
        self.matrix.par_chunks_mut(self.dimension).enumerate().map(|(i, row)| &mut row[..=i])
    }

    /// Copies the lower triangle to the upper, and returns the symmetric matrix.
    pub fn finish(self, monitor: &JobMonitor) -> Result<Vec<f32>> {
        let Self { dimension, mut matrix, .. } = self;
        for start in (0..dimension).step_by(TILE_ROWS) {
            monitor.check_cancelled()?;
            for j in start..dimension {
                for i in start..j.min(start + TILE_ROWS) {
                    matrix[i * dimension + j] = matrix[j * dimension + i];
                }
            }
        }
        Ok(matrix)
    }
}
