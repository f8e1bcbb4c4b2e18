//! Refining the prototypes on their errors.
//!
//! A row that is not ahead of its closest rival by a margin is added to its own prototype, and taken
//! from the rival's. Each row's total is capped, so a wrong label does bounded harm, and a row that
//! later proves easy takes its share back. That is coordinate ascent on Crammer and Singer's
//! multiclass support vector machine.

mod block;
mod estimate;

use rule90_core::seeds;

use self::block::{Block, MANY_LABELS};
use super::TableSettings;
use super::prototypes::Weights;
use crate::runtime::checkpoint;
use crate::{Hypervector, Result};

/// A shortfall from the margin of 1 that is not worth a step.
const TOLERANCE: f32 = 0.05;
/// A row sits out one pass for each time that it clears the margin by this much.
const CLEARANCE: f32 = 0.1;
const LONGEST_REST: usize = 5;

/// How much of a row is in each prototype that has any.
pub(super) type Shares = Vec<(u32, f32)>;

/// The rows in a block, and the passes that it gets before the next one's turn.
///
/// A block's rows are compared with each other, and scored against every label. One block for the
/// whole table is scored just once, and is the faster way until its comparisons outweigh that. The
/// two ways take about as long where they meet, so time grows smoothly with the rows.
fn blocks(len: usize, labels: usize, epochs: usize) -> (usize, usize) {
    match labels {
        // The comparisons of 7,000 rows take 196 MB.
        _ if len <= (500 * (labels - 1)).min(7000) => (len, epochs),
        ..MANY_LABELS => (16, 1),
        // The more that scoring costs, the more passes share it.
        MANY_LABELS..128 => (512, 4),
        _ => (2048, 7),
    }
}

/// Makes one pass over the rows, and then more over those that are wrong or close. It goes on from
/// the `shares` that they have in the prototypes. At a `rate` below 1, it makes one pass of smaller steps.
/// A row counts at most its share in `limits` of the cost.
pub(super) fn train(
    weights: &mut Weights,
    vectors: &Hypervector,
    (classes, limits): (&[usize], &[f32]),
    shares: &mut [Shares],
    settings: &TableSettings,
    rate: f32,
) -> Result<()> {
    let (len, labels) = (classes.len(), weights.classes());
    let epochs = if rate < 1.0 { 1 } else { settings.epochs };
    let (size, passes) = blocks(len, labels, epochs);
    // The next pass that each row takes part in.
    let (mut due, mut order) = (vec![0; len], Vec::from_iter(0..len));
    let (mut visit, mut last_move) = (Visit::new(labels, rate), 0);
    for first in (0..epochs).step_by(passes) {
        if first > last_move + LONGEST_REST + 1 {
            break;
        }
        let end = epochs.min(first.saturating_add(passes));
        shuffle(&mut order, seeds::stream(settings.seed, first as u64));
        let waiting = Vec::from_iter(order.iter().copied().filter(|&row| due[row] < end));
        for rows in waiting.chunks(size.max(1)) {
            let mut block = Block::new(weights, vectors.select(rows)?)?;
            let mut places = Vec::from_iter(0..rows.len());
            for epoch in first..end {
                if epoch > last_move.max(first) + LONGEST_REST + 1 {
                    break;
                } else if epoch > first {
                    shuffle(&mut places, seeds::stream(settings.seed, epoch as u64));
                }
                for places in places.chunks(16) {
                    for (place, row) in places.iter().map(|&place| (place, rows[place])) {
                        if due[row] > epoch {
                            continue;
                        }
                        visit.cost = limits[row] * settings.cost as f32;
                        if visit.run(&mut block, place, classes[row], &mut shares[row]) {
                            last_move = last_move.max(epoch);
                        }
                        let rest = (visit.lead(classes[row]) / CLEARANCE) as usize;
                        due[row] = epoch + 1 + rest.min(LONGEST_REST);
                    }
                    checkpoint()?;
                }
            }
            block.commit(weights)?;
        }
    }
    Ok(())
}

/// The work on one row, with a number for each class.
struct Visit {
    cost: f32,
    rate: f32,
    /// The score less its target.
    excess: Vec<f32>,
    shares: Vec<f32>,
    steps: Vec<f32>,
}

impl Visit {
    fn new(labels: usize, rate: f32) -> Self {
        let zeros = vec![0.0; labels];
        Self { cost: 0.0, rate, excess: zeros.clone(), shares: zeros.clone(), steps: zeros }
    }

    /// Moves the row at `place` between prototypes while that helps, and says whether it did.
    fn run(&mut self, block: &mut Block, place: usize, own: usize, shares: &mut Shares) -> bool {
        block.scores(place, &mut self.excess);
        self.excess[own] -= 1.0;
        self.steps.fill(0.0);
        self.shares.fill(0.0);
        shares.iter().for_each(|&(class, share)| self.shares[class as usize] = share);
        // A row whose cost was lowered first gives back what it holds beyond that.
        let mut moved = self.shares[own] > 1.001 * self.cost;
        if moved {
            let beyond = 1.0 - self.cost / self.shares[own];
            for &(class, share) in &*shares {
                for numbers in [&mut self.excess, &mut self.shares, &mut self.steps] {
                    numbers[class as usize] -= beyond * share;
                }
            }
        }
        while let Some((up, down, step)) = self.best_step(own) {
            for numbers in [&mut self.excess, &mut self.shares, &mut self.steps] {
                numbers[up] += step;
                numbers[down] -= step;
            }
            moved = true;
        }
        if moved {
            for (share, step) in self.shares.iter_mut().zip(&mut self.steps) {
                *share -= (1.0 - self.rate) * *step;
                *step *= self.rate;
            }
            block.add(place, &self.steps);
            shares.clear();
            shares.extend((0..).zip(self.shares.iter().copied()).filter(|share| share.1 != 0.0));
        }
        moved
    }

    /// The class to add the row to, the class to take it from, and how much. The row's own class
    /// holds at most `cost` of it, and the others none.
    fn best_step(&self, own: usize) -> Option<(usize, usize, f32)> {
        let room = |class: usize| if class == own { self.cost } else { 0.0 } - self.shares[class];
        let (mut up, mut lowest, mut down, mut highest) = (0, f32::MAX, 0, f32::MIN);
        for (class, &excess) in self.excess.iter().enumerate() {
            if room(class) > 1e-4 * self.cost && excess < lowest {
                (up, lowest) = (class, excess);
            }
            if excess >= highest {
                (down, highest) = (class, excess);
            }
        }
        let gap = highest - lowest;
        (gap > TOLERANCE).then(|| (up, down, room(up).min(gap / 2.0)))
    }

    /// By how much the row clears the margin.
    fn lead(&self, own: usize) -> f32 {
        let rivals = self.excess[..own].iter().chain(&self.excess[own + 1..]);
        self.excess[own] - rivals.copied().fold(f32::MIN, f32::max)
    }
}

/// The Fisher-Yates shuffle, on a stream that never changes between releases.
pub(super) fn shuffle(items: &mut [usize], seed: u64) {
    for last in (1..items.len()).rev() {
        items.swap(last, (seeds::stream(seed, last as u64) % (last as u64 + 1)) as usize);
    }
}
