//! What the searches of a factorization take, and what they may take.

use rule90_core::BLOCK_BITS;

use super::{MULTIPLY_ADD, pair};

/// The work that one query may take by default.
pub(crate) const BUDGET: f64 = 30e9;
/// The work that is spent on a search that is unlikely to succeed.
pub(crate) const LONG_SHOT: f64 = BUDGET / 100.0;
/// The shortest turn of a search. Below it, pausing would cost as much as searching.
pub(crate) const SHORTEST_TURN: f64 = 200_000.0;
/// Work up to this is started without asking whether it fits the time limit.
pub(crate) const NEGLIGIBLE: f64 = 1e7;

/// Comparing some `queries` of so many `floats` with one item.
pub(crate) fn dense_pairs(floats: usize, queries: usize) -> f64 {
    floats as f64 * (0.25 + MULTIPLY_ADD * queries as f64)
}

/// One factor's share of an iteration of the sparse resonator on bits, and what it takes more to
/// sum all items, as the classic one does.
pub(crate) fn binary_update(items: usize, dim: usize, stored: bool) -> (f64, f64) {
    let (items, blocks) = (items as f64, dim.div_ceil(BLOCK_BITS) as f64);
    let (comparing, summing) = match (items * blocks < 131_072.0, stored) {
        (true, _) => (0.6, 1.0), // Few enough to keep expanded.
        (false, true) => (2.5, 12.0),
        (false, false) => (1.0, 12.0),
    };
    (100.0 + 60.0 * blocks + items * (1.0 + blocks * comparing), items * blocks * summing)
}

/// One factor's share of an iteration of a resonator on phasors.
pub(crate) fn phasor_update(items: usize, dim: usize) -> f64 {
    200.0 + (items as f64 + 20.0) * (5.0 + dim as f64 / 32.0)
}

/// Inverting the Gram matrix of some `items`, and multiplying by the inverse once.
pub(crate) fn least_squares(items: usize) -> (f64, f64) {
    let items = items as f64;
    (1e5 + items.powi(3), items * items / 4.0)
}

/// Making one item of a merged codebook of bits, for each codebook that is bound in.
pub(crate) fn merging(dim: usize) -> f64 {
    20.0 + dim as f64 / 100.0
}

/// Trying all `space` combinations of so many `factors` of bits, in so many `scans`.
pub(crate) fn binary_enumeration(space: f64, scans: f64, factors: usize, dim: usize) -> f64 {
    (space + 8.0 * factors as f64 * scans) * pair(dim) + 100.0 * scans
}

/// The same for phasors.
pub(crate) fn phasor_enumeration(space: f64, scans: f64, factors: usize, dim: usize) -> f64 {
    dim as f64 * (2.0 * MULTIPLY_ADD * space + factors as f64 * scans)
}
