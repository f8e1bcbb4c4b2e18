//! Phases rounded to bytes, which stay in the cache four times as long as floats.
//!
//! Their rounding moves a similarity by a few thousandths of what chance does. That of a query can do
//! far more, if a few of its components dwarf the rest.

use bytemuck::cast_slice;
use rule90_core::inlined;
use rule90_core::kernels::dot_bytes;

use crate::model::dense::kernels::nearest_integer;
use crate::model::phasor::Complex32;
use crate::runtime::{level, memory};
use crate::{Phasor, Result};

/// What a magnitude of one is rounded to in an item, and the greatest magnitude in a query.
const ITEM_SCALE: f32 = 127.0;
const QUERY_SCALE: f32 = 1000.0;
/// So many products of those add up without overflow.
const PIECE: usize = 1 << 14;

/// The real and imaginary parts of a codebook's items.
pub(super) struct Table {
    bytes: Vec<i8>,
    width: usize,
}

impl Table {
    pub fn new(phases: &Phasor) -> Result<Self> {
        let floats: &[f32] = cast_slice(phases.components());
        let mut bytes = memory::zeros(floats.len(), 1)?;
        level().vectorize(inlined!(|| {
            for (byte, each) in bytes.iter_mut().zip(floats) {
                *byte = nearest_integer(each * ITEM_SCALE) as i8;
            }
        }));
        Ok(Self { bytes, width: 2 * phases.dim() })
    }

    #[inline(always)]
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[i8]> {
        self.bytes.chunks_exact(self.width)
    }
}

/// A query in integers, while some phases are unbound from it.
pub(super) struct Probe {
    numbers: Vec<i16>,
    scale: f32,
}

impl Probe {
    #[inline(always)]
    pub fn new(query: &[Complex32]) -> Result<Self> {
        // The bits of positive floats are in the order of the floats.
        let greatest = query.iter().map(|each| each.norm_sqr().to_bits()).fold(0, u32::max);
        let scale = QUERY_SCALE / f32::from_bits(greatest).max(1e-30).sqrt();
        Ok(Self { numbers: memory::zeros(2, query.len())?, scale })
    }

    /// The most that rounding moves the query, as a length.
    pub fn error(&self) -> f32 {
        0.5 * (self.numbers.len() as f32).sqrt() / self.scale
    }

    /// The dot product of each item with `unbound`, which has the magnitudes of the query.
    #[inline(always)]
    pub fn dots(&mut self, unbound: &[Complex32], items: &Table) -> impl Iterator<Item = f32> {
        let Self { ref mut numbers, scale } = *self;
        for (number, each) in numbers.iter_mut().zip(cast_slice::<_, f32>(unbound)) {
            *number = nearest_integer(each * scale) as i16;
        }
        items.rows().map(move |item| {
            let pieces = item.chunks(PIECE).zip(numbers.chunks(PIECE));
            pieces.map(|(a, b)| dot_bytes(level(), a, b) as f32).sum::<f32>() / (ITEM_SCALE * scale)
        })
    }
}
