//! Partitions each window's samples into the masks that make up each subgroup's counts.

use std::ops::Range;

use super::panel::Panel;
use crate::genotypes::{compute_code_mask, compute_range_mask, compute_word_range};
use crate::scan::phenotype::sorted_trait::SortedTrait;
use crate::scores::count_genotype_rows;
use crate::simd::{LinearWeights, MAX_LEVEL_SUM};

/// With more consecutive empty levels than this, starting a new segment is cheaper.
const MAX_EMPTY_LEVELS: i32 = 8;

/// A set of samples, as bits of consecutive words of the panel.
#[derive(Clone)]
pub(crate) struct Mask {
    pub first_word: usize,
    pub bits: Vec<u64>,
}

/// The samples of one subgroup in one window that are summed in one kernel call.
pub(crate) struct Segment {
    pub subgroup: usize,
    /// One mask or, with `weights`, one for each level in descending order.
    pub masks: Vec<Mask>,
    /// The weights of a quantitative trait, whose sums go in the next subgroup.
    pub weights: Option<LinearWeights>,
    /// Whether an earlier segment, of any window, has the same subgroup.
    pub accumulates: bool,
}

/// Returns the segments of each of `windows`, which are ranges of words.
pub(crate) fn build_segments(
    panel: &Panel,
    conditioning_snps: &[usize],
    windows: impl Iterator<Item = Range<usize>>,
) -> Vec<Vec<Segment>> {
    let conditioning_row_count = count_genotype_rows(conditioning_snps.len());
    let mut has_segment = vec![false; panel.groups.len() * conditioning_row_count];
    let build_window_segments = |window: Range<usize>| {
        let mut segments = Vec::new();
        for (group, samples) in panel.groups.iter().enumerate() {
            let samples = intersect_ranges(samples, &(64 * window.start..64 * window.end));
            if samples.is_empty() {
                continue;
            }
            let group_masks = match &panel.sorted_trait {
                None => vec![(None, vec![build_range_mask(&samples)])],
                Some(sorted_trait) => build_weighted_masks(sorted_trait, &samples),
            };
            for row in 0..conditioning_row_count {
                let subgroup = 2 * (group / 2 * conditioning_row_count + row) + group % 2;
                for (weights, masks) in &group_masks {
                    let masks = masks
                        .iter()
                        .map(|mask| restrict_to_row(panel, conditioning_snps, row, mask))
                        .collect();
                    let accumulates = std::mem::replace(&mut has_segment[subgroup], true);
                    segments.push(Segment { subgroup, masks, weights: *weights, accumulates });
                }
            }
        }
        segments
    };
    windows.map(build_window_segments).collect()
}

fn intersect_ranges(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

fn build_range_mask(samples: &Range<usize>) -> Mask {
    let bits = compute_word_range(samples).map(|word| compute_range_mask(samples, word)).collect();
    Mask { first_word: samples.start / 64, bits }
}

/// Returns the samples of `mask` that are in `row` of the conditioning SNPs' table.
fn restrict_to_row(panel: &Panel, conditioning_snps: &[usize], row: usize, mask: &Mask) -> Mask {
    let mut mask = mask.clone();
    for (axis, &snp) in conditioning_snps.iter().rev().enumerate() {
        let [ones, twos] = panel.genotypes.planes(snp);
        for (bits, word) in mask.bits.iter_mut().zip(mask.first_word..) {
            *bits &= compute_code_mask(row / count_genotype_rows(axis) % 3, ones[word], twos[word]);
        }
    }
    mask
}

/// Consecutive coarse levels that one [`LinearWeights`] sums.
struct LevelRun {
    min_level: i32,
    /// The sum, over its samples, of the level counted from 1 at `min_level`.
    level_sum: usize,
    /// In ascending order of level.
    masks: Vec<Mask>,
}

/// Returns the weights and level masks whose weighted sums add up to the quantised trait of
/// `samples`: one entry for each run of coarse levels, and one for the fine digit.
fn build_weighted_masks(
    sorted_trait: &SortedTrait,
    samples: &Range<usize>,
) -> Vec<(Option<LinearWeights>, Vec<Mask>)> {
    let SortedTrait { coarse_levels, fine_masks, .. } = sorted_trait;
    let radix = fine_masks.len() as i32 + 1;
    let first_index = coarse_levels.partition_point(|(_, range)| range.end <= samples.start);
    let levels = coarse_levels[first_index..]
        .iter()
        .map(|(level, range)| (*level, intersect_ranges(range, samples)));
    let mut runs: Vec<LevelRun> = Vec::new();
    for (level, level_samples) in levels.take_while(|(_, range)| !range.is_empty()) {
        let compute_level_sum = |run: &LevelRun| {
            run.level_sum + (level - run.min_level + 1) as usize * level_samples.len()
        };
        let can_extend = |run: &LevelRun| {
            level - run.min_level - run.masks.len() as i32 <= MAX_EMPTY_LEVELS
                && compute_level_sum(run) <= MAX_LEVEL_SUM
        };
        if !runs.last().is_some_and(can_extend) {
            runs.push(LevelRun { min_level: level, level_sum: 0, masks: Vec::new() });
        }
        let run = runs.last_mut().expect("`runs` is not empty");
        let empty_mask = build_range_mask(&(samples.start..samples.start));
        run.masks.resize((level - run.min_level) as usize, empty_mask);
        run.masks.push(build_range_mask(&level_samples));
        run.level_sum = compute_level_sum(run);
    }
    let coarse_entries = runs.into_iter().map(|run| {
        (LinearWeights { stride: radix, base: Some((run.min_level - 1) * radix) }, run.masks)
    });
    let build_digit_mask = |digit_words: &Vec<u64>| {
        let mut mask = build_range_mask(samples);
        for (bits, digit_bits) in mask.bits.iter_mut().zip(&digit_words[mask.first_word..]) {
            *bits &= digit_bits;
        }
        mask
    };
    let fine_entry = (
        LinearWeights { stride: 1, base: None },
        fine_masks.iter().map(build_digit_mask).collect(),
    );
    let entries = coarse_entries.chain((radix > 1).then_some(fine_entry));
    entries.map(|(weights, masks)| (Some(weights), masks.into_iter().rev().collect())).collect()
}
