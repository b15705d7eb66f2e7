//! Bindings of single-model scoring, and of the searches that run in one call.

use credloci::scan::{FoldResult, Folds, ListLimits, Rankings, Scan, Settings};
use credloci::scores::Criterion;
use credloci::simd::Backend;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::Array;
use crate::cohort::Cohort;
use crate::errors::OrRaise;
use crate::genotypes::Genotypes;
use crate::interruptible::run_interruptible;
use crate::order_results::OrderResult;

#[pyfunction]
pub fn list_criteria() -> Vec<&'static str> {
    Criterion::list_names()
}

#[pyfunction]
pub fn list_backends() -> Vec<&'static str> {
    Backend::list_available().into_iter().map(Backend::name).collect()
}

#[pyfunction]
pub fn score_model(
    py: Python<'_>,
    genotypes: &Genotypes,
    cohort: &Cohort,
    snps: Vec<usize>,
) -> PyResult<Option<f64>> {
    let model_score =
        py.detach(|| credloci::scan::score_model(&genotypes.0, &cohort.0, &snps)).or_raise()?;
    Ok(model_score.map(|model_score| model_score.score))
}

/// Returns the flattened contingency table: each row's controls and then its cases.
#[pyfunction]
pub fn count_table<'py>(
    py: Python<'py>,
    genotypes: &Genotypes,
    cohort: &Cohort,
    snps: Vec<usize>,
) -> PyResult<Array<'py, u32>> {
    let table =
        py.detach(|| credloci::scan::count_table(&genotypes.0, &cohort.0, &snps)).or_raise()?;
    Ok(table.into_flattened().into_pyarray(py))
}

/// Returns, for each row of the table, the probability of being a case and whether it is high-risk.
#[pyfunction]
pub fn compute_risks(
    py: Python<'_>,
    genotypes: &Genotypes,
    cohort: &Cohort,
    snps: Vec<usize>,
) -> PyResult<(Vec<f64>, Vec<bool>)> {
    let table =
        py.detach(|| credloci::scan::count_table(&genotypes.0, &cohort.0, &snps)).or_raise()?;
    let risks = credloci::scores::compute_risks(cohort.0.criterion(), cohort.0.strata(), &table);
    Ok(risks.into_iter().map(|risk| (risk.probability, risk.is_high)).unzip())
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SearchRequest {
    snps: Vec<usize>,
    partners: Option<Vec<usize>>,
    orders: Vec<usize>,
    top: Option<usize>,
    threshold: Option<f64>,
    threads: Option<usize>,
    backend: String,
}

impl SearchRequest {
    pub fn into_settings(self) -> PyResult<Settings> {
        let Self { snps, partners, orders, top, threshold, threads, backend } = self;
        let list_limits = ListLimits { top, threshold };
        let backend = backend.parse().or_raise()?;
        Ok(Settings { snps, partners, orders, list_limits, thread_count: threads, backend })
    }
}

#[pyfunction]
pub fn validate_scan(
    genotypes: &Genotypes,
    cohort: &Cohort,
    request: SearchRequest,
) -> PyResult<()> {
    request.into_settings()?.validate(&genotypes.0, &cohort.0).or_raise()
}

#[pyfunction]
pub fn scan<'py>(
    py: Python<'py>,
    genotypes: &Genotypes,
    cohort: &Cohort,
    request: SearchRequest,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<Vec<OrderResult<'py>>> {
    run_scan(py, genotypes, &cohort.0, request, Rankings::ScoreAndGain, on_progress)
}

pub fn run_scan<'py>(
    py: Python<'py>,
    genotypes: &Genotypes,
    cohort: &credloci::scan::Cohort,
    request: SearchRequest,
    rankings: Rankings,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<Vec<OrderResult<'py>>> {
    let settings = request.into_settings()?;
    let results = run_interruptible(py, on_progress.as_ref(), |monitor| {
        let scan = Scan::with_rankings(&genotypes.0, cohort, settings, rankings, monitor)?;
        Ok(scan
            .run(scan.units(), monitor)?
            .into_iter()
            .zip(scan.model_counts())
            .collect::<Vec<_>>())
    })?;
    Ok(OrderResult::from_results(py, results))
}

#[pyfunction]
pub fn beam_search<'py>(
    py: Python<'py>,
    genotypes: &Genotypes,
    cohort: &Cohort,
    starts: Vec<usize>,
    request: SearchRequest,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<Vec<OrderResult<'py>>> {
    let settings = request.into_settings()?;
    let results = run_interruptible(py, on_progress.as_ref(), |monitor| {
        credloci::scan::beam_search(&genotypes.0, &cohort.0, &starts, &settings, monitor)
    })?;
    Ok(OrderResult::from_results(py, results))
}

#[derive(IntoPyObject)]
pub struct CrossValidationResult {
    snps: Vec<u32>,
    consistency: usize,
    training: f64,
    test: Option<f64>,
    is_best: bool,
    /// For each fold: its index, its best model, and that model's training and test accuracy.
    winners: Vec<(usize, Vec<u32>, f64, Option<f64>)>,
}

/// Returns each order's result, and each sample's fold or -1.
#[pyfunction]
pub fn mdr<'py>(
    py: Python<'py>,
    genotypes: &Genotypes,
    cohort: &Cohort,
    folds_and_seed: (usize, u64),
    request: SearchRequest,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<(Vec<CrossValidationResult>, Array<'py, i64>)> {
    let settings = request.into_settings()?;
    let (fold_count, seed) = folds_and_seed;
    let folds = Folds::new(&cohort.0, fold_count, seed).or_raise()?;
    let results = run_interruptible(py, on_progress.as_ref(), |monitor| {
        credloci::scan::mdr(&genotypes.0, &folds, settings, monitor)
    })?;
    let best_result = credloci::scan::select_best_order(&results);
    let convert_fold = |result: &FoldResult| {
        (result.fold, result.model.snps().to_vec(), result.training_accuracy, result.test_accuracy)
    };
    let python_results = results.iter().map(|result| CrossValidationResult {
        snps: result.model.snps().to_vec(),
        consistency: result.consistency,
        training: result.training_accuracy,
        test: result.test_accuracy,
        is_best: best_result == Some(result),
        winners: result.fold_results.iter().map(convert_fold).collect(),
    });
    let assignments = folds.assignments().map(|fold| fold.map_or(-1, |fold| fold as i64));
    Ok((python_results.collect(), PyArray1::from_iter(py, assignments)))
}
