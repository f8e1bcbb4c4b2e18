//! The map-seeking circuit: a resonator over column, row, colour and shape.
//!
//! Its activation keeps the positive similarities and raises them to a power, so the estimates pick
//! one object out of several within a few iterations.

use rule90_core::seeds;

use super::Placement;
use super::grid::{self, Color};
use super::plane::{Channels, Plane};
use super::residual::Residual;
use super::torus::{Along, Line};
use crate::Result;
use crate::factorize::circuit::Algebra;

/// The factors, in the order of their updates.
const X: usize = 0;
const Y: usize = 1;
const COLOR: usize = 2;
const SHAPE: usize = 3;
/// The power of each factor's activation.
const SHARPNESS: [i32; 4] = [3, 3, 4, 2];
/// Each row that a start looks at adds its noise. It looks at this many, or at as many times the
/// height of the lowest shape.
const BAND_ROWS: usize = 32;
const BAND_SHAPES: usize = 3;

pub(super) fn placement(guess: &[usize]) -> Placement {
    Placement { template: guess[SHAPE], color: guess[COLOR], x: guess[X], y: guess[Y] }
}

pub(super) struct MapSeeker<'a> {
    residual: &'a Residual<'a>,
    /// The residual's planes under the shapes' emphasis.
    query: Channels,
    x: Line,
    y: Line,
    color: Color,
    shape: Plane,
    /// Each factor's strongest item at its last update.
    leaders: [usize; 4],
    unbound: Plane,
    line: Line,
    similarities: Vec<f32>,
    weights: Vec<f32>,
}

impl<'a> MapSeeker<'a> {
    pub fn new(residual: &'a Residual<'a>) -> Self {
        let Residual { shapes, channels, .. } = residual;
        Self {
            residual,
            query: channels.each_ref().map(|plane| plane.scaled(&shapes.emphasis)),
            x: Line::default(),
            y: Line::default(),
            color: Color::default(),
            shape: shapes.torus.blank(),
            leaders: [0; 4],
            unbound: shapes.torus.blank(),
            line: Line::default(),
            similarities: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// How many bands of rows the starts take turns in.
    pub fn bands(&self) -> usize {
        let shapes = self.residual.shapes;
        shapes.y.in_sight().len().div_ceil(BAND_ROWS.max(BAND_SHAPES * shapes.least_height))
    }

    /// Starts afresh from random superpositions. The column is updated first, and needs none.
    pub fn start(&mut self, seed: u64, number: u64) -> Result<()> {
        let Residual { shapes, palette, .. } = self.residual;
        let (key, sight, bands) = (seeds::stream(seed, number), shapes.y.in_sight(), self.bands());
        let rows =
            [0, 1].map(|end| sight.start + (number as usize % bands + end) * sight.len() / bands);
        let mut draws = (0..).map(|index| uniform(key, index));
        for (factor, len) in
            [(Y, shapes.y.window), (COLOR, palette.tints.len()), (SHAPE, shapes.energies.len())]
        {
            let wanted = |item| factor != Y || (rows[0]..rows[1]).contains(&item);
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
        let torus = &self.residual.shapes.torus;
        let places = [(X, Along::X, &self.x.components), (Y, Along::Y, &self.y.components)];
        if factor == COLOR {
            self.unbound = self.shape.clone();
            for (_, along, place) in places {
                torus.bind(&mut self.unbound, along, place);
            }
        } else {
            self.unbound.superpose(&self.color, &self.query);
            for (_, along, place) in places.into_iter().filter(|&(other, ..)| other != factor) {
                torus.unbind(&mut self.unbound, along, place);
            }
        }
    }

    fn compare(&mut self, factor: usize) {
        let Residual { shapes, palette, .. } = self.residual;
        let Self { unbound, shape, line, similarities, .. } = self;
        match factor {
            X | Y => {
                let along = if factor == X { Along::X } else { Along::Y };
                let dots = shapes.torus.scan(along, unbound, std::slice::from_ref(shape), line);
                similarities.clear();
                similarities.resize(dots.len(), 0.0);
                shapes.side(along).in_sight().for_each(|at| similarities[at] = dots[at].re);
            }
            COLOR => {
                let seen = unbound.by_channel(&self.query);
                let dots: Vec<f32> =
                    palette.tints.iter().map(|&tint| grid::dot(tint, seen)).collect();
                *similarities = palette.whitening.dots(&dots);
            }
            _ => {
                let dots: Vec<f32> = shapes.planes.iter().map(|shape| shape.dot(unbound)).collect();
                *similarities = shapes.whitening.dots(&dots);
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
        let Residual { shapes, palette, .. } = self.residual;
        match factor {
            X => shapes.torus.axis(Along::X).superpose(&self.weights, &mut self.x),
            Y => shapes.torus.axis(Along::Y).superpose(&self.weights, &mut self.y),
            COLOR => {
                let weights = palette.whitening.weights(&self.weights);
                let tints = || palette.tints.iter().zip(&weights);
                self.color =
                    std::array::from_fn(|at| tints().map(|(tint, weight)| tint[at] * weight).sum());
            }
            _ => {
                let weights = shapes.whitening.weights(&self.weights);
                self.shape.superpose(&weights, &shapes.planes);
            }
        }
        let leader = rule90_core::greatest(&self.weights);
        Ok(std::mem::replace(&mut self.leaders[factor], leader) != leader)
    }

    fn strongest(&self, factor: usize) -> usize {
        let (shapes, best) = (self.residual.shapes, rule90_core::greatest(&self.similarities));
        // Where nothing is similar, the greatest is a zero out of sight.
        match factor {
            X if !shapes.x.in_sight().contains(&best) => shapes.x.middle(),
            Y if !shapes.y.in_sight().contains(&best) => shapes.y.middle(),
            _ => best,
        }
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

/// A number from 0 to 1 that follows from a key and an index.
pub(super) fn uniform(key: u64, index: u64) -> f32 {
    (rule90_core::seeds::stream(key, index) >> 40) as f32 / (1 << 24) as f32
}
