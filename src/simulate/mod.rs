//! Simulates case-control cohorts from a penetrance table.
//!
//! ```
//! use credloci::simulate::{Design, Penetrance, simulate};
//!
//! let model = Penetrance::generate_pure(&[0.2, 0.4], 0.1, Some(0.3), 1)?;
//! let design = Design {
//!     case_count: 200,
//!     control_count: 300,
//!     snp_count: 20,
//!     noise_maf: [0.05, 0.5],
//!     missing_rate: 0.0,
//!     causal_snps: None,
//! };
//! let cohort = simulate(&model, &design, 1, &Default::default())?;
//! assert_eq!(cohort.genotypes.sample_count(), 500);
//! assert_eq!(cohort.causal_snps.len(), 2);
//! # Ok::<(), credloci::Error>(())
//! ```

mod penetrance;
mod pure;

use itertools::Itertools;
pub use penetrance::Penetrance;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::error::AnalysisError;
use crate::genotypes::compute_range_mask;
use crate::runtime::random::{SeededRng, draw_bernoulli_bits};
use crate::scan::MAX_SAMPLES;
use crate::scores::count_genotype_rows;
use crate::{Genotypes, JobMonitor, Result};

const MAX_SNPS: usize = 10_000_000;
/// 5 GB, at two bits per call.
const MAX_CALLS: usize = 20_000_000_000;

/// The size of a simulated cohort, and the distribution of its non-causal SNPs.
#[derive(Clone, Debug)]
pub struct Design {
    /// The number of cases.
    pub case_count: usize,
    /// The number of controls.
    pub control_count: usize,
    /// The number of SNPs, causal and non-causal.
    pub snp_count: usize,
    /// The range from which each non-causal SNP's allele frequency is drawn uniformly.
    pub noise_maf: [f64; 2],
    /// The probability that a call is missing.
    pub missing_rate: f64,
    /// The indices of the causal SNPs. By default they are random, so that breaking ties by index
    /// does not favour them.
    pub causal_snps: Option<Vec<usize>>,
}

/// A simulated case-control data set.
pub struct SimulatedCohort {
    /// The calls of the causal and non-causal SNPs.
    pub genotypes: Genotypes,
    /// Each sample's class.
    pub is_case: Vec<bool>,
    /// The SNP index for each axis of the penetrance table.
    pub causal_snps: Vec<usize>,
}

/// Draws cases and controls, in random order, from a population in which all SNPs are independent
/// and in Hardy-Weinberg equilibrium.
pub fn simulate(
    model: &Penetrance,
    design: &Design,
    seed: u64,
    monitor: &JobMonitor,
) -> Result<SimulatedCohort> {
    design.validate(model.order())?;
    let mut rng = SeededRng::seed_from_u64(seed);
    let sample_count = design.case_count + design.control_count;
    let mut is_case = (0..sample_count).map(|index| index < design.case_count).collect_vec();
    is_case.shuffle(&mut rng);
    let causal_snps = design.causal_snps.clone().unwrap_or_else(|| {
        let draws =
            std::iter::repeat_with(|| rng.random_range(0..design.snp_count as u32) as usize);
        draws.unique().take(model.order()).sorted().collect()
    });
    let row_indices = model.draw_rows(&is_case, &mut rng);

    let mut genotypes = Genotypes::zeros(sample_count, design.snp_count)?;
    for snp in 0..design.snp_count {
        monitor.check_cancelled()?;
        let [ones, twos] = genotypes.snp_planes_mut(snp);
        if let Some(later_axis_count) = causal_snps.iter().rev().position(|&other| other == snp) {
            let stride = count_genotype_rows(later_axis_count);
            for (sample_index, row_index) in row_indices.iter().enumerate() {
                let call = (row_index / stride % 3) as u64;
                ones[sample_index / 64] |= (call & 1) << (sample_index % 64);
                twos[sample_index / 64] |= (call >> 1) << (sample_index % 64);
            }
        } else {
            let [min_maf, max_maf] = design.noise_maf;
            let frequency = min_maf + (max_maf - min_maf) * rng.random::<f64>();
            for (one_word, two_word) in ones.iter_mut().zip(&mut *twos) {
                let first_alleles = draw_bernoulli_bits(&mut rng, frequency);
                let second_alleles = draw_bernoulli_bits(&mut rng, frequency);
                *one_word = first_alleles ^ second_alleles;
                *two_word = first_alleles & second_alleles;
            }
        }
        // A missing call has both bits set, and the padding after the last sample has neither.
        for (word_index, (one_word, two_word)) in ones.iter_mut().zip(twos).enumerate() {
            let missing_mask = draw_bernoulli_bits(&mut rng, design.missing_rate);
            let sample_mask = compute_range_mask(&(0..sample_count), word_index);
            *one_word = (*one_word | missing_mask) & sample_mask;
            *two_word = (*two_word | missing_mask) & sample_mask;
        }
    }
    Ok(SimulatedCohort { genotypes, is_case, causal_snps })
}

impl Design {
    /// Checks the design for a causal model of `order` SNPs.
    pub(crate) fn validate(&self, order: usize) -> Result<()> {
        let case_count = self.case_count;
        let control_count = self.control_count;
        if case_count == 0 || control_count == 0 {
            return Err(AnalysisError::EmptyClass { case_count, control_count }.into());
        }
        let sample_count = case_count.saturating_add(control_count);
        let snp_count = self.snp_count;
        if sample_count > MAX_SAMPLES
            || snp_count > MAX_SNPS
            || sample_count * snp_count > MAX_CALLS
        {
            return Err(AnalysisError::CohortTooLarge {
                sample_count,
                snp_count,
                max_samples: MAX_SAMPLES,
                max_snps: MAX_SNPS,
                max_calls: MAX_CALLS,
            }
            .into());
        }
        if snp_count < order {
            return Err(AnalysisError::TooFewSnps { order, snp_count }.into());
        }
        let [min_maf, max_maf] = self.noise_maf;
        if !(0.0 <= min_maf && min_maf <= max_maf && max_maf <= 0.5) {
            return Err(AnalysisError::InvalidNoiseMaf { min_maf, max_maf }.into());
        }
        if !(0.0..1.0).contains(&self.missing_rate) {
            return Err(
                AnalysisError::InvalidMissingRate { missing_rate: self.missing_rate }.into()
            );
        }
        if let Some(indices) = &self.causal_snps {
            let is_valid = indices.len() == order
                && indices.iter().all_unique()
                && indices.iter().all(|&index| index < snp_count);
            if !is_valid {
                return Err(AnalysisError::InvalidCausalIndices { order, snp_count }.into());
            }
        }
        Ok(())
    }
}
