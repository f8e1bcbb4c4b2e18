//! The class `Hypervector`.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{PyArrayDyn, PyArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyTuple};
use rule90::io::{Save, Shaped};
use rule90::{Coding, Dtype};

use crate::arguments::{self, Array, Int, optional};
use crate::batch::{Batch, Batched};
use crate::call::{OrRaise, run, run_sized};
use crate::results::Axes;
use crate::{algebra, files};

/// From this size on, vectors are unpacked into NumPy's own memory. Its huge pages fill five times
/// as fast.
const LARGE_BYTES: usize = 1 << 18;

/// One binary vector, or a batch of them, packed 64 bits to the word. It never changes.
///
/// Bit 0 stands for the sign +1 and bit 1 for -1, so ``a ^ b`` multiplies signs. ``len(v)`` is the
/// length of the first axis, and ``v[i]``, ``v[a:b]`` and ``v[indices]`` pick along it. ``==``
/// compares whole batches. Whatever takes a ``Hypervector`` takes an array, a tensor or a list too.
#[pyclass(module = "rule90", frozen, eq, hash)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Hypervector {
    pub inner: Arc<rule90::Hypervector>,
    pub batch: Batch,
}

impl Hypervector {
    pub fn new(inner: rule90::Hypervector, batch: Batch) -> Self {
        Self { inner: Arc::new(inner), batch }
    }

    pub fn batch(inner: rule90::Hypervector) -> Self {
        Self::new(inner, Batch::Flat)
    }

    pub fn result_axes<'py>(&self, py: Python<'py>) -> Axes<'py> {
        Axes { py, batch: self.batch.clone() }
    }

    /// The same shape of batch, made by `work`.
    pub fn map(
        &self,
        py: Python,
        work: impl FnOnce(&rule90::Hypervector) -> rule90::Result<rule90::Hypervector> + Send,
    ) -> PyResult<Self> {
        Ok(Self::new(run_sized(py, self.inner.nbytes(), || work(&self.inner))?, self.batch.clone()))
    }

    fn unpacked<'py>(&self, py: Python<'py>, coding: Coding) -> PyResult<Bound<'py, PyAny>> {
        let array = py.import("numpy")?.call_method1("empty", (self.shape(py)?, "int8"))?;
        let mut values = array.cast::<PyArrayDyn<i8>>()?.try_readwrite()?;
        let values = values.as_slice_mut()?;
        run(py, || self.inner.unpack_into(coding, values)).map(|()| array)
    }
}

impl Batched for Hypervector {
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
        let bytes = indices.len().saturating_mul(self.dim() / 8);
        Ok(Self::new(run_sized(py, bytes, || self.inner.select(indices))?, batch))
    }
}

#[pymethods]
impl Hypervector {
    /// Vectors from an array of shape ``(..., dim)``, of any type, order or stride.
    ///
    /// Booleans and values of 0 and 1 are bits, and values of +1 and -1 are signs. A signed array
    /// of nothing but ones could be either: set ``coding`` to "bits" or "signs".
    #[staticmethod]
    #[pyo3(signature = (array, coding=None))]
    fn from_array(array: &Bound<PyAny>, coding: Option<&str>) -> PyResult<Self> {
        arguments::vectors(array, coding.map(str::parse).transpose().or_raise()?)
    }

    /// Vectors from ``uint8`` bytes, as ``np.packbits(bits, axis=-1, bitorder=bit_order)`` makes them.
    ///
    /// ``bit_order`` is "little", as in FAISS, or "big", which is NumPy's default. Bits past ``dim``
    /// have to be 0. Without ``dim``, every bit counts.
    #[staticmethod]
    #[pyo3(signature = (packed, dim=None, bit_order="little"))]
    fn from_packed(
        py: Python,
        packed: &Bound<PyAny>,
        dim: Option<Int>,
        bit_order: &str,
    ) -> PyResult<Self> {
        let order = bit_order.parse().or_raise()?;
        let array = Array::bytes(packed)?;
        let (batch, width) = array.rows()?;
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
            run_sized(py, bytes.len(), || rule90::Hypervector::from_packed_in(bytes, dim, order))
        })?;
        Ok(Self::new(inner, batch))
    }

    /// A batch of ``n`` vectors of independent bits, or one vector if ``n`` is ``None``.
    #[staticmethod]
    #[pyo3(signature = (n=None, dim=Int(10_000), seed=None), text_signature = "(n=None, dim=10000, seed=None)")]
    fn random(py: Python, n: Option<Int>, dim: Int, seed: Option<Int>) -> PyResult<Self> {
        let (len, dim, seed): (usize, usize, _) =
            (optional(n, "n")?.unwrap_or(1), dim.get("dim")?, optional(seed, "seed")?);
        Ok(Self::new(
            run_sized(py, len.saturating_mul(dim), || rule90::Hypervector::random(len, dim, seed))?,
            if n.is_some() { Batch::Flat } else { Batch::Single },
        ))
    }

    /// Bits in each vector.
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
        self.inner.nbytes()
    }

    /// The bits, as ``uint8`` values of 0 and 1.
    pub fn to_bits<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self.nbytes() {
            LARGE_BYTES.. => self.unpacked(py, Coding::Bits)?.call_method1("view", ("uint8",)),
            _ => self.result_axes(py).rows(self.inner.to_bits().or_raise()?, self.dim()),
        }
    }

    /// The signs, as ``int8`` values of +1 and -1.
    fn to_signs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self.nbytes() {
            LARGE_BYTES.. => self.unpacked(py, Coding::Signs),
            _ => self.result_axes(py).rows(self.inner.to_signs().or_raise()?, self.dim()),
        }
    }

    /// The bytes that ``from_packed`` reads. By default, bit ``i`` is bit ``i % 8`` of byte ``i // 8``.
    #[pyo3(signature = (bit_order="little"))]
    fn to_packed<'py>(&self, py: Python<'py>, bit_order: &str) -> PyResult<Bound<'py, PyAny>> {
        let order = bit_order.parse().or_raise()?;
        let bytes = run_sized(py, self.nbytes(), || self.inner.to_packed_in(order))?;
        self.result_axes(py).rows(bytes, self.dim().div_ceil(8))
    }

    /// Write the vectors to one file, which ``load`` opens.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        run(py, || Shaped(&*self.inner, &self.axes()).save(path))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        files::reduce(py, &Shaped(&*self.inner, &self.axes()))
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
        self.length()
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyIterator>> {
        each_item(this)
    }

    fn __getitem__(&self, key: &Bound<PyAny>) -> PyResult<Self> {
        self.pick(key)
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
