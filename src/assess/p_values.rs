//! The p-values of a model's two tests, and their combination.

use statrs::function::{beta::beta_reg, gamma::gamma_ur};

use crate::scores::PRODUCT_WEIGHT;

/// A chi-squared statistic, or an F statistic times its numerator's degrees of freedom.
#[derive(Clone, Copy, Debug)]
pub struct TestStatistic {
    /// The likelihood ratio or F statistic.
    pub value: f64,
    /// A statistic that, if it is smaller than `value`, replaces it in the far tail.
    pub robust_value: f64,
    /// The denominator's degrees of freedom; infinite for a chi-squared statistic.
    pub residual_df: f64,
}

impl TestStatistic {
    /// The statistic of a term that is not estimable.
    pub(super) const ZERO: Self =
        Self { value: 0.0, robust_value: 0.0, residual_df: f64::INFINITY };

    /// Returns the p-value of `value`, and the larger of that and the p-value of `robust_value`.
    fn compute_p_values(self, df: usize) -> (f64, f64) {
        let p = compute_upper_tail(self.value, df as f64, self.residual_df);
        (p, p.max(compute_upper_tail(self.robust_value, df as f64, self.residual_df)))
    }
}

/// The p-values of a model given its lower-order terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PValues {
    /// Of the full genotype table.
    pub table: f64,
    /// Of the product of the allele counts.
    pub product: f64,
    /// The weighted Bonferroni combination of both. It stays valid in the far tail, which the top
    /// models of a search reach.
    pub conservative: f64,
}

impl PValues {
    /// Combines the 1-df test of the `product` term with the test of a `table` that has `df`
    /// degrees of freedom, at least 1.
    pub fn new(product: TestStatistic, table: TestStatistic, df: usize) -> Self {
        let (product, robust_product) = product.compute_p_values(1);
        let (table, robust_table) = table.compute_p_values(df);
        let conservative = if df == 1 {
            // The two tests are the same.
            robust_table
        } else {
            (robust_product / PRODUCT_WEIGHT).min(robust_table / (1.0 - PRODUCT_WEIGHT)).min(1.0)
        };
        Self { table, product, conservative }
    }

    /// Returns the p-value of `table` in every field, for a test with no product term.
    pub(super) fn from_table(table: TestStatistic, df: usize) -> Self {
        Self::repeat(compute_upper_tail(table.value, df as f64, table.residual_df))
    }

    pub(super) const fn repeat(p: f64) -> Self {
        Self { table: p, product: p, conservative: p }
    }
}

/// Returns 1 if `statistic` is NaN, or if either number of degrees of freedom is below 1.
fn compute_upper_tail(statistic: f64, df: f64, residual_df: f64) -> f64 {
    if !(statistic > 0.0 && df >= 1.0 && residual_df >= 1.0) {
        1.0
    } else if residual_df.is_infinite() {
        gamma_ur(df / 2.0, statistic.clamp(f64::MIN_POSITIVE, f64::MAX) / 2.0)
    } else {
        beta_reg(residual_df / 2.0, df / 2.0, residual_df / (residual_df + statistic))
    }
}
