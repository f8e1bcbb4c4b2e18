//! The state of a sequence memory: `x <- clip(permute(x) + item)`, on the caller's buffers.
//!
//! A cell holds `x + clip` in as few bits as that takes, and a *plane* is one binary digit of every
//! cell. The planes never turn. Their origin moves back one cell a step, and each item is read from
//! the matching place. Recall is then a few Hamming distances, one for each plane.
//!
//! ```
//! use rule90_core::sequence::{Shape, State};
//! use rule90_core::{Level, Rows, kernels};
//!
//! const SHAPE: Shape = Shape { dim: 64, clip: 3 };
//! let items = [0x9e37_79b9_7f4a_7c15, 0xbf58_476d_1ce4_e5b9].map(|bits| [bits, 0, 0, 0, 0, 0, 0, 0]);
//! let (level, mut looped) = (Level::best(), [0; SHAPE.looped_words()]);
//!
//! let mut state = State::new(SHAPE, [0; SHAPE.state_words()]);
//! for item in [&items[1], &items[0]] {
//!     SHAPE.loop_item(item, &mut looped);
//!     state.push(level, Rows::new(&looped, looped.len()), &[0]);
//! }
//!
//! let (items, mut dots) = (Rows::new(items.as_flattened(), 8), [0; 2]);
//! let measure = |query: &[u64], out: &mut [u32]| kernels::distances(level, items, query, out);
//! state.dots(level, 1, measure, &mut [0; 8], &mut [0; 2], &mut dots);
//! assert!(dots[1] > dots[0]);
//! ```

use fearless_simd::prelude::*;

use crate::simd::{V, blend, dispatch, lanes, load, splat, store};
use crate::{BLOCK_BITS, BLOCK_WORDS, Level, Rows, bits, kernels};

/// The sizes of a state and of its buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The number of cells, at least 1.
    pub dim: usize,
    /// The largest magnitude of a cell, at least 1.
    pub clip: i16,
}

impl Shape {
    /// Bits in a cell.
    pub const fn planes(self) -> usize {
        self.clip.ilog2() as usize + 2
    }

    /// Words in a plane, and in an item.
    pub const fn words(self) -> usize {
        bits::padded_words(self.dim)
    }

    /// Words in a state.
    pub const fn state_words(self) -> usize {
        self.planes() * self.words()
    }

    /// Words in a looped item.
    pub const fn looped_words(self) -> usize {
        self.words() + BLOCK_WORDS
    }

    /// Writes `item` and then its start again, so that a block can be read from any of its bits.
    pub fn loop_item(self, item: &[u64], looped: &mut [u64]) {
        looped.fill(0);
        bits::xor(looped, item);
        bits::xor_range(looped, self.dim, item, 0, self.dim.min(BLOCK_BITS));
    }
}

/// The cells of a sequence memory, in the words of `B`: an array, a slice or a vector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State<B> {
    shape: Shape,
    planes: B,
    steps: u64,
}

impl<B: AsRef<[u64]> + AsMut<[u64]>> State<B> {
    /// A state of zeros, in a buffer of [`Shape::state_words`].
    pub fn new(shape: Shape, planes: B) -> Self {
        assert!(shape.dim > 0 && planes.as_ref().len() == shape.state_words());
        let mut state = Self { shape, planes, steps: 0 };
        for (digit, plane) in state.planes.as_mut().chunks_exact_mut(shape.words()).enumerate() {
            plane.fill(if shape.clip >> digit & 1 == 1 { !0 } else { 0 });
            bits::truncate(plane, shape.dim);
        }
        state
    }

    /// The state that has these `cells`, all within the clip, after `steps` symbols.
    pub fn resume(shape: Shape, planes: B, cells: &[i16], steps: u64) -> Self {
        assert_eq!(cells.len(), shape.dim);
        let mut state = Self { steps, ..Self::new(shape, planes) };
        let turn = state.turn(0);
        for (digit, plane) in state.planes.as_mut().chunks_exact_mut(shape.words()).enumerate() {
            for (at, &cell) in cells.iter().enumerate() {
                if (cell.wrapping_add(shape.clip) ^ shape.clip) >> digit & 1 == 1 {
                    bits::toggle(plane, (at + shape.dim - turn) % shape.dim);
                }
            }
        }
        state
    }

    /// The sizes.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// How many symbols were pushed.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Takes one step for each symbol: an index into `looped`, whose rows [`Shape::loop_item`] made.
    pub fn push(&mut self, level: Level, looped: Rows, symbols: &[usize]) {
        assert_eq!(looped.stride(), self.shape.looped_words());
        match self.shape.planes() {
            ..=4 => dispatch!(level, simd => self.count::<_, 4>(simd, looped, symbols)),
            5..=8 => dispatch!(level, simd => self.count::<_, 8>(simd, looped, symbols)),
            _ => dispatch!(level, simd => self.count::<_, 16>(simd, looped, symbols)),
        }
        self.steps += symbols.len() as u64;
    }

    /// Each register of cells takes all the symbols in turn, so it is loaded and stored once.
    #[inline(always)]
    fn count<S: Simd, const WIDTH: usize>(&mut self, simd: S, looped: Rows, symbols: &[usize]) {
        let (Shape { dim, clip }, words, turn) = (self.shape, self.shape.words(), self.turn(0));
        let (depth, planes) = (self.shape.planes(), self.planes.as_mut());
        let mut top = [splat(simd, 0); WIDTH];
        for digit in 0..WIDTH {
            top[digit] = splat(simd, ((2 * clip as u64) >> digit & 1).wrapping_neg());
        }
        for column in (0..dim.div_ceil(64)).step_by(lanes::<S>()) {
            let mut digits = [splat(simd, 0); WIDTH];
            for digit in (0..WIDTH).filter(|&digit| digit < depth) {
                digits[digit] = load(simd, planes, digit * words + column);
            }
            let mut start = 64 * column + turn;
            start -= if start >= dim { dim } else { 0 };
            for &symbol in symbols {
                start = if start + 1 == dim { 0 } else { start + 1 };
                let first = symbol * looped.stride() + start / 64;
                let item = &looped.words()[first..first + lanes::<S>() + 1];
                let (low, high, shift) =
                    (load(simd, item, 0), load(simd, item, 1), start as u32 % 64);
                step(simd, &mut digits, &top, low >> shift | (high << 1) << (63 - shift));
            }
            for digit in (0..WIDTH).filter(|&digit| digit < depth) {
                store::<S>(digits[digit], planes, digit * words + column);
            }
        }
        planes.chunks_exact_mut(words).for_each(|plane| bits::truncate(plane, dim));
    }

    /// Writes the dot product of `permute(x, -delay)` with the signs of each item.
    ///
    /// `measure` writes the Hamming distance from a vector to each item. `query`, of
    /// [`Shape::words`], and `distances`, as long as `dots`, are working memory.
    pub fn dots(
        &self,
        level: Level,
        delay: u64,
        mut measure: impl FnMut(&[u64], &mut [u32]),
        query: &mut [u64],
        distances: &mut [u32],
        dots: &mut [i64],
    ) {
        let (Shape { dim, clip }, turn) = (self.shape, self.turn(delay));
        // Over a plane's set bits, an item's signs add up to their distance less the item's own
        // set bits. The cells are the planes' weighted sum, less `clip` times a plane of ones.
        let mut add = |query: &[u64], weight: i64, dots: &mut [i64]| {
            measure(query, distances);
            level.vectorize(inlined!(|| {
                for (dot, &distance) in dots.iter_mut().zip(&*distances) {
                    *dot += weight * i64::from(distance);
                }
            }));
        };
        dots.fill(-i64::from(clip) * dim as i64);
        query.fill(0);
        add(query, 2 * i64::from(clip) + 1 - (1 << self.shape.planes()), dots);
        for (digit, plane) in self.planes().iter().enumerate() {
            query.fill(0);
            level.vectorize(inlined!(|| bits::xor_rotated(query, plane, dim, turn)));
            add(query, 1 << digit, dots);
        }
    }

    /// The sum of the squares of the cells: the variance of a dot product with an unrelated item.
    pub fn energy(&self, level: Level) -> i64 {
        let (planes, clip) = (self.planes(), i64::from(self.shape.clip));
        let ones = |plane: &[u64]| {
            level
                .vectorize(inlined!(|| plane.iter().map(|word| i64::from(word.count_ones())).sum()))
        };
        // Two planes share half of their ones less their distance. Summed over all pairs, each
        // plane's ones come in with the weights of all planes.
        let all_weights = (1 << planes.len()) - 1;
        let mut energy = clip * clip * self.shape.dim as i64;
        for (a, plane) in planes.iter().enumerate() {
            let count: i64 = ones(plane);
            energy += ((all_weights - 2 * clip) * count) << a;
            for b in 0..a {
                energy -= i64::from(kernels::distance(level, plane, planes.row(b))) << (a + b);
            }
        }
        energy
    }

    /// Writes `x`, one number a cell.
    pub fn cells(&self, level: Level, cells: &mut [i16]) {
        assert_eq!(cells.len(), self.shape.dim);
        let (wrapped, rest) = cells.split_at_mut(self.turn(0));
        dispatch!(level, simd => {
            self.unpack(simd, rest.len(), wrapped);
            self.unpack(simd, 0, rest);
        })
    }

    /// Writes the cells that the planes hold from bit `first` on.
    #[inline(always)]
    fn unpack<S: Simd>(&self, simd: S, first: usize, cells: &mut [i16]) {
        let (whole, rest) = cells.as_chunks_mut::<64>();
        rest.copy_from_slice(&self.gather(simd, first + 64 * whole.len())[..rest.len()]);
        for (at, cells) in whole.iter_mut().enumerate() {
            *cells = self.gather(simd, first + 64 * at);
        }
    }

    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, first: usize) -> [i16; 64] {
        let (mut cells, words) = ([-self.shape.clip; 64], self.shape.words());
        for digit in 0..self.shape.planes() {
            let word = bits::window(&self.planes.as_ref()[digit * words..], first);
            for (at, cells) in cells.chunks_exact_mut(S::i16s::LEN).enumerate() {
                let set = S::mask16s::from_bitmask(simd, word >> (at * S::i16s::LEN));
                let before = S::i16s::from_slice(simd, cells);
                set.select(before + (1_i16 << digit), before).store_slice(cells);
            }
        }
        cells
    }

    fn planes(&self) -> Rows<'_> {
        Rows::new(self.planes.as_ref(), self.shape.words())
    }

    /// How far the planes have to be turned to give `permute(x, -delay)`.
    fn turn(&self, delay: u64) -> usize {
        ((self.steps - delay) % self.shape.dim as u64) as usize
    }
}

/// Counts each cell down where `down` is set and up elsewhere, but not below zero or above `top`.
#[inline(always)]
fn step<S: Simd, const WIDTH: usize>(
    simd: S,
    digits: &mut [V<S>; WIDTH],
    top: &[V<S>; WIDTH],
    down: V<S>,
) {
    // No cell exceeds the top, so one is below it when it lacks any of its bits. The top is even.
    let (mut above_zero, mut below_top) = (digits[0], splat(simd, 0));
    for digit in 1..WIDTH {
        above_zero |= digits[digit];
        below_top |= top[digit] & !digits[digit];
    }
    let mut carry = blend(simd, below_top, above_zero, down);
    for digit in digits {
        let passes = *digit ^ down;
        *digit ^= carry;
        carry &= passes;
    }
}
