//! Decides which models enter the top list by interaction score.

use super::filter::{Candidate, InteractionFilter};
use super::products::fill_products;
use super::scoring::InteractionScoring;
use crate::scan::cpu::panel::Panel;
use crate::scan::cpu::subtile::Subtile;
use crate::scan::plan::Plan;
use crate::scan::plan::units::Unit;
use crate::scan::ranking::top_lists::{HitList, InteractionHit};
use crate::scores::interaction::{Cell, CriticalValues, InteractionScorer};
use crate::scores::{Moments, count_genotype_rows};
use crate::simd::Simd;
use crate::{JobMonitor, Result};

pub(crate) struct InteractionRanker<'a> {
    filter: InteractionFilter<'a>,
    sink: CandidateSink<'a>,
}

impl<'a> InteractionRanker<'a> {
    pub fn new(
        panel: &'a Panel,
        plan: &'a Plan,
        scoring: &'a InteractionScoring,
        top_list: &'a HitList<InteractionHit>,
        monitor: &'a JobMonitor,
    ) -> Self {
        let scorer = InteractionScorer::new(plan.order);
        let cell_count = count_genotype_rows(plan.order);
        let sink = CandidateSink {
            panel,
            scoring,
            top_list,
            monitor,
            log_model_count: libm::log(plan.snp_ranges.count_models(plan.order)),
            critical_values: CriticalValues::new(f64::NEG_INFINITY, &scorer.splits),
            scorer,
            cells: vec![Cell::default(); cell_count],
            products: vec![0.0; cell_count],
            moments: Vec::new(),
        };
        Self { filter: InteractionFilter::new(panel, plan, scoring), sink }
    }

    pub fn begin_tile(&mut self, unit: &Unit) {
        if unit.order > 2 {
            self.filter.products.select_tile(unit.tile_start, &unit.conditioning_snps);
        }
    }

    pub fn consume_models<S: Simd>(&mut self, simd: S, subtile: &Subtile) -> Result<()> {
        let Self { filter, sink } = self;
        let cutoff = sink.top_list.cutoff() + sink.log_model_count;
        if cutoff != sink.critical_values.cutoff {
            sink.critical_values = CriticalValues::new(cutoff, &filter.splits);
            filter.bound.set_cutoff(&sink.critical_values, &filter.splits);
        }
        filter.filter_subtile(simd, subtile, &mut |candidate| {
            sink.submit_candidate(subtile, &candidate)
        })
    }
}

/// Scores candidates exactly, and inserts those that qualify into the top list.
struct CandidateSink<'a> {
    panel: &'a Panel,
    scoring: &'a InteractionScoring,
    top_list: &'a HitList<InteractionHit>,
    monitor: &'a JobMonitor,
    /// Subtracted from every score, as in Bonferroni's correction.
    log_model_count: f64,
    critical_values: CriticalValues,
    scorer: InteractionScorer,
    cells: Vec<Cell>,
    products: Vec<f64>,
    moments: Vec<Moments>,
}

impl CandidateSink<'_> {
    fn submit_candidate(&mut self, subtile: &Subtile, candidate: &Candidate) -> Result<()> {
        self.monitor.check_cancelled()?;
        let Self { panel, scoring, .. } = *self;
        let snps = &subtile.collect_model_snps(candidate.lane)[..subtile.order()];
        fill_products(panel, snps, &mut self.products);
        for (row, (cell, &product)) in self.cells.iter_mut().zip(&self.products).enumerate() {
            let [sample_count, sum] = candidate.pooled_table.get_floats(0, row).map(f64::from);
            *cell = Cell { sample_count, sum, product };
        }
        // The approximate sums reject most candidates with no pass over the samples.
        let InteractionScoring { pseudocount, error_norm, .. } = *scoring;
        if !self.scorer.may_reach(&self.cells, pseudocount, error_norm, &self.critical_values) {
            return Ok(());
        }

        self.fill_exact_sums(snps, candidate);
        let mut score = self.scorer.score(&self.cells, pseudocount);
        if let Some(residuals) = &scoring.adjusted_residuals
            && score - self.log_model_count >= self.top_list.cutoff()
        {
            residuals.fill_cells(&panel.genotypes, snps, scoring.residual_scale, &mut self.cells);
            score = score.min(self.scorer.score(&self.cells, residuals.pseudocount));
        }
        let model = panel.build_model(snps.iter().copied());
        self.top_list.try_insert(InteractionHit { model, score: score - self.log_model_count })
    }

    fn fill_exact_sums(&mut self, snps: &[usize], candidate: &Candidate) {
        let Self { panel, scoring, cells, moments, .. } = self;
        let cell_count = cells.len();
        if let Some(sorted_trait) = &panel.sorted_trait {
            sorted_trait.fill_table(&panel.genotypes, snps, moments);
        }
        for (row, cell) in cells.iter_mut().enumerate() {
            let sum_part = |part: usize| match panel.sorted_trait {
                Some(_) => scoring.moment_scale * moments[part * cell_count + row].sum,
                None => {
                    let [controls, cases] = candidate.table.get_cell(part, row).map(f64::from);
                    let factors = scoring.part_weights[part].sum_factors;
                    factors[0] * controls + factors[1] * cases
                }
            };
            cell.sum = (0..panel.part_count()).map(sum_part).sum();
        }
    }
}
