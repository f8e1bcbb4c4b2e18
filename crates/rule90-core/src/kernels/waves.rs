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
    pub const MOST_WEIGHT: i16 = 8000;
    /// Waves are summed in whole groups of so many.
    pub const GROUP: usize = 32;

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
        let lists = [numbers, shifts, weights];
        dispatch!(level, simd => match self {
            Self::Cosine => sum::<_, true>(simd, lists, factor),
            Self::Square => sum::<_, false>(simd, lists, factor),
        })
    }
}

/// So many weighted waves add up in a lane without overflow.
const A_LANE: usize = 64;

#[inline(always)]
fn sum<S: Simd, const COSINE: bool>(
    simd: S,
    [numbers, shifts, weights]: [&[i16]; 3],
    factor: i16,
) -> i64 {
    let (lanes, run, mut total) = (S::i16s::LEN, A_LANE * S::i32s::LEN, 0);
    for ((numbers, shifts), weights) in
        numbers.chunks(run).zip(shifts.chunks(run)).zip(weights.chunks(run))
    {
        let pairs = numbers.chunks_exact(lanes).zip(shifts.chunks_exact(lanes));
        let mut sums = S::i32s::splat(simd, 0);
        for ((numbers, shifts), weights) in pairs.zip(weights.chunks_exact(lanes)) {
            let angles =
                S::i16s::from_slice(simd, numbers) * factor - S::i16s::from_slice(simd, shifts);
            let waves =
                if COSINE { cosines(simd, angles) } else { (angles >> 15 << 13) + Wave::HEIGHT };
            sums += products(simd, waves, S::i16s::from_slice(simd, weights));
        }
        total += sums.as_slice().iter().map(|&sum| i64::from(sum)).sum::<i64>();
    }
    total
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
