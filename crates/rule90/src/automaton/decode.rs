//! From a noisy vector back to its seed.

use rule90_core::decoder::Decoder;
use rule90_core::{Expansion, bits, kernels};

use super::Growth;
use crate::runtime::memory::Words;
use crate::runtime::{level, parallel};
use crate::{Hypervector, Result, verdict};

/// The seed that each vector is a noisy expansion of, and whether one was found.
///
/// A seed is found when the automaton's checks agree on it and its expansion is far closer than
/// chance allows. At 10,000 bits and 107 cells, that works up to about 36% flipped bits.
pub fn decode(vectors: &Hypervector, seed_bits: usize) -> Result<(Hypervector, Vec<bool>)> {
    let expansion = Growth { dim: vectors.dim(), seed_bits, ..Growth::default() }.check()?;
    require!(
        seed_bits <= vectors.dim(),
        "{} bits cannot hold a seed of {seed_bits}",
        vectors.dim()
    );
    let chance = verdict::independent_limit(vectors.dim(), 1.0);
    let start = || Ok(SeedReader::new(expansion));
    let read =
        parallel::map(vectors.len(), SeedReader::nanos(expansion), start, |reader, index| {
            let found = reader.read(vectors.row(index)).is_some_and(|distance| distance <= chance);
            Ok((reader.seed().to_vec(), found))
        })?;
    let seeds = Hypervector::from_fn(read.len(), seed_bits, 1.0, |index, row| {
        bits::xor(row, &read[index].0)
    })?;
    Ok((seeds, read.into_iter().map(|(_, found)| found).collect()))
}

/// A decoder with its working memory.
pub(crate) struct SeedReader {
    expansion: Expansion,
    decoder: Option<Decoder>,
    scratch: Words,
    seed: Vec<u64>,
    vector: Words,
}

impl SeedReader {
    pub fn new(expansion: Expansion) -> Self {
        let decoder = Decoder::new(expansion);
        Self {
            expansion,
            decoder,
            scratch: Words::on_heap(decoder.map_or(0, Decoder::scratch_words)),
            seed: vec![0; expansion.seed_words()],
            vector: Words::on_heap(bits::padded_words(expansion.dim)),
        }
    }

    /// About how long a noisy vector takes.
    pub fn nanos(expansion: Expansion) -> f64 {
        0.5 * expansion.dim.min(128 * expansion.seed_bits) as f64
    }

    /// Decodes `noisy`, and returns its distance from the seed's expansion. Where there is no
    /// decoder, only a vector without noise is read.
    pub fn read(&mut self, noisy: &[u64]) -> Option<u32> {
        if let Some(decoder) = self.decoder {
            return decoder
                .decode(level(), noisy, &mut self.scratch, &mut self.seed)
                .then(|| self.distance(noisy));
        }
        self.seed.fill(0);
        bits::xor(&mut self.seed, noisy);
        bits::truncate(&mut self.seed, self.expansion.seed_bits);
        (self.expansion.seed_bits <= self.expansion.dim && self.distance(noisy) == 0).then_some(0)
    }

    /// The seed that was last read.
    pub fn seed(&self) -> &[u64] {
        &self.seed
    }

    /// The complement of that seed, which differs from it in the first row alone.
    pub fn twin(&self) -> Vec<u64> {
        let mut twin = self.seed.clone();
        bits::complement(&mut twin, self.expansion.seed_bits);
        twin
    }

    fn distance(&mut self, noisy: &[u64]) -> u32 {
        self.expansion.expand(&self.seed, &mut self.vector);
        kernels::distance(level(), &self.vector, noisy)
    }
}
