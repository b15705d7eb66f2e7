//! Predicts each variant's z from the LD and the z of other variants.

use rayon::prelude::*;

use super::partners::{Partners, find_closest_partner};
use crate::finemap::Diagnostic;
use crate::finemap::likelihood::model::{Model, get_diagonal_term};
use crate::stats::linalg::{Cholesky, dot};

/// Keeps the conditional variance positive when a predictor is in perfect LD.
const RIDGE: f64 = 0.01;

/// Returns a diagnostic for each variant of `model`, conditional on `leads` and on its closest
/// partner among the variants that satisfy `is_analysed`.
pub(super) fn compute_diagnostics(
    model: &Model,
    leads: &[usize],
    partners: &Partners,
    is_analysed: impl Fn(usize) -> bool + Sync,
) -> Vec<Diagnostic> {
    let find_analysed_partner = |variant: usize| {
        let mut row = model.ld.row(variant);
        for (j, r) in row.iter_mut().enumerate() {
            if !is_analysed(j) {
                *r = 0.0;
            }
        }
        find_closest_partner(variant, &mut row).partner
    };
    let diagnose_variant = |(variant, &partner): (usize, &Option<usize>)| {
        let partner =
            partner.filter(|&j| is_analysed(j)).or_else(|| find_analysed_partner(variant));
        compute_diagnostic(model, leads, variant, partner)
    };
    partners.closest_indices.par_iter().enumerate().map(diagnose_variant).collect()
}

fn compute_diagnostic(
    model: &Model,
    leads: &[usize],
    variant: usize,
    partner: Option<usize>,
) -> Diagnostic {
    let other_leads = leads.iter().copied().filter(|&j| j != variant && Some(j) != partner);
    let mut predictors: Vec<_> = partner.into_iter().chain(other_leads).collect();
    // If the LD is indefinite, drop predictors until their submatrix is positive definite.
    let cholesky = loop {
        let get_entry =
            |a, b| model.ld.get(predictors[a], predictors[b]) + get_diagonal_term(a, b, RIDGE);
        if let Some(cholesky) = Cholesky::new(predictors.len(), RIDGE / 2.0, get_entry) {
            break cholesky;
        }
        predictors.pop();
    };
    let loadings = cholesky.whiten(|a| model.ld.get(predictors[a], variant));
    let z = model.z[variant];
    let expected_z = dot(&loadings, &cholesky.whiten(|a| model.z[predictors[a]]));
    let variance = (1.0 - dot(&loadings, &loadings)).max(0.0) + RIDGE;
    Diagnostic {
        partner: partner.map(|partner| (partner, model.ld.get(variant, partner))),
        z,
        expected_z,
        residual: (z - expected_z) / variance.sqrt(),
        flip_log_lr: None,
    }
}
