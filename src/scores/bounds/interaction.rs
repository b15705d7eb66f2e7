//! Upper bounds on the statistics of an interaction, with no solve.
//!
//! Any additive fit leaves a sum of squares that is at least that of the best one, and so bounds
//! the statistics of both the table and the product. The zero fit is tried first, and then for each
//! split one sweep over its rows and columns. Each statistic is a squared seminorm of the
//! residuals, so their errors add at most their Euclidean norm to its square root.

use crate::scores::interaction::{CriticalValues, MIN_PRODUCT_VARIANCE, Split};
use crate::simd::{CacheLine, Simd};

/// A factor that covers the error of approximate reciprocals and of `f32` sums of up to 729 terms.
const RELATIVE_MARGIN: f32 = 1.001;
/// The same error in the product's covariance, as a multiple of the norm of the cells' sums.
const COVARIANCE_MARGIN: f32 = 6e-4;

/// A cell of a vector of tables: `[sample count, sum of residuals]`.
type Row<S> = [<S as Simd>::Floats; 2];

/// The centred allele counts whose product is each cell's product term, for the three groups of
/// axes of a table above order 2.
pub(crate) struct ProductFactors<'a> {
    pub conditioning: &'a [f32],
    /// For each row of the lane SNPs, the cache line that holds the vector's lanes.
    pub lanes: &'a [CacheLine],
    pub line_part: usize,
    pub prefix: &'a [f32; 9],
}

/// Tests vectors of tables of one order against a cutoff.
pub(crate) struct InteractionBound {
    pseudocount: f32,
    error_norm: f32,
    product_cutoff: f32,
    /// For pairs, the sum of squares below which a table cannot reach `product_cutoff`.
    min_pair_squares: f32,
    /// By split.
    table_cutoffs: Vec<f32>,
    row_means: Vec<CacheLine>,
}

impl InteractionBound {
    /// Creates a bound that rejects nothing until [`Self::set_cutoff`].
    pub fn new(splits: &[Split], pseudocount: f64, error_norm: f64) -> Self {
        let max_row_count = splits.iter().map(|split| split.iter_rows().count()).max();
        Self {
            pseudocount: pseudocount as f32,
            error_norm: error_norm as f32 * RELATIVE_MARGIN,
            product_cutoff: 0.0,
            min_pair_squares: 0.0,
            table_cutoffs: vec![0.0; splits.len()],
            row_means: vec![CacheLine::default(); max_row_count.unwrap_or(0)],
        }
    }

    pub fn set_cutoff(&mut self, critical_values: &CriticalValues, splits: &[Split]) {
        self.product_cutoff = critical_values.product as f32 / RELATIVE_MARGIN;
        let min_norm = (self.product_cutoff.sqrt() - self.error_norm).max(0.0);
        self.min_pair_squares = min_norm * min_norm;
        for (cutoff, split) in self.table_cutoffs.iter_mut().zip(splits) {
            let critical_value = critical_values.get_table_value(split.count_degrees_of_freedom());
            *cutoff = critical_value as f32 / RELATIVE_MARGIN;
        }
    }

    /// Returns `squares` plus the term of `cell` in the sum of squares of the zero fit.
    #[inline(always)]
    pub fn add_square<S: Simd>(&self, s: S, [count, sum]: Row<S>, squares: S::Floats) -> S::Floats {
        let inverse = s.reciprocal(s.add(count, s.splat(self.pseudocount)));
        s.mul_add(s.mul(sum, sum), inverse, squares)
    }

    /// Returns a bit mask of the pairs that a fit with the sum of `squares` does not reject. No
    /// table of a pair scores higher than a product term with the same statistic, so one cutoff
    /// serves both.
    #[inline(always)]
    pub fn screen_pairs<S: Simd>(&self, s: S, squares: S::Floats) -> u32 {
        !s.less_than_mask(squares, s.splat(self.min_pair_squares))
    }

    /// Returns a bit mask of the pairs that may reach the cutoff.
    #[inline(always)]
    pub fn test_pairs<S: Simd>(&mut self, s: S, cells: &[Row<S>], split: &Split) -> u32 {
        let squares = self.bound_residual_squares(s, cells, split);
        self.screen_pairs(s, squares)
    }

    /// Returns the lanes of `lane_mask` whose model, of order 3 or more, may reach the cutoff.
    #[inline(always)]
    pub fn test_higher_orders<S: Simd>(
        &mut self,
        s: S,
        cells: &[Row<S>],
        factors: &ProductFactors,
        splits: &[Split],
        mut lane_mask: u32,
    ) -> u32 {
        let [total_squares, product, sparsity_term] = self.sum_cells(s, cells, factors);
        // The first split has the highest critical value.
        lane_mask &= self.test_split(s, [total_squares, product, sparsity_term], 0);
        for (split_index, split) in splits.iter().enumerate() {
            if lane_mask == 0 {
                break;
            }
            let squares = self.bound_residual_squares(s, cells, split);
            lane_mask &= self.test_split(s, [squares, product, sparsity_term], split_index);
        }
        lane_mask
    }

    #[inline(always)]
    fn test_split<S: Simd>(
        &self,
        s: S,
        [squares, product, sparsity_term]: [S::Floats; 3],
        split_index: usize,
    ) -> u32 {
        let norm = s.add(s.sqrt(squares), s.splat(self.error_norm));
        let squares = s.mul(norm, norm);
        let table_cutoff = s.splat(self.table_cutoffs[split_index]);
        !(s.less_than_mask(s.min(product, squares), s.splat(self.product_cutoff))
            & s.less_than_mask(s.add(squares, sparsity_term), table_cutoff))
    }

    /// Returns the sum of squares of the zero fit, a bound on the product's unadjusted statistic,
    /// and the table's sparsity term.
    #[inline(always)]
    fn sum_cells<S: Simd>(
        &self,
        s: S,
        cells: &[Row<S>],
        factors: &ProductFactors,
    ) -> [S::Floats; 3] {
        let (zero, pseudocount) = (s.splat(0.0), s.splat(self.pseudocount));
        let [mut squares, mut inverse_sum, mut covariance] = [zero; 3];
        let mut variance = s.splat(MIN_PRODUCT_VARIANCE as f32);
        let tables = cells.as_chunks::<9>().0.chunks_exact(factors.lanes.len());
        for (table, &conditioning_factor) in tables.zip(factors.conditioning) {
            for (prefix_cells, lane_factors) in table.iter().zip(factors.lanes) {
                let [mut part_squares, mut part_inverse_sum] = [zero; 2];
                let [mut part_covariance, mut part_variance] = [zero; 2];
                for (&[count, sum], &prefix_factor) in prefix_cells.iter().zip(factors.prefix) {
                    let inverse = s.reciprocal(s.add(count, pseudocount));
                    let weighted_count = s.mul(count, s.splat(prefix_factor));
                    let coefficient = s.mul(weighted_count, inverse);
                    part_squares = s.mul_add(s.mul(sum, sum), inverse, part_squares);
                    part_inverse_sum = s.add(part_inverse_sum, inverse);
                    part_covariance = s.mul_add(coefficient, sum, part_covariance);
                    part_variance = s.mul_add(coefficient, weighted_count, part_variance);
                }
                let factor =
                    s.mul(lane_factors.get(factors.line_part), s.splat(conditioning_factor));
                squares = s.add(squares, part_squares);
                inverse_sum = s.add(inverse_sum, part_inverse_sum);
                covariance = s.mul_add(part_covariance, factor, covariance);
                variance = s.mul_add(part_variance, s.mul(factor, factor), variance);
            }
        }
        let product = s.mul(s.mul(covariance, covariance), s.reciprocal(variance));
        let error_norm =
            s.mul_add(s.sqrt(squares), s.splat(COVARIANCE_MARGIN), s.splat(self.error_norm));
        let product_norm = s.add(s.sqrt(product), error_norm);
        [squares, s.mul(product_norm, product_norm), s.mul(inverse_sum, pseudocount)]
    }

    /// Fits the rows' means, then the columns' means of what is left, and returns the weighted sum
    /// of squares of the remainder.
    #[inline(always)]
    fn bound_residual_squares<S: Simd>(
        &mut self,
        s: S,
        cells: &[Row<S>],
        split: &Split,
    ) -> S::Floats {
        let (zero, one) = (s.splat(0.0), s.splat(1.0));
        for (row, row_mean) in split.iter_rows().zip(&mut self.row_means) {
            let [mut row_count, mut row_sum] = [zero; 2];
            for &cell_index in row {
                let [count, sum] = cells[usize::from(cell_index)];
                (row_count, row_sum) = (s.add(row_count, count), s.add(row_sum, sum));
            }
            row_mean.set(0, s.mul(row_sum, s.reciprocal(s.max(row_count, one))));
        }
        let mut squares = zero;
        for column in 0..split.column_count {
            let [mut column_count, mut column_sum] = [zero; 2];
            for (row, row_mean) in split.iter_rows().zip(&self.row_means) {
                let [count, sum] = cells[usize::from(row[column])];
                column_count = s.add(column_count, count);
                column_sum = s.add(column_sum, s.sub(sum, s.mul(count, row_mean.get(0))));
            }
            let column_mean = s.mul(column_sum, s.reciprocal(s.max(column_count, one)));
            for (row, row_mean) in split.iter_rows().zip(&self.row_means) {
                let [count, sum] = cells[usize::from(row[column])];
                let residual = s.sub(sum, s.mul(count, s.add(row_mean.get(0), column_mean)));
                let inverse = s.reciprocal(s.add(count, s.splat(self.pseudocount)));
                squares = s.mul_add(s.mul(residual, residual), inverse, squares);
            }
        }
        squares
    }
}
