//! Packed signs against real weights, 64 for each word. Every level adds in the same order, so the
//! rounding is the same too.

use fearless_simd::{f32x16, mask32x16, prelude::*};

use crate::Level;
use crate::simd::dispatch;

/// `values`, negated where quarter `part` of `word` has a set bit.
#[inline(always)]
fn signed<S: Simd>(simd: S, word: u64, part: usize, values: f32x16<S>) -> f32x16<S> {
    mask32x16::from_bitmask(simd, word >> (16 * part)).select(-values, values)
}

/// The dot products of the signs of each of `vectors` with each of `weights`. All pairs share their
/// loads, and a result does not depend on which others it is found with.
pub fn dot_real_signs<const V: usize, const W: usize>(
    level: Level,
    vectors: [&[u64]; V],
    weights: [&[f32]; W],
) -> [[f32; V]; W] {
    dispatch!(level, simd => dots(simd, vectors, weights))
}

#[inline(always)]
fn dots<S: Simd, const V: usize, const W: usize>(
    simd: S,
    vectors: [&[u64]; V],
    weights: [&[f32]; W],
) -> [[f32; V]; W] {
    let words = vectors[0].len();
    let weights = weights.map(|weights| weights.as_chunks::<16>().0.as_chunks::<4>().0);
    assert!(vectors.iter().all(|each| each.len() == words));
    assert!(weights.iter().all(|each| each.len() == words));
    let (zeros, ones) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
    // Each quarter of a word has sums of its own. One pair keeps all four in registers, and many
    // pairs take them in turn.
    let together = if V * W < 4 { 4 } else { 1 };
    let mut totals = [[zeros; V]; W];
    for first in (0..4).step_by(together) {
        let mut sums = [[[zeros; V]; W]; 4];
        for word in 0..words {
            for part in 0..together {
                let mut signs = [ones; V];
                for vector in 0..V {
                    signs[vector] = signed(simd, vectors[vector][word], first + part, ones);
                }
                for row in 0..W {
                    let weights = f32x16::load_array_ref(simd, &weights[row][word][first + part]);
                    for vector in 0..V {
                        // A product with a sign is exact, so fusing it changes nothing.
                        sums[part][row][vector] =
                            signs[vector].mul_add(weights, sums[part][row][vector]);
                    }
                }
            }
        }
        for part in 0..together {
            for row in 0..W {
                for vector in 0..V {
                    totals[row][vector] += sums[part][row][vector];
                }
            }
        }
    }
    totals.map(|row| row.map(|total| total.as_slice().iter().sum()))
}

/// The dot product of the signs of `words` with `values`, in double precision.
pub fn dot_exact_signs(level: Level, words: &[u64], values: &[f64]) -> f64 {
    let signed = inlined!(|value: f64, bits: u64| f64::from_bits(value.to_bits() ^ bits & 1 << 63));
    let ((whole, rest), mut sums) = (values.as_chunks::<64>(), [0.0; 16]);
    level.vectorize(inlined!(|| {
        let mut local = [0.0; 16];
        for (values, &word) in whole.iter().zip(words) {
            for (part, values) in values.as_chunks::<16>().0.iter().enumerate() {
                let bits = word >> (16 * part);
                for lane in 0..16 {
                    local[lane] += signed(values[lane], bits << (63 - lane));
                }
            }
        }
        sums = local;
    }));
    let rest =
        rest.iter().zip(0..).map(|(&value, at)| signed(value, words[whole.len()] << (63 - at)));
    // A sum from zero has no sign of its own, so all scores of zero tie.
    sums.into_iter().chain(rest).fold(0.0, |sum, term| sum + term)
}

/// Adds `step` times the signs of `words` to `weights`.
pub fn add_real_signs(level: Level, words: &[u64], step: f32, weights: &mut [f32]) {
    assert_eq!(weights.len(), 64 * words.len());
    dispatch!(level, simd => {
        let step = f32x16::splat(simd, step);
        for (weights, &word) in weights.as_chunks_mut::<64>().0.iter_mut().zip(words) {
            for (part, weights) in weights.as_chunks_mut::<16>().0.iter_mut().enumerate() {
                let sum = f32x16::load_array_ref(simd, weights) + signed(simd, word, part, step);
                sum.store_slice(weights);
            }
        }
    })
}
