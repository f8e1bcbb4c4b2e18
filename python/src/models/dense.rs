//! What the models of floats share: their arrays.

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use rule90::{AddsPhases, Coding, Dense};

use super::{Classes, PyModel, check_model, is_list};
use crate::arguments::Array;
use crate::batch::Batch;
use crate::call::{OrRaise, collect, run_sized};
use crate::vectors::Vectors;

/// A binding that has classes.
pub trait PyBinding: AddsPhases<Component: Element> {
    /// What messages call the vectors.
    const DESCRIPTION: &'static str;
    /// The kinds of NumPy type that they are made from, and what to say of any other.
    const KINDS: &'static str;
    const ADVICE: &'static str;
}

impl<B: PyBinding> PyModel for Dense<B>
where
    Self: Classes<Sum = Self>,
{
    const DESCRIPTION: &'static str = B::DESCRIPTION;

    fn from_array(object: &Bound<PyAny>, coding: Option<Coding>) -> PyResult<Vectors<Self>> {
        if coding.is_some() {
            return Err(PyValueError::new_err("a coding is for binary vectors"));
        } else if is_list(object) {
            object.try_iter()?.try_for_each(|part| check_model::<Self>(&part?))?;
        }
        let array = components::<B>(object)?;
        let ((batch, dim), view) = (Array::new(&array)?.rows()?, array.try_readonly()?);
        let components = view.as_slice()?;
        let copy = || Self::from_slice(components, dim);
        Ok(Vectors::new(run_sized(object.py(), size_of_val(components), copy)?, batch))
    }

    fn to_array<'py>(py: Python<'py>, vectors: &Vectors<Self>) -> PyResult<Bound<'py, PyAny>> {
        // NumPy's own memory gets huge pages, and fails with an error where memory is short.
        let layout = (vectors.shape(py)?, numpy::dtype::<B::Component>(py));
        let array = py.import("numpy")?.call_method1("empty", layout)?;
        let mut view = array.cast::<PyArrayDyn<B::Component>>()?.try_readwrite()?;
        view.as_slice_mut()?.copy_from_slice(vectors.inner.components());
        Ok(array)
    }

    fn add(
        py: Python,
        a: &Vectors<Self>,
        weight: f32,
        b: &Vectors<Self>,
    ) -> PyResult<Vectors<Self>> {
        a.zip(py, b, |a, b| a.add(weight, b))
    }

    fn each_sum<T>(
        totals: &Bound<PyAny>,
        work: impl Fn(&Self) -> PyResult<T>,
    ) -> PyResult<(Vec<T>, Batch)> {
        let Vectors { inner, batch } = Vectors::<Self>::from_array(totals)?;
        let batch = if inner.len() == 1 && batch == Batch::Flat { Batch::Single } else { batch };
        Ok((collect((0..inner.len()).map(|at| work(&inner.item(at).or_raise()?)))?, batch))
    }
}

/// `object` as an aligned array of single precision in C order.
fn components<'py, B: PyBinding>(
    object: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyArrayDyn<B::Component>>> {
    if let Ok(array) = object.cast::<PyArrayDyn<B::Component>>()
        && array.is_c_contiguous()
        && array.is_aligned()
    {
        return Ok(array.clone());
    }
    let (py, array) = (object.py(), Array::new(object)?.as_any().clone());
    let dtype = array.getattr("dtype")?;
    if !B::KINDS.contains(dtype.getattr("kind")?.extract::<char>()?) {
        let (what, advice) = (B::DESCRIPTION, B::ADVICE);
        return Err(PyTypeError::new_err(format!("{what} cannot be of type {dtype}: {advice}")));
    }
    let wanted = (array, numpy::dtype::<B::Component>(py), "CA");
    Ok(py.import("numpy")?.call_method1("require", wanted)?.cast_into()?)
}
