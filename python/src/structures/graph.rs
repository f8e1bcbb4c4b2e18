//! The class `Graph`.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rule90::{CodebookOf, Judge, structure, with_model};

use super::{Object, Structure, built, edited, effort, over, parts, wrap, zipped};
use crate::batch::Batch;
use crate::call::{OrRaise, collect, run};
use crate::codebook;
use crate::erased::{Erased, on_erased};
use crate::models::{PyModel, model_among};
use crate::results::Axes;
use crate::symbols;

/// Edges between the items of the codebook ``nodes``. ``edges`` is any iterable of pairs.
///
/// ``(a, b) in graph`` tests one edge. Methods that take ``a`` and ``b`` take lists of nodes too.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Graph(pub(super) Erased);

fn edge<M: Judge>(nodes: &CodebookOf<M>, pair: &Bound<PyAny>) -> PyResult<(usize, usize)> {
    let [a, b] = parts(pair, "a pair of nodes")?;
    Ok((symbols::one(nodes, &a)?, symbols::one(nodes, &b)?))
}

fn between<M: Judge>(
    nodes: &CodebookOf<M>,
    a: &Bound<PyAny>,
    b: &Bound<PyAny>,
) -> PyResult<(Vec<(usize, usize)>, Batch)> {
    zipped(symbols::many(nodes, a)?, symbols::many(nodes, b)?)
}

#[pymethods]
impl Graph {
    #[new]
    #[pyo3(signature = (nodes, edges, directed=false, *, keep="majority"))]
    fn new(
        py: Python,
        nodes: &Bound<PyAny>,
        edges: &Bound<PyAny>,
        directed: bool,
        keep: &str,
    ) -> PyResult<PyClassInitializer<Self>> {
        if edges.is_instance_of::<PyDict>() {
            return Err(PyTypeError::new_err("edges must be pairs of nodes, not a dict"));
        }
        with_model!(model_among([nodes]), M => {
            let nodes = codebook::of::<M>(nodes)?;
            let edges = collect(edges.try_iter()?.map(|pair| edge(&nodes, &pair?)))?;
            built!(py, keep, nodes, edges.len(), structure::Graph::new(&nodes, &edges, directed))
        })
    }

    /// The graph that ``vector`` holds, which may be a noisy copy, or sums or real values.
    #[staticmethod]
    #[pyo3(signature = (nodes, vector, directed=false))]
    fn from_vector<'py>(
        py: Python,
        nodes: &Bound<'py, PyAny>,
        vector: &Bound<'py, PyAny>,
        directed: bool,
    ) -> Object {
        with_model!(model_among([nodes, vector]), M => {
            let nodes = codebook::of::<M>(nodes)?;
            wrap(py, structure::Graph::from_vector(&nodes, M::total(vector, &nodes)?, directed).or_raise()?)
        })
    }

    /// Whether an edge goes one way alone.
    #[getter]
    fn directed(&self) -> bool {
        on_erased!(self.0, graph: structure::Graph<M> => graph.is_directed())
    }

    /// The edges as pairs of indices, in order. Without directions, the lower node comes first.
    fn edges(&self, py: Python) -> PyResult<Vec<(usize, usize)>> {
        on_erased!(self.0, graph: structure::Graph<M> => run(py, || graph.edges()))
    }

    /// The indices of the nodes that an edge leads to from ``node``, the lowest first.
    fn neighbors(&self, py: Python, node: &Bound<PyAny>) -> PyResult<Vec<usize>> {
        on_erased!(self.0, graph: structure::Graph<M> => {
            let node = symbols::one(graph.book(), node)?;
            over(py, graph.book(), effort(graph.is_read(), 0), || graph.neighbors(node))
        })
    }

    /// The indices of the nodes that an edge leads from to ``node``, the lowest first.
    fn predecessors(&self, py: Python, node: &Bound<PyAny>) -> PyResult<Vec<usize>> {
        on_erased!(self.0, graph: structure::Graph<M> => {
            let node = symbols::one(graph.book(), node)?;
            over(py, graph.book(), effort(graph.is_read(), 0), || graph.predecessors(node))
        })
    }

    /// Whether there is an edge from ``a`` to ``b``.
    fn contains<'py>(
        &self,
        py: Python<'py>,
        a: &Bound<PyAny>,
        b: &Bound<PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, graph: structure::Graph<M> => {
            let (edges, batch) = between(graph.book(), a, b)?;
            let effort = effort(graph.is_read(), edges.len());
            Axes { py, batch }.numbers(over(py, graph.book(), effort, || graph.contains(&edges))?)
        })
    }

    /// This graph with an edge from ``a`` to ``b``.
    fn add(&self, py: Python, a: &Bound<PyAny>, b: &Bound<PyAny>) -> Object {
        on_erased!(self.0, graph: structure::Graph<M> => {
            let (edges, _) = between(graph.book(), a, b)?;
            edited(py, || graph.add(&edges))
        })
    }

    /// This graph without the edge from ``a`` to ``b``, which has to be there.
    fn remove(&self, py: Python, a: &Bound<PyAny>, b: &Bound<PyAny>) -> Object {
        on_erased!(self.0, graph: structure::Graph<M> => {
            let (edges, _) = between(graph.book(), a, b)?;
            edited(py, || graph.remove(&edges))
        })
    }

    fn __contains__(&self, py: Python, pair: &Bound<PyAny>) -> PyResult<bool> {
        let [a, b] = parts(pair, "a pair of nodes")?;
        self.contains(py, &a, &b)?.extract()
    }
}
