//! The class `Set`.

use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};
use rule90::{structure, with_model};

use super::{Structure, over, own_vector, with_base, wrap};
use crate::call::OrRaise;
use crate::codebook;
use crate::erased::{Erased, on_erased};
use crate::models::model_among;
use crate::results::Axes;
use crate::symbols;

/// Some items of a codebook: their bundle. It is refused if other items would pass for members.
///
/// ``symbol in set`` tests one, and iterating gives the members' names, or else their indices.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Set(pub(super) Erased);

#[pymethods]
impl Set {
    #[new]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        members: &Bound<PyAny>,
    ) -> PyResult<PyClassInitializer<Self>> {
        with_model!(model_among([book]), M => {
            let book = codebook::of::<M>(book)?;
            let (members, _) = symbols::many(&book, members)?;
            Ok(with_base(
                Self,
                over(py, &book, members.len(), || structure::Set::new(&book, &members))?,
            ))
        })
    }

    /// The set that ``vector`` holds, which may be a noisy copy: the items that are closer to it
    /// than chance allows.
    #[staticmethod]
    fn from_vector<'py>(
        py: Python,
        book: &Bound<'py, PyAny>,
        vector: &Bound<'py, PyAny>,
    ) -> PyResult<Py<PyAny>> {
        with_model!(model_among([book, vector]), M => {
            let set = structure::Set::from_vector(&codebook::of::<M>(book)?, own_vector(vector)?);
            wrap(py, set.or_raise()?)
        })
    }

    /// Whether each symbol is a member.
    fn contains<'py>(
        &self,
        py: Python<'py>,
        symbols: &Bound<PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, set: structure::Set<M> => {
            let (symbols, batch) = symbols::many(set.book(), symbols)?;
            Axes { py, batch }
                .numbers(over(py, set.book(), symbols.len(), || set.contains(&symbols))?)
        })
    }

    /// The indices of the members, the lowest first.
    fn members(&self, py: Python) -> PyResult<Vec<usize>> {
        on_erased!(self.0, set: structure::Set<M> => {
            over(py, set.book(), set.book().len(), || set.members())
        })
    }

    fn __contains__(&self, symbol: &Bound<PyAny>) -> PyResult<bool> {
        on_erased!(self.0, set: structure::Set<M> => {
            Ok(set.contains(&[symbols::one(set.book(), symbol)?]).or_raise()?[0])
        })
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        on_erased!(self.0, set: structure::Set<M> => {
            let (book, members) = (set.book(), self.members(py)?);
            match book.names() {
                Some(_) => {
                    PyList::new(py, members.iter().map(|&index| book.name(index)))?.try_iter()
                }
                None => PyList::new(py, members)?.try_iter(),
            }
        })
    }
}
