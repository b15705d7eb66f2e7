//! The LD check: tests whether z is consistent with the LD matrix around the lead variants.

mod diagnostics;
mod global_mismatch;
mod leads;
mod noise;
mod outlier_test;
mod pair;
mod partners;
pub(super) mod validation;

use itertools::Itertools;
use leads::select_leads;
use outlier_test::OutlierTest;
use partners::Partners;

use super::likelihood::information::Information;
use super::likelihood::model::Model;
use super::selection::Selection;
use super::{Diagnostic, MAX_CAUSAL, Noise};
use crate::error::{FinemapError, MismatchCause, MismatchSymptom};
use crate::{JobMonitor, Result};

/// The number of leads that get the outlier test.
const MAX_TESTED_LEADS: usize = 10;

#[derive(Default)]
pub(super) struct LdCheckResult {
    pub noise: Noise,
    /// The corrected likelihood, if there is noise or the sample sizes are unequal.
    pub information: Option<Information>,
    /// One entry for each input variant.
    pub diagnostics: Vec<Option<Diagnostic>>,
}

/// The noise of the analysed variants, with the model and leads from which it was estimated.
struct NoiseFit<'a> {
    model: Model<'a>,
    leads: Vec<usize>,
    noise: Noise,
}

/// Excludes outliers from `selection` and estimates a reference panel's noise. Fails if neither
/// accounts for the mismatch between z and the LD.
pub(super) fn check_ld(selection: &mut Selection, monitor: &JobMonitor) -> Result<LdCheckResult> {
    // The full model keeps the variants that are excluded below.
    let mut full_model = selection.build_base_model()?;
    let full_input_indices = selection.input_indices.clone();
    let partners = Partners::from_ld(&full_model.ld, monitor)?;
    global_mismatch::check_concordance(&full_model, &partners)?;

    let flip_log_lrs = exclude_outliers(selection, monitor)?;
    let NoiseFit { model, leads, mut noise } = fit_noise_and_z_adjustment(selection)?;
    let has_noise = noise != Noise::NONE;
    if has_noise || selection.input_indices.len() < full_input_indices.len() {
        global_mismatch::check_clump_signs(&full_model)?;
    }
    if let Some(&lead) = leads.first() {
        global_mismatch::check_lead_signs(&model, lead, noise)?;
    }
    let information = if has_noise || model.excess_variances.iter().any(|&excess| excess > 0.0) {
        let information = noise::build_information(&model, &leads, noise, monitor)?;
        if has_noise || information.ridge > noise::NEGLIGIBLE_RIDGE {
            noise.ridge = information.ridge;
        }
        Some(information)
    } else {
        None
    };

    // `selection.is_z_adjusted` may have changed.
    full_model.z = selection.compute_z(&full_input_indices);
    let full_model_leads = leads
        .iter()
        .map(|&lead| full_input_indices.binary_search(&selection.input_indices[lead]))
        .map(|index| index.expect("the full model has every analysed variant"))
        .collect_vec();
    let is_analysed = |j: usize| selection.find_analysed_index(full_input_indices[j]).is_some();
    let rows =
        diagnostics::compute_diagnostics(&full_model, &full_model_leads, &partners, is_analysed);
    let mut diagnostics = vec![None; selection.locus.z.len()];
    for (&input_index, row) in full_input_indices.iter().zip(rows) {
        diagnostics[input_index] = Some(Diagnostic {
            partner: row.partner.map(|(partner, r)| (full_input_indices[partner], r)),
            flip_log_lr: flip_log_lrs[input_index],
            ..row
        });
    }
    Ok(LdCheckResult { noise, information, diagnostics })
}

/// Repeatedly selects leads and excludes the one that fails the outlier test by the largest margin.
/// Returns each input variant's log likelihood ratio for an allele flip, if it was tested.
fn exclude_outliers(selection: &mut Selection, monitor: &JobMonitor) -> Result<Vec<Option<f64>>> {
    let z = selection.build_base_model()?.z;
    let testable_count = z.iter().filter(|z| z.abs() > outlier_test::MIN_FLIP_ABS_Z).count();
    let max_count = testable_count / 5 + 5;
    let mut flip_log_lrs = vec![None; selection.locus.z.len()];
    for _ in 0..=max_count {
        monitor.check_cancelled()?;
        let model = selection.build_base_model()?;
        let leads = select_leads(&model, MAX_TESTED_LEADS)?.leads;
        let mut outliers = Vec::new();
        for &lead in &leads {
            let test = OutlierTest::new(&model, &leads, lead);
            flip_log_lrs[selection.input_indices[lead]] = test.flip_log_lr;
            outliers.extend(test.to_outlier());
        }
        match outliers.into_iter().max_by(|a, b| a.margin.total_cmp(&b.margin)) {
            Some(outlier) => selection.exclude_variant(outlier.variant, outlier.reason),
            None => return Ok(flip_log_lrs),
        }
    }
    let symptom = MismatchSymptom::TooManyOutliers { max_count };
    Err(FinemapError::LdMismatch { symptom, cause: MismatchCause::UnalignedAlleles }.into())
}

/// Estimates the noise, and clears `selection.is_z_adjusted` if the adjustment alone causes it.
///
/// A score statistic is already linear in R, so the adjustment, which is meant for t statistics,
/// distorts it.
fn fit_noise_and_z_adjustment<'a>(selection: &mut Selection<'a>) -> Result<NoiseFit<'a>> {
    let fit = fit_noise(selection)?;
    if fit.noise == Noise::NONE || !selection.is_z_adjusted {
        return Ok(fit);
    }
    selection.is_z_adjusted = false;
    let unadjusted_fit = fit_noise(selection)?;
    if unadjusted_fit.noise == Noise::NONE {
        return Ok(unadjusted_fit);
    }
    selection.is_z_adjusted = true;
    Ok(fit)
}

fn fit_noise<'a>(selection: &Selection<'a>) -> Result<NoiseFit<'a>> {
    let model = selection.build_base_model()?;
    let leads = select_leads(&model, MAX_CAUSAL)?.leads;
    let noise = noise::estimate_noise(&model, &leads);
    Ok(NoiseFit { model, leads, noise })
}
