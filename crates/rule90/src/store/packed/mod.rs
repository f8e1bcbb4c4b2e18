//! Codebooks of bits.

#[cfg(feature = "cuda")]
mod cuda;
mod reals;
mod scan;
mod scores;
mod sketches;
mod table;

use std::ops::Range;

use bytemuck::cast_slice;
use rule90_core::{Expansion, Match, Rows, bits};

pub use self::reals::RealMatch;
pub(crate) use self::reals::{Candidates, Partition, best_by_cosine};
pub(crate) use self::scores::Every;
use self::sketches::Sketches;
pub(crate) use self::table::{Table, TableScratch};
use super::{Items, Seeds, Source, Store, Stored, Wanted};
use crate::automaton::check_room_to_expand;
use crate::runtime::cost;
use crate::{Hypervector, Result};

/// The most seeded items that are kept expanded, and the most bytes of them. A scan of seeds has a fixed
/// cost of microseconds, in which hundreds of stored vectors are compared.
const MOST_EXPANDED: usize = 400;
const MOST_EXPANDED_BYTES: usize = 512 << 10;
/// Items that are expanded in the time that a scan of seeds spends on one query.
const ITEMS_A_QUERY: usize = 100;

/// What searches keep between calls.
#[derive(Default)]
pub struct Cache {
    sketches: Sketches,
    #[cfg(feature = "cuda")]
    resident: cuda::Resident,
}

impl Store for Hypervector {
    const GROWN_BITS: usize = 1;
    type Cache = Cache;

    fn item_bytes(dim: usize, _: usize) -> usize {
        8 * bits::padded_words(dim)
    }

    fn carry_over(cache: &Cache) -> Cache {
        Cache {
            sketches: cache.sketches.clone(),
            #[cfg(feature = "cuda")]
            resident: cuda::Resident::default(),
        }
    }

    fn cache_bytes(cache: &Cache) -> usize {
        cache.sketches.nbytes()
    }

    fn fetch(
        items: &Items<Self>,
        len: usize,
        index: impl Fn(usize) -> usize + Sync,
    ) -> Result<Self> {
        check_room_to_expand(len, items.dim())?;
        Self::from_runs(len, items.dim(), cost::WORD, |first, rows| {
            items.write_vectors((first..).map(&index), rows, bits::padded_words(items.dim()));
        })
    }

    fn scan(items: &Items<Self>, queries: &Self, wanted: Wanted) -> Result<Vec<Vec<Match>>> {
        items.search(queries.rows(), wanted)
    }

    fn score(items: &Items<Self>, queries: &[f32], scores: &mut [f32]) -> Result<()> {
        scores::score(items, queries, scores)
    }

    fn scoring_nanos(items: &Items<Self>) -> f64 {
        cost::scoring(items.dim(), items.len(), cost::weighted_pair(items.dim()))
    }

    #[cfg(feature = "cuda")]
    fn scan_on_card(items: &Items<Self>, queries: &Self, k: usize) -> Result<Vec<Vec<Match>>> {
        items.nearest_on_card(queries, k)
    }
}

impl Stored<Hypervector> {
    #[inline]
    pub fn rows(&self) -> Rows<'_> {
        Rows::new(cast_slice(self.units()), bits::padded_words(self.dim()))
    }
}

impl Items<Hypervector> {
    /// The vectors, if they are stored.
    #[inline]
    pub(crate) fn stored(&self) -> Option<Rows<'_>> {
        match &self.source {
            Source::Stored(vectors) => Some(vectors.rows()),
            Source::Seeded(_) => None,
        }
    }

    /// The same items as stored vectors, if they are grown and `queries` are scanned faster that way.
    fn expanded_for(&self, queries: usize) -> Result<Option<Self>> {
        let most = MOST_EXPANDED.min(MOST_EXPANDED_BYTES / Hypervector::item_bytes(self.dim(), 0));
        if self.are_stored() || self.len() > most {
            return Ok(None);
        }
        self.expanded(self.len().div_ceil(ITEMS_A_QUERY) <= queries)
    }

    pub(crate) fn expansion(&self) -> Option<Expansion> {
        self.seeds().map(Seeds::expansion)
    }

    /// A run of items as they are kept: vectors or seeds. Procedural seeds are made in `scratch`.
    pub(crate) fn rows<'a>(&'a self, range: Range<usize>, scratch: &'a mut Vec<u64>) -> Rows<'a> {
        match &self.source {
            Source::Stored(vectors) => vectors.rows().slice(range),
            Source::Seeded(seeds) => seeds.rows(range, scratch),
        }
    }

    /// Overwrites the whole blocks of `row` with an item's vector.
    pub(crate) fn write_vector(&self, index: usize, row: &mut [u64]) {
        let mut scratch = Vec::new();
        let kept = self.rows(index..index + 1, &mut scratch).row(0);
        match self.expansion() {
            Some(expansion) => expansion.expand(kept, row),
            None => row.copy_from_slice(kept),
        }
    }

    /// Overwrites `rows`, which lie `stride` words apart, with the vectors of as many `indices`.
    fn write_vectors(&self, indices: impl Iterator<Item = usize>, rows: &mut [u64], stride: usize) {
        match &self.source {
            Source::Seeded(seeds) => seeds.grow(indices, rows, stride),
            Source::Stored(vectors) => {
                let vectors = vectors.rows();
                for (row, index) in rows.chunks_exact_mut(stride).zip(indices) {
                    row[..vectors.stride()].copy_from_slice(vectors.row(index));
                }
            }
        }
    }
}
