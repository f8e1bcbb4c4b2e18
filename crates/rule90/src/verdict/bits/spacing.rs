//! How close a stranger comes to a codebook: as close as its items come to each other.

use rule90_core::{BLOCK_WORDS, Rows, inlined, kernels};

use super::{Book, Threshold, for_expansions};
use crate::Result;
use crate::runtime::level;

/// Items that stand for the whole codebook.
const PROBES: usize = 64;
/// Items around each probe that get a quick look: a power of two.
const WINDOW: usize = 4096;

/// The lower tail of the distance from an item to its nearest other one, as a power law.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spacing {
    /// The lower quartile, where the tail starts.
    quartile: f64,
    exponent: f64,
}

impl Spacing {
    /// That of `book`, whose vectors are `rows`, unless its items look independent.
    pub fn of(book: &Book, rows: Rows) -> Result<Option<Self>> {
        let probes: Vec<_> = (0..rows.len()).step_by(rows.len().div_ceil(PROBES)).collect();
        let independent = Threshold::new(book.dim(), [book.len()].into_iter());
        let limit = for_expansions(&[book], independent).limit();
        let suspect = book.threshold().limit() < limit
            || probes.iter().any(|&probe| has_neighbour(rows, probe, limit));
        if !suspect {
            return Ok(None);
        }
        let nearest = book.neighbours(&probes)?;
        let mut distances: Vec<_> =
            nearest.iter().filter_map(|others| Some(others.first()?.distance)).collect();
        distances.sort_unstable();
        let alike = distances.first().is_some_and(|&least| least <= limit);
        Ok(Self::fitted(&distances).filter(|_| alike))
    }

    /// Hill's estimate from the lowest quarter of `sorted` distances.
    fn fitted(sorted: &[u32]) -> Option<Self> {
        let count = (sorted.len() / 4).max(1);
        let quartile = f64::from(*sorted.get(count)?);
        let depth: f64 =
            sorted[..count].iter().map(|&each| (quartile / f64::from(each)).ln()).sum();
        // A few distances can agree by chance, so some depth is always assumed.
        Some(Self { quartile, exponent: count as f64 / (depth + 0.1) })
    }

    /// How unlikely, in nats, a stranger is to come within `distance` of an item.
    pub fn surprise(&self, distance: u32) -> f64 {
        self.exponent * (self.quartile / f64::from(distance)).ln().max(0.0)
    }
}

/// Whether a quick look shows a different item within `limit` of `probe`. Independent codebooks pay
/// for this too, so it ranks by the first block alone.
fn has_neighbour(rows: Rows, probe: usize, limit: u32) -> bool {
    let end = rows.len().min(WINDOW.max(probe + WINDOW / 2));
    let (window, probe) = (rows.slice(end.saturating_sub(WINDOW)..end), rows.row(probe));
    let mut distances = vec![0; window.len()];
    kernels::distances(level(), window, &probe[..BLOCK_WORDS], &mut distances);
    // Keys sort by distance and end in the place. The zero of the probe and of its duplicates wraps
    // around to the greatest.
    let key = |(distance, at): (&u32, u32)| distance.wrapping_sub(1) << WINDOW.ilog2() | at;
    let least =
        level().vectorize(inlined!(|| distances.iter().zip(0..).map(key).fold(!0, u32::min)));
    let distance = kernels::distance(level(), window.row(least as usize % WINDOW), probe);
    (1..=limit).contains(&distance)
}
