//! Bindings of the genomic relationships between samples.

use credloci::relatedness::{self, PairSearch};
use credloci::runtime::threads::resolve_thread_count;
use credloci::simd::Backend;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::Array;
use crate::errors::OrRaise;
use crate::genotypes::{Genotypes, Indices, build_sample_set};
use crate::interruptible::run_interruptible;

/// Selects common, mostly called SNPs that are not in strong LD. Returns their indices, and their
/// flattened counts of the calls 0, 1, 2 and missing.
#[pyfunction]
pub fn prune_snps<'py>(
    py: Python<'py>,
    genotypes: &Genotypes,
) -> PyResult<(Array<'py, usize>, Array<'py, u32>)> {
    let selection = run_interruptible(py, None, |monitor| {
        relatedness::prune_snps(&genotypes.0, Backend::default(), monitor)
    })?;
    let (snps, counts): (Vec<_>, Vec<_>) = selection.into_iter().unzip();
    Ok((snps.into_pyarray(py), counts.into_flattened().into_pyarray(py)))
}

/// The calls of some samples at some SNPs, in sample-major order.
#[pyclass(frozen, module = "credloci._native")]
pub struct RelationshipPanel(relatedness::RelationshipPanel);

#[pymethods]
impl RelationshipPanel {
    /// `samples` must be ascending. The orthonormal rows of `basis` are projected out.
    #[new]
    #[pyo3(signature = (genotypes, samples, snps, basis, backend=None))]
    fn new(
        py: Python<'_>,
        genotypes: &Genotypes,
        samples: Indices,
        snps: Indices,
        basis: PyReadonlyArray2<f32>,
        backend: Option<&str>,
    ) -> PyResult<Self> {
        let backend = backend.map_or_else(|| Ok(Backend::default()), str::parse).or_raise()?;
        let samples = build_sample_set(&samples, genotypes.0.sample_count())?;
        let (snps, basis) = (snps.as_slice()?, basis.as_slice()?);
        run_interruptible(py, None, |monitor| {
            let calls = genotypes.0.select(&samples, snps, backend, monitor)?;
            // Panels of different SNPs must be imputed independently.
            let seed = snps.first().map_or(0, |&snp| snp as u64);
            relatedness::RelationshipPanel::new(calls, basis, seed, backend, monitor)
        })
        .map(Self)
    }

    /// Returns the flattened relationship matrix of each row of `samples`, which index the panel.
    fn compute_matrices<'py>(
        &self,
        py: Python<'py>,
        samples: PyReadonlyArray2<usize>,
        threads: Option<usize>,
    ) -> PyResult<Array<'py, f32>> {
        let (size, samples) = (samples.shape()[1], samples.as_slice()?);
        let matrices = run_interruptible(py, None, |monitor| {
            self.0.compute_matrices(samples, size, resolve_thread_count(threads)?, monitor)
        })?;
        Ok(matrices.into_pyarray(py))
    }

    /// Returns the flattened pairs that pass both `thresholds`, the first in `screening_panel`, and
    /// their relationships. Returns `None` if there are more than `max_pair_count`.
    fn find_pairs<'py>(
        &self,
        py: Python<'py>,
        screening_panel: &Self,
        thresholds: (f32, f32),
        max_pair_count: usize,
        threads: Option<usize>,
        on_progress: Option<Py<PyAny>>,
    ) -> PyResult<Option<(Array<'py, u32>, Array<'py, f32>)>> {
        let search = PairSearch {
            screening_panel: &screening_panel.0,
            screening_threshold: thresholds.0,
            panel: &self.0,
            threshold: thresholds.1,
            max_pair_count,
        };
        let pairs = run_interruptible(py, on_progress.as_ref(), |monitor| {
            search.run(resolve_thread_count(threads)?, monitor)
        })?;
        Ok(pairs.map(|pairs| {
            let samples = PyArray1::from_iter(py, pairs.iter().flat_map(|pair| pair.samples));
            (samples, PyArray1::from_iter(py, pairs.iter().map(|pair| pair.relationship)))
        }))
    }
}
