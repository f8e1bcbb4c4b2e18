//! A sample of the components of seeded items, which grows without the rest of them.
//!
//! The sample is a few windows that are spread over the vector, so that damage to one stretch of a query
//! spoils only its share. Each window grows from the row that it starts with, and rule 90 can jump there.

use std::ops::Range;

use rule90_core::automaton::{advance, reaches_of};
use rule90_core::{BLOCK_BITS, Expansion, Steps};

use crate::model::dense::BITS_A_COMPONENT;

const WINDOWS: usize = 8;
/// The sample has one component in so many, or more if it would be too small.
const SHARE: usize = 8;
/// A sample of more than one component in so many saves too little.
const GREATEST_SHARE: usize = 3;

#[derive(Clone)]
pub(crate) struct Sample {
    /// The components in each window.
    windows: Vec<Range<usize>>,
    /// The jumps to the first row of each window, from that of the one before.
    jumps: Vec<Vec<usize>>,
}

impl Sample {
    /// A sample has at least so many real numbers or residues.
    pub const FEWEST_NUMBERS: usize = 512;

    /// At least `fewest` of so many `components`, if that is worth it.
    pub fn new(expansion: Expansion, components: usize, fewest: usize) -> Option<Self> {
        let len = (components / SHARE).max(fewest).div_ceil(WINDOWS);
        let len = len.next_multiple_of(BLOCK_BITS / BITS_A_COMPONENT);
        // A row and a component start together once in so many components.
        let period = expansion.seed_bits;
        let (mut windows, mut jumps, mut before) = (Vec::new(), Vec::new(), 0);
        for periods in (0..WINDOWS).map(|window| window * components / WINDOWS / period) {
            windows.push(periods * period..periods * period + len);
            let rows = (periods - std::mem::replace(&mut before, periods)) * BITS_A_COMPONENT;
            jumps.push(reaches_of(rows as u128, expansion.seed_bits).collect());
        }
        let is_possible = expansion.steps == Steps::Consecutive
            && windows.array_windows().all(|[first, next]| first.end <= next.start);
        (is_possible && GREATEST_SHARE * WINDOWS * len <= components)
            .then_some(Self { windows, jumps })
    }

    /// How many components it has.
    pub fn len(&self) -> usize {
        WINDOWS * self.windows[0].len()
    }

    /// The sample of a vector that has so many `units` for each component.
    pub fn of<T: Copy>(&self, vector: &[T], units: usize) -> Vec<T> {
        let window = |run: &Range<usize>| &vector[run.start * units..run.end * units];
        self.windows.iter().flat_map(window).copied().collect()
    }

    /// For each of `seeds`, the first row of each window, and how those grow into the windows.
    pub(super) fn first_rows(&self, seeds: &[u64], whole: Expansion) -> (Vec<u64>, Expansion) {
        let (mut rows, words) = (Vec::with_capacity(WINDOWS * seeds.len()), whole.seed_words());
        let (mut ring, mut scratch) = (vec![0; words], vec![0; words]);
        for seed in seeds.chunks_exact(words) {
            ring.copy_from_slice(seed);
            for jumps in &self.jumps {
                advance(&mut ring, whole.seed_bits, jumps.iter().copied(), &mut scratch);
                rows.extend(ring.iter().copied());
            }
        }
        (rows, Expansion { dim: BITS_A_COMPONENT * self.windows[0].len(), ..whole })
    }
}
