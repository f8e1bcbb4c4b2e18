//! Binary trees: the bundle of each leaf bound to its path.
//!
//! A path is the product of a left or a right vector for each level, permuted by the level.

use std::sync::Arc;
use std::time::Duration;

use rule90_core::seeds;

use super::Total;
use super::bundle::{Bundle, Parts, products};
use super::contents::best;
use super::layout::{KEYS, Layout, Term};
use crate::error::check_range;
use crate::limits::{MAX_TREE_DEPTH, check_memory};
use crate::{Cleanup, CodebookOf, Factorable, Hypervector, Method, Options, Result, Symbol};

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
    pub(super) bundle: Arc<Bundle<M>>,
}

/// The answer of [`Tree::find`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FoundPath {
    /// A path to the leaf, if one was found.
    pub path: Option<String>,
    /// Why none was: the leaf is absent or too faint, or the search of a deep tree gave up.
    pub reason: Option<String>,
    /// Whether the leaf is at several paths, or the vector fits two readings.
    pub ambiguous: bool,
}

impl<M: Factorable> Tree<M> {
    /// The tree of `leaves`: pairs of a path and a symbol. `seed` draws the left and right vectors.
    pub fn new(
        book: &CodebookOf<M>,
        leaves: &[(impl AsRef<str>, impl Symbol)],
        seed: u64,
    ) -> Result<Self> {
        let turns: usize = leaves.iter().map(|(path, _)| path.as_ref().len()).sum();
        check_memory(turns + 8 * leaves.len(), 24)?;
        let terms = leaves
            .iter()
            .map(|(path, leaf)| Ok(Term::new(parse(path.as_ref())?, leaf.index_in(book)?)));
        let (layout, branches) = layout(book, 0, seed)?;
        Self::checked(
            Parts::new(layout, [book, &branches], terms.collect::<Result<Vec<_>>>()?),
            seed,
        )
    }

    /// The tree that `vector` holds, which may be a noisy copy. No path is longer than `depth`.
    pub fn from_vector(
        book: &CodebookOf<M>,
        vector: impl Into<Total<M>>,
        depth: usize,
        seed: u64,
    ) -> Result<Self> {
        let (layout, branches) = layout(book, depth, seed)?;
        Bundle::unread(layout, [book, &branches], vector.into()).map(Self::of)
    }

    fn checked(mut parts: Parts<M>, seed: u64) -> Result<Self> {
        parts.terms.sort_unstable();
        for [(a, _), (b, _)] in parts.terms.array_windows() {
            require!(a.slot != b.slot, "the path {:?} is given twice", spelled(&a.slot));
        }
        let depth = parts.terms.iter().map(|(term, _)| term.slot.len()).max().unwrap_or(0);
        Parts { layout: Layout::Tree { depth, seed }, ..parts }.bundle().map(Self::of)
    }

    fn settings(&self) -> (usize, u64) {
        let Layout::Tree { depth, seed } = self.bundle.layout else {
            unreachable!("this is a tree")
        };
        (depth, seed)
    }

    /// The length of the longest path.
    pub fn depth(&self) -> usize {
        self.settings().0
    }

    /// The seed of the left and right vectors.
    pub fn seed(&self) -> u64 {
        self.settings().1
    }

    /// The left and the right vector.
    pub fn branches(&self) -> &M {
        self.bundle.books[KEYS].items().given().expect("the branches are stored as they were drawn")
    }

    /// The paths and symbols that are vouched for, from left to right.
    pub fn leaves(&self) -> Result<Vec<(String, usize)>> {
        let terms = self.bundle.contents()?.found().map(|entry| &entry.term);
        Ok(terms.map(|term| (spelled(&term.slot), term.item)).collect())
    }

    /// The symbol at the end of `path`.
    pub fn get(&self, path: &str) -> Result<Cleanup<M::Distance>> {
        Ok(self.select(&[path])?[0])
    }

    /// The symbol at the end of each of `paths`.
    pub fn select(&self, paths: &[impl AsRef<str>]) -> Result<Vec<Cleanup<M::Distance>>> {
        self.bundle.answers(paths.iter().map(|path| parse(path.as_ref())).collect::<Result<_>>()?)
    }

    /// The leftmost path to `leaf`.
    ///
    /// In the vector of a tree that is too deep to read whole, it is any path: unbinding the leaf leaves
    /// a noisy product of turns, which is factorized. `time_limit` is that of [`Options`].
    pub fn find(&self, leaf: impl Symbol, time_limit: Option<Duration>) -> Result<FoundPath> {
        let (leaf, mut near) = (leaf.index_in(self.book())?, Vec::new());
        let method =
            if self.depth() <= ENUMERATED_DEPTH { Method::Enumerate } else { Method::Auto };
        let options = Options::default().with_method(method).with_time_limit(time_limit);
        options.checked_method()?;
        if self.bundle.may_try_paths()?
            && let Some(path) = self.bundle.only_path(leaf)?
            && self.bundle.one_at_a_time(std::slice::from_ref(&path))? == [(leaf, true)]
        {
            return Ok(FoundPath { path: Some(spelled(&path)), reason: None, ambiguous: false });
        } else if !self.bundle.is_within_reach() {
            let query = self.vector().unbind(&self.book().item(leaf)?)?;
            let answer = crate::factorize(&query, &self.stretches()?, &options)?.swap_remove(0);
            if !answer.found {
                return Ok(FoundPath {
                    path: None,
                    reason: answer.reason,
                    ambiguous: answer.ambiguous,
                });
            }
            near.extend(answer.indices.iter().flat_map(|&item| stretch(item)));
        }
        let contents = self.bundle.contents_around(&near)?;
        let best = best(contents.entries.iter().filter(|entry| entry.term.item == leaf));
        let path = best.filter(|(_, verdict)| verdict.found).map(|(term, _)| spelled(&term.slot));
        let ambiguous = best.is_some_and(|(_, verdict)| verdict.ambiguous);
        let reason = match () {
            () if contents.complete => "it is not in the tree",
            () if ambiguous => "the vector fits other leaves as well",
            () => "it is not in the tree, or it is too faint",
        };
        Ok(FoundPath { reason: path.is_none().then(|| reason.into()), path, ambiguous })
    }

    /// A codebook for each few levels. It holds every stretch of path there, the empty one too.
    fn stretches(&self) -> Result<Vec<CodebookOf<M>>> {
        let books = (0..self.depth().max(1)).step_by(LEVELS_A_FACTOR).map(|first| {
            let count = (2 << LEVELS_A_FACTOR.min(self.depth() - first)) - 1;
            let turns = |item| stretch(item).zip(first..).map(|(turn, level)| [KEYS, turn, level]);
            CodebookOf::from_vectors(products(&self.bundle.books, (0..count).map(turns))?)
        });
        books.collect()
    }

    /// This tree with a `leaf` at a `path` that has none.
    pub fn add(&self, path: &str, leaf: impl Symbol) -> Result<Self> {
        let mut parts = self.bundle.parts()?;
        parts.terms.push((Term::new(parse(path)?, leaf.index_in(self.book())?), 1));
        Self::checked(parts, self.seed())
    }

    /// This tree without the leaf at `path`, which has to be there.
    pub fn remove(&self, path: &str) -> Result<Self> {
        let (turns, mut parts) = (parse(path)?, self.bundle.parts()?);
        require!(parts.remove(|term| term.slot == turns) > 0, "the tree has no leaf at {path:?}");
        Self::checked(parts, self.seed())
    }

    /// This tree with another `leaf` at a `path` that has one.
    pub fn replace(&self, path: &str, leaf: impl Symbol) -> Result<Self> {
        self.remove(path)?.add(path, leaf)
    }
}

/// The layout, and the codebook of the two turns.
pub(super) fn layout<M: Factorable>(
    book: &CodebookOf<M>,
    depth: usize,
    seed: u64,
) -> Result<(Layout, CodebookOf<M>)> {
    check_depth(depth)?;
    let branches = M::random_in(2, book.dim(), book.modulus(), Some(seeds::mix(seed ^ PURPOSE)))?;
    Ok((Layout::Tree { depth, seed }, CodebookOf::from_vectors(branches)?))
}

/// The turns to a node, where nodes are numbered level by level: 0 for left and 1 for right.
fn stretch(node: usize) -> impl Iterator<Item = usize> {
    (0..(node + 1).ilog2()).rev().map(move |place| (node + 1) >> place & 1)
}

fn check_depth(depth: usize) -> Result<()> {
    check_range("the depth of a tree", depth, 0..=MAX_TREE_DEPTH)
}

fn spelled(turns: &[usize]) -> String {
    turns.iter().map(|&turn| ['L', 'R'][turn]).collect()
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
