//! A quantitative trait: exact for scoring, and quantised to two digits for counting.

use crate::Result;
use crate::error::ScanError;
use crate::scores::Quantisation;

/// The Euclidean norm of the quantisation errors, in standard deviations. A lower value costs
/// counting time, and a higher one lets more models pass the bound.
const TARGET_ERROR_NORM: f64 = 0.4;
/// The range of a typical trait, in standard deviations.
const TYPICAL_RANGE: f64 = 7.0;

/// Centred in each stratum, and scaled to a variance of 1.
#[derive(Clone, Debug)]
pub(crate) struct QuantitativeTrait {
    /// By sample; 0 for excluded samples.
    pub values: Vec<f64>,
    pub quantisation: Quantisation,
    /// The number of quantisation steps in a coarse level.
    pub radix: i32,
}

impl QuantitativeTrait {
    /// `strata` lists the samples of each stratum.
    pub fn new(raw_values: &[f64], strata: &[Vec<usize>]) -> Result<Self> {
        let iter_included = || strata.iter().flatten().map(|&sample| raw_values[sample]);
        let max_abs = iter_included().fold(f64::MIN_POSITIVE, |max, value| value.abs().max(max));
        if max_abs.is_infinite() {
            return Err(ScanError::InfiniteTrait.into());
        }
        let sample_count = iter_included().count() as f64;
        let mut values = vec![0.0; raw_values.len()];
        for stratum in strata {
            // Subtracting one of its values first leaves a constant stratum exactly 0.
            let shift =
                |sample: usize| raw_values[sample] / max_abs - raw_values[stratum[0]] / max_abs;
            let mean = stratum.iter().map(|&i| shift(i)).sum::<f64>() / stratum.len() as f64;
            for &sample in stratum {
                values[sample] = shift(sample) - mean;
            }
        }
        let sd = (values.iter().map(|value| value * value).sum::<f64>() / sample_count).sqrt();
        if sd.is_nan() || sd == 0.0 {
            return Err(ScanError::ConstantTrait {
                sample_count: sample_count as usize,
                is_stratified: strata.len() > 1,
            }
            .into());
        }
        for value in &mut values {
            *value /= sd;
        }

        // A row's sum is at most `sample_count / 2` in magnitude, and must fit an `i32` in steps.
        let step =
            (TARGET_ERROR_NORM * (12.0 / sample_count).sqrt()).max(sample_count / 2f64.powi(31));
        let errors = values.iter().map(|value| (value - step * (value / step).round()).powi(2));
        let quantisation = Quantisation { step, error_norm: errors.sum::<f64>().sqrt() };
        // Each level is a sample list to sum. A fine level spans all of a stratum's words, so it
        // costs more than a coarse one.
        let fine_cost = 1.0 + sample_count / strata.len() as f64 / 1300.0;
        let radix = (TYPICAL_RANGE / step / fine_cost).sqrt().round().clamp(1.0, 16.0) as i32;
        Ok(Self { values, quantisation, radix })
    }

    /// Returns a sample's coarse level, and its fine digit: the number of steps above that level.
    pub fn get_digits(&self, sample: usize) -> (i32, usize) {
        let steps = (self.values[sample] / self.quantisation.step).round() as i32;
        (steps.div_euclid(self.radix), steps.rem_euclid(self.radix) as usize)
    }
}
