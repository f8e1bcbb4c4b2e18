//! Position as powers of phasors, on a scene that wraps around at its edges.
//!
//! Component `(k, u, v)` of `X` is the root of unity `exp(-2 pi i u / width)`; that of `Y` has
//! `v / height`, and that of `Z` has `k / 3`. Every triple occurs once, up to conjugation. So unlike
//! random phases they leave no crosstalk, and a sum over all positions is a Fourier transform.
//!
//! Shape and position are the same for each `k`. The search therefore unbinds `Z` once, and works on
//! a *plane* for each channel: the components `(u, v)`, scaled so that dot products count pixels.

use std::sync::Arc;

use rule90_core::inlined;
use rustfft::{Fft, FftPlanner};

use super::{Color, Image};
use crate::Result;
use crate::phasor::{Complex32, Phasor, kernels};
use crate::runtime::{level, memory};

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

    fn load(&mut self, values: impl IntoIterator<Item = Complex32>) {
        self.components.clear();
        self.components.extend(values);
    }
}

fn roots(len: usize) -> Vec<Complex32> {
    (0..len)
        .map(|at| {
            let (sin, cos) = libm::sincos(-std::f64::consts::TAU * at as f64 / len as f64);
            Complex32::new(cos as f32, sin as f32)
        })
        .collect()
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
        (0..self.len()).map(|at| self.roots[at * place % self.len()]).collect()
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
        line.load(weights.iter().map(Complex32::from));
        line.transform(&*self.forward);
    }

    /// The dot product of `line` with each item.
    fn compare(&self, line: &mut Line, dots: &mut Vec<f32>) {
        line.components.resize(self.len(), Complex32::ZERO);
        line.transform(&*self.inverse);
        dots.clear();
        dots.extend(line.components.iter().map(|each| each.re));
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
    fn half_width(&self) -> usize {
        self.x.len() / 2 + 1
    }

    pub fn plane_len(&self) -> usize {
        self.half_width() * self.y.len()
    }

    /// `X`, `Y` and `Z`.
    pub fn axes(&self) -> Result<Phasor> {
        let (plane, height, thirds) = (self.plane_len(), self.y.len(), roots(3));
        Phasor::from_fn(3, 3 * plane, 3.0, |axis, row| {
            for (at, each) in row.iter_mut().enumerate() {
                *each = [
                    self.x.roots[at % plane / height],
                    self.y.roots[at % height],
                    thirds[at / plane],
                ][axis];
            }
        })
    }

    /// Adds `pixel * X^x * Y^y` over `rows`, from the top left, into a plane of zeros.
    pub fn transform(
        &self,
        rows: impl Iterator<Item = impl Iterator<Item = f32>>,
        plane: &mut [Complex32],
    ) {
        let (mut line, height) = (Line::default(), self.y.len());
        for (y, row) in rows.enumerate() {
            line.load(row.map(Complex32::from));
            line.components.resize(self.x.len(), Complex32::ZERO);
            line.transform(&*self.x.forward);
            plane[y..]
                .iter_mut()
                .step_by(height)
                .zip(&line.components)
                .for_each(|(to, from)| *to = *from);
        }
        self.y.forward.process(plane);
    }

    /// The components of an image's vector.
    pub fn encode(&self, image: &Image) -> Result<Vec<Complex32>> {
        let mut planes = memory::zeros(3, self.plane_len())?;
        for (channel, plane) in planes.chunks_exact_mut(self.plane_len()).enumerate() {
            let rows = image.pixels.chunks_exact(image.width);
            self.transform(rows.map(|row| row.iter().map(move |pixel| pixel[channel])), plane);
        }
        mix(&mut planes, roots(3)[1], 1.0);
        Ok(planes)
    }

    /// The plane of each channel of a scene's vector, end to end.
    pub fn split(&self, vector: &[Complex32]) -> Vec<Complex32> {
        let mut planes = vector.to_vec();
        mix(&mut planes, roots(3)[1].conj(), 1.0 / 3.0);
        planes.chunks_exact_mut(self.plane_len()).for_each(|plane| self.weigh(plane));
        planes
    }

    /// The similarity of each channel's plane with every place `X^x * Y^y`, row after row.
    pub fn read_out(&self, planes: &[Complex32]) -> Vec<Color> {
        let (height, width) = self.size();
        let mut colors = vec![Color::default(); self.pixels()];
        let (mut line, mut dots) = (Line::default(), Vec::new());
        for (channel, plane) in planes.chunks_exact(self.plane_len()).enumerate() {
            let mut plane = plane.to_vec();
            self.weigh(&mut plane);
            self.y.inverse.process(&mut plane);
            for (y, row) in colors.chunks_exact_mut(width).enumerate() {
                line.load(plane[y..].iter().step_by(height).copied());
                self.x.compare(&mut line, &mut dots);
                row.iter_mut().zip(&dots).for_each(|(color, &dot)| color[channel] = dot);
            }
        }
        colors
    }

    /// Scales a plane so that dot products are those of the pixels. Most components stand for their
    /// conjugates too.
    pub fn weigh(&self, plane: &mut [Complex32]) {
        for (u, row) in plane.chunks_exact_mut(self.y.len()).enumerate() {
            let copies = if u == 0 || 2 * u == self.x.len() { 1.0 } else { 2.0 };
            let scale = (copies / self.pixels() as f32).sqrt();
            row.iter_mut().for_each(|each| *each *= scale);
        }
    }

    /// Binds a plane with a place or a superposition of places, which moves it there.
    pub fn bind(&self, plane: &mut [Complex32], along: Along, place: &[Complex32]) {
        level().vectorize(inlined!(|| {
            for (u, row) in plane.chunks_exact_mut(self.y.len()).enumerate() {
                match along {
                    Along::X => row.iter_mut().for_each(|each| *each *= place[u]),
                    Along::Y => kernels::bind(row, place),
                }
            }
        }));
    }

    /// Moves a plane back from there.
    pub fn unbind(&self, plane: &mut [Complex32], along: Along, place: &[Complex32]) {
        self.bind(plane, along, &place.iter().map(Complex32::conj).collect::<Vec<_>>());
    }

    /// The dot product of `plane` with `shape` at each place along one axis.
    pub fn scan(
        &self,
        along: Along,
        plane: &[Complex32],
        shape: &[Complex32],
        line: &mut Line,
        dots: &mut Vec<f32>,
    ) {
        let (sums, height) = (&mut line.components, self.y.len());
        sums.clear();
        sums.resize(self.axis(along).len(), Complex32::ZERO);
        level().vectorize(inlined!(|| {
            let rows = plane.chunks_exact(height).zip(shape.chunks_exact(height));
            for (u, (a, b)) in rows.enumerate() {
                match along {
                    Along::X => sums[u] = kernels::inner(a, b),
                    Along::Y => {
                        sums.iter_mut().zip(a).zip(b).for_each(|((sum, a), b)| *sum += a * b.conj())
                    }
                }
            }
        }));
        self.axis(along).compare(line, dots);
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
