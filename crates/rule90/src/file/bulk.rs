//! The vectors or seeds that make up most of a large file. They go straight to their place in
//! memory, where other tensors are copied twice.

use rule90_core::bits;
use serde_json::Value;

use super::Source;
use crate::Result;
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
                let stride = bits::padded_words(dim);
                let mut words = Words::stale(source.size() / dim.div_ceil(8), stride)?;
                read_rows(source, dim, &mut words, stride)?;
                Some(Self::Vectors(words))
            }
            "seeds"
                if let Some(bits) = fitting(&settings["growth"]["seed_bits"], MAX_SEED_BITS) =>
            {
                let mut words = memory::zeros(source.size() / bits.div_ceil(8), bits.div_ceil(64))?;
                read_rows(source, bits, &mut words, bits.div_ceil(64))?;
                Some(Self::Seeds(words))
            }
            _ => None,
        })
    }
}

/// Reads rows of `width` bits, from whole bytes a row to `stride` words a row.
fn read_rows(source: &dyn Source, width: usize, words: &mut [u64], stride: usize) -> Result<()> {
    let each = width.div_ceil(8);
    let unpack = |packed: &[u8], rows: &mut [u64], (): &mut ()| {
        let mut done = 0;
        if stride == 2 {
            // A seed of the usual length is one move of 16 bytes, as long as another follows it.
            let (pairs, high) = (rows.as_chunks_mut().0, bits::low_mask(width - 64));
            for (pair, bytes) in pairs.iter_mut().zip(packed.windows(16).step_by(each)) {
                let [low_word, high_word]: [u64; 2] = bytemuck::pod_read_unaligned(bytes);
                (*pair, done) = ([low_word, high_word & high], done + 1);
            }
        }
        for (row, bytes) in rows.chunks_exact_mut(stride).zip(packed.chunks_exact(each)).skip(done)
        {
            bytemuck::cast_slice_mut(row)[..each].copy_from_slice(bytes);
            bits::truncate(row, width);
        }
    };
    source.fill_rows((words, stride), each, unpack).map(drop)
}
