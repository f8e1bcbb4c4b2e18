//! The scan of seeds for a few queries: it grows a tile's rows and counts them in one loop.
//!
//! Plainly: step the automaton, XOR the row with the query's, count the ones. In planes a step needs
//! no shift, for any length of ring. Two tricks bring it to 2.5 instructions a plane:
//!
//! - The ring holds the *difference* from the query. By linearity that follows rule 90 too, apart
//!   from a correction where the query itself breaks the rule: its syndrome.
//! - A pass advances two steps. The row in between is never formed: a full adder needs only the
//!   XOR of its cell with a parent, and that is the other parent.

use alloc::{vec, vec::Vec};

use fearless_simd::prelude::*;

use super::{Hits, Lookahead, likely_past, tally, tile};
use crate::kernels::adder::{fold8, ripple};
use crate::simd::{V, carry_between, dispatch, is_zero, splat, xor3};
use crate::{Expansion, Level, Rows, automaton, bits, kernels};

/// Planes repeated at each end of a ring, so that two steps can reach past it.
const HALO: usize = 2;
/// Carries that are gathered before they are added up.
const GATHERED: usize = 128;

/// One query, as a mask of all ones or all zeros for each cell.
pub(super) struct Syndromes {
    expansion: Expansion,
    /// Row 0. Then, for each even row, how the next two differ from what rule 90 makes of it.
    masks: Vec<i32>,
    /// Masks from one row to the next.
    pitch: usize,
}

impl Syndromes {
    pub(super) fn new(level: Level, expansion: Expansion, query: &[u64]) -> Self {
        let (cells, words) = (expansion.seed_bits, expansion.seed_words());
        let mut rows = vec![0; (expansion.rows() + 2) * words];
        for (row, start) in rows.chunks_exact_mut(words).zip((0..expansion.dim).step_by(cells)) {
            bits::xor_range(row, 0, query, start, cells.min(expansion.dim - start));
        }
        let mut grown = vec![0; words];
        for row in (1..expansion.rows() + 2).rev() {
            let reach = 2 - row % 2;
            automaton::jump(&rows[(row - reach) * words..][..words], cells, reach, &mut grown);
            bits::xor(&mut rows[row * words..], &grown);
        }
        let mut bytes = vec![0; 64 * rows.len()];
        kernels::unpack(level, &rows, [0, -1], &mut bytes);
        let masks = level.vectorize(inlined!(|| bytes.iter().map(|&byte| byte.into()).collect()));
        Self { expansion, masks, pitch: 64 * words }
    }

    /// The masks of so many queries, and what one of them is made from.
    pub(super) fn bytes(queries: usize, expansion: Expansion) -> usize {
        (size_of::<i32>() * queries + 2) * (expansion.rows() + 2) * 64 * expansion.seed_words()
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[i32] {
        &self.masks[row * self.pitch..][..self.expansion.seed_bits]
    }
}

pub(super) fn scan(level: Level, seeds: Rows, queries: &[Syndromes], hits: &mut dyn Hits) {
    dispatch!(level, simd => scan_tiles(simd, seeds, queries, hits))
}

#[inline(always)]
fn scan_tiles<S: Simd>(simd: S, seeds: Rows, queries: &[Syndromes], hits: &mut dyn Hits) {
    let Some(expansion) = queries.first().map(|query| query.expansion) else { return };
    let (cells, zeros) = (expansion.seed_bits, splat(simd, 0));
    let mut planes = vec![[zeros; 64]; expansion.seed_words()];
    // Half a page apart, so that loads from one ring are not mistaken for stores to the other.
    let page = 4096 / size_of::<V<S>>();
    let apart = (cells + 2 * HALO + page / 2).next_multiple_of(page) - page / 2;
    let mut rings = vec![zeros; 2 * apart];
    let mut sixteens = vec![zeros; GATHERED + cells.div_ceil(8)];
    let mut distances = vec![zeros; tally::digits_for(expansion.dim)];

    for (first, tile) in tile::tiles::<S>(seeds) {
        tile::to_planes(simd, tile, 0, &mut planes);
        let present = tile::present(simd, tile.len());
        let mut lookahead = Lookahead::after(tile);
        'queries: for (index, query) in queries.iter().enumerate() {
            let (mut ring, mut next) = rings.split_at_mut(apart);
            for ((cell, &plane), &mask) in
                ring[HALO..].iter_mut().zip(planes.as_flattened()).zip(query.row(0))
            {
                *cell = plane ^ spread(simd, mask);
            }
            distances.fill(zeros);
            let bound = hits.bound(index);
            let (mut row, mut gathered, mut next_look) = (0, 0, likely_past(bound));
            let mut low = [zeros; 4];

            while (row + 2) * cells <= expansion.dim {
                lookahead.advance(simd, 8);
                wrap::<S>(ring, cells);
                let syndromes = [query.row(row + 1), query.row(row + 2)];
                two_steps(
                    simd,
                    ring,
                    syndromes,
                    &mut next[HALO..],
                    &mut low,
                    &mut sixteens[gathered..],
                );
                (ring, next) = (next, ring);
                (row, gathered) = (row + 2, gathered + cells.div_ceil(8));

                let look = row * cells >= next_look;
                if look || gathered >= GATHERED {
                    let added = if look { gathered } else { gathered / 16 * 16 };
                    tally::add_sixteens(simd, &mut distances, &sixteens[..added]);
                    sixteens.copy_within(added..gathered, 0);
                    gathered -= added;
                }
                if look {
                    distances[..4].copy_from_slice(&low);
                    if is_zero::<S>(tally::at_most(simd, &distances, bound) & present) {
                        continue 'queries;
                    }
                    next_look += (next_look / 32).max(2 * cells);
                }
            }
            distances[..4].copy_from_slice(&low);
            tally::add_sixteens(simd, &mut distances, &sixteens[..gathered]);

            // Less than two rows are left.
            wrap::<S>(ring, cells);
            let (left, syndrome) = (expansion.dim - row * cells, query.row(row + 1));
            let last = inlined!(|at: usize| match at.checked_sub(cells) {
                _ if at >= left => zeros,
                None => ring[HALO + at],
                Some(cell) =>
                    ring[HALO + cell - 1] ^ ring[HALO + cell + 1] ^ spread(simd, syndrome[cell]),
            });
            for start in (0..left).step_by(8) {
                let carry =
                    fold8::<S, false>(simd, &mut distances, inlined!(|at| last(start + at)));
                ripple::<S, false>(&mut distances[3..], carry);
            }
            tally::offer(simd, &distances, present, (index, first), hits);
        }
    }
}

#[inline(always)]
fn spread<S: Simd>(simd: S, mask: i32) -> V<S> {
    S::i32s::splat(simd, mask).bitcast()
}

#[inline(always)]
fn wrap<S: Simd>(ring: &mut [V<S>], cells: usize) {
    for at in 0..HALO {
        ring[HALO + cells + at] = ring[HALO + at];
        ring[HALO - 1 - at] = ring[HALO - 1 - at + cells];
    }
}

/// Counts the row in `ring` and the one after it, and writes the one after that to `next`. Each
/// eight cells leave one plane in `sixteens`.
#[inline(always)]
fn two_steps<S: Simd>(
    simd: S,
    ring: &[V<S>],
    [first, second]: [&[i32]; 2],
    next: &mut [V<S>],
    low: &mut [V<S>; 4],
    sixteens: &mut [V<S>],
) {
    let [mut ones, upper @ ..] = *low;
    let mut upper = upper;
    // `near` is a cell with two neighbours to each side. The left one is counted in this row, and
    // the cell itself in the next: together they come to the right one and a syndrome.
    let mut visit = inlined!(|near: &[V<S>], first: i32, second: i32, next: &mut V<S>| {
        *next = xor3(simd, near[0], near[4], spread(simd, second));
        let before = ones;
        ones = xor3(simd, ones, near[3], spread(simd, first));
        carry_between(simd, before, near[1], ones)
    });
    let ((firsts, first_rest), (seconds, second_rest)) =
        (first.as_chunks::<8>(), second.as_chunks::<8>());
    let (nexts, next_rest) = next[..first.len()].as_chunks_mut::<8>();
    let groups = firsts.iter().zip(seconds).zip(nexts).zip(&mut *sixteens);
    for (group, (((first, second), next), sixteen)) in groups.enumerate() {
        let near: [V<S>; 12] = *ring[8 * group..].first_chunk().expect("the ring has a halo");
        *sixteen = fold8::<S, false>(
            simd,
            &mut upper,
            inlined!(|at| { visit(&near[at..], first[at], second[at], &mut next[at]) }),
        );
    }
    if !first_rest.is_empty() {
        let near = &ring[8 * firsts.len()..];
        sixteens[firsts.len()] = fold8::<S, false>(
            simd,
            &mut upper,
            inlined!(|at| match first_rest.get(at) {
                Some(&first) => visit(&near[at..][..5], first, second_rest[at], &mut next_rest[at]),
                None => splat(simd, 0),
            }),
        );
    }
    *low = [ones, upper[0], upper[1], upper[2]];
}
