//! The exact method as a stage of the schedule: decode each query, solve, and say what came of it.

use super::join::Outcome;
use crate::Result;
use crate::automaton::seed_reader;
use crate::factorize::bits::BitSolver;
use crate::factorize::stage::{Batch, Judged, Solver, Stage};
use crate::factorize::{Method, product};
use crate::runtime::{cost, parallel};

/// Solves queries exactly, and marks as foreign those that decode to a seed which no combination
/// makes. It is skipped, with a reason, if it would cost more than the budget.
pub struct Solve;

impl Stage<BitSolver> for Solve {
    fn run(&self, solver: &BitSolver, batch: &mut Batch<BitSolver>, open: &[usize]) -> Result<()> {
        let (exact, queries, deadline) = (solver.exact(), batch.queries, batch.deadline);
        let prepared = exact.keys.get().is_some() || exact.eliminated.get().is_some();
        if exact.nanos() > batch.options.budget()
            || !(prepared || deadline.allows(exact.preparation_nanos))
        {
            batch.skip(open, Method::Exact, exact.nanos());
            return Ok(());
        }
        // The first row alone tells a seed from its complement, and noise can mislead there. So a
        // noisy query has a second word to try.
        let start = || Ok(exact.code.map(seed_reader));
        let readings = parallel::map(
            open.len(),
            exact.code.map_or(100.0 * cost::STEP, cost::decoding),
            start,
            |reader, at| {
                let query = queries.row(open[at]);
                Ok(match reader.as_mut().map(|reader| (reader.read(query), reader)) {
                    None => vec![exact.padded(query)],
                    Some((Some(0), reader)) => vec![exact.padded(reader.seed())],
                    Some((Some(_), reader)) => {
                        vec![exact.padded(reader.seed()), exact.padded(reader.twin())]
                    }
                    Some((None, _)) => Vec::new(),
                })
            },
        )?;
        let mut outcomes = vec![Outcome::NoSolution; open.len()];
        for reading in 0..2 {
            let waiting = (0..open.len())
                .filter(|&at| outcomes[at] == Outcome::NoSolution && reading < readings[at].len());
            let (waiting, words): (Vec<_>, Vec<_>) =
                waiting.map(|at| (at, readings[at][reading].clone())).unzip();
            if !words.is_empty() {
                waiting
                    .into_iter()
                    .zip(exact.solve(words.len(), |at| words[at].clone(), deadline, |_, _| true)?)
                    .for_each(|(at, outcome)| outcomes[at] = outcome);
            }
        }

        for ((&at, outcome), readings) in open.iter().zip(outcomes).zip(readings) {
            batch.foreign[at] =
                exact.code.is_some() && !readings.is_empty() && outcome == Outcome::NoSolution;
            let reason = match outcome {
                Outcome::Solved(indices) => {
                    let distance =
                        product(solver.books(), &indices)?.hamming(&queries.item(at)?)?[0];
                    batch.consider(
                        at,
                        Judged {
                            indices,
                            distance,
                            verdict: solver.threshold.judge(distance, true),
                        },
                        Method::Exact,
                    );
                    "the decoded product is no closer than chance allows"
                }
                Outcome::NoSolution if batch.foreign[at] => {
                    "no combination makes the seed that the query decodes to"
                }
                Outcome::NoSolution if exact.code.is_some() => {
                    "the query does not decode to a seed"
                }
                Outcome::NoSolution => {
                    "no combination equals the query, and these codebooks allow it no noise"
                }
                Outcome::OutOfFuel => "too many items depend on each other",
                Outcome::OutOfTime => "the time limit passed",
            };
            if !batch.answers[at].found {
                batch.give_up(at, Method::Exact, reason);
            }
        }
        Ok(())
    }
}
