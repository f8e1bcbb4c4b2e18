//! The class `Ngrams`.

use pyo3::prelude::*;
use rule90::structure;

use super::{Structure, answer, over, with_base, wrap};
use crate::arguments::{Int, copied_vectors};
use crate::call::OrRaise;
use crate::codebook::Codebook;
use crate::symbols;

/// The bundle of every run of ``n`` symbols in a stream, each the product of its permuted items.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Ngrams(pub(super) structure::Ngrams);

#[pymethods]
impl Ngrams {
    #[new]
    #[pyo3(signature = (book, symbols, n=Int(3)), text_signature = "(book, symbols, n=3)")]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        symbols: &Bound<PyAny>,
        n: Int,
    ) -> PyResult<PyClassInitializer<Self>> {
        let (book, n) = (Codebook::of(book)?, n.get("n")?);
        let (symbols, _) = symbols::many(&book, symbols)?;
        Ok(with_base(
            Self,
            over(py, &book, symbols.len(), || structure::Ngrams::new(&book, &symbols, n))?,
        ))
    }

    /// The n-grams that ``vector`` holds, which may be a noisy copy.
    #[staticmethod]
    #[pyo3(signature = (book, vector, n=Int(3)), text_signature = "(book, vector, n=3)")]
    fn from_vector(
        py: Python,
        book: &Bound<PyAny>,
        vector: &Bound<PyAny>,
        n: Int,
    ) -> PyResult<Py<PyAny>> {
        let ngrams = structure::Ngrams::from_vector(
            &Codebook::of(book)?,
            copied_vectors(vector)?,
            n.get("n")?,
        );
        wrap(py, ngrams.or_raise()?.into())
    }

    /// The symbols in each n-gram.
    #[getter]
    fn n(&self) -> usize {
        self.0.n()
    }

    /// How strongly ``gram`` shows, in standard deviations of an absent one's score.
    fn score(&self, gram: &Bound<PyAny>) -> PyResult<f64> {
        self.0.score(&symbols::many(self.0.book(), gram)?.0).or_raise()
    }

    /// A symbol that followed the ``n - 1`` of ``context``, as ``Cleanup``.
    fn after<'py>(&self, py: Python<'py>, context: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (context, _) = symbols::many(self.0.book(), context)?;
        answer(py, self.0.book(), || self.0.after(&context))
    }
}
