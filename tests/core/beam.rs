//! Compares beam search with a greedy search that scores one model at a time.

use std::collections::{BTreeSet, HashMap};

use credloci::JobMonitor;
use credloci::scan::{ListLimits, Settings, beam_search, score_model};
use credloci::simd::Backend;
use itertools::Itertools;
use proptest::prelude::*;

use crate::build_proptest_config;
use crate::dataset::{DatasetParameters, TestDataset};
use crate::reference::Reference;
use crate::strategies::{generate_criteria, generate_dataset_parameters, generate_near};

/// Moves to the best neighbour while that increases the score. Ties go to the first neighbour.
fn search_greedily(
    mut model: Vec<usize>,
    list_neighbours: impl Fn(&[usize]) -> Vec<Vec<usize>>,
    score: &mut impl FnMut(&[usize]) -> f64,
) -> Vec<usize> {
    loop {
        let select_better = |best_model: Vec<_>, neighbour: Vec<_>| {
            if score(&neighbour) > score(&best_model) { neighbour } else { best_model }
        };
        let best_model = list_neighbours(&model).into_iter().fold(model.clone(), select_better);
        if score(&best_model) < score(&model) + 1e-9 {
            return model;
        }
        model = best_model;
    }
}

fn assert_matches_greedy_search(
    parameters: DatasetParameters,
    (criterion_name, alpha): (&str, f64),
    max_order: usize,
    starts: &[usize],
) {
    let dataset = TestDataset::new(parameters);
    let (genotypes, cohort) =
        (dataset.build_genotypes(), dataset.build_cohort(criterion_name, alpha));
    let searched_snps =
        (0..parameters.snp_count).filter(|snp| snp % 7 != 1 || starts.contains(snp)).collect_vec();
    let mut score_cache = HashMap::new();
    let mut score = |snps: &[usize]| {
        *score_cache.entry(snps.to_vec()).or_insert_with(|| {
            score_model(&genotypes, &cohort, snps)
                .unwrap()
                .map_or(f64::NEG_INFINITY, |model_score| model_score.score)
        })
    };
    let list_supersets = |model: &[usize]| {
        let other_snps =
            searched_snps.iter().filter(|snp| model.len() < max_order && !model.contains(snp));
        other_snps.map(|snp| model.iter().chain([snp]).copied().sorted().collect()).collect()
    };
    let list_subsets =
        |model: &[usize]| model.iter().copied().combinations((model.len() - 1).max(1)).collect();
    let mut expected_models = BTreeSet::new();
    for &start in starts {
        if score(&[start]).is_finite() {
            let extended_model = search_greedily(vec![start], list_supersets, &mut score);
            expected_models.insert(search_greedily(extended_model, list_subsets, &mut score));
        }
    }

    let mut reference = Reference::new(&dataset, criterion_name, alpha);
    let list_limits = ListLimits { top: Some(parameters.snp_count), threshold: None };
    for (backend, thread_count) in Backend::list_available().into_iter().zip([3, 1, 2]) {
        let settings = Settings::new(searched_snps.iter().copied(), [max_order]);
        let settings =
            Settings { list_limits, backend, thread_count: Some(thread_count), ..settings };
        let monitor = JobMonitor::default();
        let results = beam_search(&genotypes, &cohort, starts, &settings, &monitor).unwrap();
        let hits = results.iter().flat_map(|(result, _)| &result.by_score).collect_vec();
        let models = hits.iter().map(|hit| hit.model.indices().collect_vec());
        assert_eq!(
            models.clone().sorted().collect_vec(),
            expected_models.iter().cloned().collect_vec()
        );
        for (hit, snps) in hits.iter().zip(models) {
            assert_eq!(hit.score, score(&snps));
            assert!((hit.gain - reference.compute_gain(&snps).unwrap()).abs() < 1e-7);
        }
        assert_eq!(monitor.progress().0, monitor.progress().1);
    }
}

proptest! {
    #![proptest_config(build_proptest_config(60))]

    #[test]
    fn beams_from_every_snp_match_greedy_search(
        parameters in generate_dataset_parameters(20..400usize, 6..40usize),
        criterion in generate_criteria(),
        order in 1..=6usize,
    ) {
        let starts = (0..parameters.snp_count).collect_vec();
        assert_matches_greedy_search(parameters, criterion, order, &starts);
    }

    #[test]
    fn beams_across_tiles_units_and_windows(
        (parameters, start_count) in prop_oneof![
            (generate_dataset_parameters(
                40..200usize,
                generate_near(&[300, 374, 598, 1200]),
            ), Just(4)),
            (generate_dataset_parameters(20..40usize, Just(270)), Just(270)),
            (generate_dataset_parameters(generate_near(&[4032, 9000]), Just(12)), Just(12)),
        ],
        criterion in generate_criteria(),
    ) {
        let starts = (parameters.snp_count - start_count..parameters.snp_count).collect_vec();
        assert_matches_greedy_search(parameters, criterion, 3, &starts);
    }
}
