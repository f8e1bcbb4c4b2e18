//! The resonator network (Frady, Kent, Olshausen and Sommer).
//!
//! Each factor holds a superposition of its codebook `X`. It unbinds the other estimates from the
//! query, and cleans up what is left: `x <- sgn(X f(X' (query * others)))`. The activation `f` is
//! what tells the variants apart.

use rule90_core::{bits, inlined, kernels, seeds};

use super::activation::{Activation, Inverse};
use super::schedule::Run;
use super::{Attempt, Batch, Deadline, Ending, Factorizer, Method, Update, Weights, lazily};
use crate::codebook::{Table, TableScratch};
use crate::runtime::memory::{self, Words};
use crate::runtime::{level, parallel};
use crate::{Hypervector, Result};

/// The most similarities in the trace of one query: 1 GiB.
const MAX_TRACE: usize = 1 << 28;

pub(super) struct Resonator<'a> {
    pub tables: &'a [Table],
    pub start: &'a Hypervector,
    pub activation: Activation<'a>,
    pub update: Update,
    pub trace: bool,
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
    estimates: Hypervector,
    /// The estimates at the last iteration that was a power of two.
    landmark: Hypervector,
    /// The query bound with every estimate.
    residual: Words,
    unbound: Words,
    cleaned: Words,
    distances: Vec<u32>,
    weights: Vec<i32>,
    scratch: TableScratch,
}

impl Resonator<'_> {
    fn state(&self) -> Result<State> {
        let items = self.tables.iter().map(Table::len).max().unwrap_or(0);
        let vector = || Words::on_heap(self.start.stride());
        Ok(State {
            estimates: self.start.clone(),
            landmark: self.start.clone(),
            residual: vector(),
            unbound: vector(),
            cleaned: vector(),
            distances: memory::zeros(items, 1)?,
            weights: memory::zeros(items, 1)?,
            scratch: TableScratch::default(),
        })
    }

    /// Updates every factor once, reads out its likeliest item, and says whether any estimate moved.
    #[inline(always)]
    fn iterate(
        &self,
        state: &mut State,
        iteration: u64,
        guess: &mut [usize],
        trace: &mut Vec<f32>,
    ) -> Result<bool> {
        let State { estimates, residual, unbound, cleaned, distances, weights, scratch, .. } =
            state;
        let (dim, mut moved) = (self.start.dim() as u32, false);
        let before = (self.update == Update::AllAtOnce).then(|| residual.clone());
        for (factor, table) in self.tables.iter().enumerate() {
            let (distances, weights) = (&mut distances[..table.len()], &mut weights[..table.len()]);
            let estimate = estimates.row_mut(factor);

            unbound.copy_from_slice(before.as_ref().unwrap_or(residual));
            bits::xor(unbound, estimate);
            table.distances(unbound, distances);
            self.activation.weigh(factor, iteration, dim, distances, weights);
            table.signs_of_sum(weights, scratch, cleaned)?;

            moved |= **cleaned != *estimate;
            bits::xor(residual, estimate);
            bits::xor(residual, cleaned);
            estimate.copy_from_slice(cleaned);
            guess[factor] = strongest(distances, dim);
            if self.trace {
                require!(
                    trace.len() < MAX_TRACE,
                    "the trace has passed {MAX_TRACE} numbers: set max_iterations"
                );
                memory::reserve(trace, distances.len())?;
                trace.extend(
                    distances.iter().map(|&distance| 1.0 - 2.0 * distance as f32 / dim as f32),
                );
            }
        }
        Ok(moved)
    }

    /// Iterates until the guess is close to the query, or there is no point in going on.
    #[inline(always)]
    fn run(&self, state: &mut State, problem: Problem) -> Result<Attempt> {
        let dim = self.start.dim() as u32;
        state.residual.copy_from_slice(problem.query);
        for (factor, start) in self.start.rows().iter().enumerate() {
            state.estimates.row_mut(factor).copy_from_slice(start);
            state.landmark.row_mut(factor).copy_from_slice(start);
            bits::xor(&mut state.residual, start);
        }
        let mut guess = vec![0; self.tables.len()];
        let mut best = Attempt {
            indices: guess.clone(),
            distance: u32::MAX,
            iterations: 0,
            ending: Ending::Iterations,
            trace: Vec::new(),
        };

        while best.iterations < problem.iterations {
            if best.iterations.is_multiple_of(self.look_every) && self.deadline.passed()? {
                return Ok(Attempt { ending: Ending::Time, ..best });
            }
            let moved = self.iterate(state, best.iterations, &mut guess, &mut best.trace)?;
            best.iterations += 1;

            state.unbound.fill(0);
            for (table, &item) in self.tables.iter().zip(&guess) {
                table.bind_into(item, &mut state.unbound);
            }
            let distance = unsigned(kernels::distance(level(), &state.unbound, problem.query), dim);
            if distance < best.distance {
                best.distance = distance;
                best.indices.copy_from_slice(&guess);
            }
            if distance <= problem.close {
                return Ok(Attempt { ending: Ending::Close, ..best });
            }

            // Brent's method finds a cycle of any length with one saved state.
            if self.activation.repeats() && (!moved || state.estimates == state.landmark) {
                return Ok(Attempt { ending: Ending::Cycle, ..best });
            }
            if best.iterations.is_power_of_two() {
                for (factor, estimate) in state.estimates.rows().iter().enumerate() {
                    state.landmark.row_mut(factor).copy_from_slice(estimate);
                }
            }
        }
        Ok(best)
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

/// Pairs of factors can flip sign together, so an item counts as close when its complement is.
#[inline(always)]
fn unsigned(distance: u32, dim: u32) -> u32 {
    distance.min(dim - distance)
}

/// The first item with the greatest absolute similarity.
#[inline(always)]
fn strongest(distances: &[u32], dim: u32) -> usize {
    let keys = distances
        .iter()
        .zip(0..)
        .map(|(&distance, item)| u64::from(unsigned(distance, dim)) << 32 | item);
    keys.fold(u64::MAX, u64::min) as u32 as usize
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
        let (tables, nanos) = (self.tables()?, self.iteration_nanos(run.weights));
        let activation = match run.weights {
            None => Activation::sparse(self, seeds::stream(batch.options.seed, stage)),
            Some(Weights::OuterProduct) => Activation::Linear,
            Some(Weights::LeastSquares) => {
                Activation::LeastSquares(lazily::<Vec<_>>(&self.inverses, || {
                    self.books.iter().map(Inverse::new).collect()
                })?)
            }
        };
        let resonator = Resonator {
            tables,
            start: lazily(&self.start, || self.superpositions())?,
            activation,
            update: batch.options.update,
            trace: batch.options.trace,
            deadline: batch.deadline,
            look_every: 4 * parallel::batch_size(nanos) as u64,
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

        let method = if run.weights.is_some() { Method::Resonator } else { Method::Sparse };
        let queries = batch.queries;
        #[cfg(feature = "cuda")]
        let device = batch.options.device;
        self.propose(batch, &open, method, |asks| {
            let problem = |&(at, close): &(usize, u32)| Problem {
                query: queries.row(at),
                close,
                iterations: allowed[at],
            };
            let problems: Vec<_> = asks.iter().map(problem).collect();
            #[cfg(feature = "cuda")]
            if device == crate::Device::Cuda {
                return self.resonate_on_card(
                    resonator.start,
                    &resonator.activation,
                    &problems,
                    resonator.deadline,
                );
            }
            resonator.run_all(
                &problems,
                nanos * self.expected_sparse_iterations().min(run.iterations as f64),
            )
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
