//! The simulation study of Jiang et al. (2011): how often each criterion selects the true model.

use itertools::{Itertools, iproduct};

use crate::error::AnalysisError;
use crate::error::Workload;
use crate::runtime::random::derive_seed;
use crate::runtime::threads;
use crate::scan::{
    Cohort, Folds, MAX_ORDER, ModelSelection, Settings, check_run_time, select_best_order,
};
use crate::scores::Criterion;
use crate::simd::Backend;
use crate::simulate::{Design, Penetrance, SimulatedCohort, simulate};
use crate::{JobMonitor, Result};

/// The limit on the number of data sets times the number of criteria.
const MAX_OUTCOMES: usize = 200_000_000;

/// A comparison of model selection criteria on simulated data sets.
#[derive(Clone, Debug)]
pub struct Study {
    /// The true models.
    pub models: Vec<Penetrance>,
    /// The cohort designs, each of which is combined with every model.
    pub designs: Vec<Design>,
    /// The number of data sets for each model and design.
    pub replicate_count: usize,
    /// The criteria to compare. `mdr` means MDR with cross-validation.
    pub criteria: Vec<Criterion>,
    /// Every model of 1 to `max_order` SNPs is scored, with no prior on its order.
    pub max_order: usize,
    /// The number of cross-validation folds for MDR.
    pub fold_count: usize,
    /// The seed from which each data set's seed is derived.
    pub seed: u64,
    /// The number of threads, or `None` for the default.
    pub thread_count: Option<usize>,
    /// The SIMD instruction set.
    pub backend: Backend,
}

/// A summary of the model that one criterion selected in one data set.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The number of its SNPs that are in the true model.
    pub true_positive_count: u8,
    /// The number of its SNPs; 0 if no model had a score.
    pub order: u8,
}

impl Study {
    /// Returns the outcomes by design, model, replicate and criterion, the last changing fastest.
    pub fn run(&self, monitor: &JobMonitor) -> Result<Vec<Outcome>> {
        self.validate()?;
        self.estimate_work(monitor)?;
        let mut outcomes = vec![Outcome::default(); self.count_outcomes()];
        let outcomes_per_design = outcomes.len() / self.designs.len();
        for (design_index, chunk) in outcomes.chunks_mut(outcomes_per_design).enumerate() {
            self.run_design(design_index, chunk, monitor)?;
        }
        Ok(outcomes)
    }

    fn run_design(
        &self,
        design_index: usize,
        outcomes: &mut [Outcome],
        monitor: &JobMonitor,
    ) -> Result<()> {
        let score_criteria =
            self.criteria.iter().copied().filter(|criterion| !criterion.is_mdr()).collect_vec();
        let selection = {
            let (dataset, folds) = self.simulate_dataset(0, design_index, 0, monitor)?;
            let settings = self.build_scan_settings(design_index)?;
            ModelSelection::new(
                &dataset.genotypes,
                &folds,
                &score_criteria,
                self.has_mdr(),
                settings,
            )?
        };
        let tasks = iproduct!(0..self.models.len(), 0..self.replicate_count)
            .zip(outcomes.chunks_mut(self.criteria.len()));
        threads::run_workers(threads::resolve_thread_count(self.thread_count)?, tasks, |tasks| {
            for ((model_index, replicate_index), outcomes) in tasks {
                let (dataset, folds) =
                    self.simulate_dataset(model_index, design_index, replicate_index, monitor)?;
                let (best_models, mdr_results) =
                    selection.run(&dataset.genotypes, &folds, monitor)?;
                for (outcome, criterion) in outcomes.iter_mut().zip(&self.criteria) {
                    let selected_model = match score_criteria.iter().position(|c| c == criterion) {
                        Some(index) => best_models[index],
                        None => select_best_order(&mdr_results).map(|result| result.model),
                    };
                    for snp in selected_model.iter().flat_map(|model| model.indices()) {
                        outcome.true_positive_count += u8::from(dataset.causal_snps.contains(&snp));
                        outcome.order += 1;
                    }
                }
            }
            Ok(())
        })
    }

    /// Simulates one data set and assigns its folds.
    ///
    /// The data set does not depend on the criteria, the other designs or `replicate_count`.
    pub fn simulate_dataset(
        &self,
        model_index: usize,
        design_index: usize,
        replicate_index: usize,
        monitor: &JobMonitor,
    ) -> Result<(SimulatedCohort, Folds)> {
        let design = &self.designs[design_index];
        let seed_labels = [model_index, design.case_count, design.control_count, replicate_index];
        let seed = derive_seed(self.seed, &seed_labels.map(|label| label as u64));
        let dataset = simulate(&self.models[model_index], design, seed, monitor)?;
        let is_case = dataset.is_case.iter().copied().map(Some).collect_vec();
        let cohort = Cohort::new(&is_case, None, Criterion::MDR)?;
        let fold_count = if self.has_mdr() { self.fold_count } else { 1 };
        let folds = Folds::new(&cohort, fold_count, seed)?;
        Ok((dataset, folds))
    }

    fn has_mdr(&self) -> bool {
        self.criteria.iter().any(|criterion| criterion.is_mdr())
    }

    /// Saturates at `usize::MAX`.
    fn count_outcomes(&self) -> usize {
        let dimensions =
            [self.models.len(), self.designs.len(), self.replicate_count, self.criteria.len()];
        dimensions.into_iter().fold(1, usize::saturating_mul)
    }

    fn validate(&self) -> Result<()> {
        let outcome_count = self.count_outcomes();
        if outcome_count == 0 {
            return Err(AnalysisError::EmptyStudy.into());
        }
        if outcome_count > MAX_OUTCOMES {
            let max_outcomes = MAX_OUTCOMES;
            return Err(AnalysisError::TooManyOutcomes { outcome_count, max_outcomes }.into());
        }
        let true_order = self.models.iter().map(Penetrance::order).max().unwrap_or(0);
        if !(true_order..=MAX_ORDER).contains(&self.max_order) {
            return Err(AnalysisError::InvalidStudyOrder {
                max_order: self.max_order,
                true_order,
                order_limit: MAX_ORDER,
            }
            .into());
        }
        if self.has_mdr() && self.fold_count < 2 {
            return Err(AnalysisError::TooFewFolds { fold_count: self.fold_count }.into());
        }
        self.designs.iter().try_for_each(|design| design.validate(true_order))
    }

    /// Adds the total work to `monitor`. Fails if the estimated run time exceeds the limit.
    fn estimate_work(&self, monitor: &JobMonitor) -> Result<()> {
        let datasets_per_design = self.models.len() * self.replicate_count;
        let dataset_count = datasets_per_design * self.designs.len();
        let mut total_seconds = 0.0;
        for design_index in 0..self.designs.len() {
            let (dataset, folds) = self.simulate_dataset(0, design_index, 0, monitor)?;
            let settings = self.build_scan_settings(design_index)?;
            let (work_per_dataset, seconds_per_dataset) = ModelSelection::estimate_cost(
                &dataset.genotypes,
                &folds,
                self.criteria.len(),
                settings,
            )?;
            total_seconds += seconds_per_dataset * datasets_per_design as f64;
            check_run_time(total_seconds, Workload::Study { dataset_count })?;
            monitor.add_total_work(work_per_dataset * datasets_per_design as u64);
        }
        Ok(())
    }

    fn build_scan_settings(&self, design_index: usize) -> Result<Settings> {
        Ok(Settings {
            thread_count: Some(threads::resolve_thread_count(self.thread_count)?),
            backend: self.backend,
            ..Settings::new(0..self.designs[design_index].snp_count, 1..=self.max_order)
        })
    }
}
