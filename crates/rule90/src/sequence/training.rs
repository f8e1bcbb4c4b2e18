//! The trained readout of past symbols: a ridge regression for each delay.

use std::sync::Arc;

use super::ridge::Sums;
use super::{Fitting, Linear, SequenceMemory};
use crate::{Result, Symbol};

/// The most symbols that are held out of training.
const MOST_HELD_OUT: usize = 1000;

/// One output for each delay and item, which is trained to be 1 for the right item and else 0.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Trained {
    pub linear: Linear,
    pub delays: Vec<usize>,
    /// One for each delay.
    pub calibrations: Vec<Calibration>,
}

/// How the outputs for one delay behaved on symbols that training did not see.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Calibration {
    /// The mean output for a wrong item, and its standard deviation.
    pub floor: f64,
    pub noise: f64,
    /// The mean score of the right item.
    pub signal: f64,
}

impl SequenceMemory {
    /// Trains a readout for each of `delays`, which recall then uses in place of the codebook.
    ///
    /// The stream runs through an empty copy of the memory. Its last tenth, up to 1,000 symbols, is
    /// held out. That sets the scale of the scores, and gives the result: each delay's accuracy.
    ///
    /// ```
    /// use rule90::{Codebook, Fitting, Growth, SequenceMemory};
    ///
    /// let mut memory = SequenceMemory::new(&Codebook::random(27, Growth::to(500), Some(1))?, 3)?;
    /// let stream: Vec<usize> = (0..5000_usize).map(|at| at.pow(3) % 10_007 % 27).collect();
    /// let accuracies = memory.train(&stream, &[2, 5], Fitting::default())?;
    /// assert!(accuracies[0] > 0.99);
    /// memory.push(&stream[..100])?;
    /// assert_eq!(memory.recall(2)?, stream[97]);
    /// assert!(memory.recall(3).is_err());
    /// # Ok::<(), rule90::Error>(())
    /// ```
    pub fn train(
        &mut self,
        symbols: &[impl Symbol],
        delays: &[usize],
        fitting: Fitting,
    ) -> Result<Vec<f64>> {
        let (symbols, items, dim) = (self.book().indices(symbols)?, self.book().len(), self.dim());
        let longest =
            delays.iter().max().ok_or_else(|| invalid!("there are no delays to train"))?;
        let washout = fitting.washout.max(*longest);
        let usable = symbols.len().saturating_sub(washout);
        require!(
            usable >= 10,
            "{} symbols are too few to train on: it takes 10 after the first {washout}",
            symbols.len()
        );
        let split = symbols.len() - (usable / 10).min(MOST_HELD_OUT);

        let outputs = delays.len().saturating_mul(items);
        let add_labels = |sums: &mut Sums, first: usize, states: &[i16]| {
            for (place, delay) in delays.iter().enumerate() {
                for (state, symbol) in states.chunks_exact(dim).zip(&symbols[first - delay..]) {
                    sums.add_label(state, place * items + symbol);
                }
            }
        };
        let (linear, mut copy) =
            self.regress(&symbols[..split], outputs, fitting.with_washout(washout), add_labels)?;

        let held_out = copy.read(&linear, &symbols[split..])?;
        let measured = delays.iter().enumerate().map(|(place, &delay)| {
            let rows = held_out.chunks_exact(outputs).map(|row| &row[place * items..][..items]);
            calibrate(rows.zip(symbols[split - delay..].iter().copied()))
        });
        let (calibrations, accuracies) = measured.unzip();
        self.trained = Some(Arc::new(Trained { linear, delays: delays.to_vec(), calibrations }));
        Ok(accuracies)
    }

    /// The delays that were trained. There are none while the memory reads with the codebook.
    pub fn trained_delays(&self) -> Vec<usize> {
        self.trained.as_ref().map(|trained| trained.delays.clone()).unwrap_or_default()
    }
}

/// The calibration and the accuracy, from each step's outputs and its right item.
fn calibrate<'a>(steps: impl Iterator<Item = (&'a [f64], usize)>) -> (Calibration, f64) {
    let [mut count, mut hits, mut right, mut wrong_count, mut wrong, mut squares] = [0.0; 6];
    for (outputs, truth) in steps {
        count += 1.0;
        hits += f64::from(rule90_core::greatest(outputs) == truth);
        right += outputs[truth];
        for output in outputs[..truth].iter().chain(&outputs[truth + 1..]) {
            wrong_count += 1.0;
            wrong += output;
            squares += output * output;
        }
    }
    let floor = wrong / wrong_count.max(1.0);
    let noise = (squares / wrong_count.max(1.0) - floor * floor).max(f64::EPSILON).sqrt();
    let signal = ((right / count - floor) / noise).max(0.0);
    (Calibration { floor, noise, signal }, hits / count)
}

impl Trained {
    pub(super) fn place(&self, delay: usize) -> Result<usize> {
        let delays = &self.delays;
        delays.iter().position(|&each| each == delay).ok_or_else(|| {
            invalid!("delay {delay} was not trained, only {delays:?}: `untrained` reads any delay")
        })
    }

    pub(super) fn scores(&self, delay: usize, state: &[i16]) -> Result<Vec<f64>> {
        let (place, items) = (self.place(delay)?, self.linear.bias.len() / self.delays.len());
        let Calibration { floor, noise, .. } = self.calibrations[place];
        let mut scores = vec![0.0; items];
        self.linear.apply(state, place * items..(place + 1) * items, &mut scores);
        scores.iter_mut().for_each(|score| *score = (*score - floor) / noise);
        Ok(scores)
    }
}
