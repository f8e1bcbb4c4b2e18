//! What the models of floats share: their arrays.

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use rule90::{Binding, Dense};

use super::{Classes, Form, PyModel, check_model, each_vector, is_list};
use crate::arguments::Array;
use crate::batch::{self, Batch};
use crate::call::{run, run_sized};
use crate::vectors::Vectors;

/// The kinds of NumPy type that real vectors are made from, and what to say of any other.
pub const REAL_KINDS: &str = "fiu";
pub const REAL_ADVICE: &str = "they are real numbers";

/// A binding that has classes.
pub trait PyBinding: Binding<Component: Element> {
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

    fn from_array(object: &Bound<PyAny>, form: Form) -> PyResult<Vectors<Self>> {
        form.check_uncoded()?;
        if is_list(object) {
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
        _: usize,
        work: impl Fn(&Self) -> PyResult<T>,
    ) -> PyResult<(Vec<T>, Batch)> {
        each_vector(Vectors::from_array(totals)?, work)
    }
}

/// `bases ** exponents`, with their batch axes broadcast.
pub fn power<M: PyModel>(
    bases: &Vectors<M>,
    exponents: &Bound<PyAny>,
    modulus: Option<&Bound<PyAny>>,
    raise: fn(&M, &[f64]) -> rule90::Result<M>,
) -> PyResult<Vectors<M>> {
    if modulus.is_some() {
        return Err(PyTypeError::new_err("a power of vectors takes no modulus"));
    }
    let (py, array) = (exponents.py(), Array::new(exponents)?);
    let axes = batch::common_axes(&bases.axes(), array.shape())?;
    let (bases, exponents) = match axes.len() {
        0 | 1 => (bases.clone(), array.values()?),
        _ => (bases.spread_over(py, &axes)?, batch::broadcast(exponents, &axes)?.values()?),
    };
    Ok(Vectors::new(run(py, || raise(&bases.inner, &exponents))?, Batch::of(&axes)))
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
