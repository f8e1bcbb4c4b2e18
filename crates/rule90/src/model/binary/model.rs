//! Bits as a [`Model`].

use bytemuck::cast_slice;
use rule90_core::{Rows, bits, inlined};

use super::{Hypervector, bind};
use crate::Result;
use crate::file::{Opened, Tensor};
use crate::model::Model;
use crate::runtime::memory::{self, Block};
use crate::runtime::{cost, level};

impl Model for Hypervector {
    const NAME: &'static str = "binary";
    const TENSOR: &'static str = "vectors";
    type Distance = u32;
    type Unit = Block;

    delegate!();

    fn to_floats(&self) -> Result<Vec<f32>> {
        memory::collect(self.to_signs()?.into_iter().map(f32::from))
    }

    #[inline]
    fn bind(&self, other: &Self) -> Result<Self> {
        bind(&[self, other])
    }

    fn unbind(&self, other: &Self) -> Result<Self> {
        bind(&[self, other])
    }

    fn similarity(&self, other: &Self) -> Result<Vec<f32>> {
        let cosine = |distance| (1.0 - 2.0 * f64::from(distance) / self.dim as f64) as f32;
        Ok(self.hamming(other)?.into_iter().map(cosine).collect())
    }

    fn distances(&self, other: &Self) -> Result<Vec<u32>> {
        self.hamming(other)
    }

    fn sigmas(&self, distance: u32) -> f64 {
        (self.dim as f64 - 2.0 * f64::from(distance)) / (self.dim as f64).sqrt()
    }

    fn rotations(dim: usize) -> usize {
        dim
    }

    fn bind_rotated<I>(&self, len: usize, factors: impl Fn(usize) -> I + Sync) -> Result<Self>
    where
        I: ExactSizeIterator<Item = (usize, usize)>,
    {
        let count = if len > 0 { factors(0).len() } else { 0 };
        Self::from_fn(len, self.dim, (1 + count) as f64 * cost::WORD, |at, row| {
            level().vectorize(inlined!(|| {
                for (index, shift) in factors(at) {
                    bits::xor_rotated(row, self.row(index), self.dim, shift);
                }
            }));
        })
    }

    #[inline]
    fn units(&self) -> &[Block] {
        cast_slice(self.rows().words())
    }

    fn tensor<'a>(name: &'static str, units: &'a [Block], dim: usize) -> Tensor<'a> {
        Tensor::packed(name, Rows::new(cast_slice(units), bits::padded_words(dim)), dim)
    }

    fn from_tensor(file: &Opened, name: &str, dim: usize, _: usize) -> Result<Self> {
        match name {
            Self::TENSOR => Self::saved_in(file, dim),
            _ => Self::from_packed(file.bytes(name)?, dim),
        }
    }
}
