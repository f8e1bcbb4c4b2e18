//! Position as powers of phasors, on a scene that wraps around at its edges.
//!
//! Component `(k, u, v)` of `X` is the root of unity `exp(-2 pi i u / width)`; that of `Y` has
//! `v / height`, and that of `Z` has `k / 3`. Every triple occurs once, up to conjugation. So unlike
//! random phases they leave no crosstalk, and a sum over all positions is a Fourier transform.

use std::sync::Arc;

use rule90_core::inlined;
use rustfft::{Fft, FftPlanner};

use super::Image;
use crate::Result;
use crate::model::phasor::{Complex32, Phasor};
use crate::runtime::memory::{self, Words};
use crate::runtime::{checkpoint, level};

/// Rows that are transformed at a time, so that they fill whole cache lines of a plane.
const BAND: usize = 16;

/// The codebook of the places along one side: the powers of one vector.
pub(super) struct Axis {
    forward: Arc<dyn Fft<f32>>,
    inverse: Arc<dyn Fft<f32>>,
    /// The vector itself, with each of its distinct components once.
    roots: Vec<Complex32>,
}

/// Working memory for an axis.
#[derive(Default)]
pub(super) struct Line {
    pub components: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl Line {
    fn transform(&mut self, fft: &dyn Fft<f32>) {
        self.scratch.resize(fft.get_inplace_scratch_len(), Complex32::ZERO);
        fft.process_with_scratch(&mut self.components, &mut self.scratch);
    }
}

fn roots(len: usize) -> Vec<Complex32> {
    let root = |at: usize| libm::sincos(-std::f64::consts::TAU * at as f64 / len as f64);
    (0..len).map(root).map(|(sin, cos)| Complex32::new(cos as f32, sin as f32)).collect()
}

impl Axis {
    fn new(planner: &mut FftPlanner<f32>, len: usize) -> Self {
        let (forward, inverse) = (planner.plan_fft_forward(len), planner.plan_fft_inverse(len));
        Self { forward, inverse, roots: roots(len) }
    }

    pub fn len(&self) -> usize {
        self.roots.len()
    }

    /// The item for one place.
    pub fn power(&self, place: usize) -> Vec<Complex32> {
        let mut at = 0;
        let next = |_| {
            let root = self.roots[at];
            at = if at + place < self.len() { at + place } else { at + place - self.len() };
            root
        };
        (0..self.len()).map(next).collect()
    }

    /// The superposition of the places around zero under a bell curve. Binding with it blurs.
    pub fn blur(&self, spread: f32) -> Vec<Complex32> {
        let component = |at: usize| {
            let phase = std::f32::consts::TAU * at.min(self.len() - at) as f32 / self.len() as f32;
            libm::expf(-0.5 * (spread * phase) * (spread * phase)).into()
        };
        (0..self.len()).map(component).collect()
    }

    /// Makes `line` the weighted sum of the items.
    pub fn superpose(&self, weights: &[f32], line: &mut Line) {
        line.components.clear();
        line.components.extend(weights.iter().map(Complex32::from));
        line.transform(&*self.forward);
    }

    /// Replaces each vector in `line` by its product with each item.
    pub fn compare(&self, line: &mut Line) {
        line.transform(&*self.inverse);
    }
}

/// Which way a place is counted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Along {
    X,
    Y,
}

pub(super) struct Torus {
    x: Axis,
    y: Axis,
}

impl Torus {
    pub fn new((height, width): (usize, usize)) -> Self {
        let planner = &mut FftPlanner::new();
        Self { x: Axis::new(planner, width), y: Axis::new(planner, height) }
    }

    pub fn axis(&self, along: Along) -> &Axis {
        if along == Along::X { &self.x } else { &self.y }
    }

    pub fn size(&self) -> (usize, usize) {
        (self.y.len(), self.x.len())
    }

    pub fn pixels(&self) -> usize {
        self.x.len() * self.y.len()
    }

    /// Pixels are real, so the other half of the values of `u` would add only conjugates.
    pub fn half_width(&self) -> usize {
        self.x.len() / 2 + 1
    }

    /// Components for each power of `Z`.
    pub fn plane_len(&self) -> usize {
        self.half_width() * self.y.len()
    }

    /// `X`, `Y` and `Z`.
    pub fn axes(&self) -> Result<Phasor> {
        let (plane, height, thirds) = (self.plane_len(), self.y.len(), roots(3));
        Phasor::written(3, 3 * plane, |axes| {
            let (x, rest) = axes.split_at_mut(3 * plane);
            let (y, z) = rest.split_at_mut(3 * plane);
            let across = self.x.roots[..self.half_width()].iter().cycle();
            x.chunks_mut(height).zip(across).for_each(|(column, &root)| column.fill(root));
            y.chunks_mut(height).for_each(|column| column.copy_from_slice(&self.y.roots));
            z.chunks_mut(plane).zip(thirds).for_each(|(plane, root)| plane.fill(root));
            Ok(())
        })
    }

    /// Makes `plane` the sum of `pixel * X^x * Y^y`. `load` writes the pixels of a row.
    pub fn transform(&self, load: impl Fn(usize, &mut [f32]), plane: &mut [Complex32]) {
        let ((height, width), mut line) = (self.size(), Line::default());
        let (mut upper, mut lower) = (vec![0.0; width], vec![0.0; width]);
        for top in (0..height).step_by(BAND) {
            // Two real rows go through one complex transform, and their symmetry parts them again.
            let rows = BAND.min(height - top);
            line.components.clear();
            for y in (top..top + rows).step_by(2) {
                load(y, &mut upper);
                load((y + 1).min(height - 1), &mut lower);
                line.components
                    .extend(upper.iter().zip(&lower).map(|(&a, &b)| Complex32::new(a, b)));
            }
            line.transform(&*self.x.forward);
            for (u, column) in plane.chunks_exact_mut(height).enumerate() {
                let mirror = if u == 0 { 0 } else { width - u };
                let part = |both: &[Complex32]| {
                    let (a, b) = (0.5 * both[u], 0.5 * both[mirror].conj());
                    [a + b, Complex32::new(a.im - b.im, b.re - a.re)]
                };
                let (pairs, odd) = column[top..][..rows].as_chunks_mut::<2>();
                let mut spectra = line.components.chunks_exact(width);
                pairs.iter_mut().zip(&mut spectra).for_each(|(pair, both)| *pair = part(both));
                odd.iter_mut().zip(spectra).for_each(|(last, both)| *last = part(both)[0]);
            }
        }
        self.y.forward.process(plane);
    }

    /// Undoes [`Self::transform`], but for a factor of the count of pixels. It overwrites `plane`.
    fn transform_back(&self, plane: &mut [Complex32], pixels: &mut [f32]) {
        let ((height, width), mut line) = (self.size(), Line::default());
        self.y.inverse.process(plane);
        for (band, top) in pixels.chunks_mut(BAND * width).zip((0..).step_by(BAND)) {
            let rows = band.len() / width;
            line.components.resize(rows.div_ceil(2) * width, Complex32::ZERO);
            for (u, column) in plane.chunks_exact(height).enumerate() {
                let pairs = column[top..][..rows].chunks(2);
                for (both, pair) in line.components.chunks_exact_mut(width).zip(pairs) {
                    let (a, b) = (pair[0], pair[pair.len() - 1]);
                    if self.copies(u) == 1.0 {
                        both[u] = Complex32::new(a.re, b.re);
                    } else {
                        both[u] = Complex32::new(a.re - b.im, a.im + b.re);
                        both[width - u] = Complex32::new(a.re + b.im, b.re - a.im);
                    }
                }
            }
            line.transform(&*self.x.inverse);
            for (pair, both) in band.chunks_mut(2 * width).zip(line.components.chunks_exact(width))
            {
                let (upper, lower) = pair.split_at_mut(width);
                upper.iter_mut().zip(both).for_each(|(pixel, both)| *pixel = both.re);
                lower.iter_mut().zip(both).for_each(|(pixel, both)| *pixel = both.im);
            }
        }
    }

    /// Overwrites `planes` with the components of an image's vector.
    pub fn encode(&self, image: &Image, planes: &mut [Complex32]) -> Result<()> {
        for (channel, plane) in planes.chunks_exact_mut(self.plane_len()).enumerate() {
            checkpoint()?;
            let load = |y: usize, row: &mut [f32]| {
                let pixels = &image.pixels[y * image.width..];
                row.iter_mut().zip(pixels).for_each(|(to, pixel)| *to = pixel[channel]);
            };
            self.transform(load, plane);
        }
        mix(planes, roots(3)[1], 1.0);
        Ok(())
    }

    /// Undoes [`Self::encode`]: the values of each channel in turn, row after row.
    pub fn decode(&self, vector: &[Complex32]) -> Result<Vec<f32>> {
        let mut words = Words::stale(1, vector.len())?;
        let planes: &mut [Complex32] = bytemuck::cast_slice_mut(&mut words);
        let mut values = memory::zeros(3, self.pixels())?;
        planes.copy_from_slice(vector);
        mix(planes, roots(3)[1].conj(), 1.0 / (3 * self.pixels()) as f32);
        let channels = values.chunks_exact_mut(self.pixels());
        for (plane, channel) in planes.chunks_exact_mut(self.plane_len()).zip(channels) {
            checkpoint()?;
            self.transform_back(plane, channel);
        }
        Ok(values)
    }

    /// How many components one with this `u` stands for: most have a conjugate that is left out.
    pub fn copies(&self, u: usize) -> f32 {
        if u == 0 || 2 * u == self.x.len() { 1.0 } else { 2.0 }
    }
}

/// The Fourier transform across three planes, where `root` is a cube root of unity.
fn mix(planes: &mut [Complex32], root: Complex32, scale: f32) {
    let (first, rest) = planes.split_at_mut(planes.len() / 3);
    let (second, third) = rest.split_at_mut(first.len());
    level().vectorize(inlined!(|| {
        for ((a, b), c) in first.iter_mut().zip(&mut *second).zip(&mut *third) {
            let (even, odd) = (*a + (*b + *c) * root.re, (*b - *c) * Complex32::new(0.0, root.im));
            [*a, *b, *c] = [(*a + *b + *c) * scale, (even + odd) * scale, (even - odd) * scale];
        }
    }));
}
