//! Rule 90 itself.

use std::hint::black_box;

use rule90::automaton::{self, Wiring};
use rule90::{Growth, Steps};

use crate::{DIM, Outcome, time};

pub fn run(ring: usize, steps: usize) -> Outcome {
    let (seeds, noisy) = (saved!(Vectors, "seeds.r9"), saved!(Vectors, "noisy.r9"));
    let row = saved!(Vector, "row.r9");

    time("expand", || automaton::expand(&seeds, Growth::to(DIM)))?;
    time("jump", || automaton::jump(&seeds, black_box(1_000_000_000_000)))?;
    time("evolve", || automaton::evolve(&row, steps, Wiring::default())?.to_bits())?;
    time("decode", || automaton::decode(&noisy, seeds.dim()))?;
    time("cycle_length", || automaton::cycle_length(ring))?;
    time("randomization_period", || automaton::randomization_period(ring))?;
    time("plan", || automaton::plan(DIM, 50 * seeds.len(), Steps::Consecutive))
}
