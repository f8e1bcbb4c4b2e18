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

/// The dot product of the signs of `words` with `weights`.
pub fn dot_real_signs(level: Level, words: &[u64], weights: &[f32]) -> f32 {
    assert_eq!(weights.len(), 64 * words.len());
    dispatch!(level, simd => dot(simd, words, weights))
}

#[inline(always)]
fn dot<S: Simd>(simd: S, words: &[u64], weights: &[f32]) -> f32 {
    let mut sums = [f32x16::splat(simd, 0.0); 4];
    for (weights, &word) in weights.as_chunks::<64>().0.iter().zip(words) {
        for (part, weights) in weights.as_chunks::<16>().0.iter().enumerate() {
            sums[part] += signed(simd, word, part, f32x16::load_array_ref(simd, weights));
        }
    }
    (sums[0] + sums[1] + sums[2] + sums[3]).as_slice().iter().sum()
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
