//! Factorization of phasor products.

use rule90_core::resonator::Sparse;
use rule90_core::{inlined, seeds};

use super::judge::{Judge, ROUNDING};
use super::resonator::{Resonator, coarse};
use super::{Complex32, Phasor, PhasorCodebook, kernels};
use crate::factorize::circuit::{Circuit, record};
use crate::factorize::{Attempt, BUDGET_NANOS, Cost, Deadline, Ending, check_books};
use crate::runtime::{level, memory, parallel};
use crate::{Device, Factorization, Method, Options, Result, Update, Weights, limits};

/// Phases change smoothly where signs flip, so it takes this much more noise to shake them loose.
const LOUDER: u32 = 6;
/// Working memory beside an item's components: its similarities, its weight and its key.
const BYTES_AN_ITEM: usize = 64;

/// For each query, the item of each codebook that it was bound from. Distances are cosine
/// distances, and only the phases of the items count.
///
/// [`Method::Resonator`] runs the classic resonator once. [`Method::Sparse`], which is also the
/// automatic choice, starts afresh whenever it is stuck. The other methods need bits.
pub fn factorize(
    queries: &Phasor,
    books: &[PhasorCodebook],
    options: &Options,
) -> Result<Vec<Factorization<f32>>> {
    let deadline = Deadline::after(options.time_limit);
    check_books(&books.iter().map(|book| (book.len(), book.dim())).collect::<Vec<_>>())?;
    books[0].check_queries(queries)?;
    let method = checked_method(options)?;
    let items = books.iter().map(PhasorCodebook::len).sum();
    limits::check_memory(items, 10 * queries.dim() + BYTES_AN_ITEM)?;
    let tables = books.iter().map(PhasorCodebook::phases).collect::<Result<Vec<_>>>()?;

    let (dim, lens) = (queries.dim() as f64, books.iter().map(|book| book.len() as f64));
    let nanos = lens.clone().map(|len| 200.0 + (len + 20.0) * (5.0 + dim / 32.0)).sum::<f64>();
    // A fit to measurements: the iterations that the sparse resonator takes without noise.
    let others = lens.clone().product::<f64>() / lens.fold(1.0, f64::max);
    let expected = 2.0 * (books.len() - 1) as f64 + 5.0 * others / dim;
    let budget = options.time_limit.map_or(0.0, |limit| limit.as_nanos() as f64).max(BUDGET_NANOS);
    let sparse = tables.iter().filter(|_| method == Method::Sparse);
    let sums = tables.iter().map(Phasor::bundle).collect::<Result<Vec<_>>>()?;
    let search = Search {
        tables: &tables,
        coarse: sparse.map(coarse).collect::<Result<_>>()?,
        starts: sums
            .iter()
            .map(|sum| Ok(sum.normalize()?.components().to_vec()))
            .collect::<Result<_>>()?,
        expected,
        judge: Judge::new(books, &tables, &sums),
        method,
        seed: options.seed,
        iterations: options
            .max_iterations
            .unwrap_or(1 + (200.0 * expected).min(budget / nanos) as u64),
        patience: if method == Method::Sparse { 1 + (20.0 * expected) as u64 } else { u64::MAX },
        circuit: Circuit {
            close: 0.0,
            iterations: 0,
            deadline,
            look_every: 4 * parallel::batch_size(nanos) as u64,
            trace: options.trace,
        },
    };
    let open =
        Factorization { method, ..Factorization::open(&vec![0; books.len()], f32::INFINITY) };
    limits::check_memory(queries.len(), size_of::<Progress>() + 8 * books.len())?;
    let begin = |query| Progress { query, answer: open.clone(), start: 0, paused: None };
    let mut all = memory::collect((0..queries.len()).map(|at| begin(queries.row(at))))?;
    let mut unfinished = Vec::from_iter(&mut all);
    let cost = Cost { step_nanos: nanos, nanos: nanos * (1.0 + expected) };
    while !unfinished.is_empty() {
        let advance = |(): &mut (), each: &mut &mut Progress, turn| search.advance(each, turn);
        deadline.give_turns(&mut unfinished, cost, || Ok(()), advance)?;
        unfinished.retain(|each| each.paused.is_some());
    }
    Ok(all.into_iter().map(|each| each.answer).collect())
}

fn checked_method(options: &Options) -> Result<Method> {
    let plain = options.weights == Weights::OuterProduct && options.update == Update::InTurn;
    require!(plain, "phasors take outer-product weights and updates in turn");
    require!(!options.settle, "settling is for binary vectors");
    require!(options.device == Device::Cpu, "phasors are factorized on the device \"cpu\"");
    match options.checked_method()? {
        Method::Auto => Ok(Method::Sparse),
        method @ (Method::Resonator | Method::Sparse) => Ok(method),
        other => Err(invalid!(
            "the method {:?} needs binary vectors: phasors take auto, resonator or sparse",
            other.name()
        )),
    }
}

/// How far the search for one query has come.
struct Progress<'a> {
    query: &'a [Complex32],
    answer: Factorization<f32>,
    /// How many times the resonator has started afresh.
    start: u64,
    /// The attempt that the end of a turn cut short, and its estimates.
    paused: Option<(Attempt<f32>, Vec<Vec<Complex32>>)>,
}

struct Search<'a> {
    tables: &'a [Phasor],
    coarse: Vec<Vec<i8>>,
    /// Where resonators start: the phases of each codebook's sum.
    starts: Vec<Vec<Complex32>>,
    /// The iterations that the sparse resonator takes without noise.
    expected: f64,
    judge: Judge<'a>,
    method: Method,
    seed: u64,
    /// The most iterations for a query.
    iterations: u64,
    /// The most iterations for one start.
    patience: u64,
    circuit: Circuit<f32>,
}

impl Search<'_> {
    /// The sparse activation for one start, and the tables that go with it.
    fn sparse(&self, start: u64) -> (Sparse, &[Vec<i8>]) {
        let (floats, seed) = (2.0 * self.tables[0].dim() as f64, seeds::stream(self.seed, start));
        let sparse = Sparse::new(self.tables.len(), floats, self.expected, seed);
        (Sparse { noise: sparse.noise.map(|noise| LOUDER * noise), ..sparse }, &self.coarse)
    }

    /// Searches for one query until that ends, or its `turn` does.
    fn advance(&self, progress: &mut Progress, turn: Deadline) -> Result<()> {
        let Progress { query, answer, start, paused } = progress;
        let scale = kernels::norm(query) * (query.len() as f32).sqrt();
        let query: Vec<_> = query.iter().map(|each| each / scale.max(f32::MIN_POSITIVE)).collect();
        let restarts = self.method == Method::Sparse;
        loop {
            let circuit = Circuit {
                // Among alike items a wrong guess can pass the bar, and the next has to beat it.
                close: (1.0 - self.judge.bar).min(answer.distance - ROUNDING),
                iterations: self.patience.min(self.iterations - answer.iterations),
                deadline: turn,
                ..self.circuit
            };
            let sparse = restarts.then(|| self.sparse(*start));
            let afresh = || (Attempt::new(self.tables.len(), f32::INFINITY), self.starts.clone());
            let (mut attempt, estimates) = level().vectorize(inlined!(|| {
                let (so_far, estimates) = paused.take().unwrap_or_else(afresh);
                let mut resonator = Resonator::new(self.tables, estimates, &query, sparse)?;
                circuit.resume(&mut resonator, so_far).map(|attempt| (attempt, resonator.estimates))
            }))?;
            if self.circuit.deadline.pauses(attempt.ending)? {
                *paused = Some((attempt, estimates));
                return Ok(());
            }
            *start += 1;
            answer.iterations += attempt.iterations;
            record(&mut answer.trace, attempt.trace.into_iter())?;

            let (similarity, verdict) = self.judge.judge(&query, &mut attempt.indices);
            if verdict.found || 1.0 - similarity < answer.distance {
                (answer.indices, answer.distance) = (attempt.indices, 1.0 - similarity);
                (answer.found, answer.ambiguous) = (verdict.found, verdict.ambiguous);
            }
            let iterations = answer.iterations;
            let reason = match attempt.ending {
                _ if answer.found => return Ok(()),
                _ if answer.ambiguous => "items that resemble each other fit about equally".into(),
                Ending::Time => "the time limit passed".into(),
                _ if iterations == self.iterations => {
                    format!("no answer in {iterations} iterations")
                }
                _ if restarts => continue,
                _ => format!("it settled on no answer after {iterations} iterations"),
            };
            answer.give_up(self.method, &reason);
            return Ok(());
        }
    }
}
