//! The random vectors of a trial, and the noise on them.

use rule90::limits::MAX_SEED_BITS;
use rule90::{Codebook, Growth, Hypervector, Result, Steps, automaton};
use serde::{Deserialize, Serialize};

use crate::job::Draws;

/// Where vectors come from. Seeds are independent, as in the paper, so two may be equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Vectors {
    Independent,
    /// Steps 0, 1, 2, 3 and so on of a ring of this many cells.
    Expanded(usize),
    /// Steps 0, 1, 2, 4, 8 and so on.
    Doubled(usize),
}

impl Vectors {
    pub fn name(self) -> &'static str {
        if self == Self::Independent { "i.i.d." } else { "rule 90" }
    }

    pub fn seed_bits(self) -> Option<usize> {
        match self {
            Self::Independent => None,
            Self::Expanded(cells) | Self::Doubled(cells) => Some(cells),
        }
    }

    /// The vectors that `sources` stand for: they are either seeds, or the vectors themselves.
    pub fn grow(self, sources: Hypervector, dim: usize) -> Result<Hypervector> {
        match self {
            Self::Independent => Ok(sources),
            _ => automaton::expand(&sources, self.growth(dim)),
        }
    }

    pub fn sources(self, count: usize, dim: usize, draws: &mut Draws) -> Result<Hypervector> {
        Hypervector::random(count, self.seed_bits().unwrap_or(dim), draws.seed())
    }

    pub fn book(self, size: usize, dim: usize, draws: &mut Draws) -> Result<Codebook> {
        require!(size > 0, "a codebook needs at least one item");
        let sources = self.sources(size, dim, draws)?;
        match self {
            Self::Independent => Codebook::from_vectors(sources),
            _ => Codebook::from_seeds(&sources, self.growth(dim)),
        }
    }

    fn growth(self, dim: usize) -> Growth {
        let steps =
            if let Self::Doubled(_) = self { Steps::PowersOfTwo } else { Steps::Consecutive };
        Growth::to(dim).with_steps(steps).with_unchecked(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Noise {
    /// Each bit flips with a chance of this many in the second number.
    Rate(usize, usize),
    /// Exactly this many bits flip.
    Flips(usize),
}

impl Noise {
    pub const NONE: Self = Self::Rate(0, 1);

    pub fn percent(percent: u8) -> Self {
        Self::Rate(percent.into(), 100)
    }

    /// `clean` with this noise on each vector.
    pub fn add(self, clean: &Hypervector, draws: &mut Draws) -> Result<Hypervector> {
        let flips = match self {
            Self::Rate(some, all) => return clean.flip(some as f64 / all as f64, draws.seed()),
            Self::Flips(flips) => flips,
        };
        let cells = clean.dim();
        require!(
            (flips..=MAX_SEED_BITS).contains(&cells),
            "a seed of {cells} bits cannot take {flips} flips"
        );
        let mut errors = vec![false; clean.len() * cells];
        for errors in errors.chunks_exact_mut(cells) {
            errors[..flips].fill(true);
            (1..cells).for_each(|at| errors.swap(at, draws.below(at + 1)));
        }
        rule90::bind(&[clean, &Hypervector::from_bits(&errors, cells)?])
    }
}
