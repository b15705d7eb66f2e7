//! Calls coded as -1, 0 and 1, in a plane of positive bits and a plane of negative bits.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use rand::{Rng, SeedableRng};

use crate::genotypes::{SampleSet, iter_set_bits};
use crate::runtime::random::SeededRng;
use crate::simd::{Simd, transpose};
use crate::{Genotypes, JobMonitor, Result};

/// Returns the positive and the negative bits of one word of calls. A missing call has neither.
#[inline(always)]
pub(super) fn split_signs(ones: u64, twos: u64) -> [u64; 2] {
    [twos & !ones, !(ones | twos)]
}

/// Returns the inner product of two words of signs.
#[inline(always)]
pub(super) fn multiply_words([positive, negative]: [u64; 2], other: [u64; 2]) -> i64 {
    let equal = positive & other[0] | negative & other[1];
    let opposite = positive & other[1] | negative & other[0];
    i64::from(equal.count_ones()) - i64::from(opposite.count_ones())
}

/// Returns the inner product of two vectors, each with its positive and then its negative plane.
#[inline(always)]
pub(super) fn multiply_planes(first: &[u64], second: &[u64]) -> i64 {
    let word_count = first.len() / 2;
    let (positive, negative) = first.split_at(word_count);
    let (other_positive, other_negative) = second.split_at(word_count);
    let mut product = 0;
    for i in 0..word_count {
        product +=
            multiply_words([positive[i], negative[i]], [other_positive[i], other_negative[i]]);
    }
    product
}

/// Returns the two planes of each sample of `calls`, concatenated.
#[inline(always)]
pub(super) fn transpose_signs<S: Simd>(
    simd: S,
    mut calls: Genotypes,
    seed: u64,
    monitor: &JobMonitor,
) -> Result<Vec<u64>> {
    let (sample_count, snp_count) = (calls.sample_count(), calls.snp_count());
    let all_samples = SampleSet::new(0..sample_count, sample_count)?;
    let mut rng = SeededRng::seed_from_u64(seed);
    for snp in 0..snp_count {
        monitor.check_cancelled()?;
        recode_as_signs(&mut calls, snp, &all_samples, &mut rng);
    }

    let lanes_per_plane = 2 * snp_count.div_ceil(64);
    let mut planes = vec![0u64; sample_count * lanes_per_plane];
    let target: &mut [u32] = cast_slice_mut(&mut planes);
    for first_sample in (0..sample_count).step_by(32 * S::LANES) {
        monitor.check_cancelled()?;
        for first_snp in (0..snp_count).step_by(32) {
            for plane_index in 0..2 {
                let mut vectors = [S::Bits::zeroed(); 32];
                let rows = cast_slice_mut::<_, u32>(&mut vectors).chunks_exact_mut(S::LANES);
                for (row, snp) in rows.zip(first_snp..snp_count) {
                    let source: &[u32] = cast_slice(calls.planes(snp)[plane_index]);
                    for (lane, &bits) in row.iter_mut().zip(&source[first_sample / 32..]) {
                        *lane = bits;
                    }
                }
                transpose(simd, &mut vectors);
                let lanes: &[u32] = cast_slice(&vectors);
                for offset in 0..(32 * S::LANES).min(sample_count - first_sample) {
                    let plane_start = (2 * (first_sample + offset) + plane_index) * lanes_per_plane;
                    target[plane_start + first_snp / 32] =
                        lanes[offset % 32 * S::LANES + offset / 32];
                }
            }
        }
    }
    Ok(planes)
}

/// Replaces the planes of `snp` with signs. A missing call becomes the mean, rounded at random,
/// because any constant would make samples with the same missing calls look related.
#[inline(always)]
fn recode_as_signs(
    calls: &mut Genotypes,
    snp: usize,
    all_samples: &SampleSet,
    rng: &mut SeededRng,
) {
    let [ones, twos] = calls.planes(snp);
    let has_missing_calls = ones.iter().zip(twos).fold(0, |mask, (a, b)| mask | a & b) != 0;
    let mut mean = 0.0;
    if has_missing_calls {
        let [zeros, ones, twos, _] = calls.count_genotypes(snp, all_samples).map(f64::from);
        mean = (twos - zeros) / (zeros + ones + twos).max(1.0);
    }
    let rounding_limit = (mean.abs() * f64::from(u32::MAX)) as u32;
    let [ones, twos] = calls.snp_planes_mut(snp);
    for (one, two) in ones.iter_mut().zip(twos) {
        let mut signs = split_signs(*one, *two);
        for bit_index in iter_set_bits(*one & *two) {
            signs[usize::from(mean < 0.0)] |=
                u64::from(rng.next_u32() < rounding_limit) << bit_index;
        }
        [*one, *two] = signs;
    }
}
