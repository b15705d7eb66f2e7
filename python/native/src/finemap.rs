//! Bindings of fine-mapping. The field names of the structs are the keys of Python dicts.

use credloci::finemap::{self as core, Diagnostic, EffectSettings, Settings, SizePrior};
use credloci::ld::{Entries, Ld};
use credloci::stats::posterior::{CredibleSet, CredibleSetThresholds};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::Array;
use crate::errors::OrRaise;
use crate::interruptible::run_interruptible;

#[derive(FromPyObject)]
enum Matrix<'py> {
    F64(PyReadonlyArray2<'py, f64>),
    F32(PyReadonlyArray2<'py, f32>),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Locus<'py> {
    names: Vec<String>,
    z: PyReadonlyArray1<'py, f64>,
    ld: Matrix<'py>,
    /// The index of each variant's row in `ld`.
    rows: Vec<usize>,
    n: Option<f64>,
    prior_variance: Option<Vec<f64>>,
    /// Each variant's sample size divided by the median of the locus.
    relative_sample_sizes: Option<Vec<f64>>,
}

impl Locus<'_> {
    fn as_core_locus(&self) -> PyResult<core::Locus<'_>> {
        let entries = match &self.ld {
            Matrix::F64(matrix) => Entries::F64(matrix.as_slice()?),
            Matrix::F32(matrix) => Entries::F32(matrix.as_slice()?),
        };
        let ld = Ld::new(entries).and_then(|ld| ld.select(&self.rows)).or_raise()?;
        Ok(core::Locus { names: &self.names, z: self.z.as_slice()?, ld })
    }

    fn to_effect_settings(&self) -> EffectSettings {
        EffectSettings { n: self.n, prior_variances: self.prior_variance.clone() }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Priors {
    max_causal: usize,
    n_causal: Option<usize>,
    prior_sizes: Option<Vec<f64>>,
    prior_weights: Option<Vec<f64>>,
    max_abs_r: Option<f64>,
    prior_configurations: Option<Vec<(Vec<usize>, f64)>>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct FinemapRequest {
    method: String,
    check_ld: bool,
    coverage: f64,
    min_abs_r: f64,
    top: usize,
    details: bool,
    tolerance: Option<f64>,
    seed: u64,
    threads: Option<usize>,
    backend: String,
}

/// Fails if the name of the method or of the back end is invalid.
fn build_settings(
    priors: Priors,
    request: FinemapRequest,
    effects: EffectSettings,
    relative_sample_sizes: Option<Vec<f64>>,
) -> PyResult<Settings> {
    let size_prior = match (priors.prior_sizes, priors.n_causal) {
        (Some(probabilities), _) => SizePrior::Weighted(probabilities),
        (None, Some(size)) => SizePrior::Exactly(size),
        (None, None) => SizePrior::UpTo(priors.max_causal),
    };
    Ok(Settings {
        effects,
        size_prior,
        prior_weights: priors.prior_weights,
        max_abs_r: priors.max_abs_r,
        prior_configurations: priors.prior_configurations,
        method: request.method.parse().or_raise()?,
        check_ld: request.check_ld,
        relative_sample_sizes,
        credible_set_thresholds: CredibleSetThresholds {
            coverage: request.coverage,
            min_abs_r: request.min_abs_r,
        },
        top: request.top,
        with_details: request.details,
        tolerance: request.tolerance,
        seed: request.seed,
        thread_count: request.threads,
        backend: request.backend.parse().or_raise()?,
    })
}

/// Sets of variant indices, as their concatenation and the size of each.
#[derive(IntoPyObject)]
pub struct Sets<'py> {
    members: Array<'py, u32>,
    sizes: Array<'py, i64>,
}

impl<'py> Sets<'py> {
    fn new<T>(py: Python<'py>, rows: &[T], get_members: fn(&T) -> &[usize]) -> Self {
        Self {
            members: PyArray1::from_iter(py, rows.iter().flat_map(get_members).map(|&j| j as u32)),
            sizes: PyArray1::from_iter(py, rows.iter().map(|row| get_members(row).len() as i64)),
        }
    }
}

/// A dict of `float64` arrays, in which NaN is a missing value.
type Columns<'py> = Bound<'py, PyDict>;
type Getter<T> = fn(&T) -> Option<f64>;

fn build_columns<'py, T>(
    py: Python<'py>,
    rows: &[T],
    getters: &[(&str, Getter<T>)],
) -> PyResult<Columns<'py>> {
    let columns = PyDict::new(py);
    for (name, get_value) in getters {
        let values = rows.iter().map(|row| get_value(row).unwrap_or(f64::NAN));
        columns.set_item(name, PyArray1::from_iter(py, values))?;
    }
    Ok(columns)
}

#[derive(IntoPyObject)]
pub struct Details<'py> {
    log_evidence: f64,
    /// For each top configuration, the mean and standard deviation of each member's effect.
    effects: Vec<Vec<(f64, f64)>>,
    /// For each top configuration, the mean and variance of `β' R β`.
    explained: Vec<(f64, f64)>,
    /// For each reported size, the log Bayes factor and the probabilities of each signal.
    signals: Vec<Vec<(f64, Array<'py, f64>)>>,
}

impl<'py> Details<'py> {
    fn new(py: Python<'py>, details: core::Details) -> Self {
        let (effects, explained) = details
            .joint_effects
            .into_iter()
            .map(|effects| (effects.member_effects, effects.explained_variance))
            .unzip();
        let convert_signal =
            |signal: core::Signal| (signal.log_bf, PyArray1::from_vec(py, signal.probabilities));
        let signals = details
            .signals
            .into_iter()
            .map(|signals| signals.into_iter().map(convert_signal).collect())
            .collect();
        Self { log_evidence: details.log_evidence, effects, explained, signals }
    }
}

#[derive(IntoPyObject)]
pub struct Fit<'py> {
    excluded: Vec<Option<&'static str>>,
    estimates: Columns<'py>,
    configurations: (Sets<'py>, Columns<'py>),
    credible_sets: (Sets<'py>, Columns<'py>),
    partners: Vec<Option<usize>>,
    diagnostics: Columns<'py>,
    sizes: Vec<f64>,
    /// The sweep count, and whether the sampler converged.
    sampled: Option<(usize, bool)>,
    prior_variance: Vec<f64>,
    adjusted_z: bool,
    /// The inflation and the ridge.
    noise: (f64, f64),
    ld_repair: f64,
    details: Option<Details<'py>>,
}

impl<'py> Fit<'py> {
    fn new(py: Python<'py>, fit: core::Fit) -> PyResult<Self> {
        let estimate_getters: [(_, Getter<Result<core::Estimate, _>>); _] = [
            ("pip", |row| Some(row.ok()?.pip)),
            ("pip_error", |row| Some(row.ok()?.pip_error)),
            ("effect_mean", |row| Some(row.ok()?.effect_mean)),
            ("effect_sd", |row| Some(row.ok()?.effect_sd)),
        ];
        let configuration_getters: [(_, Getter<core::Configuration>); _] =
            [("log_bf", |row| Some(row.log_bf)), ("posterior", |row| Some(row.posterior))];
        let credible_set_getters: [(_, Getter<CredibleSet>); _] =
            [("coverage", |row| Some(row.coverage)), ("min_abs_r", |row| Some(row.min_abs_r))];
        let diagnostic_getters: [(_, Getter<Option<Diagnostic>>); _] = [
            ("r", |row| row.as_ref()?.partner.map(|(_, r)| r)),
            ("z", |row| Some(row.as_ref()?.z)),
            ("expected_z", |row| Some(row.as_ref()?.expected_z)),
            ("residual", |row| Some(row.as_ref()?.residual)),
            ("flip_log_lr", |row| row.as_ref()?.flip_log_lr),
        ];
        let get_partner = |row: &Option<Diagnostic>| row.as_ref()?.partner.map(|(index, _)| index);
        Ok(Self {
            excluded: fit.estimates.iter().map(|row| Some(row.err()?.reason())).collect(),
            estimates: build_columns(py, &fit.estimates, &estimate_getters)?,
            configurations: (
                Sets::new(py, &fit.configurations, |row| &row.variants),
                build_columns(py, &fit.configurations, &configuration_getters)?,
            ),
            credible_sets: (
                Sets::new(py, &fit.credible_sets, |row| &row.variants),
                build_columns(py, &fit.credible_sets, &credible_set_getters)?,
            ),
            partners: fit.diagnostics.iter().map(get_partner).collect(),
            diagnostics: build_columns(py, &fit.diagnostics, &diagnostic_getters)?,
            sizes: fit.size_posteriors,
            sampled: fit.sampling.map(|summary| (summary.sweep_count, summary.has_converged)),
            prior_variance: fit.prior_variances,
            adjusted_z: fit.is_z_adjusted,
            noise: (fit.noise.inflation, fit.noise.ridge),
            ld_repair: fit.ld_repair,
            details: fit.details.map(|details| Details::new(py, details)),
        })
    }
}

/// Fine-maps `locus`. `on_progress` is called with the completed and the total work.
#[pyfunction]
pub fn finemap<'py>(
    py: Python<'py>,
    locus: Locus<'py>,
    priors: Priors,
    request: FinemapRequest,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<Fit<'py>> {
    let core_locus = locus.as_core_locus()?;
    let settings = build_settings(
        priors,
        request,
        locus.to_effect_settings(),
        locus.relative_sample_sizes.clone(),
    )?;
    let fit = run_interruptible(py, on_progress.as_ref(), |monitor| {
        core::finemap(&core_locus, &settings, monitor)
    })?;
    Fit::new(py, fit)
}

/// Makes every check of the settings of `finemap` that needs no locus.
#[pyfunction]
pub fn validate_finemap_settings(
    priors: Priors,
    request: FinemapRequest,
    n: Option<f64>,
    prior_variance: Option<Vec<f64>>,
) -> PyResult<()> {
    let effects = EffectSettings { n, prior_variances: prior_variance };
    build_settings(priors, request, effects, None)?.validate().or_raise()
}

/// Returns the log Bayes factor of the configuration `variants` against the null configuration.
#[pyfunction]
pub fn compute_log_bayes_factor(locus: Locus<'_>, variants: Vec<usize>) -> PyResult<f64> {
    let effects = locus.to_effect_settings();
    core::compute_log_bayes_factor(&locus.as_core_locus()?, &variants, &effects).or_raise()
}
