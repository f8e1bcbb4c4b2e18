//! Encoders of one number.

use std::ops::RangeInclusive;

use rule90_core::{bits, inlined};

use super::digits::write_digit;
use super::patterns;
use crate::error::check_finite;
use crate::runtime::{cost, level};
use crate::{Hypervector, Result, Setting};

/// Binary digits of a number's place in its range.
const DIGITS: usize = 16;

/// How a number becomes a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scalar {
    /// A random vector, whose bits flip one by one until, at the top, it is unrelated.
    Level,
    /// As many leading bits set as the number is far through its range.
    Thermometer,
    /// As levels, on a range whose ends meet. Opposite points are unrelated.
    Circular,
}
named!(Scalar, "encoding", { Level = "level", Thermometer = "thermometer", Circular = "circular" });

/// Encodes numbers so that the distance between vectors follows the distance between them.
///
/// ```
/// use rule90::learn::{Scalar, ScalarEncoder};
///
/// let hours = ScalarEncoder::new(Scalar::Circular, 0.0..=24.0, 10_000, 1)?;
/// let distances = hours.encode(&[1.0, 11.0])?.hamming(&hours.encode(&[23.0])?)?;
/// assert!(distances[0] < 1000 && distances[1] > 4500);
/// # Ok::<(), rule90::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ScalarEncoder {
    kind: Scalar,
    low: f64,
    high: f64,
    clip: bool,
    /// The digits of a random phase for each position, the vector to start from, and the bits of it
    /// that can flip.
    patterns: Hypervector,
}

impl ScalarEncoder {
    /// An encoder for `range`, whose random patterns grow from `seed`.
    pub fn new(kind: Scalar, range: RangeInclusive<f64>, dim: usize, seed: u64) -> Result<Self> {
        let (low, high) = range.into_inner();
        let rises = low < high && (high - low).is_finite();
        require!(rises, "the range must be finite and rise, but it is from {low} to {high}");
        let count = if kind == Scalar::Thermometer { 0 } else { DIGITS + 2 };
        Ok(Self { kind, low, high, clip: false, patterns: patterns(count, dim, seed)? })
    }

    /// Whether a number outside the range counts as the nearer end. Otherwise it is an error,
    /// except on a circle.
    pub fn clip(self, clip: bool) -> Self {
        Self { clip, ..self }
    }

    /// A vector for each number.
    pub fn encode(&self, values: &[f64]) -> Result<Hypervector> {
        let Self { low, high, .. } = *self;
        check_finite("value", values)?;
        let is_bounded = !self.clip && self.kind != Scalar::Circular;
        if is_bounded
            && let Some(at) = values.iter().position(|value| !(low..=high).contains(value))
        {
            let fault =
                format!("value {at} is {}, outside the range from {low} to {high}", values[at]);
            return Err(Setting::Clip.needed(fault + ": widen it, or clip the values"));
        }
        let dim = self.patterns.dim();
        Hypervector::from_fn(values.len(), dim, 4.0 * cost::WORD, |index, row| {
            let place = (values[index] - low) / (high - low);
            level().vectorize(inlined!(|| match self.kind {
                Scalar::Level => self.shift(place.clamp(0.0, 1.0), row),
                Scalar::Circular => self.shift(place.rem_euclid(1.0), row),
                Scalar::Thermometer => {
                    bits::complement(row, (place.clamp(0.0, 1.0) * dim as f64).round() as usize)
                }
            }))
        })
    }

    /// Adds `place` to every position's phase. A level flips where the sum carries out, and a
    /// point on a circle where its top digit is set.
    #[inline(always)]
    fn shift(&self, place: f64, row: &mut [u64]) {
        let number = (place * f64::from(1 << DIGITS)).round() as i64;
        let digit = if self.kind == Scalar::Level { DIGITS } else { DIGITS - 1 };
        write_digit(self.patterns.rows().words(), number, digit, row);
        let (start, flips) = (self.patterns.row(DIGITS), self.patterns.row(DIGITS + 1));
        // For a level, `write_digit` took the row of `start` for one more digit. That is undone here.
        let stray = if self.kind == Scalar::Level { !0 } else { 0 };
        for ((word, start), flips) in row.iter_mut().zip(start).zip(flips) {
            *word = start ^ (flips & (*word ^ (start & stray)));
        }
    }
}
