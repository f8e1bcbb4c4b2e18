//! Vectors of residues as a [`Model`].

use std::borrow::Cow;

use bytemuck::{cast_slice, cast_slice_mut};
use rule90_core::{inlined, seeds};
use safetensors::Dtype;

use super::residue::{Residue, with_residue};
use super::{Cyclic, Geometry, read, residue_bytes, similarity};
use crate::Result;
use crate::file::{Opened, Tensor};
use crate::model::phasor::{Complex32, Phasor, kernels};
use crate::model::{Angular, Bundling, Commutes, Linear, Model};
use crate::runtime::{cost, memory};

impl<G: Geometry> Model for Cyclic<G> {
    const NAME: &'static str = G::NAME;
    const TENSOR: &'static str = "residues";
    const SETTING: Option<&'static str> = Some(G::SETTING);
    type Distance = f32;
    type Unit = u8;

    delegate! {
        len(&self) -> usize; dim(&self) -> usize; nbytes(&self) -> usize; modulus(&self) -> usize;
        select(&self, indices: &[usize]) -> Result<Self>;
        permute(&self, shift: i64) -> Result<Self>;
        bundle(&self) -> Result<Self>; bundle_weighted(&self, weights: &[f64]) -> Result<Self>;
        bind(&self, other: &Self) -> Result<Self>; unbind(&self, other: &Self) -> Result<Self>;
        similarity(&self, other: &Self) -> Result<Vec<f32>>;
    }

    fn random(len: usize, dim: usize, seed: Option<u64>) -> Result<Self> {
        Self::random(len, dim, G::USUAL_MODULUS, seed)
    }

    fn random_in(len: usize, dim: usize, modulus: usize, seed: Option<u64>) -> Result<Self> {
        Self::random(len, dim, modulus, seed)
    }

    fn checked_modulus(dim: usize, modulus: usize) -> Result<usize> {
        let modulus = if modulus == 0 { G::USUAL_MODULUS } else { modulus };
        Self::check_shape(dim, modulus).map(|()| modulus)
    }

    fn concat(batches: &[&Self]) -> Result<Self> {
        Self::concat(batches)
    }

    fn to_floats(&self) -> Result<Vec<f32>> {
        let embedding = G::embedding(self.modulus);
        let mut floats = memory::zeros(self.len * self.dim, embedding.width)?;
        for (numbers, residue) in floats.chunks_exact_mut(embedding.width).zip(self.residues()) {
            numbers.iter_mut().zip(embedding.of(residue.into())).for_each(|(to, &from)| *to = from);
        }
        Ok(floats)
    }

    fn distances(&self, other: &Self) -> Result<Vec<f32>> {
        Ok(self.similarity(other)?.into_iter().map(|each| 1.0 - each).collect())
    }

    fn sigmas(&self, distance: f32) -> f64 {
        let (mean, spread) = G::chance(self.modulus);
        (1.0 - f64::from(distance) - mean) / spread * (self.dim as f64).sqrt()
    }

    fn rotations(dim: usize) -> usize {
        dim
    }

    fn bind_rotated<I>(&self, len: usize, factors: impl Fn(usize) -> I + Sync) -> Result<Self>
    where
        I: ExactSizeIterator<Item = (usize, usize)>,
    {
        let product = inlined!(|at, row: &mut [u8]| with_residue!(self.modulus, T, modulus => {
            row.fill(0);
            for (index, shift) in factors(at) {
                let (head, tail) = cast_slice::<_, T>(self.row(index)).split_at(self.dim - shift);
                let (start, rest) = cast_slice_mut::<_, T>(row).split_at_mut(shift);
                for (sums, part) in [(start, tail), (rest, head)] {
                    sums.iter_mut().zip(part).for_each(|(sum, &each)| *sum = sum.plus(each, modulus));
                }
            }
        }));
        Self::from_rows(len, self.dim, self.modulus, product)
    }

    fn units(&self) -> &[u8] {
        self.bytes()
    }

    fn tensor<'a>(name: &'static str, units: &'a [u8], _: usize) -> Tensor<'a> {
        Tensor::list(name, Dtype::U8, units)
    }

    fn from_tensor(file: &Opened, name: &str, dim: usize, modulus: usize) -> Result<Self> {
        Self::check_shape(dim, modulus)?;
        let bytes = file.bytes(name)?;
        verify!(bytes.len().is_multiple_of(residue_bytes(modulus)), "its residues are not whole");
        Self::from_slice(&memory::collect(read(bytes, modulus))?, dim, modulus)
    }
}

impl<G: Geometry> Cyclic<G> {
    /// Adds to each component of `numbers` the residue of a vector, or subtracts it.
    fn shift_numbers(&self, index: usize, subtract: bool, numbers: &mut [f32]) {
        let embedding = G::embedding(self.modulus);
        for (numbers, residue) in
            numbers.chunks_exact_mut(embedding.width).zip(self.residues_of(index))
        {
            G::shift(
                numbers,
                if subtract && residue > 0 { self.modulus - residue } else { residue },
                &embedding,
            );
        }
    }
}

impl<G: Geometry> Linear for Cyclic<G> {
    const BUNDLING: Bundling = Bundling::Nearest;

    fn width(&self) -> usize {
        self.dim * G::width(self.modulus)
    }

    fn dot(&self, index: usize, numbers: &[f32]) -> f32 {
        let embedding = G::embedding(self.modulus);
        let pairs = numbers.chunks_exact(embedding.width).zip(self.residues_of(index));
        pairs.map(|(numbers, residue)| f64::from(G::dot(numbers, residue, &embedding))).sum::<f64>()
            as f32
    }

    fn length(&self, _: usize) -> f32 {
        (self.dim as f32).sqrt()
            * crate::model::dense::kernels::norm(G::embedding(self.modulus).of(0))
    }

    fn add_to(&self, index: usize, weight: f32, sum: &mut [f32]) {
        let embedding = G::embedding(self.modulus);
        for (sum, residue) in sum.chunks_exact_mut(embedding.width).zip(self.residues_of(index)) {
            sum.iter_mut().zip(embedding.of(residue)).for_each(|(sum, each)| *sum += weight * each);
        }
    }

    fn bind_numbers(&self, index: usize, shift: usize, numbers: &mut [f32]) -> Result<()> {
        numbers.rotate_right(shift * G::width(self.modulus));
        self.shift_numbers(index, false, numbers);
        Ok(())
    }

    fn unbind_numbers(&self, index: usize, shift: usize, numbers: &mut [f32]) -> Result<()> {
        self.shift_numbers(index, true, numbers);
        numbers.rotate_left(shift * G::width(self.modulus));
        Ok(())
    }

    fn flattened(&self, mut sum: Vec<f32>) -> Vec<f32> {
        let embedding = G::embedding(self.modulus);
        let filled = sum
            .chunks_exact_mut(embedding.width)
            .filter(|numbers| numbers.iter().any(|&each| each != 0.0));
        filled.for_each(|numbers| {
            numbers.copy_from_slice(embedding.of(G::nearest(numbers, self.modulus).into()))
        });
        sum
    }

    fn nearest_to_sums(&self, sums: &[f32]) -> Result<Self> {
        Self::nearest_to(sums, self.dim, self.modulus)
    }

    fn bundle_all(
        &self,
        batches: &mut dyn Iterator<Item = Result<(Self, Vec<i32>)>>,
    ) -> Result<(Self, Option<Vec<f64>>)> {
        // A residue is smaller than any sum of it would be, so the batches are kept.
        let (batches, counts): (Vec<_>, Vec<_>) = batches.collect::<Result<_>>()?;
        let weights = Vec::from_iter(counts.concat().into_iter().map(f64::from));
        let bundle = match batches.is_empty() {
            true => self.bind_rotated(1, |_| std::iter::empty()),
            false => Self::concat(&Vec::from_iter(&batches))?.bundle_weighted(&weights),
        };
        Ok((bundle?, None))
    }
}

impl<G: Geometry> Angular for Cyclic<G> {
    fn compare(a: &[u8], b: &[u8], modulus: usize) -> f32 {
        similarity::<G>(a, b, modulus)
    }

    fn chance(modulus: usize) -> f32 {
        G::chance(modulus).0 as f32
    }

    fn reach(sigmas: f32, dim: usize, modulus: usize) -> f32 {
        G::reach(sigmas.into(), dim, modulus) as f32
    }

    fn reach_of_phasors(sigmas: f32, dim: usize, modulus: usize) -> f32 {
        // A few harmonics only estimate the similarity, so the error of that comes on top.
        let harmonics = G::harmonics(dim, modulus);
        let error =
            if harmonics > 1 { sigmas / ((2 * dim * harmonics) as f32).sqrt() } else { 0.0 };
        Self::reach(sigmas, dim, modulus).hypot(error)
    }

    fn phasors(&self) -> Result<Cow<'_, Phasor>> {
        let (modulus, harmonics) = (self.modulus, G::harmonics(self.dim, self.modulus));
        let circle =
            Vec::from_iter((0..modulus).map(|at| kernels::turn(at as f64 / modulus as f64)));
        let fill = |index, row: &mut [Complex32]| {
            with_residue!(modulus, T, narrow => {
                // One harmonic at a time, so that no angle waits for the one before.
                let residues = cast_slice::<_, T>(self.row(index));
                let mut angles = residues.to_vec();
                for harmonic in 0..harmonics {
                    if harmonic > 0 {
                        angles.iter_mut().zip(residues).for_each(|(angle, &each)| *angle = angle.plus(each, narrow));
                    }
                    let phasors = row.chunks_exact_mut(harmonics).zip(&angles);
                    phasors.for_each(|(phasors, &angle)| phasors[harmonic] = circle[usize::from(angle)]);
                }
            })
        };
        Ok(Cow::Owned(
            Phasor::from_rows(self.len, self.dim * harmonics, cost::STEP, fill)?
                .of_unit_components(),
        ))
    }

    fn nearest_to(numbers: &[f32], dim: usize, modulus: usize) -> Result<Self> {
        let lot = |at: usize| seeds::stream(1, at as u64) as f32 / u64::MAX as f32;
        let random = |at| (seeds::stream(0, at) % modulus as u64) as u16;
        let left = G::left_of(numbers, modulus, lot).into_iter().zip(0..);
        let residues = left.map(|(residue, at)| residue.unwrap_or_else(|| random(at)));
        Self::from_slice(&Vec::from_iter(residues), dim, modulus)
    }
}

impl<G: Geometry> Commutes for Cyclic<G> {}
