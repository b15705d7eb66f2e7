//! The 64-byte unit in which the kernels' data is laid out.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

/// The number of 32-bit lanes in a [`CacheLine`].
pub const LINE_LANES: usize = 16;

/// One cache line of 32-bit lanes. The layout is the same on every back end: one with narrower
/// vectors processes a line in several *line parts*.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct CacheLine(pub [u32; LINE_LANES]);

impl CacheLine {
    /// Loads the vector at index `line_part`.
    #[inline(always)]
    pub fn get<V: Pod>(&self, line_part: usize) -> V {
        cast_slice(std::slice::from_ref(self))[line_part]
    }

    /// Stores `vector` at index `line_part`.
    #[inline(always)]
    pub fn set<V: Pod>(&mut self, line_part: usize, vector: V) {
        cast_slice_mut(std::slice::from_mut(self))[line_part] = vector;
    }
}
