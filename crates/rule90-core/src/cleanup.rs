//! Clean-up: which item is this a noisy copy of? Decode it to a seed and look that up, or scan.

use crate::decoder::Decoder;
use crate::verdict::{Threshold, Verdict};
use crate::{Contenders, Expansion, Level, Match, bits, kernels};

/// Up to this many items, a scan is quicker than decoding.
pub const SCANNED_FIRST: usize = 2048;

/// The answer to one query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cleanup<D = u32> {
    /// Whether the query is a noisy copy of the item. About one such verdict in a million is false.
    pub found: bool,
    /// Whether another item was seen to fit as well.
    pub ambiguous: bool,
    /// The best candidate seen. Only `found` vouches for it.
    pub index: usize,
    /// The distance from the query to that item: in bits, or else one minus the cosine.
    pub distance: D,
}

impl Cleanup {
    /// Judges the first of `contenders`. `apart` gives the distance between two items.
    pub fn judge(
        threshold: &Threshold,
        contenders: &[Match],
        decoded: bool,
        apart: impl FnMut(usize, usize) -> u32,
    ) -> Self {
        let Match { distance, index } = contenders[0];
        let mut verdict = threshold.judge(distance, decoded);
        if verdict.found {
            verdict = threshold.contest(verdict, contenders, apart);
        }
        let Verdict { found, ambiguous } = verdict;
        Self { found, ambiguous, index, distance }
    }

    /// Whether decoding could yet vouch for it. Short seeds have tails so heavy that a scan cannot.
    pub fn is_doubtful(&self, threshold: &Threshold) -> bool {
        !self.found && !self.ambiguous && threshold.beats_chance(self.distance)
    }
}

/// A codebook that can be asked by seed.
pub trait Lookup {
    /// The items whose seed is `seed` or `twin`, its complement.
    fn with_seed(&self, seed: &[u64], twin: &[u64]) -> impl IntoIterator<Item = usize>;

    /// Overwrites the whole blocks of `vector` with an item.
    fn write_vector(&self, index: usize, vector: &mut [u64]);

    /// The distance between two items. `scratch` has room for both.
    fn apart(&self, a: usize, b: usize, scratch: &mut [u64]) -> u32 {
        let (first, second) = scratch.split_at_mut(scratch.len() / 2);
        self.write_vector(a, first);
        self.write_vector(b, second);
        bits::xor(first, second);
        bits::count(first)
    }
}

/// Words of scratch that a [`SeedReader`] needs.
pub const fn scratch_words(expansion: Expansion) -> usize {
    work_words(expansion) + 2 * expansion.seed_words()
}

/// The decoder's scratch. Between its runs, that holds two vectors.
const fn work_words(expansion: Expansion) -> usize {
    let vectors = 2 * bits::padded_words(expansion.dim);
    match Decoder::new(expansion) {
        Some(decoder) if decoder.scratch_words() > vectors => decoder.scratch_words(),
        _ => vectors,
    }
}

/// A decoder with its working memory: the words of `B`.
pub struct SeedReader<B> {
    level: Level,
    expansion: Expansion,
    /// The work, and then a seed and its twin.
    words: B,
    work: usize,
}

impl<B: core::ops::DerefMut<Target = [u64]>> SeedReader<B> {
    /// A reader in a buffer of at least [`scratch_words`].
    pub fn new(level: Level, expansion: Expansion, words: B) -> Self {
        assert!(words.len() >= scratch_words(expansion));
        Self { level, expansion, words, work: work_words(expansion) }
    }

    /// Decodes `noisy`, and returns its distance from the seed's expansion. Where there is no
    /// decoder, only a vector without noise is read.
    pub fn read(&mut self, noisy: &[u64]) -> Option<u32> {
        let Self { level, expansion, .. } = *self;
        let (work, seeds) = self.words.split_at_mut(self.work);
        let (seed, twin) = seeds[..2 * expansion.seed_words()].split_at_mut(expansion.seed_words());
        let decoder = Decoder::new(expansion);
        let settled = match decoder {
            Some(decoder) => decoder.decode(level, noisy, work, seed),
            None => {
                seed.fill(0);
                bits::xor(seed, noisy);
                bits::truncate(seed, expansion.seed_bits);
                expansion.seed_bits <= expansion.dim
            }
        };
        twin.copy_from_slice(seed);
        bits::complement(twin, expansion.seed_bits);
        let distance = settled.then(|| {
            let vector = &mut work[..noisy.len()];
            expansion.expand(seed, vector);
            kernels::distance(level, vector, noisy)
        });
        distance.filter(|&distance| decoder.is_some() || distance == 0)
    }

    /// The seed that was last read.
    pub fn seed(&self) -> &[u64] {
        &self.words[self.work..][..self.expansion.seed_words()]
    }

    /// The complement of that seed, which differs from it in the first row alone.
    pub fn twin(&self) -> &[u64] {
        &self.words[self.work + self.expansion.seed_words()..][..self.expansion.seed_words()]
    }

    /// The item of `book` that `query` decodes to, if that is found.
    pub fn clean_up(
        &mut self,
        book: &impl Lookup,
        threshold: &Threshold,
        query: &[u64],
    ) -> Option<Cleanup> {
        self.read(query)?;
        self.look_up(book, threshold, query)
    }

    /// The item of `book` that has the seed last read, if it is found for `query`.
    pub fn look_up(
        &mut self,
        book: &impl Lookup,
        threshold: &Threshold,
        query: &[u64],
    ) -> Option<Cleanup> {
        let (level, words) = (self.level, self.expansion.seed_words());
        let (work, seeds) = self.words.split_at_mut(self.work);
        let vectors = &mut work[..2 * query.len()];
        let measure = |index| {
            let vector = &mut vectors[..query.len()];
            book.write_vector(index, vector);
            Match { distance: kernels::distance(level, vector, query), index }
        };
        let items = book.with_seed(&seeds[..words], &seeds[words..2 * words]);
        let contenders: Contenders = items.into_iter().map(measure).collect();
        Some(contenders.within(u32::MAX))
            .filter(|contenders| !contenders.is_empty())
            .map(|all| Cleanup::judge(threshold, all, true, |a, b| book.apart(a, b, vectors)))
            .filter(|answer| answer.found)
    }
}
