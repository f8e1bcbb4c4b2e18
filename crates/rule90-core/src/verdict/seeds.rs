//! Seeds that are far from random, such as counting numbers, grow into items that resemble each
//! other.

use crate::{Expansion, Rows, automaton, bits};

/// Seeds that stand for all.
const SAMPLES: usize = 24;
/// Their mean distance is skewed towards zero. Random seeds still stay within this many standard
/// deviations.
const SIGMAS: f64 = 8.0;

/// Whether `seeds` differ in clearly fewer bits than random ones would. Duplicates do not count.
pub fn are_alike(seeds: Rows, seed_bits: usize) -> bool {
    let sample = seeds.iter().step_by(seeds.len().div_ceil(SAMPLES).max(1));
    let (mut pairs, mut total) = (0, 0);
    for (at, a) in sample.clone().enumerate() {
        for b in sample.clone().take(at) {
            let distance: u32 = a.iter().zip(b).map(|(a, b)| (a ^ b).count_ones()).sum();
            pairs += u64::from(distance > 0);
            total += u64::from(distance);
        }
    }
    let compared = pairs as f64 * seed_bits as f64;
    compared - 2.0 * total as f64 > SIGMAS * libm::sqrt(compared)
}

/// The distance between the whole rows that grow from two seeds which differ in one bit. The scratch
/// holds two seeds.
pub(super) fn one_bit_apart(code: Expansion, scratch: &mut [u64]) -> u32 {
    let rings = &mut scratch[..2 * code.seed_words()];
    rings.fill(0);
    let (mut row, mut next) = rings.split_at_mut(code.seed_words());
    row[0] = 1;
    let mut distance = 0;
    for reach in code.reaches().take(code.dim / code.seed_bits) {
        distance += bits::count(row);
        automaton::jump(row, code.seed_bits, reach, next);
        (row, next) = (next, row);
    }
    distance
}
