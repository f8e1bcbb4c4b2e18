//! A codebook, readied for writing to a state and for reading from it.

use rule90_core::Rows;
use rule90_core::sequence::{Shape, State};

use crate::codebook::Table;
use crate::runtime::{level, memory};
use crate::{Codebook, Result};

/// The most memory for looped items. Those of a larger codebook are made as they are pushed.
const CACHE_BYTES: usize = 8 << 20;

pub(super) struct Alphabet {
    book: Codebook,
    table: Table,
    looped: Option<Vec<u64>>,
}

impl Alphabet {
    pub fn new(book: &Codebook, shape: Shape) -> Result<Self> {
        let looped = (book.len() <= CACHE_BYTES / (8 * shape.looped_words()))
            .then(|| looped_items(book, shape, 0..book.len()));
        Ok(Self { book: book.clone(), table: Table::new(book)?, looped })
    }

    pub fn book(&self) -> &Codebook {
        &self.book
    }

    /// Updates `state` with items that the codebook has.
    pub fn push(&self, state: &mut State<Vec<u64>>, symbols: &[usize]) {
        let shape = state.shape();
        if let Some(looped) = &self.looped {
            return state.push(level(), Rows::new(looped, shape.looped_words()), symbols);
        }
        for &symbol in symbols {
            let looped = looped_items(&self.book, shape, symbol..symbol + 1);
            state.push(level(), Rows::new(&looped, looped.len()), &[0]);
        }
    }

    /// The dot product of each item with the state as it was aligned `delay` steps ago.
    pub fn dots(&self, state: &State<Vec<u64>>, delay: u64) -> Result<Vec<i64>> {
        let (mut query, len) = (vec![0; state.shape().words()], self.book.len());
        let (mut distances, mut dots) = (memory::zeros(len, 1)?, memory::zeros(len, 1)?);
        let measure = |query: &[u64], distances: &mut [u32]| self.table.distances(query, distances);
        state.dots(level(), delay, measure, &mut query, &mut distances, &mut dots);
        Ok(dots)
    }
}

fn looped_items(book: &Codebook, shape: Shape, indices: std::ops::Range<usize>) -> Vec<u64> {
    let mut item = vec![0; shape.words()];
    let mut all = vec![0; indices.len() * shape.looped_words()];
    for (index, looped) in indices.zip(all.chunks_exact_mut(shape.looped_words())) {
        book.write_vector(index, &mut item);
        shape.loop_item(&item, looped);
    }
    all
}
