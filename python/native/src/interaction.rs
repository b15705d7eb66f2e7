//! Bindings of the search by interaction score.

use credloci::scan::{self, InteractionSettings, Rankings};
use credloci::scores::Criterion;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::Array;
use crate::cohort::Cohort;
use crate::errors::OrRaise;
use crate::genotypes::Genotypes;
use crate::interruptible::run_interruptible;
use crate::order_results::{Hits, OrderResult, parse_models};
use crate::scan::{SearchRequest, run_scan};

/// The dict form of `InteractionSettings`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct InteractionRequest<'py> {
    inflation: f64,
    adjusted_residuals: Option<PyReadonlyArray1<'py, f64>>,
}

/// The dict form of `Rankings`. Without an `interaction`, there is a list by score.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct RankingRequest<'py> {
    by_score: bool,
    by_gain: bool,
    interaction: Option<InteractionRequest<'py>>,
}

impl From<RankingRequest<'_>> for Rankings {
    fn from(RankingRequest { by_score, by_gain, interaction }: RankingRequest) -> Self {
        let Some(InteractionRequest { inflation, adjusted_residuals }) = interaction else {
            return if by_gain { Self::ScoreAndGain } else { Self::Score };
        };
        let adjusted_residuals = adjusted_residuals.map(|values| values.as_array().to_vec());
        let settings = InteractionSettings { inflation, adjusted_residuals };
        if by_score { Self::ScoreAndInteraction(settings) } else { Self::Interaction(settings) }
    }
}

/// Fills only the lists by interaction score. NaN among `residuals` excludes a sample.
#[pyfunction]
pub fn rank_interactions<'py>(
    py: Python<'py>,
    genotypes: &Genotypes,
    residuals: PyReadonlyArray1<f64>,
    request: SearchRequest,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<Vec<OrderResult<'py>>> {
    let residuals = residuals.as_array().to_vec();
    let cohort =
        scan::Cohort::from_quantitative_trait(&residuals, None, Criterion::default()).or_raise()?;
    let rankings = Rankings::Interaction(InteractionSettings::default());
    run_scan(py, genotypes, &cohort, request, rankings, on_progress)
}

/// Returns each pair's chi-squared statistics of the product and of the table, and the table's df.
#[pyfunction]
pub fn compute_interaction_statistics<'py>(
    py: Python<'py>,
    genotypes: &Genotypes,
    residuals: PyReadonlyArray1<f64>,
    pairs: Vec<[usize; 2]>,
    threads: Option<usize>,
) -> PyResult<(Array<'py, f64>, Array<'py, f64>, Array<'py, i64>)> {
    let residuals = residuals.as_array().to_vec();
    let statistics = run_interruptible(py, None, |monitor| {
        scan::compute_interaction_statistics(&genotypes.0, residuals, &pairs, threads, monitor)
    })?;
    Ok((
        PyArray1::from_iter(py, statistics.iter().map(|pair| pair.product)),
        PyArray1::from_iter(py, statistics.iter().map(|pair| pair.table)),
        PyArray1::from_iter(py, statistics.iter().map(|pair| pair.df as i64)),
    ))
}

/// Scores the models of `order` whose SNPs are concatenated in `snps`. Returns those that have a
/// score, and a mask that selects them.
#[pyfunction]
pub fn compute_gains<'py>(
    py: Python<'py>,
    genotypes: &Genotypes,
    cohort: &Cohort,
    snps: Array<'py, u32>,
    order: usize,
    threads: Option<usize>,
) -> PyResult<(Hits<'py>, Array<'py, bool>)> {
    let models = parse_models(&snps, order)?;
    let hits = run_interruptible(py, None, |monitor| {
        credloci::assess::compute_gains(&genotypes.0, &cohort.0, &models, threads, monitor)
    })?;
    let has_score = PyArray1::from_iter(py, hits.iter().map(Option::is_some));
    Ok((Hits::new(py, &Vec::from_iter(hits.into_iter().flatten())), has_score))
}
