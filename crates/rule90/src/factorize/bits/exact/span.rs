//! Gaussian elimination over GF(2), on one block of items from each of some codebooks.

use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::Range;

use rule90_core::{BLOCK_WORDS, bits, inlined};

use super::join::Outcome;
use crate::Result;
use crate::runtime::cost::{STEP, exact as cost};
use crate::runtime::memory::Words;
use crate::runtime::{checkpoint, level};

/// A vector over GF(2).
pub(super) trait Key: Clone {
    /// About how long it takes to look at one row of a basis.
    fn step_nanos(&self) -> f64;
    fn lowest_bit(&self) -> Option<usize>;
    fn xor(&mut self, other: &Self);
    /// Clears the pivots of `basis`, whose rows are zero below their pivots and at earlier ones.
    fn reduce(&mut self, basis: &[(usize, Self)]);
    /// A linear map to 128 bits that keeps different keys apart.
    fn digest(&self) -> u128;

    /// The digest of what `basis` leaves of the key.
    fn residue(mut self, basis: &[(usize, Self)]) -> u128 {
        self.reduce(basis);
        self.digest()
    }
}

impl Key for u128 {
    fn step_nanos(&self) -> f64 {
        cost::KEY_ROW
    }

    fn lowest_bit(&self) -> Option<usize> {
        (*self != 0).then(|| self.trailing_zeros() as usize)
    }

    fn xor(&mut self, other: &Self) {
        *self ^= other;
    }

    fn reduce(&mut self, basis: &[(usize, Self)]) {
        for (_, row) in basis {
            let pivot = row.isolate_lowest_one();
            *self ^= std::hint::select_unpredictable(*self & pivot != 0, *row, 0);
        }
    }

    fn digest(&self) -> u128 {
        *self
    }
}

impl Key for Words {
    fn step_nanos(&self) -> f64 {
        cost::word_row(64 * self.len())
    }

    fn lowest_bit(&self) -> Option<usize> {
        let at = self.iter().position(|&word| word != 0)?;
        Some(64 * at + self[at].trailing_zeros() as usize)
    }

    fn xor(&mut self, other: &Self) {
        bits::xor(self, other);
    }

    fn reduce(&mut self, basis: &[(usize, Self)]) {
        let words = &mut **self;
        level().vectorize(inlined!(|| {
            for (pivot, row) in basis {
                if bits::get(words, *pivot) {
                    let first = pivot / 64 / BLOCK_WORDS;
                    let blocks = &mut words.as_chunks_mut::<BLOCK_WORDS>().0[first..];
                    for (block, row) in
                        blocks.iter_mut().zip(&row.as_chunks::<BLOCK_WORDS>().0[first..])
                    {
                        *block = std::array::from_fn(|at| block[at] ^ row[at]);
                    }
                }
            }
        }));
    }

    fn digest(&self) -> u128 {
        digest(self)
    }
}

/// The linear step of Blackman and Vigna's xoroshiro128, with one of their two sets of shifts.
#[inline(always)]
fn xoroshiro([low, high]: [u64; 2], [a, b, c]: [u32; 3]) -> [u64; 2] {
    [low.rotate_left(a) ^ low ^ high ^ (low ^ high) << b, (low ^ high).rotate_left(c)]
}

/// Horner's rule, with a step of xoroshiro as the multiplier: down eight columns of pairs side by
/// side, and then across them. Two words or fewer stay as they are, and zeros at the end change
/// nothing.
pub(super) fn digest(words: &[u64]) -> u128 {
    let across = |words: &[u64]| {
        words.chunks(2).rfold(0, |state: u128, pair| {
            bits::to_u128(&xoroshiro([state as u64, (state >> 64) as u64], [24, 16, 37]))
                ^ bits::to_u128(pair)
        })
    };
    let (rows, rest) = words.as_chunks::<16>();
    if rows.is_empty() {
        return across(rest);
    }
    let mut columns = [0; 16];
    columns[..rest.len()].copy_from_slice(rest);
    across(&level().vectorize(inlined!(|| {
        let mut columns = columns;
        for row in rows.iter().rev() {
            for at in 0..8 {
                let [low, high] = xoroshiro([columns[at], columns[at + 8]], [55, 14, 36]);
                (columns[at], columns[at + 8]) = (low ^ row[at], high ^ row[at + 8]);
            }
        }
        columns
    })))
}

/// The span of some blocks, built so that the span of each first few can be had too.
pub(super) struct Span<K> {
    basis: Vec<(usize, K)>,
    /// The digest of the item that brought in each row.
    owners: Vec<u128>,
    blocks: Vec<Block<K>>,
}

struct Block<K> {
    book: usize,
    items: Range<usize>,
    keys: Vec<K>,
    /// The rows that earlier blocks brought in.
    rank_before: usize,
    /// What is left of each item after those rows.
    residues: Vec<u128>,
}

/// The work that a search may still do, in nanoseconds. Items that depend on each other can
/// make it try endless combinations.
pub(super) struct Fuel(pub f64);

impl Fuel {
    pub fn burn(&mut self, nanos: f64) -> Flow {
        self.0 -= nanos;
        if self.0 < 0.0 { Break(Outcome::OutOfFuel) } else { Continue(()) }
    }
}

/// Whether a search goes on, or how it ended.
pub(super) type Flow = ControlFlow<Outcome>;
/// Looks at a complete choice of items.
type Visit<'a> = dyn Fn(&mut [usize], &mut Fuel) -> Flow + 'a;

impl<K: Key> Span<K> {
    pub fn new() -> Self {
        Self { basis: Vec::new(), owners: Vec::new(), blocks: Vec::new() }
    }

    pub fn basis(&self) -> &[(usize, K)] {
        &self.basis
    }

    /// Adds the `keys` of some `items` of codebook `book`.
    pub fn push(&mut self, book: usize, items: Range<usize>, keys: Vec<K>) -> Result<()> {
        let (rank_before, mut residues) = (self.basis.len(), Vec::with_capacity(keys.len()));
        for (at, key) in keys.iter().enumerate() {
            let mut row = key.clone();
            row.reduce(&self.basis[..rank_before]);
            residues.push(row.digest());
            row.reduce(&self.basis[rank_before..]);
            if let Some(pivot) = row.lowest_bit() {
                self.basis.push((pivot, row));
                self.owners.push(key.digest());
            }
            if at % 256 == 255 {
                checkpoint()?;
            }
        }
        self.blocks.push(Block { book, items, keys, rank_before, residues });
        Ok(())
    }

    /// Visits each choice of one item a block whose XOR is `target`, written into `indices`.
    pub fn solve(&self, target: &K, indices: &mut [usize], fuel: &mut Fuel, visit: &Visit) -> Flow {
        self.descend(self.blocks.len(), target, indices, fuel, visit)
    }

    /// The last block's item must agree with the target on what the earlier blocks cannot make.
    /// Among independent items, that leaves one choice at each depth.
    fn descend(
        &self,
        depth: usize,
        target: &K,
        indices: &mut [usize],
        fuel: &mut Fuel,
        visit: &Visit,
    ) -> Flow {
        let Some(block) = self.blocks[..depth].last() else {
            let is_made = target.lowest_bit().is_none();
            return if is_made { visit(indices, fuel) } else { Continue(()) };
        };
        let rows = (block.rank_before + 8) as f64;
        fuel.burn(rows * target.step_nanos() + block.keys.len() as f64 * STEP)?;
        let residue = target.clone().residue(&self.basis[..block.rank_before]);
        let mut choices: Vec<usize> =
            (0..block.keys.len()).filter(|&at| block.residues[at] == residue).collect();
        if choices.len() > 1 {
            // A codebook given twice leaves every choice open. Start with an item that is needed.
            let needed = self.last_owner(target);
            choices.sort_by_cached_key(|&at| Some(block.keys[at].digest()) != needed);
        }
        for at in choices {
            let mut rest = target.clone();
            rest.xor(&block.keys[at]);
            indices[block.book] = block.items.start + at;
            self.descend(depth - 1, &rest, indices, fuel, visit)?;
        }
        Continue(())
    }

    /// The last item without which `target` cannot be made.
    fn last_owner(&self, target: &K) -> Option<u128> {
        let mut rest = target.clone();
        target.lowest_bit()?;
        let done = self.basis.chunks(1).position(|row| {
            rest.reduce(row);
            rest.lowest_bit().is_none()
        });
        done.map(|row| self.owners[row])
    }
}
