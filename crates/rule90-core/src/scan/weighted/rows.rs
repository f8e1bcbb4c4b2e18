//! The weighted scan along vectors. One bit of each byte at a time is multiplied by a byte of weight.

use alloc::{vec, vec::Vec};

use fearless_simd::prelude::*;

use crate::kernels::expand;
use crate::kernels::gram::{add_products, join};
use crate::scan::Hits;
use crate::simd::{dispatch, lanes, load};
use crate::{BLOCK_BITS, BLOCK_WORDS, Expansion, Level, Rows, bits};

/// The bits of a weight that are multiplied at a time: a *digit*.
const DIGIT_BITS: u32 = 7;
/// The blocks whose sums fit half a lane, at the narrowest level too.
const RUN: usize = 4;
/// The seeds that are grown together.
const GROUP: usize = 8;

/// A digit of each weight in a block. There is a row for each bit of a byte, with an entry for each byte.
#[derive(Clone)]
#[repr(align(64))]
struct Block([[u8; BLOCK_BITS / 8]; 8]);

/// A query's signs, and the digits of its magnitudes from the lowest up.
pub(super) struct Digits {
    signs: Vec<u64>,
    digits: Vec<Vec<Block>>,
}

/// How many digits the largest of `weights` has.
pub(super) fn digits_for(level: Level, weights: &[i32]) -> usize {
    let any = level
        .vectorize(inlined!(|| weights.iter().fold(1, |any, weight| any | weight.unsigned_abs())));
    1 + (any.ilog2() / DIGIT_BITS) as usize
}

impl Digits {
    /// The lowest `count` digits.
    pub fn new(level: Level, weights: &[i32], count: usize) -> Self {
        level.vectorize(inlined!(|| {
            let mut signs = vec![0; bits::padded_words(weights.len())];
            let zeros = vec![Block([[0; BLOCK_BITS / 8]; 8]); signs.len() / BLOCK_WORDS];
            let mut digits = vec![zeros; count];
            for (block, given) in weights.chunks(BLOCK_BITS).enumerate() {
                let mut weights = [0; BLOCK_BITS];
                weights[..given.len()].copy_from_slice(given);
                for (word, weights) in
                    signs[block * BLOCK_WORDS..].iter_mut().zip(weights.as_chunks::<64>().0)
                {
                    *word = (0..64).fold(0, |word, at| word | u64::from(weights[at] < 0) << at);
                }
                for (digits, shift) in digits.iter_mut().zip((0..).step_by(DIGIT_BITS as usize)) {
                    let mut bytes = [0; BLOCK_BITS];
                    for at in 0..BLOCK_BITS {
                        bytes[at] = (weights[at].unsigned_abs() >> shift & 127) as u8;
                    }
                    for (bit, row) in digits[block].0.iter_mut().enumerate() {
                        for (entry, eight) in row.iter_mut().zip(bytes.as_chunks::<8>().0) {
                            *entry = (u64::from_le_bytes(*eight) >> (8 * bit)) as u8;
                        }
                    }
                }
            }
            Self { signs, digits }
        }))
    }

    /// The weight of the positions where `vector` has the other sign.
    #[inline(always)]
    fn distance<S: Simd>(&self, simd: S, vector: &[u64]) -> u32 {
        let (vector, signs) =
            (vector.as_chunks::<BLOCK_WORDS>().0, self.signs.as_chunks::<BLOCK_WORDS>().0);
        let (zeros, mut distance) = (S::i32s::splat(simd, 0), 0);
        for digits in self.digits.iter().rev() {
            let mut total = zeros;
            for ((vector, signs), digits) in
                vector.chunks(RUN).zip(signs.chunks(RUN)).zip(digits.chunks(RUN))
            {
                let mut sums = [zeros; 4];
                for ((vector, signs), digits) in vector.iter().zip(signs).zip(digits) {
                    for part in 0..BLOCK_WORDS / lanes::<S>() {
                        let at = part * lanes::<S>();
                        let differing: S::i32s =
                            (load(simd, vector, at) ^ load(simd, signs, at)).bitcast();
                        for bit in 0..8 {
                            let weights =
                                S::u8s::from_slice(simd, &digits.0[bit][8 * at..][..S::u8s::LEN]);
                            let ones = differing >> bit as u32 & 0x0101_0101;
                            sums[bit % 4] = add_products::<S, true>(
                                simd,
                                sums[bit % 4],
                                ones,
                                S::i32s::from_bytes(weights),
                            );
                        }
                    }
                }
                total += join::<S>((sums[0] + sums[1]) + (sums[2] + sums[3]));
            }
            distance = (distance << DIGIT_BITS) + total.reduce_sum() as u32;
        }
        distance
    }
}

pub(super) fn scan(
    level: Level,
    items: Rows,
    expansion: Option<Expansion>,
    queries: &[Digits],
    hits: &mut dyn Hits,
) {
    let stride = expansion.map_or(0, |expansion| bits::padded_words(expansion.dim));
    let mut grown = vec![0; GROUP.min(items.len()) * stride];
    for first in (0..items.len()).step_by(GROUP) {
        let mut group = items.slice(first..items.len().min(first + GROUP));
        if let Some(expansion) = expansion {
            let grown = &mut grown[..group.len() * stride];
            expand(level, expansion, group, grown, stride);
            group = Rows::new(grown, stride);
        }
        for (query, weights) in queries.iter().enumerate() {
            for (item, vector) in (first..).zip(group.iter()) {
                let distance = dispatch!(level, simd => weights.distance(simd, vector));
                if distance <= hits.bound(query) {
                    hits.offer(query, item, distance);
                }
            }
        }
    }
}
