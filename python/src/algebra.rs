//! Binding, bundling, permutation, distance and noise.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{self, Given, Int, optional};
use crate::batch::{Batch, Batched, common_axes, paired};
use crate::call::{OrRaise, collect, run_sized};
use crate::phasor::{self, Phasor, is_phasor};
use crate::results::Axes;
use crate::vector::Hypervector;

/// The product of two, which is the common case and needs no list.
#[inline]
pub fn pair(py: Python, a: &Hypervector, b: &Hypervector) -> PyResult<Hypervector> {
    let (inner, batch) = paired(py, (a, b), |a, b| {
        run_sized(py, a.inner.nbytes() + b.inner.nbytes(), || rule90::bind(&[&a.inner, &b.inner]))
    })?;
    Ok(Hypervector::new(inner, batch))
}

/// The product of the vectors: their XOR. Batch axes broadcast, as in NumPy.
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
    let mut factors = collect(vectors.iter().map(|factor| arguments::vectors(factor, None)))?;
    let mut batch = if factors.iter().all(|each| each.batch == Batch::Single) {
        Batch::Single
    } else {
        Batch::Flat
    };
    if factors.iter().any(|each| matches!(each.batch, Batch::Grid(_))) {
        let axes =
            factors.iter().try_fold(Vec::new(), |axes, each| common_axes(&axes, &each.axes()))?;
        factors = collect(factors.iter().map(|factor| factor.spread_over(py, &axes)))?;
        batch = Batch::of(&axes);
    }
    let inner = collect(factors.iter().map(|factor| Ok(&*factor.inner)))?;
    let product =
        run_sized(py, inner.iter().map(|each| each.nbytes()).sum(), || rule90::bind(&inner))?;
    Hypervector::new(product, batch).into_py_any(py)
}

/// The majority of a batch, bit by bit: one vector that is close to each member.
///
/// With ``weights``, one real number a member, it is the sign of the weighted sum of their signs.
/// Ties are broken by a hash of the rest of the result, so the order does not matter.
/// Phasors give their sum. With several batch axes, it runs along the last, as torchhd's
/// ``multiset`` does.
#[pyfunction]
#[pyo3(signature = (batch, weights=None))]
pub fn bundle(
    py: Python,
    batch: &Bound<PyAny>,
    weights: Option<&Bound<PyAny>>,
) -> PyResult<Py<PyAny>> {
    if is_phasor(batch) {
        return phasor::sum(batch, weights)?.into_py_any(py);
    }
    let vectors = arguments::borrowed(batch)?;
    let (bundles, batch) = vectors.bundles(py, weights, |members, weights| {
        members.map(py, |all| weights.map_or_else(|| all.bundle(), |by| all.bundle_weighted(by)))
    })?;
    match &bundles[..] {
        [] => vectors.select(py, &[], batch)?,
        [bundle] => Hypervector { batch, ..bundle.clone() },
        bundles => {
            let bundles = collect(bundles.iter().map(|bundle| Ok(&*bundle.inner)))?;
            Hypervector::new(rule90::Hypervector::concat(&bundles).or_raise()?, batch)
        }
    }
    .into_py_any(py)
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
    let vectors = arguments::borrowed(vectors)?;
    let shift = reduced(vectors.inner.dim())?;
    vectors.map(py, |vectors| vectors.permute(shift))?.into_py_any(py)
}

/// The number of bits that differ: an ``int`` for two vectors, and else one for each pair.
///
/// Batch axes broadcast, as in NumPy. For all pairs, use ``Codebook.nearest``.
#[pyfunction]
pub fn hamming<'py>(
    py: Python<'py>,
    a: &Bound<PyAny>,
    b: &Bound<PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let (a, b) = (arguments::borrowed(a)?, arguments::borrowed(b)?);
    let (distances, batch) = paired(py, (&*a, &*b), |a, b| {
        run_sized(py, a.inner.nbytes() + b.inner.nbytes(), || a.inner.hamming(&b.inner))
    })?;
    Axes { py, batch }.numbers(distances.into_iter().map(i64::from))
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
