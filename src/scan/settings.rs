//! The settings of a search, and their validation.

use itertools::Itertools;

use super::cost::{check_run_time, estimate_model_seconds};
use super::plan::SnpRanges;
use super::ranking::top_lists::{Hit, ListLimits, MAX_HITS, count_lists};
use super::{Cohort, InteractionSettings, MAX_ORDER};
use crate::error::{ScanError, Workload};
use crate::simd::Backend;
use crate::{Genotypes, Result};

/// The top lists that a scan fills.
#[derive(Clone, Debug)]
pub enum Rankings {
    /// By score only.
    Score,
    /// By score and by gain.
    ScoreAndGain,
    /// By score and by interaction score.
    ScoreAndInteraction(InteractionSettings),
    /// By interaction score only. The cohort's criterion is not used.
    Interaction(InteractionSettings),
}

/// The models to search, the results to keep and the resources to use.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Indices into the genotypes. Their order and duplicates are ignored.
    pub snps: Vec<usize>,
    /// If set, only pairs of one of `snps` and one of these are searched.
    pub partners: Option<Vec<usize>>,
    /// The model orders to search, each from 1 to [`MAX_ORDER`].
    pub orders: Vec<usize>,
    /// The size and threshold of each top list.
    pub list_limits: ListLimits,
    /// The number of threads; by default, one for each core that the process may use.
    pub thread_count: Option<usize>,
    /// The SIMD instruction set. It does not affect the results.
    pub backend: Backend,
}

impl Settings {
    /// Uses the defaults, which keep the best 100 models of each order.
    pub fn new(
        snps: impl IntoIterator<Item = usize>,
        orders: impl IntoIterator<Item = usize>,
    ) -> Self {
        Self {
            snps: snps.into_iter().collect(),
            partners: None,
            orders: orders.into_iter().collect(),
            list_limits: ListLimits { top: Some(100), threshold: None },
            thread_count: None,
            backend: Backend::default(),
        }
    }

    /// Fails if a scan with these settings is invalid or exceeds a size limit.
    pub fn validate(&self, genotypes: &Genotypes, cohort: &Cohort) -> Result<()> {
        self.clone().validate_and_list_snps(genotypes, cohort).map(drop)
    }

    fn validate_and_list_snps(
        &mut self,
        genotypes: &Genotypes,
        cohort: &Cohort,
    ) -> Result<(Vec<usize>, SnpRanges)> {
        self.orders.sort_unstable();
        self.orders.dedup();
        let (snps, snp_ranges) = self.validate_inputs(genotypes, cohort)?;
        self.check_size(&snp_ranges, cohort)?;
        Ok((snps, snp_ranges))
    }

    /// Sorts `orders`, validates the settings and the size, and returns the SNPs in panel order.
    pub(super) fn validate_and_order_snps(
        &mut self,
        genotypes: &Genotypes,
        cohort: &Cohort,
    ) -> Result<(Vec<usize>, SnpRanges)> {
        let (mut snps, snp_ranges) = self.validate_and_list_snps(genotypes, cohort)?;
        // A pair's later SNP is the prefix, and a rarer prefix selects fewer samples to count. At
        // higher orders sorting is a net loss: sparse tables score best, and would raise the
        // cutoffs last.
        if self.partners.is_none() && self.max_order() == 2 {
            snps.sort_by_cached_key(|&snp| genotypes.estimate_major_genotype_count(snp));
        }
        Ok((snps, snp_ranges))
    }

    /// Validates everything except the size of an exhaustive search.
    pub(super) fn validate_inputs(
        &self,
        genotypes: &Genotypes,
        cohort: &Cohort,
    ) -> Result<(Vec<usize>, SnpRanges)> {
        let (snps, snp_ranges) = self.order_snps();
        cohort.check_sample_count(genotypes)?;
        genotypes.check_snp_indices(&snps)?;
        self.validate_values(&snp_ranges)?;
        Ok((snps, snp_ranges))
    }

    pub(super) fn max_order(&self) -> usize {
        self.orders.iter().copied().max().unwrap_or(0)
    }

    /// Returns the SNPs in panel order. With `partners`, the SNPs in both lists go in the middle,
    /// so that a lane from one list and a later prefix from the other form each pair once.
    fn order_snps(&self) -> (Vec<usize>, SnpRanges) {
        let sort_unique =
            |snps: &[usize]| snps.iter().copied().sorted_unstable().dedup().collect_vec();
        let snps = sort_unique(&self.snps);
        let Some(partners) = self.partners.as_deref().map(sort_unique) else {
            let snp_ranges = SnpRanges::from_snp_count(snps.len());
            return (snps, snp_ranges);
        };
        // The longer list fills the lanes.
        let (lane_snps, prefix_snps) =
            if snps.len() < partners.len() { (partners, snps) } else { (snps, partners) };
        let (shared_snps, mut panel_snps): (Vec<_>, Vec<_>) =
            lane_snps.iter().partition(|snp| prefix_snps.binary_search(snp).is_ok());
        let prefix_start = panel_snps.len();
        panel_snps.extend(shared_snps);
        panel_snps.extend(prefix_snps.iter().filter(|snp| lane_snps.binary_search(snp).is_err()));
        let snp_ranges =
            SnpRanges { lane_end: lane_snps.len(), prefixes: prefix_start..panel_snps.len() };
        (panel_snps, snp_ranges)
    }

    /// The length above which a top list fails.
    pub(super) fn max_list_len(&self) -> usize {
        self.list_limits.compute_max_len(self.orders.iter().copied())
    }

    /// Returns an upper bound on the total length of all top lists.
    fn count_max_hits(&self, snp_ranges: &SnpRanges) -> f64 {
        let max_len = self.list_limits.top.unwrap_or(usize::MAX).min(self.max_list_len()) as f64;
        let count_hits = |&order: &usize| {
            snp_ranges.count_models(order).min(max_len) * count_lists(order) as f64
        };
        self.orders.iter().map(count_hits).sum()
    }

    /// Estimates the memory of the top lists and of the caller's result tables.
    pub(super) fn estimate_list_bytes(&self, snp_ranges: &SnpRanges) -> usize {
        5 * size_of::<Hit>() * self.count_max_hits(snp_ranges) as usize
    }

    fn validate_values(&self, snp_ranges: &SnpRanges) -> std::result::Result<(), ScanError> {
        if self.orders.is_empty() {
            return Err(ScanError::NoOrders);
        }
        if self.partners.is_some() && self.orders != [2] {
            return Err(ScanError::PartnersRequirePairs);
        }
        for &order in &self.orders {
            if !(1..=MAX_ORDER).contains(&order) {
                return Err(ScanError::InvalidOrder { order, max_order: MAX_ORDER });
            }
            if snp_ranges.count_models(order) < 1.0 {
                return Err(match self.partners {
                    Some(_) => ScanError::NoPairsBetweenLists,
                    None => ScanError::TooFewSnps { snp_count: snp_ranges.lane_end, order },
                });
            }
        }
        if self.list_limits.top == Some(0) {
            return Err(ScanError::ZeroTop);
        }
        if self.list_limits.threshold.is_some_and(f64::is_nan) {
            return Err(ScanError::NanThreshold);
        }
        Ok(())
    }

    /// Estimates the time of an exhaustive search on one core.
    pub(super) fn estimate_seconds(&self, snp_ranges: &SnpRanges, cohort: &Cohort) -> f64 {
        let estimate_order_seconds = |&order: &usize| {
            snp_ranges.count_models(order)
                * estimate_model_seconds(order, cohort.part_count(), cohort)
        };
        self.orders.iter().map(estimate_order_seconds).sum()
    }

    fn check_size(&self, snp_ranges: &SnpRanges, cohort: &Cohort) -> Result<()> {
        // The error names the order with the most models.
        let model_counts = self.orders.iter().map(|&order| (order, snp_ranges.count_models(order)));
        let (order, model_count) =
            model_counts.max_by(|a, b| a.1.total_cmp(&b.1)).expect("`orders` is not empty");
        let workload = Workload::Scan { order, snp_count: snp_ranges.prefixes.end, model_count };
        check_run_time(self.estimate_seconds(snp_ranges, cohort), workload)?;
        let hit_count = self.count_max_hits(snp_ranges);
        if hit_count > MAX_HITS as f64 {
            return Err(ScanError::TopTooLarge { hit_count, max_count: MAX_HITS }.into());
        }
        Ok(())
    }
}
