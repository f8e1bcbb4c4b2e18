//! From a noisy vector back to its seed.

use rule90_core::cleanup::{self, SeedReader};
use rule90_core::{Expansion, bits, verdict};

use super::Growth;
use crate::error::check_range;
use crate::runtime::memory::Words;
use crate::runtime::{cost, level, parallel};
use crate::{Hypervector, Result};

/// The seed that each vector is a noisy expansion of, and whether one was found.
///
/// A seed is found when the automaton's checks agree on it and its expansion is far closer than
/// chance allows. At 10,000 bits and 107 cells, that works up to about 36% flipped bits.
///
/// This is no verdict. Only the first row tells a seed from its complement, and near the decoder's
/// limit a wrong seed can pass. [`Codebook::cleanup`](crate::Codebook::cleanup) rules both out.
pub fn decode(vectors: &Hypervector, seed_bits: usize) -> Result<(Hypervector, Vec<bool>)> {
    let expansion = Growth { dim: vectors.dim(), seed_bits, ..Growth::default() }.check()?;
    check_range("the seed length", seed_bits, 1..=vectors.dim())?;
    let chance = verdict::independent_limit(vectors.dim(), 1.0);
    let scratch = cleanup::scratch_words(expansion);
    let start = || Ok(SeedReader::new(level(), expansion, Words::zeros(1, scratch)?));
    let read = parallel::map(vectors.len(), cost::decoding(expansion), start, |reader, index| {
        let found = reader.read(vectors.row(index)).is_some_and(|distance| distance <= chance);
        Ok((reader.seed().to_vec(), found))
    })?;
    let seeds = Hypervector::from_fn(read.len(), seed_bits, cost::STEP, |index, row| {
        bits::xor(row, &read[index].0)
    })?;
    Ok((seeds, read.into_iter().map(|(_, found)| found).collect()))
}

/// A decoder with working memory of its own.
pub(crate) fn seed_reader(expansion: Expansion) -> SeedReader<Words> {
    SeedReader::new(level(), expansion, Words::on_heap(cleanup::scratch_words(expansion)))
}
