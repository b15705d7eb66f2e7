//! The counting kernel: a positional popcount over selected rows of a bit matrix, with Harley-Seal
//! carry-save adders.
//!
//! A row is a [`CacheLine`]: 16 lanes of 32 bits. A bit's index in its lane is its *slot*. Sums are
//! accumulated bit-sliced, where *plane* `i` holds bit `i` of every column's sum, and are then
//! transposed to integers.

use std::convert::identity;
use std::ops::Range;
use std::ptr::read_volatile;

use super::bit_offsets::write_sparse_offsets;
use super::{CacheLine, Simd, transpose};

/// The number of bits in a lane.
pub const SLOTS: usize = 32;
/// The maximum number of rows in a matrix, so that column sums fit in 12 bits and offsets in 16.
pub const MAX_ROWS: usize = 63 * 64;
/// The number of rows that one Harley-Seal step adds.
const BLOCK_SIZE: usize = 16;
/// The number of offsets that [`RowLists::push`] may overwrite, from the start of the new list.
const SCRATCH_LEN: usize = 4096 + 64;

/// The sum of each column as a wrapping `i32`, indexed by slot and then by lane.
pub type Counters = [CacheLine; SLOTS];

/// Lists of selected rows, for a matrix that stores row `i` at index `i + 1` and zeros at index 0.
/// Each list is padded with index 0 to a multiple of the block size.
#[derive(Default)]
pub struct RowLists {
    /// Offsets into the matrix in units of 8 bytes, the largest scale of x86 addressing.
    offsets: Vec<u16>,
    lists: Vec<Range<usize>>,
    /// An upper bound on the matrix index of every offset.
    max_index: usize,
}

impl RowLists {
    /// Removes all lists, and keeps the allocation.
    pub fn clear(&mut self) {
        self.lists.clear();
        self.max_index = 0;
    }

    /// Appends the list of the rows whose bits are set in `words`. Bit 0 is row `64 * first_word`.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, first_word: usize, words: &[u64]) {
        assert!(first_word <= MAX_ROWS / 64 && words.len() <= MAX_ROWS / 64 - first_word);
        self.max_index = self.max_index.max(64 * (first_word + words.len()));
        let start = self.lists.last().map_or(0, |list| list.end.next_multiple_of(BLOCK_SIZE));
        if self.offsets.len() < start + SCRATCH_LEN {
            self.offsets.resize(start + SCRATCH_LEN, 0);
        }
        let scratch: &mut [u16; SCRATCH_LEN] =
            self.offsets[start..].first_chunk_mut().expect("`offsets` was resized above");
        let popcount: u32 = words.iter().map(|word| word.count_ones()).sum();
        let is_sparse = (popcount as usize) < S::SPARSE_BITS_PER_WORD * words.len();
        let mut len = 0;
        let mut base = 8 * (64 * first_word + 1) as u16;
        for &word in words {
            // `len` is below 4096, so the modulo only eliminates a bounds check.
            let output = scratch[len % 4096..]
                .first_chunk_mut()
                .expect("the scratch has 64 entries of padding");
            len += if is_sparse {
                write_sparse_offsets(word, base, output)
            } else {
                simd.write_offsets(word, base, output)
            };
            base += 8 * 64;
        }
        scratch[len..len + BLOCK_SIZE].fill(0);
        self.lists.push(start..start + len);
    }

    /// Returns the list at `index`, in the order of [`Self::push`].
    #[inline(always)]
    pub fn get(&self, index: usize) -> RowList<'_> {
        let list = &self.lists[index];
        let blocks = self.offsets[list.start..list.end.next_multiple_of(BLOCK_SIZE)].as_chunks().0;
        RowList { blocks, row_count: list.len(), max_index: self.max_index }
    }
}

/// One list of [`RowLists`].
#[derive(Clone, Copy)]
pub struct RowList<'a> {
    blocks: &'a [[u16; BLOCK_SIZE]],
    row_count: usize,
    max_index: usize,
}

impl RowList<'_> {
    /// The number of selected rows, excluding padding.
    pub fn row_count(self) -> usize {
        self.row_count
    }

    /// Writes the column sums of the listed rows to `counters`, or adds them if `accumulate`.
    #[inline(always)]
    pub fn sum_columns<S: Simd>(
        self,
        simd: S,
        matrix: &[CacheLine],
        counters: &mut Counters,
        accumulate: bool,
    ) {
        match self.row_count {
            0 if accumulate => {}
            0 => counters.fill(CacheLine::default()),
            1..16 => self.sum_with_planes::<S, 4>(simd, matrix, counters, accumulate),
            16..256 => self.sum_with_planes::<S, 8>(simd, matrix, counters, accumulate),
            _ => self.sum_with_planes::<S, 12>(simd, matrix, counters, accumulate),
        }
    }

    /// As [`Self::sum_columns`], for sums that fit in `PLANE_COUNT` bits.
    #[inline(always)]
    fn sum_with_planes<S: Simd, const PLANE_COUNT: usize>(
        self,
        s: S,
        matrix: &[CacheLine],
        counters: &mut Counters,
        accumulate: bool,
    ) {
        for line_part in 0..S::PARTS_PER_LINE {
            let mut sums = [s.splat_bits(0); 16];
            self.add_to_planes::<S, PLANE_COUNT>(s, matrix, line_part, &mut sums);
            transpose(s, &mut sums);
            // Each branch passes a constant, so that `store_sums` is specialised for it.
            if accumulate {
                store_sums(
                    s,
                    counters,
                    line_part,
                    true,
                    #[inline(always)]
                    |slot| extract_slot_sum(s, &sums, slot),
                );
            } else {
                store_sums(
                    s,
                    counters,
                    line_part,
                    false,
                    #[inline(always)]
                    |slot| extract_slot_sum(s, &sums, slot),
                );
            }
        }
    }

    /// Adds `line_part` of the listed rows to the bit-sliced sums in `planes[..PLANE_COUNT]`.
    #[inline(always)]
    pub(super) fn add_to_planes<S: Simd, const PLANE_COUNT: usize>(
        self,
        s: S,
        matrix: &[CacheLine],
        line_part: usize,
        planes: &mut [S::Bits; 16],
    ) {
        assert!(self.max_index < matrix.len() && line_part < S::PARTS_PER_LINE);
        let base_pointer = matrix.as_ptr().cast::<S::Bits>().wrapping_add(line_part);
        // Adds a block to the four lowest planes, and returns their carry out. `identity` puts the
        // closure in argument position, where it can have an attribute.
        let add_block = identity(
            #[inline(always)]
            |planes: &mut [S::Bits; 16], block: &[u16; BLOCK_SIZE]| {
                let mut carries = [s.splat_bits(0); BLOCK_SIZE];
                for (row, offset) in carries.iter_mut().zip(block) {
                    // SAFETY: `push` wrote only offsets of lines up to `max_index`, which is
                    // within `matrix`, and `line_part` is within a line. The volatile read keeps
                    // the compiler from extracting offsets from a vector load, which is slower.
                    *row =
                        unsafe { *base_pointer.byte_add(8 * usize::from(read_volatile(offset))) };
                }
                add_pairs::<S, 8>(s, &mut planes[0], &mut carries);
                add_pairs::<S, 4>(s, &mut planes[1], &mut carries);
                add_pairs::<S, 2>(s, &mut planes[2], &mut carries);
                add_pairs::<S, 1>(s, &mut planes[3], &mut carries);
                carries[0]
            },
        );
        let (block_pairs, remaining_blocks) =
            if PLANE_COUNT > 8 { self.blocks.as_chunks() } else { (&[][..], self.blocks) };
        for [first_block, second_block] in block_pairs {
            let carries = (add_block(planes, first_block), add_block(planes, second_block));
            let carry;
            (planes[4], carry) = s.carry_save_add(planes[4], carries.0, carries.1);
            propagate_carry(s, &mut planes[5.min(PLANE_COUNT)..PLANE_COUNT], carry);
        }
        for block in remaining_blocks {
            let carry = add_block(planes, block);
            propagate_carry(s, &mut planes[4..PLANE_COUNT], carry);
        }
    }
}

/// Adds `carry` to the bit-sliced sums in `planes`, with a ripple-carry chain of half adders.
#[inline(always)]
pub(super) fn propagate_carry<S: Simd>(s: S, planes: &mut [S::Bits], mut carry: S::Bits) {
    for plane in planes {
        (*plane, carry) = (s.xor(*plane, carry), s.and(*plane, carry));
    }
}

/// One level of the carry-save adder tree: adds the first `PAIR_COUNT` pairs of `addends` to
/// `plane`, and writes the carry of pair `i` to `addends[i]`.
#[inline(always)]
fn add_pairs<S: Simd, const PAIR_COUNT: usize>(
    s: S,
    plane: &mut S::Bits,
    addends: &mut [S::Bits; BLOCK_SIZE],
) {
    for i in 0..PAIR_COUNT {
        (*plane, addends[i]) = s.carry_save_add(*plane, addends[2 * i], addends[2 * i + 1]);
    }
}

/// Returns the sum of `slot`. Each lane of `sums[i]` has the sum of slot `i` in its low 16 bits,
/// and that of slot `i + 16` in its high 16 bits.
#[inline(always)]
pub(super) fn extract_slot_sum<S: Simd>(s: S, sums: &[S::Bits; 16], slot: usize) -> S::Bits {
    if slot < 16 {
        s.and(sums[slot], s.splat_bits(0xffff))
    } else {
        s.shift_right(sums[slot - 16], 16)
    }
}

/// Writes `get_sum(slot)` to `line_part` of each slot's counter, or adds it if `accumulate`.
#[inline(always)]
pub(super) fn store_sums<S: Simd>(
    s: S,
    counters: &mut Counters,
    line_part: usize,
    accumulate: bool,
    get_sum: impl Fn(usize) -> S::Bits,
) {
    for low_slot in 0..SLOTS / 2 {
        for slot in [low_slot, low_slot + SLOTS / 2] {
            let previous_sum =
                if accumulate { counters[slot].get(line_part) } else { s.splat_bits(0) };
            counters[slot].set(line_part, s.add_integers(previous_sum, get_sum(slot)));
        }
    }
}
