//! Batch axes. The library's batches are flat, and Python's can have any shape.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{self, Array};
use crate::call::{collect, room_for};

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

/// Vectors with batch axes.
pub trait Batched: Clone {
    fn batch(&self) -> &Batch;
    /// How many vectors there are, on all axes.
    fn count(&self) -> usize;
    fn width(&self) -> usize;
    /// The vectors at flat `indices`, arranged as `batch`.
    fn select(&self, py: Python, indices: &[usize], batch: Batch) -> PyResult<Self>;

    fn axes(&self) -> Vec<usize> {
        self.batch().axes(self.count())
    }

    fn array_shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        match self.batch() {
            Batch::Single => PyTuple::new(py, [self.width()]),
            Batch::Flat => PyTuple::new(py, [self.count(), self.width()]),
            Batch::Grid(axes) => PyTuple::new(py, [axes, &[self.width()][..]].concat()),
        }
    }

    /// The length of the first axis.
    fn length(&self) -> usize {
        if let Batch::Grid(axes) = self.batch() { axes[0] } else { self.count() }
    }

    /// What `key` picks along the first axis.
    fn pick(&self, key: &Bound<PyAny>) -> PyResult<Self> {
        let (indices, picked) = arguments::indices(key, self.length())?;
        let Batch::Grid(axes) = self.batch() else {
            return self.select(key.py(), &indices, picked);
        };
        let each: usize = axes[1..].iter().product();
        let batch = Batch::of(&[&picked.axes(indices.len()), &axes[1..]].concat());
        room_for(indices.len(), each.saturating_mul(size_of::<usize>()))?;
        let all = indices.iter().flat_map(|index| index * each..(index + 1) * each);
        self.select(key.py(), &Vec::from_iter(all), batch)
    }

    /// The vectors repeated so that they pair with a batch of `axes`, as NumPy broadcasts.
    fn spread_over(&self, py: Python, axes: &[usize]) -> PyResult<Self> {
        if self.count() == 1 || self.axes() == axes {
            return Ok(self.clone());
        }
        let places = py.import("numpy")?.call_method1("arange", (self.count(),))?;
        let places = broadcast(&places.call_method1("reshape", (self.axes(),))?, axes)?;
        self.select(py, &places.values()?, Batch::Flat)
    }

    /// What `bundle` makes of each batch along the last batch axis, with its share of the
    /// `weights`, and how those are arranged.
    fn bundles(
        &self,
        py: Python,
        weights: Option<&Bound<PyAny>>,
        bundle: impl Fn(&Self, Option<&[f64]>) -> PyResult<Self>,
    ) -> PyResult<(Vec<Self>, Batch)> {
        let Batch::Grid(axes) = self.batch() else {
            let weights =
                weights.map(|weights| Array::new(weights)?.list("weights")).transpose()?;
            return Ok((vec![bundle(self, weights.as_deref())?], Batch::Single));
        };
        let weights =
            weights.map(|weights| broadcast(weights, axes)?.values::<f64>()).transpose()?;
        let (&each, outer) = axes.split_last().expect("a grid has axes");
        let bundles = (0..outer.iter().product()).map(|at: usize| {
            py.check_signals()?;
            let run = at * each..(at + 1) * each;
            let members = self.select(py, &Vec::from_iter(run.clone()), Batch::Flat)?;
            bundle(&members, weights.as_ref().map(|weights| &weights[run]))
        });
        Ok((collect(bundles)?, Batch::of(outer)))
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
pub fn paired<V: Batched, T>(
    py: Python,
    (a, b): (&V, &V),
    work: impl FnOnce(&V, &V) -> PyResult<T>,
) -> PyResult<(T, Batch)> {
    match (a.batch(), b.batch()) {
        (Batch::Single, Batch::Single) => Ok((work(a, b)?, Batch::Single)),
        (Batch::Single | Batch::Flat, Batch::Single | Batch::Flat) => {
            Ok((work(a, b)?, Batch::Flat))
        }
        _ => {
            let axes = common_axes(&a.axes(), &b.axes())?;
            let (a, b) = (a.spread_over(py, &axes)?, b.spread_over(py, &axes)?);
            Ok((work(&a, &b)?, Batch::of(&axes)))
        }
    }
}
