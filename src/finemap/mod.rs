//! Fine-mapping from z-scores and LD. docs/finemap-methods.md explains the method.
//!
//! ```
//! use credloci::JobMonitor;
//! use credloci::finemap::{Locus, Settings, finemap};
//! use credloci::ld::{Entries, Ld};
//!
//! let ld = Ld::new(Entries::F64(&[1.0, 0.8, 0.8, 1.0]))?;
//! let locus = Locus { names: &["a".into(), "b".into()], z: &[8.0, 6.3], ld };
//! let fit = finemap(&locus, &Settings::default(), &JobMonitor::default())?;
//! assert_eq!(fit.credible_sets[0].variants, [0]);
//! # Ok::<(), credloci::Error>(())
//! ```

mod accumulator;
mod configuration;
mod configuration_effects;
mod exact;
mod explicit_configurations;
mod fit;
mod ld_check;
mod likelihood;
mod prior;
mod sampler;
mod search;
mod selection;
mod settings;

pub use configuration_effects::{Details, JointEffects, Signal};
pub use fit::{Configuration, Diagnostic, Estimate, Exclusion, Fit, Noise, SamplingSummary};
use itertools::Itertools;
use ld_check::{LdCheckResult, validation};
use likelihood::model::{Model, compute_default_prior_variance};
pub use prior::SizePrior;
use search::Search;
use selection::Selection;
pub use settings::{DEFAULT_MAX_CAUSAL, DEFAULT_TOP, EffectSettings, Method, Settings};

use crate::error::FinemapError;
use crate::ld::Ld;
use crate::runtime::threads;
use crate::{JobMonitor, Result};

/// The maximum number of causal variants in a configuration.
pub const MAX_CAUSAL: usize = 32;

/// The summary statistics and LD of one region, with the variants in the same order.
#[derive(Clone, Debug)]
pub struct Locus<'a> {
    /// The names of the variants, used only in error messages.
    pub names: &'a [String],
    /// The marginal z-scores. NaN is a missing value.
    pub z: &'a [f64],
    /// The signed correlations. NaN is a missing value.
    pub ld: Ld<'a>,
}

/// Computes the posterior over the causal configurations of `locus`.
pub fn finemap(locus: &Locus, settings: &Settings, monitor: &JobMonitor) -> Result<Fit> {
    validation::validate_dimensions(locus)?;
    settings.validate_for_locus(locus.z.len())?;
    threads::build_requested_pool(settings.thread_count)?
        .install(|| fit_locus(locus, settings, monitor))
}

fn fit_locus(locus: &Locus, settings: &Settings, monitor: &JobMonitor) -> Result<Fit> {
    let exclusions = validation::validate_locus(locus, monitor)?;
    let mut selection = Selection::new(locus, &settings.effects, exclusions);
    let LdCheckResult { noise, information, diagnostics } = if settings.check_ld {
        selection.relative_sample_sizes = settings.relative_sample_sizes.as_deref();
        ld_check::check_ld(&mut selection, monitor)?
    } else {
        LdCheckResult::default()
    };

    let mut search = Search {
        model: selection.build_model(noise, information.as_ref())?,
        prior: selection.build_prior(settings)?,
        explicit_configurations: selection.build_explicit_configurations(settings)?,
        settings,
        monitor,
    };
    let result = search.run_with_repair()?;
    let details = if settings.with_details {
        Some(Details::new(&search, &result.posterior, noise.inflation)?)
    } else {
        None
    };
    Ok(Fit {
        estimates: selection.build_estimates(&result, noise),
        configurations: selection.build_configurations(&result),
        size_posteriors: result.posterior.accumulator.compute_size_posteriors(),
        sampling: result.posterior.sampling.map(|sampling| sampling.summary),
        credible_sets: selection.reindex_credible_sets(result.credible_sets),
        prior_variances: search.model.prior_variances.iter().map(|w| w * noise.inflation).collect(),
        is_z_adjusted: selection.is_z_adjusted,
        noise,
        ld_repair: search.model.ridge,
        diagnostics,
        details,
    })
}

/// Computes the log Bayes factor of the configuration `variants` against the null configuration,
/// without the LD check and without repairing the matrix.
pub fn compute_log_bayes_factor(
    locus: &Locus,
    variants: &[usize],
    effects: &EffectSettings,
) -> Result<f64> {
    validation::validate_dimensions(locus)?;
    effects.validate()?;
    if variants.len() > MAX_CAUSAL {
        return Err(FinemapError::ConfigurationTooLarge { max_size: MAX_CAUSAL }.into());
    }
    if variants.is_empty() {
        return Ok(0.0);
    }
    // `select` checks the bounds of the indices, so it comes first.
    let ld = locus.ld.select(variants)?;
    let names = variants.iter().map(|&j| locus.names[j].clone()).collect_vec();
    let z = variants.iter().map(|&j| locus.z[j]).collect_vec();
    let sublocus = Locus { names: &names, z: &z, ld };
    let exclusions = threads::build_pool(1)?
        .install(|| validation::validate_locus(&sublocus, &JobMonitor::default()))?;
    for (name, exclusion) in names.iter().zip(exclusions) {
        if let Some(exclusion) = exclusion {
            let reason = exclusion.reason();
            return Err(FinemapError::ExcludedMember { name: name.clone(), reason }.into());
        }
    }

    let adjust_all = |z: &[f64]| z.iter().map(|&z| effects.adjust_z(z)).collect_vec();
    let prior_variances = effects
        .prior_variances
        .clone()
        .unwrap_or_else(|| vec![compute_default_prior_variance(&adjust_all(locus.z))]);
    let model = Model::without_noise(adjust_all(&z), sublocus.ld, Some(&prior_variances));
    model.compute_log_bayes_factor(&(0..variants.len() as u32).collect_vec())
}
