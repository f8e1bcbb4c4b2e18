//! Loops over the floats of vectors, whether their components are real or complex.
//!
//! Sums keep a fixed number of lanes and fuse no multiplication, so every SIMD level rounds alike.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rule90_core::inlined;
use rule90_core::kernels::floats;

use crate::runtime::level;

/// A sum of squares below this has lost digits to the end of single precision.
pub const FAINT: f32 = 1e-30;

/// The dot product of the floats. Of complex vectors, it is the real part of `sum(a * conj(b))`.
#[inline]
pub fn dot<T: Pod>(a: &[T], b: &[T]) -> f32 {
    floats::dot(level(), cast_slice(a), cast_slice(b))
}

/// The dot product in double precision, where nothing is too faint.
pub fn wide_dot<A: Copy + Into<f64>, B: Copy + Into<f64>>(a: &[A], b: &[B]) -> f64 {
    let mut sums = [0.0; 32];
    let mut add = inlined!(|a: &[A], b: &[B]| {
        sums.iter_mut().zip(a).zip(b).for_each(|((sum, &a), &b)| *sum += a.into() * b.into());
    });
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    level().vectorize(inlined!(|| {
        for (a, b) in a.iter().zip(b) {
            add(a, b);
        }
    }));
    add(a_rest, b_rest);
    sums.iter().sum()
}

/// The cosine of the angle between `a` and `b`, or zero if either is zero.
pub fn cosine<T: Pod>(a: &[T], b: &[T]) -> f32 {
    let [a, b] = [a, b].map(cast_slice::<_, f32>);
    let mut sums = floats::dot_and_squares(level(), a, b).map(f64::from);
    if sums[1].min(sums[2]) < FAINT.into() {
        sums = [wide_dot(a, b), wide_dot(a, a), wide_dot(b, b)];
    }
    let norms = (sums[1] * sums[2]).sqrt();
    if norms > 0.0 { (sums[0] / norms).clamp(-1.0, 1.0) as f32 } else { 0.0 }
}

pub fn norm<T: Pod>(a: &[T]) -> f32 {
    let (square, a) = (dot(a, a), cast_slice::<_, f32>(a));
    if square < FAINT { wide_dot(a, a).sqrt() as f32 } else { square.sqrt() }
}

/// The cosine, from a dot product and the product of the two norms.
#[inline(always)]
pub fn scaled(dot: f32, norms: f32) -> f32 {
    if norms > 0.0 { (dot / norms).clamp(-1.0, 1.0) } else { 0.0 }
}

/// The nearest integer to a value of no more than 22 bits. Unlike a cast, this vectorizes.
#[inline(always)]
pub fn nearest_integer(value: f32) -> i32 {
    // A float of this size has no fraction, so the sum's low bits are the integer.
    const SHIFT: f32 = (3 << 22) as f32;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i32
}

/// `e` to the power of `x`, to twelve digits. Unlike the standard one, this vectorizes. Powers
/// beyond 700 either way count as 700.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    use std::f64::consts::{LN_2, LOG2_E};
    // The low bits of this sum are the whole power of two, in the form that a float's exponent has.
    const SHIFT: f64 = ((3_u64 << 51) + 1023) as f64;
    let x = x.clamp(-700.0, 700.0);
    let shifted = x * LOG2_E + SHIFT;
    let rest = x - (shifted - SHIFT) * LN_2;
    let series = (1..=11).rfold(1.0, |sum, order| 1.0 + sum * (rest * (1.0 / f64::from(order))));
    series * f64::from_bits(shifted.to_bits() << 52)
}

/// Copies `from`, which may be only a few bytes behind `to` in its page, as it is after a small shift.
/// `memcpy` is then ten times slower on AMD's processors.
pub fn copy<T: Pod>(to: &mut [T], from: &[T]) {
    // Without this, the compiler would turn the loop into `memcpy`.
    let zero = std::hint::black_box(0_u32);
    let (to, from) = (cast_slice_mut::<_, u32>(to), cast_slice::<_, u32>(from));
    level().vectorize(inlined!(move || to
        .iter_mut()
        .zip(from)
        .for_each(|(to, from)| *to = from ^ zero)));
}

/// `sum += weight * item`.
pub fn add<T: Pod>(sum: &mut [T], weight: f32, item: &[T]) {
    let (sum, item) = (cast_slice_mut::<_, f32>(sum), cast_slice::<_, f32>(item));
    level()
        .vectorize(inlined!(|| sum.iter_mut().zip(item).for_each(|(sum, x)| *sum += weight * x)));
}

/// Adds weighted rows to `sums` in turn, in double precision.
pub fn add_wide<const ROWS: usize>(sums: &mut [f64], weights: &[f64; ROWS], rows: [&[f32]; ROWS]) {
    level().vectorize(inlined!(|| {
        let (weights, rows) = (*weights, rows.map(|row| &row[..sums.len()]));
        for at in 0..sums.len() {
            let mut sum = sums[at];
            for row in 0..ROWS {
                sum += weights[row] * f64::from(rows[row][at]);
            }
            sums[at] = sum;
        }
    }));
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_has_twelve_digits() {
        for x in (-7000..=7000).map(|at| f64::from(at) / 10.003) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 1e-12, "{x}");
        }
    }
}
