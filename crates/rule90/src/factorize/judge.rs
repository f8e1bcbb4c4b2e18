//! Checks what the searches propose.

use rule90_core::{bits, inlined, kernels};

use super::{Attempt, Batch, Ending, Factorization, Factorizer, Method};
use crate::Result;
use crate::runtime::memory::{self, Words};
use crate::runtime::{level, parallel};
use crate::search::{Match, Shortlist};
use crate::verdict::Verdict;

/// A proposal after it was bound again.
pub(super) struct Judged {
    pub indices: Vec<usize>,
    pub distance: u32,
    pub verdict: Verdict,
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
    /// Runs `search` on the `open` queries, and judges what comes back.
    ///
    /// `search` takes pairs of a query's place and a distance at which to stop. If a close answer is
    /// turned down, as happens among items that resemble each other, it is asked for a closer one.
    pub(super) fn propose(
        &self,
        batch: &mut Batch,
        open: &[usize],
        method: Method,
        search: impl Fn(&[(usize, u32)]) -> Result<Vec<Attempt>>,
    ) -> Result<()> {
        let mut asks: Vec<_> = open.iter().map(|&at| (at, self.standard.limit())).collect();
        while !asks.is_empty() {
            let (attempts, queries) = (search(&asks)?, batch.queries);
            let judged = parallel::map(
                asks.len(),
                self.iteration_nanos(None),
                || Ok(()),
                |(), at| {
                    level()
                        .vectorize(inlined!(|| self.judge(queries.row(asks[at].0), &attempts[at])))
                },
            )?;
            for (((at, _), attempt), judged) in
                std::mem::take(&mut asks).into_iter().zip(attempts).zip(judged)
            {
                let (answer, closer) =
                    (&mut batch.answers[at], attempt.distance.min(judged.distance).checked_sub(1));
                answer.consider(judged, method);
                match closer {
                    Some(closer) if !answer.found && attempt.ending == Ending::Close => {
                        asks.push((at, closer))
                    }
                    _ => {
                        answer.iterations += attempt.iterations;
                        if !answer.found {
                            answer.give_up(method, &self.explain(answer, &attempt, method));
                        }
                        answer.trace = attempt.trace;
                    }
                }
            }
        }
        Ok(())
    }

    fn explain(&self, answer: &Factorization, attempt: &Attempt, method: Method) -> String {
        let iterations = attempt.iterations;
        match attempt.ending {
            Ending::Time => "the time limit passed".into(),
            _ if answer.ambiguous => "items that resemble each other fit about equally".into(),
            Ending::Close => "only the complement of the query is a product".into(),
            Ending::Exhausted => "no combination is closer than chance allows".into(),
            Ending::Cycle => format!("it fell into a cycle after {iterations} iterations"),
            Ending::Iterations if method == Method::Sparse => format!(
                "no answer in {iterations} iterations, where a query without noise takes about {:.0e}",
                self.expected_sparse_iterations()
            ),
            Ending::Iterations => format!("no answer in {iterations} iterations"),
        }
    }

    /// Binds the attempt again. If it is close, improves one factor at a time while that helps,
    /// which also shows each factor's rivals.
    #[inline(always)]
    fn judge(&self, query: &[u64], attempt: &Attempt) -> Result<Judged> {
        let (tables, mut indices) = (self.tables()?, attempt.indices.clone());
        let mut residual = Words::on_heap(query.len());
        for (table, &item) in tables.iter().zip(&indices) {
            table.bind_into(item, &mut residual);
        }
        let mut distance = kernels::distance(level(), &residual, query);
        if !self.standard.beats_chance(attempt.distance) {
            return Ok(Judged { indices, distance, verdict: Verdict::default() });
        }
        bits::xor(&mut residual, query);

        let mut contenders = vec![Vec::new(); tables.len()];
        let (mut factor, mut settled) = (0, 0);
        while settled < tables.len() {
            let table = &tables[factor];
            let mut distances = memory::zeros(table.len(), 1)?;
            table.bind_into(indices[factor], &mut residual);
            table.distances(&residual, &mut distances);
            let mut list = Shortlist::new(self.standard.contenders());
            for (index, &distance) in distances
                .iter()
                .enumerate()
                .filter(|&(_, &distance)| self.standard.beats_chance(distance))
            {
                list.offer(Match { distance, index })?;
            }
            contenders[factor] = list.into_sorted();
            settled += 1;
            if let Some(best) =
                contenders[factor].first().filter(|best| best.index != indices[factor])
            {
                (indices[factor], distance, settled) = (best.index, best.distance, 1);
            }
            table.bind_into(indices[factor], &mut residual);
            factor = (factor + 1) % tables.len();
        }

        let doubtful = distance > self.standard.limit() && self.standard.beats_chance(distance);
        let decoded = doubtful && self.exact().decodes_to(query, &indices);
        let verdict = self.standard.judge(
            distance,
            decoded,
            self.books.iter().zip(contenders.iter().map(Vec::as_slice)),
        );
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
