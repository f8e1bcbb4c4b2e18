//! The table in which the two halves of a join meet.
//!
//! Nearly every probe misses, and this turns those away three times as fast as a general table.

use std::ops::Range;

use super::lists::List;
use crate::Result;
use crate::runtime::memory;

/// Entries at which a table is used and emptied, however unevenly the keys fill the buckets.
const MAX_TABLE: usize = 1 << 22;

/// A chained hash table, behind a filter of 32 bits a chain that turns most probes away.
#[derive(Default)]
pub(super) struct Table {
    filter: Vec<u32>,
    /// The last entry of each chain, plus one.
    heads: Vec<u32>,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    /// Enough of the hash to make a false match rare. Every match is checked.
    tag: u32,
    previous: u32,
    sources: [u32; 2],
}

fn tag(hash: u64) -> u32 {
    (hash >> 24) as u32
}

impl Table {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() >= MAX_TABLE
    }

    pub fn clear(&mut self, expected: usize) {
        for slots in [&mut self.filter, &mut self.heads] {
            slots.clear();
            slots.resize(expected.min(MAX_TABLE).next_power_of_two(), 0);
        }
        self.entries.clear();
    }

    #[inline]
    fn slot(hash: u64, slots: usize) -> (usize, u32) {
        ((hash >> 5) as usize & (slots - 1), 1 << (hash % 32))
    }

    /// Enters the XOR of `outer`, the hash of entry `source` of one list, with a `run` of another.
    #[inline]
    pub fn insert(
        &mut self,
        outer: u64,
        source: u32,
        list: &List,
        run: Range<usize>,
    ) -> Result<()> {
        memory::reserve(&mut self.entries, run.len())?;
        let (filter, mut count) = (&mut self.filter[..], self.entries.len() as u32);
        let heads = &mut self.heads[..filter.len()];
        self.entries.extend(list.hashes[run.clone()].iter().zip(run).map(|(inner, at)| {
            let (slot, bit) = Self::slot(outer ^ inner, filter.len());
            filter[slot] |= bit;
            count += 1;
            let previous = std::mem::replace(&mut heads[slot], count);
            Entry { tag: tag(outer ^ inner), previous, sources: [source, at as u32] }
        }));
        Ok(())
    }

    /// The first of `inner` whose XOR with `outer` passes the filter.
    #[inline]
    pub fn first_possible(&self, outer: u64, inner: &[u64]) -> Option<usize> {
        inner.iter().position(|inner| {
            let (slot, bit) = Self::slot(outer ^ inner, self.filter.len());
            self.filter[slot] & bit != 0
        })
    }

    pub fn matches(&self, hash: u64) -> impl Iterator<Item = [u32; 2]> {
        let entry = |link: u32| link.checked_sub(1).map(|at| self.entries[at as usize]);
        let head = entry(self.heads[Self::slot(hash, self.heads.len()).0]);
        let chain = std::iter::successors(head, move |last| entry(last.previous));
        chain.filter(move |entry| entry.tag == tag(hash)).map(|entry| entry.sources)
    }
}
