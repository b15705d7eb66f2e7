//! Likelihood-ratio tests of a model's product term and full genotype table against a nested null model.

use itertools::{Itertools, izip};

use super::contrasts::CompactTable;
use super::design::{Design, Family, Observation, sum_observations};
use super::models::map_models;
use super::null_model::InitialPredictors;
use super::p_values::{PValues, TestStatistic};
use super::product::ProductEffect;
use super::regression::{Fit, LikelihoodTerms, Regression};
use super::robust_statistic::{Deflations, compute_linear_deflations, compute_logistic_deflations};
use crate::runtime::threads;
use crate::{Genotypes, JobMonitor, Result};

/// In a logistic fit, an observation with at most this deviance is perfectly predicted.
const MAX_SEPARATED_DEVIANCE: f64 = 1e-7;
/// A shift in log odds that makes a fitted probability 0 or 1 to machine precision.
const SEPARATION_LOG_ODDS: f64 = 50.0;

/// The result of likelihood-ratio tests: chi-squared for a binary trait, F for a quantitative one.
#[derive(Clone, Copy, Debug)]
pub struct TestResult {
    /// Against `NullHypothesis::NoEffect`, each is the table's.
    pub p_values: PValues,
    /// The number of estimable parameters of the table's test. If it is 0, the p-values are 1.
    pub degrees_of_freedom: usize,
    /// Not estimable against `NullHypothesis::NoEffect`.
    pub effect: ProductEffect,
}

impl TestResult {
    const UNTESTABLE: Self = Self {
        p_values: PValues::repeat(1.0),
        degrees_of_freedom: 0,
        effect: ProductEffect::NOT_ESTIMABLE,
    };
}

/// The model that the full genotype table is tested against. Both include the covariates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NullHypothesis {
    /// All lower-order terms, which gives a test of interaction.
    LowerOrders,
    /// No genetic effect, which gives a test of association.
    NoEffect,
}

/// Tests each of `models` on the samples of `design` that are called at all of its SNPs.
pub fn test_interactions(
    genotypes: &Genotypes,
    design: &Design,
    null_hypothesis: NullHypothesis,
    models: &[Vec<usize>],
    thread_count: Option<usize>,
    monitor: &JobMonitor,
) -> Result<Vec<TestResult>> {
    monitor.add_total_work(models.len() as u64);
    let initial_predictors = InitialPredictors::new(design, monitor)?;
    threads::build_requested_pool(thread_count)?.install(|| {
        map_models(genotypes, models, monitor, |snps| {
            let observations = design.aggregate_by_genotype(genotypes, snps)?;
            let predictors = initial_predictors.select(&observations);
            let null_model = fit_null_model(
                design,
                null_hypothesis,
                observations,
                snps.len(),
                predictors,
                monitor,
            )?;
            let result = match null_model {
                Some(null_model) => test_table(design, null_hypothesis, &null_model, monitor)?,
                None => TestResult::UNTESTABLE,
            };
            monitor.add_completed_work(1);
            Ok(result)
        })
    })
}

fn test_table(
    design: &Design,
    null_hypothesis: NullHypothesis,
    null_model: &NullModel,
    monitor: &JobMonitor,
) -> Result<TestResult> {
    let NullModel { table, fit: null_fit, rank: null_rank } = null_model;
    let full_model =
        Regression::without_constraints(design, &table.observations, table.row_count());
    let degrees_of_freedom = full_model.compute_rank().saturating_sub(*null_rank);
    let initial_predictors = match design.family {
        Family::Linear => null_fit.predictors.clone(),
        Family::Logistic => shift_separated_rows(table, &null_fit.predictors),
    };
    let full_fit = full_model.fit(initial_predictors, monitor)?;
    let comparison = Comparison::new(design, null_model, &full_fit, degrees_of_freedom);
    if degrees_of_freedom == 0 || comparison.residual_df < 1.0 {
        return Ok(TestResult::UNTESTABLE);
    }
    if null_hypothesis == NullHypothesis::NoEffect {
        let p_values = PValues::from_table(comparison.to_statistic(0.0), degrees_of_freedom);
        return Ok(TestResult { p_values, degrees_of_freedom, ..TestResult::UNTESTABLE });
    }

    let Deflations { product: product_deflation, table: table_deflation } = match design.family {
        Family::Linear => compute_linear_deflations(table, null_fit, comparison.dispersion),
        Family::Logistic => compute_logistic_deflations(table, null_fit, *null_rank),
    };
    let score = comparison.compute_score_statistic(&full_model, null_fit);
    let table_statistic = comparison.to_statistic(score * table_deflation);
    let (product_statistic, effect) = test_product(design, null_model, product_deflation, monitor)?;
    let p_values = PValues::new(product_statistic, table_statistic, degrees_of_freedom);
    Ok(TestResult { p_values, degrees_of_freedom, effect })
}

fn test_product(
    design: &Design,
    null_model: &NullModel,
    deflation: f64,
    monitor: &JobMonitor,
) -> Result<(TestStatistic, ProductEffect)> {
    let NullModel { table, fit: null_fit, .. } = null_model;
    let Some(constraints) = table.build_product_constraints() else {
        return Ok((TestStatistic::ZERO, ProductEffect::NOT_ESTIMABLE));
    };
    let observations = &table.observations;
    let product_model = Regression { design, observations, constraints: constraints.as_ref() };
    let fit = product_model.fit(null_fit.predictors.clone(), monitor)?;
    let comparison = Comparison::new(design, null_model, &fit, 1);
    let score = comparison.compute_score_statistic(&product_model, null_fit);
    let lower_orders = Regression { design, observations, constraints: table.contrasts.as_ref() };
    let effect = ProductEffect::from_fit(table, &lower_orders, &fit, comparison.dispersion);
    Ok((comparison.to_statistic(score * deflation), effect))
}

/// The improvement of a larger model over the null model.
struct Comparison {
    /// The decrease in deviance, divided by `dispersion`.
    scaled_deviance: f64,
    /// The larger model's residual variance, or 1 for a binary trait.
    dispersion: f64,
    /// Infinite for a binary trait, whose dispersion is known.
    residual_df: f64,
}

impl Comparison {
    /// `fit` has `df` more parameters than `null_model`.
    fn new(design: &Design, null_model: &NullModel, fit: &Fit, df: usize) -> Self {
        let observations = &null_model.table.observations;
        let (dispersion, residual_df) = match design.family {
            Family::Logistic => (1.0, f64::INFINITY),
            Family::Linear => {
                let (sample_count, _) = sum_observations(observations);
                let residual_df = sample_count - (null_model.rank + df) as f64;
                (fit.compute_residual_sum_of_squares(observations) / residual_df, residual_df)
            }
        };
        let scaled_deviance = (null_model.fit.deviance - fit.deviance) / dispersion;
        Self { scaled_deviance, dispersion, residual_df }
    }

    /// Returns the score statistic of the larger `model`; for a linear one, `scaled_deviance`.
    fn compute_score_statistic(&self, model: &Regression, null_fit: &Fit) -> f64 {
        match model.design.family {
            Family::Linear => self.scaled_deviance,
            Family::Logistic => model.compute_newton_step(null_fit).decrement,
        }
    }

    fn to_statistic(&self, robust_value: f64) -> TestStatistic {
        TestStatistic { value: self.scaled_deviance, robust_value, residual_df: self.residual_df }
    }
}

/// A fitted null model, with the table of the observations that it does not predict perfectly.
struct NullModel {
    table: CompactTable,
    fit: Fit,
    rank: usize,
}

/// Fits the null model, and drops the separated observations and refits until there are none:
/// they carry no information about the tested terms. Returns `None` if nothing can be tested.
fn fit_null_model(
    design: &Design,
    null_hypothesis: NullHypothesis,
    mut observations: Vec<Observation>,
    order: usize,
    mut predictors: Vec<f64>,
    monitor: &JobMonitor,
) -> Result<Option<NullModel>> {
    let is_informative = |terms: &LikelihoodTerms| {
        design.family == Family::Linear || terms.deviance > MAX_SEPARATED_DEVIANCE
    };
    while !observations.is_empty() {
        let table = CompactTable::new(&observations, order);
        let single_row_observations;
        let regression = match null_hypothesis {
            NullHypothesis::LowerOrders if table.contrasts.ncols() == 0 => break,
            NullHypothesis::LowerOrders => Regression {
                design,
                observations: &table.observations,
                constraints: table.contrasts.as_ref(),
            },
            NullHypothesis::NoEffect => {
                single_row_observations = observations
                    .iter()
                    .map(|&observation| Observation { row_index: 0, ..observation })
                    .collect_vec();
                Regression::without_constraints(design, &single_row_observations, 1)
            }
        };
        let fit = regression.fit(predictors, monitor)?;
        if fit.terms.iter().all(is_informative) {
            let rank = regression.compute_rank();
            return Ok(Some(NullModel { table, fit, rank }));
        }
        (observations, predictors) = izip!(observations, fit.predictors, &fit.terms)
            .filter(|(_, _, terms)| is_informative(terms))
            .map(|(observation, predictor, _)| (observation, predictor))
            .unzip();
    }
    Ok(None)
}

/// Returns starting log odds for the full model. The estimate for a row with one class only is
/// infinite, so starting it near that limit saves many Newton steps.
fn shift_separated_rows(table: &CompactTable, null_log_odds: &[f64]) -> Vec<f64> {
    let mut has_controls = vec![false; table.row_count()];
    let mut has_cases = vec![false; table.row_count()];
    for observation in &table.observations {
        let row_index = observation.row_index as usize;
        has_controls[row_index] |= observation.sum < observation.sample_count;
        has_cases[row_index] |= observation.sum > 0.0;
    }
    izip!(&table.observations, null_log_odds)
        .map(|(observation, &log_odds)| {
            let row_index = observation.row_index as usize;
            match (has_controls[row_index], has_cases[row_index]) {
                (true, false) => log_odds - SEPARATION_LOG_ODDS,
                (false, true) => log_odds + SEPARATION_LOG_ODDS,
                _ => log_odds,
            }
        })
        .collect()
}
