//! Which searches to try, and for how long.
//!
//! Costs are estimates in nanoseconds of one recent core. They follow from the sizes alone, never
//! from a clock, so the same call does the same work on every machine.

use rule90_core::BLOCK_BITS;
use rule90_core::resonator::Sparse;

use super::activation::Inverse;
use super::{Factorizer, Method, Options, Weights};
use crate::{Codebook, Kind, Result};

/// The work that one query may take by default.
pub(crate) const BUDGET_NANOS: f64 = 30e9;
/// The work that is spent on a long shot.
const LONG_SHOT_NANOS: f64 = BUDGET_NANOS / 100.0;

#[derive(Clone, Copy, Debug)]
pub(super) enum Stage {
    /// These two are skipped, with a reason, if they would cost more than the budget.
    Exact {
        budget: f64,
    },
    Enumerate {
        budget: f64,
    },
    Resonate(Run),
}

/// One run of a resonator.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    /// The classic resonator's weights, or none for the sparse one.
    pub weights: Option<Weights>,
    /// Whether it runs on merged codebooks.
    pub merged: bool,
    pub iterations: u64,
    /// The iterations for a query that has little hope left.
    pub long_shot: u64,
}

impl Factorizer {
    pub(super) fn schedule(&self, options: &Options) -> Result<Vec<Stage>> {
        let budget =
            options.time_limit.map_or(0.0, |limit| limit.as_nanos() as f64).max(BUDGET_NANOS);
        let method = options.checked_method()?;
        let run = |weights: Option<Weights>, wanted: f64, asked: Option<u64>| {
            let merged = method == Method::Auto && weights.is_none() && self.grouping().merges();
            let nanos = if merged {
                self.grouping().iteration_nanos
            } else {
                self.iteration_nanos(weights)
            };
            let iterations = asked.unwrap_or(wanted.min(budget / nanos).max(1.0) as u64);
            Stage::Resonate(Run {
                weights,
                merged,
                iterations,
                long_shot: iterations.min(1 + (LONG_SHOT_NANOS / nanos) as u64),
            })
        };
        let asked = options.max_iterations;
        Ok(match method {
            // Kent and others measure capacity at a thousandth of the search space.
            Method::Resonator => {
                vec![run(Some(options.weights), (self.space() / 1000.0).max(1000.0), asked)]
            }
            Method::Sparse => {
                vec![run(None, (100.0 * self.expected_sparse_iterations()).max(10_000.0), asked)]
            }
            Method::Exact => vec![Stage::Exact { budget }],
            Method::Enumerate => vec![Stage::Enumerate { budget }],
            Method::Auto => {
                let (sparse, each) = (self.grouping().nanos(), self.grouping().iteration_nanos);
                let (exact, enumeration) = (self.exact().nanos(), self.enumeration_nanos());
                if enumeration <= exact.min(sparse) {
                    return Ok(vec![Stage::Enumerate { budget }]);
                }
                // Noise can multiply the iterations, but past a point the resonator has no chance.
                let hopeless = sparse > 10.0 * budget;
                let mut persistence =
                    if hopeless { LONG_SHOT_NANOS } else { budget.min(1000.0 * sparse) };
                let mut stages = Vec::new();
                if sparse < exact && exact <= budget {
                    stages.push(run(None, exact.min(10.0 * sparse) / each, None));
                }
                stages.push(Stage::Exact { budget });
                if self.may_be_correlated() {
                    let first_try = (persistence / 4.0).min(enumeration).min(10.0 * sparse);
                    stages.push(run(None, first_try / each, None));
                    persistence -= first_try;
                    if enumeration > Inverse::nanos(&self.books) {
                        stages.push(run(Some(Weights::LeastSquares), 100.0, None));
                    }
                }
                if enumeration <= budget {
                    stages.push(run(None, persistence.min(enumeration / 2.0) / each, None));
                    stages.push(Stage::Enumerate { budget });
                } else {
                    stages.push(run(None, persistence / each, asked));
                }
                stages
            }
        })
    }

    pub(super) fn expected_sparse_iterations(&self) -> f64 {
        Sparse::expected_iterations(self.books.iter().map(|book| book.len()), self.dim())
    }

    pub(super) fn iteration_nanos(&self, weights: Option<Weights>) -> f64 {
        let each =
            |book: &Codebook| self.factor_nanos(book.len(), book.kind() == Kind::Stored, weights);
        self.books.iter().map(each).sum()
    }

    /// One factor's share of an iteration.
    pub(super) fn factor_nanos(&self, items: usize, stored: bool, weights: Option<Weights>) -> f64 {
        let (items, blocks) = (items as f64, self.dim().div_ceil(BLOCK_BITS) as f64);
        let (comparing, summing) = match (items * blocks < 131_072.0, stored) {
            (true, _) => (0.6, 1.0), // Few enough to keep expanded.
            (false, true) => (2.5, 12.0),
            (false, false) => (1.0, 12.0),
        };
        let weighing = match weights {
            None => 0.0,
            Some(Weights::OuterProduct) => items * blocks * summing,
            Some(Weights::LeastSquares) => items * blocks * summing + items * items / 4.0,
        };
        100.0 + 60.0 * blocks + items * (1.0 + blocks * comparing) + weighing
    }

    /// Users' own vectors may resemble each other, which misleads the sparse resonator. Least-squares
    /// weights correct for that, if they can be had cheaply.
    fn may_be_correlated(&self) -> bool {
        let given =
            self.books.iter().any(|book| matches!(book.kind(), Kind::Stored | Kind::Seeded));
        given && Inverse::nanos(&self.books) <= LONG_SHOT_NANOS
    }
}

/// Says that a search was not started, and what it would have taken.
pub(super) fn too_costly(nanos: f64) -> String {
    if nanos < 1e16 {
        format!(
            "skipped, as it would take about {:.1} s (a time limit above that allows it)",
            nanos / 1e9
        )
    } else {
        "skipped, as the search space is too large for it".into()
    }
}
