//! The counts for a prefix, and the contingency tables derived from them by subtraction.

use std::ops::{Index, IndexMut};

use super::tile::get_slot_row;
use crate::scan::plan::LIST_COUNTS_BYTES;
use crate::scores::LaneTables;
use crate::simd::{CacheLine, Counters, SLOTS, Simd};

/// The counts of a subtile's slots among one list of samples. With a quantitative trait, every
/// second subgroup holds sums of the quantised trait instead.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct ListCounts {
    pub slots: Counters,
    /// The count or sum over all of the list's samples.
    pub total: i32,
}

const _: () = assert!(size_of::<ListCounts>() == LIST_COUNTS_BYTES);

/// One prefix's counts in one subtile, by subgroup and then by sample list.
///
/// A list is the samples with one code at each SNP of the prefix: 1, 2 and, if any call is
/// missing, 3. Code 0, the major genotype, is never counted.
pub(crate) type Counts = [ListCounts];

/// Several [`Counts`] of equal length. They share one allocation, which the allocator can reuse
/// over many small searches.
pub(crate) struct CountsBuffer {
    list_count: usize,
    entries: Vec<ListCounts>,
}

impl CountsBuffer {
    pub fn new(list_count: usize, entry_count: usize) -> Self {
        let empty = ListCounts { slots: [CacheLine::default(); SLOTS], total: 0 };
        Self { list_count, entries: vec![empty; list_count * entry_count] }
    }
}

impl Index<usize> for CountsBuffer {
    type Output = Counts;

    fn index(&self, index: usize) -> &Counts {
        &self.entries[index * self.list_count..][..self.list_count]
    }
}

impl IndexMut<usize> for CountsBuffer {
    fn index_mut(&mut self, index: usize) -> &mut Counts {
        &mut self.entries[index * self.list_count..][..self.list_count]
    }
}

/// The counts of a prefix and of each of its subsets. A prefix of one SNP is `b` alone.
#[derive(Clone, Copy)]
pub(crate) struct PrefixCounts<'a> {
    pub empty_prefix: &'a Counts,
    pub b: &'a Counts,
    pub a_and_ab: Option<(&'a Counts, &'a Counts)>,
}

/// The tables of one vector of lanes. Their axes are the conditioning SNPs, the lane, `a` and `b`.
///
/// `PREFIX` is the number of prefix SNPs, `ROWS` the number of rows of a lane alone, and `CODES`
/// the number of genotype codes that are counted.
pub(crate) struct Tables<'a, S, const PREFIX: usize, const ROWS: usize, const CODES: usize> {
    simd: S,
    /// For each part and conditioning row, a pair of lists: the controls' and the cases'.
    empty_prefix: &'a [[ListCounts; 2]],
    b: &'a [[ListsByCode<CODES>; 2]],
    /// `a` and `ab` are empty if the prefix is `b` alone.
    a: &'a [[ListsByCode<CODES>; 2]],
    ab: &'a [[[ListsByCode<CODES>; CODES]; 2]],
    conditioning_row_count: usize,
    /// The index of a cache line of lanes in the subtile, and of the vector within that line.
    line: usize,
    line_part: usize,
}

/// The lists of one subgroup.
struct SubgroupLists<'a, const CODES: usize> {
    empty_prefix: &'a ListCounts,
    b: &'a ListsByCode<CODES>,
    a_and_ab: Option<(&'a ListsByCode<CODES>, &'a [ListsByCode<CODES>; CODES])>,
}

type ListsByCode<const CODES: usize> = [ListCounts; CODES];

impl<'a, S: Simd, const PREFIX: usize, const ROWS: usize, const CODES: usize>
    Tables<'a, S, PREFIX, ROWS, CODES>
{
    const HAS_MISSING: bool = CODES == 3;
    const SLOTS: usize = if Self::HAS_MISSING { ROWS } else { ROWS - 1 };

    #[inline(always)]
    pub fn new(simd: S, prefix_counts: PrefixCounts<'a>, conditioning_row_count: usize) -> Self {
        // Slicing to provably equal lengths lets one bounds check serve all four.
        let empty_prefix = prefix_counts.empty_prefix.as_chunks().0;
        let ab_len = if PREFIX == 2 { empty_prefix.len() } else { 0 };
        let (a, ab) = prefix_counts.a_and_ab.unwrap_or_default();
        Self {
            simd,
            empty_prefix,
            b: &prefix_counts.b.as_chunks().0.as_chunks().0[..empty_prefix.len()],
            a: &a.as_chunks().0.as_chunks().0[..ab_len],
            ab: &ab.as_chunks().0.as_chunks().0.as_chunks().0[..ab_len],
            conditioning_row_count,
            line: 0,
            line_part: 0,
        }
    }

    #[inline(always)]
    pub fn select_vector(&mut self, vector: usize) {
        self.line = vector / S::PARTS_PER_LINE;
        self.line_part = vector % S::PARTS_PER_LINE;
    }

    #[inline(always)]
    fn get_subgroup_lists(&self, pair_index: usize, class: usize) -> SubgroupLists<'a, CODES> {
        SubgroupLists {
            empty_prefix: &self.empty_prefix[pair_index][class],
            b: &self.b[pair_index][class],
            a_and_ab: (PREFIX == 2)
                .then(|| (&self.a[pair_index][class], &self.ab[pair_index][class])),
        }
    }

    /// Loads the counts in `slot`. `Self::SLOTS` denotes the row that is derived by subtraction.
    #[inline(always)]
    fn load_count(&self, list: &ListCounts, slot: usize) -> S::Bits {
        let slots = &list.slots[self.line * Self::SLOTS..][..Self::SLOTS];
        if slot < Self::SLOTS {
            return slots[slot].get(self.line_part);
        }
        let mut remainder = self.simd.splat_bits(list.total as u32);
        for slot_counts in slots {
            remainder = self.simd.sub_integers(remainder, slot_counts.get(self.line_part));
        }
        remainder
    }

    #[inline(always)]
    fn load_counts(&self, lists: &[ListCounts; CODES], slot: usize) -> [S::Bits; CODES] {
        let mut counts = [self.simd.splat_bits(0); CODES];
        for (count, list) in counts.iter_mut().zip(lists) {
            *count = self.load_count(list, slot);
        }
        counts
    }

    /// Returns the three genotypes' counts, deriving code 0 from `total`.
    #[inline(always)]
    fn complete_genotypes(
        &self,
        mut total: S::Bits,
        code_counts: [S::Bits; CODES],
    ) -> [S::Bits; 3] {
        for count in code_counts {
            total = self.simd.sub_integers(total, count);
        }
        [total, code_counts[0], code_counts[1]]
    }

    #[inline(always)]
    fn visit_slot(
        &self,
        classes: &[SubgroupLists<'a, CODES>; 2],
        conditioning_row: usize,
        slot: usize,
        visit: &mut impl FnMut(usize, [[S::Floats; 2]; 3]),
    ) {
        let s = self.simd;
        let row = 3 * (conditioning_row * ROWS + get_slot_row(slot, ROWS));
        let mut remainder = [[s.splat_bits(0); 3]; 2];
        for (remainder, lists) in remainder.iter_mut().zip(classes) {
            *remainder = self.complete_genotypes(
                self.load_count(lists.empty_prefix, slot),
                self.load_counts(lists.b, slot),
            );
        }
        if PREFIX == 1 {
            return visit(row, convert_to_rows(s, remainder));
        }
        for code in 0..CODES {
            let mut code_counts = remainder;
            for ((code_counts, remainder), lists) in
                code_counts.iter_mut().zip(&mut remainder).zip(classes)
            {
                let Some((a, ab)) = lists.a_and_ab else { continue };
                *code_counts = self.complete_genotypes(
                    self.load_count(&a[code], slot),
                    self.load_counts(&ab[code], slot),
                );
                for (remainder, &count) in remainder.iter_mut().zip(&*code_counts) {
                    *remainder = s.sub_integers(*remainder, count);
                }
            }
            if code < 2 {
                visit(3 * (row + code + 1), convert_to_rows(s, code_counts));
            }
        }
        visit(3 * row, convert_to_rows(s, remainder));
    }
}

#[inline(always)]
fn convert_to_rows<S: Simd>(s: S, columns: [[S::Bits; 3]; 2]) -> [[S::Floats; 2]; 3] {
    let mut rows = [[s.splat(0.0); 2]; 3];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = [s.to_floats(columns[0][index]), s.to_floats(columns[1][index])];
    }
    rows
}

impl<S: Simd, const PREFIX: usize, const ROWS: usize, const CODES: usize> LaneTables<S>
    for Tables<'_, S, PREFIX, ROWS, CODES>
{
    #[inline(always)]
    fn is_pair(&self) -> bool {
        PREFIX == 1 && ROWS == 3
    }

    #[inline(always)]
    fn called_counts(&self) -> Option<[S::Floats; 2]> {
        if !Self::HAS_MISSING {
            return None;
        }
        let (s, missing_index) = (self.simd, CODES - 1);
        let mut called_counts = [s.splat_bits(0); 2];
        for pair_index in 0..self.empty_prefix.len() {
            for (class, called_counts) in called_counts.iter_mut().enumerate() {
                let lists = self.get_subgroup_lists(pair_index, class);
                for slot in 0..ROWS {
                    let mut count = s.sub_integers(
                        self.load_count(lists.empty_prefix, slot),
                        self.load_count(&lists.b[missing_index], slot),
                    );
                    if let Some((a, ab)) = lists.a_and_ab {
                        count = s.add_integers(
                            count,
                            self.load_count(&ab[missing_index][missing_index], slot),
                        );
                        count = s.sub_integers(count, self.load_count(&a[missing_index], slot));
                    }
                    *called_counts = s.add_integers(*called_counts, count);
                }
            }
        }
        Some([s.to_floats(called_counts[0]), s.to_floats(called_counts[1])])
    }

    #[inline(always)]
    fn for_each_triple(&self, part: usize, mut visit: impl FnMut(usize, [[S::Floats; 2]; 3])) {
        for conditioning_row in 0..self.conditioning_row_count {
            let pair_index = part * self.conditioning_row_count + conditioning_row;
            let classes =
                [self.get_subgroup_lists(pair_index, 0), self.get_subgroup_lists(pair_index, 1)];
            for slot in 0..Self::SLOTS {
                self.visit_slot(&classes, conditioning_row, slot, &mut visit);
            }
            if !Self::HAS_MISSING {
                self.visit_slot(&classes, conditioning_row, Self::SLOTS, &mut visit);
            }
        }
    }
}
