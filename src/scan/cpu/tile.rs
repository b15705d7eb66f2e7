//! A tile's genotypes, transposed to sample-major order so that counting is summing rows.

use std::ops::Range;

use super::panel::Panel;
use crate::scan::plan::Plan;
use crate::scores::count_genotype_rows;
use crate::simd::{CacheLine, LINE_LANES, MAX_ROWS, SLOTS, Simd, transpose};

/// Samples are counted one window at a time, so that their rows stay in the L2 cache.
const MAX_WINDOW_WORDS: usize = MAX_ROWS / 64;

/// Lane `i` of a subtile is element `i % 16` of a sample's cache line. Its slots are the bits from
/// `i / 16 * slots_per_lane`, and slot `j` is set if the sample is in row [`get_slot_row`]`(j)`.
pub(crate) struct Tile<'a> {
    panel: &'a Panel,
    plan: &'a Plan,
    first_lane: usize,
    words_per_window: usize,
    /// A matrix for each subtile of each cached window.
    rows: Vec<CacheLine>,
    /// The first lane and the window of each cached entry in `rows`.
    cache_keys: Vec<Option<(usize, usize)>>,
    /// The two bit planes of each lane SNP for 16 lanes, with one line for each 32 samples.
    columns: Vec<[[CacheLine; 2]; 2]>,
}

/// Row 0 is the largest and comes last, so that without missing calls it needs no slot.
#[inline(always)]
pub(crate) fn get_slot_row(slot: usize, row_count: usize) -> usize {
    (slot + 1) % row_count
}

impl<'a> Tile<'a> {
    /// If caching all windows needs more than `cache_budget_bytes`, the tile caches only one, and
    /// rebuilds it for each batch of prefixes.
    pub fn new(panel: &'a Panel, plan: &'a Plan, cache_budget_bytes: usize) -> Self {
        let (window_count, words_per_window) = compute_window_layout(panel);
        let entry_count = if Self::compute_extra_bytes(plan, panel, cache_budget_bytes) > 0 {
            window_count
        } else {
            1
        };
        Self {
            panel,
            plan,
            first_lane: 0,
            words_per_window,
            rows: vec![
                CacheLine::default();
                entry_count * plan.subtile_count * (64 * words_per_window + 1)
            ],
            cache_keys: vec![None; entry_count],
            columns: vec![Default::default(); 2 * words_per_window],
        }
    }

    fn compute_matrix_bytes(plan: &Plan, word_count: usize) -> usize {
        plan.subtile_count * 64 * word_count * size_of::<CacheLine>()
    }

    /// Returns the extra memory to cache all windows, or 0 if it exceeds `cache_budget_bytes`.
    pub fn compute_extra_bytes(plan: &Plan, panel: &Panel, cache_budget_bytes: usize) -> usize {
        let bytes = Self::compute_matrix_bytes(
            plan,
            panel.genotypes.word_count() - compute_window_layout(panel).1,
        );
        if bytes <= cache_budget_bytes { bytes } else { 0 }
    }

    pub fn compute_min_bytes(plan: &Plan) -> usize {
        Self::compute_matrix_bytes(plan, MAX_WINDOW_WORDS)
    }

    pub fn set_first_lane(&mut self, first_lane: usize) {
        self.first_lane = first_lane;
    }

    pub fn window_count(&self) -> usize {
        self.panel.genotypes.word_count().div_ceil(self.words_per_window)
    }

    /// Returns the words of the panel that `window` covers.
    pub fn get_word_range(&self, window: usize) -> Range<usize> {
        let start = window * self.words_per_window;
        start..self.panel.genotypes.word_count().min(start + self.words_per_window)
    }

    /// Returns each subtile's matrix in the layout of [`crate::simd::RowLists`], building it
    /// unless it is cached.
    pub fn load_matrices<S: Simd>(
        &mut self,
        simd: S,
        window: usize,
    ) -> std::slice::Chunks<'_, CacheLine> {
        let (plan, words) = (self.plan, self.get_word_range(window));
        let entry_index = window % self.cache_keys.len();
        let line_count = 64 * self.words_per_window + 1;
        let rows = &mut self.rows[entry_index * plan.subtile_count * line_count..]
            [..plan.subtile_count * line_count];
        if self.cache_keys[entry_index].replace((self.first_lane, window))
            != Some((self.first_lane, window))
        {
            let end = self.first_lane + plan.count_tile_lanes(self.first_lane, usize::MAX);
            let subtile_starts = (self.first_lane..end).step_by(plan.lanes_per_subtile());
            for (subtile_start, matrix) in subtile_starts.zip(rows.chunks_mut(line_count)) {
                let blocks = &mut matrix[1..].as_chunks_mut().0[..2 * words.len()];
                let lanes = subtile_start..end.min(subtile_start + plan.lanes_per_subtile());
                for (line, line_start) in lanes.clone().step_by(LINE_LANES).enumerate() {
                    let lanes = line_start..lanes.end.min(line_start + LINE_LANES);
                    gather_columns(self.panel, plan, lanes, &words, &mut self.columns);
                    simd.run(
                        #[inline(always)]
                        || {
                            fill_slots(
                                simd,
                                plan,
                                &self.columns,
                                line * plan.slots_per_lane(),
                                blocks,
                            )
                        },
                    );
                }
                simd.run(
                    #[inline(always)]
                    || transpose_blocks(simd, blocks),
                );
            }
        }
        rows.chunks(line_count)
    }
}

/// Returns the number of windows, and the number of words in each.
fn compute_window_layout(panel: &Panel) -> (usize, usize) {
    let word_count = panel.genotypes.word_count();
    let window_count = word_count.div_ceil(MAX_WINDOW_WORDS);
    (window_count, word_count.div_ceil(window_count))
}

fn gather_columns(
    panel: &Panel,
    plan: &Plan,
    lanes: Range<usize>,
    words: &Range<usize>,
    columns: &mut [[[CacheLine; 2]; 2]],
) {
    for (lane, snps) in lanes.map(|lane| plan.get_lane_snps(lane)).enumerate().take(LINE_LANES) {
        for (snp_index, &snp) in snps.iter().enumerate().take(plan.lane_snp_count) {
            let [ones, twos] = panel.genotypes.planes(snp).map(|plane| &plane[words.clone()]);
            for (([low, high], &one_word), &two_word) in
                columns.as_chunks_mut().0.iter_mut().zip(ones).zip(twos)
            {
                for (plane, word) in [one_word, two_word].into_iter().enumerate() {
                    low[snp_index][plane].0[lane] = word as u32;
                    high[snp_index][plane].0[lane] = (word >> 32) as u32;
                }
            }
        }
    }
}

/// Writes each slot's sample mask, for each block of 32 samples.
#[inline(always)]
fn fill_slots<S: Simd>(
    s: S,
    plan: &Plan,
    columns: &[[[CacheLine; 2]; 2]],
    first_slot: usize,
    blocks: &mut [[CacheLine; SLOTS]],
) {
    for slot in 0..plan.slots_per_lane() {
        let row = get_slot_row(slot, count_genotype_rows(plan.lane_snp_count));
        let codes = if plan.lane_snp_count == 1 { &[row][..] } else { &[row / 3, row % 3] };
        for (block, columns) in blocks.iter_mut().zip(columns) {
            for line_part in 0..S::PARTS_PER_LINE {
                let mut samples = s.splat_bits(!0);
                for (planes, code) in columns.iter().zip(codes) {
                    for (bit, plane) in planes.iter().enumerate() {
                        let flip = s.splat_bits(((code >> bit & 1) as u32).wrapping_sub(1));
                        samples = s.and(samples, s.xor(plane.get(line_part), flip));
                    }
                }
                block[first_slot + slot].set(line_part, samples);
            }
        }
    }
}

#[inline(always)]
fn transpose_blocks<S: Simd>(simd: S, blocks: &mut [[CacheLine; SLOTS]]) {
    for block in blocks {
        for line_part in 0..S::PARTS_PER_LINE {
            let mut vectors = [simd.splat_bits(0); SLOTS];
            for (vector, line) in vectors.iter_mut().zip(&*block) {
                *vector = line.get(line_part);
            }
            transpose(simd, &mut vectors);
            for (vector, line) in vectors.into_iter().zip(&mut *block) {
                line.set(line_part, vector);
            }
        }
    }
}
