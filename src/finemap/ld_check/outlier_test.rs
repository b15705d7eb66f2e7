//! Likelihood-ratio tests of one lead variant for an allele flip and for an outlying z.

use super::leads::{compute_signal_covariance, select_neighbourhood};
use super::pair::Pair;
use super::partners::find_closest_partner;
use crate::finemap::Exclusion;
use crate::finemap::likelihood::model::{Model, compute_max_z_squared, get_diagonal_term};
use crate::stats::linalg::Cholesky;

/// Only a variant with a larger |z| is tested for an allele flip.
pub(super) const MIN_FLIP_ABS_Z: f64 = 2.0;
const FLIP_LOG_LR_THRESHOLD: f64 = 3.0;
/// Much higher, because a panel's errors can make the size of a causal variant's z look wrong.
const OUTLIER_LOG_LR_THRESHOLD: f64 = 20.0;
/// The number of LD partners in the test, in addition to the leads.
const PARTNER_COUNT: usize = 30;
const MIN_PARTNER_ABS_R: f64 = 0.6;

/// Log likelihood ratios against the hypothesis that `tested_variant` is causal.
#[derive(Clone, Copy)]
pub(super) struct OutlierTest {
    tested_variant: usize,
    /// `None` if |z| is too small for its sign to matter.
    pub flip_log_lr: Option<f64>,
    /// `None` unless z is discordant with that of a partner in high LD, because a panel's small r
    /// are mostly noise.
    outlier_log_lr: Option<f64>,
}

/// A variant that fails a test.
pub(super) struct Outlier {
    pub variant: usize,
    pub reason: Exclusion,
    /// The log likelihood ratio minus its threshold.
    pub margin: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Hypothesis {
    Causal,
    /// The variant is not causal, and its z has the wrong sign.
    Flipped,
    /// Its z is independent of the other variants.
    Outlier,
}

impl OutlierTest {
    pub fn new(model: &Model, leads: &[usize], tested_variant: usize) -> Self {
        let z = model.z[tested_variant];
        let max_z_squared = compute_max_z_squared(&model.z);
        let mut row = model.ld.row(tested_variant);
        let partner = find_closest_partner(tested_variant, &mut row).partner;
        let has_discordant_partner = partner.is_some_and(|j| {
            row[j].abs() >= MIN_PARTNER_ABS_R
                && Pair::new(z, model.z[j], row[j]).is_discordant(max_z_squared.sqrt())
        });
        let abs_r: Vec<_> = row.iter().map(|r| r.abs()).collect();
        let variants = select_neighbourhood(leads, &abs_r, leads.len() + PARTNER_COUNT);

        // A strong signal magnifies a panel's errors, so the covariance grows with it.
        let inflation = 1.0 + max_z_squared / 300.0;
        let mut ridge = 0.01 + max_z_squared / 3000.0;
        let compute_log_likelihood = |ridge: f64, hypothesis: Hypothesis| {
            let is_erroneous = |j: usize| j == tested_variant && hypothesis != Hypothesis::Causal;
            let causal_variants = leads.iter().copied().filter(|&j| !is_erroneous(j));
            let cholesky = Cholesky::new(variants.len(), ridge / 2.0, |i, j| {
                let (a, b) = (variants[i], variants[j]);
                if hypothesis == Hypothesis::Outlier && (a == tested_variant || b == tested_variant)
                {
                    return get_diagonal_term(a, b, model.prior_variances[0] + ridge);
                }
                let noise_covariance = inflation * model.ld.get(a, b)
                    + get_diagonal_term(a, b, ridge + model.excess_variances[a]);
                noise_covariance + compute_signal_covariance(model, causal_variants.clone(), a, b)
            })?;
            Some(cholesky.compute_log_density(|i| {
                let z = model.z[variants[i]];
                if is_erroneous(variants[i]) { -z } else { z }
            }))
        };
        // An indefinite matrix needs a larger ridge. Its entries are bounded, so this terminates.
        loop {
            let log_likelihoods = [Hypothesis::Causal, Hypothesis::Flipped, Hypothesis::Outlier]
                .map(|hypothesis| compute_log_likelihood(ridge, hypothesis));
            if let [Some(if_causal), Some(if_flipped), Some(if_outlier)] = log_likelihoods {
                return Self {
                    tested_variant,
                    flip_log_lr: (z.abs() > MIN_FLIP_ABS_Z).then_some(if_flipped - if_causal),
                    outlier_log_lr: has_discordant_partner.then_some(if_outlier - if_causal),
                };
            }
            ridge *= 4.0;
        }
    }

    /// Returns the result of the test with the larger margin, if that margin is positive.
    pub fn to_outlier(self) -> Option<Outlier> {
        let variant = self.tested_variant;
        let flip_margin = self.flip_log_lr.map_or(0.0, |log_lr| log_lr - FLIP_LOG_LR_THRESHOLD);
        let outlier_margin =
            self.outlier_log_lr.map_or(0.0, |log_lr| log_lr - OUTLIER_LOG_LR_THRESHOLD);
        if flip_margin > outlier_margin.max(0.0) {
            Some(Outlier { variant, reason: Exclusion::Flipped, margin: flip_margin })
        } else if outlier_margin > 0.0 {
            Some(Outlier { variant, reason: Exclusion::Outlier, margin: outlier_margin })
        } else {
            None
        }
    }
}
