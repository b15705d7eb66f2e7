//! The result types of fine-mapping. Variant indices refer to the input locus.

use super::Details;
use crate::stats::posterior::CredibleSet;

/// The reason that a variant is excluded from the analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exclusion {
    /// Its z is NaN.
    MissingZ,
    /// Its correlations are NaN or all 0.
    MissingLd,
    /// Its z is consistent with the LD only with the opposite sign.
    Flipped,
    /// Its z is inconsistent with the LD under either sign.
    Outlier,
}

impl Exclusion {
    /// The text for the `excluded` column of a result.
    pub fn reason(self) -> &'static str {
        match self {
            Self::MissingZ => "missing z",
            Self::MissingLd => "missing LD",
            Self::Flipped => "flipped allele",
            Self::Outlier => "z contradicts LD",
        }
    }
}

/// The marginal posterior of one variant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The posterior inclusion probability.
    pub pip: f64,
    /// The Monte Carlo standard error of `pip`; 0 if it is exact.
    pub pip_error: f64,
    /// The mean effect over all configurations, with an effect of 0 in those without the variant.
    pub effect_mean: f64,
    /// The standard deviation of that effect.
    pub effect_sd: f64,
}

/// A set of causal variants.
#[derive(Clone, Debug, PartialEq)]
pub struct Configuration {
    /// Variant indices, in ascending order.
    pub variants: Vec<usize>,
    /// The log Bayes factor against the null configuration.
    pub log_bf: f64,
    /// The posterior probability.
    pub posterior: f64,
}

/// A comparison of a variant's z with the value that the LD predicts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Diagnostic {
    /// The index of the variant in highest LD, and its r.
    pub partner: Option<(usize, f64)>,
    /// The z that was analysed: adjusted for the sample size, if that is known.
    pub z: f64,
    /// The expected z, conditional on the partner and the lead variants.
    pub expected_z: f64,
    /// `z - expected_z`, divided by its standard deviation.
    pub residual: f64,
    /// The log likelihood ratio for an allele flip, if the variant was tested.
    pub flip_log_lr: Option<f64>,
}

/// The correction for a reference panel's noise: the covariance of z is `inflation (R + ridge I)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Noise {
    /// The factor on the covariance; 1 without noise.
    pub inflation: f64,
    /// The term added to the diagonal of R; 0 without noise.
    pub ridge: f64,
}

impl Noise {
    pub(super) const NONE: Self = Self { inflation: 1.0, ridge: 0.0 };
}

impl Default for Noise {
    fn default() -> Self {
        Self::NONE
    }
}

/// The length and convergence of an MCMC run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplingSummary {
    /// The number of Gibbs sweeps after burn-in, over all cold chains.
    pub sweep_count: usize,
    /// False if the limit on sweeps was reached before the standard errors met the tolerance.
    pub has_converged: bool,
}

/// The result of fine-mapping one locus.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// For each input variant, its estimate or the reason for its exclusion.
    pub estimates: Vec<Result<Estimate, Exclusion>>,
    /// The top configurations, in descending order of posterior probability.
    pub configurations: Vec<Configuration>,
    /// One credible set for each signal.
    pub credible_sets: Vec<CredibleSet>,
    /// The posterior probability of each number of causal variants, from 0.
    pub size_posteriors: Vec<f64>,
    /// `None` if the result is exact.
    pub sampling: Option<SamplingSummary>,
    /// The values of W.
    pub prior_variances: Vec<f64>,
    /// Whether z was adjusted for the variance that it explains. False without a sample size, or
    /// if only the unadjusted z is consistent with the LD.
    pub is_z_adjusted: bool,
    /// The correction that the LD check applied.
    pub noise: Noise,
    /// The ridge added to the diagonal of an LD matrix that is not positive semidefinite.
    pub ld_repair: f64,
    /// For each input variant; `None` if it has no z or no LD. Empty without the LD check.
    pub diagnostics: Vec<Option<Diagnostic>>,
    /// Set if [`Settings::with_details`](super::Settings::with_details) is.
    pub details: Option<Details>,
}
