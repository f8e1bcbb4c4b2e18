//! Generalized approximate message passing (Rangan; Barron and Joseph), which holds a belief in every
//! possible term. A pass has three steps:
//!
//! 1. Sum the terms by their beliefs, which predicts the bundle's sum.
//! 2. Compare the bundle with that prediction. The surprise at each position is the *message*.
//! 3. Score every term against the message, which gives the new beliefs.
//!
//! Steps 1 and 3 each take out the echo of their own last result (Onsager's correction). That keeps
//! the errors independent, so that beliefs are true chances.

use std::f32::consts::{FRAC_2_PI, TAU};

use super::census::{Census, below};
use super::channel::Channel;
use super::slots::{Pair, Prior, Slots};
use crate::Result;
use crate::model::dense::kernels::wide_dot;
use crate::runtime::memory;
use crate::verdict::Judge;

/// The most terms that beliefs are held in.
const MOST_TERMS: usize = 1 << 25;
/// The share of the way to its new value that each quantity goes in a pass.
const DAMPING: f32 = 0.85;
/// Beliefs count for this much less, so that most terms drop out of the sum.
const NEGLIGIBLE: f32 = 0.004;
/// Log-odds below this count as no chance at all.
const HOPELESS: f32 = -16.0;
/// The most copies of a term that are allowed for, and the first guess at the chance of one more.
const MOST_COPIES: usize = 8;
const ANOTHER_COPY: f32 = 0.03;
/// Passes that gain less than this share of the variance are stuck. Slow ones are given up on sooner.
const PROGRESS: f32 = 0.02;
const PATIENCE_NANOS: f64 = 2e8;
const MOST_PASSES: usize = 200;

/// What is believed of a term that had a chance in some pass.
#[derive(Clone, Copy)]
pub struct Belief {
    pub term: Pair,
    /// How often it is likeliest to be there.
    pub count: u32,
    /// The chance that it is there.
    pub chance: f32,
    /// How often it is there on average, now and at the most so far.
    pub mean: f32,
    pub peak: f32,
}

/// Beliefs in the terms of a bundle, in the order of the terms, unless there is no hope.
pub(super) fn read<M: Judge>(slots: &Slots<M>, channel: &Channel) -> Result<Option<Vec<Belief>>> {
    let bits = slots.len() as f32 * (slots.book.len() as f32).log2();
    if channel.is_signs && slots.prior == Prior::OneEach && bits > channel.numbers.len() as f32 {
        return Ok(None);
    }
    read_weighted(slots, channel, &vec![1.0; slots.len()])
}

/// The same for `numbers` in which each slot has a weight of its own.
pub fn beliefs<M: Judge>(
    slots: &Slots<M>,
    numbers: Vec<f32>,
    weights: &[f32],
) -> Result<Vec<Belief>> {
    Ok(read_weighted(slots, &Channel::new(numbers, false), weights)?.unwrap_or_default())
}

fn read_weighted<M: Judge>(
    slots: &Slots<M>,
    channel: &Channel,
    weights: &[f32],
) -> Result<Option<Vec<Belief>>> {
    if !(1..=MOST_TERMS).contains(&slots.space()) || channel.energy == 0.0 {
        return Ok(None);
    }
    Passing::new(slots, channel, weights)?.run()
}

struct Passing<'a, M: Judge> {
    slots: &'a Slots<'a, M>,
    channel: &'a Channel,
    /// For each slot, the weight that gives its terms their share of a sum, with an energy of about
    /// one at each position.
    scales: Vec<f32>,
    weights: &'a [f32],
    beliefs: Vec<Vec<Belief>>,
    /// The estimates of the number of terms, of how they repeat, and of the channel.
    terms: f32,
    another_copy: f32,
    flips: f32,
    /// How far the sum is from its prediction, by the signs that this gets wrong.
    spread: f32,
    gain: f32,
    /// The variance of the predicted sum, and how strongly the message echoes in it.
    variance: f32,
    echo: f32,
    /// The message, and its precision at each position.
    message: Vec<f32>,
    precision: f32,
}

impl<'a, M: Judge> Passing<'a, M> {
    fn new(slots: &'a Slots<M>, channel: &'a Channel, weights: &'a [f32]) -> Result<Self> {
        let (width, last) = (channel.numbers.len(), slots.book.len() - 1);
        let sample = Vec::from_iter((0..8).map(|at| (at * slots.len() / 8, at * last / 7)));
        let sample = slots.vectors(&sample)?.to_floats()?;
        let size = (wide_dot(&sample, &sample) / sample.len() as f64).sqrt().max(1e-18) as f32;
        Ok(Self {
            slots,
            channel,
            scales: weights.iter().map(|weight| weight / size).collect(),
            weights,
            beliefs: vec![Vec::new(); slots.len()],
            terms: 0.0,
            another_copy: ANOTHER_COPY,
            flips: 0.0,
            spread: 1.0,
            gain: 1.0,
            variance: 0.0,
            echo: 0.0,
            message: memory::zeros(1, width)?,
            precision: 0.0,
        })
    }

    fn run(mut self) -> Result<Option<Vec<Belief>>> {
        // The first message is a multiple of the numbers, so their scores serve for the first pass.
        let mut scores = self.slots.score(&self.channel.numbers, |_, scores| scores.to_vec())?;
        if self.estimate(&scores).is_none() {
            return Ok(None);
        }
        self.send(&vec![0.0; self.message.len()], 1.0);
        let multiple =
            (wide_dot(&self.message, &self.channel.numbers) / self.channel.energy) as f32;
        scores.iter_mut().flatten().for_each(|score| *score *= multiple);
        self.remove_echo(&mut scores);
        self.update(&scores, 1.0);

        let patience = (PATIENCE_NANOS / self.slots.nanos()).clamp(3.0, 40.0) as usize;
        let (mut least, mut gained) = (f32::INFINITY, 0);
        for pass in 1..MOST_PASSES {
            let predicted = self.predict()?;
            self.learn(&predicted);
            self.send(&predicted, DAMPING);
            if !(self.precision.is_normal() && self.message.iter().all(|each| each.abs() < 1e12)) {
                break;
            }
            drop(scores);
            scores = self.slots.score(&self.message, |_, scores| scores.to_vec())?;
            self.remove_echo(&mut scores);
            if self.slots.prior != Prior::OneEach {
                let (mut census, mean) = (Census::default(), self.signal().sqrt());
                census.count(scores.iter().flatten().map(|score| score * mean.recip()));
                self.terms = census.refit(self.terms, mean);
            }
            let changes = self.update(&scores, DAMPING);
            if self.variance / self.terms < least * (1.0 - PROGRESS) {
                (least, gained) = (self.variance / self.terms, pass);
            }
            // The search does better than more passes once few terms are in doubt.
            let is_settled =
                self.variance < 0.2 * self.terms && 100 * changes <= self.terms as usize;
            if is_settled || pass - gained >= patience {
                break;
            }
        }
        Ok(Some(self.beliefs.concat()))
    }

    /// The first guesses at the number of terms and at the noise, from the `scores` of the numbers.
    fn estimate(&mut self, scores: &[Vec<f32>]) -> Option<()> {
        let (mut census, width) = (Census::default(), self.message.len() as f32);
        for ((scores, scale), weight) in scores.iter().zip(&self.scales).zip(self.weights) {
            let unit = scale / weight / width.sqrt();
            census.count(scores.iter().map(|score| score * unit));
        }
        let slots = self.weights.iter().map(|weight| weight * weight).sum();
        let energy = width * if self.channel.is_signs { FRAC_2_PI } else { 1.0 };
        let (terms, share) =
            census.estimate(energy, (self.slots.prior == Prior::OneEach).then_some(slots))?;
        (self.terms, self.variance, self.spread) = (terms, terms, terms.sqrt());
        (self.flips, self.gain) = (((1.0 - share.sqrt()) / 2.0).max(0.003), (share / terms).sqrt());
        Some(())
    }

    /// How much a term of weight one adds to its own score against the message.
    fn signal(&self) -> f32 {
        self.precision * self.message.len() as f32
    }

    /// Turns `scores` against the message into what they would be without each term's own echo.
    fn remove_echo(&self, scores: &mut [Vec<f32>]) {
        for (slot, scores) in scores.iter_mut().enumerate() {
            let (first, signal) =
                (self.slots.items_in(slot).start, self.signal() * self.weights[slot].powi(2));
            scores.iter_mut().for_each(|score| *score *= self.scales[slot]);
            self.beliefs[slot]
                .iter()
                .for_each(|each| scores[each.term.1 - first] += each.mean * signal);
        }
    }

    /// Step 1.
    fn predict(&self) -> Result<Vec<f32>> {
        let likely = self.beliefs.iter().flatten().filter(|belief| belief.mean > 0.1 * NEGLIGIBLE);
        let terms = likely.map(|belief| (belief.term, belief.mean * self.scales[belief.term.0]));
        let mut sum = self.slots.superpose(&Vec::from_iter(terms))?;
        sum.iter_mut().zip(&self.message).for_each(|(sum, message)| *sum -= self.echo * message);
        Ok(sum)
    }

    /// Fits the noise to the `predicted` sum: the flips and the spread for signs, and else the gain.
    fn learn(&mut self, predicted: &[f32]) {
        let (numbers, width) = (&self.channel.numbers, predicted.len() as f32);
        if self.channel.is_signs {
            // Ties leave some doubt about any sign.
            let (mut census, spread) = (Census::default(), self.variance.max(0.3).sqrt());
            census.count(numbers.iter().zip(predicted).map(|(sign, sum)| sign * sum / spread));
            let (widening, flips) = census.errors();
            (self.spread, self.flips) = (spread * widening, flips);
            return;
        }
        let mean = |a: &[f32]| wide_dot(a, predicted) as f32 / width;
        let (along, energy, variance) = (mean(numbers), mean(predicted), self.variance.max(1e-3));
        let mut gain = along / energy;
        if 1.0 - gain * along < gain * gain * variance {
            // That would take noise below zero. This is the likeliest gain without any.
            gain = ((along * along + 4.0 * variance).sqrt() - along) / (2.0 * variance);
        }
        if gain > 0.0 {
            self.gain += (gain - self.gain) * energy / (energy + variance);
        }
    }

    /// Step 2.
    fn send(&mut self, predicted: &[f32], damping: f32) {
        let (pairs, spread) = (self.channel.numbers.iter().zip(predicted), self.spread);
        let mean_square = |all: &[f32]| wide_dot(all, all) as f32 / all.len() as f32;
        let mut message: Vec<f32>;
        if self.channel.is_signs {
            let kept = 1.0 - 2.0 * self.flips;
            let surprise = |(sign, sum): (&f32, &f32)| {
                let lead = sign * sum / spread;
                let density = libm::expf(-lead * lead / 2.0) / TAU.sqrt();
                sign * kept * density / (self.flips + kept * below(lead)) / spread
            };
            message = pairs.map(surprise).collect();
        } else {
            message = pairs.map(|(number, sum)| number / self.gain - sum).collect();
            let noise = mean_square(&message).max(0.05);
            message.iter_mut().for_each(|each| *each /= noise);
        }
        self.precision += damping * (mean_square(&message).max(1e-12) - self.precision);
        self.message.iter_mut().zip(message).for_each(|(old, new)| *old += damping * (new - *old));
    }

    /// Step 3. Returns how many of the likeliest counts changed.
    fn update(&mut self, scores: &[Vec<f32>], damping: f32) -> usize {
        let (space, prior) = (self.slots.space() as f32, self.slots.prior);
        let prior_odds = (self.terms / (space + 1.0 - self.terms)).ln();
        let again = self.another_copy.ln() - prior_odds;
        let (mut terms, mut copies, mut variance, mut echo, mut changes) = (0.0, 0.0, 0.0, 0.0, 0);
        for (slot, scores) in scores.iter().enumerate().filter(|(_, scores)| !scores.is_empty()) {
            let (first, square) = (self.slots.items_in(slot).start, self.weights[slot].powi(2));
            let energy = self.signal() * square;
            // The log-odds of one copy against none, from the message alone.
            let odds = Vec::from_iter(scores.iter().map(|score| score - energy / 2.0));
            let old = std::mem::take(&mut self.beliefs[slot]);
            let best = rule90_core::greatest(&odds);
            let likely = odds.iter().map(|each| each - odds[best]).filter(|&each| each > HOPELESS);
            let offset = match prior {
                Prior::OneEach => -odds[best] - likely.map(libm::expf).sum::<f32>().ln(),
                _ => prior_odds,
            };
            let mut old = old.into_iter().peekable();
            for (at, odds) in odds.iter().enumerate() {
                let (term, odds) = ((slot, first + at), odds + offset);
                let before = old.next_if(|belief| belief.term == term);
                if odds < HOPELESS && before.is_none() {
                    continue;
                }
                let Copies { present, mean, spread, count } = match prior {
                    Prior::OneEach => Copies::of_chance(libm::expf(odds).min(1.0), at == best),
                    Prior::Repeated => Copies::of_odds(odds, again, energy),
                    _ => Copies::of_chance(1.0 / (1.0 + libm::expf(-odds)), odds > 0.0),
                };
                let counted = (mean - NEGLIGIBLE).max(0.0) / (1.0 - NEGLIGIBLE);
                (terms, copies) = (terms + square * present, copies + square * mean);
                variance += square * (spread + (mean - counted).powi(2));
                echo += if counted > 0.0 { square * spread / (1.0 - NEGLIGIBLE) } else { 0.0 };
                if counted > 0.0 || count > 0 || before.is_some() {
                    let before = before.unwrap_or(Belief {
                        term,
                        count: 0,
                        chance: 0.0,
                        mean: 0.0,
                        peak: 0.0,
                    });
                    let mean = before.mean + damping * (counted - before.mean);
                    self.beliefs[slot].push(Belief {
                        term,
                        count,
                        chance: present,
                        mean,
                        peak: before.peak.max(mean),
                    });
                    changes += usize::from(count != before.count);
                }
            }
        }
        self.another_copy = (1.0 - terms / f32::max(copies, 1e-3)).clamp(1e-4, 0.9);
        self.variance += damping * (variance - self.variance);
        self.echo += damping * (echo - self.echo);
        changes
    }
}

/// How often a term is there.
struct Copies {
    /// The chance that it is there at all.
    present: f32,
    mean: f32,
    /// The variance.
    spread: f32,
    /// The likeliest count.
    count: u32,
}

impl Copies {
    fn of_chance(chance: f32, is_chosen: bool) -> Self {
        Self {
            present: chance,
            mean: chance,
            spread: chance * (1.0 - chance),
            count: is_chosen.into(),
        }
    }

    /// From the log-odds of one copy. Before any message, those of each other copy are `again` more.
    fn of_odds(odds: f32, again: f32, energy: f32) -> Self {
        let all: [f32; MOST_COPIES + 1] = std::array::from_fn(|count| {
            let more = count as f32 - 1.0;
            let each = odds + again - count as f32 * energy / 2.0;
            if count == 0 { 0.0 } else { odds + more * each }
        });
        let count = rule90_core::greatest(all);
        let chances = all.map(|each| libm::expf(each - all[count]));
        let total: f32 = chances.iter().sum();
        let moment = |power| {
            chances
                .iter()
                .zip(0_u8..)
                .map(|(chance, at)| chance * f32::from(at).powi(power))
                .sum::<f32>()
        };
        let (mean, square) = (moment(1) / total, moment(2) / total);
        let spread = (square - mean * mean).max(0.0);
        Self { present: 1.0 - chances[0] / total, mean, spread, count: count as u32 }
    }
}
