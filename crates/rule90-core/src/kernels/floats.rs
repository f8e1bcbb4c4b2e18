//! Dot products of floats. Every level adds in the same order, so the rounding is the same too.

use fearless_simd::{f32x16, prelude::*};

use crate::Level;
use crate::simd::dispatch;

/// The dot product of `a` and `b`.
pub fn dot(level: Level, a: &[f32], b: &[f32]) -> f32 {
    dispatch!(level, simd => sums(simd, a, b, inlined!(|a, b| [a * b]))[0])
}

/// The dot products of `a` and `b`, of `a` with itself and of `b` with itself, in one pass.
pub fn dot_and_squares(level: Level, a: &[f32], b: &[f32]) -> [f32; 3] {
    dispatch!(level, simd => sums(simd, a, b, inlined!(|a, b| [a * b, a * a, b * b])))
}

/// The sum of each of the `terms`, which are zero for zeros.
#[inline(always)]
fn sums<S: Simd, const N: usize>(
    simd: S,
    a: &[f32],
    b: &[f32],
    terms: impl Fn(f32x16<S>, f32x16<S>) -> [f32x16<S>; N],
) -> [f32; N] {
    assert_eq!(a.len(), b.len());
    let add = inlined!(|sums: &mut [f32x16<S>; N], a: &[f32], b: &[f32]| {
        let terms = terms(f32x16::from_slice(simd, &a[..16]), f32x16::from_slice(simd, &b[..16]));
        for at in 0..N {
            sums[at] += terms[at];
        }
    });
    // Several sets of sums, so that no addition waits for the last.
    let mut sets = [[f32x16::splat(simd, 0.0); N]; 4];
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<64>(), b.as_chunks::<64>());
    for (a, b) in a.iter().zip(b) {
        for set in 0..4 {
            add(&mut sets[set], &a[16 * set..], &b[16 * set..]);
        }
    }
    let ((a, a_rest), (b, b_rest)) = (a_rest.as_chunks::<16>(), b_rest.as_chunks::<16>());
    for (a, b) in a.iter().zip(b) {
        add(&mut sets[0], a, b);
    }
    let (mut a, mut b) = ([0.0; 16], [0.0; 16]);
    for at in 0..16 {
        if at < a_rest.len() {
            (a[at], b[at]) = (a_rest[at], b_rest[at]);
        }
    }
    add(&mut sets[1], &a, &b);

    let mut totals = [0.0; N];
    for at in 0..N {
        totals[at] = ((sets[0][at] + sets[2][at]) + (sets[1][at] + sets[3][at])).reduce_sum();
    }
    totals
}
