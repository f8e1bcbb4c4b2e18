//! Clean-up: which item is this a noisy copy of?

use rule90_core::{Expansion, kernels};

use super::{Match, Wanted};
use crate::automaton::SeedReader;
use crate::limits::MAX_ITEMS;
use crate::runtime::memory::Words;
use crate::runtime::{level, parallel};
use crate::verdict::Verdict;
use crate::{Codebook, Hypervector, Result};

/// Up to this many items, a scan is quicker than decoding.
const SCANNED_FIRST: usize = 2048;

/// The answer to one query of [`Codebook::cleanup`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cleanup {
    /// Whether the query is a noisy copy of the item. About one such verdict in a million is false.
    pub found: bool,
    /// Whether another item was seen to fit as well.
    pub ambiguous: bool,
    /// The best candidate seen. Only `found` vouches for it.
    pub index: usize,
    /// The Hamming distance from the query to that item.
    pub distance: u32,
}

impl Codebook {
    /// For each query, the item that it is a noisy copy of.
    ///
    /// A seeded codebook decodes the query to a seed and looks that up, in time that does not depend
    /// on its size. What does not decode is scanned for, unless the codebook is too large to scan.
    /// A bundle may give any of its members: [`Self::nearest`] ranks them.
    pub fn cleanup(&self, queries: &Hypervector) -> Result<Vec<Cleanup>> {
        self.check_queries(queries)?;
        let expansion = self.expansion().filter(|expansion| expansion.seed_bits <= expansion.dim);
        let mut answers = vec![None; queries.len()];
        if self.len() > SCANNED_FIRST {
            self.decode_open(expansion, queries, &mut answers)?;
        }

        let open: Vec<usize> = (0..queries.len()).filter(|&at| answers[at].is_none()).collect();
        let unsolved = queries.select(&open)?;
        let contenders = if self.len() <= MAX_ITEMS {
            self.search(unsolved.rows(), self.standard().contenders())?
        } else {
            self.item(0)?
                .hamming(&unsolved)?
                .into_iter()
                .map(|distance| vec![Match { distance, index: 0 }])
                .collect()
        };
        for (at, contenders) in open.into_iter().zip(contenders) {
            answers[at] = Some(self.judge(&contenders, false));
        }

        // Short seeds have tails so heavy that only the decoder can vouch for a noisy copy.
        if self.len() <= SCANNED_FIRST {
            self.decode_open(expansion, queries, &mut answers)?;
        }
        Ok(answers.into_iter().flatten().collect())
    }

    /// Decodes the queries that have no answer yet, or a doubtful one.
    fn decode_open(
        &self,
        expansion: Option<Expansion>,
        queries: &Hypervector,
        answers: &mut [Option<Cleanup>],
    ) -> Result<()> {
        let doubtful = |answer: Cleanup| {
            !answer.found && !answer.ambiguous && self.standard().beats_chance(answer.distance)
        };
        let open: Vec<usize> =
            (0..queries.len()).filter(|&at| answers[at].is_none_or(doubtful)).collect();
        let Some(expansion) = expansion.filter(|_| !open.is_empty()) else { return Ok(()) };
        self.prepare_lookup()?;
        let start = || Ok((SeedReader::new(expansion), Words::on_heap(queries.stride())));
        let decoded = parallel::map(
            open.len(),
            SeedReader::nanos(expansion),
            start,
            |(reader, vector), at| {
                let query = queries.row(open[at]);
                if reader.read(query).is_none() {
                    return Ok(None);
                }
                let mut list = super::Shortlist::new(Wanted::nearest(usize::MAX));
                for index in self.with_seed(reader.seed(), &reader.twin()) {
                    self.write_vector(index, vector);
                    list.offer(Match {
                        distance: kernels::distance(level(), vector, query),
                        index,
                    })?;
                }
                let contenders = list.into_sorted();
                Ok((!contenders.is_empty())
                    .then(|| self.judge(&contenders, true))
                    .filter(|answer| answer.found))
            },
        )?;
        for (at, answer) in open.into_iter().zip(decoded) {
            answers[at] = answer.or(answers[at]);
        }
        Ok(())
    }

    fn judge(&self, contenders: &[Match], decoded: bool) -> Cleanup {
        let Match { distance, index } = contenders[0];
        let Verdict { found, ambiguous } =
            self.standard().judge(distance, decoded, [(self, contenders)]);
        Cleanup { found, ambiguous, index, distance }
    }
}
