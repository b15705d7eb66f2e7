//! The scoring criteria: their names, priors and complexity penalties.

use std::f64::consts::{E, LN_2, PI};
use std::str::FromStr;

use super::Strata;
use crate::error::ScoreError;
use crate::{Error, Result};

const MIN_ALPHA: f64 = 1e-3;
const MAX_ALPHA: f64 = 1e6;
const DEFAULT_ALPHA: f64 = 15.0;

/// A scoring criterion: a goodness of fit minus a complexity penalty. docs/scores.md has the
/// formulas.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Criterion {
    pub(super) fit: Fit,
    penalty: Penalty,
    alpha: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fit {
    /// The log marginal likelihood under a Dirichlet prior.
    Dirichlet(Prior),
    /// The maximised log-likelihood.
    Likelihood,
    BalancedAccuracy,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Prior {
    /// BDe: α is divided between the classes in the stratum's proportions.
    CaseFraction,
    /// BDeu: α is divided equally between the classes.
    Symmetric,
    /// K2: every prior count is 1.
    Laplace,
}

/// A variant's value is the number of parameters per SNP, in addition to one per row.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Penalty {
    None,
    Mml,
    PaperMml(f64),
    Suzuki(f64),
    Aic(f64),
    Epi(f64),
}

const CRITERIA: [(&str, Fit, Penalty); 14] = [
    ("bde", Fit::Dirichlet(Prior::CaseFraction), Penalty::None),
    ("bdeu", Fit::Dirichlet(Prior::Symmetric), Penalty::None),
    ("k2", Fit::Dirichlet(Prior::Laplace), Penalty::None),
    ("mml", Fit::Dirichlet(Prior::Laplace), Penalty::Mml),
    ("mml1", Fit::Dirichlet(Prior::Laplace), Penalty::PaperMml(0.0)),
    ("mml2", Fit::Dirichlet(Prior::Laplace), Penalty::PaperMml(2.0)),
    ("suz1", Fit::Likelihood, Penalty::Suzuki(0.0)),
    ("suz2", Fit::Likelihood, Penalty::Suzuki(2.0)),
    ("aic1", Fit::Likelihood, Penalty::Aic(0.0)),
    ("aic2", Fit::Likelihood, Penalty::Aic(2.0)),
    ("epi1", Fit::Likelihood, Penalty::Epi(0.0)),
    ("epi2", Fit::Likelihood, Penalty::Epi(2.0)),
    ("mdln", Fit::Likelihood, Penalty::None),
    ("mdr", Fit::BalancedAccuracy, Penalty::None),
];

impl Default for Criterion {
    /// `bde` with α = 15.
    fn default() -> Self {
        let (_, fit, penalty) = CRITERIA[0];
        Self { fit, penalty, alpha: DEFAULT_ALPHA }
    }
}

impl FromStr for Criterion {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::new(name, DEFAULT_ALPHA)
    }
}

impl Criterion {
    /// The balanced accuracy of multifactor dimensionality reduction.
    pub const MDR: Self =
        Self { fit: Fit::BalancedAccuracy, penalty: Penalty::None, alpha: DEFAULT_ALPHA };

    /// Looks up `name`, ignoring case. `alpha` is the prior's equivalent sample size, for `bde` and
    /// `bdeu`. Those names may have α as a suffix, as in `bdeu54`; `alpha` must then be the same
    /// value or the default.
    pub fn new(name: &str, alpha: f64) -> Result<Self> {
        let (name, alpha) = match split_alpha_suffix(name) {
            Some((base_name, suffix_alpha)) if [DEFAULT_ALPHA, suffix_alpha].contains(&alpha) => {
                (base_name, suffix_alpha)
            }
            Some(_) => return Err(ScoreError::ConflictingAlpha { name: name.into(), alpha }.into()),
            None => (name, alpha),
        };
        let entry = CRITERIA.iter().find(|(entry_name, ..)| entry_name.eq_ignore_ascii_case(name));
        let Some(&(_, fit, penalty)) = entry else {
            let valid_names = Self::list_names();
            return Err(ScoreError::UnknownCriterion { name: name.into(), valid_names }.into());
        };
        if !(MIN_ALPHA..=MAX_ALPHA).contains(&alpha) {
            let error =
                ScoreError::InvalidAlpha { alpha, min_alpha: MIN_ALPHA, max_alpha: MAX_ALPHA };
            return Err(error.into());
        }
        Ok(Self { fit, penalty, alpha })
    }

    /// Lists the names of all criteria, with the default first.
    pub fn list_names() -> Vec<&'static str> {
        CRITERIA.iter().map(|&(name, ..)| name).collect()
    }

    /// The prior's equivalent sample size.
    pub fn alpha(self) -> f64 {
        self.alpha
    }

    /// Returns this criterion with α multiplied by `factor`.
    pub(crate) fn with_scaled_alpha(self, factor: f64) -> Self {
        Self { alpha: factor * self.alpha, ..self }
    }

    /// Whether scores are MDR's balanced accuracy.
    pub fn is_mdr(self) -> bool {
        self.fit == Fit::BalancedAccuracy
    }

    /// Whether scores are on a log scale, so that a log prior can be added to them.
    pub fn is_logarithmic(self) -> bool {
        !self.is_mdr()
    }

    /// Whether scores are log Bayes factors.
    pub fn is_bayesian(self) -> bool {
        matches!((self.fit, self.penalty), (Fit::Dirichlet(_), Penalty::None))
    }

    /// Whether the prior is centred on each stratum's case fraction or trait mean.
    pub fn is_bde(self) -> bool {
        self.fit == Fit::Dirichlet(Prior::CaseFraction)
    }

    /// Returns the prior `[controls, cases]` of one row of `stratum`, in a table of `row_count`
    /// rows; `None` without a Dirichlet prior.
    pub(super) fn compute_prior_counts(
        self,
        strata: &Strata,
        stratum: usize,
        row_count: f64,
    ) -> Option<[f64; 2]> {
        let Fit::Dirichlet(prior) = self.fit else { return None };
        let counts = strata.class_counts[stratum].map(f64::from);
        let row_alpha = self.alpha / row_count;
        Some(match prior {
            Prior::CaseFraction => counts.map(|count| row_alpha * count / (counts[0] + counts[1])),
            Prior::Symmetric => [row_alpha / 2.0; 2],
            Prior::Laplace => [1.0; 2],
        })
    }

    /// Returns the penalty of a model of `order` SNPs on `n` samples, minus the empty model's.
    pub(super) fn compute_penalty(self, strata: &Strata, order: usize, n: f64) -> f64 {
        let row_count = strata.count_rows(order);
        let empty_model_row_count = strata.level_count;
        let count_parameters = |per_snp: f64| {
            row_count - empty_model_row_count + per_snp * count_effective_snps(strata, order)
        };
        match self.penalty {
            Penalty::None => 0.0,
            Penalty::Mml => count_parameters(0.0) / 2.0 * const { E * PI / 6.0 }.ln(),
            Penalty::PaperMml(per_snp) => {
                count_parameters(per_snp) * (1.5 + const { PI / 6.0 }.ln())
            }
            Penalty::Suzuki(per_snp) => count_parameters(per_snp) / 2.0 * libm::log(n),
            Penalty::Aic(per_snp) => count_parameters(per_snp) * LN_2,
            Penalty::Epi(per_snp) => {
                let compute_row_penalty =
                    |row_count: f64| row_count / 2.0 * libm::log((n / row_count).max(1.0));
                compute_row_penalty(row_count) - compute_row_penalty(empty_model_row_count)
                    + per_snp * count_effective_snps(strata, order) / 2.0 * libm::log(n)
            }
        }
    }

    /// Returns an upper bound on the derivative of the penalty with respect to ln n.
    pub(super) fn compute_max_penalty_slope(self, strata: &Strata, order: usize) -> f64 {
        match self.penalty {
            Penalty::Suzuki(per_snp) | Penalty::Epi(per_snp) => {
                (strata.count_rows(order) - strata.level_count
                    + per_snp * count_effective_snps(strata, order))
                    / 2.0
            }
            _ => 0.0,
        }
    }
}

/// Splits a name such as `bdeu54` into its base name and α.
fn split_alpha_suffix(name: &str) -> Option<(&'static str, f64)> {
    let lowercase_name = name.to_ascii_lowercase();
    ["bde", "bdeu"].into_iter().find_map(|base_name| {
        let alpha = lowercase_name.strip_prefix(base_name)?.parse().ok()?;
        Some((base_name, alpha))
    })
}

/// Returns the model's size in SNPs, for the penalty. A SNP has 2 parameters and an anchor of r
/// levels has r − 1, so the anchor counts as (r − 1) / 2 SNPs.
fn count_effective_snps(strata: &Strata, order: usize) -> f64 {
    order as f64 + (strata.anchor_level_count - 1) as f64 / 2.0
}
