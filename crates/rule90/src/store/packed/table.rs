//! The two operations that solvers need of a codebook: distances to every item, and the sign of a
//! weighted sum of items.

use std::sync::OnceLock;

use rule90_core::kernels::{self, NibbleSum, WeightedSum};
use rule90_core::scan::Scanner;
use rule90_core::{BLOCK_WORDS, Rows, bits};

use super::Every;
use crate::limits::check_memory;
use crate::runtime::memory::Words;
use crate::runtime::{lazily, level};
use crate::store::Items;
use crate::{Accumulator, Hypervector, Result};

/// The largest codebook that is expanded for repeated use. Larger ones are regrown every time.
const CACHE_BYTES: usize = 8 << 20;
/// Items that are handled at a time when they are not cached.
const CHUNK: usize = 4096;

/// A codebook, readied for repeated use.
pub(crate) struct Table {
    book: Items<Hypervector>,
    /// The vectors of a small codebook, and the words from one to the next.
    cache: Option<(Words, usize)>,
    /// The same vectors as a [`NibbleSum`] takes them, once one is needed.
    nibbles: OnceLock<Words>,
}

/// One thread's working memory for [`Table::signs_of_sum`].
#[derive(Default)]
pub(crate) struct TableScratch {
    sum: WeightedSum,
    nibble_sum: NibbleSum,
    ties: Vec<u64>,
}

impl Table {
    pub fn new(book: &Items<Hypervector>) -> Result<Self> {
        // A weighted sum goes down the columns. An odd number of cache lines to the row spreads
        // them over all sets of the cache.
        let words = bits::padded_words(book.dim());
        let stride = if words > 4 * BLOCK_WORDS { words | BLOCK_WORDS } else { words };
        // What a weighted sum lists of each item.
        check_memory(book.len(), 48)?;
        let mut cache = None;
        if book.len() <= CACHE_BYTES / (8 * stride) {
            let mut vectors = Words::zeros(book.len(), stride)?;
            book.write_vectors(0.., &mut vectors, stride);
            cache = Some((vectors, stride));
        }
        Ok(Self { book: book.clone(), cache, nibbles: OnceLock::new() })
    }

    pub fn len(&self) -> usize {
        self.book.len()
    }

    fn rows(&self) -> Option<Rows<'_>> {
        let expanded = self.cache.as_ref().map(|(vectors, stride)| Rows::new(vectors, *stride));
        expanded.or_else(|| self.book.stored())
    }

    /// `vector ^= item`.
    #[inline(always)]
    pub fn bind_into(&self, index: usize, vector: &mut [u64]) {
        match self.rows() {
            Some(rows) => bits::xor(vector, rows.row(index)),
            None => {
                let mut item = vec![0; vector.len()];
                self.book.write_vector(index, &mut item);
                bits::xor(vector, &item);
            }
        }
    }

    /// The distance from `query` to every item.
    pub fn distances(&self, query: &[u64], distances: &mut [u32]) {
        if let Some(rows) = self.rows() {
            return kernels::distances(level(), rows, query, distances);
        }
        let (book, mut scratch) = (&self.book, Vec::new());
        let scanner = Scanner::new(
            level(),
            Rows::new(query, query.len()),
            book.dim(),
            book.expansion(),
            book.len(),
        );
        for (distances, first) in distances.chunks_mut(CHUNK).zip((0..).step_by(CHUNK)) {
            scanner.scan(
                book.rows(first..first + distances.len(), &mut scratch),
                &mut Every(|_, item, distance| distances[item] = distance),
            );
        }
    }

    /// Sets a bit of `signs` where the weighted sum of the items is negative. Zero counts as +1.
    pub fn signs_of_sum(
        &self,
        weights: &[i32],
        scratch: &mut TableScratch,
        signs: &mut [u64],
    ) -> Result<()> {
        if let Some(rows) = self.rows().filter(|rows| u32::try_from(rows.words().len()).is_ok()) {
            if self.cache.is_some() && NibbleSum::suits(level(), weights) {
                let nibbles = lazily(&self.nibbles, || {
                    let mut nibbles = Words::zeros(1, NibbleSum::words(rows.len(), signs.len()))?;
                    NibbleSum::interleave(level(), rows, &mut nibbles);
                    Ok(nibbles)
                })?;
                scratch.nibble_sum.signs(level(), nibbles, weights, signs);
            } else if !kernels::signs_of_sparse_sum(level(), rows, weights, signs) {
                scratch.ties.resize(signs.len(), 0);
                scratch.sum.set_weights(level(), weights, rows.stride());
                scratch.sum.signs(level(), rows, signs, &mut scratch.ties);
            }
        } else {
            let mut sum = Accumulator::new(self.book.dim())?;
            let used: Vec<usize> = (0..self.len()).filter(|&item| weights[item] != 0).collect();
            for items in used.chunks((CACHE_BYTES / (64 * signs.len())).max(1)) {
                let weights: Vec<i32> = items.iter().map(|&item| weights[item]).collect();
                sum.add_weighted(&self.book.select(items)?, &weights)?;
            }
            let negative: Vec<bool> = sum.sums().iter().map(|&sum| sum < 0).collect();
            signs.copy_from_slice(Hypervector::from_bits(&negative, negative.len())?.row(0));
        }
        bits::truncate(signs, self.book.dim());
        Ok(())
    }
}

impl rule90_core::Items for Table {
    type Scratch = TableScratch;
    type Error = crate::Error;

    #[inline(always)]
    fn len(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn bind_into(&self, index: usize, _: &mut TableScratch, vector: &mut [u64]) {
        self.bind_into(index, vector);
    }

    #[inline(always)]
    fn distances(&self, query: &[u64], _: &mut TableScratch, distances: &mut [u32]) {
        self.distances(query, distances);
    }

    #[inline(always)]
    fn signs_of_sum(
        &self,
        weights: &[i32],
        scratch: &mut TableScratch,
        signs: &mut [u64],
    ) -> Result<()> {
        self.signs_of_sum(weights, scratch, signs)
    }
}
