//! The exact log Bayes factor for a quantitative trait. docs/scores.md has the formula.

use super::{ModelScore, Strata, TableScorer, count_genotype_rows};

/// The fixed-point scale of the log-determinant, which sums at most 2^18 logarithms below 64.
const LOG_SCALE: f64 = (1u64 << 38) as f64;

/// The sufficient statistics of the trait in one row.
///
/// All are integers below 2^53, so sums are exact, and models with the same table tie regardless
/// of the order of its samples and rows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    /// The number of samples.
    pub sample_count: f64,
    /// The sum of the trait values, in fixed point.
    pub sum: f64,
    /// The sum of the squared trait values, in fixed point.
    pub sum_of_squares: f64,
}

impl Moments {
    /// Returns the moments without the samples of `subset`.
    pub fn subtract(self, subset: Self) -> Self {
        Self {
            sample_count: self.sample_count - subset.sample_count,
            sum: self.sum - subset.sum,
            sum_of_squares: self.sum_of_squares - subset.sum_of_squares,
        }
    }
}

/// Scores tables of a trait that is standardised to mean 0 and variance 1.
pub struct QuantitativeScorer {
    strata: Strata,
    alpha: f64,
    /// The fixed-point scale of both sums in [`Moments`].
    scale: f64,
}

impl QuantitativeScorer {
    /// Creates a scorer whose prior has the equivalent sample size `alpha`.
    pub fn new(strata: &Strata, alpha: f64) -> Self {
        Self {
            strata: strata.clone(),
            alpha,
            scale: 2f64.powi(52) / f64::from(strata.sample_count()),
        }
    }

    /// Returns the moments of one sample with the trait value `value`.
    pub fn compute_moments(&self, value: f64) -> Moments {
        let [sum, sum_of_squares] = [value, value * value].map(|x| (x * self.scale).round());
        Moments { sample_count: 1.0, sum, sum_of_squares }
    }

    /// The factor from the trait's scale to the sums in [`Moments`].
    pub fn fixed_point_scale(&self) -> f64 {
        self.scale
    }

    /// Converts `moments.sum_of_squares` from fixed point to the trait's scale.
    pub fn decode_sum_of_squares(&self, moments: Moments) -> f64 {
        moments.sum_of_squares / self.scale
    }
}

impl TableScorer for QuantitativeScorer {
    type Cell = Moments;

    #[inline(always)]
    fn add(a: Moments, b: Moments) -> Moments {
        Moments {
            sample_count: a.sample_count + b.sample_count,
            sum: a.sum + b.sum,
            sum_of_squares: a.sum_of_squares + b.sum_of_squares,
        }
    }

    /// Returns `None` if the trait is constant within every stratum.
    fn score(
        &self,
        order: usize,
        get_cell: impl Fn(usize, usize) -> Moments,
    ) -> Option<ModelScore> {
        let [tau, empty_model_tau] =
            [order, 0].map(|order| self.strata.count_rows(order) / self.alpha);
        let compute_log_term =
            |tau: f64, row: Moments| (libm::log1p(tau * row.sample_count) * LOG_SCALE) as i64;
        let mut sample_count = 0.0;
        let mut degrees_of_freedom = 0.0;
        let mut log_determinant_ratio = 0;
        let mut explained_squares = 0.0;
        let mut centred_squares = 0.0;
        let mut uncentred_squares = 0.0;
        for stratum in 0..self.strata.class_counts.len() {
            let rows = (0..count_genotype_rows(order)).map(|row| get_cell(stratum, row));
            let total = rows.clone().fold(Moments::default(), Self::add);
            if total.sample_count == 0.0 {
                continue;
            }
            let mean = total.sum / total.sample_count;
            for row in rows.filter(|row| row.sample_count > 0.0) {
                let centred_sum = row.sum - mean * row.sample_count;
                let row_squares =
                    centred_sum * centred_sum / (row.sample_count + 1.0 / tau) / self.scale;
                // Truncating to an integer makes the sum independent of the order of the rows.
                explained_squares += row_squares as i64 as f64;
                log_determinant_ratio += compute_log_term(tau, row);
            }
            log_determinant_ratio -= compute_log_term(empty_model_tau, total);
            uncentred_squares += total.sum_of_squares;
            centred_squares += total.sum_of_squares - mean * total.sum / self.scale;
            sample_count += total.sample_count;
            degrees_of_freedom = degrees_of_freedom + total.sample_count - 1.0;
        }
        // The centred sum of squares of a constant trait is within this rounding error of 0.
        if centred_squares <= 2.0 * sample_count + uncentred_squares * (1e-14 + 1.0 / self.scale) {
            return None;
        }
        let r2 = (explained_squares / centred_squares).min(1.0 - f64::EPSILON);
        let score = -0.5
            * (log_determinant_ratio as f64 / LOG_SCALE + degrees_of_freedom * libm::log1p(-r2));
        Some(ModelScore { score, sample_count: sample_count as u32 })
    }
}
