//! Runs the core's resonator loop against a clock, and keeps its trace.

pub(crate) use rule90_core::resonator::Algebra;
use rule90_core::resonator::{Observer, Outcome, resume};

use super::{Attempt, Deadline};
use crate::runtime::memory;
use crate::{Error, Result};

/// The most similarities in the trace of one query: 1 GiB.
const MAX_TRACE: usize = 1 << 28;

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

impl<D: Copy> Circuit<D> {
    /// Iterates until the guess is close to the query, or there is no point in going on.
    #[inline(always)]
    pub fn run<A>(&self, algebra: &mut A) -> Result<Attempt<D>>
    where
        A: Algebra<Distance = D, Error = Error>,
    {
        self.resume(algebra, Attempt::new(algebra.factors(), A::FARTHEST))
    }

    /// Goes on with an attempt, from the estimates that it had reached.
    #[inline(always)]
    pub fn resume<A>(&self, algebra: &mut A, so_far: Attempt<D>) -> Result<Attempt<D>>
    where
        A: Algebra<Distance = D, Error = Error>,
    {
        let Attempt { mut indices, distance, iterations, trace, .. } = so_far;
        let (mut guess, mut log) = (vec![0; indices.len()], Log { circuit: self, trace });
        let (reached, places) = ((iterations, distance), [&mut guess[..], &mut indices]);
        let Outcome { distance, iterations, ending } =
            resume(algebra, reached, self.close, self.iterations, &mut log, places)?;
        Ok(Attempt { indices, distance, iterations, ending, trace: log.trace })
    }
}

struct Log<'a, D> {
    circuit: &'a Circuit<D>,
    trace: Vec<f32>,
}

impl<A: Algebra<Error = Error>> Observer<A> for Log<'_, A::Distance> {
    #[inline(always)]
    fn time_is_up(&mut self, iterations: u64) -> Result<bool> {
        Ok(iterations.is_multiple_of(self.circuit.look_every) && self.circuit.deadline.passed()?)
    }

    #[inline(always)]
    fn record(&mut self, algebra: &A, factor: usize) -> Result<()> {
        if self.circuit.trace {
            record(&mut self.trace, algebra.similarities(factor))?;
        }
        Ok(())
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
