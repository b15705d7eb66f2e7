//! The portable back end, with 128-bit vectors.

use bytemuck::cast;
use wide::{f32x4, f64x2, i32x4, u32x4, u64x2};

use super::{Doubles, Simd, sealed::Sealed};

/// The back end for an architecture's baseline instruction set: NEON on Arm, SSE2 on x86-64.
#[derive(Clone, Copy, Debug)]
pub struct Portable;

/// Implements trait methods with safe expressions.
macro_rules! operations {
    ($(fn $name:ident($($arg:ident: $type:ty),*) -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($arg: $type),*) -> $output {
            $body
        }
    )*};
}

impl Sealed for Portable {}

impl Simd for Portable {
    type Bits = u32x4;
    type Floats = f32x4;

    #[inline]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    fn doubles(self) -> impl Doubles {
        self
    }

    operations! {
        fn splat_bits(value: u32) -> u32x4 = u32x4::splat(value);
        fn and(a: u32x4, b: u32x4) -> u32x4 = a & b;
        fn or(a: u32x4, b: u32x4) -> u32x4 = a | b;
        fn xor(a: u32x4, b: u32x4) -> u32x4 = a ^ b;
        fn shift_left(a: u32x4, bit_count: u32) -> u32x4 = a << bit_count;
        fn shift_right(a: u32x4, bit_count: u32) -> u32x4 = a >> bit_count;
        fn add_integers(a: u32x4, b: u32x4) -> u32x4 = a + b;
        fn sub_integers(a: u32x4, b: u32x4) -> u32x4 = a - b;
        fn mul_integers(a: u32x4, b: u32x4) -> u32x4 = a * b;
        fn to_floats(a: u32x4) -> f32x4 = f32x4::from_i32x4(cast::<_, i32x4>(a));

        fn splat(value: f32) -> f32x4 = f32x4::splat(value);
        fn add(a: f32x4, b: f32x4) -> f32x4 = a + b;
        fn sub(a: f32x4, b: f32x4) -> f32x4 = a - b;
        fn mul(a: f32x4, b: f32x4) -> f32x4 = a * b;
        fn mul_add(a: f32x4, b: f32x4, c: f32x4) -> f32x4 = a.mul_add(b, c);
        fn min(a: f32x4, b: f32x4) -> f32x4 = a.fast_min(b);
        fn max(a: f32x4, b: f32x4) -> f32x4 = a.fast_max(b);
        fn sqrt(a: f32x4) -> f32x4 = a.sqrt();
        fn reciprocal(a: f32x4) -> f32x4 = f32x4::ONE / a;
        fn less_than_mask(a: f32x4, b: f32x4) -> u32 = a.simd_lt(b).to_bitmask();
    }
}

impl Doubles for Portable {
    type Vector = f64x2;

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        Simd::run(self, kernel)
    }

    operations! {
        fn splat(value: f64) -> f64x2 = f64x2::splat(value);
        fn add(a: f64x2, b: f64x2) -> f64x2 = a + b;
        fn sub(a: f64x2, b: f64x2) -> f64x2 = a - b;
        fn mul(a: f64x2, b: f64x2) -> f64x2 = a * b;
        fn min(a: f64x2, b: f64x2) -> f64x2 = a.fast_min(b);
        fn max(a: f64x2, b: f64x2) -> f64x2 = a.fast_max(b);
        fn mul_add(a: f64x2, b: f64x2, c: f64x2) -> f64x2 = a.mul_add(b, c);
        fn neg_mul_add(a: f64x2, b: f64x2, c: f64x2) -> f64x2 = a.mul_neg_add(b, c);
        fn inverse_sqrt(a: f64x2) -> f64x2 = f64x2::ONE / a.sqrt();
        fn select_if_less(a: f64x2, b: f64x2, value: f64x2) -> f64x2 = a.simd_lt(b) & value;
        fn add_masked(bits: u16, a: f64x2, b: f64x2) -> f64x2 =
            a + (b & cast::<_, [f64x2; 2]>(LANE_MASKS[usize::from(bits & 3)])[0]);
        fn shift_to_exponent(a: f64x2) -> f64x2 = cast(cast::<_, u64x2>(a) << 52_u32);

        fn reduce_sum(a: f64x2) -> f64 = a.reduce_add();
        fn reduce_min(a: f64x2) -> f64 = a.to_array()[0].min(a.to_array()[1]);
        fn reduce_max(a: f64x2) -> f64 = a.to_array()[0].max(a.to_array()[1]);
    }
}

/// For each 4-bit mask, four lanes that are all ones where the bit is set, and 0 elsewhere.
pub(super) static LANE_MASKS: [[u64; 4]; 16] = {
    let mut masks = [[0; 4]; 16];
    let mut i = 0;
    while i < 64 {
        masks[i / 4][i % 4] = ((i / 4) as u64 >> (i % 4) & 1).wrapping_neg();
        i += 1;
    }
    masks
};
