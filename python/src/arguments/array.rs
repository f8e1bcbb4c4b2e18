//! NumPy arrays, and whatever NumPy makes one of.

use numpy::{
    PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyList};
use rule90::Dtype;

use crate::batch::Batch;
use crate::call::room_for;

/// Up to this many bytes, copying an array is quicker than borrowing it.
const COPIED_BYTES: usize = 1 << 14;

/// NumPy numbers the types that other libraries add from here on.
const ADDED_TYPES: i32 = 256;

/// Any array-like or tensor, as a NumPy array in C order and the machine's byte order.
pub struct Array<'py>(Bound<'py, PyUntypedArray>);

impl<'py> Array<'py> {
    pub fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        static AS_ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        let array = match object.cast_exact::<PyUntypedArray>() {
            Ok(array) if array.dtype().num() < ADDED_TYPES => array.clone(),
            _ => {
                AS_ARRAY.import(py, "rule90._arrays", "as_array")?.call1((object,))?.cast_into()?
            }
        };
        let dtype = array.dtype();
        let too_long = dtype.kind() == b'f' && dtype.itemsize() > 8;
        if array.is_c_contiguous() && dtype.is_native_byteorder() != Some(false) && !too_long {
            return Ok(Self(array));
        }
        let native = if too_long {
            numpy::dtype::<f64>(py).into_any()
        } else {
            dtype.call_method1(intern!(py, "newbyteorder"), ("=",))?
        };
        Ok(Self(array.call_method1(intern!(py, "astype"), (native, "C"))?.cast_into()?))
    }

    /// As [`Self::new`], but `bytes` and lists of integers become arrays of `uint8`.
    pub fn bytes(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let numpy = || object.py().import("numpy");
        if object.is_instance_of::<PyBytes>() {
            return Self::new(&numpy()?.call_method1("frombuffer", (object, "uint8"))?);
        }
        let array = Self::new(object)?;
        let listed =
            object.is_instance_of::<PyList>() && matches!(array.dtype()?, Dtype::Signed(_));
        if listed && array.values::<i64>()?.into_iter().all(|value| u8::try_from(value).is_ok()) {
            return Self::new(&array.0.call_method1("astype", ("uint8",))?);
        }
        Ok(array)
    }

    pub fn as_any(&self) -> &Bound<'py, PyAny> {
        &self.0
    }

    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    pub fn dtype(&self) -> PyResult<Dtype> {
        let dtype = self.0.dtype();
        match dtype.kind() {
            b'b' => Ok(Dtype::Bool),
            b'u' => Ok(Dtype::Unsigned(dtype.itemsize())),
            b'i' => Ok(Dtype::Signed(dtype.itemsize())),
            b'f' => Ok(Dtype::Float(dtype.itemsize())),
            _ => Err(PyTypeError::new_err(format!(
                "expected an array of real numbers, not of {dtype}"
            ))),
        }
    }

    /// How its rows are arranged, and how long each is.
    pub fn rows(&self) -> PyResult<(Batch, usize)> {
        let (&length, axes) = self.shape().split_last().ok_or_else(|| {
            PyTypeError::new_err(format!("expected a vector, not the single value {}", self.0))
        })?;
        Ok((Batch::of(axes), length))
    }

    /// Calls `read` on the bytes of the array.
    pub fn with_bytes<T>(&self, read: impl FnOnce(&[u8]) -> PyResult<T>) -> PyResult<T> {
        let py = self.0.py();
        if self.0.len() * self.0.dtype().itemsize() <= COPIED_BYTES {
            return read(
                self.0.call_method0(intern!(py, "tobytes"))?.cast::<PyBytes>()?.as_bytes(),
            );
        }
        let bytes = self.0.call_method1(intern!(py, "view"), (numpy::dtype::<u8>(py),))?;
        read(bytes.cast::<PyArrayDyn<u8>>()?.try_readonly()?.as_slice()?)
    }

    /// The numbers, converted to `T` as NumPy would.
    pub fn values<T: numpy::Element>(&self) -> PyResult<Vec<T>> {
        self.dtype()?;
        let same = self.0.cast::<PyArrayDyn<T>>().ok().filter(|same| same.is_aligned()).cloned();
        let array = match same {
            Some(same) => same,
            None => {
                self.0.call_method1("astype", (numpy::dtype::<T>(self.0.py()),))?.cast_into()?
            }
        };
        room_for(array.len(), size_of::<T>())?;
        Ok(array.to_vec()?)
    }

    /// The numbers of an array in one dimension, or of a single number.
    pub fn list(&self, what: &str) -> PyResult<Vec<f64>> {
        match self.shape() {
            [] | [_] => self.values(),
            shape => Err(PyValueError::new_err(format!(
                "{what} must have one dimension, not the shape {shape:?}"
            ))),
        }
    }
}
