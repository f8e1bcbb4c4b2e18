//! The two forms of a model's prototypes: one bit a position, and four.

use core::ops::Range;

use fearless_simd::{i8x64, mask8x64, prelude::*, u8x64};

use super::tally::ROWS;
use super::{CELLS, Row};
use crate::{Rows, bits};

/// A weight for each class and position.
pub trait Prototypes {
    /// The root mean square of every class's weights.
    const SCALE: u32;
    /// Every weight is a multiple of this, by 15 at most.
    const STEP: i16;

    /// Positions in a prototype.
    fn dim(&self) -> usize;

    /// The sum of a class's weights.
    fn total(&self, class: usize) -> i64;

    /// A class's weights for each of some `groups` of four rows of the automaton, by its place among
    /// them. Those past the cells or past the dimension may be anything. Where AVX2 is the best that
    /// there is, they are divided by [`Self::STEP`], since only small bytes multiply quickly.
    fn weights<S: Simd>(
        &self,
        simd: S,
        class: usize,
        groups: Range<usize>,
    ) -> impl Fn(usize) -> [i8x64<S>; ROWS];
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
    const STEP: i16 = 1;

    fn dim(&self) -> usize {
        self.dim
    }

    #[inline(always)]
    fn total(&self, class: usize) -> i64 {
        let ones: i64 = self.rows.row(class).iter().map(|word| i64::from(word.count_ones())).sum();
        self.dim as i64 - 2 * ones
    }

    #[inline(always)]
    fn weights<S: Simd>(
        &self,
        simd: S,
        class: usize,
        groups: Range<usize>,
    ) -> impl Fn(usize) -> [i8x64<S>; ROWS] {
        let words = self.rows.row(class);
        inlined!(move |at| {
            let mut weights = [i8x64::splat(simd, 1); ROWS];
            for (weights, row) in weights.iter_mut().zip(ROWS * (groups.start + at)..) {
                let set = mask8x64::from_bitmask(simd, bits::window(words, row * CELLS));
                *weights = set.select(i8x64::splat(simd, -1), *weights);
            }
            weights
        })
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
    #[inline(always)]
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

    /// Writes the weights of a class.
    pub fn unpack(&self, class: usize, weights: &mut [i8]) {
        let rows = &self.rows[class * Self::rows_for(self.dim)..];
        for (at, weights) in weights.chunks_mut(CELLS).enumerate() {
            for (weight, &byte) in weights.iter_mut().zip(&rows[at / 2]) {
                *weight = Self::round((byte << (at % 2 * 4)) as i8);
            }
        }
    }
}

impl Prototypes for Nibbles<'_> {
    /// Sixteen levels lose least of a normal distribution when they lie a third of it apart.
    const SCALE: u32 = 48;
    const STEP: i16 = 8;

    fn dim(&self) -> usize {
        self.dim
    }

    #[inline(always)]
    fn total(&self, class: usize) -> i64 {
        self.totals[class]
    }

    #[inline(always)]
    fn weights<S: Simd>(
        &self,
        simd: S,
        class: usize,
        groups: Range<usize>,
    ) -> impl Fn(usize) -> [i8x64<S>; ROWS] {
        nibbles(simd, &self.rows[class * Self::rows_for(self.dim)..], groups)
    }
}

/// [`Nibbles`] whose classes lie apart, so that one can be replaced without copying the others.
#[derive(Clone, Copy, Debug)]
pub struct SeparateNibbles<'a, R> {
    /// Each class's rows, and the sum of its weights.
    pub classes: &'a [(R, i64)],
    /// Positions in each.
    pub dim: usize,
}

impl<R: AsRef<[Row<u8>]>> Prototypes for SeparateNibbles<'_, R> {
    const SCALE: u32 = Nibbles::SCALE;
    const STEP: i16 = Nibbles::STEP;

    fn dim(&self) -> usize {
        self.dim
    }

    #[inline(always)]
    fn total(&self, class: usize) -> i64 {
        self.classes[class].1
    }

    #[inline(always)]
    fn weights<S: Simd>(
        &self,
        simd: S,
        class: usize,
        groups: Range<usize>,
    ) -> impl Fn(usize) -> [i8x64<S>; ROWS] {
        nibbles(simd, self.classes[class].0.as_ref(), groups)
    }
}

/// [`Prototypes::weights`] for the class that starts `rows`.
#[inline(always)]
fn nibbles<S: Simd>(
    simd: S,
    rows: &[Row<u8>],
    groups: Range<usize>,
) -> impl Fn(usize) -> [i8x64<S>; ROWS] {
    let rows = &rows.as_chunks::<2>().0[groups];
    inlined!(move |at: usize| {
        let ([a, b], [c, d]) = (halves(simd, &rows[at][0]), halves(simd, &rows[at][1]));
        [a, b, c, d]
    })
}

/// The weights in the high and in the low halves of `bytes`.
#[inline(always)]
fn halves<S: Simd>(simd: S, bytes: &Row<u8>) -> [i8x64<S>; 2] {
    let bytes = u8x64::load_array_ref(simd, bytes);
    let high = inlined!(|bytes: u8x64<S>| (bytes & 0xf0 | 8).cast_signed());
    // A look-up does the shift and the mask in one instruction.
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx512().is_some() {
        let table = u8x64::load_array(simd, const { by_low_nibble(0) });
        return [high(bytes), table.swizzle_dyn(bytes).cast_signed()];
    }
    #[cfg(target_arch = "x86_64")]
    if only_avx2(simd).is_some() {
        let table = u8x64::load_array(simd, const { by_low_nibble(3) });
        let small = inlined!(|bytes: u8x64<S>| table.swizzle_dyn_within_blocks(bytes & 0xf));
        return [small(bytes >> 4).cast_signed(), small(bytes).cast_signed()];
    }
    [high(bytes), high(bytes << 4)]
}

/// The weight that the low half of each index stands for, shifted down.
#[cfg(target_arch = "x86_64")]
const fn by_low_nibble(shift: u32) -> Row<u8> {
    let (mut table, mut at) = ([0; 64], 0);
    while at < table.len() {
        table[at] = (Nibbles::round((at << 4) as i8) >> shift) as u8;
        at += 1;
    }
    table
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn only_avx2<S: Simd>(simd: S) -> Option<fearless_simd::Avx2> {
    simd.level().as_avx2().filter(|_| simd.level().as_avx512().is_none())
}
