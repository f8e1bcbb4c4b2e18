//! A scene's vector, read out at every place. The vectors of windows are cut from it.

use super::grid::{self, Color};
use super::plane::Channels;
use super::shapes::Shapes;
use super::{Placement, SceneModel};
use crate::Result;
use crate::model::{dense::kernels, phasor::Complex32};
use crate::runtime::memory;

pub(super) struct Canvas<'a> {
    model: &'a SceneModel,
    /// The similarity with each `X^x * Y^y * Z^c`: channel after channel, and row after row.
    values: Vec<f32>,
}

impl<'a> Canvas<'a> {
    pub fn read_out(model: &'a SceneModel, vector: &[Complex32]) -> Result<Self> {
        Ok(Self { model, values: model.torus.decode(vector)? })
    }

    pub fn blank(model: &'a SceneModel) -> Result<Self> {
        Ok(Self { model, values: memory::zeros(3, model.torus.pixels())? })
    }

    /// The median colour. Rounding to 16 bits takes away the transform's errors.
    pub fn median(&self) -> Color {
        let median = |channel| grid::middle(&mut self.channel(channel).to_vec()).min(1.0);
        std::array::from_fn(|channel| (65_535.0 * median(channel)).round() / 65_535.0)
    }

    pub fn subtract(&mut self, background: Color) {
        let channels = self.values.chunks_exact_mut(self.model.torus.pixels());
        for (channel, value) in channels.zip(background) {
            channel.iter_mut().for_each(|each| *each -= value);
        }
    }

    /// The squared length.
    pub fn energy(&self) -> f32 {
        let (pairs, rest) = self.values.as_chunks::<2>();
        kernels::dot(pairs, pairs) + rest.iter().map(|each| each * each).sum::<f32>()
    }

    fn channel(&self, channel: usize) -> &[f32] {
        let pixels = self.model.torus.pixels();
        &self.values[channel * pixels..][..pixels]
    }

    #[inline(always)]
    pub fn row(&self, channel: usize, y: usize) -> &[f32] {
        let (height, width) = self.model.size();
        &self.values[(channel * height + y) * width..][..width]
    }

    /// Adds an object's shape in `tint`.
    pub fn add(&mut self, object: Placement, tint: Color) {
        let pixels = self.model.torus.pixels();
        for (at, ink) in self.model.ink(object) {
            (0..3).for_each(|channel| self.values[channel * pixels + at] += ink * tint[channel]);
        }
    }

    /// The dot product of each channel with an object's shape.
    pub fn by_channel(&self, object: Placement) -> Color {
        let pixels = self.model.torus.pixels();
        self.model.ink(object).fold([0.0; 3], |sums, (at, ink)| {
            std::array::from_fn(|channel| sums[channel] + ink * self.values[channel * pixels + at])
        })
    }

    /// The vector of the window that starts at the place `(top, left)`.
    pub fn cut(&self, (top, left): (usize, usize)) -> Channels {
        let Shapes { torus, x, y, .. } = &*self.model.shapes;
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
