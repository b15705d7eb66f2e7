//! Tracks which variants are eligible to extend a configuration.

use crate::finemap::prior::Prior;
use crate::ld::Ld;
use crate::simd::AlignedVec;

#[derive(Clone)]
pub(crate) struct Candidates<'a> {
    prior: &'a Prior,
    /// The prior log odds of each variant; -inf if it is ineligible.
    pub log_odds: AlignedVec,
    /// For each variant, the number of times that it occurs in `exclusions_by_member`.
    exclusion_counts: Vec<u8>,
    /// The variants that each member makes ineligible: itself, and those beyond `max_abs_r`.
    exclusions_by_member: Vec<Vec<usize>>,
}

impl<'a> Candidates<'a> {
    pub fn new(prior: &'a Prior) -> Self {
        Self {
            prior,
            log_odds: AlignedVec::from_padded_slice(&prior.log_odds, f64::NEG_INFINITY),
            exclusion_counts: vec![0; prior.log_odds.len()],
            exclusions_by_member: vec![Vec::new(); prior.max_size()],
        }
    }

    #[inline(always)]
    fn exclude_variant(&mut self, variant: usize) {
        self.exclusion_counts[variant] += 1;
        self.log_odds[variant] = f64::NEG_INFINITY;
    }

    /// Excludes `variant`, and the variants in `0..len` that the prior forbids together with it.
    #[inline(always)]
    pub fn add_member(&mut self, member_index: usize, variant: usize, ld: &Ld, len: usize) {
        let mut exclusions = std::mem::take(&mut self.exclusions_by_member[member_index]);
        exclusions.push(variant);
        if self.prior.max_abs_r.is_some() {
            exclusions.extend((0..len).filter(|&j| self.prior.is_forbidden_pair(ld, variant, j)));
        }
        for &j in &exclusions {
            self.exclude_variant(j);
        }
        self.exclusions_by_member[member_index] = exclusions;
    }

    /// Undoes the exclusions of one member. The indices of the later members decrease by 1.
    #[inline(always)]
    pub fn remove_member(&mut self, member_index: usize, member_count: usize) {
        for j in self.exclusions_by_member[member_index].drain(..) {
            self.exclusion_counts[j] -= 1;
            if self.exclusion_counts[j] == 0 {
                self.log_odds[j] = self.prior.log_odds[j];
            }
        }
        for i in member_index + 1..member_count {
            self.exclusions_by_member.swap(i - 1, i);
        }
    }
}
