//! Detects a locus-wide mismatch between z and the LD: a different variant order, unaligned
//! alleles, r² for r, or unsigned z.

use itertools::{Itertools, izip};

use super::leads::select_leads;
use super::noise::LARGE_RIDGE;
use super::pair::Pair;
use super::partners::Partners;
use crate::Result;
use crate::error::{FinemapError, MismatchCause, MismatchSymptom};
use crate::finemap::Noise;
use crate::finemap::likelihood::model::{Model, compute_max_z_squared};
use crate::ld::Ld;

/// Fewer discordant pairs or sign conflicts never reject a locus.
const MIN_DISCORDANT_COUNT: usize = 5;
/// The number of variants with a negative r to the lead that shows a non-negative z to be unsigned.
const MIN_NEGATIVE_R_COUNT: usize = 25;

/// A variant is compared with its closest partner if their |r| is at least this.
const MIN_PAIR_ABS_R: f64 = 0.7;
/// The pairs with a |z| of at least this are also tested separately.
const MIN_STRONG_PAIR_ABS_Z: f64 = 5.0;
const MAX_DISCORDANT_FRACTION: f64 = 0.12;
const MAX_STRONG_DISCORDANT_FRACTION: f64 = 0.3;
const MAX_CONDITIONING_LEADS: usize = 5;

/// At this |r|, only huge effects give two variants large z of inconsistent signs.
const MIN_CLUMP_ABS_R: f64 = 0.8;
/// A panel's errors can change the sign of a z below either of these two thresholds.
const MIN_CLUMP_ABS_Z: f64 = 4.0;
const MIN_CLUMP_FRACTION_OF_MAX_Z: f64 = 0.4;
const MAX_CLUMPED_VARIANTS: usize = 200;

/// The |r| with the lead, and the |z|, from which a variant's sign is compared with the lead's.
const MIN_LEAD_ABS_R: f64 = 0.4;
const MIN_CONFLICT_ABS_Z: f64 = 2.0;

fn fail_with_mismatch(symptom: MismatchSymptom, cause: MismatchCause) -> Result<()> {
    Err(FinemapError::LdMismatch { symptom, cause }.into())
}

/// Rejects unsigned LD, unsigned z, and too many discordant pairs of LD partners.
pub(super) fn check_concordance(model: &Model, partners: &Partners) -> Result<()> {
    let Model { z, ld, .. } = model;
    if !partners.has_negative_r && has_r_squared_pattern(ld) {
        let symptom = MismatchSymptom::NoNegativeCorrelation;
        return fail_with_mismatch(symptom, MismatchCause::UnsignedLd);
    }
    let lead = z.iter().position_max_by(|a, b| a.abs().total_cmp(&b.abs()));
    let lead = lead.expect("a model has at least one variant");
    let is_z_non_negative = z.iter().all(|&z| z >= 0.0);
    if is_z_non_negative {
        let variant_count = izip!(ld.row(lead), z).filter(|&(r, &z)| r < 0.0 && z > 0.0).count();
        if variant_count >= MIN_NEGATIVE_R_COUNT {
            let symptom = MismatchSymptom::NegativeCorrelationsWithLead { variant_count };
            return fail_with_mismatch(symptom, MismatchCause::UnsignedZ);
        }
    }

    let max_abs_z = z[lead].abs();
    let all_pairs = build_partner_pairs(model, partners)?;
    let strong_pairs = all_pairs
        .iter()
        .copied()
        .filter(|pair| pair.marginal.larger_z.abs() >= MIN_STRONG_PAIR_ABS_Z)
        .collect();
    for (pairs, max_fraction) in
        [(all_pairs, MAX_DISCORDANT_FRACTION), (strong_pairs, MAX_STRONG_DISCORDANT_FRACTION)]
    {
        let discordant_pairs =
            pairs.iter().filter(|pair| pair.is_discordant(max_abs_z)).collect_vec();
        let discordant_count = discordant_pairs.len();
        let pair_count = pairs.len();
        if discordant_count < MIN_DISCORDANT_COUNT
            || discordant_count as f64 <= max_fraction * pair_count as f64
        {
            continue;
        }
        let sign_conflict_count = discordant_pairs
            .iter()
            .filter(|pair| pair.marginal.has_sign_conflict(max_abs_z))
            .count();
        // The cause is a sign error if an allele flip resolves at least 80% of the pairs.
        let cause = if 5 * sign_conflict_count < 4 * discordant_count {
            MismatchCause::VariantOrder
        } else if !partners.has_negative_r {
            MismatchCause::UnsignedLd
        } else if is_z_non_negative {
            MismatchCause::UnsignedZ
        } else {
            MismatchCause::UnalignedAlleles
        };
        let symptom = MismatchSymptom::DiscordantPairs { discordant_count, pair_count };
        return fail_with_mismatch(symptom, cause);
    }
    Ok(())
}

/// A variant and its closest partner, before and after conditioning on the first leads.
#[derive(Clone, Copy)]
struct PartnerPair {
    marginal: Pair,
    conditional: Pair,
}

impl PartnerPair {
    /// Strong effects of opposite signs can make the marginal z of two partners differ by more than
    /// any z suggests, so the conditional z must be discordant too.
    fn is_discordant(self, max_abs_z: f64) -> bool {
        self.marginal.is_discordant(max_abs_z) && self.conditional.is_discordant(max_abs_z)
    }
}

/// Returns the distinct pairs of a variant and its closest partner that are in high LD.
fn build_partner_pairs(model: &Model, partners: &Partners) -> Result<Vec<PartnerPair>> {
    let residuals = select_leads(model, MAX_CONDITIONING_LEADS)?.residuals;
    let pairs = partners
        .closest_indices
        .iter()
        .enumerate()
        .filter_map(|(a, partner)| partner.map(|b| (a.min(b), a.max(b))))
        .sorted_unstable()
        .dedup()
        .filter(|&(a, b)| model.ld.get(a, b).abs() >= MIN_PAIR_ABS_R)
        .map(|(a, b)| PartnerPair {
            marginal: Pair::new(model.z[a], model.z[b], model.ld.get(a, b)),
            conditional: Pair::new(residuals[a], residuals[b], model.ld.get(a, b)),
        });
    Ok(pairs.collect())
}

/// Strongly associated variants in high LD with the strongest of them, the index variant.
struct Clump {
    index_variant: usize,
    /// Includes the index variant.
    consistent_count: usize,
    conflict_count: usize,
}

/// Rejects a locus at which more than 5% of the clumped variants have a sign conflict.
///
/// With minor-allele coding, a variant flips together with its closest partner, so
/// [`check_concordance`] does not detect it. Two true effects can also have opposite signs, so this
/// test is only for a locus that the base model does not fit.
pub(super) fn check_clump_signs(model: &Model) -> Result<()> {
    let mut conflict_count = 0;
    let mut clumped_count = 0;
    for clump in build_clumps(model) {
        let size = clump.consistent_count + clump.conflict_count;
        if size > 1 {
            conflict_count += clump.consistent_count.min(clump.conflict_count);
            clumped_count += size;
        }
    }
    if conflict_count >= MIN_DISCORDANT_COUNT && 20 * conflict_count > clumped_count {
        let symptom = MismatchSymptom::SignConflictsInClumps { conflict_count, clumped_count };
        return fail_with_mismatch(symptom, MismatchCause::UnalignedAlleles);
    }
    Ok(())
}

fn build_clumps(Model { z, ld, .. }: &Model) -> Vec<Clump> {
    let max_abs_z = compute_max_z_squared(z).sqrt();
    let min_abs_z = MIN_CLUMP_ABS_Z.max(MIN_CLUMP_FRACTION_OF_MAX_Z * max_abs_z);
    let strong_variants = (0..z.len())
        .filter(|&j| z[j].abs() >= min_abs_z)
        .k_largest_by(MAX_CLUMPED_VARIANTS, |&a, &b| z[a].abs().total_cmp(&z[b].abs()));
    let mut clumps: Vec<Clump> = Vec::new();
    for j in strong_variants {
        let clump =
            clumps.iter_mut().find(|clump| ld.get(clump.index_variant, j).abs() >= MIN_CLUMP_ABS_R);
        let Some(clump) = clump else {
            clumps.push(Clump { index_variant: j, consistent_count: 1, conflict_count: 0 });
            continue;
        };
        let pair = Pair::new(z[clump.index_variant], z[j], ld.get(clump.index_variant, j));
        if pair.has_sign_conflict(max_abs_z) {
            clump.conflict_count += 1;
        } else {
            clump.consistent_count += 1;
        }
    }
    clumps
}

/// Rejects a locus with a large ridge and several sign conflicts with `lead`.
///
/// When entire haplotypes are flipped, every pair in high LD remains concordant, and the mismatch
/// is fitted as noise.
pub(super) fn check_lead_signs(model: &Model, lead: usize, noise: Noise) -> Result<()> {
    let has_sign_conflict = |&(r, &z): &(f64, &f64)| {
        let expected_sign = (r * model.z[lead]).signum();
        r.abs() >= MIN_LEAD_ABS_R && z * expected_sign < -MIN_CONFLICT_ABS_Z
    };
    let variant_count = izip!(model.ld.row(lead), &model.z).filter(has_sign_conflict).count();
    if noise.ridge < LARGE_RIDGE || variant_count < MIN_DISCORDANT_COUNT {
        return Ok(());
    }
    let symptom = MismatchSymptom::SignConflictsWithLead { variant_count };
    fail_with_mismatch(symptom, MismatchCause::UnalignedAlleles)
}

/// Whether a non-negative matrix appears to be r², from a sample of its rows.
///
/// Where a sample's r changes sign, r² has a minimum near 0 between two variants that are both in
/// LD with a third, and rises again at a greater distance. A matrix that decays with distance has
/// no such minima.
fn has_r_squared_pattern(ld: &Ld) -> bool {
    const MAX_SAMPLED_ROWS: usize = 50;
    const MAX_INTERMEDIATES_PER_ROW: usize = 5;
    const MIN_MINIMUM_COUNT: usize = 10;

    let mut minimum_count = 0;
    for a in (0..ld.variant_count()).step_by(ld.variant_count().div_ceil(MAX_SAMPLED_ROWS)) {
        let row = ld.row(a);
        // The largest entry that is at least as far from the diagonal, on the same side.
        let mut envelope = row.clone();
        for j in 1..a {
            envelope[j] = envelope[j].max(envelope[j - 1]);
        }
        for j in (a + 1..row.len() - 1).rev() {
            envelope[j] = envelope[j].max(envelope[j + 1]);
        }

        let intermediates = row.iter().positions(|r| (0.1..0.9).contains(r)).collect_vec();
        let stride = intermediates.len().div_ceil(MAX_INTERMEDIATES_PER_ROW).max(1);
        for &b in intermediates.iter().step_by(stride) {
            for (&r_aj, r_bj, &upper_bound) in izip!(&row, ld.row(b), &envelope) {
                let expected_r = upper_bound.min(row[b] * r_bj);
                if r_aj > 0.0 && r_bj > 0.01 && r_aj < 0.05 * expected_r {
                    minimum_count += 1;
                }
            }
        }
    }
    minimum_count >= MIN_MINIMUM_COUNT
}
