//! Compares the SIMD kernels with scalar implementations.

use credloci::simd::{
    Backend, CacheLine, Counters, Doubles, LinearWeights, MAX_ROWS, RowLists, SLOTS, Simd, SimdJob,
};
use proptest::prelude::*;
use proptest::sample::select;
use rand::prelude::*;

use crate::build_proptest_config;

/// Non-zero, to distinguish overwriting from accumulating.
const INITIAL_COUNTERS: Counters = [CacheLine([7; 16]); SLOTS];

/// Sums the rows in `mask` twice, to test both overwriting and accumulating.
struct ColumnSumJob<'a> {
    matrix: &'a [CacheLine],
    mask: &'a [u64],
}

impl SimdJob for ColumnSumJob<'_> {
    type Output = Counters;

    fn run<S: Simd>(self, simd: S) -> Counters {
        let mut lists = RowLists::default();
        let mut counters = INITIAL_COUNTERS;
        for accumulate in [false, true] {
            lists.push(simd, 0, self.mask);
            lists.get(accumulate.into()).sum_columns(simd, self.matrix, &mut counters, accumulate);
        }
        counters
    }
}

struct WeightedSumJob<'a> {
    weights: LinearWeights,
    matrix: &'a [CacheLine],
    /// The rows of each level, from the highest level to the lowest.
    level_masks: &'a [Vec<u64>],
}

impl SimdJob for WeightedSumJob<'_> {
    type Output = ([Counters; 2], [i32; 2]);

    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { weights, matrix, level_masks } = self;
        let mut lists = RowLists::default();
        for mask in level_masks {
            lists.push(simd, 0, mask);
        }
        let mut counters = [INITIAL_COUNTERS; 2];
        let totals = weights.sum_columns(
            simd,
            &lists,
            0..level_masks.len(),
            matrix,
            counters.each_mut(),
            true,
        );
        (counters, totals)
    }
}

/// Slot 0 is set in every row, so that its counter reaches the maximum.
fn generate_matrix(rng: &mut SmallRng) -> Vec<CacheLine> {
    let rows = (0..MAX_ROWS).map(|_| CacheLine([0; 16].map(|_| rng.random::<u32>() | 1)));
    [CacheLine::default()].into_iter().chain(rows).collect()
}

proptest! {
    #![proptest_config(build_proptest_config(300))]

    #[test]
    fn column_sums_equal_scalar_counts(
        row_count in prop_oneof![select(&[0, 1, 15, 16, 17, 255, 256, 257, MAX_ROWS]), 0..MAX_ROWS],
        seed in any::<u64>(),
    ) {
        let mut rng = SmallRng::seed_from_u64(seed);
        let matrix = generate_matrix(&mut rng);
        let row_indices = rand::seq::index::sample(&mut rng, MAX_ROWS, row_count).into_vec();
        let mut mask = vec![0; MAX_ROWS / 64];
        for row in &row_indices {
            mask[row / 64] |= 1 << (row % 64);
        }
        let sum_column = |slot, lane: usize| {
            row_indices.iter().map(|row| matrix[row + 1].0[lane] >> slot & 1).sum::<u32>()
        };
        let expected: Counters = std::array::from_fn(|slot| {
            CacheLine(std::array::from_fn(|lane| 2 * sum_column(slot, lane)))
        });
        for backend in Backend::list_available() {
            prop_assert_eq!(backend.run(ColumnSumJob { matrix: &matrix, mask: &mask }), expected);
        }
    }

    #[test]
    fn weighted_sums_equal_scalar_sums(
        row_count in prop_oneof![select(&[0, 1, 255, 256, 1023, 1024, MAX_ROWS]), 0..MAX_ROWS],
        level_count in 1..60usize,
        (stride, base) in (1..17i32, prop::option::of(-3000..3000i32)),
        seed in any::<u64>(),
    ) {
        let mut rng = SmallRng::seed_from_u64(seed);
        let level_count = level_count.min(65_535 / row_count.max(1));
        let matrix = generate_matrix(&mut rng);
        let mut level_masks = vec![vec![0; MAX_ROWS / 64]; level_count];
        let mut expected = [INITIAL_COUNTERS; 2];
        let mut totals = [0; 2];
        for row in rand::seq::index::sample(&mut rng, MAX_ROWS, row_count) {
            let level = rng.random_range(1..=level_count);
            level_masks[level_count - level][row / 64] |= 1 << (row % 64);
            let weights = [base.is_some().into(), base.unwrap_or(0) + stride * level as i32];
            for ((counters, total), weight) in expected.iter_mut().zip(&mut totals).zip(weights) {
                *total += weight;
                for (slot, lane) in itertools::iproduct!(0..SLOTS, 0..16) {
                    let bit = matrix[row + 1].0[lane] >> slot & 1;
                    let counter = &mut counters[slot].0[lane];
                    *counter = counter.wrapping_add_signed(weight * bit as i32);
                }
            }
        }
        let weights = LinearWeights { stride, base };
        for backend in Backend::list_available() {
            let job = WeightedSumJob { weights, matrix: &matrix, level_masks: &level_masks };
            prop_assert_eq!(backend.run(job), (expected, totals));
        }
    }
}

struct ExpJob(f64);

impl SimdJob for ExpJob {
    type Output = f64;

    fn run<S: Simd>(self, simd: S) -> f64 {
        let doubles = simd.unrolled_doubles();
        doubles.reduce_max(doubles.exp(doubles.splat(self.0)))
    }
}

struct InverseSqrtJob(f64);

impl SimdJob for InverseSqrtJob {
    type Output = f64;

    fn run<S: Simd>(self, simd: S) -> f64 {
        let doubles = simd.unrolled_doubles();
        doubles.reduce_min(doubles.inverse_sqrt(doubles.splat(self.0)))
    }
}

#[test]
fn inverse_sqrt_is_accurate_to_15_digits() {
    for backend in Backend::list_available() {
        for x in (-30_000..=30_000).map(|step| 10f64.powf(f64::from(step) / 1000.0)) {
            assert!((backend.run(InverseSqrtJob(x)) * x.sqrt() - 1.0).abs() < 1e-15, "{x}");
        }
    }
}

#[test]
fn exp_is_accurate_to_12_digits() {
    for backend in Backend::list_available() {
        for x in (-49_900..49_900).map(|step| f64::from(step) / 100.0) {
            assert!((backend.run(ExpJob(x)) / x.exp() - 1.0).abs() < 1e-12, "{x}");
        }
        assert_eq!(backend.run(ExpJob(f64::NEG_INFINITY)), 0.0);
    }
}
