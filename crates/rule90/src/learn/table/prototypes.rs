//! Real prototypes, and their refinement.
//!
//! A row that is not ahead of its closest rival by a margin is added to its own prototype, and taken
//! from the rival's. Each row's total is capped, so a wrong label does bounded harm, and a row that
//! later proves easy takes its share back. That is coordinate ascent on Crammer and Singer's
//! multiclass support vector machine.

use rule90_core::{bits, kernels, seeds};

use super::TableSettings;
use crate::runtime::{checkpoint, level, memory};
use crate::{Hypervector, Result, learn};

/// A shortfall from the margin of 1 that is not worth a step.
const TOLERANCE: f32 = 0.05;
/// A row sits out one pass for each time that it clears the margin by this much.
const CLEARANCE: f32 = 0.1;
const LONGEST_REST: usize = 5;
/// The reach of the noise that goes into one-bit weights, in standard deviations of the weights.
const DITHER: f32 = 1.5;

/// A weight for each class and position.
#[derive(Clone, Debug)]
pub(super) struct Weights {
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

    fn padded(&self) -> impl Iterator<Item = &[f32]> {
        bytemuck::cast_slice(&self.rows).chunks(64 * bits::padded_words(self.dim))
    }

    pub fn padded_mut(&mut self, class: usize) -> &mut [f32] {
        let stride = 64 * bits::padded_words(self.dim);
        &mut bytemuck::cast_slice_mut(&mut self.rows)[class * stride..][..stride]
    }

    /// Each class's `dim` weights.
    pub fn prototypes(&self) -> impl Iterator<Item = &[f32]> {
        self.padded().map(|row| &row[..self.dim])
    }

    /// One bit for each weight, and for each class the size that its bits stand for.
    ///
    /// Plain signs would count the many small weights as much as the few large ones. With noise added
    /// first, a bit's mean follows its weight.
    pub fn to_bits(&self, seed: u64) -> Result<(Hypervector, Vec<f32>)> {
        let (mut draws, mut dithered, mut sizes) = (0.., Vec::new(), Vec::new());
        for row in self.prototypes() {
            let square: f32 = row.iter().map(|weight| weight * weight).sum();
            let step = DITHER * (square / self.dim as f32).sqrt() / i32::MAX as f32;
            let noisy = row
                .iter()
                .zip(&mut draws)
                .map(|(weight, draw)| weight + step * seeds::stream(!seed, draw) as i32 as f32);
            let noisy: Vec<_> = noisy.collect();
            let agreed: f32 = row.iter().zip(&noisy).map(|(own, noisy)| own * noisy.signum()).sum();
            sizes.push(if agreed > 0.0 { square / agreed } else { 0.0 });
            dithered.push(noisy);
        }
        Ok((learn::signs(dithered.iter(), self.dim)?, sizes))
    }

    pub fn score(&self, vector: &[u64], scores: &mut [f32]) {
        for (score, row) in scores.iter_mut().zip(self.padded()) {
            *score = kernels::dot_real_signs(level(), vector, row) / self.dim as f32;
        }
    }

    /// Raises the score of `vector` for `class` by `step`.
    fn add(&mut self, class: usize, vector: &[u64], step: f32) {
        let (dim, row) = (self.dim, self.padded_mut(class));
        kernels::add_real_signs(level(), vector, step, row);
        row[dim..].fill(0.0);
    }

    /// Makes one pass over the rows, and then more over those that are wrong or close.
    pub fn train(
        &mut self,
        vectors: &Hypervector,
        classes: &[usize],
        settings: &TableSettings,
    ) -> Result<()> {
        let labels = self.padded().count();
        // How much of each row is in each prototype.
        let mut shares = memory::zeros::<f32>(classes.len(), labels)?;
        let (mut due, mut last_move) = (vec![0; classes.len()], 0);
        let (mut order, mut scores) = (Vec::from_iter(0..classes.len()), vec![0.0; labels]);
        for epoch in 0..settings.epochs {
            shuffle(&mut order, seeds::stream(settings.seed, epoch as u64));
            let mut moved = false;
            for (visit, &row) in order.iter().enumerate() {
                if visit % 64 == 0 {
                    checkpoint()?;
                }
                if due[row] > epoch {
                    continue;
                }
                let (vector, shares) = (vectors.row(row), &mut shares[row * labels..][..labels]);
                self.score(vector, &mut scores);
                scores[classes[row]] -= 1.0;
                while let Some((up, down, step)) =
                    best_step(&scores, shares, classes[row], settings.cost as f32)
                {
                    for (class, step) in [(up, step), (down, -step)] {
                        self.add(class, vector, step);
                        (scores[class], shares[class]) =
                            (scores[class] + step, shares[class] + step);
                    }
                    moved = true;
                }
                let rivals = (0..labels).filter(|&class| class != classes[row]);
                let rival = rivals.map(|class| scores[class]).fold(f32::MIN, f32::max);
                let rest = ((scores[classes[row]] - rival) / CLEARANCE) as usize;
                due[row] = epoch + 1 + rest.min(LONGEST_REST);
            }
            if moved {
                last_move = epoch;
            } else if epoch > last_move + LONGEST_REST {
                break;
            }
        }
        Ok(())
    }
}

/// The class to add a row to, the class to take it from, and how much. `excess` is each class's
/// score less its target. The row's own class holds at most `cost` of it, and the others none.
fn best_step(excess: &[f32], shares: &[f32], own: usize, cost: f32) -> Option<(usize, usize, f32)> {
    let room = |class: usize| if class == own { cost } else { 0.0 } - shares[class];
    let by_excess = |a: &usize, b: &usize| excess[*a].total_cmp(&excess[*b]);
    let up = (0..excess.len()).filter(|&class| room(class) > 1e-4 * cost).min_by(by_excess)?;
    let down = (0..excess.len()).max_by(by_excess)?;
    let gap = excess[down] - excess[up];
    (gap > TOLERANCE).then(|| (up, down, room(up).min(gap / 2.0)))
}

/// The Fisher-Yates shuffle, on a stream that never changes between releases.
pub(super) fn shuffle(items: &mut [usize], seed: u64) {
    for last in (1..items.len()).rev() {
        items.swap(last, (seeds::stream(seed, last as u64) % (last as u64 + 1)) as usize);
    }
}

impl PartialEq for Weights {
    fn eq(&self, other: &Self) -> bool {
        *self.rows == *other.rows
    }
}
