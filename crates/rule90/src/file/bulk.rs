//! The vectors or seeds that make up most of a large file. They go straight to their place in
//! memory, where other tensors are copied twice.

use rule90_core::bits;
use serde_json::Value;

use crate::Result;
use crate::file::Source;
use crate::limits::{MAX_DIM, MAX_SEED_BITS};
use crate::runtime::memory::{self, Words};

pub(super) enum Bulk {
    /// In whole blocks.
    Vectors(Words),
    /// In whole words.
    Seeds(Vec<u64>),
}

impl Bulk {
    /// Reads the tensor `name`, if it is one of these and its `shape` fits the `settings`.
    pub fn read(
        name: &str,
        shape: &[usize],
        settings: &Value,
        source: &dyn Source,
    ) -> Result<Option<Self>> {
        let fitting = |bits: &Value, most: usize| {
            let bits = bits.as_u64().filter(|bits| (1..=most as u64).contains(bits))? as usize;
            (shape.last() == Some(&bits.div_ceil(8))).then_some(bits)
        };
        Ok(match name {
            "vectors" if let Some(dim) = fitting(&settings["dim"], MAX_DIM) => {
                Some(Self::Vectors(read_vectors(source, dim)?))
            }
            "seeds"
                if let Some(bits) = fitting(&settings["growth"]["seed_bits"], MAX_SEED_BITS) =>
            {
                Some(Self::Seeds(read_seeds(source, bits)?))
            }
            _ => None,
        })
    }
}

fn read_vectors(source: &dyn Source, dim: usize) -> Result<Words> {
    let (each, stride) = (dim.div_ceil(8), bits::padded_words(dim));
    let mut words = Words::stale(source.size() / each, stride)?;
    let copy = |packed: &[u8], rows: &mut [u64], (): &mut ()| {
        for (row, bytes) in rows.chunks_exact_mut(stride).zip(packed.chunks_exact(each)) {
            bytemuck::cast_slice_mut(row)[..each].copy_from_slice(bytes);
            bits::truncate(row, dim);
        }
    };
    source.fill_rows((&mut words, stride), each, copy).map(drop)?;
    Ok(words)
}

fn read_seeds(source: &dyn Source, seed_bits: usize) -> Result<Vec<u64>> {
    let (each, words) = (seed_bits.div_ceil(8), seed_bits.div_ceil(64));
    let mut seeds = memory::zeros(source.size() / each, words)?;
    source.each_block(each, |start, packed| {
        unpack_seeds(packed, seed_bits, &mut seeds[start / each * words..]);
        Ok(())
    })?;
    Ok(seeds)
}

/// From whole bytes a seed to whole words.
fn unpack_seeds(packed: &[u8], seed_bits: usize, seeds: &mut [u64]) {
    let (each, words, mut done) = (seed_bits.div_ceil(8), seed_bits.div_ceil(64), 0);
    if words == 2 {
        // Where the next seed follows, one of the usual length is one move.
        let (pairs, high) = (seeds.as_chunks_mut().0, bits::low_mask(seed_bits - 64));
        for (pair, bytes) in pairs.iter_mut().zip(packed.windows(16).step_by(each)) {
            let [low_word, high_word]: [u64; 2] = bytemuck::pod_read_unaligned(bytes);
            (*pair, done) = ([low_word, high_word & high], done + 1);
        }
    }
    for (seed, bytes) in seeds.chunks_exact_mut(words).zip(packed.chunks_exact(each)).skip(done) {
        bytemuck::cast_slice_mut(seed)[..each].copy_from_slice(bytes);
        bits::truncate(seed, seed_bits);
    }
}
