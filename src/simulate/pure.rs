//! Random pure, strict epistasis models, in which no proper subset of the SNPs predicts disease.
//!
//! The deviations of such a table from the prevalence have a frequency-weighted mean of 0 along
//! every line of every axis, which leaves a subspace of 2^k dimensions. An active-set search moves
//! through it in a random direction until it reaches the target heritability, or a penetrance
//! reaches 0 or 1. That row is then fixed, and a new direction is drawn. If the search ends at a
//! vertex below the target, it restarts from the best vertex so far, shrunk towards the origin.

use std::ops::{Range, RangeInclusive};

use itertools::izip;
use rand::{RngExt, SeedableRng};

use super::Penetrance;
use super::penetrance::{
    compute_genotype_frequencies, compute_kronecker_product, compute_row_frequencies, validate_mafs,
};
use crate::Result;
use crate::error::AnalysisError;
use crate::runtime::random::{SeededRng, derive_seed};

const SUPPORTED_ORDERS: RangeInclusive<usize> = 2..=5;
/// An unspecified prevalence is drawn from this range, once for each cold start.
const PREVALENCE_RANGE: Range<f64> = 0.1..0.7;
const MAX_COLD_STARTS: usize = 40;
const MAX_SEARCHES_PER_COLD_START: usize = 100;
/// A search starts at the best vertex so far times a factor from this range.
const SHRINKAGE_RANGE: Range<f64> = 0.6..1.0;
/// A component of a direction that is at most this in magnitude is treated as 0.
const SLOPE_TOLERANCE: f64 = 1e-13;

impl Penetrance {
    /// Generates a random pure, strict model with a SNP for each of `mafs`.
    ///
    /// If `prevalence` is `None`, it is drawn from 0.1 to 0.7.
    pub fn generate_pure(
        mafs: &[f64],
        heritability: f64,
        prevalence: Option<f64>,
        seed: u64,
    ) -> Result<Self> {
        validate_parameters(mafs, heritability, prevalence)?;
        let frequencies = compute_row_frequencies(mafs);
        let basis = build_deviation_basis(mafs);
        let mut rng = SeededRng::seed_from_u64(derive_seed(seed, &[1]));
        let mut max_heritability = 0.0_f64;
        for _ in 0..MAX_COLD_STARTS {
            let mean = prevalence.unwrap_or_else(|| rng.random_range(PREVALENCE_RANGE));
            let search = ActiveSetSearch {
                frequencies: &frequencies,
                prevalence: mean,
                target_variance: heritability * mean * (1.0 - mean),
            };
            let mut best_deviations = vec![0.0; frequencies.len()];
            for _ in 0..MAX_SEARCHES_PER_COLD_START {
                let shrinkage = rng.random_range(SHRINKAGE_RANGE);
                let mut deviations: Vec<_> =
                    best_deviations.iter().map(|deviation| shrinkage * deviation).collect();
                if search.try_reach_target(&mut deviations, basis.clone(), &mut rng) {
                    let table =
                        deviations.iter().map(|deviation| (mean + deviation).clamp(0.0, 1.0));
                    return Self::new(table.collect(), mafs.to_vec());
                }
                if search.compute_variance(&deviations) > search.compute_variance(&best_deviations)
                {
                    best_deviations = deviations;
                }
            }
            let best_variance = search.compute_variance(&best_deviations);
            max_heritability = max_heritability.max(best_variance / (mean * (1.0 - mean)));
        }
        Err(AnalysisError::HeritabilityNotReached {
            order: mafs.len(),
            heritability,
            max_heritability,
            is_prevalence_fixed: prevalence.is_some(),
        }
        .into())
    }
}

fn validate_parameters(mafs: &[f64], heritability: f64, prevalence: Option<f64>) -> Result<()> {
    let order = mafs.len();
    if !SUPPORTED_ORDERS.contains(&order) {
        let (min_order, max_order) = SUPPORTED_ORDERS.into_inner();
        return Err(AnalysisError::InvalidRandomModelOrder { order, min_order, max_order }.into());
    }
    let is_valid = |value: f64| value > 0.0 && value < 1.0;
    if !is_valid(heritability) {
        return Err(AnalysisError::InvalidHeritability { heritability }.into());
    }
    if let Some(prevalence) = prevalence
        && !is_valid(prevalence)
    {
        return Err(AnalysisError::InvalidPrevalence { prevalence }.into());
    }
    validate_mafs(mafs)
}

/// Returns orthonormal tables that span the deviations of pure, strict models.
fn build_deviation_basis(mafs: &[f64]) -> Vec<Vec<f64>> {
    let mut basis = vec![vec![1.0]];
    for &maf in mafs {
        let [a, b, c] = compute_genotype_frequencies(maf);
        // Both are orthogonal to the genotype frequencies, and to each other.
        let contrasts = [[b, -a, 0.0], [a * c, b * c, -a * a - b * b]].map(|contrast| {
            let norm = contrast.iter().map(|x| x * x).sum::<f64>().sqrt();
            contrast.map(|x| x / norm)
        });
        basis = basis
            .iter()
            .flat_map(|table| contrasts.map(|contrast| compute_kronecker_product(table, contrast)))
            .collect();
    }
    basis
}

/// A search for deviations from `prevalence` that have `target_variance` and valid penetrances.
struct ActiveSetSearch<'a> {
    /// The population frequency of each row.
    frequencies: &'a [f64],
    prevalence: f64,
    target_variance: f64,
}

/// The row whose penetrance first reaches 0 or 1 along a direction.
struct BlockingRow {
    row_index: usize,
    step_length: f64,
}

impl ActiveSetSearch<'_> {
    /// Moves `deviations` until they have the target variance, or no direction is free. Returns
    /// whether they reached the target. `free_basis` spans the directions that keep the fixed rows.
    fn try_reach_target(
        &self,
        deviations: &mut [f64],
        mut free_basis: Vec<Vec<f64>>,
        rng: &mut SeededRng,
    ) -> bool {
        while !free_basis.is_empty() {
            let direction = self.draw_ascent_direction(deviations, &free_basis, rng);
            let Some(blocking_row) = self.find_blocking_row(deviations, &direction) else { break };
            let target_step_length = self.compute_target_step_length(deviations, &direction);
            add_scaled(deviations, target_step_length.min(blocking_row.step_length), &direction);
            if target_step_length <= blocking_row.step_length {
                return true;
            }
            eliminate_row(&mut free_basis, blocking_row.row_index);
        }
        false
    }

    /// Draws a combination of `free_basis` along which the variance of `deviations` increases.
    fn draw_ascent_direction(
        &self,
        deviations: &[f64],
        free_basis: &[Vec<f64>],
        rng: &mut SeededRng,
    ) -> Vec<f64> {
        let mut direction = vec![0.0; deviations.len()];
        for table in free_basis {
            add_scaled(&mut direction, rng.random_range(-1.0..1.0), table);
        }
        if self.compute_covariance(deviations, &direction) < 0.0 {
            for slope in &mut direction {
                *slope = -*slope;
            }
        }
        direction
    }

    fn find_blocking_row(&self, deviations: &[f64], direction: &[f64]) -> Option<BlockingRow> {
        direction
            .iter()
            .enumerate()
            .filter(|(_, slope)| slope.abs() > SLOPE_TOLERANCE)
            .map(|(row_index, &slope)| {
                let bound = if slope > 0.0 { 1.0 - self.prevalence } else { -self.prevalence };
                let step_length = ((bound - deviations[row_index]) / slope).max(0.0);
                BlockingRow { row_index, step_length }
            })
            .min_by(|a, b| a.step_length.total_cmp(&b.step_length))
    }

    /// Solves the quadratic equation for the step that gives the target variance, in the form that
    /// avoids cancellation.
    fn compute_target_step_length(&self, deviations: &[f64], direction: &[f64]) -> f64 {
        let direction_variance = self.compute_variance(direction);
        let covariance = self.compute_covariance(deviations, direction);
        let deficit = (self.target_variance - self.compute_variance(deviations)).max(0.0);
        deficit / (covariance + (covariance * covariance + direction_variance * deficit).sqrt())
    }

    /// Returns the population covariance of two tables whose means are 0.
    fn compute_covariance(&self, a: &[f64], b: &[f64]) -> f64 {
        izip!(self.frequencies, a, b).map(|(frequency, a, b)| frequency * a * b).sum()
    }

    fn compute_variance(&self, table: &[f64]) -> f64 {
        self.compute_covariance(table, table)
    }
}

/// Restricts `basis` to the directions that are 0 at `row_index`, by one step of Gaussian
/// elimination with partial pivoting.
fn eliminate_row(basis: &mut Vec<Vec<f64>>, row_index: usize) {
    let pivot_index = (0..basis.len())
        .max_by(|&a, &b| basis[a][row_index].abs().total_cmp(&basis[b][row_index].abs()))
        .expect("the basis is not empty");
    let pivot = basis.swap_remove(pivot_index);
    for table in basis {
        let factor = -table[row_index] / pivot[row_index];
        add_scaled(table, factor, &pivot);
        table[row_index] = 0.0;
    }
}

fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}
