//! The class `Tree`.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyString;
use rule90::{structure, with_model};

use super::{Structure, answer, over, own_vector, pairs, with_base, wrap};
use crate::arguments::{self, Int};
use crate::call::{OrRaise, run};
use crate::codebook;
use crate::erased::{Erased, on_erased};
use crate::models::model_among;
use crate::results;
use crate::symbols;
use crate::vectors::Vectors;

/// Symbols at the ends of paths, such as "LRR". ``leaves`` maps each path to its symbol.
///
/// A path is the product of a left or right vector for each level, permuted by the level. ``seed``
/// draws those two vectors.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Tree(pub(super) Erased);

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
        with_model!(model_among([book]), M => {
            let (book, seed) = (codebook::of::<M>(book)?, arguments::seed_or_fresh(seed)?);
            let leaves = pairs(leaves, |path, leaf| {
                Ok((path.cast::<PyString>()?.to_string(), symbols::one(&book, leaf)?))
            })?;
            Ok(with_base(
                Self,
                over(py, &book, leaves.len(), || structure::Tree::new(&book, &leaves, seed))?,
            ))
        })
    }

    /// The tree that ``vector`` holds, which may be a noisy copy. No path is longer than ``depth``.
    #[staticmethod]
    #[pyo3(signature = (book, vector, depth, seed=Int(0)), text_signature = "(book, vector, depth, seed=0)")]
    fn from_vector<'py>(
        py: Python,
        book: &Bound<'py, PyAny>,
        vector: &Bound<'py, PyAny>,
        depth: Int,
        seed: Int,
    ) -> PyResult<Py<PyAny>> {
        with_model!(model_among([book, vector]), M => {
            let (book, depth, seed) =
                (codebook::of::<M>(book)?, depth.get("the depth")?, seed.get("seed")?);
            wrap(
                py,
                structure::Tree::from_vector(&book, own_vector(vector)?, depth, seed).or_raise()?,
            )
        })
    }

    /// The length of the longest path.
    #[getter]
    fn depth(&self) -> usize {
        on_erased!(self.0, tree: structure::Tree<M> => tree.depth())
    }

    /// The seed of the left and right vectors.
    #[getter]
    fn seed(&self) -> u64 {
        on_erased!(self.0, tree: structure::Tree<M> => tree.seed())
    }

    /// The left and the right vector.
    #[getter]
    fn branches(&self, py: Python) -> PyResult<Py<PyAny>> {
        on_erased!(self.0, tree: structure::Tree<M> => {
            Vectors::batch(tree.branches().clone()).into_py_any(py)
        })
    }

    /// The symbol at the end of ``path``, as ``Cleanup``.
    fn get<'py>(&self, py: Python<'py>, path: &str) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, tree: structure::Tree<M> => answer(py, tree.book(), || tree.get(path)))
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
        on_erased!(self.0, tree: structure::Tree<M> => {
            let (leaf, time_limit) =
                (symbols::one(tree.book(), leaf)?, arguments::time_limit(time_limit)?);
            let structure::FoundPath { path, reason, .. } =
                run(py, || tree.find(leaf, time_limit))?;
            let fields = (path.is_some(), path, reason).into_bound_py_any(py)?;
            results::instance(py, "FoundPath", fields.extract()?)
        })
    }
}
