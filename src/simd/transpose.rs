//! Transposition of bit matrices, one per SIMD lane.

use super::Simd;

/// Transposes bit matrices: in every lane, bit `j` of vector `i` becomes bit `i` of vector `j`.
///
/// `N` is 32, or 16 to transpose the two halves of each lane separately.
#[inline(always)]
pub fn transpose<S: Simd, const N: usize>(simd: S, vectors: &mut [S::Bits; N]) {
    // Small blocks are swapped first, so that the compiler can elide vectors known to be zero.
    swap_blocks::<S, N, 1>(simd, vectors, 0x5555_5555);
    swap_blocks::<S, N, 2>(simd, vectors, 0x3333_3333);
    swap_blocks::<S, N, 4>(simd, vectors, 0x0f0f_0f0f);
    swap_blocks::<S, N, 8>(simd, vectors, 0x00ff_00ff);
    if N == 32 {
        swap_blocks::<S, N, 16>(simd, vectors, 0x0000_ffff);
    }
}

/// Swaps the off-diagonal `BLOCK_SIZE` × `BLOCK_SIZE` blocks of each submatrix of twice that size.
#[inline(always)]
fn swap_blocks<S: Simd, const N: usize, const BLOCK_SIZE: usize>(
    s: S,
    vectors: &mut [S::Bits; N],
    low_bits: u32,
) {
    let (low_mask, high_mask) = (s.splat_bits(low_bits), s.splat_bits(!low_bits));
    for pair in 0..N / 2 {
        let i = pair / BLOCK_SIZE * 2 * BLOCK_SIZE + pair % BLOCK_SIZE;
        let (a, b) = (vectors[i], vectors[i + BLOCK_SIZE]);
        vectors[i] = s.or(s.and(a, low_mask), s.and(s.shift_left(b, BLOCK_SIZE as u32), high_mask));
        vectors[i + BLOCK_SIZE] =
            s.or(s.and(s.shift_right(a, BLOCK_SIZE as u32), low_mask), s.and(b, high_mask));
    }
}
