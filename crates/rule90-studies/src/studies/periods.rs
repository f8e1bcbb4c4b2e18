//! The randomization period against the cycle length. Both are exact, so there are no trials.

use rule90::Result;
use rule90::automaton::{cycle_length, randomization_period};

use crate::chart::{Chart, linear, log};
use crate::lab::Lab;
use crate::published::CYCLE_LENGTHS;
use crate::{Claim, Estimate};

/// `2^j - 1` for the least `j` at which `2^j` is 1 or -1 around an odd ring.
fn suborder_bound(cells: usize) -> u128 {
    let powers = std::iter::successors(Some(2 % cells), |power| Some(2 * power % cells));
    (2 << powers.take_while(|&power| power != 1 && power != cells - 1).count()) - 1
}

pub(super) fn conduct(lab: &mut Lab) -> Result<()> {
    let (mut published, mut odd, mut even, mut short) = (vec![], vec![], vec![], vec![]);
    let lengths = lab.seed_bits(&Vec::from_iter(1..=lab.scaled(60, 128)));
    for &cells in &lengths {
        let (cycle, period) = (cycle_length(cells)?, randomization_period(cells)?);
        for (quantity, steps) in [("cycle length", cycle), ("randomization period", period)] {
            // Past 64 bits, a table has only floats.
            let steps = serde_json::Number::from_u128(steps)
                .map_or((steps as f64).into(), serde_json::Value::from);
            lab.row(row! {"seed_bits": cells, "quantity": quantity, "steps": steps});
        }
        published.extend(CYCLE_LENGTHS.get(cells - 1).map(|&length| (cells, cycle == length)));
        if cells >= 9 && cells % 2 == 1 {
            odd.push((cells, period == cycle));
            short.extend((cycle < suborder_bound(cells)).then_some(cells));
        } else if cells >= 9 && !cells.is_power_of_two() {
            even.push((cells, period == cycle / 2));
        }
    }
    for (claim, rings) in [
        ("cycle lengths equal OEIS A085587", published),
        ("on odd rings from 9, the period equals the cycle", odd),
        ("on even rings from 10, but for powers of two, it is half the cycle", even),
    ] {
        let misses: Vec<_> = rings.iter().filter(|ring| !ring.1).map(|ring| ring.0).collect();
        let hits = Estimate::exact((rings.len() - misses.len()) as f64);
        let exceptions =
            if misses.is_empty() { String::new() } else { format!(", not {misses:?}") };
        if !rings.is_empty() {
            let measure = format!("rings of {}{exceptions}", rings.len());
            lab.claim(Claim::new(claim, misses.is_empty(), hits, measure));
        }
    }
    if let Some(&first) = short.first().filter(|_| lengths.contains(&37)) {
        let claim = "N=37 is the first odd ring whose cycle falls short of 2^sord - 1";
        lab.claim(Claim::new(claim, first == 37, Estimate::exact(first as f64), "the first N"));
    }
    let chart = Chart::new(linear("seed_bits", "cells N"), log("steps", "steps"));
    lab.chart(chart.series(&["quantity"]).dots());
    Ok(())
}
