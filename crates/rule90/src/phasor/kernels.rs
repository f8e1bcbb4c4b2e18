//! Loops over complex components.
//!
//! They are plain loops, compiled for each SIMD level. Sums keep a fixed number of lanes and fuse
//! no multiplication, so that every level rounds alike.

use std::f32::consts::PI;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex32;
use rule90_core::inlined;

use crate::runtime::level;

/// The phasor at `turns` of the circle.
#[inline(always)]
pub fn turn(turns: f64) -> Complex32 {
    near_turn((turns - turns.round_ties_even()) as f32)
}

/// The same for up to half a turn either way: the square of a Taylor series at half the angle.
#[inline(always)]
fn near_turn(turns: f32) -> Complex32 {
    let half = PI * turns;
    let series = |orders: [f32; 6]| {
        orders
            .iter()
            .fold(1.0, |rest, order| 1.0 - rest * (half * half) * (1.0 / (order * (order - 1.0))))
    };
    let (cos, sin) =
        (series([12.0, 10.0, 8.0, 6.0, 4.0, 2.0]), half * series([13.0, 11.0, 9.0, 7.0, 5.0, 3.0]));
    Complex32::new((cos - sin) * (cos + sin), 2.0 * sin * cos)
}

/// Makes a phase, in 65,536ths of a turn, from each 16 bits of `words`.
///
/// They are first multiplied by the golden ratio's share of a turn. That mixes them, which hides the
/// automaton's linear checks, and leaves similarities the tails of independent phases.
#[inline(always)]
pub fn from_bits(words: &[u64], phasors: &mut [Complex32]) {
    for (phasor, bits) in phasors.iter_mut().zip(cast_slice::<_, u16>(words)) {
        *phasor = near_turn(f32::from(bits.wrapping_mul(40_503) as i16) / 65_536.0);
    }
}

/// The nearest integer to a value of no more than 16 bits. Unlike a cast, this vectorizes.
#[inline(always)]
pub fn rounded(value: f32) -> i16 {
    (value + 12_582_912.0).to_bits() as i16
}

/// The dot product of bytes with numbers of up to 11 bits.
#[inline(always)]
pub fn coarse_dot(a: &[i8], b: &[i16]) -> f32 {
    const WITHOUT_OVERFLOW: usize = 1 << 14;
    let mut total = 0.0;
    for (a, b) in a.chunks(WITHOUT_OVERFLOW).zip(b.chunks(WITHOUT_OVERFLOW)) {
        let mut sum = 0_i32;
        for (&a, &b) in a.iter().zip(b) {
            sum = sum.wrapping_add(i32::from(a) * i32::from(b));
        }
        total += sum as f32;
    }
    total
}

/// Adds the upper half of the lanes to the lower, until `keep` are left.
#[inline(always)]
fn fold<const LANES: usize>(mut sums: [f32; LANES], keep: usize) -> [f32; LANES] {
    let mut half = LANES / 2;
    while half >= keep {
        for lane in 0..half {
            sums[lane] += sums[lane + half];
        }
        half /= 2;
    }
    sums
}

/// The real part of `sum(a * conj(b))`: the dot product of the floats.
pub fn dot(a: &[Complex32], b: &[Complex32]) -> f32 {
    const LANES: usize = 64;
    let (a, a_rest) = cast_slice::<_, f32>(a).as_chunks::<LANES>();
    let (b, b_rest) = cast_slice::<_, f32>(b).as_chunks::<LANES>();
    let sums = level().vectorize(inlined!(|| {
        let mut sums = [0.0; LANES];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..LANES {
                sums[lane] += a[lane] * b[lane];
            }
        }
        sums
    }));
    a_rest.iter().zip(b_rest).fold(fold(sums, 1)[0], |sum, (a, b)| sum + a * b)
}

/// `sum(a * conj(b))`.
#[inline(always)]
pub fn inner(a: &[Complex32], b: &[Complex32]) -> Complex32 {
    const LANES: usize = 16;
    let ((a, a_rest), (b, b_rest)) =
        (a.as_chunks::<{ LANES / 2 }>(), b.as_chunks::<{ LANES / 2 }>());
    let (mut straight, mut crossed) = ([0.0; LANES], [0.0; LANES]);
    for (a, b) in cast_slice::<_, [f32; LANES]>(a).iter().zip(cast_slice::<_, [f32; LANES]>(b)) {
        for lane in 0..LANES {
            straight[lane] += a[lane] * b[lane];
            crossed[lane] += a[lane] * b[lane ^ 1];
        }
    }
    let crossed = fold(crossed, 2);
    let sum = Complex32::new(fold(straight, 1)[0], crossed[1] - crossed[0]);
    a_rest.iter().zip(b_rest).fold(sum, |sum, (a, b)| sum + a * b.conj())
}

/// The cosine of the angle between `a` and `b`, or zero if either is zero.
pub fn cosine(a: &[Complex32], b: &[Complex32]) -> f32 {
    scaled(dot(a, b), norm(a) * norm(b))
}

pub fn norm(a: &[Complex32]) -> f32 {
    dot(a, a).sqrt()
}

/// The cosine, from a dot product and the product of the two norms.
#[inline(always)]
pub fn scaled(dot: f32, norms: f32) -> f32 {
    if norms > 0.0 { (dot / norms).clamp(-1.0, 1.0) } else { 0.0 }
}

/// `a *= b`.
#[inline(always)]
pub fn bind(a: &mut [Complex32], b: &[Complex32]) {
    a.iter_mut().zip(b).for_each(|(a, b)| *a *= b);
}

/// `a *= conj(b)`.
#[inline(always)]
pub fn unbind(a: &mut [Complex32], b: &[Complex32]) {
    a.iter_mut().zip(b).for_each(|(a, b)| *a *= b.conj());
}

/// `sum += weight * item`.
pub fn add(sum: &mut [Complex32], weight: f32, item: &[Complex32]) {
    let (sum, item) = (cast_slice_mut::<_, f32>(sum), cast_slice::<_, f32>(item));
    level()
        .vectorize(inlined!(|| sum.iter_mut().zip(item).for_each(|(sum, x)| *sum += weight * x)));
}

/// Overwrites `sum` with the weighted sum of `items`. Those of no weight are not read.
pub fn superpose<'a>(
    sum: &mut [Complex32],
    weights: &[f32],
    items: impl IntoIterator<Item = &'a [Complex32]>,
) {
    sum.fill(Complex32::ZERO);
    for (&weight, item) in weights.iter().zip(items).filter(|&(&weight, _)| weight != 0.0) {
        add(sum, weight, item);
    }
}

/// Keeps the phase of each component. Zero becomes one.
#[inline(always)]
pub fn normalize(a: &mut [Complex32]) {
    for a in a {
        let magnitude = a.norm_sqr().sqrt();
        let unit = *a * magnitude.recip();
        *a = if magnitude > 0.0 { unit } else { Complex32::ONE };
    }
}

/// The place of the first greatest value.
pub fn greatest(values: &[f32]) -> usize {
    (0..values.len()).fold(0, |best, at| if values[at] > values[best] { at } else { best })
}
