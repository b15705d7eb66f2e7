//! Compares all pairs of samples on a few SNPs, and the most similar pairs on all SNPs.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::{cast_slice, pod_read_unaligned};

use super::RelationshipPanel;
use super::signs::multiply_words;
use crate::genotypes::iter_set_bits;
use crate::runtime::threads::run_workers;
use crate::simd::{Simd, SimdJob};
use crate::{JobMonitor, Result};

/// The largest number of SNPs in [`PairSearch::screening_panel`].
pub const MAX_SCREENING_SNPS: usize = 64 * SCREENING_WORDS;
const SCREENING_WORDS: usize = 4;
/// The number of samples that one task compares with all samples before them.
const TILE_SIZE: usize = 128;

/// Two samples and their relationship.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RelatedPair {
    /// The samples' indices, in ascending order.
    pub samples: [u32; 2],
    /// Their relationship in [`PairSearch::panel`].
    pub relationship: f32,
}

/// A search for the pairs that reach a threshold in each of two panels of the same samples.
pub struct PairSearch<'a> {
    /// A panel of at most [`MAX_SCREENING_SNPS`] SNPs.
    pub screening_panel: &'a RelationshipPanel,
    /// `panel` is read for the pairs whose relationship in `screening_panel` exceeds this.
    pub screening_threshold: f32,
    /// The panel of all SNPs.
    pub panel: &'a RelationshipPanel,
    /// The smallest relationship in `panel` that is reported.
    pub threshold: f32,
    /// The search stops if it finds more pairs than this.
    pub max_pair_count: usize,
}

impl PairSearch<'_> {
    /// Returns the pairs in ascending order, or `None` if there are more than `max_pair_count`.
    ///
    /// # Panics
    ///
    /// If the panels differ in their sample counts, or `screening_panel` has too many SNPs.
    pub fn run(
        &self,
        thread_count: usize,
        monitor: &JobMonitor,
    ) -> Result<Option<Vec<RelatedPair>>> {
        let sample_count = self.panel.sample_count();
        assert_eq!(self.screening_panel.sample_count(), sample_count);
        assert!(self.screening_panel.word_count <= SCREENING_WORDS);
        let all_pairs = Mutex::new(Vec::new());
        let pair_count = AtomicUsize::new(0);
        // The longest tasks come first, which balances the threads.
        let tile_starts = (0..sample_count).step_by(TILE_SIZE).rev();
        monitor.add_total_work(tile_starts.clone().map(|start| start as u64).sum());
        run_workers(thread_count, tile_starts, |tile_starts| {
            for start in tile_starts {
                let job = TileJob { search: self, start, pair_count: &pair_count, monitor };
                let pairs = self.panel.backend.run(job)?;
                all_pairs.lock().expect("no thread panics while holding the lock").extend(pairs);
                monitor.add_completed_work(start as u64);
            }
            Ok(())
        })?;
        if pair_count.into_inner() > self.max_pair_count {
            return Ok(None);
        }
        let mut pairs = all_pairs.into_inner().expect("no thread panics while holding the lock");
        pairs.sort_unstable_by_key(|pair: &RelatedPair| pair.samples);
        Ok(Some(pairs))
    }
}

/// Consecutive samples of a screening panel, with the sample as the fastest index, so that loops
/// over them are vectorised. Samples past the end are zero.
struct Tile {
    words: [[[u64; TILE_SIZE]; 2]; SCREENING_WORDS],
    coordinates: Vec<[f32; TILE_SIZE]>,
    inverse_norms: [f32; TILE_SIZE],
}

impl Tile {
    fn new(panel: &RelationshipPanel, start: usize) -> Self {
        let mut tile = Self {
            words: [[[0; TILE_SIZE]; 2]; SCREENING_WORDS],
            coordinates: vec![[0.0; TILE_SIZE]; panel.rank],
            inverse_norms: [0.0; TILE_SIZE],
        };
        for (j, sample) in (start..panel.sample_count()).take(TILE_SIZE).enumerate() {
            for (target, signs) in tile.words.iter_mut().zip(get_screening_words(panel, sample)) {
                [target[0][j], target[1][j]] = signs;
            }
            for (target, &value) in tile.coordinates.iter_mut().zip(panel.get_coordinates(sample)) {
                target[j] = value;
            }
            tile.inverse_norms[j] = panel.inverse_norms[sample];
        }
        tile
    }

    #[inline(always)]
    fn compute_relationships(&self, panel: &RelationshipPanel, sample: usize) -> [f32; TILE_SIZE] {
        let words = get_screening_words(panel, sample);
        let mut values = [0.0; TILE_SIZE];
        for (j, value) in values.iter_mut().enumerate() {
            let mut product = 0;
            for (&signs, [positive, negative]) in words.iter().zip(&self.words) {
                product += multiply_words(signs, [positive[j], negative[j]]);
            }
            *value = product as i32 as f32;
        }
        for (coordinate, others) in panel.get_coordinates(sample).iter().zip(&self.coordinates) {
            for (value, other) in values.iter_mut().zip(others) {
                *value -= coordinate * other;
            }
        }
        let inverse_norm = panel.inverse_norms[sample];
        for (value, other) in values.iter_mut().zip(&self.inverse_norms) {
            *value *= inverse_norm * other;
        }
        values
    }
}

#[inline(always)]
fn get_screening_words(panel: &RelationshipPanel, sample: usize) -> [[u64; 2]; SCREENING_WORDS] {
    let (positive, negative) = panel.get_planes(sample).split_at(panel.word_count);
    let mut words = [[0; 2]; SCREENING_WORDS];
    for (word, (&positive, &negative)) in words.iter_mut().zip(positive.iter().zip(negative)) {
        *word = [positive, negative];
    }
    words
}

/// Finds the pairs whose second sample is in the tile that begins at `start`.
struct TileJob<'a> {
    search: &'a PairSearch<'a>,
    start: usize,
    /// The number of pairs that all tasks have found.
    pair_count: &'a AtomicUsize,
    monitor: &'a JobMonitor,
}

impl SimdJob for TileJob<'_> {
    type Output = Result<Vec<RelatedPair>>;

    fn run<S: Simd>(self, simd: S) -> Self::Output {
        simd.run(
            #[inline(always)]
            || self.find_pairs(simd),
        )
    }
}

impl TileJob<'_> {
    #[inline(always)]
    fn find_pairs<S: Simd>(&self, simd: S) -> Result<Vec<RelatedPair>> {
        let &PairSearch { screening_panel, screening_threshold, panel, threshold, max_pair_count } =
            self.search;
        let tile = Tile::new(screening_panel, self.start);
        let end = panel.sample_count().min(self.start + TILE_SIZE);
        let mut pairs = Vec::new();
        for first in 0..end {
            self.monitor.check_cancelled()?;
            if self.pair_count.load(Relaxed) > max_pair_count {
                break;
            }
            let values = tile.compute_relationships(screening_panel, first);
            for (chunk_index, chunk) in values.chunks_exact(S::LANES).enumerate() {
                let vector = pod_read_unaligned(cast_slice(chunk));
                let mask = simd.less_than_mask(simd.splat(screening_threshold), vector);
                for bit_index in iter_set_bits(mask) {
                    let second = self.start + chunk_index * S::LANES + bit_index;
                    if second <= first || second >= end {
                        continue;
                    }
                    let relationship = panel.compute_relationship(first, second);
                    if relationship >= threshold {
                        let samples = [first as u32, second as u32];
                        pairs.push(RelatedPair { samples, relationship });
                        self.pair_count.fetch_add(1, Relaxed);
                    }
                }
            }
        }
        Ok(pairs)
    }
}
