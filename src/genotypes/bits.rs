//! Bit operations on the words of genotype planes.

use std::ops::Range;

/// Returns the 64 calls in one word of each plane.
#[inline]
pub(crate) fn unpack_word(ones: u64, twos: u64) -> [i8; 64] {
    bytemuck::cast::<[[u8; 8]; 8], _>(std::array::from_fn(|i| {
        let [one, two] = [ones, twos].map(|plane| spread_bits((plane >> (8 * i)) as u8));
        (one | two << 1 | ((one & two) * 0xff)).to_le_bytes()
    }))
}

/// Moves bit `i` to the least significant bit of byte `i`.
fn spread_bits(bits: u8) -> u64 {
    let isolated_bits = (u64::from(bits) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
    (isolated_bits + 0x7f7f_7f7f_7f7f_7f7f) >> 7 & 0x0101_0101_0101_0101
}

/// Returns the genotype code of `sample`: its call, or 3 if that is missing.
#[inline(always)]
pub(crate) fn get_code([ones, twos]: [&[u64]; 2], sample: usize) -> usize {
    let (word_index, bit_index) = (sample / 64, sample % 64);
    (ones[word_index] >> bit_index & 1 | (twos[word_index] >> bit_index & 1) << 1) as usize
}

/// Returns the mask of the samples, in one word of each plane, whose [`get_code`] is `code`.
#[inline(always)]
pub(crate) fn compute_code_mask(code: usize, ones: u64, twos: u64) -> u64 {
    // All ones if the plane's bit of `code` is 0, and otherwise zero.
    let get_xor_mask = |plane_index: usize| ((code >> plane_index & 1) as u64).wrapping_sub(1);
    (ones ^ get_xor_mask(0)) & (twos ^ get_xor_mask(1))
}

/// Yields the indices of the set bits, in ascending order.
#[inline(always)]
pub(crate) fn iter_set_bits(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        let bit_index = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        bit_index
    })
}

/// Returns the indices of the words that overlap the range `samples`.
#[inline(always)]
pub(crate) fn compute_word_range(samples: &Range<usize>) -> Range<usize> {
    if samples.is_empty() { 0..0 } else { samples.start / 64..samples.end.div_ceil(64) }
}

/// Returns the mask of `samples` in one word. `word_index` must be in [`compute_word_range`].
#[inline(always)]
pub(crate) fn compute_range_mask(samples: &Range<usize>, word_index: usize) -> u64 {
    let low_zero_count = samples.start.saturating_sub(64 * word_index);
    let high_zero_count = (64 * word_index + 64).saturating_sub(samples.end);
    (u64::MAX << low_zero_count) & (u64::MAX >> high_zero_count)
}
