//! Seeds that follow from an index, and the index that follows from a seed.

use crate::bits;

/// A 64-bit mixer: the finalizer of Steele, Lea and Flood's SplitMix64.
#[inline(always)]
pub const fn mix(mut x: u64) -> u64 {
    x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// Word `index` of the SplitMix64 stream that starts at `state`.
#[inline(always)]
pub const fn stream(state: u64, index: u64) -> u64 {
    mix(state.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

const ROUNDS: usize = 6;

/// An endless-looking supply of distinct seeds: a keyed, invertible, non-linear mix of the index.
///
/// A Feistel network permutes all cells but the last, up to 128 of them, so no seed repeats and no
/// table is needed to find a seed's index. Cells beyond those come from a hash. One more hash bit
/// complements the whole seed. A seed and its complement grow into nearly the same vector, and
/// only one of the two ever occurs. Neither does the pair that grows into zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SeedMix {
    keys: [u64; ROUNDS + 1],
    seed_bits: usize,
    /// Widths of the network's two halves.
    halves: [usize; 2],
}

impl SeedMix {
    /// The mix for `key`, making seeds of `seed_bits` cells; at least 1.
    pub fn new(key: u64, seed_bits: usize) -> Self {
        let width = (seed_bits - 1).min(128);
        let keys = core::array::from_fn(|round| stream(mix(key), round as u64));
        Self { keys, seed_bits, halves: [width.div_ceil(2), width / 2] }
    }

    /// How many seeds there are: `2^(seed_bits - 1) - 1`, and at most `2^63 - 1`.
    pub fn capacity(&self) -> u64 {
        bits::low_mask((self.seed_bits - 1).min(63))
    }

    /// Fills `seeds`, of `ceil(seed_bits / 64)` words each, with those from index `first` on. The
    /// indices are below the capacity.
    #[inline(always)]
    pub fn seeds(&self, first: u64, seeds: &mut [u64]) {
        // Zero is never an input, so its image can stand in for the one seed that would be zero.
        let spare = self.permute(self.split(0), 0..ROUNDS);
        // With the number of words fixed, the loop over the seeds is vectorized.
        match self.seed_bits.div_ceil(64) {
            1 => self.fill(
                first,
                spare,
                seeds.as_chunks_mut::<1>().0.iter_mut().map(|seed| &mut seed[..]),
            ),
            2 => self.fill(
                first,
                spare,
                seeds.as_chunks_mut::<2>().0.iter_mut().map(|seed| &mut seed[..]),
            ),
            words => self.fill(first, spare, seeds.chunks_exact_mut(words)),
        }
    }

    #[inline(always)]
    fn fill<'a>(&self, first: u64, spare: [u64; 2], seeds: impl Iterator<Item = &'a mut [u64]>) {
        let shift = self.halves[0].max(1);
        for (offset, seed) in seeds.enumerate() {
            let index = first + offset as u64;
            let halves = self.permute([index + 1, (index + 1) >> 1 >> (shift - 1)], 0..ROUNDS);
            let [low, high] = if halves[0] | halves[1] == 0 { spare } else { halves };
            let joined = [low | high << 1 << (shift - 1), high >> (64 - shift)];
            let hash = stream(self.keys[ROUNDS], index);
            let complement = (hash & 1).wrapping_neg();
            for (at, word) in seed.iter_mut().enumerate() {
                let cells = if at < 2 { joined[at] } else { stream(hash, at as u64) };
                let cells = cells & bits::low_mask(self.seed_bits - 1 - 64 * at);
                *word = (cells ^ complement) & bits::low_mask(self.seed_bits - 64 * at);
            }
        }
    }

    /// The only index whose seed can be `seed` or its complement. Check it with [`Self::seeds`].
    pub fn index(&self, seed: &[u64]) -> Option<u64> {
        let complement = if bits::get(seed, self.seed_bits - 1) { !0 } else { 0 };
        let undo = |halves| self.permute(halves, (0..ROUNDS).rev());
        let halves = undo(self.split(bits::to_u128(seed) ^ complement));
        let [low, high] = if halves == [0, 0] { undo(halves) } else { halves };
        let value = u128::from(high) << self.halves[0] | u128::from(low);
        u64::try_from(value).ok()?.checked_sub(1).filter(|&index| index < self.capacity())
    }

    #[inline(always)]
    fn split(&self, value: u128) -> [u64; 2] {
        [value as u64, (value >> self.halves[0]) as u64]
    }

    /// Each round is its own inverse, so running them backwards undoes the network.
    #[inline(always)]
    fn permute(&self, [low, high]: [u64; 2], rounds: impl Iterator<Item = usize>) -> [u64; 2] {
        let masks = [bits::low_mask(self.halves[0]), bits::low_mask(self.halves[1])];
        let (mut low, mut high) = (low & masks[0], high & masks[1]);
        for round in rounds {
            if round % 2 == 0 {
                high ^= mix(low ^ self.keys[round]) & masks[1];
            } else {
                low ^= mix(high ^ self.keys[round]) & masks[0];
            }
        }
        [low, high]
    }
}
