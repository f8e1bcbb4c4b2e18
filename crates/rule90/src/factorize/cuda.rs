//! Resonators on a GPU. They make the same attempts as on the processor, for the same judge.

use rule90_core::resonator::Sparse;
use rule90_cuda::{Card, Gate, Network, Outcome};

use super::activation::Activation;
use super::resonator::Problem;
use super::{Attempt, Deadline, Ending, Factorizer, lazily};
use crate::{Hypervector, Result};

/// Bytes of queries that are on the card at a time.
const BATCH_BYTES: usize = 256 << 20;

impl Factorizer {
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

    pub(super) fn resonate_on_card(
        &self,
        start: &Hypervector,
        activation: &Activation,
        problems: &[Problem],
        deadline: Deadline,
    ) -> Result<Vec<Attempt>> {
        let card = Card::get()?;
        let network = lazily(&self.network, || {
            let books =
                self.books.iter().map(crate::Codebook::select_all).collect::<Result<Vec<_>>>()?;
            Ok(Network::new(
                card,
                self.dim(),
                &books.iter().map(Hypervector::rows).collect::<Vec<_>>(),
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
        let mut attempts = Vec::with_capacity(problems.len());
        for problems in problems.chunks(BATCH_BYTES / (8 * start.stride())) {
            let problems: Vec<_> = problems
                .iter()
                .map(|&Problem { query, close, iterations }| rule90_cuda::Problem {
                    query,
                    close,
                    iterations,
                })
                .collect();
            let outcomes =
                network.run(card, gate, &problems, &mut || deadline.passed().unwrap_or(true))?;
            deadline.passed()?;
            attempts.extend(outcomes.into_iter().map(attempt));
        }
        Ok(attempts)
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
