//! The terms that a bundle may hold: any item of a codebook, in any of some slots.

use std::iter::once;
use std::ops::Range;

use crate::Result;
use crate::model::Distance;
use crate::runtime::{memory, parallel};
use crate::store::{Items, Wanted};
use crate::verdict::{Judge, Surveyed};

/// The most slots, and the most numbers, that are scored in one pass over the items.
const GROUP: usize = 64;
const GROUP_NUMBERS: usize = 1 << 21;
/// The most terms that a scan hands on, and the fewest that it looks at in each slot.
const NOTABLE: usize = 2048;
const NOTABLE_A_SLOT: usize = 4;
/// Items that take more than a bit a component are slow to regrow, and are kept whole up to here.
const EXPANDED_BYTES: usize = 256 << 20;

/// One possible term: a slot, and the item in it.
pub type Pair = (usize, usize);

/// How terms fill the slots.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prior {
    /// Each slot has just one item.
    OneEach,
    /// Each has one, or none.
    OneAtMost,
    /// Each term is there or not.
    Any,
    /// A term may also come several times.
    Repeated,
}

/// The standard deviations that the luckiest of `count` absent terms is likely to stay below.
pub fn luck(count: usize) -> f64 {
    (2.0 * (count.max(100) as f64).ln()).sqrt() + 0.5
}

/// A term is an item that is rotated by its slot's shift, and then bound to its slot's key.
pub struct Slots<'a, M: Judge> {
    pub book: &'a Surveyed<M>,
    pub prior: Prior,
    items: Items<M>,
    /// One for each slot, or one for all.
    keys: M,
    /// For each slot, its shift and the first item that it can hold.
    places: Vec<(usize, usize)>,
}

impl<'a, M: Judge> Slots<'a, M> {
    pub fn new(
        book: &'a Surveyed<M>,
        keys: M,
        places: Vec<(usize, usize)>,
        prior: Prior,
    ) -> Result<Self> {
        let bytes = book.len().saturating_mul(size_of::<f32>() * keys.width());
        let expands = M::GROWN_BITS > 1 && !book.are_stored() && bytes <= EXPANDED_BYTES;
        let items = if expands { Items::of_vectors(book.all()?) } else { Items::clone(book) };
        Ok(Self { book, prior, items, keys, places })
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// The items that `slot` can hold.
    pub fn items_in(&self, slot: usize) -> Range<usize> {
        self.places[slot].1..self.book.len()
    }

    /// How many terms are possible.
    pub fn space(&self) -> usize {
        (0..self.len()).map(|slot| self.items_in(slot).len()).sum()
    }

    /// About how long it takes to score them all.
    pub fn nanos(&self) -> f64 {
        self.len() as f64 * M::scoring_nanos(self.book)
    }

    fn key(&self, slot: usize) -> usize {
        slot % self.keys.len()
    }

    /// The vectors of some terms.
    pub fn vectors(&self, terms: &[Pair]) -> Result<M> {
        let items = self.items.select(&Vec::from_iter(terms.iter().map(|term| term.1)))?;
        let keys = self.keys.select(&Vec::from_iter(terms.iter().map(|term| self.key(term.0))))?;
        items.bind_rotated(terms.len(), |at| once((at, self.places[terms[at].0].0)))?.bind(&keys)
    }

    /// The sum of `terms` by their weights. They are in the order of their slots.
    pub fn superpose(&self, terms: &[(Pair, f32)]) -> Result<Vec<f32>> {
        let width = self.keys.width();
        let (mut sum, mut part) = (memory::zeros::<f32>(1, width)?, memory::zeros(1, width)?);
        for terms in terms.chunk_by(|a, b| a.0.0 == b.0.0) {
            part.fill(0.0);
            for terms in terms.chunks((GROUP_NUMBERS / width).clamp(1, GROUP)) {
                let items = Vec::from_iter(terms.iter().map(|&((_, item), _)| item));
                let items = self.items.select(&items)?;
                terms.iter().zip(0..).for_each(|(term, at)| items.add_to(at, term.1, &mut part));
            }
            let slot = terms[0].0.0;
            self.keys.bind_numbers(self.key(slot), self.places[slot].0, &mut part)?;
            sum.iter_mut().zip(&part).for_each(|(sum, part)| *sum += part);
            crate::checkpoint()?;
        }
        Ok(sum)
    }

    /// What `work` makes of each group of slots.
    fn by_groups<T: Send>(
        &self,
        work: impl Fn(Range<usize>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let size = (GROUP_NUMBERS / self.keys.width().max(self.book.len())).clamp(1, GROUP);
        let (groups, len) = (self.len().div_ceil(size), self.len());
        let group = |(): &mut (), at: usize| work(at * size..len.min((at + 1) * size));
        parallel::map(groups, self.nanos() / groups as f64, || Ok(()), group)
    }

    /// For each slot, what `keep` makes of it and of the dot products of its terms with `numbers`.
    pub fn score<T: Send>(
        &self,
        numbers: &[f32],
        keep: impl Fn(usize, &[f32]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let groups = self.by_groups(|slots| {
            let mut queries = memory::with_capacity(slots.len() * numbers.len())?;
            for slot in slots.clone() {
                let start = queries.len();
                queries.extend_from_slice(numbers);
                self.keys.unbind_numbers(
                    self.key(slot),
                    self.places[slot].0,
                    &mut queries[start..],
                )?;
            }
            let mut scores = memory::zeros(slots.len(), self.book.len())?;
            M::score(&self.items, &queries, &mut scores)?;
            let rows = slots.zip(scores.chunks_exact(self.book.len()));
            Ok(Vec::from_iter(rows.map(|(slot, row)| keep(slot, &row[self.items_in(slot)]))))
        })?;
        Ok(groups.into_iter().flatten().collect())
    }

    /// The terms that are closer to `vector` than luck explains, with their standard deviations. The
    /// closest comes first.
    pub fn notable(&self, vector: &M) -> Result<Vec<(Pair, f64)>> {
        let (luck, turn) = (luck(self.space()), M::rotations(vector.dim()));
        let count = (NOTABLE / self.len().max(1)).max(NOTABLE_A_SLOT);
        let groups = self.by_groups(|slots| {
            let keys =
                self.keys.select(&Vec::from_iter(slots.clone().map(|slot| self.key(slot))))?;
            let back = |at: usize| once((at, (turn - self.places[slots.start + at].0) % turn));
            let queries = vector.unbind(&keys)?.bind_rotated(slots.len(), back)?;
            let lists =
                M::scan(&self.items, &queries, Wanted::nearest(count.min(self.book.len())))?;
            let terms = slots.zip(lists).flat_map(|(slot, list)| {
                let list = M::Distance::from_ranks(list).into_iter().map(M::Distance::of);
                list.map(move |(item, distance)| ((slot, item), vector.sigmas(distance)))
            });
            let counts = |&((slot, item), sigmas): &(Pair, f64)| {
                sigmas >= luck && self.items_in(slot).contains(&item)
            };
            Ok(Vec::from_iter(terms.filter(counts)))
        })?;
        let mut all = groups.concat();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        all.truncate(NOTABLE);
        Ok(all)
    }
}
