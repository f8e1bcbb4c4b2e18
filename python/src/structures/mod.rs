//! What the classes of the symbolic data structures share.

mod ngrams;
mod record;
mod sequence;
mod set;
mod tree;

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyMapping;
use pyo3::{IntoPyObjectExt, PyClass};
use rule90::io::Save;
use rule90::{CodebookOf, structure};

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

/// What ``Set``, ``Record``, ``Sequence``, ``Ngrams`` and ``Tree`` share.
///
/// Each is one vector over a codebook, and never changes. A symbol is an index or a name.
#[pyclass(module = "rule90", frozen, subclass)]
pub struct Structure(Erased);

#[pymethods]
impl Structure {
    /// The vector that holds it all.
    #[getter]
    fn vector(&self, py: Python) -> PyResult<Py<PyAny>> {
        on_erased!(self.0, inner: structure::Structure<M> => {
            Vectors::new(inner.vector().clone(), Batch::Single).into_py_any(py)
        })
    }

    /// The codebook of its symbols; for a record, of its fillers.
    #[getter]
    fn book(&self, py: Python) -> PyResult<Py<PyAny>> {
        on_erased!(self.0, inner: structure::Structure<M> => Book(inner.book().clone()).into_py_any(py))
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

/// An instance of the class that `structure` belongs to.
pub fn wrap<M: PyModel>(
    py: Python,
    structure: impl Into<structure::Structure<M>>,
) -> PyResult<Py<PyAny>> {
    use structure::Structure as Any;
    match structure.into() {
        Any::Set(inner) => Py::new(py, with_base(Set, inner))?.into_py_any(py),
        Any::Record(inner) => Py::new(py, with_base(Record, inner))?.into_py_any(py),
        Any::Sequence(inner) => Py::new(py, with_base(Sequence, inner))?.into_py_any(py),
        Any::Ngrams(inner) => Py::new(py, with_base(Ngrams, inner))?.into_py_any(py),
        Any::Tree(inner) => Py::new(py, with_base(Tree, inner))?.into_py_any(py),
    }
}

fn with_base<M: PyModel, C: PyClass<BaseType = Structure>>(
    class: fn(Erased) -> C,
    inner: impl Clone + Into<structure::Structure<M>> + Send + Sync + 'static,
) -> PyClassInitializer<C> {
    let base = Structure(Erased::new::<M>(inner.clone().into()));
    PyClassInitializer::from(base).add_subclass(class(Erased::new::<M>(inner)))
}

/// A copy of the vector that holds a structure.
pub fn own_vector<M: PyModel>(vector: &Bound<PyAny>) -> PyResult<M> {
    M::concat(&[&Vectors::from_array(vector)?.inner]).or_raise()
}

/// The entries of a mapping, or of an iterable of pairs, as `read` converts them.
fn pairs<'py, T>(
    object: &Bound<'py, PyAny>,
    read: impl Fn(&Bound<'py, PyAny>, &Bound<'py, PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    let entries = match object.cast::<PyMapping>() {
        Ok(mapping) => mapping.items()?.into_any(),
        Err(_) => object.clone(),
    };
    let each = entries.try_iter()?.map(|entry| {
        let [key, value]: [Bound<PyAny>; 2] = entry?.extract()?;
        read(&key, &value)
    });
    collect(each)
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

/// The item of `book` that `query` finds.
fn answer<'py, M: PyModel>(
    py: Python<'py>,
    book: &CodebookOf<M>,
    query: impl FnOnce() -> rule90::Result<rule90::Cleanup<M::Distance>> + Send,
) -> PyResult<Bound<'py, PyAny>> {
    cleanups(Axes::single(py), book, &[over(py, book, book.len(), query)?])
}
