//! One Markov chain: a Gibbs sampler over slots, each of which contains a variant or is empty.

use std::ops::Range;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::batch::Batch;
use super::collector::ConfigurationCollector;
use crate::Result;
use crate::finemap::likelihood::extensions::Extensions;
use crate::finemap::likelihood::factor::{Factor, StackBasis, SwapBasis};
use crate::runtime::random::SeededRng;
use crate::simd::Doubles;
use crate::stats::posterior::log_sum_exp;

#[derive(Clone)]
pub(super) struct Chain<'a, D> {
    pub factor: Factor<'a, D, SwapBasis>,
    slots: Vec<Option<usize>>,
    /// The number of leading slots that a sweep does not update.
    fixed_count: usize,
}

/// The full conditional distribution of one slot. The weights of the variants are in
/// [`Extensions`].
#[derive(Clone, Copy)]
pub(super) struct SlotConditional {
    pub empty_weight: f64,
    /// `empty_weight` plus the weights of all variants.
    pub total_weight: f64,
    /// The log weight that is stored as 1, minus the log weight of the factor.
    pub log_scale: f64,
}

impl<'a, D: Doubles> Chain<'a, D> {
    /// Creates a chain whose state is the configuration of `initial`.
    pub fn new(initial: &Factor<'a, D, StackBasis>) -> Result<Self> {
        let mut chain = Self {
            factor: Factor::new(
                initial.simd,
                initial.model,
                initial.prior,
                initial.prior_variance(),
            ),
            slots: vec![None; initial.prior.max_size()],
            fixed_count: 0,
        };
        let variants: Vec<_> =
            initial.members().iter().map(|member| member.variant as u32).collect();
        chain.set_configuration(&variants)?;
        Ok(chain)
    }

    pub fn variants(&self) -> impl Iterator<Item = usize> {
        self.slots.iter().copied().flatten()
    }

    /// Makes one Gibbs update of each free slot, with the quadratic term of the log Bayes factor
    /// multiplied by `inverse_temperature`. Only a cold chain has `recorders`.
    #[inline(always)]
    pub fn run_sweep(
        &mut self,
        inverse_temperature: f64,
        extensions: &mut Extensions,
        rng: &mut SeededRng,
        mut recorders: Option<(&mut Batch, &mut ConfigurationCollector)>,
    ) -> Result<()> {
        let mut slot_index = self.fixed_count;
        while slot_index < self.slots.len() {
            let old_variant = self.clear_slot(slot_index)?;
            let conditional =
                self.compute_conditional(old_variant, inverse_temperature, extensions)?;
            let first_slot_index = slot_index;
            let mut new_variant = self.draw_variant(conditional, extensions, rng);
            // Consecutive empty slots have the same conditional until one of them is filled.
            while new_variant.is_none() && self.slots.get(slot_index + 1) == Some(&None) {
                slot_index += 1;
                new_variant = self.draw_variant(conditional, extensions, rng);
            }
            if let Some((batch, collector)) = &mut recorders {
                let update_count = slot_index + 1 - first_slot_index;
                let updates_per_sweep = self.slots.len() - self.fixed_count;
                batch.record_updates(
                    &self.factor,
                    extensions,
                    conditional,
                    update_count,
                    updates_per_sweep,
                );
                collector.collect_extensions(&self.factor, extensions, conditional.log_scale);
            }
            self.fill_slot(slot_index, new_variant)?;
            slot_index += 1;
        }
        Ok(())
    }

    /// Empties a slot, brings the factor up to date, and returns the slot's previous variant.
    #[inline(always)]
    fn clear_slot(&mut self, slot_index: usize) -> Result<Option<usize>> {
        let old_variant = self.slots[slot_index].take();
        match old_variant {
            Some(variant) => self.factor.remove(variant)?,
            None => self.factor.apply_pending_update(),
        }
        Ok(old_variant)
    }

    #[inline(always)]
    fn fill_slot(&mut self, slot_index: usize, variant: Option<usize>) -> Result<()> {
        self.slots[slot_index] = variant;
        match variant {
            Some(variant) => self.factor.add(variant),
            None => Ok(()),
        }
    }

    /// The weight of `old_variant`, the slot's previous content, estimates the largest weight.
    #[inline(always)]
    fn compute_conditional(
        &self,
        old_variant: Option<usize>,
        inverse_temperature: f64,
        extensions: &mut Extensions,
    ) -> Result<SlotConditional> {
        let factor = &self.factor;
        let size = factor.members().len();
        let log_size_terms = &factor.prior.log_size_terms;
        // The second term corrects for the number of assignments of a configuration to the slots.
        let empty_term = log_size_terms[size] + ((self.slots.len() - size) as f64).ln();
        let filled_term = log_size_terms[size + 1];
        let initial_log_scale = old_variant.map_or(empty_term, |variant| {
            empty_term.max(filled_term + factor.compute_log_gain(variant, inverse_temperature))
        });
        let log_scale = extensions.compute_scaled_weights(
            factor,
            factor.model.variant_count(),
            inverse_temperature,
            filled_term,
            initial_log_scale,
        )?;
        let empty_weight = (empty_term - log_scale).exp();
        let total_weight = empty_weight + extensions.total_weight;
        Ok(SlotConditional { empty_weight, total_weight, log_scale })
    }

    /// Draws the content of a slot by inverse transform sampling. `None` leaves it empty.
    #[inline(always)]
    fn draw_variant(
        &self,
        conditional: SlotConditional,
        extensions: &Extensions,
        rng: &mut SeededRng,
    ) -> Option<usize> {
        let target = rng.random::<f64>() * conditional.total_weight - conditional.empty_weight;
        if target < 0.0 {
            None
        } else {
            extensions.search_cumulative_weight(self.factor.simd, target)
        }
    }

    /// Moves a cold chain to the configuration `variants`, in uniformly random slots.
    pub fn jump_to(&mut self, variants: &[u32], rng: &mut SeededRng) -> Result<()> {
        self.assign_slots(variants);
        self.slots.shuffle(rng);
        self.resample_prior_variance(1.0, rng)
    }

    /// Moves the chain to the configuration `variants`, in the first slots.
    pub fn set_configuration(&mut self, variants: &[u32]) -> Result<()> {
        self.assign_slots(variants);
        self.rebuild_factor(self.factor.prior_variance())
    }

    /// Fixes the slots before `free_slots`, and removes those after it, which must be empty.
    pub fn restrict_slots(&mut self, free_slots: Range<usize>) {
        self.fixed_count = free_slots.start;
        self.slots.truncate(free_slots.end);
    }

    fn assign_slots(&mut self, variants: &[u32]) {
        self.slots.fill(None);
        for (slot, &variant) in self.slots.iter_mut().zip(variants) {
            *slot = Some(variant as usize);
        }
    }

    /// Makes a Gibbs update of W, and rebuilds the factor even if W has only one value.
    pub fn resample_prior_variance(
        &mut self,
        inverse_temperature: f64,
        rng: &mut SeededRng,
    ) -> Result<()> {
        let model = self.factor.model;
        let mut sampled_variance = model.prior_variances[0];
        if model.prior_variances.len() > 1 {
            let variants: Vec<_> = self.variants().map(|variant| variant as u32).collect();
            // Weighted reservoir sampling.
            let mut log_total = f64::NEG_INFINITY;
            for &prior_variance in &model.prior_variances {
                let solution = model.solve(&variants, prior_variance)?;
                let log_weight =
                    solution.log_bf - (1.0 - inverse_temperature) * solution.quadratic_term();
                log_total = log_sum_exp([log_total, log_weight]);
                if rng.random::<f64>() < (log_weight - log_total).exp() {
                    sampled_variance = prior_variance;
                }
            }
        }
        self.rebuild_factor(sampled_variance)
    }

    fn rebuild_factor(&mut self, prior_variance: f64) -> Result<()> {
        self.factor.reset(prior_variance);
        self.factor.simd.run(
            #[inline(always)]
            || {
                for slot_index in 0..self.slots.len() {
                    self.fill_slot(slot_index, self.slots[slot_index])?;
                }
                Ok(())
            },
        )
    }
}
