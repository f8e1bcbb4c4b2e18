//! Resonators on a GPU. They make the same attempts as on the processor, for the same judge.

use rule90_core::resonator::{Ending, Sparse};
use rule90_cuda::{Card, Gate, Network, Outcome, Problem};

use super::activation::Activation;
use super::resonator::{Place, Resonator};
use super::{Attempt, BitSolver};
use crate::Result;
use crate::factorize::stage::{Search, Solver, State};
use crate::runtime::lazily;

/// Bytes of queries that are on the card at a time.
const BATCH_BYTES: usize = 256 << 20;

impl BitSolver {
    /// Fails unless the card can run resonators on these codebooks.
    pub(super) fn check_card(&self) -> Result<()> {
        let largest = self.books.iter().map(|book| book.len()).max().unwrap_or(0);
        require!(
            largest <= Network::MAX_ITEMS,
            "resonators on a GPU take codebooks of up to {} items, not {largest}",
            Network::MAX_ITEMS
        );
        Ok(())
    }

    /// Runs each search to its end. The card runs thousands at once, so they take no turns.
    pub(super) fn resonate_on_card(
        &self,
        resonator: &Resonator,
        searches: &mut [Search<u32, Place>],
    ) -> Result<()> {
        let &Resonator { start, ref activation, deadline, queries, allowed, .. } = resonator;
        let card = Card::get()?;
        let network = lazily(&self.network, || {
            let books =
                self.books.iter().map(|book| book.items().all()).collect::<Result<Vec<_>>>()?;
            Ok(Network::new(
                card,
                self.dim(),
                &books.iter().map(|items| items.rows()).collect::<Vec<_>>(),
                start.rows(),
            )?)
        })?;
        let keep: Vec<_>;
        let gate = match *activation {
            Activation::Sparse(sparse @ Sparse { seed, epoch, lift, shift, noise, .. }) => {
                let phases = |len| std::array::from_fn(|phase| sparse.keep(len, phase));
                keep = self.books.iter().map(|book| phases(book.len())).collect();
                Some(Gate { seed, epoch, lift, shift, noise, keep: &keep })
            }
            _ => None,
        };
        for searches in searches.chunks_mut(BATCH_BYTES / (8 * start.stride())) {
            let problem = |&Search { at, close, .. }: &Search<u32, Place>| Problem {
                query: queries.row(at),
                close,
                iterations: allowed[at],
            };
            let problems = Vec::from_iter(searches.iter().map(problem));
            let outcomes =
                network.run(card, gate, &problems, &mut || deadline.passed().unwrap_or(true))?;
            deadline.passed()?;
            for (search, outcome) in searches.iter_mut().zip(outcomes) {
                search.state = State::Ended(attempt(outcome));
            }
        }
        Ok(())
    }
}

fn attempt(Outcome { indices, distance, iterations, ending }: Outcome) -> Attempt {
    let ending = match ending {
        rule90_cuda::Ending::Close => Ending::Close,
        rule90_cuda::Ending::Cycle => Ending::Cycle,
        rule90_cuda::Ending::Iterations => Ending::Iterations,
        rule90_cuda::Ending::Stopped => Ending::Time,
    };
    Attempt { indices, distance, iterations, ending, trace: Vec::new() }
}
