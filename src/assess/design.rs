//! The trait and covariates of a regression, and their sufficient statistics.

use std::collections::HashMap;

use faer::MatRef;

use crate::error::AnalysisError;
use crate::scores::count_genotype_rows;
use crate::{Genotypes, Result};

/// The family of a generalised linear model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Binomial with the logit link. The trait is 0 or 1.
    Logistic,
    /// Gaussian with the identity link.
    Linear,
}

/// A trait and its covariates, with each distinct covariate pattern stored once.
pub struct Design {
    pub(super) family: Family,
    /// `None` for an excluded sample.
    samples: Vec<Option<Sample>>,
    /// The distinct covariate patterns, concatenated.
    patterns: Vec<f64>,
    covariate_count: usize,
    pattern_count: usize,
}

/// A sample that is included in the regression.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub pattern_index: u32,
    pub value: f64,
}

/// The trait's sufficient statistics in samples with the same table row and covariate pattern.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Observation {
    pub row_index: u32,
    pub pattern_index: u32,
    pub sample_count: f64,
    pub sum: f64,
    pub sum_of_squares: f64,
}

impl Observation {
    fn add_sample(&mut self, sample: Sample) {
        self.pattern_index = sample.pattern_index;
        self.sample_count += 1.0;
        self.sum += sample.value;
        self.sum_of_squares += sample.value * sample.value;
    }
}

/// Returns the number of samples in `observations` and the sum of their trait values.
pub(super) fn sum_observations(observations: &[Observation]) -> (f64, f64) {
    let mut sample_count = 0.0;
    let mut sum = 0.0;
    for observation in observations {
        sample_count += observation.sample_count;
        sum += observation.sum;
    }
    (sample_count, sum)
}

impl Design {
    /// Builds a design from the trait's `values`, which are NaN for excluded samples.
    ///
    /// `covariates` is row-major, with a row for each included sample. Its columns should have a
    /// variance near 1. The intercept is implicit.
    pub fn new(family: Family, values: &[f64], covariates: &[f64]) -> Result<Self> {
        let included_count = values.iter().filter(|value| !value.is_nan()).count();
        let covariate_count = covariates.len() / included_count.max(1);
        if covariates.len() != included_count * covariate_count {
            let value_count = covariates.len();
            return Err(
                AnalysisError::CovariateShapeMismatch { value_count, included_count }.into()
            );
        }
        if let Some(&value) = covariates.iter().find(|value| !value.is_finite()) {
            return Err(AnalysisError::NonFiniteCovariate { value }.into());
        }
        if let Some(sample_index) = values.iter().position(|value| value.is_infinite()) {
            return Err(AnalysisError::InfiniteTrait { sample_index }.into());
        }

        let mut index_by_pattern: HashMap<&[u64], u32> = HashMap::new();
        let mut patterns = Vec::new();
        let mut samples = Vec::with_capacity(values.len());
        let mut remaining_covariates = covariates;
        for &value in values {
            if value.is_nan() {
                samples.push(None);
                continue;
            }
            let pattern = remaining_covariates.split_off(..covariate_count).unwrap_or_default();
            let next_index = index_by_pattern.len() as u32;
            let pattern_index =
                *index_by_pattern.entry(bytemuck::cast_slice(pattern)).or_insert(next_index);
            if pattern_index == next_index {
                patterns.extend_from_slice(pattern);
            }
            samples.push(Some(Sample { pattern_index, value }));
        }
        let pattern_count = index_by_pattern.len();
        Ok(Self { family, samples, patterns, covariate_count, pattern_count })
    }

    /// The matrix with a row for each covariate and a column for each pattern.
    pub(super) fn patterns(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.patterns, self.covariate_count, self.pattern_count)
    }

    pub(super) fn get_pattern(&self, pattern_index: u32) -> &[f64] {
        &self.patterns[pattern_index as usize * self.covariate_count..][..self.covariate_count]
    }

    pub(super) fn iter_included_samples(&self) -> impl Iterator<Item = Sample> {
        self.samples.iter().flatten().copied()
    }

    /// Returns an observation in row 0 for each covariate pattern, in order of pattern index.
    pub(super) fn aggregate_by_pattern(&self) -> Vec<Observation> {
        let mut observations = vec![Observation::default(); self.pattern_count];
        for sample in self.iter_included_samples() {
            observations[sample.pattern_index as usize].add_sample(sample);
        }
        observations
    }

    /// Returns the observations of the samples that are called at all of `snps`.
    ///
    /// If the (row, pattern) cells far outnumber the samples, each sample is an observation.
    pub(super) fn aggregate_by_genotype(
        &self,
        genotypes: &Genotypes,
        snps: &[usize],
    ) -> Result<Vec<Observation>> {
        let sample_count = self.samples.len();
        if genotypes.sample_count() != sample_count {
            return Err(AnalysisError::SampleCountMismatch {
                trait_sample_count: sample_count,
                genotype_sample_count: genotypes.sample_count(),
            }
            .into());
        }
        let cell_count = self.pattern_count * count_genotype_rows(snps.len());
        let is_grouped = cell_count <= 2 * sample_count;
        let slot_count = if is_grouped { cell_count } else { sample_count };
        let mut observations = vec![Observation::default(); slot_count];
        genotypes.for_each_row(snps, 0..sample_count, |sample_index, row_index| {
            if let (Some(row_index), Some(sample)) = (row_index, self.samples[sample_index]) {
                let slot_index = if is_grouped {
                    row_index * self.pattern_count + sample.pattern_index as usize
                } else {
                    sample_index
                };
                let observation = &mut observations[slot_index];
                observation.row_index = row_index as u32;
                observation.add_sample(sample);
            }
        });
        observations.retain(|observation| observation.sample_count > 0.0);
        Ok(observations)
    }
}
