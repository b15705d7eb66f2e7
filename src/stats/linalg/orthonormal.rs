//! Orthonormal bases, by Gram-Schmidt or QR factorisation.

use faer::Mat;

/// With more columns than this, faer's blocked QR is faster despite its setup cost.
const MAX_GRAM_SCHMIDT_COLUMNS: usize = 16;

/// Returns an orthonormal basis of the columns of `matrix`, which must be linearly independent.
pub(crate) fn orthonormalise(mut matrix: Mat<f64>) -> Mat<f64> {
    if matrix.ncols() > MAX_GRAM_SCHMIDT_COLUMNS {
        return matrix.qr().compute_thin_Q();
    }
    // Unlike `super::dot`, this sum may be reassociated, so it vectorises.
    let dot =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).fold(0.0, f64::algebraic_add);
    let mut residual = Vec::new();
    for j in 0..matrix.ncols() {
        matrix.col_as_slice(j).clone_into(&mut residual);
        // A second pass of Gram-Schmidt removes the rounding error of the first.
        for basis_vector in (0..j).chain(0..j).map(|i| matrix.col_as_slice(i)) {
            let projection = dot(&residual, basis_vector);
            residual.iter_mut().zip(basis_vector).for_each(|(r, q)| *r -= projection * q);
        }
        let scale = dot(&residual, &residual).max(f64::MIN_POSITIVE).sqrt().recip();
        matrix.col_as_slice_mut(j).iter_mut().zip(&residual).for_each(|(q, r)| *q = scale * r);
    }
    matrix
}
