//! Compares enumeration and MCMC with a brute-force reference, and checks the settings.

use credloci::Error;
use credloci::error::FinemapError;
use credloci::finemap::{
    EffectSettings, Fit, MAX_CAUSAL, Method, Settings, SizePrior, compute_log_bayes_factor,
};
use credloci::simd::Backend;
use itertools::{Itertools, iproduct};
use proptest::prelude::*;
use proptest::sample::select;
use rand::prelude::*;

use crate::build_proptest_config;
use crate::locus::{EffectMoments, ReferenceConfiguration, TestLocus};

const TOP_COUNT: usize = 30;

/// One thread, and no LD check.
fn build_settings(method: Method, size_prior: SizePrior) -> Settings {
    Settings { method, size_prior, check_ld: false, thread_count: Some(1), ..Settings::default() }
}

prop_compose! {
    fn generate_case(max_variant_count: usize, max_effect: f64)(
        variant_count in 1..=max_variant_count,
        sample_count in select(&[6, 40]),
        effects in prop::collection::vec(
            prop_oneof![3 => -8.0..8.0, 1 => -max_effect..max_effect],
            0..4,
        ),
        prior_variances in prop::collection::vec(select(&[0.2, 25.0, 400.0, 1e4]), 1..3),
        size_prior in prop_oneof![
            (1..=4usize).prop_map(SizePrior::UpTo),
            (1..=3usize).prop_map(SizePrior::Exactly),
            prop::collection::vec(0.1..1.0, 2..5).prop_map(SizePrior::Weighted),
        ],
        max_abs_r in prop::option::weighted(0.3, 0.5..0.99),
        has_weights in any::<bool>(),
        seed in any::<u64>(),
    ) -> (TestLocus, Settings) {
        let mut rng = SmallRng::seed_from_u64(seed);
        let draw_weight = |j| {
            if j > 0 && rng.random_bool(0.1) { 0.0 } else { rng.random_range(0.1..9.0) }
        };
        let settings = Settings {
            effects: EffectSettings { n: None, prior_variances: Some(prior_variances) },
            prior_weights: has_weights.then(|| (0..variant_count).map(draw_weight).collect()),
            max_abs_r,
            top: TOP_COUNT,
            ..build_settings(Method::Exact, size_prior)
        };
        (TestLocus::simulate(variant_count, sample_count, &effects, seed), settings)
    }
}

fn get_pips(fit: &Fit) -> Vec<f64> {
    fit.estimates.iter().map(|estimate| estimate.unwrap().pip).collect()
}

fn assert_close(actual: f64, expected: f64, tolerance: f64, label: &str) {
    assert!((actual - expected).abs() <= tolerance, "{label} is {actual}, expected {expected}");
}

fn assert_log_bf_close(actual: f64, expected: f64) {
    assert_close(actual, expected, 1e-9 * (1.0 + expected.abs()), "log Bayes factor");
}

fn assert_fit_matches(
    fit: &Fit,
    reference: &[ReferenceConfiguration],
    locus: &TestLocus,
    tolerance: f64,
) {
    let sum_posteriors = |predicate: &dyn Fn(&[usize]) -> bool| {
        let matches = reference.iter().filter(|entry| predicate(&entry.variants));
        matches.map(|entry| entry.posterior).sum::<f64>()
    };
    // Variants in perfect LD can have opposing effects that are much larger than z.
    let max_mean_square = reference
        .iter()
        .flat_map(|entry| &entry.effects)
        .map(|effect| effect.mean_square)
        .fold(1.0, f64::max);
    for (j, estimate) in fit.estimates.iter().map(|estimate| estimate.unwrap()).enumerate() {
        let expected_pip = sum_posteriors(&|variants| variants.contains(&j));
        assert_close(estimate.pip, expected_pip, tolerance, "PIP");
        let mut expected = EffectMoments::default();
        for entry in reference {
            if let Some(i) = entry.variants.iter().position(|&member| member == j) {
                expected.add_weighted(entry.posterior, entry.effects[i]);
            }
        }
        let mean_tolerance = tolerance * max_mean_square.sqrt();
        assert_close(estimate.effect_mean, expected.mean, mean_tolerance, "mean effect");
        let mean_square = estimate.effect_sd.powi(2) + estimate.effect_mean.powi(2);
        let square_tolerance = tolerance * max_mean_square;
        assert_close(mean_square, expected.mean_square, square_tolerance, "mean squared effect");
    }
    for (size, &posterior) in fit.size_posteriors.iter().enumerate() {
        let expected = sum_posteriors(&|variants| variants.len() == size);
        assert_close(posterior, expected, tolerance, "size posterior");
    }
    for actual in &fit.configurations {
        let expected = reference.iter().find(|entry| entry.variants == actual.variants).unwrap();
        assert_log_bf_close(actual.log_bf, expected.log_bf);
        assert_close(actual.posterior, expected.posterior, tolerance, "configuration posterior");
    }
    let sorted_posteriors =
        reference.iter().map(|entry| entry.posterior).sorted_by(|a, b| b.total_cmp(a));
    for (rank, expected) in sorted_posteriors.take(TOP_COUNT).enumerate() {
        let actual = fit.configurations.get(rank).map_or(0.0, |entry| entry.posterior);
        assert_close(actual, expected, tolerance, "posterior by rank");
    }
    for set in &fit.credible_sets {
        let coverage =
            sum_posteriors(&|variants| set.variants.iter().any(|j| variants.contains(j)));
        assert_close(set.coverage, coverage, tolerance, "coverage");
        let pairs = set.variants.iter().array_combinations();
        let min_abs_r = pairs.map(|[&a, &b]| locus.r(a, b).abs()).fold(1.0, f64::min);
        assert_close(set.min_abs_r, min_abs_r, 1e-12, "min_abs_r");
        assert!(set.coverage >= 0.95 - 1e-9 && min_abs_r >= 0.5);
    }
}

/// Compares every back end with the reference, and three threads with one.
fn assert_matches_reference(locus: &TestLocus, settings: &Settings, tolerance: f64) {
    let reference = locus.compute_reference(settings);
    if reference.iter().all(|entry| entry.variants.is_empty()) {
        assert!(locus.run_finemap(settings).is_err());
        return;
    }
    for backend in Backend::list_available() {
        let fit = locus.run_finemap(&Settings { backend, ..settings.clone() }).unwrap();
        assert_fit_matches(&fit, &reference, locus, tolerance);
        let parallel_settings = Settings { backend, thread_count: Some(3), ..settings.clone() };
        assert_eq!(locus.run_finemap(&parallel_settings).unwrap(), fit);
    }
}

proptest! {
    #![proptest_config(build_proptest_config(400))]

    #[test]
    fn enumeration_matches_reference((locus, settings) in generate_case(21, 200.0)) {
        assert_matches_reference(&locus, &settings, 1e-8);
    }

    #[test]
    fn explicit_configurations_match_reference((locus, settings) in generate_case(8, 200.0)) {
        let mut rng = SmallRng::seed_from_u64(locus.z[0].to_bits());
        let mut subsets = (0..locus.z.len()).powerset().collect_vec();
        subsets.retain(|subset| subset == &[0] || rng.random_bool(0.3));
        let priors = subsets.into_iter().map(|subset| (subset, rng.random_range(0.1..1.0)));
        let settings = Settings {
            prior_configurations: Some(priors.collect()),
            prior_weights: None,
            max_abs_r: None,
            ..settings
        };
        assert_matches_reference(&locus, &settings, 1e-8);
        for expected in locus.compute_reference(&settings) {
            let log_bf = locus.with_locus(|locus| {
                compute_log_bayes_factor(locus, &expected.variants, &settings.effects)
            });
            assert_log_bf_close(log_bf.unwrap(), expected.log_bf);
        }
    }
}

proptest! {
    #![proptest_config(build_proptest_config(60))]

    #[test]
    fn mcmc_approximates_reference((locus, settings) in generate_case(21, 60.0)) {
        assert_matches_reference(&locus, &Settings { method: Method::Sampled, ..settings }, 0.02);
    }
}

#[test]
fn enumeration_with_many_units_matches_reference() {
    let mut settings =
        Settings { top: TOP_COUNT, ..build_settings(Method::Exact, SizePrior::UpTo(7)) };
    settings.effects.prior_variances = Some(vec![30.0]);
    assert_matches_reference(&TestLocus::simulate(23, 40, &[6.0, -5.0, 5.0], 1), &settings, 1e-8);
}

#[test]
fn mcmc_detects_pair_with_masked_effects() {
    let mut locus = TestLocus::simulate(600, 700, &[], 2);
    let is_in_high_ld = |&j: &usize| (0.85..0.95).contains(&locus.r(j, j + 1).abs());
    let causal_index = (0..599).find(is_in_high_ld).unwrap();
    let sign = locus.r(causal_index, causal_index + 1).signum();
    for j in 0..600 {
        locus.z[j] += 22.0 * (locus.r(j, causal_index) - sign * locus.r(j, causal_index + 1));
    }
    let exact_fit = locus.run_finemap(&build_settings(Method::Exact, SizePrior::UpTo(3))).unwrap();
    assert!(exact_fit.size_posteriors[0] + exact_fit.size_posteriors[1] < 0.01);
    for seed in 0..5 {
        let settings = Settings { seed, ..build_settings(Method::Sampled, SizePrior::UpTo(3)) };
        let sampled_fit = locus.run_finemap(&settings).unwrap();
        for (actual, expected) in get_pips(&sampled_fit).into_iter().zip(get_pips(&exact_fit)) {
            assert_close(actual, expected, 0.01, "PIP");
        }
    }
}

/// With no LD and a size limit that is not reached, the variants are independent, so the posterior
/// has a closed form. It is so diffuse that no configuration recurs.
#[test]
fn mcmc_normalises_diffuse_posterior() {
    let variant_count = 400;
    let locus = TestLocus {
        z: (0..variant_count).map(|j| 3.2 + 0.2 * (j % 3) as f64).collect(),
        ld: iproduct!(0..variant_count, 0..variant_count).map(|(a, b)| f64::from(a == b)).collect(),
    };
    let mut settings = build_settings(Method::Sampled, SizePrior::UpTo(32));
    settings.effects.prior_variances = Some(vec![25.0]);
    settings.prior_weights = Some(vec![0.25; variant_count]);
    let compute_odds =
        |j: usize| 0.25 * (locus.z[j].powi(2) * 25.0 / 52.0).exp() / 26f64.sqrt() / 399.0;
    let fit = locus.run_finemap(&settings).unwrap();
    for (j, pip) in get_pips(&fit).into_iter().enumerate() {
        assert_close(pip, compute_odds(j) / (1.0 + compute_odds(j)), 0.01, "PIP");
    }
    let best = &fit.configurations[0];
    let log_weight: f64 = best.variants.iter().map(|&j| compute_odds(j).ln()).sum();
    let log_total: f64 = (0..variant_count).map(|j| compute_odds(j).ln_1p()).sum();
    assert_close(best.posterior.ln(), log_weight - log_total, 0.3, "log posterior");
}

#[test]
fn validate_reports_the_same_errors_as_finemap() {
    let locus = TestLocus::simulate(3, 40, &[], 1);
    let invalid_settings = [
        Settings {
            effects: EffectSettings { n: Some(1.0), prior_variances: None },
            ..Settings::default()
        },
        Settings { size_prior: SizePrior::Weighted(vec![1.0, 0.0]), ..Settings::default() },
        Settings { prior_weights: Some(vec![1.0, -1.0, 1.0]), ..Settings::default() },
        Settings { max_abs_r: Some(1.5), ..Settings::default() },
        Settings { top: 0, ..Settings::default() },
        Settings { tolerance: Some(0.0), ..Settings::default() },
        Settings { thread_count: Some(0), ..Settings::default() },
    ];
    Settings::default().validate().unwrap();
    for settings in invalid_settings {
        let expected = locus.run_finemap(&settings).unwrap_err();
        assert_eq!(settings.validate().unwrap_err().to_string(), expected.to_string());
    }
}

#[test]
fn causal_limit_depends_on_variant_count() {
    let settings = build_settings(Method::Exact, SizePrior::UpTo(MAX_CAUSAL + 1));
    settings.validate().unwrap();
    TestLocus::simulate(3, 40, &[], 1).run_finemap(&settings).unwrap();
    let error = TestLocus::simulate(MAX_CAUSAL + 1, 40, &[], 1).run_finemap(&settings).unwrap_err();
    assert!(matches!(error, Error::Finemap(FinemapError::TooManyCausalVariants { .. })));
    assert!(error.is_too_large());
}
