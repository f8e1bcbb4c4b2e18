//! `factorize`, `factorize_sum` and the class `Factorizer`.

use std::sync::Arc;

use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyType;
use rule90::{Factorization, Options};

use crate::accumulator::Accumulator;
use crate::arguments::{self, Array, Int, optional};
use crate::batch::Batch;
use crate::call::{OrRaise, collect, room_for, run};
use crate::codebook::Codebook;
use crate::phasor::{Phasor, is_phasor};
use crate::phasor_codebook::PhasorCodebook;
use crate::results::{self, Axes, string_bytes};
use crate::vector::Hypervector;

/// Codebooks, with the work that depends on them alone.
///
/// Pass one to ``factorize`` in place of the list of codebooks, to keep that work between calls.
#[pyclass(module = "rule90", frozen)]
pub struct Factorizer(Arc<rule90::Factorizer>);

#[pymethods]
impl Factorizer {
    #[new]
    fn new(py: Python, books: &Bound<PyAny>) -> PyResult<Self> {
        if let Ok(prepared) = books.cast_exact::<Self>() {
            return Ok(Self(prepared.get().0.clone()));
        } else if books.is_exact_instance_of::<Codebook>()
            || books.is_exact_instance_of::<Hypervector>()
        {
            return Err(PyTypeError::new_err(
                "books must be a list of codebooks, one for each factor",
            ));
        }
        let books = arguments::codebooks(books)?;
        let books = books.iter().map(Codebook::of).collect::<PyResult<Vec<_>>>()?;
        Ok(Self(Arc::new(run(py, || rule90::Factorizer::new(&books))?)))
    }

    /// The codebooks, as they were when it was made.
    #[getter]
    fn books(&self) -> Vec<Codebook> {
        self.0.books().iter().cloned().map(Codebook::from).collect()
    }

    /// The greatest distance at which closeness alone vouches for an answer.
    #[getter]
    fn limit(&self) -> u32 {
        self.0.limit()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<Codebook>,)) {
        (py.get_type::<Self>(), (self.books(),))
    }
}

fn options(
    py: Python,
    method: &str,
    max_iterations: Option<Int>,
    time_limit: Option<f64>,
    seed: Option<Int>,
    device: &str,
) -> PyResult<Options> {
    Ok(Options {
        method: method.parse().or_raise()?,
        max_iterations: optional(max_iterations, "max_iterations")?,
        time_limit: arguments::time_limit(time_limit)?,
        seed: arguments::seed_or_fresh(seed)?,
        device: arguments::device(py, device)?,
        ..Options::default()
    })
}

/// What results need from a codebook, binary or not.
trait Book {
    /// A distance in the library, and in Python.
    type Distance: Copy;
    type Number: From<Self::Distance> + numpy::Element + for<'py> IntoPyObject<'py>;

    fn size(&self) -> usize;
    fn label(&self, index: usize) -> Option<&str>;
}

impl Book for rule90::Codebook {
    type Distance = u32;
    type Number = i64;

    fn size(&self) -> usize {
        self.len()
    }

    fn label(&self, index: usize) -> Option<&str> {
        self.name(index)
    }
}

impl Book for rule90::phasor::PhasorCodebook {
    type Distance = f32;
    type Number = f32;

    fn size(&self) -> usize {
        self.len()
    }

    fn label(&self, index: usize) -> Option<&str> {
        self.name(index)
    }
}

/// The fields of a Python `Factorization`.
fn fields<'py, B: Book>(
    axes: &Axes<'py>,
    books: &[B],
    answers: &[Factorization<B::Distance>],
    traced: bool,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let names = answers.iter().map(|answer| {
        answer.found.then(|| {
            books
                .iter()
                .zip(&answer.indices)
                .map(|(book, &index)| book.label(index))
                .collect::<Vec<_>>()
        })
    });
    let each = |answer: &Factorization<_>| {
        let names =
            books.iter().zip(&answer.indices).filter_map(|(book, &index)| book.label(index));
        let texts = names.chain(answer.reason.as_deref()).map(string_bytes).sum::<usize>();
        256 + 24 * books.len()
            + texts
            + if traced { 256 * books.len() + 8 * answer.trace.len() } else { 0 }
    };
    room_for(1, answers.iter().map(each).sum())?;
    let traces =
        answers.iter().filter(|_| traced).map(|answer| split_trace(axes.py, books, &answer.trace));
    Ok(vec![
        axes.numbers(answers.iter().map(|answer| answer.found))?,
        axes.numbers(answers.iter().map(|answer| answer.ambiguous))?,
        axes.rows(
            answers.iter().flat_map(|answer| &answer.indices).map(|&index| index as i64).collect(),
            books.len(),
        )?,
        axes.numbers(answers.iter().map(|answer| B::Number::from(answer.distance)))?,
        axes.numbers(answers.iter().map(|answer| answer.iterations as i64))?,
        axes.objects_if(books.iter().any(|book| book.label(0).is_some()), names)?,
        axes.objects(answers.iter().map(|answer| answer.method.name()))?,
        axes.objects(answers.iter().map(|answer| answer.reason.as_deref()))?,
        axes.objects_if(traced, traces.collect::<PyResult<Vec<_>>>()?)?,
    ])
}

/// One array for each codebook, with a row for each iteration.
fn split_trace<'py>(
    py: Python<'py>,
    books: &[impl Book],
    trace: &[f32],
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let (width, mut start) = (books.iter().map(Book::size).sum(), 0);
    let columns = books.iter().map(|book| {
        start += book.size();
        let values = trace
            .chunks_exact(width)
            .flat_map(|row| &row[start - book.size()..start])
            .copied()
            .collect();
        Axes::flat(py).rows(values, book.size())
    });
    columns.collect()
}

/// The item of each codebook that each query was bound from, as a ``Factorization``.
///
/// ``books`` is a list of codebooks or arrays, or a ``Factorizer``. ``method`` is one of:
///
/// - "auto": chains the others, the cheapest first.
/// - "exact": linear algebra, on decoded seeds or on a query without noise.
/// - "sparse": the thresholded, noisy resonator.
/// - "resonator": the classic one, with "outer_product" or "least_squares" ``weights``.
/// - "enumerate": tries every combination.
///
/// ``max_iterations`` caps the resonator iterations of each query, and ``time_limit`` the seconds of
/// the whole call. Without them the budget is counted in work, so results repeat. ``update`` is
/// "in_turn" or "all_at_once". ``trace`` keeps a resonator's similarities at every iteration.
/// ``device="cuda"`` runs the resonators on a GPU.
///
/// Phasor queries take ``PhasorCodebook``s or complex arrays, and "auto", "sparse" or "resonator".
#[pyfunction]
#[pyo3(
    signature = (queries, books, method="auto", max_iterations=None, time_limit=None, seed=Some(Int(0)), *, weights="outer_product", update="in_turn", trace=false, device="cpu"),
    text_signature = "(queries, books, method='auto', max_iterations=None, time_limit=None, seed=0, *, weights='outer_product', update='in_turn', trace=False, device='cpu')"
)]
pub fn factorize<'py>(
    py: Python<'py>,
    queries: &Bound<PyAny>,
    books: &Bound<PyAny>,
    method: &str,
    max_iterations: Option<Int>,
    time_limit: Option<f64>,
    seed: Option<Int>,
    weights: &str,
    update: &str,
    trace: bool,
    device: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let (weights, update) = (weights.parse().or_raise()?, update.parse().or_raise()?);
    let options = Options {
        weights,
        update,
        trace,
        ..options(py, method, max_iterations, time_limit, seed, device)?
    };
    if is_phasor(queries) {
        let (queries, books) = (Phasor::from_array(queries)?, PhasorCodebook::list(books)?);
        let answers = run(py, || rule90::phasor::factorize(&queries.inner, &books, &options))?;
        return results::instance(
            py,
            "Factorization",
            fields(&queries.result_axes(py), &books, &answers, trace)?,
        );
    }
    let (queries, Factorizer(factorizer)) =
        (arguments::vectors(queries, None)?, Factorizer::new(py, books)?);
    let answers = run(py, || factorizer.factorize(&queries.inner, &options))?;
    results::instance(
        py,
        "Factorization",
        fields(&queries.result_axes(py), factorizer.books(), &answers, trace)?,
    )
}

/// The products in one vector, as a ``Decomposition`` with a row for each.
///
/// ``total`` is a sum of their signs with positive weights, as an array or an ``Accumulator``, or it
/// is their majority, as ``bundle`` makes it. Each product that is found is explained away. The
/// search ends when nothing is left, when nothing more is found, or at ``max_terms``. The other
/// settings are those of ``factorize``, for each sum. Several sums give a list.
#[pyfunction]
#[pyo3(
    signature = (total, books, method="auto", max_iterations=None, time_limit=None, seed=Some(Int(0)), *, max_terms=None, device="cpu"),
    text_signature = "(total, books, method='auto', max_iterations=None, time_limit=None, seed=0, *, max_terms=None, device='cpu')"
)]
pub fn factorize_sum<'py>(
    py: Python<'py>,
    total: &Bound<PyAny>,
    books: &Bound<PyAny>,
    method: &str,
    max_iterations: Option<Int>,
    time_limit: Option<f64>,
    seed: Option<Int>,
    max_terms: Option<Int>,
    device: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let total = if total.is_exact_instance_of::<Hypervector>() {
        total.call_method0("to_signs")?
    } else if total.is_exact_instance_of::<Accumulator>() {
        total.getattr("sums")?
    } else {
        total.clone()
    };
    let total = Array::new(&total)?;
    let (batch, dim) =
        if let [1, dim] = *total.shape() { (Batch::Single, dim) } else { total.rows()? };
    let (count, totals) = (total.shape().iter().rev().skip(1).product(), total.values::<f64>()?);
    let (Factorizer(factorizer), max_terms) =
        (Factorizer::new(py, books)?, optional(max_terms, "max_terms")?);
    let options = options(py, method, max_iterations, time_limit, seed, device)?;
    let each = (0..count).map(|at: usize| {
        let total = &totals[at * dim..][..dim];
        let found = run(py, || factorizer.factorize_sum(total, max_terms, &options))?;
        decomposition(py, factorizer.books(), found)
    });
    Axes { py, batch }.objects(collect(each)?)
}

fn decomposition<'py>(
    py: Python<'py>,
    books: &[rule90::Codebook],
    found: rule90::Decomposition,
) -> PyResult<Bound<'py, PyAny>> {
    let (answers, weights): (Vec<_>, Vec<_>) =
        found.terms.into_iter().map(|term| (term.factors, term.weight)).unzip();
    let mut fields = fields(&Axes::flat(py), books, &answers, false)?;
    fields.extend([
        PyArray1::from_vec(py, weights).into_any(),
        found.complete.into_bound_py_any(py)?,
        found.residual.into_bound_py_any(py)?,
    ]);
    results::instance(py, "Decomposition", fields)
}
