//! A random sample of the components of seeded items, which grows without the rest of them.
//!
//! The vector is cut into short stretches, and a run of four components is drawn from each. So the sample
//! has its share of any part of a query that is damaged or loud. A run lies in one row of the automaton,
//! and rule 90 can jump from one such row to the next.

use rule90_core::kernels::Pick;
use rule90_core::{BLOCK_WORDS, Expansion, Steps, seeds};

use crate::model::dense::BITS_A_COMPONENT;

/// The sample has one component in so many, and no fewer than `FEWEST`.
const SHARE: usize = 8;
const FEWEST: usize = 512;
/// A sample of more than one component in so many saves too little.
const GREATEST_SHARE: usize = 3;
/// Decides where the runs lie.
const KEY: u64 = u64::from_le_bytes(*b"sampling");

pub(crate) struct Sample {
    /// The first component of each run, and the same as a place in the automaton.
    starts: Vec<usize>,
    pub(super) picks: Vec<Pick>,
}

impl Sample {
    /// The components that lie side by side.
    pub const RUN: usize = 64 / BITS_A_COMPONENT;

    /// A sample of so many `components`, if that is possible and worth it.
    pub fn new(expansion: Expansion, components: usize) -> Option<Self> {
        let (cells, len) = (expansion.seed_bits, (components / SHARE).max(FEWEST));
        let runs = len.div_ceil(Self::RUN).next_multiple_of(BLOCK_WORDS);
        if expansion.steps != Steps::Consecutive
            || !Pick::SEED_BITS.contains(&cells)
            || GREATEST_SHARE * Self::RUN * runs > components
        {
            return None;
        }
        let (mut starts, mut picks, mut row) = (Vec::new(), Vec::new(), 0);
        let mut draws = (0..).map(|at| seeds::stream(KEY, at) as u32 as usize);
        for run in 0..runs {
            // A stretch is longer than a row and a run together, so some run fits in both.
            let [first, end] =
                [run, run + 1].map(|run| (run as u64 * components as u64 / runs as u64) as usize);
            let fits = |start: &usize| start * BITS_A_COMPONENT % cells + 64 <= cells;
            let mut places =
                draws.by_ref().map(|draw| first + draw % (end - first - Self::RUN + 1));
            let bit = BITS_A_COMPONENT * *starts.push_mut(places.find(fits)?);
            let steps = bit / cells - std::mem::replace(&mut row, bit / cells);
            picks.push(Pick { steps: steps as u32, cell: (bit % cells) as u32 });
        }
        Some(Self { starts, picks })
    }

    /// How many components it has.
    pub fn len(&self) -> usize {
        Self::RUN * self.starts.len()
    }

    /// The sample of a vector that has so many `units` for each component.
    pub fn of<T: Copy>(&self, vector: &[T], units: usize) -> Vec<T> {
        let mut sample = Vec::with_capacity(self.len() * units);
        for start in &self.starts {
            sample.extend_from_slice(&vector[start * units..][..Self::RUN * units]);
        }
        sample
    }
}
