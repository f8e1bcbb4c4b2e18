//! The class `Record`.

use pyo3::prelude::*;
use rule90::structure;

use super::{Structure, answer, over, pairs, with_base, wrap};
use crate::arguments::copied_vectors;
use crate::call::OrRaise;
use crate::codebook::Codebook;
use crate::symbols;

/// Roles, each bound to its permuted filler. ``fields`` is a mapping, or a list of pairs.
///
/// Queries answer with a ``Cleanup``.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Record(pub(super) structure::Record);

#[pymethods]
impl Record {
    #[new]
    fn new(
        py: Python,
        roles: &Bound<PyAny>,
        fillers: &Bound<PyAny>,
        fields: &Bound<PyAny>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let (roles, fillers) = (Codebook::of(roles)?, Codebook::of(fillers)?);
        let fields = pairs(fields, |role, filler| {
            Ok((symbols::one(&roles, role)?, symbols::one(&fillers, filler)?))
        })?;
        let record =
            over(py, &roles, fields.len(), || structure::Record::new(&roles, &fillers, &fields))?;
        Ok(with_base(Self, record))
    }

    /// The record that ``vector`` holds, which may be a noisy copy.
    #[staticmethod]
    fn from_vector(
        py: Python,
        roles: &Bound<PyAny>,
        fillers: &Bound<PyAny>,
        vector: &Bound<PyAny>,
    ) -> PyResult<Py<PyAny>> {
        let (roles, fillers) = (Codebook::of(roles)?, Codebook::of(fillers)?);
        wrap(
            py,
            structure::Record::from_vector(&roles, &fillers, copied_vectors(vector)?)
                .or_raise()?
                .into(),
        )
    }

    /// The codebook of its roles.
    #[getter]
    fn roles(&self) -> Codebook {
        self.0.roles().clone().into()
    }

    /// The filler of ``role``.
    fn get<'py>(&self, py: Python<'py>, role: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let role = symbols::one(self.0.roles(), role)?;
        answer(py, self.0.book(), || self.0.get(role))
    }

    /// The role that ``filler`` has.
    fn role_of<'py>(&self, py: Python<'py>, filler: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let filler = symbols::one(self.0.book(), filler)?;
        answer(py, self.0.roles(), || self.0.role_of(filler))
    }

    /// What is to ``other`` as ``filler`` is to this record: the filler of the same role.
    fn analogy<'py>(
        &self,
        py: Python<'py>,
        filler: &Bound<PyAny>,
        other: &Self,
    ) -> PyResult<Bound<'py, PyAny>> {
        let filler = symbols::one(self.0.book(), filler)?;
        answer(py, other.0.book(), || self.0.analogy(filler, &other.0))
    }
}
