//! The table consumer of a [`ModelSelection`]. Tables are counted by fold: the pooled table serves
//! every criterion, and the pooled table minus one fold is that fold's training table.

use std::ops::Range;

use super::FoldResult;
use super::folds::compute_accuracies;
use super::model_selection::{BestModels, ModelSelection};
use crate::Result;
use crate::genotypes::iter_set_bits;
use crate::scan::cpu::Engine;
use crate::scan::cpu::panel::{Panel, make_cell_accessor};
use crate::scan::cpu::subtile::{Subtile, TableVisitor};
use crate::scan::cpu::table_buffer::TableBuffer;
use crate::scan::cpu::worker::TableConsumer;
use crate::scan::{Hit, Model};
use crate::scores::{LaneTables, TableScorer, count_genotype_rows, round_down, sum_rows};
use crate::simd::Simd;

pub(crate) struct SelectionConsumer<'a> {
    scorer: SelectionScorer<'a>,
    by_fold: TableBuffer,
    pooled: TableBuffer,
    training: TableBuffer,
}

/// Scores single tables exactly, and updates the best models.
struct SelectionScorer<'a> {
    selection: &'a ModelSelection,
    panel: &'a Panel,
    order: usize,
    best_models: &'a BestModels,
    /// The best models of this order and all lower ones.
    cumulative_best_models: &'a [BestModels],
}

impl<'a> SelectionConsumer<'a> {
    pub fn new(
        selection: &'a ModelSelection,
        engine: &'a Engine,
        best_models_by_order: &'a [BestModels],
        plan_index: usize,
    ) -> Self {
        let panel = &engine.panel;
        let order = engine.plans[plan_index].order;
        let best_models = &best_models_by_order[plan_index];
        let cumulative_best_models = &best_models_by_order[..=plan_index];
        let stratum_count = panel.part_count() / selection.fold_count;
        Self {
            scorer: SelectionScorer {
                selection,
                panel,
                order,
                best_models,
                cumulative_best_models,
            },
            by_fold: TableBuffer::new(panel.part_count(), order),
            pooled: TableBuffer::new(stratum_count, order),
            training: TableBuffer::new(stratum_count, order),
        }
    }
}

impl SelectionScorer<'_> {
    /// `pooled(stratum, row)` returns a cell summed over the folds.
    fn evaluate_criterion(
        &self,
        criterion_index: usize,
        pooled: impl Fn(usize, usize) -> [u32; 2],
        build_model: impl Fn() -> Model,
    ) {
        let list = &self.best_models.criteria[criterion_index];
        let model_score = self.selection.criteria[criterion_index].0.score(self.order, pooled);
        if let Some(model_score) =
            model_score.filter(|model_score| model_score.score >= list.cutoff())
        {
            list.try_insert(Hit::new(build_model(), model_score, 0.0));
        }
    }

    /// `by_fold(part, row)` returns a cell of one fold.
    fn evaluate_fold(
        &self,
        fold: usize,
        pooled: impl Fn(usize, usize) -> [u32; 2],
        by_fold: impl Fn(usize, usize) -> [u32; 2],
        build_model: impl Fn() -> Model,
    ) {
        let fold_count = self.selection.fold_count;
        let list = &self.best_models.folds[fold];
        let (pooled, by_fold) = (&pooled, &by_fold);
        let rows = (0..self.panel.part_count() / fold_count).flat_map(|stratum| {
            (0..count_genotype_rows(self.order)).map(move |row| {
                let held_out =
                    if fold_count > 1 { by_fold(stratum * fold_count + fold, row) } else { [0; 2] };
                [pooled(stratum, row), held_out]
            })
        });
        if let [Some(training_accuracy), test_accuracy] = compute_accuracies(rows)
            && training_accuracy >= list.cutoff()
        {
            list.try_insert(FoldResult {
                fold,
                model: build_model(),
                training_accuracy,
                test_accuracy,
            });
        }
    }

    /// Returns a criterion's best score at this or any lower order.
    fn get_cutoff(&self, criterion_index: usize) -> f64 {
        self.cumulative_best_models
            .iter()
            .map(|best_models| best_models.criteria[criterion_index].cutoff())
            .fold(f64::NEG_INFINITY, f64::max)
    }
}

impl TableConsumer for SelectionConsumer<'_> {
    fn consume_single_snps<S: Simd>(&mut self, simd: S, snps: Range<usize>) -> Result<()> {
        let scorer @ &SelectionScorer { selection, panel, .. } = &self.scorer;
        let mut counts = vec![[0; 4]; panel.groups.len()];
        let mut sums = vec![[[0; 2]; 3]; panel.part_count() / selection.fold_count];
        for snp in snps {
            simd.run(
                #[inline(always)]
                || panel.count_snp_codes(snp, &mut counts),
            );
            for (sums, counts) in sums.iter_mut().zip(counts.chunks(2 * selection.fold_count)) {
                *sums = [0, 1, 2].map(|row| {
                    sum_rows(
                        (0..selection.fold_count).map(|fold| make_cell_accessor(counts)(fold, row)),
                    )
                });
            }
            let pooled = |stratum: usize, row: usize| sums[stratum][row];
            let build_model = || panel.build_model([snp]);
            for criterion_index in 0..selection.criteria.len() {
                scorer.evaluate_criterion(criterion_index, pooled, build_model);
            }
            for fold in 0..selection.training_bounds.len() {
                scorer.evaluate_fold(fold, pooled, make_cell_accessor(&counts), build_model);
            }
        }
        Ok(())
    }

    fn consume_models<S: Simd>(
        &mut self,
        simd: S,
        subtile: &Subtile,
        _: Option<[usize; 2]>,
    ) -> Result<()> {
        subtile.visit_tables(simd, &mut SelectionVisitor { simd, consumer: self, subtile })
    }
}

struct SelectionVisitor<'a, 'b, S> {
    simd: S,
    consumer: &'a mut SelectionConsumer<'b>,
    subtile: &'a Subtile<'a>,
}

impl<S: Simd> TableVisitor<S> for SelectionVisitor<'_, '_, S> {
    #[inline(always)]
    fn visit(&mut self, vector: usize, tables: &impl LaneTables<S>, lane_mask: u32) -> Result<()> {
        self.consumer.by_fold.fill::<S>(tables);
        self.consumer.evaluate_buffered_tables(
            self.simd,
            self.subtile,
            vector * S::LANES,
            lane_mask,
        );
        Ok(())
    }
}

impl SelectionConsumer<'_> {
    /// Not inlined, so that it is compiled once rather than for each shape of subtile.
    #[inline(never)]
    fn evaluate_buffered_tables<S: Simd>(
        &mut self,
        s: S,
        subtile: &Subtile,
        first_lane: usize,
        lane_mask: u32,
    ) {
        s.run(
            #[inline(always)]
            || {
                self.pool_folds(s);
                let &SelectionScorer { selection, panel, order, best_models, .. } = &self.scorer;
                let build_model =
                    |lane| move || panel.build_model(subtile.iter_model_snps(first_lane + lane));
                {
                    let tables = self.pooled.as_tables(s, panel.has_missing);
                    for (criterion_index, (_, bounds)) in selection.criteria.iter().enumerate() {
                        let cutoff = s.splat(round_down(self.scorer.get_cutoff(criterion_index)));
                        for lane in iter_set_bits(
                            bounds[order].compute_candidate_mask(s, &tables, cutoff) & lane_mask,
                        ) {
                            let pooled = self.pooled.get_lane_table::<S>(lane);
                            self.scorer.evaluate_criterion(
                                criterion_index,
                                |part, row| pooled.get_cell(part, row),
                                build_model(lane),
                            );
                        }
                    }
                }
                for (fold, bounds) in selection.training_bounds.iter().enumerate() {
                    let cutoff = s.splat(round_down(best_models.folds[fold].cutoff()));
                    let tables =
                        self.compute_training_tables(s, fold).as_tables(s, panel.has_missing);
                    let candidate_mask =
                        bounds[order].compute_candidate_mask(s, &{ tables }, cutoff) & lane_mask;
                    for lane in iter_set_bits(candidate_mask) {
                        let (pooled, by_fold) = (
                            self.pooled.get_lane_table::<S>(lane),
                            self.by_fold.get_lane_table::<S>(lane),
                        );
                        let pooled = |part, row| pooled.get_cell(part, row);
                        self.scorer.evaluate_fold(
                            fold,
                            pooled,
                            |part, row| by_fold.get_cell(part, row),
                            build_model(lane),
                        );
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn pool_folds<S: Simd>(&mut self, s: S) {
        let (rows_per_part, fold_count) =
            (self.pooled.rows_per_part, self.scorer.selection.fold_count);
        let strata = self.by_fold.rows::<S>().chunks_exact(fold_count * rows_per_part);
        for (pooled, parts) in
            self.pooled.rows_mut::<S>().chunks_exact_mut(rows_per_part).zip(strata)
        {
            for (row, pooled) in pooled.iter_mut().enumerate() {
                let mut sum = parts[row];
                for fold in 1..fold_count {
                    let [controls, cases] = parts[fold * rows_per_part + row];
                    sum = [s.add(sum[0], controls), s.add(sum[1], cases)];
                }
                *pooled = sum;
            }
        }
    }

    #[inline(always)]
    fn compute_training_tables<S: Simd>(&mut self, s: S, fold: usize) -> &TableBuffer {
        let (rows_per_part, fold_count) =
            (self.pooled.rows_per_part, self.scorer.selection.fold_count);
        if fold_count == 1 {
            return &self.pooled;
        }
        for (stratum, training) in
            self.training.rows_mut::<S>().chunks_exact_mut(rows_per_part).enumerate()
        {
            let pooled = &self.pooled.rows::<S>()[stratum * rows_per_part..];
            let held_out =
                &self.by_fold.rows::<S>()[(stratum * fold_count + fold) * rows_per_part..];
            for ((training, pooled), held_out) in training.iter_mut().zip(pooled).zip(held_out) {
                *training = [s.sub(pooled[0], held_out[0]), s.sub(pooled[1], held_out[1])];
            }
        }
        &self.training
    }
}
