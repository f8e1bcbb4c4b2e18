//! From scores to probabilities.
//!
//! The probabilities are a softmax of the scores, mixed with an even share for every label. That
//! share stands for wrong labels, which no score foretells. Both are fitted on examples that the
//! scores were not learned from, so that the mean confidence equals the accuracy there.

use std::sync::{Arc, OnceLock};

use rule90_core::{greatest, inlined};
use serde::{Deserialize, Serialize};

use super::Keep;
use crate::Result;
use crate::model::dense::kernels::exp;
use crate::runtime::{checkpoint, lazily, level, memory};

/// The parts that examples are cut into. Each is held out in turn, until there are `ENOUGH`.
pub(super) const FOLDS: usize = 5;
pub(super) const ENOUGH: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Calibration {
    /// What scores are multiplied by.
    sharpness: f64,
    /// The probability that is spread evenly.
    floor: f64,
}

/// Examples that a model has not learned: its scores for each in turn, their classes and weights.
#[derive(Default)]
pub(super) struct HeldOut {
    pub scores: Vec<f32>,
    pub classes: Vec<usize>,
    pub weights: Vec<f64>,
    /// How many there are, with every copy.
    copies: f64,
}

impl HeldOut {
    /// Takes an example, of whose `weight` each copy has the share `one_copy`.
    pub fn push(&mut self, scores: &[f32], class: usize, weight: f64, one_copy: f64) {
        self.copies += one_copy.recip();
        self.scores.extend_from_slice(scores);
        self.classes.push(class);
        self.weights.push(weight);
    }

    /// The calibration that suits them, and the mean logarithm of the probability of their labels.
    pub fn calibrate(&self) -> Result<(Calibration, f64)> {
        let mut best = (Calibration { sharpness: 1.0, floor: 0.0 }, f64::NEG_INFINITY);
        let (len, total) = (self.copies, self.weights.iter().sum::<f64>());
        let labels = self.scores.len() / self.classes.len().max(1);
        if total == 0.0 || labels < 2 {
            return Ok(best);
        }
        let rows = || self.scores.chunks(labels).zip(&self.classes);
        let mean = |values: &mut dyn Iterator<Item = f64>| {
            values.zip(&self.weights).map(|(value, weight)| value * weight).sum::<f64>() / total
        };
        let right = mean(&mut rows().map(|(scores, &class)| f64::from(greatest(scores) == class)));
        // A few examples that are all right do not make a model certain.
        let (accuracy, chance) = ((right * len + 0.5) / (len + 1.0), 1.0 / labels as f64);
        let mut leads = Vec::from_iter(rows().map(|(scores, _)| lead(scores)));
        leads.retain(|&lead| lead > 0.0);
        leads.sort_unstable_by(f32::total_cmp);
        let usual = f64::from(leads.get(leads.len() / 2).copied().unwrap_or(1.0));

        // The mean confidence of a plain softmax, and the probability of each example's own label.
        let mut shares = vec![0.0; labels];
        let mut soften = |sharpness: f64| {
            let both = rows()
                .map(|(scores, &class)| (softmax(scores, sharpness, &mut shares), shares[class]));
            let (tops, owns): (Vec<_>, Vec<_>) = both.unzip();
            (mean(&mut tops.into_iter()), owns)
        };
        // From the first sharpness that is confident enough, a floor takes off the excess.
        let sharpnesses =
            Vec::from_iter((-16..=24).map(|step| libm::exp2(f64::from(step) / 4.0) / usual));
        let first =
            sharpnesses.partition_point(|&sharpness| soften(sharpness).0 < accuracy - 0.005);
        for &sharpness in &sharpnesses[first.min(sharpnesses.len() - 1)..] {
            let (confidence, owns) = checkpoint().map(|()| soften(sharpness))?;
            let floor =
                ((confidence - accuracy) / (confidence - chance).max(1e-9)).clamp(1e-6, 0.99);
            let fit = mean(
                &mut owns.into_iter().map(|own| libm::log((1.0 - floor) * own + floor * chance)),
            );
            if fit <= best.1 {
                break;
            }
            best = (Calibration { sharpness, floor }, fit);
        }
        Ok(best)
    }
}

/// By how much the highest score exceeds the next.
fn lead(scores: &[f32]) -> f32 {
    let top = greatest(scores);
    scores[top] - scores[..top].iter().chain(&scores[top + 1..]).copied().fold(f32::MIN, f32::max)
}

/// Writes the softmax of `scores` to `shares`, and returns the largest.
fn softmax(scores: &[f32], sharpness: f64, shares: &mut [f64]) -> f64 {
    let top = f64::from(scores[greatest(scores)]);
    level().vectorize(inlined!(|| {
        for (share, &score) in shares.iter_mut().zip(scores) {
            let logit = sharpness * (f64::from(score) - top);
            *share = if logit > -40.0 { exp(logit) } else { 0.0 };
        }
    }));
    let largest = shares.iter().sum::<f64>().recip();
    shares.iter_mut().for_each(|share| *share *= largest);
    largest
}

impl Calibration {
    fn probabilities(self, scores: &[f32], labels: usize) -> Result<Vec<f64>> {
        let mut all = memory::zeros(scores.len(), 1)?;
        for (shares, scores) in all.chunks_mut(labels).zip(scores.chunks(labels)) {
            softmax(scores, self.sharpness, shares);
            shares
                .iter_mut()
                .for_each(|share| *share += self.floor * (1.0 / labels as f64 - *share));
        }
        Ok(all)
    }
}

/// The calibrations of a model and of its one-bit form, unless it remembers no examples.
pub(super) type Derive<'a> = &'a dyn Fn() -> Result<Option<[Calibration; 2]>>;

/// A model's calibrations. Those that are not known follow from the examples that it remembers, and are
/// worked out on first use.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Calibrated {
    #[serde(rename = "calibration", skip_serializing_if = "Option::is_none")]
    pub known: Option<Calibration>,
    /// What a model that is kept for prediction would have as a one-bit one.
    #[serde(rename = "one_bit_calibration", skip_serializing_if = "Option::is_none")]
    one_bit: Option<Calibration>,
    #[serde(skip)]
    derived: Arc<OnceLock<Option<[Calibration; 2]>>>,
}

impl Calibrated {
    pub fn new(known: Option<Calibration>) -> Self {
        Self { known, ..Self::default() }
    }

    /// Fails unless what a file gave is in range.
    pub fn checked(self) -> Result<Self> {
        let is_valid = |Calibration { sharpness, floor }| {
            sharpness > 0.0 && sharpness < 1e100 && (0.0..1.0).contains(&floor)
        };
        verify!(
            self.known.into_iter().chain(self.one_bit).all(is_valid),
            "its calibration is out of range"
        );
        Ok(self)
    }

    /// The probabilities for rows of scores, one for each of so many `labels`.
    pub fn probabilities(&self, scores: &[f32], labels: usize, derive: Derive) -> Result<Vec<f64>> {
        let calibration = match self.known {
            None => lazily(&self.derived, derive)?.map(|both| both[0]),
            known => known,
        };
        let none = || {
            invalid!("this model was first saved before models had probabilities: train it again")
        };
        calibration.ok_or_else(none)?.probabilities(scores, labels.max(1))
    }

    /// Those of a copy that holds no more than `keep`, and so no examples.
    pub fn shrunk(&self, keep: Keep, derive: Derive) -> Result<Self> {
        let derived = *lazily(&self.derived, derive)?;
        let (known, one_bit) = (
            self.known.or(derived.map(|both| both[0])),
            self.one_bit.or(derived.map(|both| both[1])),
        );
        Ok(if keep == Keep::OneBit {
            Self::new(one_bit)
        } else {
            Self { one_bit, ..Self::new(known) }
        })
    }
}

impl PartialEq for Calibrated {
    fn eq(&self, other: &Self) -> bool {
        (self.known, self.one_bit) == (other.known, other.one_bit)
    }
}
