//! A scene's vector, read out at every place. The vectors of windows are cut from it.

use std::ops::Range;

use rule90_core::inlined;

use super::grid::{self, Color};
use super::patch::Patch;
use super::plane::Channels;
use super::shapes::Shapes;
use super::torus::Torus;
use crate::Result;
use crate::model::{dense::kernels, phasor::Complex32};
use crate::runtime::memory;

pub(super) struct Canvas {
    size: (usize, usize),
    /// The similarity with each `X^x * Y^y * Z^c`: channel after channel, and row after row.
    values: Vec<f32>,
}

impl Canvas {
    pub fn read_out(torus: &Torus, vector: &[Complex32]) -> Result<Self> {
        Ok(Self { size: torus.size(), values: torus.decode(vector)? })
    }

    pub fn blank(size: (usize, usize)) -> Result<Self> {
        Ok(Self { size, values: memory::zeros(3, size.0 * size.1)? })
    }

    pub fn size(&self) -> (usize, usize) {
        self.size
    }

    #[inline(always)]
    pub fn pixels(&self) -> usize {
        self.size.0 * self.size.1
    }

    /// The median colour. Rounding to 16 bits takes away the transform's errors.
    pub fn median(&self) -> Color {
        let median = |channel| grid::middle(&mut self.channel(channel).to_vec()).min(1.0);
        std::array::from_fn(|channel| (65_535.0 * median(channel)).round() / 65_535.0)
    }

    pub fn subtract(&mut self, background: Color) {
        let pixels = self.pixels();
        for (channel, value) in self.values.chunks_exact_mut(pixels).zip(background) {
            channel.iter_mut().for_each(|each| *each -= value);
        }
    }

    /// The squared length.
    pub fn energy(&self) -> f32 {
        let (pairs, rest) = self.values.as_chunks::<2>();
        kernels::dot(pairs, pairs) + rest.iter().map(|each| each * each).sum::<f32>()
    }

    #[inline(always)]
    fn channel(&self, channel: usize) -> &[f32] {
        &self.values[channel * self.pixels()..][..self.pixels()]
    }

    #[inline(always)]
    pub fn row(&self, channel: usize, y: usize) -> &[f32] {
        let (height, width) = self.size;
        &self.values[(channel * height + y) * width..][..width]
    }

    /// The colours of some pixels.
    #[inline(always)]
    pub fn run(&self, pixels: &Range<usize>) -> impl Iterator<Item = Color> {
        let part = inlined!(|channel| &self.channel(channel)[pixels.clone()]);
        let channels = part(0).iter().zip(part(1)).zip(part(2));
        channels.map(inlined!(|((&red, &green), &blue)| [red, green, blue]))
    }

    #[inline(always)]
    pub fn pixel(&self, at: usize) -> Color {
        std::array::from_fn(|channel| self.values[channel * self.pixels() + at])
    }

    pub fn set(&mut self, at: usize, color: Color) {
        let pixels = self.pixels();
        (0..3).for_each(|channel| self.values[channel * pixels + at] = color[channel]);
    }

    /// Adds some ink in `tint`.
    pub fn add(&mut self, ink: &Patch, tint: Color) {
        let pixels = self.pixels();
        ink.area.runs(self.size, |part, run| {
            for (channel, tint) in self.values.chunks_exact_mut(pixels).zip(tint) {
                let values = channel[run.clone()].iter_mut().zip(&ink.values[part.clone()]);
                values.for_each(|(value, ink)| *value += ink * tint);
            }
        });
    }

    /// The dot product of each channel with some ink.
    pub fn by_channel(&self, ink: &Patch) -> Color {
        let mut sums = Color::default();
        ink.area.runs(self.size, |part, run| {
            for (pixel, ink) in self.run(&run).zip(&ink.values[part]) {
                sums = grid::plus(sums, pixel.map(|value| ink * value));
            }
        });
        sums
    }

    /// The vector of the window that starts at the place `(top, left)`.
    pub fn cut(&self, shapes: &Shapes, (top, left): (usize, usize)) -> Channels {
        let Shapes { torus, x, y, .. } = shapes;
        let (top, left) = (top + y.margin, (left + x.margin) % x.len);
        let split = x.window.min(x.len - left);
        std::array::from_fn(|channel| {
            let pieces = |at: usize| {
                let source = self.row(channel, (top + at) % y.len);
                [&source[left..][..split], &source[..x.window - split]]
            };
            let is_blank =
                |piece: &[f32]| piece.iter().fold(true, |all, &each| all & (each == 0.0));
            if (0..y.window).flat_map(pieces).all(is_blank) {
                return torus.blank();
            }
            torus.plane(|at, row| {
                let [before, wrapped] = pieces(at);
                row[..split].copy_from_slice(before);
                row[split..].copy_from_slice(wrapped);
            })
        })
    }
}
