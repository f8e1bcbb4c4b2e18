//! Rule 90 on a ring of any length, and the expansion of a seed into a vector.
//!
//! A step replaces each cell by the XOR of its neighbours. That is linear over GF(2), so `2^j`
//! steps replace it by the XOR of the cells `2^j` places away.

use crate::bits;

/// Which steps of the automaton are the rows of a vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Steps {
    /// Steps 0, 1, 2, 3 and so on.
    #[default]
    Consecutive,
    /// Steps 0, 1, 2, 4, 8 and so on, where an error in the seed spreads least.
    PowersOfTwo,
}

/// How seeds grow into vectors: bit `t * seed_bits + c` is cell `c` of row `t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Expansion {
    /// Cells on the ring; at least 1.
    pub seed_bits: usize,
    /// Bits in a vector. The last row is cut there.
    pub dim: usize,
    /// Which steps are the rows.
    pub steps: Steps,
}

impl Expansion {
    /// Words in a seed.
    #[inline]
    pub const fn seed_words(self) -> usize {
        self.seed_bits.div_ceil(64)
    }

    /// Rows in a vector, the cut one included.
    #[inline]
    pub const fn rows(self) -> usize {
        self.dim.div_ceil(self.seed_bits)
    }

    /// The recipe for rows 1, 2, 3 and so on: each is a [`jump`] of this reach from the row before.
    #[inline]
    pub fn reaches(self) -> impl Iterator<Item = usize> {
        let cells = self.seed_bits;
        let first = 1 % cells;
        // Steps 0, 1, 2, 4, 8 lie 1, 1, 2, 4 apart.
        let rest = core::iter::successors(Some(first), move |&reach| match self.steps {
            Steps::Consecutive => Some(reach),
            Steps::PowersOfTwo => Some(2 * reach % cells),
        });
        core::iter::once(first).chain(rest)
    }

    /// Overwrites `vector` with the expansion of `seed`, and its padding with zeros.
    pub fn expand(self, seed: &[u64], vector: &mut [u64]) {
        assert!(seed.len() >= self.seed_words() && 64 * vector.len() >= self.dim);
        match (self.seed_bits, self.steps) {
            (65..=128, Steps::Consecutive) => self.expand_in_two_words(seed[0], seed[1], vector),
            (2..=64, Steps::Consecutive) => self.expand_in_one_word(seed[0], vector),
            _ => self.expand_in_place(seed, vector),
        }
        bits::truncate(vector, self.dim);
    }

    fn expand_in_one_word(self, mut row: u64, vector: &mut [u64]) {
        let (top, mask) = (self.seed_bits - 1, bits::low_mask(self.seed_bits));
        let mut writer = Writer { vector, position: 0, pending: 0 };
        for _ in 0..self.rows() {
            writer.push(row, self.seed_bits);
            row = ((row << 1 | row >> top) ^ (row >> 1 | row << top)) & mask;
        }
        writer.push(0, 64);
    }

    fn expand_in_two_words(self, mut low: u64, mut high: u64, vector: &mut [u64]) {
        let (top, mask) = (self.seed_bits - 65, bits::low_mask(self.seed_bits - 64));
        let mut writer = Writer { vector, position: 0, pending: 0 };
        for _ in 0..self.rows() {
            writer.push(low, 64);
            writer.push(high, top + 1);
            (low, high) = (
                (low << 1 | high >> top) ^ (low >> 1 | high << 63),
                ((high << 1 | low >> 63) ^ (high >> 1 | low << top)) & mask,
            );
        }
        writer.push(0, 64);
    }

    /// Makes each row from the one before it in `vector`, a word at a time.
    fn expand_in_place(self, seed: &[u64], vector: &mut [u64]) {
        let cells = self.seed_bits;
        vector.fill(0);
        bits::xor_range(vector, 0, seed, 0, cells.min(self.dim));
        for (row, reach) in (1..self.rows()).zip(self.reaches()) {
            let (from, to) = ((row - 1) * cells, row * cells);
            let len = cells.min(self.dim - to);
            for shift in [reach, cells - reach] {
                for (cell, source, end) in [(0, cells - shift, shift.min(len)), (shift, 0, len)] {
                    let (mut to, mut from, end) = (to + cell, from + source, to + end);
                    while to < end {
                        let count = (64 - to % 64).min(end - to);
                        let word = bits::window(vector, from) & bits::low_mask(count);
                        vector[to / 64] ^= word << (to % 64);
                        (to, from) = (to + count, from + count);
                    }
                }
            }
        }
    }
}

/// Appends runs of up to 64 bits to a vector, and drops what does not fit.
struct Writer<'a> {
    vector: &'a mut [u64],
    position: usize,
    pending: u64,
}

impl Writer<'_> {
    #[inline(always)]
    fn push(&mut self, run: u64, len: usize) {
        let used = self.position % 64;
        let word = self.pending | run << used;
        if let Some(slot) = self.vector.get_mut(self.position / 64) {
            *slot = word;
        }
        self.pending = if used + len >= 64 { run >> 1 >> (63 - used) } else { word };
        self.position += len;
    }
}

/// Sets each cell of `next` to the XOR of the cells of `ring` that lie `reach` places to each side.
///
/// A reach of `2^j % cells` advances `2^j` steps.
pub fn jump(ring: &[u64], cells: usize, reach: usize, next: &mut [u64]) {
    let reach = reach % cells;
    next.fill(0);
    if cells <= 128 {
        let ring = jump_short(bits::to_u128(ring), cells, reach);
        return bits::xor(next, &[ring as u64, (ring >> 64) as u64]);
    }
    bits::xor_rotated(next, ring, cells, reach);
    bits::xor_rotated(next, ring, cells, cells - reach);
}

#[inline]
fn jump_short(ring: u128, cells: usize, reach: usize) -> u128 {
    let mask = u128::MAX >> (128 - cells);
    let both_ways =
        |by: usize| ring.unbounded_shl(by as u32) ^ (ring & mask).unbounded_shr(by as u32);
    (both_ways(reach) ^ both_ways(cells - reach)) & mask
}

/// The reaches of the jumps that make up any number of steps: one for each set bit of `steps`.
pub fn reaches_of(steps: u128, cells: usize) -> impl Iterator<Item = usize> {
    let reaches = core::iter::successors(Some(1 % cells), move |reach| Some(2 * reach % cells));
    let digits = (0..u128::BITS - steps.leading_zeros()).map(move |place| steps >> place & 1 == 1);
    reaches.zip(digits).filter_map(|(reach, set)| set.then_some(reach))
}

/// Makes the jumps of [`reaches_of`] some steps. `scratch` is as long as `ring`.
pub fn advance(
    ring: &mut [u64],
    cells: usize,
    reaches: impl Iterator<Item = usize>,
    scratch: &mut [u64],
) {
    if cells <= 128 {
        let end = reaches.fold(bits::to_u128(ring), |ring, reach| jump_short(ring, cells, reach));
        return ring.iter_mut().zip([end, end >> 64]).for_each(|(word, end)| *word = end as u64);
    }
    for reach in reaches {
        jump(ring, cells, reach, scratch);
        ring.copy_from_slice(scratch);
    }
}

/// The variants of a step that chips use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wiring {
    /// Whether the ends of a fold are joined. If not, the cells beyond them are zero.
    pub cyclic: bool,
    /// How many equal runs of cells step independently.
    pub folds: usize,
    /// How far away the two neighbours are.
    pub shift: usize,
}

impl Wiring {
    /// Overwrites `next` with the state that follows `row`. The folds divide its `cells`.
    pub fn step(self, row: &[u64], cells: usize, next: &mut [u64]) {
        assert!(cells.is_multiple_of(self.folds));
        let width = cells / self.folds;
        let shift = if self.cyclic { self.shift % width } else { self.shift.min(width) };
        next.fill(0);
        for low in (0..cells).step_by(width) {
            // The first and the last cells of a fold feed each other, `apart` places away.
            let mut exchange = |apart: usize| {
                bits::xor_range(next, low + apart, row, low, width - apart);
                bits::xor_range(next, low, row, low + apart, width - apart);
            };
            exchange(shift);
            if self.cyclic {
                exchange(width - shift);
            }
        }
    }
}
