//! Searches for sets of SNPs associated with a trait. docs/scan-methods.md explains the method.
//!
//! # Terms
//!
//! - A *model* is a set of SNPs, and its *order* is their number. Its *gain* is its score minus
//!   the best score of a proper subset.
//! - The *panel* is the searched SNPs, with samples sorted and genotypes recoded for counting.
//! - A *part* is a stratum, or one anchor level or fold within a stratum. A model's contingency
//!   table has one row for each part and genotype combination.
//! - A *lane* is the one or two SNPs that vary across SIMD lanes.
//! - The *prefix* is the one or two SNPs, `a` and `b`, whose genotypes select the samples to count.
//! - The *conditioning SNPs* are the model's other SNPs. They partition the samples as strata do.
//! - A *tile* is a range of lanes whose genotypes are transposed together. It consists of
//!   *subtiles*, each with as many lanes as fit in one cache line per sample.
//! - A *unit* is the smallest schedulable work: one tile, one set of conditioning SNPs and a block
//!   of prefixes. Units are numbered, and checkpoints store the numbers.
//! - A *time slice* is a list of unit ranges that run in order until a time limit.
//! - A *cutoff* is the lowest value that can still enter a top list.

mod beam;
mod cost;
mod cpu;
mod interaction;
mod latent_model;
mod mdr;
mod model;
mod permutation;
mod phenotype;
mod plan;
mod ranking;
mod settings;
mod time_slice;

pub use beam::beam_search;
pub(crate) use cost::check_run_time;
use cpu::Engine;
pub use interaction::InteractionSettings;
pub use interaction::residuals::compute_interaction_statistics;
use interaction::scoring::InteractionScoring;
pub use latent_model::{FamilyFactor, LatentModel};
pub use mdr::folds::Folds;
pub(crate) use mdr::model_selection::ModelSelection;
pub use mdr::{CrossValidationResult, FoldResult, mdr, select_best_order};
pub(crate) use model::{DirectScorer, check_model};
pub use model::{MAX_ORDER, Model, count_table, score_model};
pub use permutation::{PermutationSettings, Permutations};
pub use phenotype::cohort::{Cohort, Given, MAX_SAMPLES, MAX_STRATA};
pub use plan::units::Unit;
use plan::units::UnitNumbering;
use ranking::ranker::Ranker;
use ranking::scoring::PanelScoring;
use ranking::top_lists::TopLists;
pub use ranking::top_lists::{
    Hit, InteractionHit, ListLimits, MAX_HITS, OrderResult, merge_results,
};
pub use settings::{Rankings, Settings};
pub use time_slice::TimeSlice;

use std::ops::Range;

use crate::runtime::threads;
use crate::{Genotypes, JobMonitor, Result};

/// A validated exhaustive search, which can run all at once or in units.
pub struct Scan {
    settings: Settings,
    rankings: Rankings,
    scoring: PanelScoring,
    interaction_scoring: Option<InteractionScoring>,
    engine: Engine,
    numbering: UnitNumbering,
}

impl Scan {
    /// As [`Self::with_rankings`], for the lists by score and by gain.
    pub fn new(
        genotypes: &Genotypes,
        cohort: &Cohort,
        settings: Settings,
        monitor: &JobMonitor,
    ) -> Result<Self> {
        Self::with_rankings(genotypes, cohort, settings, Rankings::ScoreAndGain, monitor)
    }

    /// Validates `settings` and builds the panel. Fails if the search exceeds a size limit.
    pub fn with_rankings(
        genotypes: &Genotypes,
        cohort: &Cohort,
        mut settings: Settings,
        rankings: Rankings,
        monitor: &JobMonitor,
    ) -> Result<Self> {
        let (snps, snp_ranges) = settings.validate_and_order_snps(genotypes, cohort)?;
        let (scoring, panel) = PanelScoring::new(genotypes, snps, cohort, &settings, monitor)?;
        let interaction_scoring = match &rankings {
            Rankings::Score | Rankings::ScoreAndGain => None,
            Rankings::ScoreAndInteraction(interaction) | Rankings::Interaction(interaction) => {
                Some(InteractionScoring::new(cohort, interaction)?)
            }
        };
        let engine = Engine::new(panel, &snp_ranges, &settings)?;
        let numbering = UnitNumbering::new(&engine.plans);
        Ok(Self { settings, rankings, scoring, interaction_scoring, engine, numbering })
    }

    /// The number of models of each order, in ascending order.
    pub fn model_counts(&self) -> impl Iterator<Item = u64> {
        self.engine.model_counts()
    }

    /// All units, in the order of their numbers. Every model is in exactly one.
    pub fn units(&self) -> impl Iterator<Item = Unit> + Send {
        self.engine.units()
    }

    /// The number of units over all orders.
    pub fn unit_count(&self) -> u64 {
        self.numbering.unit_count()
    }

    /// Iterates over the units whose numbers are in `numbers`.
    pub fn iter_unit_range(&self, numbers: Range<u64>) -> impl Iterator<Item = Unit> + Send {
        self.numbering.split_by_plan(numbers).flat_map(|(plan_index, plan_units)| {
            self.engine.plans[plan_index].iter_unit_range(plan_units)
        })
    }

    /// The requested number of threads, reduced to fit the memory budget.
    pub fn thread_count(&self) -> usize {
        self.engine.thread_count
    }

    /// The estimated peak memory, excluding the caller's genotypes.
    pub fn memory_bytes(&self) -> usize {
        self.engine.memory_bytes + size_of_val(&self.scoring.single_snp_scores[..])
    }

    /// Runs some or all of [`Self::units`], and returns their best models of each order.
    /// Progress is reported relative to the whole scan.
    pub fn run(
        &self,
        units: impl Iterator<Item = Unit> + Send,
        monitor: &JobMonitor,
    ) -> Result<Vec<OrderResult>> {
        self.run_with_cutoffs(units, &[], monitor)
    }

    /// Returns the number of units completed and their results, for [`merge_results`]. `cutoffs`
    /// may give, for each order, the lowest values that can still enter the merged lists: that of the
    /// list by score, and that of the other list.
    pub fn run_time_slice(
        &self,
        time_slice: &TimeSlice,
        cutoffs: &[[f64; 2]],
        monitor: &JobMonitor,
    ) -> Result<(u64, Vec<OrderResult>)> {
        let mut budget = time_slice.start_budget(self.unit_count())?;
        let units =
            time_slice.units.iter().flat_map(|numbers| self.iter_unit_range(numbers.clone()));
        let results = self.run_with_cutoffs(
            units.take_while(|_| budget.try_reserve_units(1)),
            cutoffs,
            monitor,
        )?;
        Ok((budget.reserved_count, results))
    }

    fn run_with_cutoffs(
        &self,
        units: impl Iterator<Item = Unit> + Send,
        cutoffs: &[[f64; 2]],
        monitor: &JobMonitor,
    ) -> Result<Vec<OrderResult>> {
        let Self { settings, rankings, scoring, interaction_scoring, engine, .. } = self;
        monitor.add_total_work(engine.estimate_total_work());
        let new_lists = |plan_index: usize| {
            let cutoffs = cutoffs.get(plan_index).copied().unwrap_or([f64::NEG_INFINITY; 2]);
            TopLists::for_rankings(settings.list_limits, settings.max_list_len(), rankings, cutoffs)
        };
        let top_lists: Vec<_> = (0..engine.plans.len()).map(new_lists).collect();
        let new_ranker = |index: usize| {
            Ranker::new(&engine.panel, &engine.plans[index], scoring, &top_lists[index], monitor)
                .with_interactions(interaction_scoring.as_ref())
        };
        threads::run_workers(engine.thread_count, units, |units| {
            engine.run_units(units, new_ranker, monitor)
        })?;
        Ok(top_lists
            .into_iter()
            .zip(&settings.orders)
            .map(|(lists, &order)| lists.into_result(order))
            .collect())
    }
}
