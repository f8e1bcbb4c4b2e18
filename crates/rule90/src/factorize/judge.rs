//! Checks what the searches propose.

use rule90_core::resonator::{Judge, closer};
use rule90_core::{Contenders, Match, inlined};

use super::{Attempt, Batch, Ending, Factorization, Factorizer, Method};
use crate::codebook::{Table, TableScratch};
use crate::runtime::memory::{self, Words};
use crate::runtime::{level, parallel};
use crate::verdict::{Verdict, strangers};
use crate::{Kind, Result};

/// A proposal after it was bound again.
pub(super) struct Judged {
    pub indices: Vec<usize>,
    pub distance: u32,
    pub verdict: Verdict,
}

/// The search for one query's answer. `Place` is what it needs to go on after a pause.
pub(super) struct Search<Place> {
    /// The query's place in the batch.
    pub at: usize,
    /// It stops when its answer comes this close.
    pub close: u32,
    pub state: State<Place>,
}

#[derive(Default)]
pub(super) enum State<Place> {
    #[default]
    New,
    /// Its turn is over, but the call's time is not.
    Paused(Attempt, Place),
    Ended(Attempt),
}

impl Factorization {
    /// Takes `judged` if it is found, or the best candidate so far.
    pub(super) fn consider(&mut self, judged: Judged, method: Method) {
        let Judged { indices, distance, verdict: Verdict { found, ambiguous } } = judged;
        if found || distance <= self.distance {
            (self.indices, self.distance, self.found, self.ambiguous) =
                (indices, distance, found, ambiguous);
        }
        if found {
            (self.method, self.reason) = (method, None);
        }
    }
}

impl Factorizer {
    /// Searches for the `open` queries, and judges what comes back. Each call of `round` gives every
    /// search a turn.
    pub(super) fn propose<Place>(
        &self,
        batch: &mut Batch,
        open: &[usize],
        method: Method,
        round: impl Fn(&mut [Search<Place>]) -> Result<()>,
    ) -> Result<()> {
        let start = |at, close| Search { at, close, state: State::New };
        let mut searches = Vec::from_iter(open.iter().map(|&at| start(at, self.standard.limit())));
        while !searches.is_empty() {
            round(&mut searches)?;
            let (mut ended, queries) = (Vec::new(), batch.queries);
            for search in std::mem::take(&mut searches) {
                match search.state {
                    State::Ended(attempt) => ended.push((search.at, attempt)),
                    _ => searches.push(search),
                }
            }
            let mut judged = parallel::map(
                ended.len(),
                self.iteration_nanos(None),
                || Ok(()),
                |(), number| {
                    let (at, attempt) = &ended[number];
                    level().vectorize(inlined!(|| self.judge(queries.row(*at), attempt)))
                },
            )?;
            self.turn_down_strangers(&mut judged, |number| queries.row(ended[number].0))?;
            for ((at, attempt), judged) in ended.into_iter().zip(judged) {
                let (answer, distance) =
                    (&mut batch.answers[at], attempt.distance.min(judged.distance));
                answer.consider(judged, method);
                match closer(attempt.ending, distance, answer.found) {
                    Some(closer) => searches.push(start(at, closer)),
                    None => {
                        answer.iterations += attempt.iterations;
                        if !answer.found {
                            answer.give_up(
                                method,
                                &self.explain(answer, &attempt, method, batch.options.method),
                            );
                        }
                        answer.trace = attempt.trace;
                    }
                }
            }
        }
        Ok(())
    }

    /// Takes back the verdicts in which a factor may be a stranger to its codebook.
    fn turn_down_strangers<'a>(
        &self,
        judged: &mut [Judged],
        query: impl Fn(usize) -> &'a [u64] + Sync,
    ) -> Result<()> {
        let stored = self.books.iter().enumerate().filter(|(_, book)| book.kind() == Kind::Stored);
        for (factor, book) in stored {
            let tables = self.tables()?;
            let found: Vec<_> = (0..judged.len()).filter(|&at| judged[at].verdict.found).collect();
            let answer = |&at: &usize| Match {
                distance: judged[at].distance,
                index: judged[at].indices[factor],
            };
            let unbound = |number: usize| {
                let (at, mut vector) = (found[number], query(found[number]).to_vec());
                for other in (0..tables.len()).filter(|&other| other != factor) {
                    tables[other].bind_into(judged[at].indices[other], &mut vector);
                }
                vector
            };
            for number in strangers(book, &Vec::from_iter(found.iter().map(answer)), unbound)? {
                judged[found[number]].verdict = Verdict::default();
            }
        }
        Ok(())
    }

    fn explain(
        &self,
        answer: &Factorization,
        attempt: &Attempt,
        method: Method,
        asked: Method,
    ) -> String {
        let iterations = attempt.iterations;
        match attempt.ending {
            Ending::Time => "the time limit passed".into(),
            _ if answer.ambiguous => "items that resemble each other fit about equally".into(),
            Ending::Close => "only the complement of the query is a product".into(),
            Ending::Exhausted => "no combination is closer than chance allows".into(),
            Ending::Cycle => format!("it fell into a cycle after {iterations} iterations"),
            Ending::Iterations if method == Method::Sparse => {
                let usual = if asked == Method::Auto {
                    self.grouping().iterations
                } else {
                    self.expected_sparse_iterations()
                };
                let usual =
                    if usual < 1e5 { format!("{usual:.0}") } else { format!("{usual:.0e}") };
                format!(
                    "no answer in {iterations} iterations, where a query without noise takes about {usual}"
                )
            }
            Ending::Iterations => format!("no answer in {iterations} iterations"),
        }
    }

    #[inline(always)]
    fn judge(&self, query: &[u64], attempt: &Attempt) -> Result<Judged> {
        let (books, mut indices) = (self.tables()?, attempt.indices.clone());
        let judge = Judge {
            level: level(),
            books,
            standard: &self.standard,
            residual: &mut Words::on_heap(query.len()),
            distances: &mut memory::zeros(books.iter().map(Table::len).max().unwrap_or(0), 1)?,
            contenders: &mut vec![Contenders::default(); books.len()],
            scratch: &mut TableScratch::default(),
        };
        let decodes = |indices: &[usize]| self.exact().decodes_to(query, indices);
        let (distance, verdict) = judge.judge(query, &mut indices, attempt.distance, decodes);
        Ok(Judged { indices, distance, verdict })
    }

    /// Marks the answers whose product another combination makes too.
    pub(super) fn mark_twins(&self, answers: &mut [Factorization]) -> Result<()> {
        // Elimination that is already done makes a full search cheap. Which answers get one has to
        // follow from each answer alone, so that it does not depend on the batch.
        for prepared in [false, true] {
            let unsure = |answer: &&mut Factorization| {
                answer.found && !answer.ambiguous && (answer.method == Method::Exact) == prepared
            };
            let unsure: Vec<_> = answers.iter_mut().filter(unsure).collect();
            if !unsure.is_empty() {
                let twins = self.exact().have_twins(
                    &unsure.iter().map(|answer| &answer.indices[..]).collect::<Vec<_>>(),
                    prepared,
                )?;
                unsure.into_iter().zip(twins).for_each(|(answer, twin)| answer.ambiguous = twin);
            }
        }
        Ok(())
    }
}
