//! The scan for many queries, which share the planes of each tile.
//!
//! The distance between `a` and `q` is `|a| + |q| - 2 |a & q|`. In planes, `a & q` is a choice, not
//! an instruction: a query counts just the planes where it has a 1. That is one instruction for
//! 512 pairs of bits, where XOR, population count and addition take three.

use alloc::{vec, vec::Vec};

use fearless_simd::prelude::*;

use super::tile::{self, Source};
use super::{Hits, Lookahead, likely_past, tally};
use crate::kernels::adder::{fold, fold16, ripple};
use crate::simd::{V, dispatch, is_zero, lanes, splat};
use crate::{BLOCK_BITS, Expansion, Level, Rows, bits};

/// Planes that are counted at a time. They must stay in the first-level cache.
const CHUNK: usize = 256;
/// Entries that one adder tree takes.
const GROUP: usize = 16;

/// For each chunk and query, the planes to count.
pub(super) struct Lists {
    bits: usize,
    /// The queries, and before them one of all ones, whose count is `|a|`.
    counters: usize,
    /// Planes, each as 8 times its place in the chunk: the unit that addressing scales for free.
    /// Lists are filled to whole groups with the place after the chunk, which holds zeros.
    entries: Vec<u16>,
    /// For each chunk and counter: where its list ends, and `|q|` up to the end of the chunk.
    ends: Vec<(usize, u32)>,
}

impl Lists {
    pub(super) fn new(level: Level, queries: Rows, bits: usize) -> Self {
        dispatch!(level, simd => Self::build(simd, queries, bits))
    }

    /// The most that the lists of so many queries take.
    pub(super) fn bytes(queries: usize, bits: usize) -> usize {
        let list = size_of::<[u16; CHUNK + GROUP]>() + size_of::<(usize, u32)>();
        (queries + 1) * bits.div_ceil(CHUNK) * list
    }

    #[inline(always)]
    fn build<S: Simd>(simd: S, queries: Rows, bits: usize) -> Self {
        let (counters, lanes) = (queries.len() + 1, S::u16s::LEN);
        let mut most = bits + GROUP * counters * bits.div_ceil(CHUNK) + lanes;
        for query in queries.iter() {
            most += bits::count(&query[..bits.div_ceil(64)]) as usize;
        }
        let (mut entries, mut end) = (vec![0; most], 0);
        let mut ends = Vec::with_capacity(counters * bits.div_ceil(CHUNK));
        let mut ones = vec![0; counters];
        let places = S::u16s::from_fn(simd, |lane| 8 * lane as u16);
        for chunk in (0..bits).step_by(CHUNK) {
            for (counter, ones) in ones.iter_mut().enumerate() {
                let start = end;
                for bit in (chunk..bits.min(chunk + CHUNK)).step_by(lanes) {
                    let word = if counter == 0 { !0 } else { queries.row(counter - 1)[bit / 64] };
                    let set = word >> (bit % 64) & bits::low_mask(lanes.min(bits - bit));
                    let listed = (places + 8 * (bit - chunk) as u16)
                        .compress(S::mask16s::from_bitmask(simd, set));
                    listed.store_slice(&mut entries[end..][..lanes]);
                    end += set.count_ones() as usize;
                }
                *ones += (end - start) as u32;
                entries[end..end.next_multiple_of(GROUP)].fill(8 * CHUNK as u16);
                end = end.next_multiple_of(GROUP);
                ends.push((end, *ones));
            }
        }
        Self { bits, counters, entries, ends }
    }

    #[inline(always)]
    fn get(&self, chunk: usize, counter: usize) -> (&[[u16; GROUP]], u32) {
        let at = chunk * self.counters + counter;
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before].0);
        (self.entries[start..self.ends[at].0].as_chunks().0, self.ends[at].1)
    }
}

pub(super) fn scan(
    level: Level,
    items: Rows,
    expansion: Option<Expansion>,
    lists: &Lists,
    hits: &mut dyn Hits,
) {
    dispatch!(level, simd => scan_tiles(simd, items, expansion, lists, hits))
}

#[inline(always)]
fn scan_tiles<S: Simd>(
    simd: S,
    items: Rows,
    expansion: Option<Expansion>,
    lists: &Lists,
    hits: &mut dyn Hits,
) {
    let (zeros, digits) = (splat(simd, 0), tally::digits_for(lists.bits));
    let mut source = Source::new(simd, expansion);
    let mut planes = vec![zeros; CHUNK + 1];
    let mut counts = vec![zeros; lists.counters * digits];
    let mut distances = vec![zeros; digits];
    let mut running = Vec::new();

    for (first, tile) in tile::tiles::<S>(items) {
        let present = tile::present(simd, tile.len());
        let mut reaches = expansion.map(Expansion::reaches).into_iter().flatten();
        counts.fill(zeros);
        let mut lookahead = Lookahead::after(tile);
        running.clear();
        running
            .extend((0..lists.counters - 1).map(|query| (query, likely_past(hits.bound(query)))));

        for chunk in 0..lists.bits.div_ceil(CHUNK) {
            let done = lists.bits.min((chunk + 1) * CHUNK);
            source.fill(
                simd,
                tile,
                chunk * CHUNK,
                &mut reaches,
                &mut planes[..done - chunk * CHUNK],
            );
            let (item_ones, counts) = counts.split_at_mut(digits);
            count(simd, &planes, lists.get(chunk, 0).0, item_ones);

            // The next block of these vectors is wanted soonest, and then the first of the next tile.
            if expansion.is_none() && (chunk * CHUNK).is_multiple_of(BLOCK_BITS) {
                let next = chunk * CHUNK + BLOCK_BITS;
                lookahead = Lookahead::column(
                    tile,
                    if next < lists.bits { next / 64 } else { tile.words().len() },
                );
            }
            let (mut kept, lines_ahead) = (0, tile.len().div_ceil(2 * running.len()).min(16));
            for at in 0..running.len() {
                let (query, first_look) = running[at];
                let (list, query_ones) = lists.get(chunk, query + 1);
                let shared = &mut counts[query * digits..][..digits];
                count(simd, &planes, list, shared);
                lookahead.advance(simd, lines_ahead);
                if done >= first_look.min(lists.bits) {
                    combine(simd, item_ones, query_ones, shared, &mut distances);
                    if done == lists.bits {
                        tally::offer(simd, &distances, present, (query, first), hits);
                    } else if is_zero::<S>(
                        tally::at_most(simd, &distances, hits.bound(query)) & present,
                    ) {
                        continue;
                    }
                }
                running[kept] = running[at];
                kept += 1;
            }
            running.truncate(kept);
            if kept == 0 {
                break;
            }
        }
    }
}

/// Adds the listed planes to `digits`.
#[inline(always)]
#[allow(unsafe_code)]
fn count<S: Simd>(simd: S, planes: &[V<S>], list: &[[u16; GROUP]], digits: &mut [V<S>]) {
    assert!(planes.len() > CHUNK && digits.len() >= 8);
    // SAFETY: an entry is 8 times a place from 0 to `CHUNK`, and a plane has `8 * lanes` bytes.
    let plane = inlined!(|entry: &u16| unsafe {
        // Volatile, or the compiler loads entries as a vector and spends more on taking it apart.
        let entry = core::ptr::read_volatile(entry);
        *planes.as_ptr().byte_add(usize::from(entry) * lanes::<S>())
    });
    // The low digits stay in registers. A chunk is too small to carry out of them twice.
    let mut low = [splat(simd, 0); 9];
    low[..8].copy_from_slice(&digits[..8]);
    let (pairs, rest) = list.as_chunks::<2>();
    for [first, second] in pairs {
        let first = fold16::<S, false>(simd, &mut low, inlined!(|at| plane(&first[at])));
        let second = fold16::<S, false>(simd, &mut low, inlined!(|at| plane(&second[at])));
        let carry = fold::<S, false>(simd, &mut low[4], first, second);
        ripple::<S, false>(&mut low[5..], carry);
    }
    for group in rest {
        let carry = fold16::<S, false>(simd, &mut low, inlined!(|at| plane(&group[at])));
        ripple::<S, false>(&mut low[4..], carry);
    }
    digits[..8].copy_from_slice(&low[..8]);
    ripple::<S, false>(&mut digits[8..], low[8]);
}

/// `distances = item_ones + query_ones - 2 * shared`.
#[inline(always)]
fn combine<S: Simd>(
    simd: S,
    item_ones: &[V<S>],
    query_ones: u32,
    shared: &[V<S>],
    distances: &mut [V<S>],
) {
    let [mut carry, mut borrow, mut doubled] = [splat(simd, 0); 3];
    for (place, distance) in distances.iter_mut().enumerate() {
        let mut digit = item_ones[place];
        let query = splat(simd, u64::from(query_ones >> place & 1).wrapping_neg());
        carry = fold::<S, false>(simd, &mut digit, query, carry);
        borrow = fold::<S, true>(simd, &mut digit, doubled, borrow);
        (*distance, doubled) = (digit, shared[place]);
    }
}
