//! Random data sets with the edge cases of real ones: monomorphic, rare, duplicated and uncalled
//! SNPs, missing traits, and strata with one class only.

use credloci::Genotypes;
use credloci::scan::{Cohort, Given};
use credloci::scores::Criterion;
use rand::prelude::*;

const MISSING_CALL: i8 = -1;
/// Multiples of `case_fraction`, by stratum modulo 4. The third stratum has controls only.
const STRATUM_RISK_FACTORS: [f64; 4] = [1.0, 0.4, 0.0, 0.8];

/// The parameters of a random data set.
#[derive(Clone, Copy, Debug)]
pub struct DatasetParameters {
    pub sample_count: usize,
    pub snp_count: usize,
    pub case_fraction: f64,
    /// The rate of missing calls at a typical SNP.
    pub missing_rate: f64,
    pub stratum_count: u32,
    pub seed: u64,
}

impl DatasetParameters {
    /// Balanced classes, one stratum and no missing calls.
    pub fn new(sample_count: usize, snp_count: usize) -> Self {
        Self {
            sample_count,
            snp_count,
            case_fraction: 0.5,
            missing_rate: 0.0,
            stratum_count: 1,
            seed: 1,
        }
    }
}

/// A data set in unpacked form, for reference implementations to read.
pub struct TestDataset {
    /// Indexed by SNP, then by sample.
    pub calls: Vec<Vec<i8>>,
    pub is_case: Vec<Option<bool>>,
    pub strata: Vec<Option<u32>>,
    /// The number of strata.
    pub stratum_count: u32,
    /// A quantitative trait, which overrides `is_case`.
    pub values: Option<Vec<f64>>,
}

/// The distribution of a quantitative trait.
#[derive(Clone, Copy, Debug)]
pub enum TraitDistribution {
    Normal,
    Skewed,
    Outliers,
    Discrete,
}

impl TraitDistribution {
    pub const ALL: [Self; 4] = [Self::Normal, Self::Skewed, Self::Outliers, Self::Discrete];
}

impl TestDataset {
    /// Case status depends on the stratum, on one main effect and on one pairwise interaction.
    pub fn new(parameters: DatasetParameters) -> Self {
        let mut rng = StdRng::seed_from_u64(parameters.seed);
        let mut calls: Vec<Vec<i8>> = Vec::new();
        for _ in 0..parameters.snp_count {
            let mut snp_calls = draw_snp_calls(parameters, &mut rng);
            // Some SNPs are in perfect LD with an earlier one, with the alleles flipped.
            if let Some(source) = calls.choose(&mut rng).filter(|_| rng.random_bool(0.1)) {
                snp_calls =
                    source.iter().map(|&call| if call < 0 { call } else { 2 - call }).collect();
            }
            calls.push(snp_calls);
        }

        let mut strata: Vec<_> = (0..parameters.sample_count)
            .map(|_| Some(rng.random_range(0..parameters.stratum_count)))
            .collect();
        let [main_snp, first_snp, second_snp] = [0; 3].map(|_| calls.choose(&mut rng).unwrap());
        let effect_size = [0.0, 0.3, 0.9][rng.random_range(0..3)];
        let exclusion_rate = if parameters.seed % 4 == 3 { 0.03 } else { 0.0 };
        let mut is_case: Vec<_> = (0..parameters.sample_count)
            .map(|i| {
                let main_effect = f64::from(main_snp[i] > 0);
                let interaction = f64::from((first_snp[i] + second_snp[i]) % 2 == 0);
                let risk_score = main_effect + interaction - 1.0;
                let baseline_risk = parameters.case_fraction
                    * STRATUM_RISK_FACTORS[strata[i].unwrap() as usize % 4];
                let risk = (baseline_risk * (1.0 + effect_size * risk_score)).min(1.0);
                let is_case = rng.random_bool(risk);
                (!rng.random_bool(exclusion_rate)).then_some(is_case)
            })
            .collect();
        for stratum in &mut strata {
            if rng.random_bool(exclusion_rate) {
                *stratum = None;
            }
        }
        // A valid cohort needs a stratum with both classes.
        is_case[..2].copy_from_slice(&[Some(true), Some(false)]);
        strata[..2].fill(Some(0));
        Self { calls, is_case, strata, stratum_count: parameters.stratum_count, values: None }
    }

    /// The trait depends on the stratum, on case status, and on missingness at the first SNP.
    pub fn new_quantitative(
        parameters: DatasetParameters,
        distribution: TraitDistribution,
    ) -> Self {
        let dataset = Self::new(parameters);
        let mut rng = StdRng::seed_from_u64(!parameters.seed);
        let draw_value = |i: usize| {
            let Some(is_case) = dataset.is_case[i] else { return f64::NAN };
            let noise: f64 = (0..6).map(|_| rng.random_range(-0.7..0.7)).sum();
            let value = noise + f64::from(is_case) + f64::from(dataset.calls[0][i] < 0);
            let value = match distribution {
                TraitDistribution::Normal => value,
                TraitDistribution::Skewed => value.exp(),
                TraitDistribution::Outliers => {
                    value * if rng.random_bool(0.01) { 40.0 } else { 1.0 }
                }
                TraitDistribution::Discrete => {
                    (value / 2.0).round() + if i == 0 { 9.0 } else { 0.0 }
                }
            };
            100.0 + 5.0 * f64::from(dataset.strata[i].unwrap_or(0)) + value
        };
        Self { values: Some((0..parameters.sample_count).map(draw_value).collect()), ..dataset }
    }

    pub fn build_genotypes(&self) -> Genotypes {
        Genotypes::from_fn(self.is_case.len(), self.calls.len(), |i, snp| self.calls[snp][i])
            .unwrap()
    }

    pub fn build_cohort(&self, criterion_name: &str, alpha: f64) -> Cohort {
        let given = Given { strata: &self.strata, level_count: self.stratum_count.into() };
        let criterion = Criterion::new(criterion_name, alpha).unwrap();
        match &self.values {
            None => Cohort::new(&self.is_case, Some(given), criterion).unwrap(),
            Some(values) => {
                Cohort::from_quantitative_trait(values, Some(given), criterion).unwrap()
            }
        }
    }
}

/// Draws one SNP, which is sometimes monomorphic or rare, and sometimes mostly or fully missing.
fn draw_snp_calls(parameters: DatasetParameters, rng: &mut StdRng) -> Vec<i8> {
    let frequency = match rng.random_range(0..10) {
        0 => [0.0, 1.0][rng.random_range(0..2)],
        1 => 0.01,
        _ => rng.random(),
    };
    let missing_rate = match rng.random_range(0..12) {
        0 => 0.0,
        1 if parameters.missing_rate > 0.0 => [0.7, 1.0][rng.random_range(0..2)],
        _ => parameters.missing_rate,
    };
    (0..parameters.sample_count)
        .map(|_| {
            if rng.random_bool(missing_rate) {
                MISSING_CALL
            } else {
                i8::from(rng.random_bool(frequency)) + i8::from(rng.random_bool(frequency))
            }
        })
        .collect()
}
