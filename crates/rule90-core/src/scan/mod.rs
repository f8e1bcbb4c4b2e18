//! Exact scans: report every item that lies within a query's bound.
//!
//! An item is dropped as soon as its distance so far passes the bound, so a tight bound saves time.
//! Three scans share the work, and [`Scanner::new`] picks one:
//!
//! - `rows` counts bits along stored vectors, at the speed of memory.
//! - `regrow` runs the automaton on hundreds of seeds a register, and counts as it goes.
//! - `batch` turns a tile of items into planes once, for many queries to share.
//!
//! [`WeightedScanner`] is for queries whose positions have weights.

mod batch;
mod lookahead;
mod regrow;
mod rows;
mod tally;
mod tile;
mod weighted;

use alloc::vec::Vec;

use self::lookahead::Lookahead;
pub use self::weighted::WeightedScanner;
use crate::kernels::distance::STREAMED_WORDS;
use crate::{BLOCK_BITS, Expansion, Level, Rows, Steps, bits};

/// Receives what a scan finds.
pub trait Hits {
    /// The greatest distance still of interest to `query`. It may shrink during the scan.
    fn bound(&self, query: usize) -> u32;

    /// How many of its nearest items a query is after. A scan may leave out those that cannot be
    /// among them.
    fn most(&self) -> usize {
        usize::MAX
    }

    /// Takes an item that was within the bound a moment ago, in no particular order.
    fn offer(&mut self, query: usize, item: usize, distance: u32);
}

/// Queries prepared for scanning one kind of item.
pub struct Scanner<'a> {
    level: Level,
    queries: Rows<'a>,
    bits: usize,
    method: Method,
}

enum Method {
    Rows { streamed: bool },
    Regrow(Vec<regrow::Syndromes>),
    Batch(batch::Lists, Option<Expansion>),
}

impl<'a> Scanner<'a> {
    /// Prepares to compare the first `bits` bits of `queries` with stored vectors, or with seeds
    /// that grow by `expansion`. That is all their bits, or a whole number of blocks.
    ///
    /// `items` is about how many will be scanned, and only guides the choice of scan.
    pub fn new(
        level: Level,
        queries: Rows<'a>,
        bits: usize,
        expansion: Option<Expansion>,
        items: usize,
    ) -> Self {
        assert!(bits > 0 && bits::padded_words(bits) <= queries.stride());
        let expansion = expansion.map(|expansion| Expansion { dim: bits, ..expansion });
        let method = match expansion {
            None if !planes_pay(level, queries.len(), items, bits) => {
                Method::Rows { streamed: items.saturating_mul(queries.stride()) > STREAMED_WORDS }
            }
            Some(expansion) if regrowing_pays(queries.len(), expansion) => {
                let prepare = |query| regrow::Syndromes::new(level, expansion, query);
                Method::Regrow(queries.iter().map(prepare).collect())
            }
            _ => Method::Batch(batch::Lists::new(level, queries, bits), expansion),
        };
        Self { level, queries, bits, method }
    }

    /// The most bytes that [`Self::new`] takes for so many queries.
    pub fn bytes(queries: usize, bits: usize, expansion: Option<Expansion>) -> usize {
        match expansion.filter(|&expansion| regrowing_pays(queries, expansion)) {
            Some(expansion) => regrow::Syndromes::bytes(queries, expansion),
            None => batch::Lists::bytes(queries, bits),
        }
    }

    /// Scans `items`, which are vectors or seeds as [`Self::new`] was told.
    pub fn scan(&self, items: Rows, hits: &mut dyn Hits) {
        match &self.method {
            Method::Rows { streamed } => {
                rows::scan(self.level, items, self.queries, self.bits, *streamed, hits)
            }
            Method::Regrow(queries) => regrow::scan(self.level, items, queries, hits),
            Method::Batch(lists, expansion) => {
                batch::scan(self.level, items, *expansion, lists, hits)
            }
        }
    }
}

/// Whether it is quicker to grow seeds again for each query than to share their planes.
fn regrowing_pays(queries: usize, expansion: Expansion) -> bool {
    queries < 8 && expansion.steps == Steps::Consecutive
}

/// Whether it is quicker to turn stored vectors into planes than to count along them.
fn planes_pay(level: Level, queries: usize, items: usize, bits: usize) -> bool {
    // Measured nanoseconds for 512 bits: of one pair along rows, of a pair in planes, and of an item
    // that is turned. Only AVX-512 counts bits as fast as it adds them.
    let (along, across, turning) =
        if level.name() == "avx512" { (0.47, 0.33, 7.0) } else { (1.45, 0.55, 17.0) };
    let along = along + 1.1 / bits.div_ceil(BLOCK_BITS) as f32;
    let (queries, places) = (queries as f32, items.div_ceil(BLOCK_BITS) as f32 * BLOCK_BITS as f32);
    (turning + across * queries) * places + 50.0 * queries < along * queries * items as f32
}

/// After how many bits a whole tile of unrelated items has probably passed `bound`. Looking before
/// that is wasted work. A wrong guess costs time, never a result.
fn likely_past(bound: u32) -> usize {
    // The distance over n bits is n / 2, give or take sqrt(n) / 2: allow three and a half of those.
    let bits = 2 * u64::from(bound);
    usize::try_from(bits + 7 * bits.isqrt() / 2).unwrap_or(usize::MAX)
}
