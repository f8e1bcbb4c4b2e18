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
use rule90::structure;

pub use self::ngrams::Ngrams;
pub use self::record::Record;
pub use self::sequence::Sequence;
pub use self::set::Set;
pub use self::tree::Tree;
use crate::batch::Batch;
use crate::call::{collect, run, run_sized};
use crate::codebook::Codebook;
use crate::files;
use crate::matches::cleanups;
use crate::results::Axes;
use crate::vector::Hypervector;

/// What ``Set``, ``Record``, ``Sequence``, ``Ngrams`` and ``Tree`` share.
///
/// Each is one binary vector over a codebook, and never changes. A symbol is an index or a name.
#[pyclass(module = "rule90", frozen, subclass, eq)]
#[derive(PartialEq)]
pub struct Structure(structure::Structure);

#[pymethods]
impl Structure {
    /// The vector that holds it all.
    #[getter]
    fn vector(&self) -> Hypervector {
        Hypervector::new(self.0.vector().clone(), Batch::Single)
    }

    /// The codebook of its symbols; for a record, of its fillers.
    #[getter]
    fn book(&self) -> Codebook {
        self.0.book().clone().into()
    }

    /// Write the structure and its codebooks to one file, which ``load`` opens.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        run(py, || self.0.save(path))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        files::reduce(py, &self.0)
    }

    fn __repr__(&self) -> String {
        format!("{}(dim={})", self.0.kind(), self.0.vector().dim())
    }
}

/// An instance of the class that `structure` belongs to.
pub fn wrap(py: Python, structure: structure::Structure) -> PyResult<Py<PyAny>> {
    use structure::Structure as Any;
    match structure {
        Any::Set(inner) => Py::new(py, with_base(Set, inner))?.into_py_any(py),
        Any::Record(inner) => Py::new(py, with_base(Record, inner))?.into_py_any(py),
        Any::Sequence(inner) => Py::new(py, with_base(Sequence, inner))?.into_py_any(py),
        Any::Ngrams(inner) => Py::new(py, with_base(Ngrams, inner))?.into_py_any(py),
        Any::Tree(inner) => Py::new(py, with_base(Tree, inner))?.into_py_any(py),
    }
}

fn with_base<S: Clone + Into<structure::Structure>, C: PyClass<BaseType = Structure>>(
    class: fn(S) -> C,
    inner: S,
) -> PyClassInitializer<C> {
    PyClassInitializer::from(Structure(inner.clone().into())).add_subclass(class(inner))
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
fn over<T: Send>(
    py: Python,
    book: &rule90::Codebook,
    count: usize,
    work: impl FnOnce() -> rule90::Result<T> + Send,
) -> PyResult<T> {
    run_sized(py, count.saturating_mul(book.dim().div_ceil(8)), work)
}

/// The item of `book` that `query` finds.
fn answer<'py>(
    py: Python<'py>,
    book: &rule90::Codebook,
    query: impl FnOnce() -> rule90::Result<rule90::Cleanup> + Send,
) -> PyResult<Bound<'py, PyAny>> {
    cleanups(Axes::single(py), book, &[over(py, book, book.len(), query)?])
}
