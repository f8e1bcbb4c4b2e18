//! Sequences: the bundle of each symbol, permuted by its distance from the end.

use std::iter::once;

use super::{batches, bundle_of, check_vector, clean_up};
use crate::error::check_indices;
use crate::{Cleanup, CodebookOf, Factorable, Hypervector, Result, Symbol};

/// A fixed run of symbols. For the latest part of a stream, see
/// [`SequenceMemory`](crate::SequenceMemory).
///
/// ```
/// use rule90::{Codebook, Growth, structure::Sequence};
///
/// let notes = Codebook::from_names(["do", "re", "mi"], Growth::default(), 0)?;
/// let tune = Sequence::new(&notes, &["mi", "re", "do", "re"])?;
/// assert_eq!(notes.name(tune.get(2)?.index), Some("do"));
/// # Ok::<(), rule90::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sequence<M: Factorable = Hypervector> {
    pub(super) book: CodebookOf<M>,
    pub(super) vector: M,
    length: usize,
}

impl<M: Factorable> Sequence<M> {
    /// The sequence of `symbols`. The last is not permuted.
    pub fn new(book: &CodebookOf<M>, symbols: &[impl Symbol]) -> Result<Self> {
        let (length, dim) = (symbols.len(), book.dim());
        check_length(length, M::rotations(dim))?;
        let vector = bundle_of(length, dim, |run| {
            let items = book.select(&book.indices(&symbols[run.clone()])?)?;
            items.bind_rotated(run.len(), |at| once((at, length - 1 - (run.start + at))))
        })?;
        Self::from_vector(book, vector, length)
    }

    /// The sequence of `length` symbols that `vector` holds, which may be a noisy copy.
    pub fn from_vector(book: &CodebookOf<M>, vector: M, length: usize) -> Result<Self> {
        check_vector(book, &vector)?;
        // Decoding finds any one term of a bundle. Only a scan finds the one asked for.
        book.items().check_scan(&vector)?;
        check_length(length, M::rotations(book.dim()))?;
        Ok(Self { book: book.clone(), vector, length })
    }

    /// The number of symbols.
    pub fn length(&self) -> usize {
        self.length
    }

    /// The symbol at `position`; 0 is the first.
    pub fn get(&self, position: usize) -> Result<Cleanup<M::Distance>> {
        Ok(self.select(&[position])?[0])
    }

    /// The symbols at `positions`.
    pub fn select(&self, positions: &[usize]) -> Result<Vec<Cleanup<M::Distance>>> {
        let (dim, len, mut symbols) = (self.book.dim(), self.length, Vec::new());
        check_indices(positions, len)?;
        let turn = M::rotations(dim);
        for positions in batches(positions.len(), dim).map(|run| &positions[run]) {
            let back = |at: usize| once((0, (turn - (len - 1 - positions[at])) % turn));
            symbols
                .extend(clean_up(&self.book, &self.vector.bind_rotated(positions.len(), back)?)?);
        }
        Ok(symbols)
    }
}

fn check_length(length: usize, most: usize) -> Result<()> {
    require!(
        length <= most,
        "these vectors have {most} positions, too few for a sequence of {length} symbols"
    );
    Ok(())
}
