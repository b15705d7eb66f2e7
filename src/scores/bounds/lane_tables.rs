//! The interface through which the bounds read contingency tables.

use crate::simd::Simd;

/// One table per SIMD lane. A row is `[controls, cases]`, or `[sample count, quantised sum]` for a
/// quantitative trait.
pub trait LaneTables<S: Simd> {
    /// Whether the tables are known at compile time to have one lane SNP and one prefix SNP.
    #[inline(always)]
    fn is_pair(&self) -> bool {
        false
    }

    /// The column totals of each table; `None` if no table can have missing calls.
    fn called_counts(&self) -> Option<[S::Floats; 2]>;

    /// Calls `visit` with each three consecutive rows of `part`, and the index of the first.
    fn for_each_triple(&self, part: usize, visit: impl FnMut(usize, [[S::Floats; 2]; 3]));
}
