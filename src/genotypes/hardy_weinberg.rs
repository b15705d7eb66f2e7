//! The exact test of Hardy-Weinberg equilibrium.

/// Returns the exact p-value of Wigginton, Cutler and Abecasis (2005), given the numbers of samples
/// with the calls 0, 1 and 2.
pub fn compute_hardy_weinberg_p(counts: [u32; 3]) -> f64 {
    // Each term is the probability of a table with the same allele counts, divided by that of the
    // observed table. The tail is the tables that are no more probable than the observed one.
    let mut total_sum = 1.0;
    let mut tail_sum = 1.0;
    // A step of 1 replaces one homozygote of each kind with two heterozygotes.
    for step in [1.0, -1.0] {
        let [mut n0, mut n1, mut n2] = counts.map(f64::from);
        let mut term = 1.0;
        // The distribution is unimodal, so the terms after a negligible one are smaller still.
        while term > 1e-17 {
            term *= if step > 0.0 {
                4.0 * n0 * n2 / ((n1 + 1.0) * (n1 + 2.0))
            } else {
                n1 * (n1 - 1.0) / (4.0 * (n0 + 1.0) * (n2 + 1.0))
            };
            if term > 1e300 {
                return 0.0;
            }
            n0 -= step;
            n1 += 2.0 * step;
            n2 -= step;
            total_sum += term;
            if term <= 1.0 + 1e-9 {
                tail_sum += term;
            }
        }
    }
    tail_sum / total_sum
}
