//! Bindings for packed genotypes and for PLINK's .bed format.

use std::borrow::Cow;
use std::path::PathBuf;

use credloci::Error;
use credloci::error::InputError;
use credloci::genotypes::{SampleMajorBuilder, SampleSet, SnpMajorBuilder};
use credloci::io::plink::{Bed, encode_bed};
use credloci::simd::Backend;
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::Array;
use crate::errors::OrRaise;
use crate::interruptible::run_interruptible;

pub type Indices<'py> = PyReadonlyArray1<'py, usize>;

/// An immutable matrix of hard calls, packed at two bits per call.
#[pyclass(frozen, module = "credloci._native")]
pub struct Genotypes(pub credloci::Genotypes);

#[pymethods]
impl Genotypes {
    /// The sample count and the SNP count.
    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.0.sample_count(), self.0.snp_count())
    }

    /// Writes the calls at the SNP indices `snps` to `out`, whose shape is (SNPs, samples).
    fn unpack(
        &self,
        py: Python<'_>,
        snps: Vec<usize>,
        mut out: PyReadwriteArray2<i8>,
    ) -> PyResult<()> {
        let calls = out.as_slice_mut()?;
        run_interruptible(py, None, |monitor| self.0.unpack(&snps, calls, monitor))
    }

    /// Copies the calls at these sample indices, which must be ascending, and SNP indices.
    fn select(&self, py: Python<'_>, samples: Indices, snps: Indices) -> PyResult<Self> {
        let samples = build_sample_set(&samples, self.0.sample_count())?;
        let snps = snps.as_slice()?;
        run_interruptible(py, None, |monitor| {
            self.0.select(&samples, snps, Backend::default(), monitor)
        })
        .map(Self)
    }

    /// Returns four counts per SNP, flattened: the `samples` with the calls 0, 1, 2 and missing.
    fn counts<'py>(&self, py: Python<'py>, samples: Indices) -> PyResult<Array<'py, u32>> {
        let samples = build_sample_set(&samples, self.0.sample_count())?;
        let counts = (0..self.0.snp_count()).flat_map(|snp| self.0.count_genotypes(snp, &samples));
        Ok(py.detach(|| counts.collect::<Vec<_>>()).into_pyarray(py))
    }

    /// Returns four counts and four sums of `values` per SNP, flattened: for the calls 0, 1, 2 and
    /// missing. A sample is excluded unless `is_included`.
    fn sum_by_genotype<'py>(
        &self,
        py: Python<'py>,
        snps: Indices,
        values: PyReadonlyArray1<i32>,
        is_included: PyReadonlyArray1<bool>,
        threads: Option<usize>,
    ) -> PyResult<(Array<'py, i64>, Array<'py, i64>)> {
        let snps = snps.as_slice()?;
        let pairs = values.as_slice()?.iter().zip(is_included.as_slice()?);
        let values: Vec<_> =
            pairs.map(|(&value, is_included)| is_included.then_some(value)).collect();
        let results = run_interruptible(py, None, |monitor| {
            self.0.sum_by_genotype(snps, &values, threads, monitor)
        })?;
        let counts: Vec<_> = results.iter().flat_map(|result| result.counts).collect();
        let sums: Vec<_> = results.iter().flat_map(|result| result.sums).collect();
        Ok((counts.into_pyarray(py), sums.into_pyarray(py)))
    }

    /// Encodes the .bed records of the SNPs `start..end`, with the header if `start` is 0.
    fn to_bed<'py>(&self, py: Python<'py>, start: usize, end: usize) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &encode_bed(&self.0, start..end))
    }

    // `new` and `__getnewargs__` implement pickling, which `multiprocessing` needs.
    #[new]
    fn new(samples: usize, snps: usize, bytes: &[u8]) -> PyResult<Self> {
        credloci::Genotypes::from_bytes(samples, snps, bytes).map(Self).or_raise()
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (usize, usize, Bound<'py, PyBytes>) {
        (self.0.sample_count(), self.0.snp_count(), PyBytes::new(py, self.0.as_bytes()))
    }
}

/// Packs a matrix of calls from blocks of rows, where the rows are either samples or SNPs.
#[pyclass(module = "credloci._native")]
pub struct Packer(Builder);

enum Builder {
    SampleMajor(SampleMajorBuilder),
    SnpMajor(SnpMajorBuilder),
}

#[pymethods]
impl Packer {
    #[new]
    fn new(columns: usize, is_snp_major: bool) -> Self {
        Self(if is_snp_major {
            Builder::SnpMajor(SnpMajorBuilder::new(columns))
        } else {
            Builder::SampleMajor(SampleMajorBuilder::new(columns))
        })
    }

    /// Appends the rows of `block`. Stops at an invalid call, and returns its sample index and SNP
    /// index.
    fn push(&mut self, block: PyReadonlyArray2<i8>) -> PyResult<Option<(usize, usize)>> {
        for row in block.as_array().rows() {
            let calls = row.as_slice().map_or_else(|| Cow::Owned(row.to_vec()), Cow::Borrowed);
            let result = match &mut self.0 {
                Builder::SampleMajor(builder) => builder.push(&calls),
                Builder::SnpMajor(builder) => builder.push(&calls),
            };
            if let Err(Error::Input(InputError::InvalidCall { sample_index, snp_index })) = result {
                return Ok(Some((sample_index, snp_index)));
            }
            result.or_raise()?;
        }
        Ok(None)
    }

    fn finish(&mut self, py: Python<'_>) -> PyResult<Genotypes> {
        match std::mem::replace(&mut self.0, Builder::SnpMajor(SnpMajorBuilder::new(0))) {
            Builder::SampleMajor(builder) => {
                run_interruptible(py, None, |monitor| builder.finish(monitor)).map(Genotypes)
            }
            Builder::SnpMajor(builder) => Ok(Genotypes(builder.finish())),
        }
    }
}

/// Reads the calls at these sample and SNP indices from a .bed. `shape` has the row counts of the
/// .fam and the .bim.
#[pyfunction]
pub fn read_bed(
    py: Python<'_>,
    path: PathBuf,
    shape: (usize, usize),
    samples: Indices,
    snps: Indices,
) -> PyResult<Genotypes> {
    let (sample_count, snp_count) = shape;
    let bed = Bed { path: &path, sample_count, snp_count };
    let samples = build_sample_set(&samples, sample_count)?;
    let snps = snps.as_slice()?;
    run_interruptible(py, None, |monitor| bed.read(&samples, snps, monitor)).map(Genotypes)
}

pub fn build_sample_set(sample_indices: &Indices, sample_count: usize) -> PyResult<SampleSet> {
    SampleSet::new(sample_indices.as_slice()?.iter().copied(), sample_count).or_raise()
}
