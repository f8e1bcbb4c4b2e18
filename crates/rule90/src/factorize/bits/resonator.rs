//! Runs the core's binary resonator on a batch of queries, on all threads.

use rule90_core::resonator::{Binary, Memory, Sparse};
use rule90_core::{inlined, seeds};

use super::BitSolver;
use super::activation::{Activation, inverse};
use crate::factorize::circuit::{Attempt, Circuit};
use crate::factorize::deadline::{Cost, Deadline};
use crate::factorize::stage::{Batch, Search, Solver, Stage, State};
use crate::runtime::memory::{self, Words};
use crate::runtime::{cost, lazily, level, parallel};
use crate::store::packed::{Table, TableScratch};
use crate::{Hypervector, Method, Result, Update, Weights};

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
    pub queries: &'a Hypervector,
    /// The most iterations for each query.
    pub allowed: &'a [u64],
}

/// Where a paused run stands: see [`Binary::state`].
pub(super) type Place = [Vec<u64>; 2];

/// One thread's working memory.
struct Workspace {
    vectors: Words,
    distances: Vec<u32>,
    weights: Vec<i32>,
    scratch: TableScratch,
}

impl Resonator<'_> {
    fn workspace(&self) -> Result<Workspace> {
        let items = self.tables.iter().map(Table::len).max().unwrap_or(0);
        Ok(Workspace {
            vectors: Words::zeros(1, Memory::words(self.start.dim(), self.tables.len()))?,
            distances: memory::zeros(items, 1)?,
            weights: memory::zeros(items, 1)?,
            scratch: TableScratch::default(),
        })
    }

    /// Runs one search until it ends, or its `turn` does.
    #[inline(always)]
    fn advance(
        &self,
        Workspace { vectors, distances, weights, scratch }: &mut Workspace,
        search: &mut Search<u32, Place>,
        turn: Deadline,
    ) -> Result<()> {
        let &Self { tables, start, ref activation, update, look_every, trace, settle, .. } = self;
        let (mut attempt, place) = match std::mem::take(&mut search.state) {
            State::Paused(so_far, place) => (so_far, Some(place)),
            _ => (Attempt::new(tables.len(), u32::MAX), None),
        };
        let estimates = place.as_ref().map_or(start.rows().words(), |[estimates, _]| estimates);
        vectors[..estimates.len()].copy_from_slice(estimates);
        let memory = Memory { vectors, distances, weights, scratch };
        let query = (self.queries.row(search.at), start.dim());
        let mut binary =
            Binary::new(level(), tables, activation, query, update == Update::InTurn, memory);
        binary.settles = settle;
        if let Some([_, landmark]) = &place {
            binary.set_landmark(landmark);
        }

        let (close, iterations) = (search.close, self.allowed[search.at]);
        let circuit = Circuit { close, iterations, deadline: turn, look_every, trace };
        circuit.resume(&mut binary, &mut attempt)?;
        search.state = if self.deadline.pauses(attempt.ending)? {
            let place = binary.state().map(|words| memory::collect(words.iter().copied()));
            let [estimates, landmark] = place;
            State::Paused(attempt, [estimates?, landmark?])
        } else {
            if settle {
                attempt.distance = binary.read_estimates(&mut attempt.indices);
            }
            State::Ended(attempt)
        };
        Ok(())
    }

    fn round(&self, searches: &mut [Search<u32, Place>], cost: Cost) -> Result<()> {
        self.deadline.give_turns(
            searches,
            cost,
            || self.workspace(),
            |workspace, search, turn| {
                level().vectorize(inlined!(|| self.advance(workspace, search, turn)))
            },
        )
    }
}

/// One run of a resonator.
pub(super) struct Resonate {
    /// The classic resonator's weights, or none for the sparse one.
    pub weights: Option<Weights>,
    /// Whether it runs on merged codebooks.
    pub merged: bool,
    pub iterations: u64,
    /// The iterations for a query that is probably not a product of these codebooks.
    pub long_shot: u64,
}

impl Stage<BitSolver> for Resonate {
    fn run(&self, given: &BitSolver, batch: &mut Batch<BitSolver>, open: &[usize]) -> Result<()> {
        let solver = if self.merged { given.merged()? } else { given };
        let (tables, nanos) = (solver.tables()?, solver.iteration_nanos(self.weights));
        let method = if self.weights.is_some() { Method::Resonator } else { Method::Sparse };
        let inverting =
            self.weights == Some(Weights::LeastSquares) && solver.inverses.get().is_none();
        let setup =
            solver.start.get().map_or(solver.iteration_nanos(Some(Weights::OuterProduct)), |_| 0.0);
        let first = nanos + setup + if inverting { solver.inversion_nanos() / 4.0 } else { 0.0 };
        if first > cost::NEGLIGIBLE && !batch.deadline.allows(first) {
            batch.skip(open, method, first);
            return Ok(());
        }
        let expected = solver.expected_sparse_iterations();
        let seed = seeds::stream(batch.options.seed, batch.stage);
        let activation = match self.weights {
            None => {
                Activation::Sparse(Sparse::new(tables.len(), solver.dim() as f64, expected, seed))
            }
            Some(Weights::OuterProduct) => Activation::Linear,
            Some(Weights::LeastSquares) => {
                Activation::LeastSquares(lazily::<Vec<_>>(&solver.inverses, || {
                    solver.books.iter().map(inverse).collect()
                })?)
            }
        };
        let allowed: Vec<u64> = batch
            .answers
            .iter()
            .zip(&batch.foreign)
            .map(|(answer, &foreign)| {
                let left =
                    batch.options.max_iterations.map_or(u64::MAX, |most| most - answer.iterations);
                left.min(if foreign { self.long_shot } else { self.iterations })
            })
            .collect();
        let open: Vec<usize> = open.iter().copied().filter(|&at| allowed[at] > 0).collect();
        let resonator = Resonator {
            tables,
            start: lazily(&solver.start, || solver.superpositions())?,
            activation,
            update: batch.options.update,
            trace: batch.options.trace,
            settle: batch.options.settle,
            deadline: batch.deadline,
            look_every: parallel::batch_size(nanos / 4.0) as u64,
            queries: batch.queries,
            allowed: &allowed,
        };
        let cost = Cost { step_nanos: nanos, nanos: nanos * expected.min(self.iterations as f64) };
        let (device, usual) = (batch.options.device, self.weights.is_none().then_some(expected));
        batch.propose(given, &open, (method, usual), |searches| {
            match device {
                // The card has no least-squares weights, so `auto` runs those on the processor.
                #[cfg(feature = "cuda")]
                crate::Device::Cuda if self.weights != Some(Weights::LeastSquares) => {
                    solver.resonate_on_card(&resonator, searches)?
                }
                _ => resonator.round(searches, cost)?,
            }
            for search in searches.iter_mut().filter(|_| self.merged) {
                if let State::Ended(attempt) = &mut search.state {
                    attempt.indices = given.grouping().split(&given.books, &attempt.indices);
                }
            }
            Ok(())
        })
    }
}

impl BitSolver {
    fn superpositions(&self) -> Result<Hypervector> {
        let (mut sums, mut scratch) =
            (Hypervector::zeros(self.books.len(), self.dim())?, TableScratch::default());
        for (factor, table) in self.tables()?.iter().enumerate() {
            table.signs_of_sum(&vec![1; table.len()], &mut scratch, sums.row_mut(factor))?;
        }
        Ok(sums)
    }
}
