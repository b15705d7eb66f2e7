//! The genotypes of a scan, rearranged for counting.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use crate::error::ScanError;
use crate::genotypes::{
    SampleSet, compute_code_mask, compute_range_mask, compute_word_range, gather_samples,
};
use crate::scan::phenotype::sorted_trait::SortedTrait;
use crate::scan::plan::PanelShape;
use crate::scan::{Cohort, Model};
use crate::simd::{Backend, Simd, SimdJob};
use crate::{Genotypes, JobMonitor, Result};

/// A parallel task with fewer SNPs costs more to schedule than it saves.
pub(crate) const MIN_SNPS_PER_TASK: usize = 32;

/// For each group, the number of samples with genotype 0, 1, 2 and a missing call at one SNP.
pub(crate) type CodeCounts = [[u32; 4]];

/// The SNPs of a scan, rearranged for counting: samples are sorted by group, and each SNP is
/// recoded so that its major (most frequent) genotype is 0. No criterion depends on the coding.
pub(crate) struct Panel {
    /// For each SNP, its index in the caller's genotypes.
    pub snps: Vec<usize>,
    pub genotypes: Genotypes,
    /// The samples of each group.
    pub groups: Vec<Range<usize>>,
    pub snp_has_missing: Vec<bool>,
    /// For each SNP and genotype code, the allele count less its mean over the called samples.
    pub centred_counts: Vec<[f64; 3]>,
    /// Whether a table can hold fewer samples than the strata do.
    pub has_missing: bool,
    pub sorted_trait: Option<SortedTrait>,
}

impl Panel {
    /// Also returns the result of `summarise` for each SNP. Runs on the current thread pool.
    pub fn new<T: Send>(
        genotypes: &Genotypes,
        snps: Vec<usize>,
        cohort: &Cohort,
        summarise: impl Fn(&CodeCounts) -> T + Sync,
        backend: Backend,
        monitor: &JobMonitor,
    ) -> Result<(Self, Vec<T>)> {
        backend.run(BuildPanelJob { genotypes, snps, cohort, summarise, backend, monitor })
    }

    pub fn shape(&self) -> PanelShape {
        PanelShape {
            snp_count: self.snps.len(),
            sample_count: self.genotypes.sample_count(),
            part_count: self.part_count(),
            has_missing: self.has_missing,
            is_quantitative: self.sorted_trait.is_some(),
        }
    }

    pub fn part_count(&self) -> usize {
        self.groups.len() / 2
    }

    /// Converts panel indices to a model in the caller's indices.
    pub fn build_model(&self, snps: impl IntoIterator<Item = usize>) -> Model {
        Model::new(snps.into_iter().map(|snp| self.snps[snp]))
    }

    #[inline(always)]
    pub fn count_snp_codes(&self, snp: usize, counts: &mut CodeCounts) {
        let [ones, twos] = self.genotypes.planes(snp);
        count_codes(ones, twos, &self.groups, counts);
    }
}

/// Returns a function from a part and a genotype code to `[controls, cases]`.
#[inline(always)]
pub(crate) fn make_cell_accessor(counts: &CodeCounts) -> impl Fn(usize, usize) -> [u32; 2] {
    |part, code| [counts[2 * part][code], counts[2 * part + 1][code]]
}

struct BuildPanelJob<'a, F> {
    genotypes: &'a Genotypes,
    snps: Vec<usize>,
    cohort: &'a Cohort,
    summarise: F,
    backend: Backend,
    monitor: &'a JobMonitor,
}

impl<T: Send, F: Fn(&CodeCounts) -> T + Sync> SimdJob for BuildPanelJob<'_, F> {
    type Output = Result<(Panel, Vec<T>)>;

    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let (keys, sample_sets): (Vec<_>, Vec<_>) = group_samples(self.cohort).into_iter().unzip();
        let mut group_sizes = vec![0; 2 * self.cohort.part_count()];
        for (&(group, _), sample_set) in keys.iter().zip(&sample_sets) {
            group_sizes[group] += sample_set.len();
        }
        let groups = iter_consecutive_ranges(group_sizes.iter().copied()).collect_vec();
        let sample_count = group_sizes.iter().sum();
        if sample_count == 0 {
            return Err(ScanError::NoAnchorValues.into());
        }

        let mut genotypes = Genotypes::zeros(sample_count, self.snps.len())?;
        let word_count = genotypes.word_count();
        let snp_planes = genotypes.planes_mut().par_chunks_mut(2 * word_count).zip(&self.snps);
        let summaries = snp_planes.with_min_len(MIN_SNPS_PER_TASK).map_init(
            || vec![[0; 4]; groups.len()],
            |counts, (planes, &snp)| {
                self.monitor.check_cancelled()?;
                let (ones, twos) = planes.split_at_mut(word_count);
                let centred_counts = simd.run(
                    #[inline(always)]
                    || {
                        gather_samples(
                            simd,
                            self.genotypes.planes(snp),
                            &sample_sets,
                            [ones, twos],
                        );
                        count_codes(ones, twos, &groups, counts);
                        recode_major_genotype(ones, twos, counts, sample_count)
                    },
                );
                let has_missing = counts.iter().any(|group| group[3] > 0);
                Ok(((self.summarise)(counts), (has_missing, centred_counts)))
            },
        );
        let (summaries, (snp_has_missing, centred_counts)): (Vec<_>, (Vec<_>, Vec<_>)) =
            summaries.collect::<Result<_>>()?;
        let has_missing = snp_has_missing.contains(&true)
            || sample_count < self.cohort.strata().sample_count() as usize;
        let coarse_levels = keys
            .iter()
            .map(|key| key.1)
            .zip(iter_consecutive_ranges(sample_sets.iter().map(SampleSet::len)));
        let sorted_trait = SortedTrait::new(
            self.cohort,
            &sample_sets,
            coarse_levels.collect(),
            &groups,
            self.backend,
        );
        Ok((
            Panel {
                snps: self.snps,
                genotypes,
                groups,
                snp_has_missing,
                centred_counts,
                has_missing,
                sorted_trait,
            },
            summaries,
        ))
    }
}

/// Returns the index in the cohort of each sample of its panel.
pub(crate) fn list_panel_samples(cohort: &Cohort) -> Vec<usize> {
    group_samples(cohort).values().flat_map(SampleSet::iter).collect()
}

/// Returns the samples of each group and coarse level.
fn group_samples(cohort: &Cohort) -> BTreeMap<(usize, i32), SampleSet> {
    let mut sample_sets = BTreeMap::<_, SampleSet>::new();
    for (sample, group) in cohort.groups().iter().enumerate() {
        if let Some(group) = group {
            let level =
                cohort.quantitative_trait().map_or(0, |phenotype| phenotype.get_digits(sample).0);
            sample_sets.entry((usize::from(*group), level)).or_default().push(sample);
        }
    }
    sample_sets
}

/// Yields adjacent ranges of the lengths `sizes`, from 0.
fn iter_consecutive_ranges(
    sizes: impl Iterator<Item = usize>,
) -> impl Iterator<Item = Range<usize>> {
    sizes.scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end))
}

#[inline(always)]
fn count_codes(ones: &[u64], twos: &[u64], groups: &[Range<usize>], counts: &mut [[u32; 4]]) {
    for (group, counts) in groups.iter().zip(counts) {
        let [mut one_count, mut two_count, mut missing_count] = [0; 3];
        for word in compute_word_range(group) {
            let bits = compute_range_mask(group, word);
            one_count += (ones[word] & bits).count_ones();
            two_count += (twos[word] & bits).count_ones();
            missing_count += (ones[word] & twos[word] & bits).count_ones();
        }
        *counts = [
            group.len() as u32 + missing_count - one_count - two_count,
            one_count - missing_count,
            two_count - missing_count,
            missing_count,
        ];
    }
}

/// Swaps the code of the major genotype with 0, and returns each new code's centred allele count.
#[inline(always)]
fn recode_major_genotype(
    ones: &mut [u64],
    twos: &mut [u64],
    counts: &[[u32; 4]],
    sample_count: usize,
) -> [f64; 3] {
    let count_code = |code: &usize| counts.iter().map(|group| group[*code]).sum::<u32>();
    let major_code = [2, 1, 0].into_iter().max_by_key(count_code).unwrap_or(0);
    let totals = [0, 1, 2].map(|code| f64::from(count_code(&code)));
    let mean = (totals[1] + 2.0 * totals[2]) / totals.iter().sum::<f64>().max(1.0);
    let mut centred_counts = [0.0, 1.0, 2.0].map(|count| count - mean);
    centred_counts.swap(0, major_code);
    let (plane, other_plane) = match major_code {
        1 => (ones, twos),
        2 => (twos, ones),
        _ => return centred_counts,
    };
    for (word, &other_word) in plane.iter_mut().zip(&*other_plane) {
        *word = compute_code_mask(0, *word, other_word) | compute_code_mask(3, *word, other_word);
    }
    let last_word = plane.len() - 1;
    plane[last_word] &= compute_range_mask(&(0..sample_count), last_word);
    centred_counts
}
