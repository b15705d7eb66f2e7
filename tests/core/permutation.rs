//! Compares the maximum evidence of each permutation with brute force.

use std::time::Duration;

use credloci::JobMonitor;
use credloci::scan::{Cohort, PermutationSettings, Permutations, Settings, TimeSlice, score_model};
use credloci::simd::Backend;
use itertools::Itertools;
use proptest::prelude::*;

use crate::dataset::{DatasetParameters, TestDataset, TraitDistribution};
use crate::strategies::{generate_criteria, generate_dataset_parameters};
use crate::{build_proptest_config, build_unlimited_time_slice};

const PERMUTATION_COUNT: usize = 9;

fn assert_matches_brute_force(dataset: &TestDataset, cohort: &Cohort, has_size_prior: bool) {
    let (genotypes, snp_count) = (dataset.build_genotypes(), dataset.calls.len());
    let build_search = |backend, thread_count| {
        let settings = Settings {
            backend,
            thread_count: Some(thread_count),
            ..Settings::new(0..snp_count, 1..=3)
        };
        let permutation_settings =
            PermutationSettings { count: PERMUTATION_COUNT, seed: 7, has_size_prior };
        Permutations::new(
            &genotypes,
            cohort,
            settings,
            permutation_settings,
            &JobMonitor::default(),
        )
        .unwrap()
    };
    let (serial_search, monitor) = (build_search(Backend::default(), 1), JobMonitor::default());
    let unit_count = serial_search.unit_count();
    let (completed_count, maxima) = serial_search
        .run_time_slice(&genotypes, &build_unlimited_time_slice(0..unit_count), &monitor)
        .unwrap();
    assert_eq!(completed_count, unit_count);
    assert_eq!(monitor.progress().0, monitor.progress().1);
    for (index, &maximum) in maxima.iter().enumerate() {
        let permuted_cohort = serial_search.build_cohort(index);
        let get_strata = |cohort: &Cohort| {
            cohort.groups().iter().map(|group| group.map(|group| group / 2)).collect_vec()
        };
        assert_eq!(get_strata(&permuted_cohort), get_strata(cohort));
        assert_eq!(permuted_cohort.groups().iter().counts(), cohort.groups().iter().counts());
        let mut expected = f64::NEG_INFINITY;
        for order in 1..=3 {
            let models = (0..snp_count).combinations(order).collect_vec();
            let penalty = if has_size_prior { (models.len() as f64).ln() } else { 0.0 };
            let scores = models
                .iter()
                .filter_map(|snps| score_model(&genotypes, &permuted_cohort, snps).unwrap());
            expected =
                scores.map(|model_score| model_score.score - penalty).fold(expected, f64::max);
        }
        assert!(
            maximum == expected || (maximum - expected).abs() < 1e-9,
            "expected {expected}, got {maximum}"
        );
    }
    // The 3 threads share each permutation. Time slices can end in the middle of one.
    for backend in Backend::list_available() {
        let search = build_search(backend, 3);
        let mut start = 0;
        let mut merged = vec![f64::NEG_INFINITY; PERMUTATION_COUNT];
        for time_limit in [Duration::ZERO, Duration::MAX].into_iter().cycle() {
            let [middle, end] = [start + 1, start + 4].map(|unit| unit_count.min(unit));
            let time_slice = TimeSlice { units: vec![start..middle, middle..end], time_limit };
            let (completed_count, slice_maxima) =
                search.run_time_slice(&genotypes, &time_slice, &monitor).unwrap();
            assert_eq!(completed_count, if time_limit.is_zero() { 1 } else { end - start });
            for (maximum, slice_maximum) in merged.iter_mut().zip(slice_maxima) {
                *maximum = maximum.max(slice_maximum);
            }
            start += completed_count;
            if start == unit_count {
                break;
            }
        }
        assert_eq!(merged, maxima);
    }
}

proptest! {
    #![proptest_config(build_proptest_config(30))]

    #[test]
    fn permutation_maxima_match_brute_force(
        parameters in generate_dataset_parameters(30..200usize, 4..9usize),
        (criterion_name, alpha) in generate_criteria(),
        has_size_prior in any::<bool>(),
    ) {
        let dataset = TestDataset::new(parameters);
        assert_matches_brute_force(
            &dataset,
            &dataset.build_cohort(criterion_name, alpha),
            has_size_prior,
        );
        let dataset = TestDataset::new_quantitative(parameters, TraitDistribution::Skewed);
        assert_matches_brute_force(&dataset, &dataset.build_cohort("bde", alpha), has_size_prior);
    }
}

#[test]
fn permutation_maxima_are_distinct_across_indices_and_seeds() {
    let parameters = DatasetParameters::new(300, 12);
    for dataset in [
        TestDataset::new(parameters),
        TestDataset::new_quantitative(parameters, TraitDistribution::Normal),
    ] {
        let (genotypes, cohort) = (dataset.build_genotypes(), dataset.build_cohort("bde", 1e3));
        let compute_maxima = |seed| {
            let permutation_settings =
                PermutationSettings { count: PERMUTATION_COUNT, seed, has_size_prior: true };
            let monitor = JobMonitor::default();
            let search = Permutations::new(
                &genotypes,
                &cohort,
                Settings::new(0..12, [3]),
                permutation_settings,
                &monitor,
            )
            .unwrap();
            search
                .run_time_slice(
                    &genotypes,
                    &build_unlimited_time_slice(0..search.unit_count()),
                    &monitor,
                )
                .unwrap()
                .1
        };
        assert!(
            compute_maxima(0).into_iter().chain(compute_maxima(1)).map(f64::to_bits).all_unique()
        );
    }
}
