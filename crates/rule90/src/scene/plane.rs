//! The algebra of the search.
//!
//! Shape and position are the same for each power of `Z`. The search therefore unbinds `Z` once, and
//! works on a *plane* for each channel.

use bytemuck::{cast_slice, cast_slice_mut};
use rule90_core::kernels::complex::{self, Block, LANES};

use super::Color;
use super::torus::{Along, Line, Torus};
use crate::model::phasor::Complex32;
use crate::runtime::level;

/// The components `(u, v)` of a vector, with a row for each `u`. They are scaled so that dot products
/// are those of the pixels.
#[derive(Clone)]
pub(super) struct Plane(Vec<Block>);

/// A plane for red, for green and for blue.
pub(super) type Channels = [Plane; 3];

impl Plane {
    pub fn dot(&self, other: &Self) -> f32 {
        complex::dot(level(), &self.0, &other.0)
    }

    pub fn energy(&self) -> f32 {
        self.dot(self)
    }

    /// The dot product with each channel.
    pub fn by_channel(&self, channels: &Channels) -> Color {
        channels.each_ref().map(|channel| self.dot(channel))
    }

    pub fn add(&mut self, weight: f32, other: &Self) {
        complex::add(level(), &mut self.0, &[(weight, &other.0)]);
    }

    /// Becomes the weighted sum of `planes`. With a colour for weights, that unbinds it from channels.
    pub fn superpose(&mut self, weights: &[f32], planes: &[Self]) {
        let terms = weights.iter().zip(planes).map(|(&weight, plane)| (weight, &*plane.0));
        self.0.fill(Block::default());
        complex::add(level(), &mut self.0, &Vec::from_iter(terms.filter(|term| term.0 != 0.0)));
    }

    /// The plane with each part of a component times that of `scales`.
    pub fn scaled(&self, scales: &Self) -> Self {
        let mut plane = self.clone();
        complex::scale(level(), &mut plane.0, &scales.0);
        plane
    }

    /// Scales for each component, from the sum of the parts of this one's.
    pub fn into_scales(mut self, scale: impl Fn(f32) -> f32) -> Self {
        for block in &mut self.0 {
            block.re = std::array::from_fn(|lane| scale(block.re[lane] + block.im[lane]));
            block.im = block.re;
        }
        self
    }
}

impl Torus {
    fn row_blocks(&self) -> usize {
        self.size().0.div_ceil(LANES)
    }

    pub fn plane_bytes(&self) -> usize {
        self.half_width() * self.row_blocks() * size_of::<Block>()
    }

    pub fn blank(&self) -> Plane {
        Plane(vec![Block::default(); self.half_width() * self.row_blocks()])
    }

    /// The plane of some pixels. `load` writes those of a row.
    pub fn plane(&self, load: impl Fn(usize, &mut [f32])) -> Plane {
        let mut components = vec![Complex32::ZERO; self.plane_len()];
        self.transform(load, &mut components);
        let mut plane = self.blank();
        let rows =
            components.chunks_exact(self.size().0).zip(plane.0.chunks_mut(self.row_blocks()));
        for (u, (row, blocks)) in rows.enumerate() {
            let scale = (self.copies(u) / self.pixels() as f32).sqrt();
            complex::pack(level(), cast_slice(row), [scale; 2], blocks);
        }
        plane
    }

    /// Binds a plane with a place or a superposition of places, which moves it there.
    pub fn bind(&self, plane: &mut Plane, along: Along, place: &[Complex32]) {
        self.multiply(plane, along, place, 1.0);
    }

    /// Moves a plane back from there.
    pub fn unbind(&self, plane: &mut Plane, along: Along, place: &[Complex32]) {
        self.multiply(plane, along, place, -1.0);
    }

    /// A `sign` of -1 takes the conjugate of `place`.
    fn multiply(&self, plane: &mut Plane, along: Along, place: &[Complex32], sign: f32) {
        if along == Along::X {
            let factors = place[..self.half_width()].iter().map(|each| [each.re, sign * each.im]);
            complex::multiply_rows(level(), &mut plane.0, factors);
        } else {
            let mut factors = vec![Block::default(); self.row_blocks()];
            complex::pack(level(), cast_slice(place), [1.0, sign], &mut factors);
            complex::multiply_columns(level(), &mut plane.0, &factors);
        }
    }

    /// For each of `shapes` in turn, its dot product with `plane` at each place along one axis. They
    /// are the real parts of the result.
    pub fn scan<'a>(
        &self,
        along: Along,
        plane: &Plane,
        shapes: &[Plane],
        line: &'a mut Line,
    ) -> &'a [Complex32] {
        let axis = self.axis(along);
        line.components.clear();
        line.components.resize(shapes.len() * axis.len(), Complex32::ZERO);
        for (shape, out) in shapes.iter().zip(line.components.chunks_exact_mut(axis.len())) {
            let out = cast_slice_mut(out);
            if along == Along::X {
                complex::sum_rows(level(), &plane.0, &shape.0, &mut out[..self.half_width()]);
            } else {
                complex::sum_columns(level(), &plane.0, &shape.0, out);
            }
        }
        axis.compare(line);
        &line.components
    }

    /// The mean over all places of the squared dot product of `plane` with `shape`.
    pub fn mean_square(&self, plane: &Plane, shape: &Plane) -> f32 {
        let (ours, theirs) = (plane.scaled(plane), shape.scaled(shape).into_scales(|power| power));
        let rows = ours.0.chunks(self.row_blocks()).zip(theirs.0.chunks(self.row_blocks()));
        rows.enumerate().map(|(u, (a, b))| complex::dot(level(), a, b) / self.copies(u)).sum()
    }
}
