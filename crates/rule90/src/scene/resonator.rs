//! The map-seeking circuit: a resonator over column, row, colour and shape.
//!
//! Its activation keeps the positive similarities and raises them to a power, so the estimates pick
//! one object out of several within a few iterations.

use rule90_core::seeds;

use super::Placement;
use super::grid::{self, Color};
use super::residual::{Residual, by_channel, untint};
use super::shapes::emphasized;
use super::torus::{Along, Line};
use crate::Result;
use crate::factorize::circuit::Algebra;
use crate::phasor::{Complex32, kernels, uniform};

/// The factors, in the order of their updates.
const X: usize = 0;
const Y: usize = 1;
const COLOR: usize = 2;
const SHAPE: usize = 3;
/// The power of each factor's activation.
const SHARPNESS: [i32; 4] = [3, 3, 4, 2];
/// A start looks at no more rows than this, as each row adds its noise.
const BAND_ROWS: usize = 32;

pub(super) fn placement(guess: &[usize]) -> Placement {
    Placement { template: guess[SHAPE], color: guess[COLOR], x: guess[X], y: guess[Y] }
}

pub(super) struct MapSeeker<'a> {
    residual: &'a Residual<'a>,
    /// The residual's planes under the shapes' emphasis.
    query: Vec<Complex32>,
    x: Line,
    y: Line,
    color: Color,
    shape: Vec<Complex32>,
    /// Each factor's strongest item at its last update.
    leaders: [usize; 4],
    unbound: Vec<Complex32>,
    line: Line,
    similarities: Vec<f32>,
    weights: Vec<f32>,
}

impl<'a> MapSeeker<'a> {
    pub fn new(residual: &'a Residual<'a>) -> Self {
        Self {
            residual,
            query: emphasized(&residual.planes, &residual.model.shapes.emphasis),
            x: Line::default(),
            y: Line::default(),
            color: Color::default(),
            shape: residual.blank(),
            leaders: [0; 4],
            unbound: residual.blank(),
            line: Line::default(),
            similarities: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// How many bands of rows the starts take turns in.
    pub fn bands(&self) -> usize {
        self.residual.model.size().0.div_ceil(BAND_ROWS)
    }

    /// Starts afresh from random superpositions. The column is updated first, and needs none.
    pub fn start(&mut self, seed: u64, number: u64) -> Result<()> {
        let Residual { model, palette, .. } = self.residual;
        let (key, height, bands) = (seeds::stream(seed, number), model.size().0, self.bands());
        let mut draws = (0..).map(|index| uniform(key, index));
        for (factor, len) in
            [(Y, height), (COLOR, palette.tints.len()), (SHAPE, model.templates.len())]
        {
            let wanted = |item| factor != Y || item * bands / height == number as usize % bands;
            let power = if factor == SHAPE { 1 } else { 4 };
            let weight =
                |(item, draw): (usize, f32)| if wanted(item) { draw.powi(power) } else { 0.0 };
            self.weights = (0..len).zip(&mut draws).map(weight).collect();
            self.superpose(factor)?;
        }
        self.leaders = [usize::MAX; 4];
        Ok(())
    }
}

impl Algebra for MapSeeker<'_> {
    /// How much the energy of the residual would rise if the guess were explained away.
    type Distance = f32;
    type Error = crate::Error;
    const FARTHEST: f32 = f32::INFINITY;

    fn factors(&self) -> usize {
        SHARPNESS.len()
    }

    /// The colour is three numbers, so for it the others are bound to each other and then compared
    /// with each channel. For a place, the shape is unbound in the same pass that compares.
    fn unbind(&mut self, factor: usize) {
        let torus = &self.residual.model.torus;
        let places = [(X, Along::X, &self.x.components), (Y, Along::Y, &self.y.components)];
        if factor == COLOR {
            self.unbound.copy_from_slice(&self.shape);
            places
                .iter()
                .for_each(|&(_, along, place)| torus.bind(&mut self.unbound, along, place));
        } else {
            untint(&self.query, self.color, &mut self.unbound);
            for (_, along, place) in places.into_iter().filter(|&(other, ..)| other != factor) {
                torus.unbind(&mut self.unbound, along, place);
            }
        }
    }

    fn compare(&mut self, factor: usize) {
        let Residual { model, palette, .. } = self.residual;
        let Self { unbound, shape, line, similarities, .. } = self;
        match factor {
            X => model.torus.scan(Along::X, unbound, shape, line, similarities),
            Y => model.torus.scan(Along::Y, unbound, shape, line, similarities),
            COLOR => {
                let seen = by_channel(&self.query, unbound);
                let dots: Vec<f32> =
                    palette.tints.iter().map(|&tint| grid::dot(tint, seen)).collect();
                *similarities = palette.whitening.dots(&dots);
            }
            _ => {
                let shapes = model.shapes.planes.rows();
                let dots: Vec<f32> = shapes.map(|shape| kernels::dot(shape, unbound)).collect();
                *similarities = model.shapes.whitening.dots(&dots);
            }
        }
        let most = similarities.iter().fold(f32::MIN_POSITIVE, |most, each| most.max(each.abs()));
        similarities.iter_mut().for_each(|each| *each /= most);
    }

    fn activate(&mut self, factor: usize, _: u64) {
        let most = self.similarities[self.strongest(factor)].max(f32::MIN_POSITIVE);
        let weight = |similarity: &f32| (similarity.max(0.0) / most).powi(SHARPNESS[factor]);
        self.weights.clear();
        self.weights.extend(self.similarities.iter().map(weight));
    }

    fn superpose(&mut self, factor: usize) -> Result<bool> {
        let Residual { model, palette, .. } = self.residual;
        match factor {
            X => model.torus.axis(Along::X).superpose(&self.weights, &mut self.x),
            Y => model.torus.axis(Along::Y).superpose(&self.weights, &mut self.y),
            COLOR => {
                let weights = palette.whitening.weights(&self.weights);
                let tints = || palette.tints.iter().zip(&weights);
                self.color =
                    std::array::from_fn(|at| tints().map(|(tint, weight)| tint[at] * weight).sum());
            }
            _ => {
                let weights = model.shapes.whitening.weights(&self.weights);
                kernels::superpose(&mut self.shape, &weights, model.shapes.planes.rows());
            }
        }
        let leader = kernels::greatest(&self.weights);
        Ok(std::mem::replace(&mut self.leaders[factor], leader) != leader)
    }

    fn strongest(&self, _: usize) -> usize {
        kernels::greatest(&self.similarities)
    }

    fn similarities(&self, _: usize) -> impl ExactSizeIterator<Item = f32> {
        self.similarities.iter().copied()
    }

    fn distance(&mut self, guess: &[usize]) -> f32 {
        -self.residual.gain(placement(guess))
    }

    fn cycles(&mut self, moved: bool, _: u64) -> bool {
        !moved
    }
}
