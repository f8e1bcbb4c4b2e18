//! Rule 90 itself: stepping, expansion and decoding, its periods, and the choice of a seed length.
//!
//! A seed is a [`Hypervector`] whose dimension is the length of the ring. The automaton is linear,
//! so [`bind`](crate::bind) on seeds is binding of their expansions, and
//! [`permute`](Hypervector::permute) on a seed rotates every row of its expansion.

mod decode;
mod growth;
mod period;

use rule90_core::automaton;

pub(crate) use decode::SeedReader;
pub use decode::decode;
pub use growth::{Growth, Plan, Steps, plan};
pub(crate) use growth::{check_name_collisions, impulse_rows};
pub use period::{MAX_PERIOD_CELLS, cycle_length, randomization_period};

use crate::{Hypervector, Result};

/// One ring and its next `steps` states, as a batch of `steps + 1`.
pub fn evolve(ring: &Hypervector, steps: usize) -> Result<Hypervector> {
    require!(ring.len() == 1, "evolve takes one ring, not a batch of {}", ring.len());
    let mut history = Hypervector::zeros(steps.saturating_add(1), ring.dim())?;
    let mut state = ring.row(0).to_vec();
    history.row_mut(0).copy_from_slice(&state);
    for step in 1..=steps {
        automaton::jump(&state, ring.dim(), 1, history.row_mut(step));
        state.copy_from_slice(history.row(step));
    }
    Ok(history)
}

/// Each ring after `steps` steps, in time that follows the digits of `steps`, not its size.
pub fn jump(rings: &Hypervector, steps: u128) -> Result<Hypervector> {
    Hypervector::from_fn(rings.len(), rings.dim(), f64::from(steps.count_ones()), |index, ring| {
        ring.copy_from_slice(rings.row(index));
        automaton::advance(ring, rings.dim(), steps, &mut vec![0; rings.stride()]);
    })
}

/// The vectors that `seeds` grow into. The seeds' own length stands for `growth.seed_bits`.
pub fn expand(seeds: &Hypervector, growth: Growth) -> Result<Hypervector> {
    let expansion = Growth { seed_bits: seeds.dim(), ..growth }.check()?;
    Hypervector::from_fn(seeds.len(), growth.dim, 1.0, |index, row| {
        expansion.expand(seeds.row(index), row)
    })
}
