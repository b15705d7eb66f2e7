//! The null logistic model: case status on an intercept and the covariates, with no SNP.

use super::design::{Design, Family, Observation, sum_observations};
use super::regression::Regression;
use crate::error::AnalysisError;
use crate::{JobMonitor, Result};

/// `Regression::fit` stops once the deviance has converged, when the log odds have only about half
/// of their digits. Convergence is quadratic, so this many more steps reach the rounding error.
const REFINEMENT_STEP_COUNT: usize = 2;
/// A fit whose Newton decrement, in units of deviance, exceeds this has not converged.
const MAX_FINAL_DECREMENT: f64 = 1e-8;

/// Fits the logistic regression of `design` by maximum likelihood, and returns the fitted log odds
/// of each included sample, in sample order.
///
/// Collinear covariates are allowed. Under separation, as in a covariate level with one class
/// only, the affected log odds are finite but large: typically 20 to 40 in magnitude, and unbounded
/// if a continuous covariate separates the classes.
///
/// # Errors
///
/// Fails if `design` is not `Family::Logistic` with a trait of 0 and 1, if the fit does not
/// converge, or if `monitor` is cancelled.
pub fn fit_null_logistic(design: &Design, monitor: &JobMonitor) -> Result<Vec<f64>> {
    check_binary_trait(design)?;
    let observations = design.aggregate_by_pattern();
    if observations.is_empty() {
        return Ok(Vec::new());
    }
    // The effect of the single row is the intercept.
    let regression = Regression::without_constraints(design, &observations, 1);
    let mut fit = regression.fit(compute_constant_log_odds(&observations), monitor)?;
    for _ in 0..REFINEMENT_STEP_COUNT {
        let step = regression.compute_newton_step(&fit);
        let Some(next_fit) = regression.try_step(&fit, &step, 1.0) else { break };
        fit = next_fit;
    }
    let decrement = regression.compute_newton_step(&fit).decrement;
    if decrement.is_nan() || decrement.abs() > MAX_FINAL_DECREMENT {
        return Err(AnalysisError::LogisticNotConverged { decrement }.into());
    }
    let samples = design.iter_included_samples();
    Ok(samples.map(|sample| fit.predictors[sample.pattern_index as usize]).collect())
}

/// The linear predictor of each covariate pattern at which the fits of all the models start.
pub(super) struct InitialPredictors(Vec<f64>);

impl InitialPredictors {
    /// Uses 0 for a linear model, which needs one step, and otherwise the fit with no SNP.
    pub fn new(design: &Design, monitor: &JobMonitor) -> Result<Self> {
        let observations = design.aggregate_by_pattern();
        if design.family == Family::Linear || observations.is_empty() {
            return Ok(Self(vec![0.0; observations.len()]));
        }
        let regression = Regression::without_constraints(design, &observations, 1);
        Ok(Self(regression.fit(compute_constant_log_odds(&observations), monitor)?.predictors))
    }

    pub fn select(&self, observations: &[Observation]) -> Vec<f64> {
        observations.iter().map(|observation| self.0[observation.pattern_index as usize]).collect()
    }
}

/// Returns, for each observation, the overall log odds with a pseudocount of 0.5 in each class.
fn compute_constant_log_odds(observations: &[Observation]) -> Vec<f64> {
    let (sample_count, case_count) = sum_observations(observations);
    vec![((case_count + 0.5) / (sample_count - case_count + 0.5)).ln(); observations.len()]
}

fn check_binary_trait(design: &Design) -> Result<()> {
    if design.family != Family::Logistic {
        return Err(AnalysisError::NonLogisticDesign.into());
    }
    let mut values = design.iter_included_samples().map(|sample| sample.value);
    match values.find(|&value| value != 0.0 && value != 1.0) {
        Some(value) => Err(AnalysisError::NonBinaryTrait { value }.into()),
        None => Ok(()),
    }
}
