//! The best score among a model's proper subsets, by marginalising the model's table.

use crate::genotypes::{compute_range_mask, compute_word_range, get_code, iter_set_bits};
use crate::scan::MAX_ORDER;
use crate::scan::cpu::panel::Panel;
use crate::scores::{ModelScore, TableScorer, count_genotype_rows};

/// Marginalises SNPs out of a table. A subset regains the samples that are missing only at the
/// SNPs that it drops, so in a panel with missing calls each axis has a fourth code for them.
pub(crate) struct SubsetScorer<'a, M: TableScorer> {
    pub panel: &'a Panel,
    pub scorer: &'a M,
    single_snp_scores: &'a [Option<ModelScore>],
    /// The number of codes along each axis: 3 or 4.
    radix: usize,
    /// The offset in such a table of each row of a table with three codes per axis.
    row_offsets: Vec<usize>,
    /// One for each order.
    tables: Vec<Vec<M::Cell>>,
}

impl<'a, M: TableScorer> SubsetScorer<'a, M> {
    pub fn new(
        panel: &'a Panel,
        scorer: &'a M,
        single_snp_scores: &'a [Option<ModelScore>],
        order: usize,
    ) -> Self {
        let radix = if panel.has_missing { 4 } else { 3 };
        let part_count = panel.part_count();
        let mut row_offsets = vec![0; count_genotype_rows(order)];
        for row in 1..row_offsets.len() {
            row_offsets[row] = radix * row_offsets[row / 3] + row % 3;
        }
        let tables = (0..=order)
            .map(|k| vec![M::Cell::default(); part_count * radix.pow(k as u32)])
            .collect();
        Self { panel, scorer, single_snp_scores, radix, row_offsets, tables }
    }

    /// Returns the best score of a proper subset, the empty one included, or the first score above
    /// `early_exit_score`. `get_cell(part, row)` reads the table of `snps`, and
    /// `get_sample_cell(group, sample)` is one sample's contribution to a cell.
    pub fn find_best_score(
        &mut self,
        snps: &[usize],
        get_cell: impl Fn(usize, usize) -> M::Cell,
        get_sample_cell: impl Fn(usize, usize) -> M::Cell,
        early_exit_score: f64,
    ) -> f64 {
        let single_snp_scores = snps.iter().filter_map(|&snp| self.single_snp_scores[snp]);
        let best_score = single_snp_scores
            .fold(0.0, |best_score, model_score| model_score.score.max(best_score));
        let order = snps.len();
        if order == 2 || best_score > early_exit_score {
            return best_score;
        }
        let rows_per_part = self.radix.pow(order as u32);
        for (part, table) in self.tables[order].chunks_mut(rows_per_part).enumerate() {
            table.fill(M::Cell::default());
            for (row, &offset) in self.row_offsets.iter().enumerate() {
                table[offset] = get_cell(part, row);
            }
        }
        if snps.iter().any(|&snp| self.panel.snp_has_missing[snp]) {
            self.add_incomplete_samples(snps, get_sample_cell);
        }
        self.search_subsets(order, order, best_score, early_exit_score)
    }

    fn add_incomplete_samples(
        &mut self,
        snps: &[usize],
        get_sample_cell: impl Fn(usize, usize) -> M::Cell,
    ) {
        let mut planes = [[&[][..]; 2]; MAX_ORDER];
        for (planes, &snp) in planes.iter_mut().zip(snps) {
            *planes = self.panel.genotypes.planes(snp);
        }
        let (planes, table) = (&planes[..snps.len()], &mut self.tables[snps.len()]);
        for (group, samples) in self.panel.groups.iter().enumerate() {
            for word in compute_word_range(samples) {
                let missing_mask = self.panel.genotypes.compute_missing_mask(snps, word);
                for bit in iter_set_bits(missing_mask & compute_range_mask(samples, word)) {
                    let sample = 64 * word + bit;
                    let offset = planes
                        .iter()
                        .fold(group / 2, |offset, &snp| 4 * offset + get_code(snp, sample));
                    table[offset] = M::add(table[offset], get_sample_cell(group, sample));
                }
            }
        }
    }

    /// Recursively drops each of the last `axis_count` SNPs. Each subset is visited once, because
    /// the next SNP to be dropped always comes later.
    fn search_subsets(
        &mut self,
        order: usize,
        axis_count: usize,
        mut best_score: f64,
        early_exit_score: f64,
    ) -> f64 {
        for axis in 0..axis_count {
            let (lower_tables, higher_tables) = self.tables.split_at_mut(order);
            let (table, stride) = (&mut lower_tables[order - 1], self.radix.pow(axis as u32));
            let marginalise =
                if self.radix == 3 { marginalise::<M, 3> } else { marginalise::<M, 4> };
            marginalise(&higher_tables[0], stride, table);
            let rows_per_part = self.radix.pow(order as u32 - 1);
            let model_score = self
                .scorer
                .score(order - 1, |part, row| table[part * rows_per_part + self.row_offsets[row]]);
            best_score =
                model_score.map_or(best_score, |model_score| model_score.score.max(best_score));
            if best_score <= early_exit_score && order > 3 {
                best_score = self.search_subsets(order - 1, axis, best_score, early_exit_score);
            }
            if best_score > early_exit_score {
                break;
            }
        }
        best_score
    }
}

/// Sums over the axis whose genotype changes every `stride` rows.
fn marginalise<M: TableScorer, const RADIX: usize>(
    source: &[M::Cell],
    stride: usize,
    target: &mut [M::Cell],
) {
    let mut rows = target.iter_mut();
    for source in source.chunks_exact(RADIX * stride) {
        for (i, target) in (0..stride).zip(&mut rows) {
            *target =
                (1..RADIX).map(|genotype| source[genotype * stride + i]).fold(source[i], M::add);
        }
    }
}
