//! The class `Record`.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use rule90::{structure, with_model};

use super::{Structure, answer, over, own_vector, pairs, with_base, wrap};
use crate::call::OrRaise;
use crate::codebook::{self, Book};
use crate::erased::{Erased, on_erased};
use crate::models::model_among;
use crate::symbols;

/// Roles, each bound to its permuted filler. ``fields`` is a mapping, or a list of pairs.
///
/// Queries answer with a ``Cleanup``.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Record(pub(super) Erased);

#[pymethods]
impl Record {
    #[new]
    fn new<'py>(
        py: Python,
        roles: &Bound<'py, PyAny>,
        fillers: &Bound<'py, PyAny>,
        fields: &Bound<PyAny>,
    ) -> PyResult<PyClassInitializer<Self>> {
        with_model!(model_among([roles, fillers]), M => {
            let (roles, fillers) = (codebook::of::<M>(roles)?, codebook::of::<M>(fillers)?);
            let fields = pairs(fields, |role, filler| {
                Ok((symbols::one(&roles, role)?, symbols::one(&fillers, filler)?))
            })?;
            let record = over(py, &roles, fields.len(), || {
                structure::Record::new(&roles, &fillers, &fields)
            })?;
            Ok(with_base(Self, record))
        })
    }

    /// The record that ``vector`` holds, which may be a noisy copy.
    #[staticmethod]
    fn from_vector<'py>(
        py: Python,
        roles: &Bound<'py, PyAny>,
        fillers: &Bound<'py, PyAny>,
        vector: &Bound<'py, PyAny>,
    ) -> PyResult<Py<PyAny>> {
        with_model!(model_among([roles, fillers, vector]), M => {
            let (roles, fillers) = (codebook::of::<M>(roles)?, codebook::of::<M>(fillers)?);
            wrap(
                py,
                structure::Record::from_vector(&roles, &fillers, own_vector(vector)?).or_raise()?,
            )
        })
    }

    /// The codebook of its roles.
    #[getter]
    fn roles(&self, py: Python) -> PyResult<Py<PyAny>> {
        on_erased!(self.0, record: structure::Record<M> => {
            Book(record.roles().clone()).into_py_any(py)
        })
    }

    /// The filler of ``role``.
    fn get<'py>(&self, py: Python<'py>, role: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, record: structure::Record<M> => {
            let role = symbols::one(record.roles(), role)?;
            answer(py, record.book(), || record.get(role))
        })
    }

    /// The role that ``filler`` has.
    fn role_of<'py>(&self, py: Python<'py>, filler: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, record: structure::Record<M> => {
            let filler = symbols::one(record.book(), filler)?;
            answer(py, record.roles(), || record.role_of(filler))
        })
    }

    /// What is to ``other`` as ``filler`` is to this record: the filler of the same role.
    fn analogy<'py>(
        &self,
        py: Python<'py>,
        filler: &Bound<PyAny>,
        other: &Self,
    ) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, record: structure::Record<M> => {
            let filler = symbols::one(record.book(), filler)?;
            let mixed = || PyTypeError::new_err("the records are of different vector models");
            let other: &structure::Record<M> = other.0.get().ok_or_else(mixed)?;
            answer(py, other.book(), || record.analogy(filler, other))
        })
    }
}
