//! The scan along stored vectors.

use fearless_simd::prelude::*;

use super::{Hits, Lookahead, likely_past};
use crate::kernels::distance::{between, to_eight};
use crate::simd::dispatch;
use crate::{BLOCK_WORDS, Level, Rows, bits};

/// Words of items that all queries visit before moving on, so that they are read from memory once.
const CACHED_WORDS: usize = 1 << 14;

pub(super) fn scan(
    level: Level,
    items: Rows,
    queries: Rows,
    bits: usize,
    streamed: bool,
    hits: &mut dyn Hits,
) {
    let words = bits::padded_words(bits);
    let size = (CACHED_WORDS / words).max(1).next_multiple_of(8);
    let (whole_rows, few) = (words == items.stride(), items.len() <= size);
    // Many queries fetch the next span as they take turns on this one, or the next queries if there
    // is only one span. From main memory, a few do better if the first pulls the span in as one
    // stream.
    let ahead = match queries.len() / 2 {
        1.. if few => (2 * queries.stride()).div_ceil(items.len().max(1)),
        pairs @ 1.. if whole_rows && (pairs >= 6 || !streamed) => words.div_ceil(pairs),
        _ => 0,
    };
    let pulls = streamed && whole_rows && ahead == 0 && words > 2 * BLOCK_WORDS;
    let query = |index: usize| (index, &queries.row(index)[..words]);
    for first in (0..items.len()).step_by(size) {
        let items = items.slice(first..items.len().min(first + size));
        let mut span =
            Span { items, first, pulling: false, lookahead: Lookahead::after(items), ahead };
        let mut next = 0;
        while next < queries.len() {
            span.pulling = pulls && next == 0;
            if span.pulling || next + 1 == queries.len() {
                dispatch!(level, simd => span.scan(simd, [query(next)], hits));
                next += 1;
                continue;
            } else if few {
                span.lookahead = Lookahead::after(queries.slice(next..next + 2));
            }
            dispatch!(level, simd => span.scan(simd, [query(next), query(next + 1)], hits));
            next += 2;
        }
    }
}

/// A run of items that starts at index `first`.
struct Span<'a> {
    items: Rows<'a>,
    first: usize,
    /// Whether the items come from main memory.
    pulling: bool,
    lookahead: Lookahead<'a>,
    /// Cache lines to ask for with every eight items.
    ahead: usize,
}

impl Span<'_> {
    #[inline(always)]
    fn scan<S: Simd, const QUERIES: usize>(
        &mut self,
        simd: S,
        queries: [(usize, &[u64]); QUERIES],
        hits: &mut dyn Hits,
    ) {
        // Only the head of a row is read, unless the item is still in the running after it.
        let (items, mut bounds) = (self.items, queries.map(|(index, _)| hits.bound(index)));
        let (widest, words) = (bounds.into_iter().fold(0, u32::max), queries[0].1.len());
        let head = bits::padded_words(likely_past(widest).clamp(1, 64 * words));
        // From main memory, skipping pays only if it skips most of each row.
        let in_order = self.pulling && 4 * head > words;
        let head = if in_order { words } else { head };
        let heads = queries.map(|(_, query)| &query[..head]);
        let (stride, grouped) = (items.stride(), if in_order { 0 } else { items.len() / 8 * 8 });
        // Takes the distances of one query to the heads of the items from `first` on.
        let mut settle = inlined!(|query: usize, first: usize, distances: &[u32]| {
            let ((index, query), bound) = (queries[query], &mut bounds[query]);
            if distances.iter().fold(false, |any, distance| any | (distance <= bound)) {
                for (item, mut distance) in (first..).zip(distances.iter().copied()) {
                    if distance <= *bound && head < query.len() {
                        distance += between(simd, &items.row(item)[head..], &query[head..]);
                    }
                    if distance <= *bound {
                        hits.offer(index, self.first + item, distance);
                        *bound = hits.bound(index);
                    }
                }
            }
        });
        for (group, words) in items.words()[..grouped * stride].chunks_exact(8 * stride).enumerate()
        {
            if QUERIES > 1 {
                self.lookahead.advance(simd, self.ahead);
            }
            let distances = to_eight(simd, words, heads);
            for query in 0..QUERIES {
                settle(query, 8 * group, &distances[query]);
            }
        }
        for item in grouped..items.len() {
            for query in 0..QUERIES {
                settle(query, item, &[between(simd, items.row(item), heads[query])]);
            }
        }
    }
}
