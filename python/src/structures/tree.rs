//! The class `Tree`.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyString;
use rule90::structure;

use super::{Structure, answer, over, pairs, with_base, wrap};
use crate::arguments::{self, Int, copied_vectors};
use crate::call::{OrRaise, run};
use crate::codebook::Codebook;
use crate::results;
use crate::symbols;
use crate::vector::Hypervector;

/// Symbols at the ends of paths, such as "LRR". ``leaves`` maps each path to its symbol.
///
/// A path is the product of a left or right vector for each level, permuted by the level. ``seed``
/// draws those two vectors.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Tree(pub(super) structure::Tree);

#[pymethods]
impl Tree {
    #[new]
    #[pyo3(signature = (book, leaves, seed=Some(Int(0))), text_signature = "(book, leaves, seed=0)")]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        leaves: &Bound<PyAny>,
        seed: Option<Int>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let (book, seed) = (Codebook::of(book)?, arguments::seed_or_fresh(seed)?);
        let leaves = pairs(leaves, |path, leaf| {
            Ok((path.cast::<PyString>()?.to_string(), symbols::one(&book, leaf)?))
        })?;
        Ok(with_base(
            Self,
            over(py, &book, leaves.len(), || structure::Tree::new(&book, &leaves, seed))?,
        ))
    }

    /// The tree that ``vector`` holds, which may be a noisy copy. No path is longer than ``depth``.
    #[staticmethod]
    #[pyo3(signature = (book, vector, depth, seed=Int(0)), text_signature = "(book, vector, depth, seed=0)")]
    fn from_vector(
        py: Python,
        book: &Bound<PyAny>,
        vector: &Bound<PyAny>,
        depth: Int,
        seed: Int,
    ) -> PyResult<Py<PyAny>> {
        let (book, depth, seed) = (Codebook::of(book)?, depth.get("the depth")?, seed.get("seed")?);
        wrap(
            py,
            structure::Tree::from_vector(&book, copied_vectors(vector)?, depth, seed)
                .or_raise()?
                .into(),
        )
    }

    /// The length of the longest path.
    #[getter]
    fn depth(&self) -> usize {
        self.0.depth()
    }

    /// The seed of the left and right vectors.
    #[getter]
    fn seed(&self) -> u64 {
        self.0.seed()
    }

    /// The left and the right vector.
    #[getter]
    fn branches(&self) -> Hypervector {
        Hypervector::batch(self.0.branches().clone())
    }

    /// The symbol at the end of ``path``, as ``Cleanup``.
    fn get<'py>(&self, py: Python<'py>, path: &str) -> PyResult<Bound<'py, PyAny>> {
        answer(py, self.0.book(), || self.0.get(path))
    }

    /// A path to ``leaf``, found by factorization, as ``FoundPath``.
    ///
    /// ``time_limit``, in seconds, is that of ``factorize``: it matters to trees deeper than about 20.
    #[pyo3(signature = (leaf, time_limit=None))]
    fn find<'py>(
        &self,
        py: Python<'py>,
        leaf: &Bound<PyAny>,
        time_limit: Option<f64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (leaf, time_limit) =
            (symbols::one(self.0.book(), leaf)?, arguments::time_limit(time_limit)?);
        let structure::FoundPath { path, reason } = run(py, || self.0.find(leaf, time_limit))?;
        let fields = (path.is_some(), path, reason).into_bound_py_any(py)?;
        results::instance(py, "FoundPath", fields.extract()?)
    }
}
