//! Checks that the null logistic model solves its score equations.

use credloci::assess::{Design, Family, fit_null_logistic};
use credloci::error::AnalysisError;
use credloci::{Error, JobMonitor};
use itertools::{Itertools, izip};
use rand::prelude::*;

const SAMPLE_COUNT: usize = 2_000;
/// The largest absolute score, which is a sum over `SAMPLE_COUNT` residuals.
const SCORE_TOLERANCE: f64 = 1e-11;
/// Under separation, the score only tends to 0.
const SEPARATED_SCORE_TOLERANCE: f64 = 1e-8;

fn compute_probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Returns the trait, and a uniform, a skewed and a binary covariate for each sample.
fn simulate_samples(seed: u64) -> (Vec<f64>, Vec<[f64; 3]>) {
    let mut rng = StdRng::seed_from_u64(seed);
    (0..SAMPLE_COUNT)
        .map(|_| {
            let uniform: f64 = rng.random_range(-1.7..1.7);
            let skewed = rng.random_range(0.001..1.0_f64).ln();
            let indicator = f64::from(rng.random_bool(0.2));
            let log_odds = -1.0 + uniform + 0.5 * skewed + indicator;
            let value = f64::from(rng.random_bool(compute_probability(log_odds)));
            (value, [uniform, skewed, indicator])
        })
        .unzip()
}

fn fit_log_odds<const N: usize>(values: &[f64], covariates: &[[f64; N]]) -> Vec<f64> {
    let design = Design::new(Family::Logistic, values, covariates.as_flattened()).unwrap();
    fit_null_logistic(&design, &JobMonitor::default()).unwrap()
}

/// Asserts that the residuals are orthogonal to the intercept and to each covariate.
fn assert_scores_are_zero<const N: usize>(
    values: &[f64],
    covariates: &[[f64; N]],
    log_odds: &[f64],
    tolerance: f64,
) {
    assert_eq!(log_odds.len(), values.len());
    let residuals = izip!(values, log_odds)
        .map(|(value, &log_odds)| value - compute_probability(log_odds))
        .collect_vec();
    let intercept_score: f64 = residuals.iter().sum();
    assert!(intercept_score.abs() < tolerance, "the intercept's score is {intercept_score:e}");
    for index in 0..N {
        let score: f64 = izip!(&residuals, covariates).map(|(r, row)| r * row[index]).sum();
        assert!(score.abs() < tolerance, "the score of covariate {index} is {score:e}");
    }
}

#[test]
fn score_equations_hold() {
    for seed in 0..10 {
        let (values, covariates) = simulate_samples(seed);
        let log_odds = fit_log_odds(&values, &covariates);
        assert_scores_are_zero(&values, &covariates, &log_odds, SCORE_TOLERANCE);
    }
}

#[test]
fn log_odds_are_in_sample_order() {
    let values = [1.0, f64::NAN, 1.0, 0.0, 0.0, f64::NAN, 1.0, 0.0, 0.0];
    let covariates = [[0.0], [1.0], [0.0], [1.0], [1.0], [0.0], [0.0]];
    let expected_odds = [1.0 / 3.0, 2.0, 1.0 / 3.0, 2.0, 2.0, 1.0 / 3.0, 1.0 / 3.0_f64];
    for (log_odds, odds) in fit_log_odds(&values, &covariates).into_iter().zip_eq(expected_odds) {
        assert!((log_odds - odds.ln()).abs() < 1e-13, "expected {}, got {log_odds}", odds.ln());
    }
}

#[test]
fn intercept_only_model_fits_the_case_fraction() {
    let log_odds = fit_log_odds(&[1.0, 0.0, 0.0, 0.0], &[[0.0; 0]; 4]);
    assert_eq!(log_odds.len(), 4);
    assert!(log_odds.iter().all(|value| (value + 3.0_f64.ln()).abs() < 1e-13), "{log_odds:?}");
}

#[test]
fn collinear_covariates_do_not_change_the_fit() {
    let (values, covariates) = simulate_samples(1);
    let collinear_covariates = covariates.iter().map(|&[a, b, c]| [a, b, c, a - b]).collect_vec();
    let expected = fit_log_odds(&values, &covariates);
    for (actual, expected) in izip!(fit_log_odds(&values, &collinear_covariates), expected) {
        assert!((actual - expected).abs() < 1e-10, "expected {expected}, got {actual}");
    }
}

#[test]
fn separated_level_has_large_log_odds() {
    for (class, sign) in [(0.0, -1.0), (1.0, 1.0)] {
        let (mut values, covariates) = simulate_samples(2);
        let separated_indices = covariates.iter().positions(|row| row[2] == 1.0).collect_vec();
        for &index in &separated_indices {
            values[index] = class;
        }
        let log_odds = fit_log_odds(&values, &covariates);
        assert!(log_odds.iter().all(|value| value.is_finite()));
        assert!(separated_indices.iter().all(|&index| sign * log_odds[index] > 15.0));
        assert_scores_are_zero(&values, &covariates, &log_odds, SEPARATED_SCORE_TOLERANCE);
    }
}

fn get_fit_error(family: Family, values: &[f64], covariates: &[f64]) -> AnalysisError {
    let design = Design::new(family, values, covariates).unwrap();
    match fit_null_logistic(&design, &JobMonitor::default()) {
        Err(Error::Analysis(error)) => error,
        result => panic!("expected an AnalysisError, got {result:?}"),
    }
}

#[test]
fn non_convergence_is_an_error() {
    // The classes are separated by a margin so narrow that the slope must exceed 1e5.
    let error = get_fit_error(Family::Logistic, &[0.0, 0.0, 1.0, 1.0], &[-1.0, -1e-5, 1e-5, 1.0]);
    assert!(matches!(error, AnalysisError::LogisticNotConverged { .. }), "{error}");
}

#[test]
fn non_binary_traits_are_rejected() {
    let error = get_fit_error(Family::Logistic, &[0.0, 1.0, 2.0], &[]);
    assert!(matches!(error, AnalysisError::NonBinaryTrait { value: 2.0 }), "{error}");
    let error = get_fit_error(Family::Linear, &[0.0, 1.0], &[]);
    assert!(matches!(error, AnalysisError::NonLogisticDesign), "{error}");
}
