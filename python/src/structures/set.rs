//! The class `Set`.

use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};
use rule90::{structure, with_model};

use super::{Object, Structure, built, edited, effort, over, same_model, wrap};
use crate::call::OrRaise;
use crate::codebook;
use crate::erased::{Erased, on_erased};
use crate::models::{PyModel, model_among};
use crate::results::Axes;
use crate::symbols;

/// Some items of a codebook: their bundle.
///
/// ``symbol in set`` tests one, and iterating gives the members' names, or else their indices.
/// ``|``, ``&`` and ``-`` give the union, the intersection and the difference.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Set(pub(super) Erased);

#[pymethods]
impl Set {
    #[new]
    #[pyo3(signature = (book, members, *, keep="majority"))]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        members: &Bound<PyAny>,
        keep: &str,
    ) -> PyResult<PyClassInitializer<Self>> {
        with_model!(model_among([book]), M => {
            let book = codebook::of::<M>(book)?;
            let (members, _) = symbols::many(&book, members)?;
            built!(py, keep, book, members.len(), structure::Set::new(&book, &members))
        })
    }

    /// The set that ``vector`` holds, which may be a noisy copy, or sums or real values.
    #[staticmethod]
    fn from_vector<'py>(
        py: Python,
        book: &Bound<'py, PyAny>,
        vector: &Bound<'py, PyAny>,
    ) -> Object {
        with_model!(model_among([book, vector]), M => {
            let book = codebook::of::<M>(book)?;
            wrap(py, structure::Set::from_vector(&book, M::total(vector, &book)?).or_raise()?)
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
            let effort = effort(set.is_read(), symbols.len());
            Axes { py, batch }.numbers(over(py, set.book(), effort, || set.contains(&symbols))?)
        })
    }

    /// The indices of the members, the lowest first.
    fn members(&self, py: Python) -> PyResult<Vec<usize>> {
        on_erased!(self.0, set: structure::Set<M> => {
            over(py, set.book(), effort(set.is_read(), 0), || set.members())
        })
    }

    /// This set and ``symbols``.
    fn add(&self, py: Python, symbols: &Bound<PyAny>) -> Object {
        on_erased!(self.0, set: structure::Set<M> => {
            let (symbols, _) = symbols::many(set.book(), symbols)?;
            edited(py, || set.add(&symbols))
        })
    }

    /// This set without ``symbols``, which have to be members.
    fn remove(&self, py: Python, symbols: &Bound<PyAny>) -> Object {
        on_erased!(self.0, set: structure::Set<M> => {
            let (symbols, _) = symbols::many(set.book(), symbols)?;
            edited(py, || set.remove(&symbols))
        })
    }

    /// The members of either set.
    fn union(&self, py: Python, other: &Self) -> Object {
        on_erased!(self.0, set: structure::Set<M> => {
            same_model(&other.0).and_then(|other| edited(py, || set.union(other)))
        })
    }

    /// The members of both.
    fn intersection(&self, py: Python, other: &Self) -> Object {
        on_erased!(self.0, set: structure::Set<M> => {
            same_model(&other.0).and_then(|other| edited(py, || set.intersection(other)))
        })
    }

    /// The members that ``other`` lacks.
    fn difference(&self, py: Python, other: &Self) -> Object {
        on_erased!(self.0, set: structure::Set<M> => {
            same_model(&other.0).and_then(|other| edited(py, || set.difference(other)))
        })
    }

    fn __or__(&self, py: Python, other: &Self) -> Object {
        self.union(py, other)
    }

    fn __and__(&self, py: Python, other: &Self) -> Object {
        self.intersection(py, other)
    }

    fn __sub__(&self, py: Python, other: &Self) -> Object {
        self.difference(py, other)
    }

    fn __len__(&self, py: Python) -> PyResult<usize> {
        Ok(self.members(py)?.len())
    }

    fn __contains__(&self, py: Python, symbol: &Bound<PyAny>) -> PyResult<bool> {
        on_erased!(self.0, set: structure::Set<M> => {
            let symbol = [symbols::one(set.book(), symbol)?];
            Ok(over(py, set.book(), effort(set.is_read(), 0), || set.contains(&symbol))?[0])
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
