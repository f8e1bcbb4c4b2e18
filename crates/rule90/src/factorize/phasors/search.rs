//! Runs the resonators on a batch of phasor queries.

use rule90_core::resonator::{Ending, Sparse};
use rule90_core::{inlined, seeds};

use super::resonator::Resonator;
use super::{PhasorSolver, scaled};
use crate::factorize::circuit::{Attempt, Circuit};
use crate::factorize::deadline::Cost;
use crate::factorize::stage::{Batch, Search, Solver, Stage, State};
use crate::factorize::{Deadline, Method};
use crate::model::phasor::Complex32;
use crate::runtime::{lazily, level, parallel};
use crate::{Phasor, Result};

/// Phases change smoothly where signs flip, so it takes this much more noise to shake them loose.
const LOUDER: u32 = 6;
/// The iterations for one start and for one query, in those that are expected without noise.
const PATIENCE: f64 = 20.0;
const PERSISTENCE: f64 = 200.0;

/// The classic resonator runs once. The sparse one starts afresh whenever it is stuck.
pub struct Resonate(pub Method);

/// Where a paused search stands.
struct Place {
    /// The iteration at which the resonator last started.
    began: u64,
    estimates: Vec<Vec<Complex32>>,
}

impl Stage<PhasorSolver> for Resonate {
    fn run(
        &self,
        solver: &PhasorSolver,
        batch: &mut Batch<PhasorSolver>,
        open: &[usize],
    ) -> Result<()> {
        let (Batch { queries, options, deadline, .. }, tables) = (&*batch, &solver.tables);
        let (queries, options, deadline) = (*queries, *options, *deadline);
        let (nanos, restarts) = (solver.iteration_nanos(), self.0 == Method::Sparse);
        let expected = solver.expected_iterations();
        let most = 1 + (PERSISTENCE * expected).min(options.budget() / nanos) as u64;
        let most = options.max_iterations.unwrap_or(most);
        let patience = if restarts { 1 + (PATIENCE * expected) as u64 } else { u64::MAX };

        let phases = |table: &Phasor| Ok(table.bundle()?.normalize()?.components().to_vec());
        let start = lazily(&solver.start, || tables.iter().map(|table| phases(table)).collect())?;
        let bytes = restarts.then(|| solver.coarse()).transpose()?;
        let sparse = |began| {
            let (floats, seed) = (2.0 * solver.dim() as f64, seeds::stream(options.seed, began));
            let sparse = Sparse::new(tables.len(), floats, expected, seed);
            Some((Sparse { noise: sparse.noise.map(|noise| LOUDER * noise), ..sparse }, bytes?))
        };
        let afresh = |began| Place { began, estimates: start.clone() };
        let (look_every, trace) = (4 * parallel::batch_size(nanos) as u64, options.trace);

        let advance = |(): &mut (), search: &mut Search<f32, Place>, turn: Deadline| {
            let query = scaled(queries.row(search.at));
            let (mut attempt, mut place) = match std::mem::take(&mut search.state) {
                State::Paused(attempt, place) => (attempt, place),
                _ => (Attempt::new(tables.len(), f32::INFINITY), afresh(0)),
            };
            search.state = loop {
                let Place { began, estimates } = place;
                let (close, iterations) = (search.close, most.min(began.saturating_add(patience)));
                let circuit = Circuit { close, iterations, deadline: turn, look_every, trace };
                let mut resonator =
                    Resonator::new(tables, estimates, &query, sparse(began), began)?;
                level().vectorize(inlined!(|| circuit.resume(&mut resonator, &mut attempt)))?;
                if deadline.pauses(attempt.ending)? {
                    break State::Paused(attempt, Place { began, estimates: resonator.estimates });
                } else if !restarts || matches!(attempt.ending, Ending::Close | Ending::Time) {
                    break State::Ended(attempt);
                } else if attempt.iterations == most {
                    break State::Ended(Attempt { ending: Ending::Iterations, ..attempt });
                }
                place = afresh(attempt.iterations);
            };
            Ok(())
        };
        let cost = Cost { step_nanos: nanos, nanos: nanos * (1.0 + expected) };
        batch.propose(solver, open, (self.0, None), |searches| {
            deadline.give_turns(searches, cost, || Ok(()), advance)
        })
    }
}
