//! The class `Tree`.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyString;
use rule90::{structure, with_model};

use super::{Object, Structure, answers, built, edited, effort, over, pairs, wrap};
use crate::arguments::{self, Int};
use crate::batch::Batch;
use crate::call::{OrRaise, collect, run};
use crate::codebook;
use crate::erased::{Erased, on_erased};
use crate::models::{PyModel, model_among};
use crate::results::{self, Axes};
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
    #[pyo3(signature = (book, leaves, seed=Some(Int(0)), *, keep="majority"), text_signature = "(book, leaves, seed=0, *, keep='majority')")]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        leaves: &Bound<PyAny>,
        seed: Option<Int>,
        keep: &str,
    ) -> PyResult<PyClassInitializer<Self>> {
        with_model!(model_among([book]), M => {
            let (book, seed) = (codebook::of::<M>(book)?, arguments::seed_or_fresh(seed)?);
            let leaves = pairs(leaves, "a path and a symbol", |path, leaf| {
                Ok((path.cast::<PyString>()?.to_string(), symbols::one(&book, &leaf)?))
            })?;
            built!(py, keep, book, leaves.len(), structure::Tree::new(&book, &leaves, seed))
        })
    }

    /// The tree that ``vector`` holds, which may be a noisy copy, or sums or real values. No path is
    /// longer than ``depth``.
    #[staticmethod]
    #[pyo3(signature = (book, vector, depth, seed=Int(0)), text_signature = "(book, vector, depth, seed=0)")]
    fn from_vector<'py>(
        py: Python,
        book: &Bound<'py, PyAny>,
        vector: &Bound<'py, PyAny>,
        depth: Int,
        seed: Int,
    ) -> Object {
        let (depth, seed) = (depth.get("the depth")?, seed.get("seed")?);
        with_model!(model_among([book, vector]), M => {
            let book = codebook::of::<M>(book)?;
            wrap(py, structure::Tree::from_vector(&book, M::total(vector, &book)?, depth, seed).or_raise()?)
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
    fn branches(&self, py: Python) -> Object {
        on_erased!(self.0, tree: structure::Tree<M> => {
            Vectors::batch(tree.branches().clone()).into_py_any(py)
        })
    }

    /// The pairs of a path and the index of its symbol, from left to right.
    fn leaves(&self, py: Python) -> PyResult<Vec<(String, usize)>> {
        on_erased!(self.0, tree: structure::Tree<M> => run(py, || tree.leaves()))
    }

    /// The symbol at the end of ``path``, or of each of a list of paths, as ``Cleanup``.
    fn get<'py>(&self, py: Python<'py>, path: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (paths, batch): (Vec<String>, _) = match path.extract() {
            Ok(one) => (vec![one], Batch::Single),
            Err(_) => (collect(path.try_iter()?.map(|path| path?.extract()))?, Batch::Flat),
        };
        on_erased!(self.0, tree: structure::Tree<M> => {
            answers(Axes { py, batch }, tree.book(), effort(tree.is_read(), paths.len()), || tree.select(&paths))
        })
    }

    /// A path to ``leaf``, as ``FoundPath``.
    ///
    /// ``time_limit``, in seconds, is that of ``factorize``. It matters where a tree deeper than about 20
    /// is read from its vector.
    #[pyo3(signature = (leaf, time_limit=None))]
    fn find<'py>(
        &self,
        py: Python<'py>,
        leaf: &Bound<PyAny>,
        time_limit: Option<f64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let time_limit = arguments::time_limit(time_limit)?;
        let structure::FoundPath { path, reason, ambiguous, .. } = on_erased!(self.0, tree: structure::Tree<M> => {
            let leaf = symbols::one(tree.book(), leaf)?;
            over(py, tree.book(), effort(tree.is_read(), 0), || tree.find(leaf, time_limit))?
        });
        let fields = (path.is_some(), path, reason, ambiguous).into_bound_py_any(py)?;
        results::instance(py, "FoundPath", fields.extract()?)
    }

    /// This tree with a ``leaf`` at a ``path`` that has none.
    fn add(&self, py: Python, path: &str, leaf: &Bound<PyAny>) -> Object {
        on_erased!(self.0, tree: structure::Tree<M> => {
            let leaf = symbols::one(tree.book(), leaf)?;
            edited(py, || tree.add(path, leaf))
        })
    }

    /// This tree without the leaf at ``path``, which has to be there.
    fn remove(&self, py: Python, path: &str) -> Object {
        on_erased!(self.0, tree: structure::Tree<M> => edited(py, || tree.remove(path)))
    }

    /// This tree with another ``leaf`` at a ``path`` that has one.
    fn replace(&self, py: Python, path: &str, leaf: &Bound<PyAny>) -> Object {
        self.remove(py, path)?.cast_bound::<Self>(py)?.get().add(py, path, leaf)
    }
}
