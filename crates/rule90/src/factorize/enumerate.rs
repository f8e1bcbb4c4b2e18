//! Plain enumeration: unbind each combination of the smaller codebooks, and scan the largest.

use rule90_core::{bits, inlined};

use super::schedule::too_costly;
use super::{Attempt, Batch, Deadline, Ending, Factorizer, Method, digits};
use crate::runtime::{level, parallel};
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
        self.propose(batch, open, Method::Enumerate, |asks| {
            parallel::map(
                asks.len(),
                nanos,
                || Ok(()),
                |(), at| self.try_all(queries.row(asks[at].0), asks[at].1, deadline),
            )
        })
    }

    fn try_all(&self, query: &[u64], close: u32, deadline: Deadline) -> Result<Attempt> {
        let (tables, largest) = (self.tables()?, self.largest());
        let radices = || {
            self.books
                .iter()
                .enumerate()
                .map(|(at, book)| if at == largest { 1 } else { book.len() })
        };
        let (count, wave) = (radices().product::<usize>(), (WAVE_BITS / self.dim()).clamp(1, 1024));
        let indices = vec![0; tables.len()];
        let mut best = Attempt {
            indices,
            distance: u32::MAX,
            iterations: 0,
            ending: Ending::Exhausted,
            trace: Vec::new(),
        };

        for first in (0..count).step_by(wave) {
            if deadline.passed()? {
                return Ok(Attempt { ending: Ending::Time, ..best });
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
                return Ok(Attempt { ending: Ending::Close, ..best });
            }
        }
        Ok(best)
    }
}
