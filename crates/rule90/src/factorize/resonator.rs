//! Resonators on packed bits: `x <- sgn(X f(X' (query * others)))`.
//!
//! The activation `f` is what tells the variants apart. The loop itself is in `circuit`.

use rule90_core::{bits, inlined, kernels, seeds};

use super::activation::{Activation, Inverse};
use super::circuit::{Algebra, Circuit};
use super::schedule::Run;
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
    estimates: Hypervector,
    /// The estimates at the last iteration that was a power of two.
    landmark: Hypervector,
    /// The query bound with every estimate.
    residual: Words,
    /// The residual at the start of the iteration, for updates all at once.
    before: Words,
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
            before: vector(),
            unbound: vector(),
            cleaned: vector(),
            distances: memory::zeros(items, 1)?,
            weights: memory::zeros(items, 1)?,
            scratch: TableScratch::default(),
        })
    }

    #[inline(always)]
    fn run(&self, state: &mut State, problem: Problem) -> Result<Attempt> {
        let (Problem { query, close, iterations }, &Self { deadline, look_every, trace, .. }) =
            (problem, self);
        state.residual.copy_from_slice(query);
        for (factor, start) in self.start.rows().iter().enumerate() {
            state.estimates.row_mut(factor).copy_from_slice(start);
            state.landmark.row_mut(factor).copy_from_slice(start);
            bits::xor(&mut state.residual, start);
        }
        let mut algebra = Binary { resonator: self, state, query, dim: self.start.dim() as u32 };
        let circuit = Circuit { close, iterations, deadline, look_every, trace };
        let attempt = circuit.run(&mut algebra)?;
        Ok(if self.settle { algebra.read_estimates(attempt) } else { attempt })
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

/// One query's resonator at work.
struct Binary<'a> {
    resonator: &'a Resonator<'a>,
    state: &'a mut State,
    query: &'a [u64],
    dim: u32,
}

impl Binary<'_> {
    /// `attempt` with the items that are nearest the estimates.
    fn read_estimates(&mut self, mut attempt: Attempt) -> Attempt {
        for (factor, index) in attempt.indices.iter_mut().enumerate() {
            self.state.unbound.copy_from_slice(self.state.estimates.row(factor));
            self.compare(factor);
            *index = self.strongest(factor);
        }
        Attempt { distance: self.distance_of(&attempt.indices), ..attempt }
    }

    #[inline(always)]
    fn distance_of(&mut self, guess: &[usize]) -> u32 {
        let product = &mut self.state.unbound;
        product.fill(0);
        for (table, &item) in self.resonator.tables.iter().zip(guess) {
            table.bind_into(item, product);
        }
        unsigned(kernels::distance(level(), product, self.query), self.dim)
    }

    #[inline(always)]
    fn distances(&self, factor: usize) -> &[u32] {
        &self.state.distances[..self.resonator.tables[factor].len()]
    }
}

impl Algebra for Binary<'_> {
    type Distance = u32;
    const FARTHEST: u32 = u32::MAX;

    fn factors(&self) -> usize {
        self.resonator.tables.len()
    }

    #[inline(always)]
    fn unbind(&mut self, factor: usize) {
        let State { estimates, residual, before, unbound, .. } = self.state;
        let in_turn = self.resonator.update == Update::InTurn;
        if !in_turn && factor == 0 {
            before.copy_from_slice(residual);
        }
        unbound.copy_from_slice(if in_turn { residual } else { before });
        bits::xor(unbound, estimates.row(factor));
    }

    #[inline(always)]
    fn compare(&mut self, factor: usize) {
        let table = &self.resonator.tables[factor];
        table.distances(&self.state.unbound, &mut self.state.distances[..table.len()]);
    }

    #[inline(always)]
    fn activate(&mut self, factor: usize, iteration: u64) {
        let len = self.resonator.tables[factor].len();
        let (distances, weights) = (&self.state.distances[..len], &mut self.state.weights[..len]);
        self.resonator.activation.weigh(factor, iteration, self.dim, distances, weights);
    }

    #[inline(always)]
    fn superpose(&mut self, factor: usize) -> Result<bool> {
        let State { estimates, residual, cleaned, weights, scratch, .. } = self.state;
        let (table, estimate) = (&self.resonator.tables[factor], estimates.row_mut(factor));
        table.signs_of_sum(&weights[..table.len()], scratch, cleaned)?;
        let moved = **cleaned != *estimate;
        bits::xor(residual, estimate);
        bits::xor(residual, cleaned);
        estimate.copy_from_slice(cleaned);
        Ok(moved)
    }

    /// The first item with the greatest absolute similarity.
    #[inline(always)]
    fn strongest(&self, factor: usize) -> usize {
        let key =
            |(&distance, item): (&u32, u64)| u64::from(unsigned(distance, self.dim)) << 32 | item;
        self.distances(factor).iter().zip(0..).map(key).fold(u64::MAX, u64::min) as u32 as usize
    }

    fn similarities(&self, factor: usize) -> impl ExactSizeIterator<Item = f32> {
        self.distances(factor).iter().map(|&distance| 1.0 - 2.0 * distance as f32 / self.dim as f32)
    }

    #[inline(always)]
    fn distance(&mut self, guess: &[usize]) -> u32 {
        if self.resonator.settle { Self::FARTHEST } else { self.distance_of(guess) }
    }

    /// Brent's method finds a cycle of any length with one saved state.
    #[inline(always)]
    fn cycles(&mut self, moved: bool, iterations: u64) -> bool {
        let State { estimates, landmark, .. } = self.state;
        let cycles = self.resonator.activation.repeats() && (!moved || estimates == landmark);
        if iterations.is_power_of_two() {
            for (factor, estimate) in estimates.rows().iter().enumerate() {
                landmark.row_mut(factor).copy_from_slice(estimate);
            }
        }
        cycles
    }
}

/// Pairs of factors can flip sign together, so an item counts as close when its complement is.
#[inline(always)]
fn unsigned(distance: u32, dim: u32) -> u32 {
    distance.min(dim - distance)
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
            settle: batch.options.settle,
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
