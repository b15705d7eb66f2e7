//! Multifactor dimensionality reduction with cross-validation.

mod consumer;
pub(super) mod folds;
pub(super) mod model_selection;

use std::cmp::Ordering;

use itertools::Itertools;

use crate::runtime::top_k::RankedEntry;
use crate::scan::{Folds, Model, Settings};
use crate::{Genotypes, JobMonitor, Result};
use model_selection::ModelSelection;

/// Mean accuracies that differ by less than this are treated as tied.
const ACCURACY_TOLERANCE: f64 = 1e-12;

/// The model with the best balanced accuracy on one fold's training samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FoldResult {
    /// The index of the held-out fold.
    pub fold: usize,
    /// The selected model.
    pub model: Model,
    /// The balanced accuracy on the other folds.
    pub training_accuracy: f64,
    /// The balanced accuracy on this fold; `None` if it has no called case or no called control.
    pub test_accuracy: Option<f64>,
}

impl RankedEntry for FoldResult {
    fn variants(&self) -> &[u32] {
        self.model.snps()
    }
}

/// The result of cross-validation for one order.
#[derive(Clone, Debug, PartialEq)]
pub struct CrossValidationResult {
    /// The model selected in the most folds. Ties go to the best mean test accuracy in those
    /// folds, and then to the lower SNP indices.
    pub model: Model,
    /// The cross-validation consistency: the number of folds that selected `model`.
    pub consistency: usize,
    /// The mean training accuracy over `fold_results`.
    pub training_accuracy: f64,
    /// The mean test accuracy over the `fold_results` that have one.
    pub test_accuracy: Option<f64>,
    /// Each fold's best model.
    pub fold_results: Vec<FoldResult>,
}

impl CrossValidationResult {
    /// Returns `None` if `fold_results` is empty.
    pub(super) fn new(fold_results: Vec<FoldResult>) -> Option<Self> {
        let compute_performance = |model| {
            let selections = fold_results.iter().filter(|result| result.model == model);
            let consistency = selections.clone().count();
            (consistency, compute_mean(selections.filter_map(|result| result.test_accuracy)))
        };
        let models = fold_results.iter().map(|result| result.model).sorted().dedup();
        let (model, (consistency, _)) = models
            .map(|model| (model, compute_performance(model)))
            .min_by(|a, b| compare_performance(a.1, b.1))?;
        let training_accuracy =
            compute_mean(fold_results.iter().map(|result| result.training_accuracy))?;
        let test_accuracy =
            compute_mean(fold_results.iter().filter_map(|result| result.test_accuracy));
        Some(Self { model, consistency, training_accuracy, test_accuracy, fold_results })
    }
}

/// Returns the best model of each order that has one, in ascending order. `settings.list_limits`
/// is ignored.
pub fn mdr(
    genotypes: &Genotypes,
    folds: &Folds,
    settings: Settings,
    monitor: &JobMonitor,
) -> Result<Vec<CrossValidationResult>> {
    ModelSelection::new(genotypes, folds, &[], true, settings)?
        .cross_validate(genotypes, folds, monitor)
}

/// Selects the highest consistency, then the best test accuracy, then the first. Returns `None`
/// for several orders without test accuracies, since training accuracy always favours the highest.
pub fn select_best_order(results: &[CrossValidationResult]) -> Option<&CrossValidationResult> {
    if results.len() > 1 && results.iter().all(|result| result.test_accuracy.is_none()) {
        return None;
    }
    results.iter().min_by(|a, b| {
        compare_performance((a.consistency, a.test_accuracy), (b.consistency, b.test_accuracy))
    })
}

/// Compares two pairs of consistency and test accuracy. The better one is `Less`.
fn compare_performance(a: (usize, Option<f64>), b: (usize, Option<f64>)) -> Ordering {
    let difference = b.1.unwrap_or(-1.0) - a.1.unwrap_or(-1.0);
    b.0.cmp(&a.0).then(if difference.abs() < ACCURACY_TOLERANCE {
        Ordering::Equal
    } else {
        difference.total_cmp(&0.0)
    })
}

fn compute_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}
