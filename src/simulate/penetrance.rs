//! Penetrance tables, and the genotype distributions that they imply for cases and controls.

use rand::RngExt;

use crate::Result;
use crate::error::AnalysisError;
use crate::runtime::random::SeededRng;
use crate::scan::MAX_ORDER;
use crate::scores::count_genotype_rows;

/// The probability of disease for each combination of genotypes at independent SNPs.
#[derive(Clone, Debug, PartialEq)]
pub struct Penetrance {
    table: Vec<f64>,
    mafs: Vec<f64>,
}

impl Penetrance {
    /// Validates a `table` of 3^k penetrances for the k SNPs of `mafs`.
    pub fn new(table: Vec<f64>, mafs: Vec<f64>) -> Result<Self> {
        let order = mafs.len();
        if !(1..=MAX_ORDER).contains(&order) || table.len() != count_genotype_rows(order) {
            return Err(AnalysisError::InvalidPenetranceShape {
                maf_count: order,
                penetrance_count: table.len(),
                max_order: MAX_ORDER,
            }
            .into());
        }
        validate_mafs(&mafs)?;
        if let Some(&penetrance) = table.iter().find(|value| !(0.0..=1.0).contains(*value)) {
            return Err(AnalysisError::InvalidPenetrance { penetrance }.into());
        }
        let model = Self { table, mafs };
        for is_case in [false, true] {
            if model.compute_class_probability(is_case) < f64::MIN_POSITIVE {
                return Err(AnalysisError::DegeneratePenetrance.into());
            }
        }
        Ok(model)
    }

    /// The penetrances, with the last SNP's genotype changing fastest.
    pub fn table(&self) -> &[f64] {
        &self.table
    }

    /// The frequency of each SNP's counted allele.
    pub fn mafs(&self) -> &[f64] {
        &self.mafs
    }

    /// The number of SNPs.
    pub fn order(&self) -> usize {
        self.mafs.len()
    }

    /// The probability of disease in the population.
    pub fn prevalence(&self) -> f64 {
        self.compute_class_probability(true)
    }

    /// The broad-sense heritability on the observed scale: the proportion of the variance of
    /// disease status that the genotypes explain.
    pub fn heritability(&self) -> f64 {
        let prevalence = self.prevalence();
        let genetic_variance: f64 = compute_row_frequencies(&self.mafs)
            .iter()
            .zip(&self.table)
            .map(|(frequency, penetrance)| frequency * (penetrance - prevalence).powi(2))
            .sum();
        genetic_variance / (prevalence * self.compute_class_probability(false))
    }

    fn compute_class_probability(&self, is_case: bool) -> f64 {
        self.iter_joint_probabilities(is_case).sum()
    }

    /// Yields the joint probability of each row and the class `is_case`.
    fn iter_joint_probabilities(&self, is_case: bool) -> impl Iterator<Item = f64> {
        let rows = compute_row_frequencies(&self.mafs).into_iter().zip(&self.table);
        rows.map(move |(frequency, &penetrance)| {
            frequency * if is_case { penetrance } else { 1.0 - penetrance }
        })
    }

    /// Draws a row index for each sample, conditional on its class, by inverse transform sampling.
    pub(super) fn draw_rows(&self, is_case: &[bool], rng: &mut SeededRng) -> Vec<usize> {
        let cumulative_sums_by_class = [false, true].map(|is_case| {
            let mut sums: Vec<_> = self.iter_joint_probabilities(is_case).collect();
            for index in 1..sums.len() {
                sums[index] += sums[index - 1];
            }
            sums
        });
        is_case
            .iter()
            .map(|&is_case| {
                let cumulative_sums = &cumulative_sums_by_class[usize::from(is_case)];
                let (total, boundaries) = cumulative_sums.split_last().expect("a table has rows");
                let draw = rng.random::<f64>() * total;
                boundaries.partition_point(|&boundary| boundary <= draw)
            })
            .collect()
    }
}

pub(super) fn validate_mafs(mafs: &[f64]) -> Result<()> {
    match mafs.iter().find(|&&maf| !(maf > 0.0 && maf <= 0.5)) {
        Some(&maf) => Err(AnalysisError::InvalidMaf { maf }.into()),
        None => Ok(()),
    }
}

/// Returns the Hardy-Weinberg frequencies of 0, 1 and 2 copies of the minor allele.
pub(super) fn compute_genotype_frequencies(maf: f64) -> [f64; 3] {
    [(1.0 - maf).powi(2), 2.0 * maf * (1.0 - maf), maf * maf]
}

/// Returns the population frequency of each combination of genotypes, in table order.
pub(super) fn compute_row_frequencies(mafs: &[f64]) -> Vec<f64> {
    mafs.iter().fold(vec![1.0], |frequencies, &maf| {
        compute_kronecker_product(&frequencies, compute_genotype_frequencies(maf))
    })
}

/// Extends `table` by one SNP, whose genotype changes fastest.
pub(super) fn compute_kronecker_product(table: &[f64], factors: [f64; 3]) -> Vec<f64> {
    table.iter().flat_map(|value| factors.map(|factor| value * factor)).collect()
}
