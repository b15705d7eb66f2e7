//! Compares scans of a quantitative trait with brute force.

use credloci::scan::Settings;
use proptest::prelude::*;
use proptest::sample::select;

use crate::build_proptest_config;
use crate::dataset::{DatasetParameters, TestDataset, TraitDistribution};
use crate::scan::{assert_matches_brute_force, with_top};
use crate::strategies::{generate_dataset_parameters, generate_near};

fn generate_distributions_and_alphas() -> impl Strategy<Value = (TraitDistribution, f64)> {
    (select(&TraitDistribution::ALL), select(&[0.001, 1.0, 15.0, 15.0, 1e4]))
}

proptest! {
    #![proptest_config(build_proptest_config(120))]

    #[test]
    fn all_orders_match_brute_force(
        parameters in generate_dataset_parameters(
            generate_near(&[4, 16, 64, 128, 512]),
            6..11usize,
        ),
        (distribution, alpha) in generate_distributions_and_alphas(),
        top in 1..12usize,
    ) {
        let dataset = TestDataset::new_quantitative(parameters, distribution);
        let settings = with_top(top, Settings::new(0..parameters.snp_count, 1..=6));
        assert_matches_brute_force(&dataset, "bde", alpha, &settings);
    }
}

proptest! {
    #![proptest_config(build_proptest_config(30))]

    #[test]
    fn bound_holds_at_tight_cutoffs(
        (order, parameters) in prop_oneof![
            (Just(2), generate_dataset_parameters(
                40..200usize,
                generate_near(&[160, 256, 640, 1024]),
            )),
            (Just(2), generate_dataset_parameters(1000..3000usize, Just(100))),
            (Just(3), generate_dataset_parameters(40..400usize, generate_near(&[18, 34]))),
            (Just(4), generate_dataset_parameters(40..200usize, generate_near(&[13, 20]))),
        ],
        (distribution, alpha) in generate_distributions_and_alphas(),
    ) {
        let dataset = TestDataset::new_quantitative(parameters, distribution);
        let settings = with_top(20, Settings::new(0..parameters.snp_count, [order]));
        assert_matches_brute_force(&dataset, "bde", alpha, &settings);
    }

    #[test]
    fn sample_counts_at_window_boundaries(
        parameters in generate_dataset_parameters(generate_near(&[4032, 8064, 65_536]), Just(8)),
        (distribution, alpha) in generate_distributions_and_alphas(),
    ) {
        let dataset = TestDataset::new_quantitative(parameters, distribution);
        let settings = with_top(2, Settings::new(0..8, [2, 3, 5]));
        assert_matches_brute_force(&dataset, "bde", alpha, &settings);
    }
}

#[test]
fn million_samples_do_not_overflow() {
    let parameters =
        DatasetParameters { missing_rate: 0.01, seed: 5, ..DatasetParameters::new(1_100_000, 6) };
    assert_matches_brute_force(
        &TestDataset::new_quantitative(parameters, TraitDistribution::Normal),
        "bde",
        15.0,
        &with_top(2, Settings::new(0..6, 1..=3)),
    );
}
