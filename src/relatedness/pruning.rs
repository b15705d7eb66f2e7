//! Selects the SNPs that are informative about relationships.

use super::signs::{multiply_planes, split_signs};
use crate::genotypes::{SampleSet, compute_range_mask};
use crate::simd::{Backend, Simd, SimdJob};
use crate::{Genotypes, JobMonitor, Result};

const MIN_MAF: f64 = 0.05;
const MIN_CALL_RATE: f64 = 0.5;
const MAX_R_SQUARED: f64 = 0.5;
/// The number of selected SNPs with which the next one is compared.
const WINDOW_SIZE: usize = 8;

/// Selects the SNPs that are common, mostly called, and not in strong LD with the preceding ones.
///
/// Returns each one's index, and its counts of the calls 0, 1, 2 and missing.
pub fn prune_snps(
    genotypes: &Genotypes,
    backend: Backend,
    monitor: &JobMonitor,
) -> Result<Vec<(usize, [u32; 4])>> {
    backend.run(PruningJob { genotypes, monitor })
}

struct PruningJob<'a> {
    genotypes: &'a Genotypes,
    monitor: &'a JobMonitor,
}

impl SimdJob for PruningJob<'_> {
    type Output = Result<Vec<(usize, [u32; 4])>>;

    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { genotypes, monitor } = self;
        let sample_count = genotypes.sample_count();
        let all_samples = SampleSet::new(0..sample_count, sample_count)?;
        let mut selection = Vec::new();
        let mut window: Vec<SnpSigns> = Vec::new();
        for snp in 0..genotypes.snp_count() {
            monitor.check_cancelled()?;
            let counts = genotypes.count_genotypes(snp, &all_samples);
            if !is_informative(counts) {
                continue;
            }
            let signs = SnpSigns::new(genotypes, snp, counts);
            let is_redundant = simd.run(
                #[inline(always)]
                || signs.is_in_strong_ld(&window),
            );
            if !is_redundant {
                if window.len() == WINDOW_SIZE {
                    window.remove(0);
                }
                window.push(signs);
                selection.push((snp, counts));
            }
        }
        Ok(selection)
    }
}

fn is_informative(counts: [u32; 4]) -> bool {
    let [zeros, ones, twos, missing] = counts.map(f64::from);
    let called = zeros + ones + twos;
    let minor_allele_count = ones + 2.0 * zeros.min(twos);
    // A SNP at which every sample is heterozygous has a high MAF, but no variance.
    ones < called
        && called >= MIN_CALL_RATE * (called + missing)
        && minor_allele_count >= 2.0 * MIN_MAF * called
}

struct SnpSigns {
    planes: Vec<u64>,
    /// The sum of the signs, divided by the square root of the sample count.
    scaled_sum: f64,
    centred_sum_of_squares: f64,
}

impl SnpSigns {
    fn new(genotypes: &Genotypes, snp: usize, counts: [u32; 4]) -> Self {
        let (samples, word_count) = (0..genotypes.sample_count(), genotypes.word_count());
        let [ones, twos] = genotypes.planes(snp);
        let mut planes = vec![0; 2 * word_count];
        for i in 0..word_count {
            let [positive, negative] = split_signs(ones[i], twos[i]);
            planes[i] = positive;
            planes[word_count + i] = negative & compute_range_mask(&samples, i);
        }
        let [zeros, _, twos, _] = counts.map(f64::from);
        let scaled_sum = (twos - zeros) / (samples.len() as f64).sqrt();
        Self { planes, scaled_sum, centred_sum_of_squares: zeros + twos - scaled_sum * scaled_sum }
    }

    #[inline(always)]
    fn is_in_strong_ld(&self, others: &[Self]) -> bool {
        for other in others {
            let product = multiply_planes(&self.planes, &other.planes) as f64;
            let covariance = product - self.scaled_sum * other.scaled_sum;
            let variances = self.centred_sum_of_squares * other.centred_sum_of_squares;
            if covariance * covariance > MAX_R_SQUARED * variances {
                return true;
            }
        }
        false
    }
}
