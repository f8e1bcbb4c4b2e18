//! A number for each position, in two's complement, with a row of words for each binary digit.

use rule90_core::inlined;

use crate::runtime::level;

/// `total += part`. A row is as long as `carries`.
pub(super) fn add_digits(total: &mut [u64], part: &[u64], carries: &mut [u64]) {
    let (stride, sign) = (carries.len(), part.len() - carries.len());
    carries.fill(0);
    level().vectorize(inlined!(|| {
        for (place, total) in total.chunks_exact_mut(stride).enumerate() {
            let part = &part[sign.min(place * stride)..];
            for ((a, &b), carry) in total.iter_mut().zip(part).zip(&mut *carries) {
                (*a, *carry) = (*a ^ b ^ *carry, (*a & b) | ((*a ^ b) & *carry));
            }
        }
    }));
}

/// Overwrites `vector` with the binary digit at `place` of `start + total`.
pub(super) fn write_digit(total: &[u64], start: i64, place: usize, vector: &mut [u64]) {
    let (stride, sign) = (vector.len(), total.len() - vector.len());
    let digits =
        |at: usize| (&total[sign.min(at * stride)..], (start >> at & 1).wrapping_neg() as u64);
    vector.fill(0);
    level().vectorize(inlined!(|| {
        for (row, bit) in (0..place).map(digits) {
            for (carry, word) in vector.iter_mut().zip(row) {
                *carry = (*carry & word) | ((*carry | word) & bit);
            }
        }
        let (row, bit) = digits(place);
        vector.iter_mut().zip(row).for_each(|(carry, word)| *carry ^= word ^ bit);
    }));
}
