//! Plain enumeration: unbind each combination of the smaller codebooks, and scan the largest.

use rule90_core::{bits, inlined};

use super::judge::State;
use super::schedule::too_costly;
use super::{Attempt, Batch, Cost, Deadline, Ending, Factorizer, Method, digits};
use crate::runtime::level;
use crate::search::{Wanted, pair_nanos};
use crate::{Hypervector, Result};

/// Bits of unbound queries that are scanned for at a time.
const WAVE_BITS: usize = 1 << 23;

impl Factorizer {
    pub(super) fn enumeration_nanos(&self) -> f64 {
        let scans = self.space() / self.books[self.largest()].len() as f64;
        (self.space() + 8.0 * self.books.len() as f64 * scans) * pair_nanos(self.dim())
            + 100.0 * scans
    }

    pub(super) fn enumerate(&self, batch: &mut Batch, open: &[usize], budget: f64) -> Result<()> {
        let (nanos, queries, deadline) = (self.enumeration_nanos(), batch.queries, batch.deadline);
        if nanos > budget {
            open.iter()
                .for_each(|&at| batch.answers[at].give_up(Method::Enumerate, &too_costly(nanos)));
            return Ok(());
        }
        // A search only looks at the clock between waves, so each turn has one at least.
        let cost = Cost { step_nanos: 0.0, nanos };
        self.propose(batch, open, Method::Enumerate, |searches| {
            deadline.give_turns(
                searches,
                cost,
                || Ok(()),
                |(), search, turn| {
                    let (mut best, mut tried) = match std::mem::take(&mut search.state) {
                        State::Paused(best, tried) => (best, tried),
                        _ => (Attempt::new(self.books.len(), u32::MAX), 0),
                    };
                    let query = queries.row(search.at);
                    best.ending = self.try_all(query, search.close, turn, &mut best, &mut tried)?;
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

    /// Improves on `best` with the combinations after the first `tried`, and counts them.
    fn try_all(
        &self,
        query: &[u64],
        close: u32,
        deadline: Deadline,
        best: &mut Attempt,
        tried: &mut usize,
    ) -> Result<Ending> {
        let (tables, largest) = (self.tables()?, self.largest());
        let radices = || {
            self.books
                .iter()
                .enumerate()
                .map(|(at, book)| if at == largest { 1 } else { book.len() })
        };
        let (count, wave) = (radices().product::<usize>(), (WAVE_BITS / self.dim()).clamp(1, 1024));

        for first in (*tried..count).step_by(wave) {
            if deadline.passed()? {
                *tried = first;
                return Ok(Ending::Time);
            }
            let unbound =
                Hypervector::from_fn(wave.min(count - first), self.dim(), 1.0, |at, row| {
                    level().vectorize(inlined!(|| {
                        bits::xor(row, query);
                        for (factor, item) in digits(first + at, radices())
                            .enumerate()
                            .filter(|&(factor, _)| factor != largest)
                        {
                            tables[factor].bind_into(item, row);
                        }
                    }));
                })?;
            let wanted = Wanted { radius: best.distance - 1, ..Wanted::nearest(1) };
            let matches = self.books[largest].search(unbound.rows(), wanted)?;
            if let Some((nearest, number)) = matches
                .iter()
                .zip(first..)
                .filter_map(|(matches, number)| Some((*matches.first()?, number)))
                .min()
            {
                best.indices = digits(number, radices()).collect();
                (best.indices[largest], best.distance) = (nearest.index, nearest.distance);
            }
            if best.distance <= close {
                return Ok(Ending::Close);
            }
        }
        Ok(Ending::Exhausted)
    }
}
