//! The search for the LD partners of a model's SNPs.

use itertools::Itertools;
use rayon::prelude::*;

use crate::Genotypes;
use crate::simd::{Backend, Simd, SimdJob};

const MIN_SNPS_PER_TASK: usize = 256;

/// The data and the threshold that define LD partners.
#[derive(Clone, Copy)]
pub(super) struct PartnerSearch<'a> {
    pub genotypes: &'a Genotypes,
    pub sample_mask: &'a [u64],
    pub eligible_snps: &'a [usize],
    pub min_r2: f64,
}

impl PartnerSearch<'_> {
    /// Returns the eligible SNPs outside `model` that are in LD with any SNP of `model`.
    pub fn find_partners(self, model: &[usize]) -> Vec<usize> {
        Backend::default().run(PartnerJob { search: self, model })
    }
}

struct PartnerJob<'a> {
    search: PartnerSearch<'a>,
    model: &'a [usize],
}

impl SimdJob for PartnerJob<'_> {
    type Output = Vec<usize>;

    fn run<S: Simd>(self, simd: S) -> Vec<usize> {
        let PartnerSearch { genotypes, sample_mask, eligible_snps, min_r2 } = self.search;
        let model = self.model;
        let compute_correlation = |pair| {
            simd.run(
                #[inline(always)]
                || genotypes.compute_correlation(pair, sample_mask),
            )
        };
        let call_counts = model.iter().map(|&snp| compute_correlation([snp; 2]).1).collect_vec();
        let is_partner = |&snp: &usize| {
            model.iter().zip(&call_counts).any(|(&model_snp, &call_count)| {
                let (r, shared_call_count) = compute_correlation([snp, model_snp]);
                // An r² from few shared calls is unreliable, so half of the calls must be shared.
                r * r >= min_r2 && 2 * shared_call_count >= call_count && !model.contains(&snp)
            })
        };
        eligible_snps
            .par_iter()
            .with_min_len(MIN_SNPS_PER_TASK)
            .copied()
            .filter(is_partner)
            .collect()
    }
}
