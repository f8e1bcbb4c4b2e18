//! The studies, for `rule90.studies`. Settings, jobs and tables cross as JSON.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rule90_studies::{Descent, Job, STUDIES, Settings, Solver};

use crate::arguments::{self, Int};
use crate::call::{OrRaise, run};

/// A study with its settings and its results so far.
#[pyclass(frozen, module = "rule90._native")]
pub struct Sweep {
    inner: rule90_studies::Sweep,
    folder: Option<PathBuf>,
}

#[pymethods]
impl Sweep {
    #[new]
    fn new(py: Python, name: &str, settings: &str, folder: Option<PathBuf>) -> PyResult<Self> {
        run(py, || {
            let inner = rule90_studies::Sweep::new(name, Settings::from_json(settings)?)?;
            let inner = if let Some(folder) = &folder { inner.resume(folder)? } else { inner };
            Ok(Self { inner, folder })
        })
    }

    /// The jobs that can run now.
    fn pending(&self, py: Python) -> PyResult<Vec<String>> {
        run(py, || Ok(self.inner.pending()?.iter().map(Job::to_string).collect()))
    }

    /// Keep the result of a job.
    fn record(&self, py: Python, job: &str, values: Vec<f64>) -> PyResult<()> {
        run(py, || self.inner.record(job.parse()?, values))
    }

    /// Run what is left, and return the table, the claims and the plot.
    fn run(&self, py: Python) -> PyResult<(String, Vec<String>, String)> {
        run(py, || {
            let outcome = self.inner.run()?;
            self.folder.as_ref().map(|folder| outcome.save(folder)).transpose()?;
            let claims = outcome.claims.iter().map(|claim| claim.to_json().to_string());
            Ok((outcome.table.to_json().to_string(), claims.collect(), outcome.svg()))
        })
    }
}

/// The name and the summary of each study.
#[pyfunction]
pub fn list_studies() -> Vec<(&'static str, &'static str)> {
    STUDIES.iter().map(|study| (study.name, study.summary)).collect()
}

/// Run one job of a study.
#[pyfunction]
pub fn run_job(py: Python, job: &str, device: &str) -> PyResult<Vec<f64>> {
    let (job, device): (Job, _) = (job.parse().or_raise()?, arguments::device(py, device)?);
    run(py, || job.run(device))
}

/// Run a baseline on one query, and return its indices, iterations and coefficients.
#[pyfunction]
pub fn run_baseline(
    py: Python,
    method: &str,
    query: &Bound<PyAny>,
    books: Vec<Bound<PyAny>>,
    max_iterations: Int,
) -> PyResult<(Vec<usize>, u64, Vec<Vec<f32>>)> {
    let baseline = method.parse::<Solver>().or_raise()?.baseline().ok_or_else(|| {
        PyValueError::new_err(format!("{method:?} is a resonator, not a baseline: use factorize"))
    })?;
    let own_vector = |each| crate::arguments::vectors(each, None).map(|each| (*each.inner).clone());
    let books = books.iter().map(own_vector).collect::<PyResult<Vec<_>>>()?;
    let (query, max_iterations) = (own_vector(query)?, max_iterations.get("max_iterations")?);
    run(py, || {
        let mut descent = Descent::new(baseline, &books)?;
        let iterations = descent.run(&query, max_iterations, |_| {})?;
        Ok((descent.indices(), iterations, descent.coefficients()))
    })
}
