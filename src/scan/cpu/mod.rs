//! The CPU engine: counts the table of every model, and passes it to a [`TableConsumer`].
//!
//! [`crate::scan`] defines the terms. In addition, a *window* is a range of samples whose rows fit
//! in the L2 cache, and a *slot* is a counter for one genotype row of a lane.

pub(super) mod counter;
pub(super) mod counts;
pub(super) mod filter;
pub(super) mod panel;
mod segment;
pub(super) mod subtile;
pub(super) mod table_buffer;
mod tile;
pub(super) mod worker;

use crate::error::ScanError;
use crate::runtime::threads;
use crate::scan::cost::estimate_relative_cost;
use crate::scan::plan::units::Unit;
use crate::scan::plan::{Plan, SnpRanges};
use crate::scan::settings::Settings;
use crate::simd::{Backend, Simd, SimdJob};
use crate::{JobMonitor, Result};
use panel::Panel;
use tile::Tile;
use worker::{TableConsumer, Worker};

/// A process stays within 500 MB plus three times its packed genotypes: the caller's copy, the
/// panel, and a third share that the threads may use in addition to this budget.
const WORKER_BUDGET_BYTES: usize = 280 << 20;
/// The memory that the caller is assumed to use for a sample's ID and attributes.
const BYTES_PER_SAMPLE: usize = 100;

pub(super) struct Engine {
    pub panel: Panel,
    /// One for each order.
    pub plans: Vec<Plan>,
    backend: Backend,
    /// The requested number of threads, reduced to fit the memory budget.
    pub thread_count: usize,
    /// The memory beyond its minimum that each thread may use to cache the windows of a tile.
    pub cache_budget_bytes: usize,
    /// The estimated peak memory of the panel, the threads and the top lists.
    pub memory_bytes: usize,
}

impl Engine {
    pub fn new(panel: Panel, snp_ranges: &SnpRanges, settings: &Settings) -> Result<Self> {
        let new_plan = |&order: &usize| Plan::new(order, snp_ranges.clone(), panel.shape());
        let plans = settings.orders.iter().map(new_plan).collect();
        Self::with_plans(panel, plans, settings.estimate_list_bytes(snp_ranges), settings)
    }

    pub fn with_plans(
        panel: Panel,
        plans: Vec<Plan>,
        list_bytes: usize,
        settings: &Settings,
    ) -> Result<Self> {
        let sample_count = panel.genotypes.sample_count();
        let reserved_bytes = BYTES_PER_SAMPLE * sample_count + list_bytes;
        let budget_bytes = (WORKER_BUDGET_BYTES + panel.snps.len() * sample_count / 4)
            .saturating_sub(reserved_bytes);
        let budget_bytes = budget_bytes.max(WORKER_BUDGET_BYTES / 8);
        let min_bytes = plans.iter().map(|plan| worker::compute_min_bytes(plan, &panel)).max();
        let min_bytes = min_bytes.unwrap_or(0).max(1);
        let thread_count = threads::resolve_thread_count(settings.thread_count)?
            .min(budget_bytes / min_bytes)
            .max(1);
        let cache_budget_bytes = (budget_bytes / thread_count).saturating_sub(min_bytes);
        let extra_bytes = plans
            .iter()
            .map(|plan| Tile::compute_extra_bytes(plan, &panel, cache_budget_bytes))
            .max();
        let thread_bytes = min_bytes + extra_bytes.unwrap_or(0);
        let memory_bytes =
            panel.genotypes.as_bytes().len() + thread_count * thread_bytes + list_bytes;
        Ok(Self {
            panel,
            plans,
            backend: settings.backend,
            thread_count,
            cache_budget_bytes,
            memory_bytes,
        })
    }

    pub fn model_counts(&self) -> impl Iterator<Item = u64> {
        self.plans.iter().map(|plan| plan.snp_ranges.count_models(plan.order) as u64)
    }

    pub fn units(&self) -> impl Iterator<Item = Unit> + Send {
        self.plans.iter().flat_map(|plan| plan.iter_units_from(0))
    }

    /// Returns the progress that [`Self::run_units`] reports over all units.
    pub fn estimate_total_work(&self) -> u64 {
        self.plans
            .iter()
            .zip(self.model_counts())
            .map(|(plan, model_count)| model_count * estimate_relative_cost(plan.order))
            .sum()
    }

    /// Runs `units` on this thread. `new_consumer` takes the index of a plan.
    pub fn run_units<C: TableConsumer>(
        &self,
        units: &mut dyn Iterator<Item = Unit>,
        new_consumer: impl Fn(usize) -> C,
        monitor: &JobMonitor,
    ) -> Result<()> {
        self.backend.run(RunUnitsJob { engine: self, units, new_consumer, monitor })
    }
}

struct RunUnitsJob<'a, F> {
    engine: &'a Engine,
    units: &'a mut dyn Iterator<Item = Unit>,
    new_consumer: F,
    monitor: &'a JobMonitor,
}

impl<C: TableConsumer, F: Fn(usize) -> C> SimdJob for RunUnitsJob<'_, F> {
    type Output = Result<()>;

    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Self { engine, units, new_consumer, monitor } = self;
        let mut worker: Option<Worker<S, C>> = None;
        for unit in units {
            monitor.check_cancelled()?;
            let plan_index = engine.plans.iter().position(|plan| plan.order == unit.order);
            let plan_index =
                plan_index.ok_or(ScanError::UnitOrderMismatch { order: unit.order })?;
            let plan = &engine.plans[plan_index];
            if unit.order == 1 {
                new_consumer(plan_index).consume_single_snps(simd, unit.b_block.clone())?;
            } else {
                worker.take_if(|worker| worker.order() != unit.order);
                let new_worker =
                    || Worker::new(simd, engine, plan, new_consumer(plan_index), monitor);
                worker.get_or_insert_with(new_worker).run_unit(&unit)?;
            }
            monitor.add_completed_work(unit.model_count() * estimate_relative_cost(plan.order));
        }
        Ok(())
    }
}
