//! Compares LD and trait correlations with the dot products of explicit residuals.

use credloci::genotypes::encode_dosage;
use credloci::ld::{Regression, Variants, compute_correlations};
use credloci::{Genotypes, JobMonitor};
use itertools::Itertools;
use proptest::prelude::*;
use rand::prelude::*;

use crate::genotypes::draw_calls;
use crate::{build_proptest_config, dot};

/// Returns the component of `vector` that is orthogonal to `basis`, scaled to unit norm.
fn compute_unit_residual(mut vector: Vec<f64>, basis: &[Vec<f64>]) -> Vec<f64> {
    for basis_vector in basis {
        let projection = dot(&vector, basis_vector);
        for (value, basis_value) in vector.iter_mut().zip(basis_vector) {
            *value -= projection * basis_value;
        }
    }
    let norm = dot(&vector, &vector).sqrt();
    vector.iter().map(|value| value / norm).collect()
}

proptest! {
    #![proptest_config(build_proptest_config(40))]

    #[test]
    fn ld_matches_dot_products_of_residuals(
        seed: u64,
        n in 30..1200usize,
        m in 1..300usize,
        covariate_count in 0..3usize,
        is_weighted: bool,
    ) {
        let calls = draw_calls(seed, n, m);
        let mut rng = StdRng::seed_from_u64(!seed);
        let mut draw_vector = || (0..n).map(|_| rng.random_range(0.1..1.0)).collect_vec();
        let scales = if is_weighted { draw_vector() } else { vec![1.0; n] };
        let mut basis = vec![compute_unit_residual(scales.clone(), &[])];
        for _ in 0..covariate_count {
            basis.push(compute_unit_residual(draw_vector(), &basis));
        }
        let y = compute_unit_residual(draw_vector(), &basis);
        let compute_residual = |calls: &Vec<i8>| {
            let observations = calls.iter().filter(|&&call| call >= 0).map(|&call| f64::from(call));
            let mean = observations.clone().sum::<f64>() / observations.count() as f64;
            let values = calls.iter().map(|&call| if call < 0 { mean } else { f64::from(call) });
            let scaled_values = values.zip(&scales).map(|(value, scale)| value * scale).collect();
            compute_unit_residual(scaled_values, &basis)
        };
        let residuals = calls.iter().map(compute_residual).collect_vec();

        let genotypes = Genotypes::from_fn(n, m, |i, snp| calls[snp][i]).unwrap();
        let values = calls.iter().flatten().map(|&call| encode_dosage(call.into())).collect_vec();
        let regression = Regression {
            basis: &basis.concat(),
            scales: is_weighted.then_some(&scales),
            residual_trait: Some(&y),
        };
        let compute_ld = |variants, thread_count| {
            compute_correlations(variants, regression, Some(thread_count), &JobMonitor::default())
                .unwrap()
        };
        let call_ld = compute_ld(Variants::Calls(&genotypes), 1);
        let dosage_ld = compute_ld(Variants::Dosages { values: &values, sample_count: n }, 3);
        prop_assert_eq!(&call_ld.matrix, &dosage_ld.matrix);
        for (i, residual_i) in residuals.iter().enumerate() {
            prop_assert!((call_ld.trait_correlations[i] - dot(residual_i, &y)).abs() < 1e-5);
            for (j, residual_j) in residuals.iter().enumerate() {
                let r = f64::from(call_ld.matrix[i * m + j]);
                prop_assert!((r - dot(residual_i, residual_j)).abs() < 1e-5);
            }
        }
    }
}
