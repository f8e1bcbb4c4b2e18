//! Binary trees: the bundle of each leaf bound to its path.
//!
//! A path is the product of a left or a right vector for each level, permuted by the level.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rule90_core::{bits, inlined, seeds};

use super::{bundle_of, check_vector};
use crate::limits::MAX_TREE_DEPTH;
use crate::runtime::{lazily, level};
use crate::verdict::{self, Standard};
use crate::{Cleanup, Codebook, Factorizer, Hypervector, Method, Options, Result, Symbol, bind};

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
pub struct Tree {
    pub(super) book: Codebook,
    pub(super) vector: Hypervector,
    paths: Arc<Paths>,
}

/// The answer of [`Tree::find`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoundPath {
    /// A path to the leaf, if one was found.
    pub path: Option<String>,
    /// Why none was: the leaf is absent or too faint, or the search of a deep tree gave up.
    pub reason: Option<String>,
}

impl Tree {
    /// The tree of `leaves`: pairs of a path and a symbol. `seed` draws the left and right vectors.
    pub fn new(
        book: &Codebook,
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
            bind(&[&symbols, &paths.vectors(&routes[run])?])
        })?;
        Ok(Self { book: book.clone(), vector, paths: Arc::new(paths) })
    }

    /// The tree that `vector` holds, which may be a noisy copy. No path is longer than `depth`.
    pub fn from_vector(
        book: &Codebook,
        vector: Hypervector,
        depth: usize,
        seed: u64,
    ) -> Result<Self> {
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
    pub fn branches(&self) -> &Hypervector {
        &self.paths.branches
    }

    /// The symbol at the end of `path`.
    pub fn get(&self, path: &str) -> Result<Cleanup> {
        let path = self.paths.vectors(&[parse(path)?])?;
        Ok(self.book.cleanup_members(&bind(&[&self.vector, &path])?)?[0])
    }

    /// A path to `leaf`. Unbinding the leaf leaves a noisy product of turns, which is factorized.
    ///
    /// `time_limit` is that of [`Options`]: it matters to trees deeper than about 20.
    pub fn find(&self, leaf: impl Symbol, time_limit: Option<Duration>) -> Result<FoundPath> {
        let query = bind(&[&self.vector, &self.book.item(leaf.index_in(&self.book)?)?])?;
        let method =
            if self.depth() <= ENUMERATED_DEPTH { Method::Enumerate } else { Method::Auto };
        let options = Options { method, time_limit, ..Options::default() };
        let answer = self.paths.factorizer()?.factorize(&query, &options)?.swap_remove(0);
        if answer.found && answer.distance > self.reach() {
            return Ok(FoundPath {
                path: None,
                reason: Some("another leaf could be that close by chance".into()),
            });
        }
        let turns = answer.indices.iter().flat_map(|&item| stretch(item));
        let path = answer.found.then(|| turns.map(|turn| ['L', 'R'][turn]).collect());
        Ok(FoundPath { path, reason: answer.reason })
    }

    /// The greatest distance at which a leaf is there. An absent one can be close by chance to one
    /// that is.
    fn reach(&self) -> u32 {
        *self.paths.reach.get_or_init(|| {
            let leaves = Standard::new(self.book.dim(), [self.book.len().min(1000)].into_iter());
            verdict::standard_among(std::slice::from_ref(&self.book), leaves).limit()
        })
    }
}

/// The vectors of paths.
struct Paths {
    depth: usize,
    seed: u64,
    branches: Hypervector,
    /// What a search for a path works out on first use.
    factorizer: OnceLock<Factorizer>,
    reach: OnceLock<u32>,
}

impl Paths {
    fn new(dim: usize, depth: usize, seed: u64) -> Result<Self> {
        check_depth(depth)?;
        let branches = Hypervector::random(2, dim, Some(seeds::mix(seed ^ PURPOSE)))?;
        Ok(Self { depth, seed, branches, factorizer: OnceLock::new(), reach: OnceLock::new() })
    }

    fn vectors(&self, routes: &[Vec<usize>]) -> Result<Hypervector> {
        let dim = self.branches.dim();
        Hypervector::from_fn(routes.len(), dim, self.depth as f64 / 2.0, |at, row| {
            level().vectorize(inlined!(|| {
                for (depth, &turn) in routes[at].iter().enumerate() {
                    bits::xor_rotated(row, self.branches.row(turn), dim, depth % dim);
                }
            }));
        })
    }

    /// A codebook for each few levels. It holds every stretch of path there, the empty one too.
    fn factorizer(&self) -> Result<&Factorizer> {
        lazily(&self.factorizer, || {
            let books = (0..self.depth.max(1)).step_by(LEVELS_A_FACTOR).map(|first| {
                let count = (2 << LEVELS_A_FACTOR.min(self.depth - first)) - 1;
                let stretches: Vec<_> = (0..count).map(|item| stretch(item).collect()).collect();
                Codebook::from_vectors(self.vectors(&stretches)?.permute(first as i64)?)
            });
            Factorizer::new(&books.collect::<Result<Vec<_>>>()?)
        })
    }
}

impl PartialEq for Paths {
    fn eq(&self, other: &Self) -> bool {
        (self.depth, self.seed) == (other.depth, other.seed)
    }
}

impl std::fmt::Debug for Paths {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Paths").field("depth", &self.depth).field("seed", &self.seed).finish()
    }
}

/// The turns to a node, where nodes are numbered level by level: 0 for left and 1 for right.
fn stretch(node: usize) -> impl Iterator<Item = usize> {
    (0..(node + 1).ilog2()).rev().map(move |place| (node + 1) >> place & 1)
}

fn check_depth(depth: usize) -> Result<()> {
    require!(depth <= MAX_TREE_DEPTH, "a tree is at most {MAX_TREE_DEPTH} deep, not {depth}");
    Ok(())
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
