//! Some training rows, whose scores follow the prototypes without being computed again.
//!
//! Adding a row to a prototype raises another row's score by how alike the two are. That is one
//! multiplication, where a new score would be one for each position.

use rule90_core::{inlined, kernels};

use super::estimate;
use crate::learn::table::prototypes::Weights;
use crate::runtime::memory::{self, Words};
use crate::runtime::{checkpoint, level};
use crate::{Hypervector, Result};

/// Rows that stay in the first cache while the others are compared with them.
const TILE: usize = 16;
/// From this many labels on, estimates of the scores come sooner than exact ones.
pub const MANY_LABELS: usize = 16;

pub(super) struct Block {
    vectors: Hypervector,
    /// The cosine of each pair of rows, two to a word.
    cosines: Words,
    /// For each class in turn: each row's score, and how much of the row is yet to be added to it.
    scores: Vec<f32>,
    pending: Vec<f32>,
}

impl Block {
    pub fn new(weights: &Weights, vectors: Hypervector) -> Result<Self> {
        let zeros = || memory::zeros(weights.classes(), vectors.len());
        let (mut scores, pending) = (zeros()?, zeros()?);
        if weights.is_zero() {
            // The scores stay zero.
        } else if weights.classes() >= MANY_LABELS && vectors.len() >= 64 {
            estimate::score(weights, vectors.rows(), vectors.dim(), &mut scores)?;
        } else {
            // Every step takes from one prototype what it gives another, so the scores add up to 0.
            let (others, last) = scores.split_at_mut((weights.classes() - 1) * vectors.len());
            weights.score(vectors.rows(), others)?;
            for scores in others.chunks(last.len()) {
                last.iter_mut().zip(scores).for_each(|(last, score)| *last -= score);
            }
        }
        Ok(Self { cosines: cosines(&vectors)?, vectors, scores, pending })
    }

    /// Writes a row's score for each class.
    pub fn scores(&self, row: usize, scores: &mut [f32]) {
        let column = self.scores[row..].iter().step_by(self.vectors.len());
        scores.iter_mut().zip(column).for_each(|(score, &own)| *score = own);
    }

    /// Adds a row to each class, by that class's step.
    pub fn add(&mut self, row: usize, steps: &[f32]) {
        let len = self.vectors.len();
        let cosines: &[f32] = &bytemuck::cast_slice(&self.cosines)[row * len..][..len];
        level().vectorize(inlined!(|| {
            for (class, &step) in steps.iter().enumerate() {
                if step != 0.0 {
                    self.pending[class * len + row] += step;
                    for (score, cosine) in self.scores[class * len..].iter_mut().zip(cosines) {
                        *score += step * cosine;
                    }
                }
            }
        }));
    }

    /// Makes the additions in the prototypes themselves.
    pub fn commit(self, weights: &mut Weights) -> Result<()> {
        for (class, steps) in self.pending.chunks(self.vectors.len()).enumerate() {
            for (vector, &step) in self.vectors.rows().iter().zip(steps) {
                if step != 0.0 {
                    weights.add(class, vector, step);
                }
            }
            if steps.len() > TILE {
                checkpoint()?;
            }
        }
        Ok(())
    }
}

fn cosines(vectors: &Hypervector) -> Result<Words> {
    let (rows, len, scale) = (vectors.rows(), vectors.len(), 2.0 / vectors.dim() as f32);
    let mut words = Words::zeros(len, len.div_ceil(2))?;
    let pairs: &mut [f32] = bytemuck::cast_slice_mut(&mut words);
    for first in (0..len).step_by(TILE) {
        let tile = rows.slice(first..len.min(first + TILE));
        let distances = &mut [0; TILE][..tile.len()];
        for row in first..len {
            kernels::distances(level(), tile, rows.row(row), distances);
            for (other, &distance) in (first..).zip(&*distances) {
                let cosine = 1.0 - scale * distance as f32;
                (pairs[row * len + other], pairs[other * len + row]) = (cosine, cosine);
            }
        }
        checkpoint()?;
    }
    Ok(words)
}
