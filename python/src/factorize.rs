//! `factorize`, `factorize_sum` and the class `Factorizer`.

use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyType;
use rule90::{CodebookOf, Factorization, Options, with_model};

use crate::arguments::{self, Int, optional};
use crate::call::{OrRaise, room_for, run};
use crate::codebook::{self, Book};
use crate::erased::{Erased, on_erased};
use crate::matches::number;
use crate::models::{PyModel, model_among, model_of};
use crate::reals::{self, Asked};
use crate::results::{self, Axes, string_bytes};
use crate::vectors::{self, Vectors};

/// Codebooks, with the work that depends on them alone.
///
/// Pass one to ``factorize`` in place of the list of codebooks, to keep that work between calls.
#[pyclass(module = "rule90", frozen)]
pub struct Factorizer(Erased);

impl Factorizer {
    /// That of `books`. If they are all real arrays, `queries` tell their model.
    fn of(books: &Bound<PyAny>, queries: Option<&Bound<PyAny>>) -> PyResult<Erased> {
        if let Ok(prepared) = books.cast_exact::<Self>() {
            return Ok(prepared.get().0.clone());
        } else if books.is_instance_of::<codebook::Base>()
            || books.is_instance_of::<vectors::Base>()
        {
            return Err(PyTypeError::new_err(
                "books must be a list of codebooks, one for each factor",
            ));
        }
        let (py, books) = (books.py(), arguments::codebooks(books)?);
        let settled = books.iter().find_map(model_of);
        with_model!(settled.unwrap_or_else(|| model_among(queries)), M => {
            let book = |book| match settled {
                Some(_) => codebook::of(book),
                None => CodebookOf::from_vectors(Vectors::<M>::operand(book)?.inner.clone()).or_raise(),
            };
            let books = books.iter().map(book).collect::<PyResult<Vec<_>>>()?;
            Ok(Erased::new::<M>(run(py, || rule90::Factorizer::<M>::new(&books))?))
        })
    }

    fn binary(&self) -> PyResult<&rule90::Factorizer> {
        self.0
            .get()
            .ok_or_else(|| PyTypeError::new_err("only products of binary vectors are ranked"))
    }
}

#[pymethods]
impl Factorizer {
    #[new]
    fn new(books: &Bound<PyAny>) -> PyResult<Self> {
        Self::of(books, None).map(Self)
    }

    /// The codebooks, as they were when it was made.
    #[getter]
    fn books(&self, py: Python) -> PyResult<Py<PyAny>> {
        on_erased!(self.0, inner: rule90::Factorizer<M> => {
            Vec::from_iter(inner.books().iter().cloned().map(Book)).into_py_any(py)
        })
    }

    /// The greatest distance at which closeness alone vouches for an answer.
    #[getter]
    fn limit(&self, py: Python) -> PyResult<Py<PyAny>> {
        on_erased!(self.0, inner: rule90::Factorizer<M> => inner.limit().into_py_any(py))
    }

    /// The ``k`` products with the greatest cosines to each query, as ``Matches``.
    ///
    /// Every product is compared, so there can be at most ``2**28``. The queries are bits or real values.
    /// ``indices`` has the shape ``(n, k, factors)``.
    #[pyo3(signature = (queries, k=Int(1)), text_signature = "($self, queries, k=1)")]
    fn nearest<'py>(&self, queries: &Bound<'py, PyAny>, k: Int) -> PyResult<Bound<'py, PyAny>> {
        reals::nearest_products(self.binary()?, queries, k.get("k")?)
    }

    /// For each codebook an ``(n, size)`` array: the greatest cosine of any product that has each item.
    ///
    /// The limit is that of ``nearest``.
    fn scores<'py>(&self, queries: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        reals::scores(self.binary()?, queries)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Py<PyAny>,))> {
        Ok((py.get_type::<Self>(), (self.books(py)?,)))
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
    Ok(Options::default()
        .with_method(method.parse().or_raise()?)
        .with_max_iterations(optional::<u64>(max_iterations, "max_iterations")?)
        .with_time_limit(arguments::time_limit(time_limit)?)
        .with_seed(arguments::seed_or_fresh(seed)?)
        .with_device(arguments::device(py, device)?))
}

/// The fields of a Python `Factorization`.
fn fields<'py, M: PyModel>(
    axes: &Axes<'py>,
    books: &[CodebookOf<M>],
    answers: &[Factorization<M::Distance>],
    traced: bool,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let names = answers.iter().map(|answer| {
        answer.found.then(|| {
            books
                .iter()
                .zip(&answer.indices)
                .map(|(book, &index)| book.name(index))
                .collect::<Vec<_>>()
        })
    });
    let each = |answer: &Factorization<_>| {
        let names = books.iter().zip(&answer.indices).filter_map(|(book, &index)| book.name(index));
        let texts = names.chain(answer.reason.as_deref()).map(string_bytes).sum::<usize>();
        256 + 24 * books.len()
            + texts
            + if traced { 256 * books.len() + 8 * answer.trace.len() } else { 0 }
    };
    room_for(1, answers.iter().map(each).sum())?;
    let traces = answers.iter().filter(|_| traced).map(|answer| {
        results::columns(&Axes::flat(axes.py), &answer.trace, books.iter().map(CodebookOf::len))
    });
    Ok(vec![
        axes.numbers(answers.iter().map(|answer| answer.found))?,
        axes.numbers(answers.iter().map(|answer| answer.ambiguous))?,
        axes.rows(
            answers.iter().flat_map(|answer| &answer.indices).map(|&index| index as i64).collect(),
            books.len(),
        )?,
        axes.numbers(answers.iter().map(|answer| number(answer.distance)))?,
        axes.numbers(answers.iter().map(|answer| answer.iterations as i64))?,
        axes.objects_if(books.iter().any(|book| book.name(0).is_some()), names)?,
        axes.objects(answers.iter().map(|answer| answer.method.name()))?,
        axes.objects(answers.iter().map(|answer| answer.reason.as_deref()))?,
        axes.objects_if(traced, traces.collect::<PyResult<Vec<_>>>()?)?,
    ])
}

/// The item of each codebook that each query was bound from, as a ``Factorization``.
///
/// For binary codebooks, the queries are bits or real values. ``books`` is a list of codebooks or
/// arrays, or a ``Factorizer``. ``method`` is one of:
///
/// - "auto": chains the others, the cheapest first.
/// - "exact": linear algebra, on decoded seeds or on a query without noise.
/// - "join": linear algebra on sampled positions, for noisy queries on any codebooks.
/// - "sparse": the thresholded, noisy resonator.
/// - "resonator": the classic one, with "outer_product" or "least_squares" ``weights``.
/// - "enumerate": tries every combination.
///
/// ``max_iterations`` caps the resonator iterations of each query, and ``time_limit`` the seconds of
/// the whole call. Without them the budget is counted in work, so results repeat. ``update`` is
/// "in_turn" or "all_at_once". ``trace`` keeps a resonator's similarities at every iteration.
/// ``device="cuda"`` runs the resonators on a GPU.
///
/// "exact", "join", the weights, the update and the GPU are for bits. The other models take the rest.
#[pyfunction]
#[pyo3(
    signature = (queries, books, method="auto", max_iterations=None, time_limit=None, seed=Some(Int(0)), *, weights="outer_product", update="in_turn", trace=false, device="cpu"),
    text_signature = "(queries, books, method='auto', max_iterations=None, time_limit=None, seed=0, *, weights='outer_product', update='in_turn', trace=False, device='cpu')"
)]
pub fn factorize<'py>(
    py: Python<'py>,
    queries: &Bound<'py, PyAny>,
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
    let options = options(py, method, max_iterations, time_limit, seed, device)?.with_trace(trace);
    let options =
        options.with_weights(weights.parse().or_raise()?).with_update(update.parse().or_raise()?);
    let factorizer = Factorizer::of(books, Some(queries))?;
    let queries = &match Asked::of(factorizer.model, queries)? {
        Asked::Reals(reals, axes) => {
            let factorizer = Factorizer(factorizer);
            let inner = factorizer.binary()?;
            let answers = run(py, || inner.factorize_reals(&reals, &options))?;
            return results::instance(
                py,
                "Factorization",
                fields(&axes, inner.books(), &answers, trace)?,
            );
        }
        Asked::Vectors(vectors) => vectors,
    };
    let fields = on_erased!(factorizer, inner: rule90::Factorizer<M> => {
        let queries = Vectors::<M>::beside(queries, inner.books()[0].modulus())?;
        let answers = run(py, || inner.factorize(&queries.inner, &options))?;
        fields(&queries.result_axes(py), inner.books(), &answers, trace)?
    });
    results::instance(py, "Factorization", fields)
}

/// The products in one vector, as a ``Decomposition`` with a row for each.
///
/// ``total`` is their sum, with positive weights. For bits, that is the sum of their signs, as an
/// array or an ``Accumulator``, or their majority, as ``bundle`` makes it. Each product that is found
/// is explained away. The search ends when nothing is left, when nothing more is found, or at
/// ``max_terms``, and ``stop_reason`` says which. With ``min_weight``, the rows are every term of at least
/// that weight, and ``found`` says which of them are vouched for. The other settings are those of
/// ``factorize``, for each sum. Several sums give a list.
#[pyfunction]
#[pyo3(
    signature = (total, books, method="auto", max_iterations=None, time_limit=None, seed=Some(Int(0)), *, max_terms=None, min_weight=None, device="cpu"),
    text_signature = "(total, books, method='auto', max_iterations=None, time_limit=None, seed=0, *, max_terms=None, min_weight=None, device='cpu')"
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
    min_weight: Option<f64>,
    device: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let (factorizer, max_terms) =
        (Factorizer::of(books, Some(total))?, optional(max_terms, "max_terms")?);
    let options =
        options(py, method, max_iterations, time_limit, seed, device)?.with_min_weight(min_weight);
    let (each, batch) = on_erased!(factorizer, inner: rule90::Factorizer<M> => M::each_sum(total, inner.books()[0].modulus(), |total| {
        decomposition(py, inner.books(), run(py, || inner.factorize_sum(total, max_terms, &options))?)
    })?);
    Axes { py, batch }.objects(each)
}

fn decomposition<'py, M: PyModel>(
    py: Python<'py>,
    books: &[CodebookOf<M>],
    found: rule90::Decomposition<M::Distance>,
) -> PyResult<Bound<'py, PyAny>> {
    let (answers, weights): (Vec<_>, Vec<_>) =
        found.terms.into_iter().map(|term| (term.factors, term.weight)).unzip();
    let mut fields = fields(&Axes::flat(py), books, &answers, false)?;
    fields.extend([
        PyArray1::from_vec(py, weights).into_any(),
        found.complete.into_bound_py_any(py)?,
        found.residual.into_bound_py_any(py)?,
        found.stop_reason.into_bound_py_any(py)?,
    ]);
    results::instance(py, "Decomposition", fields)
}
