//! Loops over complex components. They are compiled for each SIMD level, and round alike on all.

use std::f32::consts::PI;
use std::f64::consts::TAU;

use num_complex::Complex32;
use rule90_core::inlined;

use crate::model::dense::kernels::FAINT;
use crate::model::mixed;
use crate::runtime::level;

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
#[inline(always)]
pub fn from_bits(words: &[u64], phasors: &mut [Complex32]) {
    for (phasor, bits) in phasors.iter_mut().zip(mixed(words)) {
        *phasor = near_turn(f32::from(bits as i16) / 65_536.0);
    }
}

/// `a *= conj(b)`.
#[inline(always)]
pub fn unbind(a: &mut [Complex32], b: &[Complex32]) {
    a.iter_mut().zip(b).for_each(|(a, b)| *a *= b.conj());
}

/// The component at magnitude one. Zero becomes one.
#[inline(always)]
pub fn phase(component: &Complex32) -> Complex32 {
    let component = component * if component.norm_sqr() < FAINT { 1.0 / FAINT } else { 1.0 };
    let magnitude = component.norm_sqr().sqrt();
    let unit = component * magnitude.recip();
    if magnitude > 0.0 { unit } else { Complex32::ONE }
}
