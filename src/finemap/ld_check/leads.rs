//! The lead variants of a locus, around which the LD check is made.

use itertools::Itertools;

use crate::Result;
use crate::finemap::SizePrior;
use crate::finemap::likelihood::factor::Factor;
use crate::finemap::likelihood::model::Model;
use crate::finemap::prior::Prior;
use crate::simd::Portable;

pub(super) struct LeadSelection {
    /// Variant indices, in the order of their selection.
    pub leads: Vec<usize>,
    /// Each variant's z conditional on `leads`.
    pub residuals: Vec<f64>,
}

/// Runs forward selection of at most `max_leads` variants under the default prior.
pub(super) fn select_leads(model: &Model, max_leads: usize) -> Result<LeadSelection> {
    let prior = Prior::new(&SizePrior::UpTo(max_leads), &vec![1.0; model.variant_count()], None)?;
    let factor = Factor::from_forward_selection(Portable, model, &prior, model.prior_variances[0])?;
    Ok(LeadSelection {
        leads: factor.members().iter().map(|member| member.variant).collect(),
        residuals: factor.conditional().residuals.to_vec(),
    })
}

/// Returns `leads` and then the other variants by descending priority, at most `max_len` in total.
pub(super) fn select_neighbourhood(
    leads: &[usize],
    priorities: &[f64],
    max_len: usize,
) -> Vec<usize> {
    let neighbours = (0..priorities.len())
        .filter(|j| !leads.contains(j))
        .k_smallest_by(max_len - leads.len(), |&a, &b| {
            priorities[b].total_cmp(&priorities[a]).then(a.cmp(&b))
        });
    leads.iter().copied().chain(neighbours).collect()
}

/// Returns the covariance of z at `a` and `b` from effects of variance W at `causal_variants`.
pub(super) fn compute_signal_covariance(
    model: &Model,
    causal_variants: impl Iterator<Item = usize>,
    a: usize,
    b: usize,
) -> f64 {
    let r_products = causal_variants.map(|j| model.ld.get(j, a) * model.ld.get(j, b));
    model.prior_variances[0] * r_products.sum::<f64>()
}
