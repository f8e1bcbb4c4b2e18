//! Exact periods of rule 90.
//!
//! The automaton is linear and the same at every cell, so one live cell tells all: its state at
//! step `t` lists the seed cells that make up each bit of row `t`.

use rule90_core::{automaton, bits};

use crate::Result;
use crate::error::check_range;

/// The longest ring whose periods are computed. Up to here they fit 128 bits.
pub const MAX_PERIOD_CELLS: usize = 256;

type Ring = [u64; MAX_PERIOD_CELLS / 64];

fn advanced(mut ring: Ring, cells: usize, steps: u128) -> Ring {
    automaton::advance(&mut ring, cells, automaton::reaches_of(steps, cells), &mut Ring::default());
    ring
}

/// The steps until every ring has entered its cycle, and one live cell's state by then.
fn transient(cells: usize) -> (u128, Ring) {
    let steps = (1_u128 << cells.trailing_zeros()).div_ceil(2);
    (steps, advanced([1, 0, 0, 0], cells, steps))
}

/// The length of the longest cycle on a ring of `cells` (OEIS A085587).
///
/// ```
/// assert_eq!(rule90::automaton::cycle_length(37)?, 87_381);
/// # Ok::<(), rule90::Error>(())
/// ```
pub fn cycle_length(cells: usize) -> Result<u128> {
    check_range("the number of cells", cells, 1..=MAX_PERIOD_CELLS)?;
    // For an odd ring, 2^j steps equal one step when 2^j is +1 or -1 around it, so the cycle divides
    // 2^j - 1. Doubling the ring doubles the cycle. Then take out each prime that is not needed.
    let (twos, odd) = (cells.trailing_zeros(), cells >> cells.trailing_zeros());
    let reaches = std::iter::successors(Some(2 % odd), |reach| Some(2 * reach % odd));
    let suborder = 1 + reaches.take_while(|&reach| reach != 1 % odd && reach != odd - 1).count();
    let mut length = ((1_u128 << suborder) - 1) << twos;
    let (_, start) = transient(cells);
    for prime in num_prime::nt_funcs::factorize128(length).into_keys() {
        while length.is_multiple_of(prime) && advanced(start, cells, length / prime) == start {
            length /= prime;
        }
    }
    Ok(length)
}

/// The last step before an expanded bit repeats another, or is the same for every seed.
pub fn randomization_period(cells: usize) -> Result<u128> {
    let cycle = cycle_length(cells)?;
    if cells.is_power_of_two() {
        // At step `cells / 4`, each cell equals the one opposite.
        return Ok((cells as u128 / 4).saturating_sub(1));
    }
    // An even ring can come back half a turn round, halfway through its cycle.
    let (steps, start) = transient(cells);
    let mut turned = Ring::default();
    bits::xor_rotated(&mut turned, &start, cells, cells / 2);
    let early = cells.is_multiple_of(2) && advanced(start, cells, cycle / 2) == turned;
    Ok(steps + if early { cycle / 2 } else { cycle } - 1)
}
