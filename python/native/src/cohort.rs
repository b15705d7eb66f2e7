//! The binding of [`credloci::scan::Cohort`].

use credloci::scan::Given;
use credloci::scores::Criterion;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::Array;
use crate::errors::OrRaise;

#[pyclass(frozen, module = "credloci._native")]
pub struct Cohort(pub credloci::scan::Cohort);

#[derive(FromPyObject)]
enum Phenotype<'py> {
    Binary(PyReadonlyArray1<'py, i8>),
    Quantitative(PyReadonlyArray1<'py, f64>),
}

/// A missing value is negative among integers, and NaN among floats.
#[pymethods]
impl Cohort {
    #[new]
    fn new(
        phenotype: Phenotype,
        given: Option<(PyReadonlyArray1<i64>, f64)>,
        score: &str,
        alpha: f64,
    ) -> PyResult<Self> {
        let given = given.map(|(strata, level_count)| (convert_codes(&strata), level_count));
        let given =
            given.as_ref().map(|(strata, level_count)| Given { strata, level_count: *level_count });
        let criterion = Criterion::new(score, alpha).or_raise()?;
        let cohort = match phenotype {
            Phenotype::Binary(classes) => {
                let is_case: Vec<_> =
                    classes.as_array().iter().map(|&y| (y >= 0).then_some(y > 0)).collect();
                credloci::scan::Cohort::new(&is_case, given, criterion)
            }
            Phenotype::Quantitative(values) => credloci::scan::Cohort::from_quantitative_trait(
                values.as_slice()?,
                given,
                criterion,
            ),
        };
        cohort.map(Self).or_raise()
    }

    fn with_anchor(&self, values: PyReadonlyArray1<i64>, levels: usize) -> PyResult<Self> {
        self.0.with_anchor(&convert_codes(&values), levels).map(Self).or_raise()
    }

    #[getter]
    fn is_logarithmic(&self) -> bool {
        self.0.criterion().is_logarithmic()
    }

    #[getter]
    fn is_bayesian(&self) -> bool {
        self.0.criterion().is_bayesian()
    }

    /// The numbers of controls and cases that are included.
    #[getter]
    fn class_totals(&self) -> (u32, u32) {
        self.0.strata().class_totals().into()
    }

    /// Each sample's stratum, or -1 if it is excluded.
    #[getter]
    fn strata<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        let strata =
            self.0.groups().iter().map(|group| group.map_or(-1, |group| i64::from(group / 2)));
        PyArray1::from_iter(py, strata)
    }

    /// The first sample of each stratum.
    #[getter]
    fn representatives(&self) -> Vec<usize> {
        self.0.representatives()
    }
}

/// Negative values become `None`.
fn convert_codes(values: &PyReadonlyArray1<i64>) -> Vec<Option<u32>> {
    values.as_array().iter().map(|&value| value.try_into().ok()).collect()
}
