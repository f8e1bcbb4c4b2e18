//! Modular composite representations (Snaider and Franklin): residues that are points on a circle.

use std::f64::consts::TAU;

use super::block::modes;
use super::cyclic::{Cyclic, Embedding, Geometry};
use super::phasor::Complex32;
use crate::Result;
use crate::runtime::{checkpoint, memory};

/// Sines and cosines are rounded to so many parts, so that sums do not depend on their order.
const PARTS: f64 = (1 << 24) as f64;

/// A batch of vectors of residues that bind by addition, known as MCR, or with [`Self::mode`] as CGR.
/// A single vector is a batch of one.
///
/// Similarity falls in a straight line with the distance around the circle, from 1 to -1 at opposite
/// points. A bundle has the residues that are nearest to the sums of those points.
///
/// ```
/// use rule90::Modular;
///
/// let (a, b) = (Modular::from_slice(&[1, 7, 4], 3, 8)?, Modular::from_slice(&[2, 2, 4], 3, 8)?);
/// assert!(a.bind(&b)?.residues().eq([3, 1, 0]));
/// # Ok::<(), rule90::Error>(())
/// ```
pub type Modular = Cyclic<Circle>;

/// How near the residues of [`Modular`] vectors are.
#[derive(Clone, Copy, Debug)]
pub struct Circle;

impl Geometry for Circle {
    const NAME: &'static str = "modular";
    const SETTING: &'static str = "modulus";
    const USUAL_MODULUS: usize = 16;
    const IS_CIRCLE: bool = true;

    fn step(modulus: usize) -> f64 {
        4.0 / modulus as f64
    }

    fn chance(modulus: usize) -> (f64, f64) {
        let part = (modulus as f64).powi(-2);
        match modulus % 2 {
            0 => (0.0, ((1.0 + 8.0 * part) / 3.0).sqrt()),
            _ => (part, ((1.0 + 2.0 * part) / 3.0 - part * part).sqrt()),
        }
    }

    fn reach(sigmas: f64, dim: usize, modulus: usize) -> f64 {
        let (mean, spread) = Self::chance(modulus);
        sigmas * spread / (dim as f64).sqrt() / (1.0 - mean)
    }

    fn bundle(vectors: &Modular, weights: &[f64]) -> Result<Vec<u16>> {
        let (modulus, mut sums) = (vectors.modulus(), memory::zeros::<[f64; 4]>(1, vectors.dim())?);
        let points = Vec::from_iter((0..modulus).map(|residue| {
            let (sine, cosine) = libm::sincos(TAU * residue as f64 / modulus as f64);
            [(PARTS * cosine).round(), (PARTS * sine).round(), residue as f64, 1.0]
        }));
        let largest = weights.iter().fold(f64::MIN_POSITIVE, |most, weight| weight.abs().max(most));
        let scale = libm::ldexp(1.0, -libm::frexp(largest).1);
        for (index, weight) in weights.iter().map(|weight| weight * scale).enumerate() {
            for (sums, residue) in sums.iter_mut().zip(vectors.residues_of(index)) {
                sums.iter_mut().zip(points[residue]).for_each(|(sum, each)| *sum += weight * each);
            }
            checkpoint()?;
        }
        // Points that cancel have no angle. Their mean residue stands in, as in torchhd.
        let least = 2.0 * scale * weights.iter().map(|weight| weight.abs()).sum::<f64>();
        let nearest = |[x, y, residues, count]: [f64; 4]| match x.abs().max(y.abs()) > least {
            true => rounded(libm::atan2(y, x) / TAU * modulus as f64, modulus),
            false => rounded(residues / count, modulus),
        };
        Ok(sums.into_iter().map(nearest).collect())
    }

    #[inline(always)]
    fn width(_: usize) -> usize {
        2
    }

    fn embedding(modulus: usize) -> Embedding {
        let point = |residue| super::phasor::kernels::turn(residue as f64 / modulus as f64);
        let table = (0..modulus).map(point).flat_map(|each| [each.re, each.im]).collect();
        Embedding { table, width: 2, start: 0, stride: 2 }
    }

    #[inline(always)]
    fn dot(numbers: &[f32], residue: usize, embedding: &Embedding) -> f32 {
        let point = embedding.of(residue);
        numbers[0] * point[0] + numbers[1] * point[1]
    }

    #[inline(always)]
    fn shift(numbers: &mut [f32], residue: usize, embedding: &Embedding) {
        let point = embedding.of(residue);
        let turned = Complex32::new(numbers[0], numbers[1]) * Complex32::new(point[0], point[1]);
        numbers.copy_from_slice(&[turned.re, turned.im]);
    }

    fn nearest(numbers: &[f32], modulus: usize) -> u16 {
        rounded(libm::atan2(numbers[1].into(), numbers[0].into()) / TAU * modulus as f64, modulus)
    }

    /// A point's chance to be kept goes by its length, so on average the vector is still the numbers.
    fn left_of(numbers: &[f32], modulus: usize, lot: impl Fn(usize) -> f32) -> Vec<Option<u16>> {
        let (points, length) =
            (numbers.as_chunks::<2>().0, |&[x, y]: &[f32; 2]| libm::hypotf(x, y));
        let full = 0.999 * points.iter().map(length).fold(0.0, f32::max);
        let residue = |(at, point): (usize, &[f32; 2])| {
            (length(point) >= lot(at) * full).then(|| Self::nearest(point, modulus))
        };
        points.iter().enumerate().map(residue).collect()
    }

    fn harmonics(_: usize, _: usize) -> usize {
        1
    }
}

/// The residue that is nearest to `value`. What is halfway but for rounding goes to the even one.
fn rounded(value: f64, modulus: usize) -> u16 {
    (((value * 1024.0).round() / 1024.0).round_ties_even() as i64).rem_euclid(modulus as i64) as u16
}

impl Modular {
    /// The commonest residue at each position, which is how CGR bundles. Ties are broken by a hash.
    pub fn mode(&self) -> Result<Self> {
        require!(!self.is_empty(), "there are no vectors to bundle");
        Self::from_slice(&modes(self, &vec![1.0; self.len()])?, self.dim(), self.modulus())
    }
}
