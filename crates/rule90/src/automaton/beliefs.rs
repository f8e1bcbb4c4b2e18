//! Decodes real values by belief propagation, which reaches further than a vote on their signs.
//!
//! For every `s = 2^j`, cell `c` at step `t + s` is the XOR of cells `c - s` and `c + s` at step `t`.
//! Each such check tells each of its three bits what the other two make of it. A belief is the log of
//! the odds that a bit is 0, halved, so that its `tanh` is the mean of its sign.

use rule90_core::{Expansion, Steps, inlined};

use crate::Result;
use crate::runtime::{checkpoint, level, memory};

/// Rows past these add little to what can be decoded, and cells past these take too much memory.
const MOST_ROWS: usize = 512;
const MOST_CELLS: usize = 1 << 19;
const MOST_PASSES: usize = 100;
/// The passes between two looks at whether the beliefs have become an expansion.
const LOOK_EVERY: usize = 2;
/// The share of a message that is new. The checks share bits in short cycles, which would echo.
const DAMPING: f32 = 0.7;
/// The cosine that is assumed at least: about the lowest that can be decoded.
const FAINTEST: f32 = 0.22;
/// No value counts for more than so many typical ones, since noise may have heavy tails.
const CLIP: f32 = 3.0;

/// Improves the beliefs in `values` until `accept` takes them, and says whether it did. It gets
/// those of the first rows.
pub(super) fn propagate(
    code: Expansion,
    values: &[f64],
    mut accept: impl FnMut(&[f32]) -> Result<bool>,
) -> Result<bool> {
    let cells = code.seed_bits;
    let rows = (code.dim / cells).min(MOST_ROWS).min(MOST_CELLS / cells);
    if code.steps != Steps::Consecutive || rows < 2 {
        return Ok(false);
    }
    let scales = || (0..rows.next_power_of_two().ilog2()).map(|power| 1_usize << power);
    let checks = || scales().flat_map(|scale| (0..rows - scale).map(move |row| (scale, row)));
    let mut beliefs = first_beliefs(&values[..rows * cells], cells, checks());
    // For each row of checks: its last messages to the left parents, the right ones and the children.
    let pitch = cells.next_multiple_of(16);
    let mut messages: Vec<f32> = memory::zeros(checks().count(), 3 * pitch)?;
    let mut scratch = vec![0.0; 3 * pitch];

    for pass in 1..=MOST_PASSES {
        level().vectorize(inlined!(|| {
            for ((scale, row), messages) in checks().zip(messages.chunks_exact_mut(3 * pitch)) {
                let (parents, children) = beliefs[row * cells..].split_at_mut(scale * cells);
                let bits = (&mut parents[..cells], &mut children[..cells]);
                update(bits, scale % cells, messages, &mut scratch);
            }
        }));
        if pass % LOOK_EVERY == 0 && accept(&beliefs)? {
            return Ok(true);
        }
        checkpoint()?;
    }
    Ok(false)
}

/// What each value says by itself, if it is its sign plus normal noise.
fn first_beliefs(
    values: &[f64],
    cells: usize,
    checks: impl Iterator<Item = (usize, usize)>,
) -> Vec<f32> {
    let typical = |values: &[f32]| {
        let (squares, count) = values.iter().fold((0.0, 0.0), |(squares, count), value| {
            (squares + value * value, count + f32::from(*value != 0.0))
        });
        f32::sqrt(squares / f32::max(count, 1.0)).max(f32::MIN_POSITIVE)
    };
    let mut sizes =
        Vec::from_iter(values.iter().map(|value| value.abs()).filter(|&size| size > 0.0));
    let middle = sizes.len() / 2;
    let median = if sizes.is_empty() {
        1.0
    } else {
        *sizes.select_nth_unstable_by(middle, f64::total_cmp).1
    };
    // The median size of a normal value is 0.67 standard deviations.
    let clipped = values.iter().map(|value| ((0.67 * value / median) as f32).clamp(-CLIP, CLIP));
    let mut beliefs = Vec::from_iter(clipped);
    let scale = typical(&beliefs).recip();
    beliefs.iter_mut().for_each(|belief| *belief *= scale);

    // The product of a check's three values has the cube of the cosine as its mean.
    let (mut sum, mut count) = (0.0, 0.0);
    for (scale, row) in checks {
        let (parents, children) =
            (&beliefs[row * cells..][..cells], &beliefs[(row + scale) * cells..]);
        let (left, right) = (cells - scale % cells, scale % cells);
        let around = |offset: usize| parents[offset..].iter().chain(&parents[..offset]);
        for ((left, right), child) in around(left).zip(around(right)).zip(children) {
            let product = left * right * child;
            (sum, count) = (sum + product, count + f32::from(product != 0.0));
        }
    }
    let cosine = libm::cbrtf(sum / f32::max(count, 1.0)).clamp(FAINTEST, 0.8);
    beliefs.iter_mut().for_each(|belief| *belief *= cosine / (1.0 - cosine * cosine));
    beliefs
}

/// Renews the `messages` of the checks between two rows, and the beliefs with them.
#[inline(always)]
fn update(
    (parents, children): (&mut [f32], &mut [f32]),
    reach: usize,
    messages: &mut [f32],
    scratch: &mut [f32],
) {
    let (cells, pitch) = (parents.len(), scratch.len() / 3);
    let (lefts, rest) = scratch.split_at_mut(pitch);
    let (rights, own) = rest.split_at_mut(pitch);
    let offsets = [(cells - reach) % cells, reach];
    for (side, offset) in [&mut *lefts, &mut *rights].into_iter().zip(offsets) {
        side[..cells - offset].copy_from_slice(&parents[offset..]);
        side[cells - offset..cells].copy_from_slice(&parents[..offset]);
    }
    own[..cells].copy_from_slice(children);

    // The scratch goes in with the beliefs, and comes out with the changes to them.
    let (to_lefts, rest) = messages.split_at_mut(pitch);
    let (to_rights, to_own) = rest.split_at_mut(pitch);
    let (own, to_own) = (&mut own[..pitch], &mut to_own[..pitch]);
    for at in 0..pitch {
        let a = tanh(lefts[at] - to_lefts[at]);
        let b = tanh(rights[at] - to_rights[at]);
        let c = tanh(own[at] - to_own[at]);
        lefts[at] = DAMPING * (atanh(b * c) - to_lefts[at]);
        rights[at] = DAMPING * (atanh(a * c) - to_rights[at]);
        own[at] = DAMPING * (atanh(a * b) - to_own[at]);
        to_lefts[at] += lefts[at];
        to_rights[at] += rights[at];
        to_own[at] += own[at];
    }

    let add = inlined!(|beliefs: &mut [f32], changes: &[f32]| {
        beliefs.iter_mut().zip(changes).for_each(|(belief, change)| *belief += change);
    });
    for (side, offset) in [&*lefts, &*rights].into_iter().zip(offsets) {
        add(&mut parents[offset..], side);
        add(&mut parents[..offset], &side[cells - offset..]);
    }
    add(children, own);
}

/// Within 0.03 of the real one, which is close enough.
#[inline(always)]
fn tanh(x: f32) -> f32 {
    let x = x.clamp(-3.0, 3.0);
    x * (27.0 + x * x) / (27.0 + 9.0 * x * x)
}

/// The start of its series. That keeps messages below 1.6, so that no check has the last word.
#[inline(always)]
fn atanh(x: f32) -> f32 {
    x * (1.0 + x * x * (1.0 / 3.0 + 0.2 * x * x))
}
