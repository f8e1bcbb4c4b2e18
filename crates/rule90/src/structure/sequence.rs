//! Sequences: the bundle of each symbol, permuted by its distance from the end.

use rule90_core::{bits, inlined};

use super::{batches, bundle_of, check_vector};
use crate::error::check_indices;
use crate::runtime::level;
use crate::{Cleanup, Codebook, Hypervector, Result, Symbol};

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
pub struct Sequence {
    pub(super) book: Codebook,
    pub(super) vector: Hypervector,
    length: usize,
}

impl Sequence {
    /// The sequence of `symbols`. The last is not permuted.
    pub fn new(book: &Codebook, symbols: &[impl Symbol]) -> Result<Self> {
        let (length, dim) = (symbols.len(), book.dim());
        check_length(length, dim)?;
        let vector = bundle_of(length, dim, |run| {
            let items = book.select(&book.indices(&symbols[run.clone()])?)?;
            turned(run.len(), dim, |at| (items.row(at), length - 1 - (run.start + at)))
        })?;
        Self::from_vector(book, vector, length)
    }

    /// The sequence of `length` symbols that `vector` holds, which may be a noisy copy.
    pub fn from_vector(book: &Codebook, vector: Hypervector, length: usize) -> Result<Self> {
        check_vector(book, &vector)?;
        // Decoding finds any one term of a bundle. Only a scan finds the one asked for.
        book.check_scan(&vector)?;
        check_length(length, book.dim())?;
        Ok(Self { book: book.clone(), vector, length })
    }

    /// The number of symbols.
    pub fn length(&self) -> usize {
        self.length
    }

    /// The symbol at `position`; 0 is the first.
    pub fn get(&self, position: usize) -> Result<Cleanup> {
        Ok(self.select(&[position])?[0])
    }

    /// The symbols at `positions`.
    pub fn select(&self, positions: &[usize]) -> Result<Vec<Cleanup>> {
        let (dim, len, mut symbols) = (self.book.dim(), self.length, Vec::new());
        check_indices(positions, len)?;
        for positions in batches(positions.len(), dim).map(|run| &positions[run]) {
            let back = |at: usize| (self.vector.row(0), dim - (len - 1 - positions[at]));
            symbols.extend(self.book.cleanup_members(&turned(positions.len(), dim, back)?)?);
        }
        Ok(symbols)
    }
}

fn check_length(length: usize, dim: usize) -> Result<()> {
    require!(length <= dim, "{dim} bits have too few positions for a sequence of {length} symbols");
    Ok(())
}

/// A batch of vectors, each with a permutation of its own.
fn turned<'a>(
    len: usize,
    dim: usize,
    source: impl Fn(usize) -> (&'a [u64], usize) + Sync,
) -> Result<Hypervector> {
    Hypervector::from_fn(len, dim, 1.0, |at, row| {
        let (vector, shift) = source(at);
        level().vectorize(inlined!(|| bits::xor_rotated(row, vector, dim, shift)));
    })
}
