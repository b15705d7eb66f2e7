//! The interaction score by explicit regression on each split, sharing no code with the product.

use std::collections::BTreeMap;

use itertools::Itertools;
use statrs::function::gamma::gamma_ur;

use crate::dot;

/// The residuals of one null model, with `None` for an excluded sample.
pub struct InteractionReference<'a> {
    calls: &'a [Vec<i8>],
    residuals: Vec<Option<f64>>,
    pseudocount: f64,
}

struct Cell {
    genotypes: Vec<i8>,
    /// The square root of the weight of the cell's mean.
    scale: f64,
    mean: f64,
    product: f64,
    shrinkage: f64,
}

impl<'a> InteractionReference<'a> {
    /// Centres `values` in each of `strata`, and scales them to the variance `1 / inflation`.
    pub fn new(
        calls: &'a [Vec<i8>],
        values: &[f64],
        strata: &[Option<u16>],
        inflation: f64,
    ) -> Self {
        let members = strata.iter().zip(values).filter(|(_, value)| !value.is_nan());
        let groups = members.map(|(stratum, &value)| (*stratum, value)).into_group_map();
        let means: BTreeMap<_, _> =
            groups.iter().map(|(stratum, values)| (*stratum, compute_mean(values, 1))).collect();
        let centre = |(stratum, value): (&Option<u16>, &f64)| {
            (stratum.is_some() && !value.is_nan()).then(|| value - means[stratum])
        };
        let centred = strata.iter().zip(values).map(centre).collect_vec();
        let included = centred.iter().flatten().copied().collect_vec();
        let variance = compute_mean(&included, 2);
        let excess_kurtosis = compute_mean(&included, 4) / variance.powi(2) - 3.0;
        let scale = (variance * inflation).sqrt();
        Self {
            calls,
            residuals: centred.iter().map(|value| value.map(|value| value / scale)).collect(),
            pseudocount: 1.0 + 2.0 * excess_kurtosis.max(0.0),
        }
    }

    /// Returns the score before the correction for the number of models. The product is centred
    /// on the samples of `cohort`.
    pub fn compute_score(&self, snps: &[usize], cohort: &Self) -> f64 {
        let (order, cells) = (snps.len(), self.build_cells(snps, cohort));
        let means = cells.iter().map(|cell| cell.scale * cell.mean).collect_vec();
        let products = cells.iter().map(|cell| cell.scale * cell.product).collect_vec();
        let score_split = |subset: Vec<usize>| {
            let complement = (0..order).filter(|axis| !subset.contains(axis)).collect_vec();
            let basis = build_additive_basis(&cells, [&subset, &complement]);
            let residuals = project_out(&basis, means.clone());
            let table = dot(&residuals, &residuals);
            let (product, table, df) = if order == 2 {
                let terms = project_out(&basis, products.clone());
                let is_estimable = dot(&terms, &terms) > 1e-12 * (1.0 + dot(&products, &products));
                let product = dot(&terms, &residuals).powi(2) / dot(&terms, &terms);
                (if is_estimable { product } else { 0.0 }, table, cells.len() - basis.len())
            } else {
                let product = dot(&products, &means).powi(2) / (dot(&products, &products) + 1e-9);
                let shrinkage: f64 = cells.iter().map(|cell| cell.shrinkage).sum();
                let df = [subset.len(), complement.len()].map(|size| 3usize.pow(size as u32) - 1);
                let sparsity_term = 3f64.powi(order as i32) - shrinkage;
                (product.min(table), table + sparsity_term, df[0] * df[1])
            };
            -(compute_p(product, 1) * 1.5).min(compute_p(table, df) * 3.0).ln()
        };
        let subsets = (1..order).powerset().filter(|subset| !subset.is_empty());
        subsets.map(score_split).fold(f64::INFINITY, f64::min)
    }

    fn build_cells(&self, snps: &[usize], cohort: &Self) -> Vec<Cell> {
        let mut residuals_by_genotypes = BTreeMap::<_, Vec<f64>>::new();
        for (sample, residual) in self.residuals.iter().enumerate() {
            let genotypes = snps.iter().map(|&snp| self.calls[snp][sample]).collect_vec();
            if let Some(residual) = residual
                && genotypes.iter().all(|&call| call >= 0)
            {
                residuals_by_genotypes.entry(genotypes).or_default().push(*residual);
            }
        }
        let mean_calls = snps.iter().map(|&snp| cohort.compute_mean_call(snp)).collect_vec();
        let build_cell = |(genotypes, residuals): (Vec<i8>, Vec<f64>)| {
            let count = residuals.len() as f64;
            let factors = genotypes.iter().zip(&mean_calls);
            Cell {
                scale: count / (count + self.pseudocount).sqrt(),
                mean: compute_mean(&residuals, 1),
                product: factors.map(|(&call, mean)| f64::from(call) - mean).product(),
                shrinkage: count / (count + self.pseudocount),
                genotypes,
            }
        };
        residuals_by_genotypes.into_iter().map(build_cell).collect()
    }

    fn compute_mean_call(&self, snp: usize) -> f64 {
        let samples = self.calls[snp].iter().zip(&self.residuals);
        let called = samples.filter(|&(&call, residual)| call >= 0 && residual.is_some());
        compute_mean(&called.map(|(&call, _)| f64::from(call)).collect_vec(), 1)
    }
}

/// Returns an orthonormal basis of the weighted indicators of each side's genotypes.
fn build_additive_basis(cells: &[Cell], sides: [&[usize]; 2]) -> Vec<Vec<f64>> {
    let mut basis = Vec::new();
    for axes in sides {
        let get_level = |cell: &Cell| axes.iter().map(|&axis| cell.genotypes[axis]).collect_vec();
        let levels = cells.iter().map(get_level).collect_vec();
        for level in levels.iter().unique() {
            let entries = cells.iter().zip(&levels);
            let column = entries.map(|(cell, other)| cell.scale * f64::from(other == level));
            let column = project_out(&basis, column.collect());
            let norm = dot(&column, &column).sqrt();
            if norm > 1e-7 {
                basis.push(column.iter().map(|value| value / norm).collect());
            }
        }
    }
    basis
}

fn project_out(basis: &[Vec<f64>], mut column: Vec<f64>) -> Vec<f64> {
    for vector in basis {
        let coefficient = dot(vector, &column);
        column.iter_mut().zip(vector).for_each(|(value, entry)| *value -= coefficient * entry);
    }
    column
}

fn compute_mean(values: &[f64], power: i32) -> f64 {
    values.iter().map(|value| value.powi(power)).sum::<f64>() / values.len() as f64
}

fn compute_p(statistic: f64, df: usize) -> f64 {
    if df == 0 || statistic < 1e-20 { 1.0 } else { gamma_ur(df as f64 / 2.0, statistic / 2.0) }
}
