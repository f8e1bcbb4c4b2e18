//! The class `Ngrams`.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use rule90::{CodebookOf, Judge, structure, with_model};

use super::{Object, Structure, answers, built, edited, effort, over, wrap};
use crate::arguments::Int;
use crate::batch::Batch;
use crate::call::{OrRaise, collect, run};
use crate::codebook;
use crate::erased::{Erased, on_erased};
use crate::models::{PyModel, is_list, model_among};
use crate::results::Axes;
use crate::symbols;

/// The bundle of every run of ``n`` symbols in a stream, each the product of its permuted items.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Ngrams(pub(super) Erased);

/// One run of symbols, or a list or an array of runs.
fn runs<M: Judge>(
    book: &CodebookOf<M>,
    object: &Bound<PyAny>,
) -> PyResult<(Vec<Vec<usize>>, Batch)> {
    let axes = |each: &Bound<PyAny>| each.getattr(intern!(each.py(), "ndim"))?.extract::<usize>();
    let is_run = |first: Bound<PyAny>| is_list(&first) || axes(&first).is_ok_and(|axes| axes > 0);
    let is_batch = match is_list(object) {
        true => object.get_item(0).is_ok_and(is_run),
        false => axes(object).is_ok_and(|axes| axes == 2),
    };
    if !is_batch {
        return Ok((vec![symbols::many(book, object)?.0], Batch::Single));
    }
    Ok((collect(object.try_iter()?.map(|run| Ok(symbols::many(book, &run?)?.0)))?, Batch::Flat))
}

#[pymethods]
impl Ngrams {
    #[new]
    #[pyo3(signature = (book, symbols, n=Int(3), *, keep="majority"), text_signature = "(book, symbols, n=3, *, keep='majority')")]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        symbols: &Bound<PyAny>,
        n: Int,
        keep: &str,
    ) -> PyResult<PyClassInitializer<Self>> {
        with_model!(model_among([book]), M => {
            let (book, n) = (codebook::of::<M>(book)?, n.get("n")?);
            let (symbols, _) = symbols::many(&book, symbols)?;
            built!(py, keep, book, symbols.len(), structure::Ngrams::new(&book, &symbols, n))
        })
    }

    /// The n-grams that ``vector`` holds, which may be a noisy copy, or sums or real values.
    #[staticmethod]
    #[pyo3(signature = (book, vector, n=Int(3)), text_signature = "(book, vector, n=3)")]
    fn from_vector<'py>(
        py: Python,
        book: &Bound<'py, PyAny>,
        vector: &Bound<'py, PyAny>,
        n: Int,
    ) -> Object {
        with_model!(model_among([book, vector]), M => {
            let (book, n) = (codebook::of::<M>(book)?, n.get("n")?);
            wrap(py, structure::Ngrams::from_vector(&book, M::total(vector, &book)?, n).or_raise()?)
        })
    }

    /// The symbols in each n-gram.
    #[getter]
    fn n(&self) -> usize {
        on_erased!(self.0, ngrams: structure::Ngrams<M> => ngrams.n())
    }

    /// How strongly ``gram`` shows in the vector, in standard deviations of an absent one's score. A
    /// list of n-grams gives an array.
    fn score<'py>(&self, py: Python<'py>, gram: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, ngrams: structure::Ngrams<M> => {
            let (grams, batch) = runs(ngrams.book(), gram)?;
            let each = || grams.iter().map(|gram| ngrams.score(gram)).collect();
            let scores: Vec<f64> = over(py, ngrams.book(), grams.len(), each)?;
            Axes { py, batch }.numbers(scores)
        })
    }

    /// The symbol that most often followed the ``n - 1`` of ``context``, as ``Cleanup``. It takes a list
    /// of contexts too.
    fn after<'py>(&self, py: Python<'py>, context: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, ngrams: structure::Ngrams<M> => {
            let (contexts, batch) = runs(ngrams.book(), context)?;
            let effort = effort(ngrams.is_read(), contexts.len());
            answers(Axes { py, batch }, ngrams.book(), effort, || ngrams.after_each(&contexts))
        })
    }

    /// How often each n-gram is there, by its indices. A majority shows the counts only roughly.
    fn counts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let terms = on_erased!(self.0, ngrams: structure::Ngrams<M> => run(py, || ngrams.terms()))?;
        let counts = PyDict::new(py);
        for term in terms.into_iter().filter(|term| term.found) {
            counts
                .set_item(PyTuple::new(py, [term.keys, vec![term.index]].concat())?, term.count)?;
        }
        Ok(counts)
    }

    /// These n-grams and those of another stream of ``symbols``.
    fn add(&self, py: Python, symbols: &Bound<PyAny>) -> Object {
        on_erased!(self.0, ngrams: structure::Ngrams<M> => {
            let (symbols, _) = symbols::many(ngrams.book(), symbols)?;
            edited(py, || ngrams.add(&symbols))
        })
    }

    /// These n-grams without those of a stream of ``symbols``, which have to be there.
    fn remove(&self, py: Python, symbols: &Bound<PyAny>) -> Object {
        on_erased!(self.0, ngrams: structure::Ngrams<M> => {
            let (symbols, _) = symbols::many(ngrams.book(), symbols)?;
            edited(py, || ngrams.remove(&symbols))
        })
    }
}
