//! Linearly weighted column sums, at little more than the cost of a positional popcount.
//!
//! Each row list is a *level*, and a row at level `i`, numbered from 1, is to be counted `i` times.
//! The levels are added to a running sum from the highest to the lowest, and after each level the
//! running sum is added to the total, so no multiplication per row is needed.

use super::column_sums::{extract_slot_sum, propagate_carry, store_sums};
use super::{CacheLine, Counters, RowLists, Simd, transpose};

/// The maximum sum of the level numbers of all rows, so that it fits in 16 planes.
pub const MAX_LEVEL_SUM: usize = (1 << 16) - 1;

/// Gives a row at level `i`, numbered from 1, the weight `base + i * stride`.
#[derive(Clone, Copy, Debug)]
pub struct LinearWeights {
    /// The difference in weight between consecutive levels.
    pub stride: i32,
    /// The intercept. `None` means 0, and also skips the unweighted counts.
    pub base: Option<i32>,
}

impl LinearWeights {
    /// Writes the unweighted column sums to `counts` and the weighted ones to `sums`, or adds them
    /// if `accumulate`. `levels` yields indices into `lists`, from the highest level to the lowest.
    /// Returns the same two sums for a column of ones.
    #[inline(always)]
    pub fn sum_columns<S: Simd>(
        self,
        s: S,
        lists: &RowLists,
        levels: impl Iterator<Item = usize> + Clone,
        matrix: &[CacheLine],
        [counts, sums]: [&mut Counters; 2],
        accumulate: bool,
    ) -> [i32; 2] {
        let (mut row_count, mut level_sum) = (0, 0);
        for level in levels.clone() {
            row_count += lists.get(level).row_count() as i32;
            level_sum += row_count;
        }
        let stride = s.splat_bits(self.stride as u32);
        for line_part in 0..S::PARTS_PER_LINE {
            let [mut row_counts, mut level_sums] = match (row_count, level_sum) {
                (..256, ..4096) => {
                    sum_levels::<S, 8, 12>(s, lists, levels.clone(), matrix, line_part)
                }
                (..1024, ..16384) => {
                    sum_levels::<S, 10, 14>(s, lists, levels.clone(), matrix, line_part)
                }
                _ => sum_levels::<S, 12, 16>(s, lists, levels.clone(), matrix, line_part),
            };
            transpose(s, &mut level_sums);
            let Some(base) = self.base.map(|base| s.splat_bits(base as u32)) else {
                store_sums(
                    s,
                    sums,
                    line_part,
                    accumulate,
                    #[inline(always)]
                    |slot| s.mul_integers(extract_slot_sum(s, &level_sums, slot), stride),
                );
                continue;
            };
            transpose(s, &mut row_counts);
            store_sums(
                s,
                counts,
                line_part,
                accumulate,
                #[inline(always)]
                |slot| extract_slot_sum(s, &row_counts, slot),
            );
            store_sums(
                s,
                sums,
                line_part,
                accumulate,
                #[inline(always)]
                |slot| {
                    let stride_term =
                        s.mul_integers(extract_slot_sum(s, &level_sums, slot), stride);
                    s.add_integers(
                        stride_term,
                        s.mul_integers(extract_slot_sum(s, &row_counts, slot), base),
                    )
                },
            );
        }
        let weight_sum = level_sum
            .wrapping_mul(self.stride)
            .wrapping_add(row_count.wrapping_mul(self.base.unwrap_or(0)));
        [if self.base.is_some() { row_count } else { 0 }, weight_sum]
    }
}

/// Returns the bit-sliced column sums: unweighted in `COUNT_BITS` planes, and weighted by level
/// number in `LEVEL_SUM_BITS` planes.
#[inline(always)]
fn sum_levels<S: Simd, const COUNT_BITS: usize, const LEVEL_SUM_BITS: usize>(
    s: S,
    lists: &RowLists,
    levels: impl Iterator<Item = usize>,
    matrix: &[CacheLine],
    line_part: usize,
) -> [[S::Bits; 16]; 2] {
    let [mut running_counts, mut level_sums] = [[s.splat_bits(0); 16]; 2];
    for level in levels {
        lists.get(level).add_to_planes::<S, COUNT_BITS>(s, matrix, line_part, &mut running_counts);
        let mut carry = s.splat_bits(0);
        for plane in 0..COUNT_BITS {
            (level_sums[plane], carry) =
                s.carry_save_add(level_sums[plane], running_counts[plane], carry);
        }
        propagate_carry(s, &mut level_sums[COUNT_BITS..LEVEL_SUM_BITS], carry);
    }
    [running_counts, level_sums]
}
