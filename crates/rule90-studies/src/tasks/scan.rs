//! The memory and the time of one search, for three ways to keep a codebook.

use std::hint::black_box;
use std::time::Instant;

use rule90::{Codebook, Growth, Hypervector, Result};
use rule90_core::{Level, bits, inlined, seeds};
use serde::{Deserialize, Serialize};

use crate::job::Draws;

/// Queries that are timed, one at a time, after one that warms the caches.
const QUERIES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Store {
    Stored,
    Rule90,
    /// Each item is a 64-bit key, and its words are that key's SplitMix64 stream.
    Counter,
}

/// The bytes that the codebook holds, and the nanoseconds that a search takes for each item. The
/// queries are unrelated to the items, so no scan can stop early on a close one.
pub(super) fn time(store: Store, dim: usize, size: usize, draws: &mut Draws) -> Result<Vec<f64>> {
    let book = match store {
        Store::Stored => Codebook::from_vectors(Hypervector::random(size, dim, draws.seed())?)?,
        Store::Rule90 => Codebook::random(size, Growth::to(dim), draws.seed())?,
        Store::Counter => {
            require!((1..=1 << 27).contains(&size), "a scan of keys takes 1 to 2^27, not {size}");
            let keys: Vec<_> = (0..size).map(|_| draws.word()).collect();
            let nanos = nanos(dim, draws, |query| nearest_key(&keys, query))?;
            return Ok(vec![size_of_val(&keys[..]) as f64, nanos / size as f64]);
        }
    };
    let nanos = nanos(dim, draws, |query| book.nearest(query, 1))?;
    Ok(vec![book.nbytes() as f64, nanos / size as f64])
}

fn nanos<T>(
    dim: usize,
    draws: &mut Draws,
    search: impl Fn(&Hypervector) -> Result<T>,
) -> Result<f64> {
    let queries = Hypervector::random(QUERIES, dim, draws.seed())?;
    let queries = (0..QUERIES).map(|at| queries.item(at)).collect::<Result<Vec<_>>>()?;
    search(&queries[0])?;
    let start = Instant::now();
    queries.iter().try_for_each(|query| search(query).map(|found| drop(black_box(found))))?;
    Ok(start.elapsed().as_nanos() as f64 / QUERIES as f64)
}

/// The least distance from `query` to the stream of a key, and that key's place. It has the
/// library's threads and SIMD level, with a key in each lane.
fn nearest_key(keys: &[u64], query: &Hypervector) -> Result<Option<(u64, usize)>> {
    const LANES: usize = 32;
    const BATCH: usize = 2048;
    let (name, dim, mut bytes) = (rule90::simd_level()?, query.dim(), query.to_packed()?);
    let level = Level::available().find(|level| level.name() == name).unwrap_or_else(Level::best);
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    let words: Vec<_> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    let nearest = rule90::in_parallel(keys.len().div_ceil(BATCH), |batch| {
        Ok(level.vectorize(inlined!(|| {
            let (first, mut best) = (batch * BATCH, (u64::MAX, 0));
            for (at, keys) in keys[first..].chunks(LANES).take(BATCH / LANES).enumerate() {
                let (mut lanes, mut distances) = ([0; LANES], [0_u64; LANES]);
                lanes[..keys.len()].copy_from_slice(keys);
                for (place, word) in words.iter().enumerate() {
                    let mask = bits::low_mask(dim - 64 * place);
                    for (distance, &key) in distances.iter_mut().zip(&lanes) {
                        let differences = (seeds::stream(key, place as u64) ^ word) & mask;
                        *distance += u64::from(differences.count_ones());
                    }
                }
                let places = first + at * LANES..;
                best = distances.into_iter().zip(places).take(keys.len()).fold(best, Ord::min);
            }
            best
        })))
    })?;
    Ok(nearest.into_iter().min())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scan_of_keys_equals_a_search_of_their_vectors() -> Result<()> {
        let (keys, dim): (Vec<_>, _) = ((0..5003).map(seeds::mix).collect(), 200);
        let bit = |key, at: u64| seeds::stream(key, at / 64) >> (at % 64) & 1 == 1;
        let bits: Vec<_> =
            keys.iter().flat_map(|&key| (0..dim as u64).map(move |at| bit(key, at))).collect();
        let book = Codebook::from_vectors(Hypervector::from_bits(&bits, dim)?)?;
        for query in [Hypervector::random(1, dim, Some(1))?, book.item(5002)?] {
            let found = book.nearest(&query, 1)?[0][0];
            assert_eq!(nearest_key(&keys, &query)?, Some((found.distance.into(), found.index)));
        }
        Ok(())
    }
}
