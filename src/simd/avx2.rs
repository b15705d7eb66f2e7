//! The AVX2 back end, with 256-bit vectors.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::bit_offsets::write_offsets_by_lookup;
use super::portable::LANE_MASKS;
use super::{Doubles, Portable, Simd, sealed::Sealed};

/// A token that proves support for AVX2, as on Intel Haswell, AMD Zen and later.
#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    /// Returns the token if the CPU has every required feature.
    pub fn detect() -> Option<Self> {
        let is_supported = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        is_supported.then_some(Self(()))
    }
}

impl Sealed for Avx2 {}

impl Simd for Avx2 {
    type Bits = __m256i;
    type Floats = __m256;

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        fn run_with_features<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: only `detect` constructs `self`, after checking every feature enabled above.
        unsafe { run_with_features(kernel) }
    }

    fn doubles(self) -> impl Doubles {
        self
    }

    intrinsics! {
        fn splat_bits(value: u32) -> __m256i = _mm256_set1_epi32(value as i32);
        fn and(a: __m256i, b: __m256i) -> __m256i = _mm256_and_si256(a, b);
        fn or(a: __m256i, b: __m256i) -> __m256i = _mm256_or_si256(a, b);
        fn xor(a: __m256i, b: __m256i) -> __m256i = _mm256_xor_si256(a, b);
        fn shift_left(a: __m256i, bit_count: u32) -> __m256i =
            _mm256_sllv_epi32(a, _mm256_set1_epi32(bit_count as i32));
        fn shift_right(a: __m256i, bit_count: u32) -> __m256i =
            _mm256_srlv_epi32(a, _mm256_set1_epi32(bit_count as i32));
        fn add_integers(a: __m256i, b: __m256i) -> __m256i = _mm256_add_epi32(a, b);
        fn sub_integers(a: __m256i, b: __m256i) -> __m256i = _mm256_sub_epi32(a, b);
        fn mul_integers(a: __m256i, b: __m256i) -> __m256i = _mm256_mullo_epi32(a, b);
        fn to_floats(a: __m256i) -> __m256 = _mm256_cvtepi32_ps(a);

        fn splat(value: f32) -> __m256 = _mm256_set1_ps(value);
        fn add(a: __m256, b: __m256) -> __m256 = _mm256_add_ps(a, b);
        fn sub(a: __m256, b: __m256) -> __m256 = _mm256_sub_ps(a, b);
        fn mul(a: __m256, b: __m256) -> __m256 = _mm256_mul_ps(a, b);
        fn mul_add(a: __m256, b: __m256, c: __m256) -> __m256 = _mm256_fmadd_ps(a, b, c);
        fn min(a: __m256, b: __m256) -> __m256 = _mm256_min_ps(a, b);
        fn max(a: __m256, b: __m256) -> __m256 = _mm256_max_ps(a, b);
        fn sqrt(a: __m256) -> __m256 = _mm256_sqrt_ps(a);
        fn reciprocal(a: __m256) -> __m256 = _mm256_rcp_ps(a);
        fn less_than_mask(a: __m256, b: __m256) -> u32 =
            _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LT_OQ>(a, b)) as u32;

        fn extract_bits(word: u64, mask: u64) -> u64 = _pext_u64(word, mask);
    }

    #[inline(always)]
    fn write_offsets(self, bits: u64, base: u16, output: &mut [u16; 64]) -> usize {
        write_offsets_by_lookup::<true>(bits, base, output)
    }
}

impl Doubles for Avx2 {
    type Vector = __m256d;

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        Simd::run(self, kernel)
    }

    intrinsics! {
        fn splat(value: f64) -> __m256d = _mm256_set1_pd(value);
        fn add(a: __m256d, b: __m256d) -> __m256d = _mm256_add_pd(a, b);
        fn sub(a: __m256d, b: __m256d) -> __m256d = _mm256_sub_pd(a, b);
        fn mul(a: __m256d, b: __m256d) -> __m256d = _mm256_mul_pd(a, b);
        fn min(a: __m256d, b: __m256d) -> __m256d = _mm256_min_pd(a, b);
        fn max(a: __m256d, b: __m256d) -> __m256d = _mm256_max_pd(a, b);
        fn mul_add(a: __m256d, b: __m256d, c: __m256d) -> __m256d = _mm256_fmadd_pd(a, b, c);
        fn neg_mul_add(a: __m256d, b: __m256d, c: __m256d) -> __m256d = _mm256_fnmadd_pd(a, b, c);
        fn inverse_sqrt(a: __m256d) -> __m256d = {
            // An 11-bit estimate, times five terms of the Taylor series of (1 - error)^(-1/2).
            let estimate = _mm256_cvtps_pd(_mm_rsqrt_ps(_mm256_cvtpd_ps(a)));
            let error = _mm256_fnmadd_pd(_mm256_mul_pd(a, estimate), estimate, _mm256_set1_pd(1.0));
            let mut series = _mm256_set1_pd(0.273_437_5);
            for coefficient in [0.3125, 0.375, 0.5] {
                series = _mm256_fmadd_pd(error, series, _mm256_set1_pd(coefficient));
            }
            _mm256_fmadd_pd(_mm256_mul_pd(estimate, error), series, estimate)
        };
        fn select_if_less(a: __m256d, b: __m256d, value: __m256d) -> __m256d =
            _mm256_and_pd(_mm256_cmp_pd::<_CMP_LT_OQ>(a, b), value);
        fn add_masked(bits: u16, a: __m256d, b: __m256d) -> __m256d =
            _mm256_add_pd(a, _mm256_and_pd(b, cast(LANE_MASKS[usize::from(bits & 15)])));
        fn shift_to_exponent(a: __m256d) -> __m256d = cast(_mm256_slli_epi64::<52>(cast(a)));

        fn reduce_sum(a: __m256d) -> f64 = Portable
            .reduce_sum(cast(_mm_add_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd::<1>(a))));
        fn reduce_min(a: __m256d) -> f64 = Portable
            .reduce_min(cast(_mm_min_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd::<1>(a))));
        fn reduce_max(a: __m256d) -> f64 = Portable
            .reduce_max(cast(_mm_max_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd::<1>(a))));
    }
}
