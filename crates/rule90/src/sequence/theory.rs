//! How well a memory recalls random symbols with its codebook (Frady, Kleyko and Sommer).

use std::f64::consts::{PI, SQRT_2};
use std::iter::successors;

use rule90_core::greatest;
use rule90_core::sequence::Shape;

use super::checked_clip;
use crate::error::check_range;
use crate::limits::{MAX_DIM, check_dim};
use crate::{Growth, Result};

/// The longest history that is planned for. Accuracy worth having would need too many cells beyond.
const MAX_LENGTH: usize = 1 << 20;

/// The size of a sequence memory, and how well it recalls.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MemoryPlan {
    /// The number of cells.
    pub dim: usize,
    /// The largest magnitude of a cell.
    pub clip: usize,
    /// The predicted accuracy for the oldest symbol, with a seeded codebook. Newer symbols do better,
    /// and so do independent bits.
    pub accuracy: f64,
    /// Bytes that the cells take.
    pub state_bytes: usize,
}

/// The chance of recalling the symbol at `delay`, deep in a random stream over `alphabet` symbols.
///
/// This is for items of independent bits. [`MemoryPlan::of`] gives it for seeded ones.
///
/// ```
/// let accuracy = rule90::recall_accuracy(1000, 27, 20, 7)?;
/// assert!(accuracy > rule90::recall_accuracy(1000, 27, 21, 7)?);
/// # Ok::<(), rule90::Error>(())
/// ```
pub fn recall_accuracy(dim: usize, alphabet: usize, delay: usize, clip: usize) -> Result<f64> {
    predict(dim, alphabet, delay, clip, 0.0)
}

/// The same, for items with this many `parities`: sets of three bits whose XOR is always zero.
fn predict(dim: usize, alphabet: usize, delay: usize, clip: usize, parities: f64) -> Result<f64> {
    check_dim(dim)?;
    checked_clip(clip)?;
    require!(alphabet > 0, "the alphabet must have at least 1 symbol");
    require!(
        delay < dim,
        "{dim} cells cannot keep a symbol for {delay} steps: a newer one has come into its place"
    );
    let root = (dim as f64).sqrt();
    // Three cells of a parity lean the same way in the state as in every item. That leaves the
    // variance of a score as it is, but wrong scores reach further up than down.
    let skew = 6.0 * parities / (dim as f64 * root) * cubed_traces(clip) / spread(clip).powi(3);
    Ok(accuracy_at(signal_per_cell(delay, clip) * root, skew, alphabet))
}

/// The parities of a default seed's vector. After `2^j` steps, a cell is the XOR of two cells.
fn parities(dim: usize) -> f64 {
    let spans = successors(Some(Growth::default().seed_bits), |span| span.checked_mul(2));
    spans.take_while(|&span| span < dim).map(|span| (dim - span) as f64).sum()
}

/// The dimension and clip that recall each of the last `length` symbols with `accuracy`, from a
/// seeded codebook or any better one.
///
/// ```
/// let plan = rule90::plan_memory(27, 20, 0.99)?;
/// assert!(rule90::recall_accuracy(plan.dim, 27, 19, plan.clip)? >= 0.99);
/// # Ok::<(), rule90::Error>(())
/// ```
pub fn plan_memory(alphabet: usize, length: usize, accuracy: f64) -> Result<MemoryPlan> {
    require!(0.0 < accuracy && accuracy < 1.0, "the accuracy {accuracy} is not between 0 and 1");
    let mut plan = MemoryPlan::of(MAX_DIM, alphabet, length, None)?;
    require!(
        plan.accuracy >= accuracy,
        "keeping {length} symbols at an accuracy of {accuracy} takes more than {MAX_DIM} cells"
    );
    // With fewer cells than symbols, the permutation would come full circle.
    let mut too_few = length - 1;
    while plan.dim - too_few > 1 {
        let middle = MemoryPlan::of(too_few.midpoint(plan.dim), alphabet, length, Some(plan.clip))?;
        if middle.accuracy >= accuracy {
            plan = middle;
        } else {
            too_few = middle.dim;
        }
    }
    Ok(plan)
}

impl MemoryPlan {
    /// How `dim` cells keep the last `length` symbols, with the given clip or else the best.
    pub fn of(dim: usize, alphabet: usize, length: usize, clip: Option<usize>) -> Result<Self> {
        check_range("the number of symbols to keep", length, 1..=MAX_LENGTH)?;
        let clip = clip.unwrap_or_else(|| best_clip(length - 1));
        let accuracy = predict(dim, alphabet, length - 1, clip, parities(dim))?;
        let state_bytes = 8 * Shape { dim, clip: clip as i16 }.state_words();
        Ok(Self { dim, clip, accuracy, state_bytes })
    }
}

/// The clip that leaves most of the symbol at `delay`. It approaches pi / 2 times the delay's root.
fn best_clip(delay: usize) -> usize {
    let clips = delay.isqrt().max(1)..=2 * delay.isqrt() + 2;
    clips.start() + greatest(clips.clone().map(|clip| signal_per_cell(delay, clip)))
}

/// The mean of a cell that starts uniform, takes a clipped step of +1, then `delay` random ones.
pub(super) fn trace_left(delay: usize, clip: usize) -> f64 {
    modes(clip).map(|(size, fading)| size * libm::pow(fading, delay as f64)).sum()
}

/// The modes of a cell's walk, which are cosines over its levels, the slowest first: the part of
/// each in the newest symbol's trace, and the factor by which it fades in a step.
fn modes(clip: usize) -> impl Iterator<Item = (f64, f64)> {
    let levels = (2 * clip + 1) as f64;
    (0..clip).map(move |mode| {
        let fading = libm::cos(PI * (2 * mode + 1) as f64 / levels);
        (2.0 * (1.0 + fading) / (1.0 - fading) / (levels * levels), fading)
    })
}

/// The sum over all delays of the cube of the trace. The slowest mode is nine tenths of it, and
/// about the other tenth is lost where the permutation breaks parities at the ends of rows.
fn cubed_traces(clip: usize) -> f64 {
    modes(clip).take(1).map(|(size, fading)| size.powi(3) / (1.0 - fading.powi(3))).sum()
}

/// The standard deviation of a cell.
fn spread(clip: usize) -> f64 {
    ((clip * (clip + 1)) as f64 / 3.0).sqrt()
}

/// What is left of a symbol in one cell, in standard deviations of the cell.
fn signal_per_cell(delay: usize, clip: usize) -> f64 {
    trace_left(delay, clip) / spread(clip)
}

/// The chance that a score, raised by `signal`, is the greatest of `alphabet`. Scores have a
/// variance of one, and get their `skew` as cubes of normals (Wilson and Hilferty).
fn accuracy_at(signal: f64, skew: f64, alphabet: usize) -> f64 {
    const STEP: f64 = 1.0 / 16.0;
    let score_of = |normal: f64| {
        let root = 1.0 + skew / 6.0 * (normal - skew / 6.0);
        (normal - skew / 6.0) * (root * root + root + 1.0) / 3.0
    };
    let normal_of = |score: f64| {
        let root = libm::cbrt(1.0 + skew * score / 2.0);
        3.0 * score / (root * root + root + 1.0) + skew / 6.0
    };
    // Summing the misses keeps the digits that matter near an accuracy of 1.
    let misses = (-144..=144).map(|at| {
        let z = f64::from(at) * STEP;
        let needed = normal_of(score_of(z) + signal);
        let beaten = (libm::erfc(needed / SQRT_2) / 2.0).min(1.0 - f64::EPSILON);
        libm::exp(-z * z / 2.0) * -libm::expm1((alphabet - 1) as f64 * libm::log1p(-beaten))
    });
    (1.0 - misses.sum::<f64>() * STEP / (2.0 * PI).sqrt()).max(0.0)
}
