//! Estimates the overdispersion of z relative to the LD, which a reference panel causes.

use itertools::{Itertools, iproduct};

use super::leads::{compute_signal_covariance, select_neighbourhood};
use crate::finemap::Noise;
use crate::finemap::likelihood::information::{
    Information, MAX_OBSERVED_VARIANTS, NoiseParameters,
};
use crate::finemap::likelihood::model::{Model, compute_max_z_squared, get_diagonal_term};
use crate::stats::linalg::Cholesky;
use crate::{JobMonitor, Result};

/// The number of variants in the fit, in addition to the leads.
const NEIGHBOUR_COUNT: usize = 95;
/// The threshold of the likelihood-ratio test for noise. With a matrix of full rank, sampling
/// error alone lowers the deviance somewhat.
const MIN_DEVIANCE_REDUCTION: f64 = 15.0;
/// The ridge is fitted on a logarithmic grid from `MIN_RIDGE` to 1.
const MIN_RIDGE: f64 = 1e-4;
const GRID_STEPS_PER_DECADE: u32 = 3;
const GRID_STEP_COUNT: u32 = 4 * GRID_STEPS_PER_DECADE;
/// With in-sample LD, `ridge * scale` and `scale` stay below these two values.
pub(super) const NEGLIGIBLE_RIDGE: f64 = 1e-3;
const NEGLIGIBLE_SCALE: f64 = 2.0;
/// The largest z² at which half of the fitted scale is applied. Weaker loci need less of it.
const HALF_INFLATION_Z_SQUARED: f64 = 600.0;
/// A panel of n samples raises the scale by about the leads' chi-squared over n. Dispersion beyond
/// that of this n is assigned to the ridge, which attenuates the weaker signals less.
const MIN_PANEL_SIZE: f64 = 100.0;
/// Bounds the joint chi-squared of leads in near-perfect LD.
const LEAD_RIDGE: f64 = 0.05;
/// A safety factor on the fitted ridge: a panel's errors have heavier tails than the normal model.
const RIDGE_MULTIPLIER: f64 = 9.0;
/// The limit on what `RIDGE_MULTIPLIER` adds, because a large ridge is estimated precisely.
const MAX_RIDGE_INCREASE: f64 = 0.5;
/// More than even a small panel causes within one locus.
pub(super) const LARGE_RIDGE: f64 = 1.2;
/// Three standard deviations of r between unlinked variants, in multiples of the median |r|.
const NULL_R_MEDIAN_MULTIPLE: f64 = 4.5;
const MAX_NULL_ABS_R: f64 = 0.3;

/// A fit of `z ~ N(0, scale (R + signal covariance + ridge I))`.
struct DispersionFit {
    /// Includes the prior penalty of the leads.
    deviance: f64,
    /// The likelihood-ratio statistic against the model without noise.
    deviance_reduction: f64,
    ridge: f64,
    scale: f64,
}

pub(super) fn estimate_noise(model: &Model, leads: &[usize]) -> Noise {
    let induced_abs_z = compute_induced_abs_z(model, leads);
    let neighbourhood = select_neighbourhood(leads, &induced_abs_z, leads.len() + NEIGHBOUR_COUNT);
    if leads.is_empty() || neighbourhood.len() == leads.len() {
        return Noise::NONE;
    }
    let Some(mut best_fit) = fit_dispersion(model, leads, &neighbourhood) else {
        return Noise::NONE;
    };
    let is_negligible =
        best_fit.ridge * best_fit.scale < NEGLIGIBLE_RIDGE && best_fit.scale < NEGLIGIBLE_SCALE;
    if is_negligible || best_fit.deviance_reduction < MIN_DEVIANCE_REDUCTION {
        return Noise::NONE;
    }
    // The later leads may be artefacts of the noise.
    for lead_count in 1..leads.len() {
        if let Some(fit) = fit_dispersion(model, &leads[..lead_count], &neighbourhood)
            && fit.deviance < best_fit.deviance
        {
            best_fit = fit;
        }
    }
    let DispersionFit { ridge, scale, .. } = best_fit;
    let max_z_squared = compute_max_z_squared(&model.z);
    let inflation =
        1.0 + (scale - 1.0) * max_z_squared / (max_z_squared + HALF_INFLATION_Z_SQUARED);
    let ridge = ridge * scale / inflation;
    Noise { inflation, ridge: (RIDGE_MULTIPLIER * ridge).min(ridge + MAX_RIDGE_INCREASE) }
}

/// Builds the likelihood that is corrected for `noise` and for the model's excess variances.
pub(super) fn build_information(
    model: &Model,
    leads: &[usize],
    noise: Noise,
    monitor: &JobMonitor,
) -> Result<Information> {
    let z = model.z.iter().map(|z| z / noise.inflation.sqrt()).collect_vec();
    let observed_indices = select_informative_variants(model, leads);
    let excess_variances =
        observed_indices.iter().map(|&j| model.excess_variances[j]).collect_vec();
    // A panel's spurious correlations with many unlinked variants would outweigh a lead's own z.
    // Thresholding them moves the mean out of the span of R, which only a large ridge tolerates.
    let min_abs_r = match leads.first() {
        Some(&lead) if noise.ridge >= LARGE_RIDGE => estimate_null_abs_r(model, lead),
        _ => 0.0,
    };
    let parameters = NoiseParameters {
        ridge: noise.ridge.max(NEGLIGIBLE_RIDGE),
        excess_variances: &excess_variances,
        min_abs_r,
    };
    Information::new(&z, &model.ld, &observed_indices, parameters, monitor)
}

/// Returns the largest |r| with `lead` that sampling error explains, or 0 unless 95% of the
/// variants appear unlinked to it.
fn estimate_null_abs_r(model: &Model, lead: usize) -> f64 {
    let abs_r = model.ld.row(lead).iter().map(|r| r.abs()).sorted_by(f64::total_cmp).collect_vec();
    let null_abs_r = NULL_R_MEDIAN_MULTIPLE * abs_r[abs_r.len() / 2];
    let percentile_95 = abs_r[abs_r.len() * 19 / 20];
    if null_abs_r <= MAX_NULL_ABS_R && percentile_95 <= null_abs_r { null_abs_r } else { 0.0 }
}

/// Returns the sorted indices of the leads and of the variants with the largest observed or
/// induced |z|.
fn select_informative_variants(model: &Model, leads: &[usize]) -> Vec<usize> {
    let priorities = compute_induced_abs_z(model, leads)
        .into_iter()
        .zip(&model.z)
        .map(|(induced_abs_z, z)| z.abs().max(induced_abs_z))
        .collect_vec();
    let mut variants = select_neighbourhood(leads, &priorities, MAX_OBSERVED_VARIANTS);
    variants.sort_unstable();
    variants
}

/// Returns, for each variant, the largest |z| that a single lead induces in it through LD.
fn compute_induced_abs_z(model: &Model, leads: &[usize]) -> Vec<f64> {
    let mut induced_abs_z = vec![0.0; model.variant_count()];
    for &lead in leads {
        for (maximum, r) in induced_abs_z.iter_mut().zip(model.ld.row(lead)) {
            *maximum = (r * model.z[lead]).abs().max(*maximum);
        }
    }
    induced_abs_z
}

/// Returns the fit of lowest deviance to the z of `variants`, over the grid of ridges.
fn fit_dispersion(model: &Model, leads: &[usize], variants: &[usize]) -> Option<DispersionFit> {
    let size = variants.len();
    let lead_penalty = 2.0 * leads.len() as f64 * (model.variant_count() as f64).ln();
    let noiseless_covariance = iproduct!(variants, variants)
        .map(|(&a, &b)| {
            model.ld.get(a, b) + compute_signal_covariance(model, leads.iter().copied(), a, b)
        })
        .collect_vec();
    let lead_cholesky = Cholesky::new(leads.len(), 0.0, |a, b| {
        model.ld.get(leads[a], leads[b]) + get_diagonal_term(a, b, LEAD_RIDGE)
    })?;
    let lead_chi_squared = lead_cholesky.compute_quadratic_form(|a| model.z[leads[a]]);
    let max_scale = NEGLIGIBLE_SCALE + lead_chi_squared / MIN_PANEL_SIZE;

    let mut noiseless_deviance = f64::INFINITY;
    let mut fits = Vec::new();
    for step in 0..=GRID_STEP_COUNT {
        let ridge = MIN_RIDGE * 10f64.powf(f64::from(step) / f64::from(GRID_STEPS_PER_DECADE));
        let cholesky = Cholesky::new(size, ridge / 2.0, |a, b| {
            noiseless_covariance[a * size + b]
                + get_diagonal_term(a, b, ridge + model.excess_variances[variants[a]])
        });
        let Some(cholesky) = cholesky else { continue };
        let chi_squared = cholesky.compute_quadratic_form(|a| model.z[variants[a]]);
        if step == 0 {
            noiseless_deviance = cholesky.log_determinant() + chi_squared;
        }
        let scale = (chi_squared / (size - leads.len()) as f64).clamp(1.0, max_scale);
        let deviance = cholesky.log_determinant() + size as f64 * scale.ln() + chi_squared / scale;
        fits.push(DispersionFit {
            deviance: deviance + lead_penalty,
            deviance_reduction: noiseless_deviance - deviance,
            ridge,
            scale,
        });
    }
    fits.into_iter().min_by(|a, b| a.deviance.total_cmp(&b.deviance))
}
