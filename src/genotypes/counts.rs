//! Genotype counts of single SNPs.

use super::{Genotypes, SampleSet, compute_code_mask};

/// The maximum number of words, of 64 samples each, that an estimate reads from a plane.
const MAX_SAMPLED_WORDS: usize = 16;

impl Genotypes {
    /// Returns the numbers of `samples` whose call at `snp` is 0, 1, 2 and missing.
    pub fn count_genotypes(&self, snp: usize, samples: &SampleSet) -> [u32; 4] {
        let [ones, twos] = self.planes(snp);
        let mut counts = [0; 4];
        for &(word_index, sample_mask) in samples.word_masks() {
            for (code, count) in counts.iter_mut().enumerate().skip(1) {
                let code_mask = compute_code_mask(code, ones[word_index], twos[word_index]);
                *count += (code_mask & sample_mask).count_ones();
            }
        }
        counts[0] = samples.len() as u32 - counts.iter().sum::<u32>();
        counts
    }

    /// Returns the count of the most frequent genotype in up to [`MAX_SAMPLED_WORDS`] evenly spaced
    /// words.
    pub(crate) fn estimate_major_genotype_count(&self, snp: usize) -> u32 {
        let [ones, twos] = self.planes(snp);
        let step = self.word_count().div_ceil(MAX_SAMPLED_WORDS).max(1);
        let count_code = |code| {
            let word_indices = (0..self.word_count()).step_by(step);
            word_indices.map(|i| compute_code_mask(code, ones[i], twos[i]).count_ones()).sum()
        };
        (0..3).map(count_code).max().unwrap_or(0)
    }
}
