//! Operations on models that are given as lists of SNP indices.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::scan::{DirectScorer, check_model};
use crate::{Genotypes, JobMonitor, Result};

/// Validates each of `models` and applies `function` to it, on the current thread pool.
pub(super) fn map_models<T: Send>(
    genotypes: &Genotypes,
    models: &[Vec<usize>],
    monitor: &JobMonitor,
    function: impl Fn(&[usize]) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    models
        .par_iter()
        .map(|snps| {
            monitor.check_cancelled()?;
            check_model(genotypes, snps)?;
            function(snps)
        })
        .collect()
}

/// Returns the score of the model `snps`, or negative infinity if it has no score.
pub(super) fn score_model(
    scorer: &DirectScorer,
    genotypes: &Genotypes,
    snps: &[usize],
) -> Result<f64> {
    Ok(scorer.score(genotypes, snps)?.map_or(f64::NEG_INFINITY, |result| result.score))
}

/// Scores each distinct model once, on the current thread pool.
pub(super) fn score_distinct_models(
    scorer: &DirectScorer,
    genotypes: &Genotypes,
    models: impl Iterator<Item = Vec<usize>>,
    monitor: &JobMonitor,
) -> Result<FxHashMap<Vec<usize>, f64>> {
    let distinct_models = Vec::from_iter(FxHashSet::from_iter(models));
    let scores = map_models(genotypes, &distinct_models, monitor, |snps| {
        score_model(scorer, genotypes, snps)
    })?;
    Ok(distinct_models.into_iter().zip(scores).collect())
}

/// Returns a copy of `model` with `snp` at `side_index`.
pub(super) fn replace_snp(model: &[usize], side_index: usize, snp: usize) -> Vec<usize> {
    let mut model = model.to_vec();
    model[side_index] = snp;
    model
}
