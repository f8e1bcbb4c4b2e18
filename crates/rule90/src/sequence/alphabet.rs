//! A codebook, readied for writing to a state and for reading from it.

use rule90_core::sequence::{Shape, State};
use rule90_core::{Rows, inlined, kernels};

use crate::runtime::{level, memory};
use crate::store::packed::Table;
use crate::{Codebook, Result};

/// The most memory for looped items. Those of a larger codebook are made as they are pushed.
const CACHE_BYTES: usize = 8 << 20;

pub(super) struct Alphabet {
    book: Codebook,
    table: Table,
    /// Each item followed by its own start, so that a push can read it from any bit.
    looped: Option<Vec<u64>>,
}

impl Alphabet {
    pub fn new(book: &Codebook, shape: Shape) -> Result<Self> {
        let looped = (book.len() <= CACHE_BYTES / (8 * shape.looped_words()))
            .then(|| looped_items(book, shape, 0..book.len()));
        Ok(Self { book: book.clone(), table: Table::new(book.items())?, looped })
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

    /// Updates `state`, and writes its cells after each symbol, end to end.
    ///
    /// Each row follows from the one before. That is several times quicker than unpacking the
    /// state's planes at every step.
    pub fn trace(
        &self,
        state: &mut State<Vec<u64>>,
        symbols: &[usize],
        cells: &mut [i16],
    ) -> Result<()> {
        let shape @ Shape { dim, clip } = state.shape();
        let (mut start, mut signs) = (memory::zeros(dim, 1)?, memory::zeros(dim.div_ceil(64), 64)?);
        let (level, mut item) = (level(), vec![0; shape.words()]);
        state.cells(level, &mut start);
        let mut before = &start[..];
        for (&symbol, after) in symbols.iter().zip(cells.chunks_exact_mut(dim)) {
            item.fill(0);
            self.table.bind_into(symbol, &mut item);
            kernels::unpack(level, &item, [1, -1], &mut signs);
            level.vectorize(inlined!(|| {
                let step =
                    |cell: i16, sign: i8| cell.saturating_add(sign.into()).max(-clip).min(clip);
                after[0] = step(before[dim - 1], signs[0]);
                for ((after, &before), &sign) in after[1..].iter_mut().zip(before).zip(&signs[1..])
                {
                    *after = step(before, sign);
                }
            }));
            before = after;
        }
        self.push(state, symbols);
        Ok(())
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
        book.items().write_vector(index, &mut item);
        shape.loop_item(&item, looped);
    }
    all
}
