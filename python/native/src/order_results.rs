//! Converts a search's top lists to and from arrays. The field names are stored dict keys.

use credloci::scan::{self, Hit, InteractionHit, ListLimits, Model};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use crate::Array;
use crate::errors::OrRaise;

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Hits<'py> {
    /// The SNPs of all models, concatenated.
    snps: Array<'py, u32>,
    n: Array<'py, u32>,
    score: Array<'py, f64>,
    gain: Array<'py, f64>,
}

impl<'py> Hits<'py> {
    pub fn new(py: Python<'py>, hits: &[Hit]) -> Self {
        Self {
            snps: PyArray1::from_iter(py, hits.iter().flat_map(Hit::snps).copied()),
            n: PyArray1::from_iter(py, hits.iter().map(|hit| hit.sample_count)),
            score: PyArray1::from_iter(py, hits.iter().map(|hit| hit.score)),
            gain: PyArray1::from_iter(py, hits.iter().map(|hit| hit.gain)),
        }
    }

    fn to_core(&self, order: usize) -> PyResult<Vec<Hit>> {
        let models = parse_models(&self.snps, order)?;
        let sample_counts = self.n.to_vec()?;
        let statistics =
            sample_counts.into_iter().zip(self.score.to_vec()?).zip(self.gain.to_vec()?);
        let build_hit =
            |(model, ((sample_count, score), gain))| Hit { model, sample_count, score, gain };
        Ok(models.into_iter().zip(statistics).map(build_hit).collect())
    }
}

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct InteractionHits<'py> {
    /// The SNPs of all models, concatenated.
    snps: Array<'py, u32>,
    interaction_score: Array<'py, f64>,
}

impl<'py> InteractionHits<'py> {
    fn new(py: Python<'py>, hits: &[InteractionHit]) -> Self {
        Self {
            snps: PyArray1::from_iter(py, hits.iter().flat_map(|hit| hit.model.snps()).copied()),
            interaction_score: PyArray1::from_iter(py, hits.iter().map(|hit| hit.score)),
        }
    }

    fn to_core(&self, order: usize) -> PyResult<Vec<InteractionHit>> {
        let hits =
            parse_models(&self.snps, order)?.into_iter().zip(self.interaction_score.to_vec()?);
        Ok(hits.map(|(model, score)| InteractionHit { model, score }).collect())
    }
}

/// Splits the concatenated SNPs of models of `order`.
pub fn parse_models(snps: &Array<u32>, order: usize) -> PyResult<Vec<Model>> {
    snps.to_vec()?.chunks(order.max(1)).map(|snps| Model::try_from_snps(snps).or_raise()).collect()
}

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct OrderResult<'py> {
    order: usize,
    searched: u64,
    unscored: u64,
    by_score: Hits<'py>,
    by_gain: Hits<'py>,
    by_interaction: InteractionHits<'py>,
}

impl<'py> OrderResult<'py> {
    /// Each of `results` is paired with the number of models of its order.
    pub fn from_results(
        py: Python<'py>,
        results: impl IntoIterator<Item = (scan::OrderResult, u64)>,
    ) -> Vec<Self> {
        let convert_result = |(result, model_count): (scan::OrderResult, u64)| Self {
            order: result.order,
            searched: model_count,
            unscored: result.unscored_count,
            by_score: Hits::new(py, &result.by_score),
            by_gain: Hits::new(py, &result.by_gain),
            by_interaction: InteractionHits::new(py, &result.by_interaction),
        };
        results.into_iter().map(convert_result).collect()
    }

    fn to_core(&self) -> PyResult<scan::OrderResult> {
        Ok(scan::OrderResult {
            order: self.order,
            by_score: self.by_score.to_core(self.order)?,
            by_gain: self.by_gain.to_core(self.order)?,
            by_interaction: self.by_interaction.to_core(self.order)?,
            unscored_count: self.unscored,
        })
    }
}

/// Merges the results of disjoint units of one scan.
#[pyfunction]
pub fn merge_results<'py>(
    py: Python<'py>,
    parts: Vec<Vec<OrderResult<'py>>>,
    top: Option<usize>,
    threshold: Option<f64>,
) -> PyResult<Vec<OrderResult<'py>>> {
    let convert_part = |part: &Vec<OrderResult>| part.iter().map(OrderResult::to_core).collect();
    let partial_results: Vec<Vec<_>> = parts.iter().map(convert_part).collect::<PyResult<_>>()?;
    let list_limits = ListLimits { top, threshold };
    let results = py.detach(|| scan::merge_results(&partial_results, list_limits)).or_raise()?;
    let model_counts = parts.iter().flatten().map(|result| result.searched);
    Ok(OrderResult::from_results(py, results.into_iter().zip(model_counts)))
}
