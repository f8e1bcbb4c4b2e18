//! The class `Accumulator`.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use rule90::io::Save;

use crate::arguments::{self, Array, Int};
use crate::batch::{Batch, broadcast};
use crate::call::{OrRaise, collect, room_for, run, run_sized};
use crate::files;
use crate::vector::Hypervector;

/// A running sum of signs, for bundling a stream of vectors. It is exact at any count.
#[pyclass(module = "rule90", frozen)]
pub struct Accumulator(Mutex<rule90::Accumulator>);

impl From<rule90::Accumulator> for Accumulator {
    fn from(inner: rule90::Accumulator) -> Self {
        Self(Mutex::new(inner))
    }
}

impl Accumulator {
    pub fn lock(&self, py: Python) -> MutexGuard<'_, rule90::Accumulator> {
        self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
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
        let sum = &mut *self.lock(py);
        run_sized(py, vectors.nbytes(), || sum.add_weighted(&vectors, &weights))
    }

    /// The bundle of all that was added: the same bits as ``bundle`` gives.
    fn bundle(&self, py: Python) -> PyResult<Hypervector> {
        Ok(Hypervector::new(self.lock(py).bundle().or_raise()?, Batch::Single))
    }

    /// Bits in each vector.
    #[getter]
    fn dim(&self, py: Python) -> usize {
        self.lock(py).dim()
    }

    /// How many vectors were added.
    #[getter]
    fn count(&self, py: Python) -> u64 {
        self.lock(py).count()
    }

    /// A copy of the sum of signs at each position.
    #[getter]
    fn sums<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<i64>>> {
        room_for(self.dim(py), size_of::<i64>())?;
        Ok(PyArray1::from_slice(py, self.lock(py).sums()))
    }

    /// Write the sums to one file, which ``load`` opens.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let sum = &*self.lock(py);
        run(py, || sum.save(path))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        files::reduce(py, &*self.lock(py))
    }

    fn __eq__(&self, py: Python, other: &Self) -> bool {
        // Two locks are always taken in one order, so that no two threads wait for each other.
        let mut both = [self, other];
        both.sort_by_key(|each| std::ptr::from_ref(*each));
        std::ptr::eq(self, other) || *both[0].lock(py) == *both[1].lock(py)
    }

    fn __repr__(&self, py: Python) -> String {
        format!("Accumulator(dim={}, count={})", self.dim(py), self.count(py))
    }
}
