//! Real prototypes, and their scores.

use std::array::from_fn;
use std::ops::Range;

use faer::MatRef;
use rule90_core::{Rows, bits, kernels};

use super::Points;
use crate::Result;
use crate::runtime::{cost, level, memory, parallel};

/// So many vectors are scored for so many classes at a time.
const TILE: usize = 4;

/// A weight for each class and position, and a bias for each class.
#[derive(Clone, Debug)]
pub struct Weights {
    /// Rows of whole blocks of positions, with zeros after `dim`, two to a word.
    rows: memory::Words,
    pub biases: Vec<f32>,
    dim: usize,
}

impl Weights {
    pub fn zeros(classes: usize, dim: usize) -> Result<Self> {
        let rows = memory::Words::zeros(classes, 32 * bits::padded_words(dim))?;
        Ok(Self { rows, biases: vec![0.0; classes], dim })
    }

    /// A copy with `classes` prototypes, the new ones zero.
    pub fn grown(&self, classes: usize) -> Result<Self> {
        let mut grown = Self::zeros(classes, self.dim)?;
        grown.rows[..self.rows.len()].copy_from_slice(&self.rows);
        grown.biases[..self.classes()].copy_from_slice(&self.biases);
        Ok(grown)
    }

    pub fn padded(&self, class: usize) -> &[f32] {
        let stride = 64 * bits::padded_words(self.dim);
        &bytemuck::cast_slice(&self.rows)[class * stride..][..stride]
    }

    /// A class's `dim` weights, and its bias.
    pub fn class_mut(&mut self, class: usize) -> (&mut [f32], &mut f32) {
        let stride = 64 * bits::padded_words(self.dim);
        (
            &mut bytemuck::cast_slice_mut(&mut self.rows)[class * stride..][..self.dim],
            &mut self.biases[class],
        )
    }

    pub fn classes(&self) -> usize {
        self.biases.len()
    }

    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The weights, with a row for each class.
    pub fn matrix(&self) -> MatRef<'_, f32> {
        let stride = 64 * bits::padded_words(self.dim);
        MatRef::from_row_major_slice(bytemuck::cast_slice(&self.rows), self.classes(), stride)
            .subcols(0, self.dim)
    }

    /// Each class's `dim` weights.
    pub fn prototypes(&self) -> impl Iterator<Item = &[f32]> {
        (0..self.classes()).map(|class| &self.padded(class)[..self.dim])
    }

    pub fn is_zero(&self) -> bool {
        self.rows.iter().all(|&word| word == 0) && self.biases.iter().all(|&bias| bias == 0.0)
    }

    /// Writes the scores of the points from `first` on, for each point in turn.
    pub fn score_rows(&self, points: &Points, first: usize, scores: &mut [f32]) -> Result<()> {
        let (labels, len) = (self.classes(), scores.len() / self.classes());
        let mut by_class = memory::zeros(labels, len)?;
        self.score(points, first..first + len, &mut by_class)?;
        for (row, scores) in scores.chunks_mut(labels).enumerate() {
            scores
                .iter_mut()
                .zip(by_class[row..].iter().step_by(len))
                .for_each(|(to, from)| *to = *from);
        }
        Ok(())
    }

    /// Writes the scores of some `rows` for each class in turn, as far as `scores` goes. A score does not
    /// depend on the rows that it is found with.
    pub fn score(&self, points: &Points, rows: Range<usize>, scores: &mut [f32]) -> Result<()> {
        let len = rows.len();
        if let Points::Bits(vectors) = points {
            self.score_bits(vectors.rows().slice(rows), scores)?;
        } else {
            for (at, row) in rows.enumerate() {
                for (score, prototype) in
                    scores.iter_mut().skip(at).step_by(len).zip(self.prototypes())
                {
                    *score = points.dot(row, prototype);
                }
            }
        }
        for (scores, bias) in scores.chunks_mut(len.max(1)).zip(&self.biases) {
            scores.iter_mut().for_each(|score| *score += bias);
        }
        Ok(())
    }

    fn score_bits(&self, vectors: Rows, scores: &mut [f32]) -> Result<()> {
        let (len, nanos) = (vectors.len(), (scores.len() * self.dim) as f64 * cost::MULTIPLY_ADD);
        parallel::for_each(scores.chunks_mut(TILE * len).enumerate(), nanos, |(at, scores)| {
            match scores.len() / len {
                1 => self.score_classes::<1>(TILE * at, vectors, scores),
                2 => self.score_classes::<2>(TILE * at, vectors, scores),
                3 => self.score_classes::<3>(TILE * at, vectors, scores),
                _ => self.score_classes::<TILE>(TILE * at, vectors, scores),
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
}

impl PartialEq for Weights {
    fn eq(&self, other: &Self) -> bool {
        *self.rows == *other.rows && self.biases == other.biases
    }
}
