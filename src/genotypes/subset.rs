//! Subsets of samples and SNPs.

use super::{Genotypes, iter_set_bits};
use crate::error::InputError;
use crate::simd::{Backend, Simd, SimdJob};
use crate::{JobMonitor, Result};

/// A set of sample indices, as a sparse bit mask over a genotype plane.
#[derive(Clone, Debug, Default)]
pub struct SampleSet {
    /// The index and the mask of each word that has a member.
    word_masks: Vec<(usize, u64)>,
    len: usize,
}

impl SampleSet {
    /// Fails unless `sample_indices` are strictly ascending and below `sample_count`.
    pub fn new(
        sample_indices: impl IntoIterator<Item = usize>,
        sample_count: usize,
    ) -> Result<Self> {
        let mut samples = Self::default();
        let mut min_index = 0;
        for sample_index in sample_indices {
            if !(min_index..sample_count).contains(&sample_index) {
                return Err(InputError::InvalidSampleIndex { sample_index, sample_count }.into());
            }
            samples.push(sample_index);
            min_index = sample_index + 1;
        }
        Ok(samples)
    }

    /// Adds `sample`, which must be above every member.
    pub(crate) fn push(&mut self, sample: usize) {
        match self.word_masks.last_mut() {
            Some((word_index, mask)) if *word_index == sample / 64 => *mask |= 1 << (sample % 64),
            _ => self.word_masks.push((sample / 64, 1 << (sample % 64))),
        }
        self.len += 1;
    }

    /// The number of samples in the set.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the set has no samples.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = usize> {
        self.word_masks.iter().flat_map(|&(word_index, mask)| {
            iter_set_bits(mask).map(move |bit_index| 64 * word_index + bit_index)
        })
    }

    pub(super) fn word_masks(&self) -> &[(usize, u64)] {
        &self.word_masks
    }

    /// Packs the bits of these samples from a SNP's two `source` planes into the two halves of
    /// `target`.
    #[inline(always)]
    pub(crate) fn extract_planes<S: Simd>(&self, simd: S, source: [&[u64]; 2], target: &mut [u64]) {
        let (ones, twos) = target.split_at_mut(target.len() / 2);
        gather_samples(simd, source, std::slice::from_ref(self), [ones, twos]);
    }
}

/// Concatenates the bits of all `groups`, without padding, from each `source` plane into its
/// `target` plane.
#[inline(always)]
pub(crate) fn gather_samples<S: Simd>(
    simd: S,
    source: [&[u64]; 2],
    groups: &[SampleSet],
    target: [&mut [u64]; 2],
) {
    let mut target_index = 0;
    // The low `shift` bits of each plane's partial word are not yet written to `target`.
    let mut shift = 0;
    let mut partial_words = [0; 2];
    for group in groups {
        for &(word_index, mask) in &group.word_masks {
            let end = shift + mask.count_ones();
            for plane_index in 0..2 {
                let bits = simd.extract_bits(source[plane_index][word_index], mask);
                partial_words[plane_index] |= bits << shift;
                if end >= 64 {
                    target[plane_index][target_index] = partial_words[plane_index];
                    // Two shifts, because a single shift by 64 would overflow.
                    partial_words[plane_index] = bits >> 1 >> (63 - shift);
                }
            }
            target_index += end as usize / 64;
            shift = end % 64;
        }
    }
    for (plane, partial_word) in target.into_iter().zip(partial_words) {
        if let Some(last_word) = plane.get_mut(target_index) {
            *last_word = partial_word;
        }
    }
}

impl Genotypes {
    /// Copies the calls of `samples` at the SNP indices `snps`, in the order of `snps`.
    pub fn select(
        &self,
        samples: &SampleSet,
        snps: &[usize],
        backend: Backend,
        monitor: &JobMonitor,
    ) -> Result<Self> {
        self.check_snp_indices(snps)?;
        backend.run(SelectJob { source: self, samples, snps, monitor })
    }
}

struct SelectJob<'a> {
    source: &'a Genotypes,
    samples: &'a SampleSet,
    snps: &'a [usize],
    monitor: &'a JobMonitor,
}

impl SimdJob for SelectJob<'_> {
    type Output = Result<Genotypes>;

    fn run<S: Simd>(self, simd: S) -> Result<Genotypes> {
        let mut subset = Genotypes::zeros(self.samples.len(), self.snps.len())?;
        let word_count = subset.word_count().max(1);
        for (planes, &snp) in subset.planes.chunks_exact_mut(2 * word_count).zip(self.snps) {
            self.monitor.check_cancelled()?;
            simd.run(
                #[inline(always)]
                || self.samples.extract_planes(simd, self.source.planes(snp), planes),
            );
        }
        Ok(subset)
    }
}
