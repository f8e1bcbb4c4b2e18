//! From a seed to the items that have it.

use rule90_core::bits;
use rule90_core::seeds::{SeedMix, mix};

use super::{Origin, Seeds};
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

impl Seeds {
    /// Whether [`Self::prepare_lookup`] has little or nothing left to do.
    pub fn can_look_up(&self) -> bool {
        self.can_be_inverted() || self.words.extra().nbytes() > 0
    }

    /// Whether an index follows from its seed, without a table.
    fn can_be_inverted(&self) -> bool {
        matches!(self.origin, Origin::Random(_) | Origin::Procedural(_))
    }

    /// Brings the index that [`Self::with_seed`] needs up to date, unless seeds can be inverted.
    pub fn prepare_lookup(&self) -> Result<()> {
        if self.can_be_inverted() {
            return Ok(());
        }
        let (Self { growth, len, words: seeds, .. }, rows) = (self, self.kept());
        seeds.extra().enter(
            (*len, seeds.capacity() / rows.stride()),
            |item| hash(rows.row(item), growth.seed_bits),
            |item, earlier| {
                Ok(earlier.filter(|&other| rows.row(other) == rows.row(item)).count() < MOST_COPIES)
            },
        )
    }

    /// The items whose seed is `seed` or `twin`, its complement.
    pub fn with_seed(&self, seed: &[u64], twin: &[u64]) -> Vec<usize> {
        let Self { growth, len, origin, words: seeds, .. } = self;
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
            item < *len && [seed, twin].contains(&self.rows(item..item + 1, &mut scratch).row(0))
        });
        items
    }
}
