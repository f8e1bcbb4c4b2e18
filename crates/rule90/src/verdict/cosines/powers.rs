//! Recognizes a codebook of powers of one vector, from its values.
//!
//! Similarities cannot do that: whole powers are as unrelated as random items are. But a component
//! of every power follows from one phase of the base. So two components that agree in one item tend
//! to agree in all, far more often than in independent items.

use crate::model::ROUNDING;
use crate::model::dense::kernels::dot;
use crate::model::phasor::{Complex32, Phasor, kernels};

/// The greatest similarity of two powers whose exponents differ by two or more: `sinc(2.459)`.
pub const SIDE_LOBE: f32 = 0.1284;

/// The steps from item to item that are looked at. Each fills a byte of a component's key.
const STEPS: usize = 8;
/// The components that are looked at.
const COMPONENTS: usize = 2048;
/// Phases agree if they fall in the same one of so many bins.
const BINS: f64 = 128.0;
/// Phases that agree more often than this take few values, as signs do.
const FEW_VALUES: f64 = 1.0 / 16.0;

/// Whether the items are powers of one vector, which may all be bound to another.
pub fn are_powers(table: &Phasor) -> bool {
    let used = table.dim().min(COMPONENTS);
    let items = || table.rows().map(|row| &row[..used]);
    let one = vec![Complex32::ONE; used];
    // Short steps agree most often. They lie between neighbours: in order, or else by similarity.
    let by_similarity = || {
        let first = &table.row(0)[..used];
        let mut alike: Vec<_> = items().map(|item| (dot(first, item), item)).collect();
        alike.sort_by(|a, b| b.0.total_cmp(&a.0));
        alike.into_iter().map(|(_, item)| item)
    };
    // Two items make only one step, so a path through them starts at the zeroth power.
    let start = (table.len() == 2).then_some(&one[..]);
    steps_agree(start.into_iter().chain(items()), used) || steps_agree(by_similarity(), used)
}

/// Whether more pairs of components agree in all the first steps along `path` than chance explains.
fn steps_agree<'a>(path: impl Iterator<Item = &'a [Complex32]>, dim: usize) -> bool {
    let mut from = None;
    let steps = path.filter_map(|to| binned_step(from.replace(to)?, to));
    let pairs = (dim * (dim - 1) / 2) as f64;
    let (mut keys, mut by_chance) = (vec![0_u64; dim], pairs);
    for bins in steps.take(STEPS) {
        keys.iter_mut().zip(&bins).for_each(|(key, bin)| *key = *key << 8 | bin);
        let share = equal_pairs(bins) / pairs;
        if share > FEW_VALUES {
            return false;
        }
        by_chance *= share;
    }
    equal_pairs(keys) > 8.0 * by_chance + 5.0
}

/// The bin of each phase of `to / from`, unless they are duplicates. The phases are stretched to fill
/// the bins, however small the step.
fn binned_step(from: &[Complex32], to: &[Complex32]) -> Option<Vec<u64>> {
    let mut step = to.to_vec();
    kernels::unbind(&mut step, from);
    let turns = kernels::turns(&step);
    let widest = turns.iter().fold(0.0, |most, turn| turn.abs().max(most));
    let bins = turns.iter().map(|turn| ((turn / widest + 1.0) * BINS / 2.0).round() as u64);
    (widest > ROUNDING.into()).then(|| bins.collect())
}

fn equal_pairs(mut values: Vec<u64>) -> f64 {
    values.sort_unstable();
    values.chunk_by(u64::eq).map(|run| run.len() * (run.len() - 1) / 2).sum::<usize>() as f64
}
