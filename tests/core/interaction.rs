//! Compares the list by interaction score with brute force.

use credloci::JobMonitor;
use credloci::assess::compute_gains;
use credloci::scan::{
    InteractionHit, InteractionSettings, ListLimits, OrderResult, Rankings, Scan, Settings,
    merge_results,
};
use credloci::simd::Backend;
use credloci::stats::chi_squared::{bound_critical_value, compute_log_survival};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use rand::prelude::{RngExt, SeedableRng, StdRng};
use statrs::function::gamma::gamma_ur;

use crate::build_proptest_config;
use crate::dataset::{DatasetParameters, TestDataset, TraitDistribution};
use crate::interaction_reference::InteractionReference;
use crate::scan::{list_models, with_top};
use crate::strategies::{generate_dataset_parameters, generate_near};

const TOLERANCE: f64 = 1e-5;

/// With no `distribution`, the trait is binary. The second SNP is in partial LD with the first.
fn build_dataset(
    parameters: DatasetParameters,
    distribution: Option<TraitDistribution>,
) -> TestDataset {
    let mut dataset = match distribution {
        None => TestDataset::new(parameters),
        Some(distribution) => TestDataset::new_quantitative(parameters, distribution),
    };
    for sample in (0..parameters.sample_count).filter(|sample| sample % 5 > 0) {
        dataset.calls[1][sample] = dataset.calls[0][sample];
    }
    dataset
}

fn list_trait_values(dataset: &TestDataset) -> Vec<f64> {
    let statuses = dataset.is_case.iter().map(|is_case| is_case.map_or(f64::NAN, f64::from));
    dataset.values.clone().unwrap_or_else(|| statuses.collect())
}

fn run_scan(dataset: &TestDataset, settings: Settings, rankings: Rankings) -> Vec<OrderResult> {
    let (genotypes, cohort) = (dataset.build_genotypes(), dataset.build_cohort("bde", 15.0));
    let monitor = JobMonitor::default();
    let scan = Scan::with_rankings(&genotypes, &cohort, settings, rankings, &monitor).unwrap();
    scan.run(scan.units(), &monitor).unwrap()
}

/// Compares the list with brute force, and then every back end on 3 threads with it.
fn assert_matches_brute_force(
    dataset: &TestDataset,
    settings: &Settings,
    interaction: &InteractionSettings,
) {
    let cohort = dataset.build_cohort("bde", 15.0);
    let strata = cohort.groups().iter().map(|group| group.map(|group| group / 2)).collect_vec();
    let new_reference = |values: &[f64], strata: &[Option<u16>]| {
        InteractionReference::new(&dataset.calls, values, strata, interaction.inflation)
    };
    let reference = new_reference(&list_trait_values(dataset), &strata);
    let single_stratum = strata.iter().map(|stratum| stratum.and(Some(0))).collect_vec();
    let adjusted_reference = interaction
        .adjusted_residuals
        .as_ref()
        .map(|values| new_reference(values, &single_stratum));

    let rankings = Rankings::Interaction(interaction.clone());
    let results =
        run_scan(dataset, Settings { thread_count: Some(1), ..settings.clone() }, rankings.clone());
    for OrderResult { order, by_interaction: hits, .. } in &results {
        let models = list_models(settings, *order);
        let compute_score = |snps: &[usize]| {
            let references = adjusted_reference.iter().chain([&reference]);
            let scores = references.map(|other| other.compute_score(snps, &reference));
            scores.fold(f64::INFINITY, f64::min) - (models.len() as f64).ln()
        };
        let ListLimits { top, threshold } = settings.list_limits;
        let expected = models
            .iter()
            .map(|snps| compute_score(snps))
            .filter(|&score| threshold.is_none_or(|threshold| score >= threshold))
            .sorted_by(|a, b| b.total_cmp(a))
            .take(top.unwrap_or(usize::MAX))
            .collect_vec();
        assert_eq!(hits.len(), expected.len());
        for (hit, expected) in hits.iter().zip(expected) {
            for score in [expected, compute_score(&hit.model.indices().collect_vec())] {
                assert!((hit.score - score).abs() < TOLERANCE, "expected {score}, got {hit:?}");
            }
        }
        assert!(hits.iter().map(|hit| hit.model).all_unique());
    }
    for backend in Backend::list_available() {
        let settings = Settings { backend, thread_count: Some(3), ..settings.clone() };
        assert_eq!(run_scan(dataset, settings, rankings.clone()), results, "{backend:?}");
    }
}

fn generate_distributions() -> impl Strategy<Value = Option<TraitDistribution>> {
    prop::option::weighted(0.6, select(&TraitDistribution::ALL))
}

proptest! {
    #![proptest_config(build_proptest_config(60))]

    #[test]
    fn low_orders_match_brute_force(
        parameters in generate_dataset_parameters(30..600usize, 5..11usize),
        distribution in generate_distributions(),
        top in 1..6usize,
        inflation in select(&[1.0, 0.4, 2.5]),
        is_adjusted: bool,
    ) {
        let dataset = build_dataset(parameters, distribution);
        let mut rng = StdRng::seed_from_u64(parameters.seed);
        let adjust = |(value, &call): (f64, &i8)| value - 0.3 * f64::from(call) + rng.random::<f64>();
        let residuals = list_trait_values(&dataset).into_iter().zip(&dataset.calls[2]).map(adjust);
        let adjusted_residuals = is_adjusted.then(|| residuals.collect());
        let settings = with_top(top, Settings::new(0..parameters.snp_count, 2..=4));
        let interaction = InteractionSettings { inflation, adjusted_residuals };
        assert_matches_brute_force(&dataset, &settings, &interaction);
    }

    #[test]
    fn thresholds_and_partner_lists_match_brute_force(
        parameters in generate_dataset_parameters(50..300usize, Just(30)),
        distribution in generate_distributions(),
        partners in prop::option::of(prop::collection::vec(0..30usize, 1..30)),
        threshold in select(&[-3.21, -1.234, 0.654_321]),
    ) {
        let list_limits = ListLimits { top: None, threshold: Some(threshold) };
        let settings = Settings { list_limits, partners, ..Settings::new(0..20, [2]) };
        let dataset = build_dataset(parameters, distribution);
        assert_matches_brute_force(&dataset, &settings, &InteractionSettings::default());
    }
}

proptest! {
    #![proptest_config(build_proptest_config(16))]

    #[test]
    fn tile_and_window_boundaries_match_brute_force(
        (order, parameters) in prop_oneof![
            (Just(2), generate_dataset_parameters(40..80usize, generate_near(&[32, 160, 256]))),
            (Just(2), generate_dataset_parameters(generate_near(&[4032, 8064]), Just(6))),
            (Just(3), generate_dataset_parameters(60..150usize, generate_near(&[18, 34]))),
            (Just(4), generate_dataset_parameters(60..150usize, generate_near(&[13]))),
            (Just(5), generate_dataset_parameters(60..150usize, Just(9))),
            (Just(6), generate_dataset_parameters(60..150usize, Just(8))),
        ],
        distribution in generate_distributions(),
    ) {
        let settings = with_top(3, Settings::new(0..parameters.snp_count, [order]));
        let dataset = build_dataset(parameters, distribution);
        assert_matches_brute_force(&dataset, &settings, &InteractionSettings::default());
    }
}

/// Brute force is too slow here, so the reference is a list that is too long to prune.
#[test]
fn pruning_loses_no_model_across_tiles() {
    for (order, snp_count, missing_rate) in [(2, 700, 0.0), (3, 70, 0.02), (4, 22, 0.02)] {
        for distribution in [None, Some(TraitDistribution::Normal)] {
            let parameters =
                DatasetParameters { missing_rate, ..DatasetParameters::new(300, snp_count) };
            let dataset = build_dataset(parameters, distribution);
            let list_top = |top| {
                let settings = with_top(top, Settings::new(0..snp_count, [order]));
                let rankings = Rankings::Interaction(InteractionSettings::default());
                run_scan(&dataset, settings, rankings).remove(0).by_interaction
            };
            assert_eq!(list_top(40), list_top(250_000)[..40]);
        }
    }
}

#[test]
fn one_pass_gives_both_lists_and_gains_agree() {
    let parameters = DatasetParameters {
        missing_rate: 0.02,
        stratum_count: 2,
        ..DatasetParameters::new(400, 12)
    };
    for distribution in [None, Some(TraitDistribution::Skewed)] {
        let dataset = build_dataset(parameters, distribution);
        let run = |rankings| run_scan(&dataset, with_top(7, Settings::new(0..12, 1..=4)), rankings);
        let interaction = InteractionSettings::default();
        let passes = [run(Rankings::Score), run(Rankings::Interaction(interaction.clone()))];
        let merged = merge_results(&passes, ListLimits { top: Some(7), threshold: None }).unwrap();
        let both_lists = run(Rankings::ScoreAndInteraction(interaction));
        let (genotypes, cohort) = (dataset.build_genotypes(), dataset.build_cohort("bde", 15.0));
        for (index, by_gain) in run(Rankings::ScoreAndGain).into_iter().enumerate() {
            assert_eq!(both_lists[index].by_score, by_gain.by_score);
            assert_eq!(both_lists[index].by_score, merged[index].by_score);
            assert_eq!(both_lists[index].by_interaction, merged[index].by_interaction);
            let models = by_gain.by_gain.iter().map(|hit| hit.model).collect_vec();
            let hits = compute_gains(&genotypes, &cohort, &models, None, &JobMonitor::default());
            assert_eq!(hits.unwrap().into_iter().flatten().collect_vec(), by_gain.by_gain);
        }
    }
}

#[test]
fn merging_keeps_the_highest_score_of_a_model() {
    let dataset = build_dataset(DatasetParameters::new(200, 6), None);
    let rankings = Rankings::Interaction(InteractionSettings::default());
    let results = run_scan(&dataset, with_top(3, Settings::new(0..6, [2])), rankings);
    let mut raised = results.clone();
    for InteractionHit { score, .. } in &mut raised[0].by_interaction {
        *score += 1e-3;
    }
    let list_limits = ListLimits { top: Some(3), threshold: None };
    assert_eq!(merge_results(&[results, raised.clone()], list_limits).unwrap(), raised);
}

#[test]
fn chi_squared_tail_matches_the_incomplete_gamma_function() {
    for (df, ratio) in [1, 2, 3, 4, 16, 63, 676].into_iter().cartesian_product([0.1, 1.0, 2.5]) {
        let statistic = ratio * (df as f64 + 20.0);
        let log_p = gamma_ur(df as f64 / 2.0, statistic / 2.0).ln();
        assert!((compute_log_survival(statistic, df) - log_p).abs() < 1e-9, "{df}, {statistic}");
        if ratio > 1.0 {
            let critical_value = bound_critical_value(log_p - 1e-9, df);
            assert!((0.999..1.000_001).contains(&(critical_value / statistic)), "{df}");
        }
    }
    // With 4 degrees of freedom, the tail is exp(−x / 2) (1 + x / 2).
    assert!((compute_log_survival(1e6, 4) - (500_001f64.ln() - 5e5)).abs() < 1e-8);
}
