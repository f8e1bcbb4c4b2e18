//! Training on part of the rows and scoring the rest, to choose a cost and to calibrate.

use super::centroids::centroids;
use super::squares::{MOST_ROWS, Squares};
use super::training::{Examples, MANY_PASSES, Shares, Trainer, shuffle};
use super::{Points, Stakes, Weights};
use crate::Result;
use crate::learn::calibration::{Calibration, ENOUGH, FOLDS, HeldOut};
use crate::runtime::{cost, memory, parallel};

/// The costs to choose from. The lowest suits vectors that are mostly noise, and labels that are often wrong.
const COSTS: [f64; 6] = [0.0625, 0.25, 1.0, 4.0, 16.0, 64.0];
/// The passes that each gets. It starts where the one before ended.
const PASSES: usize = 3;
/// A higher cost has to fit better by this much, since it takes longer.
const GAIN: f64 = 0.002;
/// The most rows that are held out at a time.
const MOST_HELD: usize = 2000;

/// The scores of a fold's held-out rows.
type Scorer<'a> = &'a (dyn Fn(&mut Trainer, &[usize]) -> Result<Vec<f32>> + Sync);

/// Trainers that each leave out some rows.
pub struct Folds<'a> {
    examples: &'a Examples<'a>,
    stakes: &'a Stakes,
    holds_out: bool,
    labels: usize,
    folds: Vec<(Trainer<'a>, Vec<usize>)>,
}

impl<'a> Folds<'a> {
    pub fn new(examples: &'a Examples<'a>, stakes: &'a Stakes, labels: usize) -> Result<Self> {
        let (classes, mut sizes) = (examples.classes, vec![0; labels]);
        classes.iter().for_each(|&class| sizes[class] += 1);
        // A label's only row cannot be right once it is held out, though later ones like it can.
        let mut rows = Vec::from_iter((0..classes.len()).filter(|&row| sizes[classes[row]] > 1));
        // If every label has just one, the rows that were learned are all there is to go by.
        let holds_out = !rows.is_empty();
        if !holds_out {
            rows.extend(0..classes.len());
        }
        shuffle(&mut rows, examples.seed);
        rows.sort_by_key(|&row| classes[row]);
        let parts = FOLDS.max(rows.len().div_ceil(MOST_HELD));
        let parts = if holds_out { parts } else { 1 };
        let used = (ENOUGH * parts).div_ceil(rows.len().max(1)).min(parts);

        let zeros = Weights::zeros(labels, examples.points.dim())?;
        let trainer =
            Trainer::new(examples, zeros, vec![Shares::new(); classes.len()], MANY_PASSES)?;
        let held = |part| rows.iter().copied().skip(part).step_by(parts).collect();
        Ok(Self {
            examples,
            stakes,
            holds_out,
            labels,
            folds: std::iter::repeat_n(trainer, used).zip((0..).map(held)).collect(),
        })
    }

    /// Trains on at `cost`, and calibrates on the held-out rows. It also returns how well that fits them.
    pub fn run(&mut self, cost: f64, epochs: usize) -> Result<(Calibration, f64)> {
        let Self { stakes, holds_out, .. } = *self;
        self.calibrate(&|trainer, held| {
            let weights = stakes.without(if holds_out { held } else { &[] });
            trainer.run(&stakes.costs(weights, cost)?, epochs, 1.0)?;
            trainer.scores(held)
        })
    }

    /// The calibration of a model whose scores are off by what `errors` gives for some points.
    pub fn with_errors(
        &mut self,
        errors: impl Fn(&Points) -> Result<Vec<f32>> + Sync,
    ) -> Result<Calibration> {
        let points = self.examples.points;
        let found = self.calibrate(&|trainer, held| {
            let errors = errors(&points.select(held)?)?;
            Ok(trainer
                .scores(held)?
                .iter()
                .zip(errors)
                .map(|(score, error)| score + error)
                .collect())
        });
        Ok(found?.0)
    }

    /// Calibrates on what `score` makes of the held-out rows of each fold.
    fn calibrate(&mut self, score: Scorer) -> Result<(Calibration, f64)> {
        let (mut all, mut found) = (HeldOut::default(), vec![Vec::new(); self.folds.len()]);
        let nanos = (self.folds.len() * self.stakes.weights.len()) as f64 * 1000.0 * cost::STEP;
        parallel::for_each(
            self.folds.iter_mut().zip(&mut found),
            nanos,
            |((trainer, held), found)| {
                if !held.is_empty() {
                    *found = score(trainer, held)?;
                }
                Ok(())
            },
        )?;
        for ((_, held), found) in self.folds.iter().zip(found) {
            for (scores, &row) in found.chunks(self.labels).zip(held) {
                all.push(
                    scores,
                    self.examples.classes[row],
                    self.stakes.weights[row],
                    self.stakes.one_copy[row],
                );
            }
        }
        all.calibrate()
    }

    /// The cost that fits the held-out rows best, its calibration, and where training goes on from.
    pub fn best(mut self, epochs: usize) -> Result<Choice<'a>> {
        let (trained, fit) = self.best_trained(epochs)?;
        if let Some(choice) = self.centroids_above(fit + GAIN)? {
            return Ok(choice);
        }
        Ok(self.squares_above(fit + GAIN, trained.0)?.unwrap_or(trained))
    }

    /// The best of the costs, and how well it fits.
    fn best_trained(&mut self, epochs: usize) -> Result<(Choice<'a>, f64)> {
        let (mut best, mut best_fit) = (None, f64::NEG_INFINITY);
        for cost in COSTS {
            let (calibration, fit) = self.run(cost, epochs.min(PASSES))?;
            // Below a cost of 1, a small label may be ignored altogether, and the fit says nothing.
            if cost > 1.0 && fit <= best_fit + GAIN {
                break;
            } else if fit >= best_fit {
                (best, best_fit) =
                    (Some((cost, calibration, Start::Trainer(self.folds[0].0.clone()))), fit);
            }
        }
        Ok((best.expect("the first cost is the best so far"), best_fit))
    }

    /// Each label's mean, if that fits better than `least`.
    fn centroids_above(&mut self, least: f64) -> Result<Option<Choice<'a>>> {
        let Self { examples, stakes, holds_out, labels, .. } = *self;
        let means = |weights: &[f64]| centroids(examples, weights, labels, COSTS[0]);
        let (calibration, fit) = self.calibrate(&|_, held| {
            let mut scores = memory::zeros(held.len(), labels)?;
            let means = means(&stakes.without(if holds_out { held } else { &[] }))?;
            means.score_rows(&examples.points.select(held)?, 0, &mut scores).map(|()| scores)
        })?;
        let choice = || Ok((COSTS[0], calibration, Start::Done(means(&stakes.weights)?)));
        (fit > least).then(choice).transpose()
    }

    /// The same for least squares. They gain little on bits, and lose where wrong labels make a low
    /// `cost` fit best.
    fn squares_above(&mut self, least: f64, cost: f64) -> Result<Option<Choice<'a>>> {
        let Self { examples, stakes, holds_out, labels, .. } = *self;
        if let Some(gram) = self.folds[0].0.gram()
            && matches!(examples.points, Points::Reals(..))
            && holds_out
            && cost >= 1.0
            && stakes.weights.len() <= MOST_ROWS
            && let Some(squares) = Squares::new(gram, examples.classes, &stakes.weights, labels)?
            && let (calibration, fit) = self.calibrate(&|_, held| Ok(squares.scores(held)))?
            && fit > least
        {
            let weights =
                self.folds[0].0.weights_with(|row, class| squares.shares[(row, class)] as f32)?;
            return Ok(Some((cost, calibration, Start::Done(weights))));
        }
        Ok(None)
    }
}

/// A cost, its calibration, and where training goes on from.
pub type Choice<'a> = (f64, Calibration, Start<'a>);

/// Where training starts.
pub enum Start<'a> {
    Trainer(Trainer<'a>),
    /// These prototypes are best left as they are.
    Done(Weights),
}
