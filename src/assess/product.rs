//! The effect of the product of a model's allele counts, given all its lower-order terms.

use itertools::izip;

use super::contrasts::CompactTable;
use super::design::{Design, Family, sum_observations};
use super::models::map_models;
use super::null_model::InitialPredictors;
use super::regression::{Fit, Regression};
use crate::runtime::threads;
use crate::{Genotypes, JobMonitor, Result};

/// With less Fisher information, the term is collinear with the covariates or its estimate
/// diverges under separation.
const MIN_INFORMATION: f64 = 1e-6;

/// The product term's coefficient, in log odds or in units of the trait, and its Wald standard
/// error. Both are NaN if the term is not estimable.
#[derive(Clone, Copy, Debug)]
pub struct ProductEffect {
    /// The maximum likelihood estimate.
    pub beta: f64,
    /// The standard error of `beta`.
    pub se: f64,
}

impl ProductEffect {
    pub(super) const NOT_ESTIMABLE: Self = Self { beta: f64::NAN, se: f64::NAN };

    /// Extracts the effect from the `fit` of the product model. `null_model` lacks only the product
    /// term, and `dispersion` is the residual variance, or 1 for a binary trait.
    pub(super) fn from_fit(
        table: &CompactTable,
        null_model: &Regression,
        fit: &Fit,
        dispersion: f64,
    ) -> Self {
        // The adjusted product is orthogonal to every other term of the linear predictor.
        let adjusted_products = null_model.compute_weighted_residuals(fit, &table.products);
        let (mut information, mut covariance) = (0.0, 0.0);
        for (product, predictor, terms) in izip!(adjusted_products, &fit.predictors, &fit.terms) {
            information += terms.weight * product * product;
            covariance += terms.weight * product * predictor;
        }
        if information >= MIN_INFORMATION {
            Self { beta: covariance / information, se: (dispersion / information).sqrt() }
        } else {
            Self::NOT_ESTIMABLE
        }
    }
}

/// Returns the effects that `test_interactions` reports for `models`, without running its tests.
pub fn estimate_product_effects(
    genotypes: &Genotypes,
    design: &Design,
    models: &[Vec<usize>],
    thread_count: Option<usize>,
    monitor: &JobMonitor,
) -> Result<Vec<ProductEffect>> {
    monitor.add_total_work(models.len() as u64);
    let initial_predictors = InitialPredictors::new(design, monitor)?;
    threads::build_requested_pool(thread_count)?.install(|| {
        map_models(genotypes, models, monitor, |snps| {
            let observations = design.aggregate_by_genotype(genotypes, snps)?;
            let table = CompactTable::new(&observations, snps.len());
            let effect = estimate_effect(design, &table, &initial_predictors, monitor)?;
            monitor.add_completed_work(1);
            Ok(effect)
        })
    })
}

fn estimate_effect(
    design: &Design,
    table: &CompactTable,
    initial_predictors: &InitialPredictors,
    monitor: &JobMonitor,
) -> Result<ProductEffect> {
    let Some(constraints) = table.build_product_constraints() else {
        return Ok(ProductEffect::NOT_ESTIMABLE);
    };
    let observations = &table.observations;
    let null_model = Regression { design, observations, constraints: table.contrasts.as_ref() };
    let product_model = Regression { design, observations, constraints: constraints.as_ref() };
    let fit = product_model.fit(initial_predictors.select(observations), monitor)?;
    let dispersion = match design.family {
        Family::Logistic => 1.0,
        Family::Linear => {
            let (sample_count, _) = sum_observations(observations);
            let residual_df = sample_count - product_model.compute_rank() as f64;
            if residual_df < 1.0 {
                return Ok(ProductEffect::NOT_ESTIMABLE);
            }
            fit.compute_residual_sum_of_squares(observations) / residual_df
        }
    };
    Ok(ProductEffect::from_fit(table, &null_model, &fit, dispersion))
}
