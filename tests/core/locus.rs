//! Simulated loci, and a brute-force reference posterior that shares no code with the crate.

use credloci::JobMonitor;
use credloci::finemap::{Fit, Locus, Settings, SizePrior, finemap};
use credloci::ld::{Entries, Ld};
use itertools::{Itertools, iproduct};
use rand::prelude::*;

use crate::dot;

#[derive(Clone, Debug)]
pub struct TestLocus {
    pub z: Vec<f64>,
    /// In row-major order.
    pub ld: Vec<f64>,
}

pub struct ReferenceConfiguration {
    pub variants: Vec<usize>,
    pub log_bf: f64,
    pub posterior: f64,
    /// One entry for each member.
    pub effects: Vec<EffectMoments>,
}

#[derive(Clone, Copy, Default)]
pub struct EffectMoments {
    pub mean: f64,
    pub mean_square: f64,
}

impl EffectMoments {
    pub fn add_weighted(&mut self, weight: f64, other: Self) {
        self.mean += weight * other.mean;
        self.mean_square += weight * other.mean_square;
    }
}

/// Approximates a standard normal draw by the sum of 12 uniform draws.
fn draw_normal(rng: &mut SmallRng) -> f64 {
    (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

impl TestLocus {
    /// A small `sample_count` makes the LD singular. A fifth of the variants are in perfect LD with
    /// the previous one.
    pub fn simulate(variant_count: usize, sample_count: usize, effects: &[f64], seed: u64) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed);
        let mut columns: Vec<Vec<f64>> = Vec::new();
        for j in 0..variant_count {
            let noise_sd =
                if j == 0 { 1.0 } else { *[0.0, 0.02, 0.05, 0.1, 1.0].choose(&mut rng).unwrap() };
            let sign = if rng.random() { 1.0 } else { -1.0 };
            let get_previous = |i: usize| columns.last().map_or(0.0, |column| sign * column[i]);
            let column = (0..sample_count)
                .map(|i| get_previous(i) + noise_sd * draw_normal(&mut rng))
                .collect_vec();
            let norm = dot(&column, &column).sqrt();
            columns.push(column.iter().map(|x| x / norm).collect());
        }
        let mut phenotype = (0..sample_count).map(|_| draw_normal(&mut rng)).collect_vec();
        for effect in effects {
            let causal_column = columns.choose(&mut rng).unwrap();
            for (y, x) in phenotype.iter_mut().zip(causal_column) {
                *y += effect * x;
            }
        }
        Self {
            z: columns.iter().map(|column| dot(column, &phenotype)).collect(),
            ld: iproduct!(&columns, &columns).map(|(a, b)| dot(a, b)).collect(),
        }
    }

    pub fn r(&self, a: usize, b: usize) -> f64 {
        self.ld[a * self.z.len() + b]
    }

    pub fn with_locus<T>(&self, callback: impl FnOnce(&Locus) -> T) -> T {
        let names = (0..self.z.len()).map(|j| j.to_string()).collect_vec();
        callback(&Locus { names: &names, z: &self.z, ld: Ld::new(Entries::F64(&self.ld)).unwrap() })
    }

    pub fn run_finemap(&self, settings: &Settings) -> credloci::Result<Fit> {
        self.with_locus(|locus| finemap(locus, settings, &JobMonitor::default()))
    }

    /// Returns every configuration with a positive prior. `prior_variances` must be set.
    pub fn compute_reference(&self, settings: &Settings) -> Vec<ReferenceConfiguration> {
        let prior_variances = settings.effects.prior_variances.as_ref().unwrap();
        let mut configurations = Vec::new();
        let mut log_weights = Vec::new();
        for (variants, prior) in self.enumerate_priors(settings) {
            let (log_bfs, effects_by_variance): (Vec<_>, Vec<_>) =
                prior_variances.iter().map(|&w| self.solve(&variants, w)).unzip();
            let (log_sum, variance_posteriors) = normalise_log_weights(&log_bfs);
            let mut effects = vec![EffectMoments::default(); variants.len()];
            for (conditional_effects, weight) in effects_by_variance.iter().zip(variance_posteriors)
            {
                for (effect, &conditional_effect) in effects.iter_mut().zip(conditional_effects) {
                    effect.add_weighted(weight, conditional_effect);
                }
            }
            let log_bf = log_sum - (prior_variances.len() as f64).ln();
            log_weights.push(prior.ln() + log_bf);
            configurations.push(ReferenceConfiguration {
                variants,
                log_bf,
                posterior: 0.0,
                effects,
            });
        }
        let (_, posteriors) = normalise_log_weights(&log_weights);
        for (configuration, posterior) in configurations.iter_mut().zip(posteriors) {
            configuration.posterior = posterior;
        }
        configurations
    }

    /// Returns each allowed configuration with its unnormalised prior.
    fn enumerate_priors(&self, settings: &Settings) -> Vec<(Vec<usize>, f64)> {
        if let Some(prior_configurations) = &settings.prior_configurations {
            return prior_configurations.clone();
        }
        let variant_count = self.z.len();
        let p = (1.0 / variant_count as f64).min(0.5);
        let get_weight =
            |j: usize| settings.prior_weights.as_ref().map_or(1.0, |weights| weights[j]);
        let compute_odds = |variants: &[usize]| {
            variants.iter().map(|&j| get_weight(j) * p / (1.0 - p)).product::<f64>()
        };
        let mut priors = Vec::new();
        for size in 0..=variant_count {
            let iter_subsets = || (0..variant_count).combinations(size);
            let size_term = match &settings.size_prior {
                SizePrior::UpTo(max_size) if size <= *max_size => 1.0,
                SizePrior::Exactly(required_size) if size == *required_size => 1.0,
                SizePrior::Weighted(probabilities) if size < probabilities.len() => {
                    let total_odds: f64 = iter_subsets().map(|subset| compute_odds(&subset)).sum();
                    probabilities[size] / total_odds
                }
                _ => 0.0,
            };
            if size_term > 0.0 {
                for subset in iter_subsets() {
                    let prior = compute_odds(&subset) * size_term;
                    priors.push((subset, prior));
                }
            }
        }
        let max_abs_r = settings.max_abs_r.unwrap_or(f64::INFINITY);
        let satisfies_max_abs_r = |variants: &[usize]| {
            variants.iter().array_combinations().all(|[&a, &b]| self.r(a, b).abs() <= max_abs_r)
        };
        priors.retain(|(variants, prior)| *prior > 0.0 && satisfies_max_abs_r(variants));
        priors
    }

    /// Returns the log Bayes factor and the effects, by Gauss-Jordan elimination on
    /// `[I/W + R | I | z]`.
    fn solve(&self, variants: &[usize], prior_variance: f64) -> (f64, Vec<EffectMoments>) {
        let size = variants.len();
        let z_column = 2 * size;
        let mut rows = vec![vec![0.0; z_column + 1]; size];
        for (a, row) in rows.iter_mut().enumerate() {
            for (entry, &variant) in row.iter_mut().zip(variants) {
                *entry = self.r(variants[a], variant);
            }
            row[a] += 1.0 / prior_variance;
            row[size + a] = 1.0;
            row[z_column] = self.z[variants[a]];
        }

        let mut log_bf = 0.0;
        for a in 0..size {
            let pivot = rows[a][a];
            log_bf -= 0.5 * (prior_variance * pivot).ln();
            let pivot_row = rows[a].iter().map(|x| x / pivot).collect_vec();
            for row in &mut rows {
                let multiplier = row[a];
                for (x, y) in row.iter_mut().zip(&pivot_row) {
                    *x -= multiplier * y;
                }
            }
            rows[a] = pivot_row;
        }
        log_bf += 0.5 * (0..size).map(|a| self.z[variants[a]] * rows[a][z_column]).sum::<f64>();
        let effects = rows.iter().enumerate().map(|(a, row)| EffectMoments {
            mean: row[z_column],
            mean_square: row[z_column].powi(2) + row[size + a],
        });
        (log_bf, effects.collect())
    }
}

/// Returns the log of the total weight, and each weight divided by that total.
fn normalise_log_weights(log_weights: &[f64]) -> (f64, Vec<f64>) {
    let log_scale = log_weights.iter().copied().fold(f64::MIN, f64::max);
    let weights = log_weights.iter().map(|log_weight| (log_weight - log_scale).exp()).collect_vec();
    let total: f64 = weights.iter().sum();
    (log_scale + total.ln(), weights.iter().map(|weight| weight / total).collect())
}
