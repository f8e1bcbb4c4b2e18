//! Exact sums of products of small integers: the tiles of a Gram matrix.

use fearless_simd::prelude::*;

use crate::Level;
use crate::simd::dispatch;

/// The columns of a panel, and the side of a tile.
pub const PANEL: usize = 32;

/// Four rows of a panel. Each number holds a column's four entries, a byte each, from 0 to 127.
pub type FourRows = [i32; PANEL];

/// Sets `tile[j][i]` to the dot product of column `i` of `a` and column `j` of `b`. The caller keeps
/// the panels short enough for those to fit 32 bits.
pub fn panel_products(
    level: Level,
    a: &[FourRows],
    b: &[FourRows],
    tile: &mut [[i32; PANEL]; PANEL],
) {
    assert_eq!(a.len(), b.len());
    dispatch!(level, simd => products::<_, false>(simd, a, b, tile))
}

/// The same where the entries of `a` are 0 or 1, in panels of up to 512 rows. Their sums fit half a
/// lane, which spares most levels half of their multiplications.
pub fn bit_products(
    level: Level,
    a: &[FourRows],
    b: &[FourRows],
    tile: &mut [[i32; PANEL]; PANEL],
) {
    assert!(a.len() == b.len() && a.len() <= 128);
    dispatch!(level, simd => products::<_, true>(simd, a, b, tile))
}

/// Works on two registers of `a` by four columns of `b`, whose sums stay in registers.
#[inline(always)]
fn products<S: Simd, const HALVES: bool>(
    simd: S,
    a: &[FourRows],
    b: &[FourRows],
    tile: &mut [[i32; PANEL]; PANEL],
) {
    let lanes = S::i32s::LEN;
    for i in (0..PANEL).step_by(2 * lanes) {
        for j in (0..PANEL).step_by(4) {
            let mut sums = [[S::i32s::splat(simd, 0); 2]; 4];
            for (a, b) in a.iter().zip(b) {
                for column in 0..4 {
                    let b = S::i32s::splat(simd, b[j + column]);
                    for half in 0..2 {
                        let a = S::i32s::from_slice(simd, &a[i + half * lanes..][..lanes]);
                        sums[column][half] =
                            add_products::<S, HALVES>(simd, sums[column][half], a, b);
                    }
                }
            }
            for column in 0..4 {
                for half in 0..2 {
                    let sum = sums[column][half];
                    let sum = if HALVES { join::<S>(sum) } else { sum };
                    sum.store_slice(&mut tile[j + column][i + half * lanes..][..lanes]);
                }
            }
        }
    }
}

/// The sum of the two halves of each lane.
#[inline(always)]
pub(crate) fn join<S: Simd>(halves: S::i32s) -> S::i32s {
    (halves & 0xffff) + (halves >> 16)
}

/// Adds to each lane the four products of a byte of `a` with the same byte of `b`. With `HALVES`,
/// two of them may go to the upper half of the lane.
#[inline(always)]
pub(crate) fn add_products<S: Simd, const HALVES: bool>(
    _simd: S,
    sum: S::i32s,
    a: S::i32s,
    b: S::i32s,
) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = _simd.level().as_avx512() {
        let sum = x86::add_products(avx512, sum.as_slice(), a.as_slice(), b.as_slice());
        return S::i32s::from_slice(_simd, &sum);
    } else if let Some(avx2) = _simd.level().as_avx2() {
        return sum
            + S::i32s::from_slice(_simd, &x86::products(avx2, a.as_slice(), b.as_slice(), HALVES));
    }
    // The even bytes and the odd ones are multiplied as halves of the lanes.
    let halves = inlined!(|lanes: S::i32s| S::i16s::from_bytes((lanes & 0x00ff_00ff).to_bytes()));
    let pairs =
        S::i32s::from_bytes((halves(a) * halves(b) + halves(a >> 8) * halves(b >> 8)).to_bytes());
    sum + if HALVES { pairs } else { join::<S>(pairs) }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use core::arch::x86_64::*;
    use fearless_simd::{i32x8, i32x16, kernel, prelude::*};

    kernel!(
        #[inline(always)]
        pub fn add_products(simd: Avx512, sum: &[i32], a: &[i32], b: &[i32]) -> [i32; 16] {
            let (a, b) = (i32x16::from_slice(simd, a).into(), i32x16::from_slice(simd, b).into());
            let sum = _mm512_dpbusd_epi32(i32x16::from_slice(simd, sum).into(), a, b);
            i32x16::simd_from(simd, sum).into()
        }
    );

    kernel!(
        #[inline(always)]
        pub fn products(simd: Avx2, a: &[i32], b: &[i32], halves: bool) -> [i32; 8] {
            let (a, b) = (i32x8::from_slice(simd, a).into(), i32x8::from_slice(simd, b).into());
            let pairs = _mm256_maddubs_epi16(a, b);
            let sums = if halves { pairs } else { _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)) };
            i32x8::simd_from(simd, sums).into()
        }
    );
}
