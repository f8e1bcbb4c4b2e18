//! The weighted scan on tiles of planes.
//!
//! Plainly, each plane would be added once for each binary digit of its weight. Here it is counted once.
//! The planes are taken from the heaviest to the lightest, and at each step down in weight the count so far
//! is added to the distance. A plane of weight `w` is then in `w` of those counts.

use alloc::{vec, vec::Vec};

use fearless_simd::prelude::*;

use crate::kernels::adder::{fold, fold16, ripple};
use crate::scan::tile::{self, Source};
use crate::scan::{Hits, tally};
use crate::simd::{V, dispatch, lanes, splat};
use crate::{Expansion, Level, Rows};

/// The most planes that are held at a time. They should stay in the second-level cache.
const CHUNK: usize = 12 << 10;
/// Entries that one adder tree takes.
const GROUP: usize = 16;
/// Counters for each weight, when positions are sorted.
const TURNS: usize = 4;
/// Digits of a count of a chunk's planes.
const COUNT_DIGITS: usize = CHUNK.ilog2() as usize + 1;

/// One query, with its positions in the order of their weights.
pub(super) struct Sorted {
    dim: usize,
    /// For each chunk, its positive and its negative positions.
    chunks: Vec<[Descent; 2]>,
    /// The total magnitude of the negative weights, and of all.
    negative: u32,
    total: u32,
}

/// Positions of one sign, from the heaviest down.
struct Descent {
    /// Each as 8 times one more than its place: the unit that addressing scales for free. Those of
    /// one weight are filled to whole groups with 0, which stands for a plane of zeros.
    entries: Vec<u32>,
    /// For each weight that occurs: its groups, and how far it is to the next, or to zero.
    steps: Vec<(u32, u32)>,
}

impl Sorted {
    pub fn new(weights: &[i32]) -> Self {
        let magnitude =
            |sign: i32| weights.iter().map(|weight| (sign * weight).max(0) as u32).sum();
        let (positive, negative): (u32, u32) = (magnitude(1), magnitude(-1));
        let chunks = weights.chunks(chunk_len(weights.len()));
        let chunks = chunks.map(Descent::both).collect();
        Self { dim: weights.len(), chunks, negative, total: positive + negative }
    }
}

fn chunk_len(dim: usize) -> usize {
    dim.div_ceil(dim.div_ceil(CHUNK))
}

impl Descent {
    /// Those of the positive and of the negative `weights`, by a counting sort.
    fn both(weights: &[i32]) -> [Self; 2] {
        let most = weights.iter().fold(0, |most, weight| weight.abs().max(most));
        let slot = |weight: i32| (most + weight) as usize;
        // Neighbours take turns among a few counters, so that equal weights do not wait for each other.
        let mut starts = vec![[0_u32; TURNS]; slot(most) + 1];
        weights.iter().enumerate().for_each(|(at, &weight)| starts[slot(weight)][at % TURNS] += 1);
        // Turns the counts of a weight into the places where its entries go, and gives their number.
        let mut lay_out = |weight: i32, start: u32| {
            let mut end = start;
            starts[slot(weight)].iter_mut().for_each(|count| (*count, end) = (end, end + *count));
            end - start
        };
        let mut end = 0;
        let [(positive, middle), (negative, _)] = [1, -1].map(|sign| {
            let mut steps = Vec::<(u32, u32)>::new();
            for weight in (1..=most).rev() {
                if let groups @ 1.. = lay_out(sign * weight, end).div_ceil(GROUP as u32) {
                    steps.last_mut().into_iter().for_each(|(_, drop)| *drop -= weight as u32);
                    steps.push((groups, weight as u32));
                    end += GROUP as u32 * groups;
                }
            }
            (steps, end as usize)
        });
        let mut entries = vec![0; (end + lay_out(0, end)) as usize];
        for (at, &weight) in weights.iter().enumerate() {
            let start = &mut starts[slot(weight)][at % TURNS];
            entries[*start as usize] = 8 * (at as u32 + 1);
            *start += 1;
        }
        let part =
            |range: core::ops::Range<usize>, steps| Self { entries: entries[range].into(), steps };
        [part(0..middle, positive), part(middle..end as usize, negative)]
    }

    /// Adds the weights of the planes that are set to `distances`, or subtracts them.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn weigh<S: Simd, const SUBTRACT: bool>(
        &self,
        simd: S,
        planes: &[V<S>],
        distances: &mut [V<S>],
    ) {
        // SAFETY: an entry is 8 times a place in `planes`, and a plane has `8 * lanes` bytes.
        let plane = inlined!(|entry: &u32| unsafe {
            // Volatile, or the compiler loads entries as a vector and spends more on taking it apart.
            *planes.as_ptr().byte_add(core::ptr::read_volatile(entry) as usize * lanes::<S>())
        });
        let zeros = splat(simd, 0);
        let (mut low, mut count) = ([zeros; 4], [zeros; COUNT_DIGITS]);
        let (mut rest, mut done) = (self.entries.as_chunks::<GROUP>().0, 0);
        for &(groups, mut drop) in &self.steps {
            done += groups;
            let digits = (5 + done.ilog2() as usize).min(COUNT_DIGITS);
            let these;
            (these, rest) = rest.split_at(groups as usize);
            for group in these {
                let carry = fold16::<S, false>(simd, &mut low, inlined!(|at| plane(&group[at])));
                ripple::<S, false>(&mut count[4..digits], carry);
            }
            count[..4].copy_from_slice(&low);
            while drop > 0 {
                let shifted = &mut distances[drop.trailing_zeros() as usize..];
                let (added, above) = shifted.split_at_mut(digits.min(shifted.len()));
                let mut carry = zeros;
                for (digit, &plane) in added.iter_mut().zip(&count) {
                    carry = fold::<S, SUBTRACT>(simd, digit, plane, carry);
                }
                ripple::<S, SUBTRACT>(above, carry);
                drop &= drop - 1;
            }
        }
    }
}

pub(super) fn scan(
    level: Level,
    items: Rows,
    expansion: Option<Expansion>,
    queries: &[Sorted],
    hits: &mut dyn Hits,
) {
    dispatch!(level, simd => scan_tiles(simd, items, expansion, queries, hits))
}

#[inline(always)]
fn scan_tiles<S: Simd>(
    simd: S,
    items: Rows,
    expansion: Option<Expansion>,
    queries: &[Sorted],
    hits: &mut dyn Hits,
) {
    let Some(&Sorted { dim, .. }) = queries.first() else { return };
    assert!(queries.iter().all(|query| query.dim == dim));
    let digits =
        tally::digits_for(queries.iter().map(|query| query.total).fold(1, u32::max) as usize);
    let (zeros, chunk) = (splat(simd, 0), chunk_len(dim));
    let mut source = Source::new(simd, expansion);
    let (mut planes, mut all) = (vec![zeros; 1 + chunk], vec![zeros; queries.len() * digits]);

    for (first, tile) in tile::tiles::<S>(items) {
        let mut reaches = expansion.map(Expansion::reaches).into_iter().flatten();
        // An item of zeros differs at the negative positions. Each set bit adds or takes away.
        for (query, distances) in queries.iter().zip(all.chunks_exact_mut(digits)) {
            for (place, digit) in distances.iter_mut().enumerate() {
                *digit = splat(simd, u64::from(query.negative >> place & 1).wrapping_neg());
            }
        }
        for start in (0..dim).step_by(chunk) {
            source.fill(simd, tile, start, &mut reaches, &mut planes[1..=chunk.min(dim - start)]);
            for (query, distances) in queries.iter().zip(all.chunks_exact_mut(digits)) {
                let [positive, negative] = &query.chunks[start / chunk];
                positive.weigh::<S, false>(simd, &planes, distances);
                negative.weigh::<S, true>(simd, &planes, distances);
            }
        }
        for (query, distances) in all.chunks_exact(digits).enumerate() {
            tally::offer(simd, distances, tile::present(simd, tile.len()), (query, first), hits);
        }
    }
}
