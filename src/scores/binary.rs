//! Exact scores for a binary trait.

use bytemuck::cast;
use rayon::prelude::*;

use super::{Criterion, ModelScore, Strata, TableScorer, count_genotype_rows};

/// The largest count in a lookup table. For larger counts, computing the term is cheap relative to
/// counting the samples.
const MAX_LOOKUP_COUNT: u32 = 1 << 15;
/// The same limit summed over strata, which keeps the lookup tables within about 10 MB.
const MAX_TOTAL_LOOKUP_COUNT: u32 = 1 << 16;

/// Scores tables of controls and cases under one criterion.
pub struct BinaryScorer {
    criterion: Criterion,
    strata: Strata,
    /// Indexed by order, from 0, and then by stratum.
    terms: Vec<Vec<RowTerms>>,
    /// Indexed by stratum.
    empty_model_terms: Vec<RowTerms>,
}

impl BinaryScorer {
    /// Creates a scorer for models of up to `max_order` SNPs.
    pub fn new(criterion: Criterion, strata: &Strata, max_order: usize) -> Self {
        let build_terms = |row_count| {
            (0..strata.class_counts.len())
                .map(|stratum| {
                    let prior_counts = criterion.compute_prior_counts(strata, stratum, row_count);
                    RowTerms::new(prior_counts, strata.class_counts[stratum])
                })
                .collect()
        };
        Self {
            criterion,
            strata: strata.clone(),
            terms: (0..=max_order).map(|order| build_terms(strata.count_rows(order))).collect(),
            empty_model_terms: build_terms(strata.level_count),
        }
    }

    /// Precomputes the terms on the current thread pool. It changes no score.
    pub(crate) fn build_lookup_tables(&mut self) {
        if !self.criterion.is_logarithmic() {
            return;
        }
        let stratum_count = self.strata.class_counts.len() as u32;
        let max_count = MAX_LOOKUP_COUNT.min(MAX_TOTAL_LOOKUP_COUNT / stratum_count);
        self.terms[1..]
            .par_iter_mut()
            .flatten()
            .chain(&mut self.empty_model_terms)
            .flat_map(|RowTerms { classes: [controls, cases], total }| [controls, cases, total])
            .for_each(|term| term.build_lookup_table(max_count));
    }
}

impl TableScorer for BinaryScorer {
    type Cell = [u32; 2];

    /// Adds both classes in one `u64`: a count never carries out of its 32 bits.
    #[inline(always)]
    fn add(a: [u32; 2], b: [u32; 2]) -> [u32; 2] {
        cast(cast::<_, u64>(a) + cast::<_, u64>(b))
    }

    /// Returns `None` if the table has no cases or no controls.
    #[inline]
    fn score(
        &self,
        order: usize,
        get_cell: impl Fn(usize, usize) -> [u32; 2],
    ) -> Option<ModelScore> {
        let is_logarithmic = self.criterion.is_logarithmic();
        let rows_per_part = count_genotype_rows(order);
        let parts_per_stratum = self.strata.anchor_level_count;
        let mut fit = 0.0;
        let mut class_totals = [0; 2];
        for (stratum, (terms, empty_model_terms)) in
            self.terms[order].iter().zip(&self.empty_model_terms).enumerate()
        {
            let mut term_sum = 0;
            let mut class_counts = [0; 2];
            for part in stratum * parts_per_stratum..(stratum + 1) * parts_per_stratum {
                for row in 0..rows_per_part {
                    let counts = get_cell(part, row);
                    class_counts = [class_counts[0] + counts[0], class_counts[1] + counts[1]];
                    if is_logarithmic {
                        term_sum += terms.compute_fit(counts);
                    }
                }
            }
            if is_logarithmic {
                let empty_model_fit = empty_model_terms.compute_fit(class_counts);
                fit += (term_sum - empty_model_fit) as f64 / terms.total.scale;
            }
            class_totals = [class_totals[0] + class_counts[0], class_totals[1] + class_counts[1]];
        }
        if class_totals.contains(&0) {
            return None;
        }
        let sample_count = class_totals[0] + class_totals[1];
        let score = if is_logarithmic {
            fit - self.criterion.compute_penalty(&self.strata, order, sample_count.into())
        } else {
            // Balanced accuracy, in integers over a common denominator.
            let [controls, cases] = class_totals.map(u64::from);
            let mut numerator = 0;
            for part in 0..self.strata.class_counts.len() * parts_per_stratum {
                for row in 0..rows_per_part {
                    let counts = get_cell(part, row).map(u64::from);
                    numerator += (counts[0] * cases).max(counts[1] * controls);
                }
            }
            numerator as f64 / (2 * controls * cases) as f64
        };
        Some(ModelScore { score, sample_count })
    }
}

/// Returns the largest fixed-point scale that cannot overflow, given that no sample adds more than
/// 64 to a term or a sum.
///
/// A stratum's terms are summed in fixed point so that a score does not depend on the order of its
/// rows: models with the same table tie exactly, and can be ranked by input order.
fn compute_fixed_point_scale(sample_count: u32) -> f64 {
    (1u64 << (56 - (u64::from(sample_count) + 1).next_power_of_two().ilog2())) as f64
}

/// The terms of a row's log (marginal) likelihood in one stratum: one for each class, minus one
/// for their total.
struct RowTerms {
    classes: [CountTerm; 2],
    total: CountTerm,
}

impl RowTerms {
    fn new(prior_counts: Option<[f64; 2]>, class_counts: [u32; 2]) -> Self {
        let sample_count = class_counts[0] + class_counts[1];
        let scale = compute_fixed_point_scale(sample_count);
        Self {
            classes: [0, 1].map(|class| {
                CountTerm::new(prior_counts.map(|counts| counts[class]), class_counts[class], scale)
            }),
            total: CountTerm::new(prior_counts.map(|[a, b]| a + b), sample_count, scale),
        }
    }

    #[inline(always)]
    fn compute_fit(&self, [controls, cases]: [u32; 2]) -> i64 {
        self.classes[0].get_value(controls) + self.classes[1].get_value(cases)
            - self.total.get_value(controls + cases)
    }
}

/// A fixed-point function of a count `n`: `lnΓ(a + n) − lnΓ(a)` for a prior count `a`, or `n ln n`
/// without a prior.
struct CountTerm {
    /// `a` and `lnΓ(a)`.
    prior: Option<(f64, f64)>,
    /// The largest count that can occur.
    max_count: u32,
    scale: f64,
    lookup_table: Vec<i64>,
}

impl CountTerm {
    fn new(prior_count: Option<f64>, max_count: u32, scale: f64) -> Self {
        let prior = prior_count.map(|a| (a, libm::lgamma(a)));
        Self { prior, max_count, scale, lookup_table: Vec::new() }
    }

    fn build_lookup_table(&mut self, max_count: u32) {
        self.lookup_table =
            (0..=max_count.min(self.max_count)).map(|count| self.compute_value(count)).collect();
    }

    #[inline(always)]
    fn get_value(&self, count: u32) -> i64 {
        self.lookup_table.get(count as usize).copied().unwrap_or_else(|| self.compute_value(count))
    }

    #[cold]
    fn compute_value(&self, count: u32) -> i64 {
        let n = f64::from(count);
        let value = match self.prior {
            Some((a, ln_gamma_a)) => libm::lgamma(a + n) - ln_gamma_a,
            None => n * libm::log(n.max(1.0)),
        };
        (value * self.scale).round() as i64
    }
}
