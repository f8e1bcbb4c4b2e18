//! Saving, loading and pickling. A pickle holds the bytes of the saved file.

use std::path::PathBuf;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rule90::io::{Object, Save};

use crate::accumulator::Accumulator;
use crate::batch::Batch;
use crate::call::run;
use crate::classifiers::{TableModel, TextModel, estimator};
use crate::codebook::Codebook;
use crate::sequence::SequenceMemory;
use crate::vector::Hypervector;

/// Open a file that ``save`` wrote, and return the object in it.
///
/// Raises ``OSError`` if the file is damaged, or of a newer format.
#[pyfunction]
pub fn load(py: Python, path: PathBuf) -> PyResult<Py<PyAny>> {
    wrap(py, run(py, || Object::load_with_axes(&path))?)
}

#[pyfunction(name = "_restore")]
pub fn restore(py: Python, bytes: &[u8]) -> PyResult<Py<PyAny>> {
    wrap(py, run(py, || Object::from_bytes_with_axes(bytes))?)
}

fn wrap(py: Python, (object, axes): (Object, Option<Vec<usize>>)) -> PyResult<Py<PyAny>> {
    let batch = axes.map_or(Batch::Flat, |axes| Batch::of(&axes));
    match object {
        Object::Vectors(vectors) => Hypervector::new(vectors, batch).into_py_any(py),
        Object::Vector(vector) => Hypervector::new(vector, Batch::Single).into_py_any(py),
        Object::Codebook(book) => Codebook::from(book).into_py_any(py),
        Object::Phasors(vectors, single) => {
            crate::phasor::Phasor::new(vectors, if single { Batch::Single } else { batch })
                .into_py_any(py)
        }
        Object::PhasorCodebook(book) => {
            crate::phasor_codebook::PhasorCodebook(book).into_py_any(py)
        }
        Object::SceneModel(model) => crate::scene::SceneModel(model).into_py_any(py),
        Object::Accumulator(accumulator) => Accumulator::from(accumulator).into_py_any(py),
        Object::SequenceMemory(memory) => SequenceMemory::from(memory).into_py_any(py),
        Object::Structure(structure) => crate::structures::wrap(py, structure),
        Object::TextClassifier(model) => estimator(py, "TextClassifier", TextModel(model)),
        Object::TableClassifier(model) => estimator(py, "TableClassifier", TableModel(model)),
    }
}

/// What `__reduce__` returns.
pub type Reduced<'py> = (Bound<'py, PyAny>, (Bound<'py, PyBytes>,));

pub fn reduce<'py>(py: Python<'py>, object: &(impl Save + Sync)) -> PyResult<Reduced<'py>> {
    let parcel = run(py, || object.parcel())?;
    let fill = |mut bytes: &mut [u8]| Ok(py.detach(|| parcel.write(&mut bytes))?);
    let bytes = PyBytes::new_with(py, parcel.size(), fill)?;
    Ok((py.import("rule90._native")?.getattr("_restore")?, (bytes,)))
}
