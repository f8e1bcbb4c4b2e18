//! Binding, bundling, permutation, distance and noise.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::PyTuple;
use rule90::io::Save;

use crate::arguments::{self, Array, Given, Int, optional};
use crate::call::{OrRaise, collect, room_for, run, run_sized};
use crate::files;
use crate::phasor::{self, Phasor, is_phasor};
use crate::results::Axis;
use crate::vector::Hypervector;

/// The product of two, which is the common case and needs no list.
#[inline]
pub fn pair(py: Python, a: &Hypervector, b: &Hypervector) -> PyResult<Hypervector> {
    let bytes = a.inner.nbytes() + b.inner.nbytes();
    let inner = run_sized(py, bytes, || rule90::bind(&[&a.inner, &b.inner]))?;
    Ok(Hypervector::new(inner, a.single && b.single))
}

/// The product of the vectors: their XOR. One vector pairs with every vector of a batch.
///
/// Binding is its own inverse, and the product is unlike any of its factors. Phasors are
/// multiplied instead, and ``unbind`` undoes that.
#[pyfunction]
#[pyo3(signature = (first=Given(None), second=Given(None), /, *rest), text_signature = "(*vectors)")]
pub fn bind<'py>(
    py: Python<'py>,
    first: Given<'py>,
    second: Given<'py>,
    rest: &Bound<'py, PyTuple>,
) -> PyResult<Py<PyAny>> {
    // Naming the first two spares the common call a tuple, which takes as long as the XOR.
    if let (Some(a), Some(b), true) = (&first.0, &second.0, rest.is_empty())
        && let (Ok(a), Ok(b)) = (a.cast_exact::<Hypervector>(), b.cast_exact::<Hypervector>())
    {
        return pair(py, a.get(), b.get())?.into_py_any(py);
    }
    let vectors = collect(first.0.into_iter().chain(second.0).chain(rest).map(Ok))?;
    if vectors.iter().any(is_phasor) {
        return phasor::product(&PyTuple::new(py, vectors)?)?.into_py_any(py);
    }
    let factors = collect(vectors.iter().map(|factor| arguments::vectors(factor, None)))?;
    let inner = collect(factors.iter().map(|factor| Ok(&*factor.inner)))?;
    let product =
        run_sized(py, inner.iter().map(|each| each.nbytes()).sum(), || rule90::bind(&inner))?;
    Hypervector::new(product, factors.iter().all(|factor| factor.single)).into_py_any(py)
}

/// The majority of a batch, bit by bit: one vector that is close to each member.
///
/// With ``weights``, one real number a member, it is the sign of the weighted sum of their signs.
/// Ties are broken by a hash of the rest of the result, so the order does not matter.
/// Phasors give their sum.
#[pyfunction]
#[pyo3(signature = (batch, weights=None))]
pub fn bundle(
    py: Python,
    batch: &Bound<PyAny>,
    weights: Option<&Bound<PyAny>>,
) -> PyResult<Py<PyAny>> {
    let weights = weights.map(|weights| Array::new(weights)?.list("weights")).transpose()?;
    if is_phasor(batch) {
        return phasor::sum(batch, weights.as_deref())?.into_py_any(py);
    }
    let bundle = arguments::vectors(batch, None)?.map(py, |batch| match &weights {
        Some(weights) => batch.bundle_weighted(weights),
        None => batch.bundle(),
    })?;
    Hypervector { single: true, ..bundle }.into_py_any(py)
}

/// Move bit ``i`` of each vector to ``(i + k) % dim``, as ``np.roll`` does.
#[pyfunction]
#[pyo3(signature = (vectors, k=None), text_signature = "(vectors, k=1)")]
pub fn permute(
    py: Python,
    vectors: &Bound<PyAny>,
    k: Option<&Bound<PyAny>>,
) -> PyResult<Py<PyAny>> {
    let reduced = |dim: usize| {
        k.map_or(Ok(1), |shift| shift.extract().or_else(|_| shift.rem(dim)?.extract()))
    };
    if is_phasor(vectors) {
        let vectors = Phasor::from_array(vectors)?;
        let shift = reduced(vectors.inner.dim())?;
        return vectors.map(py, |vectors| vectors.permute(shift))?.into_py_any(py);
    }
    let vectors = arguments::vectors(vectors, None)?;
    let shift = reduced(vectors.inner.dim())?;
    vectors.map(py, |vectors| vectors.permute(shift))?.into_py_any(py)
}

/// The number of bits that differ: an ``int`` for two vectors, and else one for each pair.
///
/// One vector pairs with every vector of a batch. For all pairs, use ``Codebook.nearest``.
#[pyfunction]
pub fn hamming<'py>(
    py: Python<'py>,
    a: &Bound<PyAny>,
    b: &Bound<PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let (a, b) = (arguments::vectors(a, None)?, arguments::vectors(b, None)?);
    let distances =
        run_sized(py, a.inner.nbytes() + b.inner.nbytes(), || a.inner.hamming(&b.inner))?;
    Axis { py, single: a.single && b.single }.numbers(distances.into_iter().map(i64::from))
}

/// Invert each bit independently with probability ``rate``.
#[pyfunction]
#[pyo3(signature = (vectors, rate, seed=None))]
pub fn flip(
    py: Python,
    vectors: &Bound<PyAny>,
    rate: f64,
    seed: Option<Int>,
) -> PyResult<Hypervector> {
    let seed = optional(seed, "seed")?;
    arguments::vectors(vectors, None)?.map(py, |vectors| vectors.flip(rate, seed))
}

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
        let vectors = arguments::vectors(vectors, None)?.inner;
        let weights =
            weights.map_or(Ok(vec![1.0]), |weights| Array::new(weights)?.list("weights"))?;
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
        Ok(Hypervector::new(self.lock(py).bundle().or_raise()?, true))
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

    fn __repr__(&self, py: Python) -> String {
        format!("Accumulator(dim={}, count={})", self.dim(py), self.count(py))
    }
}
