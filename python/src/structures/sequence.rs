//! The class `Sequence`.

use pyo3::prelude::*;
use rule90::structure;

use super::{Structure, over, with_base, wrap};
use crate::arguments::{self, Int, copied_vectors};
use crate::call::OrRaise;
use crate::codebook::Codebook;
use crate::matches::cleanups;
use crate::results::Axes;
use crate::symbols;

/// A fixed run of symbols, each permuted by its distance from the end.
///
/// An index, a slice or a list of positions gives a ``Cleanup``.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Sequence(pub(super) structure::Sequence);

#[pymethods]
impl Sequence {
    #[new]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        symbols: &Bound<PyAny>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let book = Codebook::of(book)?;
        let (symbols, _) = symbols::many(&book, symbols)?;
        Ok(with_base(
            Self,
            over(py, &book, symbols.len(), || structure::Sequence::new(&book, &symbols))?,
        ))
    }

    /// The sequence of ``length`` symbols that ``vector`` holds, which may be a noisy copy.
    #[staticmethod]
    fn from_vector(
        py: Python,
        book: &Bound<PyAny>,
        vector: &Bound<PyAny>,
        length: Int,
    ) -> PyResult<Py<PyAny>> {
        let (book, length) = (Codebook::of(book)?, length.get("the length")?);
        wrap(
            py,
            structure::Sequence::from_vector(&book, copied_vectors(vector)?, length)
                .or_raise()?
                .into(),
        )
    }

    fn __len__(&self) -> usize {
        self.0.length()
    }

    fn __getitem__<'py>(&self, py: Python<'py>, key: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (book, (positions, batch)) = (self.0.book(), arguments::indices(key, self.0.length())?);
        let count = positions.len().saturating_mul(book.len());
        cleanups(Axes { py, batch }, book, &over(py, book, count, || self.0.select(&positions))?)
    }
}
