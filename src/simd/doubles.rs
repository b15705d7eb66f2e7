//! The trait for SIMD vectors of `f64`.

use std::f64::consts::LOG2_E;

use bytemuck::Pod;

use super::sealed::Sealed;

/// The maximum number of `f64` lanes of any back end, after unrolling.
pub const MAX_DOUBLES: usize = 16;

/// A back end's lane-wise `f64` operations, from [`super::Simd::doubles`] or
/// [`super::Simd::unrolled_doubles`].
pub trait Doubles: Sealed + Copy + Send + Sync {
    /// A vector of `f64` lanes.
    type Vector: Pod + Send + Sync;

    /// The number of lanes in a vector.
    const LANES: usize = size_of::<Self::Vector>() / 8;

    /// Calls `kernel` in a function that is compiled with this back end's target features.
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R;

    /// Broadcasts `value` to every lane.
    fn splat(self, value: f64) -> Self::Vector;
    /// `a + b`.
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a - b`.
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a * b`.
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a * b + c`, fused or not.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// `c - a * b`, fused or not.
    fn neg_mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// The minimum of `a` and `b`; unspecified if either is NaN.
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The maximum of `a` and `b`; unspecified if either is NaN.
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `1 / sqrt(a)`, to within the last two bits, for `a` in the range of `f32`.
    fn inverse_sqrt(self, a: Self::Vector) -> Self::Vector;
    /// `value` where `a < b`, and 0 elsewhere.
    fn select_if_less(self, a: Self::Vector, b: Self::Vector, value: Self::Vector) -> Self::Vector;
    /// `a + b` in the lanes whose bit is set, and `a` elsewhere.
    fn add_masked(self, bits: u16, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Shifts each lane's low 12 bits into its sign and exponent fields.
    fn shift_to_exponent(self, a: Self::Vector) -> Self::Vector;

    /// The sum of all lanes.
    fn reduce_sum(self, a: Self::Vector) -> f64;
    /// The minimum of all lanes.
    fn reduce_min(self, a: Self::Vector) -> f64;
    /// The maximum of all lanes.
    fn reduce_max(self, a: Self::Vector) -> f64;

    /// `e^x` to 12 significant digits. It is 0 below -500, and saturates at `x` = 500.
    #[inline(always)]
    fn exp(self, x: Self::Vector) -> Self::Vector {
        // Adding 1.5 × 2^52 rounds to an integer in the low bits; 1023 is the exponent bias.
        const ROUNDING_SHIFT: f64 = 6_755_399_441_055_744.0 + 1023.0;
        // The minimax polynomial for 2^x on [-1/2, 1/2], from the highest degree to the lowest.
        const COEFFICIENTS: [f64; 9] = [
            1.317_893_677_129_431e-6,
            1.530_915_625_786_753e-5,
            1.540_382_544_550_224_6e-4,
            1.333_345_486_022_524_2e-3,
            9.618_128_616_146_669e-3,
            5.550_410_935_266_464e-2,
            0.240_226_506_981_104_12,
            0.693_147_180_548_212_8,
            1.0,
        ];

        let min_exponent = self.splat(-MAX_EXPONENT);
        let x = self.min(self.max(x, min_exponent), self.splat(MAX_EXPONENT));
        let shifted_integer = self.mul_add(x, self.splat(LOG2_E), self.splat(ROUNDING_SHIFT));
        let fraction = self.mul_add(
            x,
            self.splat(LOG2_E),
            self.sub(self.splat(ROUNDING_SHIFT), shifted_integer),
        );
        let power_of_two =
            self.select_if_less(min_exponent, x, self.shift_to_exponent(shifted_integer));
        let mut polynomial = self.splat(COEFFICIENTS[0]);
        for &coefficient in &COEFFICIENTS[1..] {
            polynomial = self.mul_add(polynomial, fraction, self.splat(coefficient));
        }
        self.mul(polynomial, power_of_two)
    }
}

/// The limit on `|x|` in [`Doubles::exp`], so that sums and products of its results stay normal.
const MAX_EXPONENT: f64 = 500.0;
