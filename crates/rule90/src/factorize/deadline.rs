//! Time limits, and how the queries of a batch share one.

use std::time::{Duration, Instant};

use rule90_core::resonator::Ending;

use crate::Result;
use crate::runtime::{checkpoint, cost, parallel};

/// The fewest steps in a turn. Most easy queries need no more, so even a batch that is far too large
/// for its time has some solved.
const LEAST_STEPS: f64 = 8.0;

/// When a call has to end, if ever.
#[derive(Clone, Copy, Debug)]
pub struct Deadline(Option<Instant>);

/// About how long one search takes: a step of it, and the whole.
#[derive(Clone, Copy)]
pub struct Cost {
    pub step_nanos: f64,
    pub nanos: f64,
}

impl Deadline {
    pub const NEVER: Self = Self(None);

    pub fn after(limit: Option<Duration>) -> Self {
        Self(limit.and_then(|limit| Instant::now().checked_add(limit)))
    }

    fn left(self) -> Option<Duration> {
        self.0.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Whether work of about `nanos`, which cannot be cut short, would end in time.
    pub fn allows(self, nanos: f64) -> bool {
        self.left().is_none_or(|left| left.as_nanos() as f64 >= nanos)
    }

    /// Whether the time is up. Fails if the call was interrupted.
    pub fn passed(self) -> Result<bool> {
        checkpoint()?;
        Ok(self.0.is_some_and(|deadline| Instant::now() >= deadline))
    }

    /// Whether a search that stopped for this reason only ran out of its turn, and is to go on.
    pub fn pauses(self, ending: Ending) -> Result<bool> {
        Ok(ending == Ending::Time && !self.passed()?)
    }

    /// Gives each of `searches` one turn: `advance` runs it until it ends, or the turn does.
    ///
    /// The turns are equal, and take half of the time that is left. The caller repeats the round
    /// for the searches that were paused, so a hopeless one cannot keep the others waiting.
    pub fn give_turns<T: Send, S: Send>(
        self,
        searches: &mut [T],
        cost: Cost,
        scratch: impl Fn() -> Result<S> + Sync,
        advance: impl Fn(&mut S, &mut T, Self) -> Result<()> + Sync,
    ) -> Result<()> {
        let (count, least) = (searches.len() as f64, LEAST_STEPS * cost.step_nanos);
        let least = Duration::from_nanos(least.max(cost::SHORTEST_TURN) as u64);
        let share = |left: Duration| left.div_f64(2.0 * count).max(least);
        let length = self.left().filter(|_| count > 1.0).map(share);
        let turn = || Self([self.0, Self::after(length).0].into_iter().flatten().min());
        let tasks = searches.chunks_mut(parallel::batch_size(cost.nanos));
        let run = |scratch: &mut S, some: &mut [T]| {
            some.iter_mut().try_for_each(|search| advance(scratch, search, turn()))
        };
        parallel::fold(tasks, count * cost.nanos, scratch, run).map(drop)
    }
}
