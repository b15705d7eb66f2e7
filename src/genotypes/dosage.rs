//! A 16-bit fixed-point encoding of dosages, for computing the LD of one locus.

/// The encoding of a dosage of 1, as in a .pgen.
pub const DOSAGE_UNIT: u16 = 1 << 14;
/// The encoding of a missing dosage.
pub const MISSING_DOSAGE: u16 = u16::MAX;

/// Rounds `dosage`, capped at 2, to a multiple of 1 / [`DOSAGE_UNIT`]. NaN and negative values are
/// missing.
pub fn encode_dosage(dosage: f32) -> u16 {
    let units = dosage.min(2.0) * f32::from(DOSAGE_UNIT) + 0.5;
    if dosage >= 0.0 { units as u16 } else { MISSING_DOSAGE }
}
