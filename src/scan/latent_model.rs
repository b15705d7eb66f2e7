//! Permutations of a trait that keep its dependence on covariates and among relatives.
//!
//! Each sample gets a latent value: its baseline plus noise. The observed values of each stratum
//! then go to its samples in the order of their latent values. Class counts and moments are thus
//! those of the observed trait, which keeps a search's scorer and bounds valid.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use itertools::Itertools;
use rand::{Rng, SeedableRng};

use super::Cohort;
use crate::Result;
use crate::error::ScanError;
use crate::runtime::random::SeededRng;

/// The number of Newton steps that match the covariates' sufficient statistics. Each step takes
/// about the square root of the mismatch, counted in samples.
const MATCHING_STEP_COUNT: usize = 4;

/// The null distribution of the latent values. Row `i` is the sample `samples[i]`.
///
/// The noise is standard logistic for cases and controls, and otherwise standard normal.
#[derive(Clone, Debug)]
pub struct LatentModel {
    /// The samples that exchange values, in ascending order. The others keep theirs.
    pub samples: Vec<usize>,
    /// The mean latent value of each row.
    pub baseline: Vec<f64>,
    /// Columns Q with QQᵀ = X(XᵀWX)⁻¹Xᵀ, for the covariates X, where W is the derivative of a
    /// sample's expected trait by its baseline.
    pub covariate_basis: Vec<Vec<f64>>,
    /// The families. Rows in none of them have independent noise.
    pub families: Vec<FamilyFactor>,
}

/// The correlation of the noise within a family, before the noise is made logistic.
#[derive(Clone, Debug)]
pub struct FamilyFactor {
    /// The family's rows in the [`LatentModel`].
    pub rows: Vec<usize>,
    /// The lower triangle of the Cholesky factor, row by row.
    pub factor: Vec<f32>,
}

/// A [`LatentModel`] that has been checked against a cohort.
pub(super) struct LatentSampler {
    model: LatentModel,
    /// The observed trait of each row.
    values: Vec<f64>,
    /// The rows of each part, by ascending observed trait.
    part_rows: Vec<Vec<usize>>,
}

impl LatentSampler {
    pub fn new(model: LatentModel, cohort: &Cohort) -> Result<Self> {
        let row_count = model.samples.len();
        let get_group = |&sample: &usize| cohort.groups().get(sample).copied().flatten();
        let groups: Option<Vec<u16>> = model.samples.iter().map(get_group).collect();
        let is_valid_family = |FamilyFactor { rows, factor }: &FamilyFactor| {
            rows.iter().all(|&row| row < row_count)
                && 2 * factor.len() == rows.len() * (rows.len() + 1)
        };
        let is_valid = model.samples.is_sorted_by(|a, b| a < b)
            && model.baseline.len() == row_count
            && model.covariate_basis.iter().all(|column| column.len() == row_count)
            && model.families.iter().all(is_valid_family);
        let groups = groups.filter(|_| is_valid).ok_or(ScanError::InvalidLatentModel)?;

        let values = match cohort.quantitative_trait() {
            Some(phenotype) => model.samples.iter().map(|&i| phenotype.values[i]).collect_vec(),
            None => groups.iter().map(|group| f64::from(group % 2)).collect_vec(),
        };
        let mut part_rows = vec![Vec::new(); cohort.part_count()];
        for row in (0..row_count).sorted_by(|&a, &b| values[a].total_cmp(&values[b])) {
            part_rows[usize::from(groups[row] / 2)].push(row);
        }
        Ok(Self { model, values, part_rows })
    }

    /// Returns a copy of `cohort`, the one passed to `new`, with a resampled trait.
    ///
    /// The baseline was fitted to the observed trait, so a plain draw would add its estimation
    /// error to the covariates' effects a second time. Shifting the latent values until Xᵀy is as
    /// observed conditions on the estimates instead.
    pub fn resample(&self, cohort: &Cohort, seed: u64) -> Cohort {
        let LatentModel { samples, baseline, covariate_basis, .. } = &self.model;
        let mut latent_values = self.draw_normal_noise(seed);
        for (value, mean) in latent_values.iter_mut().zip(baseline) {
            let noise = if cohort.is_quantitative() { *value } else { convert_to_logistic(*value) };
            *value = mean + noise;
        }
        let mut source_rows = self.assign_by_rank(&latent_values);
        for _ in 0..MATCHING_STEP_COUNT {
            let subtract_source = |(value, &row): (&f64, &usize)| value - self.values[row];
            let errors = self.values.iter().zip(&source_rows).map(subtract_source).collect_vec();
            for column in covariate_basis {
                let shift: f64 = column.iter().zip(&errors).map(|(x, error)| x * error).sum();
                for (value, x) in latent_values.iter_mut().zip(column) {
                    *value += shift * x;
                }
            }
            source_rows = self.assign_by_rank(&latent_values);
        }
        let source_samples = source_rows.into_iter().map(|row| samples[row]);
        cohort.with_reassigned_trait(samples.iter().copied().zip(source_samples))
    }

    fn draw_normal_noise(&self, seed: u64) -> Vec<f64> {
        let mut rng = SeededRng::seed_from_u64(seed);
        let independent = (0..self.values.len()).map(|_| draw_normal(&mut rng)).collect_vec();
        let mut noise = independent.clone();
        for FamilyFactor { rows, factor } in &self.model.families {
            let family_noise = rows.iter().map(|&row| independent[row]).collect_vec();
            for (index, &row) in rows.iter().enumerate() {
                let weights = &factor[index * (index + 1) / 2..][..=index];
                noise[row] =
                    weights.iter().zip(&family_noise).map(|(&w, z)| f64::from(w) * z).sum();
            }
        }
        noise
    }

    /// Returns, for each row, the row of its part whose observed value has its latent value's rank.
    fn assign_by_rank(&self, latent_values: &[f64]) -> Vec<usize> {
        let mut source_rows = vec![0; latent_values.len()];
        for rows in &self.part_rows {
            let ranked_rows = rows
                .iter()
                .map(|&row| (latent_values[row], row))
                .sorted_by(|a, b| a.0.total_cmp(&b.0));
            for ((_, row), &source_row) in ranked_rows.zip(rows) {
                source_rows[row] = source_row;
            }
        }
        source_rows
    }
}

/// Draws a standard normal variate by the Box-Muller transform.
fn draw_normal(rng: &mut SeededRng) -> f64 {
    let mut draw_uniform = || ((rng.next_u64() >> 12) as f64 + 0.5) / (1u64 << 52) as f64;
    (-2.0 * libm::log(draw_uniform())).sqrt() * libm::cos(TAU * draw_uniform())
}

/// Returns the standard logistic variate at the same quantile as the standard normal `z`.
fn convert_to_logistic(z: f64) -> f64 {
    let tail = 0.5 * libm::erfc(z.abs() * FRAC_1_SQRT_2);
    libm::log((1.0 - tail) / tail).copysign(z)
}
