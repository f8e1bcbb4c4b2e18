//! Some training rows, whose scores follow the prototypes without being computed again.
//!
//! Adding a row to a prototype raises another row's score by how alike the two are. That is one
//! multiplication, where a new score would be one for each position.

use std::sync::Arc;

use rule90_core::inlined;

use super::estimate;
use crate::Result;
use crate::learn::learner::{Gram, Likeness, Points, Weights};
use crate::model::dense::kernels::add;
use crate::runtime::{checkpoint, level, memory};

/// From this many labels on, estimates of the scores come sooner than exact ones.
pub const MANY_LABELS: usize = 16;

#[derive(Clone)]
pub(super) struct Block {
    len: usize,
    pub likenesses: Arc<Gram>,
    /// For each class in turn: each row's score, and how much of the row is yet to be added to it.
    scores: Vec<f32>,
    pub pending: Vec<f32>,
}

impl Block {
    pub fn new(
        weights: &Weights,
        points: &Points,
        likeness: &Likeness,
        leanings: &[f32],
    ) -> Result<Self> {
        let (len, classes) = (points.len(), weights.classes());
        let (mut scores, pending) = (memory::zeros(classes, len)?, memory::zeros(classes, len)?);
        if weights.is_zero() {
            // The scores stay zero.
        } else if let (Points::Bits(vectors), None) = (points, &likeness.centre)
            && classes >= MANY_LABELS
            && len >= 64
        {
            estimate::score(weights, vectors.rows(), vectors.dim(), &mut scores)?;
        } else {
            // Every step takes from one prototype what it gives another, so the scores add up to 0.
            let (others, last) = scores.split_at_mut((classes - 1) * len);
            weights.score(points, 0..len, others)?;
            for scores in others.chunks(len) {
                last.iter_mut().zip(scores).for_each(|(last, score)| *last -= score);
            }
        }
        Ok(Self { len, likenesses: Arc::new(likeness.gram(points, leanings)?), scores, pending })
    }

    /// How much a row's own score rises when it is added once.
    pub fn own_likeness(&self, row: usize) -> f32 {
        self.likenesses.row(row)[row]
    }

    /// Writes a row's score for each class.
    pub fn scores(&self, row: usize, scores: &mut [f32]) {
        let column = self.scores[row..].iter().step_by(self.len);
        scores.iter_mut().zip(column).for_each(|(score, &own)| *score = own);
    }

    /// Adds a row to each class, by that class's step.
    pub fn add(&mut self, row: usize, steps: &[f32]) {
        let (len, likenesses) = (self.len, self.likenesses.row(row));
        level().vectorize(inlined!(|| {
            for (class, &step) in steps.iter().enumerate() {
                if step != 0.0 {
                    self.pending[class * len + row] += step;
                    for (score, likeness) in self.scores[class * len..].iter_mut().zip(likenesses) {
                        *score += step * likeness;
                    }
                }
            }
        }));
    }
}

/// Adds the `points` to the prototypes themselves. `steps` has how much of each, for each class in turn.
pub fn commit(
    steps: &[f32],
    weights: &mut Weights,
    points: &Points,
    likeness: &Likeness,
    leanings: &[f32],
) -> Result<()> {
    let energy = likeness.centre_energy();
    for (class, steps) in steps.chunks(points.len()).enumerate() {
        let (prototype, bias) = weights.class_mut(class);
        let mut total = 0.0;
        for (row, &step) in steps.iter().enumerate().filter(|each| *each.1 != 0.0) {
            let scaled = step / likeness.variance;
            points.add_to(row, scaled, prototype);
            *bias += step * likeness.constant - scaled * (leanings[row] - energy);
            total += scaled;
        }
        if let Some(centre) = likeness.centre.as_ref().filter(|_| total != 0.0) {
            add(prototype, -total, centre);
        }
        if points.len() > 64 {
            checkpoint()?;
        }
    }
    Ok(())
}
