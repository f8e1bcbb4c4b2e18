//! The class `Phasor`, and its algebra.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{
    PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyIterator, PyList, PyTuple};
use rule90::io::{Save, Shaped};
use rule90::phasor::{self, Complex32};

use crate::arguments::{Array, Int, optional};
use crate::batch::{self, Batch, Batched, paired};
use crate::call::{collect, run, run_sized};
use crate::files;
use crate::results::Axes;
use crate::vector::{Hypervector, each_item};

/// NumPy's limit. A list could hold itself.
const MAX_AXES: usize = 64;

/// One complex vector, or a batch of them, as in torchhd's FHRR. It never changes.
///
/// ``a * b`` binds, ``a + b`` bundles, and ``a ** x`` is a fractional power, for one exponent or an
/// array of them. Items have components of magnitude one; sums keep theirs until ``normalize``.
/// Whatever takes a ``Phasor`` takes a complex array too.
#[pyclass(module = "rule90", frozen, eq)]
#[derive(Clone, PartialEq)]
pub struct Phasor {
    pub inner: Arc<phasor::Phasor>,
    pub batch: Batch,
}

/// Whether `object` is a `Phasor`, a complex array or tensor, or a list of such.
pub fn is_phasor(object: &Bound<PyAny>) -> bool {
    if object.is_exact_instance_of::<Hypervector>() {
        false
    } else if let Ok(array) = object.cast::<PyUntypedArray>() {
        array.dtype().kind() == b'c'
    } else {
        let is_list = |each: &Bound<PyAny>| {
            each.is_instance_of::<PyList>() || each.is_instance_of::<PyTuple>()
        };
        let firsts = std::iter::successors(Some(object.clone()), |each| {
            is_list(each).then(|| each.get_item(0).ok())?
        });
        firsts.take(MAX_AXES).last().is_some_and(|first| holds_complex(&first))
    }
}

fn holds_complex(object: &Bound<PyAny>) -> bool {
    let dtype = || object.getattr(intern!(object.py(), "dtype"));
    object.is_exact_instance_of::<Phasor>()
        || object.is_instance_of::<PyComplex>()
        || dtype().is_ok_and(|dtype| dtype.to_string().contains("complex"))
}

/// `object` as an aligned array of `complex64` in C order.
fn complex_array<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArrayDyn<Complex32>>> {
    if let Ok(array) = object.cast::<PyArrayDyn<Complex32>>()
        && array.is_c_contiguous()
        && array.is_aligned()
    {
        return Ok(array.clone());
    }
    let (numpy, array) = (object.py().import("numpy")?, Array::new(object)?.as_any().clone());
    if !is_phasor(&array) {
        return Err(PyTypeError::new_err(format!(
            "phasors are complex, not of type {}: np.exp(1j * angles) makes them from angles",
            array.getattr("dtype")?
        )));
    }
    Ok(numpy.call_method1("require", (array, "complex64", "CA"))?.cast_into()?)
}

impl Phasor {
    pub fn new(inner: phasor::Phasor, batch: Batch) -> Self {
        Self { inner: Arc::new(inner), batch }
    }

    pub fn result_axes<'py>(&self, py: Python<'py>) -> Axes<'py> {
        Axes { py, batch: self.batch.clone() }
    }

    /// The same shape of batch, made by `work`.
    pub fn map(
        &self,
        py: Python,
        work: impl FnOnce(&phasor::Phasor) -> rule90::Result<phasor::Phasor> + Send,
    ) -> PyResult<Self> {
        Ok(Self::new(run_sized(py, self.nbytes(), || work(&self.inner))?, self.batch.clone()))
    }

    fn zip(
        &self,
        other: &Bound<PyAny>,
        work: fn(&phasor::Phasor, &phasor::Phasor) -> rule90::Result<phasor::Phasor>,
    ) -> PyResult<Self> {
        let (py, other) = (other.py(), Self::from_array(other)?);
        let (inner, batch) = paired(py, (self, &other), |a, b| {
            run_sized(py, a.nbytes() + b.nbytes(), || work(&a.inner, &b.inner))
        })?;
        Ok(Self::new(inner, batch))
    }
}

impl Batched for Phasor {
    #[inline]
    fn batch(&self) -> &Batch {
        &self.batch
    }

    fn count(&self) -> usize {
        self.inner.len()
    }

    fn width(&self) -> usize {
        self.inner.dim()
    }

    fn select(&self, py: Python, indices: &[usize], batch: Batch) -> PyResult<Self> {
        let bytes = indices.len().saturating_mul(self.dim() * size_of::<Complex32>());
        Ok(Self::new(run_sized(py, bytes, || self.inner.select(indices))?, batch))
    }
}

#[pymethods]
impl Phasor {
    /// Vectors from a complex array or tensor of shape ``(..., dim)``.
    ///
    /// They are kept in single precision.
    #[staticmethod]
    pub fn from_array(array: &Bound<PyAny>) -> PyResult<Self> {
        if let Ok(vectors) = array.cast_exact::<Self>() {
            return Ok(vectors.get().clone());
        }
        let array = complex_array(array)?;
        let (batch, dim) = Array::new(&array)?.rows()?;
        let view = array.try_readonly()?;
        let components = view.as_slice()?;
        let copy = || phasor::Phasor::from_slice(components, dim);
        Ok(Self::new(run_sized(array.py(), size_of_val(components), copy)?, batch))
    }

    /// A batch of ``n`` vectors of independent phases, or one vector if ``n`` is ``None``.
    #[staticmethod]
    #[pyo3(signature = (n=None, dim=Int(10_000), seed=None), text_signature = "(n=None, dim=10000, seed=None)")]
    fn random(py: Python, n: Option<Int>, dim: Int, seed: Option<Int>) -> PyResult<Self> {
        let (len, dim, seed) = (optional(n, "n")?, dim.get("dim")?, optional(seed, "seed")?);
        Ok(Self::new(
            run(py, || phasor::Phasor::random(len.unwrap_or(1), dim, seed))?,
            if n.is_some() { Batch::Flat } else { Batch::Single },
        ))
    }

    /// Components in each vector.
    #[getter]
    fn dim(&self) -> usize {
        self.inner.dim()
    }

    /// The batch axes, if any, and then ``dim``.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        self.array_shape(py)
    }

    /// Bytes of memory that the vectors take.
    #[getter]
    fn nbytes(&self) -> usize {
        size_of_val(self.inner.components())
    }

    /// A copy of the components, as ``complex64``.
    fn to_array<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        // NumPy's own copy gets huge pages, and fails with an error where memory is short.
        let array = py.import("numpy")?.call_method1("empty", (self.shape(py)?, "complex64"))?;
        let mut view = array.cast::<PyArrayDyn<Complex32>>()?.try_readwrite()?;
        view.as_slice_mut()?.copy_from_slice(self.inner.components());
        Ok(array)
    }

    /// The conjugate, which is the inverse under binding.
    fn conj(&self, py: Python) -> PyResult<Self> {
        self.map(py, phasor::Phasor::conjugate)
    }

    /// The phases alone: every magnitude becomes one.
    fn normalize(&self, py: Python) -> PyResult<Self> {
        self.map(py, phasor::Phasor::normalize)
    }

    /// Write the vectors to one file, which ``load`` opens.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        run(py, || Shaped(&*self.inner, &self.axes()).save(path))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        files::reduce(py, &Shaped(&*self.inner, &self.axes()))
    }

    /// Puts `array * phasor` in the hands of this class.
    #[classattr]
    #[allow(non_upper_case_globals)]
    const __array_priority__: f64 = 100.0;

    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if copy == Some(false) {
            return Err(PyValueError::new_err("a Phasor never changes, so its array is a copy"));
        }
        py.import("numpy")?.call_method1("asarray", (self.to_array(py)?, dtype))
    }

    fn __len__(&self) -> usize {
        self.length()
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyIterator>> {
        each_item(this)
    }

    fn __getitem__(&self, key: &Bound<PyAny>) -> PyResult<Self> {
        self.pick(key)
    }

    fn __mul__(&self, other: &Bound<PyAny>) -> PyResult<Self> {
        self.zip(other, phasor::Phasor::bind)
    }

    fn __rmul__(&self, other: &Bound<PyAny>) -> PyResult<Self> {
        self.__mul__(other)
    }

    fn __add__(&self, other: &Bound<PyAny>) -> PyResult<Self> {
        self.zip(other, |a, b| a.add(1.0, b))
    }

    fn __radd__(&self, other: &Bound<PyAny>) -> PyResult<Self> {
        self.__add__(other)
    }

    fn __sub__(&self, other: &Bound<PyAny>) -> PyResult<Self> {
        self.zip(other, |a, b| a.add(-1.0, b))
    }

    fn __rsub__(&self, other: &Bound<PyAny>) -> PyResult<Self> {
        self.zip(other, |a, b| b.add(-1.0, a))
    }

    fn __pow__(
        &self,
        py: Python,
        exponents: &Bound<PyAny>,
        modulus: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        if modulus.is_some() {
            return Err(PyTypeError::new_err("a power of a Phasor takes no modulus"));
        }
        let array = Array::new(exponents)?;
        let axes = batch::common_axes(&self.axes(), array.shape())?;
        let (bases, exponents) = match axes.len() {
            0 | 1 => (self.clone(), array.values()?),
            _ => (self.spread_over(py, &axes)?, batch::broadcast(exponents, &axes)?.values()?),
        };
        Ok(Self::new(run(py, || bases.inner.power(&exponents))?, Batch::of(&axes)))
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("Phasor(shape={})", self.shape(py)?))
    }
}

/// `bind` on phasors.
pub fn product(factors: &Bound<PyTuple>) -> PyResult<Phasor> {
    let first = Phasor::from_array(&factors.get_item(0)?)?;
    factors.iter().skip(1).try_fold(first, |product, factor| product.__mul__(&factor))
}

/// `bundle` on phasors.
pub fn sum(vectors: &Bound<PyAny>, weights: Option<&Bound<PyAny>>) -> PyResult<Phasor> {
    let (py, vectors) = (vectors.py(), Phasor::from_array(vectors)?);
    let (sums, batch) = vectors.bundles(py, weights, |members, weights| {
        members.map(py, |all| weights.map_or_else(|| all.bundle(), |by| all.bundle_weighted(by)))
    })?;
    match &sums[..] {
        [sum] => Ok(Phasor { batch, ..sum.clone() }),
        sums => {
            let components =
                collect(sums.iter().flat_map(|sum| sum.inner.components()).copied().map(Ok))?;
            Ok(Phasor::new(
                run(py, || phasor::Phasor::from_slice(&components, vectors.dim()))?,
                batch,
            ))
        }
    }
}

/// Take the phasors ``b`` out of the product ``a``: ``a * b.conj()``.
#[pyfunction]
pub fn unbind(a: &Bound<PyAny>, b: &Bound<PyAny>) -> PyResult<Phasor> {
    Phasor::from_array(a)?.zip(b, phasor::Phasor::unbind)
}

/// The cosine similarity of phasors, from -1 to 1: a ``float`` for two, and else one for each pair.
///
/// Batch axes broadcast, as in NumPy. For all pairs, use ``PhasorCodebook.nearest``.
#[pyfunction]
pub fn similarity<'py>(
    py: Python<'py>,
    a: &Bound<PyAny>,
    b: &Bound<PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let (a, b) = (Phasor::from_array(a)?, Phasor::from_array(b)?);
    let (similarities, batch) = paired(py, (&a, &b), |a, b| {
        run_sized(py, a.nbytes() + b.nbytes(), || a.inner.similarity(&b.inner))
    })?;
    Axes { py, batch }.numbers(similarities)
}
