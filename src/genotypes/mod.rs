//! The genotype matrix, packed at two bits per call.

mod bits;
mod builder;
mod counts;
mod dosage;
mod hardy_weinberg;
mod joint;
mod subset;
mod sums;

pub(crate) use bits::{
    compute_code_mask, compute_range_mask, compute_word_range, get_code, iter_set_bits, unpack_word,
};
pub use builder::{SampleMajorBuilder, SnpMajorBuilder};
pub use dosage::{DOSAGE_UNIT, MISSING_DOSAGE, encode_dosage};
pub use hardy_weinberg::compute_hardy_weinberg_p;
pub use subset::SampleSet;
pub(crate) use subset::gather_samples;
pub use sums::GenotypeSums;

use crate::error::InputError;
use crate::{JobMonitor, Result};

/// The call of a sample that was not genotyped. The other calls are 0, 1 and 2.
pub const MISSING: i8 = -1;

/// Hard calls in SNP-major order.
///
/// Each SNP has two bit planes, with one bit per sample: `ones` is set for a call of 1, and `twos`
/// for a call of 2. A missing call sets both. The padding bits after the last sample are zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Genotypes {
    sample_count: usize,
    snp_count: usize,
    planes: Vec<u64>,
}

impl Genotypes {
    /// Allocates a matrix in which every call is 0.
    pub(crate) fn zeros(sample_count: usize, snp_count: usize) -> Result<Self> {
        let planes = bytemuck::try_zeroed_vec(2 * sample_count.div_ceil(64) * snp_count)
            .map_err(|()| InputError::GenotypeAllocationFailed { sample_count, snp_count })?;
        Ok(Self { sample_count, snp_count, planes })
    }

    /// Packs the calls that `get_call(sample_index, snp_index)` returns.
    pub fn from_fn(
        sample_count: usize,
        snp_count: usize,
        get_call: impl Fn(usize, usize) -> i8,
    ) -> Result<Self> {
        let mut builder = SnpMajorBuilder::new(sample_count);
        for snp in 0..snp_count {
            let calls: Vec<_> = (0..sample_count).map(|sample| get_call(sample, snp)).collect();
            builder.push(&calls)?;
        }
        Ok(builder.finish())
    }

    /// Restores genotypes of this shape from the result of [`Self::as_bytes`].
    pub fn from_bytes(sample_count: usize, snp_count: usize, bytes: &[u8]) -> Result<Self> {
        let bytes_per_snp = sample_count.div_ceil(64).checked_mul(2 * size_of::<u64>());
        let byte_count = bytes.len();
        if bytes_per_snp.and_then(|size| size.checked_mul(snp_count)) != Some(byte_count) {
            return Err(
                InputError::PackedSizeMismatch { byte_count, sample_count, snp_count }.into()
            );
        }
        Ok(Self { sample_count, snp_count, planes: bytemuck::pod_collect_to_vec(bytes) })
    }

    /// The packed calls, for [`Self::from_bytes`] in another process. This is not a file format.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.planes)
    }

    /// The number of samples.
    pub fn sample_count(&self) -> usize {
        self.sample_count
    }

    /// The number of SNPs.
    pub fn snp_count(&self) -> usize {
        self.snp_count
    }

    /// The number of 64-bit words in one plane.
    #[inline]
    pub(crate) fn word_count(&self) -> usize {
        self.sample_count.div_ceil(64)
    }

    /// The `ones` and `twos` planes of `snp`.
    #[inline]
    pub(crate) fn planes(&self, snp: usize) -> [&[u64]; 2] {
        let word_count = self.word_count();
        let (ones, twos) =
            self.planes[2 * word_count * snp..][..2 * word_count].split_at(word_count);
        [ones, twos]
    }

    /// The `ones` and `twos` planes of `snp`.
    pub(crate) fn snp_planes_mut(&mut self, snp: usize) -> [&mut [u64]; 2] {
        let word_count = self.word_count();
        self.planes[2 * word_count * snp..][..2 * word_count].split_at_mut(word_count).into()
    }

    /// The planes of all SNPs, concatenated.
    pub(crate) fn planes_mut(&mut self) -> &mut [u64] {
        &mut self.planes
    }

    /// Writes the calls at the SNP indices `snps` to `calls`, in SNP-major order.
    pub fn unpack(&self, snps: &[usize], calls: &mut [i8], monitor: &JobMonitor) -> Result<()> {
        self.check_snp_indices(snps)?;
        for (snp_calls, &snp) in calls.chunks_mut(self.sample_count.max(1)).zip(snps) {
            monitor.check_cancelled()?;
            let [ones, twos] = self.planes(snp);
            let (chunks, remainder) = snp_calls.as_chunks_mut();
            for ((chunk, &one), &two) in chunks.iter_mut().zip(ones).zip(twos) {
                *chunk = unpack_word(one, two);
            }
            if let (Some(&one), Some(&two)) = (ones.get(chunks.len()), twos.get(chunks.len())) {
                remainder.copy_from_slice(&unpack_word(one, two)[..remainder.len()]);
            }
        }
        Ok(())
    }

    /// Fails if an index in `snps` is out of range.
    pub(crate) fn check_snp_indices(&self, snps: &[usize]) -> Result<()> {
        let snp_count = self.snp_count;
        match snps.iter().find(|&&snp| snp >= snp_count) {
            Some(&snp_index) => Err(InputError::SnpIndexOutOfRange { snp_index, snp_count }.into()),
            None => Ok(()),
        }
    }

    /// Replaces the missing calls of `snp` with 2 if `with_twos` is true, and otherwise with 0.
    pub(crate) fn fill_missing(&mut self, snp: usize, with_twos: bool) {
        let [ones, twos] = self.snp_planes_mut(snp);
        for (one, two) in ones.iter_mut().zip(twos) {
            let missing_mask = *one & *two;
            *one ^= missing_mask;
            if !with_twos {
                *two ^= missing_mask;
            }
        }
    }

    /// Swaps the calls 0 and 2 of `snp`.
    pub(crate) fn flip_counted_allele(&mut self, snp: usize) {
        let padding_bit_count = 64 * self.word_count() - self.sample_count;
        let [ones, twos] = self.snp_planes_mut(snp);
        for (two, one) in twos.iter_mut().zip(ones) {
            *two ^= !*one;
        }
        if let Some(last_word) = twos.last_mut() {
            *last_word &= u64::MAX >> padding_bit_count;
        }
    }
}
