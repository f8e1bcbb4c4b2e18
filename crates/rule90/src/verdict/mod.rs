//! When an answer counts as found.
//!
//! An answer has to be closer to the query than any wrong one in the search space would come, but
//! for once in a million queries. It also has to stand out from items that resemble it.

mod tails;

use rule90_core::{bits, kernels};

pub(crate) use tails::{independent_limit, recognize, surprise_needed};

use crate::Codebook;
use crate::runtime::level;
use crate::search::{Match, Wanted};

/// The share of queries that may get a false answer marked as found.
pub(crate) const FALSE_RATE: f64 = 1e-6;
/// A normal deviate that is passed less often than that.
pub(crate) const SURE_SIGMAS: f64 = 5.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Verdict {
    pub found: bool,
    pub ambiguous: bool,
}

/// What answers from some codebooks are held to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standard {
    dim: usize,
    /// The greatest distance that chance does not explain, given the tails of these codebooks.
    limit: u32,
    /// The same, for a query that has nothing to do with them.
    chance_limit: u32,
}

impl Standard {
    /// The standard for products of one item from each of `books`.
    pub fn new(books: &[Codebook]) -> Self {
        let (dim, space) = (books[0].dim(), books.iter().map(|book| book.len() as f64).product());
        let chance_limit = independent_limit(dim, space);
        let mut codes: Vec<_> = books.iter().filter_map(Codebook::code).collect();
        codes.dedup();
        let limit = codes
            .into_iter()
            .map(|code| tails::automaton_limit(code, space))
            .fold(chance_limit, u32::min);
        Self { dim, limit, chance_limit }
    }

    /// The distance at which a search can stop and ask for a verdict.
    pub fn limit(&self) -> u32 {
        self.limit
    }

    /// Whether a random query would not come this close to any answer.
    pub fn beats_chance(&self, distance: u32) -> bool {
        distance <= self.chance_limit
    }

    /// The matches that a verdict needs: the nearest, and those that might fit as well.
    pub fn contenders(&self) -> Wanted {
        Wanted {
            slack: (SURE_SIGMAS * (self.dim as f64 / 2.0).sqrt()) as u32,
            ..Wanted::nearest(8)
        }
    }

    /// Judges an answer at `distance` from its query.
    ///
    /// `decoded` says that the query decodes to the answer's seed, which rules out the heavy tails:
    /// a wrong answer would have to share that seed. `factors` gives each codebook with its
    /// contenders, the answer's own item first.
    pub fn judge<'a>(
        &self,
        distance: u32,
        decoded: bool,
        factors: impl IntoIterator<Item = (&'a Codebook, &'a [Match])>,
    ) -> Verdict {
        if distance > if decoded { self.chance_limit } else { self.limit } {
            return Verdict::default();
        }
        let (dim, noise) = (self.dim as f64, f64::from(distance) / self.dim as f64);
        let mut verdict = Verdict { found: true, ambiguous: false };
        for (book, contenders) in factors {
            for rival in contenders[1..].iter().filter(|rival| self.beats_chance(rival.distance)) {
                let apart = f64::from(apart(book, contenders[0].index, rival.index));
                let lead = f64::from(rival.distance - distance);
                let likelier =
                    lead > 0.0 && lead * libm::log((1.0 - noise) / noise) >= -libm::log(FALSE_RATE);
                if apart == 0.0 || apart > dim / 2.0 - SURE_SIGMAS * dim.sqrt() {
                    // A duplicate, or another member of a bundle: either way, the answer is right.
                    verdict.ambiguous |= !likelier;
                } else if !likelier
                    || lead < (apart * (0.5 - noise)).min(SURE_SIGMAS * apart.sqrt())
                {
                    // The items resemble each other, so being close proves nothing. A true copy
                    // would also side with its own item where the two differ.
                    verdict = Verdict { found: false, ambiguous: true };
                }
            }
        }
        verdict
    }
}

fn apart(book: &Codebook, a: usize, b: usize) -> u32 {
    let [a, b] = [a, b].map(|index| {
        let mut vector = vec![0; bits::padded_words(book.dim())];
        book.write_vector(index, &mut vector);
        vector
    });
    kernels::distance(level(), &a, &b)
}
