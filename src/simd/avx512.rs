//! The AVX-512 back end, with 512-bit vectors.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_slice_mut};

use super::{Doubles, Paired, Simd, sealed::Sealed};

/// A token that proves support for AVX-512, as on Intel Ice Lake, AMD Zen 4 and later.
#[derive(Clone, Copy, Debug)]
pub struct Avx512(());

impl Avx512 {
    /// Returns the token if the CPU has every required feature.
    pub fn detect() -> Option<Self> {
        let is_supported = super::avx2::Avx2::detect().is_some()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi2");
        is_supported.then_some(Self(()))
    }
}

impl Sealed for Avx512 {}

impl Simd for Avx512 {
    type Bits = __m512i;
    type Floats = __m512;

    const SPARSE_BITS_PER_WORD: usize = 0;

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi2")]
        fn run_with_features<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: only `detect` constructs `self`, after checking every feature enabled above.
        unsafe { run_with_features(kernel) }
    }

    fn doubles(self) -> impl Doubles {
        self
    }

    fn unrolled_doubles(self) -> impl Doubles {
        Paired(self)
    }

    intrinsics! {
        fn splat_bits(value: u32) -> __m512i = _mm512_set1_epi32(value as i32);
        fn and(a: __m512i, b: __m512i) -> __m512i = _mm512_and_si512(a, b);
        fn or(a: __m512i, b: __m512i) -> __m512i = _mm512_or_si512(a, b);
        fn xor(a: __m512i, b: __m512i) -> __m512i = _mm512_xor_si512(a, b);
        fn shift_left(a: __m512i, bit_count: u32) -> __m512i =
            _mm512_sllv_epi32(a, _mm512_set1_epi32(bit_count as i32));
        fn shift_right(a: __m512i, bit_count: u32) -> __m512i =
            _mm512_srlv_epi32(a, _mm512_set1_epi32(bit_count as i32));
        fn add_integers(a: __m512i, b: __m512i) -> __m512i = _mm512_add_epi32(a, b);
        fn sub_integers(a: __m512i, b: __m512i) -> __m512i = _mm512_sub_epi32(a, b);
        fn mul_integers(a: __m512i, b: __m512i) -> __m512i = _mm512_mullo_epi32(a, b);
        fn to_floats(a: __m512i) -> __m512 = _mm512_cvtepi32_ps(a);

        fn splat(value: f32) -> __m512 = _mm512_set1_ps(value);
        fn add(a: __m512, b: __m512) -> __m512 = _mm512_add_ps(a, b);
        fn sub(a: __m512, b: __m512) -> __m512 = _mm512_sub_ps(a, b);
        fn mul(a: __m512, b: __m512) -> __m512 = _mm512_mul_ps(a, b);
        fn mul_add(a: __m512, b: __m512, c: __m512) -> __m512 = _mm512_fmadd_ps(a, b, c);
        fn min(a: __m512, b: __m512) -> __m512 = _mm512_min_ps(a, b);
        fn max(a: __m512, b: __m512) -> __m512 = _mm512_max_ps(a, b);
        fn sqrt(a: __m512) -> __m512 = _mm512_sqrt_ps(a);
        fn reciprocal(a: __m512) -> __m512 = _mm512_rcp14_ps(a);
        fn less_than_mask(a: __m512, b: __m512) -> u32 =
            _mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b).into();

        fn carry_save_add(a: __m512i, b: __m512i, c: __m512i) -> (__m512i, __m512i) = {
            // The carry is derived from `sum` instead of `a`, which avoids a register copy of `a`.
            let sum = _mm512_ternarylogic_epi32::<0x96>(a, b, c);
            (sum, _mm512_ternarylogic_epi32::<0xd4>(b, c, sum))
        };
        fn extract_bits(word: u64, mask: u64) -> u64 = _pext_u64(word, mask);
        fn write_offsets(bits: u64, base: u16, output: &mut [u16; 64]) -> usize = {
            // On AMD CPUs, the zero-masking form has a false dependency on its destination.
            let indices = _mm512_mask_compress_epi8(cast(BIT_INDICES), bits, cast(BIT_INDICES));
            let popcount = bits.count_ones() as usize;
            let halves: [__m256i; 2] = cast(indices);
            for (half, chunk) in cast_slice_mut::<_, [u16; 32]>(output).iter_mut().enumerate() {
                let offsets = _mm512_slli_epi16::<3>(_mm512_cvtepu8_epi16(halves[half]));
                *chunk = cast(_mm512_add_epi16(offsets, _mm512_set1_epi16(base as i16)));
                if popcount <= 32 {
                    break;
                }
            }
            popcount
        };
    }
}

impl Doubles for Avx512 {
    type Vector = __m512d;

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        Simd::run(self, kernel)
    }

    intrinsics! {
        fn splat(value: f64) -> __m512d = _mm512_set1_pd(value);
        fn add(a: __m512d, b: __m512d) -> __m512d = _mm512_add_pd(a, b);
        fn sub(a: __m512d, b: __m512d) -> __m512d = _mm512_sub_pd(a, b);
        fn mul(a: __m512d, b: __m512d) -> __m512d = _mm512_mul_pd(a, b);
        fn min(a: __m512d, b: __m512d) -> __m512d = _mm512_min_pd(a, b);
        fn max(a: __m512d, b: __m512d) -> __m512d = _mm512_max_pd(a, b);
        fn mul_add(a: __m512d, b: __m512d, c: __m512d) -> __m512d = _mm512_fmadd_pd(a, b, c);
        fn neg_mul_add(a: __m512d, b: __m512d, c: __m512d) -> __m512d = _mm512_fnmadd_pd(a, b, c);
        fn inverse_sqrt(a: __m512d) -> __m512d = {
            // A 14-bit estimate, times four terms of the Taylor series of (1 - error)^(-1/2).
            let estimate = _mm512_rsqrt14_pd(a);
            let error = _mm512_fnmadd_pd(_mm512_mul_pd(a, estimate), estimate, _mm512_set1_pd(1.0));
            let series = _mm512_fmadd_pd(error, _mm512_set1_pd(0.3125), _mm512_set1_pd(0.375));
            let series = _mm512_fmadd_pd(error, series, _mm512_set1_pd(0.5));
            _mm512_fmadd_pd(_mm512_mul_pd(estimate, error), series, estimate)
        };
        fn select_if_less(a: __m512d, b: __m512d, value: __m512d) -> __m512d =
            _mm512_maskz_mov_pd(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(a, b), value);
        fn add_masked(bits: u16, a: __m512d, b: __m512d) -> __m512d =
            _mm512_mask_add_pd(a, bits as u8, a, b);
        fn shift_to_exponent(a: __m512d) -> __m512d = cast(_mm512_slli_epi64::<52>(cast(a)));

        fn reduce_sum(a: __m512d) -> f64 = _mm512_reduce_add_pd(a);
        fn reduce_min(a: __m512d) -> f64 = _mm512_reduce_min_pd(a);
        fn reduce_max(a: __m512d) -> f64 = _mm512_reduce_max_pd(a);
    }
}

/// The bit indices 0 to 63.
const BIT_INDICES: [u8; 64] = {
    let mut indices = [0; 64];
    let mut i = 0;
    while i < 64 {
        indices[i] = i as u8;
        i += 1;
    }
    indices
};
