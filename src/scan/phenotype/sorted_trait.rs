//! A quantitative trait in panel order: exact tables for scoring, and digits for counting.

use std::ops::Range;

use crate::Genotypes;
use crate::genotypes::{
    SampleSet, compute_code_mask, compute_range_mask, compute_word_range, iter_set_bits,
};
use crate::scan::Cohort;
use crate::scores::{Moments, QuantitativeScorer, TableScorer, count_genotype_rows};
use crate::simd::{AlignedVec, Backend, Doubles, Simd, SimdJob};

/// The trait of a panel's samples, which are sorted by stratum and then by coarse level.
pub(crate) struct SortedTrait {
    /// The value and sample range of each coarse level in each stratum.
    pub coarse_levels: Vec<(i32, Range<usize>)>,
    /// For each fine digit from 1, a bit mask of its samples.
    pub fine_masks: Vec<Vec<u64>>,
    /// By sample, padded to a multiple of 64.
    sums: AlignedVec,
    squares: Vec<f64>,
    strata: Vec<(Range<usize>, Moments)>,
    backend: Backend,
}

impl SortedTrait {
    /// Returns `None` for a case-control cohort.
    pub fn new(
        cohort: &Cohort,
        sample_sets: &[SampleSet],
        coarse_levels: Vec<(i32, Range<usize>)>,
        groups: &[Range<usize>],
        backend: Backend,
    ) -> Option<Self> {
        let (phenotype, scorer) =
            (cohort.quantitative_trait()?, cohort.build_quantitative_scorer());
        let word_count = groups.last()?.end.div_ceil(64);
        let mut fine_masks = vec![vec![0; word_count]; phenotype.radix as usize];
        let (mut sums, mut squares) = (AlignedVec::from_value(64 * word_count, 0.0), Vec::new());
        for (sorted_index, sample) in sample_sets.iter().flat_map(SampleSet::iter).enumerate() {
            fine_masks[phenotype.get_digits(sample).1][sorted_index / 64] |=
                1 << (sorted_index % 64);
            let moments = scorer.compute_moments(phenotype.values[sample]);
            sums[sorted_index] = moments.sum;
            squares.push(moments.sum_of_squares);
        }
        let sum_stratum = |samples: &Range<usize>| {
            let total = Moments {
                sample_count: samples.len() as f64,
                sum: sums[samples.clone()].iter().sum(),
                sum_of_squares: squares[samples.clone()].iter().sum(),
            };
            (samples.clone(), total)
        };
        let strata = groups.iter().step_by(2).map(sum_stratum).collect();
        Some(Self {
            coarse_levels,
            fine_masks: fine_masks.split_off(1),
            sums,
            squares,
            strata,
            backend,
        })
    }

    pub fn get_moments(&self, sample: usize) -> Moments {
        Moments { sample_count: 1.0, sum: self.sums[sample], sum_of_squares: self.squares[sample] }
    }

    /// Writes the exact table of `snps`, and returns the moments of the samples with a missing
    /// call. A stratum's sum of squares is stored entirely in its first row.
    pub fn fill_table(
        &self,
        genotypes: &Genotypes,
        snps: &[usize],
        table: &mut Vec<Moments>,
    ) -> Moments {
        let rows_per_part = count_genotype_rows(snps.len());
        let mut missing_total = Moments::default();
        table.clear();
        table.resize(self.strata.len() * rows_per_part, Moments::default());
        for (table, (samples, total)) in table.chunks_mut(rows_per_part).zip(&self.strata) {
            let (sums, samples) = (&self.sums, samples.clone());
            let missing_moments = self.sum_missing_moments(genotypes, snps, &samples);
            if snps.len() <= 2 {
                self.backend.run(MaskedSumsJob { genotypes, snps, sums, samples, table });
            } else {
                genotypes.for_each_row(snps, samples, |sample, row| {
                    if let Some(row) = row {
                        table[row].sample_count += 1.0;
                        table[row].sum += sums[sample];
                    }
                });
            }
            let other_moments =
                table[1..].iter().copied().fold(missing_moments, QuantitativeScorer::add);
            table[0] = total.subtract(other_moments);
            missing_total = QuantitativeScorer::add(missing_total, missing_moments);
        }
        missing_total
    }

    fn sum_missing_moments(
        &self,
        genotypes: &Genotypes,
        snps: &[usize],
        samples: &Range<usize>,
    ) -> Moments {
        let mut missing_moments = Moments::default();
        for word in compute_word_range(samples) {
            let bits =
                genotypes.compute_missing_mask(snps, word) & compute_range_mask(samples, word);
            missing_moments = iter_set_bits(bits)
                .map(|bit| self.get_moments(64 * word + bit))
                .fold(missing_moments, QuantitativeScorer::add);
        }
        missing_moments
    }
}

/// Fills every row but the first of a table of one or two SNPs.
struct MaskedSumsJob<'a> {
    genotypes: &'a Genotypes,
    snps: &'a [usize],
    sums: &'a AlignedVec,
    samples: Range<usize>,
    table: &'a mut [Moments],
}

impl SimdJob for MaskedSumsJob<'_> {
    type Output = ();

    fn run<S: Simd>(self, simd: S) {
        match self.snps.len() {
            1 => self.fill_rows::<_, 2>(simd.doubles()),
            _ => self.fill_rows::<_, 8>(simd.doubles()),
        }
    }
}

impl MaskedSumsJob<'_> {
    fn fill_rows<D: Doubles, const ROWS: usize>(self, d: D) {
        let Self { genotypes, snps, sums, samples, table } = self;
        let [first_planes, last_planes] =
            [snps[0], snps[snps.len() - 1]].map(|snp| genotypes.planes(snp));
        d.run(
            #[inline(always)]
            || {
                let (mut totals, mut counts) = ([d.splat(0.0); ROWS], [0; ROWS]);
                for word in compute_word_range(&samples) {
                    let mut masks = [compute_range_mask(&samples, word); ROWS];
                    for row in 0..ROWS {
                        masks[row] &= compute_code_mask(
                            (row + 1) % 3,
                            last_planes[0][word],
                            last_planes[1][word],
                        );
                        if ROWS > 2 {
                            masks[row] &= compute_code_mask(
                                (row + 1) / 3,
                                first_planes[0][word],
                                first_planes[1][word],
                            );
                        }
                        counts[row] += masks[row].count_ones();
                    }
                    // Masks load from memory faster than they shift out of registers.
                    let bytes: &[[u8; 8]] = bytemuck::cast_slice(std::hint::black_box(&masks));
                    let vectors = &sums.vectors::<D>(64 * word + 64)[64 * word / D::LANES..];
                    for (index, &values) in vectors[..64 / D::LANES].iter().enumerate() {
                        let bit = index * D::LANES;
                        for row in 0..ROWS {
                            totals[row] = d.add_masked(
                                (bytes[row][bit / 8] >> (bit % 8)).into(),
                                totals[row],
                                values,
                            );
                        }
                    }
                }
                for row in 0..ROWS {
                    table[row + 1] = Moments {
                        sample_count: counts[row].into(),
                        sum: d.reduce_sum(totals[row]),
                        sum_of_squares: 0.0,
                    };
                }
            },
        )
    }
}
