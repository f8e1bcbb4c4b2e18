//! The loop of every resonator network (Frady, Kent, Olshausen and Sommer).
//!
//! Each factor holds a superposition of its codebook `X`. It unbinds the other estimates from the
//! query, and cleans up what is left: `x <- g(X f(X' (query / others)))`. What the vectors are, and
//! what `f` and `g` do, is up to an [`Algebra`]: bits, phasors, or the parts of a scene.

use super::{Attempt, Deadline, Ending};
use crate::Result;
use crate::runtime::memory;

/// The most similarities in the trace of one query: 1 GiB.
const MAX_TRACE: usize = 1 << 28;

/// A query, its codebooks, and an estimate for each factor.
pub(crate) trait Algebra {
    /// How far a guess is from the query.
    type Distance: Copy + PartialOrd;
    /// Farther than any guess.
    const FARTHEST: Self::Distance;

    fn factors(&self) -> usize;
    /// Takes the other estimates out of the query.
    fn unbind(&mut self, factor: usize);
    /// `X'`: compares what is left with each item.
    fn compare(&mut self, factor: usize);
    /// `f`: turns the similarities into weights.
    fn activate(&mut self, factor: usize, iteration: u64);
    /// `g(X ...)`: makes the weighted items the new estimate, and says whether it moved.
    fn superpose(&mut self, factor: usize) -> Result<bool>;
    /// The likeliest item of the factor that was just compared.
    fn strongest(&self, factor: usize) -> usize;
    /// That factor's similarities, from -1 to 1.
    fn similarities(&self, factor: usize) -> impl ExactSizeIterator<Item = f32>;
    /// Binds the guess, and compares it with the query.
    fn distance(&mut self, guess: &[usize]) -> Self::Distance;
    /// Whether more iterations would only repeat these.
    fn cycles(&mut self, moved: bool, iterations: u64) -> bool;
}

/// When a run ends, and what it records.
#[derive(Clone, Copy)]
pub(crate) struct Circuit<D> {
    /// The run stops when its answer comes this close.
    pub close: D,
    pub iterations: u64,
    pub deadline: Deadline,
    /// Iterations between looks at the clock.
    pub look_every: u64,
    pub trace: bool,
}

impl<D: Copy + PartialOrd> Circuit<D> {
    /// Updates every factor once, reads out its likeliest item, and says whether any estimate moved.
    #[inline(always)]
    fn iterate(
        &self,
        algebra: &mut impl Algebra,
        iteration: u64,
        guess: &mut [usize],
        trace: &mut Vec<f32>,
    ) -> Result<bool> {
        let mut moved = false;
        for (factor, item) in guess.iter_mut().enumerate() {
            algebra.unbind(factor);
            algebra.compare(factor);
            algebra.activate(factor, iteration);
            moved |= algebra.superpose(factor)?;
            *item = algebra.strongest(factor);
            if self.trace {
                record(trace, algebra.similarities(factor))?;
            }
        }
        Ok(moved)
    }

    /// Iterates until the guess is close to the query, or there is no point in going on.
    #[inline(always)]
    pub fn run<A: Algebra<Distance = D>>(&self, algebra: &mut A) -> Result<Attempt<D>> {
        let mut guess = vec![0; algebra.factors()];
        let mut best = Attempt {
            indices: guess.clone(),
            distance: A::FARTHEST,
            iterations: 0,
            ending: Ending::Iterations,
            trace: Vec::new(),
        };
        while best.iterations < self.iterations {
            if best.iterations.is_multiple_of(self.look_every) && self.deadline.passed()? {
                return Ok(Attempt { ending: Ending::Time, ..best });
            }
            let moved = self.iterate(algebra, best.iterations, &mut guess, &mut best.trace)?;
            best.iterations += 1;

            let distance = algebra.distance(&guess);
            if distance < best.distance {
                best.distance = distance;
                best.indices.copy_from_slice(&guess);
            }
            if distance <= self.close {
                return Ok(Attempt { ending: Ending::Close, ..best });
            }
            if algebra.cycles(moved, best.iterations) {
                return Ok(Attempt { ending: Ending::Cycle, ..best });
            }
        }
        Ok(best)
    }
}

/// Adds `similarities` to a trace.
pub(crate) fn record(
    trace: &mut Vec<f32>,
    similarities: impl ExactSizeIterator<Item = f32>,
) -> Result<()> {
    require!(
        trace.len() < MAX_TRACE,
        "the trace has passed {MAX_TRACE} numbers: set max_iterations"
    );
    memory::reserve(trace, similarities.len())?;
    trace.extend(similarities);
    Ok(())
}
