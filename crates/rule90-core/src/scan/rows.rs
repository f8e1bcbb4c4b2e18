//! The scan along stored vectors.

use fearless_simd::prelude::*;

use super::{Hits, likely_past};
use crate::kernels::distance::{between, to_eight};
use crate::simd::{dispatch, prefetch};
use crate::{BLOCK_WORDS, Level, Rows, bits};

/// Words of items that all queries visit before moving on, so that they are read from memory once.
const CACHED_WORDS: usize = 1 << 15;
/// Cache lines asked for ahead of their use.
const LINES_AHEAD: usize = 96;

pub(super) fn scan(level: Level, items: Rows, queries: Rows, bits: usize, hits: &mut dyn Hits) {
    let words = bits::padded_words(bits);
    let span = (CACHED_WORDS / words).max(1).next_multiple_of(8);
    for first in (0..items.len()).step_by(span) {
        let span = first..items.len().min(first + span);
        for (index, query) in queries.iter().enumerate() {
            dispatch!(level, simd => scan_span(simd, items, span.clone(), index, &query[..words], hits));
        }
    }
}

#[inline(always)]
fn scan_span<S: Simd>(
    simd: S,
    items: Rows,
    span: core::ops::Range<usize>,
    index: usize,
    query: &[u64],
    hits: &mut dyn Hits,
) {
    // Only the head of a row is read, unless the item is still in the running after it.
    let mut bound = hits.bound(index);
    let (head, tail) =
        query.split_at(bits::padded_words(likely_past(bound).clamp(1, 64 * query.len())));
    let ahead = (LINES_AHEAD * BLOCK_WORDS / head.len()).max(8);
    for first in span.clone().step_by(8) {
        let count = (span.end - first).min(8);
        let mut distances = [u32::MAX; 8];
        if index == 0 {
            for item in first + ahead..first + ahead + 8 {
                for word in (0..head.len()).step_by(BLOCK_WORDS) {
                    prefetch(simd, items.words(), item * items.stride() + word);
                }
            }
        }
        if count == 8 {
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
