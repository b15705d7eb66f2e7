//! Reads and writes PLINK 1 binary genotypes (.bed).

use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use crate::error::InputError;
use crate::genotypes::{Genotypes, SampleSet, compute_range_mask};
use crate::io::build_read_error;
use crate::runtime::threads;
use crate::simd::{Backend, Simd, SimdJob};
use crate::{Error, JobMonitor, Result};

const MAGIC: [u8; 2] = [0x6c, 0x1b];
const SAMPLE_MAJOR_MODE: u8 = 0;
const SNP_MAJOR_MODE: u8 = 1;
/// The magic number and the mode byte.
const HEADER_BYTES: usize = MAGIC.len() + 1;
/// The approximate number of file bytes that one parallel task decodes.
const TASK_BYTES: usize = 2 << 20;
/// With more threads than this, decoding is limited by memory bandwidth.
const MAX_THREADS: usize = 4;

/// A .bed file and its shape. Calls count the first allele in the .bim.
pub struct Bed<'a> {
    /// The path of the .bed.
    pub path: &'a Path,
    /// The number of rows in the .fam.
    pub sample_count: usize,
    /// The number of rows in the .bim.
    pub snp_count: usize,
}

impl Bed<'_> {
    /// Reads the calls of `samples` at the SNP indices `snps`.
    pub fn read(
        &self,
        samples: &SampleSet,
        snps: &[usize],
        monitor: &JobMonitor,
    ) -> Result<Genotypes> {
        self.check_header_and_size()?;

        let mut genotypes = Genotypes::zeros(samples.len(), snps.len())?;
        let words_per_snp = 2 * genotypes.word_count().max(1);
        let snps_per_task = (TASK_BYTES / self.sample_count.div_ceil(4).max(1)).max(1);
        let tasks = genotypes
            .planes_mut()
            .par_chunks_mut(snps_per_task * words_per_snp)
            .zip(snps.par_chunks(snps_per_task));
        let thread_count =
            threads::resolve_thread_count(None)?.min(tasks.len()).clamp(1, MAX_THREADS);
        let run_task = |(planes, snps)| {
            Backend::default().run(DecodeTask { bed: self, samples, snps, planes, monitor })
        };
        let padding_masks: Vec<_> = threads::build_pool(thread_count)?
            .install(|| tasks.map(run_task).collect::<Result<_>>())?;

        // Writers differ in how they pad, but padding that varies between SNPs is a sample that the
        // .fam lacks, which need not change the size of the file.
        let padding_mask = padding_masks.into_iter().fold(0, |union, mask| union | mask);
        if padding_mask.count_ones() > 1 {
            return Err(Error::Input(InputError::InconsistentBedPadding {
                path: self.path.into(),
                sample_count: self.sample_count,
            }));
        }
        Ok(genotypes)
    }

    fn check_header_and_size(&self) -> Result<()> {
        let file = self.open()?;
        let metadata =
            file.get_ref().metadata().map_err(|cause| build_read_error(self.path, cause))?;
        let mut header = Vec::new();
        file.take(HEADER_BYTES as u64)
            .read_to_end(&mut header)
            .map_err(|cause| build_read_error(self.path, cause))?;

        let Self { path, sample_count, snp_count } = *self;
        let path = path.to_owned();
        let byte_count = metadata.len();
        let expected_byte_count =
            HEADER_BYTES as u128 + sample_count.div_ceil(4) as u128 * snp_count as u128;
        let error = match header.strip_prefix(&MAGIC) {
            Some([SAMPLE_MAJOR_MODE]) => InputError::SampleMajorBed { path },
            Some([SNP_MAJOR_MODE] | []) if u128::from(byte_count) != expected_byte_count => {
                InputError::BedSizeMismatch {
                    path,
                    byte_count,
                    expected_byte_count,
                    sample_count,
                    snp_count,
                }
            }
            Some([SNP_MAJOR_MODE]) => return Ok(()),
            _ if byte_count == 0 => InputError::EmptyFile { path },
            _ => InputError::InvalidBedHeader { path },
        };
        Err(error.into())
    }

    fn open(&self) -> Result<BufReader<File>> {
        let file = File::open(self.path).map_err(|cause| build_read_error(self.path, cause))?;
        Ok(BufReader::with_capacity(1 << 16, file))
    }
}

/// Encodes the .bed records of `snps`, preceded by the header if `snps` starts at 0.
pub fn encode_bed(genotypes: &Genotypes, snps: Range<usize>) -> Vec<u8> {
    let mut bytes = Vec::new();
    if snps.start == 0 {
        bytes.extend(MAGIC);
        bytes.push(SNP_MAJOR_MODE);
    }
    for snp in snps.start..snps.end.min(genotypes.snp_count()) {
        let [ones, twos] = genotypes.planes(snp);
        let record_start = bytes.len();
        for (word_index, (&one, &two)) in ones.iter().zip(twos).enumerate() {
            let sample_mask = compute_range_mask(&(0..genotypes.sample_count()), word_index);
            let low_bits = !(one ^ two) & sample_mask;
            let high_bits = !two & sample_mask;
            for shift in [0, 32] {
                let codes = deposit_even_bits(low_bits >> shift)
                    | deposit_even_bits(high_bits >> shift) << 1;
                bytes.extend(codes.to_le_bytes());
            }
        }
        bytes.truncate(record_start + genotypes.sample_count().div_ceil(4));
    }
    bytes
}

/// Reads the records of `snps` through its own file handle, and decodes them into `planes`.
struct DecodeTask<'a> {
    bed: &'a Bed<'a>,
    samples: &'a SampleSet,
    snps: &'a [usize],
    planes: &'a mut [u64],
    monitor: &'a JobMonitor,
}

impl SimdJob for DecodeTask<'_> {
    /// A mask in which bit `i` is set if [`get_padding`] returned `i` for some SNP.
    type Output = Result<u64>;

    fn run<S: Simd>(self, simd: S) -> Result<u64> {
        let Self { bed, samples, snps, planes, monitor } = self;
        let word_count = bed.sample_count.div_ceil(64);
        let record_len = bed.sample_count.div_ceil(4);
        let mut record = vec![0; 16 * word_count];
        let mut all_sample_planes = vec![0; 2 * word_count];
        let mut file = bed.open()?;
        let mut file_offset = 0;
        let mut padding_mask = 0u64;
        for (planes, &snp) in planes.chunks_exact_mut(planes.len() / snps.len()).zip(snps) {
            monitor.check_cancelled()?;
            let record_offset = (HEADER_BYTES + snp * record_len) as i64;
            file.seek_relative(record_offset - file_offset)
                .and_then(|()| file.read_exact(&mut record[..record_len]))
                .map_err(|cause| build_read_error(bed.path, cause))?;
            file_offset = record_offset + record_len as i64;
            padding_mask |= 1 << get_padding(&record, bed.sample_count);
            simd.run(
                #[inline(always)]
                || {
                    if samples.len() == bed.sample_count {
                        decode_record(&record, bed.sample_count, planes);
                    } else {
                        decode_record(&record, bed.sample_count, &mut all_sample_planes);
                        let source = all_sample_planes.split_at(word_count).into();
                        samples.extract_planes(simd, source, planes);
                    }
                },
            );
        }
        Ok(padding_mask)
    }
}

/// Returns the bits that follow the last sample in the last byte of a SNP's `record`.
fn get_padding(record: &[u8], sample_count: usize) -> u8 {
    if sample_count.is_multiple_of(4) {
        0
    } else {
        record[sample_count / 4] >> (sample_count % 4 * 2)
    }
}

/// Converts a SNP's `record` to its two bit planes. The two-bit codes of a .bed are 0 for two
/// copies of the first allele, 1 for missing, 2 for one copy and 3 for none.
#[inline(always)]
fn decode_record(record: &[u8], sample_count: usize, planes: &mut [u64]) {
    let word_count = planes.len() / 2;
    let (ones, twos) = planes.split_at_mut(word_count);
    let word_pairs = record.as_chunks::<8>().0.as_chunks::<2>().0;
    for ((word_pair, one), two) in word_pairs.iter().zip(&mut *ones).zip(&mut *twos) {
        let [a, b] = word_pair.map(u64::from_le_bytes);
        *one = extract_even_bits(a ^ a >> 1) | extract_even_bits(b ^ b >> 1) << 32;
        *two = extract_even_bits(!a >> 1) | extract_even_bits(!b >> 1) << 32;
    }
    let sample_mask = compute_range_mask(&(0..sample_count), word_count - 1);
    ones[word_count - 1] &= sample_mask;
    twos[word_count - 1] &= sample_mask;
}

/// Moves bit `2 * i` of `word` to bit `i`.
#[inline(always)]
fn extract_even_bits(word: u64) -> u64 {
    let mut bits = word & 0x5555_5555_5555_5555;
    bits = (bits | bits >> 1) & 0x3333_3333_3333_3333;
    bits = (bits | bits >> 2) & 0x0f0f_0f0f_0f0f_0f0f;
    bits = (bits | bits >> 4) & 0x00ff_00ff_00ff_00ff;
    bits = (bits | bits >> 8) & 0x0000_ffff_0000_ffff;
    (bits | bits >> 16) & 0xffff_ffff
}

/// Moves bit `i` of the low half of `word` to bit `2 * i`: the inverse of [`extract_even_bits`].
fn deposit_even_bits(word: u64) -> u64 {
    let mut bits = word & 0xffff_ffff;
    bits = (bits | bits << 16) & 0x0000_ffff_0000_ffff;
    bits = (bits | bits << 8) & 0x00ff_00ff_00ff_00ff;
    bits = (bits | bits << 4) & 0x0f0f_0f0f_0f0f_0f0f;
    bits = (bits | bits << 2) & 0x3333_3333_3333_3333;
    (bits | bits << 1) & 0x5555_5555_5555_5555
}
