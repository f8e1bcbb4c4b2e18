//! Weighted sums of waves, in 16-bit integers. An angle counts 65,536ths of a turn.

use fearless_simd::prelude::*;

use super::bytes::products;
use crate::Level;
use crate::simd::dispatch;

/// The shape of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wave {
    /// The cosine of the angle. It is off by less than 1.1 in [`Self::HEIGHT`].
    Cosine,
    /// The sign of the angle, where zero counts as positive.
    Square,
}

impl Wave {
    /// The value at a crest.
    pub const HEIGHT: i16 = 1 << 12;
    /// The greatest weight of a wave in a sum.
    pub const MOST_WEIGHT: i16 = 4000;
    /// Waves are summed in whole groups of so many.
    pub const GROUP: usize = 32;
    /// [`Self::sums`] takes rows in whole sets of so many.
    pub const ROWS: usize = 8;

    /// The weights that [`Self::sums`] takes for each angle. A cosine has a second one, for its sine.
    pub const fn parts(self) -> usize {
        match self {
            Self::Cosine => 2,
            Self::Square => 1,
        }
    }

    /// The sum of each weight times the wave at the angle `number * factor - shift`.
    pub fn sum(
        self,
        level: Level,
        numbers: &[i16],
        factor: i16,
        shifts: &[i16],
        weights: &[i16],
    ) -> i64 {
        assert!(numbers.len() == shifts.len() && numbers.len() == weights.len());
        assert!(numbers.len().is_multiple_of(Self::GROUP));
        dispatch!(level, simd => self.sum_with(simd, [numbers, shifts, weights], factor))
    }

    /// The same for many rows of `len` numbers and many lists of weights, with each wave made only once.
    ///
    /// In place of shifts, a list has `len` weights for each of the [`Self::parts`]. For each list, `sums`
    /// gets one sum for each row, rounded to single precision.
    pub fn sums(
        self,
        level: Level,
        (rows, len): (&[i16], usize),
        factor: i16,
        lists: &[i16],
        sums: &mut [f32],
    ) {
        assert!(len.is_multiple_of(Self::GROUP) && rows.len().is_multiple_of(Self::ROWS * len));
        let (count, width) = (rows.len() / len, self.parts() * len);
        assert!(lists.len() * count == sums.len() * width);
        sums.fill(0.0);
        dispatch!(level, simd => self.add_sums(simd, (rows, len), factor, lists, sums))
    }

    #[inline(always)]
    fn add_sums<S: Simd>(
        self,
        simd: S,
        (rows, len): (&[i16], usize),
        factor: i16,
        lists: &[i16],
        sums: &mut [f32],
    ) {
        let (lanes, count) = (S::i16s::LEN, rows.len() / len);
        // The waves of a run of each row in a set. They stay in the fastest cache while the lists pass by.
        let mut waves = [[S::i16s::splat(simd, 0); Self::ROWS]; STEPS];
        for first in (0..count).step_by(Self::ROWS) {
            for start in (0..len).step_by(STEPS * lanes) {
                let run = (len - start).min(STEPS * lanes);
                for part in 0..self.parts() {
                    // A sine is a cosine that is a quarter turn late.
                    let shift = (part << 14) as i16;
                    for row in 0..Self::ROWS {
                        let numbers =
                            rows[(first + row) * len + start..][..run].chunks_exact(lanes);
                        for (waves, numbers) in waves.iter_mut().zip(numbers) {
                            waves[row] =
                                self.at(simd, S::i16s::from_slice(simd, numbers) * factor - shift);
                        }
                    }
                    let lists = lists.chunks_exact(self.parts() * len);
                    for (list, sums) in lists.zip(sums.chunks_exact_mut(count)) {
                        let weights = &list[part * len + start..][..run];
                        add_products(simd, &waves, weights, &mut sums[first..][..Self::ROWS]);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn sum_with<S: Simd>(
        self,
        simd: S,
        [numbers, shifts, weights]: [&[i16]; 3],
        factor: i16,
    ) -> i64 {
        let (lanes, run, mut total) = (S::i16s::LEN, STEPS * S::i16s::LEN, 0);
        for ((numbers, shifts), weights) in
            numbers.chunks(run).zip(shifts.chunks(run)).zip(weights.chunks(run))
        {
            let pairs = numbers.chunks_exact(lanes).zip(shifts.chunks_exact(lanes));
            let mut sums = S::i32s::splat(simd, 0);
            for ((numbers, shifts), weights) in pairs.zip(weights.chunks_exact(lanes)) {
                let angles =
                    S::i16s::from_slice(simd, numbers) * factor - S::i16s::from_slice(simd, shifts);
                sums += products(simd, self.at(simd, angles), S::i16s::from_slice(simd, weights));
            }
            total += sums.as_slice().iter().map(|&sum| i64::from(sum)).sum::<i64>();
        }
        total
    }

    #[inline(always)]
    fn at<S: Simd>(self, simd: S, angles: S::i16s) -> S::i16s {
        match self {
            Self::Cosine => cosines(simd, angles),
            Self::Square => (angles >> 15 << 13) + Self::HEIGHT,
        }
    }
}

/// So many registers of weighted waves add up without overflow.
const STEPS: usize = 64;

/// Adds the dot product of `weights` with each row of `waves` to that row's sum.
#[inline(always)]
fn add_products<S: Simd>(
    simd: S,
    waves: &[[S::i16s; Wave::ROWS]],
    weights: &[i16],
    sums: &mut [f32],
) {
    let mut parts = [S::i32s::splat(simd, 0); Wave::ROWS];
    for (waves, weights) in waves.iter().zip(weights.chunks_exact(S::i16s::LEN)) {
        let weights = S::i16s::from_slice(simd, weights);
        for row in 0..Wave::ROWS {
            parts[row] += products(simd, waves[row], weights);
        }
    }
    for row in 0..Wave::ROWS {
        sums[row] += S::f32s::float_from(parts[row]).reduce_sum();
    }
}

/// A polynomial, whose coefficients were fitted for the least error after rounding.
#[inline(always)]
fn cosines<S: Simd>(simd: S, angles: S::i16s) -> S::i16s {
    // A sine takes fewer terms, so the angles are measured from a quarter turn.
    let past = angles.abs() - (1 << 14);
    let square = scaled(simd, past, past);
    let series = scaled(simd, square, S::i16s::splat(simd, -9420)) + 21_040;
    scaled(simd, past, scaled(simd, square, series) - 12_864)
}

/// `a * b / 2^15`, rounded.
#[inline(always)]
fn scaled<S: Simd>(_simd: S, a: S::i16s, b: S::i16s) -> S::i16s {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = _simd.level().as_avx512() {
        return S::i16s::from_slice(_simd, &x86::wide(avx512, a.as_slice(), b.as_slice()));
    } else if let Some(avx2) = _simd.level().as_avx2() {
        return S::i16s::from_slice(_simd, &x86::narrow(avx2, a.as_slice(), b.as_slice()));
    }
    let (a, b) = (a.widen(), b.widen());
    ((a.0 * b.0 + (1 << 14)) >> 15).narrow((a.1 * b.1 + (1 << 14)) >> 15)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use core::arch::x86_64::*;
    use fearless_simd::{i16x16, i16x32, kernel, prelude::*};

    kernel!(
        #[inline(always)]
        pub fn wide(simd: Avx512, a: &[i16], b: &[i16]) -> [i16; 32] {
            let (a, b) = (i16x32::from_slice(simd, a).into(), i16x32::from_slice(simd, b).into());
            i16x32::simd_from(simd, _mm512_mulhrs_epi16(a, b)).into()
        }
    );

    kernel!(
        #[inline(always)]
        pub fn narrow(simd: Avx2, a: &[i16], b: &[i16]) -> [i16; 16] {
            let (a, b) = (i16x16::from_slice(simd, a).into(), i16x16::from_slice(simd, b).into());
            i16x16::simd_from(simd, _mm256_mulhrs_epi16(a, b)).into()
        }
    );
}
