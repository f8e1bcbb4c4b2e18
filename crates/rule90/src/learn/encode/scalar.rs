//! Encoders of one number.

use std::ops::RangeInclusive;

use rule90_core::{bits, inlined};

use super::patterns;
use crate::error::check_finite;
use crate::runtime::{cost, level, memory};
use crate::{Hypervector, Result, Setting};

/// Binary digits of a number's place in its range.
const DIGITS: usize = 16;
const STEPS: u32 = 1 << DIGITS;
/// The most vectors that are kept ready, and their most bits. They stay in the second cache.
const MOST_MARKS: usize = 256;
const MARKED_BITS: usize = 1 << 22;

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
    /// The vectors at even marks along the range. One between is a copy, with a few bits flipped.
    marks: Hypervector,
    /// In order, each step at which a bit flips, and that bit.
    flips: Vec<(u32, u32)>,
    /// For each mark, the first flip after it.
    firsts: Vec<usize>,
}

impl ScalarEncoder {
    /// An encoder for `range`, whose random patterns grow from `seed`.
    pub fn new(kind: Scalar, range: RangeInclusive<f64>, dim: usize, seed: u64) -> Result<Self> {
        let (low, high) = range.into_inner();
        let rises = low < high && (high - low).is_finite();
        require!(rises, "the range must be finite and rise, but it is from {low} to {high}");
        let (mut vector, flips) = match kind {
            Scalar::Thermometer => (Hypervector::zeros(1, dim)?, Vec::new()),
            _ => course(&patterns(DIGITS + 2, dim, seed)?, kind)?,
        };
        let count = if flips.is_empty() {
            1
        } else {
            1 << (MARKED_BITS / dim).clamp(1, MOST_MARKS).ilog2()
        };
        let (mut marks, mut firsts, mut done) = (Hypervector::zeros(count, dim)?, Vec::new(), 0);
        for mark in 0..count {
            done +=
                flip_until(&flips[done..], mark as u32 * (STEPS / count as u32), vector.row_mut(0));
            marks.row_mut(mark).copy_from_slice(vector.row(0));
            firsts.push(done);
        }
        Ok(Self { kind, low, high, clip: false, marks, flips, firsts })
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
        let (dim, stride, count) = (self.marks.dim(), self.marks.stride(), self.firsts.len());
        let write = inlined!(|first: usize, rows: &mut [u64]| {
            for (row, value) in rows.chunks_exact_mut(stride).zip(&values[first..]) {
                let place = (value - low) / (high - low);
                let place = if self.kind == Scalar::Circular {
                    place.rem_euclid(1.0)
                } else {
                    place.clamp(0.0, 1.0)
                };
                if self.kind == Scalar::Thermometer {
                    row.fill(0);
                    bits::complement(row, (place * dim as f64).round() as usize);
                    continue;
                }
                let step = (place * f64::from(STEPS)).round() as u32;
                let mark = ((step as usize * count) >> DIGITS).min(count - 1);
                row.copy_from_slice(self.marks.row(mark));
                flip_until(&self.flips[self.firsts[mark]..], step, row);
            }
        });
        Hypervector::from_runs(values.len(), dim, cost::WORD, |first, rows| {
            level().vectorize(inlined!(|| write(first, rows)));
        })
    }
}

/// Makes the `flips` up to a `step`, and returns how many those were.
#[inline(always)]
fn flip_until(flips: &[(u32, u32)], step: u32, vector: &mut [u64]) -> usize {
    flips
        .iter()
        .take_while(|flip| flip.0 <= step)
        .map(|flip| bits::toggle(vector, flip.1 as usize))
        .count()
}

/// The vector at the start of the range, and the flips from there.
///
/// The `patterns` are the digits of a random phase for each position, a vector to start from, and the bits
/// of it that can flip. Each step adds one to every phase. A level flips where that carries out, and a
/// point on a circle is flipped while its top digit is set.
fn course(patterns: &Hypervector, kind: Scalar) -> Result<(Hypervector, Vec<(u32, u32)>)> {
    let (mut start, mut flips) =
        (patterns.item(DIGITS)?, memory::with_capacity(2 * patterns.dim())?);
    for bit in (0..patterns.dim()).filter(|&bit| bits::get(patterns.row(DIGITS + 1), bit)) {
        let phase: u32 =
            (0..DIGITS).map(|digit| u32::from(bits::get(patterns.row(digit), bit)) << digit).sum();
        if kind == Scalar::Level {
            flips.push((STEPS - phase, bit as u32));
        } else {
            let step = STEPS / 2 - phase % (STEPS / 2);
            flips.extend([(step, bit as u32), (step + STEPS / 2, bit as u32)]);
            if phase >= STEPS / 2 {
                bits::toggle(start.row_mut(0), bit);
            }
        }
    }
    flips.sort_unstable();
    flips.shrink_to_fit();
    Ok((start, flips))
}
