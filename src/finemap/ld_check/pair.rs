//! The concordance test for the z-scores of two variants in high LD.

#[derive(Clone, Copy)]
pub(super) struct Pair {
    /// The z of larger absolute value.
    pub larger_z: f64,
    smaller_z: f64,
    r: f64,
}

impl Pair {
    pub fn new(z_a: f64, z_b: f64, r: f64) -> Self {
        let (larger_z, smaller_z) = if z_a.abs() >= z_b.abs() { (z_a, z_b) } else { (z_b, z_a) };
        Self { larger_z, smaller_z, r }
    }

    /// Whether the two z differ by more than sampling error, other signals, a panel's noise and
    /// unequal sample sizes explain. `max_abs_z` is that of the locus.
    pub fn is_discordant(self, max_abs_z: f64) -> bool {
        let conditional_sd = (1.0 - self.r * self.r).max(0.0).sqrt();
        let tolerance =
            (2.5 + 0.15 * max_abs_z) * conditional_sd + 0.4 + 0.25 * self.larger_z.abs();
        (self.smaller_z - self.r * self.larger_z).abs() > tolerance
    }

    /// Whether the pair is discordant, but would be concordant with one allele flipped.
    pub fn has_sign_conflict(self, max_abs_z: f64) -> bool {
        self.is_discordant(max_abs_z) && !Self { r: -self.r, ..self }.is_discordant(max_abs_z)
    }
}
