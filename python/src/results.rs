//! From the library's results to arrays and the classes of `_results.py`.

use numpy::ndarray::Array2;
use numpy::{Element, PyArray1, PyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};

use crate::batch::Batch;
use crate::call::room_for;

/// Makes an instance of the result class `name`.
pub fn instance<'py>(
    py: Python<'py>,
    name: &str,
    fields: Vec<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let module = MODULE.get_or_try_init(py, || py.import("rule90._results").map(Bound::unbind))?;
    module.bind(py).getattr(name)?.call1(PyTuple::new(py, fields)?)
}

/// A list that fails with `MemoryError`, not with a panic.
fn list<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    values: impl Iterator<Item = T>,
) -> PyResult<Bound<'py, PyList>> {
    let list = PyList::empty(py);
    for value in values {
        list.append(value)?;
    }
    Ok(list)
}

/// A list of the names that `names` gives.
pub fn strings<'py, 'a, I: Iterator<Item = &'a str>>(
    py: Python<'py>,
    names: impl Fn() -> Option<I>,
) -> PyResult<Option<Bound<'py, PyList>>> {
    room_for(1, names().into_iter().flatten().map(string_bytes).sum())?;
    names().map(|names| list(py, names)).transpose()
}

/// Bytes that a Python string takes at most, with its place in a list.
pub fn string_bytes(text: &str) -> usize {
    96 + if text.is_ascii() { text.len() } else { 4 * text.len() }
}

/// What the names of results take.
pub fn names_bytes<'a>(names: impl Iterator<Item = Option<&'a str>>) -> usize {
    names.flatten().map(string_bytes).sum()
}

/// Cuts rows of `values` into arrays of these `widths`, which lie side by side.
pub fn columns<'py, T: Element + Copy>(
    axes: &Axes<'py>,
    values: &[T],
    widths: impl Iterator<Item = usize> + Clone,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let (rows, mut end) = (values.chunks_exact(widths.clone().sum()), 0);
    let arrays = widths.map(|width| {
        end += width;
        axes.rows(rows.clone().flat_map(|row| &row[end - width..end]).copied().collect(), width)
    });
    arrays.collect()
}

/// The batch axes of results, which are those of the queries. One query gives results without any.
pub struct Axes<'py> {
    pub py: Python<'py>,
    pub batch: Batch,
}

impl<'py> Axes<'py> {
    pub fn single(py: Python<'py>) -> Self {
        Self { py, batch: Batch::Single }
    }

    pub fn flat(py: Python<'py>) -> Self {
        Self { py, batch: Batch::Flat }
    }

    /// One number a query: an array, or a plain Python number.
    pub fn numbers<T: Element + IntoPyObject<'py>>(
        &self,
        values: impl IntoIterator<Item = T>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut values = values.into_iter();
        if self.batch == Batch::Single {
            return values.next().into_bound_py_any(self.py);
        }
        room_for(values.size_hint().0, size_of::<T>())?;
        self.reshaped(PyArray1::from_iter(self.py, values).into_any(), &[])
    }

    /// A row of `width` numbers a query, which are given end to end.
    pub fn rows<T: Element>(&self, values: Vec<T>, width: usize) -> PyResult<Bound<'py, PyAny>> {
        if self.batch != Batch::Flat {
            return self.reshaped(PyArray1::from_vec(self.py, values).into_any(), &[width]);
        }
        let rows = Array2::from_shape_vec((values.len() / width.max(1), width), values);
        Ok(PyArray2::from_owned_array(self.py, rows.expect("the rows are whole")).into_any())
    }

    /// A flat `array` in the shape of a grid of queries, which each have the axes `inner`.
    fn reshaped(&self, array: Bound<'py, PyAny>, inner: &[usize]) -> PyResult<Bound<'py, PyAny>> {
        let Batch::Grid(axes) = &self.batch else { return Ok(array) };
        array.call_method1("reshape", ([axes, inner].concat(),))
    }

    /// One object a query: the object, a list, or lists in a list.
    pub fn objects<T: IntoPyObject<'py>>(
        &self,
        values: impl IntoIterator<Item = T>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut values = values.into_iter();
        match &self.batch {
            Batch::Single => values.next().into_bound_py_any(self.py),
            Batch::Flat => Ok(list(self.py, values)?.into_any()),
            Batch::Grid(axes) => nested(self.py, axes, &mut values),
        }
    }

    /// [`Self::objects`] if they are `wanted`, and else `None`.
    pub fn objects_if<T: IntoPyObject<'py>>(
        &self,
        wanted: bool,
        values: impl IntoIterator<Item = T>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if wanted { self.objects(values) } else { Ok(self.py.None().into_bound(self.py)) }
    }
}

fn nested<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    axes: &[usize],
    values: &mut impl Iterator<Item = T>,
) -> PyResult<Bound<'py, PyAny>> {
    let Some((&length, inner)) = axes.split_first() else {
        return values.next().into_bound_py_any(py);
    };
    let list = PyList::empty(py);
    for _ in 0..length {
        list.append(nested(py, inner, values)?)?;
    }
    Ok(list.into_any())
}
