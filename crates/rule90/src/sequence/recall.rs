//! Reading past symbols out of the state.

use rule90_core::greatest;

use super::{SequenceMemory, theory};
use crate::Result;
use crate::runtime::{cost, level, parallel};

/// A past symbol, as far as the memory can tell.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Recalled {
    /// The likeliest item.
    pub index: usize,
    /// Its score, in standard deviations.
    pub score: f64,
    /// The chance that it is right, if all items are equally common.
    pub confidence: f64,
}

impl SequenceMemory {
    /// The likeliest symbol `delay` steps ago; 0 is the newest. Ties go to the lower index.
    ///
    /// This reads with the codebook until the memory is [trained](Self::train).
    pub fn recall(&self, delay: usize) -> Result<usize> {
        self.check_delay(delay)?;
        Ok(match &self.trained {
            Some(trained) => greatest(trained.scores(delay, &self.state())?),
            None => greatest(self.alphabet.dots(&self.state, delay as u64)?),
        })
    }

    /// How strongly each item shows at `delay`, in standard deviations of a wrong item's score.
    pub fn scores(&self, delay: usize) -> Result<Vec<f64>> {
        self.check_delay(delay)?;
        match &self.trained {
            Some(trained) => trained.scores(delay, &self.state()),
            None => {
                let (dots, noise) = (self.alphabet.dots(&self.state, delay as u64)?, self.noise());
                Ok(dots.into_iter().map(|dot| dot as f64 / noise).collect())
            }
        }
    }

    /// The last `count` symbols, in the order that they were pushed.
    pub fn last(&self, count: usize) -> Result<Vec<Recalled>> {
        count.checked_sub(1).map_or(Ok(()), |oldest| self.check_delay(oldest))?;
        let nanos = self.book().len() as f64 * self.dim() as f64 * cost::MULTIPLY_ADD;
        parallel::map(count, nanos, || Ok(()), |(), at| self.recall_with_confidence(count - 1 - at))
    }

    /// [`Self::recall`], and how far to trust it.
    pub fn recall_with_confidence(&self, delay: usize) -> Result<Recalled> {
        let scores = self.scores(delay)?;
        let signal = match &self.trained {
            Some(trained) => trained.calibrations[trained.place(delay)?].signal,
            None => theory::trace_left(delay, self.clip()) * self.dim() as f64 / self.noise(),
        };
        // Scores are unit normals, and the right one is raised by the signal: Bayes gives a softmax.
        let index = greatest(&scores);
        let odds = scores.iter().map(|score| libm::exp(signal * (score - scores[index])));
        Ok(Recalled { index, score: scores[index], confidence: 1.0 / odds.sum::<f64>() })
    }

    /// A copy that reads with the codebook.
    pub fn untrained(&self) -> Self {
        Self { trained: None, ..self.clone() }
    }

    /// The standard deviation of the state's dot product with an unrelated item.
    fn noise(&self) -> f64 {
        (self.state.energy(level()).max(1) as f64).sqrt()
    }

    fn check_delay(&self, delay: usize) -> Result<()> {
        let steps = self.steps();
        require!(
            (delay as u64) < steps,
            "delay {delay} is beyond the {steps} symbols that were pushed (the newest has delay 0)"
        );
        Ok(())
    }
}
