//! Counting the set bits of many seeds' vectors, without ever forming a vector.
//!
//! Plainly: expand each seed, and add its bits to a counter for each position. Here a register holds
//! the rings of eight seeds, a byte a cell and a bit a seed. Moving the bytes steps all eight, and
//! counting each byte's bits adds them up.

use fearless_simd::{mask8x64, prelude::*, u8x64};

use super::{CELLS, Row, live_cells};
use crate::Level;
use crate::simd::dispatch;

/// The most seeds whose counts fit a byte, in whole registers.
pub(super) const BATCH: usize = 248;

/// A batch of seeds, part of the way through their expansion.
pub(super) struct Tally<S: Simd> {
    simd: S,
    rings: [u8x64<S>; BATCH / 8],
    used: usize,
    dim: usize,
    row: usize,
}

impl<S: Simd> Tally<S> {
    #[inline(always)]
    pub fn new(simd: S, seeds: &[u64], dim: usize) -> Self {
        let mut rings = [u8x64::splat(simd, 0); BATCH / 8];
        for (ring, seeds) in rings.iter_mut().zip(seeds.chunks(8)) {
            let mut cells = *ring;
            for &seed in seeds {
                // The three spare bytes repeat the first cells, which closes the ring upward.
                let set = mask8x64::from_bitmask(simd, seed | seed << CELLS);
                cells += cells;
                cells = set.select(cells | 1, cells);
            }
            *ring = cells;
        }
        Self { simd, rings, used: seeds.len().div_ceil(8), dim, row: 0 }
    }

    /// How many of the vectors have each bit of the next row set.
    #[inline(always)]
    pub fn next_row(&mut self) -> u8x64<S> {
        let zeros = u8x64::splat(self.simd, 0);
        let mut counts = zeros;
        for ring in &mut self.rings[..self.used] {
            let cells = *ring;
            counts += cells.count_ones();
            let below = cells.slide::<CELLS>(cells).slide::<63>(cells);
            let above = cells.slide::<1>(cells.slide::<{ 64 - CELLS }>(cells));
            *ring = below ^ above;
        }
        let live = mask8x64::from_bitmask(self.simd, live_cells(self.dim, self.row));
        self.row += 1;
        live.select(counts, zeros)
    }
}

/// Adds to `counts` the bits of the vectors that `seeds` grow into. It has a row for each row of a
/// vector of `dim` bits.
pub fn count_ones(level: Level, seeds: &[u64], dim: usize, counts: &mut [Row<u32>]) {
    assert_eq!(counts.len(), dim.div_ceil(CELLS));
    dispatch!(level, simd => {
        for seeds in seeds.chunks(BATCH) {
            let mut tally = Tally::new(simd, seeds, dim);
            for counts in &mut *counts {
                let more: Row<u8> = tally.next_row().into();
                for (count, more) in counts.iter_mut().zip(more) {
                    *count += u32::from(more);
                }
            }
        }
    })
}
