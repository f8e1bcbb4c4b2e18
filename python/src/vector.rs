//! The class `Hypervector`.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{PyArrayDyn, PyArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyTuple};
use rule90::io::{Object, Save};
use rule90::{Coding, Dtype};

use crate::arguments::{self, Array, Int, optional};
use crate::call::{OrRaise, run, run_sized};
use crate::results::Axis;
use crate::{algebra, files};

/// From this size on, vectors are unpacked into NumPy's own memory. Its huge pages fill five times
/// as fast.
const LARGE_BYTES: usize = 1 << 18;

/// One binary vector, or a batch of them, packed 64 bits to the word. It never changes.
///
/// Bit 0 stands for the sign +1 and bit 1 for -1, so ``a ^ b`` multiplies signs. ``len(v)`` counts
/// vectors, and ``v[i]``, ``v[a:b]`` and ``v[indices]`` pick them. ``==`` compares whole batches.
/// Whatever takes a ``Hypervector`` takes an array or a list too.
#[pyclass(module = "rule90", frozen, eq, hash)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Hypervector {
    pub inner: Arc<rule90::Hypervector>,
    /// Whether it has no batch axis.
    pub single: bool,
}

impl Hypervector {
    pub fn new(inner: rule90::Hypervector, single: bool) -> Self {
        Self { inner: Arc::new(inner), single }
    }

    pub fn batch(inner: rule90::Hypervector) -> Self {
        Self::new(inner, false)
    }

    pub fn axis<'py>(&self, py: Python<'py>) -> Axis<'py> {
        Axis { py, single: self.single }
    }

    /// The same shape of batch, made by `work`.
    pub fn map(
        &self,
        py: Python,
        work: impl FnOnce(&rule90::Hypervector) -> rule90::Result<rule90::Hypervector> + Send,
    ) -> PyResult<Self> {
        Ok(Self::new(run_sized(py, self.inner.nbytes(), || work(&self.inner))?, self.single))
    }

    fn unpacked<'py>(&self, py: Python<'py>, coding: Coding) -> PyResult<Bound<'py, PyAny>> {
        let array = py.import("numpy")?.call_method1("empty", (self.shape(py)?, "int8"))?;
        let mut values = array.cast::<PyArrayDyn<i8>>()?.try_readwrite()?;
        let values = values.as_slice_mut()?;
        run(py, || self.inner.unpack_into(coding, values)).map(|()| array)
    }
}

#[pymethods]
impl Hypervector {
    /// Vectors from an array of shape ``(dim,)`` or ``(n, dim)``, of any type, order or stride.
    ///
    /// Booleans and values of 0 and 1 are bits, and values of +1 and -1 are signs. A signed array
    /// of nothing but ones could be either: set ``coding`` to "bits" or "signs".
    #[staticmethod]
    #[pyo3(signature = (array, coding=None))]
    fn from_array(array: &Bound<PyAny>, coding: Option<&str>) -> PyResult<Self> {
        arguments::vectors(array, coding.map(str::parse).transpose().or_raise()?)
    }

    /// Vectors from ``uint8`` bytes, as ``np.packbits(bits, axis=-1, bitorder="little")`` makes them.
    ///
    /// Bits past ``dim`` are ignored. Without ``dim``, every bit counts.
    #[staticmethod]
    #[pyo3(signature = (packed, dim=None))]
    fn from_packed(py: Python, packed: &Bound<PyAny>, dim: Option<Int>) -> PyResult<Self> {
        let array = Array::bytes(packed)?;
        let (single, width) = array.rows()?;
        let dim = optional(dim, "dim")?.unwrap_or(8 * width);
        if array.dtype()? != Dtype::Unsigned(1) {
            return Err(PyTypeError::new_err(
                "packed vectors must be of type uint8: from_array takes bits and signs",
            ));
        } else if dim.div_ceil(8) != width {
            return Err(PyValueError::new_err(format!(
                "{dim} bits take {} bytes, but the rows have {width}",
                dim.div_ceil(8)
            )));
        }
        let inner = array.with_bytes(|bytes| {
            run_sized(py, bytes.len(), || rule90::Hypervector::from_packed(bytes, dim))
        })?;
        Ok(Self::new(inner, single))
    }

    /// A batch of ``n`` vectors of independent bits, or one vector if ``n`` is ``None``.
    #[staticmethod]
    #[pyo3(signature = (n=None, dim=Int(10_000), seed=None), text_signature = "(n=None, dim=10000, seed=None)")]
    fn random(py: Python, n: Option<Int>, dim: Int, seed: Option<Int>) -> PyResult<Self> {
        let (len, dim, seed): (usize, usize, _) =
            (optional(n, "n")?.unwrap_or(1), dim.get("dim")?, optional(seed, "seed")?);
        Ok(Self::new(
            run_sized(py, len.saturating_mul(dim), || rule90::Hypervector::random(len, dim, seed))?,
            n.is_none(),
        ))
    }

    /// Bits in each vector.
    #[getter]
    fn dim(&self) -> usize {
        self.inner.dim()
    }

    /// ``(dim,)`` or ``(n, dim)``.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &[self.inner.len(), self.inner.dim()][usize::from(self.single)..])
    }

    /// Bytes of memory that the vectors take.
    #[getter]
    fn nbytes(&self) -> usize {
        self.inner.nbytes()
    }

    /// The bits, as ``uint8`` values of 0 and 1.
    pub fn to_bits<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self.nbytes() {
            LARGE_BYTES.. => self.unpacked(py, Coding::Bits)?.call_method1("view", ("uint8",)),
            _ => self.axis(py).rows(self.inner.to_bits().or_raise()?, self.dim()),
        }
    }

    /// The signs, as ``int8`` values of +1 and -1.
    fn to_signs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self.nbytes() {
            LARGE_BYTES.. => self.unpacked(py, Coding::Signs),
            _ => self.axis(py).rows(self.inner.to_signs().or_raise()?, self.dim()),
        }
    }

    /// The packed bytes, where bit ``i`` is bit ``i % 8`` of byte ``i // 8``, as FAISS has them.
    fn to_packed<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.axis(py)
            .rows(run_sized(py, self.nbytes(), || self.inner.to_packed())?, self.dim().div_ceil(8))
    }

    /// Write the vectors to one file, which ``load`` opens.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        run(py, || {
            if self.single {
                Object::Vector((*self.inner).clone()).save(path)
            } else {
                self.inner.save(path)
            }
        })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        if self.single {
            files::reduce(py, &Object::Vector((*self.inner).clone()))
        } else {
            files::reduce(py, &*self.inner)
        }
    }

    /// Makes `array ^ vector` come here, not to NumPy.
    #[classattr]
    #[allow(non_upper_case_globals)]
    const __array_ufunc__: Option<bool> = None;

    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        match dtype {
            _ if copy == Some(false) => {
                Err(PyValueError::new_err("packed bits cannot be viewed without a copy"))
            }
            Some(dtype) => self.to_bits(py)?.call_method1("astype", (dtype,)),
            None => self.to_bits(py),
        }
    }

    fn __len__(&self) -> usize {
        self.inner.len()
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyIterator>> {
        each_item(this)
    }

    fn __getitem__(&self, py: Python, key: &Bound<PyAny>) -> PyResult<Self> {
        let (indices, single) = arguments::indices(key, self.inner.len())?;
        Ok(Self::new(
            run_sized(py, indices.len().saturating_mul(self.dim() / 8), || {
                self.inner.select(&indices)
            })?,
            single,
        ))
    }

    fn __xor__(&self, py: Python, other: &Bound<PyAny>) -> PyResult<Self> {
        match other.cast_exact::<Self>() {
            Ok(other) => algebra::pair(py, self, other.get()),
            Err(_) => algebra::pair(py, self, &arguments::vectors(other, None)?),
        }
    }

    fn __rxor__(&self, py: Python, other: &Bound<PyAny>) -> PyResult<Self> {
        self.__xor__(py, other)
    }

    fn __invert__(&self, py: Python) -> PyResult<Self> {
        self.map(py, rule90::Hypervector::complement)
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("Hypervector(shape={})", self.shape(py)?))
    }
}

/// Iterates over `sequence[0]`, `sequence[1]` and so on.
pub fn each_item<'py>(sequence: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyIterator>> {
    let builtins = sequence.py().import("builtins")?;
    let indices = builtins.call_method1("range", (sequence.len()?,))?;
    builtins.call_method1("map", (sequence.getattr("__getitem__")?, indices))?.try_iter()
}
