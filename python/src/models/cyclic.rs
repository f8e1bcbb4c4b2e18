//! What the models of residues share: their arrays, and their setting.

use numpy::{PyArrayDyn, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use rule90::{Cyclic, Dtype, Geometry};

use super::{Classes, Form, PyModel, check_model, each_vector, is_list, missing_setting};
use crate::arguments::Array;
use crate::batch::Batch;
use crate::call::run_sized;
use crate::vectors::Vectors;

/// A geometry that has classes.
pub trait PyGeometry: Geometry {
    /// What messages call the vectors.
    const DESCRIPTION: &'static str;
    /// The argument that gives the modulus.
    const KEYWORD: &'static str;
}

impl<G: PyGeometry> PyModel for Cyclic<G>
where
    Self: Classes<Sum = Self>,
{
    const DESCRIPTION: &'static str = G::DESCRIPTION;
    const KEYWORD: Option<&'static str> = Some(G::KEYWORD);

    fn from_array(object: &Bound<PyAny>, form: Form) -> PyResult<Vectors<Self>> {
        form.check_uncoded()?;
        let mut modulus = form.modulus;
        let parts = if is_list(object) { object.extract()? } else { vec![object.clone()] };
        for part in parts {
            check_model::<Self>(&part)?;
            // torchhd's tensors call their modulus this in every model.
            let of_tensor = || part.getattr(intern!(part.py(), "block_size")).ok()?.extract().ok();
            match Self::vectors_in(&part).map(|own| own.inner.modulus()).or_else(of_tensor) {
                Some(stated) if modulus == 0 => modulus = stated,
                Some(stated) if stated != modulus => {
                    let message = format!(
                        "{}={modulus} is expected, but the vectors have {stated}",
                        G::KEYWORD
                    );
                    return Err(PyValueError::new_err(message));
                }
                _ => {}
            }
        }
        if modulus == 0 {
            return Err(missing_setting(G::KEYWORD));
        }
        let (py, array) = (object.py(), Array::new(object)?);
        let (batch, dim) = array.rows()?;
        let vectors = match array.dtype()? {
            Dtype::Signed(_) | Dtype::Unsigned(..8) => {
                let values = array.values::<i64>()?;
                run_sized(py, size_of_val(&*values), || Self::from_slice(&values, dim, modulus))
            }
            _ => {
                let values = array.values::<f64>()?;
                run_sized(py, size_of_val(&*values), || Self::from_floats(&values, dim, modulus))
            }
        };
        Ok(Vectors::new(vectors?, batch))
    }

    fn to_array<'py>(py: Python<'py>, vectors: &Vectors<Self>) -> PyResult<Bound<'py, PyAny>> {
        let array = py.import("numpy")?.call_method1("empty", (vectors.shape(py)?, "int64"))?;
        let mut view = array.cast::<PyArrayDyn<i64>>()?.try_readwrite()?;
        view.as_slice_mut()?
            .iter_mut()
            .zip(vectors.inner.residues())
            .for_each(|(to, from)| *to = from.into());
        Ok(array)
    }

    fn each_sum<T>(
        totals: &Bound<PyAny>,
        modulus: usize,
        work: impl Fn(&Self) -> PyResult<T>,
    ) -> PyResult<(Vec<T>, Batch)> {
        each_vector(Vectors::beside(totals, modulus)?, work)
    }
}
