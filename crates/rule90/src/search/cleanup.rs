//! Clean-up: which item is this a noisy copy of?

use rule90_core::Expansion;
use rule90_core::cleanup::{Lookup, SCANNED_FIRST};

use super::{Cleanup, Match};
use crate::automaton::seed_reader;
use crate::limits::{MAX_ITEMS, check_memory};
use crate::runtime::parallel;
use crate::{Codebook, Hypervector, Kind, Result, verdict};

impl Codebook {
    /// For each query, the item that it is a noisy copy of.
    ///
    /// A seeded codebook decodes the query to a seed and looks that up, in time that does not depend
    /// on its size. What does not decode is scanned for, unless the codebook is too large to scan.
    /// A bundle may give any of its members: [`Self::nearest`] ranks them.
    pub fn cleanup(&self, queries: &Hypervector) -> Result<Vec<Cleanup>> {
        let mut answers = self.cleanup_members(queries)?;
        if self.kind() == Kind::Stored {
            let found: Vec<_> = (0..answers.len()).filter(|&at| answers[at].found).collect();
            let matches = found.iter().map(|&at| answers[at]);
            let matches = matches.map(|Cleanup { distance, index, .. }| Match { distance, index });
            let query = |number: usize| queries.row(found[number]);
            for number in verdict::strangers(self, &Vec::from_iter(matches), query)? {
                let answer = &mut answers[found[number]];
                (answer.found, answer.ambiguous) = (false, false);
            }
        }
        Ok(answers)
    }

    /// [`Self::cleanup`] of what is unbound from a structure. That holds no strangers, so it can take
    /// more noise.
    pub(crate) fn cleanup_members(&self, queries: &Hypervector) -> Result<Vec<Cleanup>> {
        self.check_queries(queries)?;
        let expansion = self.expansion().filter(|expansion| expansion.seed_bits <= expansion.dim);
        check_memory(queries.len(), 256)?;
        let mut answers = vec![None; queries.len()];
        if self.len() > SCANNED_FIRST {
            self.decode_open(expansion, queries, &mut answers)?;
        }

        let open: Vec<usize> = (0..queries.len()).filter(|&at| answers[at].is_none()).collect();
        let some = (open.len() < queries.len()).then(|| queries.select(&open)).transpose()?;
        let unsolved = some.as_ref().unwrap_or(queries);
        let contenders = if self.len() <= MAX_ITEMS {
            self.search(unsolved.rows(), verdict::contenders(self.standard()))?
        } else {
            let distances = self.item(0)?.hamming(unsolved)?.into_iter();
            distances.map(|distance| vec![Match { distance, index: 0 }]).collect()
        };
        let apart = |a, b| ByLookup(self).apart(a, b, &mut vec![0; 2 * queries.stride()]);
        for (at, contenders) in open.into_iter().zip(contenders) {
            answers[at] = Some(Cleanup::judge(self.standard(), &contenders, false, apart));
        }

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
        let doubtful = |answer: Cleanup| answer.is_doubtful(self.standard());
        let open: Vec<usize> =
            (0..queries.len()).filter(|&at| answers[at].is_none_or(doubtful)).collect();
        let Some(expansion) = expansion.filter(|_| !open.is_empty()) else { return Ok(()) };
        self.prepare_lookup()?;
        let decoded = parallel::map(
            open.len(),
            crate::runtime::cost::decoding(expansion),
            || Ok(seed_reader(expansion)),
            |reader, at| {
                Ok(reader.clean_up(&ByLookup(self), self.standard(), queries.row(open[at])))
            },
        )?;
        for (at, answer) in open.into_iter().zip(decoded) {
            answers[at] = answer.or(answers[at]);
        }
        Ok(())
    }
}

/// Keeps the core's trait, with its unchecked indices, out of a codebook's public methods.
struct ByLookup<'a>(&'a Codebook);

impl Lookup for ByLookup<'_> {
    fn with_seed(&self, seed: &[u64], twin: &[u64]) -> impl IntoIterator<Item = usize> {
        self.0.with_seed(seed, twin)
    }

    fn write_vector(&self, index: usize, vector: &mut [u64]) {
        self.0.write_vector(index, vector);
    }
}
