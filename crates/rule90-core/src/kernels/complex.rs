//! Matrices of complex numbers, with real and imaginary parts in registers of their own. Every level
//! adds in the same order, so the rounding is the same too.

use fearless_simd::{f32x16, prelude::*};

use crate::Level;
use crate::simd::dispatch;

/// The numbers in a block.
pub const LANES: usize = 16;

/// Complex numbers. A row of a matrix is whole blocks, padded with zeros.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Block {
    /// The real parts.
    pub re: [f32; LANES],
    /// The imaginary parts.
    pub im: [f32; LANES],
}

/// A block in registers.
#[derive(Clone, Copy)]
struct Lanes<S: Simd>(f32x16<S>, f32x16<S>);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn splat(simd: S, [re, im]: [f32; 2]) -> Self {
        Self(f32x16::splat(simd, re), f32x16::splat(simd, im))
    }

    #[inline(always)]
    fn load(simd: S, block: &Block) -> Self {
        Self(f32x16::load_array_ref(simd, &block.re), f32x16::load_array_ref(simd, &block.im))
    }

    #[inline(always)]
    fn store(self, block: &mut Block) {
        self.0.store_slice(&mut block.re);
        self.1.store_slice(&mut block.im);
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }

    /// Each part times that of `other`.
    #[inline(always)]
    fn scaled(self, other: Self) -> Self {
        Self(self.0 * other.0, self.1 * other.1)
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self(self.0 * other.0 - self.1 * other.1, self.0 * other.1 + self.1 * other.0)
    }

    #[inline(always)]
    fn times_conjugate(self, other: Self) -> Self {
        Self(self.0 * other.0 + self.1 * other.1, self.1 * other.0 - self.0 * other.1)
    }
}

/// Overwrites `blocks` with `numbers`, whose real and imaginary parts are each times their scale.
pub fn pack(level: Level, numbers: &[[f32; 2]], scales: [f32; 2], blocks: &mut [Block]) {
    let (whole, rest) = numbers.as_chunks::<LANES>();
    let mut last = [[0.0; 2]; LANES];
    last[..rest.len()].copy_from_slice(rest);
    dispatch!(level, simd => {
        for (at, block) in blocks.iter_mut().enumerate() {
            let (low, high) = whole.get(at).unwrap_or(&last).as_flattened().split_at(LANES);
            let (re, im) = f32x16::from_slice(simd, low).deinterleave(f32x16::from_slice(simd, high));
            Lanes(re, im).scaled(Lanes::splat(simd, scales)).store(block);
        }
    })
}

/// The real part of `sum(a * conj(b))`.
pub fn dot(level: Level, a: &[Block], b: &[Block]) -> f32 {
    assert_eq!(a.len(), b.len());
    dispatch!(level, simd => {
        let mut sum = Lanes::splat(simd, [0.0; 2]);
        for (a, b) in a.iter().zip(b) {
            sum = sum.plus(Lanes::load(simd, a).scaled(Lanes::load(simd, b)));
        }
        (sum.0 + sum.1).reduce_sum()
    })
}

/// Adds each of `terms`, times its weight, to `sum`.
pub fn add(level: Level, sum: &mut [Block], terms: &[(f32, &[Block])]) {
    dispatch!(level, simd => {
        // A few at a time, as the cache fetches ahead for only a few streams.
        for terms in terms.chunks(4) {
            for (at, block) in sum.iter_mut().enumerate() {
                let mut sum = Lanes::load(simd, block);
                for &(weight, term) in terms {
                    sum = sum.plus(Lanes::load(simd, &term[at]).scaled(Lanes::splat(simd, [weight; 2])));
                }
                sum.store(block);
            }
        }
    })
}

/// Multiplies each part in `matrix` by that in `scales`.
pub fn scale(level: Level, matrix: &mut [Block], scales: &[Block]) {
    dispatch!(level, simd => {
        for (block, scales) in matrix.iter_mut().zip(scales) {
            Lanes::load(simd, block).scaled(Lanes::load(simd, scales)).store(block);
        }
    })
}

/// Multiplies each row by its own one of `factors`.
pub fn multiply_rows(
    level: Level,
    matrix: &mut [Block],
    mut factors: impl ExactSizeIterator<Item = [f32; 2]>,
) {
    let width = matrix.len() / factors.len();
    dispatch!(level, simd => {
        for (row, factor) in matrix.chunks_exact_mut(width).zip(&mut factors) {
            for block in row {
                Lanes::load(simd, block).times(Lanes::splat(simd, factor)).store(block);
            }
        }
    })
}

/// Multiplies each column by its own one of `factors`.
pub fn multiply_columns(level: Level, matrix: &mut [Block], factors: &[Block]) {
    dispatch!(level, simd => {
        for row in matrix.chunks_exact_mut(factors.len()) {
            for (block, factors) in row.iter_mut().zip(factors) {
                Lanes::load(simd, block).times(Lanes::load(simd, factors)).store(block);
            }
        }
    })
}

/// Overwrites `sums` with those of `a * conj(b)` in each row.
pub fn sum_rows(level: Level, a: &[Block], b: &[Block], sums: &mut [[f32; 2]]) {
    let width = a.len() / sums.len();
    dispatch!(level, simd => {
        for ((a, b), out) in a.chunks_exact(width).zip(b.chunks_exact(width)).zip(&mut *sums) {
            let mut sum = Lanes::splat(simd, [0.0; 2]);
            for (a, b) in a.iter().zip(b) {
                sum = sum.plus(Lanes::load(simd, a).times_conjugate(Lanes::load(simd, b)));
            }
            *out = [sum.0.reduce_sum(), sum.1.reduce_sum()];
        }
    })
}

/// Overwrites `sums` with those of `a * conj(b)` in each column.
pub fn sum_columns(level: Level, a: &[Block], b: &[Block], sums: &mut [[f32; 2]]) {
    let width = sums.len().div_ceil(LANES);
    dispatch!(level, simd => {
        for (column, out) in sums.chunks_mut(LANES).enumerate() {
            let mut sum = Lanes::splat(simd, [0.0; 2]);
            for (a, b) in a.chunks_exact(width).zip(b.chunks_exact(width)) {
                let (a, b) = (Lanes::load(simd, &a[column]), Lanes::load(simd, &b[column]));
                sum = sum.plus(a.times_conjugate(b));
            }
            let (low, high) = sum.0.interleave(sum.1);
            let pairs = [low.to_array(), high.to_array()];
            out.as_flattened_mut().iter_mut().zip(pairs.as_flattened()).for_each(|(to, from)| *to = *from);
        }
    })
}
