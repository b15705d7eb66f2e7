//! Incremental Cholesky factorisation of small matrices.

/// The lower-triangular factor `L` of a symmetric positive definite matrix `L L'`.
#[derive(Clone, Default)]
pub(crate) struct Cholesky {
    dimension: usize,
    /// The lower triangle, packed in row-major order.
    lower: Vec<f64>,
}

/// Returns the number of entries in a triangular matrix, including its diagonal.
pub(crate) fn count_triangle_entries(dimension: usize) -> usize {
    dimension * (dimension + 1) / 2
}

impl Cholesky {
    /// Factorises the matrix with entries `get_entry(i, j)`. Returns `None` unless each variable's
    /// variance, conditional on the preceding variables, is above `min_variance`.
    pub fn new(
        dimension: usize,
        min_variance: f64,
        get_entry: impl Fn(usize, usize) -> f64,
    ) -> Option<Self> {
        let lower = Vec::with_capacity(count_triangle_entries(dimension));
        let mut factor = Self { dimension: 0, lower };
        for i in 0..dimension {
            factor.push(min_variance, |j| get_entry(i, j))?;
        }
        Some(factor)
    }

    /// Appends the variable whose row of the matrix is `get_entry(j)`, and returns its row of `L`.
    /// Returns `None`, and appends nothing, unless its conditional variance is above
    /// `min_variance`.
    #[inline]
    pub fn push(&mut self, min_variance: f64, get_entry: impl Fn(usize) -> f64) -> Option<&[f64]> {
        let i = self.dimension;
        self.lower.resize(count_triangle_entries(i + 1), 0.0);
        let (previous_rows, row) = self.lower.split_at_mut(count_triangle_entries(i));
        for j in 0..i {
            let row_j = &previous_rows[count_triangle_entries(j)..];
            row[j] = (get_entry(j) - dot(&row[..j], row_j)) * row_j[j].recip();
        }
        let variance = get_entry(i) - dot(&row[..i], row);
        row[i] = (variance > min_variance).then(|| variance.sqrt())?;
        self.dimension += 1;
        Some(row)
    }

    /// Keeps only the first `dimension` variables.
    pub fn truncate(&mut self, dimension: usize) {
        self.dimension = self.dimension.min(dimension);
    }

    fn row(&self, i: usize) -> &[f64] {
        &self.lower[count_triangle_entries(i)..][..=i]
    }

    /// The diagonal entry `L[i][i]`.
    pub fn pivot(&self, i: usize) -> f64 {
        self.row(i)[i]
    }

    /// Writes the last row of `L⁻¹` to `output`, whose first `dimension` entries must be zero.
    pub fn compute_last_inverse_row(&self, output: &mut [f64]) {
        output[self.dimension - 1] = 1.0;
        for i in (0..self.dimension).rev() {
            let solution = output[i] * self.pivot(i).recip();
            output.iter_mut().zip(self.row(i)).for_each(|(value, l)| *value -= solution * l);
            output[i] = solution;
        }
    }

    /// `ln det(L L')`.
    pub fn log_determinant(&self) -> f64 {
        2.0 * (0..self.dimension).map(|i| self.pivot(i).ln()).sum::<f64>()
    }

    /// Returns `L⁻¹ x`, by forward substitution.
    pub fn whiten(&self, x: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut y = Vec::with_capacity(self.dimension);
        for i in 0..self.dimension {
            y.push((x(i) - dot(&y, self.row(i))) / self.pivot(i));
        }
        y
    }

    /// Returns `x' (L L')⁻¹ x`.
    pub fn compute_quadratic_form(&self, x: impl Fn(usize) -> f64) -> f64 {
        let y = self.whiten(x);
        dot(&y, &y)
    }

    /// Returns the log density of `N(0, L L')` at `x`, without the term in `ln(2π)`.
    pub fn compute_log_density(&self, x: impl Fn(usize) -> f64) -> f64 {
        -0.5 * (self.log_determinant() + self.compute_quadratic_form(x))
    }
}

/// The dot product of `a` with the first `a.len()` entries of `b`, summed in order.
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
