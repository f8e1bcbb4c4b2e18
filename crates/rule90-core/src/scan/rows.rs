//! The scan along stored vectors.

use fearless_simd::prelude::*;

use super::{Hits, likely_past};
use crate::kernels::distance::{between, to_eight};
use crate::simd::dispatch;
use crate::{BLOCK_WORDS, Level, Rows, bits};

/// Words of items that all queries visit before moving on, so that they are read from memory once.
const CACHED_WORDS: usize = 1 << 15;

pub(super) fn scan(
    level: Level,
    items: Rows,
    queries: Rows,
    bits: usize,
    streamed: bool,
    hits: &mut dyn Hits,
) {
    let words = bits::padded_words(bits);
    let span = (CACHED_WORDS / words).max(1).next_multiple_of(8);
    for first in (0..items.len()).step_by(span) {
        let span = first..items.len().min(first + span);
        for (index, query) in queries.iter().enumerate() {
            // The first query pulls the span into the cache.
            let in_order =
                streamed && index == 0 && words == items.stride() && words > 2 * BLOCK_WORDS;
            let (span, query) = (span.clone(), &query[..words]);
            dispatch!(level, simd => scan_span(simd, items, span, (index, query), in_order, hits));
        }
    }
}

#[inline(always)]
fn scan_span<S: Simd>(
    simd: S,
    items: Rows,
    span: core::ops::Range<usize>,
    (index, query): (usize, &[u64]),
    in_order: bool,
    hits: &mut dyn Hits,
) {
    // Only the head of a row is read, unless the item is still in the running after it.
    let mut bound = hits.bound(index);
    let head = if in_order { usize::MAX } else { likely_past(bound) };
    let (head, tail) = query.split_at(bits::padded_words(head.clamp(1, 64 * query.len())));
    for first in span.clone().step_by(8) {
        let count = (span.end - first).min(8);
        let mut distances = [u32::MAX; 8];
        if count == 8 && !in_order {
            distances = to_eight(simd, items.slice(first..first + 8), head);
        } else {
            for at in 0..count {
                distances[at] = between(simd, items.row(first + at), head);
            }
        }
        if distances.iter().fold(false, |any, &distance| any | (distance <= bound)) {
            for (item, mut distance) in (first..first + count).zip(distances) {
                if distance <= bound {
                    distance += between(simd, &items.row(item)[head.len()..], tail);
                }
                if distance <= bound {
                    hits.offer(index, item, distance);
                    bound = hits.bound(index);
                }
            }
        }
    }
}
