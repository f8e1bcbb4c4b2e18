//! From a seed to the items that have it.

use rule90_core::seeds::{SeedMix, mix};
use rule90_core::{Rows, bits};

use super::{Codebook, Items, Origin};
use crate::Result;

/// More copies of one seed than this change no verdict, and would make the index slow to build.
const MOST_COPIES: usize = 2;

/// A seed and its complement have one hash: their vectors differ in the first row alone.
fn hash(seed: &[u64], seed_bits: usize) -> u64 {
    let complement = (seed[0] & 1).wrapping_neg();
    seed.iter().enumerate().fold(0, |hash, (at, word)| {
        mix(hash ^ word ^ (complement & bits::low_mask(seed_bits - 64 * at)))
    })
}

impl Codebook {
    /// Whether [`Self::prepare_lookup`] has little or nothing left to do.
    pub(crate) fn can_look_up(&self) -> bool {
        match &self.items {
            Items::Grown { origin: Origin::Random(_) | Origin::Procedural(_), .. } => true,
            Items::Grown { seeds, .. } => seeds.extra().nbytes() > 0,
            Items::Stored(_) => false,
        }
    }

    /// Brings the index that [`Self::with_seed`] needs up to date, unless seeds can be inverted.
    pub(crate) fn prepare_lookup(&self) -> Result<()> {
        let Items::Grown { growth, len, origin: Origin::Names(_) | Origin::Given, seeds } =
            &self.items
        else {
            return Ok(());
        };
        let words = growth.expansion().seed_words();
        let rows = Rows::new(seeds, words);
        seeds.extra().enter(
            (*len, seeds.capacity() / words),
            |item| hash(rows.row(item), growth.seed_bits),
            |item, earlier| {
                Ok(earlier.filter(|&other| rows.row(other) == rows.row(item)).count() < MOST_COPIES)
            },
        )
    }

    /// The items whose seed is `seed` or `twin`, its complement.
    pub(crate) fn with_seed(&self, seed: &[u64], twin: &[u64]) -> Vec<usize> {
        let Items::Grown { growth, len, origin, seeds } = &self.items else { return Vec::new() };
        let mut items: Vec<usize> = match origin {
            Origin::Random(key) | Origin::Procedural(key) => {
                let index = SeedMix::new(*key, growth.seed_bits).index(seed);
                index.and_then(|index| usize::try_from(index).ok()).into_iter().collect()
            }
            Origin::Names(_) | Origin::Given => {
                seeds.extra().candidates(hash(seed, growth.seed_bits), *len).collect()
            }
        };
        let mut scratch = Vec::new();
        items.retain(|&item| {
            item < *len && [seed, twin].contains(&self.source(item..item + 1, &mut scratch).row(0))
        });
        items
    }
}
