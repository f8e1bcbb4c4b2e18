//! Runs the core's resonator loop against a clock, and keeps its trace.

pub(crate) use rule90_core::resonator::Algebra;
use rule90_core::resonator::{Ending, Observer, Outcome, resume};

use super::{Deadline, product};
use crate::runtime::memory;
use crate::{CodebookOf, Error, Judge, Result};

/// The most similarities in the trace of one query: 1 GiB.
const MAX_TRACE: usize = 1 << 28;

/// What a search proposes for one query.
#[derive(Clone, Debug)]
pub struct Attempt<D = u32> {
    pub indices: Vec<usize>,
    /// From the query to the product. Binary resonators give that to its complement, if it is nearer.
    pub distance: D,
    pub iterations: u64,
    pub ending: Ending,
    pub trace: Vec<f32>,
}

impl<D> Attempt<D> {
    /// One that has had no time yet.
    pub fn new(factors: usize, farthest: D) -> Self {
        let (indices, ending) = (vec![0; factors], Ending::Time);
        Self { indices, distance: farthest, iterations: 0, ending, trace: Vec::new() }
    }
}

impl Attempt<f32> {
    /// Checks some combinations in full, and takes any that is nearer to the `query`.
    pub(crate) fn improve<M: Judge<Distance = f32>>(
        &mut self,
        combinations: Vec<Vec<usize>>,
        books: &[CodebookOf<M>],
        query: &M,
    ) -> Result<()> {
        for indices in combinations {
            let distance = product(books, &indices)?.distances(query)?[0];
            if distance < self.distance {
                (self.indices, self.distance) = (indices, distance);
            }
        }
        Ok(())
    }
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

impl<D: Copy> Circuit<D> {
    /// Iterates until the guess is close to the query, or there is no point in going on.
    #[inline(always)]
    pub fn run<A>(&self, algebra: &mut A) -> Result<Attempt<D>>
    where
        A: Algebra<Distance = D, Error = Error>,
    {
        let mut attempt = Attempt::new(algebra.factors(), A::FARTHEST);
        self.resume(algebra, &mut attempt).map(|()| attempt)
    }

    /// Goes on with an attempt, from the estimates that it had reached.
    #[inline(always)]
    pub fn resume<A>(&self, algebra: &mut A, attempt: &mut Attempt<D>) -> Result<()>
    where
        A: Algebra<Distance = D, Error = Error>,
    {
        let Attempt { indices, distance, iterations, ending, trace } = attempt;
        let (mut guess, mut log) = (vec![0; indices.len()], Log { circuit: self, trace });
        let (reached, places) = ((*iterations, *distance), [&mut guess[..], indices]);
        Outcome { distance: *distance, iterations: *iterations, ending: *ending } =
            resume(algebra, reached, self.close, self.iterations, &mut log, places)?;
        Ok(())
    }
}

struct Log<'a, D> {
    circuit: &'a Circuit<D>,
    trace: &'a mut Vec<f32>,
}

impl<A: Algebra<Error = Error>> Observer<A> for Log<'_, A::Distance> {
    #[inline(always)]
    fn time_is_up(&mut self, iterations: u64) -> Result<bool> {
        Ok(iterations.is_multiple_of(self.circuit.look_every) && self.circuit.deadline.passed()?)
    }

    #[inline(always)]
    fn record(&mut self, algebra: &A, factor: usize) -> Result<()> {
        if self.circuit.trace {
            require!(
                self.trace.len() < MAX_TRACE,
                "the trace has passed {MAX_TRACE} numbers: set max_iterations"
            );
            let similarities = algebra.similarities(factor);
            memory::reserve(self.trace, similarities.len())?;
            self.trace.extend(similarities);
        }
        Ok(())
    }
}
