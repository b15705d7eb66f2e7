//! A direct implementation of the formulas in docs/scores.md, which shares no code with the crate.

use std::f64::consts::{E, PI};

use itertools::Itertools;
use libm::lgamma;
use rustc_hash::FxHashMap;

use crate::dataset::TestDataset;

/// Scores models by brute force.
pub struct Reference<'a> {
    dataset: &'a TestDataset,
    name: &'a str,
    alpha: f64,
    /// Each stratum's case fraction, or `None` if it is dropped.
    case_fractions: Vec<Option<f64>>,
    /// Each sample's anchor level.
    anchor_levels: Vec<Option<u32>>,
    anchor_level_count: usize,
    cache: FxHashMap<Vec<usize>, Option<(f64, u32)>>,
}

/// `[controls, cases]`, indexed by stratum and then by row.
type Table = Vec<Vec<[f64; 2]>>;

impl<'a> Reference<'a> {
    pub fn new(dataset: &'a TestDataset, name: &'a str, alpha: f64) -> Self {
        let case_fractions = vec![Some(0.5); dataset.stratum_count as usize];
        let anchor_levels = vec![Some(0); dataset.is_case.len()];
        let mut reference = Self {
            dataset,
            name,
            alpha,
            case_fractions,
            anchor_levels,
            anchor_level_count: 1,
            cache: FxHashMap::default(),
        };
        if name == "bde" {
            let compute_case_fraction =
                |[a, b]: [f64; 2]| (a > 0.0 && b > 0.0).then(|| b / (a + b));
            reference.case_fractions = reference
                .count_table(&[])
                .iter()
                .map(|rows| compute_case_fraction(rows[0]))
                .collect();
        }
        reference
    }

    pub fn with_anchor(self, levels: &[Option<u32>], level_count: usize) -> Self {
        Self { anchor_levels: levels.to_vec(), anchor_level_count: level_count, ..self }
    }

    fn count_table(&self, snps: &[usize]) -> Table {
        let row_count = self.anchor_level_count * 3usize.pow(snps.len() as u32);
        let mut table = vec![vec![[0.0; 2]; row_count]; self.case_fractions.len()];
        for (i, (stratum, is_case)) in
            self.dataset.strata.iter().zip(&self.dataset.is_case).enumerate()
        {
            let iter_calls = || snps.iter().map(|&snp| self.dataset.calls[snp][i]);
            if let (Some(stratum), Some(is_case), Some(level)) =
                (stratum, is_case, self.anchor_levels[i])
                && self.case_fractions[*stratum as usize].is_some()
                && iter_calls().all(|call| call >= 0)
            {
                let row = iter_calls().fold(level as usize, |row, call| 3 * row + call as usize);
                table[*stratum as usize][row][usize::from(*is_case)] += 1.0;
            }
        }
        table
    }

    /// Returns the criterion for `k` SNPs and `n` samples, before subtracting the empty model.
    fn compute_criterion(&self, table: &Table, k: f64, n: f64) -> f64 {
        let q = (self.case_fractions.iter().flatten().count() * table[0].len()) as f64;
        let iter_rows = || {
            let retained_strata = table
                .iter()
                .zip(&self.case_fractions)
                .filter_map(|(rows, pi)| Some((rows, (*pi)?)));
            retained_strata.flat_map(|(rows, pi)| rows.iter().map(move |&row| (row, pi)))
        };
        let compute_dirichlet = |compute_prior_counts: &dyn Fn(f64) -> [f64; 2]| -> f64 {
            let compute_row_term = |([x, y], pi): ([f64; 2], f64)| {
                let [a, b] = compute_prior_counts(pi);
                lgamma(a + b) - lgamma(a + b + x + y) + lgamma(a + x) - lgamma(a) + lgamma(b + y)
                    - lgamma(b)
            };
            iter_rows().filter(|(row, _)| row != &[0.0; 2]).map(compute_row_term).sum()
        };
        let compute_k2 = || compute_dirichlet(&|_| [1.0; 2]);
        let compute_log_likelihood = || -> f64 {
            let compute_term = |count: f64, total: f64| {
                if count > 0.0 { count * (count / total).ln() } else { 0.0 }
            };
            iter_rows().map(|([x, y], _)| compute_term(x, x + y) + compute_term(y, x + y)).sum()
        };
        let d = if self.name.ends_with('2') { q + 2.0 * k } else { q };
        let compute_epi1 = || compute_log_likelihood() - q / 2.0 * (n / q).max(1.0).ln();
        match self.name {
            "bde" | "bdeu" => {
                compute_dirichlet(&|pi| [self.alpha * (1.0 - pi) / q, self.alpha * pi / q])
            }
            "k2" => compute_k2(),
            "mml" => compute_k2() - q / 2.0 * (E * PI / 6.0).ln(),
            "mml1" | "mml2" => compute_k2() - d * (E.powf(1.5) * PI / 6.0).ln(),
            "suz1" | "suz2" => compute_log_likelihood() - d / 2.0 * n.ln(),
            "aic1" | "aic2" => compute_log_likelihood() - d * 2f64.ln(),
            "epi1" => compute_epi1(),
            "epi2" => compute_epi1() - k * n.ln(),
            "mdln" => compute_log_likelihood(),
            other => panic!("no reference for {other}"),
        }
    }

    fn compute_quantitative_score(&self, values: &[f64], snps: &[usize]) -> Option<(f64, u32)> {
        let mut strata = vec![Vec::new(); self.case_fractions.len()];
        for (i, stratum) in self.dataset.strata.iter().enumerate() {
            if let Some(stratum) = stratum.filter(|_| !values[i].is_nan()) {
                strata[stratum as usize].push(i);
            }
        }
        strata.retain(|samples| !samples.is_empty());
        let empty_model_tau = strata.len() as f64 / self.alpha;
        let tau = empty_model_tau * 3f64.powi(snps.len() as i32);
        let mut n = 0;
        let mut degrees_of_freedom = 0.0;
        let mut log_determinant_ratio = 0.0;
        let mut explained_squares = 0.0;
        let mut total_squares = 0.0;
        for mut samples in strata {
            samples.retain(|&i| snps.iter().all(|&snp| self.dataset.calls[snp][i] >= 0));
            let stratum_size = samples.len() as f64;
            let mean = samples.iter().map(|&i| values[i] - 100.0).sum::<f64>() / stratum_size;
            let get_row_index = |i: usize| {
                snps.iter().fold(0, |row, &snp| 3 * row + self.dataset.calls[snp][i] as usize)
            };
            let mut rows = vec![[0.0; 2]; 3usize.pow(snps.len() as u32)];
            for &i in &samples {
                let value = values[i] - 100.0 - mean;
                let [count, sum] = &mut rows[get_row_index(i)];
                *count += 1.0;
                *sum += value;
                total_squares += value * value;
            }
            for [count, sum] in rows {
                let variance_ratio = 1.0 + tau * count;
                log_determinant_ratio += variance_ratio.ln();
                explained_squares += tau * sum.powi(2) / variance_ratio;
            }
            log_determinant_ratio -= (1.0 + empty_model_tau * stratum_size).ln();
            n += samples.len() as u32;
            degrees_of_freedom += (stratum_size - 1.0).max(0.0);
        }
        (total_squares > 1e-20).then(|| {
            (
                -0.5 * log_determinant_ratio
                    - degrees_of_freedom / 2.0 * (-explained_squares / total_squares).ln_1p(),
                n,
            )
        })
    }

    /// Returns the score and the sample count, or `None` if the score is undefined.
    pub fn compute_score(&mut self, snps: &[usize]) -> Option<(f64, u32)> {
        if let Some(&result) = self.cache.get(snps) {
            return result;
        }
        if let Some(values) = &self.dataset.values {
            let result = self.compute_quantitative_score(values, snps);
            return *self.cache.entry(snps.to_vec()).or_insert(result);
        }
        let sum_rows =
            |rows: &[[f64; 2]]| [0, 1].map(|class| rows.iter().map(|row| row[class]).sum::<f64>());
        let table = self.count_table(snps);
        let [controls, cases] = sum_rows(&table.concat());
        let n = controls + cases;
        let compute_score = || match self.name {
            "mdr" => table.concat().iter().map(|[x, y]| (x / controls).max(y / cases) / 2.0).sum(),
            _ => {
                let empty_model_table = table.iter().map(|rows| vec![sum_rows(rows)]).collect();
                let effective_snp_count =
                    snps.len() as f64 + (self.anchor_level_count - 1) as f64 / 2.0;
                self.compute_criterion(&table, effective_snp_count, n)
                    - self.compute_criterion(&empty_model_table, 0.0, n)
            }
        };
        let result = (controls > 0.0 && cases > 0.0).then(|| (compute_score(), n as u32));
        self.cache.insert(snps.to_vec(), result);
        result
    }

    /// Returns the score minus the best score of a proper subset, where the empty set scores 0.
    pub fn compute_gain(&mut self, snps: &[usize]) -> Option<f64> {
        let score = self.compute_score(snps)?.0;
        let subsets = (1..snps.len()).flat_map(|order| snps.iter().copied().combinations(order));
        let subset_scores = subsets.map(|subset| self.compute_score(&subset).unwrap().0);
        Some(score - subset_scores.fold(0.0, f64::max))
    }
}
