//! Transposition, which turns vectors into planes.

use fearless_simd::prelude::*;

use crate::simd::{V, blend, splat};

/// Transposes the 64 x 64 bit matrix in each lane: bit `c` of `rows[r]` swaps with bit `r` of
/// `rows[c]`. Six stages swap ever smaller corners, three at a time within eight registers.
#[inline(always)]
pub(crate) fn transpose_bits<S: Simd>(simd: S, rows: &mut [V<S>; 64]) {
    for first in 0..8 {
        three_stages::<S, 8>(simd, rows, first);
    }
    for first in 0..8 {
        three_stages::<S, 1>(simd, rows, 8 * first);
    }
}

#[inline(always)]
fn three_stages<S: Simd, const STEP: usize>(simd: S, rows: &mut [V<S>; 64], first: usize) {
    let mut group = [rows[first]; 8];
    for at in 1..8 {
        group[at] = rows[first + at * STEP];
    }
    for apart in [4, 2, 1] {
        let shift = (apart * STEP) as u32;
        let low_halves = splat(simd, u64::MAX / ((1 << shift) + 1));
        for at in 0..8 {
            if at & apart == 0 {
                let (a, b) = (group[at], group[at + apart]);
                group[at] = blend(simd, b << shift, a, low_halves);
                group[at + apart] = blend(simd, b, a >> shift, low_halves);
            }
        }
    }
    for at in 0..8 {
        rows[first + at * STEP] = group[at];
    }
}

/// Sorts the words of `count` registers by their position modulo `count`, a power of two. With as
/// many registers as lanes, that transposes a square of words.
#[inline(always)]
#[cfg(feature = "alloc")]
pub(crate) fn deal_words<S: Simd>(registers: &mut [V<S>; 8], count: usize) {
    for _ in 0..count.ilog2() {
        let before = *registers;
        for at in 0..count / 2 {
            (registers[at], registers[at + count / 2]) =
                before[2 * at].deinterleave(before[2 * at + 1]);
        }
    }
}
