//! The class `Sequence`.

use pyo3::prelude::*;
use rule90::{structure, with_model};

use super::{Structure, over, own_vector, with_base, wrap};
use crate::arguments::{self, Int};
use crate::call::OrRaise;
use crate::codebook;
use crate::erased::{Erased, on_erased};
use crate::matches::cleanups;
use crate::models::model_among;
use crate::results::Axes;
use crate::symbols;

/// A fixed run of symbols, each permuted by its distance from the end.
///
/// An index, a slice or a list of positions gives a ``Cleanup``.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Sequence(pub(super) Erased);

#[pymethods]
impl Sequence {
    #[new]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        symbols: &Bound<PyAny>,
    ) -> PyResult<PyClassInitializer<Self>> {
        with_model!(model_among([book]), M => {
            let book = codebook::of::<M>(book)?;
            let (symbols, _) = symbols::many(&book, symbols)?;
            Ok(with_base(
                Self,
                over(py, &book, symbols.len(), || structure::Sequence::new(&book, &symbols))?,
            ))
        })
    }

    /// The sequence of ``length`` symbols that ``vector`` holds, which may be a noisy copy.
    #[staticmethod]
    fn from_vector<'py>(
        py: Python,
        book: &Bound<'py, PyAny>,
        vector: &Bound<'py, PyAny>,
        length: Int,
    ) -> PyResult<Py<PyAny>> {
        with_model!(model_among([book, vector]), M => {
            let (book, length) = (codebook::of::<M>(book)?, length.get("the length")?);
            wrap(
                py,
                structure::Sequence::from_vector(&book, own_vector(vector)?, length).or_raise()?,
            )
        })
    }

    fn __len__(&self) -> usize {
        on_erased!(self.0, sequence: structure::Sequence<M> => sequence.length())
    }

    fn __getitem__<'py>(&self, py: Python<'py>, key: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, sequence: structure::Sequence<M> => {
            let (book, (positions, batch)) =
                (sequence.book(), arguments::indices(key, sequence.length())?);
            let count = positions.len().saturating_mul(book.len());
            cleanups(
                Axes { py, batch },
                book,
                &over(py, book, count, || sequence.select(&positions))?,
            )
        })
    }
}
