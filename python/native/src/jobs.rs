//! Bindings of the searches that keep their state between time slices.

use std::time::Duration;

use credloci::scan::{self, PermutationSettings, TimeSlice};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::Array;
use crate::cohort::Cohort;
use crate::errors::OrRaise;
use crate::genotypes::Genotypes;
use crate::interaction::RankingRequest;
use crate::interruptible::run_interruptible;
use crate::order_results::OrderResult;
use crate::scan::SearchRequest;

fn build_time_slice(units: Vec<(u64, u64)>, seconds: f64) -> TimeSlice {
    TimeSlice {
        units: units.into_iter().map(|(start, end)| start..end).collect(),
        time_limit: Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
    }
}

#[pyclass(frozen, module = "credloci._native")]
pub struct Scan(scan::Scan);

#[pymethods]
impl Scan {
    #[new]
    fn new(
        py: Python<'_>,
        genotypes: &Genotypes,
        cohort: &Cohort,
        request: SearchRequest,
        rankings: RankingRequest,
    ) -> PyResult<Self> {
        let (settings, rankings) = (request.into_settings()?, rankings.into());
        run_interruptible(py, None, |monitor| {
            scan::Scan::with_rankings(&genotypes.0, &cohort.0, settings, rankings, monitor)
        })
        .map(Self)
    }

    #[getter]
    fn unit_count(&self) -> u64 {
        self.0.unit_count()
    }

    #[getter]
    fn thread_count(&self) -> usize {
        self.0.thread_count()
    }

    #[getter]
    fn memory_bytes(&self) -> usize {
        self.0.memory_bytes()
    }

    /// Runs one time slice. Returns the number of units completed, and each order's result.
    fn run_time_slice<'py>(
        &self,
        py: Python<'py>,
        units: Vec<(u64, u64)>,
        seconds: f64,
        cutoffs: Vec<[f64; 2]>,
        on_progress: Option<Py<PyAny>>,
    ) -> PyResult<(u64, Vec<OrderResult<'py>>)> {
        let time_slice = build_time_slice(units, seconds);
        let (completed_count, results) = run_interruptible(py, on_progress.as_ref(), |monitor| {
            self.0.run_time_slice(&time_slice, &cutoffs, monitor)
        })?;
        Ok((
            completed_count,
            OrderResult::from_results(py, results.into_iter().zip(self.0.model_counts())),
        ))
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct LatentModel<'py> {
    samples: PyReadonlyArray1<'py, usize>,
    baseline: PyReadonlyArray1<'py, f64>,
    covariate_basis: Vec<PyReadonlyArray1<'py, f64>>,
    families: Vec<(Vec<usize>, PyReadonlyArray1<'py, f32>)>,
}

impl From<LatentModel<'_>> for scan::LatentModel {
    fn from(LatentModel { samples, baseline, covariate_basis, families }: LatentModel) -> Self {
        let families = families
            .into_iter()
            .map(|(rows, factor)| scan::FamilyFactor { rows, factor: factor.as_array().to_vec() });
        Self {
            samples: samples.as_array().to_vec(),
            baseline: baseline.as_array().to_vec(),
            covariate_basis: covariate_basis.iter().map(|x| x.as_array().to_vec()).collect(),
            families: families.collect(),
        }
    }
}

#[pyclass(frozen, module = "credloci._native")]
pub struct Permutations(scan::Permutations, Py<Genotypes>);

#[pymethods]
impl Permutations {
    #[new]
    #[pyo3(signature = (genotypes, cohort, request, permutations, seed, size_prior, latent_model=None))]
    fn new(
        genotypes: Bound<'_, Genotypes>,
        cohort: &Cohort,
        request: SearchRequest,
        permutations: usize,
        seed: u64,
        size_prior: bool,
        latent_model: Option<LatentModel>,
    ) -> PyResult<Self> {
        let settings = request.into_settings()?;
        let permutation_settings =
            PermutationSettings { count: permutations, seed, has_size_prior: size_prior };
        let packed_genotypes = &genotypes.get().0;
        let mut permutations = run_interruptible(genotypes.py(), None, |monitor| {
            scan::Permutations::new(
                packed_genotypes,
                &cohort.0,
                settings,
                permutation_settings,
                monitor,
            )
        })?;
        if let Some(model) = latent_model {
            permutations = permutations.with_latent_model(model.into()).or_raise()?;
        }
        Ok(Self(permutations, genotypes.unbind()))
    }

    #[getter]
    fn unit_count(&self) -> u64 {
        self.0.unit_count()
    }

    /// Runs one time slice. Returns the number of units completed, and each permutation's maximum.
    fn run_time_slice<'py>(
        &self,
        py: Python<'py>,
        units: Vec<(u64, u64)>,
        seconds: f64,
        on_progress: Option<Py<PyAny>>,
    ) -> PyResult<(u64, Array<'py, f64>)> {
        let time_slice = build_time_slice(units, seconds);
        let genotypes = &self.1.get().0;
        let (completed_count, maxima) = run_interruptible(py, on_progress.as_ref(), |monitor| {
            self.0.run_time_slice(genotypes, &time_slice, monitor)
        })?;
        Ok((completed_count, maxima.into_pyarray(py)))
    }
}

#[pyfunction]
pub fn resolve_thread_count(requested: Option<usize>) -> PyResult<usize> {
    credloci::runtime::threads::resolve_thread_count(requested).or_raise()
}
