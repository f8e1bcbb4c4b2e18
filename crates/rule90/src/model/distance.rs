//! The two measures of distance: a count of bits, and one minus a cosine.

use rule90_core::Match;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What rounding can take from the cosine of a vector with itself.
pub(crate) const ROUNDING: f32 = 1e-5;

/// How far apart two vectors are: `u32` for bits, and `f32` for the other models.
pub trait Distance:
    Copy + PartialOrd + std::fmt::Debug + Into<f64> + Serialize + DeserializeOwned + Send + Sync
{
    /// What a search gives for an item: a [`Match`] for bits, and else a [`Similar`].
    type Match: Copy + PartialEq + std::fmt::Debug + Send + Sync;
    /// Farther than any two vectors are.
    const FARTHEST: Self;

    /// The index and the distance of an item that a search gave.
    fn of(each: Self::Match) -> (usize, Self);

    /// The next distance that counts as closer, if there is one.
    #[doc(hidden)]
    fn closer(self) -> Option<Self>;
    /// Scans order items by a whole number. This is the greatest that counts as within `self`.
    #[doc(hidden)]
    fn rank(self) -> u32;
    /// The matches of a scan, whose distances are ranks.
    #[doc(hidden)]
    fn from_ranks(matches: Vec<Match>) -> Vec<Self::Match>;
}

impl Distance for u32 {
    type Match = Match;
    const FARTHEST: Self = Self::MAX;

    fn of(each: Match) -> (usize, Self) {
        (each.index, each.distance)
    }

    fn closer(self) -> Option<Self> {
        self.checked_sub(1)
    }

    fn rank(self) -> u32 {
        self
    }

    #[inline]
    fn from_ranks(matches: Vec<Match>) -> Vec<Match> {
        matches
    }
}

/// An item, and how similar it is to a query.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Similar {
    /// The item.
    pub index: usize,
    /// The cosine similarity, from -1 to 1.
    pub similarity: f32,
}

/// Turns the bits of a similarity into a rank, which falls as it rises, and back again.
#[inline]
pub(crate) fn reversed(bits: u32) -> u32 {
    if bits >> 31 == 0 { bits ^ u32::MAX >> 1 } else { bits }
}

impl Distance for f32 {
    type Match = Similar;
    const FARTHEST: Self = Self::INFINITY;

    fn of(each: Similar) -> (usize, Self) {
        (each.index, 1.0 - each.similarity)
    }

    fn closer(self) -> Option<Self> {
        (self > 2.0 * ROUNDING).then_some(self - 2.0 * ROUNDING)
    }

    fn rank(self) -> u32 {
        reversed((1.0 - self - ROUNDING).to_bits())
    }

    fn from_ranks(matches: Vec<Match>) -> Vec<Similar> {
        let similarity = |rank| f32::from_bits(reversed(rank));
        let similar =
            |Match { distance, index }| Similar { index, similarity: similarity(distance) };
        matches.into_iter().map(similar).collect()
    }
}
