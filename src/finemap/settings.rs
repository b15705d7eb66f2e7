//! The settings of fine-mapping, with their defaults and validation.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::{MAX_CAUSAL, SizePrior};
use crate::error::FinemapError;
use crate::runtime::threads::resolve_thread_count;
use crate::simd::Backend;
use crate::stats::posterior::CredibleSetThresholds;
use crate::{Error, Result};

/// The default maximum number of causal variants.
pub const DEFAULT_MAX_CAUSAL: usize = 10;
/// The default number of top configurations to return.
pub const DEFAULT_TOP: usize = 5_000;

const MAX_TOP: usize = 1_000_000;
const MAX_PRIOR_VARIANCE_COUNT: usize = 32;
/// Outside this range, `1 / W` dominates the correlations or is below their rounding error.
const PRIOR_VARIANCE_RANGE: RangeInclusive<f64> = 1e-12..=1e10;

/// The algorithm that sums over configurations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// `Exact` if its estimated run time is short, and otherwise `Sampled`.
    #[default]
    Auto,
    /// Enumeration of every configuration.
    Exact,
    /// MCMC with parallel tempering.
    Sampled,
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "exact" => Ok(Self::Exact),
            "sampled" => Ok(Self::Sampled),
            _ => Err(FinemapError::UnknownMethod(name.to_owned()).into()),
        }
    }
}

/// The scale of z, and the prior on the effects of causal variants.
#[derive(Clone, Debug, Default)]
pub struct EffectSettings {
    /// The sample size. If set, z is adjusted for the variance that it explains, and effects are
    /// divided by √n.
    pub n: Option<f64>,
    /// The values of the prior variance W to average over. By default, `max(25, largest z²)`.
    pub prior_variances: Option<Vec<f64>>,
}

impl EffectSettings {
    pub(super) fn validate(&self) -> Result<()> {
        if let Some(n) = self.n {
            ensure(n > 2.0 && n.is_finite(), FinemapError::InvalidSampleSize(n))?;
        }
        let Some(prior_variances) = &self.prior_variances else { return Ok(()) };
        let count = prior_variances.len();
        ensure(
            (1..=MAX_PRIOR_VARIANCE_COUNT).contains(&count),
            FinemapError::InvalidPriorVarianceCount { count, max_count: MAX_PRIOR_VARIANCE_COUNT },
        )?;
        for &w in prior_variances {
            ensure(PRIOR_VARIANCE_RANGE.contains(&w), FinemapError::InvalidPriorVariance(w))?;
        }
        Ok(())
    }

    /// Adjusts `z` for the variance that the variant explains, if `n` is set.
    pub(super) fn adjust_z(&self, z: f64) -> f64 {
        self.n.map_or(z, |n| z * ((n - 1.0) / (z * z + n - 2.0)).sqrt())
    }
}

/// The settings of [`finemap`](super::finemap).
#[derive(Clone, Debug)]
pub struct Settings {
    /// The sample size and the prior variances.
    pub effects: EffectSettings,
    /// The prior on the number of causal variants.
    pub size_prior: SizePrior,
    /// A factor on each variant's prior odds.
    pub prior_weights: Option<Vec<f64>>,
    /// Two variants whose |r| exceeds this are never causal together.
    pub max_abs_r: Option<f64>,
    /// If set, the only allowed configurations, as variant indices with a relative prior. It
    /// replaces the other priors on configurations.
    pub prior_configurations: Option<Vec<(Vec<usize>, f64)>>,
    /// The algorithm.
    pub method: Method,
    /// Whether to check z against the LD, exclude outliers and correct for noise.
    pub check_ld: bool,
    /// Each variant's sample size divided by the median of the locus. Used only with `check_ld`.
    pub relative_sample_sizes: Option<Vec<f64>>,
    /// The coverage and the minimum |r| of credible sets.
    pub credible_set_thresholds: CredibleSetThresholds,
    /// The maximum number of configurations to return.
    pub top: usize,
    /// Whether to compute [`Details`](super::Details).
    pub with_details: bool,
    /// The standard error of the PIPs at which sampling stops. By default it grows with the number
    /// of variants.
    pub tolerance: Option<f64>,
    /// The seed of the sampler.
    pub seed: u64,
    /// The number of threads. By default, one for each core that the process may use.
    pub thread_count: Option<usize>,
    /// The SIMD instruction set.
    pub backend: Backend,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            effects: EffectSettings::default(),
            size_prior: SizePrior::UpTo(DEFAULT_MAX_CAUSAL),
            prior_weights: None,
            max_abs_r: None,
            prior_configurations: None,
            method: Method::Auto,
            check_ld: true,
            relative_sample_sizes: None,
            credible_set_thresholds: CredibleSetThresholds::DEFAULT,
            top: DEFAULT_TOP,
            with_details: false,
            tolerance: None,
            seed: 0,
            thread_count: None,
            backend: Backend::default(),
        }
    }
}

impl Settings {
    /// Makes every check of the settings that needs no locus.
    ///
    /// [`finemap`](super::finemap) makes these checks too. It also checks the lengths of the
    /// per-variant settings, and [`MAX_CAUSAL`], which applies only to a locus with more variants.
    pub fn validate(&self) -> Result<()> {
        self.effects.validate()?;
        self.validate_priors()?;
        if let Some(sizes) = &self.relative_sample_sizes {
            let are_positive = sizes.iter().all(|&size| size.is_normal() && size > 0.0);
            ensure(are_positive, FinemapError::InvalidRelativeSampleSizes)?;
        }
        ensure(self.top <= MAX_TOP, FinemapError::TopTooLarge { max_top: MAX_TOP })?;
        ensure(self.top > 0, FinemapError::ZeroTop)?;
        let CredibleSetThresholds { coverage, min_abs_r } = self.credible_set_thresholds;
        ensure(coverage > 0.0 && coverage < 1.0, FinemapError::InvalidCoverage(coverage))?;
        validate_correlation_threshold("min_abs_r", min_abs_r)?;
        if let Some(max_abs_r) = self.max_abs_r {
            validate_correlation_threshold("max_abs_r", max_abs_r)?;
        }
        if let Some(tolerance) = self.tolerance {
            ensure(tolerance > 0.0, FinemapError::InvalidTolerance(tolerance))?;
        }
        resolve_thread_count(self.thread_count)?;
        Ok(())
    }

    /// Makes the checks of [`Self::validate`], and those that depend on `variant_count`.
    pub(super) fn validate_for_locus(&self, variant_count: usize) -> Result<()> {
        // The lengths come first, so that empty `prior_weights` are not reported as all 0.
        if let Some(weights) = &self.prior_weights {
            let weight_count = weights.len();
            ensure(
                weight_count == variant_count,
                FinemapError::PriorWeightCountMismatch { weight_count, variant_count },
            )?;
        }
        if let Some(sizes) = &self.relative_sample_sizes {
            ensure(sizes.len() == variant_count, FinemapError::InvalidRelativeSampleSizes)?;
        }
        self.validate()?;
        let size = match &self.prior_configurations {
            Some(configurations) => {
                configurations.iter().map(|(variants, _)| variants.len()).max().unwrap_or(0)
            }
            None => self.size_prior.max_size(),
        };
        ensure(
            size.min(variant_count) <= MAX_CAUSAL,
            FinemapError::TooManyCausalVariants { size, max_size: MAX_CAUSAL },
        )
    }

    fn validate_priors(&self) -> Result<()> {
        if let SizePrior::Weighted(probabilities) = &self.size_prior {
            validate_weights("prior_sizes", probabilities)?;
        }
        ensure(self.size_prior.max_size() > 0, FinemapError::NoCausalVariantAllowed)?;
        if let Some(weights) = &self.prior_weights {
            validate_weights("prior_weights", weights)?;
        }
        if let Some(configurations) = &self.prior_configurations {
            ensure(!configurations.is_empty(), FinemapError::EmptyPriorConfigurations)?;
            let priors: Vec<_> = configurations.iter().map(|&(_, prior)| prior).collect();
            validate_weights("the configurations' priors", &priors)?;
            ensure(self.method != Method::Sampled, FinemapError::SampledPriorConfigurations)?;
        }
        Ok(())
    }
}

fn ensure(condition: bool, error: FinemapError) -> Result<()> {
    if condition { Ok(()) } else { Err(error.into()) }
}

fn validate_weights(parameter: &'static str, weights: &[f64]) -> Result<()> {
    for &value in weights {
        ensure(
            value >= 0.0 && value.is_finite(),
            FinemapError::InvalidWeight { parameter, value },
        )?;
    }
    ensure(weights.iter().any(|&weight| weight > 0.0), FinemapError::AllWeightsZero { parameter })
}

fn validate_correlation_threshold(parameter: &'static str, value: f64) -> Result<()> {
    ensure(
        (0.0..=1.0).contains(&value),
        FinemapError::InvalidCorrelationThreshold { parameter, value },
    )
}
