//! Binary trees: the bundle of each leaf bound to its path.
//!
//! A path is the product of a left or a right vector for each level, permuted by the level.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rule90_core::seeds;

use super::{bundle_of, check_vector, clean_up, has_key};
use crate::error::check_range;
use crate::limits::MAX_TREE_DEPTH;
use crate::runtime::lazily;
use crate::verdict::Queries;
use crate::{
    Cleanup, CodebookOf, Factorable, Factorizer, Hypervector, Method, Options, Result, Symbol,
};

/// Levels that make one factor of a path. A search does better with a few factors of some size
/// than with many of two items.
const LEVELS_A_FACTOR: usize = 4;
/// Up to this depth, trying every path is quicker than a resonator on a query this noisy.
const ENUMERATED_DEPTH: usize = 16;
/// Keeps the left and right vectors apart from what else is drawn from the same seed.
const PURPOSE: u64 = u64::from_le_bytes(*b"branches");

/// Symbols at the ends of paths, which are spelled with `L` and `R` from the root on.
///
/// ```
/// use rule90::{Codebook, Growth, structure::Tree};
///
/// let animals = Codebook::from_names(["ant", "bee", "cat", "dog"], Growth::default(), 0)?;
/// let tree = Tree::new(&animals, &[("LL", "ant"), ("LR", "bee"), ("R", "cat")], 0)?;
/// assert_eq!(animals.name(tree.get("LR")?.index), Some("bee"));
/// assert_eq!(tree.find("bee", None)?.path.as_deref(), Some("LR"));
/// assert_eq!(tree.find("dog", None)?.path, None);
/// # Ok::<(), rule90::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Tree<M: Factorable = Hypervector> {
    pub(super) book: CodebookOf<M>,
    pub(super) vector: M,
    paths: Arc<Paths<M>>,
}

/// The answer of [`Tree::find`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FoundPath {
    /// A path to the leaf, if one was found.
    pub path: Option<String>,
    /// Why none was: the leaf is absent or too faint, or the search of a deep tree gave up.
    pub reason: Option<String>,
}

impl<M: Factorable> Tree<M> {
    /// The tree of `leaves`: pairs of a path and a symbol. `seed` draws the left and right vectors.
    pub fn new(
        book: &CodebookOf<M>,
        leaves: &[(impl AsRef<str>, impl Symbol)],
        seed: u64,
    ) -> Result<Self> {
        let turns: usize = leaves.iter().map(|(path, _)| path.as_ref().len()).sum();
        crate::limits::check_memory(turns + 8 * leaves.len(), 24)?;
        let mut seen = foldhash::HashSet::default();
        let mut routes = Vec::new();
        for (path, _) in leaves {
            let (path, turns) = (path.as_ref(), parse(path.as_ref())?);
            require!(seen.insert(turns.clone()), "the path {path:?} is given twice");
            routes.push(turns);
        }
        let paths = Paths::new(book.dim(), routes.iter().map(Vec::len).max().unwrap_or(0), seed)?;
        let vector = bundle_of(leaves.len(), book.dim(), |run| {
            let symbols = leaves[run.clone()].iter().map(|(_, symbol)| symbol.index_in(book));
            let symbols = book.select(&symbols.collect::<Result<Vec<_>>>()?)?;
            symbols.bind(&paths.vectors(&routes[run], 0)?)
        })?;
        Ok(Self { book: book.clone(), vector, paths: Arc::new(paths) })
    }

    /// The tree that `vector` holds, which may be a noisy copy. No path is longer than `depth`.
    pub fn from_vector(book: &CodebookOf<M>, vector: M, depth: usize, seed: u64) -> Result<Self> {
        check_vector(book, &vector)?;
        Ok(Self {
            book: book.clone(),
            vector,
            paths: Arc::new(Paths::new(book.dim(), depth, seed)?),
        })
    }

    /// The length of the longest path.
    pub fn depth(&self) -> usize {
        self.paths.depth
    }

    /// The seed of the left and right vectors.
    pub fn seed(&self) -> u64 {
        self.paths.seed
    }

    /// The left and the right vector.
    pub fn branches(&self) -> &M {
        &self.paths.branches
    }

    /// The symbol at the end of `path`.
    pub fn get(&self, path: &str) -> Result<Cleanup<M::Distance>> {
        let path = self.paths.vectors(&[parse(path)?], 0)?;
        Ok(clean_up(&self.book, &self.vector.unbind(&path)?)?[0])
    }

    /// A path to `leaf`. Unbinding the leaf leaves a noisy product of turns, which is factorized.
    ///
    /// `time_limit` is that of [`Options`]: it matters to trees deeper than about 20.
    pub fn find(&self, leaf: impl Symbol, time_limit: Option<Duration>) -> Result<FoundPath> {
        let leaf = leaf.index_in(&self.book)?;
        let query = self.vector.unbind(&self.book.item(leaf)?)?;
        let method =
            if self.depth() <= ENUMERATED_DEPTH { Method::Enumerate } else { Method::Auto };
        let options = Options::default().with_method(method).with_time_limit(time_limit);
        let answer = self.paths.factorizer()?.factorize(&query, &options)?.swap_remove(0);
        let turns = [Vec::from_iter(answer.indices.iter().flat_map(|&item| stretch(item)))];
        let at_path = || self.vector.unbind(&self.paths.vectors(&turns, 0)?);
        if answer.found && (answer.distance > self.reach()? || !has_key(&self.book, leaf, at_path)?)
        {
            let reason = Some("another leaf could be that close by chance".into());
            return Ok(FoundPath { path: None, reason });
        }
        let path = answer.found.then(|| turns[0].iter().map(|&turn| ['L', 'R'][turn]).collect());
        Ok(FoundPath { path, reason: answer.reason })
    }

    /// The greatest distance at which a leaf is there. An absent one can be close by chance to one
    /// that is.
    fn reach(&self) -> Result<M::Distance> {
        lazily(&self.paths.reach, || {
            M::limit(self.book.items(), self.book.len().min(1000), Queries::Structure)
        })
        .copied()
    }
}

/// The vectors of paths.
struct Paths<M: Factorable> {
    depth: usize,
    seed: u64,
    branches: M,
    /// What a search for a path works out on first use.
    factorizer: OnceLock<Factorizer<M>>,
    reach: OnceLock<M::Distance>,
}

impl<M: Factorable> Paths<M> {
    fn new(dim: usize, depth: usize, seed: u64) -> Result<Self> {
        check_depth(depth)?;
        let branches = M::random(2, dim, Some(seeds::mix(seed ^ PURPOSE)))?;
        Ok(Self { depth, seed, branches, factorizer: OnceLock::new(), reach: OnceLock::new() })
    }

    /// The vector of each of `routes`, which start at the level `first`.
    fn vectors(&self, routes: &[Vec<usize>], first: usize) -> Result<M> {
        let rotations = M::rotations(self.branches.dim());
        self.branches.bind_rotated(routes.len(), |at| {
            routes[at].iter().enumerate().map(|(level, &turn)| (turn, (first + level) % rotations))
        })
    }

    /// A codebook for each few levels. It holds every stretch of path there, the empty one too.
    fn factorizer(&self) -> Result<&Factorizer<M>> {
        lazily(&self.factorizer, || {
            let books = (0..self.depth.max(1)).step_by(LEVELS_A_FACTOR).map(|first| {
                let count = (2 << LEVELS_A_FACTOR.min(self.depth - first)) - 1;
                let stretches: Vec<_> = (0..count).map(|item| stretch(item).collect()).collect();
                CodebookOf::from_vectors(self.vectors(&stretches, first)?)
            });
            Factorizer::new(&books.collect::<Result<Vec<_>>>()?)
        })
    }
}

impl<M: Factorable> PartialEq for Paths<M> {
    fn eq(&self, other: &Self) -> bool {
        (self.depth, self.seed) == (other.depth, other.seed)
    }
}

impl<M: Factorable> std::fmt::Debug for Paths<M> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Paths").field("depth", &self.depth).field("seed", &self.seed).finish()
    }
}

/// The turns to a node, where nodes are numbered level by level: 0 for left and 1 for right.
fn stretch(node: usize) -> impl Iterator<Item = usize> {
    (0..(node + 1).ilog2()).rev().map(move |place| (node + 1) >> place & 1)
}

fn check_depth(depth: usize) -> Result<()> {
    check_range("the depth of a tree", depth, 0..=MAX_TREE_DEPTH)
}

fn parse(path: &str) -> Result<Vec<usize>> {
    check_depth(path.chars().count())?;
    let turns = path.chars().map(|letter| match letter {
        'L' | 'l' => Ok(0),
        'R' | 'r' => Ok(1),
        _ => Err(invalid!("a path is spelled with L and R, but {path:?} holds {letter:?}")),
    });
    turns.collect()
}
