//! Reading a pixel as ink of a colour. A *tint* is what a colour adds to the background.

use super::grid::{self, Color};

/// The squared tangent of the angle between white and yellow. A pixel that is so far from a tint's
/// direction holds none of it.
const OTHER_HUE: f32 = 0.5;
/// Noise seldom moves a pixel from a tint's direction by this many times its variance.
const NOISE_ALLOWED: f32 = 5.0;
/// Shades of one hue explain a pixel equally well. This much favours the one that it is full of.
const FULL_INK_BONUS: f32 = 0.02;

/// How far a pixel has a tint's hue, from 0 to 1. `along` and `across` are the squares of its parts
/// in the tint's direction and off it. `noise` is each channel's variance.
#[inline(always)]
pub(super) fn purity(along: f32, across: f32, noise: f32) -> f32 {
    let excess = (across - NOISE_ALLOWED * noise).max(0.0);
    (1.0 - excess / (OTHER_HUE * along + 1e-12)).max(0.0)
}

/// The index of the tint that explains a pixel best, with at most full ink.
#[inline(always)]
pub(super) fn nearest_tint(pixel: Color, tints: impl Iterator<Item = Color>) -> usize {
    let (mut best, bonus) = ((f32::MIN, 0), FULL_INK_BONUS * grid::dot(pixel, pixel));
    for (index, tint) in tints.enumerate() {
        let (dot, square) = (grid::dot(pixel, tint), grid::dot(tint, tint));
        let ink = (dot / (square + 1e-12)).clamp(0.0, 1.0);
        let gain = ink * (2.0 * dot - ink * square + bonus);
        if gain > best.0 {
            best = (gain, index);
        }
    }
    best.1
}
