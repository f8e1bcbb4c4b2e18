//! Counting the set bits of many seeds' vectors, without ever forming a vector.
//!
//! Plainly: expand each seed, and add its bits to a counter for each position. Here a run of bytes holds
//! the rings of eight seeds, a byte a cell and a bit a seed. Reading it at an offset moves all eight, and
//! counting each byte's bits adds them up. A step takes one move, not two, in a frame that turns by a
//! cell each time; only the counts are turned back.
//!
//! After the first, rings go in pairs through a chain of full adders, so that one count of carries
//! serves for two. The automaton is linear, so an XOR of rings steps as a ring does. A pair is therefore
//! kept as the two XORs that its adder needs.

use fearless_simd::{mask8x64, prelude::*, u8x64};

use super::{CELLS, Row};
use crate::simd::dispatch;
use crate::{Level, bits};

/// The most seeds whose counts fit a byte, in whole registers.
pub(super) const BATCH: usize = 248;
/// Rows that are counted in one pass over the rings.
pub(super) const ROWS: usize = 4;

/// The cells of eight seeds, and then the first cells again, which closes the ring.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Ring([u8; 80]);

impl Ring {
    #[inline(always)]
    fn close(&mut self) {
        self.0.copy_within(..16, CELLS);
    }

    once_in_flash!(
        /// The next rows of the cells from `first` on. Those cells move on past these rows.
        fn advance<S: Simd>(&mut self, simd: S, first: usize) -> [S::u8s; ROWS] {
            let cells = &mut self.0[first..][..S::u8s::LEN + 2 * ROWS];
            let at = inlined!(|by: usize| S::u8s::from_slice(simd, &cells[by..][..S::u8s::LEN]));
            let (own, one) = (at(0), at(0) ^ at(2));
            let rows = [own, one, own ^ at(4), one ^ at(4) ^ at(6)];
            (own ^ at(8)).store_slice(&mut cells[..S::u8s::LEN]);
            rows
        }
    );
}

/// A batch of seeds, part of the way through their expansion.
pub(super) struct Tally<S: Simd> {
    simd: S,
    rings: [Ring; BATCH / 8],
    pairs: usize,
    /// For each cell, the byte that holds it.
    frame: u8x64<S>,
    dim: usize,
    row: usize,
}

impl<S: Simd> Tally<S> {
    #[inline(always)]
    pub fn new(simd: S, seeds: &[u64], dim: usize) -> Self {
        let zeros = u8x64::splat(simd, 0);
        let (mut rings, mut sum) = ([Ring([0; 80]); BATCH / 8], zeros);
        let (pairs, mut eights) = (seeds.len().div_ceil(8) / 2, seeds.chunks(8));
        // An adder's two XORs are the sums of all rings up to each of the pair.
        for ring in &mut rings[..=2 * pairs] {
            for (at, &seed) in eights.next().unwrap_or_default().iter().enumerate().take(8) {
                sum = mask8x64::from_bitmask(simd, seed).select(sum ^ (1 << at), sum);
            }
            sum.store_slice(&mut ring.0[..64]);
            ring.close();
        }
        let frame = u8x64::from_fn(simd, |at| (at % CELLS) as u8);
        Self { simd, rings, pairs, frame, dim, row: 0 }
    }

    once_in_flash!(
        /// How many of the vectors have each bit of the next rows set.
        pub fn next_rows(&mut self) -> [u8x64<S>; ROWS] {
            let (simd, zeros) = (self.simd, u8x64::splat(self.simd, 0));
            let (rings, mut rows) = (&mut self.rings[..=2 * self.pairs], [zeros; ROWS]);
            // One register of cells at a time, so that all sums stay in registers.
            for first in (0..64).step_by(S::u8s::LEN) {
                let mut sums = rings[0].advance(simd, first);
                let mut carries = [S::u8s::splat(simd, 0); ROWS];
                for [middle, last] in rings[1..].as_chunks_mut().0 {
                    let (differ, next) = (middle.advance(simd, first), last.advance(simd, first));
                    for row in 0..ROWS {
                        let carry = differ[row] & !next[row] | !differ[row] & sums[row];
                        carries[row] += carry.count_ones();
                    }
                    sums = next;
                }
                for row in 0..ROWS {
                    let counts = carries[row] + carries[row] + sums[row].count_ones();
                    counts.store_slice(&mut rows[row].as_mut_slice()[first..][..S::u8s::LEN]);
                }
            }
            rings.iter_mut().for_each(Ring::close);
            for counts in &mut rows {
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
