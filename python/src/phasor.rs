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
use rule90::io::{Object, Save};
use rule90::phasor::{self, Complex32};

use crate::arguments::{self, Array, Int, optional};
use crate::call::{run, run_sized};
use crate::files;
use crate::results::Axis;
use crate::vector::{Hypervector, each_item};

/// One complex vector, or a batch of them, as in torchhd's FHRR. It never changes.
///
/// ``a * b`` binds, ``a + b`` bundles, and ``a ** x`` is a fractional power, for one exponent or an
/// array of them. Items have components of magnitude one; sums keep theirs until ``normalize``.
/// Whatever takes a ``Phasor`` takes a complex array too.
#[pyclass(module = "rule90", frozen, eq)]
#[derive(Clone, PartialEq)]
pub struct Phasor {
    pub inner: Arc<phasor::Phasor>,
    /// Whether it has no batch axis.
    pub single: bool,
}

/// Whether `object` is a `Phasor`, a complex array or tensor, or a list of such.
pub fn is_phasor(object: &Bound<PyAny>) -> bool {
    if object.is_exact_instance_of::<Hypervector>() {
        false
    } else if let Ok(array) = object.cast::<PyUntypedArray>() {
        array.dtype().kind() == b'c'
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        object.get_item(0).is_ok_and(|first| {
            holds_complex(&first) || first.get_item(0).is_ok_and(|value| holds_complex(&value))
        })
    } else {
        holds_complex(object)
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
    let numpy = object.py().import("numpy")?;
    let array = numpy.call_method1("asarray", (object,))?;
    if !is_phasor(&array) {
        return Err(PyTypeError::new_err(format!(
            "phasors are complex, not of type {}: np.exp(1j * angles) makes them from angles",
            array.getattr("dtype")?
        )));
    }
    Ok(numpy.call_method1("require", (array, "complex64", "CA"))?.cast_into()?)
}

impl Phasor {
    pub fn new(inner: phasor::Phasor, single: bool) -> Self {
        Self { inner: Arc::new(inner), single }
    }

    pub fn axis<'py>(&self, py: Python<'py>) -> Axis<'py> {
        Axis { py, single: self.single }
    }

    /// The same shape of batch, made by `work`.
    pub fn map(
        &self,
        py: Python,
        work: impl FnOnce(&phasor::Phasor) -> rule90::Result<phasor::Phasor> + Send,
    ) -> PyResult<Self> {
        Ok(Self::new(run_sized(py, self.nbytes(), || work(&self.inner))?, self.single))
    }

    fn zip(
        &self,
        other: &Bound<PyAny>,
        work: fn(&phasor::Phasor, &phasor::Phasor) -> rule90::Result<phasor::Phasor>,
    ) -> PyResult<Self> {
        let (py, other) = (other.py(), Self::from_array(other)?);
        let inner =
            run_sized(py, self.nbytes() + other.nbytes(), || work(&self.inner, &other.inner))?;
        Ok(Self::new(inner, self.single && other.single))
    }

    /// What is saved for a vector with no batch axis.
    fn lone(&self) -> Option<Object> {
        self.single.then(|| Object::Phasors((*self.inner).clone(), true))
    }
}

#[pymethods]
impl Phasor {
    /// Vectors from a complex array or CPU tensor of shape ``(dim,)`` or ``(n, dim)``.
    ///
    /// They are kept in single precision.
    #[staticmethod]
    pub fn from_array(array: &Bound<PyAny>) -> PyResult<Self> {
        if let Ok(vectors) = array.cast_exact::<Self>() {
            return Ok(vectors.get().clone());
        }
        let array = complex_array(array)?;
        let (single, dim) = Array::new(&array)?.rows()?;
        let view = array.try_readonly()?;
        let components = view.as_slice()?;
        let copy = || phasor::Phasor::from_slice(components, dim);
        Ok(Self::new(run_sized(array.py(), size_of_val(components), copy)?, single))
    }

    /// A batch of ``n`` vectors of independent phases, or one vector if ``n`` is ``None``.
    #[staticmethod]
    #[pyo3(signature = (n=None, dim=Int(10_000), seed=None), text_signature = "(n=None, dim=10000, seed=None)")]
    fn random(py: Python, n: Option<Int>, dim: Int, seed: Option<Int>) -> PyResult<Self> {
        let (len, dim, seed) = (optional(n, "n")?, dim.get("dim")?, optional(seed, "seed")?);
        Ok(Self::new(run(py, || phasor::Phasor::random(len.unwrap_or(1), dim, seed))?, n.is_none()))
    }

    /// Components in each vector.
    #[getter]
    fn dim(&self) -> usize {
        self.inner.dim()
    }

    /// ``(dim,)`` or ``(n, dim)``.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, [self.inner.len(), self.dim()].into_iter().skip(self.single.into()))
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
        run(py, || self.lone().map_or_else(|| self.inner.save(&path), |lone| lone.save(&path)))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        self.lone().map_or_else(|| files::reduce(py, &*self.inner), |lone| files::reduce(py, &lone))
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
        self.inner.len()
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyIterator>> {
        each_item(this)
    }

    fn __getitem__(&self, py: Python, key: &Bound<PyAny>) -> PyResult<Self> {
        let (indices, single) = arguments::indices(key, self.inner.len())?;
        Ok(Self { single, ..self.map(py, |vectors| vectors.select(&indices))? })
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
        let (exponents, single) =
            (array.list("the exponents")?, self.single && array.shape().is_empty());
        Ok(Self::new(run(py, || self.inner.power(&exponents))?, single))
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
pub fn sum(batch: &Bound<PyAny>, weights: Option<&[f64]>) -> PyResult<Phasor> {
    let sum = Phasor::from_array(batch)?.map(batch.py(), |batch| {
        weights.map_or_else(|| batch.bundle(), |weights| batch.bundle_weighted(weights))
    })?;
    Ok(Phasor { single: true, ..sum })
}

/// Take the phasors ``b`` out of the product ``a``: ``a * b.conj()``.
#[pyfunction]
pub fn unbind(a: &Bound<PyAny>, b: &Bound<PyAny>) -> PyResult<Phasor> {
    Phasor::from_array(a)?.zip(b, phasor::Phasor::unbind)
}

/// The cosine similarity of phasors, from -1 to 1: a ``float`` for two, and else one for each pair.
///
/// One vector pairs with every vector of a batch. For all pairs, use ``PhasorCodebook.nearest``.
#[pyfunction]
pub fn similarity<'py>(
    py: Python<'py>,
    a: &Bound<PyAny>,
    b: &Bound<PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let (a, b) = (Phasor::from_array(a)?, Phasor::from_array(b)?);
    let similarities = run_sized(py, a.nbytes() + b.nbytes(), || a.inner.similarity(&b.inner))?;
    Axis { py, single: a.single && b.single }.numbers(similarities)
}
