//! Refining the prototypes on their errors.
//!
//! A row that is not ahead of its closest rival by a margin is added to its own prototype, and taken
//! from the rival's. Each row's total is capped, so a wrong label does bounded harm, and a row that
//! later proves easy takes its share back. That is coordinate ascent on Crammer and Singer's
//! multiclass support vector machine.

mod block;
mod estimate;
mod visit;

use std::sync::Arc;

use rule90_core::seeds;

use self::block::{Block, MANY_LABELS, commit};
use self::visit::Visit;
use super::{Gram, Likeness, Points, Weights};
use crate::Result;
use crate::runtime::checkpoint;

/// A row sits out one pass for each time that it clears the margin by this much.
const CLEARANCE: f32 = 0.1;
const LONGEST_REST: usize = 5;

/// One block is scored just once, and is the faster way until comparing its rows outweighs that. The two
/// ways take about as long at these numbers of rows: for one training, and for the many of a validation.
pub const FEW_PASSES: usize = 1200;
pub const MANY_PASSES: usize = 4000;
/// Each further label makes scoring dearer. The comparisons of 7,000 rows take 196 MB.
const ROWS_A_LABEL: usize = 500;
const LARGEST_BLOCK: usize = 7000;

/// How much of a row is in each prototype that has any.
pub type Shares = Vec<(u32, f32)>;

/// The rows to train on.
#[derive(Clone, Copy)]
pub struct Examples<'a> {
    pub points: &'a Points<'a>,
    pub classes: &'a [usize],
    pub likeness: &'a Likeness,
    pub seed: u64,
}

/// Training in progress. A clone goes on by itself.
#[derive(Clone)]
pub struct Trainer<'a> {
    examples: &'a Examples<'a>,
    leanings: Arc<[f32]>,
    weights: Arc<Weights>,
    pub shares: Vec<Shares>,
    /// All rows, if they are few enough for one block. The weights then lag behind it.
    whole: Option<Block>,
}

impl<'a> Trainer<'a> {
    /// Goes on from `weights`, in which the rows have these `shares`. At least up to `small` rows make one block.
    pub fn new(
        examples: &'a Examples<'a>,
        weights: Weights,
        shares: Vec<Shares>,
        small: usize,
    ) -> Result<Self> {
        let Examples { points, likeness, .. } = *examples;
        let leanings = Arc::from(likeness.leanings(points)?);
        let most = small.max(ROWS_A_LABEL * (weights.classes() - 1)).min(LARGEST_BLOCK);
        // Short vectors are quick to score again.
        let is_small = points.len() <= most.min(ROWS_A_LABEL.max(8 * points.dim()));
        let whole =
            is_small.then(|| Block::new(&weights, points, likeness, &leanings)).transpose()?;
        Ok(Self { examples, leanings, weights: Arc::new(weights), shares, whole })
    }

    /// Makes one pass over the rows, and then more over those that are wrong or close. A row counts at
    /// most its entry in `costs`. Only the share `rate` of each step is taken.
    pub fn run(&mut self, costs: &[f32], epochs: usize, rate: f32) -> Result<()> {
        let (Examples { points, classes, likeness, seed }, len) = (*self.examples, costs.len());
        let (size, passes) = match self.weights.classes() {
            _ if self.whole.is_some() => (len, epochs.max(1)),
            ..MANY_LABELS => (16, 1),
            // The more that scoring costs, the more passes share it.
            MANY_LABELS..128 => (512, 4),
            _ => (2048, 7),
        };
        // The next pass that each row takes part in.
        let is_idle = |row: usize| costs[row] == 0.0 && self.shares[row].is_empty();
        let mut due = Vec::from_iter((0..len).map(|row| if is_idle(row) { usize::MAX } else { 0 }));
        let (mut visit, mut last_move) = (Visit::new(self.weights.classes(), rate), 0);
        let mut order = Vec::from_iter(0..len);
        for first in (0..epochs).step_by(passes) {
            if first > last_move + LONGEST_REST + 1 {
                break;
            }
            let end = epochs.min(first.saturating_add(passes));
            if self.whole.is_none() {
                shuffle(&mut order, seeds::stream(!seed, first as u64));
            }
            let is_due = |row: &usize| self.whole.is_some() || due[*row] < end;
            for rows in Vec::from_iter(order.iter().copied().filter(is_due)).chunks(size) {
                let mut part = None;
                let block = match &mut self.whole {
                    Some(whole) => whole,
                    None => {
                        let leanings = Vec::from_iter(rows.iter().map(|&row| self.leanings[row]));
                        let points = points.select(rows)?;
                        let block = Block::new(&self.weights, &points, likeness, &leanings)?;
                        &mut part.insert((block, points, leanings)).0
                    }
                };
                let mut places = Vec::from_iter(0..rows.len());
                for epoch in first..end {
                    if epoch > last_move.max(first) + LONGEST_REST + 1 {
                        break;
                    }
                    shuffle(&mut places, seeds::stream(seed, epoch as u64));
                    for places in places.chunks(64) {
                        for (place, row) in places.iter().map(|&place| (place, rows[place])) {
                            if due[row] > epoch {
                                continue;
                            }
                            if visit.run(
                                block,
                                place,
                                (classes[row], costs[row]),
                                &mut self.shares[row],
                            ) {
                                last_move = last_move.max(epoch);
                            }
                            let rest = (visit.lead(classes[row]) / CLEARANCE) as usize;
                            due[row] = epoch + 1 + rest.min(LONGEST_REST);
                        }
                        checkpoint()?;
                    }
                }
                if let Some((block, points, leanings)) = part {
                    commit(
                        &block.pending,
                        Arc::make_mut(&mut self.weights),
                        &points,
                        likeness,
                        &leanings,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// The scores of each of `rows` in turn.
    pub fn scores(&self, rows: &[usize]) -> Result<Vec<f32>> {
        let labels = self.weights.classes();
        let mut scores = crate::runtime::memory::zeros(rows.len(), labels)?;
        match &self.whole {
            Some(whole) => rows
                .iter()
                .zip(scores.chunks_mut(labels))
                .for_each(|(&row, out)| whole.scores(row, out)),
            None => self.weights.score_rows(&self.examples.points.select(rows)?, 0, &mut scores)?,
        }
        Ok(scores)
    }

    /// The likenesses of all rows, if they make one block.
    pub fn gram(&self) -> Option<&Gram> {
        self.whole.as_ref().map(|whole| &*whole.likenesses)
    }

    /// The prototypes if the rows, which make one block, had these `shares` in each class.
    pub fn weights_with(&self, shares: impl Fn(usize, usize) -> f32) -> Result<Weights> {
        let len = self.shares.len();
        let steps = (0..self.weights.classes() * len).map(|at| shares(at % len, at / len));
        self.weights_after(&Vec::from_iter(steps))
    }

    /// The prototypes as they are now.
    pub fn weights(&self) -> Result<Arc<Weights>> {
        let Some(whole) = &self.whole else { return Ok(self.weights.clone()) };
        self.weights_after(&whole.pending).map(Arc::new)
    }

    fn weights_after(&self, steps: &[f32]) -> Result<Weights> {
        let Examples { points, likeness, .. } = *self.examples;
        let mut weights = self.weights.grown(self.weights.classes())?;
        commit(steps, &mut weights, points, likeness, &self.leanings).map(|()| weights)
    }
}

/// The Fisher-Yates shuffle, on a stream that never changes between releases.
pub fn shuffle(items: &mut [usize], seed: u64) {
    for last in (1..items.len()).rev() {
        items.swap(last, (seeds::stream(seed, last as u64) % (last as u64 + 1)) as usize);
    }
}
