//! Recognizes a codebook of powers of one vector, from its values.
//!
//! Similarities cannot do that: whole powers are as unrelated as random items are. But a component
//! of every power follows from one phase of the base. So two components that agree in one item tend
//! to agree in all, far more often than in independent items.

use crate::phasor::{Complex32, Phasor, kernels};

/// The greatest similarity of two powers whose exponents differ by two or more: `sinc(2.459)`.
pub const SIDE_LOBE: f32 = 0.1284;

/// The pairs of consecutive items that are looked at. Each fills a byte of a component's key.
const STEPS: usize = 8;
/// The components that are looked at.
const COMPONENTS: usize = 2048;
/// Phases agree if they fall in the same one of so many bins.
const BINS: f64 = 128.0;
/// Phases that agree more often than this take few values, as signs do.
const FEW_VALUES: f64 = 1.0 / 16.0;

/// Whether the items are powers of one vector, which may all be bound to another.
pub fn are_powers(table: &Phasor) -> bool {
    let mut keys = vec![0_u64; table.dim().min(COMPONENTS)];
    let pairs = (keys.len() * (keys.len() - 1) / 2) as f64;
    let mut by_chance = pairs;
    for (from, to) in table.rows().zip(table.rows().skip(1)).take(STEPS) {
        let bins = binned_step(&from[..keys.len()], to);
        keys.iter_mut().zip(&bins).for_each(|(key, bin)| *key = *key << 8 | bin);
        let share = equal_pairs(bins) / pairs;
        if share > FEW_VALUES {
            return false;
        }
        by_chance *= share;
    }
    equal_pairs(keys) > 8.0 * by_chance + 5.0
}

/// The bin of each phase of `to / from`. They are stretched to fill the bins, however small the step.
fn binned_step(from: &[Complex32], to: &[Complex32]) -> Vec<u64> {
    let mut step = to[..from.len()].to_vec();
    kernels::unbind(&mut step, from);
    let turns = kernels::turns(&step);
    let widest = turns.iter().fold(f64::MIN_POSITIVE, |most, turn| most.max(turn.abs()));
    turns.iter().map(|turn| ((turn / widest + 1.0) * BINS / 2.0).round() as u64).collect()
}

fn equal_pairs(mut values: Vec<u64>) -> f64 {
    values.sort_unstable();
    values.chunk_by(u64::eq).map(|run| run.len() * (run.len() - 1) / 2).sum::<usize>() as f64
}
