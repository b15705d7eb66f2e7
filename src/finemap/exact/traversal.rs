//! Depth-first traversal of the configurations of one unit.

use std::borrow::Cow;
use std::ops::Range;

use super::Enumeration;
use super::moments::ShiftMoments;
use super::unit::Unit;
use crate::Result;
use crate::finemap::accumulator::{PosteriorAccumulator, add_elementwise};
use crate::finemap::configuration::WeightedConfiguration;
use crate::finemap::likelihood::extensions::Extensions;
use crate::finemap::likelihood::factor::{Factor, StackBasis};
use crate::simd::{Doubles, Simd, SimdJob};

/// The result of one or more units.
pub(super) struct PartialSums {
    pub accumulator: PosteriorAccumulator,
    /// The largest log weight that was too large for `log_scale`, which invalidates `accumulator`;
    /// -inf if there was none.
    pub overflow_log_weight: f64,
}

impl PartialSums {
    pub fn new(variant_count: usize, max_size: usize) -> Self {
        Self {
            accumulator: PosteriorAccumulator::new(variant_count, max_size),
            overflow_log_weight: f64::NEG_INFINITY,
        }
    }

    pub fn merge(self, other: &Self) -> Self {
        Self {
            accumulator: self.accumulator.merge(&other.accumulator),
            overflow_log_weight: self.overflow_log_weight.max(other.overflow_log_weight),
        }
    }
}

/// The state of a traversal under one prior variance.
struct VarianceState<'a, D> {
    factor: Factor<'a, D, StackBasis>,
    extensions: Extensions,
    /// Indexed by the size of the prefix.
    moments: Vec<ShiftMoments>,
}

struct Traversal<'a, D: Doubles> {
    simd: D,
    enumeration: &'a Enumeration<'a>,
    states: Vec<VarianceState<'a, D>>,
    scratch: Vec<D::Vector>,
    /// The last cutoff read from the shared top list.
    log_cutoff: f64,
    /// The same cutoff as a scaled weight.
    weight_cutoff: f64,
    sums: PartialSums,
}

impl SimdJob for (&Enumeration<'_>, &Unit) {
    type Output = Result<PartialSums>;

    fn run<S: Simd>(self, simd: S) -> Result<PartialSums> {
        let (enumeration, unit) = self;
        let mut traversal = Traversal::new(simd.doubles(), enumeration);
        for &variant in &unit.prefix {
            traversal.push(variant, enumeration.model.variant_count())?;
        }
        traversal.visit_subtrees(unit.next_variants.clone(), unit.end)?;
        for _ in &unit.prefix {
            traversal.pop();
        }
        Ok(traversal.sums)
    }
}

impl<'a, D: Doubles> Traversal<'a, D> {
    fn new(simd: D, enumeration: &'a Enumeration<'a>) -> Self {
        let Enumeration { model, prior, .. } = enumeration;
        let states = model.prior_variances.iter().map(|&prior_variance| VarianceState {
            factor: Factor::new(simd, model, prior, prior_variance),
            extensions: Extensions::new(model.variant_count()),
            moments: (0..prior.max_size()).map(ShiftMoments::new).collect(),
        });
        Self {
            simd,
            enumeration,
            states: states.collect(),
            scratch: Vec::new(),
            log_cutoff: f64::NEG_INFINITY,
            weight_cutoff: 0.0,
            sums: PartialSums::new(model.variant_count(), prior.max_size()),
        }
    }

    /// Appends `variant` to the prefix, and updates the variants in `0..end`.
    #[inline(always)]
    fn push(&mut self, variant: usize, end: usize) -> Result<()> {
        for state in &mut self.states {
            state.factor.push(variant, end)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn pop(&mut self) {
        for VarianceState { factor, moments, .. } in &mut self.states {
            let (ancestors, current) = moments.split_at_mut(factor.members().len());
            let parent = ancestors.last_mut().expect("the prefix is not empty");
            current[0].flush_to_parent(factor, parent, &mut self.sums.accumulator);
            factor.pop();
        }
    }

    /// Visits the extensions of the current prefix. The parameters are as in [`Unit`].
    fn visit_subtrees(&mut self, next_variants: Range<usize>, end: usize) -> Result<()> {
        self.simd.run(
            #[inline(always)]
            || {
                let size = self.states[0].factor.members().len() + 1;
                if next_variants.start == 0
                    && self.enumeration.prior.log_size_terms[size].is_finite()
                {
                    self.evaluate_extensions(size, end)?;
                }
                if size == self.enumeration.prior.max_size() {
                    return Ok(());
                }
                self.enumeration.monitor.check_cancelled()?;
                // Later members have lower indices, and enough of those must remain.
                let min_variant = self.enumeration.min_size.saturating_sub(size).max(1);
                for variant in next_variants.start.max(min_variant)..next_variants.end {
                    if self.states[0].factor.candidates.log_odds[variant].is_finite() {
                        self.push(variant, variant)?;
                        self.visit_subtrees(0..variant, variant)?;
                        self.pop();
                    }
                }
                Ok(())
            },
        )
    }

    /// Accumulates the configurations of `size` variants that add one of `0..end` to the prefix.
    #[inline(always)]
    fn evaluate_extensions(&mut self, size: usize, end: usize) -> Result<()> {
        let log_prior =
            self.enumeration.prior.log_size_terms[size] + self.enumeration.log_variance_prior;
        let mut weight_bound = 0.0;
        for VarianceState { factor, extensions, moments } in &mut self.states {
            let base_log_weight = log_prior + factor.compute_log_weight(1.0);
            let log_offset = base_log_weight - self.enumeration.log_scale;
            extensions.compute_weights(factor, end, 1.0, log_offset)?;
            if let Some(log_gain) = extensions.detect_overflow(factor, 1.0) {
                self.sums.overflow_log_weight =
                    self.sums.overflow_log_weight.max(base_log_weight + log_gain);
            }
            if extensions.total_weight > 0.0 {
                self.sums.accumulator.size_weights[size] += extensions.total_weight;
                moments[size - 1].add_extensions(
                    factor,
                    extensions,
                    &mut self.sums.accumulator,
                    &mut self.scratch,
                );
                weight_bound += extensions.max_weight;
            }
        }
        if weight_bound > self.weight_cutoff {
            self.update_top_list();
        }
        Ok(())
    }

    fn update_top_list(&mut self) {
        let Some(top_list) = self.enumeration.top_list else {
            self.weight_cutoff = f64::INFINITY;
            return;
        };
        let log_scale = self.enumeration.log_scale;
        let members = self.states[0].factor.members();
        let mut weights = Cow::Borrowed(self.states[0].extensions.weights());
        for state in &self.states[1..] {
            add_elementwise(weights.to_mut(), state.extensions.weights());
        }
        for (variant, &weight) in weights.iter().enumerate() {
            if weight > self.weight_cutoff {
                let log_weight = weight.ln() + log_scale;
                if log_weight >= top_list.cutoff() {
                    top_list.try_insert(WeightedConfiguration::new(
                        members,
                        Some(variant),
                        log_weight,
                    ));
                }
                if top_list.cutoff() > self.log_cutoff {
                    // Slightly low, so that the top list alone breaks ties.
                    self.weight_cutoff = (top_list.cutoff() - log_scale).exp() * (1.0 - 1e-6);
                    self.log_cutoff = top_list.cutoff();
                }
            }
        }
    }
}
