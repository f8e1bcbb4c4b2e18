//! From Python objects to items of a codebook: indices or names, one or many.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};
use rule90::{CodebookOf, Dtype, Judge, Symbol};

use crate::arguments::{Array, Int, lone_index};
use crate::batch::Batch;
use crate::call::{OrRaise, collect};

/// One symbol. A negative index is refused: in a stream it is a fault, not a place from the end.
pub fn one<M: Judge>(book: &CodebookOf<M>, object: &Bound<PyAny>) -> PyResult<usize> {
    if let Ok(name) = object.cast::<PyString>() {
        return book.index_of(name.to_str()?).or_raise();
    }
    let Int(index) = object.extract().map_err(|_| {
        PyTypeError::new_err(format!("a symbol is an index or a name, not {object:?}"))
    })?;
    index.index_in(book).or_raise()
}

/// One symbol or any iterable of them, and how they are arranged.
pub fn many<M: Judge>(
    book: &CodebookOf<M>,
    object: &Bound<PyAny>,
) -> PyResult<(Vec<usize>, Batch)> {
    if object.is_instance_of::<PyString>() || lone_index(object).is_some() {
        return Ok((vec![one(book, object)?], Batch::Single));
    }
    if !object.is_instance_of::<PyList>() && object.hasattr(intern!(object.py(), "ndim"))? {
        let array = Array::new(object)?;
        match (array.shape(), array.dtype()) {
            ([_], Ok(Dtype::Signed(_) | Dtype::Unsigned(..8))) => {
                return Ok((book.indices(&array.values::<i64>()?).or_raise()?, Batch::Flat));
            }
            (shape @ [_, _, ..], _) => {
                return Err(PyValueError::new_err(format!(
                    "symbols must have one dimension, not the shape {shape:?}"
                )));
            }
            _ => {}
        }
    }
    let each = object.try_iter()?.map(|symbol| {
        object.py().check_signals()?;
        one(book, &symbol?)
    });
    Ok((collect(each)?, Batch::Flat))
}
