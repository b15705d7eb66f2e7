//! Compares exhaustive scans with brute force.

use credloci::scan::{Hit, ListLimits, OrderResult, Scan, Settings, score_model};
use credloci::scores::Criterion;
use credloci::simd::Backend;
use credloci::{Error, JobMonitor};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;

use crate::build_proptest_config;
use crate::dataset::{DatasetParameters, TestDataset};
use crate::reference::Reference;
use crate::strategies::{generate_criteria, generate_dataset_parameters, generate_near};

const TOLERANCE: f64 = 1e-7;

fn run_scan(
    dataset: &TestDataset,
    criterion_name: &str,
    alpha: f64,
    settings: Settings,
) -> Vec<OrderResult> {
    let monitor = JobMonitor::default();
    let scan = Scan::new(
        &dataset.build_genotypes(),
        &dataset.build_cohort(criterion_name, alpha),
        settings,
        &monitor,
    )
    .unwrap();
    assert_eq!(
        scan.units().map(|unit| unit.model_count()).sum::<u64>(),
        scan.model_counts().sum::<u64>()
    );
    let results = scan.run(scan.units(), &monitor).unwrap();
    let (completed_work, total_work) = monitor.progress();
    assert_eq!(completed_work, total_work);
    results
}

fn get_snp_indices(hit: &Hit) -> Vec<usize> {
    hit.model.indices().collect()
}

/// Asserts that `hits` has the best of the `expected` keys, sorted and without duplicate models.
pub fn assert_top_list(
    hits: &[Hit],
    key: fn(&Hit) -> f64,
    mut expected: Vec<f64>,
    list_limits: ListLimits,
) {
    expected.retain(|&value| list_limits.threshold.is_none_or(|threshold| value >= threshold));
    expected.sort_by(|a, b| b.total_cmp(a));
    expected.truncate(list_limits.top.unwrap_or(usize::MAX));
    assert_eq!(hits.len(), expected.len());
    for (hit, expected) in hits.iter().zip(expected) {
        assert!((key(hit) - expected).abs() < TOLERANCE, "expected key {expected}, got {hit:?}");
    }
    assert!(hits.iter().map(Hit::snps).all_unique());
    assert!(hits.is_sorted_by(|a, b| key(a) > key(b) || (key(a) == key(b) && a.snps() < b.snps())));
}

pub fn list_models(settings: &Settings, order: usize) -> Vec<Vec<usize>> {
    let snps = settings.snps.iter().copied();
    match &settings.partners {
        None => snps.sorted().dedup().combinations(order).collect(),
        Some(partners) => {
            let pairs = snps.cartesian_product(partners).filter(|(a, b)| a != *b);
            pairs.map(|(a, &b)| vec![a.min(b), a.max(b)]).unique().collect()
        }
    }
}

/// Compares both top lists with brute force, and then every back end on 3 threads with them.
pub fn assert_matches_brute_force(
    dataset: &TestDataset,
    criterion_name: &str,
    alpha: f64,
    settings: &Settings,
) {
    let mut reference = Reference::new(dataset, criterion_name, alpha);
    let results = run_scan(
        dataset,
        criterion_name,
        alpha,
        Settings { thread_count: Some(1), ..settings.clone() },
    );
    assert_eq!(results.iter().map(|result| result.order).collect_vec(), settings.orders);
    for result in &results {
        let models = list_models(settings, result.order);
        let scores =
            models.iter().filter_map(|snps| Some(reference.compute_score(snps)?.0)).collect_vec();
        let gains = models
            .iter()
            .filter(|_| result.order > 1)
            .filter_map(|snps| reference.compute_gain(snps));
        assert_eq!(result.unscored_count as usize, models.len() - scores.len());
        assert_top_list(&result.by_gain, |hit| hit.gain, gains.collect(), settings.list_limits);
        assert_top_list(&result.by_score, |hit| hit.score, scores, settings.list_limits);
        for hit in result.by_score.iter().chain(&result.by_gain) {
            let (score, sample_count) = reference.compute_score(&get_snp_indices(hit)).unwrap();
            assert_eq!(hit.sample_count, sample_count);
            assert!((hit.score - score).abs() < TOLERANCE, "expected score {score}, got {hit:?}");
            assert!(
                (hit.gain - reference.compute_gain(&get_snp_indices(hit)).unwrap()).abs()
                    < TOLERANCE,
                "{hit:?}"
            );
        }
        if let Some(best_hit) = result.by_score.first() {
            let direct_score = score_model(
                &dataset.build_genotypes(),
                &dataset.build_cohort(criterion_name, alpha),
                &get_snp_indices(best_hit),
            );
            assert_eq!(direct_score.unwrap().unwrap().score, best_hit.score);
        }
    }
    for backend in Backend::list_available() {
        let backend_results = run_scan(
            dataset,
            criterion_name,
            alpha,
            Settings { backend, thread_count: Some(3), ..settings.clone() },
        );
        assert_eq!(backend_results, results, "{backend:?}");
    }
}

pub fn with_top(top: usize, settings: Settings) -> Settings {
    Settings { list_limits: ListLimits { top: Some(top), threshold: None }, ..settings }
}

proptest! {
    #![proptest_config(build_proptest_config(150))]

    #[test]
    fn all_orders_match_brute_force(
        parameters in generate_dataset_parameters(
            generate_near(&[4, 16, 32, 64, 128, 256, 512]),
            6..12usize,
        ),
        (criterion_name, alpha) in generate_criteria(),
        top in 1..12usize,
    ) {
        let dataset = TestDataset::new(parameters);
        let settings = with_top(top, Settings::new(0..parameters.snp_count, 1..=6));
        assert_matches_brute_force(&dataset, criterion_name, alpha, &settings);
    }

    #[test]
    fn threshold_keeps_every_model_that_reaches_it(
        parameters in generate_dataset_parameters(50..300usize, 4..14usize),
        (criterion_name, alpha) in generate_criteria(),
        threshold in select(&[-7.321, -1.234, 0.012_345, 0.654_321, 3.21]),
    ) {
        let list_limits = ListLimits { top: None, threshold: Some(threshold) };
        let dataset = TestDataset::new(parameters);
        let settings = Settings { list_limits, ..Settings::new(0..parameters.snp_count, 1..=4) };
        assert_matches_brute_force(&dataset, criterion_name, alpha, &settings);
    }

    #[test]
    fn snp_subsets_and_partner_lists_match_brute_force(
        parameters in generate_dataset_parameters(50..300usize, Just(40)),
        (criterion_name, alpha) in generate_criteria(),
        snps in prop::collection::vec(0..40usize, 1..40),
        partners in prop::option::of(prop::collection::vec(0..40usize, 1..40)),
    ) {
        prop_assume!(snps.iter().chain(partners.iter().flatten()).unique().count() > 1);
        let dataset = TestDataset::new(parameters);
        let settings = with_top(9, Settings { partners, ..Settings::new(snps, [2]) });
        assert_matches_brute_force(&dataset, criterion_name, alpha, &settings);
    }
}

proptest! {
    #![proptest_config(build_proptest_config(40))]

    #[test]
    fn pairs_at_line_subtile_and_tile_boundaries(
        parameters in generate_dataset_parameters(
            40..200usize,
            generate_near(&[16, 32, 160, 256, 320, 512, 640, 1024]),
        ),
        (criterion_name, alpha) in generate_criteria(),
    ) {
        let dataset = TestDataset::new(parameters);
        let settings = with_top(20, Settings::new(0..parameters.snp_count, [2]));
        assert_matches_brute_force(&dataset, criterion_name, alpha, &settings);
    }

    #[test]
    fn higher_orders_at_block_and_tile_boundaries(
        (order, parameters) in prop_oneof![
            (Just(3), generate_dataset_parameters(40..200usize, generate_near(&[18, 34, 66]))),
            (Just(4), generate_dataset_parameters(40..200usize, generate_near(&[13, 18, 36]))),
            (Just(5), generate_dataset_parameters(40..200usize, generate_near(&[14, 19]))),
        ],
        (criterion_name, alpha) in generate_criteria(),
    ) {
        let dataset = TestDataset::new(parameters);
        let settings = with_top(20, Settings::new(0..parameters.snp_count, [order]));
        assert_matches_brute_force(&dataset, criterion_name, alpha, &settings);
    }

    #[test]
    fn sample_counts_at_window_and_counter_boundaries(
        parameters in generate_dataset_parameters(
            generate_near(&[4032, 4096, 8064, 32_768, 65_536, 131_072]),
            Just(6),
        ),
        (criterion_name, alpha) in generate_criteria(),
    ) {
        let dataset = TestDataset::new(parameters);
        let settings = with_top(2, Settings::new(0..6, 1..=6));
        assert_matches_brute_force(&dataset, criterion_name, alpha, &settings);
    }
}

#[test]
fn all_criteria_with_few_cases_and_missing_calls() {
    for (seed, criterion_name) in (0..).zip(Criterion::list_names()) {
        let dataset = TestDataset::new(DatasetParameters {
            case_fraction: 0.05,
            missing_rate: 0.02,
            seed,
            ..DatasetParameters::new(900, 14)
        });
        assert_matches_brute_force(
            &dataset,
            criterion_name,
            15.0,
            &with_top(5, Settings::new(0..14, 1..=5)),
        );
    }
}

#[test]
fn triples_across_tiles() {
    let dataset = TestDataset::new(DatasetParameters {
        missing_rate: 0.05,
        ..DatasetParameters::new(24, 330)
    });
    assert_matches_brute_force(&dataset, "mdr", 15.0, &with_top(20, Settings::new(0..330, [3])));
}

#[test]
fn million_samples_do_not_overflow() {
    for missing_rate in [0.0, 0.01] {
        let dataset = TestDataset::new(DatasetParameters {
            missing_rate,
            seed: 5,
            ..DatasetParameters::new(1_100_000, 5)
        });
        assert_matches_brute_force(&dataset, "bde", 15.0, &with_top(2, Settings::new(0..5, 1..=4)));
    }
}

#[test]
fn rounding_error_does_not_accumulate_over_strata() {
    let dataset = TestDataset::new(DatasetParameters {
        stratum_count: 256,
        ..DatasetParameters::new(100_000, 6)
    });
    for criterion_name in ["bde", "mdln"] {
        assert_matches_brute_force(
            &dataset,
            criterion_name,
            15.0,
            &with_top(1, Settings::new(0..6, [5, 6])),
        );
    }
}

#[test]
fn cancelled_scan_does_no_work() {
    let (dataset, monitor) =
        (TestDataset::new(DatasetParameters::new(200, 30)), JobMonitor::default());
    let scan = Scan::new(
        &dataset.build_genotypes(),
        &dataset.build_cohort("bde", 15.0),
        Settings::new(0..30, [3]),
        &monitor,
    )
    .unwrap();
    monitor.cancel();
    assert!(matches!(scan.run(scan.units(), &monitor), Err(Error::Cancelled)));
    assert_eq!(monitor.progress().0, 0);
}
