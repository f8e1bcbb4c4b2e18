//! Binding, bundling, permutation, distance and noise.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{self, Array, Given, Int, optional};
use crate::call::{collect, run_sized};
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
