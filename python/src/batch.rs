//! Batch axes. The library's batches are flat, and Python's can have any shape.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arguments::Array;
use crate::call::run_sized;
use crate::models::PyModel;
use crate::vectors::Vectors;

/// How the vectors of a batch are arranged.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Batch {
    /// One vector, without a batch axis.
    Single,
    /// Along one axis.
    Flat,
    /// Along several axes of these lengths. The last runs fastest.
    Grid(Arc<[usize]>),
}

impl Batch {
    #[inline]
    pub fn of(axes: &[usize]) -> Self {
        match axes {
            [] => Self::Single,
            [_] => Self::Flat,
            _ => Self::Grid(axes.into()),
        }
    }

    /// The lengths of its axes, if it has `len` vectors.
    pub fn axes(&self, len: usize) -> Vec<usize> {
        match self {
            Self::Single => Vec::new(),
            Self::Flat => vec![len],
            Self::Grid(axes) => axes.to_vec(),
        }
    }
}

/// The numbers of an array-like, repeated to fill `axes`.
pub fn broadcast<'py>(numbers: &Bound<'py, PyAny>, axes: &[usize]) -> PyResult<Array<'py>> {
    let (py, array) = (numbers.py(), Array::new(numbers)?);
    if common_axes(array.shape(), axes)? != axes {
        return Err(mismatch(array.shape(), axes));
    }
    Array::new(&py.import("numpy")?.call_method1("broadcast_to", (array.as_any(), axes))?)
}

/// The axes that two batches have once they are broadcast against each other.
pub fn common_axes(a: &[usize], b: &[usize]) -> PyResult<Vec<usize>> {
    let from_the_end = |axes: &[usize], at| axes.iter().rev().nth(at).copied().unwrap_or(1);
    let lengths = (0..a.len().max(b.len())).rev().map(|at| {
        match (from_the_end(a, at), from_the_end(b, at)) {
            (1, length) | (length, 1) => Ok(length),
            (length, other) if length == other => Ok(length),
            _ => Err(mismatch(a, b)),
        }
    });
    lengths.collect()
}

fn mismatch(a: &[usize], b: &[usize]) -> PyErr {
    let [a, b] = [a, b].map(|axes| Vec::from_iter(axes.iter().map(usize::to_string)).join(" by "));
    PyValueError::new_err(format!("batches of {a} and {b} do not pair up"))
}

/// Calls `work` on two batches whose vectors pair up one by one, or of which one has one vector.
/// Returns the arrangement of the pairs too.
#[inline]
pub fn paired<M: PyModel, T: Send>(
    py: Python,
    (a, b): (&Vectors<M>, &Vectors<M>),
    work: impl FnOnce(&M, &M) -> rule90::Result<T> + Send,
) -> PyResult<(T, Batch)> {
    let run = |a: &M, b: &M| run_sized(py, a.nbytes() + b.nbytes(), || work(a, b));
    match (&a.batch, &b.batch) {
        (Batch::Single, Batch::Single) => Ok((run(&a.inner, &b.inner)?, Batch::Single)),
        (Batch::Single | Batch::Flat, Batch::Single | Batch::Flat) => {
            Ok((run(&a.inner, &b.inner)?, Batch::Flat))
        }
        _ => {
            let axes = common_axes(&a.axes(), &b.axes())?;
            let (a, b) = (a.spread_over(py, &axes)?, b.spread_over(py, &axes)?);
            Ok((run(&a.inner, &b.inner)?, Batch::of(&axes)))
        }
    }
}
