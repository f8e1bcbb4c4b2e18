//! A tile is as many items as a register has bits. Plane `i` of a tile holds bit `i` of each item:
//! item `r * lanes + l` sits at bit `r` of lane `l`.

use alloc::{vec, vec::Vec};

use fearless_simd::prelude::*;

use crate::kernels::transpose::{deal_words, transpose_bits};
use crate::simd::{V, lanes, load, splat};
use crate::{BLOCK_BITS, BLOCK_WORDS, Expansion, Rows, bits};

/// Each tile of `items`, with the index of its first item.
#[inline(always)]
pub(super) fn tiles<S: Simd>(items: Rows) -> impl Iterator<Item = (usize, Rows)> {
    let size = 64 * lanes::<S>();
    (0..items.len())
        .step_by(size)
        .map(move |first| (first, items.slice(first..items.len().min(first + size))))
}

/// The plane that marks the items present in a tile of `count`.
#[inline(always)]
pub(super) fn present<S: Simd>(simd: S, count: usize) -> V<S> {
    V::<S>::from_fn(simd, |lane| bits::low_mask(count.saturating_sub(lane).div_ceil(lanes::<S>())))
}

/// Fills `planes` from the tile's words `first..`, 64 planes a word.
#[inline(always)]
pub(super) fn to_planes<S: Simd>(simd: S, tile: Rows, first: usize, planes: &mut [[V<S>; 64]]) {
    let (words, stride, lanes) = (tile.words(), tile.stride(), lanes::<S>());
    let whole = tile.len() == 64 * lanes;
    let mut square = [splat(simd, 0); 8];
    if whole && stride == 2 && planes.len() == 2 {
        for (row, seeds) in words.chunks_exact(2 * lanes).enumerate() {
            (planes[0][row], planes[1][row]) =
                load(simd, seeds, 0).deinterleave(load(simd, seeds, lanes));
        }
    } else if whole && stride.is_multiple_of(BLOCK_WORDS) && planes.len().is_multiple_of(lanes) {
        for row in 0..64 {
            for word in (0..planes.len()).step_by(lanes) {
                for lane in 0..lanes {
                    square[lane] = load(simd, words, (row * lanes + lane) * stride + first + word);
                }
                deal_words::<S>(&mut square, lanes);
                for lane in 0..lanes {
                    planes[word + lane][row] = square[lane];
                }
            }
        }
    } else {
        for (word, planes) in planes.iter_mut().enumerate() {
            planes.fill(splat(simd, 0));
            for (item, row) in tile.iter().enumerate() {
                planes[item / lanes][item % lanes] = row[first + word];
            }
        }
    }
    for planes in planes {
        transpose_bits(simd, planes);
    }
}

/// Makes the planes of a tile, in order.
pub(super) struct Source<S: Simd> {
    expansion: Option<Expansion>,
    /// One block of stored vectors, or one row of the automaton.
    current: Vec<[V<S>; 64]>,
    next: Vec<[V<S>; 64]>,
}

impl<S: Simd> Source<S> {
    #[inline(always)]
    pub fn new(simd: S, expansion: Option<Expansion>) -> Self {
        let planes = |words| vec![[splat(simd, 0); 64]; words];
        let ring = expansion.map(Expansion::seed_words);
        Self {
            expansion,
            current: planes(ring.unwrap_or(BLOCK_WORDS)),
            next: planes(ring.unwrap_or(0)),
        }
    }

    #[inline(always)]
    pub fn fill(
        &mut self,
        simd: S,
        tile: Rows,
        mut start: usize,
        reaches: &mut impl Iterator<Item = usize>,
        mut planes: &mut [V<S>],
    ) {
        let period = self.expansion.map_or(BLOCK_BITS, |expansion| expansion.seed_bits);
        while !planes.is_empty() {
            let at = start % period;
            if at == 0 {
                match if start == 0 { None } else { reaches.next() } {
                    Some(reach) => self.jump(period, reach),
                    None => to_planes(simd, tile, start / 64, &mut self.current),
                }
            }
            let (filled, rest) = planes.split_at_mut(planes.len().min(period - at));
            filled.copy_from_slice(&self.current.as_flattened()[at..][..filled.len()]);
            (start, planes) = (start + filled.len(), rest);
        }
    }

    #[inline(always)]
    fn jump(&mut self, cells: usize, reach: usize) {
        let ring = &self.current.as_flattened()[..cells];
        let next = &mut self.next.as_flattened_mut()[..cells];
        // The ring falls into three stretches, within which neither parent wraps around.
        let (near, far) = (reach.min(cells - reach), reach.max(cells - reach));
        for (start, end) in [(0, near), (near, far), (far, cells)] {
            let wrapped = |at: usize| if at < cells { at } else { at - cells };
            let parents = ring[wrapped(start + near)..].iter().zip(&ring[wrapped(start + far)..]);
            for (cell, (&a, &b)) in next[start..end].iter_mut().zip(parents) {
                *cell = a ^ b;
            }
        }
        core::mem::swap(&mut self.current, &mut self.next);
    }
}
