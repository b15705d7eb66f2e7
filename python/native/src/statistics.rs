//! Bindings of per-variant statistics: LD, z-scores from p-values, and the Hardy-Weinberg test.

use credloci::ld::{self, Correlations, Regression, Variants};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::Array;
use crate::genotypes::Genotypes;
use crate::interruptible::run_interruptible;

#[derive(FromPyObject)]
pub enum Source<'py> {
    Calls(Bound<'py, Genotypes>),
    /// Of shape `(variants, samples)`.
    Dosages(PyReadonlyArray2<'py, u16>),
}

/// Returns the flattened LD matrix, each variant's correlation with the trait, and its allele
/// frequency.
#[pyfunction]
pub fn compute_correlations<'py>(
    py: Python<'py>,
    source: Source<'py>,
    basis: PyReadonlyArray2<'py, f64>,
    scales: Option<PyReadonlyArray1<'py, f64>>,
    residual_trait: Option<PyReadonlyArray1<'py, f64>>,
    threads: Option<usize>,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<(Array<'py, f32>, Array<'py, f64>, Array<'py, f64>)> {
    let variants = match &source {
        Source::Calls(genotypes) => Variants::Calls(&genotypes.get().0),
        Source::Dosages(dosages) => {
            Variants::Dosages { values: dosages.as_slice()?, sample_count: dosages.shape()[1] }
        }
    };
    let regression = Regression {
        basis: basis.as_slice()?,
        scales: scales.as_ref().map(|vector| vector.as_slice()).transpose()?,
        residual_trait: residual_trait.as_ref().map(|vector| vector.as_slice()).transpose()?,
    };
    let Correlations { matrix, trait_correlations, frequencies } =
        run_interruptible(py, on_progress.as_ref(), |monitor| {
            ld::compute_correlations(variants, regression, threads, monitor)
        })?;
    Ok((matrix.into_pyarray(py), trait_correlations.into_pyarray(py), frequencies.into_pyarray(py)))
}

/// Converts the natural logs of two-sided p-values to |z|.
#[pyfunction]
pub fn convert_log_p_to_z<'py>(py: Python<'py>, log_p: PyReadonlyArray1<f64>) -> Array<'py, f64> {
    PyArray1::from_iter(
        py,
        log_p.as_array().iter().copied().map(credloci::stats::normal::convert_log_p_to_z),
    )
}

/// Returns a p-value for each row of `counts`: the counts of 0, 1, 2 and missing genotypes.
#[pyfunction]
pub fn compute_hardy_weinberg_p<'py>(
    py: Python<'py>,
    counts: PyReadonlyArray2<u32>,
) -> PyResult<Array<'py, f64>> {
    let (rows, _) = counts.as_slice()?.as_chunks::<4>();
    let p_values: Vec<_> = run_interruptible(py, None, |_| {
        let called_counts = rows.iter().map(|&[called_counts @ .., _]| called_counts);
        Ok(called_counts.map(credloci::genotypes::compute_hardy_weinberg_p).collect())
    })?;
    Ok(p_values.into_pyarray(py))
}
