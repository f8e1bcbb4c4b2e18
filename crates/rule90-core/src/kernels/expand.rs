//! Expansion of several seeds at once, one in each lane. Every lane shifts by the same amounts, so
//! the rows of all of them are joined into vectors with the instructions that one would take.

use alloc::vec;
use core::ops::RangeInclusive;

use fearless_simd::prelude::*;

use super::transpose::deal_words;
use crate::simd::{V, dispatch, lanes, splat, store};
use crate::{BLOCK_WORDS, Expansion, Level, Rows, Steps, bits};

/// Overwrites rows of `vectors`, `stride` words apart, with the expansions of `seeds`.
pub fn expand(level: Level, expansion: Expansion, seeds: Rows, vectors: &mut [u64], stride: usize) {
    assert!(bits::padded_words(expansion.dim) <= stride && seeds.len() * stride == vectors.len());
    let alone = seeds.len() == 1 && expansion.seed_words() <= 2;
    if alone || expansion.steps == Steps::PowersOfTwo {
        for (seed, vector) in seeds.iter().zip(vectors.chunks_exact_mut(stride)) {
            expansion.expand(seed, vector);
        }
    } else {
        dispatch!(level, simd => in_lanes(simd, (expansion, None), seeds, vectors, stride))
    }
}

/// 64 bits of a row of the automaton.
#[derive(Clone, Copy, Debug)]
pub struct Pick {
    /// How far that row is from the one of the pick before, or from the seed: fewer than 16 steps.
    pub steps: u32,
    /// The first of the cells. They end within the row.
    pub cell: u32,
}

impl Pick {
    /// The lengths of the seeds that bits can be picked from.
    pub const SEED_BITS: RangeInclusive<usize> = 80..=128;
}

/// Overwrites `vectors` with one word for each of the `picks`, which fill whole blocks, from each seed
/// of so many `cells`. The rows between the picks are jumped over.
pub fn pick(level: Level, (seeds, cells): (Rows, usize), picks: &[Pick], vectors: &mut [u64]) {
    assert!(Pick::SEED_BITS.contains(&cells) && seeds.len() * picks.len() == vectors.len());
    assert!(picks.len().is_multiple_of(BLOCK_WORDS));
    let expansion =
        Expansion { seed_bits: cells, dim: 64 * picks.len(), steps: Steps::Consecutive };
    dispatch!(level, simd => in_lanes(simd, (expansion, Some(picks)), seeds, vectors, picks.len()))
}

#[inline(always)]
fn in_lanes<S: Simd>(
    simd: S,
    (expansion, picks): (Expansion, Option<&[Pick]>),
    seeds: Rows,
    vectors: &mut [u64],
    stride: usize,
) {
    let (lanes, words) = (lanes::<S>(), bits::padded_words(expansion.dim));
    let mut memory = vec![splat(simd, 0); words + 2 * expansion.seed_words() + 1];
    let (ring, grown) = memory.split_at_mut(expansion.seed_words());
    for (group, vectors) in vectors.chunks_mut(lanes * stride).enumerate() {
        for (word, cells) in ring.iter_mut().enumerate() {
            let seed = |lane: usize| seeds.row((group * lanes + lane).min(seeds.len() - 1));
            *cells = V::<S>::from_fn(simd, |lane| seed(lane)[word]);
        }
        // A ring of a known size stays in registers.
        match (&*ring, picks) {
            (&[low, high], Some(picks)) => {
                grow_picks(simd, expansion.seed_bits, [low, high], picks, grown)
            }
            (&[low, high], None) => grow(simd, expansion, &mut [low, high], grown),
            (&[only], _) => grow(simd, expansion, &mut [only], grown),
            _ => grow(simd, expansion, ring, grown),
        }
        let mut square = [splat(simd, 0); 8];
        for (at, columns) in grown[..words].chunks_exact(lanes).enumerate() {
            square[..lanes].copy_from_slice(columns);
            deal_words::<S>(&mut square, lanes);
            for lane in 0..lanes {
                if lane * stride < vectors.len() {
                    store::<S>(square[lane], vectors, lane * stride + at * lanes);
                }
            }
        }
        vectors.chunks_exact_mut(stride).for_each(|vector| bits::truncate(vector, expansion.dim));
    }
}

/// Writes the rows that `ring` goes through to `grown`, end to end.
#[inline(always)]
fn grow<S: Simd>(simd: S, expansion: Expansion, ring: &mut [V<S>], grown: &mut [V<S>]) {
    let (cells, last) = (expansion.seed_bits, ring.len() - 1);
    let top = (cells - 1 - 64 * last) as u32;
    grown[0] = splat(simd, 0);
    for start in (0..expansion.dim).step_by(cells) {
        let (row, used) = (&mut grown[start / 64..][..=ring.len()], (start % 64) as u32);
        let (first, mut below, mut pending) = (ring[0], ring[last] >> top, row[0]);
        for at in 0..ring.len() {
            let word = ring[at];
            row[at] = pending | word << used;
            pending = word >> 1 >> (63 - used);
            let above = if at < last { ring[at + 1] << 63 } else { first << top };
            ring[at] = (word << 1 | below) ^ (word >> 1 | above);
            below = word >> 63;
        }
        row[ring.len()] = pending;
        ring[last] &= splat(simd, bits::low_mask(top as usize + 1));
    }
}

/// Writes the word of each pick to `grown`, for a ring of two words.
#[inline(always)]
fn grow_picks<S: Simd>(
    simd: S,
    cells: usize,
    [mut low, mut high]: [V<S>; 2],
    picks: &[Pick],
    grown: &mut [V<S>],
) {
    let (upper, mask) = (cells as u32 - 64, splat(simd, bits::low_mask(cells - 64)));
    for (word, &Pick { mut steps, cell }) in grown.iter_mut().zip(picks) {
        // A power of two of steps is one jump, with that reach.
        while steps != 0 {
            let reach = 1 << steps.trailing_zeros();
            steps -= reach;
            (low, high) = (
                (low << reach | high >> (upper - reach)) ^ (low >> reach | high << (64 - reach)),
                ((high << reach | low >> (64 - reach)) ^ (high >> reach | low << (upper - reach)))
                    & mask,
            );
        }
        *word = match cell {
            0 => low,
            64 => high,
            _ => low >> cell | high << (64 - cell),
        };
    }
}
