//! The weighted least-squares fit of row and column effects to the cell means of a two-way table.
//!
//! Eliminating the row effects leaves a system in the column effects whose matrix is a graph
//! Laplacian. Each pivot is then a sum of non-negative edge weights, so it is exactly 0 where empty
//! cells lower the rank, and no tolerance is needed.

use super::{Cell, Split};

/// The product term is not estimable if the additive fit leaves less of its sum of squares.
const MIN_PRODUCT_FRACTION: f64 = 1e-9;

/// The chi-squared statistics of an interaction, given the effects of both sides.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct InteractionStatistics {
    /// That of the product term, with one degree of freedom; 0 if it is not estimable.
    pub product: f64,
    /// That of the full table.
    pub table: f64,
    /// The degrees of freedom of `table`.
    pub df: usize,
}

/// A value for each of the two variables that are regressed: the cell mean and the product.
type Pair = [f64; 2];

/// The weighted sums of squares and cross-products of the two variables.
#[derive(Clone, Copy, Default)]
struct CrossProducts {
    mean_squares: f64,
    cross_product: f64,
    product_squares: f64,
}

impl CrossProducts {
    fn add(&mut self, weight: f64, [mean, product]: Pair) {
        self.mean_squares += weight * mean * mean;
        self.cross_product += weight * mean * product;
        self.product_squares += weight * product * product;
    }
}

/// A non-empty cell of the current row.
struct RowEntry {
    column: usize,
    weight: f64,
    values: Pair,
}

/// Buffers that are reused from one table to the next.
#[derive(Default)]
pub(crate) struct AdditiveFit {
    /// The weight of the edge between columns `i < j`, at `i * column_count + j`.
    edge_weights: Vec<f64>,
    /// For each column, the weighted sum of its values' deviations from their rows' means.
    column_sums: Vec<Pair>,
    row_entries: Vec<RowEntry>,
}

impl AdditiveFit {
    /// The mean of a cell of n samples has the weight n² / (n + `pseudocount`).
    pub fn compute_statistics(
        &mut self,
        cells: &[Cell],
        split: &Split,
        pseudocount: f64,
    ) -> InteractionStatistics {
        let (mut sums, within_row_df) = self.eliminate_rows(cells, split, pseudocount);
        let min_product_squares = MIN_PRODUCT_FRACTION * sums.product_squares;
        let df = within_row_df - self.eliminate_columns(&mut sums);
        if df == 0 {
            return InteractionStatistics::default();
        }
        let table = sums.mean_squares.max(0.0);
        let product = if sums.product_squares > min_product_squares {
            (sums.cross_product.powi(2) / sums.product_squares).min(table)
        } else {
            0.0
        };
        InteractionStatistics { product, table, df }
    }

    /// Returns the cross-products within rows, and their degrees of freedom.
    fn eliminate_rows(
        &mut self,
        cells: &[Cell],
        split: &Split,
        pseudocount: f64,
    ) -> (CrossProducts, usize) {
        let Self { edge_weights, column_sums, row_entries } = self;
        let column_count = split.column_count;
        edge_weights.clear();
        edge_weights.resize(column_count * column_count, 0.0);
        column_sums.clear();
        column_sums.resize(column_count, [0.0; 2]);
        let (mut sums, mut df) = (CrossProducts::default(), 0);
        for row in split.iter_rows() {
            row_entries.clear();
            let (mut row_weight, mut row_sums) = (0.0, [0.0; 2]);
            for (column, &cell_index) in row.iter().enumerate() {
                let Cell { sample_count, sum, product } = cells[usize::from(cell_index)];
                if sample_count > 0.0 {
                    let weight = sample_count * sample_count / (sample_count + pseudocount);
                    let values = [sum / sample_count, product];
                    row_weight += weight;
                    row_sums = add_multiple(row_sums, weight, values);
                    row_entries.push(RowEntry { column, weight, values });
                }
            }
            if row_entries.len() < 2 {
                continue;
            }
            df += row_entries.len() - 1;
            let inverse_weight = row_weight.recip();
            for (index, &RowEntry { column, weight, values }) in row_entries.iter().enumerate() {
                let deviations = add_multiple(values, -inverse_weight, row_sums);
                sums.add(weight, deviations);
                column_sums[column] = add_multiple(column_sums[column], weight, deviations);
                for other in &row_entries[index + 1..] {
                    edge_weights[column * column_count + other.column] +=
                        weight * inverse_weight * other.weight;
                }
            }
        }
        (sums, df)
    }

    /// Subtracts from `sums` what the column effects explain, and returns their rank.
    fn eliminate_columns(&mut self, sums: &mut CrossProducts) -> usize {
        let Self { edge_weights, column_sums, .. } = self;
        let column_count = column_sums.len();
        let mut rank = 0;
        for column in 0..column_count {
            let (head, later_rows) = edge_weights.split_at_mut((column + 1) * column_count);
            let weights = &head[column * column_count..];
            let pivot: f64 = weights[column + 1..].iter().sum();
            if pivot == 0.0 {
                continue;
            }
            rank += 1;
            sums.add(-pivot.recip(), column_sums[column]);
            for (other, row) in (column + 1..).zip(later_rows.chunks_exact_mut(column_count)) {
                let share = weights[other] / pivot;
                column_sums[other] = add_multiple(column_sums[other], share, column_sums[column]);
                for (target, weight) in row[other + 1..].iter_mut().zip(&weights[other + 1..]) {
                    *target += share * weight;
                }
            }
        }
        rank
    }
}

fn add_multiple(base: Pair, factor: f64, values: Pair) -> Pair {
    [base[0] + factor * values[0], base[1] + factor * values[1]]
}
