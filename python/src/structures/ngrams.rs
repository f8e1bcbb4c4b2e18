//! The class `Ngrams`.

use pyo3::prelude::*;
use rule90::{structure, with_model};

use super::{Structure, answer, over, own_vector, with_base, wrap};
use crate::arguments::Int;
use crate::call::OrRaise;
use crate::codebook;
use crate::erased::{Erased, on_erased};
use crate::models::model_among;
use crate::symbols;

/// The bundle of every run of ``n`` symbols in a stream, each the product of its permuted items.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Ngrams(pub(super) Erased);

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
        with_model!(model_among([book]), M => {
            let (book, n) = (codebook::of::<M>(book)?, n.get("n")?);
            let (symbols, _) = symbols::many(&book, symbols)?;
            Ok(with_base(
                Self,
                over(py, &book, symbols.len(), || structure::Ngrams::new(&book, &symbols, n))?,
            ))
        })
    }

    /// The n-grams that ``vector`` holds, which may be a noisy copy.
    #[staticmethod]
    #[pyo3(signature = (book, vector, n=Int(3)), text_signature = "(book, vector, n=3)")]
    fn from_vector<'py>(
        py: Python,
        book: &Bound<'py, PyAny>,
        vector: &Bound<'py, PyAny>,
        n: Int,
    ) -> PyResult<Py<PyAny>> {
        with_model!(model_among([book, vector]), M => {
            let ngrams = structure::Ngrams::from_vector(
                &codebook::of::<M>(book)?,
                own_vector(vector)?,
                n.get("n")?,
            );
            wrap(py, ngrams.or_raise()?)
        })
    }

    /// The symbols in each n-gram.
    #[getter]
    fn n(&self) -> usize {
        on_erased!(self.0, ngrams: structure::Ngrams<M> => ngrams.n())
    }

    /// How strongly ``gram`` shows, in standard deviations of an absent one's score.
    fn score(&self, gram: &Bound<PyAny>) -> PyResult<f64> {
        on_erased!(self.0, ngrams: structure::Ngrams<M> => {
            ngrams.score(&symbols::many(ngrams.book(), gram)?.0).or_raise()
        })
    }

    /// A symbol that followed the ``n - 1`` of ``context``, as ``Cleanup``.
    fn after<'py>(&self, py: Python<'py>, context: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, ngrams: structure::Ngrams<M> => {
            let (context, _) = symbols::many(ngrams.book(), context)?;
            answer(py, ngrams.book(), || ngrams.after(&context))
        })
    }
}
