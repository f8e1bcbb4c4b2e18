//! How well a memory recalls random symbols with its codebook (Frady, Kleyko and Sommer).

use std::f64::consts::{PI, SQRT_2};

use rule90_core::sequence::Shape;

use super::checked_clip;
use crate::Result;
use crate::limits::{MAX_DIM, check_dim};

/// The longest history that is planned for. Accuracy worth having would need too many cells beyond.
const MAX_LENGTH: usize = 1 << 20;

/// The size of a sequence memory, and how well it recalls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MemoryPlan {
    /// The number of cells.
    pub dim: usize,
    /// The largest magnitude of a cell.
    pub clip: usize,
    /// The predicted accuracy for the oldest symbol. Newer ones do better.
    pub accuracy: f64,
    /// Bytes that the cells take.
    pub state_bytes: usize,
}

/// The chance of recalling the symbol at `delay`, deep in a random stream over `alphabet` symbols.
///
/// ```
/// let accuracy = rule90::recall_accuracy(1000, 27, 20, 7)?;
/// assert!(accuracy > rule90::recall_accuracy(1000, 27, 21, 7)?);
/// # Ok::<(), rule90::Error>(())
/// ```
pub fn recall_accuracy(dim: usize, alphabet: usize, delay: usize, clip: usize) -> Result<f64> {
    check_dim(dim)?;
    checked_clip(clip)?;
    require!(alphabet > 0, "the alphabet must have at least 1 symbol");
    Ok(accuracy_at(signal_a_cell(delay, clip) * (dim as f64).sqrt(), alphabet))
}

/// The dimension and clip that recall each of the last `length` symbols with `accuracy`.
///
/// ```
/// let plan = rule90::plan_memory(27, 20, 0.99)?;
/// assert!(rule90::recall_accuracy(plan.dim, 27, 19, plan.clip)? >= 0.99);
/// # Ok::<(), rule90::Error>(())
/// ```
pub fn plan_memory(alphabet: usize, length: usize, accuracy: f64) -> Result<MemoryPlan> {
    require!(
        0.0 < accuracy && accuracy < 1.0,
        "the accuracy must be between 0 and 1, not {accuracy}"
    );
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
        require!(
            (1..=MAX_LENGTH).contains(&length),
            "the number of symbols to keep must be from 1 to {MAX_LENGTH}, not {length}"
        );
        let clip = clip.unwrap_or_else(|| best_clip(length - 1));
        let accuracy = recall_accuracy(dim, alphabet, length - 1, clip)?;
        let state_bytes = 8 * Shape { dim, clip: checked_clip(clip)? }.state_words();
        Ok(Self { dim, clip, accuracy, state_bytes })
    }
}

/// The clip that leaves most of the symbol at `delay`. It approaches pi / 2 times the delay's root.
fn best_clip(delay: usize) -> usize {
    let clips = delay.isqrt().max(1)..=2 * delay.isqrt() + 2;
    let signals: Vec<f64> = clips.clone().map(|clip| signal_a_cell(delay, clip)).collect();
    clips.start() + super::recall::best(&signals)
}

/// The mean of a cell that starts uniform, takes a clipped step of +1, then `delay` random ones.
///
/// The walk's modes are cosines over its levels, and each fades by its own factor a step.
pub(super) fn trace_left(delay: usize, clip: usize) -> f64 {
    let levels = (2 * clip + 1) as f64;
    let modes = (0..clip).map(|mode| {
        let fading = libm::cos(PI * (2 * mode + 1) as f64 / levels);
        (1.0 + fading) / (1.0 - fading) * libm::pow(fading, delay as f64)
    });
    2.0 * modes.sum::<f64>() / (levels * levels)
}

/// What is left of a symbol in one cell, in standard deviations of the cell.
fn signal_a_cell(delay: usize, clip: usize) -> f64 {
    trace_left(delay, clip) / ((clip * (clip + 1)) as f64 / 3.0).sqrt()
}

/// The chance that a unit normal, raised by `signal`, is the greatest of `alphabet`.
fn accuracy_at(signal: f64, alphabet: usize) -> f64 {
    const STEP: f64 = 1.0 / 16.0;
    // Summing the misses keeps the digits that matter near an accuracy of 1.
    let misses = (-144..=144).map(|at| {
        let z = f64::from(at) * STEP;
        let beaten = (libm::erfc((z + signal) / SQRT_2) / 2.0).min(1.0 - f64::EPSILON);
        libm::exp(-z * z / 2.0) * -libm::expm1((alphabet - 1) as f64 * libm::log1p(-beaten))
    });
    (1.0 - misses.sum::<f64>() * STEP / (2.0 * PI).sqrt()).max(0.0)
}
