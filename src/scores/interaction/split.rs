//! A model's table as a two-way table of two disjoint subsets of its SNPs.

use crate::scores::count_genotype_rows;

/// The columns are the genotypes of the smaller subset, and the rows those of the other.
#[derive(Clone, Debug)]
pub(crate) struct Split {
    /// The index in the model's table of each cell of the two-way table, in row-major order.
    cell_indices: Vec<u16>,
    pub column_count: usize,
}

impl Split {
    /// Returns every split of `order` SNPs, those with the most degrees of freedom first.
    pub fn list_all(order: usize) -> Vec<Self> {
        let all_axes = (1u32 << order) - 1;
        // A subset and its complement are one split, whose columns are the smaller of the two.
        let get_size_key = |axes: u32| (axes.count_ones(), axes);
        let mut splits: Vec<_> = (1..all_axes)
            .filter(|&axes| get_size_key(axes) < get_size_key(all_axes ^ axes))
            .map(|column_axes| Self::new(order, column_axes))
            .collect();
        splits.sort_by_key(|split| std::cmp::Reverse(split.column_count));
        splits
    }

    fn new(order: usize, column_axes: u32) -> Self {
        let column_count = count_genotype_rows(column_axes.count_ones() as usize);
        let mut cell_indices = vec![0; count_genotype_rows(order)];
        for cell_index in 0..cell_indices.len() {
            let (mut row, mut column) = (0, 0);
            for axis in 0..order {
                let index = if column_axes >> axis & 1 == 1 { &mut column } else { &mut row };
                *index = 3 * *index + cell_index / count_genotype_rows(axis) % 3;
            }
            cell_indices[row * column_count + column] = cell_index as u16;
        }
        Self { cell_indices, column_count }
    }

    /// Yields the cell indices of each row.
    #[inline(always)]
    pub fn iter_rows(&self) -> impl Iterator<Item = &[u16]> {
        self.cell_indices.chunks_exact(self.column_count)
    }

    /// Counts the degrees of freedom of the interaction in a table with no empty cell.
    pub fn count_degrees_of_freedom(&self) -> usize {
        (self.cell_indices.len() / self.column_count - 1) * (self.column_count - 1)
    }
}
