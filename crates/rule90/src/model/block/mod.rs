//! Sparse block codes (Laiho and others): each block has one active cell, and a vector keeps its index.

use rule90_core::{greatest, seeds};

use super::cyclic::{Cyclic, Embedding, Geometry};
use crate::Result;
use crate::runtime::{checkpoint, memory};

/// About how many phasors stand for a vector in a factorization.
const PHASORS: usize = 4096;
/// The blocks that are counted at a time, and the most cells that they have.
const STRIP: usize = 64;
const STRIP_CELLS: usize = 1 << 14;

/// A batch of sparse block codes, also known as BSBC. A single vector is a batch of one.
///
/// Its dimension counts blocks, and its modulus is their size. Binding adds indices, which is the
/// circular convolution of each block. Similarity is the share of blocks that agree, and a bundle has
/// the commonest index of each block.
///
/// ```
/// use rule90::BlockCode;
///
/// let codes = BlockCode::from_slice(&[1, 7, 4, 0, 1, 2, 4, 3], 4, 8)?;
/// assert_eq!(codes.similarity(&codes.select(&[0])?)?, [1.0, 0.5]);
/// # Ok::<(), rule90::Error>(())
/// ```
pub type BlockCode = Cyclic<Blocks>;

/// How near the indices of a [`BlockCode`] are: equal or not.
#[derive(Clone, Copy, Debug)]
pub struct Blocks;

impl Geometry for Blocks {
    const NAME: &'static str = "block";
    const SETTING: &'static str = "block size";
    const USUAL_MODULUS: usize = 16;
    const IS_CIRCLE: bool = false;

    fn step(_: usize) -> f64 {
        1.0
    }

    fn chance(size: usize) -> (f64, f64) {
        let agreeing = (size as f64).recip();
        (agreeing, (agreeing * (1.0 - agreeing)).sqrt())
    }

    /// Few blocks agree by chance, so their count has a far heavier tail than a normal one. This is
    /// Chernoff's bound for it.
    fn reach(sigmas: f64, dim: usize, size: usize) -> f64 {
        let chance = Self::chance(size).0;
        let nats = |share: f64| {
            let parts = [(share, chance), (1.0 - share, 1.0 - chance)];
            dim as f64
                * parts.map(|(share, chance)| share * libm::log(share / chance)).iter().sum::<f64>()
        };
        let (mut low, mut high) = (chance, 1.0);
        for _ in 0..20 {
            let middle = low.midpoint(high);
            *if nats(middle) < sigmas * sigmas / 2.0 { &mut low } else { &mut high } = middle;
        }
        (high - chance) / (1.0 - chance)
    }

    fn bundle(vectors: &BlockCode, weights: &[f64]) -> Result<Vec<u16>> {
        modes(vectors, weights)
    }

    #[inline(always)]
    fn width(size: usize) -> usize {
        size
    }

    fn embedding(size: usize) -> Embedding {
        let table = (0..2 * size).map(|at| f32::from(at == size) - (size as f32).recip()).collect();
        Embedding { table, width: size, start: size, stride: -1 }
    }

    #[inline(always)]
    fn dot(numbers: &[f32], index: usize, _: &Embedding) -> f32 {
        // The numbers are sums of such vectors, so those of a block add up to zero.
        numbers[index]
    }

    #[inline(always)]
    fn shift(numbers: &mut [f32], index: usize, _: &Embedding) {
        numbers.rotate_right(index);
    }

    fn nearest(numbers: &[f32], _: usize) -> u16 {
        greatest(numbers) as u16
    }

    /// A block that a term was taken out of has a lower peak, and says nothing of the other terms.
    fn left_of(numbers: &[f32], size: usize, _: impl Fn(usize) -> f32) -> Vec<Option<u16>> {
        let full = 0.999 * numbers[greatest(numbers)];
        let index = |block: &[f32]| Some(greatest(block)).filter(|&index| block[index] >= full);
        numbers.chunks_exact(size).map(|block| Some(index(block)? as u16)).collect()
    }

    fn harmonics(dim: usize, size: usize) -> usize {
        (PHASORS / dim).clamp(1, size / 2)
    }
}

/// The residue with the most weight at each position. A hash of the residues that tie picks among them,
/// so that the order of the vectors does not matter, and no residue is favoured.
pub(super) fn modes<G: Geometry>(vectors: &Cyclic<G>, weights: &[f64]) -> Result<Vec<u16>> {
    let (dim, size) = (vectors.dim(), vectors.modulus());
    let strip = (STRIP_CELLS / size).clamp(1, STRIP);
    let (mut votes, mut modes) = (vec![0.0; strip * size], memory::with_capacity(dim)?);
    let (mut column, mut tied) = (memory::zeros::<u16>(strip, weights.len())?, Vec::new());
    for first in (0..dim).step_by(strip) {
        let count = strip.min(dim - first);
        for (index, &weight) in weights.iter().enumerate() {
            for (at, residue) in vectors.residues_of(index).skip(first).take(count).enumerate() {
                votes[at * size + residue] += weight;
                column[at * weights.len() + index] = residue as u16;
            }
        }
        let strips = votes.chunks_exact_mut(size).zip(column.chunks_exact(weights.len()));
        for ((votes, column), position) in strips.zip(first..first + count) {
            // Each residue is looked at once, and its votes are cleared for the next strip.
            let mut most = f64::MIN_POSITIVE;
            tied.clear();
            for &residue in column {
                let weight = std::mem::take(&mut votes[usize::from(residue)]);
                if weight > most {
                    most = weight;
                    tied.clear();
                }
                tied.extend((weight == most).then_some(residue));
            }
            let hash = |residue: u16, key: u64| seeds::stream(key, residue.into());
            let key =
                tied.iter().fold(position as u64, |key, &each| key.wrapping_add(hash(each, 0)));
            modes.push(tied.iter().copied().max_by_key(|&each| hash(each, key)).unwrap_or(0));
        }
        checkpoint()?;
    }
    Ok(modes)
}
