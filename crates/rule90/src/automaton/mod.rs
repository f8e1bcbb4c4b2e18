//! Rule 90 itself: stepping, expansion and decoding, its periods, and the choice of a seed length.
//!
//! A seed is a [`Hypervector`] whose dimension is the length of the ring. The automaton is linear,
//! so [`bind`](crate::bind) on seeds is binding of their expansions, and
//! [`permute`](Hypervector::permute) on a seed rotates every row of its expansion.

mod beliefs;
mod decode;
mod evolve;
mod growth;
mod period;

use rule90_core::{automaton, bits, kernels};

pub use decode::{decode, decode_reals};
pub(crate) use decode::{read_beliefs, seed_reader};
pub use evolve::{Boundary, Wiring, evolve};
pub(crate) use growth::check_name_collisions;
pub use growth::{Growth, Plan, Steps, plan};
pub use period::{MAX_PERIOD_CELLS, cycle_length, randomization_period};

use crate::limits::check_memory;
use crate::runtime::{cost, level, threads};
use crate::{Hypervector, Result};

/// Each ring after `steps` steps, in time that follows the digits of `steps`, not its size.
pub fn jump(rings: &Hypervector, steps: u128) -> Result<Hypervector> {
    let (cells, stride) = (rings.dim(), rings.stride());
    let reaches = Vec::from_iter(automaton::reaches_of(steps, cells));
    Hypervector::from_runs(rings.len(), cells, reaches.len() as f64 * cost::WORD, |first, rows| {
        rows.copy_from_slice(&rings.rows().words()[first * stride..][..rows.len()]);
        let mut scratch = vec![0; stride];
        for ring in rows.chunks_exact_mut(stride) {
            automaton::advance(ring, cells, reaches.iter().copied(), &mut scratch);
        }
    })
}

/// The vectors that `seeds` grow into. The seeds' own length stands for `growth.seed_bits`.
pub fn expand(seeds: &Hypervector, growth: Growth) -> Result<Hypervector> {
    let expansion = Growth { seed_bits: seeds.dim(), ..growth }.check()?;
    let stride = bits::padded_words(growth.dim);
    check_room_to_expand(seeds.len(), growth.dim)?;
    Hypervector::from_runs(seeds.len(), growth.dim, cost::WORD, |first, rows| {
        let seeds = seeds.rows().slice(first..first + rows.len() / stride);
        kernels::expand(level(), expansion, seeds, rows, stride);
    })
}

/// Fails unless there is memory for `count` vectors, and for the eight that are grown at a time.
pub(crate) fn check_room_to_expand(count: usize, dim: usize) -> Result<()> {
    // Under a megabyte of scratch, the vectors' own allocation is check enough.
    if dim < 1 << 20 { Ok(()) } else { check_memory(count.saturating_add(8 * threads()), dim / 8) }
}
