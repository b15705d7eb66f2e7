//! A borrowed view of an LD matrix, or of a submatrix.

use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::error::FinemapError;

/// The entries of a square matrix, in row-major order.
#[derive(Clone, Copy, Debug)]
pub enum Entries<'a> {
    /// Double precision.
    F64(&'a [f64]),
    /// Single precision.
    F32(&'a [f32]),
}

/// Correlations between variants. It borrows the caller's matrix, and never copies it.
#[derive(Clone, Debug)]
pub struct Ld<'a> {
    entries: Entries<'a>,
    /// The number of rows of `entries`.
    dimension: usize,
    /// The row of `entries` for each variant; `None` for the identity mapping.
    row_indices: Option<Arc<[usize]>>,
}

impl<'a> Ld<'a> {
    /// Creates a view of all of `entries`. Fails unless their number is a square.
    pub fn new(entries: Entries<'a>) -> Result<Self> {
        let entry_count = match entries {
            Entries::F64(values) => values.len(),
            Entries::F32(values) => values.len(),
        };
        let dimension = entry_count.isqrt();
        if dimension * dimension != entry_count {
            return Err(FinemapError::NonSquareLd { entry_count }.into());
        }
        Ok(Self { entries, dimension, row_indices: None })
    }

    /// Returns the submatrix of `variants`, in that order. Fails if an index is out of bounds.
    pub fn select(&self, variants: &[usize]) -> Result<Self> {
        if let Some(&row_index) = variants.iter().find(|&&j| j >= self.variant_count()) {
            return Err(FinemapError::LdRowOutOfBounds { row_index }.into());
        }
        let row_indices: Arc<[_]> = variants.iter().map(|&j| self.row_index(j)).collect();
        let is_identity = row_indices.iter().copied().eq(0..self.dimension);
        Ok(Self { row_indices: (!is_identity).then_some(row_indices), ..*self })
    }

    /// The number of variants in this view.
    pub fn variant_count(&self) -> usize {
        self.row_indices.as_ref().map_or(self.dimension, |row_indices| row_indices.len())
    }

    #[inline(always)]
    fn row_index(&self, variant: usize) -> usize {
        self.row_indices.as_ref().map_or(variant, |row_indices| row_indices[variant])
    }

    /// Returns the correlation of variants `a` and `b`, which must be below `variant_count`.
    #[inline(always)]
    pub fn get(&self, a: usize, b: usize) -> f64 {
        let index = self.row_index(a) * self.dimension + self.row_index(b);
        match self.entries {
            Entries::F64(values) => values[index],
            Entries::F32(values) => values[index].into(),
        }
    }

    /// Writes the correlations of `variant` with those in `columns` to the start of `output`.
    #[inline(always)]
    pub(crate) fn copy_row(&self, variant: usize, columns: Range<usize>, output: &mut [f64]) {
        #[inline(always)]
        fn copy_entries<T: Copy + Into<f64>>(
            row: &[T],
            row_indices: Option<&[usize]>,
            columns: Range<usize>,
            output: &mut [f64],
        ) {
            let targets = output.iter_mut();
            match row_indices {
                None => targets.zip(&row[columns]).for_each(|(target, &r)| *target = r.into()),
                Some(indices) => {
                    targets.zip(&indices[columns]).for_each(|(target, &j)| *target = row[j].into());
                }
            }
        }
        let start = self.row_index(variant) * self.dimension;
        let row_indices = self.row_indices.as_deref();
        match self.entries {
            Entries::F64(values) => copy_entries(&values[start..], row_indices, columns, output),
            Entries::F32(values) => copy_entries(&values[start..], row_indices, columns, output),
        }
    }

    /// A copy of the correlations of `variant` with every variant.
    pub(crate) fn row(&self, variant: usize) -> Vec<f64> {
        let mut row = vec![0.0; self.variant_count()];
        self.copy_row(variant, 0..row.len(), &mut row);
        row
    }
}
