//! Counting the set bits of many seeds' vectors, without ever forming a vector.
//!
//! Plainly: expand each seed, and add its bits to a counter for each position. Here a register holds
//! the rings of eight seeds, a byte a cell and a bit a seed. Moving the bytes steps all eight, and
//! counting each byte's bits adds them up. A step takes one move, not two, in a frame that turns by a
//! cell each time; only the counts are turned back.
//!
//! After the first, rings go in pairs through a chain of full adders, so that one count of carries
//! serves for two. The automaton is linear, so the chain's running XOR steps as a ring does, and is
//! kept in place of the pair's second ring.

use fearless_simd::{mask8x64, prelude::*, u8x64, u64x8};

use super::{CELLS, Row};
use crate::simd::{carry_of, dispatch, lanes, load};
use crate::{Level, bits};

/// The most seeds whose counts fit a byte, in whole registers.
pub(super) const BATCH: usize = 248;
/// Steps that a ring takes while it is in a register.
pub(super) const ROWS: usize = 4;

/// A batch of seeds, part of the way through their expansion.
pub(super) struct Tally<S: Simd> {
    simd: S,
    rings: [u8x64<S>; BATCH / 8],
    pairs: usize,
    /// For each cell, the byte that holds it.
    frame: u8x64<S>,
    dim: usize,
    row: usize,
}

impl<S: Simd> Tally<S> {
    #[inline(always)]
    pub fn new(simd: S, seeds: &[u64], dim: usize) -> Self {
        let mut rings = [u8x64::splat(simd, 0); BATCH / 8];
        for (ring, seeds) in rings.iter_mut().zip(seeds.chunks(8)) {
            let mut cells = *ring;
            for (at, &seed) in seeds.iter().enumerate().take(8) {
                // The three spare bytes repeat the first cells, which closes the ring upward.
                let set = mask8x64::from_bitmask(simd, seed | seed << CELLS);
                cells = set.select(cells + (1 << at), cells);
            }
            *ring = cells;
        }
        let pairs = seeds.len().div_ceil(8) / 2;
        for at in (2..=2 * pairs).step_by(2) {
            rings[at] = rings[at] ^ rings[at - 1] ^ rings[at - 2];
        }
        let frame = u8x64::from_fn(simd, |at| (at % CELLS) as u8);
        Self { simd, rings, pairs, frame, dim, row: 0 }
    }

    once_in_flash!(
        /// How many of the vectors have each bit of the next rows set.
        pub fn next_rows(&mut self) -> [u8x64<S>; ROWS] {
            let zeros = u8x64::splat(self.simd, 0);
            let ([first, rest @ ..], mut sums, mut rows) =
                (&mut self.rings, [zeros; ROWS], [zeros; ROWS]);
            for sum in &mut sums {
                (*sum, *first) = (*first, step(*first));
            }
            for pair in &mut rest.as_chunks_mut::<2>().0[..self.pairs] {
                let [mut ring, mut after] = *pair;
                for (carries, before) in rows.iter_mut().zip(&mut sums) {
                    *carries += carry(*before, ring, after).count_ones();
                    (*before, ring, after) = (after, step(ring), step(after));
                }
                *pair = [ring, after];
            }
            for (counts, sum) in rows.iter_mut().zip(sums) {
                *counts = *counts + *counts + sum.count_ones();
                let live = self.dim.saturating_sub(self.row * CELLS).min(CELLS);
                let live = mask8x64::from_bitmask(self.simd, bits::low_mask(live));
                *counts = live.select(counts.swizzle_dyn(self.frame), zeros);
                self.frame = (self.frame - 1).min(u8x64::splat(self.simd, CELLS as u8 - 1));
                self.row += 1;
            }
            rows
        }
    );
}

/// The carry of a full adder, from two of its inputs and its sum. [`carry_of`] makes that one
/// instruction where a ring is one register.
#[inline(always)]
fn carry<S: Simd>(a: u8x64<S>, b: u8x64<S>, sum: u8x64<S>) -> u8x64<S> {
    if lanes::<S>() < 8 {
        return b ^ ((a ^ b) & (a ^ sum));
    }
    let words = inlined!(|ring: u8x64<S>| load(a.simd, u64x8::<S>::from_bytes(ring).as_slice(), 0));
    u64x8::from_slice(a.simd, carry_of(a.simd, words(a), words(b), words(sum)).as_slice())
        .to_bytes()
}

once_in_flash!(
    fn step<S: Simd>(cells: u8x64<S>) -> u8x64<S> {
        cells ^ cells.slide::<2>(cells.slide::<{ 64 - CELLS }>(cells))
    }
);

/// Adds to `counts` the bits of the vectors that `seeds` grow into. It has a row for each row of a
/// vector of `dim` bits.
pub fn count_ones(level: Level, seeds: &[u64], dim: usize, counts: &mut [Row<u32>]) {
    assert_eq!(counts.len(), dim.div_ceil(CELLS));
    dispatch!(level, simd => {
        for seeds in seeds.chunks(BATCH) {
            let mut tally = Tally::new(simd, seeds, dim);
            for rows in counts.chunks_mut(ROWS) {
                for (counts, more) in rows.iter_mut().zip(tally.next_rows()) {
                    for (count, more) in counts.iter_mut().zip(more.to_array()) {
                        *count += u32::from(more);
                    }
                }
            }
        }
    })
}
