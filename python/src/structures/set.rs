//! The class `Set`.

use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};
use rule90::structure;

use super::{Structure, over, with_base, wrap};
use crate::arguments::copied_vectors;
use crate::call::OrRaise;
use crate::codebook::Codebook;
use crate::results::Axes;
use crate::symbols;

/// Some items of a codebook: their bundle. It is refused if other items would pass for members.
///
/// ``symbol in set`` tests one, and iterating gives the members' names, or else their indices.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Set(pub(super) structure::Set);

#[pymethods]
impl Set {
    #[new]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        members: &Bound<PyAny>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let book = Codebook::of(book)?;
        let (members, _) = symbols::many(&book, members)?;
        Ok(with_base(
            Self,
            over(py, &book, members.len(), || structure::Set::new(&book, &members))?,
        ))
    }

    /// The set that ``vector`` holds, which may be a noisy copy: the items that are closer to it
    /// than chance allows.
    #[staticmethod]
    fn from_vector(py: Python, book: &Bound<PyAny>, vector: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        let set = structure::Set::from_vector(&Codebook::of(book)?, copied_vectors(vector)?);
        wrap(py, set.or_raise()?.into())
    }

    /// Whether each symbol is a member.
    fn contains<'py>(
        &self,
        py: Python<'py>,
        symbols: &Bound<PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (symbols, batch) = symbols::many(self.0.book(), symbols)?;
        Axes { py, batch }
            .numbers(over(py, self.0.book(), symbols.len(), || self.0.contains(&symbols))?)
    }

    /// The indices of the members, the lowest first.
    fn members(&self, py: Python) -> PyResult<Vec<usize>> {
        over(py, self.0.book(), self.0.book().len(), || self.0.members())
    }

    fn __contains__(&self, symbol: &Bound<PyAny>) -> PyResult<bool> {
        Ok(self.0.contains(&[symbols::one(self.0.book(), symbol)?]).or_raise()?[0])
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        let (book, members) = (self.0.book(), self.members(py)?);
        match book.names() {
            Some(_) => PyList::new(py, members.iter().map(|&index| book.name(index)))?.try_iter(),
            None => PyList::new(py, members)?.try_iter(),
        }
    }
}
