//! From Python objects to the library's types.

mod array;
mod indices;

use std::time::Duration;

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyString;
use rule90::limits::MAX_FACTORS;
use rule90::{Coding, Device, Growth};

pub use self::array::Array;
pub use self::indices::{indices, lone_index, pick};
use crate::call::{OrRaise, collect};
use crate::models::Form;
use crate::models::binary::Hypervector;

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

/// An argument that can be left out, where `None` is a value like any other.
pub struct Given<'py>(pub Option<Bound<'py, PyAny>>);

impl<'py> FromPyObject<'_, 'py> for Given<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(Some(object.to_owned())))
    }
}

pub fn optional<T: TryFrom<i128>>(value: Option<Int>, what: &str) -> PyResult<Option<T>> {
    value.map(|value| value.get(what)).transpose()
}

pub fn growth(dim: Int, seed_bits: Int, steps: &str, unchecked: bool) -> PyResult<Growth> {
    let growth = Growth::to(dim.get("dim")?).with_seed_bits(seed_bits.get("seed_bits")?);
    Ok(growth.with_steps(steps.parse().or_raise()?).with_unchecked(unchecked))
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

pub fn names(object: &Bound<PyAny>) -> PyResult<Vec<PyBackedStr>> {
    if object.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err("names must be a list of strings, not one string"));
    }
    collect(object.try_iter()?.map(|name| name?.extract()))
}

/// The codebooks of a factorization, or what they are made from.
pub fn codebooks<'py>(books: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if books.getattr(intern!(books.py(), "ndim")).and_then(|ndim| ndim.gt(3)).unwrap_or(false) {
        return Err(PyValueError::new_err(
            "stacked codebooks have the shape (factors, size, dim): all queries share them",
        ));
    }
    at_most(MAX_FACTORS, "codebooks", books)
}

/// The entries of an iterable of `what`, unless there are more than `limit`.
pub fn at_most<'py>(
    limit: usize,
    what: &str,
    object: &Bound<'py, PyAny>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let entries = collect(object.try_iter()?.take(limit + 1))?;
    if entries.len() > limit {
        return Err(PyValueError::new_err(format!(
            "there must be from 1 to {limit} {what}, and there are more"
        )));
    }
    Ok(entries)
}

/// The numbers in an iterable of indices or counts.
pub fn numbers(object: &Bound<PyAny>, what: &str) -> PyResult<Vec<usize>> {
    collect(object.try_iter()?.map(|number| number?.extract::<Int>()?.get(what)))
}

/// Binary vectors, or an array of them.
pub fn vectors(object: &Bound<PyAny>, coding: Option<Coding>) -> PyResult<Hypervector> {
    Hypervector::read(object, Form { coding, modulus: 0 })
}
