//! SIMD traits, their back ends, and the kernels that need `unsafe`.
//!
//! Code that is generic over [`Simd`] or [`Doubles`] must be `#[inline(always)]`, including its
//! closures, at every level below a call of [`Simd::run`]. Otherwise it is compiled without the
//! back end's target features, which is correct but many times slower.

/// Implements trait methods with intrinsics, for a token whose existence proves CPU support.
#[cfg(target_arch = "x86_64")]
macro_rules! intrinsics {
    ($(fn $name:ident($($arg:ident: $type:ty),*) -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($arg: $type),*) -> $output {
            // SAFETY: `self` is constructed only after feature detection confirms these
            // instructions, and none of them takes a pointer.
            unsafe { $body }
        }
    )*};
}

mod aligned_vec;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backend;
mod bit_offsets;
mod cache_line;
mod column_sums;
mod doubles;
mod paired;
mod portable;
mod transpose;
mod weighted_sum;

use bytemuck::Pod;

pub use aligned_vec::AlignedVec;
pub use backend::{Backend, SimdJob};
pub use cache_line::{CacheLine, LINE_LANES};
pub use column_sums::{Counters, MAX_ROWS, RowList, RowLists, SLOTS};
pub use doubles::{Doubles, MAX_DOUBLES};
use paired::Paired;
pub use portable::Portable;
pub use transpose::transpose;
pub use weighted_sum::{LinearWeights, MAX_LEVEL_SUM};

/// A back end's lane-wise operations on 32-bit lanes. A value of an implementing type proves that
/// the CPU supports them.
pub trait Simd: sealed::Sealed + Copy + Send + Sync {
    /// A vector of `u32` lanes.
    type Bits: Pod;
    /// A vector of `f32` lanes.
    type Floats: Pod;

    /// The number of lanes in a vector.
    const LANES: usize = size_of::<Self::Bits>() / 4;
    /// The number of vectors in a [`CacheLine`].
    const PARTS_PER_LINE: usize = LINE_LANES / Self::LANES;

    /// Below this mean popcount per word, decoding one set bit at a time is faster than
    /// [`Self::write_offsets`].
    const SPARSE_BITS_PER_WORD: usize = 3;

    /// Calls `kernel` in a function that is compiled with this back end's target features.
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R;

    /// This back end's `f64` operations.
    fn doubles(self) -> impl Doubles;

    /// As [`Self::doubles`], but unrolled: for long loops with low register pressure.
    fn unrolled_doubles(self) -> impl Doubles {
        Paired(Paired(self.doubles()))
    }

    /// Broadcasts `value` to every lane.
    fn splat_bits(self, value: u32) -> Self::Bits;
    /// `a & b`.
    fn and(self, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    /// `a | b`.
    fn or(self, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    /// `a ^ b`.
    fn xor(self, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    /// `a << bit_count`.
    fn shift_left(self, a: Self::Bits, bit_count: u32) -> Self::Bits;
    /// `a >> bit_count`, a logical shift.
    fn shift_right(self, a: Self::Bits, bit_count: u32) -> Self::Bits;
    /// `a + b`, wrapping on overflow.
    fn add_integers(self, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    /// `a - b`, wrapping on overflow.
    fn sub_integers(self, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    /// `a * b`, wrapping on overflow.
    fn mul_integers(self, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    /// Converts each lane from `i32` to the nearest `f32`.
    fn to_floats(self, a: Self::Bits) -> Self::Floats;

    /// Broadcasts `value` to every lane.
    fn splat(self, value: f32) -> Self::Floats;
    /// `a + b`.
    fn add(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// `a - b`.
    fn sub(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// `a * b`.
    fn mul(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// `a * b + c`, fused or not.
    fn mul_add(self, a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats;
    /// The minimum of `a` and `b`; unspecified if either is NaN.
    fn min(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// The maximum of `a` and `b`; unspecified if either is NaN.
    fn max(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// The square root of `a`.
    fn sqrt(self, a: Self::Floats) -> Self::Floats;
    /// `1 / a`, with a relative error below 4e-4.
    fn reciprocal(self, a: Self::Floats) -> Self::Floats;
    /// A bit mask of the lanes in which `a < b`.
    fn less_than_mask(self, a: Self::Floats, b: Self::Floats) -> u32;

    /// A carry-save adder: returns the sum bit and the carry bit of `a + b + c` at each bit index.
    #[inline(always)]
    fn carry_save_add(
        self,
        a: Self::Bits,
        b: Self::Bits,
        c: Self::Bits,
    ) -> (Self::Bits, Self::Bits) {
        let partial_sum = self.xor(b, c);
        (self.xor(a, partial_sum), self.or(self.and(b, c), self.and(a, partial_sum)))
    }

    /// Packs the bits of `word` that `mask` selects into the low bits, as x86's `pext` does.
    #[inline(always)]
    fn extract_bits(self, word: u64, mut mask: u64) -> u64 {
        let (mut packed, mut packed_count) = (0, 0);
        while mask != 0 {
            packed |= (word >> mask.trailing_zeros() & 1) << packed_count;
            mask &= mask - 1;
            packed_count += 1;
        }
        packed
    }

    /// Writes `base + 8 * i` for each set bit `i` to the start of `output`, and returns the
    /// popcount. The remaining entries of `output` are unspecified.
    #[inline(always)]
    fn write_offsets(self, bits: u64, base: u16, output: &mut [u16; 64]) -> usize {
        bit_offsets::write_offsets_by_lookup::<false>(bits, base, output)
    }
}

/// Seals the traits: the kernels' safety depends on their implementations.
mod sealed {
    pub trait Sealed {}
}
