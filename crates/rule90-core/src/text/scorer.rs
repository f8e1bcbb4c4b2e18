//! Scoring a text against prototypes, in whole numbers, so that every machine agrees.

use fearless_simd::{i8x64, i32x16, prelude::*, u8x64};

use super::tally::{BATCH, Tally};
use super::{CELLS, Ngrams, Prototypes};
use crate::Level;
use crate::simd::dispatch;

/// Rows that are counted before the classes take their turns on them.
const SPAN: usize = 56;

/// Takes a text a character at a time. Its memory depends on neither the text nor the dimension.
pub struct Scorer<'a, P> {
    ngrams: Ngrams,
    sums: Sums<'a, P>,
}

struct Sums<'a, P> {
    level: Level,
    prototypes: &'a P,
    waiting: [u64; BATCH],
    len: usize,
    dots: &'a mut [i64],
    norm: u64,
}

impl<'a, P: Prototypes> Scorer<'a, P> {
    /// Starts on a text. `dots` has a place for each class.
    pub fn new(level: Level, ngrams: Ngrams, prototypes: &'a P, dots: &'a mut [i64]) -> Self {
        dots.fill(0);
        Self {
            ngrams,
            sums: Sums { level, prototypes, waiting: [0; BATCH], len: 0, dots, norm: 0 },
        }
    }

    /// Takes the next code point, normalized and case-folded.
    #[inline(always)]
    pub fn push(&mut self, character: char) {
        self.ngrams.push(character, inlined!(|seed| self.sums.push(seed)));
    }

    /// Ends the text.
    pub fn finish(mut self) -> Scores<'a> {
        self.push(' ');
        if self.sums.len > 0 {
            self.sums.flush();
        }
        Scores { dots: self.sums.dots, unit: self.sums.norm * u64::from(P::SCALE) }
    }
}

impl<P: Prototypes> Sums<'_, P> {
    #[inline(always)]
    fn push(&mut self, seed: u64) {
        self.waiting[self.len] = seed;
        self.len += 1;
        if self.len == BATCH {
            self.flush();
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        dispatch!(self.level, simd => self.add_batch(simd));
        self.len = 0;
    }

    /// The batch's sum of signs is `len - 2 * count` at each position.
    #[inline(always)]
    fn add_batch<S: Simd>(&mut self, simd: S) {
        let (dim, len) = (self.prototypes.dim(), self.len as i64);
        let rows = dim.div_ceil(CELLS);
        let mut tally = Tally::new(simd, &self.waiting[..self.len], dim);
        let mut counts = [u8x64::splat(simd, 0); SPAN];
        let mut square = len * len * dim as i64;
        for first in (0..rows).step_by(SPAN) {
            let counts = &mut counts[..SPAN.min(rows - first)];
            for counts in &mut *counts {
                *counts = tally.next_row();
            }
            // (len - 2c)^2 = len^2 + 4c(c - 128) + 4c(128 - len), whose factors fit bytes.
            let centred = dot(simd, counts, inlined!(|at: usize| (counts[at] ^ 128).bitcast()));
            let ones = dot(simd, counts, inlined!(|_| i8x64::splat(simd, 1)));
            square += 4 * (centred + ones * (128 - len));
            for (class, sum) in self.dots.iter_mut().enumerate() {
                let weights = inlined!(|at| self.prototypes.weights(simd, class, first + at));
                *sum -= 2 * dot(simd, counts, weights);
            }
        }
        for (class, sum) in self.dots.iter_mut().enumerate() {
            *sum += len * self.prototypes.total(class);
        }
        self.norm += (square as u64).isqrt();
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, counts: &[u8x64<S>], weights: impl Fn(usize) -> i8x64<S>) -> i64 {
    // Four sums hide the latency of the multiplication.
    let mut sums = [i32x16::splat(simd, 0); 4];
    let (groups, rest) = counts.as_chunks::<4>();
    for (group, counts) in groups.iter().enumerate() {
        for at in 0..4 {
            sums[at] = multiply_add(simd, sums[at], counts[at], weights(4 * group + at));
        }
    }
    for (at, &counts) in rest.iter().enumerate() {
        sums[0] = multiply_add(simd, sums[0], counts, weights(4 * groups.len() + at));
    }
    (sums[0] + sums[1] + sums[2] + sums[3]).reduce_sum().into()
}

/// Adds 64 products to the lanes of `sum`, in any arrangement.
#[inline(always)]
fn multiply_add<S: Simd>(_simd: S, sum: i32x16<S>, a: u8x64<S>, b: i8x64<S>) -> i32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = _simd.level().as_avx512() {
        return i32x16::load_array(
            _simd,
            x86::multiply_add(avx512, sum.into(), a.into(), b.into()),
        );
    }
    let (a, b) = (a.widen(), b.widen());
    sum + a.0.cast_signed().pairwise_dot_product(b.0) + a.1.cast_signed().pairwise_dot_product(b.1)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use core::arch::x86_64::_mm512_dpbusd_epi32;
    use fearless_simd::{i8x64, i32x16, kernel, prelude::*, u8x64};

    kernel!(
        #[inline(always)]
        pub fn multiply_add(simd: Avx512, sum: [i32; 16], a: [u8; 64], b: [i8; 64]) -> [i32; 16] {
            let sum = i32x16::load_array(simd, sum).into();
            let (a, b) = (u8x64::load_array(simd, a).into(), i8x64::load_array(simd, b).into());
            i32x16::simd_from(simd, _mm512_dpbusd_epi32(sum, a, b)).into()
        }
    );
}

/// How well a text fits each class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scores<'a> {
    /// The dot product of the text's sum of signs with each prototype.
    pub dots: &'a [i64],
    /// A bound on the standard deviation of an unrelated text's dot product: the lengths of the sums
    /// of each 248 n-grams, added up, times the prototypes' scale. It is zero with no n-gram.
    pub unit: u64,
}

impl Scores<'_> {
    /// A class's score, in standard deviations.
    pub fn get(&self, class: usize) -> f32 {
        self.dots[class] as f32 / self.unit.max(1) as f32
    }

    /// The class that fits best, and the first of equals, unless it scores under `min_score`.
    pub fn best(&self, min_score: f32) -> Option<usize> {
        let best = (0..self.dots.len()).rev().max_by_key(|&class| self.dots[class])?;
        (self.get(best) >= min_score).then_some(best)
    }
}
