//! A cohort's criterion, prepared for a search of a case-control or quantitative trait.

use std::sync::Arc;

use rayon::prelude::*;

use super::subsets::SubsetScorer;
use crate::runtime::threads;
use crate::scan::cpu::filter::Candidate;
use crate::scan::cpu::panel::{MIN_SNPS_PER_TASK, Panel, make_cell_accessor};
use crate::scan::cpu::subtile::Subtile;
use crate::scan::phenotype::sorted_trait::SortedTrait;
use crate::scan::{Cohort, Settings};
use crate::scores::{
    BinaryBound, BinaryScorer, ModelScore, Moments, PrefilterBound, QuantitativeBound,
    QuantitativeScorer, TableScorer, build_scorer_and_bounds, count_genotype_rows, round_down,
};
use crate::simd::Backend;
use crate::{Genotypes, JobMonitor, Result};

/// A scorer, and its bounds indexed by order. They are valid for every permutation of a cohort.
pub(crate) enum BoundedScorer {
    Binary(BinaryScorer, Vec<BinaryBound>, Vec<Option<PrefilterBound>>),
    Quantitative(QuantitativeScorer, Vec<QuantitativeBound>),
}

impl BoundedScorer {
    /// Runs on the current thread pool.
    pub fn new(cohort: &Cohort, max_order: usize) -> Arc<Self> {
        let (criterion, strata) = (cohort.criterion(), cohort.strata());
        Arc::new(match cohort.quantitative_trait() {
            None => {
                let (scorer, bounds) = build_scorer_and_bounds(criterion, strata, max_order);
                // Single SNPs are not bounded, and larger tables have too many sparse rows.
                let new_prefilter = |order| match order {
                    2..=4 => PrefilterBound::new(criterion, strata, order),
                    _ => None,
                };
                Self::Binary(scorer, bounds, (0..=max_order).map(new_prefilter).collect())
            }
            Some(phenotype) => {
                let new_bound = |order| {
                    QuantitativeBound::new(strata, criterion.alpha(), phenotype.quantisation, order)
                };
                Self::Quantitative(
                    cohort.build_quantitative_scorer(),
                    (0..=max_order).map(new_bound).collect(),
                )
            }
        })
    }
}

/// A [`BoundedScorer`], with its statistics for each SNP of one panel.
pub(crate) struct PanelScoring {
    pub bounded_scorer: Arc<BoundedScorer>,
    /// The score of each SNP alone.
    pub single_snp_scores: Vec<Option<ModelScore>>,
    /// For a quantitative trait, each SNP's sum of squares over its samples with a missing call.
    pub missing_squares: Vec<f32>,
}

impl PanelScoring {
    pub fn new(
        genotypes: &Genotypes,
        snps: Vec<usize>,
        cohort: &Cohort,
        settings: &Settings,
        monitor: &JobMonitor,
    ) -> Result<(Self, Panel)> {
        threads::build_requested_pool(settings.thread_count)?.install(|| {
            let bounded_scorer = BoundedScorer::new(cohort, settings.max_order());
            Self::with_scorer(genotypes, snps, cohort, bounded_scorer, settings.backend, monitor)
        })
    }

    /// Builds the panel for an existing scorer. Runs on the current thread pool.
    pub fn with_scorer(
        genotypes: &Genotypes,
        snps: Vec<usize>,
        cohort: &Cohort,
        bounded_scorer: Arc<BoundedScorer>,
        backend: Backend,
        monitor: &JobMonitor,
    ) -> Result<(Self, Panel)> {
        let (panel, single_snp_scores, missing_squares) = match &*bounded_scorer {
            BoundedScorer::Binary(scorer, ..) => {
                let score_snp = |counts: &_| scorer.score(1, make_cell_accessor(counts));
                let (panel, single_snp_scores) =
                    Panel::new(genotypes, snps, cohort, score_snp, backend, monitor)?;
                (panel, single_snp_scores, Vec::new())
            }
            BoundedScorer::Quantitative(scorer, _) => {
                let (panel, _) = Panel::new(genotypes, snps, cohort, |_| (), backend, monitor)?;
                let score_snp = |table: &mut Vec<Moments>, snp| {
                    monitor.check_cancelled()?;
                    let missing_moments =
                        get_sorted_trait(&panel).fill_table(&panel.genotypes, &[snp], table);
                    Ok((
                        scorer.score(1, |part, row| table[3 * part + row]),
                        scorer.decode_sum_of_squares(missing_moments) as f32,
                    ))
                };
                let snp_indices =
                    (0..panel.snps.len()).into_par_iter().with_min_len(MIN_SNPS_PER_TASK);
                let (single_snp_scores, missing_squares) =
                    snp_indices.map_init(Vec::new, score_snp).collect::<Result<_>>()?;
                (panel, single_snp_scores, missing_squares)
            }
        };
        Ok((Self { bounded_scorer, single_snp_scores, missing_squares }, panel))
    }

    /// Returns a lower bound on the best score of the empty model and of each of `snps` alone.
    pub fn bound_single_snp_scores(&self, snps: &[usize]) -> f32 {
        let single_snp_scores = snps.iter().filter_map(|&snp| self.single_snp_scores[snp]);
        single_snp_scores.fold(0.0, |bound, model_score| round_down(model_score.score).max(bound))
    }
}

/// Scores candidates exactly, on one thread.
pub(crate) enum CandidateScorer<'a> {
    Binary(SubsetScorer<'a, BinaryScorer>),
    /// The counted sums are quantised, so this holds the last candidate's exact table.
    Quantitative(SubsetScorer<'a, QuantitativeScorer>, Vec<Moments>),
}

impl<'a> CandidateScorer<'a> {
    /// `order` is the highest order whose subsets will be scored.
    pub fn new(panel: &'a Panel, scoring: &'a PanelScoring, order: usize) -> Self {
        let single_snp_scores = &scoring.single_snp_scores;
        match &*scoring.bounded_scorer {
            BoundedScorer::Binary(scorer, ..) => {
                Self::Binary(SubsetScorer::new(panel, scorer, single_snp_scores, order))
            }
            BoundedScorer::Quantitative(scorer, _) => Self::Quantitative(
                SubsetScorer::new(panel, scorer, single_snp_scores, order),
                Vec::new(),
            ),
        }
    }

    #[inline]
    pub fn score_candidate(
        &mut self,
        subtile: &Subtile,
        candidate: &Candidate,
    ) -> Option<ModelScore> {
        let order = subtile.order();
        match self {
            Self::Binary(subset_scorer) => {
                subset_scorer.scorer.score(order, |part, row| candidate.table.get_cell(part, row))
            }
            Self::Quantitative(subset_scorer, table) => {
                let panel = subset_scorer.panel;
                let snps = &subtile.collect_model_snps(candidate.lane)[..order];
                get_sorted_trait(panel).fill_table(&panel.genotypes, snps, table);
                subset_scorer
                    .scorer
                    .score(order, |part, row| table[part * count_genotype_rows(order) + row])
            }
        }
    }

    /// Calls [`SubsetScorer::find_best_score`]. `candidate` must be the last one scored.
    pub fn find_best_subset_score(
        &mut self,
        subtile: &Subtile,
        candidate: &Candidate,
        early_exit_score: f64,
    ) -> f64 {
        let snps = &subtile.collect_model_snps(candidate.lane)[..subtile.order()];
        match self {
            Self::Binary(subset_scorer) => {
                let get_sample_cell = |group: usize, _| [[1, 0], [0, 1]][group % 2];
                subset_scorer.find_best_score(
                    snps,
                    |part, row| candidate.table.get_cell(part, row),
                    get_sample_cell,
                    early_exit_score,
                )
            }
            Self::Quantitative(subset_scorer, table) => {
                let panel = subset_scorer.panel;
                let rows_per_part = count_genotype_rows(snps.len());
                let get_sample_cell =
                    |_, sample: usize| get_sorted_trait(panel).get_moments(sample);
                subset_scorer.find_best_score(
                    snps,
                    |part, row| table[part * rows_per_part + row],
                    get_sample_cell,
                    early_exit_score,
                )
            }
        }
    }
}

fn get_sorted_trait(panel: &Panel) -> &SortedTrait {
    panel.sorted_trait.as_ref().expect("a quantitative scorer's panel has a sorted trait")
}
