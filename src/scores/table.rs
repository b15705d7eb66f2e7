//! The dimensions and marginal totals of contingency tables.

/// The stratification of the samples, which is the same for every model's table.
#[derive(Clone, Debug)]
pub struct Strata {
    /// The `[controls, cases]` of each stratum, including samples with missing calls. For a
    /// quantitative trait, all samples count as controls.
    pub class_counts: Vec<[u32; 2]>,
    /// The number of rows of the empty model: the strata, including those with no samples.
    pub level_count: f64,
    /// The number of levels of the anchor, a locus that is in every model except the empty one;
    /// 1 without an anchor. Each stratum has one part per level, and parts are numbered
    /// consecutively across strata.
    pub anchor_level_count: usize,
}

impl Strata {
    /// Creates strata with no anchor, and no levels other than those of `class_counts`.
    pub fn new(class_counts: Vec<[u32; 2]>) -> Self {
        Self { level_count: class_counts.len() as f64, class_counts, anchor_level_count: 1 }
    }

    /// The `[controls, cases]` summed over all strata.
    pub fn class_totals(&self) -> [u32; 2] {
        sum_rows(self.class_counts.iter().copied())
    }

    /// The number of samples in all strata.
    pub fn sample_count(&self) -> u32 {
        self.class_totals().iter().sum()
    }

    pub(super) fn part_count(&self) -> usize {
        self.class_counts.len() * self.anchor_level_count
    }

    /// Expands one value per stratum to one value per part.
    pub(crate) fn repeat_per_part<T: Copy>(&self, stratum_values: &[T]) -> Vec<T> {
        stratum_values
            .iter()
            .flat_map(|&value| std::iter::repeat_n(value, self.anchor_level_count))
            .collect()
    }

    /// Returns the number of rows, including empty ones, of a model of `order` SNPs.
    pub(super) fn count_rows(&self, order: usize) -> f64 {
        self.level_count * (self.anchor_level_count * count_genotype_rows(order)) as f64
    }
}

/// Returns the number of genotype combinations of `order` SNPs, which is the rows in one part.
#[inline]
pub fn count_genotype_rows(order: usize) -> usize {
    3usize.pow(order as u32)
}

/// Returns the total `[controls, cases]` of `rows`.
#[inline(always)]
pub(crate) fn sum_rows(rows: impl IntoIterator<Item = [u32; 2]>) -> [u32; 2] {
    rows.into_iter().fold([0; 2], |sum, row| [sum[0] + row[0], sum[1] + row[1]])
}
