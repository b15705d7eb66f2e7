//! Standardised residuals, and the statistics of single pairs from a pass over the samples.

use rayon::prelude::*;

use crate::error::ScanError;
use crate::runtime::threads;
use crate::scan::check_model;
use crate::scores::InteractionStatistics;
use crate::scores::interaction::{AdditiveFit, Cell, Split};
use crate::{Genotypes, JobMonitor, Result};

/// Residuals with mean 0 and variance 1.
pub(super) struct Residuals {
    /// By sample; NaN for an excluded one.
    values: Vec<f64>,
    pub pseudocount: f64,
}

impl Residuals {
    pub fn new(mut values: Vec<f64>) -> Result<Self> {
        if values.iter().any(|value| value.is_infinite()) {
            return Err(ScanError::InfiniteTrait.into());
        }
        let sample_count = values.iter().filter(|value| !value.is_nan()).count();
        let compute_mean = |values: &[f64], power| {
            let included = values.iter().filter(|value| !value.is_nan());
            included.map(|value| value.powi(power)).sum::<f64>() / sample_count as f64
        };
        let mean = compute_mean(&values, 1);
        values.iter_mut().for_each(|value| *value -= mean);
        let sd = compute_mean(&values, 2).sqrt();
        if !sd.is_normal() {
            return Err(ScanError::ConstantTrait { sample_count, is_stratified: false }.into());
        }
        values.iter_mut().for_each(|value| *value /= sd);
        Ok(Self { pseudocount: compute_pseudocount(compute_mean(&values, 4)), values })
    }

    /// Overwrites the counts and sums of `cells` with the table of `snps`, with sums times `scale`.
    pub fn fill_cells(
        &self,
        genotypes: &Genotypes,
        snps: &[usize],
        scale: f64,
        cells: &mut [Cell],
    ) {
        for cell in cells.iter_mut() {
            (cell.sample_count, cell.sum) = (0.0, 0.0);
        }
        genotypes.for_each_row(snps, 0..self.values.len(), |sample, row| {
            if let Some(row) = row
                && !self.values[sample].is_nan()
            {
                cells[row].sample_count += 1.0;
                cells[row].sum += scale * self.values[sample];
            }
        });
    }
}

/// Returns the number of samples that is added to each cell's variance, for residuals whose fourth
/// moment is `kurtosis`. With heavy tails or few cases, a few samples in a small cell would
/// otherwise outrank true interactions. It amounts to about two more expected cases in each cell.
pub(super) fn compute_pseudocount(kurtosis: f64) -> f64 {
    1.0 + 2.0 * (kurtosis - 3.0).max(0.0)
}

/// Returns the statistics of each of `pairs` with no pseudocount, so that for independent
/// `residuals` their expectations are their degrees of freedom. NaN excludes a sample.
pub fn compute_interaction_statistics(
    genotypes: &Genotypes,
    residuals: Vec<f64>,
    pairs: &[[usize; 2]],
    thread_count: Option<usize>,
    monitor: &JobMonitor,
) -> Result<Vec<InteractionStatistics>> {
    let (phenotype_count, sample_count) = (residuals.len(), genotypes.sample_count());
    if phenotype_count != sample_count {
        return Err(ScanError::PhenotypeCountMismatch { phenotype_count, sample_count }.into());
    }
    let residuals = Residuals::new(residuals)?;
    let split = &Split::list_all(2)[0];
    let test_pair = |fit: &mut AdditiveFit, pair: &[usize; 2]| {
        monitor.check_cancelled()?;
        check_model(genotypes, pair)?;
        let mut cells: [Cell; 9] = std::array::from_fn(|index| Cell {
            product: (index / 3 * (index % 3)) as f64,
            ..Cell::default()
        });
        residuals.fill_cells(genotypes, pair, 1.0, &mut cells);
        Ok(fit.compute_statistics(&cells, split, 0.0))
    };
    threads::build_requested_pool(thread_count)?
        .install(|| pairs.par_iter().map_init(AdditiveFit::default, test_pair).collect())
}
