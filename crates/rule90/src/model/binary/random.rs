//! Random vectors and random noise. Each vector of a batch has a ChaCha8 stream of its own.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rule90_core::{bits, inlined};

use super::Hypervector;
use crate::Result;
use crate::runtime::{cost, level, seed_or_fresh};

/// Keeps apart the streams of different uses of one seed.
enum Purpose {
    Vectors = 0,
    Flips = 1,
}

fn stream(seed: u64, purpose: Purpose, index: usize) -> ChaCha8Rng {
    let mut generator = ChaCha8Rng::from_seed(bytemuck::cast([seed, purpose as u64, 0, 0]));
    generator.set_stream(index as u64);
    generator
}

impl Hypervector {
    /// `len` vectors of independent, uniform bits. Without a seed, a fresh one is drawn.
    pub fn random(len: usize, dim: usize, seed: Option<u64>) -> Result<Self> {
        let seed = seed_or_fresh(seed)?;
        Self::from_fn(len, dim, 2.0 * cost::STEP, |index, row| {
            stream(seed, Purpose::Vectors, index).fill_bytes(bytemuck::cast_slice_mut(row));
            bits::truncate(row, dim);
        })
    }

    /// Inverts each bit independently with probability `rate`, which is rounded to 32 binary places.
    pub fn flip(&self, rate: f64, seed: Option<u64>) -> Result<Self> {
        require!((0.0..=1.0).contains(&rate), "the flip rate must be from 0 to 1, not {rate}");
        let (seed, level) = (seed_or_fresh(seed)?, level());
        let rate = (rate * 2_f64.powi(32)).round() as u64;
        Self::from_fn(self.len, self.dim, 2.0 * cost::HASH, |index, row| {
            let mut generator = stream(seed, Purpose::Flips, index);
            row.copy_from_slice(self.row(index));
            for block in row.as_chunks_mut::<8>().0 {
                // Each bit draws a fraction, a place at a time, until it differs from the rate.
                let certain = (rate >> 32).wrapping_neg();
                let (mut flips, mut open, mut digits) = ([certain; 8], [!0; 8], [0_u64; 8]);
                for place in (rate.trailing_zeros()..32).rev() {
                    generator.fill_bytes(bytemuck::cast_slice_mut(&mut digits));
                    let wanted = (rate >> place & 1).wrapping_neg();
                    level.vectorize(inlined!(|| {
                        for ((flips, open), digit) in flips.iter_mut().zip(&mut open).zip(digits) {
                            *flips |= *open & wanted & !digit;
                            *open &= !(digit ^ wanted);
                        }
                    }));
                    if open == [0; 8] {
                        break;
                    }
                }
                bits::xor(block, &flips);
            }
            bits::truncate(row, self.dim);
        })
    }
}
