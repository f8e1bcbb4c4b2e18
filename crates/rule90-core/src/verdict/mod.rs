//! When an answer counts as found.
//!
//! An answer has to be closer to the query than any wrong one in the search space would come, but
//! for once in a million queries. It also has to stand out from items that resemble it.

mod seeds;
mod tails;

pub use seeds::are_alike as seeds_are_alike;
pub use tails::{independent_limit, surprise_needed};

use crate::{Expansion, Match, Rows};

/// The share of queries that may get a false answer marked as found.
pub const FALSE_RATE: f64 = 1e-6;
/// A normal deviate that is passed less often than that.
pub const SURE_SIGMAS: f64 = 5.0;

/// What is made of an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// Whether the query is a noisy copy of it.
    pub found: bool,
    /// Whether another answer was seen to fit as well.
    pub ambiguous: bool,
}

/// How close an answer from some codebooks has to be.
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    dim: usize,
    /// The greatest distance that chance does not explain, given the tails of these codebooks.
    limit: u32,
    /// The same, for a query that has nothing to do with them.
    chance_limit: u32,
    space: f64,
}

impl Threshold {
    /// The threshold for products of one item from each of some codebooks, of `lens` items, whose
    /// bits are independent.
    pub fn new(dim: usize, lens: impl Iterator<Item = usize>) -> Self {
        let space = lens.map(|len| len as f64).product();
        let chance_limit = independent_limit(dim, space);
        Self { dim, limit: chance_limit, chance_limit, space }
    }

    /// Words of scratch that [`Self::allowing_for`] and [`Self::allowing_for_seeds`] need.
    pub const fn scratch_words(code: Expansion) -> usize {
        tails::scratch_words(code)
    }

    /// The stricter threshold for when some of the codebooks grow by `code`.
    pub fn allowing_for(self, code: Expansion, scratch: &mut [u64]) -> Self {
        Self { limit: self.limit.min(tails::automaton_limit(code, self.space, scratch)), ..self }
    }

    /// The stricter threshold for when `seeds` that grow by `code` were chosen, and not drawn.
    ///
    /// If they are alike, a stranger's seed may be one bit from an item's. A query then has to be
    /// nearer than halfway to that, or to decode to the item's seed.
    pub fn allowing_for_seeds(self, code: Expansion, seeds: Rows, scratch: &mut [u64]) -> Self {
        if !seeds::are_alike(seeds, code.seed_bits) {
            return self;
        }
        Self { limit: self.limit.min(seeds::one_bit_apart(code, scratch) / 2), ..self }
    }

    /// The stricter threshold for when two unrelated items lie `mean` apart, give or take `spread`.
    ///
    /// Among items as alike as level vectors, that would refuse any noise. So where the answer has
    /// `rivals`, the limit stops at 30% of the bits, and [`Self::contest`] decides.
    pub fn allowing_for_likeness(self, mean: f64, spread: f64, rivals: bool) -> Self {
        let dim = self.dim as f64;
        let sigmas = (dim - 2.0 * f64::from(self.chance_limit)) / libm::sqrt(dim);
        let limit = (mean - sigmas * spread + 0.5).max(if rivals { 0.3 * dim } else { 0.0 });
        Self { limit: self.limit.min(limit as u32), ..self }
    }

    /// The distance at which a search can stop and ask for a verdict.
    #[inline]
    pub fn limit(&self) -> u32 {
        self.limit
    }

    /// Whether a random query would not come this close to any answer.
    #[inline]
    pub fn beats_chance(&self, distance: u32) -> bool {
        distance <= self.chance_limit
    }

    /// How far behind the nearest item another can be, and still matter to the verdict.
    pub fn slack(&self) -> u32 {
        (SURE_SIGMAS * libm::sqrt(self.dim as f64 / 2.0)) as u32
    }

    /// Judges an answer at `distance` from its query, leaving its rivals aside.
    ///
    /// `decoded` says that the query decodes to the answer's seed, which rules out the heavy tails:
    /// a wrong answer would have to share that seed.
    pub fn judge(&self, distance: u32, decoded: bool) -> Verdict {
        let limit = if decoded { self.chance_limit } else { self.limit };
        Verdict { found: distance <= limit, ambiguous: false }
    }

    /// Revises a verdict of found by the `contenders` of one codebook, the answer's own item first.
    /// `apart` gives the distance between two of its items.
    pub fn contest(
        &self,
        mut verdict: Verdict,
        contenders: &[Match],
        mut apart: impl FnMut(usize, usize) -> u32,
    ) -> Verdict {
        let [own, rivals @ ..] = contenders else { return verdict };
        let (dim, noise) = (self.dim as f64, f64::from(own.distance) / self.dim as f64);
        for rival in rivals.iter().filter(|rival| self.beats_chance(rival.distance)) {
            let apart = f64::from(apart(own.index, rival.index));
            let lead = f64::from(rival.distance - own.distance);
            let likelier =
                lead > 0.0 && lead * libm::log((1.0 - noise) / noise) >= -libm::log(FALSE_RATE);
            if apart == 0.0 || apart > dim / 2.0 - SURE_SIGMAS * libm::sqrt(dim) {
                // A duplicate, or another member of a bundle: either way, the answer is right.
                verdict.ambiguous |= !likelier;
            } else if !likelier
                || lead < (apart * (0.5 - noise)).min(SURE_SIGMAS * libm::sqrt(apart))
            {
                // The items resemble each other, so being close proves nothing. A true copy
                // would also side with its own item where the two differ.
                verdict = Verdict { found: false, ambiguous: true };
            }
        }
        verdict
    }
}
