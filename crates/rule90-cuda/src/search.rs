//! Exact search. `kernels/search.cu` describes the layouts.

use std::ops::Range;
use std::sync::MutexGuard;

use rule90_core::{Expansion, Level, Rows, bits, kernels};

use crate::card::{Buffer, Scratch};
use crate::{Card, Program, Result};

/// Items in a tile. Ranges of a segment start on one.
pub const TILE: usize = 256;
/// Queries that a block of `compare` takes, and its shared memory.
const QUERY_TILE: usize = 128;
const COMPARE_SHARED: usize = 4 * 64 * (TILE + QUERY_TILE);
/// Seeds are grown into about this many bytes at a time.
const GROWN_BYTES: usize = 256 << 20;
/// The most matches that one pass lists: those of a tile, for the most queries.
const ROOM: usize = TILE * Search::MAX_QUERIES;

fn tile_bytes(dim: usize) -> usize {
    TILE * (8 * bits::padded_words(dim) + 4)
}

/// A run of a codebook's items, on the card.
pub struct Segment {
    buffer: Buffer,
    len: usize,
    expansion: Option<Expansion>,
}

impl Segment {
    /// Copies `items` to the card: seeds that grow by `expansion`, or else vectors.
    pub fn new(card: &Card, items: Rows, expansion: Option<Expansion>) -> Result<Self> {
        let len = items.len();
        if let Some(expansion) = expansion {
            assert_eq!(items.stride(), expansion.seed_words());
            return Ok(Self {
                buffer: card.upload(items.words())?,
                len,
                expansion: Some(expansion),
            });
        }
        let size = tile_bytes(64 * items.stride());
        let (mut buffer, mut tile) = (card.allocate(len.div_ceil(TILE) * size)?, vec![0; size / 8]);
        for first in (0..len).step_by(TILE) {
            let ((chunks, ones), rows) = (
                tile.split_at_mut(TILE * items.stride()),
                items.slice(first..len.min(first + TILE)),
            );
            interleave(rows, chunks);
            count_ones(rows, bytemuck::cast_slice_mut(ones));
            buffer.write(first / TILE * size, &tile)?;
        }
        Ok(Self { buffer, len, expansion })
    }

    /// Items in the segment.
    pub fn items(&self) -> usize {
        self.len
    }
}

/// Lays `rows` out in `tile` as [chunk of 128 bits][row].
fn interleave(rows: Rows, tile: &mut [u64]) {
    let size = tile.len() / rows.stride();
    for (at, chunks) in tile.as_chunks_mut::<2>().0.chunks_exact_mut(size).enumerate() {
        chunks.iter_mut().zip(rows.iter()).for_each(|(chunk, row)| *chunk = row.as_chunks().0[at]);
    }
}

/// Writes each row's count of ones to the start of `counts`.
pub(crate) fn count_ones(rows: Rows, counts: &mut [u32]) {
    kernels::distances(Level::best(), rows, &vec![0; rows.stride()], &mut counts[..rows.len()]);
}

fn to_tiles(queries: Rows) -> Vec<u64> {
    let mut tiles = vec![0; queries.len().next_multiple_of(QUERY_TILE) * queries.stride()];
    for (tile, first) in
        tiles.chunks_exact_mut(QUERY_TILE * queries.stride()).zip((0..).step_by(QUERY_TILE))
    {
        interleave(queries.slice(first..queries.len().min(first + QUERY_TILE)), tile);
    }
    tiles
}

/// An item that is within a query's bound.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// The query's place in the search.
    pub query: usize,
    /// The item's index in its codebook.
    pub index: usize,
    /// Their Hamming distance.
    pub distance: u32,
}

impl Hit {
    fn new(query: usize, key: u64) -> Self {
        Self { query, index: key as u32 as usize, distance: (key >> 32) as u32 }
    }
}

/// Some queries on the card. It has the card to itself while it lives.
pub struct Search<'a> {
    card: &'a Card,
    scratch: MutexGuard<'a, Scratch>,
    dim: usize,
    expansion: Option<Expansion>,
    count: usize,
    /// Whether tensor cores compare them, or else each is scanned for alone.
    batched: bool,
    /// Words of each query, and where the bounds and the counts of ones start, in bytes.
    query_words: usize,
    bounds_at: usize,
    ones_at: usize,
}

impl<'a> Search<'a> {
    /// The most queries in a search.
    pub const MAX_QUERIES: usize = 8192;

    /// Copies `queries` of `dim` bits to the card, to search segments with this `expansion`.
    pub fn new(
        card: &'a Card,
        queries: Rows,
        dim: usize,
        expansion: Option<Expansion>,
    ) -> Result<Self> {
        let count = queries.len();
        assert!(
            (1..=Self::MAX_QUERIES).contains(&count) && queries.stride() == bits::padded_words(dim)
        );
        let batched = count >= if expansion.is_some() { 8 } else { 2 };
        let arranged = if batched {
            Some(to_tiles(queries))
        } else {
            expansion.map(|expansion| cut_into_rows(queries, expansion))
        };
        let words = arranged.as_deref().unwrap_or(queries.words());
        let mut rest = vec![u64::MAX; count + count.div_ceil(2)];
        count_ones(queries, bytemuck::cast_slice_mut(&mut rest[count..]));

        let (mut scratch, bounds_at) = (card.lock(), size_of_val(words));
        let buffer = card.reserve(&mut scratch[0], bounds_at + size_of_val(&*rest))?;
        buffer.write(0, words)?;
        buffer.write(bounds_at, &rest)?;
        let query_words = if batched { queries.stride() } else { words.len() / count };
        let ones_at = bounds_at + 8 * count;
        Ok(Self { card, scratch, dim, expansion, count, batched, query_words, bounds_at, ones_at })
    }

    /// Queues a search of `segment`, whose first item has the index `first`, for [`Self::nearest`].
    pub fn visit(&mut self, segment: &Segment, first: usize) -> Result<()> {
        self.launch(segment, first, 0..segment.len, 0)
    }

    /// The nearest item to each query, among the segments visited.
    pub fn nearest(&mut self) -> Result<Vec<Hit>> {
        let (at, count) = (self.bounds_at, self.count);
        Ok(self
            .queries()
            .read(at, count)?
            .into_iter()
            .enumerate()
            .map(|(query, key)| Hit::new(query, key))
            .collect())
    }

    /// The items in `range` of `segment` that are within each query's bound, or `None` if there are
    /// too many to list. Those of one tile never are.
    pub fn within(
        &mut self,
        segment: &Segment,
        first: usize,
        range: Range<usize>,
        bounds: &[u32],
    ) -> Result<Option<Vec<Hit>>> {
        assert_eq!(bounds.len(), self.count);
        let keys: Vec<u64> =
            bounds.iter().map(|&bound| u64::from(bound) << 32 | u64::from(u32::MAX)).collect();
        let at = self.bounds_at;
        self.queries().write(at, &keys)?;
        self.list()?.write(0, &[0_u64])?;
        self.launch(segment, first, range, ROOM)?;
        let found = self.list()?.read::<u64>(0, 1)?[0] as usize;
        if found > ROOM {
            return Ok(None);
        }
        let hits = if found > 0 { self.list()?.read::<[u64; 2]>(8, found)? } else { Vec::new() };
        Ok(Some(hits.into_iter().map(|[query, key]| Hit::new(query as usize, key)).collect()))
    }

    fn queries(&mut self) -> &mut Buffer {
        self.scratch[0].as_mut().expect("the queries are uploaded")
    }

    fn list(&mut self) -> Result<&mut Buffer> {
        self.card.reserve(&mut self.scratch[1], 8 + 16 * ROOM)
    }

    fn launch(
        &mut self,
        segment: &Segment,
        first: usize,
        range: Range<usize>,
        room: usize,
    ) -> Result<()> {
        assert!(
            segment.expansion == self.expansion
                && range.start.is_multiple_of(TILE)
                && range.end <= segment.len
        );
        let (card, program, tile_bytes) =
            (self.card, Program::search(self.expansion), tile_bytes(self.dim));
        let source_tile =
            self.expansion.map_or(tile_bytes, |expansion| TILE * 8 * expansion.seed_words());
        assert!(segment.buffer.len() >= segment.len / TILE * source_tile);
        let list = if room > 0 { self.list()?.at(0) } else { 0 };
        let [queries, bounds, ones] =
            [0, self.bounds_at, self.ones_at].map(|offset| self.queries().at(offset));
        let (dim, chunks, room) = (self.dim as u64, self.query_words as u64 / 2, room as u64);

        let tiles = if self.batched {
            (GROWN_BYTES / tile_bytes).clamp(1, u16::MAX.into())
        } else {
            1 << 22
        };
        for start in range.clone().step_by(tiles * TILE) {
            let (items, first) = ((range.end - start).min(tiles * TILE), (first + start) as u64);
            let (mut source, tiles, items) =
                (segment.buffer.at(start / TILE * source_tile), items.div_ceil(TILE), items as u64);
            // SAFETY: each list follows its kernel's parameters. The segment holds these items, and
            // the other buffers were sized for these queries, tiles and room.
            unsafe {
                if !self.batched {
                    let arguments =
                        [source, items, dim, queries, chunks, bounds, list, room, first];
                    card.kernel(&program, "scan", 0)?.launch((tiles, self.count), &arguments)?;
                    continue;
                }
                if self.expansion.is_some() {
                    let grown = card.reserve(&mut self.scratch[2], tiles * tile_bytes)?.at(0);
                    card.kernel(&program, "expand", 0)?
                        .launch((tiles, 1), &[source, items, dim, chunks, grown])?;
                    source = grown;
                }
                let arguments = [
                    source,
                    items,
                    chunks,
                    queries,
                    ones,
                    self.count as u64,
                    bounds,
                    list,
                    room,
                    first,
                ];
                card.kernel(&program, "compare", COMPARE_SHARED)?
                    .launch((self.count.div_ceil(QUERY_TILE), tiles), &arguments)?;
            }
        }
        Ok(())
    }
}

/// Each row of the automaton, filled to a whole number of 128-bit chunks.
fn cut_into_rows(queries: Rows, expansion: Expansion) -> Vec<u64> {
    let (cells, words) = (expansion.seed_bits, expansion.seed_words().next_multiple_of(2));
    let mut rows = vec![0; queries.len() * expansion.rows() * words];
    let starts = queries
        .iter()
        .flat_map(|query| (0..expansion.dim).step_by(cells).map(move |start| (query, start)));
    for (row, (query, start)) in rows.chunks_exact_mut(words).zip(starts) {
        bits::xor_range(row, 0, query, start, cells.min(expansion.dim - start));
    }
    rows
}
