//! A sum of logarithms, approximated from the exponent and mantissa of a product.

use bytemuck::cast;

use crate::simd::Simd;

/// The maximum of `log2(m) − (m − 1)` for a mantissa `m` in `[1, 2)`, rounded up.
pub(super) const MAX_LOG2_ERROR: f64 = 0.0861;

/// A running product whose exponent is accumulated separately, so that it cannot overflow.
pub(super) struct LogProduct<S: Simd> {
    simd: S,
    mantissa: S::Floats,
    /// Includes a bias of 127 for each multiplication.
    exponent_sum: S::Bits,
    multiplication_count: u32,
}

impl<S: Simd> LogProduct<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self {
            simd,
            mantissa: simd.splat(1.0),
            exponent_sum: simd.splat_bits(0),
            multiplication_count: 0,
        }
    }

    #[inline(always)]
    pub fn multiply(&mut self, [a, b, c]: [S::Floats; 3]) {
        let s = self.simd;
        let bits: S::Bits = cast(s.mul(s.mul(s.mul(a, b), c), self.mantissa));
        self.exponent_sum = s.add_integers(self.exponent_sum, s.shift_right(bits, 23));
        self.mantissa = cast(s.or(s.and(bits, s.splat_bits(0x7f_ffff)), cast(s.splat(1.0))));
        self.multiplication_count += 1;
    }

    /// The product's base-2 logarithm, underestimated by at most [`MAX_LOG2_ERROR`].
    #[inline(always)]
    pub fn log2(&self) -> S::Floats {
        let s = self.simd;
        let bias = s.splat_bits((127 * self.multiplication_count + 1).wrapping_neg());
        s.add(s.to_floats(s.add_integers(self.exponent_sum, bias)), self.mantissa)
    }
}
