//! Models, and direct counting and scoring of one model at a time.

use itertools::Itertools;

use super::Cohort;
use crate::error::ScanError;
use crate::scores::{
    BinaryScorer, ModelScore, Moments, QuantitativeScorer, TableScorer, count_genotype_rows,
};
use crate::stats::posterior::log_sum_exp;
use crate::{Genotypes, Result};

/// The maximum number of SNPs in a model.
pub const MAX_ORDER: usize = 6;

/// A model's SNPs, in ascending order. Models sort by order, and then by their SNPs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Model {
    order: u8,
    snps: [u32; MAX_ORDER],
}

impl Model {
    pub(crate) fn new(indices: impl IntoIterator<Item = usize>) -> Self {
        let mut snps = [0; MAX_ORDER];
        let mut order = 0;
        for index in indices {
            snps[order] = index as u32;
            order += 1;
        }
        snps[..order].sort_unstable();
        Self { order: order as u8, snps }
    }

    /// Builds a model from stored SNP indices. Fails unless there are 1 to [`MAX_ORDER`].
    pub fn try_from_snps(snps: &[u32]) -> Result<Self> {
        if !(1..=MAX_ORDER).contains(&snps.len()) {
            return Err(ScanError::InvalidStoredOrder { order: snps.len() }.into());
        }
        Ok(Self::new(snps.iter().map(|&snp| snp as usize)))
    }

    /// The SNP indices, in ascending order.
    pub fn snps(&self) -> &[u32] {
        &self.snps[..self.order.into()]
    }

    /// [`Self::snps`] as `usize`.
    pub fn indices(&self) -> impl Iterator<Item = usize> + Clone {
        self.snps().iter().map(|&snp| snp as usize)
    }
}

/// Counts a model's contingency table: `[controls, cases]` by part and then by genotypes, the last
/// SNP's varying fastest. Samples with a missing call at any of `snps` are excluded.
pub fn count_table(
    genotypes: &Genotypes,
    cohort: &Cohort,
    snps: &[usize],
) -> Result<Vec<[u32; 2]>> {
    accumulate_table(genotypes, cohort, snps, |cell: &mut [u32; 2], _, class| cell[class] += 1)
}

/// Calls `add_sample(cell, sample, class)` for each sample that is called at all of `snps`.
fn accumulate_table<Cell: Clone + Default>(
    genotypes: &Genotypes,
    cohort: &Cohort,
    snps: &[usize],
    add_sample: impl Fn(&mut Cell, usize, usize),
) -> Result<Vec<Cell>> {
    cohort.check_sample_count(genotypes)?;
    check_model(genotypes, snps)?;
    let rows_per_part = count_genotype_rows(snps.len());
    let mut table = vec![Cell::default(); cohort.part_count() * rows_per_part];
    genotypes.for_each_row(snps, 0..genotypes.sample_count(), |sample, row| {
        if let (Some(group), Some(row)) = (cohort.groups()[sample].map(usize::from), row) {
            add_sample(&mut table[group / 2 * rows_per_part + row], sample, group % 2);
        }
    });
    Ok(table)
}

/// Checks that `snps` are at most [`MAX_ORDER`] distinct indices into `genotypes`.
pub(crate) fn check_model(genotypes: &Genotypes, snps: &[usize]) -> Result<()> {
    if snps.len() > MAX_ORDER || !snps.iter().all_unique() {
        return Err(ScanError::InvalidModel { max_order: MAX_ORDER }.into());
    }
    genotypes.check_snp_indices(snps)
}

/// Scores one model. Returns `None` if no case or no control is called at all of `snps`, or if a
/// quantitative trait is constant among the samples that are.
pub fn score_model(
    genotypes: &Genotypes,
    cohort: &Cohort,
    snps: &[usize],
) -> Result<Option<ModelScore>> {
    DirectScorer::new(cohort, snps.len().min(MAX_ORDER)).score(genotypes, snps)
}

/// Scores any model up to a maximum order, under one prior or averaged over several.
pub(crate) enum DirectScorer<'a> {
    Binary(&'a Cohort, Vec<BinaryScorer>),
    /// The last field holds each sample's moments.
    Quantitative(&'a Cohort, Vec<QuantitativeScorer>, Vec<Moments>),
}

impl<'a> DirectScorer<'a> {
    pub fn new(cohort: &'a Cohort, max_order: usize) -> Self {
        Self::with_alpha_factors(cohort, max_order, &[1.0])
    }

    /// Averages the Bayes factor over the priors whose α is multiplied by each of `alpha_factors`.
    pub fn with_alpha_factors(cohort: &'a Cohort, max_order: usize, alpha_factors: &[f64]) -> Self {
        let criteria =
            alpha_factors.iter().map(|&factor| cohort.criterion().with_scaled_alpha(factor));
        let strata = cohort.strata();
        let Some(phenotype) = cohort.quantitative_trait() else {
            let scorers = criteria.map(|criterion| BinaryScorer::new(criterion, strata, max_order));
            return Self::Binary(cohort, scorers.collect());
        };
        let scorers = criteria
            .map(|criterion| QuantitativeScorer::new(strata, criterion.alpha()))
            .collect_vec();
        let moments =
            phenotype.values.iter().map(|&value| scorers[0].compute_moments(value)).collect();
        Self::Quantitative(cohort, scorers, moments)
    }

    /// Builds lookup tables, which pay off over many models. Runs on the current thread pool.
    pub fn with_lookup_tables(mut self) -> Self {
        if let Self::Binary(_, scorers) = &mut self {
            scorers.iter_mut().for_each(BinaryScorer::build_lookup_tables);
        }
        self
    }

    pub fn score(&self, genotypes: &Genotypes, snps: &[usize]) -> Result<Option<ModelScore>> {
        Ok(match self {
            Self::Binary(cohort, scorers) => {
                average_scores(scorers, snps.len(), &count_table(genotypes, cohort, snps)?)
            }
            Self::Quantitative(cohort, scorers, moments) => {
                let add_sample = |cell: &mut _, sample: usize, _| {
                    *cell = QuantitativeScorer::add(*cell, moments[sample])
                };
                average_scores(
                    scorers,
                    snps.len(),
                    &accumulate_table(genotypes, cohort, snps, add_sample)?,
                )
            }
        })
    }
}

/// Returns the log of the mean Bayes factor, or `None` if any scorer has no score.
fn average_scores<M: TableScorer>(
    scorers: &[M],
    order: usize,
    table: &[M::Cell],
) -> Option<ModelScore> {
    let rows_per_part = count_genotype_rows(order);
    let scores = scorers
        .iter()
        .map(|scorer| scorer.score(order, |part, row| table[part * rows_per_part + row]));
    let scores: Vec<_> = scores.collect::<Option<_>>()?;
    let score = log_sum_exp(scores.iter().map(|model_score| model_score.score))
        - (scores.len() as f64).ln();
    Some(ModelScore { score, ..scores[0] })
}
