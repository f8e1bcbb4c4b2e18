//! Refining the prototypes on their errors.
//!
//! A row that is not ahead of its closest rival by a margin is added to its own prototype, and taken
//! from the rival's. Each row's total is capped, so a wrong label does bounded harm, and a row that
//! later proves easy takes its share back. That is coordinate ascent on Crammer and Singer's
//! multiclass support vector machine.

use rule90_core::seeds;

use super::TableSettings;
use super::block::Block;
use super::prototypes::Weights;
use crate::runtime::checkpoint;
use crate::{Hypervector, Result};

/// A shortfall from the margin of 1 that is not worth a step.
const TOLERANCE: f32 = 0.05;
/// A row sits out one pass for each time that it clears the margin by this much.
const CLEARANCE: f32 = 0.1;
const LONGEST_REST: usize = 5;
/// Comparing a row with this many others takes as long as scoring it against a rival in every pass.
/// A table with fewer rows a rival is one block throughout, up to 200 MB of comparisons.
const ROWS_A_RIVAL: usize = 500;
const LARGEST_BLOCK: usize = 7000;
/// The rows in each block of a longer table.
const SMALL_BLOCK: usize = 16;

/// How far one row has come.
#[derive(Clone, Default)]
struct Row {
    /// The next pass that it takes part in.
    due: usize,
    /// How much of it is in each prototype that has any.
    shares: Vec<(u32, f32)>,
}

/// Makes one pass over the rows, and then more over those that are wrong or close.
pub(super) fn train(
    weights: &mut Weights,
    vectors: &Hypervector,
    classes: &[usize],
    settings: &TableSettings,
) -> Result<()> {
    let (len, labels) = (classes.len(), weights.classes());
    let (mut rows, mut order) = (vec![Row::default(); len], Vec::from_iter(0..len));
    let mut whole = (len <= LARGEST_BLOCK.min(ROWS_A_RIVAL * (labels - 1)))
        .then(|| Block::new(weights, vectors.select(&order)?))
        .transpose()?;
    let (mut visit, mut last_move) = (Visit::new(labels, settings.cost as f32), 0);
    for epoch in 0..settings.epochs {
        shuffle(&mut order, seeds::stream(settings.seed, epoch as u64));
        let due = Vec::from_iter(order.iter().copied().filter(|&row| rows[row].due <= epoch));
        for due in due.chunks(SMALL_BLOCK) {
            let mut refine = |block: &mut Block, place: usize, row: usize| {
                if visit.run(block, place, classes[row], &mut rows[row].shares) {
                    last_move = epoch;
                }
                let rest = (visit.lead(classes[row]) / CLEARANCE) as usize;
                rows[row].due = epoch + 1 + rest.min(LONGEST_REST);
            };
            if let Some(block) = &mut whole {
                due.iter().for_each(|&row| refine(block, row, row));
            } else {
                let mut block = Block::new(weights, vectors.select(due)?)?;
                due.iter().enumerate().for_each(|(place, &row)| refine(&mut block, place, row));
                block.commit(weights)?;
            }
            checkpoint()?;
        }
        if epoch > last_move + LONGEST_REST {
            break;
        }
    }
    whole.map_or(Ok(()), |block| block.commit(weights))
}

/// The work on one row, with a number for each class.
struct Visit {
    cost: f32,
    /// The score less its target.
    excess: Vec<f32>,
    shares: Vec<f32>,
    steps: Vec<f32>,
}

impl Visit {
    fn new(labels: usize, cost: f32) -> Self {
        let zeros = vec![0.0; labels];
        Self { cost, excess: zeros.clone(), shares: zeros.clone(), steps: zeros }
    }

    /// Moves the row at `place` between prototypes while that helps, and says whether it did.
    fn run(
        &mut self,
        block: &mut Block,
        place: usize,
        own: usize,
        shares: &mut Vec<(u32, f32)>,
    ) -> bool {
        block.scores(place, &mut self.excess);
        self.excess[own] -= 1.0;
        self.steps.fill(0.0);
        self.shares.fill(0.0);
        shares.iter().for_each(|&(class, share)| self.shares[class as usize] = share);
        let mut moved = false;
        while let Some((up, down, step)) = self.best_step(own) {
            for numbers in [&mut self.excess, &mut self.shares, &mut self.steps] {
                numbers[up] += step;
                numbers[down] -= step;
            }
            moved = true;
        }
        if moved {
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
