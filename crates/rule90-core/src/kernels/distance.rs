//! Hamming distances between rows.

use fearless_simd::prelude::*;

use crate::simd::{V, dispatch, lanes, load, splat};
use crate::{BLOCK_WORDS, Level, Rows};

/// Tables of more words than this come from main memory. Its prefetcher is twice as fast on one
/// unbroken stream as on eight rows at a time, or on rows with their ends skipped.
pub(crate) const STREAMED_WORDS: usize = 2 << 20;

/// The Hamming distance between two vectors of the same number of whole blocks.
pub fn distance(level: Level, a: &[u64], b: &[u64]) -> u32 {
    assert!(a.len() == b.len() && a.len().is_multiple_of(BLOCK_WORDS));
    dispatch!(level, simd => between(simd, a, b))
}

/// The distance from `query`, in whole blocks, to as many words at the start of each row.
pub fn distances(level: Level, rows: Rows, query: &[u64], out: &mut [u32]) {
    assert!(query.len().is_multiple_of(BLOCK_WORDS) && query.len() <= rows.stride());
    assert_eq!(rows.len(), out.len());
    dispatch!(level, simd => to_each(simd, rows, query, out))
}

#[inline(always)]
pub(crate) fn between<S: Simd>(simd: S, a: &[u64], b: &[u64]) -> u32 {
    let mut sum = splat(simd, 0);
    for (a, b) in a.chunks_exact(lanes::<S>()).zip(b.chunks_exact(lanes::<S>())) {
        sum += (load(simd, a, 0) ^ load(simd, b, 0)).count_ones();
    }
    sum.reduce_sum() as u32
}

#[inline(always)]
fn to_each<S: Simd>(simd: S, rows: Rows, query: &[u64], out: &mut [u32]) {
    let streamed = rows.words().len() > STREAMED_WORDS && rows.stride() > 2 * BLOCK_WORDS;
    let (grouped, rest) = out.split_at_mut(if streamed { 0 } else { out.len() / 8 * 8 });
    let mut first = 0;
    for group in grouped.as_chunks_mut::<8>().0 {
        [*group] = to_eight(simd, rows.slice(first..first + 8).words(), [query]);
        first += 8;
    }
    for (index, out) in rest.iter_mut().enumerate() {
        *out = between(simd, rows.row(first + index), query);
    }
}

/// The eight rows of `words` share each load of a query, and the queries each load of a row.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn to_eight<S: Simd, const QUERIES: usize>(
    simd: S,
    words: &[u64],
    queries: [&[u64]; QUERIES],
) -> [[u32; 8]; QUERIES] {
    let (stride, len) = (words.len() / 8, queries[0].len());
    assert!(len <= stride);
    assert!(queries.iter().all(|query| query.len() == len));
    // SAFETY: a register ends within the queries' length, so within a query or one of eight rows.
    let register = inlined!(|words: &[u64], at: usize| unsafe {
        load(simd, words.get_unchecked(at..at + lanes::<S>()), 0)
    });
    let mut sums = [[splat(simd, 0); 8]; QUERIES];
    for step in 0..len / lanes::<S>() {
        for row in 0..8 {
            let item = register(words, row * stride + step * lanes::<S>());
            for query in 0..QUERIES {
                sums[query][row] +=
                    (item ^ register(queries[query], step * lanes::<S>())).count_ones();
            }
        }
    }
    let mut distances = [[0; 8]; QUERIES];
    for query in 0..QUERIES {
        distances[query] = totals::<S>(sums[query]);
    }
    distances
}

/// Adds up the lanes of eight registers, in one tree.
#[inline(always)]
fn totals<S: Simd>(sums: [V<S>; 8]) -> [u32; 8] {
    // Distances fit 32 bits, so a lane can carry two of them through the tree.
    let mut pairs: [V<S>; 4] = [sums[0]; 4];
    for pair in 0..4 {
        pairs[pair] = sums[2 * pair] | sums[2 * pair + 1] << 32;
    }
    let mut live = 4_usize;
    for _ in 0..lanes::<S>().ilog2() {
        for pair in 0..live.div_ceil(2) {
            let (even, odd) = pairs[2 * pair].deinterleave(pairs[(2 * pair + 1).min(live - 1)]);
            pairs[pair] = even + odd;
        }
        live = live.div_ceil(2);
    }
    let mut out = [0; 8];
    for pair in 0..4 {
        let both = pairs[pair / lanes::<S>()][pair % lanes::<S>()];
        (out[2 * pair], out[2 * pair + 1]) = (both as u32, (both >> 32) as u32);
    }
    out
}
