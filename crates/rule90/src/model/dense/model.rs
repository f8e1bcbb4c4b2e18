//! Dense vectors as a [`Model`].

use bytemuck::cast_slice;
use safetensors::Dtype;

use super::{Binding, Dense};
use crate::Result;
use crate::file::{Opened, Tensor};
use crate::model::Model;
use crate::runtime::{cost, memory, parallel};

impl<B: Binding> Dense<B> {
    /// The floats in a vector of `dim` components.
    pub(crate) fn floats(dim: usize) -> usize {
        dim * size_of::<B::Component>() / size_of::<f32>()
    }

    fn identity(dim: usize) -> Result<Self> {
        Ok(Self::from_rows(1, dim, cost::WORD, |_, row| B::identity(row))?.of_unit_components())
    }
}

impl<B: Binding> Model for Dense<B> {
    const NAME: &'static str = B::NAME;
    const TENSOR: &'static str = "components";
    type Distance = f32;
    type Unit = B::Component;

    delegate!();
    delegate! {
        bind(&self, other: &Self) -> Result<Self>; unbind(&self, other: &Self) -> Result<Self>;
        similarity(&self, other: &Self) -> Result<Vec<f32>>;
    }

    fn to_floats(&self) -> Result<Vec<f32>> {
        memory::collect(cast_slice(self.components()).iter().copied())
    }

    fn distances(&self, other: &Self) -> Result<Vec<f32>> {
        Ok(self.similarity(other)?.into_iter().map(|cosine| 1.0 - cosine).collect())
    }

    fn sigmas(distance: f32, dim: usize) -> f64 {
        (1.0 - f64::from(distance)) * (Self::floats(dim) as f64).sqrt()
    }

    fn bundle_all(dim: usize, mut batches: impl Iterator<Item = Result<Self>>) -> Result<Self> {
        let zero = Self::from_slice(&memory::zeros(1, dim)?, dim)?;
        batches.try_fold(zero, |sum, batch| sum.add(1.0, &batch?.bundle()?))
    }

    fn rotations(dim: usize) -> usize {
        B::rotations(dim)
    }

    fn bind_rotated<I>(&self, len: usize, factors: impl Fn(usize) -> I + Sync) -> Result<Self>
    where
        I: ExactSizeIterator<Item = (usize, usize)>,
    {
        let product = |(): &mut (), at| {
            let rotated = factors(at).map(|(index, shift)| B::rotate(&self.item(index)?, shift));
            rotated.reduce(|a, b| a?.bind(&b?)).unwrap_or_else(|| Self::identity(self.dim))
        };
        let products = parallel::map(len, cost::STEP * self.dim as f64, || Ok(()), product)?;
        if len == 0 { self.select(&[]) } else { Self::concat(&Vec::from_iter(&products)) }
    }

    fn units(&self) -> &[B::Component] {
        self.components()
    }

    fn tensor<'a>(name: &'static str, units: &'a [B::Component], _: usize) -> Tensor<'a> {
        Tensor::list(name, Dtype::F32, cast_slice(units))
    }

    fn from_tensor(file: &Opened, name: &str, dim: usize) -> Result<Self> {
        Self::from_slice(&file.numbers(name)?, dim)
    }
}
