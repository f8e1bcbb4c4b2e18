//! Loops over complex components.
//!
//! They are plain loops, compiled for each SIMD level. Sums keep a fixed number of lanes and fuse
//! no multiplication, so that every level rounds alike.

use std::f32::consts::PI;
use std::f64::consts::TAU;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex32;
use rule90_core::inlined;
use rule90_core::kernels::floats;

use crate::runtime::level;

/// A sum of squares below this has lost digits to the end of single precision.
const FAINT: f32 = 1e-30;

/// Each component's share of a turn, from minus to plus one half: `atan2`, in a form that vectorizes.
pub fn turns(components: &[Complex32]) -> Vec<f64> {
    let mut turns = vec![0.0; components.len()];
    level().vectorize(inlined!(|| {
        for (turn, each) in turns.iter_mut().zip(components) {
            let (x, y) = (f64::from(each.re.abs()), f64::from(each.im.abs()));
            let (low, high) = if y > x { (x, y) } else { (y, x) };
            // The angle is measured from an axis or a diagonal, so that its series is short.
            let (base, rise, run) = if low > 0.414 * high {
                (0.125, low - high, low + high)
            } else {
                (0.0, low, high + f64::MIN_POSITIVE)
            };
            let slope = rise / run;
            let mut series = 0.0;
            for order in [23.0, 21.0, 19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
                series = 1.0 / (order * TAU) - series * (slope * slope);
            }
            let eighth = base + slope * series;
            let quarter = if y > x { 0.25 - eighth } else { eighth };
            let half = if each.re.is_sign_negative() { 0.5 - quarter } else { quarter };
            *turn = half.copysign(each.im.into());
        }
    }));
    turns
}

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

/// The real part of `sum(a * conj(b))`: the dot product of the floats.
#[inline]
pub fn dot(a: &[Complex32], b: &[Complex32]) -> f32 {
    floats::dot(level(), cast_slice(a), cast_slice(b))
}

/// The same in double precision, where nothing is too faint.
fn wide_dot(a: &[Complex32], b: &[Complex32]) -> f64 {
    let floats = cast_slice::<_, f32>(a).iter().zip(cast_slice::<_, f32>(b));
    floats.map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

/// The cosine of the angle between `a` and `b`, or zero if either is zero.
pub fn cosine(a: &[Complex32], b: &[Complex32]) -> f32 {
    let mut sums = floats::dot_and_squares(level(), cast_slice(a), cast_slice(b)).map(f64::from);
    if sums[1].min(sums[2]) < FAINT.into() {
        sums = [wide_dot(a, b), wide_dot(a, a), wide_dot(b, b)];
    }
    let norms = (sums[1] * sums[2]).sqrt();
    if norms > 0.0 { (sums[0] / norms).clamp(-1.0, 1.0) as f32 } else { 0.0 }
}

pub fn norm(a: &[Complex32]) -> f32 {
    let square = dot(a, a);
    if square < FAINT { wide_dot(a, a).sqrt() as f32 } else { square.sqrt() }
}

/// The cosine, from a dot product and the product of the two norms.
#[inline(always)]
pub fn scaled(dot: f32, norms: f32) -> f32 {
    if norms > 0.0 { (dot / norms).clamp(-1.0, 1.0) } else { 0.0 }
}

/// Copies in short pieces. One long `memcpy` is several times slower on some processors when its ends
/// are a few bytes off the same place in their pages, as they are after a small shift.
pub fn copy(to: &mut [Complex32], from: &[Complex32]) {
    const PIECE: usize = 256;
    to.chunks_mut(PIECE).zip(from.chunks(PIECE)).for_each(|(to, from)| to.copy_from_slice(from));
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

/// The component at magnitude one. Zero becomes one.
#[inline(always)]
pub fn phase(component: &Complex32) -> Complex32 {
    let component = component * if component.norm_sqr() < FAINT { 1.0 / FAINT } else { 1.0 };
    let magnitude = component.norm_sqr().sqrt();
    let unit = component * magnitude.recip();
    if magnitude > 0.0 { unit } else { Complex32::ONE }
}
