//! Packed signs against real weights, 64 for each word. Every level adds in the same order, so the
//! rounding is the same too.

use core::array::from_fn;

use fearless_simd::{f32x16, prelude::*};

use crate::Level;
use crate::simd::dispatch;

/// The words that are multiplied at a time. The weights of four rows then stay in the first cache.
const RUN: usize = 32;
/// The sums that keep the multipliers busy. More would not fit in 16 registers.
const SUMS: usize = 8;

/// The signs of each byte.
#[repr(align(32))]
struct Signs([[f32; 8]; 256]);

static SIGNS: Signs = {
    let (mut signs, mut at) = ([[1.0; 8]; 256], 0);
    while at < 8 * 256 {
        signs[at / 8][at % 8] -= 2.0 * ((at / 8) >> (at % 8) & 1) as f32;
        at += 1;
    }
    Signs(signs)
};

/// A register of the signs of `word`, from bit `first` on.
#[inline(always)]
fn signs<S: Simd>(simd: S, word: u64, first: usize) -> S::f32s {
    let (lanes, bits) = (S::f32s::LEN, word >> first);
    // Only the widest level has registers for masks. On the others, a look-up is quicker.
    if lanes <= 8 {
        return S::f32s::from_slice(simd, &SIGNS.0[bits as u8 as usize][..lanes]);
    }
    let ones = S::f32s::splat(simd, 1.0);
    S::mask32s::from_bitmask(simd, bits).select(-ones, ones)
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
    let (words, lanes) = (vectors[0].len(), S::f32s::LEN);
    let weights = weights.map(|weights| weights.as_chunks::<64>().0);
    assert!(vectors.iter().all(|each| each.len() == words));
    assert!(weights.iter().all(|each| each.len() == words));
    // Each bit of a word has a sum of its own. Those of a `group` of vectors and of some `parts` of
    // a word are in registers at a time.
    let group = if lanes < 16 && V * W > SUMS && V.is_multiple_of(2) { V / 2 } else { V };
    let parts = 1 << (SUMS / (group * W)).clamp(1, 64 / lanes).ilog2();
    let mut all = [[[0.0; 64]; V]; W];
    for start in (0..words).step_by(RUN) {
        let len = RUN.min(words - start);
        let weights: [_; W] = from_fn(inlined!(|row: usize| &weights[row][start..][..len]));
        for step in 0..64 / (parts * lanes) * (V / group) {
            // With few pairs the compiler would unroll this loop, and all sums would compete for registers.
            let step = if (2..=4).contains(&(V * W)) { core::hint::black_box(step) } else { step };
            let (bit, first) = (step / (V / group) * parts * lanes, step % (V / group) * group);
            let vectors: [_; V] =
                from_fn(inlined!(|at: usize| &vectors[first + at % group][start..][..len]));
            let mut sums = [[[S::f32s::splat(simd, 0.0); V]; W]; SUMS];
            for part in 0..parts {
                for row in 0..W {
                    for vector in 0..group {
                        let kept = &all[row][first + vector][bit + part * lanes..][..lanes];
                        sums[part][row][vector] = S::f32s::from_slice(simd, kept);
                    }
                }
            }
            for word in 0..len {
                for part in 0..parts {
                    let (bit, mut own) = (bit + part * lanes, sums[part][0]);
                    for vector in 0..group {
                        own[vector] = signs(simd, vectors[vector][word], bit);
                    }
                    for row in 0..W {
                        let weights =
                            S::f32s::from_slice(simd, &weights[row][word][bit..][..lanes]);
                        for vector in 0..group {
                            // A product with a sign is exact, so fusing it changes nothing.
                            sums[part][row][vector] =
                                own[vector].mul_add(weights, sums[part][row][vector]);
                        }
                    }
                }
            }
            for part in 0..parts {
                for row in 0..W {
                    for vector in 0..group {
                        let kept = &mut all[row][first + vector][bit + part * lanes..][..lanes];
                        sums[part][row][vector].store_slice(kept);
                    }
                }
            }
        }
    }
    let mut dots = [[0.0; V]; W];
    for (dot, sums) in dots.as_flattened_mut().iter_mut().zip(all.as_flattened()) {
        let quarters = sums.as_chunks::<16>().0.iter();
        let zeros = f32x16::splat(simd, 0.0);
        let total = quarters
            .fold(zeros, inlined!(|total, quarter| total + f32x16::load_array_ref(simd, quarter)));
        *dot = total.as_slice().iter().sum();
    }
    dots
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
    dispatch!(level, simd => add(simd, words, step, weights))
}

#[inline(always)]
fn add<S: Simd>(simd: S, words: &[u64], step: f32, weights: &mut [f32]) {
    let (step, lanes) = (S::f32s::splat(simd, step), S::f32s::LEN);
    for (weights, &word) in weights.as_chunks_mut::<64>().0.iter_mut().zip(words) {
        for part in 0..64 / lanes {
            let weights = &mut weights[part * lanes..][..lanes];
            let sum =
                signs(simd, word, part * lanes).mul_add(step, S::f32s::from_slice(simd, weights));
            sum.store_slice(weights);
        }
    }
}
