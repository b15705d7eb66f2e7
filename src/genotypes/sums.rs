//! Counts and sums of a trait by the genotype of single SNPs.

use rayon::prelude::*;

use super::{Genotypes, iter_set_bits};
use crate::error::AnalysisError;
use crate::runtime::threads::build_requested_pool;
use crate::{JobMonitor, Result};

/// A block of samples is one cache line of a plane.
const BLOCK_WORD_COUNT: usize = 8;
/// The low bits of a packed term, which hold the sample count of up to one block.
const COUNT_BITS: u32 = 16;
/// The number of SNPs that share the cost of building a block's lookup tables.
const CHUNK_SNP_COUNT: usize = 1024;

/// The samples of one SNP whose call is 0, 1, 2 and missing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GenotypeSums {
    /// The number of samples that have a value.
    pub counts: [i64; 4],
    /// The sum of their values.
    pub sums: [i64; 4],
}

impl GenotypeSums {
    fn add(&mut self, code: usize, packed_sum: i64) {
        self.counts[code] += packed_sum & ((1 << COUNT_BITS) - 1);
        self.sums[code] += packed_sum >> COUNT_BITS;
    }
}

impl Genotypes {
    /// Sums `values` by the genotype of each of `snps`. A sample with `None` is excluded.
    ///
    /// The values are integers, so the sums are exact for any `thread_count`.
    ///
    /// # Errors
    ///
    /// Fails if `values` does not have an entry for each sample, if an index in `snps` or
    /// `thread_count` is out of range, or if `monitor` is cancelled.
    pub fn sum_by_genotype(
        &self,
        snps: &[usize],
        values: &[Option<i32>],
        thread_count: Option<usize>,
        monitor: &JobMonitor,
    ) -> Result<Vec<GenotypeSums>> {
        self.check_snp_indices(snps)?;
        if values.len() != self.sample_count {
            return Err(AnalysisError::SampleCountMismatch {
                trait_sample_count: values.len(),
                genotype_sample_count: self.sample_count,
            }
            .into());
        }
        let pack = |value: i32| (i64::from(value) << COUNT_BITS) + 1;
        let mut terms: Vec<_> = values.iter().map(|value| value.map_or(0, pack)).collect();
        terms.resize(64 * self.word_count(), 0);

        let mut results = vec![GenotypeSums::default(); snps.len()];
        let chunks = results.par_chunks_mut(CHUNK_SNP_COUNT).zip(snps.par_chunks(CHUNK_SNP_COUNT));
        build_requested_pool(thread_count)?.install(|| {
            chunks.try_for_each(|(results, snps)| self.sum_chunk(snps, &terms, results, monitor))
        })?;
        Ok(results)
    }

    fn sum_chunk(
        &self,
        snps: &[usize],
        terms: &[i64],
        results: &mut [GenotypeSums],
        monitor: &JobMonitor,
    ) -> Result<()> {
        let mut tables = vec![[[0; 256]; 8]; BLOCK_WORD_COUNT];
        for (block_index, block_terms) in terms.chunks(64 * BLOCK_WORD_COUNT).enumerate() {
            monitor.check_cancelled()?;
            let byte_terms = block_terms.as_chunks().0;
            for (table, byte_terms) in tables.as_flattened_mut().iter_mut().zip(byte_terms) {
                fill_subset_sums(table, byte_terms);
            }
            let block_sum: i64 = block_terms.iter().sum();
            let first_word = block_index * BLOCK_WORD_COUNT;
            for (&snp, result) in snps.iter().zip(&mut *results) {
                let [ones, twos] = self.planes(snp).map(|plane| &plane[first_word..]);
                let (mut ones_sum, mut twos_sum, mut missing_sum) = (0, 0, 0);
                for ((word_tables, &one), &two) in tables.iter().zip(ones).zip(twos) {
                    let missing = one & two;
                    ones_sum += sum_set_bits(word_tables, one ^ missing);
                    twos_sum += sum_set_bits(word_tables, two ^ missing);
                    // A table's entry for a single bit is that sample's term.
                    for bit in iter_set_bits(missing) {
                        missing_sum += word_tables[bit / 8][1 << (bit % 8)];
                    }
                }
                result.add(0, block_sum - ones_sum - twos_sum - missing_sum);
                result.add(1, ones_sum);
                result.add(2, twos_sum);
                result.add(3, missing_sum);
            }
        }
        Ok(())
    }
}

/// Sets `table[mask]` to the sum of the `terms` at the set bits of `mask`. `table[0]` must be 0.
fn fill_subset_sums(table: &mut [i64; 256], terms: &[i64; 8]) {
    for (bit, term) in terms.iter().enumerate() {
        let (without_bit, with_bit) = table.split_at_mut(1 << bit);
        for (sum, partial_sum) in with_bit.iter_mut().zip(without_bit) {
            *sum = *partial_sum + term;
        }
    }
}

#[inline(always)]
fn sum_set_bits(tables: &[[i64; 256]; 8], word: u64) -> i64 {
    tables.iter().zip(word.to_le_bytes()).map(|(table, byte)| table[usize::from(byte)]).sum()
}
