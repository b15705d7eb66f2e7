//! The highest-order interaction contrasts that are estimable in a table with empty rows.

use std::f64::consts::FRAC_1_SQRT_2;

use faer::{ColRef, Mat, Side};
use itertools::Itertools;

use super::design::Observation;
use crate::scores::count_genotype_rows;

const FRAC_1_SQRT_6: f64 = 0.408_248_290_463_863;
/// The orthonormal additive and dominance contrasts of a SNP's three genotypes.
const GENOTYPE_CONTRASTS: [[f64; 3]; 2] =
    [[FRAC_1_SQRT_2, 0.0, -FRAC_1_SQRT_2], [FRAC_1_SQRT_6, -2.0 * FRAC_1_SQRT_6, FRAC_1_SQRT_6]];
/// An eigenvector whose eigenvalue is below this belongs to the null space.
const NULL_SPACE_TOLERANCE: f64 = 1e-11;
/// If no contrast of the product exceeds this, the lower-order terms span it.
const MIN_PRODUCT_CONTRAST: f64 = 1e-8;

/// A model's genotype table without its empty rows.
pub(super) struct CompactTable {
    /// The observations, with row indices that count the non-empty rows only.
    pub observations: Vec<Observation>,
    /// A row for each non-empty table row, and a column for each estimable contrast: a
    /// highest-order contrast that is 0 in every empty row.
    pub contrasts: Mat<f64>,
    /// For each non-empty table row, the product of the SNPs' allele counts.
    pub products: Vec<f64>,
}

impl CompactTable {
    /// The row indices of `observations` refer to the full table of `order` SNPs.
    pub fn new(observations: &[Observation], order: usize) -> Self {
        let mut is_occupied = vec![false; count_genotype_rows(order)];
        for observation in observations {
            is_occupied[observation.row_index as usize] = true;
        }
        let (occupied_rows, empty_rows): (Vec<_>, Vec<_>) =
            (0..is_occupied.len()).partition(|&row_index| is_occupied[row_index]);

        let mut compact_indices = vec![0; is_occupied.len()];
        for (compact_index, &row_index) in (0..).zip(&occupied_rows) {
            compact_indices[row_index] = compact_index;
        }
        let observations = observations
            .iter()
            .map(|&observation| Observation {
                row_index: compact_indices[observation.row_index as usize],
                ..observation
            })
            .collect_vec();
        let contrasts = build_estimable_contrasts(&occupied_rows, &empty_rows, order);
        let products = occupied_rows.iter().map(|&row| multiply_digits(row, order)).collect();
        Self { observations, contrasts, products }
    }

    pub fn row_count(&self) -> usize {
        self.contrasts.nrows()
    }

    /// Returns a basis of the contrasts that are orthogonal to `products`: the constraints of the
    /// model that adds the product term to the lower-order terms. `None` if those span it.
    pub fn build_product_constraints(&self) -> Option<Mat<f64>> {
        let loadings = self.contrasts.transpose() * ColRef::from_slice(&self.products);
        let pivot = loadings.iter().position_max_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        (loadings[pivot].abs() > MIN_PRODUCT_CONTRAST).then(|| {
            Mat::from_fn(self.row_count(), loadings.nrows() - 1, |i, j| {
                let j = j + usize::from(j >= pivot);
                self.contrasts[(i, j)] - self.contrasts[(i, pivot)] * loadings[j] / loadings[pivot]
            })
        })
    }
}

/// Returns the product of the `order` base-3 digits of `row_index`, which are allele counts.
fn multiply_digits(row_index: usize, order: usize) -> f64 {
    (0..order as u32).map(|axis| (row_index / 3_usize.pow(axis) % 3) as f64).product()
}

fn build_estimable_contrasts(
    occupied_rows: &[usize],
    empty_rows: &[usize],
    order: usize,
) -> Mat<f64> {
    let occupied_contrasts = build_contrasts(occupied_rows, order);
    if empty_rows.is_empty() {
        return occupied_contrasts;
    }
    let empty_contrasts = build_contrasts(empty_rows, order);
    let eigendecomposition = (empty_contrasts.transpose() * &empty_contrasts)
        .self_adjoint_eigen(Side::Lower)
        .expect("the eigendecomposition of a small symmetric matrix converges");
    // The eigenvalues are in ascending order, so the null space comes first.
    let eigenvalues = eigendecomposition.S().column_vector();
    let nullity = eigenvalues.iter().filter(|&&value| value < NULL_SPACE_TOLERANCE).count();
    occupied_contrasts * eigendecomposition.U().subcols(0, nullity)
}

/// Returns the rows `row_indices` of the Kronecker product of `order` SNPs' genotype contrasts.
fn build_contrasts(row_indices: &[usize], order: usize) -> Mat<f64> {
    Mat::from_fn(row_indices.len(), 1 << order, |i, contrast_index| {
        let mut base3_digits = row_indices[i];
        let mut product = 1.0;
        for axis in 0..order {
            product *= GENOTYPE_CONTRASTS[(contrast_index >> axis) & 1][base3_digits % 3];
            base3_digits /= 3;
        }
        product
    })
}
