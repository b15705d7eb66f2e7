//! Compares MDR with a cross-validation that recounts the samples of every fold.

use std::collections::HashMap;

use credloci::JobMonitor;
use credloci::scan::{Folds, Settings, mdr};
use credloci::simd::Backend;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;

use crate::build_proptest_config;
use crate::dataset::{DatasetParameters, TestDataset};
use crate::strategies::{generate_dataset_parameters, generate_near};

/// A sample's cell, whether it is a case, and its fold.
type Sample = (usize, bool, usize);

fn collect_called_samples(
    dataset: &TestDataset,
    folds: &[Option<usize>],
    snps: &[usize],
) -> Vec<Sample> {
    let build_sample = |i: usize| {
        let mut calls = snps.iter().map(|&snp| usize::try_from(dataset.calls[snp][i]).ok());
        let cell =
            calls.try_fold(dataset.strata[i]? as usize, |cell, call| Some(3 * cell + call?))?;
        Some((cell, dataset.is_case[i]?, folds[i]?))
    };
    (0..folds.len()).filter_map(build_sample).collect()
}

/// Returns the balanced accuracy in training and in testing.
fn compute_accuracies(samples: &[Sample], held_out: Option<usize>) -> [Option<f64>; 2] {
    let (test, training): (Vec<Sample>, Vec<Sample>) =
        samples.iter().partition(|sample| Some(sample.2) == held_out);
    let case_count = samples.iter().filter(|sample| sample.1).count() as i64;
    let control_count = samples.len() as i64 - case_count;
    let mut balance = HashMap::<usize, i64>::new();
    for &(cell, is_case, _) in &training {
        *balance.entry(cell).or_default() += if is_case { control_count } else { -case_count };
    }
    [training, test].map(|samples| {
        let (mut correct_counts, mut class_counts) = ([0u64; 2], [0u64; 2]);
        for (cell, is_case, _) in samples {
            let is_high = balance.get(&cell).is_none_or(|&balance| balance >= 0);
            class_counts[usize::from(is_case)] += 1;
            correct_counts[usize::from(is_case)] += u64::from(is_high == is_case);
        }
        let sum = correct_counts[0] * class_counts[1] + correct_counts[1] * class_counts[0];
        (!class_counts.contains(&0))
            .then(|| sum as f64 / (2 * class_counts[0] * class_counts[1]) as f64)
    })
}

fn assert_matches_recount(parameters: DatasetParameters, fold_count: usize, orders: &[usize]) {
    let dataset = TestDataset::new(parameters);
    let (genotypes, cohort) = (dataset.build_genotypes(), dataset.build_cohort("mdr", 1.0));
    let fold_count = fold_count.min(*cohort.strata().class_totals().iter().min().unwrap() as usize);
    let folds = Folds::new(&cohort, fold_count, parameters.seed).unwrap();
    let assignments = folds.assignments().collect_vec();
    for class in [false, true] {
        let members =
            assignments.iter().zip(&dataset.is_case).filter(|pair| *pair.1 == Some(class));
        let sizes = members.filter_map(|pair| *pair.0).counts();
        let (min_size, max_size) = sizes.values().minmax().into_option().unwrap();
        assert!(sizes.len() == fold_count && max_size - min_size <= 1);
    }

    let mut expected = Vec::new();
    for &order in orders {
        let mut fold_results = vec![None::<(usize, Vec<usize>, f64, Option<f64>)>; fold_count];
        for snps in (0..parameters.snp_count).combinations(order) {
            let samples = collect_called_samples(&dataset, &assignments, &snps);
            for (fold, fold_result) in fold_results.iter_mut().enumerate() {
                if let [Some(training_accuracy), test_accuracy] =
                    compute_accuracies(&samples, (fold_count > 1).then_some(fold))
                    && fold_result
                        .as_ref()
                        .is_none_or(|fold_result| training_accuracy > fold_result.2)
                {
                    *fold_result = Some((fold, snps.clone(), training_accuracy, test_accuracy));
                }
            }
        }
        expected.extend(fold_results.into_iter().flatten());
    }
    for (backend, thread_count) in Backend::list_available().into_iter().zip([3, 1, 2]) {
        let settings = Settings::new(0..parameters.snp_count, orders.iter().copied());
        let settings = Settings { backend, thread_count: Some(thread_count), ..settings };
        let results = mdr(&genotypes, &folds, settings, &JobMonitor::default()).unwrap();
        let fold_results = results.iter().flat_map(|result| &result.fold_results);
        let fold_results = fold_results.map(|result| {
            (
                result.fold,
                result.model.indices().collect(),
                result.training_accuracy,
                result.test_accuracy,
            )
        });
        assert_eq!(fold_results.collect_vec(), expected, "{backend:?}");
    }
}

proptest! {
    #![proptest_config(build_proptest_config(50))]

    #[test]
    fn all_orders_match_recount(
        parameters in generate_dataset_parameters(8..300usize, 6..9usize),
        fold_count in select(&[1, 2, 5, 10]),
    ) {
        assert_matches_recount(parameters, fold_count, &[1, 2, 3, 4, 5, 6]);
    }

    #[test]
    fn folds_across_subtiles_blocks_and_windows(
        (parameters, order) in prop_oneof![
            (generate_dataset_parameters(30..50usize, generate_near(&[162, 258])), Just(2)),
            (generate_dataset_parameters(30..90usize, generate_near(&[18, 34])), Just(3)),
            (generate_dataset_parameters(30..90usize, Just(16)), Just(4)),
            (generate_dataset_parameters(generate_near(&[4032, 20_000]), Just(6)), Just(3)),
        ],
        fold_count in select(&[3, 10]),
    ) {
        assert_matches_recount(parameters, fold_count, &[order]);
    }
}
