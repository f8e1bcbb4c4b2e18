//! Bit-sliced counts, one for each item of a tile.

use fearless_simd::prelude::*;

use super::Hits;
use crate::kernels::adder::{fold16, ripple};
use crate::simd::{V, is_zero, lanes, splat};

/// Digits that a count of up to `bits` needs, and never fewer than the adder trees fill.
pub(super) fn digits_for(bits: usize) -> usize {
    (bits.ilog2() as usize + 1).max(8)
}

/// Adds planes of weight 16, as the adder trees leave them, to `digits`.
#[inline(always)]
pub(super) fn add_sixteens<S: Simd>(simd: S, digits: &mut [V<S>], sixteens: &[V<S>]) {
    let (groups, rest) = sixteens.as_chunks::<16>();
    let mut middle = [digits[4], digits[5], digits[6], digits[7]];
    for group in groups {
        let carry = fold16::<S, false>(simd, &mut middle, inlined!(|at| group[at]));
        ripple::<S, false>(&mut digits[8..], carry);
    }
    digits[4..8].copy_from_slice(&middle);
    for &plane in rest {
        ripple::<S, false>(&mut digits[4..], plane);
    }
}

/// Marks the counts that are at most `bound`.
#[inline(always)]
pub(super) fn at_most<S: Simd>(simd: S, digits: &[V<S>], bound: u32) -> V<S> {
    let bound = u64::from(bound).min((1 << digits.len()) - 1);
    let mut above = splat(simd, 0);
    for (place, &digit) in digits.iter().enumerate() {
        let set = splat(simd, (bound >> place & 1).wrapping_neg());
        above = (above & digit) | ((above | digit) & !set);
    }
    !above
}

/// Of the `marked` counts, the `wanted` least and all that tie with them. From the top digit down,
/// those with a zero are taken whole, unless they are already too many.
#[inline(always)]
fn least<S: Simd>(simd: S, digits: &[V<S>], mut marked: V<S>, mut wanted: u64) -> V<S> {
    let mut taken = splat(simd, 0);
    for &digit in digits.iter().rev() {
        let lower = marked & !digit;
        let count = lower.count_ones().reduce_sum();
        let fits = u64::from(count < wanted).wrapping_neg();
        taken |= lower & fits;
        marked &= digit ^ !fits;
        wanted -= count & fits;
    }
    taken | marked
}

/// Offers the items of a tile whose `distances` are within the query's bound.
#[inline(always)]
pub(super) fn offer<S: Simd>(
    simd: S,
    distances: &[V<S>],
    present: V<S>,
    (query, first): (usize, usize),
    hits: &mut dyn Hits,
) {
    let mut waiting = present & at_most(simd, distances, hits.bound(query));
    if is_zero::<S>(waiting) {
        return;
    }
    let wanted = hits.most() as u64;
    if waiting.count_ones().reduce_sum() > wanted.saturating_add(3) {
        waiting = least(simd, distances, waiting, wanted);
    }
    // The same bit of every lane is read at once.
    let mut marked = waiting.as_slice().iter().fold(0, |any, lane| any | lane);
    while marked != 0 {
        let (bit, mut counts) = (marked.trailing_zeros(), splat(simd, 0));
        marked &= marked - 1;
        for &digit in distances.iter().rev() {
            counts = counts + counts + (digit >> bit & 1);
        }
        for lane in (0..lanes::<S>()).filter(|&lane| waiting[lane] >> bit & 1 == 1) {
            hits.offer(query, first + bit as usize * lanes::<S>() + lane, counts[lane] as u32);
        }
    }
}
