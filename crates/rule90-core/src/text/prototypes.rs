//! The two forms of a model's prototypes: one bit a position, and four.

use fearless_simd::{i8x64, mask8x64, prelude::*, u8x64};

use super::tally::ROWS;
use super::{CELLS, Row};
use crate::{Rows, bits};

/// A weight for each class and position.
pub trait Prototypes {
    /// The root mean square of every class's weights.
    const SCALE: u32;

    /// Positions in a prototype.
    fn dim(&self) -> usize;

    /// The sum of a class's weights.
    fn total(&self, class: usize) -> i64;

    /// A class's weights for four rows of the automaton, from row `4 * group` on. Those past the
    /// cells or past the dimension may be anything.
    fn weights<S: Simd>(&self, simd: S, class: usize, group: usize) -> [i8x64<S>; ROWS];
}

/// Packed vectors, one for each class. They can stay in flash.
#[derive(Clone, Copy, Debug)]
pub struct Bits<'a> {
    /// The vectors, with zeros after the last bit. A row needs no whole blocks.
    pub rows: Rows<'a>,
    /// Bits in each.
    pub dim: usize,
}

impl Prototypes for Bits<'_> {
    const SCALE: u32 = 1;

    fn dim(&self) -> usize {
        self.dim
    }

    #[inline(always)]
    fn total(&self, class: usize) -> i64 {
        let ones: i64 = self.rows.row(class).iter().map(|word| i64::from(word.count_ones())).sum();
        self.dim as i64 - 2 * ones
    }

    #[inline(always)]
    fn weights<S: Simd>(&self, simd: S, class: usize, group: usize) -> [i8x64<S>; ROWS] {
        let (words, mut weights) = (self.rows.row(class), [i8x64::splat(simd, 1); ROWS]);
        for (weights, row) in weights.iter_mut().zip(ROWS * group..) {
            let set = mask8x64::from_bitmask(simd, bits::window(words, row * CELLS));
            *weights = set.select(i8x64::splat(simd, -1), *weights);
        }
        weights
    }
}

/// Weights of ±8, ±24 and so on up to ±120, in four bits each. Scoring is bound by the cache's speed,
/// so this takes half the time that bytes would.
#[derive(Clone, Copy, Debug)]
pub struct Nibbles<'a> {
    /// The [`Self::rows_for`] rows of each class in turn, as [`Self::pack`] writes them.
    pub rows: &'a [Row<u8>],
    /// The sum of each class's weights.
    pub totals: &'a [i64],
    /// Positions in each.
    pub dim: usize,
}

impl Nibbles<'_> {
    /// The rows that a class takes. Each holds two rows of the automaton.
    #[inline(always)]
    pub const fn rows_for(dim: usize) -> usize {
        dim.div_ceil(ROWS * CELLS) * (ROWS / 2)
    }

    /// The weight that stands for `byte`.
    pub const fn round(byte: i8) -> i8 {
        byte & !0xf | 8
    }

    /// Rounds a class's `weights` into its `rows`, and returns their total.
    pub fn pack(weights: &[i8], rows: &mut [Row<u8>]) -> i64 {
        rows.fill([0; 64]);
        for (at, weights) in weights.chunks(CELLS).enumerate() {
            for (byte, &weight) in rows[at / 2].iter_mut().zip(weights) {
                *byte |= (weight as u8 & 0xf0) >> (at % 2 * 4);
            }
        }
        weights.iter().map(|&weight| i64::from(Self::round(weight))).sum()
    }

    /// One weight of a class.
    pub fn get(&self, class: usize, position: usize) -> i8 {
        let (row, cell) = (position / CELLS, position % CELLS);
        let byte = self.rows[class * Self::rows_for(self.dim) + row / 2][cell];
        Self::round((byte << (row % 2 * 4)) as i8)
    }
}

impl Prototypes for Nibbles<'_> {
    /// Sixteen levels lose least of a normal distribution when they lie a third of it apart.
    const SCALE: u32 = 48;

    fn dim(&self) -> usize {
        self.dim
    }

    #[inline(always)]
    fn total(&self, class: usize) -> i64 {
        self.totals[class]
    }

    #[inline(always)]
    fn weights<S: Simd>(&self, simd: S, class: usize, group: usize) -> [i8x64<S>; ROWS] {
        let rows = &self.rows[class * Self::rows_for(self.dim) + 2 * group..][..2];
        let (a, b) = (u8x64::load_array_ref(simd, &rows[0]), u8x64::load_array_ref(simd, &rows[1]));
        let high = inlined!(|bytes: u8x64<S>| (bytes & 0xf0 | 8).cast_signed());
        [high(a), high(a << 4), high(b), high(b << 4)]
    }
}
