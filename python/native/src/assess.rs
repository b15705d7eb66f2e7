//! Bindings of `credloci::assess`.

use credloci::assess::{
    self, Design, Family, InteractionFinemapSettings, NullHypothesis, PValues, TestResult,
    TestStatistic,
};
use credloci::scan::MAX_ORDER;
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::Array;
use crate::cohort::Cohort;
use crate::errors::OrRaise;
use crate::genotypes::Genotypes;
use crate::interruptible::run_interruptible;

/// The SNP indices of each model.
type Models = Vec<Vec<usize>>;
/// A model's posterior, the empty model's posterior, the best subset, and the largest r².
type SubsetPosterior = (f64, f64, Vec<usize>, f64);

/// Computes each model's posterior among its subsets.
#[pyfunction]
pub fn compute_subset_posteriors(
    py: Python<'_>,
    genotypes: &Genotypes,
    cohort: &Cohort,
    models: Models,
    log_priors: [f64; MAX_ORDER + 1],
    threads: Option<usize>,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<Vec<SubsetPosterior>> {
    let results = run_interruptible(py, on_progress.as_ref(), |monitor| {
        assess::compute_subset_posteriors(
            &genotypes.0,
            &cohort.0,
            &models,
            log_priors,
            threads,
            monitor,
        )
    })?;
    Ok(results
        .into_iter()
        .map(|result| (result.posterior, result.null_posterior, result.best_subset, result.max_r2))
        .collect())
}

/// The arguments of `Design::new`, and the choice of null hypothesis.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Regressors<'py> {
    is_logistic: bool,
    is_association_test: bool,
    values: PyReadonlyArray1<'py, f64>,
    covariates: PyReadonlyArray2<'py, f64>,
}

impl Regressors<'_> {
    fn build_design(&self) -> PyResult<Design> {
        let family = if self.is_logistic { Family::Logistic } else { Family::Linear };
        Design::new(family, self.values.as_slice()?, &copy_row_major(&self.covariates)).or_raise()
    }
}

/// Returns, flattened, each model's p-values (table, product, conservative), degrees of freedom,
/// and the product term's coefficient and standard error.
#[pyfunction]
pub fn test_interactions<'py>(
    py: Python<'py>,
    genotypes: &Genotypes,
    regressors: Regressors,
    models: Models,
    threads: Option<usize>,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<Array<'py, f64>> {
    let null_hypothesis = if regressors.is_association_test {
        NullHypothesis::NoEffect
    } else {
        NullHypothesis::LowerOrders
    };
    let design = regressors.build_design()?;
    let results = run_interruptible(py, on_progress.as_ref(), |monitor| {
        assess::test_interactions(&genotypes.0, &design, null_hypothesis, &models, threads, monitor)
    })?;
    let rows = results.into_iter().map(|TestResult { p_values, degrees_of_freedom, effect }| {
        let PValues { table, product, conservative } = p_values;
        [table, product, conservative, degrees_of_freedom as f64, effect.beta, effect.se]
    });
    Ok(Vec::from_iter(rows.flatten()).into_pyarray(py))
}

/// Returns, flattened, the coefficient and the standard error of each model's product term.
#[pyfunction]
pub fn estimate_product_effects<'py>(
    py: Python<'py>,
    genotypes: &Genotypes,
    regressors: Regressors,
    models: Models,
    threads: Option<usize>,
) -> PyResult<Array<'py, f64>> {
    let design = regressors.build_design()?;
    let effects = run_interruptible(py, None, |monitor| {
        assess::estimate_product_effects(&genotypes.0, &design, &models, threads, monitor)
    })?;
    let values = effects.into_iter().flat_map(|effect| [effect.beta, effect.se]);
    Ok(Vec::from_iter(values).into_pyarray(py))
}

/// Returns the p-values (table, product, conservative) of two `TestStatistic`s, given as tuples.
#[pyfunction]
pub fn compute_test_p_values(
    product: (f64, f64, f64),
    table: (f64, f64, f64),
    df: usize,
) -> (f64, f64, f64) {
    let [product, table] = [product, table].map(|(value, robust_value, residual_df)| {
        TestStatistic { value, robust_value, residual_df }
    });
    let p_values = PValues::new(product, table, df);
    (p_values.table, p_values.product, p_values.conservative)
}

/// Fits a logistic regression, and returns the log odds of each sample whose value is not NaN.
///
/// `values` is 0, 1 or NaN. `covariates` has a row for each value that is not NaN, and columns
/// with a variance near 1. The intercept is implicit.
#[pyfunction]
pub fn fit_null_logistic<'py>(
    py: Python<'py>,
    values: PyReadonlyArray1<'py, f64>,
    covariates: PyReadonlyArray2<'py, f64>,
) -> PyResult<Array<'py, f64>> {
    let covariates = copy_row_major(&covariates);
    let values = values.as_array().to_vec();
    let log_odds = run_interruptible(py, None, |monitor| {
        assess::fit_null_logistic(&Design::new(Family::Logistic, &values, &covariates)?, monitor)
    })?;
    Ok(log_odds.into_pyarray(py))
}

/// The dict form of `InteractionFinemapSettings`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct InteractionFinemapRequest {
    snps: Vec<usize>,
    min_r2: f64,
    coverage: f64,
    top: usize,
    threads: Option<usize>,
}

impl From<InteractionFinemapRequest> for InteractionFinemapSettings {
    fn from(request: InteractionFinemapRequest) -> Self {
        Self {
            eligible_snps: request.snps,
            min_r2: request.min_r2,
            coverage: request.coverage,
            top: request.top,
            thread_count: request.threads,
        }
    }
}

/// The dict form of `assess::Side`, with its credible set flattened.
#[derive(IntoPyObject)]
pub struct Side {
    snps: Vec<usize>,
    r2: Vec<f64>,
    pips: Vec<f64>,
    members: Vec<usize>,
    coverage: f64,
    min_abs_r: f64,
}

impl From<assess::Side> for Side {
    fn from(side: assess::Side) -> Self {
        Self {
            snps: side.snps,
            r2: side.r2,
            pips: side.pips,
            members: side.credible_set.variants,
            coverage: side.credible_set.coverage,
            min_abs_r: side.credible_set.min_abs_r,
        }
    }
}

/// The dict form of `assess::Group`, with its posterior flattened.
#[derive(IntoPyObject)]
pub struct Group {
    members: Vec<usize>,
    sides: Vec<Side>,
    /// The SNP indices, log Bayes factor and posterior of each top combination.
    combinations: Vec<(Vec<usize>, f64, f64)>,
    scored: usize,
    omitted_posterior: f64,
}

impl From<assess::Group> for Group {
    fn from(assess::Group { model_indices, posterior }: assess::Group) -> Self {
        Self {
            members: model_indices,
            sides: posterior.sides.into_iter().map(Side::from).collect(),
            combinations: posterior
                .combinations
                .into_iter()
                .map(|combination| (combination.snps, combination.log_bf, combination.posterior))
                .collect(),
            scored: posterior.scored_count,
            omitted_posterior: posterior.omitted_mass,
        }
    }
}

/// Groups the models by LD, and fine-maps each group.
#[pyfunction]
pub fn finemap_interactions(
    py: Python<'_>,
    genotypes: &Genotypes,
    cohort: &Cohort,
    models: Models,
    request: InteractionFinemapRequest,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<Vec<Group>> {
    let settings = InteractionFinemapSettings::from(request);
    let groups = run_interruptible(py, on_progress.as_ref(), |monitor| {
        assess::finemap_interactions(&genotypes.0, &cohort.0, &models, &settings, monitor)
    })?;
    Ok(groups.into_iter().map(Group::from).collect())
}

/// `as_slice` would misread a Fortran-ordered array, but iteration is always row-major.
fn copy_row_major(matrix: &PyReadonlyArray2<f64>) -> Vec<f64> {
    matrix.as_array().iter().copied().collect()
}
