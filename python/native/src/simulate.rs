//! Bindings of `credloci::simulate` and `credloci::study`.

use credloci::simulate as simulator;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::Array;
use crate::errors::OrRaise;
use crate::genotypes::Genotypes;
use crate::interruptible::run_interruptible;

/// A validated penetrance table with its minor allele frequencies.
#[pyclass(frozen, module = "credloci._native")]
pub struct Penetrance(simulator::Penetrance);

#[pymethods]
impl Penetrance {
    #[new]
    fn new(table: Vec<f64>, mafs: Vec<f64>) -> PyResult<Self> {
        simulator::Penetrance::new(table, mafs).map(Self).or_raise()
    }

    fn __getnewargs__(&self) -> (&[f64], &[f64]) {
        (self.0.table(), self.0.mafs())
    }

    /// Returns the table of a random pure, strict model.
    #[staticmethod]
    fn pure(
        py: Python<'_>,
        mafs: Vec<f64>,
        heritability: f64,
        prevalence: Option<f64>,
        seed: u64,
    ) -> PyResult<Vec<f64>> {
        let model = py
            .detach(|| simulator::Penetrance::generate_pure(&mafs, heritability, prevalence, seed));
        Ok(model.or_raise()?.table().to_vec())
    }

    #[getter]
    fn prevalence(&self) -> f64 {
        self.0.prevalence()
    }

    #[getter]
    fn heritability(&self) -> f64 {
        self.0.heritability()
    }
}

/// The dict form of `simulator::Design`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Design {
    cases: usize,
    controls: usize,
    snps: usize,
    noise_maf: [f64; 2],
    missing: f64,
    causal_snps: Option<Vec<usize>>,
}

impl From<Design> for simulator::Design {
    fn from(Design { cases, controls, snps, noise_maf, missing, causal_snps }: Design) -> Self {
        Self {
            case_count: cases,
            control_count: controls,
            snp_count: snps,
            noise_maf,
            missing_rate: missing,
            causal_snps,
        }
    }
}

/// Simulates a cohort, and returns its genotypes, its case status and the causal SNPs' indices.
#[pyfunction]
pub fn simulate<'py>(
    py: Python<'py>,
    model: &Penetrance,
    design: Design,
    seed: u64,
) -> PyResult<(Genotypes, Array<'py, bool>, Vec<usize>)> {
    let cohort = run_interruptible(py, None, |monitor| {
        simulator::simulate(&model.0, &design.into(), seed, monitor)
    })?;
    Ok((Genotypes(cohort.genotypes), cohort.is_case.into_pyarray(py), cohort.causal_snps))
}

/// The dict form of `credloci::study::Study`, without its models.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Study {
    designs: Vec<Design>,
    replicates: usize,
    criteria: Vec<String>,
    max_order: usize,
    folds: usize,
    seed: u64,
    threads: Option<usize>,
    backend: String,
}

/// Runs a study, and returns each selected model's number of causal SNPs and its order.
#[pyfunction]
pub fn run_study<'py>(
    py: Python<'py>,
    models: Vec<PyRef<Penetrance>>,
    request: Study,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<(Array<'py, u8>, Array<'py, u8>)> {
    let Study { designs, replicates, criteria, max_order, folds, seed, threads, backend } = request;
    let study = credloci::study::Study {
        models: models.iter().map(|model| model.0.clone()).collect(),
        designs: designs.into_iter().map(Design::into).collect(),
        criteria: criteria.iter().map(|name| name.parse().or_raise()).collect::<PyResult<_>>()?,
        backend: backend.parse().or_raise()?,
        replicate_count: replicates,
        max_order,
        fold_count: folds,
        seed,
        thread_count: threads,
    };
    let outcomes = run_interruptible(py, on_progress.as_ref(), |monitor| study.run(monitor))?;
    let true_positive_counts = outcomes.iter().map(|outcome| outcome.true_positive_count);
    let orders = outcomes.iter().map(|outcome| outcome.order);
    Ok((PyArray1::from_iter(py, true_positive_counts), PyArray1::from_iter(py, orders)))
}
