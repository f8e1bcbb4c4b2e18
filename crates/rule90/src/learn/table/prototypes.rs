//! Real prototypes, and their scores.

use std::array::from_fn;

use rule90_core::{Rows, bits, kernels, seeds};

use crate::runtime::{cost, level, memory, parallel};
use crate::{Hypervector, Result};

/// The reach of the noise that goes into one-bit weights, in standard deviations of the weights.
const DITHER: f32 = 1.5;
/// So many vectors are scored for so many classes at a time.
const TILE: usize = 4;

/// A weight for each class and position.
#[derive(Clone, Debug)]
pub struct Weights {
    /// Rows of whole blocks of positions, with zeros after `dim`, two to a word.
    rows: memory::Words,
    dim: usize,
}

impl Weights {
    pub fn zeros(classes: usize, dim: usize) -> Result<Self> {
        Ok(Self { rows: memory::Words::zeros(classes, 32 * bits::padded_words(dim))?, dim })
    }

    /// A copy with `classes` prototypes, the new ones zero.
    pub fn grown(&self, classes: usize) -> Result<Self> {
        let mut grown = Self::zeros(classes, self.dim)?;
        grown.rows[..self.rows.len()].copy_from_slice(&self.rows);
        Ok(grown)
    }

    pub fn padded(&self, class: usize) -> &[f32] {
        let stride = 64 * bits::padded_words(self.dim);
        &bytemuck::cast_slice(&self.rows)[class * stride..][..stride]
    }

    pub fn padded_mut(&mut self, class: usize) -> &mut [f32] {
        let stride = 64 * bits::padded_words(self.dim);
        &mut bytemuck::cast_slice_mut(&mut self.rows)[class * stride..][..stride]
    }

    pub fn classes(&self) -> usize {
        self.rows.len() / (32 * bits::padded_words(self.dim))
    }

    /// Each class's `dim` weights.
    pub fn prototypes(&self) -> impl Iterator<Item = &[f32]> {
        (0..self.classes()).map(|class| &self.padded(class)[..self.dim])
    }

    /// One bit for each weight, and for each class the size that its bits stand for.
    ///
    /// Plain signs would count the many small weights as much as the few large ones. With noise added
    /// first, a bit's mean follows its weight.
    pub fn to_bits(&self, seed: u64) -> Result<(Hypervector, Vec<f32>)> {
        let (mut signs, mut sizes) = (Hypervector::zeros(0, self.dim)?, Vec::new());
        let (mut noisy, mut draws) = (memory::zeros::<f32>(self.dim, 1)?, 0..);
        for row in self.prototypes() {
            let square: f32 = row.iter().map(|weight| weight * weight).sum();
            let step = DITHER * (square / self.dim as f32).sqrt() / i32::MAX as f32;
            for ((noisy, weight), draw) in noisy.iter_mut().zip(row).zip(&mut draws) {
                *noisy = weight + step * seeds::stream(!seed, draw) as i32 as f32;
            }
            let agreed: f32 = row.iter().zip(&noisy).map(|(own, noisy)| own * noisy.signum()).sum();
            sizes.push(if agreed > 0.0 { square / agreed } else { 0.0 });
            signs.append(&Hypervector::from_sums(&noisy)?)?;
        }
        Ok((signs, sizes))
    }

    pub fn is_zero(&self) -> bool {
        self.rows.iter().all(|&word| word == 0)
    }

    /// Writes the scores of all `vectors` for each class in turn, as far as `scores` goes.
    pub fn score(&self, vectors: Rows, scores: &mut [f32]) -> Result<()> {
        let (len, nanos) = (vectors.len(), (scores.len() * self.dim) as f64 * cost::MULTIPLY_ADD);
        parallel::for_each(scores.chunks_mut(TILE * len).enumerate(), nanos, |(at, scores)| {
            if scores.len() == TILE * len {
                self.score_classes::<TILE>(TILE * at, vectors, scores);
            } else {
                for (scores, class) in scores.chunks_mut(len).zip(TILE * at..) {
                    self.score_classes::<1>(class, vectors, scores);
                }
            }
            Ok(())
        })
    }

    /// The same for `N` classes, from `first` on.
    fn score_classes<const N: usize>(&self, first: usize, vectors: Rows, scores: &mut [f32]) {
        let tiled = vectors.len() / TILE * TILE;
        for start in (0..tiled).step_by(TILE) {
            self.score_tile::<TILE, N>((start, first), vectors, scores);
        }
        for start in tiled..vectors.len() {
            self.score_tile::<1, N>((start, first), vectors, scores);
        }
    }

    /// The same for `V` vectors, from `start` on.
    fn score_tile<const V: usize, const N: usize>(
        &self,
        (start, first): (usize, usize),
        vectors: Rows,
        scores: &mut [f32],
    ) {
        let (tile, weights) =
            (from_fn(|at| vectors.row(start + at)), from_fn(|at| self.padded(first + at)));
        let dots = kernels::dot_real_signs::<V, N>(level(), tile, weights);
        for (scores, dots) in scores.chunks_mut(vectors.len()).zip(dots) {
            scores[start..][..V].copy_from_slice(&dots.map(|dot| dot / self.dim as f32));
        }
    }

    /// Raises the score of `vector` for `class` by `step`.
    pub fn add(&mut self, class: usize, vector: &[u64], step: f32) {
        let (dim, row) = (self.dim, self.padded_mut(class));
        kernels::add_real_signs(level(), vector, step, row);
        row[dim..].fill(0.0);
    }
}

impl PartialEq for Weights {
    fn eq(&self, other: &Self) -> bool {
        *self.rows == *other.rows
    }
}
