//! The item that a query of bits is closest to: by decoding it, or else by a scan.

use rule90_core::cleanup::{Lookup, SCANNED_FIRST};
use rule90_core::{Contenders, Match};

use super::{Book, Cleanup};
use crate::automaton::seed_reader;
use crate::limits::{MAX_ITEMS, check_memory};
use crate::runtime::{cost, parallel};
use crate::store::{Items, Wanted};
use crate::{Hypervector, Result};

impl Book {
    /// The answers to `queries`, before the test for strangers.
    pub(super) fn closest(&self, queries: &Hypervector) -> Result<Vec<Cleanup>> {
        self.check_queries(queries)?;
        check_memory(queries.len(), 256)?;
        let mut answers = vec![None; queries.len()];
        if self.len() > SCANNED_FIRST {
            self.decode_open(queries, &mut answers)?;
        }

        let open: Vec<usize> = (0..queries.len()).filter(|&at| answers[at].is_none()).collect();
        let some = (open.len() < queries.len()).then(|| queries.select(&open)).transpose()?;
        let unsolved = some.as_ref().unwrap_or(queries);
        let contenders = if self.len() <= MAX_ITEMS {
            let slack = self.threshold().slack();
            self.search(unsolved.rows(), Wanted { slack, ..Wanted::nearest(Contenders::MOST) })?
        } else {
            let distances = self.select(&[0])?.hamming(unsolved)?.into_iter();
            distances.map(|distance| vec![Match { distance, index: 0 }]).collect()
        };
        let apart = |a, b| ByLookup(self).apart(a, b, &mut vec![0; 2 * queries.stride()]);
        for (at, contenders) in open.into_iter().zip(contenders) {
            answers[at] = Some(Cleanup::judge(self.threshold(), &contenders, false, apart));
        }

        if self.len() <= SCANNED_FIRST {
            self.decode_open(queries, &mut answers)?;
        }
        Ok(answers.into_iter().flatten().collect())
    }

    /// Decodes the queries that have no answer yet, or a doubtful one.
    fn decode_open(&self, queries: &Hypervector, answers: &mut [Option<Cleanup>]) -> Result<()> {
        let doubtful = |answer: Cleanup| answer.is_doubtful(self.threshold());
        let open: Vec<usize> =
            (0..queries.len()).filter(|&at| answers[at].is_none_or(doubtful)).collect();
        let decodable = self.seeds().filter(|seeds| seeds.growth().seed_bits <= self.dim());
        let Some(seeds) = decodable.filter(|_| !open.is_empty()) else { return Ok(()) };
        seeds.prepare_lookup()?;
        let decoded = parallel::map(
            open.len(),
            cost::decoding(seeds.expansion()),
            || Ok(seed_reader(seeds.expansion())),
            |reader, at| {
                Ok(reader.clean_up(&ByLookup(self), self.threshold(), queries.row(open[at])))
            },
        )?;
        for (at, answer) in open.into_iter().zip(decoded) {
            answers[at] = answer.or(answers[at]);
        }
        Ok(())
    }
}

/// Items, as the core's clean-up asks for them.
struct ByLookup<'a>(&'a Items<Hypervector>);

impl Lookup for ByLookup<'_> {
    fn with_seed(&self, seed: &[u64], twin: &[u64]) -> impl IntoIterator<Item = usize> {
        self.0.seeds().map_or_default(|seeds| seeds.with_seed(seed, twin))
    }

    fn write_vector(&self, index: usize, vector: &mut [u64]) {
        self.0.write_vector(index, vector);
    }
}
