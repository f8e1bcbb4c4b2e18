//! What a job can measure. Each task returns a few numbers, mostly means over its trials.

pub(crate) mod automaton;
mod bundle;
pub(crate) mod factoring;
pub(crate) mod memory;
pub(crate) mod scan;
pub(crate) mod trace;
mod vectors;

use rule90::{Device, Result};
use serde::{Deserialize, Serialize};

use self::factoring::Problem;
use self::scan::Store;
pub(crate) use self::vectors::{Noise, Vectors};
use crate::Solver;
use crate::job::Draws;

/// Trials are split in this many jobs at least, whose spread gives the interval.
const JOBS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "task", rename_all = "snake_case")]
pub(crate) enum Task {
    Freedom { cells: usize, independent: bool },
    Spread { cells: usize, noise: Noise, independent: bool },
    Tails { vectors: Vectors, dim: usize },
    Decode { cells: usize, dim: usize, percent: u8 },
    Search { vectors: Vectors, dim: usize, size: usize, percent: u8 },
    Buffer { vectors: Vectors, dim: usize, size: usize },
    Bundle { dim: usize, size: usize, length: usize, sums: bool },
    Scan { store: Store, dim: usize, size: usize },
    Factor { method: Solver, problem: Problem, iterations: u64 },
    Trace { method: Solver, problem: Problem, iterations: u64 },
}

impl Task {
    pub fn run(self, trials: usize, draws: &mut Draws, device: Device) -> Result<Vec<f64>> {
        match self {
            Self::Freedom { cells, independent } => {
                automaton::freedom(cells, independent, trials, draws)
            }
            Self::Spread { cells, noise, independent } => {
                automaton::spread(cells, noise, independent, trials, draws)
            }
            Self::Tails { vectors, dim } => automaton::tails(vectors, dim, trials, draws),
            Self::Decode { cells, dim, percent } => {
                automaton::decode(cells, dim, percent, trials, draws)
            }
            Self::Search { vectors, dim, size, percent } => {
                memory::search(&vectors.book(size, dim, draws)?, percent, trials, draws, device)
            }
            Self::Buffer { vectors, dim, size } => {
                memory::buffer(&vectors.book(size, dim, draws)?, draws)
            }
            Self::Bundle { dim, size, length, sums } => {
                bundle::read(&Vectors::Independent.book(size, dim, draws)?, length, sums, draws)
            }
            Self::Scan { store, dim, size } => scan::time(store, dim, size, draws),
            Self::Factor { method, problem, iterations } => {
                problem.draw(trials, draws)?.score(method, iterations, draws.word(), device)
            }
            Self::Trace { method, problem, iterations } => {
                trace::record(&problem.draw(1, draws)?, method, iterations)
            }
        }
    }

    /// How many of `trials` go in one job.
    pub fn batch(self, trials: usize) -> usize {
        let most = match self {
            Self::Buffer { .. } | Self::Bundle { .. } | Self::Scan { .. } | Self::Trace { .. } => 1,
            Self::Tails { .. } => 1 << 20,
            _ => 1000,
        };
        (trials / JOBS).clamp(1, most)
    }

    /// What the random draws depend on. The method is left out, so that all meet the same problems.
    pub fn problem_name(self) -> String {
        let name = match self {
            Self::Factor { problem, .. } | Self::Trace { problem, .. } => {
                serde_json::to_string(&problem)
            }
            _ => serde_json::to_string(&self),
        };
        name.unwrap_or_default()
    }

    pub fn runs_on_card(self) -> bool {
        match self {
            Self::Factor { method, .. } => method.runs_on_card(),
            _ => matches!(self, Self::Search { .. }),
        }
    }

    pub fn is_timed(self) -> bool {
        matches!(self, Self::Scan { .. } | Self::Trace { .. })
    }
}

/// The share of `outcomes` that are true.
fn share(outcomes: impl IntoIterator<Item = bool>) -> f64 {
    let (hits, count) = outcomes
        .into_iter()
        .fold((0.0, 0.0), |(hits, count), outcome| (hits + f64::from(outcome), count + 1.0));
    hits / count
}
