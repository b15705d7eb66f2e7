//! Builders that pack calls one row at a time, so that the unpacked matrix is never in memory.

use super::{Genotypes, MISSING};
use crate::error::InputError;
use crate::{JobMonitor, Result};

/// Packs calls one SNP at a time.
pub struct SnpMajorBuilder(Genotypes);

impl SnpMajorBuilder {
    /// Creates a builder with no SNPs.
    pub fn new(sample_count: usize) -> Self {
        Self(Genotypes { sample_count, snp_count: 0, planes: Vec::new() })
    }

    /// Appends a SNP. `calls` has 0, 1, 2, [`MISSING`] or -9 (also missing) for each sample.
    pub fn push(&mut self, calls: &[i8]) -> Result<()> {
        let Self(genotypes) = self;
        check_call_count(calls, genotypes.sample_count)?;
        if let Some(sample_index) = find_invalid_call(calls) {
            let snp_index = genotypes.snp_count;
            return Err(InputError::InvalidCall { sample_index, snp_index }.into());
        }
        let (chunks, remainder) = calls.as_chunks::<64>();
        let mut padded_remainder = [0; 64];
        padded_remainder[..remainder.len()].copy_from_slice(remainder);
        for plane_index in 0..2 {
            let chunks = chunks.iter().chain((!remainder.is_empty()).then_some(&padded_remainder));
            genotypes.planes.extend(chunks.map(|chunk| pack_word(chunk, plane_index)));
        }
        genotypes.snp_count += 1;
        Ok(())
    }

    /// Returns the packed genotypes.
    pub fn finish(self) -> Genotypes {
        self.0
    }
}

/// Returns the word whose bit `i` is bit `plane_index` of `calls[i]`.
fn pack_word(calls: &[i8; 64], plane_index: usize) -> u64 {
    let chunks: [[u8; 8]; 8] = bytemuck::cast(*calls);
    u64::from_le_bytes(chunks.map(|chunk| {
        let bits = u64::from_le_bytes(chunk) >> plane_index & 0x0101_0101_0101_0101;
        (bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    }))
}

/// Packs calls one sample at a time.
pub struct SampleMajorBuilder {
    snp_count: usize,
    sample_count: usize,
    /// For each group of 8 samples, every SNP's byte of `ones`, then every SNP's byte of `twos`.
    bytes: Vec<u8>,
}

impl SampleMajorBuilder {
    /// Creates a builder with no samples.
    pub fn new(snp_count: usize) -> Self {
        Self { snp_count, sample_count: 0, bytes: Vec::new() }
    }

    /// Appends a sample. `calls` has 0, 1, 2, [`MISSING`] or -9 (also missing) for each SNP.
    pub fn push(&mut self, calls: &[i8]) -> Result<()> {
        check_call_count(calls, self.snp_count)?;
        let sample_index = self.sample_count;
        if let Some(snp_index) = find_invalid_call(calls) {
            return Err(InputError::InvalidCall { sample_index, snp_index }.into());
        }
        let group_start = sample_index / 8 * 2 * self.snp_count;
        let bit_index = sample_index % 8;
        self.bytes.resize(group_start + 2 * self.snp_count, 0);
        let (ones, twos) = self.bytes[group_start..].split_at_mut(self.snp_count);
        for ((one, two), &call) in ones.iter_mut().zip(twos).zip(calls) {
            *one |= (call as u8 & 1) << bit_index;
            *two |= (call as u8 >> 1 & 1) << bit_index;
        }
        self.sample_count += 1;
        Ok(())
    }

    /// Transposes the calls to SNP-major order.
    pub fn finish(self, monitor: &JobMonitor) -> Result<Genotypes> {
        // The SNPs of a block share cache lines in `bytes`.
        const SNPS_PER_BLOCK: usize = 64;
        let mut genotypes = Genotypes::zeros(self.sample_count, self.snp_count)?;
        let word_count = genotypes.word_count();
        for block_start in (0..self.snp_count).step_by(SNPS_PER_BLOCK) {
            monitor.check_cancelled()?;
            for (row_index, row) in self.bytes.chunks_exact(self.snp_count).enumerate() {
                let (byte_index, plane_index) = (row_index / 2, row_index % 2);
                for (snp, &bits) in row.iter().enumerate().skip(block_start).take(SNPS_PER_BLOCK) {
                    let word_index = (2 * snp + plane_index) * word_count + byte_index / 8;
                    genotypes.planes[word_index] |= u64::from(bits) << (byte_index % 8 * 8);
                }
            }
        }
        Ok(genotypes)
    }
}

fn check_call_count(calls: &[i8], expected_count: usize) -> Result<()> {
    if calls.len() != expected_count {
        return Err(
            InputError::CallCountMismatch { call_count: calls.len(), expected_count }.into()
        );
    }
    Ok(())
}

fn find_invalid_call(calls: &[i8]) -> Option<usize> {
    // PLINK's -9 has the same two low bits as `MISSING`, so it is packed as missing.
    let is_invalid = |call: &i8| !(MISSING..=2).contains(call) & (*call != -9);
    // A fold vectorises, whereas a search with an early exit does not.
    let has_invalid_call = calls.iter().fold(false, |result, call| result | is_invalid(call));
    if has_invalid_call { calls.iter().position(is_invalid) } else { None }
}
