//! A buffer of `f64` that is aligned and padded for SIMD access.

use std::ops::{Deref, DerefMut};

use bytemuck::{cast_slice, cast_slice_mut};

use super::{CacheLine, Doubles, MAX_DOUBLES};

/// An array of `f64`, padded to a multiple of [`MAX_DOUBLES`] so that every back end can access it
/// in full vectors.
#[derive(Clone, Default)]
pub struct AlignedVec {
    blocks: Vec<[CacheLine; 2]>,
    len: usize,
}

impl AlignedVec {
    /// Creates `len` copies of `value`. The padding also holds `value`.
    pub fn from_value(len: usize, value: f64) -> Self {
        let block = bytemuck::cast([value; MAX_DOUBLES]);
        Self { blocks: vec![block; len.div_ceil(MAX_DOUBLES)], len }
    }

    /// Copies `values`, and fills the rest of the last vector with `padding`.
    pub fn from_padded_slice(values: &[f64], padding: f64) -> Self {
        let mut buffer = Self::from_value(values.len(), padding);
        buffer.copy_from_slice(values);
        buffer
    }

    /// The SIMD vectors that cover the first `len` elements.
    #[inline(always)]
    pub fn vectors<D: Doubles>(&self, len: usize) -> &[D::Vector] {
        &cast_slice(&self.blocks)[..len.div_ceil(D::LANES)]
    }

    /// As [`Self::vectors`], but mutable.
    #[inline(always)]
    pub fn vectors_mut<D: Doubles>(&mut self, len: usize) -> &mut [D::Vector] {
        &mut cast_slice_mut(&mut self.blocks)[..len.div_ceil(D::LANES)]
    }
}

impl Deref for AlignedVec {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &cast_slice(&self.blocks)[..self.len]
    }
}

impl DerefMut for AlignedVec {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut cast_slice_mut(&mut self.blocks)[..self.len]
    }
}
