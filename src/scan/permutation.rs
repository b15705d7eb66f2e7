//! The permutation null distribution of a search's maximum evidence, for family-wise error rates.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::cost::{check_run_time, estimate_relative_cost};
use super::cpu::Engine;
use super::latent_model::{LatentModel, LatentSampler};
use super::plan::SnpRanges;
use super::plan::units::UnitNumbering;
use super::ranking::ranker::Ranker;
use super::ranking::scoring::{BoundedScorer, PanelScoring};
use super::ranking::top_lists::TopLists;
use super::time_slice::TimeBudget;
use super::{Cohort, ListLimits, Scan, Settings, TimeSlice};
use crate::error::{ScanError, Workload};
use crate::runtime::random::derive_seed;
use crate::runtime::threads;
use crate::{Error, Genotypes, JobMonitor, Result};

const MAX_PERMUTATIONS: usize = 1_000_000;
/// Each thread runs its own permutations only if one takes less time than this.
const MAX_SINGLE_THREAD_SECONDS: f64 = 0.02;
/// Each such thread has a panel, and together they may hold this many genotype calls.
const MAX_CONCURRENT_CALLS: usize = 400 << 20;
/// The setup time of one permutation, per sample and per genotype call.
const SETUP_SECONDS_PER_SAMPLE: f64 = 2e-8;
const SETUP_SECONDS_PER_CALL: f64 = 2e-10;
/// Lowers cutoffs, so that rounding cannot make the maximum depend on how units were grouped.
const CUTOFF_MARGIN: f64 = 1e-9;

/// A search that is repeated with the trait permuted within each stratum.
///
/// Its units are those of the search, numbered consecutively for each permutation.
pub struct Permutations {
    cohort: Cohort,
    settings: Settings,
    snps: Vec<usize>,
    snp_ranges: SnpRanges,
    bounded_scorer: Arc<BoundedScorer>,
    numbering: UnitNumbering,
    permutation_settings: PermutationSettings,
    /// If it is `None`, all permutations within the strata are equally likely.
    latent_sampler: Option<LatentSampler>,
}

/// The permutations to run, and the statistic to maximise in each.
#[derive(Clone, Copy, Debug)]
pub struct PermutationSettings {
    /// The number of permutations.
    pub count: usize,
    /// The seed from which each permutation's seed is derived.
    pub seed: u64,
    /// Whether a model's evidence is its score minus the log of the number of models of its order.
    pub has_size_prior: bool,
}

/// Some of the units of one permutation.
struct PermutationTask {
    permutation_index: usize,
    /// Numbered from 0 within the permutation.
    units: Vec<Range<u64>>,
}

impl Permutations {
    /// Validates the search and its total size. `settings.list_limits` is ignored.
    pub fn new(
        genotypes: &Genotypes,
        cohort: &Cohort,
        mut settings: Settings,
        permutation_settings: PermutationSettings,
        monitor: &JobMonitor,
    ) -> Result<Self> {
        settings.list_limits = ListLimits { top: Some(1), threshold: None };
        let (snps, snp_ranges) = settings.validate_and_order_snps(genotypes, cohort)?;
        let search_seconds = settings.estimate_seconds(&snp_ranges, cohort);
        check_size(
            permutation_settings.count,
            search_seconds,
            genotypes.sample_count(),
            snps.len(),
        )?;
        // The scorer, its bounds and the units are invariant under permutation.
        let Scan { settings, scoring, numbering, .. } =
            Scan::new(genotypes, cohort, settings, monitor)?;
        Ok(Self {
            cohort: cohort.clone(),
            settings,
            snps,
            snp_ranges,
            bounded_scorer: scoring.bounded_scorer,
            numbering,
            permutation_settings,
            latent_sampler: None,
        })
    }

    /// Draws the permutations from `model`, so that they keep the trait's dependence on covariates
    /// and among relatives.
    pub fn with_latent_model(self, model: LatentModel) -> Result<Self> {
        let latent_sampler = Some(LatentSampler::new(model, &self.cohort)?);
        Ok(Self { latent_sampler, ..self })
    }

    /// The number of units over all permutations.
    pub fn unit_count(&self) -> u64 {
        self.permutation_settings.count as u64 * self.numbering.unit_count()
    }

    /// Builds one permutation's cohort, which depends only on the seed and `permutation_index`.
    pub fn build_cohort(&self, permutation_index: usize) -> Cohort {
        let seed = derive_seed(self.permutation_settings.seed, &[permutation_index as u64]);
        match &self.latent_sampler {
            Some(sampler) => sampler.resample(&self.cohort, seed),
            None => self.cohort.with_permuted_trait(seed),
        }
    }

    /// Returns the number of units completed, and each permutation's maximum evidence in them:
    /// minus infinity if it had none. Results of time slices merge by the elementwise maximum.
    pub fn run_time_slice(
        &self,
        genotypes: &Genotypes,
        time_slice: &TimeSlice,
        monitor: &JobMonitor,
    ) -> Result<(u64, Vec<f64>)> {
        let Self { cohort, settings, snp_ranges, .. } = self;
        cohort.check_sample_count(genotypes)?;
        genotypes.check_snp_indices(&self.snps)?;
        let mut budget = time_slice.start_budget(self.unit_count())?;
        let permutation_count = self.permutation_settings.count;
        let estimate_work =
            |&order: &usize| snp_ranges.count_models(order) as u64 * estimate_relative_cost(order);
        let search_work: u64 = settings.orders.iter().map(estimate_work).sum();
        monitor.add_total_work(permutation_count as u64 * search_work);

        let maxima = Mutex::new(vec![f64::NEG_INFINITY; permutation_count]);
        let run_task = |task: PermutationTask, budget: Option<&mut TimeBudget>| {
            let evidence = self.find_max_evidence(genotypes, &task, budget, monitor)?;
            let mut maxima = maxima.lock().expect("no thread panics while holding the lock");
            let maximum = &mut maxima[task.permutation_index];
            *maximum = maximum.max(evidence);
            Ok(())
        };
        let thread_count = threads::resolve_thread_count(settings.thread_count)?;
        let is_parallel_by_permutation = settings.estimate_seconds(snp_ranges, cohort)
            < MAX_SINGLE_THREAD_SECONDS
            && count_units(&time_slice.units)
                >= 4 * thread_count as u64 * self.numbering.unit_count()
            && thread_count * self.snps.len() * genotypes.sample_count() <= MAX_CONCURRENT_CALLS;
        if is_parallel_by_permutation {
            let tasks = self
                .iter_tasks(time_slice)
                .take_while(|task| budget.try_reserve_units(count_units(&task.units)));
            threads::run_workers(thread_count, tasks, |tasks| {
                tasks.map(|task| run_task(task, None)).try_collect()
            })?;
        } else {
            threads::build_pool(thread_count)?.install(|| {
                for task in self.iter_tasks(time_slice) {
                    // Reserving 0 units only tests the deadline.
                    if !budget.try_reserve_units(0) {
                        break;
                    }
                    run_task(task, Some(&mut budget))?;
                }
                Ok::<_, Error>(())
            })?;
        }
        Ok((
            budget.reserved_count,
            maxima.into_inner().expect("no thread panics while holding the lock"),
        ))
    }

    /// Splits the unit ranges by permutation, and joins consecutive ranges of the same one.
    fn iter_tasks(&self, time_slice: &TimeSlice) -> impl Iterator<Item = PermutationTask> + Send {
        let units_per_permutation = self.numbering.unit_count();
        let split_range = move |units: Range<u64>| {
            let indices =
                units.start / units_per_permutation..units.end.div_ceil(units_per_permutation);
            indices.map(move |index| {
                let first_unit = index * units_per_permutation;
                let range = units.start.saturating_sub(first_unit)
                    ..units_per_permutation.min(units.end - first_unit);
                PermutationTask { permutation_index: index as usize, units: vec![range] }
            })
        };
        time_slice.units.iter().cloned().flat_map(split_range).coalesce(|mut task, next_task| {
            if task.permutation_index != next_task.permutation_index {
                return Err((task, next_task));
            }
            task.units.extend(next_task.units);
            Ok(task)
        })
    }

    /// With a `budget`, all threads share the units that it reserves. Without one, the current
    /// thread runs all of the task's units.
    fn find_max_evidence(
        &self,
        genotypes: &Genotypes,
        task: &PermutationTask,
        mut budget: Option<&mut TimeBudget>,
        monitor: &JobMonitor,
    ) -> Result<f64> {
        let Self { settings, snps, snp_ranges, bounded_scorer, numbering, .. } = self;
        let cohort = self.build_cohort(task.permutation_index);
        let (scoring, panel) = PanelScoring::with_scorer(
            genotypes,
            snps.clone(),
            &cohort,
            bounded_scorer.clone(),
            settings.backend,
            monitor,
        )?;
        let engine = Engine::new(panel, snp_ranges, settings)?;
        let mut max_evidence = f64::NEG_INFINITY;
        let plan_ranges =
            task.units.iter().flat_map(|units| numbering.split_by_plan(units.clone()));
        for (plan_index, plan_units) in plan_ranges {
            let plan = &engine.plans[plan_index];
            let penalty = if self.permutation_settings.has_size_prior {
                libm::log(snp_ranges.count_models(plan.order))
            } else {
                0.0
            };
            let top_lists = TopLists::for_best_score(max_evidence + penalty - CUTOFF_MARGIN);
            let new_ranker = |_| Ranker::new(&engine.panel, plan, &scoring, &top_lists, monitor);
            let run_units =
                |units: &mut dyn Iterator<Item = _>| engine.run_units(units, new_ranker, monitor);
            match &mut budget {
                Some(budget) => {
                    let units = plan
                        .iter_unit_range(plan_units)
                        .take_while(|_| budget.try_reserve_units(1));
                    threads::run_workers(engine.thread_count, units, run_units)?
                }
                None => run_units(&mut plan.iter_unit_range(plan_units))?,
            }
            if let Some(hit) = top_lists.into_result(plan.order).by_score.first() {
                max_evidence = max_evidence.max(hit.score - penalty);
            }
        }
        Ok(max_evidence)
    }
}

fn count_units(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end - range.start).sum()
}

/// `search_seconds` is the estimated time for the models of one search, excluding setup.
fn check_size(
    permutation_count: usize,
    search_seconds: f64,
    sample_count: usize,
    snp_count: usize,
) -> Result<()> {
    if permutation_count > MAX_PERMUTATIONS {
        return Err(ScanError::TooManyPermutations {
            permutation_count,
            max_count: MAX_PERMUTATIONS,
        }
        .into());
    }
    let setup_seconds = sample_count as f64
        * (SETUP_SECONDS_PER_SAMPLE + SETUP_SECONDS_PER_CALL * snp_count as f64);
    let seconds = permutation_count as f64 * (search_seconds + setup_seconds);
    check_run_time(seconds, Workload::Permutations { permutation_count })
}
