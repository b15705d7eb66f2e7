//! Computes LD from genotypes or dosages, and their correlations with a trait.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::MAX_VARIANTS;
use crate::error::FinemapError;
use crate::genotypes::{DOSAGE_UNIT, MISSING_DOSAGE, SampleSet, unpack_word};
use crate::runtime::threads;
use crate::stats::linalg::Gram;
use crate::{Genotypes, JobMonitor, Result};

/// The number of samples that are unpacked at once.
const SAMPLES_PER_BLOCK: usize = 512;
const VARIANTS_PER_TASK: usize = 64;
/// A variant with no more than this fraction of its sum of squares remaining after the regression
/// is collinear with the covariates.
const MIN_RESIDUAL_FRACTION: f64 = 1e-4;

/// The genotype data from which LD is computed.
#[derive(Clone, Copy)]
pub enum Variants<'a> {
    /// Hard calls.
    Calls(&'a Genotypes),
    /// Fixed-point dosages.
    Dosages {
        /// In variant-major order, with [`DOSAGE_UNIT`] for one allele or [`MISSING_DOSAGE`].
        values: &'a [u16],
        /// The number of samples.
        sample_count: usize,
    },
}

/// The regression of the variants on covariates. Every vector has one value for each sample.
#[derive(Clone, Copy)]
pub struct Regression<'a> {
    /// Concatenated orthonormal vectors that span the intercept and the covariates.
    pub basis: &'a [f64],
    /// A factor on each sample's genotypes: the square root of its regression weight.
    pub scales: Option<&'a [f64]>,
    /// The trait's residual: a unit vector that is orthogonal to `basis`.
    pub residual_trait: Option<&'a [f64]>,
}

/// Partial correlations given the covariates. They are NaN for a variant with no residual variance.
pub struct Correlations {
    /// The LD matrix, in row-major order.
    pub matrix: Vec<f32>,
    /// Each variant's correlation with the trait; empty if there is no trait.
    pub trait_correlations: Vec<f64>,
    /// The frequency of each variant's counted allele.
    pub frequencies: Vec<f64>,
}

impl Variants<'_> {
    fn sample_count(self) -> usize {
        match self {
            Self::Calls(genotypes) => genotypes.sample_count(),
            Self::Dosages { sample_count, .. } => sample_count,
        }
    }

    fn variant_count(self) -> usize {
        match self {
            Self::Calls(genotypes) => genotypes.snp_count(),
            Self::Dosages { values, .. } => values.len() / self.sample_count().max(1),
        }
    }

    /// Returns the mean of the non-missing values of `variant`; NaN if there are none.
    fn compute_mean(self, variant: usize, all_samples: &SampleSet) -> f64 {
        match self {
            Self::Calls(genotypes) => {
                let [zero_count, one_count, two_count, _] =
                    genotypes.count_genotypes(variant, all_samples).map(f64::from);
                (one_count + 2.0 * two_count) / (zero_count + one_count + two_count)
            }
            Self::Dosages { values, sample_count } => {
                let (sum, called_count) = values[variant * sample_count..][..sample_count]
                    .iter()
                    .filter(|&&value| value != MISSING_DOSAGE)
                    .fold((0, 0u32), |(sum, count), &value| (sum + u64::from(value), count + 1));
                sum as f64 / f64::from(DOSAGE_UNIT) / f64::from(called_count)
            }
        }
    }

    /// Fills `output` with the values of `variant` from `first_sample` on, imputing `mean` for
    /// missing ones. The rounded mean is subtracted, which keeps the values small and lets `f32`
    /// sum hard calls exactly.
    fn unpack_block(self, variant: usize, mean: f64, first_sample: usize, output: &mut [f32]) {
        let mean = if mean.is_nan() { 0.0 } else { mean };
        let centre = mean.round() as f32;
        let imputed_value = (mean - mean.round()) as f32;
        match self {
            Self::Calls(genotypes) => {
                let [ones, twos] = genotypes.planes(variant);
                for (word_index, chunk) in (first_sample / 64..).zip(output.chunks_mut(64)) {
                    let calls = unpack_word(ones[word_index], twos[word_index]);
                    for (target, call) in chunk.iter_mut().zip(calls) {
                        *target = if call < 0 { imputed_value } else { f32::from(call) - centre };
                    }
                }
            }
            Self::Dosages { values, sample_count } => {
                let values = &values[variant * sample_count + first_sample..];
                for (target, &value) in output.iter_mut().zip(values) {
                    let dosage = f32::from(value) / f32::from(DOSAGE_UNIT);
                    *target = if value == MISSING_DOSAGE { imputed_value } else { dosage - centre };
                }
            }
        }
    }
}

impl Regression<'_> {
    /// Whether the basis has at least one vector, and every vector has `sample_count` values.
    fn has_sample_count(self, sample_count: usize) -> bool {
        let optional_vectors = [self.scales, self.residual_trait];
        !self.basis.is_empty()
            && self.basis.len().is_multiple_of(sample_count)
            && optional_vectors.iter().flatten().all(|vector| vector.len() == sample_count)
    }
}

/// Computes the correlations of the residuals of `variants`, with each other and with the trait.
///
/// `thread_count` defaults to one for each core that the process may use.
pub fn compute_correlations(
    variants: Variants,
    regression: Regression,
    thread_count: Option<usize>,
    monitor: &JobMonitor,
) -> Result<Correlations> {
    let sample_count = variants.sample_count();
    let variant_count = variants.variant_count();
    if variant_count > MAX_VARIANTS {
        let max_count = MAX_VARIANTS;
        return Err(FinemapError::TooManyLdVariants { variant_count, max_count }.into());
    }
    if sample_count == 0 || variant_count == 0 || !regression.has_sample_count(sample_count) {
        return Err(FinemapError::InvalidLdInputShape { variant_count, sample_count }.into());
    }
    let Regression { basis, scales, residual_trait } = regression;
    // Each variant is projected on the basis vectors and then on the trait.
    let directions = [basis, residual_trait.unwrap_or_default()].concat();
    let direction_count = directions.len() / sample_count;
    let directions = MatRef::from_column_major_slice(&directions, sample_count, direction_count);

    threads::build_requested_pool(thread_count)?.install(|| {
        let all_samples = SampleSet::new(0..sample_count, sample_count)?;
        let means: Vec<_> = (0..variant_count)
            .into_par_iter()
            .map(|variant| variants.compute_mean(variant, &all_samples))
            .collect();
        let (mut gram, projections) =
            accumulate_products(variants, &means, scales, directions, monitor)?;

        let extract_projections = |direction_index: usize| {
            projections[direction_index..].iter().step_by(direction_count).copied().collect_vec()
        };
        let basis_projections =
            (0..basis.len() / sample_count).map(extract_projections).collect_vec();
        let inverse_norms = convert_to_correlations(&mut gram, &basis_projections, monitor)?;
        let trait_projections = match residual_trait {
            Some(_) => extract_projections(direction_count - 1),
            None => Vec::new(),
        };
        Ok(Correlations {
            matrix: gram.finish(monitor)?,
            trait_correlations: izip!(trait_projections, inverse_norms)
                .map(|(projection, inverse_norm)| projection * inverse_norm)
                .collect(),
            frequencies: means.iter().map(|mean| mean / 2.0).collect(),
        })
    })
}

/// Returns the Gram matrix of the scaled variants, and their inner products with the columns of
/// `directions` in variant-major order.
fn accumulate_products(
    variants: Variants,
    means: &[f64],
    scales: Option<&[f64]>,
    directions: MatRef<f64>,
    monitor: &JobMonitor,
) -> Result<(Gram, Vec<f64>)> {
    let (sample_count, direction_count) = directions.shape();
    let variant_count = means.len();
    let mut gram = Gram::new(variant_count)?;
    let mut projections = vec![0.0; variant_count * direction_count];
    let mut block = Vec::new();
    monitor.add_total_work(sample_count as u64);
    for first_sample in (0..sample_count).step_by(SAMPLES_PER_BLOCK) {
        let block_len = SAMPLES_PER_BLOCK.min(sample_count - first_sample);
        block.resize(variant_count * block_len, 0.0);
        let tasks = block
            .par_chunks_mut(VARIANTS_PER_TASK * block_len)
            .zip(projections.par_chunks_mut(VARIANTS_PER_TASK * direction_count));
        tasks.enumerate().for_each(|(task_index, (values, projections))| {
            let first_variant = task_index * VARIANTS_PER_TASK;
            for (variant, row) in (first_variant..).zip(values.chunks_mut(block_len)) {
                variants.unpack_block(variant, means[variant], first_sample, row);
                if let Some(scales) = scales {
                    for (value, &scale) in row.iter_mut().zip(&scales[first_sample..]) {
                        *value *= scale as f32;
                    }
                }
            }
            add_projections(values, directions.subrows(first_sample, block_len), projections);
        });
        gram.add_block(&block, monitor)?;
        monitor.add_completed_work(block_len as u64);
    }
    Ok((gram, projections))
}

/// Adds the inner products of one block of samples to `projections`, in double precision.
fn add_projections(values: &[f32], directions: MatRef<f64>, projections: &mut [f64]) {
    let (block_len, direction_count) = directions.shape();
    let variant_count = values.len() / block_len;
    let values =
        Mat::from_fn(block_len, variant_count, |i, j| f64::from(values[j * block_len + i]));
    let output = MatMut::from_column_major_slice_mut(projections, direction_count, variant_count);
    matmul(output, Accum::Add, directions.transpose(), &values, 1.0, Par::Seq);
}

/// Converts the inner products in `gram` to the correlations of the residuals. Returns the
/// reciprocal of each residual's norm.
fn convert_to_correlations(
    gram: &mut Gram,
    basis_projections: &[Vec<f64>],
    monitor: &JobMonitor,
) -> Result<Vec<f64>> {
    let compute_inverse_norm = |(j, row): (usize, &mut [f32])| {
        let sum_of_squares = f64::from(row[j]);
        let explained_sum: f64 =
            basis_projections.iter().map(|projections| projections[j] * projections[j]).sum();
        let residual_sum = sum_of_squares - explained_sum;
        if residual_sum > MIN_RESIDUAL_FRACTION * sum_of_squares {
            residual_sum.sqrt().recip()
        } else {
            f64::NAN
        }
    };
    let inverse_norms: Vec<_> =
        gram.lower_rows_mut().enumerate().map(compute_inverse_norm).collect();
    gram.lower_rows_mut().enumerate().try_for_each_init(Vec::new, |products, (a, row)| {
        products.clear();
        products.extend(row.iter().map(|&product| f64::from(product)));
        for projections in basis_projections {
            let row_projection = projections[a];
            for (product, column_projection) in products.iter_mut().zip(projections) {
                *product -= row_projection * column_projection;
            }
        }
        let row_factor = inverse_norms[a];
        for ((r, product), column_factor) in row.iter_mut().zip(&*products).zip(&inverse_norms) {
            *r = ((product * row_factor * column_factor) as f32).clamp(-1.0, 1.0);
        }
        monitor.check_cancelled()
    })?;
    Ok(inverse_norms)
}
