//! From a seed to the items that have it.

use rule90_core::seeds::{SeedMix, mix};
use rule90_core::{Rows, bits};

use super::{Codebook, Items, Origin};
use crate::Result;
use crate::runtime::memory;

/// A hash table of items, by seed up to complement: a seed and its complement grow into vectors
/// that differ in the first row alone.
pub(super) struct Index {
    /// An item plus one, or zero. Collisions take the next free slot.
    slots: Vec<u32>,
    seed_bits: usize,
}

/// More copies of one seed than this change no verdict, and would make the table slow to build.
const MOST_COPIES: usize = 2;

impl Index {
    fn new(seeds: Rows, seed_bits: usize) -> Result<Self> {
        let mut index = Self { slots: memory::zeros(seeds.len() * 3 / 2 + 1, 1)?, seed_bits };
        for (seed, item) in seeds.iter().zip(1..) {
            let (mut copies, mut free) = (0, 0);
            for slot in index.probe(seed) {
                free = slot;
                let Some(other) = index.slots[slot].checked_sub(1) else { break };
                copies += usize::from(seeds.row(other as usize) == seed);
            }
            if copies < MOST_COPIES {
                index.slots[free] = item;
            }
        }
        Ok(index)
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&*self.slots)
    }

    fn canonical(&self, seed: &[u64]) -> impl Iterator<Item = u64> {
        let (complement, cells) = ((seed[0] & 1).wrapping_neg(), self.seed_bits);
        seed.iter()
            .enumerate()
            .map(move |(at, word)| word ^ (complement & bits::low_mask(cells - 64 * at)))
    }

    fn probe(&self, seed: &[u64]) -> impl Iterator<Item = usize> + use<> {
        let hash = self.canonical(seed).fold(0, |hash, word| mix(hash ^ word));
        let first = ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize;
        (first..self.slots.len()).chain(0..first)
    }
}

impl Codebook {
    /// Whether [`Self::with_seed`] is ready.
    pub(crate) fn can_look_up(&self) -> bool {
        matches!(self.origin(), Some(Origin::Random(_) | Origin::Procedural(_)))
            || self.derived.index.get().is_some()
    }

    /// Builds the index that [`Self::with_seed`] needs, unless seeds can be inverted instead.
    pub(crate) fn prepare_lookup(&self) -> Result<()> {
        if let Items::Grown { growth, seeds, .. } = &self.items
            && !self.can_look_up()
        {
            let index =
                Index::new(Rows::new(seeds, growth.expansion().seed_words()), growth.seed_bits)?;
            self.derived.index.get_or_init(|| index);
        }
        Ok(())
    }

    /// The items whose seed is `seed` or `twin`, its complement.
    pub(crate) fn with_seed(&self, seed: &[u64], twin: &[u64]) -> Vec<usize> {
        let mut items: Vec<usize> = match (&self.items, self.derived.index.get()) {
            (
                Items::Grown {
                    growth, origin: Origin::Random(key) | Origin::Procedural(key), ..
                },
                _,
            ) => {
                let index = SeedMix::new(*key, growth.seed_bits).index(seed);
                index.and_then(|index| usize::try_from(index).ok()).into_iter().collect()
            }
            (_, Some(index)) => index
                .probe(seed)
                .map_while(|slot| index.slots[slot].checked_sub(1))
                .map(|item| item as usize)
                .collect(),
            (_, None) => Vec::new(),
        };
        let mut scratch = Vec::new();
        items.retain(|&item| {
            item < self.len()
                && [seed, twin].contains(&self.source(item..item + 1, &mut scratch).row(0))
        });
        items
    }
}
