//! The sign of a weighted sum of a few rows, in 16-bit lanes. For so few, that beats counting planes.

use fearless_simd::prelude::*;

use crate::simd::dispatch;
use crate::{BLOCK_WORDS, Level, Rows};

const MOST_TERMS: usize = 16;

/// Sets a bit of `negative`, in whole blocks, where the weighted sum of the rows' signs is below
/// zero. Returns false, and does nothing, unless the weights are few and small enough.
pub fn signs_of_sparse_sum(
    level: Level,
    rows: Rows,
    weights: &[i32],
    negative: &mut [u64],
) -> bool {
    assert!(weights.len() == rows.len() && negative.len().is_multiple_of(BLOCK_WORDS));
    dispatch!(level, simd => sum(simd, rows, weights, negative).is_some())
}

#[inline(always)]
fn sum<S: Simd>(simd: S, rows: Rows, weights: &[i32], negative: &mut [u64]) -> Option<()> {
    let (mut terms, mut count, mut total, mut reach) = ([(0, 0); MOST_TERMS], 0, 0_i16, 0_i16);
    for (group, weights) in weights.chunks(64).enumerate() {
        let chunks = weights.chunks_exact(S::i32s::LEN);
        let mut used = chunks
            .remainder()
            .iter()
            .rev()
            .fold(0, |used, &weight| used << 1 | u64::from(weight != 0));
        for chunk in chunks.rev() {
            used = used << S::i32s::LEN | S::i32s::from_slice(simd, chunk).simd_ne(0).to_bitmask();
        }
        while used != 0 {
            let at = used.trailing_zeros() as usize;
            let weight = i16::try_from(weights[at]).ok()?;
            *terms.get_mut(count)? = (64 * group + at, weight);
            reach = reach.checked_add(weight.checked_abs()?)?;
            (count, total, used) = (count + 1, total + weight, used & (used - 1));
        }
    }
    // A sum of signs is `total - 2 * count`: negative when the count is above half the total.
    const ABREAST: usize = 8;
    let (lanes, zero) = (S::i16s::LEN, S::i16s::splat(simd, 0));
    let words = ABREAST * lanes / 64;
    for (at, negative) in negative.chunks_exact_mut(words).enumerate() {
        let mut counts = [zero; ABREAST];
        for &(row, weight) in &terms[..count] {
            let bits = &rows.row(row)[at * words..][..words];
            for part in 0..ABREAST {
                let set =
                    S::mask16s::from_bitmask(simd, bits[part * lanes / 64] >> (part * lanes % 64));
                counts[part] = set.select(counts[part] + weight, counts[part]);
            }
        }
        negative.fill(0);
        for part in 0..ABREAST {
            negative[part * lanes / 64] |=
                counts[part].simd_gt(total >> 1).to_bitmask() << (part * lanes % 64);
        }
    }
    Some(())
}
