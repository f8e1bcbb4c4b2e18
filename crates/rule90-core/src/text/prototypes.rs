//! The two forms of a model's prototypes: a bit a position, and a byte.

use fearless_simd::{i8x64, mask8x64, prelude::*};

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

    /// A class's weights for one row of the automaton. Those past its cells may be anything.
    fn weights<S: Simd>(&self, simd: S, class: usize, row: usize) -> i8x64<S>;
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
    fn weights<S: Simd>(&self, simd: S, class: usize, row: usize) -> i8x64<S> {
        let set = mask8x64::from_bitmask(simd, bits::window(self.rows.row(class), row * CELLS));
        set.select(i8x64::splat(simd, -1), i8x64::splat(simd, 1))
    }
}

/// Signed bytes, laid out in the rows of the automaton.
#[derive(Clone, Copy, Debug)]
pub struct Bytes<'a> {
    /// The rows of each class in turn.
    pub rows: &'a [Row<i8>],
    /// The sum of each class's weights.
    pub totals: &'a [i64],
    /// Positions in each.
    pub dim: usize,
}

impl Prototypes for Bytes<'_> {
    /// A byte then reaches four standard deviations.
    const SCALE: u32 = 32;

    fn dim(&self) -> usize {
        self.dim
    }

    #[inline(always)]
    fn total(&self, class: usize) -> i64 {
        self.totals[class]
    }

    #[inline(always)]
    fn weights<S: Simd>(&self, simd: S, class: usize, row: usize) -> i8x64<S> {
        i8x64::load_array_ref(simd, &self.rows[class * self.dim.div_ceil(CELLS) + row])
    }
}
