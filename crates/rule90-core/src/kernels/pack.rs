//! Moves between packed bits and one number a bit.

use fearless_simd::{i8x64, mask8x64, prelude::*};

use crate::Level;
use crate::simd::dispatch;

/// Which values [`pack`] met.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seen {
    /// A 0.
    pub zero: bool,
    /// A -1.
    pub minus_one: bool,
    /// Anything but 0, 1 and -1.
    pub other: bool,
}

/// Sets a bit of `words` for each value that is 1, clears it for the others, and notes in `seen`
/// what those were.
pub fn pack(level: Level, values: &[i8], words: &mut [u64], seen: &mut Seen) {
    assert!(values.len() <= 64 * words.len());
    dispatch!(level, simd => pack_ones(simd, values, words, seen))
}

#[inline(always)]
fn pack_ones<S: Simd>(simd: S, values: &[i8], words: &mut [u64], seen: &mut Seen) {
    let (chunks, rest) = values.as_chunks::<64>();
    let ones = i8x64::splat(simd, 1);
    let (mut least, mut most, mut smallest) = (ones, ones, ones.cast_unsigned());
    let mut visit = inlined!(|chunk: &[i8; 64]| {
        let chunk = i8x64::load_array_ref(simd, chunk);
        (least, most) = (least.min(chunk), most.max(chunk));
        smallest = smallest.min(chunk.cast_unsigned());
        chunk.simd_eq(1).to_bitmask()
    });
    for (chunk, word) in chunks.iter().zip(&mut *words) {
        *word = visit(chunk);
    }
    if !rest.is_empty() {
        let mut last = [1; 64];
        last[..rest.len()].copy_from_slice(rest);
        words[chunks.len()] = visit(&last) & crate::bits::low_mask(rest.len());
    }
    seen.zero |= smallest.simd_eq(0).any_true();
    seen.minus_one |= least.simd_eq(-1).any_true();
    seen.other |= (least.simd_lt(-1) | most.simd_gt(1)).any_true();
}

/// Sets a bit of the first row where `a * (b + shift)` is above zero, and of the second where it is
/// below. The other bits of their words are cleared.
pub fn pack_sides(level: Level, a: &[f32], b: &[f32], shift: f32, [above, below]: [&mut [u64]; 2]) {
    assert!(a.len() == b.len() && a.len() <= 64 * above.len().min(below.len()));
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<64>(), b.as_chunks::<64>());
    dispatch!(level, simd => {
        for (((a, b), above), below) in a.iter().zip(b).zip(&mut *above).zip(&mut *below) {
            (*above, *below) = sides(simd, a, b, shift);
        }
        if !a_rest.is_empty() {
            let mut last = [[0.0; 64]; 2];
            last[0][..a_rest.len()].copy_from_slice(a_rest);
            last[1][..b_rest.len()].copy_from_slice(b_rest);
            (above[a.len()], below[a.len()]) = sides(simd, &last[0], &last[1], shift);
        }
    })
}

#[inline(always)]
fn sides<S: Simd>(simd: S, a: &[f32; 64], b: &[f32; 64], shift: f32) -> (u64, u64) {
    let mut products = [0.0; 64];
    for at in 0..64 {
        products[at] = a[at] * (b[at] + shift);
    }
    let above = i8x64::from_fn(simd, inlined!(|at: usize| -i8::from(products[at] > 0.0)));
    let below = i8x64::from_fn(simd, inlined!(|at: usize| -i8::from(products[at] < 0.0)));
    (above.simd_lt(0).to_bitmask(), below.simd_lt(0).to_bitmask())
}

/// Writes `symbols[0]` for each clear bit of `words` and `symbols[1]` for each set one.
pub fn unpack(level: Level, words: &[u64], symbols: [i8; 2], values: &mut [i8]) {
    assert!(values.len() <= 64 * words.len());
    dispatch!(level, simd => {
        let (chunks, rest) = values.as_chunks_mut::<64>();
        if !rest.is_empty() {
            rest.copy_from_slice(&spread(simd, words[chunks.len()], symbols)[..rest.len()]);
        }
        for (chunk, &word) in chunks.iter_mut().zip(words) {
            *chunk = spread(simd, word, symbols);
        }
    })
}

#[inline(always)]
fn spread<S: Simd>(simd: S, word: u64, [clear, set]: [i8; 2]) -> [i8; 64] {
    let mask = mask8x64::from_bitmask(simd, word);
    mask.select(i8x64::splat(simd, set), i8x64::splat(simd, clear)).into()
}

/// Adds `weight` to a sum for each clear bit of `words`, and subtracts it for each set one.
/// There are 64 sums a word, and they wrap on overflow.
pub fn add_signs(level: Level, words: &[u64], weight: i64, sums: &mut [i64]) {
    assert_eq!(sums.len(), 64 * words.len());
    dispatch!(level, simd => add_signs_in(simd, words, weight, sums))
}

#[inline(always)]
fn add_signs_in<S: Simd>(simd: S, words: &[u64], weight: i64, sums: &mut [i64]) {
    let (plus, minus) = (S::i64s::splat(simd, weight), S::i64s::splat(simd, weight.wrapping_neg()));
    for (sums, &word) in sums.as_chunks_mut::<64>().0.iter_mut().zip(words) {
        for (at, sums) in sums.chunks_exact_mut(S::i64s::LEN).enumerate() {
            let set = S::mask64s::from_bitmask(simd, word >> (at * S::i64s::LEN));
            (S::i64s::from_slice(simd, sums) + set.select(minus, plus)).store_slice(sums);
        }
    }
}
