//! Graphs: the bundle of the edges, each the product of its two nodes.

use std::sync::Arc;

use super::bundle::{Bundle, Parts};
use super::layout::{Layout, Term};
use super::{Total, label};
use crate::{CodebookOf, Factorable, Hypervector, Result, Symbol};

/// Edges between the items of a codebook. In a directed edge, the node that it reaches is permuted.
///
/// ```
/// use rule90::{Codebook, Growth, structure::Graph};
///
/// let towns = Codebook::from_names(["Bern", "Chur", "Sion"], Growth::default(), 0)?;
/// let roads = Graph::new(&towns, &[("Chur", "Bern"), ("Bern", "Sion")], false)?;
/// let copy = Graph::from_vector(&towns, roads.vector().clone(), false)?;
/// assert_eq!(copy.edges()?, [(0, 1), (0, 2)]);
/// assert_eq!(copy.neighbors("Chur")?, [0]);
/// # Ok::<(), rule90::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Graph<M: Factorable = Hypervector> {
    pub(super) bundle: Arc<Bundle<M>>,
}

impl<M: Factorable> Graph<M> {
    /// The graph of `edges`; repeats count once.
    pub fn new(
        nodes: &CodebookOf<M>,
        edges: &[(impl Symbol, impl Symbol)],
        directed: bool,
    ) -> Result<Self> {
        let terms = terms(nodes, edges, directed)?;
        Parts::new(Layout::Graph { directed }, [nodes; 2], terms).bundle().map(Self::of)
    }

    /// The graph that `vector` holds, which may be a noisy copy.
    pub fn from_vector(
        nodes: &CodebookOf<M>,
        vector: impl Into<Total<M>>,
        directed: bool,
    ) -> Result<Self> {
        Bundle::unread(Layout::Graph { directed }, [nodes; 2], vector.into()).map(Self::of)
    }

    /// Whether an edge goes one way alone.
    pub fn is_directed(&self) -> bool {
        self.bundle.layout == Layout::Graph { directed: true }
    }

    /// The edges that are vouched for, in order. Without directions, the lower node comes first.
    pub fn edges(&self) -> Result<Vec<(usize, usize)>> {
        let mut edges =
            Vec::from_iter(self.bundle.contents()?.found().map(|entry| ends(&entry.term)));
        edges.sort_unstable();
        Ok(edges)
    }

    /// Whether each of `edges` is vouched for.
    pub fn contains(&self, edges: &[(impl Symbol, impl Symbol)]) -> Result<Vec<bool>> {
        let (terms, contents) =
            (terms(self.book(), edges, self.is_directed())?, self.bundle.contents()?);
        Ok(terms.iter().map(|term| contents.has(&term.slot, term.item)).collect())
    }

    /// The nodes that an edge leads to from `node`, the lowest first.
    pub fn neighbors(&self, node: impl Symbol) -> Result<Vec<usize>> {
        self.joined_to(node.index_in(self.book())?, true)
    }

    /// The nodes that an edge leads from to `node`, the lowest first.
    pub fn predecessors(&self, node: impl Symbol) -> Result<Vec<usize>> {
        self.joined_to(node.index_in(self.book())?, false)
    }

    fn joined_to(&self, node: usize, leaving: bool) -> Result<Vec<usize>> {
        let (edges, both) = (self.bundle.contents()?.found(), !self.is_directed());
        let others = edges.filter_map(|entry| match ends(&entry.term) {
            (from, to) if from == node && (leaving || both) => Some(to),
            (from, to) if to == node && (!leaving || both) => Some(from),
            _ => None,
        });
        let mut others = Vec::from_iter(others);
        others.sort_unstable();
        Ok(others)
    }

    /// This graph and `edges`.
    pub fn add(&self, edges: &[(impl Symbol, impl Symbol)]) -> Result<Self> {
        let (terms, mut parts) =
            (terms(self.book(), edges, self.is_directed())?, self.bundle.parts()?);
        parts.terms.extend(terms.into_iter().map(|term| (term, 1)));
        parts.bundle().map(Self::of)
    }

    /// This graph without `edges`, which have to be in it.
    pub fn remove(&self, edges: &[(impl Symbol, impl Symbol)]) -> Result<Self> {
        let (mut terms, mut parts) =
            (terms(self.book(), edges, self.is_directed())?, self.bundle.parts()?);
        for (term, is_there) in terms.iter().zip(self.contains(edges)?) {
            let [from, to] = <[_; 2]>::from(ends(term)).map(|node| label(self.book(), node));
            require!(is_there, "the graph has no edge from {from} to {to}");
        }
        terms.sort_unstable();
        parts.remove(|term| terms.binary_search(term).is_ok());
        parts.bundle().map(Self::of)
    }
}

fn terms<M: Factorable>(
    nodes: &CodebookOf<M>,
    edges: &[(impl Symbol, impl Symbol)],
    directed: bool,
) -> Result<Vec<Term>> {
    let terms = edges.iter().map(|(from, to)| {
        Ok(match (from.index_in(nodes)?, to.index_in(nodes)?) {
            (from, to) if directed => Term::new([from], to),
            // Bits that are bound to themselves are all zeros, whichever node they stand for.
            (from, to) if from == to => Term::new([], to),
            (from, to) => Term::new([from.min(to)], from.max(to)),
        })
    });
    terms.collect()
}

fn ends(term: &Term) -> (usize, usize) {
    (term.slot.first().copied().unwrap_or(term.item), term.item)
}
