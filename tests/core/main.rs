//! Compares each optimised code path with a reference implementation, on every available back end.

mod anchor;
mod beam;
mod bounds;
mod dataset;
mod finemap;
mod genotypes;
mod interaction;
mod interaction_reference;
mod kernels;
mod layers;
mod ld;
mod locus;
mod mdr;
mod permutation;
mod quantitative;
mod reference;
mod region;
mod regression;
mod scan;
mod stats;
mod strategies;
mod study;
mod text;
mod units;

use std::ops::Range;
use std::time::Duration;

use credloci::scan::TimeSlice;
use proptest::test_runner::{Config, RngSeed};

/// Uses a fixed seed and `case_count`, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` is set.
fn build_proptest_config(case_count: u32) -> Config {
    let mut config =
        Config { failure_persistence: None, max_shrink_iters: 64, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = case_count;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(2011);
    }
    config
}

fn build_unlimited_time_slice(units: Range<u64>) -> TimeSlice {
    TimeSlice { units: vec![units], time_limit: Duration::MAX }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
