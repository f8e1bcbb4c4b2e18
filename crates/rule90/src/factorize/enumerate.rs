//! Plain enumeration: unbind each combination of the smaller codebooks, and scan the largest.

use rule90_core::resonator::Ending;

use super::circuit::Attempt;
use super::deadline::Cost;
use super::stage::{Batch, DistanceOf, Solver, Stage, State};
use super::{Deadline, Method, digits};
use crate::Result;
use crate::model::{Distance, Model};
use crate::store::{Store, Wanted};

/// Bytes of unbound queries that are scanned for at a time.
const WAVE_BYTES: usize = 1 << 20;

/// It is skipped, with a reason, if it would cost more than the budget.
pub struct Enumerate;

impl<S: Solver> Stage<S> for Enumerate {
    fn run(&self, solver: &S, batch: &mut Batch<S>, open: &[usize]) -> Result<()> {
        let (nanos, queries, deadline) =
            (solver.enumeration_nanos(), batch.queries, batch.deadline);
        if nanos > batch.options.budget() {
            batch.skip(open, Method::Enumerate, nanos);
            return Ok(());
        }
        // A search only looks at the clock between waves, so each turn has one at least.
        let cost = Cost { step_nanos: 0.0, nanos };
        batch.propose(solver, open, (Method::Enumerate, None), |searches| {
            deadline.give_turns(
                searches,
                cost,
                || Ok(()),
                |(), search, turn| {
                    let (mut best, mut tried) = match std::mem::take(&mut search.state) {
                        State::Paused(best, tried) => (best, tried),
                        _ => (Attempt::new(solver.books().len(), Distance::FARTHEST), 0),
                    };
                    let query = (queries, search.at);
                    best.ending =
                        try_all(solver, query, search.close, turn, &mut best, &mut tried)?;
                    search.state = if deadline.pauses(best.ending)? {
                        State::Paused(best, tried)
                    } else {
                        State::Ended(best)
                    };
                    Ok(())
                },
            )
        })
    }
}

/// Improves on `best` with the combinations after the first `tried`, and counts them.
fn try_all<S: Solver>(
    solver: &S,
    query: (&S::Model, usize),
    close: DistanceOf<S>,
    deadline: Deadline,
    best: &mut Attempt<DistanceOf<S>>,
    tried: &mut usize,
) -> Result<Ending> {
    let (books, largest) = (solver.books(), solver.largest());
    let radices =
        || books.iter().enumerate().map(|(at, book)| if at == largest { 1 } else { book.len() });
    let count = radices().product::<usize>();
    let wave = (WAVE_BYTES * query.0.len() / size_of_val(query.0.units())).clamp(32, 1024);

    for first in (*tried..count).step_by(wave) {
        if deadline.passed()? {
            *tried = first;
            return Ok(Ending::Time);
        }
        let Some(radius) = best.distance.closer().map(Distance::rank) else { break };
        let others =
            |at| digits(first + at, radices()).enumerate().filter(|each| each.0 != largest);
        let unbound = solver.unbound(query, wave.min(count - first), others)?;
        let wanted = Wanted { radius, ..Wanted::nearest(1) };
        let matches = S::Model::scan(books[largest].items(), &unbound, wanted)?.into_iter();
        let firsts = matches.zip(first..).filter_map(|(all, number)| Some((*all.first()?, number)));
        if let Some((nearest, number)) = firsts.min() {
            best.indices = digits(number, radices()).collect();
            (best.indices[largest], best.distance) =
                Distance::of(DistanceOf::<S>::from_ranks(vec![nearest])[0]);
        }
        if best.distance <= close {
            return Ok(Ending::Close);
        }
    }
    Ok(Ending::Exhausted)
}
