//! The class `Sequence`.

use pyo3::prelude::*;
use rule90::{structure, with_model};

use super::{Object, Structure, answers, built, edited, effort, same_model, wrap};
use crate::arguments::{self, Int};
use crate::call::{OrRaise, run};
use crate::codebook;
use crate::erased::{Erased, on_erased};
use crate::models::{PyModel, model_among};
use crate::results::Axes;
use crate::symbols;

/// A fixed run of symbols, each permuted by its distance from the end.
///
/// An index, a slice or a list of positions gives a ``Cleanup``, and ``+`` joins two sequences.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Sequence(pub(super) Erased);

impl Sequence {
    /// A position that may count from the end.
    fn place(&self, Int(index): Int) -> PyResult<usize> {
        let len = self.__len__();
        let place = usize::try_from(if index < 0 { index + len as i128 } else { index });
        place.map_err(|_| rule90::Error::Index { index, len }).or_raise()
    }
}

#[pymethods]
impl Sequence {
    #[new]
    #[pyo3(signature = (book, symbols, *, keep="majority"))]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        symbols: &Bound<PyAny>,
        keep: &str,
    ) -> PyResult<PyClassInitializer<Self>> {
        with_model!(model_among([book]), M => {
            let book = codebook::of::<M>(book)?;
            let (symbols, _) = symbols::many(&book, symbols)?;
            built!(py, keep, book, symbols.len(), structure::Sequence::new(&book, &symbols))
        })
    }

    /// The sequence of ``length`` symbols that ``vector`` holds, which may be a noisy copy, or sums or
    /// real values.
    #[staticmethod]
    fn from_vector<'py>(
        py: Python,
        book: &Bound<'py, PyAny>,
        vector: &Bound<'py, PyAny>,
        length: Int,
    ) -> Object {
        with_model!(model_among([book, vector]), M => {
            let (book, length) = (codebook::of::<M>(book)?, length.get("the length")?);
            wrap(py, structure::Sequence::from_vector(&book, M::total(vector, &book)?, length).or_raise()?)
        })
    }

    /// This sequence and then ``symbols``.
    fn append(&self, py: Python, symbols: &Bound<PyAny>) -> Object {
        self.insert(py, Int(self.__len__() as i128), symbols)
    }

    /// This sequence with ``symbols`` before ``position``.
    fn insert(&self, py: Python, position: Int, symbols: &Bound<PyAny>) -> Object {
        on_erased!(self.0, sequence: structure::Sequence<M> => {
            let (position, (symbols, _)) = (self.place(position)?, symbols::many(sequence.book(), symbols)?);
            edited(py, || sequence.insert(position, &symbols))
        })
    }

    /// This sequence without the symbol at ``position``.
    fn remove(&self, py: Python, position: Int) -> Object {
        let position = self.place(position)?;
        on_erased!(self.0, sequence: structure::Sequence<M> => edited(py, || sequence.remove(position)))
    }

    /// This sequence with another ``symbol`` at ``position``.
    fn replace(&self, py: Python, position: Int, symbol: &Bound<PyAny>) -> Object {
        on_erased!(self.0, sequence: structure::Sequence<M> => {
            let (position, symbol) = (self.place(position)?, symbols::one(sequence.book(), symbol)?);
            edited(py, || sequence.replace(position, symbol))
        })
    }

    fn __add__(&self, py: Python, other: &Self) -> Object {
        on_erased!(self.0, sequence: structure::Sequence<M> => {
            same_model(&other.0).and_then(|other| edited(py, || sequence.concat(other)))
        })
    }

    fn __contains__(&self, py: Python, symbol: &Bound<PyAny>) -> PyResult<bool> {
        let (item, terms) = on_erased!(self.0, sequence: structure::Sequence<M> => {
            (symbols::one(sequence.book(), symbol)?, run(py, || sequence.terms())?)
        });
        Ok(terms.iter().any(|term| term.found && term.index == item))
    }

    fn __len__(&self) -> usize {
        on_erased!(self.0, sequence: structure::Sequence<M> => sequence.length())
    }

    fn __getitem__<'py>(&self, py: Python<'py>, key: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (positions, batch) = arguments::indices(key, self.__len__())?;
        on_erased!(self.0, sequence: structure::Sequence<M> => {
            let effort = effort(sequence.is_read(), positions.len());
            answers(Axes { py, batch }, sequence.book(), effort, || sequence.select(&positions))
        })
    }
}
