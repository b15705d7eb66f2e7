//! The conversion of a cohort's tables to counts and sums of standardised residuals.

use super::InteractionSettings;
use super::residuals::{Residuals, compute_pseudocount};
use crate::Result;
use crate::error::ScanError;
use crate::scan::Cohort;
use crate::scan::cpu::panel::list_panel_samples;
use crate::scores::bound_rounding_error;

/// The linear map from a row of one part's counted table to a cell's count and sum.
#[derive(Clone, Copy)]
pub(super) struct PartWeights {
    /// The row's count is its first entry plus this multiple of its second.
    pub count_factor: f64,
    pub sum_factors: [f64; 2],
}

/// What all threads need to score the interactions of one cohort.
pub(crate) struct InteractionScoring {
    pub(super) part_weights: Vec<PartWeights>,
    pub(super) pseudocount: f64,
    /// Bounds the effect of quantisation and of `f32` rounding on the square root of a statistic.
    pub(super) error_norm: f64,
    /// The factor on residuals of variance 1 that allows for inflation.
    pub(super) residual_scale: f64,
    /// For a quantitative trait, the factor from the sums of its exact tables to those of cells.
    pub(super) moment_scale: f64,
    /// In the panel's order of samples.
    pub(super) adjusted_residuals: Option<Residuals>,
}

impl InteractionScoring {
    pub fn new(cohort: &Cohort, settings: &InteractionSettings) -> Result<Self> {
        let inflation = settings.inflation;
        if !(inflation.is_normal() && inflation > 0.0) {
            return Err(ScanError::InvalidInflation { inflation }.into());
        }
        let residual_scale = inflation.sqrt().recip();
        let sample_count = f64::from(cohort.strata().sample_count());
        let (part_weights, kurtosis, quantisation_error) = match cohort.quantitative_trait() {
            None => {
                let (part_weights, kurtosis) = compute_class_weights(cohort, residual_scale);
                (part_weights, kurtosis, 0.0)
            }
            Some(phenotype) => {
                let sum_factors = [0.0, residual_scale * phenotype.quantisation.step];
                let weights = PartWeights { count_factor: 0.0, sum_factors };
                let fourth_powers = phenotype.values.iter().map(|value| value.powi(4));
                let kurtosis = fourth_powers.sum::<f64>() / sample_count;
                (vec![weights; cohort.part_count()], kurtosis, phenotype.quantisation.error_norm)
            }
        };
        // The norm of the residuals is the square root of their number.
        let rounding_error = bound_rounding_error(cohort.part_count()) * sample_count.sqrt();
        let adjusted_residuals =
            settings.adjusted_residuals.as_ref().map(|values| sort_residuals(cohort, values));
        Ok(Self {
            part_weights,
            pseudocount: compute_pseudocount(kurtosis),
            error_norm: residual_scale * (quantisation_error + rounding_error),
            residual_scale,
            moment_scale: residual_scale / cohort.build_quantitative_scorer().fixed_point_scale(),
            adjusted_residuals: adjusted_residuals.transpose()?,
        })
    }
}

/// Returns each part's weights, which are the residuals of its controls and of its cases, and the
/// kurtosis of all residuals.
fn compute_class_weights(cohort: &Cohort, residual_scale: f64) -> (Vec<PartWeights>, f64) {
    let strata = cohort.strata();
    let class_counts = strata.class_counts.iter().map(|counts| counts.map(f64::from));
    let compute_residuals =
        |[controls, cases]: [f64; 2]| [-cases, controls].map(|count| count / (controls + cases));
    let compute_moment = |power| {
        let sum_stratum = |counts: [f64; 2]| {
            let residuals = compute_residuals(counts);
            counts[0] * residuals[0].powi(power) + counts[1] * residuals[1].powi(power)
        };
        class_counts.clone().map(sum_stratum).sum::<f64>() / f64::from(strata.sample_count())
    };
    // It is 0 if every stratum has one class only, and so is every residual.
    let variance = Some(compute_moment(2)).filter(|&variance| variance > 0.0).unwrap_or(1.0);
    let stratum_weights = class_counts.clone().map(|counts| PartWeights {
        count_factor: 1.0,
        sum_factors: compute_residuals(counts)
            .map(|value| value * residual_scale / variance.sqrt()),
    });
    let part_weights = strata.repeat_per_part(&stratum_weights.collect::<Vec<_>>());
    (part_weights, compute_moment(4) / variance.powi(2))
}

fn sort_residuals(cohort: &Cohort, values: &[f64]) -> Result<Residuals> {
    let (phenotype_count, sample_count) = (values.len(), cohort.groups().len());
    if phenotype_count != sample_count {
        return Err(ScanError::PhenotypeCountMismatch { phenotype_count, sample_count }.into());
    }
    Residuals::new(list_panel_samples(cohort).into_iter().map(|sample| values[sample]).collect())
}
