//! From Python objects to the library's types.

use std::sync::Arc;
use std::time::Duration;

use numpy::{
    PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyIndexError, PyMemoryError, PyOverflowError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyList, PySlice, PyString, PyTuple};
use rule90::{Coding, Device, Dtype, Error, Growth};

use crate::call::{OrRaise, run_sized};
use crate::vector::Hypervector;

/// Any Python integer, so that one out of range can be refused by name with a `ValueError`.
#[derive(Clone, Copy)]
pub struct Int(pub i128);

impl FromPyObject<'_, '_> for Int {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        match object.extract::<i64>().map(i128::from) {
            Err(error) if error.is_instance_of::<PyOverflowError>(object.py()) => {
                Ok(Self(object.extract().unwrap_or(if object.lt(0)? {
                    i128::MIN
                } else {
                    i128::MAX
                })))
            }
            small => small.map(Self),
        }
    }
}

impl Int {
    pub fn get<T: TryFrom<i128>>(self, what: &str) -> PyResult<T> {
        let fault = if self.0 < 0 { "must not be negative" } else { "is too large" };
        T::try_from(self.0)
            .map_err(|_| PyValueError::new_err(format!("{what} {fault}: {}", self.0)))
    }
}

pub fn optional<T: TryFrom<i128>>(value: Option<Int>, what: &str) -> PyResult<Option<T>> {
    value.map(|value| value.get(what)).transpose()
}

pub fn growth(dim: Int, seed_bits: Int, steps: &str, unchecked: bool) -> PyResult<Growth> {
    Ok(Growth {
        dim: dim.get("dim")?,
        seed_bits: seed_bits.get("seed_bits")?,
        steps: steps.parse().or_raise()?,
        unchecked,
    })
}

/// The given seed, or a fresh one for `None`, where the library wants one given.
pub fn seed_or_fresh(seed: Option<Int>) -> PyResult<u64> {
    rule90::seed_or_fresh(optional(seed, "seed")?).or_raise()
}

pub fn device(py: Python, name: &str) -> PyResult<Device> {
    let device = name.parse().or_raise()?;
    if device == Device::Cuda {
        py.import(intern!(py, "rule90._nvrtc"))?.call_method0(intern!(py, "preload"))?;
    }
    Ok(device)
}

pub fn time_limit(limit: Option<f64>) -> PyResult<Option<Duration>> {
    let seconds = |limit: f64| match limit {
        0.0.. => Ok(Duration::try_from_secs_f64(limit).unwrap_or(Duration::MAX)),
        _ => Err(PyValueError::new_err(format!(
            "time_limit must be a number of seconds above zero, not {limit}"
        ))),
    };
    limit.map(seconds).transpose()
}

pub fn names(object: &Bound<PyAny>) -> PyResult<Vec<String>> {
    if object.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err("names must be a list of strings, not one string"));
    }
    object.try_iter()?.map(|name| name?.extract()).collect()
}

/// Any array-like, as a NumPy array in C order and the machine's byte order.
pub struct Array<'py>(Bound<'py, PyUntypedArray>);

impl<'py> Array<'py> {
    pub fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        static AS_ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        let array = match object.cast_exact::<PyUntypedArray>() {
            Ok(array) => array.clone(),
            Err(_) => AS_ARRAY.import(py, "numpy", "asarray")?.call1((object,))?.cast_into()?,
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

    /// Whether it is one row, and how long a row is.
    pub fn rows(&self) -> PyResult<(bool, usize)> {
        match *self.shape() {
            [length] => Ok((true, length)),
            [_, length] => Ok((false, length)),
            [] => Err(PyTypeError::new_err(format!(
                "expected a vector, not the single value {}",
                self.0
            ))),
            ref shape => Err(PyValueError::new_err(format!(
                "expected the shape (dim,) or (n, dim), not {shape:?}"
            ))),
        }
    }

    /// Calls `read` on the bytes of the array.
    pub fn with_bytes<T>(&self, read: impl FnOnce(&[u8]) -> PyResult<T>) -> PyResult<T> {
        let py = self.0.py();
        let bytes = self.0.call_method1(intern!(py, "view"), (numpy::dtype::<u8>(py),))?;
        read(bytes.cast::<PyArrayDyn<u8>>()?.try_readonly()?.as_slice()?)
    }

    /// The numbers, converted to `T` as NumPy would.
    pub fn values<T: numpy::Element>(&self) -> PyResult<Vec<T>> {
        self.dtype()?;
        if let Some(values) =
            self.0.cast::<PyArrayDyn<T>>().ok().and_then(|same| same.to_vec().ok())
        {
            return Ok(values);
        }
        let converted = self.0.call_method1("astype", (numpy::dtype::<T>(self.0.py()),))?;
        Ok(converted.cast::<PyArrayDyn<T>>()?.to_vec()?)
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

/// A `Hypervector`, a list of them, or an array.
pub fn vectors(object: &Bound<PyAny>, coding: Option<Coding>) -> PyResult<Hypervector> {
    if let Ok(vectors) = object.cast_exact::<Hypervector>() {
        return Ok(vectors.get().clone());
    }
    let listed = object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>();
    if listed && object.get_item(0).is_ok_and(|first| first.is_exact_instance_of::<Hypervector>()) {
        let parts = object
            .try_iter()?
            .map(|part| Ok(vectors(&part?, coding)?.inner))
            .collect::<PyResult<Vec<_>>>()?;
        return Ok(Hypervector::batch(
            rule90::Hypervector::concat(&parts.iter().map(Arc::as_ref).collect::<Vec<_>>())
                .or_raise()?,
        ));
    }
    let array = Array::new(object)?;
    let (dtype, (single, dim)) = (array.dtype()?, array.rows()?);
    array.with_bytes(|bytes| {
        let inner = run_sized(object.py(), bytes.len(), || {
            rule90::Hypervector::from_array(bytes, dtype, dim, coding)
        })?;
        Ok(Hypervector::new(inner, single))
    })
}

/// The items that `key` picks out of `len`, as a list would: and whether it was a single index.
pub fn indices(key: &Bound<PyAny>, len: usize) -> PyResult<(Vec<usize>, bool)> {
    let place = |index: i128| {
        let place = usize::try_from(if index < 0 { index + len as i128 } else { index }).ok();
        place.filter(|&place| place < len).ok_or(Error::Index { index, len }).or_raise()
    };
    if let Ok(slice) = key.cast::<PySlice>() {
        let (range, mut indices) = (slice.indices(len as isize)?, Vec::new());
        let refused = |_| {
            PyMemoryError::new_err(format!("not enough memory for {} vectors", range.slicelength))
        };
        indices.try_reserve(range.slicelength).map_err(refused)?;
        indices.extend(
            (0..range.slicelength as isize).map(|at| (range.start + at * range.step) as usize),
        );
        return Ok((indices, false));
    }
    if key.is_instance_of::<PyTuple>() {
        return Err(PyTypeError::new_err(
            "vectors are picked by one index, slice or list: use to_bits() to pick bits",
        ));
    }
    if !key.is_instance_of::<PyList>()
        && let Ok(Int(index)) = key.extract()
    {
        return Ok((vec![place(index)?], true));
    }
    let array = Array::new(key)?;
    let indices = match (array.dtype(), array.shape()) {
        (_, [0]) => Vec::new(),
        (Ok(Dtype::Bool), &[length]) if length == len => array
            .values::<bool>()?
            .into_iter()
            .enumerate()
            .filter_map(|(at, picked)| picked.then_some(at))
            .collect(),
        (Ok(Dtype::Bool), [length]) => {
            return Err(PyIndexError::new_err(format!("a mask of {length} for {len} items")));
        }
        (Ok(Dtype::Signed(_)), [_]) => array
            .values::<i64>()?
            .into_iter()
            .map(|index| place(index.into()))
            .collect::<PyResult<_>>()?,
        (Ok(Dtype::Unsigned(_)), [_]) => array
            .values::<u64>()?
            .into_iter()
            .map(|index| place(index.into()))
            .collect::<PyResult<_>>()?,
        _ => {
            return Err(PyTypeError::new_err(
                "expected an index, a slice, or a flat list of indices",
            ));
        }
    };
    Ok((indices, false))
}
