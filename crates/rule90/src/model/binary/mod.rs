//! Batches of packed binary vectors, and their algebra.

mod accumulator;
mod algebra;
mod bundle;
mod convert;
mod dtype;
mod linear;
mod model;
mod packed;
mod random;
mod reals;

use std::ops::Range;

use rule90_core::{Rows, bits};

pub use accumulator::Accumulator;
pub use algebra::bind;
pub use convert::Coding;
pub use dtype::Dtype;
pub use packed::BitOrder;
pub(crate) use reals::largest_magnitude;
pub use reals::{Query, Reals};

use crate::error::{check_indices, check_same_dim};
use crate::runtime::memory::Words;
use crate::runtime::{cost, parallel};
use crate::{Result, limits};

/// A batch of binary vectors of one dimension. A single vector is a batch of one.
///
/// Bit 0 stands for the sign +1 and bit 1 for -1, so XOR is multiplication.
#[derive(Clone)]
pub struct Hypervector {
    /// Rows of whole blocks, with zeros after `dim` bits. There may be room for more rows.
    words: Words,
    dim: usize,
    len: usize,
}

impl Hypervector {
    /// `len` vectors of zeros.
    #[inline]
    pub fn zeros(len: usize, dim: usize) -> Result<Self> {
        limits::check_dim(dim)?;
        Ok(Self { words: Words::zeros(len, bits::padded_words(dim))?, dim, len })
    }

    /// Makes each vector with `fill`, which gets its index and its zeroed words, and takes about
    /// `nanos_a_word`.
    #[inline]
    pub(crate) fn from_fn(
        len: usize,
        dim: usize,
        nanos_a_word: f64,
        fill: impl Fn(usize, &mut [u64]) + Sync,
    ) -> Result<Self> {
        Self::from_runs(len, dim, nanos_a_word, |first, rows| {
            for (row, index) in rows.chunks_exact_mut(bits::padded_words(dim)).zip(first..) {
                row.fill(0);
                fill(index, row);
            }
        })
    }

    /// Makes runs of vectors with `write`, which gets the index of the first and their words. Those
    /// hold anything, and it has to overwrite them all.
    #[inline]
    pub(crate) fn from_runs(
        len: usize,
        dim: usize,
        nanos_a_word: f64,
        write: impl Fn(usize, &mut [u64]) + Sync,
    ) -> Result<Self> {
        limits::check_dim(dim)?;
        let stride = bits::padded_words(dim);
        let mut words = Words::stale(len, stride)?;
        if len == 1 {
            write(0, &mut words);
        } else {
            let batch = parallel::batch_size(nanos_a_word * stride as f64).next_multiple_of(8);
            let nanos = nanos_a_word * words.len() as f64;
            parallel::for_each(
                words.chunks_mut(batch * stride).enumerate(),
                nanos,
                |(at, rows)| {
                    write(at * batch, rows);
                    Ok(())
                },
            )?;
        }
        Ok(Self { words, dim, len })
    }

    /// Bits in each vector.
    #[inline]
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// Vectors in the batch.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the batch holds no vectors.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Bytes of memory that the vectors take.
    pub fn nbytes(&self) -> usize {
        8 * self.words.len()
    }

    /// The vector at `index`.
    pub fn item(&self, index: usize) -> Result<Self> {
        self.select(&[index])
    }

    /// The vectors at `indices`, in that order.
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        check_indices(indices, self.len)?;
        Self::from_runs(indices.len(), self.dim, cost::WORD, |first, rows| {
            for (row, &index) in rows.chunks_exact_mut(self.stride()).zip(&indices[first..]) {
                row.copy_from_slice(self.row(index));
            }
        })
    }

    /// The vectors of all `batches`, in one.
    pub fn concat(batches: &[&Self]) -> Result<Self> {
        let first = batches.first().ok_or_else(|| invalid!("there are no vectors"))?;
        let mut all =
            Self { len: 0, ..Self::zeros(batches.iter().map(|batch| batch.len).sum(), first.dim)? };
        batches.iter().try_for_each(|batch| all.append(batch)).map(|()| all)
    }

    /// Adds the vectors of `more` to the end of the batch.
    pub fn append(&mut self, more: &Self) -> Result<()> {
        check_same_dim(self.dim, more.dim)?;
        let (stride, len) = (self.stride(), self.len + more.len);
        if len * stride > self.words.len() {
            let mut words = Words::zeros(len.max(self.len + self.len / 4), stride)?;
            words[..self.len * stride].copy_from_slice(self.rows().words());
            self.words = words;
        }
        self.words[self.len * stride..len * stride].copy_from_slice(more.rows().words());
        self.len = len;
        Ok(())
    }

    #[inline]
    pub(crate) fn stride(&self) -> usize {
        bits::padded_words(self.dim)
    }

    #[inline]
    pub(crate) fn rows(&self) -> Rows<'_> {
        Rows::new(&self.words[..self.len * self.stride()], self.stride())
    }

    #[inline]
    pub(crate) fn row(&self, index: usize) -> &[u64] {
        &self.words[self.span(index)]
    }

    #[inline]
    pub(crate) fn row_mut(&mut self, index: usize) -> &mut [u64] {
        let span = self.span(index);
        &mut self.words[span]
    }

    /// All rows, end to end.
    pub(crate) fn words_mut(&mut self) -> &mut [u64] {
        let end = self.len * self.stride();
        &mut self.words[..end]
    }

    #[inline]
    fn span(&self, index: usize) -> Range<usize> {
        index * self.stride()..(index + 1) * self.stride()
    }
}

impl PartialEq for Hypervector {
    fn eq(&self, other: &Self) -> bool {
        self.dim == other.dim && self.rows().words() == other.rows().words()
    }
}

impl Eq for Hypervector {}

impl std::hash::Hash for Hypervector {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.dim, self.rows().words()).hash(state);
    }
}

impl std::fmt::Debug for Hypervector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Hypervector").field("len", &self.len).field("dim", &self.dim).finish()
    }
}
