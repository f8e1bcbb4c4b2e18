//! The class `Accumulator`.

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rule90::io::Save;

use crate::arguments::{self, Array, Int};
use crate::batch::{Batch, broadcast};
use crate::call::{OrRaise, collect, room_for, run};
use crate::files;
use crate::models::binary::Hypervector;
use crate::shared::Shared;

/// A running sum of signs, for bundling a stream of vectors. It is exact at any count.
#[pyclass(module = "rule90", frozen)]
pub struct Accumulator(Shared<rule90::Accumulator>);

impl From<rule90::Accumulator> for Accumulator {
    fn from(inner: rule90::Accumulator) -> Self {
        Self(inner.into())
    }
}

impl Accumulator {
    /// Raises `MemoryError` unless there is room for a copy of the sums.
    fn room_for_copy(&self) -> PyResult<()> {
        room_for(self.dim(), size_of::<i64>())
    }

    fn snapshot(&self) -> PyResult<rule90::Accumulator> {
        self.room_for_copy().map(|()| self.0.snapshot())
    }
}

#[pymethods]
impl Accumulator {
    #[new]
    #[pyo3(signature = (dim=Int(10_000)), text_signature = "(dim=10000)")]
    fn new(dim: Int) -> PyResult<Self> {
        rule90::Accumulator::new(dim.get("dim")?).or_raise().map(Self::from)
    }

    /// Add a vector, or each of a batch.
    ///
    /// ``weights`` is one whole number, or one for each vector. A negative weight subtracts.
    #[pyo3(signature = (vectors, weights=None))]
    fn add(
        &self,
        py: Python,
        vectors: &Bound<PyAny>,
        weights: Option<&Bound<PyAny>>,
    ) -> PyResult<()> {
        let Hypervector { inner: vectors, batch } = arguments::vectors(vectors, None)?;
        let weights = match (weights, batch) {
            (None, _) => vec![1.0],
            (Some(weights), Batch::Grid(axes)) => broadcast(weights, &axes)?.values()?,
            (Some(weights), _) => Array::new(weights)?.list("weights")?,
        };
        if let Some(weight) = weights.iter().find(|&&weight| f64::from(weight as i32) != weight) {
            return Err(PyValueError::new_err(format!(
                "weights must be whole numbers up to 2^30, not {weight}: bundle takes real ones"
            )));
        }
        let count = if weights.len() == 1 { vectors.len() } else { weights.len() };
        let weights = collect(weights.iter().cycle().take(count).map(|&weight| Ok(weight as i32)))?;
        self.room_for_copy()?;
        self.0.change(py, vectors.nbytes(), |sum| sum.add_weighted(&vectors, &weights))
    }

    /// The bundle of all that was added: the same bits as ``bundle`` gives.
    fn bundle(&self) -> PyResult<Hypervector> {
        Ok(Hypervector::new(self.0.peek(|sum| sum.bundle()).or_raise()?, Batch::Single))
    }

    /// Bits in each vector.
    #[getter]
    fn dim(&self) -> usize {
        self.0.peek(|sum| sum.dim())
    }

    /// How many vectors were added.
    #[getter]
    fn count(&self) -> u64 {
        self.0.peek(|sum| sum.count())
    }

    /// A copy of the sum of signs at each position.
    #[getter]
    fn sums<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<i64>>> {
        self.room_for_copy()?;
        Ok(PyArray1::from_vec(py, self.0.peek(|sum| sum.sums().to_vec())))
    }

    /// Write the sums to one file, which ``load`` opens.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let sum = self.snapshot()?;
        run(py, || sum.save(path))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        files::reduce(py, &self.snapshot()?)
    }

    fn __eq__(&self, other: &Self) -> PyResult<bool> {
        let own = self.snapshot()?;
        Ok(other.0.peek(|other| own == *other))
    }

    fn __repr__(&self) -> String {
        format!("Accumulator(dim={}, count={})", self.dim(), self.count())
    }
}
