//! Every guess of how long work takes, in nanoseconds of one recent core.
//!
//! The guesses decide how many threads a job is worth, and which search is tried first. They follow
//! from sizes alone, never from a clock, so the same call does the same work on every machine. A
//! guess that is off by a factor of three does no harm, so most work is counted in the units below.

pub(crate) mod exact;
pub(crate) mod joins;
mod solvers;

use rule90_core::{BLOCK_BITS, Expansion};
pub(crate) use solvers::*;

/// Work that repays waking one more thread.
pub(crate) const WORTH_A_THREAD: f64 = 100_000.0;

/// One step of a loop over single values.
pub(crate) const STEP: f64 = 1.0;
/// Writing 64 bits of a new vector.
pub(crate) const WORD: f64 = 0.5;
/// Reading or converting one byte in bulk.
pub(crate) const BYTE: f64 = 1.0 / 16.0;
/// One multiplication and addition in a matrix product.
pub(crate) const MULTIPLY_ADD: f64 = 0.02;
/// Counting one bit of a vector into sums that are kept as bit planes.
pub(crate) const COUNTED_BIT: f64 = 0.002;
/// Hashing a name, or drawing a random number.
pub(crate) const HASH: f64 = 10.0;

/// Comparing one query of `dim` bits with one item.
pub(crate) fn pair(dim: usize) -> f64 {
    0.5 + 0.35 * dim.div_ceil(BLOCK_BITS) as f64
}

/// Decoding one noisy vector.
pub(crate) fn decoding(expansion: Expansion) -> f64 {
    0.5 * expansion.dim.min(128 * expansion.seed_bits) as f64
}

/// Comparing one real-valued query with one item.
pub(crate) fn weighted_pair(dim: usize) -> f64 {
    5.0 * pair(dim)
}

/// Readying a query of `width` numbers, and scoring some `items` against it.
pub(crate) fn scoring(width: usize, items: usize, nanos_each: f64) -> f64 {
    3.0 * STEP * width as f64 + items as f64 * nanos_each
}

/// Decoding one real-valued query by belief propagation, until it gives up.
pub(crate) fn soft_decoding(expansion: Expansion) -> f64 {
    2000.0 * decoding(expansion)
}
