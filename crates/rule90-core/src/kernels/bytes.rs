//! Dot products of bytes with wider integers.

use fearless_simd::prelude::*;

use crate::Level;
use crate::simd::dispatch;

/// The dot product of `a` and `b`. The caller keeps them short enough for it to fit 32 bits.
pub fn dot_bytes(level: Level, a: &[i8], b: &[i16]) -> i32 {
    assert_eq!(a.len(), b.len());
    dispatch!(level, simd => dot(simd, a, b))
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[i8], b: &[i16]) -> i32 {
    let (a, b) = (a.chunks_exact(S::i8s::LEN), b.chunks_exact(S::i8s::LEN));
    let rest = a.remainder().iter().zip(b.remainder()).map(|(&a, &b)| i32::from(a) * i32::from(b));
    let mut sums = [S::i32s::splat(simd, 0); 2];
    for (a, b) in a.zip(b) {
        let (a, b) = (S::i8s::from_slice(simd, a).widen(), b.split_at(S::i16s::LEN));
        sums[0] += products(simd, a.0, S::i16s::from_slice(simd, b.0));
        sums[1] += products(simd, a.1, S::i16s::from_slice(simd, b.1));
    }
    (sums[0] + sums[1]).reduce_sum() + rest.sum::<i32>()
}

/// The products of `a` and `b`, with two of them added up in each lane.
#[inline(always)]
pub(super) fn products<S: Simd>(_simd: S, a: S::i16s, b: S::i16s) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = _simd.level().as_avx512() {
        return S::i32s::from_slice(_simd, &x86::wide(avx512, a.as_slice(), b.as_slice()));
    } else if let Some(avx2) = _simd.level().as_avx2() {
        return S::i32s::from_slice(_simd, &x86::narrow(avx2, a.as_slice(), b.as_slice()));
    }
    let (a, b) = (a.widen(), b.widen());
    a.0 * b.0 + a.1 * b.1
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use core::arch::x86_64::*;
    use fearless_simd::{i16x16, i16x32, i32x8, i32x16, kernel, prelude::*};

    kernel!(
        #[inline(always)]
        pub fn wide(simd: Avx512, a: &[i16], b: &[i16]) -> [i32; 16] {
            let (a, b) = (i16x32::from_slice(simd, a).into(), i16x32::from_slice(simd, b).into());
            i32x16::simd_from(simd, _mm512_madd_epi16(a, b)).into()
        }
    );

    kernel!(
        #[inline(always)]
        pub fn narrow(simd: Avx2, a: &[i16], b: &[i16]) -> [i32; 8] {
            let (a, b) = (i16x16::from_slice(simd, a).into(), i16x16::from_slice(simd, b).into());
            i32x8::simd_from(simd, _mm256_madd_epi16(a, b)).into()
        }
    );
}
