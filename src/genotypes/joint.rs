//! Joint genotypes of several SNPs: contingency-table rows and pairwise correlation.

use std::ops::Range;

use super::{Genotypes, compute_code_mask, compute_word_range, unpack_word};

impl Genotypes {
    /// Returns the mask of the samples in one word that have a missing call at any of `snps`.
    #[inline(always)]
    pub(crate) fn compute_missing_mask(&self, snps: &[usize], word_index: usize) -> u64 {
        snps.iter().map(|&snp| self.planes(snp)).fold(0, |mask, [ones, twos]| {
            mask | compute_code_mask(3, ones[word_index], twos[word_index])
        })
    }

    /// Calls `visit(sample, row_index)` for each of `samples`.
    ///
    /// `row_index` is the sample's row in the 3^k-row contingency table of `snps`, in which the
    /// last SNP varies fastest. It is `None` if any of the calls is missing.
    #[inline(always)]
    pub(crate) fn for_each_row(
        &self,
        snps: &[usize],
        samples: Range<usize>,
        mut visit: impl FnMut(usize, Option<usize>),
    ) {
        for word_index in compute_word_range(&samples) {
            let mut row_indices = [0u16; 64];
            let missing_mask = self.compute_missing_mask(snps, word_index);
            for &snp in snps {
                let [ones, twos] = self.planes(snp).map(|plane| plane[word_index]);
                for (row_index, call) in row_indices.iter_mut().zip(unpack_word(ones, twos)) {
                    *row_index = 3 * *row_index + (call & 3) as u16;
                }
            }
            for sample in samples.start.max(64 * word_index)..samples.end.min(64 * word_index + 64)
            {
                let bit_index = sample % 64;
                let is_called = missing_mask >> bit_index & 1 == 0;
                visit(sample, is_called.then_some(row_indices[bit_index].into()));
            }
        }
    }

    /// Returns the Pearson correlation of SNPs `a` and `b` over the samples in `sample_mask` that
    /// are called at both, and the number of those samples. It is 0 if either SNP is constant
    /// there.
    #[inline(always)]
    pub(crate) fn compute_correlation(
        &self,
        [a, b]: [usize; 2],
        sample_mask: &[u64],
    ) -> (f64, usize) {
        let ([a_ones, a_twos], [b_ones, b_twos]) = (self.planes(a), self.planes(b));
        let mut n = 0;
        let mut plane_counts = [0; 4];
        // The numbers of samples in which the product of the two calls is 1, 2 and 4.
        let mut product_counts = [0; 3];
        for (i, mask) in sample_mask.iter().enumerate() {
            let words = [a_ones[i], a_twos[i], b_ones[i], b_twos[i]];
            let called_mask = mask & !(words[0] & words[1]) & !(words[2] & words[3]);
            let popcount = |bits: u64| i64::from((bits & called_mask).count_ones());
            n += popcount(u64::MAX);
            plane_counts.iter_mut().zip(words).for_each(|(count, word)| *count += popcount(word));
            product_counts[0] += popcount(words[0] & words[2]);
            product_counts[1] += popcount(words[0] & words[3] | words[1] & words[2]);
            product_counts[2] += popcount(words[1] & words[3]);
        }
        let sums = [plane_counts[0] + 2 * plane_counts[1], plane_counts[2] + 2 * plane_counts[3]];
        let product_sum = product_counts[0] + 2 * product_counts[1] + 4 * product_counts[2];
        // The variances and the covariance are multiplied by n², which makes them integers.
        let compute_variance =
            |i: usize| n * (sums[i] + 2 * plane_counts[2 * i + 1]) - sums[i].pow(2);
        let covariance = n * product_sum - sums[0] * sums[1];
        let scale = (compute_variance(0) as f64 * compute_variance(1) as f64).sqrt().max(1.0);
        ((covariance as f64 / scale).clamp(-1.0, 1.0), n as usize)
    }
}
