//! Linear and logistic regression on covariates and on constrained effects of a table's rows.
//!
//! The model of all lower-order terms of k SNPs has nearly as many parameters as the table has
//! rows, but only 2^k linear constraints. So each row gets an effect, and each Newton (IRLS) step
//! is projected onto the subspace that satisfies the constraints.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::Solve;
use faer::{Accum, Mat, MatRef, Par, Side};
use itertools::izip;

use super::design::{Design, Family, Observation};
use crate::stats::linalg::orthonormalise;
use crate::{JobMonitor, Result};

const MAX_ITERATIONS: usize = 200;
/// The fit stops when the predicted decrease in deviance is below this.
const CONVERGENCE_TOLERANCE: f64 = 1e-10;
/// The relative increase in deviance that a step may cause. Near the optimum, the rounding error
/// of the sum over observations exceeds the true decrease.
const DEVIANCE_ROUNDING_TOLERANCE: f64 = 1e-11;
/// The largest change in a log odds in iteration 0; it grows by 1 with each iteration. A full
/// Newton step can overshoot so far that a row's IRLS weight vanishes.
const MAX_INITIAL_LOG_ODDS_CHANGE: usize = 4;
/// Under separation, each Newton decrement is about 1/e of the previous one.
const SEPARATION_DECREMENT_RATIOS: Range<f64> = 0.33..0.41;
/// The multiple of the Newton step that is tried under separation, to save iterations.
const SEPARATION_STEP_LENGTH: f64 = 8.0;
/// The minimum IRLS weight of a sample, which keeps the equations non-singular under separation.
const MIN_WEIGHT: f64 = 1e-14;
/// Added to the diagonal of the information matrix, as a fraction of `information_scale`.
const RELATIVE_RIDGE: f64 = 1e-12;
/// An eigenvalue of at most this fraction of `information_scale` does not count towards the rank.
const RANK_TOLERANCE: f64 = 1e-9;
/// The lower limit of the residual sum of squares, as a fraction of the total. In a perfect fit,
/// the computed value is only rounding error.
const MIN_RESIDUAL_FRACTION: f64 = 1e-10;
const PATTERNS_PER_BLOCK: usize = 512;

/// A generalised linear model with an effect for each table row and a slope for each covariate.
pub(super) struct Regression<'a> {
    pub design: &'a Design,
    /// Their row indices must cover `0..constraints.nrows()`.
    pub observations: &'a [Observation],
    /// The vector of row effects is orthogonal to each column.
    pub constraints: MatRef<'a, f64>,
}

/// The likelihood at one value of the parameters. Each vector has an entry for each observation.
pub(super) struct Fit {
    /// The linear predictors: log odds or means.
    pub predictors: Vec<f64>,
    pub terms: Vec<LikelihoodTerms>,
    pub deviance: f64,
}

impl Fit {
    /// Adds to a linear fit's deviance the trait's sum of squares, which it omits.
    pub fn compute_residual_sum_of_squares(&self, observations: &[Observation]) -> f64 {
        let total: f64 = observations.iter().map(|observation| observation.sum_of_squares).sum();
        (total + self.deviance).max(MIN_RESIDUAL_FRACTION * total)
    }
}

pub(super) struct NewtonStep {
    /// The change in each observation's linear predictor.
    changes: Vec<f64>,
    /// The squared Newton decrement: the decrease in deviance that the quadratic model predicts.
    pub decrement: f64,
}

/// The normal equations of a Newton step, with the row effects eliminated.
struct NormalEquations {
    /// For each row, the inverse square root of its total IRLS weight.
    row_scales: Vec<f64>,
    /// For each row, the scaled sums of the weighted covariates and, in the last column, of the
    /// gradient; projected to satisfy the constraints.
    row_sums: Mat<f64>,
    /// The Schur complement of the row effects in the information matrix, augmented with the
    /// covariates' gradient as the last column.
    augmented_information: Mat<f64>,
    /// The largest diagonal entry of the covariates' information before the elimination.
    information_scale: f64,
}

/// The sums of the IRLS weights and gradients of the observations with one covariate pattern.
#[derive(Clone, Copy, Default)]
struct PatternSums {
    weight: f64,
    gradient: f64,
}

impl<'a> Regression<'a> {
    pub fn without_constraints(
        design: &'a Design,
        observations: &'a [Observation],
        row_count: usize,
    ) -> Self {
        let constraints = MatRef::from_column_major_slice(&[], row_count, 0);
        Self { design, observations, constraints }
    }

    /// Minimises the deviance from `initial_predictors`, which must be attainable by the model.
    ///
    /// Under separation, the deviance approaches its infimum as the effects diverge. After
    /// `MAX_ITERATIONS`, the last iterate is returned.
    pub fn fit(&self, initial_predictors: Vec<f64>, monitor: &JobMonitor) -> Result<Fit> {
        let mut fit = self.evaluate_likelihood(initial_predictors);
        let mut previous_decrement = f64::INFINITY;
        for iteration in 0..MAX_ITERATIONS {
            monitor.check_cancelled()?;
            let step = self.compute_newton_step(&fit);
            if self.design.family == Family::Linear {
                // One Newton step solves a least-squares problem.
                return Ok(self.search_line(&fit, &step, 1.0).unwrap_or(fit));
            }
            let length = choose_step_length(&step, previous_decrement, iteration);
            let Some(next_fit) = self.search_line(&fit, &step, length) else { break };
            fit = next_fit;
            previous_decrement = step.decrement;
        }
        Ok(fit)
    }

    /// Returns the number of identifiable parameters.
    pub fn compute_rank(&self) -> usize {
        let row_effect_count = self.constraints.nrows() - self.constraints.ncols();
        let covariate_count = self.design.patterns().nrows();
        if covariate_count == 0 {
            return row_effect_count;
        }
        let unit_weight_terms: Vec<_> = self
            .observations
            .iter()
            .map(|observation| LikelihoodTerms::new(Family::Linear, observation, 0.0))
            .collect();
        let equations = self.build_normal_equations(&unit_weight_terms);
        let information = equations.augmented_information.subcols(0, covariate_count);
        let eigenvalues = information.self_adjoint_eigenvalues(Side::Lower).unwrap_or_default();
        let threshold = RANK_TOLERANCE * equations.information_scale;
        row_effect_count + eigenvalues.iter().filter(|&&eigenvalue| eigenvalue > threshold).count()
    }

    pub fn compute_newton_step(&self, fit: &Fit) -> NewtonStep {
        self.solve_normal_equations(&fit.terms)
    }

    /// Regresses `row_values`, which has a value for each table row, on the model with the weights
    /// of `fit`. Returns each observation's residual.
    pub fn compute_weighted_residuals(&self, fit: &Fit, row_values: &[f64]) -> Vec<f64> {
        let values =
            self.observations.iter().map(|observation| row_values[observation.row_index as usize]);
        let terms: Vec<_> = izip!(values.clone(), &fit.terms)
            .map(|(value, terms)| LikelihoodTerms { gradient: terms.weight * value, ..*terms })
            .collect();
        let fitted_values = self.solve_normal_equations(&terms).changes;
        izip!(values, fitted_values).map(|(value, fitted_value)| value - fitted_value).collect()
    }

    fn solve_normal_equations(&self, terms: &[LikelihoodTerms]) -> NewtonStep {
        let NormalEquations { row_scales, row_sums, mut augmented_information, information_scale } =
            self.build_normal_equations(terms);
        let covariate_count = augmented_information.nrows();
        for i in 0..covariate_count {
            augmented_information[(i, i)] += RELATIVE_RIDGE * information_scale + f64::MIN_POSITIVE;
        }
        let information = augmented_information.subcols(0, covariate_count);
        let slopes = information.partial_piv_lu().solve(augmented_information.col(covariate_count));
        let row_effects =
            row_sums.col(covariate_count) - row_sums.subcols(0, covariate_count) * &slopes;
        let pattern_effects = self.design.patterns().transpose() * &slopes;
        let changes: Vec<_> = self
            .observations
            .iter()
            .map(|observation| {
                let row_index = observation.row_index as usize;
                row_scales[row_index] * row_effects[row_index]
                    + pattern_effects[observation.pattern_index as usize]
            })
            .collect();
        let decrement =
            changes.iter().zip(terms).map(|(change, terms)| change * terms.gradient).sum();
        NewtonStep { changes, decrement }
    }

    /// Returns the fit after `length` times `step`, or `None` if that increases the deviance.
    pub fn try_step(&self, fit: &Fit, step: &NewtonStep, length: f64) -> Option<Fit> {
        let predictors = fit
            .predictors
            .iter()
            .zip(&step.changes)
            .map(|(predictor, change)| predictor + length * change)
            .collect();
        let next_fit = self.evaluate_likelihood(predictors);
        let max_deviance = fit.deviance + DEVIANCE_ROUNDING_TOLERANCE * fit.deviance.abs();
        (next_fit.deviance <= max_deviance).then_some(next_fit)
    }

    /// Halves `length` until the step is accepted. Returns `None` once the predicted decrease in
    /// deviance is NaN or below `CONVERGENCE_TOLERANCE`.
    fn search_line(&self, fit: &Fit, step: &NewtonStep, mut length: f64) -> Option<Fit> {
        while length * step.decrement >= CONVERGENCE_TOLERANCE {
            if let Some(next_fit) = self.try_step(fit, step, length) {
                return Some(next_fit);
            }
            length /= 2.0;
        }
        None
    }

    fn evaluate_likelihood(&self, predictors: Vec<f64>) -> Fit {
        let family = self.design.family;
        let terms: Vec<_> = self
            .observations
            .iter()
            .zip(&predictors)
            .map(|(observation, &predictor)| LikelihoodTerms::new(family, observation, predictor))
            .collect();
        let deviance = terms.iter().map(|terms| terms.deviance).sum();
        Fit { predictors, terms, deviance }
    }

    fn build_normal_equations(&self, terms: &[LikelihoodTerms]) -> NormalEquations {
        let (covariate_count, pattern_count) = self.design.patterns().shape();
        let row_count = self.constraints.nrows();
        let mut row_weights = vec![0.0_f64; row_count];
        // Transposed, so that the sums of one table row are contiguous.
        let mut unscaled_row_sums = Mat::<f64>::zeros(covariate_count + 1, row_count);
        let mut pattern_sums = vec![PatternSums::default(); pattern_count];
        for (observation, &LikelihoodTerms { weight, gradient, .. }) in
            self.observations.iter().zip(terms)
        {
            let row_index = observation.row_index as usize;
            let pattern = self.design.get_pattern(observation.pattern_index);
            let sums = unscaled_row_sums.col_as_slice_mut(row_index);
            for (sum, covariate) in sums.iter_mut().zip(pattern) {
                *sum += weight * covariate;
            }
            sums[covariate_count] += gradient;
            row_weights[row_index] += weight;
            let pattern_sum = &mut pattern_sums[observation.pattern_index as usize];
            pattern_sum.weight += weight;
            pattern_sum.gradient += gradient;
        }

        let mut augmented_information = self.compute_augmented_information(&pattern_sums);
        let information_scale =
            (0..covariate_count).map(|i| augmented_information[(i, i)]).fold(0.0, f64::max);

        let row_scales: Vec<_> = row_weights.iter().map(|weight| weight.sqrt().recip()).collect();
        let mut row_sums = scale_rows(unscaled_row_sums.transpose(), &row_scales);
        if self.constraints.ncols() > 0 {
            let constraint_basis = orthonormalise(scale_rows(self.constraints, &row_scales));
            row_sums -= &constraint_basis * (constraint_basis.transpose() * &row_sums);
        }
        augmented_information -= row_sums.subcols(0, covariate_count).transpose() * &row_sums;
        NormalEquations { row_scales, row_sums, augmented_information, information_scale }
    }

    /// Returns the covariates' information XᵀWX, with their gradient as an extra last column.
    fn compute_augmented_information(&self, pattern_sums: &[PatternSums]) -> Mat<f64> {
        let patterns = self.design.patterns();
        let covariate_count = patterns.nrows();
        let mut information = Mat::zeros(covariate_count, covariate_count + 1);
        let mut buffer = Vec::new();
        for (block_index, block) in pattern_sums.chunks(PATTERNS_PER_BLOCK).enumerate() {
            let start_index = block_index * PATTERNS_PER_BLOCK;
            buffer.clear();
            for (pattern_index, sums) in (start_index as u32..).zip(block) {
                let pattern = self.design.get_pattern(pattern_index);
                buffer.extend(pattern.iter().map(|covariate| sums.weight * covariate));
                buffer.push(sums.gradient);
            }
            let block_patterns = patterns.subcols(start_index, block.len());
            let weighted_patterns =
                MatRef::from_row_major_slice(&buffer, block.len(), covariate_count + 1);
            matmul(&mut information, Accum::Add, block_patterns, weighted_patterns, 1.0, Par::Seq);
        }
        information
    }
}

/// Returns the multiple of `step` at which the line search of a logistic regression starts.
fn choose_step_length(step: &NewtonStep, previous_decrement: f64, iteration: usize) -> f64 {
    let is_separating =
        SEPARATION_DECREMENT_RATIOS.contains(&(step.decrement / previous_decrement));
    let max_length = if is_separating { SEPARATION_STEP_LENGTH } else { 1.0 };
    let largest_change = step.changes.iter().fold(0.0, |largest, change| change.abs().max(largest));
    let max_change = (MAX_INITIAL_LOG_ODDS_CHANGE + iteration) as f64;
    (max_change / largest_change).min(max_length)
}

/// Returns `matrix` with each row multiplied by its entry of `scales`.
pub(super) fn scale_rows(matrix: MatRef<f64>, scales: &[f64]) -> Mat<f64> {
    Mat::from_fn(scales.len(), matrix.ncols(), |i, j| scales[i] * matrix[(i, j)])
}

/// One observation's contribution to the likelihood and to its derivatives.
pub(super) struct LikelihoodTerms {
    /// For `Family::Linear`, it omits the trait's sum of squares, which is constant.
    pub deviance: f64,
    /// The derivative of the log likelihood by the linear predictor: the sum of the residuals.
    pub gradient: f64,
    /// The IRLS weight.
    pub weight: f64,
}

impl LikelihoodTerms {
    fn new(family: Family, observation: &Observation, predictor: f64) -> Self {
        let Observation { sample_count, sum, .. } = *observation;
        if family == Family::Linear {
            let gradient = sum - sample_count * predictor;
            let deviance = -predictor * (gradient + sum);
            return Self { deviance, gradient, weight: sample_count };
        }
        // Computed for the less probable class, so that a small probability keeps its precision.
        let (minor_class_count, sign) =
            if predictor < 0.0 { (sum, 1.0) } else { (sample_count - sum, -1.0) };
        let odds = libm::exp(-predictor.abs());
        let probability = odds / (1.0 + odds);
        Self {
            deviance: 2.0
                * (sample_count * libm::log(1.0 + odds) + minor_class_count * predictor.abs()),
            gradient: sign * (minor_class_count - sample_count * probability),
            weight: sample_count * (probability * (1.0 - probability)).max(MIN_WEIGHT),
        }
    }
}
