//! Implementations of [`super::Simd::write_offsets`], which decodes a bit mask to row offsets.

use wide::u16x8;

/// For each byte value: 8 times the index of each set bit, and the popcount.
static BYTE_OFFSETS: ([[u16; 8]; 256], [u8; 256]) = {
    let (mut offsets, mut popcounts) = ([[0; 8]; 256], [0; 256]);
    let mut i = 0;
    while i < 256 * 8 {
        let (byte, bit) = (i / 8, i % 8);
        if byte >> bit & 1 == 1 {
            offsets[byte][popcounts[byte] as usize] = 8 * bit as u16;
            popcounts[byte] += 1;
        }
        i += 1;
    }
    (offsets, popcounts)
};

/// Decodes one byte at a time with a lookup table. `HAS_POPCNT` is whether the CPU has a popcount
/// instruction, which avoids a second lookup and a bounds check.
#[inline(always)]
pub(super) fn write_offsets_by_lookup<const HAS_POPCNT: bool>(
    bits: u64,
    base: u16,
    output: &mut [u16; 64],
) -> usize {
    let (offsets, popcounts) = &BYTE_OFFSETS;
    let mut base = u16x8::splat(base);
    let mut len = 0;
    for byte in (0..8).map(|i| usize::from((bits >> (8 * i)) as u8)) {
        output[len..len + 8].copy_from_slice(&(u16x8::from_array(offsets[byte]) + base).to_array());
        len += if HAS_POPCNT { byte.count_ones() as usize } else { popcounts[byte].into() };
        base += u16x8::splat(64);
    }
    len
}

/// Decodes one set bit at a time, which is faster for sparse masks. It writes four offsets per
/// iteration to reduce branch mispredictions.
#[inline(always)]
pub(super) fn write_sparse_offsets(mut bits: u64, base: u16, output: &mut [u16; 64]) -> usize {
    let popcount = bits.count_ones() as usize;
    for chunk in output.as_chunks_mut::<4>().0 {
        for offset in chunk {
            *offset = base + 8 * bits.trailing_zeros() as u16;
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    popcount
}
