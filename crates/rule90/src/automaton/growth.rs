//! The settings of an expansion, and which seed lengths are sound.

use num_prime::nt_funcs::is_prime64;
use rule90_core::seeds::SeedMix;
use rule90_core::{Expansion, automaton, bits};

use crate::Result;
use crate::error::check_range;
use crate::limits::{self, MAX_SEED_BITS};

/// Which steps of the automaton are the rows of a vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Steps {
    /// Steps 0, 1, 2, 3 and so on.
    #[default]
    Consecutive,
    /// Steps 0, 1, 2, 4, 8 and so on, where an error in the seed spreads least. They soon repeat.
    PowersOfTwo,
}
named!(Steps, "steps", { Consecutive = "consecutive", PowersOfTwo = "powers_of_two" });

/// How seeds grow into vectors. The default is 107 cells to 10,000 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Growth {
    /// Bits in a vector.
    pub dim: usize,
    /// Cells in a seed.
    pub seed_bits: usize,
    /// Which steps are the rows.
    pub steps: Steps,
    /// Allows a seed length whose bits repeat or die within `dim`, for experiments.
    pub unchecked: bool,
    /// For a model of residues, the modulus or the size of a block. Zero takes the model's usual one.
    pub modulus: usize,
}

setters!(Growth {
    with_dim: dim = usize,
    with_seed_bits: seed_bits = usize,
    with_steps: steps = Steps,
    with_unchecked: unchecked = bool,
    with_modulus: modulus = usize,
});

impl Default for Growth {
    fn default() -> Self {
        Self::to(10_000)
    }
}

impl Growth {
    /// The default growth to `dim` bits.
    pub const fn to(dim: usize) -> Self {
        Self { dim, seed_bits: 107, steps: Steps::Consecutive, unchecked: false, modulus: 0 }
    }

    pub(crate) fn expansion(self) -> Expansion {
        let steps = match self.steps {
            Steps::Consecutive => rule90_core::Steps::Consecutive,
            Steps::PowersOfTwo => rule90_core::Steps::PowersOfTwo,
        };
        Expansion { seed_bits: self.seed_bits, dim: self.dim, steps }
    }

    /// The expansion, if these settings are sound.
    pub(crate) fn check(self) -> Result<Expansion> {
        let Self { dim, seed_bits, .. } = self;
        limits::check_dim(dim)?;
        check_range("the seed length", seed_bits, 1..=MAX_SEED_BITS)?;
        let fresh = if self.unchecked { dim } else { self.fresh_bits() };
        require!(
            fresh == dim,
            "seeds of {seed_bits} bits repeat or die out after {fresh} of {dim} bits: {}",
            self.advice(|_| true)
        );
        Ok(self.expansion())
    }

    /// Checks that there are `count` distinct seeds to draw.
    pub(crate) fn check_capacity(self, count: usize) -> Result<()> {
        let enough = |seed_bits| SeedMix::new(0, seed_bits).capacity() >= count as u64;
        require!(enough(64), "a codebook has at most 2^63 - 1 items, not {count}");
        require!(
            enough(self.seed_bits),
            "there are too few seeds of {} bits for {count} items: {}",
            self.seed_bits,
            self.advice(enough)
        );
        Ok(())
    }

    /// How many bits, up to `dim`, come before one that repeats another or is constant.
    ///
    /// Each bit of a row is the XOR of the seed cells that one live cell has reached by then, turned
    /// round the ring. That pattern is mirror-symmetric, so two rows can only share bits when their
    /// patterns are equal or half a turn apart.
    fn fresh_bits(self) -> usize {
        let (cells, expansion) = (self.seed_bits, self.expansion());
        let is_zero = |pattern: &[u64]| pattern.iter().all(|&word| word == 0);
        if cells % 2 == 1 {
            // An odd ring has no half turn. From row 1 on its steps can be undone, so that row is
            // the first to come back.
            let mut first = Vec::new();
            return fresh_until(expansion, |row, pattern| {
                if row == 1 {
                    first = pattern.to_vec();
                }
                (is_zero(pattern) || (row > 1 && pattern.iter().eq(&first))).then_some(0)
            });
        }
        let turned = |pattern: &[u64], shift| {
            let mut turned = vec![0; pattern.len()];
            bits::xor_rotated(&mut turned, pattern, cells, shift);
            turned
        };
        let divisors: Vec<_> = (1..cells).filter(|&part| cells.is_multiple_of(part)).collect();
        let mut seen = foldhash::HashSet::default();
        fresh_until(expansion, |_, pattern| {
            let repeats =
                seen.contains(&turned(pattern, cells / 2)) || !seen.insert(pattern.to_vec());
            if repeats || is_zero(pattern) {
                return Some(0);
            }
            divisors.iter().copied().find(|&part| turned(pattern, part) == pattern)
        })
    }

    /// The first sound seed length from `shortest` on that is `wanted`. Only primes are tried: other
    /// rings contain shorter ones.
    fn next_sound(self, shortest: usize, wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let sound = |seed_bits| self.with_seed_bits(seed_bits).fresh_bits() == self.dim;
        (shortest.max(3)..=MAX_SEED_BITS)
            .find(|&cells| is_prime64(cells as u64) && wanted(cells) && sound(cells))
    }

    fn advice(self, wanted: impl Fn(usize) -> bool) -> String {
        let shortest = if self.seed_bits <= 61 { 61 } else { 107 };
        match self.next_sound(shortest, wanted) {
            Some(cells) => format!("a seed length of {cells} works"),
            None => "no seed length works".into(),
        }
    }
}

/// Shows `stale_from` each row that one live cell grows into, until it names a cell. Returns the
/// number of bits before that cell.
fn fresh_until(
    expansion: Expansion,
    mut stale_from: impl FnMut(usize, &[u64]) -> Option<usize>,
) -> usize {
    let Expansion { seed_bits: cells, dim, .. } = expansion;
    let mut rings = vec![0; 2 * expansion.seed_words()];
    let (mut pattern, mut next) = rings.split_at_mut(expansion.seed_words());
    pattern[0] = 1;
    for (row, reach) in (0..expansion.rows()).zip(expansion.reaches()) {
        if let Some(cell) = stale_from(row, pattern) {
            return dim.min(row * cells + cell);
        }
        automaton::jump(pattern, cells, reach, next);
        (pattern, next) = (next, pattern);
    }
    dim
}

/// The chance that two of `count` hashed names get the same seed, or complementary ones.
fn collision_chance(count: usize, seed_bits: usize) -> f64 {
    let pairs = count as f64 * count.saturating_sub(1) as f64 / 2.0;
    libm::ldexp(pairs, 1 - seed_bits as i32).min(1.0)
}

/// The greatest such chance that is allowed.
const COLLISION_LIMIT: f64 = 1e-6;

pub(crate) fn check_name_collisions(growth: Growth, count: usize) -> Result<()> {
    let chance = collision_chance(count, growth.seed_bits);
    require!(
        chance <= COLLISION_LIMIT,
        "{count} names would collide in seeds of {} bits with a chance of {chance:.1e}: {}",
        growth.seed_bits,
        growth.advice(|seed_bits| collision_chance(count, seed_bits) <= COLLISION_LIMIT)
    );
    Ok(())
}

/// A seed length for a codebook, and what it saves.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The recommended length. It leaves room to factorize, and scans no slower than a shorter one.
    pub seed_bits: usize,
    /// The shortest prime length that is sound for this many named items, for tight hardware.
    pub shortest_seed_bits: usize,
    /// Rows of the automaton in a vector.
    pub rows: usize,
    /// Bytes of the seeds in memory.
    pub seeded_bytes: u128,
    /// Bytes of the packed vectors.
    pub stored_bytes: u128,
}

/// Recommends a seed length for `items` vectors of `dim` bits.
pub fn plan(dim: usize, items: usize, steps: Steps) -> Result<Plan> {
    limits::check_dim(dim)?;
    require!(items > 0, "there must be at least one item");
    let growth = Growth { steps, ..Growth::to(dim) };
    let apart = |seed_bits| collision_chance(items.max(2), seed_bits) <= COLLISION_LIMIT;
    let too_long = || invalid!("no seed length reaches {dim} bits");
    let sound_from = |shortest| growth.next_sound(shortest, apart).ok_or_else(too_long);
    let seed_bits = sound_from(growth.seed_bits)?;
    Ok(Plan {
        seed_bits,
        shortest_seed_bits: sound_from(1)?,
        rows: dim.div_ceil(seed_bits),
        seeded_bytes: items as u128 * 8 * seed_bits.div_ceil(64) as u128,
        stored_bytes: items as u128 * dim.div_ceil(8) as u128,
    })
}
