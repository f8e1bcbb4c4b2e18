//! From a noisy vector back to its seed.

use rule90_core::cleanup::{self, SeedReader};
use rule90_core::{Expansion, bits, kernels, verdict};

use super::{Growth, beliefs};
use crate::error::check_range;
use crate::runtime::memory::Words;
use crate::runtime::{cost, level, parallel};
use crate::{Hypervector, Reals, Result};

/// The seed that each vector is a noisy expansion of, and whether one was found.
///
/// A seed is found when the automaton's checks agree on it and its expansion is far closer than
/// chance allows. At 10,000 bits and 107 cells, that works up to about 36% flipped bits.
///
/// This is no verdict. Only the first row tells a seed from its complement, and near the decoder's
/// limit a wrong seed can pass. [`Codebook::cleanup`](crate::Codebook::cleanup) rules both out.
pub fn decode(vectors: &Hypervector, seed_bits: usize) -> Result<(Hypervector, Vec<bool>)> {
    decode_any(vectors, None, seed_bits)
}

/// The same for real values. Their magnitudes take it further than their signs go: at 10,000 values
/// and 107 cells, to a cosine of about 0.23.
pub fn decode_reals(queries: &Reals, seed_bits: usize) -> Result<(Hypervector, Vec<bool>)> {
    decode_any(queries.signs(), Some(queries), seed_bits)
}

fn decode_any(
    vectors: &Hypervector,
    reals: Option<&Reals>,
    seed_bits: usize,
) -> Result<(Hypervector, Vec<bool>)> {
    let expansion = Growth { dim: vectors.dim(), seed_bits, ..Growth::default() }.check()?;
    check_range("the seed length", seed_bits, 1..=vectors.dim())?;
    let chance = verdict::independent_limit(vectors.dim(), 1.0);
    let scratch = cleanup::scratch_words(expansion);
    let start = || Ok(SeedReader::new(level(), expansion, Words::zeros(1, scratch)?));
    let nanos = reals.map_or(cost::decoding(expansion), |_| cost::soft_decoding(expansion));
    let read = parallel::map(vectors.len(), nanos, start, |reader, index| {
        let distance = reader.read(vectors.row(index)).filter(|&distance| distance <= chance);
        let Some(reals) = reals else { return Ok((reader.seed().to_vec(), distance.is_some())) };
        // Near their limit, the signs alone may lead to a seed that is partly wrong.
        let found = distance.is_some_and(|distance| 3 * distance as usize <= vectors.dim())
            || read_beliefs(reader, expansion, reals, index)?;
        let first_row = reals.row(index)[..seed_bits].iter().enumerate();
        let lean =
            first_row.map(|(at, &value)| if bits::get(reader.seed(), at) { -value } else { value });
        let seed = if lean.sum::<f64>() < 0.0 { reader.twin() } else { reader.seed() };
        Ok((seed.to_vec(), found))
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

/// Has `reader` read the seed of the real-valued query at `index`, and says whether one was found.
pub(crate) fn read_beliefs(
    reader: &mut SeedReader<Words>,
    code: Expansion,
    reals: &Reals,
    index: usize,
) -> Result<bool> {
    let (signs, chance) = (reals.signs().row(index), verdict::independent_limit(code.dim, 1.0));
    let mut vector = Words::on_heap(signs.len());
    beliefs::propagate(code, reals.row(index), |beliefs| {
        // The beliefs take the place of the signs, as far as they go.
        vector.copy_from_slice(signs);
        let believed = Hypervector::from_sums(beliefs)?;
        vector[..beliefs.len() / 64].copy_from_slice(&believed.row(0)[..beliefs.len() / 64]);
        if reader.read(&vector).is_none() {
            return Ok(false);
        }
        code.expand(reader.seed(), &mut vector);
        Ok(kernels::distance(level(), &vector, signs) <= chance)
    })
}
