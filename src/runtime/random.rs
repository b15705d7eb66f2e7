//! Reproducible random numbers.

use rand::{Rng, SeedableRng};

/// A generator whose stream is the same on every platform and in every release of `rand`.
pub(crate) type SeededRng = rand::rngs::Xoshiro256PlusPlus;

/// Returns a seed for one of many tasks, which depends only on `seed` and the task's `labels`.
pub(crate) fn derive_seed(seed: u64, labels: &[u64]) -> u64 {
    labels.iter().fold(seed, |seed, label| SeededRng::seed_from_u64(seed).next_u64() ^ label)
}

/// Returns 64 independent bits, each set with `probability`, which must be below 1.
///
/// Each bit is the comparison of a uniform variate with `probability`, one binary digit at a time.
/// A digit decides half of the remaining comparisons, so about eight draws suffice for all 64.
pub(crate) fn draw_bernoulli_bits(rng: &mut SeededRng, probability: f64) -> u64 {
    let mut digits = (probability * 2f64.powi(64)) as u64;
    let mut undecided_mask = u64::MAX;
    let mut bits = 0;
    while undecided_mask != 0 && digits != 0 {
        let decided_mask = undecided_mask & rng.next_u64();
        bits |= decided_mask & (digits >> 63).wrapping_neg();
        undecided_mask ^= decided_mask;
        digits <<= 1;
    }
    bits
}
