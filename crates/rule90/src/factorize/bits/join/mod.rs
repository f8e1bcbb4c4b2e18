//! Joins on sampled positions, for noisy products of any codebooks.
//!
//! A few positions of a noisy query are often all right. So a *look* draws some (`sample`), finds the
//! combinations that agree with the query there, and compares those with all of it. An exact look
//! needs dozens of clean positions, and is the exact method's join. A tolerant one (`tolerant`) needs
//! far fewer, and takes longer. `plan` picks each look by what the failures so far say of the noise.

mod plan;
mod sample;
mod tolerant;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rule90_core::resonator::Ending;
use rule90_core::{bits, kernels, seeds};

pub(super) use self::plan::Kinds;
use self::plan::{Kind, Look, Planner};
use self::sample::{Ranking, sample};
pub(super) use self::tolerant::Tolerant;
use super::BitSolver;
use crate::factorize::circuit::Attempt;
use crate::factorize::deadline::{Cost, Deadline};
use crate::factorize::stage::{Batch, Search, Solver, Stage, State};
use crate::runtime::cost::joins::LOOK;
use crate::runtime::{cost, level, parallel};
use crate::store::packed::Table;
use crate::{Method, Result, threads};

/// Looks until the answer is found, or about `nanos` are spent.
pub(super) struct Join {
    pub nanos: f64,
    /// Whether it passes over queries that are only bits.
    pub needs_magnitudes: bool,
    /// Whether an earlier stage may have tried the very largest magnitudes.
    pub is_repeat: bool,
}

/// A combination, after its distance from the query.
type Candidate = (u32, Vec<usize>);

/// What one query's looks are after.
struct Goal<'a> {
    tables: &'a [Table],
    query: &'a [u64],
    /// A candidate this close ends the search.
    close: u32,
    deadline: Deadline,
}

impl Stage<BitSolver> for Join {
    fn run(&self, solver: &BitSolver, batch: &mut Batch<BitSolver>, open: &[usize]) -> Result<()> {
        let (queries, values, deadline) = (batch.queries, batch.values, batch.deadline);
        if self.needs_magnitudes && values.is_empty() {
            return Ok(());
        }
        let kinds = solver.kinds.get_or_init(|| Kinds::new(solver));
        if kinds.least_nanos() > self.nanos {
            if kinds.least_nanos() > batch.options.budget() {
                batch.skip(open, Method::Join, kinds.least_nanos());
            }
            return Ok(());
        }
        let (seed, foreign) =
            (seeds::stream(batch.options.seed, batch.stage), batch.foreign.clone());
        let tables = solver.tables()?;
        let advance = |(): &mut (), search: &mut Search<u32, Planner>, turn: Deadline| {
            let ranking = Ranking::new(solver.dim(), values.get(search.at).copied())?;
            let (mut attempt, mut planner) = match std::mem::take(&mut search.state) {
                State::Paused(attempt, planner) => (attempt, planner),
                _ => {
                    let most = if foreign[search.at] { cost::LONG_SHOT / 4.0 } else { f64::MAX };
                    let planner = Planner::new(&ranking, self.nanos.min(most), self.is_repeat);
                    (Attempt::new(tables.len(), u32::MAX), planner)
                }
            };
            let goal =
                Goal { tables, query: queries.row(search.at), close: search.close, deadline };
            let plan = |planner: &mut Planner| planner.next(kinds, &ranking);
            let take = |look: &Look| {
                let seed = seeds::stream(seed, look.number);
                goal.look(solver, kinds.get(look.kind), &ranking.draw(look, seed), seed)
            };
            attempt.ending = goal.pursue(&mut attempt, &mut planner, turn, plan, take)?;
            search.state = if deadline.pauses(attempt.ending)? {
                State::Paused(attempt, planner)
            } else {
                State::Ended(attempt)
            };
            Ok(())
        };
        let cost = Cost { step_nanos: LOOK, nanos: self.nanos };
        batch.propose(solver, open, (Method::Join, None), |searches| {
            deadline.give_turns(searches, cost, || Ok(()), advance)
        })
    }
}

impl Goal<'_> {
    /// Improves on `best` with the looks that `plan` gives, until they or the `turn` end.
    fn pursue(
        &self,
        best: &mut Attempt,
        planner: &mut Planner,
        turn: Deadline,
        plan: impl Fn(&mut Planner) -> Option<Look>,
        take: impl Fn(&Look) -> Result<Option<Candidate>> + Sync,
    ) -> Result<Ending> {
        let mut is_first = true;
        while !turn.passed()? {
            // A look cannot pause, so only the first of a turn may run past its end.
            let (mut wave, mut nanos) = (Vec::new(), 0.0);
            while wave.len() < 4 * threads() - 3 && wave.first().is_none_or(Look::is_short) {
                let mut ahead = planner.clone();
                let Some(look) = plan(&mut ahead) else { break };
                if !std::mem::take(&mut is_first) && !turn.allows(nanos + look.nanos)
                    || !wave.is_empty() && !look.is_short()
                {
                    break;
                }
                (*planner, nanos) = (ahead, nanos + look.nanos);
                wave.push(look);
            }
            if wave.is_empty() {
                return Ok(plan(&mut planner.clone()).map_or(Ending::Exhausted, |_| Ending::Time));
            }
            let found = self.first_close(wave.len(), nanos, || (), |(), at| take(&wave[at]))?;
            if let Some(candidate) = found.filter(|candidate| candidate.0 < best.distance) {
                (best.distance, best.indices) = candidate;
            }
            if best.distance <= self.close {
                return Ok(Ending::Close);
            }
        }
        Ok(Ending::Time)
    }

    fn look(
        &self,
        solver: &BitSolver,
        kind: &Kind,
        positions: &[u32],
        seed: u64,
    ) -> Result<Option<Candidate>> {
        match kind {
            Kind::Tolerant(join) => join.search(self, &solver.books, positions, seed),
            Kind::Exact(join) => {
                let key = |words: [u64; 2]| bits::to_u128(&words);
                let Some((keys, target)) = sample(self, &solver.books, positions, key)? else {
                    return Ok(None);
                };
                let is_close = |indices: &[usize]| self.distance(indices) <= self.close;
                let found = join.search(&keys, target, self.deadline, is_close)?;
                Ok(found.map(|indices| (self.distance(&indices), indices)))
            }
        }
    }

    /// The best candidate of `count` tasks, up to the first that comes close. Later ones do not count
    /// even if they have run, so the result is the same on any number of threads.
    fn first_close<S: Send>(
        &self,
        count: usize,
        nanos: f64,
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, usize) -> Result<Option<Candidate>> + Sync,
    ) -> Result<Option<Candidate>> {
        let last = AtomicUsize::new(usize::MAX);
        let start = || Ok((scratch(), Vec::new()));
        let all = parallel::fold(0..count, nanos, start, |(scratch, found), task| {
            if task < last.load(Relaxed)
                && !self.deadline.passed()?
                && let Some(candidate) = run(scratch, task)?
            {
                last.fetch_min(if candidate.0 <= self.close { task } else { usize::MAX }, Relaxed);
                found.push((candidate.0, task, candidate.1));
            }
            Ok(())
        })?;
        let (all, last) = (all.into_iter().flat_map(|(_, found)| found), last.into_inner());
        Ok(all.filter(|each| each.1 <= last).min().map(|each| (each.0, each.2)))
    }

    /// From the query to the product of `indices`.
    fn distance(&self, indices: &[usize]) -> u32 {
        let mut product = vec![0; self.query.len()];
        for (table, &item) in self.tables.iter().zip(indices) {
            table.bind_into(item, &mut product);
        }
        kernels::distance(level(), &product, self.query)
    }
}
