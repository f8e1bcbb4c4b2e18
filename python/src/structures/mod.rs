//! What the classes of the symbolic data structures share.

mod graph;
mod machine;
mod ngrams;
mod record;
mod sequence;
mod set;
mod tree;

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyMapping;
use pyo3::{IntoPyObjectExt, PyClass};
use rule90::io::Save;
use rule90::{Cleanup, CodebookOf, structure};

pub use self::graph::Graph;
pub use self::machine::StateMachine;
pub use self::ngrams::Ngrams;
pub use self::record::Record;
pub use self::sequence::Sequence;
pub use self::set::Set;
pub use self::tree::Tree;
use crate::batch::Batch;
use crate::call::{OrRaise, collect, run, run_sized};
use crate::codebook::{Book, vector_bytes};
use crate::erased::{Erased, on_erased};
use crate::files;
use crate::matches::cleanups;
use crate::models::PyModel;
use crate::results::Axes;
use crate::vectors::Vectors;

type Object = PyResult<Py<PyAny>>;

/// What the structures share. Each is one vector over a codebook. A symbol is an index or a name.
///
/// One that is built from its contents keeps them, so its answers are exact. One that comes
/// ``from_vector`` reads them back, and vouches for those that it is sure of. None changes: an edit
/// returns a new one. With ``keep="sum"``, a binary structure keeps the sums of its terms' signs.
#[pyclass(module = "rule90", frozen, subclass)]
pub struct Structure(Erased);

#[pymethods]
impl Structure {
    /// The vector that holds it all. If it keeps sums or real values, this is the array of those.
    #[getter]
    fn vector(&self, py: Python) -> Object {
        on_erased!(self.0, inner: structure::Structure<M> => match inner.sums() {
            Some(sums) => sums_array(py, sums),
            None => Vectors::new(inner.vector().clone(), Batch::Single).into_py_any(py),
        })
    }

    /// The codebook of its symbols: a record's fillers, a graph's nodes, a machine's states.
    #[getter]
    fn book(&self, py: Python) -> Object {
        on_erased!(self.0, inner: structure::Structure<M> => Book(inner.book().clone()).into_py_any(py))
    }

    /// Whether its terms are all known: they were given, or they are vouched for and make its vector
    /// again exactly.
    #[getter]
    fn complete(&self, py: Python) -> PyResult<bool> {
        on_erased!(self.0, inner: structure::Structure<M> => run(py, || inner.is_complete()))
    }

    /// Whether the vector fits two readings, so that some terms are not vouched for.
    #[getter]
    fn ambiguous(&self, py: Python) -> PyResult<bool> {
        let terms =
            on_erased!(self.0, inner: structure::Structure<M> => run(py, || inner.terms()))?;
        Ok(terms.iter().any(|term| term.ambiguous))
    }

    /// The structure that ``vector`` holds, if that is of this kind, with these codebooks and settings.
    fn with_vector(&self, py: Python, vector: &Bound<PyAny>) -> Object {
        on_erased!(self.0, inner: structure::Structure<M> => {
            wrap(py, inner.with_vector(M::total(vector, inner.book())?).or_raise()?)
        })
    }

    /// Write the structure and its codebooks to one file, which ``load`` opens.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        on_erased!(self.0, inner: structure::Structure<M> => run(py, || inner.save(path)))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        on_erased!(self.0, inner: structure::Structure<M> => files::reduce(py, inner))
    }

    fn __eq__(&self, other: &Self) -> bool {
        on_erased!(self.0, inner: structure::Structure<M> => other.0.get() == Some(inner))
    }

    fn __repr__(&self) -> String {
        on_erased!(self.0, inner: structure::Structure<M> => format!("{}(dim={})", inner.kind(), inner.book().dim()))
    }
}

/// Integers if the sums are whole, and else floats.
fn sums_array(py: Python, sums: &[f64]) -> Object {
    match sums.iter().all(|&sum| f64::from(sum as i32) == sum) {
        true => PyArray1::from_iter(py, sums.iter().map(|&sum| sum as i64)).into_py_any(py),
        false => PyArray1::from_slice(py, sums).into_py_any(py),
    }
}

macro_rules! kinds {
    ($($kind:ident),+) => {
        /// An instance of the class that `structure` belongs to.
        pub fn wrap<M: PyModel>(py: Python, structure: impl Into<structure::Structure<M>>) -> Object {
            fn wrap<M: PyModel>(py: Python, structure: structure::Structure<M>) -> Object {
                match structure {
                    $(structure::Structure::$kind(inner) => Py::new(py, with_base($kind, inner))?.into_py_any(py),)+
                    _ => Err(PyTypeError::new_err("Python has no class for this structure")),
                }
            }
            wrap(py, structure.into())
        }
    };
}
kinds!(Set, Record, Sequence, Ngrams, Tree, Graph, StateMachine);

fn with_base<M: PyModel, C: PyClass<BaseType = Structure>>(
    class: fn(Erased) -> C,
    inner: impl Clone + Into<structure::Structure<M>> + Send + Sync + 'static,
) -> PyClassInitializer<C> {
    let base = Structure(Erased::new::<M>(inner.clone().into()));
    PyClassInitializer::from(base).add_subclass(class(Erased::new::<M>(inner)))
}

/// Makes an instance of `Self` from `$make`, which goes through `$count` items of `$book`.
macro_rules! built {
    ($py:ident, $keep:ident, $book:ident, $count:expr, $make:expr) => {{
        let keeps_sums = super::keeps_sums($keep)?;
        let make = || if keeps_sums { $make?.keeping_sums() } else { $make };
        Ok(super::with_base(Self, super::over($py, &$book, $count, make)?))
    }};
}
use built;

fn keeps_sums(keep: &str) -> PyResult<bool> {
    match keep {
        "sum" | "majority" => Ok(keep == "sum"),
        _ => {
            Err(PyValueError::new_err(format!(r#"keep must be "majority" or "sum", not {keep:?}"#)))
        }
    }
}

/// The structure that `edit` makes.
fn edited<M: PyModel, S: Into<structure::Structure<M>> + Send>(
    py: Python,
    edit: impl FnOnce() -> rule90::Result<S> + Send,
) -> Object {
    wrap(py, run(py, edit)?)
}

/// The same type of value in another structure.
fn same_model<T: 'static>(other: &Erased) -> PyResult<&T> {
    other.get().ok_or_else(|| PyTypeError::new_err("the structures are of different vector models"))
}

/// The `N` parts of `entry`, which is `what`.
fn parts<'py, const N: usize>(
    entry: &Bound<'py, PyAny>,
    what: &str,
) -> PyResult<[Bound<'py, PyAny>; N]> {
    let parts = entry.try_iter().and_then(|parts| collect(parts.take(N + 1)));
    let parts = parts.ok().and_then(|parts| parts.try_into().ok());
    parts.ok_or_else(|| PyValueError::new_err(format!("expected {what}, not {entry:?}")))
}

/// The entries of a mapping, or of an iterable of pairs, as `read` converts them.
fn pairs<'py, T>(
    object: &Bound<'py, PyAny>,
    what: &str,
    read: impl Fn(Bound<'py, PyAny>, Bound<'py, PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    let entries = match object.cast::<PyMapping>() {
        Ok(mapping) => mapping.items()?.into_any(),
        Err(_) => object.clone(),
    };
    collect(entries.try_iter()?.map(|entry| {
        let [key, value] = parts(&entry?, what)?;
        read(key, value)
    }))
}

/// Two lists of symbols, paired one by one. A single symbol pairs with each of a list.
fn zipped(
    a: (Vec<usize>, Batch),
    b: (Vec<usize>, Batch),
) -> PyResult<(Vec<(usize, usize)>, Batch)> {
    Ok(match (a, b) {
        ((a, Batch::Single), (b, batch)) => (b.into_iter().map(|b| (a[0], b)).collect(), batch),
        ((a, batch), (b, Batch::Single)) => (a.into_iter().map(|a| (a, b[0])).collect(), batch),
        ((a, batch), (b, _)) if a.len() == b.len() => (a.into_iter().zip(b).collect(), batch),
        ((a, _), (b, _)) => Err(PyValueError::new_err(format!(
            "{} and {} symbols do not pair up",
            a.len(),
            b.len()
        )))?,
    })
}

/// Runs `work`, which goes through about `count` items of `book`.
fn over<M: PyModel, T: Send>(
    py: Python,
    book: &CodebookOf<M>,
    count: usize,
    work: impl FnOnce() -> rule90::Result<T> + Send,
) -> PyResult<T> {
    run_sized(py, count.saturating_mul(vector_bytes(book)), work)
}

/// The items that so many `queries` go through, which is all of them until a structure `is_read`.
fn effort(is_read: bool, queries: usize) -> usize {
    if is_read { queries } else { usize::MAX }
}

/// The items of `book` that `query` finds.
fn answers<'py, M: PyModel>(
    axes: Axes<'py>,
    book: &CodebookOf<M>,
    effort: usize,
    query: impl FnOnce() -> rule90::Result<Vec<Cleanup<M::Distance>>> + Send,
) -> PyResult<Bound<'py, PyAny>> {
    let answers = over(axes.py, book, effort, query)?;
    cleanups(axes, book, &answers)
}
