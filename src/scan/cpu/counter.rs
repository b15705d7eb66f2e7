//! Counts a tile's lanes among the samples that each prefix selects.

use super::counts::{Counts, CountsBuffer};
use super::panel::Panel;
use super::segment::{Mask, Segment, build_segments};
use super::tile::Tile;
use crate::genotypes::compute_code_mask;
use crate::scan::plan::Plan;
use crate::simd::{CacheLine, MAX_ROWS, RowLists, Simd};
use crate::{JobMonitor, Result};

/// Up to two SNPs, and the number of the tile's lanes to combine them with.
#[derive(Clone, Copy)]
pub(crate) struct Prefix<const N: usize> {
    pub snps: [usize; N],
    pub lane_count: usize,
}

/// One thread's state for counting the current tile under the current conditioning SNPs.
pub(crate) struct TableCounter<'a> {
    panel: &'a Panel,
    plan: &'a Plan,
    monitor: &'a JobMonitor,
    tile: Tile<'a>,
    conditioning_snps: Option<Vec<usize>>,
    /// By window.
    segments: Vec<Vec<Segment>>,
    lists: RowLists,
}

impl<'a> TableCounter<'a> {
    pub fn new(
        panel: &'a Panel,
        plan: &'a Plan,
        cache_budget_bytes: usize,
        monitor: &'a JobMonitor,
    ) -> Self {
        let tile = Tile::new(panel, plan, cache_budget_bytes);
        let lists = RowLists::default();
        Self { panel, plan, monitor, tile, conditioning_snps: None, segments: Vec::new(), lists }
    }

    /// Allocates counts for each subtile of `prefix_count` prefixes of `prefix_snp_count` SNPs.
    pub fn allocate_counts(&self, prefix_snp_count: usize, prefix_count: usize) -> CountsBuffer {
        let list_count =
            self.plan.subgroup_count() * self.plan.count_sample_lists(prefix_snp_count);
        CountsBuffer::new(list_count, prefix_count * self.plan.subtile_count)
    }

    /// Allocates the buffer that [`Self::count_and_visit`] needs for a batch of full prefixes.
    pub fn allocate_scratch(&self) -> CountsBuffer {
        let prefix_count = if self.tile.window_count() > 1 { self.plan.batch_size } else { 1 };
        self.allocate_counts(self.plan.prefix_snp_count, prefix_count)
    }

    /// Sets the tile and the conditioning SNPs, and counts the empty prefix into `empty_prefix`.
    pub fn select_tile<S: Simd>(
        &mut self,
        simd: S,
        tile_start: usize,
        conditioning_snps: &[usize],
        empty_prefix: &mut CountsBuffer,
    ) -> Result<()> {
        self.tile.set_first_lane(tile_start);
        if self.conditioning_snps.as_deref() != Some(conditioning_snps) {
            self.conditioning_snps = Some(conditioning_snps.to_vec());
            let windows =
                (0..self.tile.window_count()).map(|window| self.tile.get_word_range(window));
            self.segments = build_segments(self.panel, conditioning_snps, windows);
        }
        self.count_prefixes(
            simd,
            &[Prefix { snps: [], lane_count: self.plan.count_tile_lanes(tile_start, usize::MAX) }],
            empty_prefix,
            0,
        )
    }

    /// Fills `counts[first_index + prefix_index * subtile_count + subtile_index]`.
    pub fn count_prefixes<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        prefixes: &[Prefix<N>],
        counts: &mut CountsBuffer,
        first_index: usize,
    ) -> Result<()> {
        self.count_into(simd, prefixes, counts, [first_index, 1], |_, _, _| Ok(()))
    }

    /// Calls `visit(prefix, subtile_index, counts)` as each prefix's counts are completed.
    pub fn count_and_visit<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        prefixes: &[Prefix<N>],
        scratch: &mut CountsBuffer,
        visit: impl FnMut(&Prefix<N>, usize, &Counts) -> Result<()>,
    ) -> Result<()> {
        // With one window, all prefixes can reuse one entry, which stays in the L1 cache.
        let stride = usize::from(self.segments.len() > 1);
        self.count_into(simd, prefixes, scratch, [0, stride], visit)
    }

    fn count_into<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        prefixes: &[Prefix<N>],
        counts: &mut CountsBuffer,
        [first_index, stride]: [usize; 2],
        mut visit: impl FnMut(&Prefix<N>, usize, &Counts) -> Result<()>,
    ) -> Result<()> {
        let (plan, lists_per_subgroup) = (self.plan, self.plan.count_sample_lists(N));
        for (window, segments) in self.segments.iter().enumerate() {
            let first_word = self.tile.get_word_range(window).start;
            let matrices = self.tile.load_matrices(simd, window);
            for (index, prefix) in prefixes.iter().enumerate().filter(|(_, p)| p.lane_count > 0) {
                self.monitor.check_cancelled()?;
                let lists = &mut self.lists;
                list_samples(simd, self.panel, plan, prefix.snps, segments, first_word, lists);
                let subtile_count = prefix.lane_count.div_ceil(plan.lanes_per_subtile());
                for (subtile_index, matrix) in matrices.clone().take(subtile_count).enumerate() {
                    let counts = &mut counts
                        [first_index + stride * (index * plan.subtile_count + subtile_index)];
                    sum_lists(simd, segments, lists, lists_per_subgroup, matrix, counts);
                    if window + 1 == self.segments.len() {
                        visit(prefix, subtile_index, counts)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Sums the matrix rows of the lists from [`list_samples`]. Each mask has `lists_per_mask`.
#[inline(never)]
fn sum_lists<S: Simd>(
    simd: S,
    segments: &[Segment],
    lists: &RowLists,
    lists_per_mask: usize,
    matrix: &[CacheLine],
    counts: &mut Counts,
) {
    simd.run(
        #[inline(always)]
        || {
            let mut first_list = 0;
            for Segment { subgroup, masks, weights, accumulates } in segments {
                for code in 0..lists_per_mask {
                    let (head, tail) = counts[subgroup * lists_per_mask + code..].split_at_mut(1);
                    let target = &mut head[0];
                    let get_initial = |count: i32| if *accumulates { count } else { 0 };
                    let Some(weights) = weights else {
                        let list = lists.get(first_list + code);
                        list.sum_columns(simd, matrix, &mut target.slots, *accumulates);
                        target.total = get_initial(target.total) + list.row_count() as i32;
                        continue;
                    };
                    // The trait's sums go in the same list of the next subgroup.
                    let sums = &mut tail[lists_per_mask - 1];
                    let levels = (0..masks.len()).map(|i| first_list + i * lists_per_mask + code);
                    let [row_count, weight_sum] = weights.sum_columns(
                        simd,
                        lists,
                        levels,
                        matrix,
                        [&mut target.slots, &mut sums.slots],
                        *accumulates,
                    );
                    target.total = get_initial(target.total) + row_count;
                    sums.total = get_initial(sums.total).wrapping_add(weight_sum);
                }
                first_list += masks.len() * lists_per_mask;
            }
        },
    )
}

/// Builds each mask's sample lists, in the order of [`Counts`].
#[inline(never)]
fn list_samples<S: Simd, const N: usize>(
    simd: S,
    panel: &Panel,
    plan: &Plan,
    snps: [usize; N],
    segments: &[Segment],
    first_word: usize,
    lists: &mut RowLists,
) {
    lists.clear();
    simd.run(
        #[inline(always)]
        || {
            let mut buffers = [[0; MAX_ROWS / 64]; 2];
            for &Mask { first_word: start, bits: ref mask } in
                segments.iter().flat_map(|segment| &segment.masks)
            {
                let word_offset = start - first_word;
                let [a_mask, ab_mask] = &mut buffers;
                let Some((&a, b)) = snps.split_first() else {
                    lists.push(simd, word_offset, mask);
                    continue;
                };
                for code in 1..=plan.count_sample_lists(1) {
                    let a_mask = select_samples(panel, a, code, start, mask, a_mask);
                    let &[b] = b else {
                        lists.push(simd, word_offset, a_mask);
                        continue;
                    };
                    for code in 1..=plan.count_sample_lists(1) {
                        lists.push(
                            simd,
                            word_offset,
                            select_samples(panel, b, code, start, a_mask, ab_mask),
                        );
                    }
                }
            }
        },
    )
}

/// Returns the samples of `mask`, which begins at word `start`, that have `code` at `snp`.
#[inline(always)]
fn select_samples<'a>(
    panel: &Panel,
    snp: usize,
    code: usize,
    start: usize,
    mask: &[u64],
    output: &'a mut [u64],
) -> &'a [u64] {
    if code == 3 && !panel.snp_has_missing[snp] {
        return &[];
    }
    let [ones, twos] = panel.genotypes.planes(snp);
    let (output, ones, twos) = (&mut output[..mask.len()], &ones[start..], &twos[start..]);
    for (((output, mask), &one_word), &two_word) in output.iter_mut().zip(mask).zip(ones).zip(twos)
    {
        *output = mask & compute_code_mask(code, one_word, two_word);
    }
    output
}
