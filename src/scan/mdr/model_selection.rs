//! Selects the best model for each fold and each criterion, counting each table only once.

use super::consumer::SelectionConsumer;
use super::{CrossValidationResult, FoldResult};
use crate::runtime::threads;
use crate::runtime::top_k::TopList;
use crate::scan::cost::{estimate_model_seconds, estimate_relative_cost};
use crate::scan::cpu::Engine;
use crate::scan::cpu::panel::Panel;
use crate::scan::plan::SnpRanges;
use crate::scan::{Folds, Hit, Model, Settings};
use crate::scores::{BinaryBound, BinaryScorer, Criterion, build_scorer_and_bounds};
use crate::{Genotypes, JobMonitor, Result};

/// Reusable for all data sets whose genotypes, strata and folds have the same sizes.
pub(crate) struct ModelSelection {
    settings: Settings,
    snps: Vec<usize>,
    snp_ranges: SnpRanges,
    pub(crate) fold_count: usize,
    /// Each criterion's scorer, and its bounds indexed by order.
    pub(crate) criteria: Vec<(BinaryScorer, Vec<BinaryBound>)>,
    /// By fold and then by order. No classifier is more accurate on the training samples than the
    /// one fitted to them, so the bound on their `mdr` score holds. Empty without MDR.
    pub(crate) training_bounds: Vec<Vec<BinaryBound>>,
}

/// The best model of one order for each criterion and for each fold.
pub(crate) struct BestModels {
    pub criteria: Vec<TopList<Hit>>,
    pub folds: Vec<TopList<FoldResult>>,
}

impl ModelSelection {
    pub fn new(
        genotypes: &Genotypes,
        folds: &Folds,
        criteria: &[Criterion],
        has_mdr: bool,
        mut settings: Settings,
    ) -> Result<Self> {
        let (snps, snp_ranges) = settings.validate_and_order_snps(genotypes, &folds.cohort)?;
        let (strata, max_order) = (folds.cohort.strata(), settings.max_order());
        let training_strata = if has_mdr { folds.build_training_strata() } else { Vec::new() };
        let build_bounds = |strata| BinaryBound::build_per_order(Criterion::MDR, strata, max_order);
        let training_bounds = training_strata.iter().map(build_bounds).collect();
        let pool = threads::build_requested_pool(settings.thread_count)?;
        let build_scorer =
            |&criterion| pool.install(|| build_scorer_and_bounds(criterion, strata, max_order));
        let criteria = criteria.iter().map(build_scorer).collect();
        Ok(Self {
            settings,
            snps,
            snp_ranges,
            fold_count: folds.fold_count(),
            criteria,
            training_bounds,
        })
    }

    /// Validates `settings`. Returns the progress that one data set reports, and its estimated
    /// seconds on one core.
    pub fn estimate_cost(
        genotypes: &Genotypes,
        folds: &Folds,
        criterion_count: usize,
        mut settings: Settings,
    ) -> Result<(u64, f64)> {
        let (_, snp_ranges) = settings.validate_and_order_snps(genotypes, &folds.cohort)?;
        let cohort = &folds.cohort;
        let table_count = cohort.part_count() + criterion_count;
        let mut work = 0;
        let mut seconds = 0.0;
        for &order in &settings.orders {
            let model_count = snp_ranges.count_models(order);
            work += model_count as u64 * estimate_relative_cost(order);
            seconds += model_count * estimate_model_seconds(order, table_count, cohort);
        }
        Ok((work, seconds))
    }

    /// Returns MDR's result for each order, using `settings.thread_count` threads.
    pub(crate) fn cross_validate(
        &self,
        genotypes: &Genotypes,
        folds: &Folds,
        monitor: &JobMonitor,
    ) -> Result<Vec<CrossValidationResult>> {
        let pool = threads::build_requested_pool(self.settings.thread_count)?;
        let (engine, best_models) =
            pool.install(|| self.prepare_search(genotypes, folds, monitor))?;
        monitor.add_total_work(engine.estimate_total_work());
        let new_consumer =
            |plan_index| SelectionConsumer::new(self, &engine, &best_models, plan_index);
        threads::run_workers(engine.thread_count, engine.units(), |units| {
            engine.run_units(units, new_consumer, monitor)
        })?;
        Ok(self.collect_results(best_models).1)
    }

    /// Returns each criterion's best model of any order, and MDR's result for each order. Ties go
    /// to the lower order. Runs on the current thread, which must be in a pool.
    pub fn run(
        &self,
        genotypes: &Genotypes,
        folds: &Folds,
        monitor: &JobMonitor,
    ) -> Result<(Vec<Option<Model>>, Vec<CrossValidationResult>)> {
        let (engine, best_models) = self.prepare_search(genotypes, folds, monitor)?;
        let new_consumer =
            |plan_index| SelectionConsumer::new(self, &engine, &best_models, plan_index);
        engine.run_units(&mut engine.units(), new_consumer, monitor)?;
        Ok(self.collect_results(best_models))
    }

    fn prepare_search(
        &self,
        genotypes: &Genotypes,
        folds: &Folds,
        monitor: &JobMonitor,
    ) -> Result<(Engine, Vec<BestModels>)> {
        let Self { settings, snps, snp_ranges, .. } = self;
        let (panel, _) =
            Panel::new(genotypes, snps.clone(), &folds.cohort, |_| (), settings.backend, monitor)?;
        let new_best_models = |_| BestModels {
            criteria: self
                .criteria
                .iter()
                .map(|_| TopList::with_single_entry(|hit: &Hit| hit.score))
                .collect(),
            folds: self
                .training_bounds
                .iter()
                .map(|_| TopList::with_single_entry(|result: &FoldResult| result.training_accuracy))
                .collect(),
        };
        Ok((
            Engine::new(panel, snp_ranges, settings)?,
            settings.orders.iter().map(new_best_models).collect(),
        ))
    }

    fn collect_results(
        &self,
        orders: Vec<BestModels>,
    ) -> (Vec<Option<Model>>, Vec<CrossValidationResult>) {
        let mut best_hits = vec![None::<Hit>; self.criteria.len()];
        let mut mdr_results = Vec::new();
        for BestModels { criteria, folds } in orders {
            for (best_hit, list) in best_hits.iter_mut().zip(criteria) {
                let is_better =
                    |hit: &Hit| best_hit.is_none_or(|best_hit| hit.score > best_hit.score);
                *best_hit = list.into_sorted_vec().pop().filter(is_better).or(*best_hit);
            }
            mdr_results.extend(CrossValidationResult::new(
                folds.into_iter().flat_map(TopList::into_sorted_vec).collect(),
            ));
        }
        (best_hits.into_iter().map(|best_hit| Some(best_hit?.model)).collect(), mdr_results)
    }
}
