//! Sequences: the bundle of each symbol, permuted by its distance from the end.

use std::ops::Range;
use std::sync::Arc;

use super::Total;
use super::bundle::{Bundle, Parts};
use super::layout::{Layout, Term};
use crate::error::check_indices;
use crate::{Cleanup, CodebookOf, Factorable, Hypervector, Result, Symbol};

/// A fixed run of symbols. For the latest part of a stream, see
/// [`SequenceMemory`](crate::SequenceMemory).
///
/// ```
/// use rule90::{Codebook, Growth, structure::Sequence};
///
/// let notes = Codebook::from_names(["do", "re", "mi"], Growth::default(), 0)?;
/// let tune = Sequence::new(&notes, &["mi", "re", "do"])?.append(&["re"])?;
/// let heard = Sequence::from_vector(&notes, tune.vector().flip(0.2, Some(1))?, 4)?;
/// assert_eq!(notes.name(heard.get(2)?.index), Some("do"));
/// # Ok::<(), rule90::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sequence<M: Factorable = Hypervector> {
    pub(super) bundle: Arc<Bundle<M>>,
}

impl<M: Factorable> Sequence<M> {
    /// The sequence of `symbols`. The last is not permuted.
    pub fn new(book: &CodebookOf<M>, symbols: &[impl Symbol]) -> Result<Self> {
        parts(book, symbols)?.bundle().map(Self::of)
    }

    /// The sequence of `length` symbols that `vector` holds, which may be a noisy copy.
    pub fn from_vector(
        book: &CodebookOf<M>,
        vector: impl Into<Total<M>>,
        length: usize,
    ) -> Result<Self> {
        Bundle::unread(layout(book, length)?, [book; 2], vector.into()).map(Self::of)
    }

    /// The number of symbols.
    pub fn length(&self) -> usize {
        self.bundle.layout.slot_count(self.bundle.sizes()) as usize
    }

    /// The symbol at `position`; 0 is the first.
    pub fn get(&self, position: usize) -> Result<Cleanup<M::Distance>> {
        Ok(self.select(&[position])?[0])
    }

    /// The symbols at `positions`.
    pub fn select(&self, positions: &[usize]) -> Result<Vec<Cleanup<M::Distance>>> {
        check_indices(positions, self.length())?;
        self.bundle.answers(positions.iter().map(|&position| vec![position]).collect())
    }

    /// This sequence and then `symbols`.
    pub fn append(&self, symbols: &[impl Symbol]) -> Result<Self> {
        self.insert(self.length(), symbols)
    }

    /// This sequence with `symbols` before `position`.
    pub fn insert(&self, position: usize, symbols: &[impl Symbol]) -> Result<Self> {
        check_indices(&[position], self.length() + 1)?;
        self.spliced(position..position, self.book().indices(symbols)?)
    }

    /// This sequence without the symbol at `position`.
    pub fn remove(&self, position: usize) -> Result<Self> {
        check_indices(&[position], self.length())?;
        self.spliced(position..position + 1, Vec::new())
    }

    /// This sequence with another `symbol` at `position`.
    pub fn replace(&self, position: usize, symbol: impl Symbol) -> Result<Self> {
        check_indices(&[position], self.length())?;
        self.spliced(position..position + 1, vec![symbol.index_in(self.book())?])
    }

    /// This sequence and then `other`.
    pub fn concat(&self, other: &Self) -> Result<Self> {
        require!(self.book() == other.book(), "the sequences have different codebooks");
        self.append(&other.items()?)
    }

    fn items(&self) -> Result<Vec<usize>> {
        Ok(self.bundle.parts()?.terms.into_iter().map(|(term, _)| term.item).collect())
    }

    fn spliced(&self, old: Range<usize>, new: Vec<usize>) -> Result<Self> {
        let mut items = self.items()?;
        items.splice(old, new);
        Parts { keeps_sums: self.sums().is_some(), ..parts(self.book(), &items)? }
            .bundle()
            .map(Self::of)
    }
}

fn parts<M: Factorable>(book: &CodebookOf<M>, symbols: &[impl Symbol]) -> Result<Parts<M>> {
    let layout = layout(book, symbols.len())?;
    let terms = book.indices(symbols)?.into_iter().zip(0..).map(|(item, at)| Term::new([at], item));
    Ok(Parts::new(layout, [book; 2], terms))
}

pub(super) fn layout<M: Factorable>(book: &CodebookOf<M>, length: usize) -> Result<Layout> {
    let most = M::rotations(book.dim());
    require!(
        length <= most,
        "these vectors have {most} positions, too few for a sequence of {length} symbols"
    );
    // Decoding finds any one term of a bundle. Only a scan finds the one asked for.
    book.items().check_scannable()?;
    Ok(Layout::Sequence { length })
}
