//! Runs the core's binary resonator on a batch of queries, on all threads.

use rule90_core::resonator::{Binary, Memory};
use rule90_core::{inlined, seeds};

use super::activation::{Activation, Inverse};
use super::circuit::Circuit;
use super::schedule::{Run, too_costly};
use super::{Attempt, Batch, Deadline, Factorizer, Method, Update, Weights, lazily};
use crate::codebook::{Table, TableScratch};
use crate::runtime::memory::{self, Words};
use crate::runtime::{level, parallel};
use crate::{Hypervector, Result};

pub(super) struct Resonator<'a> {
    pub tables: &'a [Table],
    pub start: &'a Hypervector,
    pub activation: Activation<'a>,
    pub update: Update,
    pub trace: bool,
    pub settle: bool,
    pub deadline: Deadline,
    /// Iterations between looks at the clock.
    pub look_every: u64,
}

/// One query's share of a run.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub query: &'a [u64],
    /// The run stops when its answer comes this close.
    pub close: u32,
    pub iterations: u64,
}

/// One thread's working memory.
struct State {
    vectors: Words,
    distances: Vec<u32>,
    weights: Vec<i32>,
    scratch: TableScratch,
}

impl Resonator<'_> {
    fn state(&self) -> Result<State> {
        let items = self.tables.iter().map(Table::len).max().unwrap_or(0);
        Ok(State {
            vectors: Words::zeros(1, Memory::words(self.start.dim(), self.tables.len()))?,
            distances: memory::zeros(items, 1)?,
            weights: memory::zeros(items, 1)?,
            scratch: TableScratch::default(),
        })
    }

    #[inline(always)]
    fn run(&self, state: &mut State, problem: Problem) -> Result<Attempt> {
        let Problem { query, close, iterations } = problem;
        let &Self { tables, start, ref activation, update, deadline, look_every, trace, settle } =
            self;
        let State { vectors, distances, weights, scratch } = state;
        let estimates = start.rows().words();
        vectors[..estimates.len()].copy_from_slice(estimates);
        let memory = Memory { vectors, distances, weights, scratch };
        let (query, in_turn) = ((query, start.dim()), update == Update::InTurn);
        let mut binary = Binary::new(level(), tables, activation, query, in_turn, memory);
        binary.settles = settle;
        let mut attempt =
            Circuit { close, iterations, deadline, look_every, trace }.run(&mut binary)?;
        if settle {
            attempt.distance = binary.read_estimates(&mut attempt.indices);
        }
        Ok(attempt)
    }

    /// Runs every problem. One takes about `nanos`.
    fn run_all(&self, problems: &[Problem], nanos: f64) -> Result<Vec<Attempt>> {
        parallel::map(
            problems.len(),
            nanos,
            || self.state(),
            |state, at| level().vectorize(inlined!(|| self.run(state, problems[at]))),
        )
    }
}

impl Factorizer {
    /// Runs a resonator on the `open` queries. `stage` gives each run of a call its own noise.
    pub(super) fn resonate(
        &self,
        batch: &mut Batch,
        open: &[usize],
        run: Run,
        stage: u64,
        foreign: &[bool],
    ) -> Result<()> {
        let solver = if run.merged { self.merged()? } else { self };
        let (tables, nanos) = (solver.tables()?, solver.iteration_nanos(run.weights));
        let method = if run.weights.is_some() { Method::Resonator } else { Method::Sparse };
        let inverting =
            run.weights == Some(Weights::LeastSquares) && solver.inverses.get().is_none();
        let setup =
            solver.start.get().map_or(solver.iteration_nanos(Some(Weights::OuterProduct)), |_| 0.0);
        let first =
            nanos + setup + if inverting { Inverse::nanos(&solver.books) / 4.0 } else { 0.0 };
        if first > 1e7 && !batch.deadline.allows(first) {
            open.iter().for_each(|&at| batch.answers[at].give_up(method, &too_costly(first)));
            return Ok(());
        }
        let activation = match run.weights {
            None => Activation::sparse(solver, seeds::stream(batch.options.seed, stage)),
            Some(Weights::OuterProduct) => Activation::Linear,
            Some(Weights::LeastSquares) => {
                Activation::LeastSquares(lazily::<Vec<_>>(&solver.inverses, || {
                    solver.books.iter().map(Inverse::new).collect()
                })?)
            }
        };
        let resonator = Resonator {
            tables,
            start: lazily(&solver.start, || solver.superpositions())?,
            activation,
            update: batch.options.update,
            trace: batch.options.trace,
            settle: batch.options.settle,
            deadline: batch.deadline,
            look_every: parallel::batch_size(nanos / 4.0) as u64,
        };
        let allowed: Vec<u64> = batch
            .answers
            .iter()
            .zip(foreign)
            .map(|(answer, &foreign)| {
                let left =
                    batch.options.max_iterations.map_or(u64::MAX, |most| most - answer.iterations);
                left.min(if foreign { run.long_shot } else { run.iterations })
            })
            .collect();
        let open: Vec<usize> = open.iter().copied().filter(|&at| allowed[at] > 0).collect();

        let queries = batch.queries;
        #[cfg(feature = "cuda")]
        let device = batch.options.device;
        let search = |asks: &[(usize, u32)]| {
            let problem = |&(at, close): &(usize, u32)| Problem {
                query: queries.row(at),
                close,
                iterations: allowed[at],
            };
            let problems: Vec<_> = asks.iter().map(problem).collect();
            #[cfg(feature = "cuda")]
            if device == crate::Device::Cuda {
                return solver.resonate_on_card(
                    resonator.start,
                    &resonator.activation,
                    &problems,
                    resonator.deadline,
                );
            }
            resonator.run_all(
                &problems,
                nanos * solver.expected_sparse_iterations().min(run.iterations as f64),
            )
        };
        self.propose(batch, &open, method, |asks| {
            let mut attempts = search(asks)?;
            for attempt in attempts.iter_mut().filter(|_| run.merged) {
                attempt.indices = self.grouping().split(&self.books, &attempt.indices);
            }
            Ok(attempts)
        })
    }

    fn superpositions(&self) -> Result<Hypervector> {
        let (mut sums, mut scratch) =
            (Hypervector::zeros(self.books.len(), self.dim())?, TableScratch::default());
        for (factor, table) in self.tables()?.iter().enumerate() {
            table.signs_of_sum(&vec![1; table.len()], &mut scratch, sums.row_mut(factor))?;
        }
        Ok(sums)
    }
}
